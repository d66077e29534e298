//! faer's sparse factorizations, which take a matrix by columns.

use crate::Pool;
use crate::level3::par;
use mathmux_api::sparse::{Factorization, Method, SparseFactors};
use mathmux_api::{Error, Provider, Result, Route, Scalar, error, memory};
use mathmux_faer::sparse::{Columns, Factors, Failure, SparseFaer};
use mathmux_faer::{MatMut, Par};
use std::sync::Arc;

pub(super) fn prepare<T: Scalar + SparseFaer>(
    pool: &Arc<Pool>,
    wanted: &SparseFactors<T>,
) -> Result<Provider> {
    let (pattern, method) = (wanted.pattern(), wanted.method());
    let (transposed, sources) = pattern.transposed()?;
    let ([starts, indices], shape) = (transposed.to_vecs()?, [pattern.rows(), pattern.cols()]);
    let columns = Columns { rows: pattern.rows(), starts, indices };
    let factors = match method {
        Method::Lu | Method::PivotedLu => T::lu(columns),
        Method::Cholesky => T::cholesky(columns),
        Method::Qr => T::qr(columns),
    };
    let factors = factors.map_err(|failure| explained(method, failure))?;
    Ok(wanted.prepared(Route::Kernel, Faer { pool: pool.clone(), method, shape, sources, factors }))
}

fn explained(method: Method, failure: Failure) -> Error {
    match failure {
        Failure::OutOfMemory => error!(OutOfMemory, "the factors do not fit in host memory"),
        Failure::Pivot(index) if method == Method::Cholesky => error::not_positive_definite(index),
        Failure::Pivot(index) => error::singular(index),
    }
}

struct Faer<T> {
    pool: Arc<Pool>,
    method: Method,
    shape: [usize; 2],
    /// For each entry by columns, its place by rows.
    sources: Vec<usize>,
    factors: Box<dyn Factors<T>>,
}

impl<T: Scalar> Factorization<T> for Faer<T> {
    fn factor(&mut self, values: &[T]) -> Result<()> {
        let by_columns = memory::collect(self.sources.iter().map(|&entry| values[entry]))?;
        let threads = par(&self.pool, [values.len(), 1, 1]);
        self.factors.factor(&by_columns, threads).map_err(|failure| explained(self.method, failure))
    }

    fn solve(&mut self, b: &mut [T], x: &mut [T]) -> Result<()> {
        let [rows, cols] = self.shape;
        let right_sides = MatMut::from_column_major_slice_mut(b, rows, x.len() / cols);
        self.factors
            .solve(right_sides, Par::Seq)
            .map_err(|failure| explained(self.method, failure))?;
        x.chunks_mut(cols).zip(b.chunks(rows)).for_each(|(x, b)| x.copy_from_slice(&b[..cols]));
        Ok(())
    }
}
