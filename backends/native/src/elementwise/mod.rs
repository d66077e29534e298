//! The `elementwise` module's routines.

mod angle;
mod chunks;
mod convert;
mod evaluate;
mod formulas;
mod functions;
mod indexing;
mod joins;
mod keys;
#[cfg(target_arch = "x86_64")]
mod quicksort;
mod reduction;
mod searching;
mod selecting;
mod sorting;
mod sums;

use crate::Kernels;

pub(crate) fn register(kernels: &mut Kernels) {
    evaluate::register(kernels);
    convert::register(kernels);
    reduction::register(kernels);
    indexing::register(kernels);
    sorting::register(kernels);
    selecting::register(kernels);
    searching::register(kernels);
    sums::register(kernels);
}
