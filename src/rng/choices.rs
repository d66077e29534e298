//! Distributions that choose among outcomes. Each takes two words for an element, and works in integers or in
//! the streams' own arithmetic, so every device gives the same values.

use super::discrete::counts_fit;
use super::sealed::Conversion;
use super::{Count, Distribution, sealed};
use crate::elementwise::{self as ew, Expression, InPlace};
use crate::memory::read;
use crate::{BatchMut, BatchRef, Queue, Real, Result, VecRef, Vector};
use mathmux_api::random::DistributionSpec;
use mathmux_api::{RawView, Shape, calls, ensure};
use std::marker::PhantomData;

/// 63 random bits from two words, whatever the type of the values.
const KEYS: DistributionSpec = DistributionSpec::Integers { lo: 0, range: 1 << 63 };

/// Each column of a fill is the numbers from zero to its length, in a random order.
///
/// They are sorted by random keys of 63 bits, so a column may have up to 2³¹ − 1. An element takes two words.
///
/// ```
/// use mathmux::{Queue, elementwise, rng};
///
/// let (q, mut order, mut shuffled) = (Queue::new()?, [0_i64; 4], [0.0; 4]);
/// rng::fill(&q, &mut rng::Philox4x32::new(1), &rng::Permutation, &mut order)?;
/// elementwise::take(&q, &[1.0, 2.0, 4.0, 8.0], &order, &mut shuffled)?.check()?;
/// assert_eq!(shuffled.iter().sum::<f64>(), 15.0);
/// # Ok::<(), mathmux::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(alias = "shuffle")]
pub struct Permutation;

impl<T: Count> Distribution<T> for Permutation {}

impl<T: Count> sealed::Distribution<T> for Permutation {
    fn spec(&self) -> DistributionSpec {
        KEYS
    }

    fn conversion(&self) -> Option<Conversion<'_, T>> {
        Some(Box::new(|q, keys, out| ew::argsort(q, BatchMut::new(keys), BatchMut::new(out))))
    }
}

/// The index `i` with a chance in proportion to `weights[i]`. A value takes two words.
///
/// The weights stay on their queue. They are rounded down to multiples of at most `len·2⁻⁶¹` of the largest, so one
/// of zero is never drawn.
///
/// ```
/// use mathmux::{Queue, rng};
///
/// let (q, mut drawn) = (Queue::new()?, [0_u32; 100]);
/// let choice = rng::Categorical::new(&q, &[3.0, 0.0, 1.0])?;
/// rng::fill(&q, &mut rng::Philox4x32::new(1), &choice, &mut drawn)?;
/// assert!(!drawn.contains(&1));
/// # Ok::<(), mathmux::Error>(())
/// ```
#[derive(Debug)]
#[doc(alias("choice", "WeightedIndex"))]
pub struct Categorical {
    /// The running sums of the weights, as integers.
    bounds: Vector<u64>,
    total: u64,
}

impl Categorical {
    /// The distribution with these weights, which need not add up to 1. This waits for a GPU.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless they are finite, none is negative and one is positive.
    pub fn new<'a, R: Real>(q: &Queue, weights: impl Into<VecRef<'a, R>>) -> Result<Self> {
        let weights = weights.into();
        q.entry_point("Categorical::new", || {
            let len = q.accept("weights", weights.input())?.rows();
            let largest =
                check_weights(ew::smallest(q, weights)?.into(), ew::largest(q, weights)?.into())?;
            let (mut bounds, scale) =
                (Vector::zeros(q, len)?, ((1_u64 << 62) >> len.ilog2()) as f64);
            ew::cumsum(q, (weights.cast::<f64>() / largest * scale).cast::<u64>(), &mut bounds)?;
            Ok(Categorical { total: bounds.get(len - 1)?, bounds })
        })
    }
}

/// Gives the largest weight.
fn check_weights(smallest: f64, largest: f64) -> Result<f64> {
    ensure!(
        smallest >= 0.0 && largest > 0.0 && largest.is_finite(),
        InvalidArgument,
        "`weights` run from {smallest:?} to {largest:?}; they must be finite and not negative, and one must be positive"
    );
    Ok(largest)
}

impl<T: Count> Distribution<T> for Categorical {}

impl<T: Count> sealed::Distribution<T> for Categorical {
    fn spec(&self) -> DistributionSpec {
        DistributionSpec::Integers { lo: 0, range: self.total }
    }

    fn check(&self, q: &Queue, _: &RawView) -> Result<()> {
        q.accept("distribution", self.bounds.input()).map(drop)
    }

    fn conversion(&self) -> Option<Conversion<'_, T>> {
        Some(Box::new(|q, draws, out| {
            ew::searchsorted_right(q, &self.bounds, BatchMut::new(draws), BatchMut::new(out))
        }))
    }
}

/// Each column of a fill counts the outcomes of some trials. An element takes two words, however many trials there are.
///
/// It belongs to its queue. A fill fails as [`Shape`](crate::ErrorKind::Shape) unless it has a row for each outcome.
#[derive(Debug)]
pub struct Multinomial<T> {
    trials: u64,
    /// The chance of each outcome, given that it is none of those before.
    chances: Vector<f64>,
    value: PhantomData<T>,
}

impl<T: Count> Multinomial<T> {
    /// The distribution whose outcomes have chances in proportion to `weights`.
    ///
    /// # Errors
    /// As for [`Categorical::new`], and if `trials` is more than `T::MAX` or 2⁵¹.
    pub fn new<'a, R: Real>(
        q: &Queue,
        trials: u64,
        weights: impl Into<VecRef<'a, R>>,
    ) -> Result<Self> {
        let weights = weights.into();
        q.entry_point("Multinomial::new", || {
            let fits = counts_fit(DistributionSpec::Binomial { trials, p: 0.5 }, T::TYPE);
            ensure!(
                fits,
                InvalidArgument,
                "`trials` is {trials}, and must fit {} and 51 bits",
                T::TYPE
            );
            let weights = q.accept("weights", weights.input()).map(|_| weights)?;
            let largest =
                check_weights(ew::smallest(q, weights)?.into(), ew::largest(q, weights)?.into())?;
            let mut chances: Vec<f64> = read(q, weights.input())?
                .into_iter()
                .map(|weight| weight.into() / largest)
                .collect();
            let mut rest = 0.0;
            for chance in chances.iter_mut().rev().filter(|chance| **chance > 0.0) {
                rest += *chance;
                *chance /= rest;
            }
            Ok(Multinomial { trials, chances: Vector::from_view(q, &chances)?, value: PhantomData })
        })
    }
}

impl<T: Count> Distribution<T> for Multinomial<T> {}

impl<T: Count> sealed::Distribution<T> for Multinomial<T> {
    fn spec(&self) -> DistributionSpec {
        KEYS
    }

    fn check(&self, q: &Queue, out: &RawView) -> Result<()> {
        let outcomes = q.accept("distribution", self.chances.input())?.rows();
        ensure!(
            out.rows() == outcomes,
            Shape,
            "`out` is {}, and there are {outcomes} outcomes",
            Shape(out.shape)
        );
        Ok(())
    }

    fn conversion(&self) -> Option<Conversion<'_, T>> {
        Some(Box::new(|q, mut words, out| {
            // The samplers take fractions of 2⁶⁴.
            ew::add(q, InPlace, InPlace, BatchMut::new(words.reborrow()))?;
            q.run_or_leave_to_host(calls::Multinomial {
                trials: self.trials,
                chances: self.chances.input(),
                words: words.reborrow(),
            })?;
            ew::cast(q, BatchRef::new(words.into_input()), BatchMut::new(out))
        }))
    }
}
