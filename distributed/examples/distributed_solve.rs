//! Solves a seeded random system on all ranks of a job. The matrix is the same on any number of ranks.
//!
//! ```sh
//! cargo build --release -p mathmux-distributed --example distributed_solve
//! mpirun -n 4 target/release/examples/distributed_solve 4000
//! ```

use mathmux::linalg::Norm;
use mathmux::{Queue, Result, rng};
use mathmux_distributed::{DistMatrix, Grid, blas, linalg};
use std::process::ExitCode;

fn solve(order: usize) -> Result<()> {
    let grid = Grid::world()?;
    let q = grid.agree(Queue::open("native"))?;
    let mut a = DistMatrix::zeros(&grid, order, order)?;
    a.fill(&q, &mut rng::Philox4x32::new(1), &rng::Normal::new(0.0, 1.0)?)?;
    let b = DistMatrix::from_fn(&grid, order, 1, |_, _| 1.0_f64)?;

    let x = linalg::solve(&a, &b)?;

    let mut r = b.try_clone()?;
    blas::gemm(-1.0, &a, &x, 1.0, &mut r)?;
    let residual = linalg::norm(Norm::Frobenius, &r)? / linalg::norm(Norm::Frobenius, &b)?;
    let size = linalg::norm(Norm::Frobenius, &x)?;
    if grid.rank() == 0 {
        println!("{}, {grid:?}", grid.installation());
        println!("residual = {residual:.2e}");
        println!("norm(x) = {size:.11e}");
    }
    Ok(())
}

fn main() -> ExitCode {
    let Some(order) =
        std::env::args().nth(1).and_then(|order| order.parse().ok()).filter(|&order| order > 0)
    else {
        eprintln!("usage: distributed_solve ORDER");
        return ExitCode::from(2);
    };
    match solve(order) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("distributed_solve: {error}");
            ExitCode::FAILURE
        }
    }
}
