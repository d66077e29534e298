//! The shape of a view or of owned memory, and the views that derive from it.
//!
//! Each group of methods is written once for the read-only view, the mutable view and the owner.
//! `$l` is the lifetime of what is returned, and `$Receiver` is how mutable methods take `self`.

use super::ranges::{range_of, split};
use super::{BatchMut, BatchRef, MatMut, MatRef, VecMut, VecRef};
use crate::{Batch, Element, Matrix, Result, Vector};
use std::ops::RangeBounds;

macro_rules! any_rank {
    ($l:lifetime, $Ref:ident) => {
        /// Whether there are no elements.
        #[inline]
        pub fn is_empty(&self) -> bool {
            self.input().is_empty()
        }

        /// Whether the elements are in a GPU's memory, where the host cannot read them.
        #[inline]
        pub fn is_on_device(&self) -> bool {
            self.input().on_device
        }

        /// The address of the first element, which is a device address on a GPU.
        #[inline]
        pub fn as_ptr(&self) -> *const T {
            self.input().to_raw().ptr()
        }

        /// The complex conjugate, as a view.
        #[inline]
        pub fn conj(&self) -> $Ref<$l, T> {
            $Ref::new(self.input().conjugate())
        }
    };
}

macro_rules! read_only_view {
    () => {
        /// Whether the stored elements are read conjugated.
        #[inline]
        pub fn is_conjugated(&self) -> bool {
            self.input().conj
        }
    };
}

macro_rules! any_rank_mut {
    () => {
        /// The address of the first element, which is a device address on a GPU.
        #[inline]
        pub fn as_mut_ptr(&mut self) -> *mut T {
            self.input().to_raw().ptr()
        }
    };
}

macro_rules! vector {
    ($l:lifetime) => {
        any_rank!($l, VecRef);

        /// The number of elements.
        #[inline]
        pub fn len(&self) -> usize {
            self.input().rows()
        }

        /// The step from one element to the next.
        #[inline]
        pub fn inc(&self) -> isize {
            self.input().inc()
        }

        /// The vector as a matrix of one row.
        #[inline]
        pub fn t(&self) -> MatRef<$l, T> {
            MatRef::new(self.input().t())
        }

        /// The conjugate of the vector, as a matrix of one row.
        #[inline]
        pub fn h(&self) -> MatRef<$l, T> {
            self.t().conj()
        }

        /// The elements from last to first.
        #[inline]
        pub fn reversed(&self) -> VecRef<$l, T> {
            VecRef::new(self.input().reversed(0))
        }

        /// A range of the elements, or an error if it is out of bounds.
        ///
        /// ```
        /// let x = mathmux::VecRef::from(&[1, 2, 3, 4]);
        /// assert_eq!(x.slice(1..)?.reversed().to_string(), "[4  3  2]");
        /// assert!(x.slice(..5).is_err());
        /// # Ok::<(), mathmux::Error>(())
        /// ```
        #[inline]
        pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<VecRef<$l, T>> {
            range_of(self.input(), 0, range).map(VecRef::new)
        }

        /// The elements before `index` and the rest, or an error if it is out of bounds.
        #[inline]
        pub fn split_at(&self, index: usize) -> Result<(VecRef<$l, T>, VecRef<$l, T>)> {
            split(self.input(), 0, index, VecRef::new)
        }
    };
}

macro_rules! vector_mut {
    ($l:lifetime, $Receiver:ty) => {
        any_rank_mut!();

        /// The mutable form of [`t`](Self::t).
        #[inline]
        pub fn t_mut(self: $Receiver) -> MatMut<$l, T> {
            MatMut::new(self.output().t())
        }

        /// The mutable form of [`reversed`](Self::reversed).
        #[inline]
        pub fn reversed_mut(self: $Receiver) -> VecMut<$l, T> {
            VecMut::new(self.output().reversed(0))
        }

        /// The mutable form of [`slice`](Self::slice).
        #[inline]
        pub fn slice_mut(self: $Receiver, range: impl RangeBounds<usize>) -> Result<VecMut<$l, T>> {
            range_of(self.output(), 0, range).map(VecMut::new)
        }

        /// The mutable form of [`split_at`](Self::split_at).
        #[inline]
        pub fn split_at_mut(
            self: $Receiver,
            index: usize,
        ) -> Result<(VecMut<$l, T>, VecMut<$l, T>)> {
            split(self.output(), 0, index, VecMut::new)
        }
    };
}

