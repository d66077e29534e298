//! Distributions of integers, checked when they are made so that every value fits its type.

use super::{Distribution, distribution, sealed};
use crate::{ElementType, Index, Result};
use mathmux_api::ensure;
use mathmux_api::random::DistributionSpec;
use mathmux_streams::largest_count;
use std::marker::PhantomData;

/// The engine's words themselves: one for a `u32`, and two for a `u64`, the low half first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bits;

macro_rules! bits {
    ($($T:ty),*) => {$(
        impl Distribution<$T> for Bits {}

        impl sealed::Distribution<$T> for Bits {
            fn spec(&self) -> DistributionSpec {
                DistributionSpec::Bits
            }
        }
    )*};
}
bits!(u32, u64);

/// A type that counts are drawn into: `u32`, `i32`, `u64` or `i64`.
///
/// The trait is sealed.
pub trait Count: Index + private::Sealed {}

mod private {
    pub trait Sealed {}
}

macro_rules! counts {
    ($($T:ty),*) => {$(
        impl private::Sealed for $T {}
        impl Count for $T {}
    )*};
}
counts!(u32, i32, u64, i64);

/// One with the chance `p`, and otherwise zero, as a `u8`, a [`Count`], an `f32` or an `f64`.
///
/// A value takes two words.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bernoulli {
    spec: DistributionSpec,
}

macro_rules! counting {
    ($($(#[$doc:meta])* $Name:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// A value takes two words.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $Name<T> {
            spec: DistributionSpec,
            value: PhantomData<T>,
        }

        distribution! { [T: Count] $Name<T> => T; }
    )*};
}

counting! {
    /// Poisson's distribution.
    Poisson;
    /// The number of failures before the first success.
    Geometric;
    /// The number of successes in some trials.
    Binomial;
    /// The number of failures before so many successes.
    NegativeBinomial;
    /// The number of good items among some that are drawn without replacement.
    Hypergeometric;
}

distribution! {
    [] Bernoulli => u8;
    [] Bernoulli => f32;
    [] Bernoulli => f64;
    [T: Count] Bernoulli => T;
}

/// Whether every count of the distribution fits the type, and an `f64` with room for a fraction.
pub(super) fn counts_fit(spec: DistributionSpec, ty: ElementType) -> bool {
    let limit = match ty {
        ElementType::I32 => i32::MAX.into(),
        ElementType::U32 => u32::MAX.into(),
        _ => (1_u64 << 51) as f64,
    };
    largest_count(spec).is_none_or(|largest| largest <= limit)
}

impl Bernoulli {
    /// The distribution with this chance of a one.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless `p` lies in [0, 1].
    pub fn new(p: f64) -> Result<Self> {
        ensure!(
            (0.0..=1.0).contains(&p),
            InvalidArgument,
            "Bernoulli::new: `p` is {p:?}, and must lie in [0, 1]"
        );
        Ok(Bernoulli { spec: DistributionSpec::Bernoulli { p } })
    }
}

impl<T: Count> Poisson<T> {
    /// The distribution with this mean.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if `mean` is negative, or
    /// `mean + 10·√mean + 40` is more than `T::MAX` or 2⁵¹.
    pub fn new(mean: f64) -> Result<Self> {
        let spec = DistributionSpec::Poisson { mean };
        ensure!(
            mean >= 0.0 && counts_fit(spec, T::TYPE),
            InvalidArgument,
            "Poisson::new: `mean` is {mean:?}; it must not be negative, and \
             `mean + 10·√mean + 40` must fit {} and 51 bits",
            T::TYPE
        );
        Ok(Poisson { spec, value: PhantomData })
    }
}

impl<T: Count> Geometric<T> {
    /// The distribution for trials that succeed with the chance `p`.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless `p` lies in (0, 1], and
    /// `45.1 / p` is at most `T::MAX` and 2⁵¹.
    pub fn new(p: f64) -> Result<Self> {
        let spec = DistributionSpec::Geometric { p };
        ensure!(
            p > 0.0 && p <= 1.0 && counts_fit(spec, T::TYPE),
            InvalidArgument,
            "Geometric::new: `p` is {p:?}; it must lie in (0, 1], and `45.1 / p` must fit {} and 51 bits",
            T::TYPE
        );
        Ok(Geometric { spec, value: PhantomData })
    }
}

impl<T: Count> Binomial<T> {
    /// The distribution for trials that succeed with the chance `p`.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless `p` lies in [0, 1], and `trials` is at most
    /// `T::MAX` and 2⁵¹.
    pub fn new(trials: u64, p: f64) -> Result<Self> {
        let spec = DistributionSpec::Binomial { trials, p };
        ensure!(
            (0.0..=1.0).contains(&p) && counts_fit(spec, T::TYPE),
            InvalidArgument,
            "Binomial::new: `trials` is {trials} and `p` is {p:?}; `p` must lie in [0, 1], and `trials` must fit {} and 51 bits",
            T::TYPE
        );
        Ok(Binomial { spec, value: PhantomData })
    }
}

impl<T: Count> NegativeBinomial<T> {
    /// The distribution for trials that succeed with the chance `p`. `successes` need not be whole.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless `successes` is at least 10⁻³⁰⁰, `p` lies in (0, 1],
    /// and [`Poisson::new`] takes the mean `(successes + 10·√successes + 80)·(1 − p) / p`.
    pub fn new(successes: f64, p: f64) -> Result<Self> {
        let spec = DistributionSpec::NegativeBinomial { successes, p };
        ensure!(
            (1e-300..=1e300).contains(&successes)
                && p > 0.0
                && p <= 1.0
                && counts_fit(spec, T::TYPE),
            InvalidArgument,
            "NegativeBinomial::new: `successes` is {successes:?} and `p` is {p:?}; `successes` must be positive, `p` must \
             lie in (0, 1], and `(successes + 10·√successes + 80)·(1 − p) / p` must fit {} and 51 bits",
            T::TYPE
        );
        Ok(NegativeBinomial { spec, value: PhantomData })
    }
}

impl<T: Count> Hypergeometric<T> {
    /// The distribution for so many `draws` from `good + bad` items.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless `draws ≤ good + bad ≤ 2⁵¹`, and the largest
    /// count fits `T`.
    pub fn new(good: u64, bad: u64, draws: u64) -> Result<Self> {
        let spec = DistributionSpec::Hypergeometric { good, bad, draws };
        ensure!(
            (draws..=1 << 51).contains(&good.saturating_add(bad)) && counts_fit(spec, T::TYPE),
            InvalidArgument,
            "Hypergeometric::new: `good` is {good}, `bad` is {bad} and `draws` is {draws}; `good + bad` must lie between \
             `draws` and 2⁵¹, and the counts must fit {}",
            T::TYPE
        );
        Ok(Hypergeometric { spec, value: PhantomData })
    }
}
