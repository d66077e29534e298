//! The QR factorization, and least squares.

use super::scaling::scale_by;
use super::solver::Solver;
use super::square;
use super::survey::finite_copy;
use crate::{DistMatrix, DistRef, calls};
use mathmux::{Result, Scalar};
use std::cmp::Ordering;

/// `A = Q·R`, for an `m × n` matrix. With `k = min(m, n)`, `Q` is `m × k` and `R` is `k × n`.
#[derive(Debug)]
pub struct Qr<T: Scalar>(Solver<T>);

impl<T: Scalar> Qr<T> {
    /// Factors a matrix.
    ///
    /// # Errors
    /// [`NotFinite`](mathmux::ErrorKind::NotFinite) if `a` is not.
    pub fn new<'a>(a: impl Into<DistRef<'a, T>>) -> Result<Self> {
        let a = a.into();
        a.grid().routine(
            "Qr::new",
            a,
            || Ok(()),
            || Solver::qr_by_columns(finite_copy("a", a)?).map(Qr),
        )
    }

    /// `Q`, whose columns are orthonormal.
    ///
    /// # Errors
    /// Only [those of every collective call](crate#errors).
    pub fn q(&self) -> Result<DistMatrix<T>> {
        self.0.routine("Qr::q", || {
            let factors = self.0.factors.borrow();
            let mut q = factors.resized(factors.rows(), factors.rows().min(factors.cols()))?;
            if q.cols() > 0 {
                calls::ungqr(&mut q, &self.0.tau)?;
            }
            Ok(q)
        })
    }

    /// `R`, with zeros below its diagonal.
    ///
    /// # Errors
    /// Only [those of every collective call](crate#errors).
    pub fn r(&self) -> Result<DistMatrix<T>> {
        self.0.routine("Qr::r", || {
            let factors = self.0.factors.borrow();
            let mut r = factors.resized(factors.rows().min(factors.cols()), factors.cols())?;
            r.update(|i, j, value| if i <= j { value } else { T::zero() });
            scale_by(&mut r, |_, j| -self.0.scaling.cols.exponent(j));
            Ok(r)
        })
    }

    /// The `X` for which `‖A·X − B‖` is least.
    ///
    /// # Errors
    /// [`Shape`](mathmux::ErrorKind::Shape) if `A` is wide, or `b` has another number of rows.
    /// [`Singular`](mathmux::ErrorKind::Singular) if `R` is [singular to working precision](super#singular-matrices).
    pub fn solve<'a>(&self, b: impl Into<DistRef<'a, T>>) -> Result<DistMatrix<T>> {
        self.0.solve_as("Qr::solve", b.into())
    }

    /// An estimate of the reciprocal condition number of the [scaled](super#singular-matrices) `R`, in the 1-norm.
    ///
    /// # Errors
    /// [`Shape`](mathmux::ErrorKind::Shape) if `A` is wide.
    pub fn rcond(&self) -> Result<T::Real> {
        self.0.rcond("Qr::rcond")
    }
}

/// The `X` of least norm among those for which `‖A·X − B‖` is least, for a matrix of full rank, tall or wide.
///
/// # Errors
/// [`Shape`](mathmux::ErrorKind::Shape) unless `b` has as many rows as `a`.
/// [`NotFinite`](mathmux::ErrorKind::NotFinite) if `a` or `b` is not.
/// [`Singular`](mathmux::ErrorKind::Singular) if the rank is lower: if the reciprocal condition number of the
/// [scaled](super#singular-matrices) matrix is below 32ε.
pub fn lstsq<'a, T: Scalar>(
    a: impl Into<DistRef<'a, T>>,
    b: impl Into<DistRef<'a, T>>,
) -> Result<DistMatrix<T>> {
    let (a, b) = (a.into(), b.into());
    let solve = || {
        let solver = match a.rows().cmp(&a.cols()) {
            Ordering::Greater => Solver::qr_by_columns(finite_copy("a", a)?)?,
            Ordering::Equal => square::factor(a)?,
            // The first copy is there to name the place of a NaN in `a` itself.
            Ordering::Less => {
                Solver::qr_by_columns(finite_copy("a", a).map(drop).and_then(|()| a.adjoint())?)?
            }
        };
        let b = finite_copy("b", b)?;
        solver.check_regular(32.0)?;
        if a.rows() < a.cols() { solver.solve_adjoint(b) } else { solver.solve(b) }
    };
    a.grid().routine("lstsq", (a, b), || b.check("b", a.grid(), [a.rows(), b.cols()]), solve)
}
