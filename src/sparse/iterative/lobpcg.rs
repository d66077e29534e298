//! LOBPCG, by Knyazev.
//!
//! Each step takes the Ritz vectors of the span of the iterates `X`, their preconditioned residuals `W` and the last
//! changes `P`. That basis is made orthonormal by small eigenproblems, as Stathopoulos and Wu do. A direction that it
//! has lost becomes a column of zeros, so that no shape depends on a number that only the device knows.

use super::driver::{Counter, check_finite, number, read_reals};
use super::{Eigenvalues, Iterative, Progress, Which};
use crate::elementwise::{self as ew, Expression, InPlace};
use crate::lapack::{self, EigenOptions};
use crate::sparse::Operator;
use crate::{
    MatMut, MatRef, Matrix, Queue, Real, Result, Scalar, Uplo, Vector, blas, copy, linalg, rng,
};
use mathmux_api::ensure;

pub(super) fn run<T: Scalar>(
    options: &mut Iterative<T>,
    q: &Queue,
    which: Which,
    a: &dyn Operator<T>,
    mut x: MatMut<T>,
) -> Result<Eigenvalues<T::Real>> {
    let (n, k) = (x.rows(), x.cols());
    ensure!(
        a.shape() == (n, n) && k <= n,
        Shape,
        "`a` is {:?}, and `x` is {n}×{k}, which needs its rows and no more columns",
        a.shape()
    );
    q.accept("x", x.input())?;
    let mut counter = Counter::new(options, q, n)?;
    if k == 0 {
        return Ok(Eigenvalues {
            values: Vec::new(),
            progress: Progress { iterations: 0, residual: 0.0 },
        });
    }
    check_finite(q, "x", (&x).into())?;
    let mut search = Search::new(q, which, a, (&x).into())?;
    let (rtol, atol, preconditioner) =
        (counter.options.rtol, counter.options.atol, counter.options.preconditioner);
    let (mut least, mut last_gain) = (f64::INFINITY, 0);
    // For each step the largest residual as a share of the scale, and the scale.
    let mut history = Vector::<T::Real>::zeros(q, 2 * counter.next_steps().max(1))?;
    loop {
        let steps = counter.next_steps();
        for step in 0..steps {
            search.step(preconditioner, history.slice_mut(2 * step..2 * step + 2)?.into())?;
        }
        let mut seems_done = false;
        for step in read_reals(&history)?.chunks(2).take(steps) {
            let residual = step[0] * step[1];
            counter.count(residual);
            seems_done = residual.is_nan() || residual <= f64::max(rtol * step[1], atol);
            if residual < least {
                (least, last_gain) = (residual, counter.iterations);
            }
        }
        let has_stalled = counter.iterations - last_gain > (counter.iterations / 2).max(200);
        let is_over = has_stalled || counter.next_steps() == 0;
        if seems_done || is_over {
            search.measure_anew(history.slice_mut(..2)?.into())?;
            let found = read_reals(&history)?;
            let (residual, tolerance) = (found[0] * found[1], f64::max(rtol * found[1], atol));
            if residual <= tolerance || is_over || residual.is_nan() {
                check_finite(q, "a·x", search.images.block(.., ..k)?)?;
                copy(q, search.basis.block(.., ..k)?, &mut x)?;
                let (values, progress) = (
                    search.values.to_vec()?,
                    Progress { iterations: counter.iterations, residual },
                );
                let failure =
                    || counter.failure("the residual has stopped falling", residual, tolerance);
                return (residual <= tolerance)
                    .then_some(Eigenvalues { values, progress })
                    .ok_or_else(failure);
            }
        }
    }
}

struct Search<'a, T: Scalar> {
    q: &'a Queue,
    a: &'a dyn Operator<T>,
    /// It is −1 for the largest eigenvalues, which are then the smallest.
    sign: f64,
    /// `[X W P]`, and `A` times that.
    basis: Matrix<T>,
    images: Matrix<T>,
    /// The Ritz values of `X`.
    values: Vector<T::Real>,
    /// The largest element that a projection of `A` has had.
    scale: Vector<T::Real>,
}

