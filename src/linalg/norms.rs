//! Matrix norms.

use super::{copy_of, moduli, svdvals};
use crate::{MatRef, Matrix, Queue, Real, Result, Scalar, VecMut, blas, elementwise};
use mathmux_api::factors::balancing_factor;
use num_traits::{Float, Zero};

/// A norm of a matrix. A vector counts as one column, so its `One`, `Two` and `Infinity` are the
/// usual ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Norm {
    /// The root of the sum of the squared magnitudes.
    Frobenius,
    /// The largest sum of magnitudes of a column.
    One,
    /// The largest singular value.
    Two,
    /// The largest sum of magnitudes of a row.
    Infinity,
    /// The largest magnitude.
    Max,
    /// The sum of the singular values.
    Nuclear,
}

/// A norm of `a`, which is zero if that is empty.
///
/// Sums are carried in double precision, and the result overflows only if its true value does.
///
/// ```
/// use mathmux::linalg::{self, Norm};
///
/// assert_eq!(linalg::norm(&mathmux::Queue::new()?, Norm::One, &[3.0, -4.0])?, 7.0);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// For `Two` and `Nuclear`, those of [`svd`](super::svd). The others are NaN if an element is.
pub fn norm<'a, T: Scalar>(q: &Queue, norm: Norm, a: impl Into<MatRef<'a, T>>) -> Result<T::Real> {
    let a = a.into();
    q.entry_point("norm", || {
        if q.accept("a", a.input())?.is_empty() {
            return Ok(T::Real::zero());
        }
        // From here up, nothing that underflowed on the way can matter.
        let least = (T::Real::min_positive_value() / T::Real::epsilon()).sqrt();
        let value = unscaled(q, norm, a)?;
        if value.is_nan() || value.is_finite() && value >= least {
            return Ok(value);
        }
        let largest = unscaled(q, Norm::Max, a)?;
        if largest.is_zero() || largest.is_infinite() {
            return Ok(largest);
        }
        let factor = T::Real::nearest(balancing_factor(largest.into(), 0, T::TYPE));
        let mut scaled = copy_of(q, "a", a)?;
        let elements = scaled.output().reshaped([a.rows() * a.cols(), 1, 1]);
        blas::scal_real(q, factor, VecMut::new(elements))?;
        Ok(unscaled(q, norm, (&scaled).into())? / factor)
    })
}

/// A norm by its definition, for a matrix that is not empty.
fn unscaled<T: Scalar>(q: &Queue, norm: Norm, a: MatRef<'_, T>) -> Result<T::Real> {
    let largest_sum = |rows: usize, cols: usize| {
        let mut sums = Matrix::<T::Real>::zeros(q, rows, cols)?;
        elementwise::sum_into(q, &moduli(q, a)?, &mut sums)?;
        elementwise::largest(q, &sums)
    };
    match norm {
        // The copy gives every layout the same order of summation.
        Norm::Frobenius => elementwise::sum_of_squares(q, &copy_of(q, "a", a)?).map(Float::sqrt),
        Norm::One => largest_sum(1, a.cols()),
        Norm::Two => Ok(svdvals(q, a)?.to_vec()?[0]),
        Norm::Infinity => largest_sum(a.rows(), 1),
        Norm::Max => elementwise::largest(q, &moduli(q, a)?),
        Norm::Nuclear => elementwise::sum(q, &svdvals(q, a)?),
    }
}
