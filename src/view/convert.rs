//! What passes as a view.
//!
//! Routines take `impl Into<view>`. A reference to anything that implements the matching trait
//! converts, a mutable view converts to a read-only one, a vector is a matrix of one column, and
//! a matrix is a batch of one.

use super::{BatchMut, BatchRef, MatMut, MatRef, VecMut, VecRef};
use crate::{Batch, Element, Matrix, Vector};
use mathmux_api::{Input, Output};
use std::rc::Rc;
use std::sync::Arc;

macro_rules! traits {
    ($($what:literal $message:literal $hint:literal: $As:ident $as:ident $Ref:ident, $AsMut:ident $as_mut:ident $Mut:ident;)*) => {$(
        #[doc = concat!("Something that can be read as ", $what, ". A reference to it passes as a [`", stringify!($Ref), "`].")]
        #[diagnostic::on_unimplemented(message = $message, label = $hint)]
        pub trait $As {
            /// The type of its elements.
            type Element: Element;

            /// The read-only view of all of it.
            fn $as(&self) -> $Ref<'_, Self::Element>;
        }

        #[doc = concat!("Something that can be written as ", $what, ". A mutable reference to it passes as a [`", stringify!($Mut), "`].")]
        #[diagnostic::on_unimplemented(message = $message, label = $hint, note = "this argument is written, so its view has to be a mutable one")]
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
    "a vector" "this argument is a vector, and `{Self}` does not pass as one"
        "of a matrix, pass a column with `col(j)?`, or all elements with `flat()?`":
        AsVec as_vec VecRef, AsVecMut as_vec_mut VecMut;
    "a matrix" "this argument is a matrix, and `{Self}` does not pass as one"
        "of a batch, pass one with `matrix(k)?`, or call the routine's `_batch` form":
        AsMat as_mat MatRef, AsMatMut as_mat_mut MatMut;
    "a batch" "`{Self}` does not pass as a view" "pass a slice, a `Vector`, a `Matrix`, a `Batch` or a view":
        AsBatch as_batch BatchRef, AsBatchMut as_batch_mut BatchMut;
}

/// Invokes a macro for a rank and for each above it, with the traits, methods and views of that rank.
macro_rules! for_ranks_from {
    (vector: $each:ident!($($rest:tt)*)) => {
        $each!([AsVec as_vec VecRef, AsVecMut as_vec_mut VecMut] $($rest)*);
        for_ranks_from!(matrix: $each!($($rest)*));
    };
    (matrix: $each:ident!($($rest:tt)*)) => {
        $each!([AsMat as_mat MatRef, AsMatMut as_mat_mut MatMut] $($rest)*);
        for_ranks_from!(batch: $each!($($rest)*));
    };
    (batch: $each:ident!($($rest:tt)*)) => {
        $each!([AsBatch as_batch BatchRef, AsBatchMut as_batch_mut BatchMut] $($rest)*);
    };
}

/// Lets a reference to `$Source` pass as a read-only view of one rank.
macro_rules! impl_as_view {
    ([$As:ident $as:ident $Ref:ident, $($_:ident)*] [$($generics:tt)*] $Source:ty => $T:ty, |$this:ident| $input:expr) => {
        impl<$($generics)*> $crate::$As for $Source {
            type Element = $T;

            #[inline]
            fn $as(&self) -> $crate::$Ref<'_, $T> {
                let $this = self;
                $crate::$Ref::new($input)
            }
        }
    };
}

/// Lets a mutable reference to `$Source` pass as a mutable view of one rank.
macro_rules! impl_as_view_mut {
    ([$($_:ident)*, $As:ident $as:ident $Mut:ident] [$($generics:tt)*] $Source:ty => $T:ty, |$this:ident| $output:expr) => {
        impl<$($generics)*> $crate::$As for $Source {
            #[inline]
            fn $as(&mut self) -> $crate::$Mut<'_, $T> {
                let $this = self;
                $crate::$Mut::new($output)
            }
        }
    };
}

#[cfg(any(feature = "faer_0_24", feature = "nalgebra_0_35", feature = "ndarray_0_17"))]
pub(crate) use {for_ranks_from, impl_as_view, impl_as_view_mut};

/// A row has a type's lowest rank, and how it gives an input and perhaps an output.
macro_rules! sources {
    ($($rank:ident $generics:tt $Source:ty, |$this:ident| $input:expr $(, $output:expr)?;)*) => {$(
        for_ranks_from!($rank: impl_as_view!($generics $Source => T, |$this| $input));
        $(for_ranks_from!($rank: impl_as_view_mut!($generics $Source => T, |$this| $output));)?
    )*};
}

sources! {
    vector [T: Element] [T], |s| Input::from_slice(s), Output::from_slice(s);
    vector [T: Element] Vec<T>, |s| Input::from_slice(s), Output::from_slice(s);
    vector [T: Element, const N: usize] [T; N], |s| Input::from_slice(s), Output::from_slice(s);
    vector [T: Element] VecRef<'_, T>, |s| s.input();
    vector [T: Element] VecMut<'_, T>, |s| s.input(), s.0.reborrow();
    vector [T: Element] Vector<T>, |s| s.input(), s.output();
    matrix [T: Element] MatRef<'_, T>, |s| s.input();
    matrix [T: Element] MatMut<'_, T>, |s| s.input(), s.0.reborrow();
    matrix [T: Element] Matrix<T>, |s| s.input(), s.output();
    batch [T: Element] BatchRef<'_, T>, |s| s.input();
    batch [T: Element] BatchMut<'_, T>, |s| s.input(), s.0.reborrow();
    batch [T: Element] Batch<T>, |s| s.input(), s.output();
}

/// A row has a view, the views that it converts to by value, and their operand.
macro_rules! conversions {
    ($($From:ident => $($To:ident),*: |$view:ident| $operand:expr;)*) => {$($(
        impl<'a, T: Element> From<$From<'a, T>> for $To<'a, T> {
            #[inline]
            fn from($view: $From<'a, T>) -> Self {
                $To::new($operand)
            }
        }
    )*)*};
}

conversions! {
    VecRef => MatRef, BatchRef: |view| view.0;
    MatRef => BatchRef: |view| view.0;
    VecMut => MatMut, BatchMut: |view| view.0;
    MatMut => BatchMut: |view| view.0;
    VecMut => VecRef, MatRef, BatchRef: |view| view.0.into_input();
    MatMut => MatRef, BatchRef: |view| view.0.into_input();
    BatchMut => BatchRef: |view| view.0.into_input();
}
