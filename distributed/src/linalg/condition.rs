//! Hager and Higham's estimate of the 1-norm of an inverse.
//!
//! ScaLAPACK's own cannot be used: for real types, release 2.2 forgets all but its last trial vector.

use super::survey::{self, Lines, larger};
use crate::matrix::Op;
use crate::{DistMatrix, Grid};
use mathmux::{Real, Result, Scalar};
use mathmux_api::factors::{narrow, widen};

/// A lower bound that is nearly always within a factor of 3. `divide` applies the inverse or its adjoint. The search ends
/// after one round if that finds less than `harmless`.
pub fn inverse_norm<T: Scalar>(
    grid: &Grid,
    order: usize,
    harmless: f64,
    divide: impl Fn(Op, &mut DistMatrix<T>) -> Result<()>,
) -> Result<f64> {
    const MOST_ROUNDS: usize = 5;
    let (n, real) = (order as f64, |value: f64| T::from_real(Real::nearest(value)));
    // Both columns have a norm of at most 1. The second catches the matrices that deceive the first.
    let alternating =
        |i: usize| (1.0 + i as f64 / n) * if i.is_multiple_of(2) { 1.0 } else { -1.0 } / (1.5 * n);
    let mut x = DistMatrix::from_fn(grid, order, 2, |i, j| {
        real(if j == 0 { 1.0 / n } else { alternating(i) })
    })?;
    let mut estimate = 0.0;
    for _ in 0..MOST_ROUNDS {
        divide(Op::Plain, &mut x)?;
        let reached = survey::sums(&x, Lines::Cols)?.into_iter().fold(0.0, larger);
        x = x.resized(order, 1)?;
        x.update(|_, _, value| {
            if value == T::zero() {
                T::one()
            } else {
                narrow(widen(value) / survey::modulus(value))
            }
        });
        divide(Op::Adjoint, &mut x)?;
        // Each of these is a bound on the norm of one column of the inverse.
        let bounds = survey::sums(&x, Lines::Rows)?;
        let (column, promised) = bounds
            .into_iter()
            .enumerate()
            .max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
            .unwrap_or_default();
        estimate = larger(estimate, larger(reached, promised));
        if !estimate.is_finite() || estimate < harmless || promised <= 1.01 * reached {
            break;
        }
        x.update(|i, _, _| real(f64::from(i == column)));
    }
    Ok(estimate)
}
