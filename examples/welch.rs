//! Welch's estimate of a spectrum, before and after a low-pass filter: `welch [SAMPLES]`.
//!
//! The signal is two tones in white noise. The filter has to keep the low tone and remove the high one.

use mathmux::elementwise::{self as ew, Expression, InPlace};
use mathmux::{MatRef, Matrix, Queue, Vector, c64, fft, rng};
use std::f64::consts::{PI, TAU};
use std::time::Instant;

const FRAME: usize = 1024;
const TAPS: usize = 201;
/// Frequencies are in cycles a sample.
const TONES: [f64; 2] = [50.0 / FRAME as f64, 300.0 / FRAME as f64];
const CUTOFF: f64 = 0.15;

/// The one-sided power spectral density, from frames that overlap by half, under a Hann window.
fn welch(q: &Queue, signal: &Vector<f64>) -> mathmux::Result<Vec<f64>> {
    let (count, half) = (2 * signal.len() / FRAME - 1, FRAME / 2 + 1);
    let frames = MatRef::strided(signal, FRAME, count, 1, FRAME as isize / 2)?;
    let window = Vector::from_fn(q, FRAME, |j| (PI * j as f64 / FRAME as f64).sin().powi(2))?;
    let (mut spectra, mut density) =
        (Matrix::<c64>::zeros(q, half, count)?, Vector::zeros(q, half)?);
    fft::rfft(q, frames * &window, &mut spectra)?;
    ew::sum_of_squares_into(q, &spectra, &mut density)?;
    ew::mul(q, InPlace, 2.0 / (count as f64 * ew::sum_of_squares(q, &window)?), &mut density)?;
    density.to_vec()
}

/// A sinc under a Blackman window.
fn low_pass(q: &Queue) -> mathmux::Result<Vector<f64>> {
    Vector::from_fn(q, TAPS, |j| {
        let (lag, turn) = (j as f64 - (TAPS / 2) as f64, TAU * j as f64 / (TAPS - 1) as f64);
        let sinc = if lag == 0.0 { 2.0 * CUTOFF } else { (TAU * CUTOFF * lag).sin() / (PI * lag) };
        sinc * (0.42 - 0.5 * turn.cos() + 0.08 * (2.0 * turn).cos())
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let n = std::env::args().nth(1).map_or(Ok(10_000_000), |n| n.parse::<usize>())?.max(50 * FRAME);
    let q = Queue::builder().host_route(false).open()?;
    let (mut time, mut signal) = (Vector::<f64>::zeros(&q, n)?, Vector::<f64>::zeros(&q, n)?);
    ew::arange(&q, 0.0, TAU, &mut time)?;
    rng::fill(&q, &mut rng::Philox4x32::new(7), &rng::Normal::new(0.0, 0.1)?, &mut signal)?;
    ew::add(&q, InPlace, (TONES[0] * &time).sin() + (TONES[1] * &time).sin(), &mut signal)?;

    let start = Instant::now();
    let mut filtered = Vector::zeros(&q, fft::Mode::Valid.output_len(n, TAPS))?;
    fft::convolve(&q, fft::Mode::Valid, &signal, &low_pass(&q)?, &mut filtered)?;
    let (before, after) = (welch(&q, &signal)?, welch(&q, &filtered)?);
    println!("{}\n{n} samples take {:.1?}", q.device(), start.elapsed());

    // A tone of amplitude 1 has a power of one half, which the window spreads over three frequencies.
    let power = |density: &[f64], tone: f64| {
        density[(tone * FRAME as f64) as usize - 1..][..3].iter().sum::<f64>() / FRAME as f64
    };
    let powers = TONES.map(|tone| [power(&before, tone), power(&after, tone)]);
    let noise = before[400..500].iter().sum::<f64>() / 100.0;
    println!("the tones' powers, before and after: {powers:.4?}\nthe noise's density: {noise:.5}");
    assert!(
        [powers[0][0], powers[0][1], powers[1][0]].iter().all(|power| (power - 0.5).abs() < 0.005)
    );
    assert!(powers[1][1] < 1e-9 && (noise / 0.02 - 1.0).abs() < 0.06);
    Ok(())
}
