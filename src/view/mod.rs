//! Borrowed memory with a shape and strides.

mod band;
mod construct;
mod convert;
mod display;
mod layout;
mod methods;
mod packed;
mod raw;

use crate::Element;
use std::fmt::{self, Debug};
use std::marker::PhantomData;

pub use band::BandRef;
#[cfg(any(feature = "faer_0_24", feature = "nalgebra_0_35", feature = "ndarray_0_17"))]
pub(crate) use convert::passes;
pub use convert::{AsBatch, AsBatchMut, AsMat, AsMatMut, AsVec, AsVecMut};
pub(crate) use layout::checked_len;
pub use packed::{PackedMut, PackedRef};
pub(crate) use raw::{Owner, Raw, Shape};

macro_rules! view_types {
    ($($(#[$ref_doc:meta])* $Ref:ident, $(#[$mut_doc:meta])* $Mut:ident;)*) => {$(
        $(#[$ref_doc])*
        #[derive(Clone, Copy)]
        pub struct $Ref<'a, T> {
            pub(crate) raw: Raw<T>,
            borrow: PhantomData<&'a [T]>,
        }

        $(#[$mut_doc])*
        pub struct $Mut<'a, T> {
            pub(crate) raw: Raw<T>,
            borrow: PhantomData<&'a mut [T]>,
        }

        impl<T: Element> $Ref<'_, T> {
            /// The caller chooses the lifetime, and must be able to lend `raw` for it.
            #[inline]
            pub(crate) fn new(raw: Raw<T>) -> Self {
                $Ref { raw: raw.read_only(), borrow: PhantomData }
            }
        }

        impl<T: Element> $Mut<'_, T> {
            /// The caller chooses the lifetime, and must be able to lend `raw` exclusively for it.
            #[inline]
            pub(crate) fn new(raw: Raw<T>) -> Self {
                $Mut { raw: raw.writable(), borrow: PhantomData }
            }

            /// The same view for a shorter time, which leaves this one usable afterwards.
            #[inline]
            pub fn reborrow(&mut self) -> $Mut<'_, T> {
                $Mut::new(self.raw)
            }
        }

        impl<T: Element> Debug for $Ref<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.raw.describe(stringify!($Ref), f)
            }
        }

        impl<T: Element> Debug for $Mut<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.raw.describe(stringify!($Mut), f)
            }
        }
    )*};
}

view_types! {
    /// A read-only view of a vector, in host or device memory.
    VecRef,
    /// A mutable view of a vector, in host or device memory.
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
    MatMut;

    /// A read-only view of matrices of one shape, in host or device memory.
    BatchRef,
    /// A mutable view of matrices of one shape, in host or device memory.
    BatchMut;
}
