//! The distributions as values, and the sampler of each.

use super::continuous::{Exponential, LogNormal, Normal, Uniform};
use super::discrete::{Bernoulli, Bits, Geometric, Integers, Poisson, Unsigned};
use super::gamma::{Beta, Gamma, Shape};
use super::math::Precision;
use super::{Sampler, Word};
use crate::{Element, ElementType, Real};

/// A distribution with valid parameters. Those of a float's law are exact in its precision.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the public distributions describe the parameters")]
pub enum Law {
    Bits,
    Uniform {
        lo: f64,
        hi: f64,
    },
    /// The bits of `lo`, and the number of values.
    Integers {
        lo: u64,
        range: u64,
    },
    /// The means of the values at even and at odd indices.
    Normal {
        mean: [f64; 2],
        sd: f64,
    },
    LogNormal {
        mean: f64,
        sd: f64,
        displacement: f64,
        scale: f64,
    },
    Exponential {
        rate: f64,
    },
    Gamma {
        shape: f64,
        scale: f64,
    },
    Beta {
        a: f64,
        b: f64,
    },
    Bernoulli {
        p: f64,
    },
    Poisson {
        mean: f64,
    },
    Geometric {
        p: f64,
    },
}

/// A computation that is generic over the sampler.
pub trait WithSampler {
    /// Its result.
    type Output;

    /// Runs it.
    fn with<S: Sampler>(self, sampler: S) -> Self::Output;
}

impl Law {
    /// Every law, with parameters that take each of its paths.
    pub const EXAMPLES: &[Law] = &[
        Law::Bits,
        Law::Uniform { lo: -1.5, hi: 3.0 },
        Law::Integers { lo: 7, range: 1000 },
        Law::Integers { lo: u64::MAX - 9, range: (1 << 63) + 5 },
        Law::Normal { mean: [0.25; 2], sd: 3.0 },
        Law::Normal { mean: [0.25, -4.0], sd: 3.0 },
        Law::LogNormal { mean: -50.0, sd: 13.0, displacement: 0.0, scale: 0.75 },
        Law::Exponential { rate: 3.0 },
        Law::Gamma { shape: 1.25, scale: 2.0 },
        Law::Gamma { shape: 0.0078125, scale: 2.0 },
        Law::Beta { a: 2.5, b: 3000.0 },
        Law::Beta { a: 0.25, b: 1.5 },
        Law::Bernoulli { p: 0.3 },
        Law::Poisson { mean: 7.5 },
        Law::Poisson { mean: 31.5 },
        Law::Poisson { mean: 1e6 },
        Law::Geometric { p: 0.01 },
    ];

