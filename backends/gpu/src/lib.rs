//! CUDA and ROCm. Not a public interface.
//!
//! Memory, streams, BLAS and mathmux's kernels are written once. `cuda` and `rocm` hold each
//! vendor's names, constants and quirks, as a [`Vendor`].

mod blas;
#[cfg(feature = "cuda")]
pub mod cuda;
mod discover;
mod event;
mod factorizations;
mod generators;
mod gpu;
pub mod kernels;
mod long_sums;
mod memory;
mod pinned;
#[cfg(feature = "rocm")]
pub mod rocm;
mod runtime;
mod status;
mod stream;
mod vendor;

pub use discover::{describe, open};
pub use stream::Stream;
pub use vendor::{Libraries, Vendor};

/// The vendors that are compiled in, in order of preference.
pub static VENDORS: &[&Vendor] = &[
    #[cfg(feature = "cuda")]
    &cuda::CUDA,
    #[cfg(feature = "rocm")]
    &rocm::ROCM,
];
