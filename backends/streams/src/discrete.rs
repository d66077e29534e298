//! The samplers of integers.

use crate::math::{self, Precision};
use crate::{Philox, Sampler, Word};
use mathmux_api::Element;
use std::marker::PhantomData;

/// The type of an integer value.
pub(crate) trait Unsigned: Element {
    fn low_bits(value: u64) -> Self;
}

macro_rules! unsigned {
    ($($V:ty),*) => {$(
        impl Unsigned for $V {
            #[inline(always)]
            fn low_bits(value: u64) -> $V {
                value as $V
            }
        }
    )*};
}
unsigned!(u8, u32, u64);

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Bits<V>(PhantomData<V>);

// SAFETY: it has no bytes.
unsafe impl<V: Word> Sampler for Bits<V> {
    type Word = V;
    type Value = V;
    const IS_RAW: bool = true;

    #[inline(always)]
    fn value(&self, word: V, _: usize) -> V {
        word
    }
}

/// Lemire's (2019) multiplication, which rejects the words that would make it uneven.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Integers<V> {
    lo: u64,
    range: u64,
    surplus: u64,
    value: PhantomData<V>,
}

impl<V> Integers<V> {
    pub fn new(lo: u64, range: u64) -> Self {
        Integers { lo, range, surplus: range.wrapping_neg() % range, value: PhantomData }
    }
}

// SAFETY: its fields are all `u64`.
unsafe impl<V: Unsigned> Sampler for Integers<V> {
    type Word = u64;
    type Value = V;

    #[inline(always)]
    fn value(&self, key: u64, _: usize) -> V {
        let (mut word, mut block) = (key, 0);
        while word.wrapping_mul(self.range) < self.surplus {
            word = Philox::private(key, 0, block)[0];
            block += 1;
        }
        V::low_bits(
            self.lo.wrapping_add(((u128::from(word) * u128::from(self.range)) >> 64) as u64),
        )
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Bernoulli<V> {
    threshold: u64,
    /// The bits of a success.
    one: u64,
    value: PhantomData<V>,
}

impl<V> Bernoulli<V> {
    pub fn new(p: f64, one: u64) -> Self {
        Bernoulli { threshold: (p * (1_u64 << 63) as f64) as u64, one, value: PhantomData }
    }
}

// SAFETY: its fields are all `u64`.
unsafe impl<V: Unsigned> Sampler for Bernoulli<V> {
    type Word = u64;
    type Value = V;

    #[inline(always)]
    fn value(&self, word: u64, _: usize) -> V {
        V::low_bits(if word >> 1 < self.threshold { self.one } else { 0 })
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Geometric<V> {
    pub scale: f64,
    value: PhantomData<V>,
}

impl<V> Geometric<V> {
    pub fn new(p: f64) -> Self {
        let scale = if p < 1.0 { math::negated_log(1.0 - p, p).recip() } else { 0.0 };
        Geometric { scale, value: PhantomData }
    }
}

// SAFETY: it has one field.
unsafe impl<V: Unsigned> Sampler for Geometric<V> {
    type Word = u64;
    type Value = V;

    #[inline(always)]
    fn value(&self, word: u64, _: usize) -> V {
        V::low_bits(math::floor(math::exponential::<f64>(word) * self.scale))
    }
}

/// The count at which a word's fraction runs out, given the chance of zero and each chance's `ratio`
/// to the one before.
#[inline(always)]
pub(crate) fn search(word: u64, first: f64, ratio: impl Fn(f64) -> f64) -> u64 {
    const NEGLIGIBLE: f64 = 1.0 / (1_u64 << 60) as f64;
    let (mut rest, mut chance, mut count) = (f64::unit(word), first, 0.0);
    while rest >= chance && chance > NEGLIGIBLE {
        rest -= chance;
        count += 1.0;
        chance *= ratio(count);
    }
    count as u64
}

/// By search from zero for a small mean, and otherwise by Hörmann's (1993) PTRS.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Poisson<V> {
    mean: f64,
    /// The chance of zero, where the search serves, and otherwise zero.
    first: f64,
    reach: f64,
    a: f64,
    b: f64,
    inverse_alpha: f64,
    squeeze: f64,
    value: PhantomData<V>,
}

impl<V> Poisson<V> {
    /// From this mean on, the counts for which Stirling's series is poor are too rare to matter.
    const LARGE: f64 = 20.0;

    #[inline(always)]
    pub fn new(mean: f64) -> Self {
        let b = 0.931 + 2.53 * mean.sqrt();
        Poisson {
            mean,
            first: if mean < Self::LARGE { math::exp(-mean) } else { 0.0 },
            reach: Self::reach(mean),
            a: 0.02483 * b - 0.059,
            b,
            inverse_alpha: 1.1239 + 1.1328 / (b - 3.4),
            squeeze: 0.9277 - 3.6224 / (b - 2.0),
            value: PhantomData,
        }
    }

    /// How far a count may be from the mean. The chance of more is under 10⁻²².
    #[inline(always)]
    pub fn reach(mean: f64) -> f64 {
        10.0 * mean.sqrt() + 40.0
    }

    #[inline(always)]
    fn reject(&self, key: u64) -> u64 {
        let mut block = 0;
        loop {
            let [u, v] = Philox::private(key, 0, block);
            block += 1;
            let (u, v) = (f64::unit(u) - 0.5, 1.0 - f64::unit(v));
            let edge = 0.5 - u.abs();
            let offset = (2.0 * self.a / edge + self.b) * u + 0.43;
            if offset.abs() > self.reach || offset < -self.mean {
                continue;
            }
            let count = math::floor(self.mean + offset);
            let height = v * self.inverse_alpha / (self.a / (edge * edge) + self.b);
            if edge >= 0.07 && v <= self.squeeze || math::log(height) <= self.log_chance(count) {
                return count;
            }
        }
    }

    #[inline(always)]
    fn log_chance(&self, count: u64) -> f64 {
        if count == 0 { -self.mean } else { math::stirling_log_poisson(count as f64, self.mean) }
    }
}

// SAFETY: its fields are all `f64`.
unsafe impl<V: Unsigned> Sampler for Poisson<V> {
    type Word = u64;
    type Value = V;

    #[inline(always)]
    fn value(&self, word: u64, _: usize) -> V {
        V::low_bits(match self.first > 0.0 {
            true => search(word, self.first, |count| self.mean / count),
            false => self.reject(word),
        })
    }
}
