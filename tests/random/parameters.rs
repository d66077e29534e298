//! Parameters at and past the edges: each is refused, or gives only finite values.

use crate::draw;
use mathmux::rng::*;
use mathmux::{Element, ErrorKind, MatRef, Queue, Real, Result, Uplo};
use std::fmt::Debug;

/// Values from many words, and from the most extreme: those of Sobol's first and last fractions.
fn values<T: Element>(distribution: &impl Distribution<T>, keeps_order: bool) -> Vec<T> {
    let mut all = draw(&mut Philox4x32::new(1), distribution, 2000);
    if keeps_order {
        let mut engine = Sobol::new(1).unwrap();
        all.extend(draw(&mut engine, distribution, 1));
        engine.skip_points(0xAAAA_AAAA_AAAA_AAA9);
        all.extend(draw(&mut engine, distribution, 1));
    }
    all
}

fn accepted<D>(made: Result<D>) -> Option<D> {
    made.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::InvalidArgument)).ok()
}

fn sweep<R: Real>() {
    fn check<R: Real>(
        made: Result<impl Distribution<R> + Debug>,
        keeps_order: bool,
        holds: impl Fn(R) -> bool,
    ) -> usize {
        let Some(distribution) = accepted(made) else { return 0 };
        let wrong =
            values(&distribution, keeps_order).into_iter().find(|&x| !(x.is_finite() && holds(x)));
        assert_eq!(wrong, None, "{distribution:?}");
        1
    }
    let (max, least) = (R::max_value(), R::min_positive_value());
    let plain = [0.0, 1e-300, 1e-9, 0.5, 1.0, 8.8, 70.9, 1e9, 1e300].map(R::nearest);
    let edges = [
        least * R::epsilon(),
        least,
        max / R::nearest(10.0),
        max / R::nearest(92.0),
        max,
        R::infinity(),
        R::nan(),
    ];
    let all: Vec<R> = plain.into_iter().chain(edges).flat_map(|x| [x, -x]).collect();
    let (zero, mut count) = (R::zero(), 0);
    for &a in &all {
        count += check(Exponential::new(a), true, |x| x >= zero);
        for &b in &all {
            count += check(Uniform::new(a, b), true, |x: R| a <= x && x < b);
            count += check(Normal::new(a, b), true, |_: R| b >= zero);
            count += check(LogNormal::new(a, b), true, |x| x >= zero && b >= zero);
            count +=
                check(LogNormal::displaced(zero, R::one(), a, b), true, |x| x >= a && b > zero);
            count += check(Gamma::new(a, b), false, |x| x >= zero && a > zero && b > zero);
            count +=
                check(Beta::new(a, b), false, |x| zero <= x && x <= R::one() && a.min(b) > zero);
        }
    }
    assert!(count > 900, "only {count} were accepted");
}

#[test]
fn floats_are_refused_or_finite() {
    sweep::<f32>();
    sweep::<f64>();
}

#[test]
fn the_sweep_reaches_the_extreme_words() {
    assert_eq!(values::<u64>(&Bits, true)[2000..], [0, u64::MAX]);
}

#[test]
fn counts_are_refused_or_fit() {
    for bad in [-1e-9, f64::NAN, f64::INFINITY] {
        assert!(
            accepted(Poisson::<u64>::new(bad)).is_none()
                && accepted(Geometric::<u64>::new(bad)).is_none()
        );
        assert!(accepted(Bernoulli::new(bad)).is_none());
    }
    assert!(
        accepted(Poisson::<i32>::new(2_147_400_000.0)).is_none()
            && accepted(Poisson::<u64>::new(3e15)).is_none()
    );
    assert!([0.0, 5e-324, 2e-8, 1.1].iter().all(|&p| accepted(Geometric::<i32>::new(p)).is_none()));
    assert!(accepted(Uniform::new(3, 3)).is_none());

    let largest = values::<i32>(&Geometric::new(2.101e-8).unwrap(), true)[2001];
    assert!(largest > 2_140_000_000, "{largest}");
    assert!(values::<u32>(&Poisson::new(0.0).unwrap(), false).iter().all(|&k| k == 0));
    assert!(values::<u32>(&Geometric::new(1.0).unwrap(), true).iter().all(|&k| k == 0));
    assert!(values::<u8>(&Bernoulli::new(0.0).unwrap(), true).iter().all(|&k| k == 0));
    assert!(values::<f32>(&Bernoulli::new(1.0).unwrap(), true).iter().all(|&k| k == 1.0));
    assert_eq!(values::<i64>(&Uniform::new(i64::MIN, i64::MAX).unwrap(), true)[2001], i64::MAX - 1);
}

#[test]
fn engines_and_covariances_are_checked() {
    for words in [
        [0, 0, 0, 1, 1, 1],
        [1, 1, 1, 0, 0, 0],
        [4_294_967_087, 1, 1, 1, 1, 1],
        [1, 1, 1, 1, 1, 4_294_944_443],
    ] {
        assert!(accepted(Mrg32k3a::from_state(words)).is_none());
    }
    assert!(accepted(Sobol::new(0)).is_none() && accepted(Sobol::new(21_202)).is_none());

    let q = Queue::open("native").unwrap();
    let refusal = |mean: &[f64], covariance: [f64; 4]| {
        let covariance = MatRef::row_major(&covariance, 2, 2).unwrap();
        MultivariateNormal::new(&q, mean, Uplo::Lower, covariance).unwrap_err().kind()
    };
    assert_eq!(refusal(&[0.0], [1.0, 0.0, 0.0, 1.0]), ErrorKind::Shape);
    assert_eq!(refusal(&[0.0, f64::NAN], [1.0, 0.0, 0.0, 1.0]), ErrorKind::InvalidArgument);
    assert!(matches!(
        refusal(&[0.0; 2], [1.0, 2.0, 2.0, 1.0]),
        ErrorKind::NotPositiveDefinite { index: 1, .. }
    ));
}

/// The first state gives the largest word, 209 short of 2³².
#[test]
fn mrg_reaches_the_upper_tail() {
    let engine = || Mrg32k3a::from_state([0, 0, 1, 0, 1, 55_460_180]).unwrap();
    assert_eq!(draw::<u32>(&mut engine(), &Bits, 1), [4_294_967_086]);
    assert!(draw::<f32>(&mut engine(), &Normal::new(0.0, 1.0).unwrap(), 1)[0] > 6.3);
}
