//! The loop of each function, for each type.

use super::angle;
use super::formulas::*;
use crate::arch::vectorized;
use mathmux_api::expression::Operation::{self, *};
use mathmux_api::{Complex, Element, ElementType, Scalar, for_types};
use mathmux_streams::math::Precision;
use num_traits::{Float, One, PrimInt, WrappingAdd, WrappingMul, WrappingNeg, WrappingSub, Zero};
use std::mem::MaybeUninit;
use std::slice;

/// Writes so many elements to an output, from as many of each input. None of those overlaps it.
pub(super) type Loop = unsafe fn(usize, *mut u8, [*const u8; 3]);

/// The loop of a function that a program applies to arguments of this type.
pub(super) fn function(operation: Operation, ty: ElementType) -> Loop {
    let mut found = None;
    for_types!(R in real => if ty == R::TYPE {
        found = of_scalars::<R>(operation).or_else(|| of_reals::<R>(operation));
    });
    for_types!(C in complex => if ty == C::TYPE {
        found = of_scalars::<C>(operation);
    });
    for_types!(I in integer => if ty == I::TYPE {
        found = of_integers::<I>(operation);
    });
    found.expect("a program has only functions that backends define")
}

/// The loop that joins two parts to a complex number of this type.
pub(super) fn complex(ty: ElementType) -> Loop {
    match ty {
        ElementType::C32 => vectors!(f32, |re, im, _| Complex::new(re, im)),
        _ => vectors!(f64, |re, im, _| Complex::new(re, im)),
    }
}

/// # Safety
/// As for a [`Loop`], with inputs of type `T` and an output of type `U`.
#[inline(always)]
unsafe fn each<T: Copy, U>(
    len: usize,
    z: *mut u8,
    inputs: [*const u8; 3],
    function: impl Fn(T, T, T) -> U,
) {
    // SAFETY: each run has that many elements of its type, and the output's overlaps no other.
    let (z, [x, y, w]) = unsafe {
        let run = |input: *const u8| slice::from_raw_parts(input.cast::<T>(), len);
        (slice::from_raw_parts_mut(z.cast::<MaybeUninit<U>>(), len), inputs.map(run))
    };
    for (((z, &x), &y), &w) in z.iter_mut().zip(x).zip(y).zip(w) {
        z.write(function(x, y, w));
    }
}

/// A loop that is compiled once, for a function that wider vectors would not speed up.
macro_rules! plain {
    ($T:ty, $function:expr) => {
        // SAFETY: a loop is only run with elements of the types that it was found for.
        |len, z, inputs| unsafe { each::<$T, _>(len, z, inputs, $function) }
    };
}

/// A loop that is compiled for each width of vector.
macro_rules! vectors {
    ($T:ty, |$x:pat_param, $y:pat_param, $w:pat_param| $value:expr) => {
        // SAFETY: a loop is only run with elements of the types that it was found for.
        |len, z, inputs| unsafe {
            vectorized!(each::<$T, _>(
                len,
                z,
                inputs,
                #[inline(always)]
                |$x, $y, $w| $value
            ))
        }
    };
}
use vectors;

/// A loop whose `$usual` value vectorizes, and which then mends the few elements that are `$rare`.
macro_rules! mended {
    ($T:ty, |$x:ident| $usual:expr, if $rare:expr => $mended:expr) => {
        // SAFETY: a loop is only run with elements of the types that it was found for.
        |len, z, inputs| unsafe {
            let all = slice::from_raw_parts(inputs[0].cast::<$T>(), len);
            let has_rare = vectorized!({
                each::<$T, $T>(
                    len,
                    z,
                    inputs,
                    #[inline(always)]
                    |$x, _, _| $usual,
                );
                all.iter().fold(false, |any, &$x| any | $rare)
            });
            for (at, &$x) in all.iter().enumerate().take(if has_rare { len } else { 0 }) {
                if $rare {
                    z.cast::<$T>().add(at).write($mended);
                }
            }
        }
    };
}

#[inline(always)]
fn flag<T: Zero + One>(holds: bool) -> T {
    if holds { T::one() } else { T::zero() }
}