    /// Its name, which is also that of its sampler in the GPU's source.
    pub fn name(self) -> &'static str {
        match self {
            Law::Bits => "Bits",
            Law::Uniform { .. } => "Uniform",
            Law::Integers { .. } => "Integers",
            Law::Normal { .. } => "Normal",
            Law::LogNormal { .. } => "LogNormal",
            Law::Exponential { .. } => "Exponential",
            Law::Gamma { .. } => "Gamma",
            Law::Beta { .. } => "Beta",
            Law::Bernoulli { .. } => "Bernoulli",
            Law::Poisson { .. } => "Poisson",
            Law::Geometric { .. } => "Geometric",
        }
    }

    /// The types of its samplers' values.
    pub fn value_types(self) -> &'static [ElementType] {
        use ElementType::*;
        match self {
            Law::Bernoulli { .. } => &[U8, U32, U64],
            Law::Bits | Law::Integers { .. } | Law::Poisson { .. } | Law::Geometric { .. } => {
                &[U32, U64]
            }
            _ => &[F32, F64],
        }
    }

    /// Whether words that are close give values that are close, as quasi-random points need.
    pub fn keeps_order(self) -> bool {
        !matches!(self, Law::Gamma { .. } | Law::Beta { .. } | Law::Poisson { .. })
    }

    /// Runs `user` with this law's sampler for elements of type `ty`, which it suits.
    pub fn sampler<W: WithSampler>(self, ty: ElementType, user: W) -> W::Output {
        use ElementType::*;
        match (self, ty) {
            (Law::Bernoulli { p }, U8) => user.with(Bernoulli::<u8>::new(p, 1)),
            (Law::Bernoulli { p }, F32) => {
                user.with(Bernoulli::<u32>::new(p, 1_f32.to_bits().into()))
            }
            (Law::Bernoulli { p }, F64) => user.with(Bernoulli::<u64>::new(p, 1_f64.to_bits())),
            (_, I32 | U32) => self.integer_sampler::<u32, W>(user),
            (_, I64 | U64) => self.integer_sampler::<u64, W>(user),
            (_, F32 | C32) => self.float_sampler::<f32, W>(user),
            _ => self.float_sampler::<f64, W>(user),
        }
    }

    fn integer_sampler<V: Unsigned + Word, W: WithSampler>(self, user: W) -> W::Output {
        match self {
            Law::Bits => user.with(Bits::<V>::default()),
            Law::Integers { lo, range } => user.with(Integers::<V>::new(lo, range)),
            Law::Bernoulli { p } => user.with(Bernoulli::<V>::new(p, 1)),
            Law::Poisson { mean } => user.with(Poisson::<V>::new(mean)),
            Law::Geometric { p } => user.with(Geometric::<V>::new(p)),
            _ => unreachable!("{self:?} is a law of floats"),
        }
    }

    fn float_sampler<R: Precision, W: WithSampler>(self, user: W) -> W::Output {
        let narrow = R::nearest;
        match self {
            Law::Uniform { lo, hi } => user.with(Uniform::new(narrow(lo), narrow(hi))),
            Law::Normal { mean, sd } => {
                let (is_shared, mean, sd) =
                    (mean[0].to_bits() == mean[1].to_bits(), mean.map(narrow), narrow(sd));
                match is_shared {
                    true => user.with(Normal::<R, false> { mean, sd }),
                    false => user.with(Normal::<R, true> { mean, sd }),
                }
            }
            Law::LogNormal { mean, sd, displacement, scale } => {
                let [mean, sd, displacement, scale] = [mean, sd, displacement, scale].map(narrow);
                user.with(LogNormal { mean, sd, displacement, scale })
            }
            Law::Exponential { rate } => user.with(Exponential { scale: narrow(rate).recip() }),
            Law::Gamma { shape, scale } => match shape < 1.0 {
                true => user.with(Gamma::<R, true>::new(Shape::new(shape), scale)),
                false => user.with(Gamma::<R, false>::new(Shape::new(shape), scale)),
            },
            Law::Beta { a, b } => match a.min(b) < 1.0 {
                true => user.with(Beta::<R, true>::new(Shape::new(a), Shape::new(b))),
                false => user.with(Beta::<R, false>::new(Shape::new(a), Shape::new(b))),
            },
            _ => unreachable!("{self:?} is a law of integers"),
        }
    }

    /// The words that one element of type `ty` takes.
    pub fn words(self, ty: ElementType) -> usize {
        struct Words;
        impl WithSampler for Words {
            type Output = usize;
            fn with<S: Sampler>(self, _: S) -> usize {
                S::Word::WORDS
            }
        }
        self.sampler(ty, Words) * ty.parts()
    }

    /// A number that no count exceeds, if this is Poisson's law or the geometric one.
    pub fn largest_count(self) -> Option<f64> {
        match self {
            Law::Poisson { mean } => Some(mean + Poisson::<u64>::reach(mean)),
            Law::Geometric { p } => Some(45.1 * Geometric::<u64>::new(p).scale),
            _ => None,
        }
    }
}

/// A type that a uniform distribution can have as its bounds: `f32`, `f64`, or an integer of 32 or
/// 64 bits.
///
/// The trait is sealed.
pub trait Bound: Element {
    /// The law on `[lo, hi)`, unless that is empty or its width is not finite.
    #[doc(hidden)]
    fn uniform(lo: Self, hi: Self) -> Option<Law>;
}

impl<R: Real> Bound for R {
    fn uniform(lo: R, hi: R) -> Option<Law> {
        (lo < hi && (hi - lo).is_finite()).then(|| Law::Uniform { lo: lo.into(), hi: hi.into() })
    }
}

macro_rules! integer_bounds {
    ($($I:ty),*) => {$(
        impl Bound for $I {
            fn uniform(lo: $I, hi: $I) -> Option<Law> {
                (lo < hi).then(|| Law::Integers { lo: lo as u64, range: hi.abs_diff(lo) as u64 })
            }
        }
    )*};
}
integer_bounds!(i32, u32, i64, u64);
