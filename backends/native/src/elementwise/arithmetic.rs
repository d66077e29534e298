//! The functions of one element. They avoid branches, so that loops over them vectorize.

use super::angle;
use super::chunks::each_chunk;
use crate::arch::vectorized;
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Arithmetic, Extremum, Modulus};
use mathmux_api::elementwise::Operation;
use mathmux_api::{RawOperand, RawView, Real, Scalar, for_types};
use mathmux_streams::math::{self, Precision};
use num_traits::{Float, One, Zero};
use std::mem::MaybeUninit;
use std::slice;

pub(super) fn register(kernels: &mut Kernels) {
    for_types!(T in scalar => {
        kernels.add(arithmetic::<T>);
        // SAFETY: the call is valid.
        kernels.add(|pool, &Modulus::<T> { x, y }| unsafe { apply(pool, *y, &[*x], |x: T, _, _| modulus(x)) });
    });
    // SAFETY: the call is valid.
    for_types!(T in real => kernels.add(|pool, &call: &Extremum<T>| unsafe { arithmetic(pool, &call.into()) }));
}

/// # Safety
/// As for [`each_chunk`], with inputs of type `T` and an output of type `U`.
unsafe fn apply<T: Copy, U>(
    pool: &Pool,
    z: RawView,
    inputs: &[RawView],
    function: impl Fn(T, T, T) -> U + Sync,
) {
    // SAFETY: each run has that many elements of its type, and the output's overlaps no other.
    unsafe {
        each_chunk(pool, z, inputs, &|len, z, [x, y, w]| {
            let z = slice::from_raw_parts_mut(z.cast::<MaybeUninit<U>>(), len);
            let run = |input: *const u8| slice::from_raw_parts(input.cast::<T>(), len);
            let (x, y, w) = (run(x), run(y), run(w));
            vectorized!(for (((z, &x), &y), &w) in z.iter_mut().zip(x).zip(y).zip(w) {
                z.write(function(x, y, w));
            })
        })
    }
}

