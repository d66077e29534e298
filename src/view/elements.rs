//! Reading a view's elements, and seeing them in another shape.
//!
//! As in `methods.rs`, `$l` is the lifetime of what is returned, and `$Receiver` is how mutable methods take `self`.

use super::ranges::range_of;
use super::{BatchMut, BatchRef, MatMut, MatRef, VecMut, VecRef};
use crate::dispatch::copy_on_host;
use crate::memory::read;
use crate::{Batch, Element, Matrix, Queue, Result, Vector};
use mathmux_api::{BorrowKind, Input, Operand, Output, Shape, ensure, error, memory};

/// The elements of a view, column by column, read by the queue that has them.
fn to_vec<T: Element>(routine: &'static str, view: Input<'_, T>) -> Result<Vec<T>> {
    if view.on_device {
        let q = Queue::of(view.owner())
            .ok_or_else(|| error!(WrongQueue, "{routine}: the view's queue is gone"))?;
        return q.entry_point(routine, || read(&q, view));
    }
    let mut values = memory::filled(Shape(view.shape).checked_len(T::TYPE)?, T::default())?;
    if !values.is_empty() {
        copy_on_host(view, Output::from_slice(&mut values).reshaped(view.shape))?;
    }
    Ok(values)
}

fn get<T: Element>(mut view: Input<'_, T>, place: [usize; 3]) -> Result<T> {
    for (axis, index) in place.into_iter().enumerate() {
        view = range_of(view, axis, index..=index)?;
    }
    if view.on_device { to_vec("get", view).map(|values| values[0]) } else { Ok(view.get(0, 0)) }
}

fn reshape<T: Element, B: BorrowKind>(
    view: Operand<T, B>,
    shape: [usize; 3],
) -> Result<Operand<T, B>> {
    let (old, strides) = (Shape(view.shape), view.strides);
    ensure!(
        Shape(shape).checked_len(T::TYPE)? == old.checked_len(T::TYPE)?,
        Shape,
        "{old} and {} have different numbers of elements",
        Shape(shape)
    );
    let uneven = || {
        error!(
            Shape,
            "{old} with strides {strides:?} cannot be seen as {}; copy it with `from_view` first",
            Shape(shape)
        )
    };
    view.try_reshaped(shape).ok_or_else(uneven)
}

macro_rules! reading {
    ($l:lifetime, ($($index:ident),*) $place:expr) => {
        /// One element, which waits for a GPU.
        ///
        /// # Errors
        /// If it is out of bounds, or the device has failed.
        pub fn get(&self, $($index: usize),*) -> Result<T> {
            get(self.input(), $place)
        }

        /// The elements, if they are in host memory, column by column with no gaps, and not conjugated.
        pub fn as_slice(&self) -> Option<&$l [T]> {
            self.input().into_slice()
        }

        /// All elements as one vector, column by column, with no copy.
        ///
        /// # Errors
        /// [`Shape`](crate::ErrorKind::Shape) unless they are evenly spaced in that order. Those of a row-major
        /// matrix are so in its `t()`.
        #[doc(alias("ravel", "flatten"))]
        pub fn flat(&self) -> Result<VecRef<$l, T>> {
            reshape(self.input(), [self.input().len(), 1, 1]).map(VecRef::new)
        }

        /// The elements in another shape, with no copy. They keep their order down the columns, as with NumPy's `order="F"`.
        ///
        /// # Errors
        /// [`Shape`](crate::ErrorKind::Shape) if their number differs, or no strides give that order.
        pub fn reshape(&self, rows: usize, cols: usize) -> Result<MatRef<$l, T>> {
            reshape(self.input(), [rows, cols, 1]).map(MatRef::new)
        }

        /// [`reshape`](Self::reshape) to a batch.
        ///
        /// # Errors
        /// As there.
        pub fn reshape_batch(&self, count: usize, rows: usize, cols: usize) -> Result<BatchRef<$l, T>> {
            reshape(self.input(), [rows, cols, count]).map(BatchRef::new)
        }
    };
}

macro_rules! copying {
    () => {
        /// The elements, column by column, once the work on them is done.
        ///
        /// # Errors
        /// If the host's memory cannot be had, or the device has failed.
        pub fn to_vec(&self) -> Result<Vec<T>> {
            to_vec("to_vec", self.input())
        }
    };
}

