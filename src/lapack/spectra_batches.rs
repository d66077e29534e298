//! Eigenvalues and singular values of batches of matrices of one shape.
//!
//! mathmux's own kernels scale each matrix and find what is not finite. Any other route gets its
//! matrices from a [`RangeScan`].

use super::batches::{new_info, per_matrix, run, runs_own_kernel, size_of_batch};
use super::orthonormality;
use super::status::Screening;
use super::svd::{Problem, or_spare};
use super::{BatchStatus, EigenOptions, RangeScan, eigen};
use crate::memory::Buffer;
use crate::{BatchMut, Queue, Result, Scalar, Uplo};
use mathmux_api::calls::{Gesvd, Heevd};
use mathmux_api::{Form, Output, Part, RawView, error};

/// [`heevd`](super::heevd) on each matrix of a [batch](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) as there, and unless `values` has a column for each matrix.
#[doc(alias = "syevd_batch")]
pub fn heevd_batch<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    a: impl Into<BatchMut<'a, T>>,
    values: impl Into<BatchMut<'a, T::Real>>,
    options: &EigenOptions,
) -> Result<BatchStatus> {
    let (a, values) = (a.into().output(), values.into().output());
    q.entry_point("heevd_batch", || {
        let (a, values, range) = eigen::accept(q, a, values, options)?;
        let (q, vectors) = (q.serving(!a.on_device && !values.on_device), !options.values_only);
        let (n, mut info) = (a.rows(), new_info(q, &a)?);
        let status = |info, screening| {
            BatchStatus::pending("heevd_batch", info, error::not_converged, screening)
        };
        if a.is_empty() {
            return Ok(status(info, None));
        }
        // Only mathmux's kernels leave `a` as it is when no vectors are wanted.
        let (is_kernel, mut copy) = (runs_own_kernel::<Heevd<T>>(q, size_of_batch(&a)), None);
        let a = match vectors || is_kernel && is_ready(q, &a) {
            true => a,
            false => copy.insert(Buffer::copy_of(q, a.as_input())?).output(),
        };
        let screening = q.with_placed((a, values), [Form::Dense; 2], |q, (mut a, values)| {
            let mut find_all = |w: Output<T::Real>| {
                let call = Heevd { uplo, vectors, a: a.reborrow(), w, info: per_matrix(&mut info) };
                eigenvalues(q, is_kernel, call)
            };
            if values.rows() == n {
                return find_all(values);
            }
            let mut all = Buffer::new(q, [n, 1, values.count()])?;
            let screening = find_all(all.output())?;
            q.copy(all.input().subrows(range.start, range.len()), values)?;
            if vectors {
                eigen::move_to_front(q, a, range)?;
            }
            Ok(screening)
        })?;
        Ok(status(info, Some(screening)))
    })
}

/// [`gesvd`](super::gesvd) on each matrix of a [batch](super#many-problems-at-once).
///
/// Where a GPU runs it as a single call for each matrix, it waits as those do.
///
/// ```
/// use mathmux::{Batch, Queue, lapack};
///
/// let q = Queue::new()?;
/// let mut a = Batch::from_fn(&q, 100, 3, 2, |k, i, j| if i == j { (k + i) as f64 } else { 0.0 })?;
/// let mut s = Batch::zeros(&q, 100, 2, 1)?;
/// let (mut u, mut vh) = (Batch::zeros(&q, 100, 3, 2)?, Batch::zeros(&q, 100, 2, 2)?);
/// lapack::gesvd_batch(&q, &mut a, &mut s, &mut u, &mut vh)?.check()?;
/// assert!(f64::abs(s.to_vec()?[2 * 7] - 8.0) < 1e-14);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) as there, and unless `s` has a column, and `u` and `vh` a
/// matrix, for each of `a`.
#[doc(alias = "gesdd_batch")]
pub fn gesvd_batch<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<BatchMut<'a, T>>,
    s: impl Into<BatchMut<'a, T::Real>>,
    u: impl Into<BatchMut<'a, T>>,
    vh: impl Into<BatchMut<'a, T>>,
) -> Result<BatchStatus> {
    let (a, s, u, vh) =
        (a.into().output(), s.into().output(), u.into().output(), vh.into().output());
    q.entry_point("gesvd_batch", || {
        decompose(q, "gesvd_batch", Problem::new(q, a, s)?.with_vectors(q, u, vh)?)
    })
}

