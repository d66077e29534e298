//! The Cholesky factorization.

use super::{check_diagonal, check_system, find_on_diagonal, reported_index};
use crate::route::placed;
use crate::{MatMut, MatRef, Queue, Result, Scalar, Uplo};
use mathmux_api::calls::{Potrf, Potri, Potrs};
use mathmux_api::{Access, Operand, error};
use num_traits::Float;

/// Factors a Hermitian positive definite matrix as `L·Lᴴ` (lower) or `Uᴴ·U` (upper).
///
/// Only the `uplo` triangle is read, and the factor overwrites it.
///
/// ```
/// use mathmux::{MatMut, Queue, Uplo, lapack};
///
/// let q = Queue::new()?;
/// let mut data = [4.0, 2.0, 2.0, 10.0];
/// let mut a = MatMut::row_major(&mut data, 2, 2)?;
/// let mut x = [8.0, 22.0];
/// lapack::potrf(&q, Uplo::Lower, &mut a)?;
/// lapack::potrs(&q, Uplo::Lower, &a, &mut x)?;
/// assert!(f64::abs(x[0] - 1.0) + f64::abs(x[1] - 2.0) < 1e-14);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` is square.
/// [`NotPositiveDefinite`](crate::ErrorKind::NotPositiveDefinite) at the first pivot that is not
/// positive and finite; the triangle is then partly overwritten.
pub fn potrf<'a, T: Scalar>(q: &Queue, uplo: Uplo, a: impl Into<MatMut<'a, T>>) -> Result<()> {
    let a = a.into().raw;
    q.routine("potrf", || {
        let a = q.accept("a", a)?;
        check_system("a", &a, None)?;
        // SAFETY: the operand is accepted and square.
        unsafe { factor(q, uplo, a) }
    })
}

/// Solves `A·X = B` from the factor that [`potrf`] left, and overwrites `B` with `X`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `factor` is square and has as many rows as `b`.
pub fn potrs<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    factor: impl Into<MatRef<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (factor.into().raw, b.into().raw);
    q.routine("potrs", || {
        // SAFETY: the operands are accepted, and their shapes fit.
        solving(uplo, q.accept("factor", a)?, q.accept("b", b)?)?
            .map_or(Ok(()), |call| unsafe { q.run(call) })
    })
}

/// Overwrites the factor that [`potrf`] left with the same triangle of `A⁻¹`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `factor` is square.
/// [`Singular`](crate::ErrorKind::Singular) if its diagonal has a zero.
pub fn potri<'a, T: Scalar>(q: &Queue, uplo: Uplo, factor: impl Into<MatMut<'a, T>>) -> Result<()> {
    let a = factor.into().raw;
    q.routine("potri", || {
        let a = q.accept("factor", a)?;
        check_system("factor", &a, None)?;
        let (uplo, a) = by_columns(uplo, a);
        // SAFETY: the operand is accepted and square.
        unsafe {
            check_diagonal(q, a)?;
            if a.is_empty() { Ok(()) } else { q.run(Potri { uplo, a }) }
        }
    })
}

/// [`potrf`] and then [`potrs`]: overwrites the `uplo` triangle of `a` with its factor, and `b`
/// with the `X` of `A·X = B`.
///
/// # Errors
/// Theirs. `b` is then as it was.
pub fn posv<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    a: impl Into<MatMut<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (a.into().raw, b.into().raw);
    q.routine("posv", || {
        let (a, b) = (q.accept("a", a)?, q.accept("b", b)?);
        check_system("a", &a, Some(&b))?;
        // SAFETY: the operands are accepted, and their shapes fit.
        unsafe {
            placed!(q, [a as Any, b as Any], {
                factor(q, uplo, a)?;
                solving(uplo, a.with_access(Access::Read), b)?.map_or(Ok(()), |call| q.run(call))
            })
        }
    })
}

/// The transpose of `L·Lᴴ` is `(Lᵀ)ᴴ·Lᵀ`, so a row-major matrix is factored in its other triangle.
#[inline]
pub(super) fn by_columns<T: Scalar>(uplo: Uplo, a: Operand<T>) -> (Uplo, Operand<T>) {
    if a.prefers_transpose() { (uplo.opposite(), a.t()) } else { (uplo, a) }
}

/// # Safety
/// `a` is square and writable, and in host memory or the queue's.
#[inline]
pub(super) unsafe fn factor<T: Scalar>(q: &Queue, uplo: Uplo, a: Operand<T>) -> Result<()> {
    if a.is_empty() {
        return Ok(());
    }
    let ((uplo, a), mut info) = (by_columns(uplo, a), [0]);
    // SAFETY: passed on from the caller.
    let failed = unsafe {
        q.run(Potrf { uplo, a, info: Operand::writing(&mut info) })?;
        let reported = reported_index(info[0], a.rows())?;
        // Some libraries carry on past a NaN.
        let passed = reported.unwrap_or(a.rows());
        find_on_diagonal(q, a, passed, |pivot| !pivot.real().is_finite())?.or(reported)
    };
    failed.map_or(Ok(()), |index| Err(error::not_positive_definite(index)))
}

/// The call that solves with a factor, unless there is nothing to solve.
#[inline]
pub(super) fn solving<T: Scalar>(
    uplo: Uplo,
    a: Operand<T>,
    b: Operand<T>,
) -> Result<Option<Potrs<T>>> {
    check_system("factor", &a, Some(&b))?;
    // L·Lᴴ is Uᴴ·U for U = Lᴴ, and conj(A)·X = B is A·conj(X) = conj(B).
    let (uplo, a) =
        if a.prefers_transpose() { (uplo.opposite(), a.t().conjugate()) } else { (uplo, a) };
    let (a, b) = if a.conj { (a.conjugate(), b.conjugate()) } else { (a, b) };
    Ok((!b.is_empty()).then_some(Potrs { uplo, a, b }))
}
