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

fn more_floats<R: Real>() {
    let r = R::nearest;
    for (location, scale) in [(0.0, 1.0), (-1e3, 0.25)] {
        let (mean, width, standard) = (r(location), r(scale), |x: f64| (x - location) / scale);
        assert_fits(Cauchy::new(mean, width).unwrap(), |x| {
            standard(x).atan() / std::f64::consts::PI + 0.5
        });
        assert_fits(Laplace::new(mean, width).unwrap(), |x| {
            known::Laplace::new(0.0, 1.0).unwrap().cdf(standard(x))
        });
        assert_fits(Gumbel::new(mean, width).unwrap(), |x| (-(-standard(x)).exp()).exp());
        assert_fits(Rayleigh::new(width).unwrap(), |x| -(-(x / scale).powi(2) / 2.0).exp_m1());
    }
    for shape in [0.2, 1.0, 3.5, 200.0] {
        assert_fits(Weibull::new(r(shape), r(3.0)).unwrap(), |x| {
            -(-(x.max(0.0) / 3.0).powf(shape)).exp_m1()
        });
    }
    for df in [0.7, 1.0, 2.0, 4.5, 300.0] {
        assert_fits(StudentT::new(r(df)).unwrap(), |x| {
            known::StudentsT::new(0.0, 1.0, df).unwrap().cdf(x)
        });
        assert_fits(ChiSquare::new(r(df + 1.0)).unwrap(), |x| {
            known::ChiSquared::new(df + 1.0).unwrap().cdf(x)
        });
    }
}

#[test]
fn single_precision() {
    more_floats::<f32>();
    floats::<f32>();
}

#[test]
fn double_precision() {
    more_floats::<f64>();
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

#[test]
fn counts_of_trials() {
    for (trials, p) in [
        (1, 0.5),
        (19, 0.5),
        (20, 0.5),
        (30, 0.9),
        (100, 0.101),
        (100, 0.8),
        (5000, 0.003),
        (100_000, 0.4),
    ] {
        assert_counts_fit(Binomial::new(trials, p).unwrap(), |k| {
            known::Binomial::new(p, trials).unwrap().cdf(k)
        });
    }
    let normal = |mean: f64, variance: f64| {
        move |k: u64| standard_normal((k as f64 - mean + 0.5) / variance.sqrt())
    };
    assert_counts_fit(
        Binomial::new(1 << 50, 0.25).unwrap(),
        normal(2_f64.powi(48), 0.75 * 2_f64.powi(48)),
    );
    for mean in [3.0, 30.0] {
        assert_counts_fit(Binomial::new(1 << 50, mean / 2_f64.powi(50)).unwrap(), |k| {
            known::Poisson::new(mean).unwrap().cdf(k)
        });
        let rare = Hypergeometric::new(1 << 25, 1 << 50, (mean * 2_f64.powi(25)) as u64).unwrap();
        assert_counts_fit(rare, |k| known::Poisson::new(mean).unwrap().cdf(k));
    }
    for (successes, p) in [(0.1, 0.3), (1.0, 0.5), (7.5, 0.2), (400.0, 0.9)] {
        assert_counts_fit(NegativeBinomial::new(successes, p).unwrap(), |k| {
            known::NegativeBinomial::new(successes, p).unwrap().cdf(k)
        });
    }
    for (good, bad, draws) in [
        (3, 5, 4),
        (30, 7, 20),
        (12, 40, 45),
        (20, 20, 20),
        (900, 50, 600),
        (300, 500, 70),
        (2000, 3000, 2500),
    ] {
        let reference = known::Hypergeometric::new(good + bad, good, draws).unwrap();
        assert_counts_fit(Hypergeometric::new(good, bad, draws).unwrap(), |k| reference.cdf(k));
    }
    assert_counts_fit(
        Hypergeometric::new(1 << 48, 1 << 48, 1 << 48).unwrap(),
        normal(2_f64.powi(47), 2_f64.powi(45)),
    );
    let always = |distribution: &dyn Fn() -> Vec<u64>, want: u64| {
        assert!(distribution().iter().all(|&count| count == want))
    };
    always(&|| draw(&mut Philox4x32::new(1), &Binomial::new(9, 1.0).unwrap(), 99), 9);
    always(&|| draw(&mut Philox4x32::new(1), &NegativeBinomial::new(9.0, 1.0).unwrap(), 99), 0);
    for (good, bad, draws, want) in [(0, 0, 0, 0), (5, 0, 3, 3), (5, 7, 12, 5), (0, 7, 3, 0)] {
        always(
            &|| draw(&mut Philox4x32::new(1), &Hypergeometric::new(good, bad, draws).unwrap(), 99),
            want,
        );
    }
}

#[test]
fn choices() {
    let (q, weights) = (crate::QUEUE.clone(), [1e300, 0.0, 3e300, 4e300, 2e300]);
    assert_counts_fit(Categorical::new(&q, &weights).unwrap(), |k| {
        weights[..=k as usize].iter().sum::<f64>() / 1e301
    });

    let (mut engine, mut out) =
        (Philox4x32::new(3), mathmux::Matrix::<u32>::zeros(&q, 5, LEN).unwrap());
    fill(&q, &mut engine, &Multinomial::new(&q, 200, &weights).unwrap(), &mut out).unwrap();
    for (row, p) in weights.map(|weight| weight / 1e301).into_iter().enumerate() {
        let counts: Vec<f64> =
            out.row(row).unwrap().to_vec().unwrap().into_iter().map(f64::from).collect();
        let moment = |power| {
            counts.iter().map(|count| (count - 200.0 * p).powi(power)).sum::<f64>() / LEN as f64
        };
        assert!(
            moment(1).abs() < 0.08 && (moment(2) - 200.0 * p * (1.0 - p)).abs() < 0.8,
            "outcome {row}"
        );
    }

    fill(&q, &mut engine, &Permutation, &mut out).unwrap();
    let mut seen = std::collections::BTreeMap::new();
    out.as_slice().unwrap().chunks(5).for_each(|order| *seen.entry(order).or_insert(0.0) += 1.0);
    let statistic: f64 = seen
        .values()
        .map(|count| (count - LEN as f64 / 120.0_f64).powi(2) / (LEN as f64 / 120.0))
        .sum();
    assert!(
        seen.len() == 120 && known::ChiSquared::new(119.0).unwrap().sf(statistic) > 1e-4,
        "{statistic}"
    );
}