fn of_scalars<T: Scalar<Real: Precision>>(operation: Operation) -> Option<Loop> {
    Some(match operation {
        Add => vectors!(T, |x, y, _| x + y),
        Sub => vectors!(T, |x, y, _| x - y),
        Mul => vectors!(T, |x, y, _| x * y),
        Div => vectors!(T, |x, y, _| quotient(x, y)),
        DivOrZero => vectors!(T, |x, y, _| if y.is_zero() { T::zero() } else { quotient(x, y) }),
        MulAdd => vectors!(T, |x, y, w| match T::TYPE.is_complex() {
            true => x * y + w,
            false => T::from_real(x.real().mul_add(y.real(), w.real())),
        }),
        Negative => vectors!(T, |x, _, _| -x),
        Select => {
            vectors!(T, |condition, x, y| if condition.real() > T::Real::zero() { x } else { y })
        }
        Equal => vectors!(T, |x, y, _| flag::<T>(x == y)),
        NotEqual => vectors!(T, |x, y, _| flag::<T>(x != y)),
        IsFinite => plain!(T, |x, _, _| flag::<T>(x.real().is_finite() & x.imag().is_finite())),
        Abs => vectors!(T, |x, _, _| modulus(x)),
        Real => plain!(T, |x, _, _| x.real()),
        Imag => plain!(T, |x, _, _| x.imag()),
        Arg => vectors!(T, |x, _, _| angle::phase(x.real(), x.imag())),
        Conj => plain!(T, |x, _, _| x.conjugate()),
        Sqrt => vectors!(T, |x, _, _| sqrt(x)),
        Exp => {
            mended!(T, |x| exp(x, angle::sin_cos(x.imag())), if angle::is_huge(x.imag()) => exp(x, x.imag().sin_cos()))
        }
        Log => vectors!(T, |x, _, _| match T::TYPE.is_complex() {
            true => T::from_parts(log(modulus(x)), angle::phase(x.real(), x.imag())),
            false => T::from_real(log(x.real())),
        }),
        _ => return None,
    })
}

fn of_reals<R: Precision>(operation: Operation) -> Option<Loop> {
    /// A function from the `libm` crate, which the standard library lacks or computes poorly.
    macro_rules! libm {
        ($name:ident) => {
            plain!(R, |x, _, _| R::nearest(libm::$name(x.into())))
        };
    }
    Some(match operation {
        FloorDivide => plain!(R, |x, y, _| divide_down(x, y).0),
        Remainder => plain!(R, |x, y, _| divide_down(x, y).1),
        Fmod => plain!(R, |x, y, _| x % y),
        Min => vectors!(R, |x, y, _| smaller(x, y)),
        Max => vectors!(R, |x, y, _| larger(x, y)),
        Less => vectors!(R, |x, y, _| flag::<R>(x < y)),
        LessEqual => vectors!(R, |x, y, _| flag::<R>(x <= y)),
        Sign => vectors!(R, |x, _, _| if x.is_nan() {
            x
        } else {
            flag::<R>(x > R::zero()) - flag(x < R::zero())
        }),
        Copysign => vectors!(R, |x, y, _| x.copysign(y)),
        Floor => vectors!(R, |x, _, _| x.floor()),
        Ceil => vectors!(R, |x, _, _| x.ceil()),
        Trunc => vectors!(R, |x, _, _| x.trunc()),
        Round => vectors!(R, |x, _, _| R::nearest(f64::round_ties_even(x.into()))),
        Cbrt => libm!(cbrt),
        Hypot => plain!(R, |x, y, _| x.hypot(y)),
        Pow => plain!(R, |x, y, _| x.powf(y)),
        Expm1 => mended!(R, |x| expm1(x), if x > R::nearest(40.0) => x.exp()),
        Log1p => vectors!(R, |x, _, _| log1p(x)),
        Log2 => vectors!(R, |x, _, _| log2(x)),
        // In double precision, this gives each power of ten its exponent exactly.
        Log10 => plain!(R, |x, _, _| R::nearest(f64::log10(x.into()))),
        Sin => {
            mended!(R, |x| if x.is_zero() { x } else { angle::sin_cos(x).0 }, if angle::is_huge(x) => x.sin())
        }
        Cos => mended!(R, |x| angle::sin_cos(x).1, if angle::is_huge(x) => x.cos()),
        Tan => mended!(R, |x| {
            let (sin, cos) = angle::sin_cos(x);
            if x.is_zero() { x } else { sin / cos }
        }, if angle::is_huge(x) => x.tan()),
        Asin => vectors!(R, |x, _, _| angle::phase(((R::one() - x) * (R::one() + x)).sqrt(), x)),
        Acos => vectors!(R, |x, _, _| angle::phase(x, ((R::one() - x) * (R::one() + x)).sqrt())),
        Atan => vectors!(R, |x, _, _| angle::phase(R::one(), x)),
        Atan2 => vectors!(R, |y, x, _| angle::phase(x, y)),
        Sinh => plain!(R, |x, _, _| x.sinh()),
        Cosh => plain!(R, |x, _, _| x.cosh()),
        Tanh => vectors!(R, |x, _, _| tanh(x)),
        Asinh => libm!(asinh),
        Acosh => plain!(R, |x, _, _| if x < R::one() {
            R::nan()
        } else {
            R::nearest(libm::acosh(x.into()))
        }),
        Atanh => libm!(atanh),
        Erf => libm!(erf),
        Erfc => libm!(erfc),
        Erfinv => vectors!(R, |x, _, _| erfinv(x)),
        Lgamma => libm!(lgamma),
        _ => return None,
    })
}

