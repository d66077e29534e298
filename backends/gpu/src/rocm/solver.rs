//! rocSOLVER, which uses the rocBLAS handle and keeps its workspace there.

use super::blas::version;
use crate::Stream;
use crate::blas::{Functions, Scalars};
use crate::vendor::Solver;
use mathmux_api::{Op, Table};
use mathmux_loader::{Symbols, bind};

pub(super) const SOLVER: Solver = Solver { version: |symbols| version(symbols, "rocsolver"), bind };

fn bind(table: &mut Table<Stream>, symbols: &dyn Symbols) -> Result<(), String> {
    let solver = &mut Functions::<i32>::new(table, symbols, Scalars::OnHost);
    bind! { solver;
        scalar Potrf { uplo, a, info } "rocsolver_?potrf" (uplo, a.rows(), a, a.ld(), info);
        scalar Potrs { uplo, a, b } "rocsolver_?potrs" (uplo, a.rows(), b.cols(), a, a.ld(), b, b.ld());
        scalar Getrf { a, pivots, info } "rocsolver_?getrf" (a.rows(), a.cols(), a, a.ld(), pivots, info);
        scalar Getrs { a, pivots, b } "rocsolver_?getrs"
            (Op::None, a.rows(), b.cols(), a, a.ld(), pivots, b, b.ld());
    }
    Ok(())
}