/// On a batch, each of these works on every matrix, and a `$Line` is a batch of columns.
macro_rules! matrices {
    ($l:lifetime, $Ref:ident, $Line:ident) => {
        any_rank!($l, $Ref);

        /// The number of rows.
        #[inline]
        pub fn rows(&self) -> usize {
            self.input().rows()
        }

        /// The number of columns.
        #[inline]
        pub fn cols(&self) -> usize {
            self.input().cols()
        }

        /// The step from one row to the next. It means nothing unless there are two.
        #[inline]
        pub fn row_stride(&self) -> isize {
            self.input().strides[0]
        }

        /// The step from one column to the next. It means nothing unless there are two.
        #[inline]
        pub fn col_stride(&self) -> isize {
            self.input().strides[1]
        }

        /// The transpose, as a view.
        ///
        /// ```
        /// let a = mathmux::MatRef::row_major(&[1, 2, 3, 4, 5, 6], 2, 3)?;
        /// assert_eq!(a.t().to_string(), "[1  4]\n[2  5]\n[3  6]");
        /// # Ok::<(), mathmux::Error>(())
        /// ```
        #[inline]
        pub fn t(&self) -> $Ref<$l, T> {
            $Ref::new(self.input().t())
        }

        /// The conjugate transpose, as a view.
        #[inline]
        pub fn h(&self) -> $Ref<$l, T> {
            self.t().conj()
        }

        /// Row `i` as a vector, or an error if it is out of bounds.
        ///
        /// ```
        /// let a = mathmux::MatRef::row_major(&[1, 2, 3, 4, 5, 6], 2, 3)?;
        /// assert_eq!(a.row(1)?.to_string(), "[4  5  6]");
        /// assert_eq!(a.col(1)?.to_string(), "[2  5]");
        /// assert_eq!(a.diagonal().to_string(), "[1  5]");
        /// # Ok::<(), mathmux::Error>(())
        /// ```
        #[inline]
        pub fn row(&self, i: usize) -> Result<$Line<$l, T>> {
            Ok($Line::new(range_of(self.input(), 0, i..=i)?.t()))
        }

        /// Column `j`, or an error if it is out of bounds.
        #[inline]
        pub fn col(&self, j: usize) -> Result<$Line<$l, T>> {
            range_of(self.input(), 1, j..=j).map($Line::new)
        }

        /// The main diagonal.
        #[inline]
        pub fn diagonal(&self) -> $Line<$l, T> {
            $Line::new(self.input().diagonal())
        }

        /// These rows of these columns, or an error if they are out of bounds.
        ///
        /// ```
        /// let a = mathmux::MatRef::row_major(&[1, 2, 3, 4, 5, 6], 2, 3)?;
        /// assert_eq!(a.block(.., 1..)?.to_string(), "[2  3]\n[5  6]");
        /// # Ok::<(), mathmux::Error>(())
        /// ```
        #[inline]
        pub fn block(
            &self,
            rows: impl RangeBounds<usize>,
            cols: impl RangeBounds<usize>,
        ) -> Result<$Ref<$l, T>> {
            range_of(range_of(self.input(), 0, rows)?, 1, cols).map($Ref::new)
        }

        /// The rows before `i` and the rest, or an error if it is out of bounds.
        #[inline]
        pub fn split_at_row(&self, i: usize) -> Result<($Ref<$l, T>, $Ref<$l, T>)> {
            split(self.input(), 0, i, $Ref::new)
        }

        /// The columns before `j` and the rest, or an error if it is out of bounds.
        #[inline]
        pub fn split_at_col(&self, j: usize) -> Result<($Ref<$l, T>, $Ref<$l, T>)> {
            split(self.input(), 1, j, $Ref::new)
        }
    };
}

macro_rules! matrices_mut {
    ($l:lifetime, $Receiver:ty, $Mut:ident, $Line:ident) => {
        any_rank_mut!();

        /// The mutable form of [`t`](Self::t).
        #[inline]
        pub fn t_mut(self: $Receiver) -> $Mut<$l, T> {
            $Mut::new(self.output().t())
        }

        /// The mutable form of [`row`](Self::row).
        #[inline]
        pub fn row_mut(self: $Receiver, i: usize) -> Result<$Line<$l, T>> {
            Ok($Line::new(range_of(self.output(), 0, i..=i)?.t()))
        }

        /// The mutable form of [`col`](Self::col).
        #[inline]
        pub fn col_mut(self: $Receiver, j: usize) -> Result<$Line<$l, T>> {
            range_of(self.output(), 1, j..=j).map($Line::new)
        }

        /// The mutable form of [`diagonal`](Self::diagonal).
        #[inline]
        pub fn diagonal_mut(self: $Receiver) -> $Line<$l, T> {
            $Line::new(self.output().diagonal())
        }

        /// The mutable form of [`block`](Self::block).
        #[inline]
        pub fn block_mut(
            self: $Receiver,
            rows: impl RangeBounds<usize>,
            cols: impl RangeBounds<usize>,
        ) -> Result<$Mut<$l, T>> {
            range_of(range_of(self.output(), 0, rows)?, 1, cols).map($Mut::new)
        }

        /// The mutable form of [`split_at_row`](Self::split_at_row).
        #[inline]
        pub fn split_at_row_mut(self: $Receiver, i: usize) -> Result<($Mut<$l, T>, $Mut<$l, T>)> {
            split(self.output(), 0, i, $Mut::new)
        }

        /// The mutable form of [`split_at_col`](Self::split_at_col).
        ///
        /// ```
        /// let mut data = [1, 0, 2, 0];
        /// let (left, right) = mathmux::MatMut::row_major(&mut data, 2, 2)?.split_at_col_mut(1)?;
        /// mathmux::copy(&mathmux::Queue::new()?, left, right)?;
        /// assert_eq!(data, [1, 1, 2, 2]);
        /// # Ok::<(), mathmux::Error>(())
        /// ```
        #[inline]
        pub fn split_at_col_mut(self: $Receiver, j: usize) -> Result<($Mut<$l, T>, $Mut<$l, T>)> {
            split(self.output(), 1, j, $Mut::new)
        }
    };
}

