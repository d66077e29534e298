//! The rules by which the compiler works out an expression's element type.
//!
//! An expression's *kind* is that type, or [`InPlace`] while the output is all that it reads. None of these
//! traits is public, but their messages are what users see.

use super::InPlace;
use crate::{Element, c32, c64};
use mathmux_api::Complex;

/// A truth value as a type.
pub trait Flag {
    type Or<F: Flag>: Flag;
}

pub enum Yes {}
pub enum No {}

impl Flag for Yes {
    type Or<F: Flag> = Yes;
}

impl Flag for No {
    type Or<F: Flag> = F;
}

pub trait Kind {
    /// The kind of the real part.
    type Part;
}

impl<T: Element> Kind for T {
    type Part = T::Part;
}

impl Kind for InPlace {
    type Part = InPlace;
}

macro_rules! bounds {
    ($($Bound:ident $message:literal;)*) => {$(
        #[diagnostic::on_unimplemented(message = $message, note = "`cast` changes an expression's type")]
        pub trait $Bound: Kind {}

        #[diagnostic::do_not_recommend]
        impl<T: crate::$Bound> $Bound for T {}
        impl $Bound for InPlace {}
    )*};
}

bounds! {
    Numeric "mathmux does no arithmetic in `{Self}`";
    Ordered "this takes integers or real numbers, and the expression has `{Self}`";
    Scalar "this takes real or complex numbers, and the expression has `{Self}`";
    Real "this takes `f32` or `f64`, and the expression has `{Self}`";
}

/// The kind of a function of this one and another.
#[diagnostic::on_unimplemented(
    message = "an expression cannot mix `{Self}` and `{K}`",
    note = "only a real and a complex type of one precision mix; convert the others with `cast`"
)]
pub trait Join<K> {
    type Joined;
}

macro_rules! joins {
    ($([$($generics:tt)*] $Left:ty, $Right:ty => $Joined:ty;)*) => {$(
        impl<$($generics)*> Join<$Right> for $Left {
            type Joined = $Joined;
        }
    )*};
}

joins! {
    [T: Element] T, T => T;
    [R: crate::Real] R, Complex<R> => Complex<R>;
    [R: crate::Real] Complex<R>, R => Complex<R>;
    [T: Element] T, InPlace => T;
    [T: Element] InPlace, T => T;
    [] InPlace, InPlace => InPlace;
}

/// A plain number, which takes the type of what it stands beside.
pub trait Number: Element {
    fn literal(self) -> mathmux_api::expression::Literal;
}

macro_rules! numbers {
    ($($Variant:ident: $($T:ty),*;)*) => {$($(
        impl Number for $T {
            fn literal(self) -> mathmux_api::expression::Literal {
                mathmux_api::expression::Literal::$Variant(self.into())
            }
        }
    )*)*};
}

numbers! {
    Float: f32, f64;
    Integer: i8, i16, i32, i64, u8, u16, u32, u64;
}

/// A number that can stand beside this kind.
#[diagnostic::on_unimplemented(
    message = "a number of type `{Self}` cannot stand beside elements of `{K}`",
    note = "write a float as `2.0` and not `2`, and convert a variable with `as`"
)]
pub trait Fits<K> {}

impl<N: Number> Fits<N> for N {}
impl<N: Number> Fits<InPlace> for N {}
impl Fits<c32> for f32 {}
impl Fits<c64> for f64 {}

/// A kind that passes as an input of `T` for an output of `U`, given whether it reads that output.
pub trait Resolves<T, U, ReadsOutput> {}

impl<T: Element, U> Resolves<T, U, No> for T {}
impl<T: Element> Resolves<T, T, Yes> for T {}
impl<T: Element> Resolves<T, T, Yes> for InPlace {}
impl<R: crate::Real> Resolves<Complex<R>, Complex<R>, Yes> for R {}
