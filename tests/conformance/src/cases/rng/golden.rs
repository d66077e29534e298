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

    /// Only Philox's values, in the columns of a matrix.
    fn columns(
        &mut self,
        name: &str,
        rows: usize,
        distribution: impl Distribution<T>,
    ) -> Outcome<Vec<T>> {
        let (q, mut engine) = (self.trial.q, Philox4x32::new(SEED));
        let mut out = mathmux::Matrix::zeros(q, rows, 20_000 / rows)?;
        let (first, rest) = out.split_at_col_mut(1)?;
        fill(q, &mut engine, &distribution, first)?;
        fill(q, &mut engine, &distribution, rest)?;
        let line = format!(
            "{:016x} {} Philox4x32 {name}",
            hash((self.bits)(out.to_vec()?).into_iter()),
            T::TYPE
        );
        self.wrong.extend((!HASHES.lines().any(|known| known == line)).then_some(line));
        Ok(out.to_vec()?)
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

pub fn more_floats<R: Field + Real + Scalar<Real = R>>(t: &mut Trial<'_>) -> Outcome {
    let (r, philox) = (R::nearest, || Philox4x32::new(SEED));
    Golden::run(t, float_bits::<R>, |golden| {
        golden.engine("Philox4x32 Cauchy(1, 0.3)", philox(), &Cauchy::new(r(1.0), r(0.3))?)?;
        golden.engine("Philox4x32 Laplace(1, 0.3)", philox(), &Laplace::new(r(1.0), r(0.3))?)?;
        golden.engine("Philox4x32 Gumbel(1, 0.3)", philox(), &Gumbel::new(r(1.0), r(0.3))?)?;
        golden.engine("Philox4x32 Weibull(0.7, 3)", philox(), &Weibull::new(r(0.7), r(3.0))?)?;
        golden.engine("Philox4x32 Rayleigh(0.3)", philox(), &Rayleigh::new(r(0.3))?)?;
        golden.engine("Philox4x32 ChiSquare(3)", philox(), &ChiSquare::new(r(3.0))?)?;
        golden.engine("Philox4x32 StudentT(4.5)", philox(), &StudentT::new(r(4.5))?)?;
        golden.engine("Philox4x32 StudentT(0.01)", philox(), &StudentT::new(r(0.01))?)
    })
}

pub fn trials<T: Number + Count>(t: &mut Trial<'_>) -> Outcome {
    let philox = || Philox4x32::new(SEED);
    Golden::run(t, integer_bits::<T>, |golden| {
        golden.engine("Philox4x32 Binomial(20, 0.7)", philox(), &Binomial::new(20, 0.7)?)?;
        golden.engine(
            "Philox4x32 Binomial(2e9, 0.3)",
            philox(),
            &Binomial::new(2_000_000_000, 0.3)?,
        )?;
        golden.engine(
            "Philox4x32 NegativeBinomial(0.7, 0.05)",
            philox(),
            &NegativeBinomial::new(0.7, 0.05)?,
        )?;
        golden.engine(
            "Philox4x32 Hypergeometric(30, 7, 20)",
            philox(),
            &Hypergeometric::new(30, 7, 20)?,
        )?;
        golden.engine(
            "Philox4x32 Hypergeometric(50, 900, 400)",
            philox(),
            &Hypergeometric::new(50, 900, 400)?,
        )
    })
}

pub fn choices<T: Number + Count>(t: &mut Trial<'_>) -> Outcome {
    let (q, weights) =
        (t.q, mathmux::Vector::from_fn(t.q, 5000, |i| (i * 7919 % 13) as f32 / 7.0)?);
    Golden::run(t, integer_bits::<T>, |golden| {
        golden.engine(
            "Philox4x32 Categorical(5000)",
            Philox4x32::new(SEED),
            &Categorical::new(q, &weights)?,
        )?;
        let counts = golden.columns(
            "Multinomial(300, 14)",
            14,
            Multinomial::new(q, 300, weights.slice(..14)?)?,
        )?;
        let is_a_draw = |counts: &[T]| {
            counts.iter().map(|&n| n.into()).sum::<i128>() == 300
                && [counts[0], counts[13]] == [T::default(); 2]
        };
        require!(counts.chunks(14).all(is_a_draw), "a multinomial draw is impossible");
        for rows in [7, 5000] {
            let mut all =
                integer_bits(golden.columns(&format!("Permutation({rows})"), rows, Permutation)?);
            all.chunks_mut(rows).for_each(<[u64]>::sort_unstable);
            require!(
                all.chunks(rows).all(|column| column.iter().copied().eq(0..rows as u64)),
                "a column is no permutation"
            );
        }
        Ok(())
    })?;
    for weights in [&[][..], &[0.0], &[1.0, -1.0], &[1.0, f64::NAN], &[f64::INFINITY]] {
        let errors =
            [kind(Categorical::new(q, weights)), kind(Multinomial::<T>::new(q, 1, weights))];
        require!(errors == [Some(ErrorKind::InvalidArgument); 2], "{weights:?} gives {errors:?}");
    }
    Ok(())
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
