//! How a table line's arguments reach a function, in Fortran's way or in C's.

use crate::{Signature, TypeName};
use mathmux_api::{Diag, Element, Op, RawOperand, RawView, Side, Uplo};
use std::any::type_name;
use std::ffi::c_void;
use std::mem::transmute;

/// A size or an increment, for a library of either width, so that a table is compiled once for both.
///
/// The dispatcher keeps it within the library's [limit](Width::limit). A narrow library reads its low
/// half: from a register, from a word of the stack, or through a pointer on a little-endian machine.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Int(pub isize);

/// The width of a library's integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// 32 bits.
    Narrow,
    /// 64 bits, on a 64-bit machine.
    Wide,
}

impl Width {
    /// The largest size that they hold.
    pub const fn limit(self) -> usize {
        match self {
            Width::Narrow => i32::MAX as usize,
            Width::Wide => isize::MAX as usize,
        }
    }
}

/// A vendor's codes for the flags, in the order of their variants.
#[derive(Clone, Copy, Debug)]
pub struct Flags {
    /// None, transpose, adjoint.
    pub op: [i32; 3],
    /// Lower, upper.
    pub uplo: [i32; 2],
    /// Left, right.
    pub side: [i32; 2],
    /// Non-unit, unit.
    pub diag: [i32; 2],
}

/// A way of passing arguments.
pub trait Convention: 'static {
    /// Flags.
    type Flag: Copy;
    /// Sizes and flags as the function receives them: themselves, or pointers.
    type Passed<V: Copy>: Copy;
    /// What its functions return, unless that is their result.
    type Status;
    /// What sets apart the libraries that share it.
    type Dialect;

    /// Whether a library handle comes first.
    const TAKES_HANDLE: bool = false;
    /// Whether the length of each flag, as a Fortran string, comes last.
    const TAKES_LENGTHS: bool = false;

    /// A library's codes.
    fn flags(dialect: &Self::Dialect) -> &Flags;

    /// A flag from its code.
    fn flag(code: i32) -> Self::Flag;

    /// Passes a size or a flag.
    fn pass<V: Copy>(value: &V) -> Self::Passed<V>;
}

/// Something that a table line may give as an argument.
pub trait Argument<C: Convention>: Copy {
    /// What has to live during the call.
    type Stored: Copy;
    /// What the function receives.
    type Raw: Copy;

    /// Whether Fortran takes it as a string.
    const IS_STRING: bool = false;

    /// Converts the argument to what has to live during the call.
    fn store(self, dialect: &C::Dialect) -> Self::Stored;

    /// Passes it.
    fn raw(stored: &mut Self::Stored) -> Self::Raw;
}

/// Sizes and flags. A line gives the type, what it is stored as, whether Fortran takes that as a
/// string, and the conversion.
macro_rules! passed {
    ($($A:ty => $Stored:ty, $is_string:literal, $convert:expr;)*) => {$(
        impl<C: Convention> Argument<C> for $A {
            type Stored = $Stored;
            type Raw = C::Passed<$Stored>;
            const IS_STRING: bool = $is_string;

            #[inline]
            fn store(self, dialect: &C::Dialect) -> Self::Stored {
                let convert: fn($A, &Flags) -> Self::Stored = $convert;
                convert(self, C::flags(dialect))
            }

            #[inline]
            fn raw(stored: &mut Self::Stored) -> Self::Raw {
                C::pass(stored)
            }
        }
    )*};
}

passed! {
    usize => Int, false, |size, _| Int(size as isize);
    isize => Int, false, |increment, _| Int(increment);
    Op => C::Flag, true, |op, flags| C::flag(flags.op[op as usize]);
    Uplo => C::Flag, true, |uplo, flags| C::flag(flags.uplo[uplo as usize]);
    Side => C::Flag, true, |side, flags| C::flag(flags.side[side as usize]);
    Diag => C::Flag, true, |diag, flags| C::flag(flags.diag[diag as usize]);
}

/// An operand is passed as the lowest address of its first column.
impl<C: Convention, T: Element> Argument<C> for RawOperand<T> {
    type Stored = *mut T;
    type Raw = *mut T;

    #[inline]
    fn store(self, _: &C::Dialect) -> *mut T {
        self.base()
    }

    #[inline]
    fn raw(stored: &mut *mut T) -> *mut T {
        *stored
    }
}

/// A scalar that is passed by pointer.
#[derive(Clone, Copy)]
pub struct Value<T>(pub T);

/// GPU libraries load `c64` with aligned instructions.
#[repr(C, align(16))]
struct Aligned<T>(T);

impl<C: Convention, T: Copy> Argument<C> for Value<T> {
    type Stored = T;
    type Raw = *const T;

    #[inline]
    fn store(self, _: &C::Dialect) -> T {
        self.0
    }

    #[inline]
    fn raw(stored: &mut T) -> *const T {
        stored
    }
}

