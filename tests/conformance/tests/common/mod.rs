//! What the tests of faults on GPUs share.

use mathmux::{Matrix, Queue, Uplo, blas, lapack, linalg, rng};

/// A program with staging, kernels and scratch memory. It writes `x` last.
pub fn program(q: &Queue, x: &mut [f64; 2]) -> mathmux::Result<()> {
    let mut g = Matrix::zeros(q, 2, 2)?;
    rng::fill(q, &mut rng::Philox4x32::new(1), &rng::Uniform::new(0.0, 1.0)?, g.t_mut())?;
    let mut a = Matrix::identity(q, 2)?;
    blas::gemm(q, 1.0, &g, g.t(), 1.0, &mut a)?;
    let b = linalg::solve(q, &a, &[1.0, 2.0])?;
    lapack::potrf(q, Uplo::Lower, &mut a)?;
    blas::gemv(q, 1.0, &a, b.col(0)?, 1.0, x)
}

pub fn program_is_right(q: &Queue) {
    let [mut got, mut want] = [[7.0; 2]; 2];
    program(q, &mut got).unwrap();
    program(&Queue::open("native").unwrap(), &mut want).unwrap();
    assert!(got.iter().zip(want).all(|(got, want)| (got - want).abs() < 1e-14), "{got:?} {want:?}");
}
