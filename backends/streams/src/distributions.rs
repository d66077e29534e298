//! The sampler of each distribution.

use crate::continuous::{
    Cauchy, Exponential, Gumbel, Laplace, LogNormal, Normal, Rayleigh, Uniform, Weibull,
};
use crate::discrete::{Bernoulli, Bits, Geometric, Integers, Poisson, Unsigned};
use crate::gamma::{Beta, Gamma, NegativeBinomial, Shape, StudentT};
use crate::math::Precision;
use crate::trials::{Binomial, Hypergeometric};
use crate::{Sampler, Word};
use mathmux_api::ElementType;
use mathmux_api::random::DistributionSpec;

/// A computation that is generic over the sampler.
pub trait WithSampler {
    /// Its result.
    type Output;

    /// Runs it.
    fn with<S: Sampler>(self, sampler: S) -> Self::Output;
}

/// Every distribution, with parameters that take each of its paths.
pub const EXAMPLES: &[DistributionSpec] = &[
    DistributionSpec::Bits,
    DistributionSpec::Uniform { lo: -1.5, hi: 3.0 },
    DistributionSpec::Integers { lo: 7, range: 1000 },
    DistributionSpec::Integers { lo: u64::MAX - 9, range: (1 << 63) + 5 },
    DistributionSpec::Normal { mean: [0.25; 2], sd: 3.0 },
    DistributionSpec::Normal { mean: [0.25, -4.0], sd: 3.0 },
    DistributionSpec::LogNormal { mean: -50.0, sd: 13.0, displacement: 0.0, scale: 0.75 },
    DistributionSpec::Exponential { rate: 3.0 },
    DistributionSpec::Gamma { shape: 1.25, scale: 2.0 },
    DistributionSpec::Gamma { shape: 0.0078125, scale: 2.0 },
    DistributionSpec::Beta { a: 2.5, b: 3000.0 },
    DistributionSpec::Beta { a: 0.25, b: 1.5 },
    DistributionSpec::Bernoulli { p: 0.3 },
    DistributionSpec::Poisson { mean: 7.5 },
    DistributionSpec::Poisson { mean: 31.5 },
    DistributionSpec::Poisson { mean: 1e6 },
    DistributionSpec::Geometric { p: 0.01 },
    DistributionSpec::Cauchy { location: 1.5, scale: 0.75 },
    DistributionSpec::Laplace { location: 1.5, scale: 0.75 },
    DistributionSpec::Gumbel { location: 1.5, scale: 0.75 },
    DistributionSpec::Weibull { shape: 0.75, scale: 3.0 },
    DistributionSpec::Rayleigh { scale: 3.0 },
    DistributionSpec::StudentT { df: 5.5, largest: 1e38 },
    DistributionSpec::StudentT { df: 0.0078125, largest: 1e38 },
    DistributionSpec::Binomial { trials: 30, p: 0.8 },
    DistributionSpec::Binomial { trials: 70, p: 0.3 },
    DistributionSpec::NegativeBinomial { successes: 6.5, p: 0.25 },
    DistributionSpec::NegativeBinomial { successes: 0.5, p: 0.25 },
    DistributionSpec::Hypergeometric { good: 30, bad: 12, draws: 25 },
    DistributionSpec::Hypergeometric { good: 300, bad: 500, draws: 70 },
];

/// Runs `user` with a distribution's sampler for elements of type `ty`, which it suits.
pub fn with_sampler<W: WithSampler>(spec: DistributionSpec, ty: ElementType, user: W) -> W::Output {
    use ElementType::*;
    match (spec, ty) {
        (DistributionSpec::Bernoulli { p }, U8) => user.with(Bernoulli::<u8>::new(p, 1)),
        (DistributionSpec::Bernoulli { p }, F32) => {
            user.with(Bernoulli::<u32>::new(p, 1_f32.to_bits().into()))
        }
        (DistributionSpec::Bernoulli { p }, F64) => {
            user.with(Bernoulli::<u64>::new(p, 1_f64.to_bits()))
        }
        (_, I32 | U32) => integer_sampler::<u32, W>(spec, user),
        (_, I64 | U64) => integer_sampler::<u64, W>(spec, user),
        (_, F32 | C32) => float_sampler::<f32, W>(spec, user),
        _ => float_sampler::<f64, W>(spec, user),
    }
}