/// [`gesvd_batch`] without the vectors.
///
/// # Errors
/// As there.
pub fn gesvd_values_batch<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<BatchMut<'a, T>>,
    s: impl Into<BatchMut<'a, T::Real>>,
) -> Result<BatchStatus> {
    let (a, s) = (a.into().output(), s.into().output());
    q.entry_point("gesvd_values_batch", || {
        decompose(q, "gesvd_values_batch", Problem::new(q, a, s)?)
    })
}

/// Whether a call on this queue takes these matrices where and as they are.
fn is_ready(q: &Queue, a: &RawView) -> bool {
    a.is_dense() && a.on_device == q.accelerator().is_some()
}

fn eigenvalues<T: Scalar>(q: &Queue, is_kernel: bool, mut call: Heevd<T>) -> Result<Screening> {
    let (rows, part) = (call.a.rows(), Part::Hermitian(call.uplo));
    if is_kernel {
        return run(q, call).map(|()| Screening::Kernel { rows });
    }
    let scan = RangeScan::of(q, part, call.a.as_input())?;
    scan.balance(q, part, call.a.reborrow())?;
    run(q, Heevd { a: call.a.reborrow(), w: call.w.reborrow(), ..call })?;
    if call.vectors {
        orthonormality::restore_without_waiting(q, call.a)?;
    }
    scan.restore(q, call.w).map(|()| Screening::Scan(scan))
}

fn decompose<T: Scalar>(
    q: &Queue,
    routine: &'static str,
    problem: Problem<T>,
) -> Result<BatchStatus> {
    let Problem { a, s, u, vh, .. } = &problem;
    let q = q.serving(!(a.on_device || s.on_device || u.on_device || vh.on_device));
    let mut info = new_info(q, a)?;
    let status =
        |info, screening| BatchStatus::pending(routine, info, error::not_converged, screening);
    if a.is_empty() {
        return problem.set_identities(q).map(|()| status(info, None));
    }
    // `a` is left with no meaning, so a copy of it need not be copied back.
    let ((Problem { vectors, a, s, u, vh }, is_transposed), mut copy) = (problem.upright(), None);
    let a =
        if is_ready(q, &a) { a } else { copy.insert(Buffer::copy_of(q, a.as_input())?).output() };
    let screening =
        q.with_placed((a, s, u, vh), [Form::Dense; 4], |q, (mut a, mut s, u, vh)| {
            let (mut spare_u, mut spare_vh) = (None, None);
            let (mut u, mut vh) =
                (or_spare(q, u, &a, &mut spare_u)?, or_spare(q, vh, &a, &mut spare_vh)?);
            let (rows, info) = (a.rows(), per_matrix(&mut info));
            let is_kernel = runs_own_kernel::<Gesvd<T>>(q, size_of_batch(&a));
            // In a transpose, the kernel would find another element first.
            if is_kernel && !is_transposed {
                return run(q, Gesvd { vectors, a, s, u, vh, info })
                    .map(|()| Screening::Kernel { rows });
            }
            let scan = RangeScan::of(q, Part::All, a.as_input().t_if(is_transposed))?;
            if is_kernel {
                run(q, Gesvd { vectors, a, s, u, vh, info })?;
            } else {
                scan.balance(q, Part::All, a.reborrow())?;
                let (left, right) = (u.reborrow(), vh.reborrow());
                run(q, Gesvd { vectors, a, s: s.reborrow(), u: left, vh: right, info })?;
                orthonormality::restore(q, u)?;
                orthonormality::restore(q, vh.h())?;
                scan.restore(q, s)?;
            }
            Ok(Screening::Scan(scan))
        })?;
    Ok(status(info, Some(screening)))
}
