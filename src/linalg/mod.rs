//! Linear algebra that leaves its inputs alone and returns owned results.
//!
//! | to | call |
//! |---|---|
//! | solve a system | [`solve`], or [`lstsq`] for any shape and rank |
//! | solve several with one matrix | [`Lu`], [`Cholesky`], [`Qr`] |
//! | invert | [`inv`], [`pinv`] |
//! | measure | [`det`], [`slogdet`], [`norm`] |
//! | decompose | [`eigh`] and its [builder](Eigh::builder), [`eig`], [`svd`] |
//!
//! ```
//! use mathmux::{MatRef, Queue, Uplo, linalg};
//!
//! let q = Queue::new()?;
//! let covariance = MatRef::row_major(&[4.0, 2.0, 2.0, 3.0], 2, 2)?;
//! let cholesky = linalg::Cholesky::new(&q, Uplo::Lower, covariance)?;
//! let weights = cholesky.solve(&[10.0, 11.0])?.to_vec()?;
//! assert!(f64::abs(weights[1] - 3.0) + f64::abs(cholesky.log_det()? - 8_f64.ln()) < 1e-14);
//! # Ok::<(), mathmux::Error>(())
//! ```
//!
//! The [errors that every routine has](crate#errors) are not repeated here.

mod factors;
mod least_squares;
mod norms;
mod spectra;

use crate::lapack::{self, check_system};
use crate::route::assign;
use crate::{MatRef, Matrix, Queue, Result, Scalar, Uplo};
use mathmux_api::Part;

pub use factors::{Cholesky, LogDet, Lu, Qr};
pub use least_squares::{Lstsq, lstsq, pinv};
pub use norms::{Norm, norm};
pub use spectra::{Eig, Eigh, EighBuilder, Svd, eig, eigh, eigvals, svd, svdvals};

/// The `X` with `A·X = B`, by LU with partial pivoting.
///
/// ```
/// use mathmux::{MatRef, Queue, linalg};
///
/// let q = Queue::new()?;
/// let a = MatRef::row_major(&[0.0, 2.0, 4.0, 0.0], 2, 2)?;
/// assert_eq!(linalg::solve(&q, a, &[6.0, 8.0])?.to_vec()?, [2.0, 3.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` is square and has as many rows as `b`.
/// [`Singular`](crate::ErrorKind::Singular) if a pivot is exactly zero.
pub fn solve<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
) -> Result<Matrix<T>> {
    let (a, b) = (a.into(), b.into());
    q.routine("solve", || {
        check_system("a", &a.raw.operand, Some(&b.raw.operand))?;
        let mut x = copy_of(q, "b", b)?;
        lapack::gesv(q, &mut copy_of(q, "a", a)?, &mut x).map(|_| x)
    })
}

/// `A⁻¹`. Solving is quicker and more accurate than multiplying by this.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` is square.
/// [`Singular`](crate::ErrorKind::Singular) if a pivot is exactly zero.
pub fn inv<'a, T: Scalar>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
    q.routine("inv", || Lu::new(q, a)?.into_inverse())
}

/// The determinant. It overflows only if its true value does; [`slogdet`] does not even then.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` is square.
pub fn det<'a, T: Scalar>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<T> {
    q.routine("det", || Lu::new(q, a)?.det())
}

/// The determinant, as its sign and the logarithm of its magnitude.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` is square.
pub fn slogdet<'a, T: Scalar>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<LogDet<T>> {
    q.routine("slogdet", || Lu::new(q, a)?.slogdet())
}

/// A copy of an argument in the queue's memory.
fn copy_of<T: Scalar>(q: &Queue, name: &str, view: MatRef<'_, T>) -> Result<Matrix<T>> {
    // SAFETY: the view is accepted.
    unsafe { Matrix::copy_of(q, *q.accept(name, view.raw)?) }
}

/// Overwrites a part of `to` with that of `from`, which has its shape.
fn copy_part<T: Scalar>(part: Part, from: MatRef<'_, T>, to: &mut Matrix<T>) -> Result<()> {
    let (q, target) = (to.queue(), to.raw.operand);
    assert_eq!(from.raw.operand.shape, target.shape);
    // SAFETY: both are the queue's to use, have one shape, and are kept apart by their borrows.
    unsafe { assign(q, part, T::one(), q.accept("a", from.raw)?, target) }
}

/// One triangle of `a`, with zeros beside it.
fn triangle_of<T: Scalar>(q: &Queue, uplo: Uplo, a: MatRef<'_, T>) -> Result<Matrix<T>> {
    let mut triangle = Matrix::zeros(q, a.rows(), a.cols())?;
    copy_part(Part::Triangle(uplo), a, &mut triangle).map(|()| triangle)
}