/// The step between the matrices of a batch, which has 64 bits whatever the other sizes have.
#[derive(Clone, Copy)]
pub struct Stride(pub RawView);

impl<C: Convention> Argument<C> for Stride {
    type Stored = i64;
    type Raw = C::Passed<i64>;

    #[inline]
    fn store(self, _: &C::Dialect) -> i64 {
        self.0.batch_stride() as i64
    }

    #[inline]
    fn raw(stored: &mut i64) -> Self::Raw {
        C::pass(stored)
    }
}

/// A value that is passed as it is, in any convention.
#[derive(Clone, Copy)]
pub struct Plain<T>(pub T);

impl<C: Convention, T: Copy> Argument<C> for Plain<T> {
    type Stored = T;
    type Raw = T;

    #[inline]
    fn store(self, _: &C::Dialect) -> T {
        self.0
    }

    #[inline]
    fn raw(stored: &mut T) -> T {
        *stored
    }
}

/// The arguments of one function.
pub trait Arguments<C: Convention>: Copy {
    /// The types of the function's parameters, without a handle or string lengths.
    const TYPES: &[TypeName];
    /// Those of a function that takes an array for each argument, and then the number of groups
    /// and the size of each.
    const GROUP_TYPES: &[TypeName];

    /// The signature of a function that takes these and returns `R`.
    #[inline]
    fn signature<R>() -> Signature {
        Signature::new(C::TAKES_HANDLE, Self::TYPES, type_name::<R>)
    }

    /// Calls the function at an address. `handle` is passed if the convention has one.
    ///
    /// # Safety
    /// The function has the [signature](Self::signature) for `R`, and the arguments are valid for it.
    unsafe fn call<R>(self, function: usize, handle: *mut c_void, dialect: &C::Dialect) -> R;

    /// Writes each argument to its array, at `index`.
    ///
    /// # Safety
    /// There is an array for each, aligned, and with room for that many values of 16 bytes.
    unsafe fn scatter(self, arrays: &[*mut c_void], index: usize, dialect: &C::Dialect);
}

/// Writes to the first of the arrays, and takes that off the list.
///
/// # Safety
/// That array is aligned for a `V`, and has room for one at `index`.
unsafe fn put<V>(arrays: &mut &[*mut c_void], index: usize, value: V) {
    const { assert!(size_of::<V>() <= 16) };
    let array = arrays.split_off_first().expect("there is an array for each argument");
    // SAFETY: the array has room there, and is aligned.
    unsafe { array.cast::<V>().add(index).write(value) }
}

/// Implements [`Arguments`] for tuples of up to as many arguments as are listed.
macro_rules! tuples {
    () => {};
    ($First:ident $($Rest:ident)*) => {
        tuples!(@ $First $($Rest)*);
        tuples!($($Rest)*);
    };
    (@ $($A:ident)*) => {
        #[allow(non_snake_case, clippy::missing_transmute_annotations)]
        impl<C: Convention, $($A: Argument<C>),*> Arguments<C> for ($($A,)*) {
            const TYPES: &[TypeName] = &[$(type_name::<$A::Raw>),*];
            const GROUP_TYPES: &[TypeName] =
                &[$(type_name::<*const $A::Stored>,)* type_name::<*const Int>, type_name::<*const Int>];

            #[inline]
            unsafe fn scatter(self, mut arrays: &[*mut c_void], index: usize, dialect: &C::Dialect) {
                let ($($A,)*) = self;
                // SAFETY: each array has room for values of 16 bytes, which `put` does not exceed.
                unsafe { $(put(&mut arrays, index, $A.store(dialect));)* }
            }

            #[inline]
            unsafe fn call<R>(self, function: usize, handle: *mut c_void, dialect: &C::Dialect) -> R {
                let ($($A,)*) = self;
                $(let mut $A = Aligned($A.store(dialect));)*
                // SAFETY: the function has the signature that these arguments make. No routine has
                // more than four strings, and C callers may pass more than a function takes.
                unsafe {
                    if C::TAKES_HANDLE {
                        let f: unsafe extern "C" fn(*mut c_void, $($A::Raw),*) -> R = transmute(function);
                        f(handle, $($A::raw(&mut $A.0)),*)
                    } else if const { C::TAKES_LENGTHS && ($($A::IS_STRING)||*) } {
                        let f: unsafe extern "C" fn($($A::Raw,)* usize, usize, usize, usize) -> R =
                            transmute(function);
                        f($($A::raw(&mut $A.0),)* 1, 1, 1, 1)
                    } else {
                        let f: unsafe extern "C" fn($($A::Raw),*) -> R = transmute(function);
                        f($($A::raw(&mut $A.0)),*)
                    }
                }
            }
        }
    };
}

tuples! {
    A1 A2 A3 A4 A5 A6 A7 A8 A9 A10 A11 A12 A13 A14 A15
    A16 A17 A18 A19 A20 A21 A22 A23 A24 A25 A26 A27 A28
}
