//! How words become the values of each distribution.

use super::math::{self, Precision};
use crate::{Element, ElementType};
use std::marker::PhantomData;

/// A distribution with valid parameters, each exactly representable in the output's precision.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the public distributions describe the parameters")]
pub enum Law {
    Bits,
    Uniform { lo: f64, hi: f64 },
    Normal { mean: f64, sd: f64 },
}

/// A [`Law`] for one type of value. A complex element is two values.
pub trait Sampler: Copy + Send + Sync {
    /// The type of a value.
    type Value: Element;

    /// The words that each value takes.
    const WORDS: usize = size_of::<Self::Value>() / 4;

    /// The value of these [`WORDS`](Self::WORDS) words.
    #[inline(always)]
    fn value(&self, words: &[u32]) -> Self::Value {
        self.usual_value(words)
    }

    /// [`value`](Self::value) without branches, unless the words are [rare](Self::is_rare).
    fn usual_value(&self, words: &[u32]) -> Self::Value;

    /// Whether only [`value`](Self::value) is right for these words.
    #[inline(always)]
    fn is_rare(&self, _words: &[u32]) -> bool {
        false
    }
}

/// A computation that is generic over the sampler.
pub trait WithSampler {
    /// Its result.
    type Output;

    /// Runs it.
    fn with<S: Sampler>(self, sampler: S) -> Self::Output;
}

impl Law {
    /// Runs `user` with this law's sampler for elements of type `ty`.
    pub fn sampler<W: WithSampler>(self, ty: ElementType, user: W) -> W::Output {
        match ty {
            ElementType::U32 => user.with(Bits::<u32>(PhantomData)),
            ElementType::U64 => user.with(Bits::<u64>(PhantomData)),
            ElementType::F32 | ElementType::C32 => self.float_sampler::<f32, W>(user),
            _ => self.float_sampler::<f64, W>(user),
        }
    }

    fn float_sampler<R: Precision, W: WithSampler>(self, user: W) -> W::Output {
        let narrow = R::nearest;
        match self {
            Law::Uniform { lo, hi } => user.with(Uniform::new(narrow(lo), narrow(hi))),
            Law::Normal { mean, sd } => user.with(Normal { mean: narrow(mean), sd: narrow(sd) }),
            Law::Bits => unreachable!("bits are integers"),
        }
    }

    /// The words that one element of type `ty` takes.
    pub fn words(self, ty: ElementType) -> usize {
        struct Words;
        impl WithSampler for Words {
            type Output = usize;
            fn with<S: Sampler>(self, _: S) -> usize {
                S::WORDS
            }
        }
        self.sampler(ty, Words) * if ty.is_complex() { 2 } else { 1 }
    }
}

#[derive(Clone, Copy)]
struct Bits<T>(PhantomData<T>);

impl Sampler for Bits<u32> {
    type Value = u32;

    #[inline(always)]
    fn usual_value(&self, words: &[u32]) -> u32 {
        f32::word(words)
    }
}

impl Sampler for Bits<u64> {
    type Value = u64;

    #[inline(always)]
    fn usual_value(&self, words: &[u32]) -> u64 {
        f64::word(words)
    }
}

#[derive(Clone, Copy)]
struct Uniform<R> {
    lo: R,
    width: R,
    largest: R,
}

impl<R: Precision> Uniform<R> {
    fn new(lo: R, hi: R) -> Self {
        Uniform { lo, width: hi - lo, largest: hi.below() }
    }
}

impl<R: Precision> Sampler for Uniform<R> {
    type Value = R;

    #[inline(always)]
    fn usual_value(&self, words: &[u32]) -> R {
        let value = R::unit(R::word(words)).mul_add(self.width, self.lo);
        if value < self.largest { value } else { self.largest }
    }
}

#[derive(Clone, Copy)]
struct Normal<R> {
    mean: R,
    sd: R,
}

impl<R: Precision> Sampler for Normal<R> {
    type Value = R;

    #[inline(always)]
    fn value(&self, words: &[u32]) -> R {
        math::normal::<R>(R::word(words)).mul_add(self.sd, self.mean)
    }

    #[inline(always)]
    fn usual_value(&self, words: &[u32]) -> R {
        math::central_normal::<R>(R::word(words)).mul_add(self.sd, self.mean)
    }

    #[inline(always)]
    fn is_rare(&self, words: &[u32]) -> bool {
        R::is_tail(R::word(words))
    }
}
