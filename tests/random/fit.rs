//! Kolmogorov–Smirnov and chi-square tests with fixed seeds, against statrs's distributions.

use crate::draw;
use mathmux::rng::*;
use mathmux::{Element, Real, c64};
use statrs::distribution::{self as known, ContinuousCDF, DiscreteCDF};
use std::fmt::Debug;

const LEN: usize = 200_000;

/// A sample from each engine.
fn samples<T: Element>(distribution: &impl Distribution<T>) -> [Vec<T>; 2] {
    [
        draw(&mut Philox4x32::new(2), distribution, LEN),
        draw(&mut Mrg32k3a::new(2), distribution, LEN),
    ]
}

/// A true sample fails this once in 10⁵ times. A value stands for all that round to it.
fn assert_follows<R: Real>(what: impl Debug, mut values: Vec<R>, cdf: impl Fn(f64) -> f64) {
    assert!(values.iter().all(|value| value.is_finite()), "{what:?} is not always finite");
    values.sort_by(|a, b| a.partial_cmp(b).unwrap());
    let n = values.len() as f64;
    let distance = |(i, &value): (usize, &R)| {
        let rounding = (value.abs() * R::epsilon()).max(R::min_positive_value()).into();
        let (below, above) = (cdf(value.into() - rounding), cdf(value.into() + rounding));
        assert!(!below.is_nan() && !above.is_nan());
        (below - i as f64 / n).max((i + 1) as f64 / n - above)
    };
    let statistic =
        values.iter().enumerate().step_by(7).map(distance).fold(0.0, f64::max) * n.sqrt();
    assert!(statistic < 2.47, "{what:?} has the statistic {statistic}");
}

fn assert_fits<R: Real>(distribution: impl Distribution<R> + Debug, cdf: impl Fn(f64) -> f64) {
    samples(&distribution)
        .into_iter()
        .for_each(|values| assert_follows(&distribution, values, &cdf));
}

/// Chi-square over cells of about equal chance, as far as the counts allow.
fn assert_counts_fit(distribution: impl Distribution<u64> + Debug, cdf: impl Fn(u64) -> f64) {
    let [mut first, second] = samples(&distribution);
    first.extend(second);
    first.sort_unstable();
    let n = first.len();
    // The tails get narrower cells.
    let ranks = (1..200).map(|cell| cell * n / 200).chain([20, 100, 500, n - 500, n - 100, n - 20]);
    let mut edges: Vec<u64> = ranks.map(|rank| first[rank]).collect();
    edges.sort_unstable();
    edges.dedup();
    let mut cumulative: Vec<_> =
        edges.iter().map(|&edge| (first.partition_point(|&k| k <= edge), cdf(edge))).collect();
    cumulative.retain(|&(_, chance)| (1.0 - chance) * n as f64 > 5.0);
    let cumulative = [vec![(0, 0.0)], cumulative, vec![(n, 1.0)]].concat();
    let term = |cell: &[(usize, f64)]| {
        let expected = (cell[1].1 - cell[0].1) * n as f64;
        ((cell[1].0 - cell[0].0) as f64 - expected).powi(2) / expected
    };
    let statistic: f64 = cumulative.windows(2).map(term).sum();
    let chance = known::ChiSquared::new(cumulative.len() as f64 - 2.0).unwrap().sf(statistic);
    assert!(
        chance > 1e-4,
        "{distribution:?} has the statistic {statistic} in {} cells",
        cumulative.len() - 1
    );
}

fn standard_normal(z: f64) -> f64 {
    known::Normal::standard().cdf(z)
}

