//! Many Kalman filters that share one model, in step: `kalman [FILTERS]`.
//!
//! Each tracks a position and a velocity in space. A few are checked with nalgebra.

use mathmux::elementwise::{self as ew, InPlace};
use mathmux::{Batch, Matrix, Queue, Uplo, blas, lapack};
use nalgebra::{Matrix3, Matrix3x6, Matrix6, Vector3, Vector6};

const STEPS: usize = 20;
const PROCESS_NOISE: f64 = 0.01;

fn transition(i: usize, j: usize) -> f64 {
    f64::from(i == j) + 0.1 * f64::from(i + 3 == j)
}

fn sensor(i: usize, j: usize) -> f64 {
    f64::from(i == j) + 0.2 * f64::from(i + 1 == j)
}

fn sensor_noise(filter: usize) -> f64 {
    0.1 + (filter % 7) as f64 / 10.0
}

fn reading(filter: usize, step: usize, axis: usize) -> f64 {
    (filter + axis) as f64 % 5.0
        + 0.3 * step as f64
        + ((filter + 31 * step + 7 * axis) as f64).sin()
}

/// Each filter's last state.
fn track(q: &Queue, count: usize) -> mathmux::Result<Batch<f64>> {
    // A single matrix serves every problem of a batch.
    let (f, h) = (Matrix::from_fn(q, 6, 6, transition)?, Matrix::from_fn(q, 3, 6, sensor)?);
    let noise = Batch::from_fn(q, count, 1, 1, |filter, _, _| sensor_noise(filter))?;
    let batch = |rows, cols| Batch::<f64>::zeros(q, count, rows, cols);
    let (mut x, mut next, mut p, mut fp) = (batch(6, 1)?, batch(6, 1)?, batch(6, 6)?, batch(6, 6)?);
    let (mut hp, mut s, mut gain) = (batch(3, 6)?, batch(3, 3)?, batch(3, 6)?);
    ew::add(q, InPlace, 10.0, p.diagonal_mut())?;

    let mut statuses = Vec::new();
    for step in 0..STEPS {
        blas::gemm_batch(q, 1.0, &f, &x, 0.0, &mut next)?;
        std::mem::swap(&mut x, &mut next);
        blas::gemm_batch(q, 1.0, &f, &p, 0.0, &mut fp)?;
        blas::gemm_batch(q, 1.0, &fp, f.t(), 0.0, &mut p)?;
        ew::add(q, InPlace, PROCESS_NOISE, p.diagonal_mut())?;

        // The gain is kept transposed: S⁻¹·H·P, with S = H·P·Hᵀ + R.
        blas::gemm_batch(q, 1.0, &h, &p, 0.0, &mut hp)?;
        blas::gemm_batch(q, 1.0, &hp, h.t(), 0.0, &mut s)?;
        ew::add(q, InPlace, &noise, s.diagonal_mut())?;
        statuses.push(lapack::potrf_batch(q, Uplo::Lower, &mut s)?);
        mathmux::copy(q, &hp, &mut gain)?;
        lapack::potrs_batch(q, Uplo::Lower, &s, &mut gain)?;

        let mut surprise =
            Batch::from_fn(q, count, 3, 1, |filter, axis, _| reading(filter, step, axis))?;
        blas::gemm_batch(q, -1.0, &h, &x, 1.0, &mut surprise)?;
        blas::gemm_batch(q, 1.0, gain.t(), &surprise, 1.0, &mut x)?;
        blas::gemm_batch(q, -1.0, gain.t(), &hp, 1.0, &mut p)?;
    }
    statuses.iter().try_for_each(|status| status.check())?;
    Ok(x)
}

fn track_one(filter: usize) -> Option<Vector6<f64>> {
    let (f, h) = (Matrix6::from_fn(transition), Matrix3x6::from_fn(sensor));
    let (mut x, mut p) = (Vector6::zeros(), Matrix6::identity() * 10.0);
    for step in 0..STEPS {
        (x, p) = (f * x, f * p * f.transpose() + Matrix6::identity() * PROCESS_NOISE);
        let s = h * p * h.transpose() + Matrix3::identity() * sensor_noise(filter);
        let gain = p * h.transpose() * s.try_inverse()?;
        x += gain * (Vector3::from_fn(|axis, _| reading(filter, step, axis)) - h * x);
        p -= gain * h * p;
    }
    Some(x)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let count = std::env::args().nth(1).map_or(Ok(100_000), |n| n.parse::<usize>())?.max(1);
    let q = Queue::builder().host_route(false).open()?;

    let states = track(&q, count)?;
    println!(
        "{}\nthe first of {count} states = {:.4}",
        q.device(),
        Matrix::from_view(&q, states.matrix(0)?.t())?
    );

    for (filter, state) in states.to_vec()?.chunks(6).enumerate().rev().step_by(count.div_ceil(100))
    {
        let want = track_one(filter).ok_or("S is singular")?;
        assert!(
            (Vector6::from_column_slice(state) - want).norm() < 1e-9,
            "filter {filter} is not at {want}"
        );
    }
    Ok(())
}
