//! Making views of slices, vectors and raw pointers.

use super::layout::{at_address, dense, strided};
use super::{BatchMut, BatchRef, MatMut, MatRef, VecMut, VecRef};
use crate::{Element, Queue, Result};
use mathmux_api::{Operand, RawOperand, RawView};

macro_rules! constructors {
    ($Vec:ident, $Mat:ident, $Batch:ident, $Pointer:ty, $safety:literal) => {
        impl<'a, T: Element> $Vec<'a, T> {
            /// `len` elements of `data`, `inc` apart. A negative `inc` starts from the far end of
            /// the span, as in BLAS.
            ///
            /// # Errors
            /// If `data` is shorter than the span, a size overflows, or a mutable view would
            /// overlap itself.
            #[inline]
            pub fn strided(data: impl Into<$Vec<'a, T>>, len: usize, inc: isize) -> Result<Self> {
                strided(data.into().0, [len, 1, 1], [inc, 0, 0]).map(Self::new)
            }

            /// Host memory whose first element is at `first`.
            ///
            /// # Safety
            #[doc = $safety]
            ///
            /// # Errors
            /// If the pointer is null or misaligned, or as for [`strided`](Self::strided).
            #[inline]
            pub unsafe fn from_raw_parts(first: $Pointer, len: usize, inc: isize) -> Result<Self> {
                // SAFETY: the caller lends the elements for `'a`.
                unsafe { at_address(first, [len, 1, 1], [inc, 0, 0]) }.map(Self::new)
            }
        }

        impl<'a, T: Element> $Mat<'a, T> {
            /// `data` as a matrix stored by columns. `data` is any slice or vector, also on a device.
            ///
            /// # Errors
            /// Unless `data` has exactly `rows · cols` elements.
            #[inline]
            pub fn col_major(data: impl Into<$Vec<'a, T>>, rows: usize, cols: usize) -> Result<Self> {
                dense(data.into().0, [rows, cols, 1], false).map(Self::new)
            }

            /// `data` as a matrix stored by rows.
            ///
            /// # Errors
            /// Unless `data` has exactly `rows · cols` elements.
            #[inline]
            pub fn row_major(data: impl Into<$Vec<'a, T>>, rows: usize, cols: usize) -> Result<Self> {
                dense(data.into().0, [rows, cols, 1], true).map(Self::new)
            }

            /// A matrix in `data`, with `row_stride` elements from one row to the next and
            /// `col_stride` from one column to the next. A negative stride starts from the far
            /// end of the span, as in BLAS.
            ///
            /// # Errors
            /// If `data` is shorter than the span, a size overflows, or a mutable view would
            /// overlap itself.
            #[inline]
            pub fn strided(
                data: impl Into<$Vec<'a, T>>,
                rows: usize,
                cols: usize,
                row_stride: isize,
                col_stride: isize,
            ) -> Result<Self> {
                strided(data.into().0, [rows, cols, 1], [row_stride, col_stride, 0]).map(Self::new)
            }

            /// Host memory whose element `(0, 0)` is at `first`.
            ///
            /// # Safety
            #[doc = $safety]
            ///
            /// # Errors
            /// If the pointer is null or misaligned, or as for [`strided`](Self::strided).
            #[inline]
            pub unsafe fn from_raw_parts(
                first: $Pointer,
                rows: usize,
                cols: usize,
                row_stride: isize,
                col_stride: isize,
            ) -> Result<Self> {
                // SAFETY: the caller lends the elements for `'a`.
                unsafe { at_address(first, [rows, cols, 1], [row_stride, col_stride, 0]) }.map(Self::new)
            }
        }

        impl<'a, T: Element> $Batch<'a, T> {
            /// `data` as `count` matrices, one after another, each stored by columns.
            ///
            /// # Errors
            /// Unless `data` has exactly `count · rows · cols` elements.
            #[inline]
            pub fn col_major(data: impl Into<$Vec<'a, T>>, count: usize, rows: usize, cols: usize) -> Result<Self> {
                dense(data.into().0, [rows, cols, count], false).map(Self::new)
            }

            /// `data` as `count` matrices, one after another, each stored by rows.
            ///
            /// # Errors
            /// Unless `data` has exactly `count · rows · cols` elements.
            #[inline]
            pub fn row_major(data: impl Into<$Vec<'a, T>>, count: usize, rows: usize, cols: usize) -> Result<Self> {
                dense(data.into().0, [rows, cols, count], true).map(Self::new)
            }

            /// Matrices in `data`, with these steps from one matrix, row and column to the next.
            /// A negative stride starts from the far end of the span, as in BLAS.
            ///
            /// # Errors
            /// If `data` is shorter than the span or a size overflows. A mutable view must be
            /// plainly free of overlap: one axis steps over all that the other two span, or stays
            /// within the step that they have in common.
            #[inline]
            pub fn strided(
                data: impl Into<$Vec<'a, T>>,
                count: usize,
                rows: usize,
                cols: usize,
                batch_stride: isize,
                row_stride: isize,
                col_stride: isize,
            ) -> Result<Self> {
                let strides = [row_stride, col_stride, batch_stride];
                strided(data.into().0, [rows, cols, count], strides).map(Self::new)
            }

            /// Host memory whose first matrix has its element `(0, 0)` at `first`.
            ///
            /// # Safety
            #[doc = $safety]
            ///
            /// # Errors
            /// If the pointer is null or misaligned, or as for [`strided`](Self::strided).
            #[inline]
            pub unsafe fn from_raw_parts(
                first: $Pointer,
                count: usize,
                rows: usize,
                cols: usize,
                batch_stride: isize,
                row_stride: isize,
                col_stride: isize,
            ) -> Result<Self> {
                let strides = [row_stride, col_stride, batch_stride];
                // SAFETY: the caller lends the elements for `'a`.
                unsafe { at_address(first, [rows, cols, count], strides) }.map(Self::new)
            }
        }

        constructors!(@assume_on $Vec $Mat $Batch);
    };
    (@assume_on $($RawView:ident)*) => {$(
        impl<T: Element> $RawView<'_, T> {
            /// Declares a view from [`from_raw_parts`](Self::from_raw_parts) to be memory of a
            /// queue's device.
            ///
            /// # Safety
            /// It is, with each element aligned to its whole size on a GPU. It stays valid until
            /// the work submitted on it is done, and other streams' use of it is ordered with the
            /// queue's.
            #[must_use]
            pub unsafe fn assume_on(self, queue: &Queue) -> Self {
                let view = RawView { on_device: queue.accelerator().is_some(), ..*self.0 };
                // SAFETY: the elements are borrowed as before, and the caller knows whose they are.
                Self(unsafe { Operand::from_raw(RawOperand::new(view), queue.id()) })
            }
        }
    )*};
}

constructors!(
    VecRef,
    MatRef,
    BatchRef,
    *const T,
    "The elements lie in one allocation, are initialized, and are not written during `'a`."
);
constructors!(
    VecMut,
    MatMut,
    BatchMut,
    *mut T,
    "The elements lie in one allocation, are initialized, and are not otherwise used during `'a`."
);
