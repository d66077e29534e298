//! ROCm's entry points, simulated on the CPU. For tests only.
//!
//! mathmux loads this through its ordinary loader. It is as strict as the documentation allows:
//!
//! - "Device" addresses fault when the host touches them, and new memory holds NaN.
//! - Nothing runs until something waits for it, copies from the host included.
//! - Every argument is checked. A broken rule is an error status and a line on standard error.
//! - Kernels are mathmux's real source, compiled by the host's C++ compiler.
//! - rocSOLVER's routines, beyond Cholesky and LU, are computed by the system's `liblapack.so.3`.
//! - It has the faults that AMD's sources show and its headers do not. Each is noted where it is.
//!
//! It shares no code with mathmux or with the conformance suite. `MATHMUX_SIM_ROCM` names the
//! release and `MATHMUX_SIM_ARCH` the architecture. `MATHMUX_SIM_WRONG_KERNELS` makes the compiler
//! miscompile, and `MATHMUX_SIM_DROPS_NAN` makes LU read NaN as zero, as cuSOLVER's does.

#![allow(non_snake_case, clippy::too_many_arguments)]
#![allow(clippy::undocumented_unsafe_blocks, reason = "C callers vouch for their pointers")]

mod array;

mod compiler;
mod dense;
mod device;
mod fft;
mod handle;
mod hip;
mod install;
mod lapack;
mod level1;
mod level2;
mod level3;
mod mixed;
mod rand;
mod release;
mod solver;
mod sparse;

pub use install::{Control, hide_symbols, install};
