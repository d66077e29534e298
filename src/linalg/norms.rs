//! Matrix norms.

use super::{bring_into_range, copy_of, inv, moduli, svdvals};
use crate::{ErrorKind, MatRef, Matrix, Queue, Real, Result, Scalar, VecMut, blas, elementwise};
use mathmux_api::ensure;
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

/// The condition number `‖A‖·‖A⁻¹‖`, which is infinite for a singular matrix.
///
/// For `Two`, NumPy's default, it is the ratio of the largest singular value to the smallest, and `a` may have
/// any shape. Rounding then makes it about 1/ε for most singular matrices. For an estimate that costs less, see
/// [`Lu::rcond`](super::Lu::rcond).
///
/// ```
/// use mathmux::linalg::{self, Norm};
///
/// let a = mathmux::MatRef::row_major(&[1.0, 2.0, 0.0, 1.0], 2, 2)?;
/// assert_eq!(linalg::cond(&mathmux::Queue::new()?, Norm::One, a)?, 9.0);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`NotFinite`](ErrorKind::NotFinite) if `a` is not. [`Shape`](ErrorKind::Shape) if it is empty, or for another
/// norm than `Two` is not square.
pub fn cond<'a, T: Scalar>(q: &Queue, norm: Norm, a: impl Into<MatRef<'a, T>>) -> Result<T::Real> {
    let a = a.into();
    q.entry_point("cond", || {
        let mut a = copy_of(q, "a", a)?;
        ensure!(!a.is_empty(), Shape, "`a` is empty, and has no condition number");
        bring_into_range("a", &mut a)?;
        let number = match norm {
            Norm::Two => {
                svdvals(q, &a)?.to_vec().map(|values| values[0] / values[values.len() - 1])?
            }
            _ => match inv(q, &a) {
                Err(error) if matches!(error.kind(), ErrorKind::Singular { .. }) => {
                    T::Real::infinity()
                }
                inverse => self::norm(q, norm, &a)? * self::norm(q, norm, &inverse?)?,
            },
        };
        Ok(if number.is_nan() { T::Real::infinity() } else { number })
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
