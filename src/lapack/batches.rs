//! The routines on batches of matrices of one shape.

use super::lu::{check_rows, swaps_of};
use super::{BatchStatus, Pivots, check_system, cholesky, min_dim, qr};
use crate::memory::list;
use crate::route::composed::many::batch as one_by_one;
use crate::route::{Temporary, placed};
use crate::view::Shape;
use crate::{Batch, BatchMut, BatchRef, Queue, Result, Scalar, Uplo, Vector};
use mathmux_api::calls::{Getrf, Getri, Getrs, Potrf, VetCholesky, VetPivots};
use mathmux_api::{Access, Batched, Call, Op, Operand, View, ensure, error};
use std::sync::Arc;

/// The row exchanges of a batch of LU factorizations. They stay on the device that made them.
#[derive(Debug)]
pub struct BatchPivots {
    swaps: Batch<i32>,
    info: Arc<Vector<i32>>,
    shape: [usize; 3],
    /// The matrices, in order, whose pivots are from [`Pivots::from_swaps`]. Their `info` is zero,
    /// and only their factors can tell whether they are singular.
    foreign: Arc<Vec<usize>>,
}

impl BatchPivots {
    /// Pivots of matrices of one shape, for use on this queue.
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) if the shapes differ.
    pub fn from_pivots(q: &Queue, pivots: &[Pivots]) -> Result<BatchPivots> {
        q.entry_point("BatchPivots::from_pivots", || {
            let [rows, cols, _] = pivots.first().map_or([0; 3], |first| first.shape);
            if let Some(k) = pivots.iter().position(|other| other.shape != pivots[0].shape) {
                let (first, other) = (Shape(pivots[0].shape), Shape(pivots[k].shape));
                return Err(error!(
                    Shape,
                    "pivots 0 are of a {first} matrix, and pivots {k} of a {other} one"
                ));
            }
            let swaps =
                Batch::from_fn(q, pivots.len(), rows.min(cols), 1, |k, i, _| pivots[k].swaps[i])?;
            let info = Vector::from_fn(q, pivots.len(), |k| {
                pivots[k].first_zero().map_or(0, |zero| zero as i32 + 1)
            })?;
            let mut foreign = Vec::new();
            for (k, pivots) in pivots.iter().enumerate() {
                if !pivots.knows_zeros {
                    list::push(&mut foreign, k)?;
                }
            }
            let (info, foreign) = (Arc::new(info), Arc::new(foreign));
            Ok(BatchPivots { swaps, info, shape: [rows, cols, pivots.len()], foreign })
        })
    }

    /// Each matrix's pivots, on the host, once the work on them is done.
    ///
    /// # Errors
    /// If the host's memory cannot be had, or the device has failed.
    pub fn to_vec(&self) -> Result<Vec<Pivots>> {
        let (swaps, len) = (self.swaps.to_vec()?, self.swaps.rows());
        let each = |(k, info)| {
            let swaps = &swaps[k * len..][..len];
            if self.foreign.binary_search(&k).is_ok() {
                Pivots::from_swaps(&list::collect(swaps.iter().map(|&row| Ok(row as usize - 1)))?)
            } else {
                Pivots::reported(swaps_of(swaps.iter().copied())?, info, self.shape)
            }
        };
        list::collect(self.info.to_vec()?.into_iter().enumerate().map(each))
            .map_err(|error| self.info.queue().with_routine("BatchPivots::to_vec", error))
    }

    /// Which matrices their factorization found [`Singular`](crate::ErrorKind::Singular). Pivots
    /// from [`Pivots::from_swaps`] do not say, but [`getrs_batch`] and [`getri_batch`] then do.
    pub fn status(&self) -> BatchStatus {
        BatchStatus::pending("getrf_batch", self.info.clone(), error::singular, None)
    }

    /// Which of these factors are singular, as they are now. This does not wait for a GPU.
    ///
    /// # Safety
    /// `lu` is readable, in host memory or the queue's, and has been [accepted](Self::accept).
    unsafe fn status_of<T: Scalar>(
        &self,
        q: &Queue,
        routine: &'static str,
        lu: Operand<T>,
    ) -> Result<BatchStatus> {
        let (info, foreign, n) = (self.info.clone(), self.foreign.clone(), lu.rows());
        if foreign.is_empty() || lu.is_empty() {
            return Ok(BatchStatus::pending(routine, info, error::singular, None));
        }
        let beside_lu = if lu.on_device { q } else { q.host() };
        // SAFETY: the caller vouches for `lu`, and these are some of its elements.
        let diagonals = unsafe { Batch::<T>::copy_of(beside_lu, lu.diagonal())? };
        let read_info = move || {
            let (mut info, diagonals) = (info.to_vec()?, diagonals.to_vec()?);
            for &k in foreign.iter() {
                let zero = diagonals[k * n..][..n].iter().position(T::is_zero);
                info[k] = zero.map_or(0, |zero| zero as i32 + 1);
            }
            Ok(info)
        };
        Ok(BatchStatus::deferred(routine, q, read_info, error::singular))
    }

    /// The operand, if these are the pivots of square factors that `b` fits.
    fn accept(&self, q: &Queue, lu: &View, b: Option<&View>) -> Result<Operand<i32>> {
        check_system("lu", lu, b)?;
        let fits = self.shape == lu.shape || self.shape[2] == 0 && lu.count() == 0;
        ensure!(
            fits,
            Shape,
            "`lu` is {}, and `pivots` are of {}",
            Shape(lu.shape),
            Shape(self.shape)
        );
        let swaps = self.swaps.raw.read_only();
        if swaps.operand.on_device { q.accept("pivots", swaps) } else { Ok(swaps.operand) }
    }
}

