//! How a table line's arguments reach a function, in Fortran's way or in C's.

use mathmux_api::{Diag, Element, Op, Operand, Side, Uplo, View};
use std::any::type_name;
use std::ffi::c_void;
use std::mem::transmute;

/// A library's integer type.
pub trait Int: Element {
    /// The largest size that it holds.
    const LIMIT: usize;

    /// A value that the router has found to be within [`LIMIT`](Self::LIMIT).
    fn narrow(value: isize) -> Self;

    /// The value as an `i64`.
    fn widen(self) -> i64;
}

macro_rules! ints {
    ($($I:ty),*) => {$(
        impl Int for $I {
            const LIMIT: usize = <$I>::MAX as usize;

            #[inline(always)]
            fn narrow(value: isize) -> Self {
                debug_assert!(Self::try_from(value).is_ok());
                value as $I
            }

            #[inline(always)]
            fn widen(self) -> i64 {
                self.into()
            }
        }
    )*};
}
ints!(i32, i64);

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
    /// Sizes and increments.
    type Int: Int;
    /// Flags.
    type Flag: Copy;
    /// Sizes and flags as the function receives them: themselves, or pointers.
    type Passed<V: Copy>: Copy;

    /// Whether a library handle comes first.
    const TAKES_HANDLE: bool = false;
    /// Whether the length of each flag, as a Fortran string, comes last.
    const TAKES_LENGTHS: bool = false;

    /// A flag from its code.
    fn flag(code: i32) -> Self::Flag;

    /// Passes a size or a flag.
    fn pass<V: Copy>(value: &V) -> Self::Passed<V>;
}

/// Something that a table line may give as an argument.
pub trait Argument<C: Convention> {
    /// What has to live during the call.
    type Stored;
    /// What the function receives.
    type Raw: Copy;

    /// Whether Fortran takes it as a string.
    const IS_STRING: bool = false;

    /// Prepares the argument.
    fn store(self, flags: &Flags) -> Self::Stored;

    /// Passes it.
    fn raw(stored: &mut Self::Stored) -> Self::Raw;
}

macro_rules! passed {
    ($($A:ty => $Stored:ident, $is_string:literal, $convert:expr;)*) => {$(
        impl<C: Convention> Argument<C> for $A {
            type Stored = C::$Stored;
            type Raw = C::Passed<C::$Stored>;
            const IS_STRING: bool = $is_string;

            #[inline(always)]
            fn store(self, flags: &Flags) -> Self::Stored {
                let convert: fn($A, &Flags) -> Self::Stored = $convert;
                convert(self, flags)
            }

            #[inline(always)]
            fn raw(stored: &mut Self::Stored) -> Self::Raw {
                C::pass(stored)
            }
        }
    )*};
}

passed! {
    usize => Int, false, |size, _| Int::narrow(size as isize);
    isize => Int, false, |increment, _| Int::narrow(increment);
    Op => Flag, true, |op, flags| C::flag(flags.op[op as usize]);
    Uplo => Flag, true, |uplo, flags| C::flag(flags.uplo[uplo as usize]);
    Side => Flag, true, |side, flags| C::flag(flags.side[side as usize]);
    Diag => Flag, true, |diag, flags| C::flag(flags.diag[diag as usize]);
}

/// An operand is passed as the lowest address of its first column.
impl<C: Convention, T: Element> Argument<C> for Operand<T> {
    type Stored = *mut T;
    type Raw = *mut T;

    #[inline(always)]
    fn store(self, _: &Flags) -> *mut T {
        self.base()
    }

    #[inline(always)]
    fn raw(stored: &mut *mut T) -> *mut T {
        *stored
    }
}

/// A scalar that is passed by pointer.
pub struct Value<T>(pub T);

/// GPU libraries load `c64` with aligned instructions.
#[repr(C, align(16))]
struct Aligned<T>(T);

impl<C: Convention, T> Argument<C> for Value<T> {
    type Stored = T;
    type Raw = *const T;

    #[inline(always)]
    fn store(self, _: &Flags) -> T {
        self.0
    }

    #[inline(always)]
    fn raw(stored: &mut T) -> *const T {
        stored
    }
}

/// The step between the matrices of a batch, which has 64 bits whatever the other sizes have.
pub struct Stride(pub View);

impl<C: Convention> Argument<C> for Stride {
    type Stored = i64;
    type Raw = C::Passed<i64>;

    #[inline(always)]
    fn store(self, _: &Flags) -> i64 {
        self.0.batch_stride() as i64
    }

    #[inline(always)]
    fn raw(stored: &mut i64) -> Self::Raw {
        C::pass(stored)
    }
}

/// A value that is passed as it is, in any convention.
pub struct Plain<T>(pub T);

