//! Level 3: products of matrices.

use super::fold::{fold_mirrored, fold_triangle, is_square, scaled_by, to_col_major_op};
use super::step::{Step, fits, input};
use crate::route::quick_routine;
use crate::view::Raw;
use crate::{Diag, Element, MatMut, MatRef, Queue, Result, Scalar, Side, Uplo};
use mathmux_api::calls::{Gemm, Gemmt, Hemm, Symm, Trmm, Trsm};
use mathmux_api::{Call, Op, Operand, Part};

/// The operands of `c = a·b`, as operations on column-major matrices.
pub(super) struct Product<T, U> {
    pub op_a: Op,
    pub op_b: Op,
    pub a: Operand<T>,
    pub b: Operand<T>,
    pub c: Operand<U>,
    /// Whether this is `cᵀ = bᵀ·aᵀ`.
    is_transposed: bool,
}

#[inline(always)]
pub(super) fn product<T: Element, U: Element>(
    q: &Queue,
    a: Raw<T>,
    b: Raw<T>,
    c: Raw<U>,
) -> Result<Product<T, U>> {
    let c = q.accept("c", c)?;
    let (a, b) = (input(q, "a", a, c.count())?, input(q, "b", b, c.count())?);
    fits!(a.cols() == b.rows() && a.rows() == c.rows() && b.cols() == c.cols(); a, b, c);
    let is_transposed = c.prefers_transpose();
    let (a, b, c) = if is_transposed { (b.t(), a.t(), c.t()) } else { (a, b, c) };
    let ((op_a, a), (op_b, b)) = (to_col_major_op(a), to_col_major_op(b));
    Ok(Product { op_a, op_b, a, b, c, is_transposed })
}

#[inline(always)]
pub(super) fn gemm_step<T: Scalar>(
    q: &Queue,
    alpha: T,
    a: Raw<T>,
    b: Raw<T>,
    beta: T,
    c: Raw<T>,
) -> Result<Step<Gemm<T>, T>> {
    let Product { op_a, op_b, a, b, c, .. } = product(q, a, b, c)?;
    Ok(match a.is_empty() || b.is_empty() || alpha.is_zero() {
        true => Step::beta(beta, c),
        false => Step::Run(Gemm { op_a, op_b, alpha, beta, a, b, c: scaled_by(beta, c) }),
    })
}

/// Accepts a square `a` on one side of `b`, and transposes the product if `output` prefers that.
#[inline(always)]
fn beside<T: Scalar>(
    q: &Queue,
    (side, uplo): (Side, Uplo),
    [a, b]: [Raw<T>; 2],
    output: Raw<T>,
) -> Result<(Side, Uplo, Operand<T>, Operand<T>)> {
    let (a, b) = (input(q, "a", a, output.operand.count())?, q.accept("b", b)?);
    fits!(is_square(&a, if side == Side::Left { b.rows() } else { b.cols() }); a, b);
    Ok(match output.operand.prefers_transpose() {
        true => (side.opposite(), uplo.opposite(), a.t(), b.t()),
        false => (side, uplo, a, b),
    })
}

/// `symm` or `hemm`, by how the stored triangle is mirrored.
#[inline(always)]
fn mirrored<T: Scalar, C: Call>(
    q: &Queue,
    (mirror, side, uplo): (Op, Side, Uplo),
    [alpha, beta]: [T; 2],
    [a, b, output]: [Raw<T>; 3],
    call: impl FnOnce(Side, Uplo, [Operand<T>; 3]) -> C,
) -> Result<()> {
    let c = q.accept("c", output)?;
    {
        let b = b.operand;
        fits!(b.shape == c.shape; b, c);
    }
    let (side, uplo, a, b) = beside(q, (side, uplo), [a, b], output)?;
    let ((uplo, a), c) =
        (fold_mirrored(mirror, uplo, a), if c.prefers_transpose() { c.t() } else { c });
    let step = match c.is_empty() || alpha.is_zero() {
        true => Step::beta(beta, c),
        false => Step::Run(call(side, uplo, [a, b, scaled_by(beta, c)])),
    };
    step.run(q)
}

/// `trmm` or `trsm`.
#[inline(always)]
fn triangular<T: Scalar, C: Call>(
    q: &Queue,
    flags: (Side, Uplo),
    alpha: T,
    [a, b]: [Raw<T>; 2],
    call: impl FnOnce(Side, Uplo, Op, [Operand<T>; 2]) -> C,
) -> Result<Step<C, T>> {
    let (side, uplo, a, b) = beside(q, flags, [a, b], b)?;
    let (uplo, op, a) = fold_triangle(uplo, a);
    Ok(if b.is_empty() || alpha.is_zero() {
        Step::beta(alpha, b)
    } else {
        Step::Run(call(side, uplo, op, [a, b]))
    })
}

