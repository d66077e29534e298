//! The QR factorization.

use super::LogDet;
use super::copy_of;
use super::equilibration::{Scaling, TOLERANCE, has_units};
use super::powers::{Powers, column_norms, scale, scaled_copy};
use super::solver::Solver;
use super::thin_qr::ThinQr;
use crate::{Element, MatRef, Matrix, Queue, Real, Result, Scalar};
use mathmux_api::{Shape, ensure, error};
use std::cmp::Ordering;
use std::sync::Arc;

/// `A = Q·R`, for an `m × n` matrix. With `k = min(m, n)`, `Q` is `m × k` and `R` is `k × n`.
///
/// ```
/// use mathmux::{MatRef, Queue, linalg};
///
/// // The line through three points.
/// let a = MatRef::row_major(&[1.0, 0.0, 1.0, 1.0, 1.0, 2.0], 3, 2)?;
/// let line = linalg::Qr::new(&Queue::new()?, a)?.solve(&[5.0, 7.0, 9.0])?.to_vec()?;
/// assert!(f64::abs(line[0] - 5.0) + f64::abs(line[1] - 2.0) < 1e-13);
/// # Ok::<(), mathmux::Error>(())
/// ```
#[derive(Debug)]
pub struct Qr<T: Element> {
    /// The factors of `A·cols`, which has the same `Q`.
    factors: Arc<ThinQr<T>>,
    cols: Powers,
    /// A wide matrix has none.
    solver: Option<Solver<T>>,
}

impl<T: Scalar> Qr<T> {
    /// Factors a matrix.
    ///
    /// # Errors
    /// [`NotFinite`](crate::ErrorKind::NotFinite) if `a` is not.
    pub fn new<'a>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<Self> {
        let a = a.into();
        q.entry_point("Qr::new", || {
            let (factors, cols) = factor_by_columns(q, a)?;
            let solver = match a.rows().cmp(&a.cols()) {
                Ordering::Less => None,
                // Reflections lose the digits of small rows, even within the usual tolerance. A square
                // system can be scaled, and elimination depends less on how well that is done.
                Ordering::Equal if has_units(q, a, TOLERANCE / 2)? => {
                    Some(Solver::equilibrated(q, a)?.stable(a)?.refining(a)?)
                }
                _ => {
                    let scaling = Scaling { rows: Powers::IDENTITY, cols: cols.clone() };
                    Some(Solver::of_qr(factors.clone(), scaling)?)
                }
            };
            Ok(Qr { factors, cols, solver })
        })
    }

    /// `Q`, whose columns are orthonormal.
    ///
    /// # Errors
    /// Only [those that every routine has](crate#errors).
    pub fn q(&self) -> Result<Matrix<T>> {
        self.factors.queue().entry_point("Qr::q", || self.factors.q())
    }

    /// `R`, with zeros below its diagonal.
    ///
    /// # Errors
    /// Only [those that every routine has](crate#errors).
    pub fn r(&self) -> Result<Matrix<T>> {
        let q = self.factors.queue();
        q.entry_point("Qr::r", || {
            let mut r = self.factors.r()?;
            scale(q, &Powers::IDENTITY, &mut r, &self.cols.inverse()?).map(|()| r)
        })
    }

    /// The `X` for which `‖A·X − B‖` is least. `A` has to have independent columns;
    /// [`lstsq`](super::lstsq) takes any.
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) if `A` is wide, or `b` has other rows.
    /// [`Singular`](crate::ErrorKind::Singular) if `R` is [singular to working precision](super#singular-matrices).
    pub fn solve<'a>(&self, b: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
        self.factors.queue().entry_point("Qr::solve", || self.solver()?.solve(b.into()))
    }

    /// `A⁻¹`
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) unless `A` is square, and as for [`solve`](Self::solve).
    pub fn inverse(&self) -> Result<Matrix<T>> {
        self.factors.queue().entry_point("Qr::inverse", || self.square_solver()?.inverse())
    }

    /// As [`Lu::rcond`](super::Lu::rcond), for the `R` of the scaled matrix, or for that matrix
    /// itself if it is square and its rows or columns differ in size.
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) if `A` is wide.
    pub fn rcond(&self) -> Result<T::Real> {
        self.factors.queue().entry_point("Qr::rcond", || self.solver()?.rcond().map(Real::nearest))
    }

    /// The natural logarithm of the determinant's magnitude.
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) unless `A` is square.
    pub fn log_abs_det(&self) -> Result<T::Real> {
        let log = || Ok(LogDet::<T>::from(self.square_solver()?.determinant()?).log_abs);
        self.factors.queue().entry_point("Qr::log_abs_det", log)
    }

    fn solver(&self) -> Result<&Solver<T>> {
        let shape = Shape(self.factors.shape());
        let wide = || error!(Shape, "`a` is {shape}, and may not be wide; `lstsq` takes that");
        self.solver.as_ref().ok_or_else(wide)
    }

    fn square_solver(&self) -> Result<&Solver<T>> {
        let shape @ [rows, cols, _] = self.factors.shape();
        ensure!(rows == cols, Shape, "`a` is {}, and must be square", Shape(shape));
        self.solver()
    }
}

/// The factors of `a` once its columns have like norms, and the scaling that gives them those.
fn factor_by_columns<T: Scalar>(q: &Queue, a: MatRef<'_, T>) -> Result<(Arc<ThinQr<T>>, Powers)> {
    let mut scaled = copy_of(q, "a", a)?;
    if a.is_empty() {
        return Ok((ThinQr::by_reflections(scaled)?.into(), Powers::IDENTITY));
    }
    let cols = Powers::equalizing::<T>(&column_norms(q, "a", (&scaled).into())?, TOLERANCE)?;
    scale(q, &Powers::IDENTITY, &mut scaled, &cols)?;
    let again = || scaled_copy(q, &Powers::IDENTITY, a, &cols);
    Ok((ThinQr::new(scaled, again)?.into(), cols))
}
