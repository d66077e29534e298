//! Solves `A x = (1, …, 1)` for the matrix in a Matrix Market file, on the device that
//! `MATHMUX_DEVICE` selects. A matrix that is not square gets the shortest least-squares solution.

use mathmux::elementwise::{self as ew, Expression};
use mathmux::sparse::{self, Csr, Iterative};
use mathmux::{Queue, Result, Scalar, Vector, blas, c64, linalg};
use std::path::Path;
use std::process::ExitCode;

/// The most elements for which a matrix that is not square is made dense. `lstsq` takes about five copies.
const MOST_DENSE: usize = 1 << 25;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [path] = &arguments[..] else {
        eprintln!("usage: solve FILE.mtx[.gz]");
        return ExitCode::from(2);
    };
    match run(Path::new(path)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn run(path: &Path) -> Result<()> {
    let q = Queue::new()?;
    let a = sparse::read_matrix_market::<c64>(&q, path)?;
    if ew::sum(&q, a.values().imag().abs())? != 0.0 {
        return solve(&q, &a);
    }
    let mut values = Vector::<f64>::zeros(&q, a.nnz())?;
    ew::real(&q, a.values(), &mut values)?;
    solve(&q, &a.with_values(values)?)
}

fn solve<T: Scalar>(q: &Queue, a: &Csr<T>) -> Result<()> {
    let (mut b, mut x) = (Vector::full(q, a.rows(), T::one())?, Vector::zeros(q, a.cols())?);
    if a.rows() == a.cols() {
        x = sparse::solve(q, a, &b)?.into_vector();
    } else if a.rows().saturating_mul(a.cols()) <= MOST_DENSE {
        x = linalg::lstsq(q, &a.to_dense()?, &b)?.x.into_vector();
    } else {
        Iterative::new().rtol(1e-12).lsmr(q, a, &b, &mut x)?;
    }

    let norm_b: f64 = blas::nrm2(q, &b)?.into();
    sparse::spmv(q, T::one(), a, &x, -T::one(), &mut b)?;
    println!("{}", q.device());
    println!("residual = {:.2e}", blas::nrm2(q, &b)?.into() / norm_b.max(1.0));
    println!("norm(x) = {:.11e}", blas::nrm2(q, &x)?);
    Ok(())
}
