//! Safe BLAS, LAPACK, random numbers, FFT and sparse solvers on whatever the machine has.
//!
//! One binary runs on MKL, OpenBLAS, BLIS, Netlib, NVIDIA, AMD and Intel GPUs, or on nothing but itself.
//! It finds the vendors' shared libraries when it runs.
//!
//! ```
//! use mathmux::{Matrix, Queue, Uplo, blas, lapack, rng};
//!
//! fn main() -> mathmux::Result<()> {
//!     let q = Queue::new()?;                            // MATHMUX_DEVICE, else "auto"
//!     let n = 1000;
//!
//!     let mut g = Matrix::<f64>::zeros(&q, n, n)?;      // lives on the queue's device
//!     let mut engine = rng::Philox4x32::new(42);
//!     rng::fill(&q, &mut engine, &rng::Normal::new(0.0, 1.0)?, &mut g)?;
//!
//!     let mut a = Matrix::<f64>::identity(&q, n)?;
//!     blas::gemm(&q, 1.0, &g, g.t(), 1.0, &mut a)?;     // A = G Gᵀ + I
//!
//!     let mut x = vec![1.0; n];                         // host memory works on any queue
//!     lapack::potrf(&q, Uplo::Lower, &mut a)?;
//!     lapack::potrs(&q, Uplo::Lower, &a, &mut x)?;
//!     println!("{}: x[0] = {}", q.device(), x[0]);
//!     Ok(())
//! }
//! ```
//!
//! - A [`Queue`] is a backend and an order of work. [`devices`] lists what can be opened.
//! - [`Vector`], [`Matrix`] and [`Batch`] own memory on a queue.
//! - Views such as [`MatRef`] and [`MatMut`] borrow it, or any host slice, and carry shape and
//!   strides. Routines therefore take no sizes, leading dimensions or transposition flags.
//! - [`blas`], [`lapack`], [`linalg`], [`elementwise`] and [`rng`] hold the routines. The features `fft` and
//!   `sparse` add modules of those names.
//! - The features `ndarray_0_17`, `nalgebra_0_35` and `faer_0_24` let those crates' arrays pass as
//!   views, and read results back with `try_from`. The feature `cudarc` adds a module of that name.
//!
//! # Errors
//!
//! Beside the errors that it lists, any routine can fail with [`ErrorKind::WrongQueue`] for memory
//! of another queue, [`ErrorKind::OutOfMemory`] when a copy, a workspace or a list cannot be had,
//! [`ErrorKind::TooLarge`] or [`ErrorKind::Unsupported`] when no permitted route takes the call,
//! and [`ErrorKind::Backend`] when the device fails. The first leaves the outputs as they were. So
//! do the next three, unless they stop a batch, a group or a routine of several steps halfway.
//!
//! # Limits
//!
//! A few failures are out of mathmux's reach, and are not reported as errors:
//!
//! - A vendor's library or faer may end the process, or hang, if it runs out of address space for
//!   its own buffers or threads. mathmux's own copies, workspaces and lists of problems fail as
//!   `OutOfMemory`. Like Rust's, its other allocations abort: those of a few kilobytes, those as
//!   long as one side of a matrix, Sobol's table of up to 11 MB, and text.
//! - A `fork` while another thread is inside OpenBLAS may hang the parent or the child.
//! - Two [host tasks](Queue::host_task) that wait for each other never end.

#![deny(unsafe_code)]

pub mod blas;
#[allow(unsafe_code)]
mod dispatch;
pub mod elementwise;
#[cfg(feature = "fft")]
pub mod fft;
#[allow(unsafe_code)]
mod interop;
pub mod lapack;
pub mod linalg;
#[allow(unsafe_code)]
mod memory;
mod queue;
pub mod rng;
#[cfg(feature = "sparse")]
pub mod sparse;
#[allow(unsafe_code)]
mod view;

pub use dispatch::{Plan, Query};
#[cfg(feature = "cudarc")]
pub use interop::cudarc;
pub use mathmux_api::device::{Device, DeviceKind, Library, Rejection};
pub use mathmux_api::{
    Complex, Element, ElementType, Index, Numeric, Ordered, Real, Scalar, Types, bf16, c32, c64,
    f16,
};
pub use mathmux_api::{Diag, Side, Uplo};
pub use mathmux_api::{Domain, Route, Routine};
pub use mathmux_api::{Error, ErrorKind, Result};
pub use memory::{Batch, Matrix, Vector, copy};
pub use queue::{Devices, Event, Queue, QueueBuilder, devices};
pub use view::{AsBatch, AsBatchMut, AsMat, AsMatMut, AsVec, AsVecMut};
pub use view::{BandRef, PackedMut, PackedRef};
pub use view::{BatchMut, BatchRef, MatMut, MatRef, VecMut, VecRef};

/// Runs the README's example as a test.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
