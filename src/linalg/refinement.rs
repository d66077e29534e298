//! Iterative refinement in working precision, which makes each equation hold to its own rounding.

use super::times;
use crate::elementwise::{self, InPlace};
use crate::{Matrix, Result, Scalar, blas};
use num_traits::Float;

/// The `X` of `A·X = B`, from a `solve` that may be accurate only in the norm.
pub fn refined<T: Scalar>(
    a: &Matrix<T>,
    b: &Matrix<T>,
    solve: impl Fn(Matrix<T>) -> Result<Matrix<T>>,
) -> Result<Matrix<T>> {
    const MOST_STEPS: usize = 5;
    if b.is_empty() {
        return b.try_clone();
    }
    let (q, a_moduli) = (a.queue(), moduli(a)?);
    // What the rounding of the residual alone would come to.
    let enough = (a.cols() as f64).sqrt().max(4.0) * T::Real::epsilon().into();
    let (mut x, mut last_error) = (solve(b.try_clone()?)?, f64::INFINITY);
    for step in 0..MOST_STEPS {
        let mut residual = b.try_clone()?;
        blas::gemm(q, -T::one(), a, &x, T::one(), &mut residual)?;
        // The componentwise backward error is the largest of |residual| / (|A|·|X|).
        let mut errors = times(q, &a_moduli, &moduli(&x)?)?;
        elementwise::div_or_zero(q, &moduli(&residual)?, InPlace, &mut errors)?;
        let error: f64 = elementwise::largest(q, &errors)?.into();
        // It stays near 1 while an unknown has no digit yet, and for good where unknowns are zero.
        let has_stalled = step > 1 && error > last_error / 2.0;
        if error <= enough || has_stalled || error.is_nan() {
            break;
        }
        elementwise::add(q, &solve(residual)?, InPlace, &mut x)?;
        last_error = error;
    }
    Ok(x)
}

fn moduli<T: Scalar>(a: &Matrix<T>) -> Result<Matrix<T::Real>> {
    let mut moduli = Matrix::zeros(a.queue(), a.rows(), a.cols())?;
    elementwise::abs(a.queue(), a, &mut moduli).map(|()| moduli)
}
