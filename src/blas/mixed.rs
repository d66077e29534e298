//! Products of narrow types.

use super::checks::check_shapes;
use super::composed::multiply_widened;
use super::level3::Product;
use crate::{BatchMut, BatchRef, Element, MatMut, MatRef, Queue, Result, bf16, f16};
use mathmux_api::calls::{GemmBias, GemmMixed};
use mathmux_api::{Batched, Call, Input, Output, Shape};

/// An input type of [`gemm_mixed`] for the output type `U`.
///
/// | input | output | factors |
/// |---|---|---|
/// | `f16` | `f16`, `f32` | `f32` |
/// | `bf16` | `f32` | `f32` |
/// | `i8` | `i32` | `i32` |
/// | `i8` | `f32` | `f32` |
///
/// The trait is sealed.
pub trait MixedInput<U: Element>: Element + sealed::Pair<U> {
    /// The type of `alpha` and `beta`.
    type Factor: Element + Into<f64>;
}

/// `i8` or `u8`.
///
/// The trait is sealed.
pub trait Byte: Element + Into<f64> + sealed::Byte {}

mod sealed {
    pub trait Pair<U> {}
    pub trait Byte {}
}

macro_rules! mixed_inputs {
    ($($T:ty => $U:ty, $Factor:ty;)*) => {$(
        impl sealed::Pair<$U> for $T {}
        impl MixedInput<$U> for $T {
            type Factor = $Factor;
        }
    )*};
}

mixed_inputs! {
    f16 => f16, f32;
    f16 => f32, f32;
    bf16 => f32, f32;
    i8 => i32, i32;
    i8 => f32, f32;
}

impl sealed::Byte for i8 {}
impl sealed::Byte for u8 {}
impl Byte for i8 {}
impl Byte for u8 {}

/// `form` makes the single call or the batched one.
fn mixed<'a, T: MixedInput<U>, U: Element, C: Call>(
    q: &Queue,
    [alpha, beta]: [T::Factor; 2],
    (a, b, c): (Input<'a, T>, Input<'a, T>, Output<'a, U>),
    form: impl FnOnce(GemmMixed<'a, T, U>) -> C,
) -> Result<()> {
    let Product { op_a, op_b, a, b, c, .. } = Product::new(q, a, b, c)?;
    let call = GemmMixed { op_a, op_b, alpha: alpha.into(), beta: beta.into(), a, b, c };
    match () {
        _ if a.is_empty() || call.alpha == 0.0 => multiply_widened(q, call),
        _ if call.beta == 0.0 => q.run(form(GemmMixed { c: call.c.write_only(), ..call })),
        _ => q.run(form(call)),
    }
}

/// [`gemm`](super::gemm) of [narrow inputs](MixedInput), on tensor cores where there are any.
///
/// Floats are summed in `f32`. Integers are summed exactly, as long as the sums and the result
/// fit in `i32`, which holds for any `k` below 2¹⁷ with small factors. Otherwise the values are
/// unspecified.
///
/// ```
/// use mathmux::{Queue, VecRef, blas};
///
/// let (x, mut sum) = ([100_i8, 100], [0_i32]);
/// blas::gemm_mixed(&Queue::new()?, 1, VecRef::from(&x).t(), &x, 0, &mut sum)?;
/// assert_eq!(sum, [20_000]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[doc(alias("hgemm", "gemm_ex"))]
pub fn gemm_mixed<'a, T: MixedInput<U>, U: Element>(
    q: &Queue,
    alpha: T::Factor,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T::Factor,
    c: impl Into<MatMut<'a, U>>,
) -> Result<()> {
    let operands = (a.into().input(), b.into().input(), c.into().output());
    q.entry_point("gemm_mixed", || mixed(q, [alpha, beta], operands, |call| call))
}

/// [`gemm_mixed`] on each problem of a [batch](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes or the counts do not fit.
pub fn gemm_mixed_batch<'a, T: MixedInput<U>, U: Element>(
    q: &Queue,
    alpha: T::Factor,
    a: impl Into<BatchRef<'a, T>>,
    b: impl Into<BatchRef<'a, T>>,
    beta: T::Factor,
    c: impl Into<BatchMut<'a, U>>,
) -> Result<()> {
    let operands = (a.into().input(), b.into().input(), c.into().output());
    q.entry_point("gemm_mixed_batch", || mixed(q, [alpha, beta], operands, Batched))
}

/// `C = alpha·(A − a_zero)·(B − b_zero) + beta·C + offset`, for quantized matrices.
///
/// `offset` has one element, one for each row (`m × 1`), one for each column (`1 × n`), or the shape
/// of `C`. The product is exact and the rest is done in `f64`. The result is rounded to the nearest
/// integer, ties to even, and saturates. This takes `f64` copies of all operands.
///
/// ```
/// use mathmux::{Queue, VecRef, blas};
///
/// let (a, b, mut c) = ([130_u8, 131], [1_i8, 10], [0]);
/// blas::gemm_bias(&Queue::new()?, 1.0, VecRef::from(&a).t(), 128, &b, 0, 0.0, &mut c, &[100])?;
/// assert_eq!(c, [132]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
pub fn gemm_bias<'a, A: Byte, B: Byte>(
    q: &Queue,
    alpha: f32,
    a: impl Into<MatRef<'a, A>>,
    a_zero: A,
    b: impl Into<MatRef<'a, B>>,
    b_zero: B,
    beta: f32,
    c: impl Into<MatMut<'a, i32>>,
    offset: impl Into<MatRef<'a, i32>>,
) -> Result<()> {
    let (a, b, c, offset) =
        (a.into().input(), b.into().input(), c.into().output(), offset.into().input());
    q.entry_point("gemm_bias", || {
        let (a, b, c, offset) =
            (q.accept("a", a)?, q.accept("b", b)?, q.accept("c", c)?, q.accept("offset", offset)?);
        let fit = a.cols() == b.rows() && a.rows() == c.rows() && b.cols() == c.cols();
        check_shapes(fit, [("a", a.shape), ("b", b.shape), ("c", c.shape)])?;
        check_shapes(
            Shape(offset.shape).broadcasts_to(c.shape),
            [("offset", offset.shape), ("c", c.shape)],
        )?;
        q.run(GemmBias {
            b_type: B::TYPE,
            alpha: alpha.into(),
            beta: beta.into(),
            a_zero: a_zero.into(),
            b_zero: b_zero.into(),
            a,
            b: b.reinterpreted(),
            offset: offset.broadcast(c.shape)?,
            c,
        })
    })
}