/// `a·b` in new memory.
fn product<T: Scalar>(q: &Queue, a: MatRef<T>, b: MatRef<T>) -> Result<Matrix<T>> {
    let mut c = Matrix::zeros(q, a.rows(), b.cols())?;
    blas::gemm(q, T::one(), a, b, T::zero(), &mut c).map(|()| c)
}

/// Overwrites a small Hermitian matrix with its eigenvectors, and gives the values. A failure shows in the residuals.
fn diagonalize<T: Scalar>(q: &Queue, a: &mut Matrix<T>) -> Result<Vector<T::Real>> {
    let mut values = Vector::zeros(q, a.rows())?;
    lapack::heevd_batch(q, Uplo::Lower, a, &mut values, &EigenOptions::new()).map(|_| values)
}

impl<'a, T: Scalar> Search<'a, T> {
    /// `X` starts random, which gives it full rank, and the guesses take the place of `P`.
    fn new(q: &'a Queue, which: Which, a: &'a dyn Operator<T>, guesses: MatRef<T>) -> Result<Self> {
        let (n, k) = (guesses.rows(), guesses.cols());
        let (mut random, mut basis) = (Matrix::<T>::zeros(q, n, k)?, Matrix::zeros(q, n, 3 * k)?);
        rng::fill::<T>(
            q,
            &mut rng::Philox4x32::new(0),
            &rng::Normal::new(num_traits::zero(), num_traits::one())?,
            &mut random,
        )?;
        copy(q, &linalg::Qr::new(q, &random)?.q()?, basis.block_mut(.., ..k)?)?;
        copy(q, guesses, basis.block_mut(.., 2 * k..)?)?;
        let sign = if which == Which::Smallest { 1.0 } else { -1.0 };
        let (images, values, scale) =
            (Matrix::zeros(q, n, 3 * k)?, Vector::zeros(q, k)?, Vector::zeros(q, 1)?);
        let mut search = Search { q, a, sign, basis, images, values, scale };
        a.apply(q, search.basis.block(.., ..k)?, search.images.block_mut(.., ..k)?)?;
        search.rotate().map(|()| search)
    }

    /// Makes `[W P]` orthonormal and orthogonal to `X`. It gives 1 for each column that is lost.
    fn orthonormalize(&mut self) -> Result<Vector<T::Real>> {
        let (q, k) = (self.q, self.values.len());
        let (x, mut z) = self.basis.split_at_col_mut(k)?;
        let mut of_column = Vector::<T::Real>::zeros(q, 2 * k)?;
        // By the largest element first, so that the squares stay in range.
        ew::largest_into(q, z.abs(), of_column.t_mut())?;
        ew::div_or_zero(q, InPlace, of_column.t().cast::<T>(), &mut z)?;
        ew::sum_of_squares_into(q, &z, of_column.t_mut())?;
        ew::div_or_zero(q, InPlace, of_column.t().sqrt().cast::<T>(), &mut z)?;
        // The first round leaves lengths near 1, unless a direction was nothing but rounding.
        for least in [100.0 * <T::Real as num_traits::Float>::epsilon().into(), 0.25] {
            blas::gemm(q, -T::one(), &x, &product(q, x.h(), (&z).into())?, T::one(), &mut z)?;
            let (mut axes, least) =
                (product(q, z.h(), (&z).into())?, [<T::Real as Real>::nearest(least)]);
            let squares = diagonalize(q, &mut axes)?;
            let lengths = (&squares * squares.greater(&least)).abs().sqrt();
            ew::eval(q, lengths, &mut of_column)?;
            ew::div_or_zero(q, InPlace, of_column.t().cast::<T>(), &mut axes)?;
            copy(q, &product(q, (&z).into(), (&axes).into())?, &mut z)?;
        }
        ew::equal(q, InPlace, &[num_traits::zero::<T::Real>()], &mut of_column).map(|()| of_column)
    }