fn integer_sampler<V: Unsigned + Word, W: WithSampler>(
    spec: DistributionSpec,
    user: W,
) -> W::Output {
    match spec {
        DistributionSpec::Bits => user.with(Bits::<V>::default()),
        DistributionSpec::Integers { lo, range } => user.with(Integers::<V>::new(lo, range)),
        DistributionSpec::Bernoulli { p } => user.with(Bernoulli::<V>::new(p, 1)),
        DistributionSpec::Poisson { mean } => user.with(Poisson::<V>::new(mean)),
        DistributionSpec::Geometric { p } => user.with(Geometric::<V>::new(p)),
        DistributionSpec::Binomial { trials, p } => user.with(Binomial::<V>::new(trials, p)),
        DistributionSpec::NegativeBinomial { successes, p } => {
            user.with(NegativeBinomial::<V>::new(successes, p))
        }
        DistributionSpec::Hypergeometric { good, bad, draws } => {
            user.with(Hypergeometric::<V>::new(good, bad, draws))
        }
        _ => unreachable!("{spec:?} is a distribution of floats"),
    }
}

fn float_sampler<R: Precision, W: WithSampler>(spec: DistributionSpec, user: W) -> W::Output {
    let narrow = R::nearest;
    match spec {
        DistributionSpec::Uniform { lo, hi } => user.with(Uniform::new(narrow(lo), narrow(hi))),
        DistributionSpec::Normal { mean, sd } => {
            let (is_shared, mean, sd) =
                (mean[0].to_bits() == mean[1].to_bits(), mean.map(narrow), narrow(sd));
            match is_shared {
                true => user.with(Normal::<R, false> { mean, sd }),
                false => user.with(Normal::<R, true> { mean, sd }),
            }
        }
        DistributionSpec::LogNormal { mean, sd, displacement, scale } => {
            let [mean, sd, displacement, scale] = [mean, sd, displacement, scale].map(narrow);
            user.with(LogNormal { mean, sd, displacement, scale })
        }
        DistributionSpec::Exponential { rate } => {
            user.with(Exponential { scale: narrow(rate).recip() })
        }
        DistributionSpec::Gamma { shape, scale } => match shape < 1.0 {
            true => user.with(Gamma::<R, true>::new(Shape::new(shape), scale)),
            false => user.with(Gamma::<R, false>::new(Shape::new(shape), scale)),
        },
        DistributionSpec::Beta { a, b } => match a.min(b) < 1.0 {
            true => user.with(Beta::<R, true>::new(Shape::new(a), Shape::new(b))),
            false => user.with(Beta::<R, false>::new(Shape::new(a), Shape::new(b))),
        },
        DistributionSpec::Cauchy { location, scale } => {
            user.with(Cauchy { location: narrow(location), scale: narrow(scale) })
        }
        DistributionSpec::Laplace { location, scale } => {
            user.with(Laplace { location: narrow(location), scale: narrow(scale) })
        }
        DistributionSpec::Gumbel { location, scale } => {
            user.with(Gumbel { location: narrow(location), scale: narrow(scale) })
        }
        DistributionSpec::Weibull { shape, scale } => {
            user.with(Weibull { power: narrow(shape).recip(), scale: narrow(scale) })
        }
        DistributionSpec::Rayleigh { scale } => user.with(Rayleigh { scale: narrow(scale) }),
        DistributionSpec::StudentT { df, largest } => user.with(StudentT::<R>::new(df, largest)),
        _ => unreachable!("{spec:?} is a distribution of integers"),
    }
}

/// The words that one element of type `ty` takes.
pub fn words_per_element(spec: DistributionSpec, ty: ElementType) -> usize {
    struct Words;
    impl WithSampler for Words {
        type Output = usize;
        fn with<S: Sampler>(self, _: S) -> usize {
            S::Word::WORDS
        }
    }
    with_sampler(spec, ty, Words) * ty.parts()
}

/// A number that no count exceeds, for a distribution of counts.
pub fn largest_count(spec: DistributionSpec) -> Option<f64> {
    match spec {
        DistributionSpec::Poisson { mean } => Some(mean + Poisson::<u64>::reach(mean)),
        DistributionSpec::Geometric { p } => Some(45.1 * Geometric::<u64>::new(p).scale),
        DistributionSpec::Binomial { trials, .. } => Some(trials as f64),
        DistributionSpec::NegativeBinomial { successes, p } => {
            let mean = (successes + 10.0 * successes.sqrt() + 80.0) * (1.0 - p) / p;
            largest_count(DistributionSpec::Poisson { mean })
        }
        DistributionSpec::Hypergeometric { good, draws, .. } => Some(good.min(draws) as f64),
        _ => None,
    }
}
