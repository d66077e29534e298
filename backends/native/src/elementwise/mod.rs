//! The `elementwise` module's routines.

mod angle;
mod arithmetic;
mod chunks;
mod convert;
mod fold;
mod joins;

use crate::Kernels;

pub(crate) fn register(kernels: &mut Kernels) {
    arithmetic::register(kernels);
    convert::register(kernels);
    fold::register(kernels);
}