macro_rules! writing {
    ($l:lifetime, $Receiver:ty) => {
        /// The mutable form of [`as_slice`](Self::as_slice).
        #[allow(clippy::wrong_self_convention, reason = "a mutable view is passed on as a reference is")]
        pub fn as_mut_slice(self: $Receiver) -> Option<&$l mut [T]> {
            self.output().into_slice()
        }

        /// The mutable form of [`flat`](Self::flat).
        pub fn flat_mut(self: $Receiver) -> Result<VecMut<$l, T>> {
            let len = self.input().len();
            reshape(self.output(), [len, 1, 1]).map(VecMut::new)
        }

        /// The mutable form of [`reshape`](Self::reshape).
        pub fn reshape_mut(self: $Receiver, rows: usize, cols: usize) -> Result<MatMut<$l, T>> {
            reshape(self.output(), [rows, cols, 1]).map(MatMut::new)
        }

        /// The mutable form of [`reshape_batch`](Self::reshape_batch).
        pub fn reshape_batch_mut(self: $Receiver, count: usize, rows: usize, cols: usize) -> Result<BatchMut<$l, T>> {
            reshape(self.output(), [rows, cols, count]).map(BatchMut::new)
        }
    };
}

macro_rules! vector {
    ($($unused:tt)*) => {};
}

macro_rules! matrix {
    ($l:lifetime) => {
        /// Each column as a matrix of its own, with no copy.
        ///
        /// ```
        /// let points = mathmux::MatRef::col_major(&[1, 2, 3, 4, 5, 6], 2, 3)?;
        /// assert_eq!(points.cols_as_batch().matrix(1)?.to_vec()?, [3, 4]);
        /// assert_eq!(points.cols_as_batch().matrices_as_cols()?.get(1, 2)?, 6);
        /// assert_eq!(points.reshape(3, 2)?.row(0)?.to_vec()?, [1, 4]);
        /// # Ok::<(), mathmux::Error>(())
        /// ```
        pub fn cols_as_batch(&self) -> BatchRef<$l, T> {
            BatchRef::new(self.input().swapped(1, 2))
        }
    };
    ($l:lifetime, $Receiver:ty) => {
        /// The mutable form of [`cols_as_batch`](Self::cols_as_batch).
        pub fn cols_as_batch_mut(self: $Receiver) -> BatchMut<$l, T> {
            BatchMut::new(self.output().swapped(1, 2))
        }
    };
}

macro_rules! batch {
    ($l:lifetime) => {
        /// Each matrix as one column, with no copy.
        ///
        /// # Errors
        /// As for [`reshape`](Self::reshape). A batch of single columns has none.
        pub fn matrices_as_cols(&self) -> Result<MatRef<$l, T>> {
            self.reshape(self.rows().saturating_mul(self.cols()), self.count())
        }
    };
    ($l:lifetime, $Receiver:ty) => {
        /// The mutable form of [`matrices_as_cols`](Self::matrices_as_cols).
        pub fn matrices_as_cols_mut(self: $Receiver) -> Result<MatMut<$l, T>> {
            let (rows, cols) = (self.rows().saturating_mul(self.cols()), self.count());
            self.reshape_mut(rows, cols)
        }
    };
}

/// A row has the three types of one rank, the macro of its own methods, and the place that its indices name.
macro_rules! ranks {
    ($($Ref:ident $Mut:ident $Owned:ident $own:ident $indices:tt $place:expr;)*) => {$(
        impl<'a, T: Element> $Ref<'a, T> {
            reading!('a, $indices $place);
            copying!();
            $own!('a);
        }

        impl<'a, T: Element> $Mut<'a, T> {
            reading!('_, $indices $place);
            copying!();
            writing!('a, Self);
            $own!('_);
            $own!('a, Self);
        }

        impl<T: Element> $Owned<T> {
            reading!('_, $indices $place);
            writing!('_, &mut Self);
            $own!('_);
            $own!('_, &mut Self);
        }
    )*};
}

ranks! {
    VecRef VecMut Vector vector (i) [i, 0, 0];
    MatRef MatMut Matrix matrix (i, j) [i, j, 0];
    BatchRef BatchMut Batch batch (k, i, j) [i, j, k];
}
