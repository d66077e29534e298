//! Functions that give the same bits everywhere: only IEEE operations and explicit fused
//! multiply-adds, without branches, so that loops over them vectorize.

use super::Coefficients;
use crate::Real;

/// A float type, with the random word of the same width.
pub trait Precision: Real + Coefficients {
    /// One word for `f32`; for `f64` two, the low half first.
    type Word: Copy;

    /// The word that starts `words`.
    fn word(words: &[u32]) -> Self::Word;

    /// The word's top 24 or 53 bits, as a fraction in [0, 1).
    fn unit(word: Self::Word) -> Self;

    /// With `u = (word + ½) / 2^bits`: `2u − 1`, and its distance from ±1, each rounded apart.
    fn centred(word: Self::Word) -> (Self, Self);

    /// Whether that distance is under 2⁻⁹ (`f32`) or 2⁻¹⁰ (`f64`).
    fn is_tail(word: Self::Word) -> bool;

    /// The logarithm of a positive, normal number.
    fn binary_log(self) -> Self;

    /// The largest number below this one.
    fn below(self) -> Self;
}

macro_rules! precision {
    ($F:ty, $U:ty, $I:ty, $tail_bits:literal, $word:expr, $log2:expr) => {
        impl Precision for $F {
            type Word = $U;

            #[inline(always)]
            fn word(words: &[u32]) -> $U {
                $word(words)
            }

            #[inline(always)]
            fn unit(word: $U) -> $F {
                let top = word >> (<$U>::BITS - <$F>::MANTISSA_DIGITS);
                top as $I as $F * (<$F>::EPSILON / 2.0)
            }

            #[inline(always)]
            fn centred(word: $U) -> ($F, $F) {
                const HALF: $U = 1 << (<$U>::BITS - 1);
                const STEP: $F = 1.0 / HALF as $F;
                let signed = (word ^ HALF) as $I;
                let from_end = word.min(!word);
                (
                    (signed as $F).mul_add(STEP, STEP / 2.0),
                    (from_end as $I as $F).mul_add(STEP, STEP / 2.0),
                )
            }

            #[inline(always)]
            fn is_tail(word: $U) -> bool {
                const EDGE: $U = 1 << (<$U>::BITS - 1 - $tail_bits);
                word.wrapping_add(EDGE) < 2 * EDGE
            }

            #[inline(always)]
            fn binary_log(self) -> $F {
                const FRACTION_BITS: u32 = <$F>::MANTISSA_DIGITS - 1;
                const ROOT_HALF: $U = (std::f64::consts::FRAC_1_SQRT_2 as $F).to_bits();
                const ONE: $U = (1.0 as $F).to_bits();
                // The last bits of this number count in ones.
                const INTEGERS: $F = 1.0 / <$F>::EPSILON;
                let shifted = self.to_bits() + (ONE - ROOT_HALF);
                let biased = <$F>::from_bits(INTEGERS.to_bits() | shifted >> FRACTION_BITS);
                let exponent = biased - (INTEGERS + (ONE >> FRACTION_BITS) as $F);
                let mantissa = <$F>::from_bits((shifted & ((1 << FRACTION_BITS) - 1)) + ROOT_HALF);
                $log2(mantissa, exponent)
            }

            fn below(self) -> $F {
                self.next_down()
            }
        }
    };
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

precision!(f32, u32, i32, 9, |w: &[u32]| w[0], log2_single);
precision!(f64, u64, i64, 10, |w: &[u32]| u64::from(w[0]) | u64::from(w[1]) << 32, log2_double);

/// `even(v²) + v·odd(v²)`, each by Horner's rule: two short chains run faster than one long one.
#[inline(always)]
pub fn polynomial<R: Real>(coefficients: &[R], v: R) -> R {
    let square = v * v;
    let last = coefficients.len() - 1;
    let mut sums = [R::zero(); 2];
    sums[last % 2] = coefficients[last];
    sums[(last - 1) % 2] = coefficients[last - 1];
    let mut power = last - 1;
    while power > 0 {
        power -= 1;
        sums[power % 2] = sums[power % 2].mul_add(square, coefficients[power]);
    }
    sums[1].mul_add(v, sums[0])
}

/// `x = 2u − 1` and `w = −log₂(1 − x²)`.
#[inline(always)]
fn normal_arguments<R: Precision>(word: R::Word) -> (R, R) {
    let (x, from_end) = R::centred(word);
    (x, -(from_end * (R::nearest(2.0) - from_end)).binary_log())
}

/// [`normal`] for a word that is not in the tails.
#[inline(always)]
pub fn central_normal<R: Precision>(word: R::Word) -> R {
    let (x, w) = normal_arguments::<R>(word);
    x * polynomial(R::CENTRAL, w - R::CENTRAL_SHIFT)
}

/// The standard normal quantile of `(word + ½) / 2^bits`.
#[inline(always)]
pub fn normal<R: Precision>(word: R::Word) -> R {
    if R::is_tail(word) {
        let (x, w) = normal_arguments::<R>(word);
        x * polynomial(R::TAIL, w.sqrt() - R::TAIL_SHIFT)
    } else {
        central_normal(word)
    }
}