macro_rules! batch {
    ($l:lifetime) => {
        matrices!($l, BatchRef, BatchRef);

        /// The number of matrices.
        #[inline]
        pub fn count(&self) -> usize {
            self.input().count()
        }

        /// The step from one matrix to the next. It means nothing unless there are two.
        #[inline]
        pub fn batch_stride(&self) -> isize {
            self.input().strides[2]
        }

        /// Matrix `k`, or an error if it is out of bounds.
        ///
        /// ```
        /// let batch = mathmux::BatchRef::row_major(&[1, 2, 3, 4, 5, 6], 3, 1, 2)?;
        /// assert_eq!(batch.slice(1..)?.matrix(1)?.to_string(), "[5  6]");
        /// # Ok::<(), mathmux::Error>(())
        /// ```
        #[inline]
        pub fn matrix(&self, k: usize) -> Result<MatRef<$l, T>> {
            range_of(self.input(), 2, k..=k).map(MatRef::new)
        }

        /// A range of the matrices, or an error if it is out of bounds.
        #[inline]
        pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<BatchRef<$l, T>> {
            range_of(self.input(), 2, range).map(BatchRef::new)
        }

        /// The matrices before `k` and the rest, or an error if it is out of bounds.
        #[inline]
        pub fn split_at(&self, k: usize) -> Result<(BatchRef<$l, T>, BatchRef<$l, T>)> {
            split(self.input(), 2, k, BatchRef::new)
        }
    };
}

macro_rules! batch_mut {
    ($l:lifetime, $Receiver:ty) => {
        matrices_mut!($l, $Receiver, BatchMut, BatchMut);

        /// The mutable form of [`matrix`](Self::matrix).
        #[inline]
        pub fn matrix_mut(self: $Receiver, k: usize) -> Result<MatMut<$l, T>> {
            range_of(self.output(), 2, k..=k).map(MatMut::new)
        }

        /// The mutable form of [`slice`](Self::slice).
        #[inline]
        pub fn slice_mut(
            self: $Receiver,
            range: impl RangeBounds<usize>,
        ) -> Result<BatchMut<$l, T>> {
            range_of(self.output(), 2, range).map(BatchMut::new)
        }

        /// The mutable form of [`split_at`](Self::split_at).
        #[inline]
        pub fn split_at_mut(
            self: $Receiver,
            k: usize,
        ) -> Result<(BatchMut<$l, T>, BatchMut<$l, T>)> {
            split(self.output(), 2, k, BatchMut::new)
        }
    };
}

impl<'a, T: Element> VecRef<'a, T> {
    vector!('a);
    read_only_view!();
}

impl<'a, T: Element> VecMut<'a, T> {
    vector!('_);
    vector_mut!('a, Self);
}

impl<T: Element> Vector<T> {
    vector!('_);
    vector_mut!('_, &mut Self);
}

impl<'a, T: Element> MatRef<'a, T> {
    matrices!('a, MatRef, VecRef);
    read_only_view!();
}

impl<'a, T: Element> MatMut<'a, T> {
    matrices!('_, MatRef, VecRef);
    matrices_mut!('a, Self, MatMut, VecMut);
}

impl<T: Element> Matrix<T> {
    matrices!('_, MatRef, VecRef);
    matrices_mut!('_, &mut Self, MatMut, VecMut);
}

impl<'a, T: Element> BatchRef<'a, T> {
    batch!('a);
    read_only_view!();

    /// One matrix or vector, standing for `count` equal ones without being copied.
    ///
    /// # Errors
    /// If the size of that many overflows.
    #[inline]
    pub fn broadcast(matrix: impl Into<MatRef<'a, T>>, count: usize) -> Result<Self> {
        let matrix = matrix.into().input();
        matrix.broadcast([matrix.rows(), matrix.cols(), count]).map(Self::new)
    }
}

impl<'a, T: Element> BatchMut<'a, T> {
    batch!('_);
    batch_mut!('a, Self);
}

impl<T: Element> Batch<T> {
    batch!('_);
    batch_mut!('_, &mut Self);
}
