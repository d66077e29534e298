//! A particle filter with systematic resampling: `particle_filter [PARTICLES]`.
//!
//! The state decays and is observed with noise. That model is linear, so a Kalman filter can check the estimates.

use mathmux::elementwise::{self as ew, Expression, InPlace};
use mathmux::{Queue, Vector, rng};
use std::time::Instant;

const STEPS: usize = 30;
const DECAY: f64 = 0.9;
/// The standard deviations of a step and of an observation.
const DRIFT: f64 = 0.5;
const NOISE: f64 = 0.4;

/// The state's mean after each observation. No step waits for the device.
fn filter(q: &Queue, n: usize, observations: &[f64]) -> mathmux::Result<Vec<f64>> {
    let vector = |len| Vector::<f64>::zeros(q, len);
    let (mut particles, mut moved, mut weights, mut comb) =
        (vector(n)?, vector(n)?, vector(n)?, vector(n)?);
    let (mut means, mut best, mut offset) = (vector(observations.len())?, vector(1)?, vector(1)?);
    let (mut engine, mut parents, mut statuses) =
        (rng::Philox4x32::new(7), Vector::<i64>::zeros(q, n)?, Vec::new());
    ew::arange(q, 0.0, 1.0, &mut comb)?;

    for (step, &observed) in observations.iter().enumerate() {
        rng::fill(q, &mut engine, &rng::Normal::new(0.0, DRIFT)?, &mut moved)?;
        ew::eval(q, DECAY * &particles + InPlace, &mut moved)?;

        let likelihood = -0.5 * ((&moved - observed) / NOISE).square();
        ew::largest_into(q, likelihood, &mut best)?;
        ew::cumsum(q, (likelihood - &best).exp(), &mut weights)?;

        // Evenly spaced teeth, at one random offset, pick the parents from the running weights.
        rng::fill(q, &mut engine, &rng::Uniform::new(0.0, 1.0)?, &mut offset)?;
        ew::searchsorted(
            q,
            &weights,
            (&comb + &offset) / n as f64 * weights.slice(n - 1..)?,
            &mut parents,
        )?;
        statuses.push(ew::take(q, &moved, &parents, &mut particles)?);
        ew::mean_into(q, &particles, means.slice_mut(step..=step)?)?;
    }
    statuses.iter().try_for_each(|status| status.check())?;
    means.to_vec()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let n = std::env::args().nth(1).map_or(Ok(1_000_000), |n| n.parse::<usize>())?.max(100);
    let q = Queue::builder().host_route(false).open()?;
    let observations: Vec<f64> = (0..STEPS)
        .map(|step| (step as f64 / 4.0).sin() + 0.3 * (step as f64 * 2.3).cos())
        .collect();

    let start = Instant::now();
    let estimates = filter(&q, n, &observations)?;
    println!(
        "{}\n{n} particles take {:.1?}\nstate = {:.4}",
        q.device(),
        start.elapsed(),
        estimates[STEPS - 1]
    );

    let (mut mean, mut variance) = (0.0, 0.0);
    for (observed, estimate) in observations.into_iter().zip(estimates) {
        (mean, variance) = (DECAY * mean, DECAY * DECAY * variance + DRIFT * DRIFT);
        let gain = variance / (variance + NOISE * NOISE);
        (mean, variance) = (mean + gain * (observed - mean), (1.0 - gain) * variance);
        assert!(
            (estimate - mean).abs() < 3.0 / (n as f64).sqrt(),
            "{estimate} is not Kalman's {mean}"
        );
    }
    Ok(())
}
