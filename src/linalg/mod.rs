//! Linear algebra that leaves its inputs alone and returns owned results.
//!
//! The [errors that every routine has](crate#errors) are not repeated here.

use crate::lapack::check_system;
use crate::{MatRef, Matrix, Queue, Result, Scalar};
use mathmux_api::calls::Solve;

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
    let (a, b) = (a.into().raw, b.into().raw);
    q.routine("solve", || {
        let (a, b) = (q.accept("a", a)?, q.accept("b", b)?);
        check_system("a", &a, Some(&b))?;
        // SAFETY: the operands are accepted, their shapes fit, and the copies are new.
        unsafe {
            let x = Matrix::copy_of(q, *b)?;
            if !x.is_empty() {
                let factors = Matrix::<T>::copy_of(q, *a)?;
                q.run(Solve { a: factors.raw.operand, b: x.raw.operand })?;
            }
            Ok(x)
        }
    })
}
