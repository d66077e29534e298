//! The Cholesky factorization.

use super::{check_system, find_on_diagonal, reported_index};
use crate::{MatMut, MatRef, Queue, Result, Scalar, Uplo};
use mathmux_api::calls::{Potrf, Potrs};
use mathmux_api::{Operand, error};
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
        if a.is_empty() {
            return Ok(());
        }
        // The transpose of L·Lᴴ is (Lᵀ)ᴴ·Lᵀ, so the other triangle's factor is the one wanted.
        let (uplo, a) = if a.prefers_transpose() { (uplo.opposite(), a.t()) } else { (uplo, a) };
        let mut info = [0];
        // SAFETY: the operand is accepted and square.
        let failed = unsafe {
            q.run(Potrf { uplo, a, info: Operand::writing(&mut info) })?;
            let reported = reported_index(info[0], a.rows())?;
            // Some libraries carry on past a NaN.
            let passed = reported.unwrap_or(a.rows());
            find_on_diagonal(q, a, passed, |pivot| !pivot.real().is_finite())?.or(reported)
        };
        failed.map_or(Ok(()), |index| Err(error::not_positive_definite(index)))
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
        let (a, b) = (q.accept("factor", a)?, q.accept("b", b)?);
        check_system("factor", &a, Some(&b))?;
        if b.is_empty() {
            return Ok(());
        }
        // L·Lᴴ is Uᴴ·U for U = Lᴴ, and conj(A)·X = B is A·conj(X) = conj(B).
        let (uplo, a) =
            if a.prefers_transpose() { (uplo.opposite(), a.t().conjugate()) } else { (uplo, a) };
        let (a, b) = if a.conj { (a.conjugate(), b.conjugate()) } else { (a, b) };
        // SAFETY: the operands are accepted, and their shapes fit.
        unsafe { q.run(Potrs { uplo, a, b }) }
    })
}
