//! The routines on batches of matrices of one shape.

use super::lu::check_rows;
use super::{BatchPivots, BatchStatus, check_system, cholesky, qr, set_identity};
use crate::memory::{BatchSwaps, Buffer};
use crate::{BatchMut, BatchRef, Queue, Result, Scalar, Uplo, Vector};
use mathmux_api::calls::{Getri, Getrs, Potrf, VetCholesky};
use mathmux_api::{Batched, Call, Form, Op, Output, RawView, Size, error};

/// What the route of a call on these matrices depends on.
pub(super) fn size_of_batch(a: &RawView) -> Size {
    Size { max_dim: a.rows().max(a.cols()), count: a.count() }
}

/// Whether a batch is of so few and large matrices that each fills the device by itself.
fn prefers_loop(size: Size) -> bool {
    size.count.saturating_mul(128) <= size.max_dim
}

/// Runs a batch as one call, or as a loop of them.
pub(super) fn run<C: Call>(q: &Queue, call: C) -> Result<()> {
    let calls = Batched(call);
    if prefers_loop(calls.size()) { q.run_each(calls) } else { q.run(calls) }
}

/// Whether [`run`] gives a batch of this size to one of mathmux's kernels.
pub(super) fn runs_own_kernel<C: Call>(q: &Queue, size: Size) -> bool {
    !prefers_loop(size) && q.has_kernel(Batched::<C>::KEY, size)
}

/// An `info` for each matrix of `a`. No routine writes it if they are empty, so then it is zero.
pub(super) fn new_info(q: &Queue, a: &RawView) -> Result<Vector<i32>> {
    let shape = [a.count(), 1, 1];
    let info = if a.is_empty() { Buffer::zeros(q, shape)? } else { Buffer::new(q, shape)? };
    Ok(Vector::from_buffer(q, info))
}

/// A vector as a batch of single elements.
pub(super) fn per_matrix(info: &mut Vector<i32>) -> Output<'_, i32> {
    info.output().swapped(0, 2)
}

/// [`potrf`](super::potrf) on each matrix of a [batch](super#many-problems-at-once).
///
/// ```
/// use mathmux::{BatchMut, Queue, Uplo, lapack};
///
/// let mut data = [4.0, -1.0, 9.0];
/// let status = lapack::potrf_batch(&Queue::new()?, Uplo::Lower, BatchMut::col_major(&mut data, 3, 1, 1)?)?;
/// assert_eq!(status.failures()?[0].0, 1);
/// assert_eq!((data[0], data[2]), (2.0, 3.0));
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless the matrices are square.
pub fn potrf_batch<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    a: impl Into<BatchMut<'a, T>>,
) -> Result<BatchStatus> {
    let a = a.into().output();
    q.entry_point("potrf_batch", || {
        let a = q.accept("a", a)?;
        check_system("a", &a, None)?;
        let (uplo, a) = cholesky::by_columns(uplo, a);
        q.with_placed(a, [Form::Matrix], |q, mut a| {
            let mut info = new_info(q, &a)?;
            run(q, Potrf { uplo, a: a.reborrow(), info: per_matrix(&mut info) })?;
            // Some libraries carry on past a NaN.
            if !a.is_empty() && !runs_own_kernel::<Potrf<T>>(q, size_of_batch(&a)) {
                q.run(VetCholesky {
                    diagonal: a.as_input().diagonal(),
                    info: per_matrix(&mut info),
                })?;
            }
            Ok(BatchStatus::pending("potrf_batch", info, error::not_positive_definite, None))
        })
    })
}

/// [`potrs`](super::potrs) on each matrix of a [batch](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless the factors are square, and as many and as high as `b`.
pub fn potrs_batch<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    factors: impl Into<BatchRef<'a, T>>,
    b: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (factors.into().input(), b.into().output());
    q.entry_point("potrs_batch", || {
        run(q, cholesky::fold_potrs(uplo, q.accept("factors", a)?, q.accept("b", b)?)?)
    })
}

