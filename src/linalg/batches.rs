//! The everyday functions, on batches of matrices of one shape.

use super::batch_scaling::{blank, cast};
use super::{batch_lu, has_long_sums};
use crate::lapack::{self, BatchStatus, EigenOptions, check_system};
use crate::{Batch, BatchRef, Queue, Result, Scalar, Uplo, VecRef, Vector};
use mathmux_api::Part;
use mathmux_api::calls::Combine;

/// Accepts square matrices.
fn accept<'a, T: Scalar>(q: &Queue, a: BatchRef<'a, T>) -> Result<BatchRef<'a, T>> {
    check_system("a", &*q.accept("a", a.input())?, None).map(|()| a)
}

/// The status of empty matrices, which cannot fail.
fn all_succeeded(routine: &'static str, q: &Queue) -> BatchStatus {
    BatchStatus::judged(routine, q, || Ok(std::iter::empty()))
}

/// [`solve`](super::solve) for each matrix of a [batch](super#batches).
///
/// ```
/// use mathmux::{BatchRef, ErrorKind, Queue, linalg};
///
/// let a = BatchRef::row_major(&[0.0, 2.0, 4.0, 0.0, 0.1, 0.7, 0.3, 2.1], 2, 2, 2)?;
/// let b = BatchRef::col_major(&[6.0, 8.0, 1.0, 1.0], 2, 2, 1)?;
/// let (x, status) = linalg::solve_batch(&Queue::new()?, a, b)?;
/// assert_eq!(x.to_vec()?[..2], [2.0, 3.0]);
/// let failures = status.failures()?;
/// assert!(matches!(&failures[..], [(1, error)] if matches!(error.kind(), ErrorKind::Singular { .. })));
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless the matrices of `a` are square, and as many and as high as `b`'s.
pub fn solve_batch<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<BatchRef<'a, T>>,
    b: impl Into<BatchRef<'a, T>>,
) -> Result<(Batch<T>, BatchStatus)> {
    let (a, b, name) = (a.into(), b.into(), "solve_batch");
    q.entry_point(name, || {
        check_system("a", &*q.accept("a", a.input())?, Some(&*q.accept("b", b.input())?))?;
        match a.is_empty() {
            true => Ok((Batch::from_view(q, b)?, all_succeeded(name, q))),
            false => batch_lu::solve(q, name, a, b),
        }
    })
}

/// [`inv`](super::inv) of each matrix of a [batch](super#batches).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless the matrices are square.
pub fn inv_batch<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<BatchRef<'a, T>>,
) -> Result<(Batch<T>, BatchStatus)> {
    let (a, name) = (a.into(), "inv_batch");
    q.entry_point(name, || match accept(q, a)?.is_empty() {
        true => Ok((Batch::from_view(q, a)?, all_succeeded(name, q))),
        false => batch_lu::inverse(q, name, a),
    })
}

/// [`det`](super::det) of each matrix of a [batch](super#batches).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless the matrices are square.
pub fn det_batch<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<BatchRef<'a, T>>,
) -> Result<(Vector<T>, BatchStatus)> {
    let (a, name) = (a.into(), "det_batch");
    q.entry_point(name, || {
        if accept(q, a)?.is_empty() {
            return Ok((Vector::full(q, a.count(), T::one())?, all_succeeded(name, q)));
        }
        let (determinants, status) = batch_lu::determinants(q, name, a)?;
        Ok((Vector::from_view(q, VecRef::new(determinants.input().swapped(0, 2)))?, status))
    })
}

/// The [`L`](super::Cholesky::l) of each matrix of a [batch](super#batches), of which `a` has the `uplo` triangles.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless the matrices are square.
pub fn cholesky_batch<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    a: impl Into<BatchRef<'a, T>>,
) -> Result<(Batch<T>, BatchStatus)> {
    let (a, name) = (a.into(), "cholesky_batch");
    q.entry_point(name, || {
        let a = accept(q, if uplo == Uplo::Lower { a } else { a.h() })?;
        let mut lower = Batch::zeros(q, a.count(), a.rows(), a.cols())?;
        q.run(Combine::copy(Part::Hermitian(Uplo::Lower), a.input(), lower.output()))?;
        let status = lapack::potrf_batch(q, Uplo::Lower, &mut lower)?;
        Ok((lower, status.renamed(name)))
    })
}

/// What [`eigh_batch`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct EighBatch<T: Scalar> {
    /// A column of ascending eigenvalues for each matrix.
    pub values: Batch<T::Real>,
    /// Each matrix's orthonormal eigenvectors, as columns.
    pub vectors: Batch<T>,
}

/// [`eigh`](super::eigh) of each matrix of a [batch](super#batches).
///
/// ```
/// use mathmux::{Batch, Queue, Uplo, linalg};
///
/// let q = Queue::new()?;
/// let stresses = Batch::from_fn(&q, 1000, 3, 3, |k, i, j| if i == j { k as f64 } else { 1.0 })?;
/// let (principal, status) = linalg::eigh_batch(&q, Uplo::Lower, &stresses)?;
/// status.check()?;
/// assert!(f64::abs(principal.values.to_vec()?[3 * 7 + 2] - 9.0) < 1e-13);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless the matrices are square.
pub fn eigh_batch<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    a: impl Into<BatchRef<'a, T>>,
) -> Result<(EighBatch<T>, BatchStatus)> {
    let (a, name) = (a.into(), "eigh_batch");
    q.entry_point(name, || {
        let (mut vectors, mut values) =
            (Batch::from_view(q, accept(q, a)?)?, blank(q, [a.rows(), 1, a.count()])?);
        let status = lapack::heevd_batch(q, uplo, &mut vectors, &mut values, &EigenOptions::new())?;
        Ok((EighBatch { values, vectors }, status.renamed(name)))
    })
}

/// What [`svd_batch`] found: the parts of an [`Svd`](super::Svd) for each matrix.
#[derive(Debug)]
#[non_exhaustive]
pub struct SvdBatch<T: Scalar> {
    /// The left vectors, as orthonormal columns.
    pub u: Batch<T>,
    /// A column of descending singular values for each matrix.
    pub s: Batch<T::Real>,
    /// The adjoints of the right vectors, as orthonormal rows.
    pub vh: Batch<T>,
}

/// The thin [`svd`](super::svd) of each matrix of a [batch](super#batches). It waits for a GPU only if
/// [`gesvd_batch`](lapack::gesvd_batch) does.
///
/// # Errors
/// Only [those that every routine has](crate#errors).
pub fn svd_batch<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<BatchRef<'a, T>>,
) -> Result<(SvdBatch<T>, BatchStatus)> {
    let (a, name) = (a.into(), "svd_batch");
    q.entry_point(name, || {
        let [m, n, count] = q.accept("a", a.input())?.shape;
        let k = m.min(n);
        if has_long_sums::<T>(m.max(n), k) {
            let (SvdBatch { u, s, vh }, status) = svd_batch::<T::Double>(q, &cast(q, a)?)?;
            return Ok((SvdBatch { u: cast(q, &u)?, s: cast(q, &s)?, vh: cast(q, &vh)? }, status));
        }
        let (mut u, mut s, mut vh) =
            (blank(q, [m, k, count])?, blank(q, [k, 1, count])?, blank(q, [k, n, count])?);
        let status = lapack::gesvd_batch(q, &mut Batch::from_view(q, a)?, &mut s, &mut u, &mut vh)?;
        Ok((SvdBatch { u, s, vh }, status.renamed(name)))
    })
}
