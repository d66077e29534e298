//! The functions of one element that need more than a line. They avoid branches, so that loops over
//! them vectorize.

use mathmux_api::{Real, Scalar};
use mathmux_streams::math::{self, Precision, polynomial};
use num_traits::{Float, One, PrimInt, WrappingMul, Zero};
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

#[inline(always)]
pub fn smaller<R: Real>(x: R, y: R) -> R {
    if (x < y) | x.is_nan() { x } else { y }
}

#[inline(always)]
pub fn larger<R: Real>(x: R, y: R) -> R {
    if (x > y) | x.is_nan() { x } else { y }
}

/// By Smith's method, which squares nothing.
#[inline(always)]
pub fn quotient<T: Scalar>(x: T, y: T) -> T {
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
pub fn modulus<T: Scalar>(x: T) -> T::Real {
    let (re, im) = (x.real().abs(), x.imag().abs());
    let (large, small) = if re > im { (re, im) } else { (im, re) };
    match small / large {
        _ if !T::TYPE.is_complex() => re,
        ratio if ratio.is_nan() => re + im,
        ratio => large * (T::Real::one() + ratio * ratio).sqrt(),
    }
}

#[inline(always)]
pub fn sqrt<T: Scalar>(x: T) -> T {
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
pub fn exp<T: Scalar<Real: Precision>>(x: T, (sin, cos): (T::Real, T::Real)) -> T {
    // This overflows as surely as its negative underflows.
    let ceiling = -<T::Real as mathmux_streams::Coefficients>::EXP_FLOOR;
    let size = math::exp(smaller(x.real(), ceiling));
    match x.imag().is_zero() {
        true => T::from_parts(size, x.imag()),
        false => T::from_parts(size * cos, size * sin),
    }
}

/// `eˣ − 1`
#[inline(always)]
pub fn expm1<R: Precision>(x: R) -> R {
    // Beyond this, the result is −1 or `eˣ` to the last digit.
    let limit = R::nearest(40.0);
    let near = larger(smaller(x, limit), -limit);
    let rounded = near.mul_add(R::nearest(LOG2_E), R::ROUNDER);
    let n = rounded - R::ROUNDER;
    let r = n.mul_add(-R::LN_2_REST, n.mul_add(R::nearest(-LN_2), near));
    let (rest, power) = ((r * r).mul_add(polynomial(R::EXP, r), r), rounded.power_of_two());
    if x.is_zero() { x } else { rest.mul_add(power, power - R::one()) }
}

#[inline(always)]
pub fn tanh<R: Precision>(x: R) -> R {
    let growth = expm1(x.abs() + x.abs());
    (growth / (growth + R::nearest(2.0))).copysign(x)
}

#[inline(always)]
pub fn log2<R: Precision>(x: R) -> R {
    let is_subnormal = x < R::min_positive_value();
    let (scale, offset) = if is_subnormal { (2_f64.powi(64), -64.0) } else { (1.0, 0.0) };
    let usual = (x * R::nearest(scale)).binary_log(R::nearest(offset));
    let edge = if x > R::zero() {
        x
    } else if x.is_zero() {
        R::neg_infinity()
    } else {
        R::nan()
    };
    if (x > R::zero()) & (x < R::infinity()) { usual } else { edge }
}

#[inline(always)]
pub fn log<R: Precision>(x: R) -> R {
    log2(x) * R::nearest(LN_2)
}

/// `ln(1 + x)`. The second term makes up for the rounding of the sum.
#[inline(always)]
pub fn log1p<R: Precision>(x: R) -> R {
    let sum = R::one() + x;
    let is_usual = (sum > R::zero()) & (sum < R::infinity());
    let lost = if is_usual { (x - (sum - R::one())) / sum } else { R::zero() };
    if x.is_zero() { x } else { log(sum) + lost }
}

/// By the polynomials of the random streams' normal quantile.
#[inline(always)]
pub fn erfinv<R: Precision>(x: R) -> R {
    let depth = -log2((R::one() - x) * (R::one() + x));
    let central = polynomial(R::CENTRAL, depth - R::CENTRAL_SHIFT);
    let tail = polynomial(R::TAIL, depth.sqrt() - R::TAIL_SHIFT);
    let ratio = if depth - R::CENTRAL_SHIFT < R::TAIL_START { central } else { tail };
    x * if depth == R::infinity() { depth } else { ratio * R::nearest(FRAC_1_SQRT_2) }
}

/// The quotient rounded down, and what it leaves.
pub fn divide_down<R: Real>(x: R, y: R) -> (R, R) {
    let rest = x % y;
    let is_across = !rest.is_zero() && (rest < R::zero()) != (y < R::zero());
    let quotient = ((x - rest) / y).round() - if is_across { R::one() } else { R::zero() };
    let quotient = match quotient {
        _ if y.is_zero() => x / y,
        _ if quotient.is_zero() => quotient.copysign(x / y),
        _ => quotient,
    };
    (quotient, if is_across { rest + y } else { rest.abs().copysign(y) })
}

/// `xʸ`, which wraps around. A negative power is rounded towards zero.
pub fn integer_power<I: PrimInt + WrappingMul>(mut x: I, mut y: I) -> I {
    let (zero, one) = (I::zero(), I::one());
    if y < zero {
        let is_unit = x == one || x == !zero;
        return if !is_unit {
            zero
        } else if y & one == one {
            x
        } else {
            one
        };
    }
    let mut power = one;
    while y > zero {
        if y & one == one {
            power = power.wrapping_mul(&x);
        }
        (x, y) = (x.wrapping_mul(&x), y >> 1);
    }
    power
}
