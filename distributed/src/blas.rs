//! Products and triangular solves, as in [`mathmux::blas`].

use crate::matrix::Op;
use crate::{DistMatrix, DistRef, calls};
use mathmux::{Diag, Result, Scalar, Side, Uplo};

fn bits<T: Scalar>(value: T) -> [u64; 2] {
    [value.real(), value.imag()].map(|part| f64::to_bits(part.into()))
}

/// `C = α·A·B + β·C`. If `β` is zero, `C` is not read.
///
/// # Errors
/// [`Shape`](mathmux::ErrorKind::Shape) unless the shapes fit.
pub fn gemm<'a, T: Scalar>(
    alpha: T,
    a: impl Into<DistRef<'a, T>>,
    b: impl Into<DistRef<'a, T>>,
    beta: T,
    c: &mut DistMatrix<T>,
) -> Result<()> {
    let (a, b, target) = (a.into(), b.into(), DistRef::from(&*c));
    a.grid().collective("gemm", (bits(alpha), a, b, bits(beta), target), || {
        b.check("b", a.grid(), [a.cols(), b.cols()])?;
        target.check("c", a.grid(), [a.rows(), b.cols()])
    })?;
    calls::gemm(alpha, a, b, beta, c)
}

/// Overwrites `B` with the `X` of `A·X = α·B`, or on the right side of `X·A = α·B`.
///
/// `uplo` is the triangle of `a` as it is given, so that of `l.t()` is the upper one. As in BLAS, a zero on the diagonal
/// shows as infinity or NaN.
///
/// # Errors
/// [`Shape`](mathmux::ErrorKind::Shape) unless `a` is square and fits `b`.
pub fn trsm<'a, T: Scalar>(
    side: Side,
    uplo: Uplo,
    diag: Diag,
    alpha: T,
    a: impl Into<DistRef<'a, T>>,
    b: &mut DistMatrix<T>,
) -> Result<()> {
    let (a, target) = (a.into(), DistRef::from(&*b));
    a.grid().collective("trsm", (side, uplo, diag, bits(alpha), a, target), || {
        a.check_square()?;
        target.check(
            "b",
            a.grid(),
            if side == Side::Left { [a.rows(), target.cols()] } else { [target.rows(), a.rows()] },
        )
    })?;
    let stored =
        if (uplo == Uplo::Upper) == (a.op == Op::Plain) { Uplo::Upper } else { Uplo::Lower };
    calls::trsm(side, stored, diag, alpha, a, b)
}
