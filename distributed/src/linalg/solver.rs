//! Solving with the factors of a scaled matrix.

use super::condition::inverse_norm;
use super::refinement::refined;
use super::scaling::{Powers, Scaling};
use super::survey::{self, Lines};
use crate::matrix::Op;
use crate::{DistMatrix, DistRef, Grid, calls};
use mathmux::{Diag, Real, Result, Scalar, Side, Uplo, c64};
use mathmux_api::factors::{Determinant, widen};
use mathmux_api::{ensure, error};
use num_traits::Float;
use std::cell::{Cell, RefCell};

/// What a matrix holds the factors of, with the 1-norm from before it was factored.
#[derive(Clone, Copy, Debug)]
pub enum Factored {
    Lu(f64),
    Cholesky(f64),
    Qr,
}

pub struct Solver<T: Scalar> {
    grid: Grid,
    shape: [usize; 2],
    kind: Factored,
    /// ScaLAPACK writes to reflectors while it applies them.
    pub factors: RefCell<DistMatrix<T>>,
    pivots: Vec<i32>,
    pub tau: Vec<T>,
    pub scaling: Scaling,
    /// The scaled matrix, if solutions are refined against it.
    pub scaled: Option<DistMatrix<T>>,
    /// A reciprocal condition number that has been found good enough.
    passed: Cell<f64>,
}

fn is_empty<T: Scalar>(a: &DistMatrix<T>) -> bool {
    a.rows() == 0 || a.cols() == 0
}

impl<T: Scalar> Solver<T> {
    pub fn new(kind: Factored, factors: DistMatrix<T>, scaling: Scaling) -> Self {
        let (grid, shape) = (factors.grid().clone(), [factors.rows(), factors.cols()]);
        Solver {
            grid,
            shape,
            kind,
            factors: factors.into(),
            pivots: Vec::new(),
            tau: Vec::new(),
            scaling,
            scaled: None,
            passed: Cell::new(0.0),
        }
    }

    /// Factors a matrix that has been scaled, and has this 1-norm.
    pub fn lu(mut a: DistMatrix<T>, norm: f64, scaling: Scaling) -> Result<Self> {
        let pivots = if is_empty(&a) { Vec::new() } else { calls::getrf(&mut a)? };
        Ok(Solver { pivots, ..Solver::new(Factored::Lu(norm), a, scaling) })
    }

    /// Factors a matrix that has been scaled.
    pub fn qr(mut a: DistMatrix<T>, scaling: Scaling) -> Result<Self> {
        let tau = if is_empty(&a) { Vec::new() } else { calls::geqrf(&mut a)? };
        Ok(Solver { tau, ..Solver::new(Factored::Qr, a, scaling) })
    }

    /// Scales the columns of a finite matrix, and factors it.
    pub fn qr_by_columns(a: DistMatrix<T>) -> Result<Self> {
        let scaling = Scaling {
            rows: Powers::default(),
            cols: Powers::equalizing(&a, Lines::Cols, Powers::NONE)?,
        };
        Solver::qr(scaling.applied(a), scaling)
    }

    /// Whether LU's factors have outgrown those of an ordinary matrix, whose `U` stays within a few times its norm.
    pub fn has_grown(&self) -> bool {
        let is_ordinary = |norm: f64| survey::upper_peak(&self.factors.borrow()) <= 16.0 * norm;
        matches!(self.kind, Factored::Lu(norm) if !is_ordinary(norm))
    }

    /// Runs a method that has no arguments.
    pub fn routine<V>(&self, name: &str, body: impl FnOnce() -> Result<V>) -> Result<V> {
        self.grid.routine(name, (self.shape, &self.grid), || Ok(()), body)
    }

    /// Overwrites `x` with `M⁻¹·x` or `M⁻ᴴ·x`, where `M` is the scaled matrix, or for QR its `R`.
    pub fn divide(&self, op: Op, x: &mut DistMatrix<T>) -> Result<()> {
        let factors = &*self.factors.borrow();
        let substitute = |stored, op, x: &mut _| {
            calls::trsm(
                Side::Left,
                stored,
                Diag::NonUnit,
                T::one(),
                DistRef { matrix: factors, op },
                x,
            )
        };
        match self.kind {
            Factored::Lu(_) => calls::getrs(op, factors, &self.pivots, x),
            Factored::Cholesky(_) => [Op::Plain, Op::Adjoint]
                .into_iter()
                .try_for_each(|op| substitute(Uplo::Lower, op, x)),
            Factored::Qr => substitute(Uplo::Upper, op, x),
        }
    }

    /// The reciprocal condition number, estimated only roughly if it is above `enough`.
    pub fn estimate(&self, enough: f64) -> Result<f64> {
        let [rows, cols] = self.shape;
        ensure!(rows >= cols, Shape, "`a` is {rows}×{cols}, and may not be wide; `lstsq` takes it");
        if cols == 0 {
            return Ok(1.0);
        }
        let norm = match self.kind {
            Factored::Lu(norm) | Factored::Cholesky(norm) => norm,
            Factored::Qr => survey::upper_norm(&self.factors.borrow())?,
        };
        let of_inverse =
            inverse_norm(&self.grid, cols, (norm * enough).recip(), |op, x| self.divide(op, x))?;
        // A zero pivot gives infinity or NaN.
        Ok(if of_inverse.is_finite() { (norm * of_inverse).recip() } else { 0.0 })
    }

