//! The lowest 20 states of a particle on a ring around a magnetic flux: `eigenproblem [ELEMENTS]`.
//!
//! Linear finite elements make it a complex Hermitian problem `A·v = λ·B·v`, whose eigenvalues have a
//! formula to check against.

use mathmux::elementwise as ew;
use mathmux::linalg::Eigh;
use mathmux::{Matrix, Queue, Uplo, blas, c64};
use std::f64::consts::TAU;

const STATES: usize = 20;
const FLUX: f64 = 0.3;

/// The matrix that joins each node to its two neighbours, with the flux's phase.
fn ring(q: &Queue, n: usize, own: f64, neighbour: f64) -> mathmux::Result<Matrix<c64>> {
    let onward = c64::from_polar(neighbour, FLUX * TAU / n as f64);
    Matrix::from_fn(q, n, n, |i, j| match (j + n - i) % n {
        0 => own.into(),
        1 => onward,
        gap if gap == n - 1 => onward.conj(),
        _ => c64::ZERO,
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let n = std::env::args().nth(1).map_or(Ok(1500), |n| n.parse::<usize>())?.max(STATES);
    let (q, h) = (Queue::builder().host_route(false).open()?, TAU / n as f64);
    let (a, b) = (ring(&q, n, 2.0 / h, -1.0 / h)?, ring(&q, n, 4.0 * h / 6.0, h / 6.0)?);

    let Eigh { values, vectors, .. } =
        Eigh::builder(Uplo::Lower, &a).generalized(&b).range(0..STATES).solve(&q)?;
    println!("{}\nenergies = {values:.4}", q.device());

    let cosines = (0..n).map(|k| ((k as f64 + FLUX) * h).cos());
    let mut exact: Vec<f64> =
        cosines.map(|cos| 6.0 * (1.0 - cos) / (2.0 + cos) / (h * h)).collect();
    exact.sort_by(f64::total_cmp);
    let bound = 1e-13 * exact[n - 1];
    for (got, want) in values.to_vec()?.into_iter().zip(exact) {
        assert!((got - want).abs() < bound, "{got} is not {want}");
    }

    // A·V − B·V·Λ
    let (mut residual, mut scaled) =
        (Matrix::zeros(&q, n, STATES)?, Matrix::<c64>::zeros(&q, n, STATES)?);
    ew::eval(&q, &vectors * values.t(), &mut scaled)?;
    blas::gemm(&q, c64::ONE, &a, &vectors, c64::ZERO, &mut residual)?;
    blas::gemm(&q, -c64::ONE, &b, &scaled, c64::ONE, &mut residual)?;
    let misfit = (ew::sum_of_squares(&q, &residual)? / ew::sum_of_squares(&q, &vectors)?).sqrt();
    assert!(misfit < bound * h, "the vectors miss by {misfit}");
    Ok(())
}
