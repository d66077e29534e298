//! Triangular matrices.

use super::cholesky::by_columns;
use super::{check_diagonal, check_system};
use crate::{Diag, MatMut, MatRef, Queue, Result, Scalar, Uplo};
use mathmux_api::Op;
use mathmux_api::calls::{Trtri, Trtrs};

/// Overwrites `B` with the `X` of `A·X = B`, for a triangular `A`. Unlike
/// [`trsm`](crate::blas::trsm), it first sees that `A` is not singular.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` is square and has as many rows as `b`.
/// [`Singular`](crate::ErrorKind::Singular) if its diagonal has a zero.
pub fn trtrs<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    diag: Diag,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (a.into().input(), b.into().output());
    q.entry_point("trtrs", || {
        let (a, b) = (q.accept("a", a)?, q.accept("b", b)?);
        check_system("a", &a, Some(&b))?;
        let (uplo, op, a, b) = match (a.prefers_transpose(), a.conj) {
            (true, true) => (uplo.opposite(), Op::Adjoint, a.h(), b),
            (true, false) => (uplo.opposite(), Op::Transpose, a.t(), b),
            (false, true) => (uplo, Op::None, a.conjugate(), b.conjugate()),
            (false, false) => (uplo, Op::None, a, b),
        };
        if diag == Diag::NonUnit {
            check_diagonal(q, a)?;
        }
        q.run(Trtrs { uplo, op, diag, a, b })
    })
}

/// Overwrites a triangular matrix with its inverse.
///
/// ```
/// use mathmux::{Diag, MatMut, Queue, Uplo, lapack};
///
/// let mut data = [2.0, 0.0, 1.0, 4.0];
/// lapack::trtri(&Queue::new()?, Uplo::Lower, Diag::NonUnit, MatMut::row_major(&mut data, 2, 2)?)?;
/// assert_eq!(data, [0.5, 0.0, -0.125, 0.25]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` is square.
/// [`Singular`](crate::ErrorKind::Singular) if its diagonal has a zero; it is then as it was.
pub fn trtri<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    diag: Diag,
    a: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let a = a.into().output();
    q.entry_point("trtri", || {
        let (uplo, a) = by_columns(uplo, q.accept("a", a)?);
        check_system("a", &a, None)?;
        if diag == Diag::NonUnit {
            check_diagonal(q, a.as_input())?;
        }
        q.run(Trtri { uplo, diag, a })
    })
}
