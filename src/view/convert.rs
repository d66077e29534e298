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

/// Implements the traits of a rank and of the higher ones. `$raw` gets the elements from `$this`.
macro_rules! sources {
    (@[vector] $($rest:tt)*) => {
        sources!(@impl [AsVec as_vec VecRef AsVecMut as_vec_mut VecMut] $($rest)*);
        sources!(@[matrix] $($rest)*);
    };
    (@[matrix] $($rest:tt)*) => {
        sources!(@impl [AsMat as_mat MatRef AsMatMut as_mat_mut MatMut] $($rest)*);
        sources!(@[batch] $($rest)*);
    };
    (@[batch] $($rest:tt)*) => {
        sources!(@impl [AsBatch as_batch BatchRef AsBatchMut as_batch_mut BatchMut] $($rest)*);
    };
    (
        @impl [$As:ident $as:ident $Ref:ident $AsMut:ident $as_mut:ident $Mut:ident]
        [$($generics:tt)*] $Source:ty, |$this:ident| $raw:expr
    ) => {
        impl<T: Element, $($generics)*> $As for $Source {
            type Element = T;

            #[inline]
            fn $as(&self) -> $Ref<'_, T> {
                let $this = self;
                $Ref::new($raw)
            }
        }
    };
    (
        @impl [$As:ident $as:ident $Ref:ident $AsMut:ident $as_mut:ident $Mut:ident]
        [$($generics:tt)*] $Source:ty, |$this:ident| $raw:expr, $raw_mut:expr
    ) => {
        sources!(@impl [$As $as $Ref $AsMut $as_mut $Mut] [$($generics)*] $Source, |$this| $raw);

        impl<T: Element, $($generics)*> $AsMut for $Source {
            #[inline]
            fn $as_mut(&mut self) -> $Mut<'_, T> {
                let $this = self;
                $Mut::new($raw_mut)
            }
        }
    };
    ($($rank:ident $generics:tt $Source:ty, |$this:ident| $($raw:expr),+;)*) => {
        $(sources!(@[$rank] $generics $Source, |$this| $($raw),+);)*
    };
}

sources! {
    vector [] [T], |s| Raw::of_slice(s.as_ptr(), s.len()), Raw::of_slice(s.as_mut_ptr(), s.len());
    vector [] Vec<T>, |s| Raw::of_slice(s.as_ptr(), s.len()), Raw::of_slice(s.as_mut_ptr(), s.len());
    vector [const N: usize] [T; N], |s| Raw::of_slice(s.as_ptr(), N), Raw::of_slice(s.as_mut_ptr(), N);
    vector [] VecRef<'_, T>, |s| s.raw;
    vector [] VecMut<'_, T>, |s| s.raw, s.raw;
    vector [] Vector<T>, |s| s.raw, s.raw;
    matrix [] MatRef<'_, T>, |s| s.raw;
    matrix [] MatMut<'_, T>, |s| s.raw, s.raw;
    matrix [] Matrix<T>, |s| s.raw, s.raw;
    batch [] BatchRef<'_, T>, |s| s.raw;
    batch [] BatchMut<'_, T>, |s| s.raw, s.raw;
    batch [] Batch<T>, |s| s.raw, s.raw;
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
