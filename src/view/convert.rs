//! What passes as a view.
//!
//! Routines take `impl Into<view>`. A reference to anything that implements the matching trait
//! converts, a mutable view converts to a read-only one, a vector is a matrix of one column, and
//! a matrix is a batch of one.

use super::{BatchMut, BatchRef, MatMut, MatRef, Raw, VecMut, VecRef};
use crate::{Batch, Element, Matrix, Vector};
use std::rc::Rc;
use std::sync::Arc;

macro_rules! traits {
    ($($what:literal: $As:ident $as:ident $Ref:ident, $AsMut:ident $as_mut:ident $Mut:ident;)*) => {$(
        #[doc = concat!("Something that can be read as ", $what, ". A reference to it passes as a [`", stringify!($Ref), "`].")]
        pub trait $As {
            /// The type of its elements.
            type Element: Element;

            /// The read-only view of all of it.
            fn $as(&self) -> $Ref<'_, Self::Element>;
        }

        #[doc = concat!("Something that can be written as ", $what, ". A mutable reference to it passes as a [`", stringify!($Mut), "`].")]
        pub trait $AsMut: $As {
            /// The mutable view of all of it.
            fn $as_mut(&mut self) -> $Mut<'_, Self::Element>;
        }

        traits!(@forward $As $as $Ref: &M, &mut M, Box<M>, Rc<M>, Arc<M>);
        traits!(@forward_mut $AsMut $as_mut $Mut: &mut M, Box<M>);

        impl<'a, M: $As + ?Sized> From<&'a M> for $Ref<'a, M::Element> {
            #[inline]
            fn from(source: &'a M) -> Self {
                source.$as()
            }
        }

        impl<'a, M: $As + ?Sized> From<&'a mut M> for $Ref<'a, M::Element> {
            #[inline]
            fn from(source: &'a mut M) -> Self {
                M::$as(source)
            }
        }

        impl<'a, M: $AsMut + ?Sized> From<&'a mut M> for $Mut<'a, M::Element> {
            #[inline]
            fn from(source: &'a mut M) -> Self {
                source.$as_mut()
            }
        }
    )*};
    (@forward $As:ident $as:ident $Ref:ident: $($Pointer:ty),*) => {$(
        impl<M: $As + ?Sized> $As for $Pointer {
            type Element = M::Element;

            #[inline]
            fn $as(&self) -> $Ref<'_, M::Element> {
                M::$as(self)
            }
        }
    )*};
    (@forward_mut $AsMut:ident $as_mut:ident $Mut:ident: $($Pointer:ty),*) => {$(
        impl<M: $AsMut + ?Sized> $AsMut for $Pointer {
            #[inline]
            fn $as_mut(&mut self) -> $Mut<'_, M::Element> {
                M::$as_mut(self)
            }
        }
    )*};
}

traits! {
    "a vector": AsVec as_vec VecRef, AsVecMut as_vec_mut VecMut;
    "a matrix": AsMat as_mat MatRef, AsMatMut as_mat_mut MatMut;
    "a batch": AsBatch as_batch BatchRef, AsBatchMut as_batch_mut BatchMut;
}

