//! Eigenvalues and singular values of batches of matrices of one shape.
//!
//! mathmux's own kernels scale each matrix and find what is not finite. Any other route gets its
//! matrices from a [`RangeScan`].

use super::batches::{new_info, prefers_loop, run};
use super::status::Screening;
use super::{BatchStatus, EigenOptions, RangeScan, eigen, svd};
use crate::route::{Temporary, placed, set_identity};
use crate::{BatchMut, Queue, Result, Scalar, Uplo};
use mathmux_api::calls::{Gesvd, Heevd};
use mathmux_api::factors::Vectors;
use mathmux_api::{Access, Batched, Call, Operand, Part, error};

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
    let (a, values) = (a.into().raw, values.into().raw);
    q.entry_point("heevd_batch", || {
        let (a, values, range) = eigen::accept(q, a, values, options)?;
        let (vectors, part, n) = (!options.values_only, Part::Hermitian(uplo), a.rows());
        let a = if vectors { a } else { a.with_access(Access::Read) };
        // SAFETY: the operands are accepted, their shapes fit, and the temporaries are new.
        unsafe {
            placed!(q, [a as Any, values as Dense], {
                let (outcomes, info) = new_info(q, &a)?;
                let status = |screening| {
                    BatchStatus::pending("heevd_batch", outcomes, error::not_converged, screening)
                };
                if a.is_empty() {
                    return Ok(status(None));
                }
                let all_values =
                    (range.len() < n).then(|| Temporary::new(q, [n, 1, a.count()])).transpose()?;
                let w = all_values.as_deref().copied().unwrap_or(values);
                let call = Heevd { uplo, vectors, a, w, info };
                let is_kernel = takes_any_values(q, call);
                // Only mathmux's kernels leave `a` as it is when no vectors are wanted.
                let needs_copy = !a.is_dense() || !vectors && !is_kernel;
                let copy = needs_copy.then(|| Temporary::copy_of(q, a)).transpose()?;
                let (given, a) = (a, copy.as_deref().copied().unwrap_or(a));
                let screening = if is_kernel {
                    q.run(Batched(Heevd { a, ..call }))?;
                    Screening::Kernel { rows: n }
                } else {
                    let scan = RangeScan::of(q, part, a)?;
                    scan.balance(q, part, a)?;
                    run(q, Batched(Heevd { a, ..call }))?;
                    scan.restore(q, Part::All, w)?;
                    Screening::Scan(scan)
                };
                if all_values.is_some() {
                    q.transfer(*w.block(range.start, 0, range.len(), 1), *values)?;
                }
                match copy {
                    _ if !vectors => {}
                    Some(_) => q.transfer(
                        *a.block(0, range.start, n, range.len()),
                        *given.block(0, 0, n, range.len()),
                    )?,
                    None => eigen::move_to_front(q, a, range)?,
                }
                Ok(status(Some(screening)))
            })
        }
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
    let (a, s, u, vh) = (a.into().raw, s.into().raw, u.into().raw, vh.into().raw);
    q.entry_point("gesvd_batch", || {
        let ((a, s), u, vh) = (svd::accept(q, a, s)?, q.accept("u", u)?, q.accept("vh", vh)?);
        let vectors = svd::wanted_vectors(&a, &u, &vh)?;
        // SAFETY: the operands are accepted, and their shapes fit.
        unsafe { decompose(q, "gesvd_batch", vectors, a, s, u, vh) }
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
    let (a, s) = (a.into().raw, s.into().raw);
    q.entry_point("gesvd_values_batch", || {
        let ((a, s), none) = (svd::accept(q, a, s)?, Operand::writing(&mut []));
        // SAFETY: the operands are accepted, and their shapes fit.
        unsafe { decompose(q, "gesvd_values_batch", Vectors::None, a, s, none, none) }
    })
}

/// Whether a batch goes to one of mathmux's kernels, which needs no [`RangeScan`].
fn takes_any_values<C: Call>(q: &Queue, call: C) -> bool {
    !prefers_loop(&Batched(call)) && q.runs_own_kernel(&Batched(call))
}

/// # Safety
/// The operands are writable, fit together, and lie in host memory or the queue's.
unsafe fn decompose<T: Scalar>(
    q: &Queue,
    routine: &'static str,
    vectors: Vectors,
    a: Operand<T>,
    s: Operand<T::Real>,
    u: Operand<T>,
    vh: Operand<T>,
) -> Result<BatchStatus> {
    let turns = svd::takes_transpose(&a);
    let (a, u, vh) = if turns { (a.t(), vh.t(), u.t()) } else { (a, u, vh) };
    let [u, vh] = [u, vh].map(|factor| factor.with_access(Access::Write));
    // SAFETY: the caller vouches for its operands, and the temporaries are new.
    unsafe {
        placed!(q, [a as Any, s as Dense, u as Dense, vh as Dense], {
            let (outcomes, info) = new_info(q, &a)?;
            let status = |screening| {
                BatchStatus::pending(routine, outcomes, error::not_converged, screening)
            };
            if a.is_empty() {
                set_identity(q, u)?;
                return set_identity(q, vh).map(|()| status(None));
            }
            let spare = || (vectors == Vectors::None).then(|| Temporary::new(q, info.shape));
            let (spare_u, spare_vh) = (spare().transpose()?, spare().transpose()?);
            let copy = (!a.is_dense()).then(|| Temporary::copy_of(q, a)).transpose()?;
            let [a, u, vh] = [(&copy, a), (&spare_u, u), (&spare_vh, vh)]
                .map(|(stand_in, operand)| stand_in.as_deref().copied().unwrap_or(operand));
            let call = Gesvd { vectors, a, s, u, vh, info };
            let scan = || RangeScan::of(q, Part::All, if turns { a.t() } else { a });
            let screening = if takes_any_values(q, call) {
                // In a transpose, the kernel would find another element first.
                let screening = if turns {
                    Screening::Scan(scan()?)
                } else {
                    Screening::Kernel { rows: a.rows() }
                };
                q.run(Batched(call))?;
                screening
            } else {
                let scan = scan()?;
                scan.balance(q, Part::All, a)?;
                run(q, Batched(call))?;
                scan.restore(q, Part::All, s)?;
                Screening::Scan(scan)
            };
            Ok(status(Some(screening)))
        })
    }
}