    pub fn rcond(&self, name: &str) -> Result<T::Real> {
        self.routine(name, || self.estimate(f64::INFINITY).map(Real::nearest))
    }

    /// Fails if the reciprocal condition number is below so many ε.
    pub fn check_regular(&self, epsilons: f64) -> Result<()> {
        let least = epsilons * epsilon::<T>();
        let rcond = if self.passed.get() >= least {
            self.passed.get()
        } else {
            self.estimate(1024.0 * least)?
        };
        if rcond >= least {
            self.passed.set(rcond);
            return Ok(());
        }
        let pivots = survey::diagonal(&self.factors.borrow(), survey::modulus)?;
        let (index, _) =
            pivots.into_iter().enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        let cause = format_args!(
            " to working precision: once scaled, its reciprocal condition number is about {rcond:.1e}, and pivot {index} is its smallest"
        );
        Err(error::singular_because(index, cause))
    }

    /// The method of this name that solves for `b`.
    pub fn solve_as(&self, name: &str, b: DistRef<'_, T>) -> Result<DistMatrix<T>> {
        self.grid.routine(
            name,
            (self.shape, b),
            || b.check("b", &self.grid, [self.shape[0], b.cols()]),
            || self.solve(b.to_matrix()?),
        )
    }

    /// The `X` for which `‖A·X − B‖` is least.
    pub fn solve(&self, b: DistMatrix<T>) -> Result<DistMatrix<T>> {
        self.check_regular(if matches!(self.kind, Factored::Qr) { 4.0 } else { 1.0 })?;
        let cols = self.shape[1];
        if cols == 0 || b.cols() == 0 {
            return b.resized(cols, b.cols());
        }
        let solve = |mut x: DistMatrix<T>| {
            if let Factored::Qr = self.kind {
                calls::unmqr(Op::Adjoint, &mut self.factors.borrow_mut(), &self.tau, &mut x)?;
                x = x.resized(cols, x.cols())?;
            }
            self.divide(Op::Plain, &mut x).map(|()| x)
        };
        self.scaling.solve(b, |b| match &self.scaled {
            Some(a) => refined(a, &b, solve),
            None => solve(b),
        })
    }

    /// The method of this name that inverts a square matrix.
    pub fn inverse(&self, name: &str) -> Result<DistMatrix<T>> {
        let (order, identity) = (self.shape[0], |i, j| if i == j { T::one() } else { T::zero() });
        self.routine(name, || self.solve(DistMatrix::from_fn(&self.grid, order, order, identity)?))
    }

    /// The determinant of a square matrix that is factored by LU or QR.
    pub fn determinant(&self) -> Result<Determinant> {
        let factors = &*self.factors.borrow();
        // Each pivot takes the determinant of its step's exchange or reflector.
        let signed = |i: usize, j: usize, pivot: T| match self.kind {
            Factored::Qr if !self.tau[j].is_zero() => {
                -widen(pivot) * (widen(self.tau[j]) / widen(self.tau[j]).conj())
            }
            Factored::Lu(_) if self.pivots[i] as usize != factors.layout.rows.global(i) + 1 => {
                -widen(pivot)
            }
            _ => widen(pivot),
        };
        let re = survey::diagonal_by_place(factors, |i, j, pivot| signed(i, j, pivot).re)?;
        let im = survey::diagonal_by_place(factors, |i, j, pivot| signed(i, j, pivot).im)?;
        let exponent = -self.scaling.rows.total() - self.scaling.cols.total();
        let pivots = re.into_iter().zip(im).map(|(re, im)| c64::new(re, im));
        Ok(pivots.fold(Determinant { mantissa: c64::ONE, exponent }, Determinant::times))
    }

    /// The shortest `X` with `Aᴴ·X = B`, from a regular QR factorization.
    pub fn solve_adjoint(&self, b: DistMatrix<T>) -> Result<DistMatrix<T>> {
        let rows = self.shape[0];
        if is_empty(&b) {
            return b.resized(rows, b.cols());
        }
        Scaling { rows: self.scaling.cols.clone(), cols: Powers::default() }.solve(b, |mut y| {
            self.divide(Op::Adjoint, &mut y)?;
            let mut x = y.resized(rows, y.cols())?;
            calls::unmqr(Op::Plain, &mut self.factors.borrow_mut(), &self.tau, &mut x).map(|()| x)
        })
    }
}

pub fn epsilon<T: Scalar>() -> f64 {
    T::Real::epsilon().into()
}

impl<T: Scalar> std::fmt::Debug for Solver<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the factors of {:?}", self.factors.borrow())
    }
}
