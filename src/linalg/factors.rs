//! The three factorizations of a matrix, behind the steps that a solve needs.

use super::thin_qr::ThinQr;
use super::{copy_of, copy_part};
use crate::lapack::condition::Triangles;
use crate::lapack::{self, Pivots};
use crate::{Diag, Element, MatMut, Matrix, Queue, Result, Scalar, Side, Uplo, blas, c64};
use mathmux_api::Part;
use mathmux_api::factors::Determinant;
use std::sync::Arc;

/// Factors, which a public factorization shows too unless they are those of a scaled matrix.
#[derive(Debug)]
pub enum Factors<T: Element> {
    Lu(Arc<Matrix<T>>, Pivots),
    /// The lower factor.
    Cholesky(Arc<Matrix<T>>),
    /// Of a matrix that is not wide. The system that is solved and judged is that of `R`.
    Qr(Arc<ThinQr<T>>),
}

impl<T: Scalar> Factors<T> {
    pub fn queue(&self) -> &Queue {
        match self {
            Factors::Lu(matrix, _) | Factors::Cholesky(matrix) => matrix.queue(),
            Factors::Qr(qr) => qr.queue(),
        }
    }

    /// The shape of the matrix that was factored.
    pub fn shape(&self) -> [usize; 3] {
        match self {
            Factors::Lu(matrix, _) | Factors::Cholesky(matrix) => matrix.input().shape,
            Factors::Qr(qr) => qr.shape(),
        }
    }

    /// The triangular factors, whose product has the condition of the system.
    pub fn triangles(&self) -> Triangles<'_, T> {
        match self {
            Factors::Lu(lu, _) => Triangles::of_lu(lu.into()),
            Factors::Cholesky(lower) => Triangles::of_cholesky(lower.into()),
            Factors::Qr(qr) => Triangles::one(Uplo::Upper, qr.stored_r()),
        }
    }

    /// The diagonal of `U`, `L` or `R`.
    pub fn pivots(&self) -> Result<Vec<T>> {
        self.triangles().pivots(self.queue())
    }

    pub fn has_zero_pivot(&self) -> Result<bool> {
        Ok(match self {
            Factors::Lu(_, pivots) => pivots.first_zero().is_some(),
            Factors::Cholesky(_) => false,
            Factors::Qr(_) => self.pivots()?.iter().any(T::is_zero),
        })
    }

    /// The `X` for which `‖A·X − B‖` is least. No pivot is zero.
    pub fn solve(&self, b: Matrix<T>) -> Result<Matrix<T>> {
        let mut x = match self {
            Factors::Lu(..) | Factors::Cholesky(_) => b,
            Factors::Qr(qr) => qr.project(b)?,
        };
        self.substitute((&mut x).into()).map(|()| x)
    }

    /// Solves in place with all the factors but a `Q`. No pivot is zero.
    pub fn substitute(&self, x: MatMut<'_, T>) -> Result<()> {
        let q = self.queue();
        match self {
            Factors::Lu(lu, pivots) => lapack::getrs(q, lu, pivots, x),
            Factors::Cholesky(lower) => lapack::potrs(q, Uplo::Lower, lower, x),
            Factors::Qr(qr) => {
                blas::trsm(q, Side::Left, Uplo::Upper, Diag::NonUnit, T::one(), qr.stored_r(), x)
            }
        }
    }

    /// The inverse of a square matrix. No pivot is zero.
    pub fn inverse(&self) -> Result<Matrix<T>> {
        let q = self.queue();
        match self {
            Factors::Lu(lu, pivots) => {
                let mut inverse = lu.try_clone()?;
                lapack::getri(q, &mut inverse, pivots).map(|()| inverse)
            }
            Factors::Cholesky(lower) => {
                let mut lower = lower.try_clone()?;
                lapack::potri(q, Uplo::Lower, &mut lower)?;
                let mut whole = copy_of(q, "a", lower.h())?;
                copy_part(Part::Hermitian(Uplo::Lower), (&lower).into(), &mut whole).map(|()| whole)
            }
            Factors::Qr(qr) => {
                let mut inverse = copy_of(q, "a", qr.q()?.h())?;
                self.substitute((&mut inverse).into()).map(|()| inverse)
            }
        }
    }

    /// The determinant of a square matrix, times `2^exponent`.
    pub fn determinant(&self, exponent: i64) -> Result<Determinant> {
        let (sign, repeats) = match self {
            Factors::Lu(_, pivots) => {
                let exchanges = pivots.swaps().enumerate().filter(|(i, row)| i != row).count();
                (c64::from(if exchanges % 2 == 0 { 1.0 } else { -1.0 }), 1)
            }
            Factors::Cholesky(_) => (c64::ONE, 2),
            Factors::Qr(qr) => (qr.sign()?, 1),
        };
        let pivots =
            self.pivots()?.into_iter().flat_map(|pivot| std::iter::repeat_n(pivot, repeats));
        Ok(pivots.fold(Determinant { mantissa: sign, exponent }, Determinant::times))
    }
}
