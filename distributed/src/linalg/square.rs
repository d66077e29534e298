//! The LU and Cholesky factorizations.

use super::scaling::{Powers, Scaling, scale_by};
use super::solver::{Factored, Solver};
use super::survey::{self, Lines};
use crate::{DistMatrix, DistRef, calls};
use mathmux::{Real, Result, Scalar, Uplo};
use mathmux_api::error;

fn largest(values: &[f64]) -> f64 {
    values.iter().copied().fold(0.0, f64::max)
}

/// Factors a square matrix by LU, or by QR if the factors grow so much that they lose its digits.
pub(super) fn factor<T: Scalar>(a: DistRef<'_, T>) -> Result<Solver<T>> {
    let (mut scaled, mut scaling) = (a.to_matrix()?, Scaling::default());
    let (of_rows, mut of_cols) =
        (survey::sums(&scaled, Lines::Rows)?, survey::sums(&scaled, Lines::Cols)?);
    // The sums show that most matrices need nothing.
    let are_even =
        |sums: &[f64]| Powers::of(a.grid(), sums, |size| size).map(|powers| powers.is_none());
    if !(of_rows.iter().chain(&of_cols).all(|sum| sum.is_finite())
        && are_even(&of_rows)?
        && are_even(&of_cols)?)
    {
        survey::check_finite("a", &scaled)?;
        scaling = Scaling::equilibrating(&scaled)?;
        scaling.apply(&mut scaled);
        of_cols = survey::sums(&scaled, Lines::Cols)?;
    }
    let norm = largest(&of_cols);
    let lu = Solver::lu(scaled, norm, scaling.clone())?;
    // The `U` of an ordinary matrix stays within a few times its norm.
    if survey::upper_peak(&lu.factors.borrow()) <= 16.0 * norm {
        return Ok(lu);
    }
    drop(lu);
    let mut scaled = a.to_matrix()?;
    scaling.apply(&mut scaled);
    Solver::qr(scaled, scaling)
}

/// The `X` with `A·X = B`, by LU with partial pivoting of the [scaled](super#singular-matrices) matrix.
///
/// # Errors
/// [`Shape`](mathmux::ErrorKind::Shape) unless `a` is square and has as many rows as `b`.
/// [`NotFinite`](mathmux::ErrorKind::NotFinite) if `a` is not. What is not finite in `b` shows in `X`.
/// [`Singular`](mathmux::ErrorKind::Singular) if `a` is [singular to working precision](super#singular-matrices).
pub fn solve<'a, T: Scalar>(
    a: impl Into<DistRef<'a, T>>,
    b: impl Into<DistRef<'a, T>>,
) -> Result<DistMatrix<T>> {
    let (a, b) = (a.into(), b.into());
    let checks = || a.check_square().and_then(|()| b.check("b", a.grid(), [a.rows(), b.cols()]));
    a.grid().routine("solve", (a, b), checks, || factor(a)?.solve(b.to_matrix()?))
}

/// `A = P·L·U`, for solving with one square matrix many times.
#[derive(Debug)]
pub struct Lu<T: Scalar>(Solver<T>);

impl<T: Scalar> Lu<T> {
    /// Factors a matrix. A singular one cannot solve.
    ///
    /// # Errors
    /// [`Shape`](mathmux::ErrorKind::Shape) unless `a` is square.
    /// [`NotFinite`](mathmux::ErrorKind::NotFinite) if it is not finite.
    pub fn new<'a>(a: impl Into<DistRef<'a, T>>) -> Result<Self> {
        let a = a.into();
        a.grid().routine("Lu::new", a, || a.check_square(), || factor(a).map(Lu))
    }

    /// The `X` with `A·X = B`.
    ///
    /// # Errors
    /// [`Shape`](mathmux::ErrorKind::Shape) unless `b` has as many rows as `A`.
    /// [`Singular`](mathmux::ErrorKind::Singular) if `A` is [singular to working precision](super#singular-matrices).
    pub fn solve<'a>(&self, b: impl Into<DistRef<'a, T>>) -> Result<DistMatrix<T>> {
        self.0.solve_as("Lu::solve", b.into())
    }

    /// An estimate of the reciprocal condition number of the [scaled](super#singular-matrices) matrix, in the 1-norm.
    ///
    /// # Errors
    /// Only [those of every collective call](crate#errors).
    pub fn rcond(&self) -> Result<T::Real> {
        self.0.rcond("Lu::rcond")
    }
}

