//! Products of pivots, which do not overflow on the way.

use crate::{Real, Scalar, c64};
use mathmux_api::factors::{ldexp, logb, narrow, widen};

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
        let exponent = logb(value).unwrap_or(0);
        self.exponent += i64::from(exponent);
        scaled(value, -exponent)
    }

    pub fn value<T: Scalar>(&self) -> T {
        narrow(scaled(self.mantissa, self.exponent.clamp(-3000, 3000) as i32))
    }

    pub fn log<T: Scalar>(&self) -> LogDet<T> {
        let size = self.mantissa.norm();
        LogDet {
            sign: if size == 0.0 { T::zero() } else { narrow(self.mantissa / size) },
            log_abs: Real::nearest(size.ln() + self.exponent as f64 * std::f64::consts::LN_2),
        }
    }
}

fn scaled(value: c64, exponent: i32) -> c64 {
    c64::new(ldexp(value.re, exponent), ldexp(value.im, exponent))
}
