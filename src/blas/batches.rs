//! The routines on batches.

use super::Transform;
use super::copies::{fold_dgmm, fold_imatcopy, fold_omatadd, fold_omatcopy, transformed};
use super::level1::{fold_axpy, fold_copy};
use super::level2::fold_gemv;
use super::level3::{fold_gemm, fold_trsm};
use super::rank_k::fold_syrk;
use crate::{BatchMut, BatchRef, Diag, Queue, Result, Scalar, Side, Uplo};

/// [`axpy`](super::axpy) on each problem of a [batch](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes or the counts do not fit.
#[inline]
pub fn axpy_batch<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    x: impl Into<BatchRef<'a, T>>,
    y: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let (x, y) = (x.into().input(), y.into().output());
    q.entry_point("axpy_batch", || fold_axpy(q, alpha, x, y)?.run_batch(q))
}

/// [`copy`](super::copy) on each problem of a [batch](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes or the counts do not fit.
#[inline]
pub fn copy_batch<'a, T: Scalar>(
    q: &Queue,
    x: impl Into<BatchRef<'a, T>>,
    y: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let (x, y) = (x.into().input(), y.into().output());
    q.entry_point("copy_batch", || fold_copy(q, x, y)?.run_batch(q))
}

/// [`gemv`](super::gemv) on each problem of a [batch](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes or the counts do not fit.
#[inline]
pub fn gemv_batch<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: impl Into<BatchRef<'a, T>>,
    x: impl Into<BatchRef<'a, T>>,
    beta: T,
    y: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let (a, x, y) = (a.into().input(), x.into().input(), y.into().output());
    q.entry_point("gemv_batch", || fold_gemv(q, alpha, a, x, beta, y)?.run_batch(q))
}

/// [`dgmm`](super::dgmm) on each problem of a [batch](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes or the counts do not fit.
#[inline]
pub fn dgmm_batch<'a, T: Scalar>(
    q: &Queue,
    side: Side,
    a: impl Into<BatchRef<'a, T>>,
    x: impl Into<BatchRef<'a, T>>,
    c: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let (a, x, c) = (a.into().input(), x.into().input(), c.into().output());
    q.entry_point("dgmm_batch", || fold_dgmm(q, side, a, x, c)?.run_batch(q))
}

/// [`gemm`](super::gemm) on each problem of a [batch](super#many-problems-at-once).
///
/// ```
/// use mathmux::{Batch, Matrix, Queue, blas};
///
/// let q = Queue::new()?;
/// let shared = Matrix::full(&q, 1, 2, 1.0)?;
/// let each = Batch::from_fn(&q, 3, 2, 1, |k, _, _| k as f64)?;
/// let mut sums = Batch::zeros(&q, 3, 1, 1)?;
/// blas::gemm_batch(&q, 1.0, &shared, &each, 0.0, &mut sums)?;
/// assert_eq!(sums.to_vec()?, [0.0, 2.0, 4.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes or the counts do not fit.
#[inline]
pub fn gemm_batch<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: impl Into<BatchRef<'a, T>>,
    b: impl Into<BatchRef<'a, T>>,
    beta: T,
    c: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let (a, b, c) = (a.into().input(), b.into().input(), c.into().output());
    q.entry_point("gemm_batch", || fold_gemm(q, alpha, a, b, beta, c)?.run_batch(q))
}

/// [`syrk`](super::syrk) on each problem of a [batch](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes or the counts do not fit.
#[inline]
pub fn syrk_batch<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    alpha: T,
    a: impl Into<BatchRef<'a, T>>,
    beta: T,
    c: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let (a, c) = (a.into().input(), c.into().output());
    q.entry_point("syrk_batch", || fold_syrk(q, uplo, alpha, a, beta, c)?.run_batch(q))
}

/// [`trsm`](super::trsm) on each problem of a [batch](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes or the counts do not fit.
#[inline]
pub fn trsm_batch<'a, T: Scalar>(
    q: &Queue,
    side: Side,
    uplo: Uplo,
    diag: Diag,
    alpha: T,
    a: impl Into<BatchRef<'a, T>>,
    b: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (a.into().input(), b.into().output());
    q.entry_point("trsm_batch", || fold_trsm(q, side, uplo, diag, alpha, a, b)?.run_batch(q))
}

/// [`omatcopy`](super::omatcopy) on each problem of a [batch](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes or the counts do not fit.
#[inline]
pub fn omatcopy_batch<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: impl Into<BatchRef<'a, T>>,
    b: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (a.into().input(), b.into().output());
    q.entry_point("omatcopy_batch", || fold_omatcopy(q, alpha, a, b)?.run_batch(q))
}

/// [`omatadd`](super::omatadd) on each problem of a [batch](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes or the counts do not fit.
#[inline]
pub fn omatadd_batch<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: impl Into<BatchRef<'a, T>>,
    beta: T,
    b: impl Into<BatchRef<'a, T>>,
    c: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let (a, b, c) = (a.into().input(), b.into().input(), c.into().output());
    q.entry_point("omatadd_batch", || fold_omatadd(q, alpha, a, beta, b, c)?.run_batch(q))
}

/// [`imatcopy`](super::imatcopy) on each matrix of a [batch](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) as for one matrix.
#[inline]
pub fn imatcopy_batch<'a, T: Scalar>(
    q: &Queue,
    transform: Transform,
    alpha: T,
    a: impl Into<BatchMut<'a, T>>,
) -> Result<BatchMut<'a, T>> {
    let mut a = a.into().output();
    q.entry_point("imatcopy_batch", || {
        fold_imatcopy(q, transform, alpha, a.reborrow())?.run_batch(q)
    })?;
    Ok(BatchMut::new(transformed(transform, a)))
}
