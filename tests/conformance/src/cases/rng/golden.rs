//! A million values of each distribution, from each engine, against their hashes.
//!
//! The hashes hold every backend to the same bits. That those bits are right is for the tests of
//! accuracy and of fit, which need only one backend.

use super::super::prelude::*;
use super::{SEED, check_order, draw, parts};
use mathmux::rng::*;
use mathmux::{Real, Scalar};
use num_complex::Complex;

const HASHES: &str = include_str!("golden.txt");

/// FNV-1a over whole values.
fn hash(values: impl Iterator<Item = u64>) -> u64 {
    values.fold(0xCBF2_9CE4_8422_2325, |hash, value| {
        (hash ^ value).wrapping_mul(0x100_0000_01B3).rotate_left(29)
    })
}

/// Collects the lines that differ from the table, so that one run shows them all.
pub struct Golden<'t, 'a, T> {
    trial: &'t mut Trial<'a>,
    bits: fn(Vec<T>) -> Vec<u64>,
    wrong: Vec<String>,
}

impl<'t, 'a, T: Number> Golden<'t, 'a, T> {
    pub fn run(
        trial: &'t mut Trial<'a>,
        bits: fn(Vec<T>) -> Vec<u64>,
        body: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let mut golden = Golden { trial, bits, wrong: Vec::new() };
        body(&mut golden)?;
        require!(
            golden.wrong.is_empty(),
            "these hashes are not the table's:\n{}",
            golden.wrong.join("\n")
        );
        Ok(())
    }

    pub fn engine(
        &mut self,
        name: &str,
        engine: impl Engine + Clone,
        distribution: &impl Distribution<T>,
    ) -> Outcome {
        let values = (self.bits)(draw(self.trial, engine.clone(), distribution, 1_000_000)?);
        let line = format!("{:016x} {} {name}", hash(values.into_iter()), T::TYPE);
        if !HASHES.lines().any(|known| known == line) {
            self.wrong.push(line);
        }
        check_order(self.trial, engine, distribution)
    }

    fn both(&mut self, name: &str, distribution: impl Distribution<T>) -> Outcome {
        self.engine(&format!("Philox4x32 {name}"), Philox4x32::new(SEED), &distribution)?;
        self.engine(&format!("Mrg32k3a {name}"), Mrg32k3a::new(SEED), &distribution)
    }
}

pub fn float_bits<T: Field>(values: Vec<T>) -> Vec<u64> {
    parts(values).into_iter().map(f64::to_bits).collect()
}

pub fn floats<R: Field + Real + Scalar<Real = R>>(t: &mut Trial<'_>) -> Outcome
where
    Bernoulli: Distribution<R>,
{
    let r = R::nearest;
    Golden::run(t, float_bits::<R>, |golden| {
        golden.both("Uniform(-2, 0.3)", Uniform::new(r(-2.0), r(0.3))?)?;
        golden.both("Normal(-1.5, 0.3)", Normal::new(r(-1.5), r(0.3))?)?;
        golden.both(
            "LogNormal(1, 2, -3, 0.7)",
            LogNormal::displaced(r(1.0), r(2.0), r(-3.0), r(0.7))?,
        )?;
        golden.both("Exponential(0.3)", Exponential::new(r(0.3))?)?;
        golden.both("Gamma(2.5, 0.3)", Gamma::new(r(2.5), r(0.3))?)?;
        golden.both("Beta(2, 700)", Beta::new(r(2.0), r(700.0))?)?;
        golden.both("Bernoulli(0.3)", Bernoulli::new(0.3)?)?;
        // These reach the subnormal numbers, and the other paths of their samplers.
        let philox = || Philox4x32::new(SEED);
        let floor = R::min_positive_value().ln();
        golden.engine(
            "Philox4x32 LogNormal(floor, 9)",
            philox(),
            &LogNormal::new(floor.round(), r(9.0))?,
        )?;
        golden.engine("Philox4x32 Gamma(0.01, 1)", philox(), &Gamma::new(r(0.01), r(1.0))?)?;
        golden.engine("Philox4x32 Beta(0.1, 0.02)", philox(), &Beta::new(r(0.1), r(0.02))?)
    })
}

pub fn complex_normal<T: Field>(t: &mut Trial<'_>) -> Outcome
where
    ComplexNormal<T::Real>: Distribution<T>,
{
    let r = <T::Real as Real>::nearest;
    let normal = ComplexNormal::new(Complex::new(r(1.0), r(-7.0)), r(2.0))?;
    Golden::run(t, float_bits::<T>, |golden| golden.both("ComplexNormal(1-7i, 2)", normal))
}

fn integer_bits<T: Into<i128>>(values: Vec<T>) -> Vec<u64> {
    values.into_iter().map(|value| value.into() as u64).collect()
}

pub fn counts<T>(t: &mut Trial<'_>) -> Outcome
where
    T: Number<Part = T> + Count + Bound + Into<i128>,
{
    // Each is held to the type's range.
    let [lo, hi] = [-3e18, 9.3e18].map(|bound: f64| T::narrow(bound.into()));
    Golden::run(t, integer_bits::<T>, |golden| {
        golden.both("Uniform(wide)", Uniform::new(lo, hi)?)?;
        golden.both("Bernoulli(0.3)", Bernoulli::new(0.3)?)?;
        golden.both("Geometric(0.001)", Geometric::new(0.001)?)?;
        golden.both("Poisson(33.3)", Poisson::new(33.3)?)?;
        golden.engine("Philox4x32 Poisson(3.3)", Philox4x32::new(SEED), &Poisson::new(3.3)?)?;
        golden.engine("Philox4x32 Poisson(2e9)", Philox4x32::new(SEED), &Poisson::new(2e9)?)
    })
}

pub fn masks<T: Number + Into<i128>>(t: &mut Trial<'_>) -> Outcome
where
    Bernoulli: Distribution<T>,
{
    Golden::run(t, integer_bits::<T>, |golden| golden.both("Bernoulli(0.3)", Bernoulli::new(0.3)?))
}
