//! Gamma values, by the rejection method of Marsaglia and Tsang (2000), and those that are made of them.
//! All are computed in `f64`.

use crate::discrete::{Poisson, Unsigned};
use crate::math::{self, Precision};
use crate::{Philox, Sampler};
use std::marker::PhantomData;

/// The private stream whose first block lowers shapes that were raised by one.
const BOOSTS: u32 = 2;

/// The constants of one shape. One below 1 is raised by 1, and `boost` is its reciprocal.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Shape {
    d: f64,
    c: f64,
    boost: f64,
}

impl Shape {
    pub fn new(shape: f64) -> Shape {
        let (raised, boost) = if shape < 1.0 { (shape + 1.0, shape.recip()) } else { (shape, 0.0) };
        let d = raised - 1.0 / 3.0;
        Shape { d, c: (3.0 * d.sqrt()).recip(), boost }
    }

    /// The value that a normal `z` proposes, or NaN if `judge` rejects it.
    #[inline(always)]
    fn attempt(&self, z: f64, judge: u64) -> f64 {
        let t = self.c * z;
        let margin = (3.0 * self.d).mul_add(math::log_remainder(t), math::exponential(judge));
        let root = 1.0 + t;
        if (root > 0.0) & (margin > 0.0) { root * root * root * self.d } else { f64::NAN }
    }

    #[inline(always)]
    fn first_attempt(&self, key: u64, stream: u32) -> f64 {
        let [word, judge] = Philox::private(key, stream, 0);
        self.attempt(math::usual_normal(word, math::normal_log(word)), judge)
    }

    #[inline(always)]
    fn sample(&self, key: u64, stream: u32) -> f64 {
        let mut block = 0;
        loop {
            let [word, judge] = Philox::private(key, stream, block);
            let value = self.attempt(math::normal(word), judge);
            if !value.is_nan() {
                return value;
            }
            block += 1;
        }
    }

    /// The logarithm of the factor that takes a raised shape's value back, or zero.
    #[inline(always)]
    fn log_boost(&self, key: u64) -> f64 {
        -math::exponential::<f64>(Philox::private(key, BOOSTS, 0)[0]) * self.boost
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Gamma<R, const IS_BOOSTED: bool> {
    shape: Shape,
    scale: f64,
    value: PhantomData<R>,
}

impl<R: Precision, const IS_BOOSTED: bool> Gamma<R, IS_BOOSTED> {
    pub fn new(shape: Shape, scale: f64) -> Self {
        Gamma { shape, scale, value: PhantomData }
    }

    #[inline(always)]
    fn finish(&self, mut value: f64, key: u64) -> R {
        if IS_BOOSTED {
            value *= math::exp(self.shape.log_boost(key));
        }
        R::nearest(value * self.scale)
    }
}

// SAFETY: its fields are all `f64`.
unsafe impl<R: Precision, const IS_BOOSTED: bool> Sampler for Gamma<R, IS_BOOSTED> {
    type Word = u64;
    type Value = R;
    const HAS_RARE_WORDS: bool = true;
    const IS_ROUNDED: bool = size_of::<R>() == 4;

    #[inline(always)]
    fn value(&self, key: u64, _: usize) -> R {
        self.finish(self.shape.sample(key, 0), key)
    }

    #[inline(always)]
    fn usual_value(&self, key: u64, _: R, _: usize) -> R {
        self.finish(self.shape.first_attempt(key, 0), key)
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Beta<R, const IS_BOOSTED: bool> {
    a: Shape,
    b: Shape,
    value: PhantomData<R>,
}

impl<R: Precision, const IS_BOOSTED: bool> Beta<R, IS_BOOSTED> {
    pub fn new(a: Shape, b: Shape) -> Self {
        Beta { a, b, value: PhantomData }
    }

    #[inline(always)]
    fn finish(&self, mut x: f64, mut y: f64, key: u64) -> R {
        if IS_BOOSTED {
            // Only the ratio of the boosts counts. Applying both could leave 0/0.
            let [first, second] = Philox::private(key, BOOSTS, 0);
            let log_ratio = math::exponential::<f64>(second) * self.b.boost
                - math::exponential::<f64>(first) * self.a.boost;
            let factor = math::exp(-log_ratio.abs());
            (x, y) = if log_ratio < 0.0 { (x * factor, y) } else { (x, y * factor) };
        }
        R::nearest(x / (x + y))
    }
}

// SAFETY: its fields are all `f64`.
unsafe impl<R: Precision, const IS_BOOSTED: bool> Sampler for Beta<R, IS_BOOSTED> {
    type Word = u64;
    type Value = R;
    const HAS_RARE_WORDS: bool = true;
    const IS_ROUNDED: bool = size_of::<R>() == 4;

    #[inline(always)]
    fn value(&self, key: u64, _: usize) -> R {
        self.finish(self.a.sample(key, 0), self.b.sample(key, 1), key)
    }

    #[inline(always)]
    fn usual_value(&self, key: u64, _: R, _: usize) -> R {
        self.finish(self.a.first_attempt(key, 0), self.b.first_attempt(key, 1), key)
    }
}

/// A normal value over the root of a scaled gamma one.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct StudentT<R> {
    shape: Shape,
    half_df: f64,
    largest: f64,
    value: PhantomData<R>,
}

impl<R: Precision> StudentT<R> {
    pub fn new(df: f64, largest: f64) -> Self {
        StudentT { shape: Shape::new(df / 2.0), half_df: df / 2.0, largest, value: PhantomData }
    }

    #[inline(always)]
    fn finish(&self, z: f64, gamma: f64, key: u64) -> R {
        let mut t = z * (self.half_df / gamma).sqrt();
        if self.shape.boost > 0.0 {
            // In two factors, each of which is finite.
            let root = math::exp((self.shape.log_boost(key) * -0.25).min(700.0));
            t = t * root * root;
        }
        R::nearest(if t.abs() > self.largest { self.largest.copysign(t) } else { t })
    }
}

// SAFETY: its fields are all `f64`.
unsafe impl<R: Precision> Sampler for StudentT<R> {
    type Word = u64;
    type Value = R;
    const HAS_RARE_WORDS: bool = true;
    const IS_ROUNDED: bool = size_of::<R>() == 4;

    #[inline(always)]
    fn value(&self, key: u64, _: usize) -> R {
        self.finish(math::normal(key), self.shape.sample(key, 0), key)
    }

    #[inline(always)]
    fn usual_value(&self, key: u64, _: R, _: usize) -> R {
        let z = math::usual_normal(key, math::normal_log(key));
        self.finish(z, self.shape.first_attempt(key, 0), key)
    }
}

/// A Poisson count whose mean is a gamma value.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct NegativeBinomial<V> {
    shape: Shape,
    scale: f64,
    value: PhantomData<V>,
}

impl<V> NegativeBinomial<V> {
    pub fn new(successes: f64, p: f64) -> Self {
        NegativeBinomial { shape: Shape::new(successes), scale: (1.0 - p) / p, value: PhantomData }
    }
}

// SAFETY: its fields are all `f64`.
unsafe impl<V: Unsigned> Sampler for NegativeBinomial<V> {
    type Word = u64;
    type Value = V;

    #[inline(always)]
    fn value(&self, key: u64, index: usize) -> V {
        // The count takes the first private stream.
        let mut mean = self.shape.sample(key, 1);
        if self.shape.boost > 0.0 {
            mean *= math::exp(self.shape.log_boost(key));
        }
        Poisson::new(mean * self.scale).value(key, index)
    }
}
