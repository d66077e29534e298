//! The Cholesky factorization.

use super::LogDet;
use super::equilibration::{Scaling, Sums, symmetric_scaling};
use super::factors::Factors;
use super::powers::{Powers, scale, scaled_copy};
use super::solver::Solver;
use super::{diagonal_of, triangle_of};
use crate::lapack::{self, check_system};
use crate::{Element, MatMut, MatRef, Matrix, Queue, Real, Result, Scalar, Uplo};
use mathmux_api::Part;
use mathmux_api::factors::ldexp;
use std::sync::Arc;

/// `A = L·Lᴴ`, for a Hermitian positive definite matrix.
#[derive(Debug)]
pub struct Cholesky<T: Element> {
    lower: Arc<Matrix<T>>,
    solver: Solver<T>,
}

impl<T: Scalar> Cholesky<T> {
    /// Factors the matrix of which this is the `uplo` triangle.
    ///
    /// # Errors
    /// As for [`potrf`](lapack::potrf).
    pub fn new<'a>(q: &Queue, uplo: Uplo, a: impl Into<MatRef<'a, T>>) -> Result<Self> {
        let a = a.into();
        q.entry_point("Cholesky::new", || {
            check_system("a", &a.input(), None)?;
            let a = if uplo == Uplo::Lower { a } else { a.h() };
            let mut scaled = triangle_of(q, Part::Hermitian(Uplo::Lower), a)?;
            let diagonal = diagonal_of(q, (&scaled).into())?;
            let powers = symmetric_scaling(&diagonal)?;
            scale(q, &powers, &mut scaled, &powers)?;
            let scaled_diagonal = (diagonal.iter().enumerate())
                .map(|(i, value)| ldexp(value.real().into(), 2 * powers.exponent(i)));
            let norm = Sums::of(&scaled)?.hermitian_norm(scaled_diagonal);
            lapack::potrf(q, Uplo::Lower, &mut scaled)?;

            let scaled = Arc::new(scaled);
            let lower = match powers.is_identity() {
                true => scaled.clone(),
                false => {
                    scaled_copy(q, &powers.inverse()?, (&scaled).into(), &Powers::IDENTITY)?.into()
                }
            };
            let scaling = Scaling { rows: powers.clone(), cols: powers };
            Ok(Cholesky { lower, solver: Solver::new(Factors::Cholesky(scaled), norm, scaling) })
        })
    }

    /// `L`, with zeros above its diagonal.
    pub fn l(&self) -> MatRef<'_, T> {
        (&self.lower).into()
    }

    /// The `X` with `A·X = B`.
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) unless `b` has as many rows as `A`.
    /// [`Singular`](crate::ErrorKind::Singular) if `A` is [singular to working precision](super#singular-matrices).
    pub fn solve<'a>(&self, b: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
        self.solver.queue().entry_point("Cholesky::solve", || self.solver.solve(b.into()))
    }

    /// Overwrites `B` with the `X` of `A·X = B`.
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    pub fn solve_in_place<'a>(&self, b: impl Into<MatMut<'a, T>>) -> Result<()> {
        let q = self.solver.queue();
        q.entry_point("Cholesky::solve_in_place", || self.solver.solve_in_place(b.into()))
    }

    /// `A⁻¹`, with both triangles.
    ///
    /// # Errors
    /// [`Singular`](crate::ErrorKind::Singular), as for [`solve`](Self::solve).
    pub fn inverse(&self) -> Result<Matrix<T>> {
        self.solver.queue().entry_point("Cholesky::inverse", || self.solver.inverse())
    }

    /// As [`Lu::rcond`](super::Lu::rcond).
    ///
    /// # Errors
    /// Only [those that every routine has](crate#errors).
    pub fn rcond(&self) -> Result<T::Real> {
        self.solver
            .queue()
            .entry_point("Cholesky::rcond", || self.solver.rcond().map(Real::nearest))
    }

    /// The natural logarithm of the determinant.
    ///
    /// # Errors
    /// Only [those that every routine has](crate#errors).
    pub fn log_det(&self) -> Result<T::Real> {
        let q = self.solver.queue();
        q.entry_point("Cholesky::log_det", || {
            Ok(LogDet::<T>::from(self.solver.determinant()?).log_abs)
        })
    }
}
