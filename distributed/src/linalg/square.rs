//! The LU and Cholesky factorizations.

use super::scaling::{Powers, Scaling, scale_by};
use super::solver::{Factored, Solver, epsilon};
use super::survey::{self, Lines};
use crate::matrix::Op;
use crate::{DistMatrix, DistRef, calls};
use mathmux::linalg::LogDet;
use mathmux::{Real, Result, Scalar, Uplo};
use mathmux_api::error;
use mathmux_api::factors::probe;
use num_traits::Float;

fn largest(values: &[f64]) -> f64 {
    values.iter().copied().fold(0.0, f64::max)
}

/// Factors a square matrix by LU, or by QR if the factors grow so much that they lose its digits.
pub(super) fn factor<T: Scalar>(a: DistRef<'_, T>) -> Result<Solver<T>> {
    let mut solver = equilibrated(a)?;
    if let Some(second) = rescaled(a, &solver)? {
        solver = second;
    }
    let scaling = solver.scaling.clone();
    let scaled = || a.to_matrix().map(|copy| scaling.applied(copy));
    if solver.has_grown() {
        drop(solver);
        solver = Solver::qr(scaled()?, scaling.clone())?;
    }
    // The scaling only guesses at the units, and its pivots may cost the small unknowns their digits.
    if scaling.spread() > 0 {
        solver.scaled = Some(scaled()?);
    }
    Ok(solver)
}

/// Scales a matrix, which has to be finite, and factors it by LU.
fn equilibrated<T: Scalar>(a: DistRef<'_, T>) -> Result<Solver<T>> {
    let copy = a.to_matrix()?;
    let (of_rows, of_cols) = (survey::sums(&copy, Lines::Rows)?, survey::sums(&copy, Lines::Cols)?);
    // The sums show that most matrices need nothing.
    let are_even =
        |sums: &[f64]| Powers::of(a.grid(), sums, |size| size).map(|powers| powers.is_none());
    if of_rows.iter().chain(&of_cols).all(|sum| sum.is_finite())
        && are_even(&of_rows)?
        && are_even(&of_cols)?
    {
        return Solver::lu(copy, largest(&of_cols), Scaling::default());
    }
    survey::check_finite("a", &copy)?;
    scaled_lu(Scaling::equilibrating(&copy)?, copy)
}

fn scaled_lu<T: Scalar>(scaling: Scaling, a: DistMatrix<T>) -> Result<Solver<T>> {
    let scaled = scaling.applied(a);
    let norm = largest(&survey::sums(&scaled, Lines::Cols)?);
    Solver::lu(scaled, norm, scaling)
}

/// A second LU, if the first seems ill conditioned and Skeel's scaling does better. The largest elements of a matrix
/// with zeros are a poor guide to its units, which the sizes in a typical solution then show.
fn rescaled<T: Scalar>(a: DistRef<'_, T>, first: &Solver<T>) -> Result<Option<Solver<T>>> {
    /// The largest of a few solutions is seldom small by chance.
    const SOLUTIONS: usize = 4;
    let (n, poor) = (a.rows(), epsilon::<T>().sqrt());
    if first.scaling.spread() == 0 {
        return Ok(None);
    }
    let rcond = first.estimate(1024.0 * poor)?;
    if rcond > poor {
        return Ok(None);
    }
    // Small right-hand sides leave the solutions room to grow.
    let small = T::Real::min_positive_value().sqrt().into();
    let element = |i, j| T::from_real(Real::nearest(f64::from(probe(i + n * j)) * small));
    let mut solutions = DistMatrix::from_fn(a.grid(), n, SOLUTIONS, element)?;
    first.divide(Op::Plain, &mut solutions)?;
    let copy = a.to_matrix()?;
    let rows = Powers::equalizing(&copy, Lines::Rows, &first.scaling.units_of(&solutions)?)?;
    let second = scaled_lu(Scaling::with_rows(&copy, rows)?, copy)?;
    Ok((second.estimate(1024.0 * poor)? > rcond).then_some(second))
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
    /// Factors a matrix. A singular one has a determinant, but cannot solve.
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

    /// `A⁻¹`
    ///
    /// # Errors
    /// [`Singular`](mathmux::ErrorKind::Singular), as for [`solve`](Self::solve).
    pub fn inverse(&self) -> Result<DistMatrix<T>> {
        self.0.inverse("Lu::inverse")
    }

    /// The determinant. It overflows only if its true value does; [`slogdet`](Self::slogdet) does not even then.
    ///
    /// # Errors
    /// Only [those of every collective call](crate#errors).
    pub fn det(&self) -> Result<T> {
        self.0.routine("Lu::det", || Ok(self.0.determinant()?.value()))
    }

    /// The determinant, as its sign and the logarithm of its magnitude.
    ///
    /// # Errors
    /// Only [those of every collective call](crate#errors).
    pub fn slogdet(&self) -> Result<LogDet<T>> {
        self.0.routine("Lu::slogdet", || Ok(self.0.determinant()?.into()))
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
            let lower = survey::into_lower(uplo, survey::triangle_of(uplo, a)?)?;
            let powers =
                Powers::of(a.grid(), &survey::diagonal(&lower, real)?, |size| -size.div_euclid(2))?;
            let scaling = Scaling { rows: powers.clone(), cols: powers };
            let mut lower = scaling.applied(lower);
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

    /// `A⁻¹`
    ///
    /// # Errors
    /// As for [`Lu::inverse`].
    pub fn inverse(&self) -> Result<DistMatrix<T>> {
        self.0.inverse("Cholesky::inverse")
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
