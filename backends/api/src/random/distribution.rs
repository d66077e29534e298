//! The distributions as values.

use crate::{Element, ElementType, Real};

/// A distribution with valid parameters. Those for floats are exact in their precision.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the public distributions describe the parameters")]
pub enum DistributionSpec {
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
    Cauchy {
        location: f64,
        scale: f64,
    },
    Laplace {
        location: f64,
        scale: f64,
    },
    Gumbel {
        location: f64,
        scale: f64,
    },
    Weibull {
        shape: f64,
        scale: f64,
    },
    Rayleigh {
        scale: f64,
    },
    /// The degrees of freedom, and the size at which values are cut off.
    StudentT {
        df: f64,
        largest: f64,
    },
    Binomial {
        trials: u64,
        p: f64,
    },
    NegativeBinomial {
        successes: f64,
        p: f64,
    },
    Hypergeometric {
        good: u64,
        bad: u64,
        draws: u64,
    },
}

impl DistributionSpec {
    /// Its name, which is also that of its sampler in the GPU's source.
    pub fn name(self) -> &'static str {
        match self {
            DistributionSpec::Bits => "Bits",
            DistributionSpec::Uniform { .. } => "Uniform",
            DistributionSpec::Integers { .. } => "Integers",
            DistributionSpec::Normal { .. } => "Normal",
            DistributionSpec::LogNormal { .. } => "LogNormal",
            DistributionSpec::Exponential { .. } => "Exponential",
            DistributionSpec::Gamma { .. } => "Gamma",
            DistributionSpec::Beta { .. } => "Beta",
            DistributionSpec::Bernoulli { .. } => "Bernoulli",
            DistributionSpec::Poisson { .. } => "Poisson",
            DistributionSpec::Geometric { .. } => "Geometric",
            DistributionSpec::Cauchy { .. } => "Cauchy",
            DistributionSpec::Laplace { .. } => "Laplace",
            DistributionSpec::Gumbel { .. } => "Gumbel",
            DistributionSpec::Weibull { .. } => "Weibull",
            DistributionSpec::Rayleigh { .. } => "Rayleigh",
            DistributionSpec::StudentT { .. } => "StudentT",
            DistributionSpec::Binomial { .. } => "Binomial",
            DistributionSpec::NegativeBinomial { .. } => "NegativeBinomial",
            DistributionSpec::Hypergeometric { .. } => "Hypergeometric",
        }
    }

    /// The types of its samplers' values.
    pub fn value_types(self) -> &'static [ElementType] {
        use ElementType::*;
        match self {
            DistributionSpec::Bernoulli { .. } => &[U8, U32, U64],
            DistributionSpec::Bits
            | DistributionSpec::Integers { .. }
            | DistributionSpec::Poisson { .. }
            | DistributionSpec::Binomial { .. }
            | DistributionSpec::NegativeBinomial { .. }
            | DistributionSpec::Hypergeometric { .. }
            | DistributionSpec::Geometric { .. } => &[U32, U64],
            _ => &[F32, F64],
        }
    }

    /// Whether it fills elements of this type, part by part and whatever their sign.
    pub fn draws(self, ty: ElementType) -> bool {
        use ElementType::*;
        self.value_types().contains(&match ty {
            // A mask of floats is drawn as their bits.
            F32 | F64 if matches!(self, DistributionSpec::Bernoulli { .. }) => U32,
            C32 => F32,
            C64 => F64,
            I32 => U32,
            I64 => U64,
            other => other,
        })
    }

    /// Whether words that are close give values that are close, as quasi-random points need.
    pub fn keeps_order(self) -> bool {
        !matches!(
            self,
            DistributionSpec::Gamma { .. }
                | DistributionSpec::Beta { .. }
                | DistributionSpec::StudentT { .. }
                | DistributionSpec::Poisson { .. }
                | DistributionSpec::Binomial { .. }
                | DistributionSpec::NegativeBinomial { .. }
                | DistributionSpec::Hypergeometric { .. }
        )
    }
}

/// A type that a uniform distribution can have as its bounds: `f32`, `f64`, or an integer of 32 or
/// 64 bits.
///
/// The trait is sealed.
pub trait Bound: Element {
    /// The distribution on `[lo, hi)`, unless that is empty or its width is not finite.
    #[doc(hidden)]
    fn uniform(lo: Self, hi: Self) -> Option<DistributionSpec>;
}

impl<R: Real> Bound for R {
    fn uniform(lo: R, hi: R) -> Option<DistributionSpec> {
        (lo < hi && (hi - lo).is_finite())
            .then(|| DistributionSpec::Uniform { lo: lo.into(), hi: hi.into() })
    }
}

macro_rules! integer_bounds {
    ($($I:ty),*) => {$(
        impl Bound for $I {
            fn uniform(lo: $I, hi: $I) -> Option<DistributionSpec> {
                (lo < hi).then(|| DistributionSpec::Integers { lo: lo as u64, range: hi.abs_diff(lo) as u64 })
            }
        }
    )*};
}
integer_bounds!(i32, u32, i64, u64);
