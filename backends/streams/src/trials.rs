//! The samplers that count the successes among some trials, with and without replacement.
//!
//! Each turns its problem into one whose mean is at most half its range. A small mean then gets a search
//! from zero, and a larger one a rejection method.

use crate::discrete::{Unsigned, search};
use crate::math::{self, Precision, log_poisson};
use crate::{Philox, Sampler};
use std::marker::PhantomData;

/// The mean from which the rejection methods serve.
const LARGE: f64 = 10.0;

/// With Hörmann's (1993) BTRS.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Binomial<V> {
    trials: f64,
    /// The chance of the rarer outcome, and whether that is a failure.
    p: f64,
    counts_failures: u64,
    /// The chance of zero, where the search serves, and otherwise zero.
    first: f64,
    a: f64,
    b: f64,
    alpha: f64,
    squeeze: f64,
    value: PhantomData<V>,
}

impl<V> Binomial<V> {
    #[inline(always)]
    pub fn new(trials: u64, chance: f64) -> Self {
        let (trials, p) = (trials as f64, chance.min(1.0 - chance));
        let sd = (trials * p * (1.0 - p)).sqrt();
        let b = 1.15 + 2.53 * sd;
        let is_small = trials * p < LARGE;
        Binomial {
            trials,
            p,
            counts_failures: (chance > 0.5).into(),
            first: if is_small { math::exp(-trials * math::negated_log(1.0 - p, p)) } else { 0.0 },
            a: 0.0248 * b + 0.01 * p - 0.0873,
            b,
            alpha: (2.83 + 5.1 / b) * sd,
            squeeze: 0.92 - 4.2 / b,
            value: PhantomData,
        }
    }

    /// The logarithm of a count's chance, but for a constant.
    #[inline(always)]
    fn log_weight(&self, count: f64) -> f64 {
        let mean = self.trials * self.p;
        log_poisson(count, mean) + log_poisson(self.trials - count, self.trials - mean)
    }

    #[inline(always)]
    fn reject(&self, key: u64) -> u64 {
        let mode = math::floor((self.trials + 1.0) * self.p) as f64;
        let mut block = 0;
        loop {
            let [u, v] = Philox::private(key, 0, block);
            block += 1;
            let (u, v) = (f64::unit(u) - 0.5, 1.0 - f64::unit(v));
            let edge = 0.5 - u.abs();
            let place = (2.0 * self.a / edge + self.b) * u + (self.trials * self.p + 0.5);
            if place < 0.0 || place >= self.trials + 1.0 {
                continue;
            }
            let count = math::floor(place);
            let height = v * self.alpha / (self.a / (edge * edge) + self.b);
            if edge >= 0.07 && v <= self.squeeze
                || math::log(height) <= self.log_weight(count as f64) - self.log_weight(mode)
            {
                return count;
            }
        }
    }
}

// SAFETY: its fields all have 8 bytes.
unsafe impl<V: Unsigned> Sampler for Binomial<V> {
    type Word = u64;
    type Value = V;

    #[inline(always)]
    fn value(&self, word: u64, _: usize) -> V {
        let (trials, odds) = (self.trials as u64, self.p / (1.0 - self.p));
        let count = match self.first > 0.0 {
            true => search(word, self.first, |k| (self.trials + 1.0 - k) / k * odds).min(trials),
            false => self.reject(word),
        };
        V::low_bits(if self.counts_failures != 0 { trials - count } else { count })
    }
}

/// Turns a random word for each outcome into its count among `trials`. `chances` has the chance of each
/// outcome, given that it is none of those before.
#[inline(always)]
pub fn multinomial(mut trials: u64, chances: &[f64], words: &mut [u64]) {
    for (word, &chance) in words.iter_mut().zip(chances) {
        *word = Binomial::<u64>::new(trials, chance).value(*word, 0);
        trials -= *word;
    }
}

