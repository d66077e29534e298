//! Operand memory with a shape and strides.

mod band;
mod construct;
mod convert;
mod display;
mod elements;
mod layout;
mod methods;
mod packed;
mod ranges;
mod slips;

use crate::Element;
use mathmux_api::{Input, Output, RawView, Shape};
use std::fmt::{self, Debug};

pub use band::BandRef;
pub use convert::{AsBatch, AsBatchMut, AsMat, AsMatMut, AsVec, AsVecMut};
#[cfg(any(feature = "faer_0_24", feature = "nalgebra_0_35", feature = "ndarray_0_17"))]
pub(crate) use convert::{for_ranks_from, impl_as_view, impl_as_view_mut};
pub use packed::{PackedMut, PackedRef};

/// A view is an operand whose type tells its rank. A row has the read-only and the mutable one.
macro_rules! view_types {
    ($($(#[$ref_doc:meta])* $Ref:ident, $(#[$mut_doc:meta])* $Mut:ident;)*) => {$(
        $(#[$ref_doc])*
        #[derive(Clone, Copy)]
        pub struct $Ref<'a, T>(Input<'a, T>);

        $(#[$mut_doc])*
        pub struct $Mut<'a, T>(Output<'a, T>);

        impl<'a, T: Element> $Ref<'a, T> {
            #[inline]
            pub(crate) fn new(input: Input<'a, T>) -> Self {
                $Ref(input)
            }

            #[inline]
            pub(crate) fn input(&self) -> Input<'a, T> {
                self.0
            }
        }

        impl<'a, T: Element> $Mut<'a, T> {
            #[inline]
            pub(crate) fn new(output: Output<'a, T>) -> Self {
                $Mut(output)
            }

            #[inline]
            pub(crate) fn input(&self) -> Input<'_, T> {
                self.0.as_input()
            }

            #[inline]
            pub(crate) fn output(self) -> Output<'a, T> {
                self.0
            }

            /// The same view for a shorter time, which leaves this one usable afterwards.
            #[inline]
            pub fn reborrow(&mut self) -> $Mut<'_, T> {
                $Mut(self.0.reborrow())
            }
        }

        impl<T: Element> Debug for $Ref<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                describe(stringify!($Ref), &self.0, f)
            }
        }

        impl<T: Element> Debug for $Mut<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                describe(stringify!($Mut), &self.0, f)
            }
        }
    )*};
}

view_types! {
    /// A read-only view of a vector, in host or device memory.
    ///
    /// ```
    /// use mathmux::{Queue, VecRef, blas};
    ///
    /// let data = [1.0, 2.0, 3.0, 4.0, 5.0];
    /// let odd = VecRef::strided(&data, 3, 2)?;
    /// assert_eq!(blas::dot(&Queue::new()?, odd, odd.reversed())?, 19.0);
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    VecRef,
    /// A mutable view of a vector, in host or device memory.
    ///
    /// ```
    /// use mathmux::{Queue, VecMut, blas};
    ///
    /// let mut data = [1.0, 2.0, 3.0, 4.0];
    /// let (front, back) = VecMut::from(&mut data).split_at_mut(2)?;
    /// blas::swap(&Queue::new()?, front, back)?;
    /// assert_eq!(data, [3.0, 4.0, 1.0, 2.0]);
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    VecMut;

    /// A read-only view of a matrix, in host or device memory.
    ///
    /// A view is a pointer and strides. What lies between its elements is never written, and no result
    /// depends on it.
    ///
    /// ```
    /// use mathmux::{MatRef, Queue, blas};
    ///
    /// let q = Queue::new()?;
    /// let a = MatRef::row_major(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 2, 3)?;
    /// assert_eq!(blas::dot(&q, a.row(1)?, a.t().col(0)?)?, 32.0);
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    MatRef,
    /// A mutable view of a matrix, in host or device memory.
    ///
    /// Like a `&mut`, it is moved and not copied. Pass `&mut view`, or call
    /// [`reborrow`](Self::reborrow), to use it again. To read one part while another is written,
    /// split it:
    ///
    /// ```
    /// use mathmux::{MatMut, Queue, blas};
    ///
    /// let (q, mut data) = (Queue::new()?, [1.0, 2.0, 3.0, 4.0]);
    /// let mut a = MatMut::row_major(&mut data, 2, 2)?;
    /// let (top, bottom) = a.reborrow().split_at_row_mut(1)?;
    /// blas::axpy(&q, -3.0, top.row(0)?, bottom.row_mut(0)?)?;
    /// blas::scal(&q, 10.0, a.diagonal_mut())?;
    /// assert_eq!(data, [10.0, 2.0, 0.0, -20.0]);
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    ///
    /// A routine's output cannot also be its input:
    ///
    /// ```compile_fail,E0502
    /// # use mathmux::{Matrix, Queue, blas};
    /// # let q = Queue::new()?;
    /// let mut a = Matrix::<f64>::identity(&q, 2)?;
    /// blas::gemm(&q, 1.0, &a, a.t(), 0.0, &mut a)?;
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    ///
    /// Nor can a view outlive its memory:
    ///
    /// ```compile_fail,E0505
    /// # use mathmux::{Matrix, Queue, blas};
    /// # let q = Queue::new()?;
    /// let mut a = Matrix::<f64>::identity(&q, 2)?;
    /// let diagonal = a.diagonal_mut();
    /// drop(a);
    /// blas::scal(&q, 2.0, diagonal)?;
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    MatMut;

    /// A read-only view of matrices of one shape, in host or device memory.
    ///
    /// ```
    /// use mathmux::{BatchRef, Queue, elementwise};
    ///
    /// let data = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
    /// let batch = BatchRef::row_major(&data, 2, 2, 2)?;
    /// assert_eq!(elementwise::sum(&Queue::new()?, batch.diagonal())?, 18.0);
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    BatchRef,
    /// A mutable view of matrices of one shape, in host or device memory.
    ///
    /// ```
    /// use mathmux::{BatchMut, Queue, copy};
    ///
    /// let mut data = [1, 2, 0, 0];
    /// let (first, second) = BatchMut::col_major(&mut data, 2, 2, 1)?.split_at_mut(1)?;
    /// copy(&Queue::new()?, first, second)?;
    /// assert_eq!(data, [1, 2, 1, 2]);
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    BatchMut;
}

/// Prints all but the elements, which may be on a busy device.
pub(crate) fn describe(name: &str, view: &RawView, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let memory = if view.on_device { "device" } else { "host" };
    let conj = if view.conj { ", conjugated" } else { "" };
    write!(f, "{name}<{}>({}, in {memory} memory{conj})", view.ty, Shape(view.shape))
}
