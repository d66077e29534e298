//! Level 2: a matrix times a vector.

use super::checks::{accept_input, check_shapes, is_square};
use super::folded::Folded;
use super::layouts::{band_triangle, fold_mirrored, fold_stored, scaled_by, to_col_major_op};
use crate::{BandRef, MatRef, PackedRef, Queue, Result, Scalar, Uplo, VecMut, VecRef};
use mathmux_api::calls::{Gbmv, Gemv, Hbmv, Hemv, Hpmv};
use mathmux_api::{Call, Input, Op, Output};

/// `y = alpha·a·x + beta·y`, whatever the storage of `a`.
struct Product<'a, T> {
    alpha: T,
    beta: T,
    a: Input<'a, T>,
    x: Input<'a, T>,
    y: Output<'a, T>,
}

impl<'a, T: Scalar> Product<'a, T> {
    /// Checks the vectors against the matrix of `rows × cols` that `a` stores, and makes the call.
    #[inline]
    fn fold<C: Call>(
        self,
        q: &Queue,
        [rows, cols]: [usize; 2],
        call: impl FnOnce(Self) -> C,
    ) -> Result<Folded<'a, C, T>> {
        let Product { alpha, beta, a, x, y } = self;
        let y = q.accept("y", y)?;
        let x = accept_input(q, "x", x, y.count())?;
        let fit = x.rows() == cols && y.rows() == rows && x.cols() == 1 && y.cols() == 1;
        check_shapes(fit, [("a", [rows, cols, y.count()]), ("x", x.shape), ("y", y.shape)])?;
        if cols == 0 || alpha.is_zero() {
            return Ok(Folded::beta(beta, y));
        }
        let y = scaled_by(beta, y);
        Ok(Folded::Call(call(match a.conj {
            false => Product { alpha, beta, a, x, y },
            // BLAS cannot conjugate without transposing, and the vectors are cheaper to copy.
            true => Product {
                alpha: alpha.conjugate(),
                beta: beta.conjugate(),
                a: a.conjugate(),
                x: x.conjugate(),
                y: y.conjugate(),
            },
        })))
    }
}

#[inline]
pub(super) fn fold_gemv<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: Input<'a, T>,
    x: Input<'a, T>,
    beta: T,
    y: Output<'a, T>,
) -> Result<Folded<'a, Gemv<'a, T>, T>> {
    let a = accept_input(q, "a", a, y.count())?;
    let (op, stored) = to_col_major_op(a);
    let call = |Product { alpha, beta, a, x, y }| Gemv { op, alpha, beta, a, x, y };
    Product { alpha, beta, a: stored, x, y }.fold(q, [a.rows(), a.cols()], call)
}

/// `y = alpha·A·x + beta·y`, for `A` of `m × n`, `x` of `n` and `y` of `m`.
///
/// ```
/// use mathmux::{MatRef, Queue, blas};
///
/// let q = Queue::new()?;
/// let a = MatRef::row_major(&[1.0, 2.0, 3.0, 4.0], 2, 2)?;
/// let mut y = [0.0; 2];
/// blas::gemv(&q, 1.0, a, &[1.0, 10.0], 0.0, &mut y)?;
/// assert_eq!(y, [21.0, 43.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[inline]
pub fn gemv<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    x: impl Into<VecRef<'a, T>>,
    beta: T,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (a, x, y) = (a.into().input(), x.into().input(), y.into().output());
    q.entry_point("gemv", || fold_gemv(q, alpha, a, x, beta, y)?.run(q))
}

/// [`gemv`] for a band matrix.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[inline]
pub fn gbmv<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: impl Into<BandRef<'a, T>>,
    x: impl Into<VecRef<'a, T>>,
    beta: T,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (x, y, a) = (x.into().input(), y.into().output(), a.into());
    q.entry_point("gbmv", || {
        let (rows, storage) = (a.stored_rows, q.accept("a", a.storage.input())?);
        // Some libraries mishandle diagonals that lie wholly outside the matrix.
        let lower = a.stored_lower.min(rows.saturating_sub(1));
        let upper = a.stored_upper.min(storage.cols().saturating_sub(1));
        let storage = storage.block(a.stored_upper - upper, 0, lower + upper + 1, storage.cols());
        let (op, stored) = fold_stored(a.is_transposed, storage);
        let call = |Product { alpha, beta, a, x, y }| Gbmv {
            op,
            rows,
            lower,
            upper,
            alpha,
            beta,
            a,
            x,
            y,
        };
        Product { alpha, beta, a: stored, x, y }.fold(q, [a.rows(), a.cols()], call)?.run(q)
    })
}

/// `y = alpha·A·x + beta·y` for a Hermitian `A` of `n × n`. For real types this is `symv`.
///
/// Only the `uplo` triangle of `A` is read, and its diagonal is taken as real.
///
/// ```
/// use mathmux::{MatRef, Queue, Uplo, blas};
///
/// let lower = MatRef::row_major(&[1.0, f64::NAN, 2.0, 3.0], 2, 2)?;
/// let mut y = [0.0; 2];
/// blas::hemv(&Queue::new()?, Uplo::Lower, 1.0, lower, &[1.0, 10.0], 0.0, &mut y)?;
/// assert_eq!(y, [21.0, 32.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[doc(alias = "symv")]
#[inline]
pub fn hemv<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    x: impl Into<VecRef<'a, T>>,
    beta: T,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (a, x, y) = (a.into().input(), x.into().input(), y.into().output());
    q.entry_point("hemv", || {
        let a = q.accept("a", a)?;
        check_shapes(is_square(&a, a.rows()), [("a", a.shape)])?;
        let (uplo, stored) = fold_mirrored(Op::Adjoint, uplo, a);
        let call = |Product { alpha, beta, a, x, y }| Hemv { uplo, alpha, beta, a, x, y };
        Product { alpha, beta, a: stored, x, y }.fold(q, [a.rows(), a.cols()], call)?.run(q)
    })
}

/// [`hemv`] for a band matrix. For real types this is `sbmv`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[doc(alias = "sbmv")]
#[inline]
pub fn hbmv<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    alpha: T,
    a: impl Into<BandRef<'a, T>>,
    x: impl Into<VecRef<'a, T>>,
    beta: T,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (x, y, a) = (x.into().input(), y.into().output(), a.into());
    q.entry_point("hbmv", || {
        let (uplo, stored) = band_triangle(q, uplo, a)?;
        let call = |Product { alpha, beta, a, x, y }| Hbmv { uplo, alpha, beta, a, x, y };
        // The transpose of a Hermitian matrix is its conjugate.
        let stored = stored.conjugate_if(a.is_transposed);
        Product { alpha, beta, a: stored, x, y }.fold(q, [a.rows(), a.cols()], call)?.run(q)
    })
}

/// [`hemv`] for a packed triangle. For real types this is `spmv`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[doc(alias = "spmv")]
#[inline]
pub fn hpmv<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: impl Into<PackedRef<'a, T>>,
    x: impl Into<VecRef<'a, T>>,
    beta: T,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (x, y, a) = (x.into().input(), y.into().output(), a.into());
    q.entry_point("hpmv", || {
        let (uplo, stored) =
            (a.stored, q.accept("a", a.data.input())?.conjugate_if(a.is_transposed));
        let call = |Product { alpha, beta, a, x, y }| Hpmv { uplo, alpha, beta, a, x, y };
        Product { alpha, beta, a: stored, x, y }.fold(q, [a.order(); 2], call)?.run(q)
    })
}
