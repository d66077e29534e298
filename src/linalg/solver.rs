//! Solving through the factors of a scaled matrix, once that is seen to be regular.

use super::copy_of;
use super::equilibration::{Scaling, Sums, TOLERANCE, equilibrate};
use super::factors::Factors;
use super::powers::{Powers, extremes, fitting, max_exponent, peaks, scale};
use super::refinement::refined;
use super::thin_qr::ThinQr;
use crate::lapack::condition::{estimate_rcond, keep_signs, largest, one_norm, probe};
use crate::lapack::{self, check_shape, check_system};
use crate::{Element, MatMut, MatRef, Matrix, Queue, Result, Scalar, copy};
use mathmux_api::factors::Determinant;
use mathmux_api::{RawView, error};
use num_traits::Float;
use std::sync::{Arc, OnceLock};

/// The factors of `rows·A·cols`, and what is known of their condition.
#[derive(Debug)]
pub struct Solver<T: Element> {
    pub factors: Factors<T>,
    pub scaling: Scaling,
    /// The 1-norm of the system that the factors solve.
    norm: f64,
    /// The scaled matrix, if solutions are refined against it.
    scaled: Option<Matrix<T>>,
    is_regular: OnceLock<bool>,
    rcond: OnceLock<f64>,
}

impl<T: Scalar> Solver<T> {
    pub fn new(factors: Factors<T>, norm: f64, scaling: Scaling) -> Self {
        let (is_regular, rcond) = (OnceLock::new(), OnceLock::new());
        Solver { factors, scaling, norm, scaled: None, is_regular, rcond }
    }

    pub fn of_qr(qr: Arc<ThinQr<T>>, scaling: Scaling) -> Result<Self> {
        let norm = Sums::of(&qr.r()?)?.one_norm();
        Ok(Solver::new(Factors::Qr(qr), norm, scaling))
    }

    fn of_lu(mut scaled: Matrix<T>, norm: f64, scaling: Scaling) -> Result<Self> {
        let pivots = lapack::getrf(&scaled.queue().clone(), &mut scaled)?;
        Ok(Solver::new(Factors::Lu(Arc::new(scaled), pivots), norm, scaling))
    }

    /// Scales a square matrix, which has to be finite, and factors it by LU.
    pub fn equilibrated(q: &Queue, a: MatRef<'_, T>) -> Result<Self> {
        check_system("a", &a.input(), None)?;
        let mut scaled = copy_of(q, "a", a)?;
        let (scaling, norm) = equilibrate(&mut scaled)?;
        let first = Solver::of_lu(scaled, norm, scaling)?;
        let Some(scaling) = first.other_scaling(a)? else { return Ok(first) };
        let scaled = scaling.applied(q, a)?;
        let norm = Sums::of(&scaled)?.one_norm();
        let second = Solver::of_lu(scaled, norm, scaling)?;
        Ok(if second.rcond()? > first.rcond()? { second } else { first })
    }

    /// A scaling that is worth a second factorization.
    ///
    /// Where both rows and columns have units, the largest elements of a sparse matrix are a poor guide
    /// to them, and the scaled matrix may seem singular. The sizes in a typical solution then show the
    /// columns' units. That is Skeel's scaling.
    fn other_scaling(&self, a: MatRef<'_, T>) -> Result<Option<Scaling>> {
        /// The largest of a few solutions is seldom small by chance.
        const SOLUTIONS: usize = 4;
        let (q, n, Scaling { rows, cols }) = (self.queue(), a.rows(), &self.scaling);
        // Scaling without a limit would make any triangular matrix look well conditioned.
        let limit = self.scaling.spread();
        if limit == 0 || self.factors.has_zero_pivot()? || self.rcond()? > epsilon::<T>().sqrt() {
            return Ok(None);
        }
        let mut x = copy_of(q, "b", MatRef::col_major(&probe::<T>(n * SOLUTIONS)?, n, SOLUTIONS)?)?;
        scale(q, &Powers::IDENTITY, &mut x, &Powers::Uniform(-max_exponent::<T>() / 2))?;
        let sizes = peaks(q, &Powers::IDENTITY, self.factors.solve(x)?.t())?;
        let (_, most) = extremes(&sizes);
        let units = Powers::of(sizes.iter().map(|size| (size.unwrap_or(most) - most).max(-limit)))?;
        let other = Powers::equalizing::<T>(&peaks(q, &cols.times(&units)?, a.t())?, 0)?;
        (other.over(rows)?.spread() > TOLERANCE)
            .then(|| Scaling::with_rows(q, other, a))
            .transpose()
    }

    /// This solver, or one by QR if the elements of its LU factors have grown so much that solutions
    /// would lose digits to that.
    pub fn stable(self, a: MatRef<'_, T>) -> Result<Self> {
        /// Partial pivoting stays far below this on all but a few kinds of matrix.
        const GROWTH: f64 = 8.0;
        if largest(&self.factors.pivots()?).1 <= GROWTH * self.norm {
            return Ok(self);
        }
        let qr = ThinQr::by_reflections(self.scaling.applied(self.queue(), a)?)?;
        Solver::of_qr(qr.into(), self.scaling)
    }

    /// This solver, ready to refine its solutions if the matrix has units. The scaling only guesses
    /// at them, and the pivots that it leads to may cost the small unknowns their digits.
    pub fn refining(mut self, a: MatRef<'_, T>) -> Result<Self> {
        if self.scaling.spread() > 0 {
            self.scaled = Some(self.scaling.applied(self.queue(), a)?);
        }
        Ok(self)
    }

    pub fn queue(&self) -> &Queue {
        self.factors.queue()
    }

