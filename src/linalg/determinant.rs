//! A determinant that may be too large or too small to hold.

use crate::{Real, Scalar};
use mathmux_api::factors::{Determinant, narrow};

/// A determinant as `sign·exp(log_abs)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LogDet<T: Scalar> {
    /// A number of magnitude 1, or zero for a singular matrix.
    pub sign: T,
    /// The natural logarithm of the magnitude, or −∞ for a singular matrix.
    pub log_abs: T::Real,
}

#[doc(hidden)]
impl<T: Scalar> From<Determinant> for LogDet<T> {
    fn from(Determinant { mantissa, exponent }: Determinant) -> Self {
        let size = mantissa.norm();
        LogDet {
            sign: if size == 0.0 { T::zero() } else { narrow(mantissa / size) },
            log_abs: Real::nearest(size.ln() + exponent as f64 * std::f64::consts::LN_2),
        }
    }
}
