//! Sparse matrices, and the solvers that people use them for. This needs the feature `sparse`.
//!
//! ```
//! use mathmux::sparse::{self, Csr, Ic0, Iterative};
//! use mathmux::{Queue, Vector};
//!
//! let (q, n) = (Queue::new()?, 100);
//! let springs = (1..n).flat_map(|i| [(i, i - 1, -1.0), (i - 1, i, -1.0)]);
//! let a = Csr::<f64>::from_triplets(&q, n, n, springs.chain((0..n).map(|i| (i, i, 2.0))))?;
//! let b = Vector::full(&q, n, 1.0)?;
//!
//! let direct = sparse::solve(&q, &a, &b)?;
//! let mut x = Vector::zeros(&q, n)?;
//! Iterative::new().rtol(1e-10).preconditioner(&Ic0::new(&q, &a)?).cg(&q, &a, &b, &mut x)?;
//! assert!((x.get(0)? - direct.get(0, 0)?).abs() < 1e-6);
//! # Ok::<(), mathmux::Error>(())
//! ```
//!
//! | to | call |
//! |---|---|
//! | make a matrix | [`Csr::from_triplets`] and its kin, [`read_matrix_market`] |
//! | multiply | [`spmv`], [`spmm`]; of two sparse matrices, [`add`] and [`multiply`] |
//! | solve with a triangle | [`spsv`], [`spsm`] |
//! | solve directly | [`solve`]; to use the factors again, [`Lu`], [`Cholesky`] and [`Qr`] |
//! | solve by iteration | [`cg`], [`minres`], [`gmres`], [`bicgstab`], [`lsmr`]; with options, [`Iterative`] |
//! | find a few eigenvalues | [`lobpcg`] |
//!
//! Wherever a matrix is read, [`a.t()`](Csr::t) and [`a.h()`](Csr::h) pass too. A call gives the same bits each time.
//!
//! # On a GPU
//!
//! A matrix's values lie on the device, and its pattern also on the host, which does all work on patterns. So a
//! constructor waits, a preconditioner's too, and so does the first product or triangular solve with a matrix. Later ones do
//! not. The direct solvers and [`multiply`] take the host route.

mod algebra;
mod assemble;
mod csr;
mod direct;
mod factored;
mod host;
mod iterative;
mod market;
mod operator;
mod preconditioners;
mod products;
mod residuals;
mod scaling;
mod stored;

use crate::dispatch::Compositions;
use crate::{ElementType, Plan, Queue, Result, Route, Routine, Uplo};
use mathmux_api::sparse::{Method, Pattern, SparseFactors, SparseOperator};
use mathmux_api::{Element, for_types};
use std::sync::Arc;

pub use algebra::{add, multiply};
pub use csr::{Csr, CsrRef};
pub use direct::{Cholesky, Lu, Qr, solve};
pub use iterative::{
    Eigenvalues, Iterative, Progress, Which, bicgstab, cg, gmres, lobpcg, lsmr, minres,
};
pub use market::{read_matrix_market, write_matrix_market};
pub use operator::Operator;
pub use preconditioners::{Ic0, Ilu0, Jacobi};
pub use products::{spmm, spmv, spsm, spsv};

/// Tells queries which routines each function runs.
pub(crate) fn register(all: &mut Compositions) {
    all.add_function(Routine::SparseSum, &[Routine::Put, Routine::Arithmetic]);
    all.add_function(Routine::Krylov, &[Routine::Spmv, Routine::Dotc, Routine::Arithmetic]);
}

/// Answers a query about a routine that runs on a prepared object, or on the host.
pub(crate) fn route(q: &Queue, routine: Routine, ty: ElementType) -> Result<Option<Plan>> {
    let sample = || Pattern::new(1, &[0, 1], &[0], false).map(Arc::new);
    for_types!(T in scalar => if ty == T::TYPE {
        return Ok(Some(match routine {
            Routine::Spmv => stored::prepare(q, &SparseOperator::<T>::product(sample()?))?.plan(),
            Routine::Spsv => stored::prepare(q, &SparseOperator::<T>::inverse(sample()?, Uplo::Lower))?.plan(),
            Routine::SparseDirect => factored::prepare(q, &SparseFactors::<T>::new(sample()?, Method::Lu))?.plan(),
            Routine::SparseProduct => {
                let route = if q.accelerator().is_some() { Route::Host } else { Route::Kernel };
                algebra::check_host_route(q).map(|()| q.host().plan_of(route, None))?
            }
            _ => return Ok(None),
        }));
    });
    Ok(None)
}
