//! Functions that give the same bits everywhere: only IEEE operations and explicit fused
//! multiply-adds, without branches, so that loops over them vectorize.

use crate::{Coefficients, Word};
use mathmux_api::Real;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2, LOG2_E, TAU};

/// `−(ln(1 + t) − t + t²/2 − t³/3) / t⁴`, for `|t|` under [`SERIES_RADIUS`].
pub const LOG_REMAINDER: &[f64] =
    &[1.0 / 4.0, -1.0 / 5.0, 1.0 / 6.0, -1.0 / 7.0, 1.0 / 8.0, -1.0 / 9.0];
/// Where [`LOG_REMAINDER`] serves.
pub const SERIES_RADIUS: f64 = 1.0 / 64.0;
/// `k` times the error of Stirling's formula for `ln k!`, in `1/k²`.
pub const STIRLING: &[f64] = &[1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0];
/// From here on, that series is off by under 10⁻¹³.
pub const STIRLING_START: f64 = 16.0;

/// Taylor's coefficients of `x^(first + 2k)`, with alternating signs from a minus.
pub const fn taylor<const N: usize>(first: u32, has_factorials: bool) -> [f64; N] {
    let (mut coefficients, mut k) = ([0.0; N], 0);
    while k < N {
        let mut power = first + 2 * k as u32;
        let mut divisor = power as f64;
        while has_factorials && power > 2 {
            power -= 1;
            divisor *= power as f64;
        }
        coefficients[k] = if k % 2 == 0 { -1.0 } else { 1.0 } / divisor;
        k += 1;
    }
    coefficients
}

/// `(sin x − x) / x³` in `x²`, for `|x|` up to π/4.
pub const SINE: [f64; 8] = taylor(3, true);
/// `(cos x − 1) / x²` in `x²`, as far.
pub const COSINE: [f64; 8] = taylor(2, true);

/// The most coefficients of a [`polynomial`] that is summed in one chain.
pub const SHORT: usize = 12;

/// A float type, with the random word of the same width. Below, `u` is `(word + ½) / 2^bits`.
pub trait Precision: Real + Coefficients {
    /// One word for `f32`, and two for `f64`.
    type Word: Word;

    /// Adding this leaves no digit after the point, and an integer in the last bits.
    const ROUNDER: Self;

    /// The word's top 24 or 53 bits, as a fraction in [0, 1).
    fn unit(word: Self::Word) -> Self;

    /// `2u` if `u` is under ½, and otherwise `2u − 2`.
    fn from_end(word: Self::Word) -> Self;

    /// `2u − 1`
    fn centred(word: Self::Word) -> Self;

    /// `log₂(self) + offset`, for a positive, normal number and a small whole offset.
    fn binary_log(self, offset: Self) -> Self;

    /// `2ⁿ`, where `self` is `n + ROUNDER` and the result is a normal number.
    fn power_of_two(self) -> Self;

    /// The largest number below this one.
    fn below(self) -> Self;
}

macro_rules! shared_functions {
    ($F:ty, $U:ty,  $log2:expr) => {
        type Word = $U;

        const ROUNDER: $F = 1.5 / <$F>::EPSILON;

        #[inline(always)]
        fn binary_log(self, offset: $F) -> $F {
            const FRACTION_BITS: u32 = <$F>::MANTISSA_DIGITS - 1;
            const ROOT_HALF: $U = (FRAC_1_SQRT_2 as $F).to_bits();
            const ONE: $U = (1.0 as $F).to_bits();
            let shifted = self.to_bits().wrapping_add(ONE - ROOT_HALF);
            let biased = <$F>::from_bits(Self::ROUNDER.to_bits() | shifted >> FRACTION_BITS);
            let exponent = biased - (Self::ROUNDER + (ONE >> FRACTION_BITS) as $F - offset);
            let mantissa = <$F>::from_bits((shifted & ((1 << FRACTION_BITS) - 1)) + ROOT_HALF);
            $log2(mantissa, exponent)
        }

        #[inline(always)]
        fn power_of_two(self) -> $F {
            let exponent = self.to_bits() << (<$F>::MANTISSA_DIGITS - 1);
            <$F>::from_bits(exponent.wrapping_add((1.0 as $F).to_bits()))
        }

        fn below(self) -> $F {
            self.next_down()
        }
    };
}

impl Precision for f32 {
    shared_functions!(f32, u32, log2_single);