trait Integer: PrimInt + WrappingAdd + WrappingSub + WrappingMul + WrappingNeg {
    /// The quotient rounded towards zero, and what it leaves. Both are zero for a divisor of zero.
    #[inline(always)]
    fn divide(self, y: Self) -> (Self, Self) {
        match self.checked_div(&y) {
            Some(quotient) => (quotient, self - quotient * y),
            None if y.is_zero() => (y, y),
            // The most negative number is its own negative.
            None => (self, Self::zero()),
        }
    }

    /// The same, rounded down.
    #[inline(always)]
    fn divide_down(self, y: Self) -> (Self, Self) {
        let ((quotient, rest), zero) = (self.divide(y), Self::zero());
        let is_across = rest != zero && (rest < zero) != (y < zero);
        if is_across { (quotient - Self::one(), rest + y) } else { (quotient, rest) }
    }
}

impl<I: PrimInt + WrappingAdd + WrappingSub + WrappingMul + WrappingNeg> Integer for I {}

fn of_integers<I: Integer>(operation: Operation) -> Option<Loop> {
    Some(match operation {
        Add => plain!(I, |x, y, _| x.wrapping_add(&y)),
        Sub => plain!(I, |x, y, _| x.wrapping_sub(&y)),
        Mul => plain!(I, |x, y, _| x.wrapping_mul(&y)),
        Div | DivOrZero => plain!(I, |x, y, _| x.divide(y).0),
        Fmod => plain!(I, |x, y, _| x.divide(y).1),
        FloorDivide => plain!(I, |x, y, _| x.divide_down(y).0),
        Remainder => plain!(I, |x, y, _| x.divide_down(y).1),
        MulAdd => plain!(I, |x, y, w| x.wrapping_mul(&y).wrapping_add(&w)),
        Negative => plain!(I, |x, _, _| x.wrapping_neg()),
        Select => plain!(I, |condition, x, y| if condition > I::zero() { x } else { y }),
        Min => plain!(I, |x, y, _| x.min(y)),
        Max => plain!(I, |x, y, _| x.max(y)),
        Equal => plain!(I, |x, y, _| flag::<I>(x == y)),
        NotEqual => plain!(I, |x, y, _| flag::<I>(x != y)),
        Less => plain!(I, |x, y, _| flag::<I>(x < y)),
        LessEqual => plain!(I, |x, y, _| flag::<I>(x <= y)),
        Abs => plain!(I, |x, _, _| if x < I::zero() { x.wrapping_neg() } else { x }),
        Sign => plain!(I, |x, _, _| flag::<I>(x > I::zero()).wrapping_sub(&flag(x < I::zero()))),
        Pow => plain!(I, |x, y, _| integer_power(x, y)),
        _ => return None,
    })
}
