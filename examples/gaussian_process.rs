//! Gaussian process regression, with the log marginal likelihood: `gaussian_process [POINTS]`.
//!
//! The kernel is `exp(−|s − t| / length)`. That makes the process a Markov one, so a scalar Kalman
//! filter can check the answers.

use mathmux::elementwise::{self as ew, Expression, InPlace};
use mathmux::linalg::Cholesky;
use mathmux::{Diag, Matrix, Queue, Side, Uplo, Vector, blas};
use std::f64::consts::TAU;

const LENGTH: f64 = 0.5;
const NOISE: f64 = 0.01;

fn covariance(q: &Queue, s: &Vector<f64>, t: &Vector<f64>) -> mathmux::Result<Matrix<f64>> {
    let mut k = Matrix::zeros(q, s.len(), t.len())?;
    ew::eval(q, ((s - t.t()).abs() / -LENGTH).exp(), &mut k).map(|()| k)
}

/// The log marginal likelihood, and the mean and the variance at each of the times `asked`.
fn regress(
    q: &Queue,
    times: &[f64],
    values: &[f64],
    asked: &[f64],
) -> mathmux::Result<(f64, Vec<f64>, Vec<f64>)> {
    let (times, asked) = (Vector::from_view(q, times)?, Vector::from_view(q, asked)?);
    let mut k = covariance(q, &times, &times)?;
    ew::add(q, InPlace, NOISE, k.diagonal_mut())?;
    let cholesky = Cholesky::new(q, Uplo::Lower, &k)?;
    let mut weights = Vector::from_view(q, values)?;
    cholesky.solve_in_place(&mut weights)?;
    let misfit = blas::dot(q, values, &weights)?;
    let likelihood = -0.5 * (misfit + cholesky.log_det()? + times.len() as f64 * TAU.ln());

    let mut cross = covariance(q, &times, &asked)?;
    let (mut means, mut variances) =
        (Vector::zeros(q, asked.len())?, Vector::zeros(q, asked.len())?);
    blas::gemv(q, 1.0, cross.t(), &weights, 0.0, &mut means)?;
    blas::trsm(q, Side::Left, Uplo::Lower, Diag::NonUnit, 1.0, cholesky.l(), &mut cross)?;
    ew::sum_of_squares_into(q, &cross, variances.t_mut())?;
    ew::sub(q, 1.0, InPlace, &mut variances)?;
    Ok((likelihood, means.to_vec()?, variances.to_vec()?))
}

/// The same for one time after the last, point by point.
fn filter(times: &[f64], values: &[f64], asked: f64) -> [f64; 3] {
    let advance = |mean: f64, variance: f64, gap: f64| {
        let decay = (-gap / LENGTH).exp();
        (decay * mean, 1.0 + decay * decay * (variance - 1.0))
    };
    let (mut likelihood, mut mean, mut variance, mut now) = (0.0, 0.0, 1.0, times[0]);
    for (&time, value) in times.iter().zip(values) {
        (mean, variance) = advance(mean, variance, time - now);
        let (surprise, spread) = (value - mean, variance + NOISE);
        likelihood -= 0.5 * (surprise * surprise / spread + (TAU * spread).ln());
        (mean, variance, now) =
            (mean + variance / spread * surprise, variance * NOISE / spread, time);
    }
    let (mean, variance) = advance(mean, variance, asked - now);
    [likelihood, mean, variance]
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let n = std::env::args().nth(1).map_or(Ok(4000), |n| n.parse::<usize>())?.max(1);
    let q = Queue::builder().host_route(false).open()?;
    let times: Vec<f64> =
        (0..n).map(|i| 10.0 * (i as f64 + 0.4 * (i as f64).sin()) / n as f64).collect();
    let values: Vec<f64> = times.iter().map(|t| t.sin() + 0.1 * (977.0 * t).cos()).collect();

    let (likelihood, means, variances) = regress(&q, &times, &values, &[2.5, 10.1])?;
    println!("{}\nlog marginal likelihood = {likelihood:.6}", q.device());
    println!("f(2.5) = {:.4} ± {:.4}", means[0], variances[0].sqrt());

    for (got, want) in
        [likelihood, means[1], variances[1]].into_iter().zip(filter(&times, &values, 10.1))
    {
        assert!(
            (got - want).abs() < 1e-9 * want.abs().max(1.0),
            "{got} is not the filter's {want}"
        );
    }
    Ok(())
}
