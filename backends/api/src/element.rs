//! The types that memory can hold.

use crate::Real;
use half::{bf16, f16};
use num_complex::Complex;
use std::fmt::{self, Debug, Display};

pub(crate) mod sealed {
    pub trait Sealed: Sized {
        #[inline(always)]
        fn conjugated(self) -> Self {
            self
        }
    }
}

/// A type that mathmux's memory can hold: an integer, `f16`, `bf16`, or a
/// [`Scalar`](crate::Scalar).
///
/// The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "mathmux's memory cannot hold `{Self}`",
    note = "it holds integers of 8 to 64 bits, `f16`, `bf16`, `f32`, `f64`, `c32` and `c64`; for `usize` take `u64`, and for `bool` take `u8`"
)]
pub trait Element:
    sealed::Sealed + Copy + Default + PartialEq + Debug + Display + Send + Sync + 'static
{
    /// This type as a value.
    const TYPE: ElementType;

    /// The type of each part of a complex number, and otherwise the type itself.
    type Part: Element;
}

macro_rules! element_types {
    ($($variant:ident $name:literal $T:ty,)*) => {
        /// An [`Element`] type as a value.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ElementType {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl ElementType {
            /// Every element type.
            pub const ALL: &'static [ElementType] = &[$(ElementType::$variant),*];

            /// The size of one element, in bytes.
            #[inline]
            pub const fn size(self) -> usize {
                match self {
                    $(ElementType::$variant => size_of::<$T>(),)*
                }
            }
        }

        impl Display for ElementType {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(ElementType::$variant => $name,)*
                })
            }
        }
    };
}

element_types! {
    F32 "f32" f32,
    F64 "f64" f64,
    C32 "c32" Complex<f32>,
    C64 "c64" Complex<f64>,
    F16 "f16" f16,
    Bf16 "bf16" bf16,
    I8 "i8" i8,
    I16 "i16" i16,
    I32 "i32" i32,
    I64 "i64" i64,
    U8 "u8" u8,
    U16 "u16" u16,
    U32 "u32" u32,
    U64 "u64" u64,
}

impl ElementType {
    /// Whether this is `c32` or `c64`.
    #[inline]
    pub const fn is_complex(self) -> bool {
        matches!(self, ElementType::C32 | ElementType::C64)
    }

    /// The number of real numbers in one element.
    #[doc(hidden)]
    #[inline]
    pub const fn parts(self) -> usize {
        if self.is_complex() { 2 } else { 1 }
    }

    /// The type of each of those numbers.
    #[doc(hidden)]
    #[inline]
    pub const fn part(self) -> ElementType {
        match self {
            ElementType::C32 => ElementType::F32,
            ElementType::C64 => ElementType::F64,
            other => other,
        }
    }

    /// Whether this is `f32` or `f64`.
    #[doc(hidden)]
    #[inline]
    pub const fn is_real(self) -> bool {
        matches!(self, ElementType::F32 | ElementType::F64)
    }

    /// Whether this is a signed or an unsigned integer.
    #[doc(hidden)]
    #[inline]
    pub const fn is_integer(self) -> bool {
        use ElementType::*;
        matches!(self, I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64)
    }
}

macro_rules! elements {
    ($($T:ty => $variant:ident),*) => {$(
        impl sealed::Sealed for $T {}
        impl Element for $T {
            const TYPE: ElementType = ElementType::$variant;
            type Part = $T;
        }
    )*};
}

elements! {
    f32 => F32, f64 => F64, f16 => F16, bf16 => Bf16,
    i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32, u64 => U64
}

impl<R: Real> sealed::Sealed for Complex<R> {
    #[inline(always)]
    fn conjugated(self) -> Self {
        self.conj()
    }
}

impl<R: Real> Element for Complex<R> {
    const TYPE: ElementType = match R::TYPE {
        ElementType::F32 => ElementType::C32,
        _ => ElementType::C64,
    };
    type Part = R;
}

/// Runs `$body` with `$T` standing for the type that the [`ElementType`] `$ty` names.
#[macro_export]
macro_rules! with_element {
    ($ty:expr, $T:ident => $body:expr) => {
        $crate::with_element!(@ $ty, $T, $body,
            F32 f32, F64 f64, C32 $crate::c32, C64 $crate::c64, F16 $crate::f16, Bf16 $crate::bf16,
            I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64)
    };
    (@ $ty:expr, $T:ident, $body:expr, $($variant:ident $real:ty),*) => {
        match $ty {
            $($crate::ElementType::$variant => {
                type $T = $real;
                $body
            })*
            _ => unreachable!("every element type is listed"),
        }
    };
}

/// Runs `$body` once for each listed type, with `$T` standing for it.
///
/// `real`, `complex`, `scalar`, `integer`, `ordered`, `numeric` and `element` are short for their lists.
#[macro_export]
macro_rules! for_types {
    ($T:ident in real => $body:expr) => { $crate::for_types!($T in [f32, f64] => $body) };
    ($T:ident in complex => $body:expr) => {
        $crate::for_types!($T in [$crate::c32, $crate::c64] => $body)
    };
    ($T:ident in scalar => $body:expr) => {
        $crate::for_types!($T in [f32, f64, $crate::c32, $crate::c64] => $body)
    };
    ($T:ident in integer => $body:expr) => {
        $crate::for_types!($T in [i8, i16, i32, i64, u8, u16, u32, u64] => $body)
    };
    ($T:ident in ordered => $body:expr) => {{
        $crate::for_types!($T in real => $body);
        $crate::for_types!($T in integer => $body)
    }};
    ($T:ident in numeric => $body:expr) => {{
        $crate::for_types!($T in scalar => $body);
        $crate::for_types!($T in integer => $body)
    }};
    ($T:ident in element => $body:expr) => {{
        $crate::for_types!($T in numeric => $body);
        $crate::for_types!($T in [$crate::f16, $crate::bf16] => $body)
    }};
    ($T:ident in [$($real:ty),*] => $body:expr) => {{
        $({
            type $T = $real;
            $body;
        })*
    }};
}

/// The element types of a call. They differ only in mixed-precision routines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Types {
    /// The type of the inputs.
    pub input: ElementType,
    /// The type of the output.
    pub output: ElementType,
}

impl Types {
    /// The types of a call that reads `input` and writes `output`.
    #[inline]
    pub const fn new(input: ElementType, output: ElementType) -> Self {
        Types { input, output }
    }
}

impl From<ElementType> for Types {
    fn from(ty: ElementType) -> Self {
        Types::new(ty, ty)
    }
}

impl Display for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.input == self.output {
            Display::fmt(&self.input, f)
        } else {
            f.pad(&format!("{}→{}", self.input, self.output))
        }
    }
}
