//! Iterative refinement in working precision, which gives the small unknowns their own digits.

use super::solver::epsilon;
use super::survey::modulus;
use crate::{DistMatrix, calls};
use mathmux::{Result, Scalar};

/// The `X` of `A·X = B`, from a `solve` that may be accurate only in the norm.
pub fn refined<T: Scalar>(
    a: &DistMatrix<T>,
    b: &DistMatrix<T>,
    solve: impl Fn(DistMatrix<T>) -> Result<DistMatrix<T>>,
) -> Result<DistMatrix<T>> {
    const MOST_STEPS: usize = 5;
    let (mut x, mut last_change) = (solve(b.try_clone()?)?, f64::INFINITY);
    for step in 0..MOST_STEPS {
        let mut residual = b.try_clone()?;
        calls::gemm(-T::one(), a.into(), (&x).into(), T::one(), &mut residual)?;
        let (correction, mut change) = (solve(residual)?, 0.0);
        for (value, &more) in x.share.iter_mut().zip(&correction.share) {
            *value += more;
            // This passes over the NaN of a zero that stays.
            change = f64::max(change, modulus(more) / modulus(*value));
        }
        let change = a.grid().team().largest(change);
        // It stays near 1 while an unknown has no digit yet, so the first steps are not judged.
        if change <= 64.0 * epsilon::<T>() || step > 1 && change > last_change / 2.0 {
            break;
        }
        last_change = change;
    }
    Ok(x)
}
