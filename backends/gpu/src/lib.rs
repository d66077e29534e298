//! CUDA and ROCm. Not a public interface.
//!
//! Memory, streams, BLAS and the launching of mathmux's kernels are written once. `cuda` and `rocm`
//! hold each vendor's names, constants and quirks, as a [`Vendor`].

mod assemble;
mod blas;
mod compiler;
#[cfg(feature = "cuda")]
pub mod cuda;
mod discover;
mod event;
mod generation;
mod generators;
mod gpu;
mod launcher;
mod memory;
mod open;
mod pinned;
#[cfg(feature = "rocm")]
pub mod rocm;
mod runtime;
#[cfg(feature = "sparse")]
mod sparse;
mod status;
mod stream;
#[cfg(feature = "fft")]
mod transforms;
mod vendor;

pub use compiler::Compiler;
pub use mathmux_kernels::published_source;
pub use stream::Stream;
pub use vendor::Vendor;
