//! The Navier–Stokes equations on a periodic square, by the pseudospectral method: `spectral_pde [POINTS_A_SIDE]`.
//!
//! The vorticity obeys `∂ω/∂t = −u·∇ω + ν∇²ω`. It starts as Taylor and Green's vortices, which a steady wind carries
//! along while they decay, so the solution is known.

use mathmux::elementwise::{self as ew, Expression, InPlace};
use mathmux::{Matrix, Queue, Vector, c64, fft};
use std::f64::consts::TAU;
use std::time::Instant;

const VISCOSITY: f64 = 0.05;
const WIND: [f64; 2] = [1.0, 0.5];
const STEPS: usize = 100;

/// The exact vorticity at a time.
fn vortices(q: &Queue, n: usize, time: f64) -> mathmux::Result<Matrix<f64>> {
    let (mut x, mut field) = (Vector::<f64>::zeros(q, n)?, Matrix::zeros(q, n, n)?);
    ew::arange(q, 0.0, TAU / n as f64, &mut x)?;
    let waves = (2.0 * (&x - WIND[0] * time)).cos() * (3.0 * (x.t() - WIND[1] * time)).cos();
    ew::eval(q, (-13.0 * VISCOSITY * time).exp() * waves, &mut field).map(|()| field)
}

/// Advances the vorticity by Heun's method, with the viscosity as an integrating factor. No step waits for the device.
fn advance(q: &Queue, field: &mut Matrix<f64>, dt: f64) -> mathmux::Result<()> {
    let (n, half) = (field.rows(), field.rows() / 2 + 1);
    let (mut kx, mut ky) = (Vector::<f64>::zeros(q, half)?, Vector::<f64>::zeros(q, n)?);
    fft::rfftfreq(q, n, 1.0 / n as f64, &mut kx)?;
    fft::fftfreq(q, 1.0 / n as f64, &mut ky)?;
    let (d_dx, d_dy, k_squared) = (&kx * c64::I, ky.t() * c64::I, kx.square() + ky.t().square());
    let decay = (-VISCOSITY * dt * k_squared).exp();
    // The highest third of the frequencies would alias.
    let kept = kx.maximum(ky.t().abs()).less(n as f64 / 3.0);

    let (mut speed, mut slope) = (field.try_clone()?, field.try_clone()?);
    let mut advection = |vorticity: &Matrix<c64>, rate: &mut Matrix<c64>| {
        let stream = vorticity.div_or_zero(k_squared);
        fft::irfft2(q, d_dy * stream, &mut speed)?;
        fft::irfft2(q, d_dx * vorticity, &mut slope)?;
        let mut sum = Matrix::zeros(q, n, n)?;
        ew::eval(q, (&speed + WIND[0]) * &slope, &mut sum)?;
        fft::irfft2(q, -d_dx * stream, &mut speed)?;
        fft::irfft2(q, d_dy * vorticity, &mut slope)?;
        fft::rfft2(q, -(&sum + (&speed + WIND[1]) * &slope), rate)
    };

    let spectrum = || Matrix::<c64>::zeros(q, half, n);
    let (mut vorticity, mut guess, mut first, mut second) =
        (spectrum()?, spectrum()?, spectrum()?, spectrum()?);
    fft::rfft2(q, &*field, &mut vorticity)?;
    for _ in 0..STEPS {
        advection(&vorticity, &mut first)?;
        ew::eval(q, kept * decay * (&vorticity + dt * &first), &mut guess)?;
        advection(&guess, &mut second)?;
        ew::eval(
            q,
            kept * (decay * (InPlace + dt / 2.0 * &first) + dt / 2.0 * &second),
            &mut vorticity,
        )?;
    }
    fft::irfft2(q, &vorticity, field)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let n = std::env::args().nth(1).map_or(Ok(512), |n| n.parse::<usize>())?.max(16);
    let (q, dt) = (Queue::builder().host_route(false).open()?, 0.25 / n as f64);
    let mut field = vortices(&q, n, 0.0)?;

    let start = Instant::now();
    advance(&q, &mut field, dt)?;
    let error = ew::largest(&q, (&field - &vortices(&q, n, STEPS as f64 * dt)?).abs())?;
    println!(
        "{}\n{STEPS} steps on {n} × {n} points take {:.1?}\nerror = {error:.1e}",
        q.device(),
        start.elapsed()
    );
    // Each step of Heun's method is off by a sixth of the cube of the wave's turn in it.
    assert!(error < STEPS as f64 * ((2.0 * WIND[0] + 3.0 * WIND[1]) * dt).powi(3) / 5.0);
    Ok(())
}
