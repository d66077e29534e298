//! Level 2: a matrix and vectors.

use super::fold::{apply_beta, fold, scaled_by};
use crate::view::Shape;
use crate::{MatRef, Queue, Result, Scalar, VecMut, VecRef};
use mathmux_api::calls::Gemv;
use mathmux_api::ensure;

/// `y = alpha·A·x + beta·y`, for `A` of `m × n`, `x` of `n` and `y` of `m`.
///
/// ```
/// use mathmux::{MatRef, Queue, blas};
///
/// let q = Queue::new()?;
/// let a = MatRef::row_major(&[1.0, 2.0, 3.0, 4.0], 2, 2)?;
/// let mut y = [0.0; 2];
/// blas::gemv(&q, 1.0, a, &[1.0, 10.0], 0.0, &mut y)?;
/// assert_eq!(y, [21.0, 43.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[inline]
pub fn gemv<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    x: impl Into<VecRef<'a, T>>,
    beta: T,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (a, x, y) = (a.into().raw, x.into().raw, y.into().raw);
    q.routine("gemv", || {
        let (a, x, y) = (q.accept("a", a)?, q.accept("x", x)?, q.accept("y", y)?);
        ensure!(
            a.cols() == x.rows() && a.rows() == y.rows(),
            Shape,
            "`a` is {}, `x` has {} elements and `y` has {}",
            Shape(a.shape),
            x.rows(),
            y.rows()
        );
        let ((op, a), y) = (fold(a), scaled_by(beta, y));
        // SAFETY: the operands are accepted, and their shapes fit.
        unsafe {
            if a.is_empty() || alpha.is_zero() {
                apply_beta(q, beta, y)
            } else if a.conj {
                // BLAS cannot conjugate without transposing, and the vectors are cheaper to copy.
                let (alpha, beta) = (alpha.conjugate(), beta.conjugate());
                q.run(Gemv {
                    op,
                    alpha,
                    beta,
                    a: a.conjugate(),
                    x: x.conjugate(),
                    y: y.conjugate(),
                })
            } else {
                q.run(Gemv { op, alpha, beta, a, x, y })
            }
        }
    })
}
