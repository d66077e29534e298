//! Conjugate gradients with Jacobi's preconditioner: `conjugate_gradient [ORDER]`.
//!
//! The step lengths stay on the device as vectors of one element, so an iteration never waits for it.
//! A Cholesky solve is the check.

use mathmux::elementwise::{self as ew, Expression, InPlace};
use mathmux::linalg::Cholesky;
use mathmux::{Matrix, Queue, Uplo, Vector, blas};

/// The iterations between two looks at the residual.
const ROUND: usize = 10;

/// The solution and its number of iterations, if it converges.
fn solve(
    q: &Queue,
    a: &Matrix<f64>,
    b: &Vector<f64>,
) -> mathmux::Result<Option<(Vector<f64>, usize)>> {
    let (vector, number) = (|| Vector::<f64>::zeros(q, b.len()), || Vector::<f64>::zeros(q, 1));
    let (mut x, mut r, mut z, mut p, mut ap) =
        (vector()?, b.try_clone()?, vector()?, vector()?, vector()?);
    let (mut rz, mut last_rz, mut curvature) = (number()?, number()?, number()?);
    let (diagonal, goal) = (Vector::from_view(q, a.diagonal())?, 1e-12 * blas::nrm2(q, b)?);

    for round in 1..=100 {
        // The guarded divisions start the first iteration, and leave an exact solution as it is.
        for _ in 0..ROUND {
            ew::div(q, &r, &diagonal, &mut z)?;
            blas::dot_into(q, &r, &z, &mut rz)?;
            ew::eval(q, rz.div_or_zero(&last_rz) * InPlace + &z, &mut p)?;

            blas::gemv(q, 1.0, a, &p, 0.0, &mut ap)?;
            blas::dot_into(q, &p, &ap, &mut curvature)?;
            let step = rz.div_or_zero(&curvature);
            ew::eval(q, InPlace + step * &p, &mut x)?;
            ew::eval(q, InPlace - step * &ap, &mut r)?;
            std::mem::swap(&mut rz, &mut last_rz);
        }
        if blas::nrm2(q, &r)? <= goal {
            return Ok(Some((x, round * ROUND)));
        }
    }
    Ok(None)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let n = std::env::args().nth(1).map_or(Ok(5000), |n| n.parse::<usize>())?;
    let q = Queue::builder().host_route(false).open()?;
    // Unknowns in very different units, which the preconditioner evens out.
    let unit = |i: usize| 1.0 + (i * 37 % 100) as f64;
    let a = Matrix::from_fn(&q, n, n, |i, j| unit(i) * unit(j) / (1 + i.abs_diff(j)) as f64)?;
    let b = Vector::from_fn(&q, n, |i| unit(i) * (i as f64).cos())?;

    let (x, iterations) = solve(&q, &a, &b)?.ok_or("it does not converge")?;
    println!("{}\nx = {x:.5}, after {iterations} iterations", q.device());

    let direct = Cholesky::new(&q, Uplo::Lower, &a)?.solve(&b)?;
    let error = (ew::sum_of_squares(&q, &x - &direct)? / ew::sum_of_squares(&q, &direct)?).sqrt();
    assert!(error <= 1e-9, "it is {error} from the direct solution");
    Ok(())
}
