//! Transforms and convolutions, on RustFFT.

mod convolution;
mod lines;
mod transform;

use crate::Pool;
use mathmux_api::fft::{Convolver, Dft};
use mathmux_api::{Route, Table};

pub(crate) fn register(table: &mut Table<Pool>) {
    table.add_prepared(Route::Kernel, None, |pool, &dft: &Dft| {
        Ok(match dft.is_double {
            true => dft.prepared(Route::Kernel, transform::Plan::<f64>::new(pool.clone(), dft)),
            false => dft.prepared(Route::Kernel, transform::Plan::<f32>::new(pool.clone(), dft)),
        })
    });
    table.add_prepared(Route::Kernel, None, |pool, &convolver: &Convolver| {
        convolution::prepare(pool.clone(), convolver)
    });
}

/// The elements that are worth a thread.
const GRAIN: usize = 1 << 14;