/// With Stadlober's (1989) ratio of uniforms.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Hypergeometric<V> {
    /// The problem in which at most half are good, and at most half are drawn.
    good: f64,
    bad: f64,
    draws: f64,
    /// The value is `offset + sign·count`, for a count of that problem.
    offset: f64,
    sign: f64,
    /// The chance of zero, where the search serves, and otherwise zero.
    first: f64,
    /// The [`log_weight`](Self::log_weight) of the mode.
    peak: f64,
    value: PhantomData<V>,
}

impl<V> Hypergeometric<V> {
    pub fn new(good: u64, bad: u64, draws: u64) -> Self {
        let (mut good, mut bad, mut draws) = (good as f64, bad as f64, draws as f64);
        let (all, mut offset, mut sign) = (good + bad, 0.0, 1.0);
        if good > bad {
            (good, bad, offset, sign) = (bad, good, draws, -1.0);
        }
        if draws > all - draws {
            (draws, offset, sign) = (all - draws, offset + sign * good, -sign);
        }
        let mut sampler = Hypergeometric {
            good,
            bad,
            draws,
            offset,
            sign,
            first: 1.0,
            peak: 0.0,
            value: PhantomData,
        };
        if good * draws >= LARGE * all && all > 0.0 {
            let mode = math::floor((draws + 1.0) * (good + 1.0) / (all + 2.0));
            (sampler.first, sampler.peak) = (0.0, sampler.log_weight(mode as f64));
        } else if good * draws > 0.0 {
            let own = |count: f64| log_poisson(count, count);
            let margins = own(good) + own(bad) + own(draws) + own(all - draws) - own(all);
            sampler.first = math::exp(sampler.log_weight(0.0) - margins);
        }
        sampler
    }

    /// The logarithm of a count's chance, but for a constant. Its terms are the cells of the table of
    /// good and bad against drawn and left.
    #[inline(always)]
    fn log_weight(&self, count: f64) -> f64 {
        let Hypergeometric { good, bad, draws, .. } = *self;
        let drawn = draws / (good + bad);
        let mut sum = 0.0;
        for (all, count) in [(good, count), (bad, draws - count)] {
            sum += log_poisson(count, all * drawn) + log_poisson(all - count, all - all * drawn);
        }
        sum
    }

    #[inline(always)]
    fn reject(&self, key: u64) -> u64 {
        let Hypergeometric { good, bad, draws, .. } = *self;
        let (all, mean) = (good + bad, draws * good / (good + bad));
        let sd = (mean * (bad / all) * ((all - draws) / (all - 1.0)) + 0.5).sqrt();
        // These are 2·√(2/e) and 3 − 2·√(3/e), rounded up.
        let width = 1.715_527_77 * sd + 0.898_916_17;
        let end = (good.min(draws) + 1.0).min(mean + 16.0 * sd);
        let mut block = 0;
        loop {
            let [u, v] = Philox::private(key, 0, block);
            block += 1;
            let (u, v) = (1.0 - f64::unit(u), f64::unit(v) - 0.5);
            let place = mean + 0.5 + width * v / u;
            if place < 0.0 || place >= end {
                continue;
            }
            let count = math::floor(place);
            if 2.0 * math::log(u) <= self.log_weight(count as f64) - self.peak {
                return count;
            }
        }
    }
}

// SAFETY: its fields are all `f64`.
unsafe impl<V: Unsigned> Sampler for Hypergeometric<V> {
    type Word = u64;
    type Value = V;

    #[inline(always)]
    fn value(&self, word: u64, _: usize) -> V {
        let Hypergeometric { good, bad, draws, offset, sign, first, .. } = *self;
        let ratio = |k: f64| (good + 1.0 - k) * (draws + 1.0 - k) / (k * (bad - draws + k));
        let count = if first > 0.0 { search(word, first, ratio) } else { self.reject(word) };
        V::low_bits((offset + sign * (count as f64).min(good).min(draws)) as u64)
    }
}