/// [`getrf`](super::getrf) on each matrix of a [batch](super#many-problems-at-once).
///
/// ```
/// use mathmux::{Batch, Queue, lapack};
///
/// let q = Queue::new()?;
/// let mut a = Batch::from_fn(&q, 2, 2, 2, |k, i, j| if i == j { 0.0 } else { (k + 1) as f64 })?;
/// let mut b = Batch::from_fn(&q, 2, 2, 1, |_, i, _| [2.0, 4.0][i])?;
/// let pivots = lapack::getrf_batch(&q, &mut a)?;
/// lapack::getrs_batch(&q, &a, &pivots, &mut b)?.check()?;
/// assert_eq!(b.to_vec()?, [4.0, 2.0, 2.0, 1.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// Only [those that every routine has](crate#errors).
pub fn getrf_batch<'a, T: Scalar>(q: &Queue, a: impl Into<BatchMut<'a, T>>) -> Result<BatchPivots> {
    let a = a.into().output();
    q.entry_point("getrf_batch", || {
        let a = q.accept("a", a)?;
        check_rows(a.rows())?;
        q.with_placed(a, [Form::Matrix], |q, a| {
            let (shape, mut info) = (a.shape, new_info(q, &a)?);
            let as_loop = prefers_loop(size_of_batch(&a)) || a.rows() != a.cols();
            let swaps = BatchSwaps::of_factoring(q, a, per_matrix(&mut info), as_loop)?;
            Ok(BatchPivots::new(swaps, info, shape))
        })
    })
}

/// [`getrs`](super::getrs) on each matrix of a [batch](super#many-problems-at-once). The status
/// says which were singular.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `lu` is square, has the shape that `pivots` came from,
/// and is as many and as high as `b`.
pub fn getrs_batch<'a, T: Scalar>(
    q: &Queue,
    lu: impl Into<BatchRef<'a, T>>,
    pivots: &BatchPivots,
    b: impl Into<BatchMut<'a, T>>,
) -> Result<BatchStatus> {
    let (a, b) = (lu.into().input(), b.into().output());
    q.entry_point("getrs_batch", || {
        let (a, b) = (q.accept("lu", a)?, q.accept("b", b)?);
        let swaps = pivots.accept(q, &a, Some(&b))?;
        let status = pivots.status_of(q, "getrs_batch", a)?;
        // The call takes no batch that repeats one matrix.
        let repeats = a.without_repeated_matrices().count() < a.count() && !b.is_empty();
        let copy = repeats.then(|| Buffer::copy_of(q, a)).transpose()?;
        let a = copy.as_ref().map_or(a, Buffer::input);
        run(q, Getrs { op: Op::None, a, pivots: swaps, b }).map(|()| status)
    })
}

/// [`getri`](super::getri) on each matrix of a [batch](super#many-problems-at-once). The status
/// says which were singular.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `lu` is square and has the shape that `pivots` came from.
pub fn getri_batch<'a, T: Scalar>(
    q: &Queue,
    lu: impl Into<BatchMut<'a, T>>,
    pivots: &BatchPivots,
) -> Result<BatchStatus> {
    let a = lu.into().output();
    q.entry_point("getri_batch", || {
        let a = q.accept("lu", a)?;
        let swaps = pivots.accept(q, &a, None)?;
        let status = pivots.status_of(q, "getri_batch", a.as_input())?;
        run(q, Getri { a, pivots: swaps }).map(|()| status)
    })
}

/// [`geqrf`](super::geqrf) on each matrix of a [batch](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `tau` has a column of `min(m, n)` for each matrix.
pub fn geqrf_batch<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<BatchMut<'a, T>>,
    tau: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let (a, tau) = (a.into().output(), tau.into().output());
    q.entry_point("geqrf_batch", || run(q, qr::accept_geqrf(q, a, tau)?))
}

/// [`ungqr`](super::ungqr) on each matrix of a [batch](super#many-problems-at-once).
///
/// # Errors
/// As there, and unless `tau` has a column for each matrix.
#[doc(alias = "orgqr_batch")]
pub fn ungqr_batch<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<BatchMut<'a, T>>,
    tau: impl Into<BatchRef<'a, T>>,
) -> Result<()> {
    let (a, tau) = (a.into().output(), tau.into().input());
    q.entry_point("ungqr_batch", || {
        let call = qr::accept_ungqr(q, a, tau)?;
        if call.tau.is_empty() { set_identity(q, call.a) } else { run(q, call) }
    })
}
