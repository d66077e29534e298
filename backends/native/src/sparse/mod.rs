//! Sparse products and triangular solves, and with faer the factorizations.

#[cfg(feature = "faer")]
mod factors;
mod rows;

use crate::Pool;
use mathmux_api::sparse::SparseOperator;
use mathmux_api::{Route, Table, for_types};

pub(crate) fn register(table: &mut Table<Pool>) {
    for_types!(T in scalar => {
        table.add_prepared(Route::Kernel, None, |pool, operator: &SparseOperator<T>| {
            Ok(operator.prepared(Route::Kernel, rows::Plan { pool: pool.clone(), operator: operator.clone() }))
        });
        #[cfg(feature = "faer")]
        table.add_prepared(Route::Kernel, None, factors::prepare::<T>);
    });
}