/// Lets a type pass by reference as the views of its rank and above. If it is `lent` for `'a`,
/// it passes by value too. `$read` and `$write` get the elements from `$this`.
macro_rules! passes {
    (vector $($rest:tt)*) => {
        passes!(@ [AsVec as_vec VecRef AsVecMut as_vec_mut VecMut] $($rest)*);
        passes!(matrix $($rest)*);
    };
    (matrix $($rest:tt)*) => {
        passes!(@ [AsMat as_mat MatRef AsMatMut as_mat_mut MatMut] $($rest)*);
        passes!(batch $($rest)*);
    };
    (batch $($rest:tt)*) => {
        passes!(@ [AsBatch as_batch BatchRef AsBatchMut as_batch_mut BatchMut] $($rest)*);
    };
    (@ [$As:ident $as:ident $Ref:ident $($_:ident)*] read [$($generics:tt)*] $Source:ty => $T:ty, |$this:ident| $raw:expr) => {
        impl<$($generics)*> $crate::$As for $Source {
            type Element = $T;

            #[inline]
            fn $as(&self) -> $crate::$Ref<'_, $T> {
                let $this = self;
                $crate::$Ref::new($raw)
            }
        }
    };
    (@ [$_a:ident $_b:ident $_c:ident $As:ident $as:ident $Mut:ident] write [$($generics:tt)*] $Source:ty => $T:ty, |$this:ident| $raw:expr) => {
        impl<$($generics)*> $crate::$As for $Source {
            #[inline]
            fn $as(&mut self) -> $crate::$Mut<'_, $T> {
                let $this = self;
                $crate::$Mut::new($raw)
            }
        }
    };
    (@ [$As:ident $as:ident $Ref:ident $($_:ident)*] lent [$($generics:tt)*] $Source:ty => $T:ty) => {
        impl<$($generics)*> From<$Source> for $crate::$Ref<'a, $T> {
            #[inline]
            fn from(view: $Source) -> Self {
                Self::new($crate::$As::$as(&view).raw)
            }
        }
    };
    (@ [$As:ident $as:ident $Ref:ident $AsMut:ident $as_mut:ident $Mut:ident] lent mut [$($generics:tt)*] $Source:ty => $T:ty) => {
        passes!(@ [$As $as $Ref] lent [$($generics)*] $Source => $T);

        impl<$($generics)*> From<$Source> for $crate::$Mut<'a, $T> {
            #[inline]
            fn from(mut view: $Source) -> Self {
                Self::new($crate::$AsMut::$as_mut(&mut view).raw)
            }
        }
    };
}
#[cfg(any(feature = "faer_0_24", feature = "nalgebra_0_35", feature = "ndarray_0_17"))]
pub(crate) use passes;

macro_rules! sources {
    ($($rank:ident $generics:tt $Source:ty, |$this:ident| $read:expr $(, $write:expr)?;)*) => {$(
        passes!($rank read $generics $Source => T, |$this| $read);
        $(passes!($rank write $generics $Source => T, |$this| $write);)?
    )*};
}

sources! {
    vector [T: Element] [T], |s| Raw::of_slice(s.as_ptr(), s.len()), Raw::of_slice(s.as_mut_ptr(), s.len());
    vector [T: Element] Vec<T>, |s| Raw::of_slice(s.as_ptr(), s.len()), Raw::of_slice(s.as_mut_ptr(), s.len());
    vector [T: Element, const N: usize] [T; N], |s| Raw::of_slice(s.as_ptr(), N), Raw::of_slice(s.as_mut_ptr(), N);
    vector [T: Element] VecRef<'_, T>, |s| s.raw;
    vector [T: Element] VecMut<'_, T>, |s| s.raw, s.raw;
    vector [T: Element] Vector<T>, |s| s.raw, s.raw;
    matrix [T: Element] MatRef<'_, T>, |s| s.raw;
    matrix [T: Element] MatMut<'_, T>, |s| s.raw, s.raw;
    matrix [T: Element] Matrix<T>, |s| s.raw, s.raw;
    batch [T: Element] BatchRef<'_, T>, |s| s.raw;
    batch [T: Element] BatchMut<'_, T>, |s| s.raw, s.raw;
    batch [T: Element] Batch<T>, |s| s.raw, s.raw;
}

macro_rules! widen {
    ($($From:ident => $($To:ident),*;)*) => {$($(
        impl<'a, T: Element> From<$From<'a, T>> for $To<'a, T> {
            #[inline]
            fn from(view: $From<'a, T>) -> Self {
                $To::new(view.raw)
            }
        }
    )*)*};
}

widen! {
    VecRef => MatRef, BatchRef;
    VecMut => VecRef, MatRef, MatMut, BatchRef, BatchMut;
    MatRef => BatchRef;
    MatMut => MatRef, BatchRef, BatchMut;
    BatchMut => BatchRef;
}
