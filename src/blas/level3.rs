//! Level 3: matrices.

use super::fold::{apply_beta, fold, fold_triangle, scaled_by};
use crate::view::Shape;
use crate::{Diag, MatMut, MatRef, Queue, Result, Scalar, Side, Uplo};
use mathmux_api::calls::{Gemm, Trsm};
use mathmux_api::ensure;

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
#[inline]
pub fn gemm<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b, c) = (a.into().raw, b.into().raw, c.into().raw);
    q.routine("gemm", || {
        let (a, b, c) = (q.accept("a", a)?, q.accept("b", b)?, q.accept("c", c)?);
        ensure!(
            a.cols() == b.rows() && a.rows() == c.rows() && b.cols() == c.cols(),
            Shape,
            "`a` is {}, `b` is {} and `c` is {}",
            Shape(a.shape),
            Shape(b.shape),
            Shape(c.shape)
        );
        if a.is_empty() || b.is_empty() || alpha.is_zero() {
            // SAFETY: the operand is accepted.
            return unsafe { apply_beta(q, beta, c) };
        }
        let (a, b, c) = if c.prefers_transpose() { (b.t(), a.t(), c.t()) } else { (a, b, c) };
        let ((op_a, a), (op_b, b)) = (fold(a), fold(b));
        // SAFETY: the operands are accepted, and their shapes fit.
        unsafe { q.run(Gemm { op_a, op_b, alpha, beta, a, b, c: scaled_by(beta, c) }) }
    })
}

/// Solves `A·X = alpha·B` or `X·A = alpha·B` for a triangular `A`, and overwrites `B` with `X`.
///
/// Only the `uplo` triangle of `A`, as the view shows it, is read. As in BLAS, a zero on the
/// diagonal is not looked for, and gives infinities or NaN.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `A` is square and fits that side of `B`.
#[inline]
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
    q.routine("trsm", || {
        let (a, b) = (q.accept("a", a)?, q.accept("b", b)?);
        let order = if side == Side::Left { b.rows() } else { b.cols() };
        ensure!(
            a.rows() == order && a.cols() == order,
            Shape,
            "`a` is {}, and must be {order}×{order} to stand on the {side:?} of `b`, which is {}",
            Shape(a.shape),
            Shape(b.shape)
        );
        if b.is_empty() || alpha.is_zero() {
            // SAFETY: the operand is accepted.
            return unsafe { apply_beta(q, alpha, b) };
        }
        let (side, uplo, a, b) = match b.prefers_transpose() {
            true => (side.opposite(), uplo.opposite(), a.t(), b.t()),
            false => (side, uplo, a, b),
        };
        let (uplo, op, a) = fold_triangle(uplo, a);
        // SAFETY: the operands are accepted, and their shapes fit.
        unsafe { q.run(Trsm { side, uplo, op, diag, alpha, a, b }) }
    })
}
