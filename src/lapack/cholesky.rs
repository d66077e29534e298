//! The Cholesky factorization.

use super::{check_diagonal, check_system, reported_index};
use crate::memory::read;
use crate::route::quick_routine;
use crate::route::{Temporary, placed};
use crate::{MatMut, MatRef, Queue, Result, Scalar, Uplo};
use mathmux_api::calls::{Potrf, Potri, Potrs};
use mathmux_api::{Access, Element, Operand, View, error};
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
#[inline(always)]
pub fn potrf<'a, T: Scalar>(q: &Queue, uplo: Uplo, a: impl Into<MatMut<'a, T>>) -> Result<()> {
    let a = a.into().raw;
    quick_routine!(q, "potrf", [a], {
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
#[inline(always)]
pub fn potrs<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    factor: impl Into<MatRef<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (factor.into().raw, b.into().raw);
    quick_routine!(q, "potrs", [a, b], {
        match solving(uplo, q.accept("factor", a)?, q.accept("b", b)?)? {
            // SAFETY: the operands are accepted, and their shapes fit.
            Some(call) => unsafe { q.run(call) },
            None => Ok(()),
        }
    })
}

/// Overwrites the factor that [`potrf`] left with the same triangle of `A⁻¹`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `factor` is square.
/// [`Singular`](crate::ErrorKind::Singular) if its diagonal has a zero.
pub fn potri<'a, T: Scalar>(q: &Queue, uplo: Uplo, factor: impl Into<MatMut<'a, T>>) -> Result<()> {
    let a = factor.into().raw;
    q.entry_point("potri", || {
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
    q.entry_point("posv", || {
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
#[inline(always)]
pub(super) unsafe fn factor<T: Scalar>(q: &Queue, uplo: Uplo, a: Operand<T>) -> Result<()> {
    if a.is_empty() {
        return Ok(());
    }
    let ((uplo, a), mut info) = (by_columns(uplo, a), [0]);
    // Some libraries carry on past a NaN.
    let is_spoiled = |pivot: T| !pivot.real().is_finite();
    // SAFETY: passed on from the caller.
    let failed = unsafe {
        if a.on_device {
            let (info, diagonal) = factor_on_device(q, uplo, a)?;
            let reported = reported_index(info, a.rows())?;
            diagonal
                .into_iter()
                .take(reported.unwrap_or(a.rows()))
                .position(is_spoiled)
                .or(reported)
        } else {
            q.run(Potrf { uplo, a, info: Operand::writing(&mut info) })?;
            let reported = reported_index(info[0], a.rows())?;
            (0..reported.unwrap_or(a.rows())).position(|i| is_spoiled(*a.at(i, i))).or(reported)
        }
    };
    failed.map_or(Ok(()), |index| Err(error::not_positive_definite(index)))
}

/// Factors, and gives `info` and the diagonal. They come in one transfer, which saves a wait.
///
/// # Safety
/// As for [`factor`], and `a` is not empty.
#[inline(never)]
unsafe fn factor_on_device<T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    a: Operand<T>,
) -> Result<(i32, Vec<T>)> {
    let (n, both) = (a.rows(), Temporary::<T>::new(q, [a.rows() + 1, 1, 1])?);
    let info = Operand::new(View::dense(both.element(n).origin, i32::TYPE, [1; 3], true));
    // SAFETY: the caller vouches for `a`, and the last element has room for an `i32`.
    unsafe {
        q.run(Potrf { uplo, a, info })?;
        q.transfer(a.diagonal(), *both.block(0, 0, n, 1))?;
        let both = read(q, *both)?;
        Ok((both.as_ptr().add(n).cast::<i32>().read(), both))
    }
}

/// The call that solves with a factor, unless there is nothing to solve.
#[inline(always)]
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