    /// The estimate of the scaled system's reciprocal condition number, in the 1-norm.
    pub fn rcond(&self) -> Result<f64> {
        if let Some(&rcond) = self.rcond.get() {
            return Ok(rcond);
        }
        let solve = |adjoint, x: &mut [T]| self.factors.triangles().solve(self.queue(), adjoint, x);
        let rcond = match self.factors.has_zero_pivot()? {
            true => 0.0,
            false => estimate_rcond(self.factors.shape()[1], self.norm, solve)?,
        };
        Ok(*self.rcond.get_or_init(|| rcond))
    }

    /// The reciprocal condition number below which the matrix counts as singular.
    fn threshold(&self) -> f64 {
        // Reflections leave more rounding in a dependent column than elimination does.
        epsilon::<T>() * if matches!(self.factors, Factors::Qr(_)) { 4.0 } else { 1.0 }
    }

    /// Fails if the matrix is singular to working precision. The first call finds that out.
    fn check_regular(&self) -> Result<()> {
        let is_regular = match self.is_regular.get() {
            Some(&known) => known,
            None => !self.factors.has_zero_pivot()? && self.is_well_enough_conditioned()?,
        };
        if *self.is_regular.get_or_init(|| is_regular) {
            return Ok(());
        }
        let moduli = self.factors.pivots()?.into_iter().map(|pivot| pivot.modulus().into());
        let smallest = moduli.enumerate().min_by(|a: &(_, f64), b| a.1.total_cmp(&b.1));
        Err(error::singular_to_working_precision(smallest.unwrap_or_default().0, self.rcond()?))
    }

    /// One or two solves show that of most matrices, and only the others get the full estimate.
    fn is_well_enough_conditioned(&self) -> Result<bool> {
        let (q, triangles) = (self.queue(), self.factors.triangles());
        let stays_below = |margin, size: f64| size * self.norm * self.threshold() < margin;
        if let Some(&rcond) = self.rcond.get() {
            return Ok(rcond >= self.threshold());
        }
        // The solution is as large as the inverse of a singular matrix, unless the probe is all but
        // orthogonal to its null vector. The chance that it is too small by this factor is about that.
        let (mut z, chance) =
            (probe::<T>(self.factors.shape()[1])?, epsilon::<T>().sqrt().max(1e-6));
        triangles.solve(q, false, &mut z)?;
        if stays_below(chance, one_norm(&z)) {
            return Ok(true);
        }
        // Single precision has no room for that margin. One step of Hager's method needs far less.
        keep_signs(&mut z);
        triangles.solve(q, true, &mut z)?;
        Ok(stays_below(1.0 / 16.0, largest(&z).1) || self.rcond()? >= self.threshold())
    }

    fn check_fit(&self, b: &RawView) -> Result<()> {
        let a = RawView { shape: self.factors.shape(), ..*b };
        check_shape("b", b, [a.rows(), b.cols(), 1], "a", &a)
    }

    /// Scales right-hand sides as the rows are, and into range. Gives what undoes the latter.
    fn scale_right_sides(&self, b: &mut MatMut<'_, T>) -> Result<Powers> {
        if b.is_empty() {
            return Ok(Powers::IDENTITY);
        }
        let (q, rows) = (self.queue(), &self.scaling.rows);
        let fit = fitting::<T>(&peaks(q, rows, (&*b).into())?)?;
        scale(q, rows, b, &fit).and_then(|()| fit.inverse())
    }

    /// The `X` for which `‖A·X − B‖` is least.
    pub fn solve(&self, b: MatRef<'_, T>) -> Result<Matrix<T>> {
        self.check_fit(&b.input())?;
        let mut b = copy_of(self.queue(), "b", b)?;
        self.check_regular()?;
        let undo = self.scale_right_sides(&mut (&mut b).into())?;
        let mut x = match &self.scaled {
            Some(a) => refined(a, &b, |b| self.factors.solve(b))?,
            None => self.factors.solve(b)?,
        };
        scale(self.queue(), &self.scaling.cols, &mut x, &undo).map(|()| x)
    }

    /// [`solve`](Self::solve) for a square matrix. A refusal leaves `b` as it was.
    pub fn solve_in_place(&self, mut b: MatMut<'_, T>) -> Result<()> {
        let q = self.queue();
        self.check_fit(&*q.accept("b", b.input())?)?;
        // Each step would stage any other `b` again, and one that failed would leave it scaled.
        let is_placed = b.is_on_device() == q.accelerator().is_some() && b.input().is_col_major();
        if !is_placed || self.scaled.is_some() || matches!(self.factors, Factors::Qr(_)) {
            return copy(q, &self.solve((&b).into())?, b);
        }
        self.check_regular()?;
        let undo = self.scale_right_sides(&mut b)?;
        self.factors.substitute((&mut b).into())?;
        scale(q, &self.scaling.cols, b, &undo)
    }

    /// `A⁻¹`, for a square matrix.
    pub fn inverse(&self) -> Result<Matrix<T>> {
        self.check_regular()?;
        if let Some(scaled) = &self.scaled {
            return self.solve((&Matrix::identity(self.queue(), scaled.rows())?).into());
        }
        let mut inverse = self.factors.inverse()?;
        scale(self.queue(), &self.scaling.cols, &mut inverse, &self.scaling.rows).map(|()| inverse)
    }

    /// The determinant of a square matrix.
    pub fn determinant(&self) -> Result<Determinant> {
        let Scaling { rows, cols } = &self.scaling;
        let exponents = (0..self.factors.shape()[0]).map(|i| rows.exponent(i) + cols.exponent(i));
        self.factors.determinant(-exponents.map(i64::from).sum::<i64>())
    }
}

fn epsilon<T: Scalar>() -> f64 {
    T::Real::epsilon().into()
}
