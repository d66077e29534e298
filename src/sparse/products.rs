//! Products of a sparse matrix and a dense one, and triangular solves.

use super::CsrRef;
use crate::{Diag, MatMut, MatRef, Queue, Result, Scalar, Uplo, VecMut, VecRef};
use mathmux_api::calls::{Scale, SparseApply};
use mathmux_api::{Input, Output, RawView, Shape, ensure};

/// `y = alpha·A·x + beta·y`. With a `beta` of zero `y` is not read, and with an `alpha` of zero `x` is not.
///
/// ```
/// use mathmux::{Queue, sparse};
///
/// let (q, mut y) = (Queue::new()?, [0.0; 3]);
/// let a = sparse::Csr::from_triplets(&q, 2, 3, [(0, 0, 4.0), (1, 2, 1.5)])?;
/// sparse::spmv(&q, 1.0, a.t(), &[1.0, 2.0], 0.0, &mut y)?;
/// assert_eq!(y, [4.0, 0.0, 3.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `x` has as many elements as `A` has columns, and `y` as it has rows.
pub fn spmv<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: impl Into<CsrRef<'a, T>>,
    x: impl Into<VecRef<'a, T>>,
    beta: T,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (a, x, y) = (a.into(), x.into().input(), y.into().output());
    q.entry_point("spmv", || product(q, alpha, a, x, beta, y))
}

/// [`spmv`] for each column of `x` and `y`.
pub fn spmm<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: impl Into<CsrRef<'a, T>>,
    x: impl Into<MatRef<'a, T>>,
    beta: T,
    y: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, x, y) = (a.into(), x.into().input(), y.into().output());
    q.entry_point("spmm", || product(q, alpha, a, x, beta, y))
}

/// Solves `A·x = b`, where `A` is the `uplo` triangle of the matrix as it is passed: the upper one of `a.t()` has the
/// lower entries of `a`. The other entries are not read, nor is the diagonal if it is [`Unit`](Diag::Unit).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `A` is square and the vectors fit it.
/// [`Singular`](crate::ErrorKind::Singular) if an element of the diagonal is zero or missing.
pub fn spsv<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    diag: Diag,
    a: impl Into<CsrRef<'a, T>>,
    b: impl Into<VecRef<'a, T>>,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (a, b, x) = (a.into(), b.into().input(), x.into().output());
    q.entry_point("spsv", || substitute(q, uplo, diag, a, b, x))
}

/// [`spsv`] for each column of `b` and `x`.
pub fn spsm<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    diag: Diag,
    a: impl Into<CsrRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    x: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b, x) = (a.into(), b.into().input(), x.into().output());
    q.entry_point("spsm", || substitute(q, uplo, diag, a, b, x))
}

/// Holds an input and an output to an operator of this shape.
pub(super) fn check_fit(
    [rows, cols]: [usize; 2],
    names: [&str; 2],
    x: &RawView,
    y: &RawView,
) -> Result<()> {
    ensure!(
        x.rows() == cols && y.shape == [rows, x.cols(), 1],
        Shape,
        "the matrix is {rows}×{cols}, `{}` is {} and `{}` is {}",
        names[0],
        Shape(x.shape),
        names[1],
        Shape(y.shape)
    );
    Ok(())
}

fn product<T: Scalar>(
    q: &Queue,
    alpha: T,
    a: CsrRef<T>,
    x: Input<T>,
    beta: T,
    y: Output<T>,
) -> Result<()> {
    let (a, x, y) = (a.on(q, "a")?, q.accept("x", x)?, q.accept("y", y)?);
    check_fit([a.rows(), a.cols()], ["x", "y"], &x, &y)?;
    match (alpha.is_zero() || a.nnz() == 0, beta.is_zero()) {
        (true, true) => q.fill(T::zero(), y),
        (true, false) => q.run(Scale { alpha: beta, y }),
        (false, is_overwritten) => {
            let y = if is_overwritten { y.write_only() } else { y };
            a.plan()?.run(SparseApply { alpha, beta, values: a.values()?.input(), x, y })
        }
    }
}

fn substitute<T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    diag: Diag,
    a: CsrRef<T>,
    b: Input<T>,
    x: Output<T>,
) -> Result<()> {
    let (a, b, x) = (a.on(q, "a")?, q.accept("b", b)?, q.accept("x", x)?);
    a.check_square("a")?;
    check_fit([a.rows(); 2], ["b", "x"], &b, &x)?;
    a.triangle(uplo, diag)?.solve(b, x)
}
