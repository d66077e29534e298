//! Distributions, checked when they are made.

use crate::{Element, Real, Result, Scalar};
use mathmux_api::ensure;
use mathmux_api::random::Law;

/// A distribution of values of type `T`, for [`fill`](super::fill).
///
/// The trait is sealed.
pub trait Distribution<T: Element>: sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        fn law(&self) -> super::Law;
    }
}

/// The engine's words themselves: one for a `u32`, and two for a `u64`, the low half first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bits;

impl Distribution<u32> for Bits {}
impl Distribution<u64> for Bits {}

impl sealed::Sealed for Bits {
    fn law(&self) -> Law {
        Law::Bits
    }
}

/// Uniform on `[lo, hi)`.
///
/// An `f32` takes one word and an `f64` two. A complex element is two values, the real part first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Uniform<R> {
    lo: R,
    hi: R,
}

impl<R: Real> Uniform<R> {
    /// The distribution on `[lo, hi)`.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless `lo < hi` and `hi − lo` is finite.
    pub fn new(lo: R, hi: R) -> Result<Self> {
        ensure!(
            lo < hi && (hi - lo).is_finite(),
            InvalidArgument,
            "Uniform::new: `lo` is {lo:?} and `hi` is {hi:?}, and `hi − lo` must be positive and finite"
        );
        Ok(Uniform { lo, hi })
    }
}

impl<T: Scalar> Distribution<T> for Uniform<T::Real> {}

impl<R: Real> sealed::Sealed for Uniform<R> {
    fn law(&self) -> Law {
        Law::Uniform { lo: self.lo.into(), hi: self.hi.into() }
    }
}

/// Normal, by the inverse of the distribution function.
///
/// An `f32` takes one word and an `f64` two. A complex element is two values, the real part first,
/// each with this mean and standard deviation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "gaussian")]
pub struct Normal<R> {
    mean: R,
    sd: R,
}

impl<R: Real> Normal<R> {
    /// The distribution with this mean and standard deviation.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if `sd` is negative, or
    /// `|mean| + 10·sd` is not finite.
    pub fn new(mean: R, sd: R) -> Result<Self> {
        ensure!(
            sd >= R::zero() && (mean.abs() + R::nearest(10.0) * sd).is_finite(),
            InvalidArgument,
            "Normal::new: `mean` is {mean:?} and `sd` is {sd:?}; `sd` must not be negative, and \
             `|mean| + 10·sd` must be finite"
        );
        Ok(Normal { mean, sd })
    }
}

impl<T: Scalar> Distribution<T> for Normal<T::Real> {}

impl<R: Real> sealed::Sealed for Normal<R> {
    fn law(&self) -> Law {
        Law::Normal { mean: self.mean.into(), sd: self.sd.into() }
    }
}
