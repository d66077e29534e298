//! Level 2: a matrix times a vector.

use super::fold::{
    band_triangle, fold_mirrored, fold_stored, is_square, scaled_by, to_col_major_op,
};
use super::step::{Step, fits, input};
use crate::route::quick_routine;
use crate::view::Raw;
use crate::{BandRef, MatRef, PackedRef, Queue, Result, Scalar, Uplo, VecMut, VecRef};
use mathmux_api::calls::{Gbmv, Gemv, Hbmv, Hemv, Hpmv};
use mathmux_api::{Call, Op, Operand, View};

/// `y = alpha·a·x + beta·y`, whatever the storage of `a`.
struct Product<T> {
    alpha: T,
    beta: T,
    a: Operand<T>,
    x: Operand<T>,
    y: Operand<T>,
}

/// The step for `a`, which stores a matrix of `rows × cols`.
#[inline(always)]
fn product<T: Scalar, C: Call>(
    q: &Queue,
    [alpha, beta]: [T; 2],
    (stored, rows, cols): (Operand<T>, usize, usize),
    [x, y]: [Raw<T>; 2],
    call: impl FnOnce(Product<T>) -> C,
) -> Result<Step<C, T>> {
    let y = q.accept("y", y)?;
    let (a, x) = (View { shape: [rows, cols, y.count()], ..*stored }, input(q, "x", x, y.count())?);
    fits!(x.rows() == cols && y.rows() == rows && x.cols() == 1 && y.cols() == 1; a, x, y);
    if a.is_empty() || alpha.is_zero() {
        return Ok(Step::beta(beta, y));
    }
    let (a, y) = (stored, scaled_by(beta, y));
    Ok(Step::Run(call(match a.conj {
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

#[inline(always)]
pub(super) fn gemv_step<T: Scalar>(
    q: &Queue,
    alpha: T,
    a: Raw<T>,
    x: Raw<T>,
    beta: T,
    y: Raw<T>,
) -> Result<Step<Gemv<T>, T>> {
    let a = input(q, "a", a, y.operand.count())?;
    let (op, stored) = to_col_major_op(a);
    product(
        q,
        [alpha, beta],
        (stored, a.rows(), a.cols()),
        [x, y],
        |Product { alpha, beta, a, x, y }| Gemv { op, alpha, beta, a, x, y },
    )
}

/// The transpose of a Hermitian matrix is its conjugate.
fn untransposed<T: Scalar>(is_transposed: bool, stored: Operand<T>) -> Operand<T> {
    if is_transposed { stored.conjugate() } else { stored }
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
#[inline(always)]
pub fn gemv<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    x: impl Into<VecRef<'a, T>>,
    beta: T,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (a, x, y) = (a.into().raw, x.into().raw, y.into().raw);
    quick_routine!(q, "gemv", [a, x, y] * alpha, gemv_step(q, alpha, a, x, beta, y)?.run(q))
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
    let (x, y, a) = (x.into().raw, y.into().raw, a.into());
    q.entry_point("gbmv", || {
        let (rows, storage) = (a.stored_rows, q.accept("a", a.storage.raw)?);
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
        product(q, [alpha, beta], (stored, a.rows(), a.cols()), [x, y], call)?.run(q)
    })
}

/// `y = alpha·A·x + beta·y` for a Hermitian `A` of `n × n`. For real types this is `symv`.
///
/// Only the `uplo` triangle of `A` is read, and its diagonal is taken as real.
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
    let (a, x, y) = (a.into().raw, x.into().raw, y.into().raw);
    q.entry_point("hemv", || {
        let a = q.accept("a", a)?;
        fits!(is_square(&a, a.rows()); a);
        let (uplo, stored) = fold_mirrored(Op::Adjoint, uplo, a);
        let call = |Product { alpha, beta, a, x, y }| Hemv { uplo, alpha, beta, a, x, y };
        product(q, [alpha, beta], (stored, a.rows(), a.cols()), [x, y], call)?.run(q)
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
    let (x, y, a) = (x.into().raw, y.into().raw, a.into());
    q.entry_point("hbmv", || {
        let (uplo, stored) = band_triangle(q, uplo, a)?;
        let call = |Product { alpha, beta, a, x, y }| Hbmv { uplo, alpha, beta, a, x, y };
        product(
            q,
            [alpha, beta],
            (untransposed(a.is_transposed, stored), a.rows(), a.cols()),
            [x, y],
            call,
        )?
        .run(q)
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
    let (x, y, a) = (x.into().raw, y.into().raw, a.into());
    q.entry_point("hpmv", || {
        let (uplo, stored) = (a.stored, untransposed(a.is_transposed, q.accept("a", a.data.raw)?));
        let call = |Product { alpha, beta, a, x, y }| Hpmv { uplo, alpha, beta, a, x, y };
        product(q, [alpha, beta], (stored, a.order(), a.order()), [x, y], call)?.run(q)
    })
}
