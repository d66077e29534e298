//! Iterative refinement in working precision, which makes each equation hold to its own rounding.

use super::equilibration::Scaling;
use super::powers::{Powers, peaks, scale};
use super::{moduli, times};
use crate::elementwise::{self, InPlace};
use crate::{Matrix, Result, Scalar, blas, lapack};
use num_traits::Float;

/// The `X` of `A·X = B`, from a `solve` that may be accurate only in the norm.
pub fn refined<T: Scalar>(
    a: &Matrix<T>,
    b: &Matrix<T>,
    solve: impl Fn(Matrix<T>) -> Result<Matrix<T>>,
) -> Result<Matrix<T>> {
    /// Each gains about as many digits as the type has, and the range has twenty times that.
    const MOST_FACTORIZATIONS: usize = 20;
    if b.is_empty() {
        return b.try_clone();
    }
    let (q, system) = (a.queue(), System { a, a_moduli: moduli(a.queue(), a)?, b });
    let is_poor = |error: f64| error > 64.0 * system.rounding();
    let first = system.refine(solve)?;
    if !is_poor(first.error) {
        return Ok(first.x);
    }
    // Pivots that suit other units are beyond refinement. Skeel's scaling, which gives the terms of
    // each equation like sizes, suits this solution.
    let (mut sizes, mut best) = (first.term_sizes.try_clone()?, first);
    for _ in 0..MOST_FACTORIZATIONS {
        let rows = Powers::equalizing::<T>(&peaks(q, &Powers::IDENTITY, sizes.t())?, 0)?;
        let scaling = Scaling::with_rows(q, rows, a.into())?;
        let mut lu = scaling.applied(q, a.into())?;
        let pivots = lapack::getrf(q, &mut lu)?;
        if pivots.first_zero().is_some() {
            break;
        }
        let next = system.refine(|mut x| {
            scale(q, &scaling.rows, &mut x, &Powers::IDENTITY)?;
            lapack::getrs(q, &lu, &pivots, &mut x)?;
            scale(q, &scaling.cols, &mut x, &Powers::IDENTITY).map(|()| x)
        })?;
        let before = std::mem::replace(&mut sizes, next.term_sizes.try_clone()?);
        let [old, new] = [&before, &sizes].map(|sizes| peaks(q, &Powers::IDENTITY, sizes.t()));
        let is_last = !is_poor(next.error) || old? == new?;
        if next.error < best.error {
            best = next;
        }
        if is_last {
            break;
        }
    }
    Ok(best.x)
}

struct System<'a, T: Scalar> {
    a: &'a Matrix<T>,
    a_moduli: Matrix<T::Real>,
    b: &'a Matrix<T>,
}

struct Solution<T: Scalar> {
    x: Matrix<T>,
    /// `|A|·|X| + |B|`
    term_sizes: Matrix<T::Real>,
    /// The componentwise backward error of the equations whose right-hand side is not zero. That of
    /// the others stays near 1 if their unknowns are zero.
    error: f64,
}

impl<T: Scalar> System<'_, T> {
    /// The backward error that the rounding of the residual alone would come to.
    fn rounding(&self) -> f64 {
        (self.a.cols() as f64).sqrt().max(4.0) * T::Real::epsilon().into()
    }

    fn refine(&self, solve: impl Fn(Matrix<T>) -> Result<Matrix<T>>) -> Result<Solution<T>> {
        const MOST_STEPS: usize = 5;
        let (q, b_moduli, enough) =
            (self.a.queue(), moduli(self.a.queue(), self.b)?, self.rounding());
        let (mut x, mut last_error, mut steps) = (solve(self.b.try_clone()?)?, f64::INFINITY, 0);
        loop {
            let mut residual = self.b.try_clone()?;
            blas::gemm(q, -T::one(), self.a, &x, T::one(), &mut residual)?;
            let (mut term_sizes, mut errors) =
                (times(q, &self.a_moduli, &moduli(q, &x)?)?, moduli(q, &residual)?);
            elementwise::add(q, &b_moduli, InPlace, &mut term_sizes)?;
            elementwise::div_or_zero(q, InPlace, &term_sizes, &mut errors)?;
            let mut error: f64 = elementwise::largest(q, &errors)?.into();
            // It also stays near 1 while an unknown has no digit yet.
            let has_stalled = steps > 1 && error > last_error / 2.0;
            if error <= enough || has_stalled || error.is_nan() || steps == MOST_STEPS {
                if error > enough {
                    elementwise::select(q, &b_moduli, InPlace, &[T::Real::default()], &mut errors)?;
                    error = elementwise::largest(q, &errors)?.into();
                }
                return Ok(Solution { x, term_sizes, error });
            }
            elementwise::add(q, &solve(residual)?, InPlace, &mut x)?;
            (last_error, steps) = (error, steps + 1);
        }
    }
}