/// Whether a batch is of so few and large matrices that each fills the device by itself.
pub(super) fn prefers_loop<C: Call>(calls: &Batched<C>) -> bool {
    calls.count().saturating_mul(128) <= calls.0.order()
}

/// # Safety
/// As for [`Queue::run`].
pub(super) unsafe fn run<C: Call>(q: &Queue, calls: Batched<C>) -> Result<()> {
    // SAFETY: passed on from the caller.
    unsafe { if prefers_loop(&calls) { one_by_one(q, &calls) } else { q.run(calls) } }
}

/// An `info` for each matrix of `a`, which is zero if they are empty, and its operand.
pub(super) fn new_info(q: &Queue, a: &View) -> Result<(Arc<Vector<i32>>, Operand<i32>)> {
    let info = Vector::build(q, [a.count(), 1, 1], |memory, _| {
        if a.is_empty() { memory.clear_new() } else { Ok(()) }
    })?;
    let operand = info.raw.operand.map(|view| view.swapped(0, 2));
    Ok((Arc::new(info), operand))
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
    let a = a.into().raw;
    q.entry_point("potrf_batch", || {
        let a = q.accept("a", a)?;
        check_system("a", &a, None)?;
        let (uplo, a) = cholesky::by_columns(uplo, a);
        // SAFETY: the operand is accepted and square, and the `info` is new.
        unsafe {
            placed!(q, [a as Matrix], {
                let (outcomes, info) = new_info(q, &a)?;
                let call = Batched(Potrf { uplo, a, info });
                if !a.is_empty() {
                    run(q, call)?;
                    if prefers_loop(&call) || !q.runs_own_kernel(&call) {
                        q.run(VetCholesky {
                            diagonal: a.map(View::diagonal).with_access(Access::Read),
                            info,
                        })?;
                    }
                }
                Ok(BatchStatus::pending(
                    "potrf_batch",
                    outcomes,
                    error::not_positive_definite,
                    None,
                ))
            })
        }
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
    let (a, b) = (factors.into().raw, b.into().raw);
    q.entry_point("potrs_batch", || {
        let call = cholesky::solving(uplo, q.accept("factors", a)?, q.accept("b", b)?)?;
        // SAFETY: the operands are accepted, and their shapes fit.
        call.map_or(Ok(()), |call| unsafe { run(q, Batched(call)) })
    })
}

/// [`getrf`](super::getrf) on each matrix of a [batch](super#many-problems-at-once).
///
/// # Errors
/// Only [those that every routine has](crate#errors).
pub fn getrf_batch<'a, T: Scalar>(q: &Queue, a: impl Into<BatchMut<'a, T>>) -> Result<BatchPivots> {
    let a = a.into().raw;
    q.entry_point("getrf_batch", || {
        let a = q.accept("a", a)?;
        check_rows(a.rows())?;
        // SAFETY: the operand is accepted, and the pivots and the `info` are new.
        unsafe {
            placed!(q, [a as Matrix], {
                let (swaps, (outcomes, info)) = (
                    Batch::build(q, [min_dim(&a), 1, a.count()], |_, _| Ok(()))?,
                    new_info(q, &a)?,
                );
                let call = Batched(Getrf { a, pivots: swaps.raw.operand, info });
                if !a.is_empty() {
                    let is_apart = prefers_loop(&call) || a.rows() != a.cols();
                    if is_apart {
                        one_by_one(q, &call)?
                    } else {
                        q.run(call)?
                    }
                    if is_apart || !q.runs_own_kernel(&call) {
                        q.run(VetPivots { rows: a.rows() as i32, pivots: call.0.pivots })?;
                    }
                }
                Ok(BatchPivots { swaps, info: outcomes, shape: a.shape, foreign: Arc::default() })
            })
        }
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
    let (a, b) = (lu.into().raw, b.into().raw);
    q.entry_point("getrs_batch", || {
        let (a, b) = (q.accept("lu", a)?, q.accept("b", b)?);
        let call = Batched(Getrs { op: Op::None, a, pivots: pivots.accept(q, &a, Some(&b))?, b });
        // SAFETY: the factors are accepted.
        let status = unsafe { pivots.status_of(q, "getrs_batch", a)? };
        if !b.is_empty() {
            // SAFETY: the operands are accepted, their shapes fit, and the pivots are in range.
            unsafe {
                let copy = (a.without_repeated_matrices().count() < a.count())
                    .then(|| Temporary::copy_of(q, a))
                    .transpose()?;
                run(
                    q,
                    Batched(Getrs {
                        a: copy.as_deref().map_or(a, |copy| copy.with_access(Access::Read)),
                        ..call.0
                    }),
                )?
            }
        }
        Ok(status)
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
    let a = lu.into().raw;
    q.entry_point("getri_batch", || {
        let a = q.accept("lu", a)?;
        let call = Batched(Getri { a, pivots: pivots.accept(q, &a, None)? });
        // SAFETY: the factors are accepted.
        let status = unsafe { pivots.status_of(q, "getri_batch", a)? };
        if !a.is_empty() {
            // SAFETY: the operands are accepted, their shapes fit, and the pivots are in range.
            unsafe { run(q, call)? };
        }
        Ok(status)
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
    let (a, tau) = (a.into().raw, tau.into().raw);
    q.entry_point("geqrf_batch", || {
        // SAFETY: the call is checked.
        qr::factoring(q, a, tau)?.map_or(Ok(()), |call| unsafe { run(q, Batched(call)) })
    })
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
    let (a, tau) = (a.into().raw, tau.into().raw);
    // SAFETY: the call is checked.
    q.entry_point("ungqr_batch", || unsafe {
        qr::generate(q, qr::generating(q, a, tau)?, |call| run(q, Batched(call)))
    })
}
