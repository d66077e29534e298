//! Softmax regression with shuffled minibatches and Adam: `softmax_regression [SAMPLES]`.
//!
//! Samples are columns. A hidden linear model labels them, so the trained one has to agree with it.

use mathmux::elementwise::{self as ew, Expression, InPlace};
use mathmux::{Matrix, Queue, Vector, blas, rng};
use std::time::Instant;

const FEATURES: usize = 128;
const CLASSES: usize = 10;
const BATCH: usize = 2048;
const STEPS: i32 = 300;
const RATE: f32 = 0.05;
const DECAYS: [f32; 2] = [0.9, 0.999];

fn predict(q: &Queue, weights: &Matrix<f32>, x: &Matrix<f32>) -> mathmux::Result<Vector<i64>> {
    let (mut scores, mut labels) =
        (Matrix::zeros(q, CLASSES, x.cols())?, Vector::zeros(q, x.cols())?);
    blas::gemm(q, 1.0, weights, x, 0.0, &mut scores)?;
    ew::argmax_into(q, &scores, labels.t_mut()).map(|()| labels)
}

/// No step waits for the device.
fn train(q: &Queue, samples: &Matrix<f32>, labels: &Vector<i64>) -> mathmux::Result<Matrix<f32>> {
    let like_weights = || Matrix::<f32>::zeros(q, CLASSES, FEATURES);
    let (mut weights, mut gradient, mut mean, mut square) =
        (like_weights()?, like_weights()?, like_weights()?, like_weights()?);
    let (mut x, mut y) = (Matrix::zeros(q, FEATURES, BATCH)?, Vector::zeros(q, BATCH)?);
    let (mut p, mut of_column) =
        (Matrix::<f32>::zeros(q, CLASSES, BATCH)?, Matrix::<f32>::zeros(q, 1, BATCH)?);
    let (mut engine, mut order) = (rng::Philox4x32::new(1), Vector::<i64>::zeros(q, labels.len())?);
    let (classes, mut statuses) = (Vector::from_fn(q, CLASSES, |class| class as i64)?, Vec::new());

    for (step, batch) in (1..=STEPS).zip((0..labels.len() / BATCH).cycle()) {
        if batch == 0 {
            rng::fill(q, &mut engine, &rng::Permutation, &mut order)?;
        }
        let chosen = order.slice(batch * BATCH..(batch + 1) * BATCH)?;
        statuses.extend([
            ew::take(q, samples.t(), chosen, x.t_mut())?,
            ew::take(q, labels, chosen, &mut y)?,
        ]);

        blas::gemm(q, 1.0, &weights, &x, 0.0, &mut p)?;
        ew::largest_into(q, &p, &mut of_column)?;
        ew::exp(q, InPlace - &of_column, &mut p)?;
        ew::sum_into(q, &p, &mut of_column)?;
        ew::eval(q, InPlace / &of_column - classes.equal(y.t()).cast::<f32>(), &mut p)?;
        blas::gemm(q, 1.0 / BATCH as f32, &p, x.t(), 0.0, &mut gradient)?;

        let ([first, second], [first_bias, second_bias]) =
            (DECAYS, DECAYS.map(|decay| 1.0 - decay.powi(step)));
        ew::eval(q, first * InPlace + (1.0 - first) * &gradient, &mut mean)?;
        ew::eval(q, second * InPlace + (1.0 - second) * gradient.square(), &mut square)?;
        ew::eval(
            q,
            InPlace - RATE / first_bias * &mean / ((&square / second_bias).sqrt() + 1e-8),
            &mut weights,
        )?;
    }
    statuses.iter().try_for_each(|status| status.check()).map(|()| weights)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let n = std::env::args().nth(1).map_or(Ok(200_000), |n| n.parse::<usize>())?.max(BATCH);
    let (q, mut engine) = (Queue::builder().host_route(false).open()?, rng::Philox4x32::new(7));
    let (mut hidden, mut samples) =
        (Matrix::zeros(&q, CLASSES, FEATURES)?, Matrix::zeros(&q, FEATURES, n)?);
    rng::fill(&q, &mut engine, &rng::Normal::new(0.0, 1.0)?, &mut hidden)?;
    rng::fill(&q, &mut engine, &rng::Normal::new(0.0, 1.0)?, &mut samples)?;
    let labels = predict(&q, &hidden, &samples)?;

    let start = Instant::now();
    let weights = train(&q, &samples, &labels)?;
    println!("{}\n{STEPS} steps take {:.1?}", q.device(), start.elapsed());

    let accuracy = ew::mean(&q, predict(&q, &weights, &samples)?.equal(&labels).cast::<f32>())?;
    println!("accuracy = {accuracy:.4}");
    assert!(accuracy > 0.95);
    Ok(())
}
