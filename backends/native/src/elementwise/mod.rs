//! The `elementwise` module's routines.

mod angle;
mod chunks;
mod convert;
mod evaluate;
mod formulas;
mod functions;
mod indexing;
mod joins;
mod reduction;
mod sorting;
mod sums;

use crate::Kernels;

pub(crate) fn register(kernels: &mut Kernels) {
    evaluate::register(kernels);
    convert::register(kernels);
    reduction::register(kernels);
    indexing::register(kernels);
    sorting::register(kernels);
    sums::register(kernels);
}
