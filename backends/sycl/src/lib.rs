//! oneMKL on Intel's GPUs, through SYCL. Not a public interface.
//!
//! SYCL and oneMKL have only a C++ interface, whose layouts change between releases. So the machine's
//! own compiler builds a small `shim` with a C interface against the installed headers, on first use.
//! Memory pools and mathmux's kernels are those of the other GPUs.

mod binder;
mod blas;
mod environment;
mod generators;
mod gpu;
mod installation;
mod lapack;
mod launcher;
mod long_sums;
mod machine;
mod oneapi;
mod open;
mod shim;
mod sparse;
mod stream;
mod transforms;

pub use open::{Wanted, build_shim, describe, open};

/// The selector of the GPUs.
const NAME: &str = "sycl";