impl<C: Convention, T: Copy> Argument<C> for Plain<T> {
    type Stored = T;
    type Raw = T;

    #[inline(always)]
    fn store(self, _: &Flags) -> T {
        self.0
    }

    #[inline(always)]
    fn raw(stored: &mut T) -> T {
        *stored
    }
}

/// The arguments of one function.
pub trait Arguments<C: Convention> {
    /// The function's [`Signature`](crate::Signature), without string lengths.
    fn signature<R>() -> Vec<&'static str>;

    /// See [`invoke`].
    ///
    /// # Safety
    /// As there.
    unsafe fn call<R>(self, function: usize, handle: *mut c_void, flags: &Flags) -> R;

    /// The signature of [`call_group`](Self::call_group)'s function.
    fn group_signature() -> Vec<&'static str>;

    /// Calls a function that takes an array for each argument, and then the number of groups and
    /// the size of each. Every problem is a group of its own.
    ///
    /// # Safety
    /// The function has that signature, and the arguments are valid for it.
    unsafe fn call_group(problems: impl Iterator<Item = Self>, function: usize, flags: &Flags);
}

/// Calls the function at an address. `handle` is passed if the convention has one.
///
/// # Safety
/// The function has the signature that the arguments, `C` and `R` make, and they are valid for it.
#[inline(always)]
pub unsafe fn invoke<C: Convention, R>(
    function: usize,
    handle: *mut c_void,
    flags: &Flags,
    arguments: impl Arguments<C>,
) -> R {
    // SAFETY: passed on from the caller.
    unsafe { arguments.call(function, handle, flags) }
}

macro_rules! tuples {
    () => {};
    ($First:ident $first:ident $($Rest:ident $rest:ident)*) => {
        tuples!(@ $First $first $($Rest $rest)*);
        tuples!($($Rest $rest)*);
    };
    (@ $($A:ident $a:ident)*) => {
        #[allow(non_snake_case, clippy::missing_transmute_annotations)]
        impl<C: Convention, $($A: Argument<C>),*> Arguments<C> for ($($A,)*) {
            fn signature<R>() -> Vec<&'static str> {
                let handle = C::TAKES_HANDLE.then(type_name::<*mut c_void>);
                let rest = [$(type_name::<$A::Raw>(),)* type_name::<R>()];
                handle.into_iter().chain(rest).collect()
            }

            fn group_signature() -> Vec<&'static str> {
                let count = type_name::<*const C::Int>();
                vec![$(type_name::<*const $A::Stored>(),)* count, count, type_name::<()>()]
            }

            unsafe fn call_group(problems: impl Iterator<Item = Self>, function: usize, flags: &Flags) {
                $(let mut $A = Vec::new();)*
                let mut ones = Vec::new();
                for ($($a,)*) in problems {
                    $($A.push($a.store(flags));)*
                    ones.push(C::Int::narrow(1));
                }
                let count = C::Int::narrow(ones.len() as isize);
                // SAFETY: the caller vouches for the signature and the arguments.
                unsafe {
                    let f: unsafe extern "C" fn($(*const $A::Stored,)* *const C::Int, *const C::Int) = transmute(function);
                    f($($A.as_ptr(),)* &count, ones.as_ptr())
                }
            }

            #[inline(always)]
            unsafe fn call<R>(self, function: usize, handle: *mut c_void, flags: &Flags) -> R {
                let ($($A,)*) = self;
                $(let mut $A = Aligned($A.store(flags));)*
                $(let $A = $A::raw(&mut $A.0);)*
                // SAFETY: the caller vouches for the signature and the arguments. No routine has
                // more than four strings, and C callers may pass more than a function takes.
                unsafe {
                    if C::TAKES_HANDLE {
                        let f: unsafe extern "C" fn(*mut c_void, $($A::Raw),*) -> R = transmute(function);
                        f(handle, $($A),*)
                    } else if C::TAKES_LENGTHS && ($($A::IS_STRING)||*) {
                        let f: unsafe extern "C" fn($($A::Raw,)* usize, usize, usize, usize) -> R =
                            transmute(function);
                        f($($A,)* 1, 1, 1, 1)
                    } else {
                        let f: unsafe extern "C" fn($($A::Raw),*) -> R = transmute(function);
                        f($($A),*)
                    }
                }
            }
        }
    };
}

tuples! {
    A1 a1 A2 a2 A3 a3 A4 a4 A5 a5 A6 a6 A7 a7 A8 a8 A9 a9 A10 a10
    A11 a11 A12 a12 A13 a13 A14 a14 A15 a15 A16 a16 A17 a17 A18 a18 A19 a19 A20 a20
    A21 a21 A22 a22 A23 a23 A24 a24 A25 a25 A26 a26 A27 a27 A28 a28 A29 a29 A30 a30
}