unsafe fn arithmetic<T: Scalar<Real: Precision>>(pool: &Pool, call: &Arithmetic<T>) {
    let Arithmetic { operation, ref constants, x, y, w, z } = *call;
    let inputs = [(x, 0), (y, 1), (w, 2)].map(|(input, at)| match input.is_empty() {
        true => RawOperand::reading(&constants[at..=at]).broadcast(z.shape),
        false => *input,
    });
    let inputs = &inputs[..operation.inputs()];
    macro_rules! choose {
        ($($Operation:ident($x:pat, $y:pat, $w:pat) $(if $exists:expr)? => $value:expr,)*) => {
            match operation {
                // SAFETY: the call is valid, and outlives the views of its constants.
                $(Operation::$Operation $(if const { $exists })? => unsafe {
                    apply::<T, T>(pool, *z, inputs, #[inline(always)] |$x, $y, $w| $value)
                },)*
                // SAFETY: as above.
                Operation::Exp => unsafe { exponentials::<T>(pool, *z, inputs) },
                _ => unreachable!("complex numbers have no order"),
            }
        };
    }
    choose! {
        Add(x, y, _) => x + y,
        Sub(x, y, _) => x - y,
        Mul(x, y, _) => x * y,
        Div(x, y, _) => quotient(x, y),
        DivOrZero(x, y, _) => if y.is_zero() { T::zero() } else { quotient(x, y) },
        MulAdd(x, y, w) => match T::TYPE.is_complex() {
            true => x * y + w,
            false => T::from_real(x.real().mul_add(y.real(), w.real())),
        },
        Min(x, y, _) if !T::TYPE.is_complex() => T::from_real(smaller(x.real(), y.real())),
        Max(x, y, _) if !T::TYPE.is_complex() => T::from_real(larger(x.real(), y.real())),
        Select(condition, x, y) => if condition.real() > T::Real::zero() { x } else { y },
        Conj(x, _, _) => x.conjugate(),
        Sqrt(x, _, _) => sqrt(x),
        Log(x, _, _) => T::from_parts(log(if T::TYPE.is_complex() { modulus(x) } else { x.real() }), phase(x)),
    }
}

/// # Safety
/// As for [`each_chunk`], with one input and an output of type `T`.
unsafe fn exponentials<T: Scalar<Real: Precision>>(pool: &Pool, z: RawView, inputs: &[RawView]) {
    // SAFETY: each run has that many elements, and the output's overlaps no other.
    unsafe {
        each_chunk(pool, z, inputs, &|len, z, [x, ..]| {
            let z = slice::from_raw_parts_mut(z.cast::<MaybeUninit<T>>(), len);
            let x = slice::from_raw_parts(x.cast::<T>(), len);
            let has_huge = vectorized!({
                let mut has_huge = false;
                for (z, &x) in z.iter_mut().zip(x) {
                    z.write(exp(x, angle::sin_cos(x.imag())));
                    has_huge |= angle::is_huge(x.imag());
                }
                has_huge
            });
            if T::TYPE.is_complex() && has_huge {
                for (z, &x) in z.iter_mut().zip(x).filter(|(_, x)| angle::is_huge(x.imag())) {
                    z.write(exp(x, x.imag().sin_cos()));
                }
            }
        })
    }
}

#[inline(always)]
fn smaller<R: Real>(x: R, y: R) -> R {
    if (x < y) | x.is_nan() { x } else { y }
}

#[inline(always)]
fn larger<R: Real>(x: R, y: R) -> R {
    if (x > y) | x.is_nan() { x } else { y }
}

/// By Smith's method, which squares nothing.
#[inline(always)]
fn quotient<T: Scalar>(x: T, y: T) -> T {
    if !T::TYPE.is_complex() {
        return x / y;
    }
    // Turning both by a right angle makes the divisor's real part its larger one.
    let turned = |v: T| T::from_parts(v.imag(), -v.real());
    let (x, y) = if y.real().abs() < y.imag().abs() { (turned(x), turned(y)) } else { (x, y) };
    let ratio = y.imag() / y.real();
    let size = y.real() + y.imag() * ratio;
    T::from_parts((x.real() + x.imag() * ratio) / size, (x.imag() - x.real() * ratio) / size)
}

/// Unlike `hypot`, this does not let an infinite part hide a NaN.
#[inline(always)]
fn modulus<T: Scalar>(x: T) -> T::Real {
    let (re, im) = (x.real().abs(), x.imag().abs());
    let (large, small) = if re > im { (re, im) } else { (im, re) };
    match small / large {
        _ if !T::TYPE.is_complex() => re,
        ratio if ratio.is_nan() => re + im,
        ratio => large * (T::Real::one() + ratio * ratio).sqrt(),
    }
}

#[inline(always)]
fn phase<T: Scalar>(x: T) -> T::Real {
    if T::TYPE.is_complex() { angle::phase(x.real(), x.imag()) } else { T::Real::zero() }
}

#[inline(always)]
fn sqrt<T: Scalar>(x: T) -> T {
    if !T::TYPE.is_complex() {
        return T::from_real(x.real().sqrt());
    }
    let half = T::Real::nearest(0.5);
    let large = (x.real().abs() * half + modulus(x) * half).sqrt();
    let small = if large.is_zero() { x.imag() } else { x.imag() / large * half };
    match x.real() < T::Real::zero() {
        true => T::from_parts(small.abs(), large.copysign(x.imag())),
        false => T::from_parts(large, small),
    }
}

/// `eˣ`, given the sine and the cosine of the imaginary part.
#[inline(always)]
fn exp<T: Scalar<Real: Precision>>(x: T, (sin, cos): (T::Real, T::Real)) -> T {
    // This overflows as surely as its negative underflows.
    let ceiling = -<T::Real as mathmux_streams::Coefficients>::EXP_FLOOR;
    let size = math::exp(smaller(x.real(), ceiling));
    match x.imag().is_zero() {
        true => T::from_parts(size, x.imag()),
        false => T::from_parts(size * cos, size * sin),
    }
}

#[inline(always)]
fn log<R: Precision>(x: R) -> R {
    let is_subnormal = x < R::min_positive_value();
    let (scale, offset) = if is_subnormal { (2_f64.powi(64), -64.0) } else { (1.0, 0.0) };
    let usual =
        (x * R::nearest(scale)).binary_log(R::nearest(offset)) * R::nearest(std::f64::consts::LN_2);
    let edge = if x > R::zero() {
        x
    } else if x.is_zero() {
        R::neg_infinity()
    } else {
        R::nan()
    };
    if (x > R::zero()) & (x < R::infinity()) { usual } else { edge }
}