    #[inline(always)]
    fn unit(word: u32) -> f32 {
        (word >> 8) as i32 as f32 * (f32::EPSILON / 2.0)
    }

    #[inline(always)]
    fn from_end(word: u32) -> f32 {
        halfway(word as i32)
    }

    // From the word itself, because `1 − from_end` would often be exactly zero.
    #[inline(always)]
    fn centred(word: u32) -> f32 {
        halfway(word as i32 ^ i32::MIN)
    }
}

/// `(steps + ½) / 2³¹`
#[inline(always)]
fn halfway(steps: i32) -> f32 {
    const STEP: f32 = 1.0 / (1_u32 << 31) as f32;
    (steps as f32).mul_add(STEP, STEP / 2.0)
}

impl Precision for f64 {
    shared_functions!(f64, u64, log2_double);

    #[inline(always)]
    fn unit(word: u64) -> f64 {
        fraction(word >> 11 << 11, 0.0)
    }

    #[inline(always)]
    fn from_end(word: u64) -> f64 {
        fraction(word ^ 1 << 63, 0.5).mul_add(2.0, 0.5 / (1_u64 << 63) as f64)
    }

    #[inline(always)]
    fn centred(word: u64) -> f64 {
        let from_end = Self::from_end(word);
        from_end - 1_f64.copysign(from_end)
    }
}

/// `bits / 2⁶⁴ − less`, correctly rounded, without the conversion that AVX2 lacks.
#[inline(always)]
fn fraction(bits: u64, less: f64) -> f64 {
    // The last bits of these count in 2⁻³² and in 2⁻⁶⁴.
    const HIGH: f64 = (1 << 20) as f64;
    const LOW: f64 = 1.0 / (1 << 12) as f64;
    let high = f64::from_bits(HIGH.to_bits() | bits >> 32);
    high - (HIGH + LOW + less) + f64::from_bits(LOW.to_bits() | bits & 0xFFFF_FFFF)
}

#[inline(always)]
fn log2_single(mantissa: f32, exponent: f32) -> f32 {
    let f = mantissa - 1.0;
    f.mul_add(polynomial(f32::LOG2, f), exponent)
}

#[inline(always)]
fn log2_double(mantissa: f64, exponent: f64) -> f64 {
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    s.mul_add(polynomial(f64::LOG2, s * s), exponent)
}

/// By Horner's rule. A long one is `even(v²) + v·odd(v²)`, because two chains run faster than one.
#[inline(always)]
pub fn polynomial<R: Real>(coefficients: &[R], v: R) -> R {
    let (last, lower) = (coefficients.len() - 1, |end: usize| coefficients[..end].iter().rev());
    let (mut this, mut other, square) = (coefficients[last], coefficients[last - 1], v * v);
    if coefficients.len() <= SHORT {
        for &coefficient in lower(last) {
            this = this.mul_add(v, coefficient);
        }
        return this;
    }
    for &coefficient in lower(last - 1) {
        (this, other) = (other, this.mul_add(square, coefficient));
    }
    this.mul_add(v, other)
}

/// The natural logarithm of a positive, normal number.
#[inline(always)]
pub fn log<R: Precision>(x: R) -> R {
    x.binary_log(R::zero()) * R::nearest(LN_2)
}

/// `−ln x` for an `x` in (0, 1] that is `1 − rest`, perhaps rounded.
#[inline(always)]
pub fn negated_log<R: Precision>(x: R, rest: R) -> R {
    x.binary_log(R::zero()).mul_add(R::nearest(-LN_2), rest - (R::one() - x))
}

/// `ln(1 + t) − t + t²/2 − t³/3` for `t > −1`.
#[inline(always)]
pub fn log_remainder(t: f64) -> f64 {
    let square = t * t;
    let series = -(square * square) * polynomial(LOG_REMAINDER, t);
    let direct = log(1.0 + t) - t * (1.0 + t * (t * (1.0 / 3.0) - 0.5));
    if t.abs() < SERIES_RADIUS { series } else { direct }
}

