//! Each kind of parameter, as Fortran and as CBLAS pass it.

use crate::{Outcome, Stop};
use mathmux::{Diag, Side, Uplo, c32, c64};
use std::ffi::c_int;

/// Where an argument stands in its call.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub position: c_int,
    /// Whether to take what the reference takes by rows, and other libraries refuse.
    pub is_lenient: bool,
    /// The least size. A plain call has no empty operand, and its checks are quicker for knowing so early.
    pub least: c_int,
}

impl Place {
    #[inline(always)]
    pub fn next(&mut self) -> Place {
        self.position += 1;
        *self
    }

    #[inline(always)]
    pub fn require(self, holds: bool) -> Outcome {
        if holds { Ok(()) } else { Err(Stop::Argument(self.position)) }
    }
}

/// Flags and sizes are checked as they are read. They stand first, so the first wrong argument is found first.
pub(crate) trait Parameter: Sized {
    type Fortran;
    type C;

    unsafe fn fortran(given: Self::Fortran, place: Place) -> Outcome<Self>;
    unsafe fn c(given: Self::C, place: Place) -> Outcome<Self>;
}

/// The same parameter of a library with 64-bit integers.
pub(crate) trait Widen: Parameter {
    type WideC: From<Self::C>;

    /// `room` holds a size during the call.
    #[inline(always)]
    unsafe fn wide_fortran(given: Self::Fortran, _room: &mut i64) -> Self::Fortran {
        given
    }
}

macro_rules! widen {
    (sizes $($Size:ty),*; others $([$($generics:tt)*] $Other:ty),*) => {
        $(impl Widen for $Size {
            type WideC = i64;

            #[inline(always)]
            unsafe fn wide_fortran(given: *const c_int, room: &mut i64) -> *const c_int {
                // SAFETY: a pointer leads to its value.
                *room = unsafe { *given }.into();
                std::ptr::from_mut(room).cast()
            }
        })*
        $(impl<$($generics)*> Widen for $Other {
            type WideC = Self::C;
        })*
    };
}

widen! {
    sizes c_int, usize, Stride;
    others [] Op, [] Uplo, [] Diag, [] Side, [] f32, [] f64, [] c32, [] c64, [T] *mut T, [const H: bool] UpdateOp<H>
}

/// An increment or a leading dimension, which is checked with its array.
#[derive(Clone, Copy)]
pub(crate) struct Stride {
    pub value: c_int,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Op {
    None,
    Transpose,
    Adjoint,
}

impl Op {
    /// The two sizes, exchanged if it transposes.
    #[inline(always)]
    pub fn order(self, first: usize, second: usize) -> (usize, usize) {
        if self == Op::None { (first, second) } else { (second, first) }
    }

    /// Where a stored triangle lies afterwards.
    #[inline(always)]
    pub fn triangle(self, uplo: Uplo) -> Uplo {
        if self == Op::None { uplo } else { uplo.opposite() }
    }
}

/// The view that an [`Op`] makes of a matrix in any storage.
macro_rules! apply {
    ($op:expr, $view:expr) => {
        match ($op, $view) {
            (Op::None, view) => view,
            (Op::Transpose, view) => view.t(),
            (Op::Adjoint, view) => view.h(),
        }
    };
}
pub(crate) use apply;

/// The [`Op`] of a complex rank-k update, which has only one of the two transpositions.
pub(crate) struct UpdateOp<const IS_HERMITIAN: bool>(Op);

impl<const IS_HERMITIAN: bool> From<UpdateOp<IS_HERMITIAN>> for Op {
    fn from(op: UpdateOp<IS_HERMITIAN>) -> Op {
        op.0
    }
}

impl<const IS_HERMITIAN: bool> UpdateOp<IS_HERMITIAN> {
    /// By rows, the reference takes either for the one that it has.
    fn new(op: Op, place: Place) -> Outcome<Self> {
        let allowed = if IS_HERMITIAN { Op::Adjoint } else { Op::Transpose };
        place.require(op == Op::None || op == allowed || place.is_lenient)?;
        Ok(UpdateOp(if op == Op::None { op } else { allowed }))
    }
}

/// A line gives the type, what Fortran passes and what it becomes, and the same for CBLAS.
macro_rules! parameters {
    (|$given:ident, $place:ident| $([$($generics:tt)*] $Type:ty: $Fortran:ty => $fortran:expr, $C:ty => $c:expr;)*) => {$(
        #[allow(unused_unsafe, unused_variables)]
        impl<$($generics)*> Parameter for $Type {
            type Fortran = $Fortran;
            type C = $C;

            #[inline(always)]
            unsafe fn fortran($given: $Fortran, $place: Place) -> Outcome<Self> {
                // SAFETY: a pointer leads to its value.
                unsafe { $fortran }
            }

            #[inline(always)]
            unsafe fn c($given: $C, $place: Place) -> Outcome<Self> {
                // SAFETY: a pointer leads to its value.
                unsafe { $c }
            }
        }
    )*};
}

macro_rules! flags {
    ($($Flag:ident { $($variant:ident $letter:literal $code:literal),* })*) => {
        parameters! { |given, place| $(
            [] $Flag: *const u8 => {
                // A table takes no jumps, which a small call would notice.
                static BY_LETTER: [Option<$Flag>; 256] = {
                    let mut table = [None; 256];
                    $(table[$letter as usize] = Some($Flag::$variant);)*
                    $(table[$letter.to_ascii_lowercase() as usize] = Some($Flag::$variant);)*
                    table
                };
                BY_LETTER[*given as usize].ok_or(Stop::Argument(place.position))
            }, c_int => match given {
                $($code => Ok($Flag::$variant),)*
                _ => Err(Stop::Argument(place.position)),
            };
        )* }
    };
}

flags! {
    Op { None b'N' 111, Transpose b'T' 112, Adjoint b'C' 113 }
    Uplo { Upper b'U' 121, Lower b'L' 122 }
    Diag { NonUnit b'N' 131, Unit b'U' 132 }
    Side { Left b'L' 141, Right b'R' 142 }
}

pub(crate) const ROW_MAJOR: c_int = 101;
pub(crate) const COL_MAJOR: c_int = 102;

parameters! { |given, place|
    [] c_int: *const c_int => Ok(*given), c_int => Ok(given);
    [] usize: *const c_int => Self::c(*given, place), c_int => place.require(given >= place.least).map(|()| given as usize);
    [] Stride: *const c_int => Self::c(*given, place), c_int => Ok(Stride { value: given, place });
    [] f32: *const f32 => Ok(*given), f32 => Ok(given);
    [] f64: *const f64 => Ok(*given), f64 => Ok(given);
    [] c32: *const c32 => Ok(*given), *const c32 => Ok(*given);
    [] c64: *const c64 => Ok(*given), *const c64 => Ok(*given);
    [T] *mut T: *mut T => Ok(given), *mut T => Ok(given);
    [const H: bool] UpdateOp<H>: *const u8 => Self::new(Op::fortran(given, place)?, place),
        c_int => Self::new(Op::c(given, place)?, place);
}
