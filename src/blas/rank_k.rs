//! Level 3: symmetric and Hermitian updates.

use super::fold::is_square;
use super::step::{Step, fits, input};
use crate::view::Raw;
use crate::{MatMut, MatRef, Queue, Result, Scalar, Uplo};
use mathmux_api::calls::{Her2k, Herk, Syr2k, Syrk};
use mathmux_api::{Call, Op, Operand, Part};

/// `c = alpha·op(a)·mirror(op(b)) + …`, folded.
struct Update<T> {
    uplo: Uplo,
    op: Op,
    alpha: T,
    a: Operand<T>,
    b: Operand<T>,
    c: Operand<T>,
}

#[inline(always)]
fn update<T: Scalar, C: Call>(
    q: &Queue,
    (is_hermitian, uplo): (bool, Uplo),
    [alpha, beta]: [T; 2],
    [a, b, c]: [Raw<T>; 3],
    call: impl FnOnce(Update<T>) -> C,
) -> Result<Step<C, T>> {
    let c = q.accept("c", c)?;
    let (a, b) = (input(q, "a", a, c.count())?, input(q, "b", b, c.count())?);
    fits!(is_square(&c, a.rows()); a, c);
    fits!(a.shape == b.shape; a, b);
    let conjugates = is_hermitian && T::TYPE.is_complex();
    if a.is_empty() || alpha.is_zero() {
        return Ok(Step::beta_on(
            if conjugates { Part::Hermitian(uplo) } else { Part::Triangle(uplo) },
            beta,
            c,
        ));
    }
    // The transpose of a symmetric matrix is itself, and that of a Hermitian one its conjugate.
    let (uplo, alpha, a, b, c) = match (c.prefers_transpose(), conjugates) {
        (false, _) => (uplo, alpha, a, b, c),
        (true, false) => (uplo.opposite(), alpha, a, b, c.t()),
        (true, true) => (uplo.opposite(), alpha.conjugate(), a.conjugate(), b.conjugate(), c.t()),
    };
    // The one operation that BLAS offers serves both inputs.
    let other = if conjugates { Op::Adjoint } else { Op::Transpose };
    let op = if a.conj == conjugates && a.prefers_transpose() { other } else { Op::None };
    Ok(Step::Run(call(Update { uplo, op, alpha, a: a.after(op), b: b.after(op), c })))
}

#[inline(always)]
pub(super) fn syrk_step<T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    alpha: T,
    a: Raw<T>,
    beta: T,
    c: Raw<T>,
) -> Result<Step<Syrk<T>, T>> {
    update(q, (false, uplo), [alpha, beta], [a, a, c], |Update { uplo, op, a, c, .. }| Syrk {
        uplo,
        op,
        alpha,
        beta,
        a,
        c,
    })
}

/// `C = alpha·A·Aᵀ + beta·C`, for `A` of `n × k`. Pass `a.t()` for `Aᵀ·A`.
///
/// Only the `uplo` triangle of `C` is read and written.
///
/// ```
/// use mathmux::{MatMut, Queue, Uplo, blas};
///
/// let mut c = [0.0; 4];
/// blas::syrk(&Queue::new()?, Uplo::Lower, 1.0, &[1.0, 2.0], 0.0, MatMut::row_major(&mut c, 2, 2)?)?;
/// assert_eq!(c, [1.0, 0.0, 2.0, 4.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[inline]
pub fn syrk<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, c) = (a.into().raw, c.into().raw);
    q.entry_point("syrk", || syrk_step(q, uplo, alpha, a, beta, c)?.run(q))
}

/// `C = alpha·A·Aᴴ + beta·C`, for `A` of `n × k`. Pass `a.h()` for `Aᴴ·A`.
///
/// Only the `uplo` triangle of `C` is read and written, and its diagonal comes out real.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[inline]
pub fn herk<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    alpha: T::Real,
    a: impl Into<MatRef<'a, T>>,
    beta: T::Real,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, c) = (a.into().raw, c.into().raw);
    q.entry_point("herk", || {
        let call = |Update { uplo, op, a, c, .. }| Herk { uplo, op, alpha, beta, a, c };
        update(q, (true, uplo), [alpha, beta].map(T::from_real), [a, a, c], call)?.run(q)
    })
}

/// `C = alpha·A·Bᵀ + alpha·B·Aᵀ + beta·C`, for `A` and `B` of `n × k`.
///
/// Only the `uplo` triangle of `C` is read and written.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[inline]
pub fn syr2k<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b, c) = (a.into().raw, b.into().raw, c.into().raw);
    q.entry_point("syr2k", || {
        let call = |Update { uplo, op, alpha, a, b, c }| Syr2k { uplo, op, alpha, beta, a, b, c };
        update(q, (false, uplo), [alpha, beta], [a, b, c], call)?.run(q)
    })
}

/// `C = alpha·A·Bᴴ + conj(alpha)·B·Aᴴ + beta·C`, for `A` and `B` of `n × k`.
///
/// Only the `uplo` triangle of `C` is read and written, and its diagonal comes out real.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[inline]
pub fn her2k<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T::Real,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b, c) = (a.into().raw, b.into().raw, c.into().raw);
    q.entry_point("her2k", || {
        let call = |Update { uplo, op, alpha, a, b, c }| Her2k { uplo, op, alpha, beta, a, b, c };
        update(q, (true, uplo), [alpha, T::from_real(beta)], [a, b, c], call)?.run(q)
    })
}