/// `eˣ`, which must not overflow. NaN stays NaN.
#[inline(always)]
pub fn exp<R: Precision>(x: R) -> R {
    let x = if x < R::EXP_FLOOR { R::EXP_FLOOR } else { x };
    let n = x.mul_add(R::nearest(LOG2_E), R::ROUNDER) - R::ROUNDER;
    let r = n.mul_add(-R::LN_2_REST, n.mul_add(R::nearest(-LN_2), x));
    let near_one = (r * r).mul_add(polynomial(R::EXP, r), r) + R::one();
    // In two factors, so that each is a normal number.
    let half = n.mul_add(R::nearest(0.5), R::ROUNDER);
    near_one * half.power_of_two() * (n - (half - R::ROUNDER) + R::ROUNDER).power_of_two()
}

/// The whole part of a number in [0, 2⁵²).
#[inline(always)]
pub fn floor(x: f64) -> u64 {
    const INTEGERS: f64 = 1.0 / f64::EPSILON;
    let nearest = x + INTEGERS;
    nearest.to_bits() - INTEGERS.to_bits() - u64::from(nearest - INTEGERS > x)
}

/// The standard exponential quantile of `u`.
#[inline(always)]
pub fn exponential<R: Precision>(word: R::Word) -> R {
    let half = R::from_end(word) * R::nearest(0.5);
    let (near, far) = (half.abs(), R::one() - half.abs());
    let (x, rest) = if half < R::zero() { (near, far) } else { (far, near) };
    negated_log(x, rest)
}

/// `−log₂(1 − x²) − CENTRAL_SHIFT` for `x = 2u − 1`.
#[inline(always)]
pub fn normal_log<R: Precision>(word: R::Word) -> R {
    let near = R::from_end(word).abs();
    -near.mul_add(R::centred(word).abs(), near).binary_log(R::CENTRAL_SHIFT)
}

/// [`normal`] from [`normal_log`], or NaN in the tails.
#[inline(always)]
pub fn usual_normal<R: Precision>(word: R::Word, log: R) -> R {
    let x = if log < R::TAIL_START { R::centred(word) } else { R::nan() };
    x * polynomial(R::CENTRAL, log)
}

/// The standard normal quantile of `u`.
#[inline(always)]
pub fn normal<R: Precision>(word: R::Word) -> R {
    let log: R = normal_log(word);
    if log < R::TAIL_START {
        usual_normal(word, log)
    } else {
        R::centred(word) * polynomial(R::TAIL, (log + R::CENTRAL_SHIFT).sqrt() - R::TAIL_SHIFT)
    }
}

/// The standard Cauchy quantile of `u`, which is `tan(π·(u − ½))`.
#[inline(always)]
pub fn cauchy<R: Precision>(word: R::Word) -> R {
    let (x, near) = (R::centred(word), R::from_end(word).abs());
    // Past π/4 the angle is measured from the pole, where the word has more digits.
    let is_central = x.abs() < near;
    let angle = if is_central { x.abs() } else { near } * R::nearest(FRAC_PI_2);
    let square = angle * angle;
    let sin = (angle * square).mul_add(polynomial(&SINE.map(R::nearest), square), angle);
    let cos = square.mul_add(polynomial(&COSINE.map(R::nearest), square), R::one());
    let (above, below) = if is_central { (sin, cos) } else { (cos, sin) };
    (above / below).copysign(x)
}

/// The standard Laplace quantile of `u`.
#[inline(always)]
pub fn laplace<R: Precision>(word: R::Word) -> R {
    let x = R::centred(word);
    negated_log(R::from_end(word).abs(), x.abs()).copysign(x)
}

/// The logarithm of the chance of a count of 1 or more under Poisson's distribution, by Stirling's
/// series. Nothing large cancels, however large the mean.
#[inline(always)]
pub fn stirling_log_poisson(k: f64, mean: f64) -> f64 {
    let t = (k - mean) / mean;
    let deviance = t * t * (0.5 + t * (t / 3.0 - 1.0 / 6.0)) + (1.0 + t) * log_remainder(t);
    let stirling = polynomial(STIRLING, (k * k).recip()) / k;
    -0.5 * log(TAU * k) - stirling - mean * deviance
}

/// The same for any count. Binomial and hypergeometric chances are products of such, as in Loader (2000).
#[inline(always)]
pub fn log_poisson(k: f64, mean: f64) -> f64 {
    if k >= STIRLING_START {
        return stirling_log_poisson(k, mean);
    }
    let (mut factorial, mut factor) = (1.0, k);
    while factor > 1.0 {
        (factorial, factor) = (factorial * factor, factor - 1.0);
    }
    k * log(mean) - log(factorial) - mean
}
