//! What the iterative solvers need to know of a matrix.

use super::{Csr, CsrRef, spmm};
use crate::{MatMut, MatRef, Matrix, Queue, Result, Scalar, blas};
use mathmux_api::error;

/// A linear map, known by what it does to vectors. Implement it to solve without a stored matrix, or for a preconditioner
/// of your own, which applies an approximate inverse.
///
/// ```
/// use mathmux::elementwise as ew;
/// use mathmux::{MatMut, MatRef, Queue, Result, Vector, sparse};
///
/// struct Diagonal(Vector<f64>);
///
/// impl sparse::Operator<f64> for Diagonal {
///     fn shape(&self) -> (usize, usize) {
///         (self.0.len(), self.0.len())
///     }
///
///     fn apply(&self, q: &Queue, x: MatRef<'_, f64>, y: MatMut<'_, f64>) -> Result<()> {
///         ew::mul(q, &self.0, x, y)
///     }
/// }
///
/// let (q, mut x) = (Queue::new()?, [0.0; 2]);
/// sparse::cg(&q, Diagonal(Vector::from_view(&q, &[2.0, 4.0])?), &[1.0, 1.0], &mut x)?;
/// assert!((x[1] - 0.25).abs() < 1e-8);
/// # Ok::<(), mathmux::Error>(())
/// ```
#[doc(alias = "LinearOperator")]
pub trait Operator<T: Scalar> {
    /// Its rows and columns.
    fn shape(&self) -> (usize, usize);

    /// `y = A·x`, for one or more columns in the queue's memory. `y` may hold anything before.
    fn apply(&self, q: &Queue, x: MatRef<'_, T>, y: MatMut<'_, T>) -> Result<()>;

    /// `y = Aᴴ·x`. Only [`lsmr`](super::lsmr) needs it, and without it fails as
    /// [`Unsupported`](crate::ErrorKind::Unsupported).
    #[allow(unused_variables)]
    fn apply_adjoint(&self, q: &Queue, x: MatRef<'_, T>, y: MatMut<'_, T>) -> Result<()> {
        Err(error!(Unsupported, "the operator has no `apply_adjoint`"))
    }
}

impl<T: Scalar, A: Operator<T> + ?Sized> Operator<T> for &A {
    fn shape(&self) -> (usize, usize) {
        A::shape(self)
    }

    fn apply(&self, q: &Queue, x: MatRef<'_, T>, y: MatMut<'_, T>) -> Result<()> {
        A::apply(self, q, x, y)
    }

    fn apply_adjoint(&self, q: &Queue, x: MatRef<'_, T>, y: MatMut<'_, T>) -> Result<()> {
        A::apply_adjoint(self, q, x, y)
    }
}

macro_rules! matrices {
    ($($Matrix:ty, $product:path, |$a:ident| $view:expr;)*) => {$(
        impl<T: Scalar> Operator<T> for $Matrix {
            fn shape(&self) -> (usize, usize) {
                (self.rows(), self.cols())
            }

            fn apply(&self, q: &Queue, x: MatRef<'_, T>, mut y: MatMut<'_, T>) -> Result<()> {
                let $a = self;
                $product(q, T::one(), $view, x, T::zero(), &mut y)
            }

            fn apply_adjoint(&self, q: &Queue, x: MatRef<'_, T>, mut y: MatMut<'_, T>) -> Result<()> {
                $product(q, T::one(), self.h(), x, T::zero(), &mut y)
            }
        }
    )*};
}

matrices! {
    Csr<T>, spmm, |a| a;
    CsrRef<'_, T>, spmm, |a| *a;
    Matrix<T>, blas::gemm, |a| a;
    MatRef<'_, T>, blas::gemm, |a| a;
}
