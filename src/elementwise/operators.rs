//! Rust's operators on expressions.

use super::InPlace;
use super::expression::{Expr, IntoNode, Operand, for_views};
use super::kinds::{self, Fits, Join, Number};
use super::nodes::{Apply, Constant, Tree};
use crate::{
    Batch, BatchMut, BatchRef, Element, MatMut, MatRef, Matrix, Real, VecMut, VecRef, Vector,
};
use mathmux_api::Complex;
use mathmux_api::expression::{Literal, Operation};
use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

type Binary<K, X, Y> = Expr<K, Apply<(X, Y)>>;
type NodeOf<E> = <E as IntoNode>::Node;

/// Gives a type of this kind every operator, also with a number on its left.
macro_rules! operators {
    ([$($generics:tt)*] $E:ty, $Kind:ty) => {
        operators!(@binary [$($generics)*] $E, $Kind: Add add Add Numeric);
        operators!(@binary [$($generics)*] $E, $Kind: Sub sub Sub Numeric);
        operators!(@binary [$($generics)*] $E, $Kind: Mul mul Mul Numeric);
        operators!(@binary [$($generics)*] $E, $Kind: Div div Div Numeric);
        operators!(@binary [$($generics)*] $E, $Kind: Rem rem Fmod Ordered);

        impl<$($generics)*> Neg for $E where $Kind: kinds::Numeric {
            type Output = Expr<$Kind, Apply<(NodeOf<Self>,)>>;

            fn neg(self) -> Self::Output {
                Expr::new(Apply(Operation::Negative, (self.into_node(),)))
            }
        }
    };
    (@binary $generics:tt $E:ty, $Kind:ty: $($operator:ident)*) => {
        operators!(@expressions $generics $E, $Kind: $($operator)*);
        operators!(@numbers $generics $E, $Kind: [$($operator)*] f32 f64 i8 i16 i32 i64 u8 u16 u32 u64);
    };
    (@expressions [$($generics:tt)*] $E:ty, $Kind:ty: $Trait:ident $method:ident $Operation:ident $Bound:ident) => {
        impl<$($generics)* Y: Operand<$Kind, Joined: kinds::$Bound>> $Trait<Y> for $E {
            type Output = Binary<Y::Joined, NodeOf<Self>, Y::Node>;

            fn $method(self, y: Y) -> Self::Output {
                Expr::new(Apply(Operation::$Operation, (self.into_node(), y.operand_node())))
            }
        }

        #[doc(hidden)]
        impl<$($generics)* R: Real> $Trait<$E> for Complex<R> where Self: Join<$Kind, Joined: kinds::$Bound> {
            type Output = Binary<<Self as Join<$Kind>>::Joined, Constant<Self>, NodeOf<$E>>;

            fn $method(self, y: $E) -> Self::Output {
                Expr::new(Apply(Operation::$Operation, (Constant(self), y.into_node())))
            }
        }
    };
    (@numbers $generics:tt $E:ty, $Kind:ty: $operator:tt $($Number:ident)*) => {
        $(operators!(@number $generics $E, $Kind: $operator $Number);)*
    };
    (@number [$($generics:tt)*] $E:ty, $Kind:ty: [$Trait:ident $method:ident $Operation:ident $Bound:ident] $Number:ty) => {
        #[doc(hidden)]
        impl<$($generics)*> $Trait<$E> for $Number where Self: Fits<$Kind>, $Kind: kinds::$Bound {
            type Output = Binary<$Kind, Literal, NodeOf<$E>>;

            fn $method(self, y: $E) -> Self::Output {
                Expr::new(Apply(Operation::$Operation, (self.literal(), y.into_node())))
            }
        }
    };
}

macro_rules! views {
    ($($View:ty),*) => {$(operators!(['a, T: Element,] $View, T);)*};
}

for_views!(views);
operators!([] InPlace, InPlace);
operators!([K, N: Tree,] Expr<K, N>, K);
