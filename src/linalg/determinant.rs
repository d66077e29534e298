//! Products of pivots, which do not overflow on the way.

use crate::{Real, Scalar, c64};
use mathmux_api::factors::{logb, narrow, times_power_of_two, widen};

/// A determinant as `sign·exp(log_abs)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LogDet<T: Scalar> {
    /// A number of magnitude 1, or zero for a singular matrix.
    pub sign: T,
    /// The natural logarithm of the magnitude, or −∞ for a singular matrix.
    pub log_abs: T::Real,
}

/// `mantissa·2^exponent`
pub struct Determinant {
    pub mantissa: c64,
    pub exponent: i64,
}

impl Determinant {
    pub fn times<T: Scalar>(mut self, factor: T) -> Determinant {
        let factor = self.take_exponent(widen(factor));
        self.mantissa = self.take_exponent(self.mantissa * factor);
        self
    }

    fn take_exponent(&mut self, value: c64) -> c64 {
        let exponent = logb(value).map_or(0, i64::from);
        self.exponent += exponent;
        times_power_of_two(value, -exponent)
    }

    pub fn value<T: Scalar>(&self) -> T {
        narrow(times_power_of_two(self.mantissa, self.exponent))
    }

    pub fn log<T: Scalar>(&self) -> LogDet<T> {
        let size = self.mantissa.norm();
        LogDet {
            sign: if size == 0.0 { T::zero() } else { narrow(self.mantissa / size) },
            log_abs: Real::nearest(size.ln() + self.exponent as f64 * std::f64::consts::LN_2),
        }
    }
}