/// `A = L·Lᴴ`, for a Hermitian positive definite matrix.
#[derive(Debug)]
pub struct Cholesky<T: Scalar>(Solver<T>);

impl<T: Scalar> Cholesky<T> {
    /// Factors the matrix of which this is the `uplo` triangle.
    ///
    /// # Errors
    /// [`Shape`](mathmux::ErrorKind::Shape) unless `a` is square.
    /// [`NotPositiveDefinite`](mathmux::ErrorKind::NotPositiveDefinite) at the first pivot that is not positive and finite.
    pub fn new<'a>(uplo: Uplo, a: impl Into<DistRef<'a, T>>) -> Result<Self> {
        let (a, real) = (a.into(), |value: T| value.real().into());
        let factor = || {
            let mut lower = survey::into_lower(uplo, survey::triangle_of(uplo, a)?)?;
            let powers =
                Powers::of(a.grid(), &survey::diagonal(&lower, real)?, |size| -size.div_euclid(2))?;
            let scaling = Scaling { rows: powers.clone(), cols: powers };
            scaling.apply(&mut lower);
            let [of_rows, of_cols] =
                [survey::sums(&lower, Lines::Rows)?, survey::sums(&lower, Lines::Cols)?];
            let diagonal = survey::diagonal(&lower, survey::modulus)?;
            let norm =
                (0..a.rows()).map(|i| of_rows[i] + of_cols[i] - diagonal[i]).fold(0.0, f64::max);

            let refused = if a.rows() == 0 { None } else { calls::potrf(&mut lower)? };
            // ScaLAPACK goes on past a pivot that is NaN.
            let spoiled =
                survey::diagonal(&lower, real)?.iter().position(|pivot| !pivot.is_finite());
            match refused.into_iter().chain(spoiled).min() {
                Some(index) => Err(error::not_positive_definite(index)),
                None => Ok(Cholesky(Solver::new(Factored::Cholesky(norm), lower, scaling))),
            }
        };
        a.grid().routine("Cholesky::new", (uplo, a), || a.check_square(), factor)
    }

    /// `L`, with zeros above its diagonal.
    ///
    /// # Errors
    /// Only [those of every collective call](crate#errors).
    pub fn l(&self) -> Result<DistMatrix<T>> {
        self.0.routine("Cholesky::l", || {
            let mut lower = self.0.factors.borrow().try_clone()?;
            scale_by(&mut lower, |i, _| -self.0.scaling.rows.exponent(i));
            Ok(lower)
        })
    }

    /// The `X` with `A·X = B`.
    ///
    /// # Errors
    /// As for [`Lu::solve`].
    pub fn solve<'a>(&self, b: impl Into<DistRef<'a, T>>) -> Result<DistMatrix<T>> {
        self.0.solve_as("Cholesky::solve", b.into())
    }

    /// As [`Lu::rcond`].
    ///
    /// # Errors
    /// Only [those of every collective call](crate#errors).
    pub fn rcond(&self) -> Result<T::Real> {
        self.0.rcond("Cholesky::rcond")
    }

    /// The natural logarithm of the determinant.
    ///
    /// # Errors
    /// Only [those of every collective call](crate#errors).
    pub fn log_det(&self) -> Result<T::Real> {
        self.0.routine("Cholesky::log_det", || {
            let scaled: f64 =
                survey::diagonal(&self.0.factors.borrow(), |pivot| survey::modulus(pivot).ln())?
                    .iter()
                    .sum();
            Ok(Real::nearest(
                2.0 * (scaled - self.0.scaling.rows.total() as f64 * std::f64::consts::LN_2),
            ))
        })
    }
}
