//! The LU factorization, and the functions of a square matrix that rest on it.

use super::LogDet;
use super::factors::Factors;
use super::powers::{Powers, scale_part};
use super::solver::Solver;
use crate::lapack::{Pivots, check_system};
use crate::{Element, MatMut, MatRef, Matrix, Queue, Real, Result, Scalar, Uplo};
use mathmux_api::{Part, memory};
use std::sync::Arc;

fn solver<T: Scalar>(q: &Queue, a: MatRef<'_, T>) -> Result<Solver<T>> {
    Solver::equilibrated(q, a)?.stable(a)
}

/// The `X` with `A·X = B`, by LU with partial pivoting of the [scaled](super#singular-matrices) matrix.
///
/// ```
/// use mathmux::{ErrorKind, MatRef, Queue, linalg};
///
/// let q = Queue::new()?;
/// let a = MatRef::row_major(&[0.0, 2.0, 4.0, 0.0], 2, 2)?;
/// assert_eq!(linalg::solve(&q, a, &[6.0, 8.0])?.to_vec()?, [2.0, 3.0]);
///
/// let dependent = MatRef::row_major(&[0.1, 0.7, 0.3, 2.1], 2, 2)?;
/// let refusal = linalg::solve(&q, dependent, &[1.0, 1.0]).unwrap_err();
/// assert!(matches!(refusal.kind(), ErrorKind::Singular { .. }));
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` is square and has as many rows as `b`.
/// [`NotFinite`](crate::ErrorKind::NotFinite) if `a` is not. What is not finite in `b` shows in `X`.
/// [`Singular`](crate::ErrorKind::Singular) if `a` is [singular to working precision](super#singular-matrices).
pub fn solve<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
) -> Result<Matrix<T>> {
    let (a, b) = (a.into(), b.into());
    q.entry_point("solve", || {
        check_system("a", &a.input(), Some(&*q.accept("b", b.input())?))?;
        solver(q, a)?.refining(a)?.solve(b)
    })
}

/// `A⁻¹`. Solving is quicker and more accurate than multiplying by this.
///
/// ```
/// use mathmux::{MatRef, Queue, linalg};
///
/// let (q, a) = (Queue::new()?, MatRef::row_major(&[0.0, 2.0, 4.0, 0.0], 2, 2)?);
/// assert_eq!(linalg::inv(&q, a)?.to_vec()?, [0.0, 0.5, 0.25, 0.0]); // By columns.
/// assert_eq!(linalg::det(&q, a)?, -8.0);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// As for [`solve`].
pub fn inv<'a, T: Scalar>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
    let a = a.into();
    q.entry_point("inv", || solver(q, a)?.refining(a)?.inverse())
}

/// The determinant. It overflows only if its true value does; [`slogdet`] does not even then.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` is square.
/// [`NotFinite`](crate::ErrorKind::NotFinite) if it is not finite.
pub fn det<'a, T: Scalar>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<T> {
    q.entry_point("det", || Ok(solver(q, a.into())?.determinant()?.value()))
}

/// The determinant, as its sign and the logarithm of its magnitude.
///
/// # Errors
/// As for [`det`].
pub fn slogdet<'a, T: Scalar>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<LogDet<T>> {
    q.entry_point("slogdet", || Ok(solver(q, a.into())?.determinant()?.into()))
}

/// `A = P·L·U`, for a square matrix.
///
/// ```
/// use mathmux::{MatRef, Queue, linalg};
///
/// let lu = linalg::Lu::new(&Queue::new()?, MatRef::row_major(&[1.0, 2.0, 3.0, 4.0], 2, 2)?)?;
/// assert!(f64::abs(lu.det()? + 2.0) + f64::abs(lu.rcond()? - 1.0 / 21.0) < 1e-14);
/// assert!(f64::abs(lu.solve(&[3.0, 7.0])?.to_vec()?[0] - 1.0) < 1e-14);
/// # Ok::<(), mathmux::Error>(())
/// ```
#[derive(Debug)]
pub struct Lu<T: Element> {
    factors: Arc<Matrix<T>>,
    pivots: Pivots,
    solver: Solver<T>,
}