#[inline(always)]
pub(super) fn trsm_step<T: Scalar>(
    q: &Queue,
    side: Side,
    uplo: Uplo,
    diag: Diag,
    alpha: T,
    a: Raw<T>,
    b: Raw<T>,
) -> Result<Step<Trsm<T>, T>> {
    triangular(q, (side, uplo), alpha, [a, b], |side, uplo, op, [a, b]| Trsm {
        side,
        uplo,
        op,
        diag,
        alpha,
        a,
        b,
    })
}

/// `C = alpha·A·B + beta·C`, for `A` of `m × k`, `B` of `k × n` and `C` of `m × n`.
///
/// ```
/// use mathmux::{MatMut, MatRef, Queue, blas};
///
/// let q = Queue::new()?;
/// let a = MatRef::row_major(&[1.0, 2.0, 3.0, 4.0], 2, 2)?;
/// let mut c = [0.0; 4];
/// blas::gemm(&q, 1.0, a, a.t(), 0.0, MatMut::row_major(&mut c, 2, 2)?)?;
/// assert_eq!(c, [5.0, 11.0, 11.0, 25.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[inline(always)]
pub fn gemm<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b, c) = (a.into().raw, b.into().raw, c.into().raw);
    quick_routine!(q, "gemm", [a, b, c] * alpha, gemm_step(q, alpha, a, b, beta, c)?.run(q))
}

/// [`gemm`] on the `uplo` triangle of a square `C`, for about half the work.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[doc(alias = "gemmtr")]
#[inline]
pub fn gemmt<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b, c) = (a.into().raw, b.into().raw, c.into().raw);
    q.entry_point("gemmt", || {
        let Product { op_a, op_b, a, b, c, is_transposed } = product(q, a, b, c)?;
        fits!(is_square(&c, c.rows()); c);
        let uplo = if is_transposed { uplo.opposite() } else { uplo };
        let step = match a.is_empty() || alpha.is_zero() {
            true => Step::beta_on(Part::Triangle(uplo), beta, c),
            false => Step::Run(Gemmt { uplo, op_a, op_b, alpha, beta, a, b, c }),
        };
        step.run(q)
    })
}

/// `C = alpha·A·B + beta·C` or `alpha·B·A + beta·C` for a symmetric `A`. `B` has the shape of `C`.
///
/// Only the `uplo` triangle of `A` is read.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[inline]
pub fn symm<'a, T: Scalar>(
    q: &Queue,
    side: Side,
    uplo: Uplo,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b, c) = (a.into().raw, b.into().raw, c.into().raw);
    q.entry_point("symm", || {
        mirrored(
            q,
            (Op::Transpose, side, uplo),
            [alpha, beta],
            [a, b, c],
            |side, uplo, [a, b, c]| Symm { side, uplo, alpha, beta, a, b, c },
        )
    })
}

/// [`symm`] for a Hermitian `A`, whose diagonal is taken as real.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[inline]
pub fn hemm<'a, T: Scalar>(
    q: &Queue,
    side: Side,
    uplo: Uplo,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b, c) = (a.into().raw, b.into().raw, c.into().raw);
    q.entry_point("hemm", || {
        mirrored(q, (Op::Adjoint, side, uplo), [alpha, beta], [a, b, c], |side, uplo, [a, b, c]| {
            Hemm { side, uplo, alpha, beta, a, b, c }
        })
    })
}

/// `B = alpha·A·B` or `alpha·B·A` for a triangular `A`.
///
/// Only the `uplo` triangle of `A`, as the view shows it, is read.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `A` is square and fits that side of `B`.
#[inline]
pub fn trmm<'a, T: Scalar>(
    q: &Queue,
    side: Side,
    uplo: Uplo,
    diag: Diag,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (a.into().raw, b.into().raw);
    q.entry_point("trmm", || {
        let call = |side, uplo, op, [a, b]: [_; 2]| Trmm { side, uplo, op, diag, alpha, a, b };
        triangular(q, (side, uplo), alpha, [a, b], call)?.run(q)
    })
}

/// Solves `A·X = alpha·B` or `X·A = alpha·B` for a triangular `A`, and overwrites `B` with `X`.
///
/// Only the `uplo` triangle of `A`, as the view shows it, is read. As in BLAS, a zero on the
/// diagonal is not looked for, and gives infinities or NaN.
///
/// ```
/// use mathmux::{Diag, MatRef, Queue, Side, Uplo, blas};
///
/// let l = MatRef::row_major(&[2.0, 0.0, 1.0, 4.0], 2, 2)?;
/// let mut x = [2.0, 9.0];
/// blas::trsm(&Queue::new()?, Side::Left, Uplo::Lower, Diag::NonUnit, 1.0, l, &mut x)?;
/// assert_eq!(x, [1.0, 2.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `A` is square and fits that side of `B`.
#[inline(always)]
pub fn trsm<'a, T: Scalar>(
    q: &Queue,
    side: Side,
    uplo: Uplo,
    diag: Diag,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (a.into().raw, b.into().raw);
    quick_routine!(q, "trsm", [a, b] * alpha, trsm_step(q, side, uplo, diag, alpha, a, b)?.run(q))
}
