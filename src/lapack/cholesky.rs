//! The Cholesky factorization.

use super::{check_diagonal, check_system, reported_index};
use crate::memory::{Buffer, read};
use crate::{MatMut, MatRef, Queue, Result, Scalar, Uplo};
use mathmux_api::calls::{Potrf, Potri, Potrs};
use mathmux_api::{Form, Input, Output, error};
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
#[inline]
pub fn potrf<'a, T: Scalar>(q: &Queue, uplo: Uplo, a: impl Into<MatMut<'a, T>>) -> Result<()> {
    let a = a.into().output();
    q.entry_point("potrf", || {
        let a = q.accept("a", a)?;
        check_system("a", &a, None)?;
        factor(q, uplo, a)
    })
}

/// Solves `A·X = B` from the factor that [`potrf`] left, and overwrites `B` with `X`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `factor` is square and has as many rows as `b`.
#[inline]
pub fn potrs<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    factor: impl Into<MatRef<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (factor.into().input(), b.into().output());
    q.entry_point("potrs", || q.run(fold_potrs(uplo, q.accept("factor", a)?, q.accept("b", b)?)?))
}

/// Overwrites the factor that [`potrf`] left with the same triangle of `A⁻¹`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `factor` is square.
/// [`Singular`](crate::ErrorKind::Singular) if its diagonal has a zero.
pub fn potri<'a, T: Scalar>(q: &Queue, uplo: Uplo, factor: impl Into<MatMut<'a, T>>) -> Result<()> {
    let a = factor.into().output();
    q.entry_point("potri", || {
        let a = q.accept("factor", a)?;
        check_system("factor", &a, None)?;
        let (uplo, a) = by_columns(uplo, a);
        check_diagonal(q, a.as_input())?;
        q.run(Potri { uplo, a })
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
    let (a, b) = (a.into().output(), b.into().output());
    q.entry_point("posv", || {
        let (a, b) = (q.accept("a", a)?, q.accept("b", b)?);
        check_system("a", &a, Some(&b))?;
        q.with_placed((a, b), [Form::Any; 2], |q, (mut a, b)| {
            factor(q, uplo, a.reborrow())?;
            q.run(fold_potrs(uplo, a.as_input(), b)?)
        })
    })
}

/// The transpose of `L·Lᴴ` is `(Lᵀ)ᴴ·Lᵀ`, so a row-major matrix is factored in its other triangle.
#[inline]
pub(super) fn by_columns<T: Scalar>(uplo: Uplo, a: Output<'_, T>) -> (Uplo, Output<'_, T>) {
    if a.prefers_transpose() { (uplo.opposite(), a.t()) } else { (uplo, a) }
}

/// Factors a square matrix.
#[inline]
pub(super) fn factor<T: Scalar>(q: &Queue, uplo: Uplo, a: Output<T>) -> Result<()> {
    let (n, (uplo, mut a)) = (a.rows(), by_columns(uplo, a));
    // Some libraries carry on past a NaN, so the pivots before the one that they report are looked at.
    let first_failed = |info: i32, pivot: &dyn Fn(usize) -> T| {
        let is_spoiled = |i| !pivot(i).real().is_finite();
        reported_index(info, n).map(|index| (0..index.unwrap_or(n)).position(is_spoiled).or(index))
    };
    let failed = if a.on_device && n > 0 {
        let (info, diagonal) = factor_on_device(q, uplo, a)?;
        first_failed(info, &|i| diagonal[i])?
    } else {
        let mut info = [0];
        q.run(Potrf { uplo, a: a.reborrow(), info: Output::from_slice(&mut info).write_only() })?;
        first_failed(info[0], &|i| a.get(i, i))?
    };
    failed.map_or(Ok(()), |index| Err(error::not_positive_definite(index)))
}

/// Factors, and gives `info` and the diagonal. They come in one transfer, which saves a wait.
fn factor_on_device<T: Scalar>(q: &Queue, uplo: Uplo, mut a: Output<T>) -> Result<(i32, Vec<T>)> {
    let (n, mut both) = (a.rows(), Buffer::<T>::new(q, [a.rows() + 1, 1, 1])?);
    let (diagonal, last) = both.output().split(0, n);
    q.run(Potrf { uplo, a: a.reborrow(), info: last.words().subrows(0, 1) })?;
    q.copy(a.as_input().diagonal(), diagonal)?;
    let both = read(q, both.input())?;
    Ok((read(q, Input::from_slice(&both[n..]).words())?[0], both))
}

/// Checks the shapes of a solve with a factor, and makes its call.
#[inline]
pub(super) fn fold_potrs<'a, T: Scalar>(
    uplo: Uplo,
    a: Input<'a, T>,
    b: Output<'a, T>,
) -> Result<Potrs<'a, T>> {
    check_system("factor", &a, Some(&b))?;
    // L·Lᴴ is Uᴴ·U for U = Lᴴ, and conj(A)·X = B is A·conj(X) = conj(B).
    let (uplo, a) = if a.prefers_transpose() { (uplo.opposite(), a.h()) } else { (uplo, a) };
    Ok(Potrs { uplo, a: a.unconjugated(), b: b.conjugate_if(a.conj) })
}
