//! Memory that a queue owns, and copies between views.

mod buffer;
pub(crate) mod list;
mod owned;

use crate::view::Shape;
use crate::{BatchMut, BatchRef, Element, Queue, Result, Scalar};
use mathmux_api::calls::{Full, Scale};
use mathmux_api::{Access, Operand, ensure};

pub(crate) use buffer::Buffer;
pub use owned::{Batch, Matrix, Vector};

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
    let (src, dst) = (src.into().raw, dst.into().raw);
    q.entry_point("copy", || {
        let (src, dst) = (q.accept("src", src)?, q.accept("dst", dst)?);
        ensure!(
            src.shape == dst.shape,
            Shape,
            "`src` is {} and `dst` is {}",
            Shape(src.shape),
            Shape(dst.shape)
        );
        // SAFETY: both are this queue's to use, and the borrows keep them apart.
        unsafe { q.transfer(*src, *dst) }
    })
}

/// Sets every element of `y`.
///
/// # Safety
/// `y` is writable, and in host memory or the queue's.
pub(crate) unsafe fn set_all<T: Element>(q: &Queue, value: T, y: Operand<T>) -> Result<()> {
    if y.is_empty() {
        return Ok(());
    }
    let y = y.with_access(Access::Write);
    // SAFETY: the caller vouches for `y`, and `value` outlives the transfer.
    unsafe {
        match y.on_device {
            true => q.run(Full { value, y }),
            false => q.transfer(Operand::reading(&[value]).broadcast(y.shape), *y),
        }
    }
}

/// `y = beta·y`, without reading `y` if `beta` is zero.
///
/// # Safety
/// As for [`set_all`].
pub(crate) unsafe fn apply_beta<T: Scalar>(q: &Queue, beta: T, y: Operand<T>) -> Result<()> {
    // SAFETY: passed on from the caller.
    unsafe {
        match beta {
            _ if y.is_empty() || beta.is_one() => Ok(()),
            _ if beta.is_zero() => set_all(q, beta, y),
            alpha => q.run(Scale { alpha, y }),
        }
    }
}

/// The elements of a view, by columns.
///
/// # Safety
/// `source` is readable, and in host memory or the queue's.
pub(crate) unsafe fn read<T: Element>(q: &Queue, source: Operand<T>) -> Result<Vec<T>> {
    let mut values = mathmux_api::memory::with_capacity::<T>(source.len())?;
    let target = mathmux_api::View::dense(values.as_mut_ptr().cast(), T::TYPE, source.shape, false);
    // SAFETY: the new memory has room for them all, and the transfer initializes it.
    unsafe {
        q.transfer(*source, target)?;
        values.set_len(source.len());
    }
    Ok(values)
}
