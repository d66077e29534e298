//! Builds a random positive definite system and solves it, on the device that `MATHMUX_DEVICE`
//! selects.

use mathmux::{Matrix, Queue, Uplo, blas, lapack, rng};
use std::time::Instant;

fn main() -> mathmux::Result<()> {
    let q = Queue::new()?;
    let n = 1000;
    let start = Instant::now();

    let mut g = Matrix::<f64>::zeros(&q, n, n)?;
    let mut engine = rng::Philox4x32::new(42);
    rng::fill(&q, &mut engine, &rng::Normal::new(0.0, 1.0)?, &mut g)?;

    let mut a = Matrix::<f64>::identity(&q, n)?;
    blas::gemm(&q, 1.0, &g, g.t(), 1.0, &mut a)?; // A = G Gᵀ + I

    let mut factor = a.try_clone()?;
    let mut x = vec![1.0; n];
    lapack::potrf(&q, Uplo::Lower, &mut factor)?;
    lapack::potrs(&q, Uplo::Lower, &factor, &mut x)?;
    let time = start.elapsed();

    let mut residual = vec![1.0; n];
    blas::gemv(&q, 1.0, &a, &x, -1.0, &mut residual)?;
    println!("{}: x[0] = {}", q.device(), x[0]);
    println!("time = {time:.1?}");
    println!("residual = {:.2e}", blas::nrm2(&q, &residual)? / (n as f64).sqrt());
    Ok(())
}
