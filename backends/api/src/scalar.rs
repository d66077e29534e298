//! The four types that routines compute with.

use crate::{Element, Numeric, Ordered};
use num_complex::Complex;
use num_traits::{Float, NumAssign};
use std::fmt::LowerExp;
use std::ops::Neg;

/// A complex number of two `f32`.
#[allow(non_camel_case_types)]
pub type c32 = Complex<f32>;

/// A complex number of two `f64`.
#[allow(non_camel_case_types)]
pub type c64 = Complex<f64>;

/// `f32` or `f64`.
///
/// The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a floating-point type that this routine takes",
    note = "write a number as `2.0` and not `2`, and give all operands one type: `f32` or `f64`, or where complex numbers are taken `c32` or `c64`"
)]
pub trait Real: Element<Part = Self> + Ordered + Float + NumAssign + LowerExp + Into<f64> {
    /// The value of this type nearest to `value`.
    fn nearest(value: f64) -> Self;
}

impl Real for f32 {
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }
}

/// A type that routines compute with: `f32`, `f64`, [`c32`] or [`c64`].
///
/// The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a floating-point type that this routine takes",
    note = "write a number as `2.0` and not `2`, and give all operands one type: `f32`, `f64`, `c32` or `c64`"
)]
pub trait Scalar:
    Element<Part = <Self as Scalar>::Real> + Numeric + NumAssign + Neg<Output = Self> + LowerExp
{
    /// The real type of the same precision.
    type Real: Real;

    /// `f64` for a real type, and [`c64`] for a complex one.
    type Double: Scalar;

    /// The number `re + im·i`. A real type drops `im`.
    fn from_parts(re: Self::Real, im: Self::Real) -> Self;

    /// The real part.
    fn real(self) -> Self::Real;

    /// The imaginary part, which is zero for a real type.
    fn imag(self) -> Self::Real;

    /// The absolute value.
    fn modulus(self) -> Self::Real;

    /// The number `re`.
    #[inline(always)]
    fn from_real(re: Self::Real) -> Self {
        Self::from_parts(re, num_traits::zero())
    }

    /// The complex conjugate, which for a real type is the number itself.
    #[inline(always)]
    fn conjugate(self) -> Self {
        Self::from_parts(self.real(), -self.imag())
    }
}

// Two blanket impls, not four plain ones, so that a literal such as `[3.0, 4.0]` infers its type.
impl<R: Real> Scalar for R {
    type Real = R;
    type Double = f64;

    #[inline(always)]
    fn from_parts(re: R, _: R) -> Self {
        re
    }

    #[inline(always)]
    fn real(self) -> R {
        self
    }

    #[inline(always)]
    fn imag(self) -> R {
        R::zero()
    }

    #[inline(always)]
    fn modulus(self) -> R {
        self.abs()
    }
}

impl<R: Real> Scalar for Complex<R> {
    type Real = R;
    type Double = c64;

    #[inline(always)]
    fn from_parts(re: R, im: R) -> Self {
        Complex::new(re, im)
    }

    #[inline(always)]
    fn real(self) -> R {
        self.re
    }

    #[inline(always)]
    fn imag(self) -> R {
        self.im
    }

    #[inline(always)]
    fn modulus(self) -> R {
        self.norm()
    }
}