fn floats<R: Real>() {
    let r = R::nearest;
    let huge: f64 = R::max_value().into();
    for (lo, hi) in [(0.0, 1.0), (-3.0, 1e-3), (-huge / 2.0, huge / 2.0), (1e-30, 3e-30)] {
        assert_fits::<R>(Uniform::new(r(lo), r(hi)).unwrap(), |x| (x - lo) / (hi - lo));
    }
    for (mean, sd) in [(0.0, 1.0), (1e4, 1e-2), (0.0, huge / 11.0), (0.0, 1e-30)] {
        assert_fits::<R>(Normal::new(r(mean), r(sd)).unwrap(), |x| {
            standard_normal((x - mean) / sd)
        });
    }
    for (mean, sd, shift, scale) in
        [(0.0, 1.0, 0.0, 1.0), (1.0, 0.25, -3.0, 0.5), (0.0, huge.ln() / 10.1, 0.0, 1.0)]
    {
        let cdf = |x: f64| standard_normal((((x - shift) / scale).max(0.0).ln() - mean) / sd);
        assert_fits(LogNormal::displaced(r(mean), r(sd), r(shift), r(scale)).unwrap(), cdf);
    }
    for rate in [1.0, 1e25, 50.0 / huge] {
        assert_fits(Exponential::new(r(rate)).unwrap(), |x| -(-x * rate).exp_m1());
    }
    for shape in [1e-3, 0.05, 0.5, 0.999, 1.0, 1.001, 2.5, 50.0, 3000.0] {
        let reference = known::Gamma::new(shape, 1.0).unwrap();
        // statrs takes small arguments for zero. There, the first term of the series is exact.
        let cdf = |x: f64| match x / 3.0 {
            x if x < 1e-12 => x.max(0.0).powf(shape) / statrs::function::gamma::gamma(shape + 1.0),
            x => reference.cdf(x),
        };
        assert_fits(Gamma::new(r(shape), r(3.0)).unwrap(), cdf);
    }
    for shape in [1e9, 1e20] {
        let shape = r(shape).into();
        assert_fits(Gamma::new(r(shape), r(1.0)).unwrap(), |x| {
            standard_normal((x - shape) / shape.sqrt())
        });
    }
    for (a, b) in [(1.0, 1.0), (0.5, 0.5), (0.01, 0.03), (0.2, 40.0), (7.0, 0.3), (300.0, 2000.0)] {
        let near_zero =
            |x: f64, a: f64, b: f64| x.max(0.0).powf(a) / (a * statrs::function::beta::beta(a, b));
        let cdf = |x: f64| match x {
            ..1e-12 => near_zero(x, a, b),
            0.999_999_999_999.. => 1.0 - near_zero(1.0 - x, b, a),
            _ => known::Beta::new(a, b).unwrap().cdf(x),
        };
        assert_fits(Beta::new(r(a), r(b)).unwrap(), cdf);
    }
}

#[test]
fn single_precision() {
    floats::<f32>();
}

#[test]
fn double_precision() {
    floats::<f64>();
}

#[test]
fn complex_normals_are_circular() {
    let mean = c64::new(3.0, -1.0);
    for values in samples(&ComplexNormal::new(mean, 2.0).unwrap()) {
        let (squares, angles) =
            values.iter().map(|z| ((z - mean).norm_sqr(), (z - mean).arg())).unzip();
        assert_follows::<f64>("the squared modulus", squares, |x| -(-x / 4.0).exp_m1());
        assert_follows::<f64>("the angle", angles, |x| x / std::f64::consts::TAU + 0.5);
    }
}

#[test]
fn counts() {
    for mean in [1e-3, 0.5, 7.0, 19.999, 20.0, 33.3, 1e3, 1e5] {
        assert_counts_fit(Poisson::new(mean).unwrap(), |k| {
            known::Poisson::new(mean).unwrap().cdf(k)
        });
    }
    for mean in [1e10, 2e15] {
        assert_counts_fit(Poisson::new(mean).unwrap(), |k| {
            standard_normal((k as f64 - mean + 0.5) / mean.sqrt())
        });
    }
    for p in [0.99_f64, 0.5, 0.01, 1e-13] {
        assert_counts_fit(Geometric::new(p).unwrap(), |k| {
            -((k + 1) as f64 * (-p).ln_1p()).exp_m1()
        });
    }
    for p in [1e-3, 0.5, 0.999] {
        assert_counts_fit(Bernoulli::new(p).unwrap(), |k| if k == 0 { 1.0 - p } else { 1.0 });
    }
    for range in [2, 7, 1000, 3 << 62] {
        assert_counts_fit(Uniform::new(0, range).unwrap(), |k| (k + 1) as f64 / range as f64);
    }
}

/// Without rejection, every third of these values would come up twice as often as the others.
#[test]
fn integers_have_no_modulo_bias() {
    for values in samples::<u64>(&Uniform::new(0, 3 << 62).unwrap()) {
        let share = values.iter().filter(|&&value| value % 3 == 0).count() as f64 / LEN as f64;
        assert!((share - 1.0 / 3.0).abs() < 0.005, "{share}");
    }
    for mut values in samples::<i32>(&Uniform::new(-2, 3).unwrap()) {
        values.sort_unstable();
        values.dedup();
        assert_eq!(values, [-2, -1, 0, 1, 2]);
    }
}
