//! Level 3: symmetric and Hermitian updates.

use super::checks::{accept_input, check_shapes, is_square};
use super::folded::Folded;
use crate::{MatMut, MatRef, Queue, Result, Scalar, Uplo};
use mathmux_api::calls::{Her2k, Herk, Syr2k, Syrk};
use mathmux_api::{Call, Input, Op, Output, Part};

/// `c = alpha·a·bᵀ + … + beta·c` on a triangle, or the same with `bᴴ`.
struct Update<'a, T> {
    uplo: Uplo,
    alpha: T,
    beta: T,
    a: Input<'a, T>,
    b: Input<'a, T>,
    c: Output<'a, T>,
}

impl<'a, T: Scalar> Update<'a, T> {
    /// `mirror` is the transpose for a symmetric `c`, and the adjoint for a Hermitian one. `call`
    /// gets the operation on the inputs, and the update as it is stored.
    #[inline]
    fn fold<C: Call>(
        self,
        q: &Queue,
        mirror: Op,
        call: impl FnOnce(Op, Self) -> C,
    ) -> Result<Folded<'a, C, T>> {
        let Update { uplo, alpha, beta, a, b, c } = self;
        let c = q.accept("c", c)?;
        let (a, b) = (accept_input(q, "a", a, c.count())?, accept_input(q, "b", b, c.count())?);
        check_shapes(is_square(&c, a.rows()), [("a", a.shape), ("c", c.shape)])?;
        check_shapes(a.shape == b.shape, [("a", a.shape), ("b", b.shape)])?;
        let conjugates = mirror == Op::Adjoint && T::TYPE.is_complex();
        if a.is_empty() || alpha.is_zero() {
            let part = if conjugates { Part::Hermitian(uplo) } else { Part::Triangle(uplo) };
            return Ok(Folded::beta_on(part, beta, c));
        }
        // The transpose of a symmetric matrix is itself, and that of a Hermitian one its conjugate.
        let (uplo, alpha, a, b, c) = match (c.prefers_transpose(), conjugates) {
            (false, _) => (uplo, alpha, a, b, c),
            (true, false) => (uplo.opposite(), alpha, a, b, c.t()),
            (true, true) => {
                (uplo.opposite(), alpha.conjugate(), a.conjugate(), b.conjugate(), c.t())
            }
        };
        // The one operation that BLAS offers serves both inputs.
        let other = if conjugates { Op::Adjoint } else { Op::Transpose };
        let op = if a.conj == conjugates && a.prefers_transpose() { other } else { Op::None };
        Ok(Folded::Call(call(op, Update { uplo, alpha, beta, a: a.after(op), b: b.after(op), c })))
    }
}

#[inline]
pub(super) fn fold_syrk<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    alpha: T,
    a: Input<'a, T>,
    beta: T,
    c: Output<'a, T>,
) -> Result<Folded<'a, Syrk<'a, T>, T>> {
    let call = |op, Update { uplo, a, c, .. }| Syrk { uplo, op, alpha, beta, a, c };
    Update { uplo, alpha, beta, a, b: a, c }.fold(q, Op::Transpose, call)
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
    let (a, c) = (a.into().input(), c.into().output());
    q.entry_point("syrk", || fold_syrk(q, uplo, alpha, a, beta, c)?.run(q))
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
    let (a, c) = (a.into().input(), c.into().output());
    q.entry_point("herk", || {
        let call = |op, Update { uplo, a, c, .. }| Herk { uplo, op, alpha, beta, a, c };
        let [alpha, beta] = [alpha, beta].map(T::from_real);
        Update { uplo, alpha, beta, a, b: a, c }.fold(q, Op::Adjoint, call)?.run(q)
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
    let (a, b, c) = (a.into().input(), b.into().input(), c.into().output());
    q.entry_point("syr2k", || {
        let call =
            |op, Update { uplo, alpha, a, b, c, .. }| Syr2k { uplo, op, alpha, beta, a, b, c };
        Update { uplo, alpha, beta, a, b, c }.fold(q, Op::Transpose, call)?.run(q)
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
    let (a, b, c) = (a.into().input(), b.into().input(), c.into().output());
    q.entry_point("her2k", || {
        let call =
            |op, Update { uplo, alpha, a, b, c, .. }| Her2k { uplo, op, alpha, beta, a, b, c };
        Update { uplo, alpha, beta: T::from_real(beta), a, b, c }.fold(q, Op::Adjoint, call)?.run(q)
    })
}
