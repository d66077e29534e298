//! Distributions of integers, checked when they are made so that every value fits its type.

use super::{Distribution, distribution, sealed};
use crate::{Element, ElementType, Result};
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
pub trait Count: Element + private::Sealed {}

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

/// Poisson's distribution. A value takes two words.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Poisson<T> {
    spec: DistributionSpec,
    value: PhantomData<T>,
}

/// The number of failures before the first success. A value takes two words.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Geometric<T> {
    spec: DistributionSpec,
    value: PhantomData<T>,
}

distribution! {
    [] Bernoulli => u8;
    [] Bernoulli => f32;
    [] Bernoulli => f64;
    [T: Count] Bernoulli => T;
    [T: Count] Poisson<T> => T;
    [T: Count] Geometric<T> => T;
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
