//! The `elementwise` module's routines.

mod angle;
mod arithmetic;
mod chunks;
mod convert;
mod joins;
mod reduction;

use crate::Kernels;

pub(crate) fn register(kernels: &mut Kernels) {
    arithmetic::register(kernels);
    convert::register(kernels);
    reduction::register(kernels);
}
