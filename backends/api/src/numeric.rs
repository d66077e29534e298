//! The types that have arithmetic, integers among them.

use crate::{Complex, Element, Real};

/// A type that element-wise arithmetic takes: an integer, or a [`Scalar`](crate::Scalar).
///
/// The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "mathmux does no arithmetic in `{Self}`",
    note = "it takes integers of 8 to 64 bits, `f32`, `f64`, `c32` and `c64`; `cast` converts the other elements"
)]
pub trait Numeric: Element {}

/// A type that can be compared and sorted: an integer, `f32` or `f64`.
///
/// The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no order",
    note = "this takes integers, `f32` and `f64`; for complex numbers, take `abs` or `real` first"
)]
pub trait Ordered: Numeric + Element<Part = Self> + PartialOrd {}

/// A type of indices: `i32`, `u32`, `i64` or `u64`.
///
/// The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a type of indices",
    note = "indices are `i32`, `u32`, `i64` or `u64`, whose size is the same on every device"
)]
pub trait Index: Ordered + Into<i128> {}

macro_rules! implement {
    ($Trait:ident: $($T:ty),*) => {$(impl $Trait for $T {})*};
}

implement!(Numeric: f32, f64, i8, i16, i32, i64, u8, u16, u32, u64);
implement!(Ordered: f32, f64, i8, i16, i32, i64, u8, u16, u32, u64);
implement!(Index: i32, i64, u32, u64);

impl<R: Real> Numeric for Complex<R> {}
