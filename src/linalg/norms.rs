//! Matrix norms.

use super::{copy_of, svdvals};
use crate::{MatRef, Matrix, Queue, Result, Scalar, VecRef, Vector, blas};
use mathmux_api::calls::Modulus;
use num_traits::{One, Zero};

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
    q.routine("norm", || {
        let (x, zero, one) = (q.accept("a", a.raw)?, T::Real::zero(), T::Real::one());
        match norm {
            _ if a.is_empty() => return Ok(zero),
            Norm::Frobenius => return blas::nrm2(q, elements(&copy_of(q, "a", a)?)),
            Norm::Two => return Ok(svdvals(q, a)?.to_vec()?[0]),
            Norm::Nuclear => return blas::asum(q, &svdvals(q, a)?),
            Norm::One | Norm::Infinity | Norm::Max => {}
        }
        // SAFETY: the input is accepted, and the output is new and of its shape.
        let moduli = Matrix::build(q, x.shape, |_, y| unsafe { q.run(Modulus { x, y }) })?;
        if norm == Norm::Max {
            return largest(q, elements(&moduli));
        }
        let rows = if norm == Norm::One { moduli.t() } else { (&moduli).into() };
        let mut sums = Vector::zeros(q, rows.rows())?;
        blas::gemv(q, one, rows, &Vector::full(q, rows.cols(), one)?, zero, &mut sums)?;
        largest(q, (&sums).into())
    })
}

fn elements<T: Scalar>(a: &Matrix<T>) -> VecRef<'_, T> {
    VecRef::new(a.raw.map(|view| mathmux_api::View { shape: [view.len(), 1, 1], ..view }))
}

/// The first NaN or the largest, of values that are not negative.
fn largest<R: crate::Real>(q: &Queue, values: VecRef<'_, R>) -> Result<R> {
    let mut largest = [R::zero()];
    if let Some(at) = blas::iamax(q, values)? {
        crate::copy(q, values.slice(at..=at)?, &mut largest)?;
    }
    Ok(largest[0])
}