impl<T: Scalar> Lu<T> {
    /// Factors a matrix. A singular one has a determinant, but cannot solve.
    ///
    /// # Errors
    /// As for [`det`].
    pub fn new<'a>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<Self> {
        let a = a.into();
        q.entry_point("Lu::new", || {
            let solver = Solver::equilibrated(q, a)?;
            let (factors, pivots) = unscaled_factors(&solver)?;
            Ok(Lu { factors, pivots, solver: solver.stable(a)?.refining(a)? })
        })
    }

    /// `L` and `U` of `A` itself, stored as [`getrf`](crate::lapack::getrf) stores them. The pivots are
    /// the largest of the scaled matrix, so `L` may have large elements where the rows differ in size.
    pub fn factors(&self) -> MatRef<'_, T> {
        (&self.factors).into()
    }

    /// `P`.
    pub fn pivots(&self) -> &Pivots {
        &self.pivots
    }

    /// The `X` with `A·X = B`.
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) unless `b` has as many rows as `A`.
    /// [`Singular`](crate::ErrorKind::Singular) if `A` is [singular to working precision](super#singular-matrices).
    pub fn solve<'a>(&self, b: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
        self.solver.queue().entry_point("Lu::solve", || self.solver.solve(b.into()))
    }

    /// Overwrites `B` with the `X` of `A·X = B`.
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    pub fn solve_in_place<'a>(&self, b: impl Into<MatMut<'a, T>>) -> Result<()> {
        self.solver
            .queue()
            .entry_point("Lu::solve_in_place", || self.solver.solve_in_place(b.into()))
    }

    /// `A⁻¹`
    ///
    /// # Errors
    /// [`Singular`](crate::ErrorKind::Singular), as for [`solve`](Self::solve).
    pub fn inverse(&self) -> Result<Matrix<T>> {
        self.solver.queue().entry_point("Lu::inverse", || self.solver.inverse())
    }

    /// An estimate of the reciprocal condition number of the [scaled](super#singular-matrices) matrix,
    /// in the 1-norm. A solution may lose about `−log₁₀` of this many digits.
    ///
    /// # Errors
    /// Only [those that every routine has](crate#errors).
    pub fn rcond(&self) -> Result<T::Real> {
        self.solver.queue().entry_point("Lu::rcond", || self.solver.rcond().map(Real::nearest))
    }

    /// As [`det`].
    ///
    /// # Errors
    /// Only [those that every routine has](crate#errors).
    pub fn det(&self) -> Result<T> {
        self.solver.queue().entry_point("Lu::det", || Ok(self.solver.determinant()?.value()))
    }

    /// As [`slogdet`].
    ///
    /// # Errors
    /// Only [those that every routine has](crate#errors).
    pub fn slogdet(&self) -> Result<LogDet<T>> {
        self.solver.queue().entry_point("Lu::slogdet", || Ok(self.solver.determinant()?.into()))
    }
}

/// If `R·A·C = P·L·U`, and `S` is `R` in the order of the pivots, then `A = P·(S⁻¹·L·S)·(S⁻¹·U·C⁻¹)`.
fn unscaled_factors<T: Scalar>(solver: &Solver<T>) -> Result<(Arc<Matrix<T>>, Pivots)> {
    let Factors::Lu(scaled, pivots) = &solver.factors else { unreachable!("it is factored by LU") };
    let (q, n, scaling) = (solver.queue(), scaled.rows(), &solver.scaling);
    if scaling.is_none() {
        return Ok((scaled.clone(), pivots.clone()));
    }
    let mut rows = memory::collect((0..n).map(|i| scaling.rows.exponent(i)))?;
    pivots.swaps().enumerate().for_each(|(i, row)| rows.swap(i, row));
    let inverse = |exponents: &[i32]| Powers::of(exponents.iter().map(|exponent| -exponent));
    let mut factors = scaled.try_clone()?;
    let (upper, lower) = (Part::Triangle(Uplo::Upper), Part::Triangle(Uplo::Lower));
    scale_part(q, upper, &inverse(&rows)?, (&mut factors).into(), &scaling.cols.inverse()?)?;
    let (below, left) = (inverse(&rows[1..])?, Powers::of(rows[..n - 1].iter().copied())?);
    scale_part(q, lower, &below, factors.block_mut(1.., ..n - 1)?, &left)?;
    Ok((Arc::new(factors), pivots.clone()))
}
