//! Memory that a queue owns, and copies between views.

mod allocation;
mod buffer;
pub(crate) mod list;
mod owned;
mod pivots;

use crate::{BatchMut, BatchRef, Element, Queue, Result};
use mathmux_api::{Shape, ensure};

pub(crate) use allocation::Allocation;
pub(crate) use buffer::{Buffer, Temporary, read};
pub use owned::{Batch, Matrix, Vector};
pub(crate) use pivots::BatchSwaps;

/// Copies between two views of one shape, across layouts, host and device.
///
/// Vectors, matrices and batches all pass. A conjugated source is copied conjugated.
///
/// ```
/// use mathmux::{MatMut, Matrix, Queue, copy};
///
/// let q = Queue::new()?;
/// let a = Matrix::from_fn(&q, 2, 3, |i, j| (10 * i + j) as u8)?;
/// let mut rows = [0; 6];
/// copy(&q, &a, MatMut::row_major(&mut rows, 2, 3)?)?;
/// assert_eq!(rows, [0, 1, 2, 10, 11, 12]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes differ.
pub fn copy<'a, T: Element>(
    q: &Queue,
    src: impl Into<BatchRef<'a, T>>,
    dst: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let (src, dst) = (src.into().input(), dst.into().output());
    q.entry_point("copy", || {
        let (src, dst) = (q.accept("src", src)?, q.accept("dst", dst)?);
        ensure!(
            src.shape == dst.shape,
            Shape,
            "`src` is {} and `dst` is {}",
            Shape(src.shape),
            Shape(dst.shape)
        );
        q.copy(src, dst)
    })
}