    /// The Rayleigh–Ritz step: `X` becomes the best vectors of the span, and `P` their part outside the old `X`.
    fn rotate(&mut self) -> Result<()> {
        let (q, k, is_lost) = (self.q, self.values.len(), self.orthonormalize()?);
        self.a.apply(q, self.basis.block(.., k..)?, self.images.block_mut(.., k..)?)?;
        let (mut projection, mut size) =
            (product(q, self.basis.h(), (&self.images).into())?, Vector::<T::Real>::zeros(q, 1)?);
        ew::largest_into(q, projection.abs(), &mut size)?;
        ew::max(q, InPlace, &size, &mut self.scale)?;
        // In these units no eigenvalue reaches twice the order, which therefore keeps a lost column out of the choice.
        ew::div_or_zero(q, InPlace * &number::<T>(self.sign), size.cast::<T>(), &mut projection)?;
        let lost = projection.block_mut(k.., k..)?.diagonal_mut();
        ew::mul_add(q, is_lost.cast::<T>(), &number::<T>(6.0 * k as f64), InPlace, lost)?;
        diagonalize(q, &mut projection)?;

        let best = projection.block(.., ..k)?;
        let change = product(q, self.basis.block(.., k..)?, best.block(k.., ..)?)?;
        for both in [&mut self.basis, &mut self.images] {
            copy(q, &product(q, (&*both).into(), best)?, both.block_mut(.., ..k)?)?;
        }
        copy(q, &change, self.basis.block_mut(.., 2 * k..)?)
    }

    /// Sets the Ritz values, and gives the residuals. `report` gets the largest as a share of the scale, and the scale.
    fn residuals(&mut self, mut report: MatMut<T::Real>) -> Result<Matrix<T>> {
        let (q, k) = (self.q, self.values.len());
        let (x, ax) = (self.basis.block(.., ..k)?, self.images.block(.., ..k)?);
        let (mut residuals, mut squares) =
            (Matrix::zeros(q, x.rows(), k)?, Vector::<T::Real>::zeros(q, k)?);
        ew::sum_into(q, (x.conj() * ax).real(), self.values.t_mut())?;
        ew::div_or_zero(
            q,
            ax - x * self.values.t().cast::<T>(),
            self.scale.cast::<T>(),
            &mut residuals,
        )?;
        ew::sum_of_squares_into(q, &residuals, squares.t_mut())?;
        ew::largest_into(q, squares.sqrt(), report.reborrow().block_mut(..1, ..)?)?;
        copy(q, &self.scale, report.block_mut(1.., ..)?).map(|()| residuals)
    }

    /// It reports the residuals that it starts from.
    fn step(
        &mut self,
        preconditioner: Option<&dyn Operator<T>>,
        report: MatMut<T::Real>,
    ) -> Result<()> {
        let (residuals, k) = (self.residuals(report)?, self.values.len());
        let mut w = self.basis.block_mut(.., k..2 * k)?;
        match preconditioner {
            Some(preconditioner) => preconditioner.apply(self.q, (&residuals).into(), w)?,
            None => copy(self.q, &residuals, &mut w)?,
        }
        self.rotate()
    }

    /// Reports the residuals with a new product, since the old one has only been updated.
    fn measure_anew(&mut self, report: MatMut<T::Real>) -> Result<()> {
        let (q, k) = (self.q, self.values.len());
        let (mut x, mut squares) =
            (self.basis.block_mut(.., ..k)?, Vector::<T::Real>::zeros(q, k)?);
        ew::sum_of_squares_into(q, &x, squares.t_mut())?;
        ew::div(q, InPlace, squares.t().sqrt().cast::<T>(), &mut x)?;
        self.a.apply(q, (&x).into(), self.images.block_mut(.., ..k)?)?;
        self.residuals(report).map(drop)
    }
}
