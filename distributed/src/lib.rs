//! Dense matrices that are larger than one machine, on ScaLAPACK and MPI.
//!
//! The program is built without either, and finds them when it runs. Start it with `mpirun`, or alone as one rank.
//!
//! ```no_run
//! use mathmux::{Queue, linalg::Norm, rng};
//! use mathmux_distributed::{DistMatrix, Grid, linalg};
//!
//! let (q, grid) = (Queue::open("cpu")?, Grid::world()?);
//! let mut a = DistMatrix::zeros(&grid, 20_000, 20_000)?;
//! a.fill(&q, &mut rng::Philox4x32::new(1), &rng::Normal::new(0.0, 1.0)?)?;
//! let x = linalg::solve(&a, &DistMatrix::from_fn(&grid, 20_000, 1, |_, _| 1.0)?)?;
//! let size = linalg::norm(Norm::Frobenius, &x)?;
//! if grid.rank() == 0 {
//!     println!("{size}");
//! }
//! # Ok::<(), mathmux::Error>(())
//! ```
//!
//! # Collective calls
//!
//! Every rank of a [`Grid`] makes the same calls in the same order, with the same sizes, flags and numbers. Only the
//! functions that cannot fail, and the local views, are a rank's own business.
//!
//! # Errors
//!
//! Every rank gets the same error, wherever it arose, and the grid can be used afterwards. Any collective call can give:
//!
//! - [`InvalidArgument`](mathmux::ErrorKind::InvalidArgument) if the ranks make different calls, or one has ended.
//! - [`WrongQueue`](mathmux::ErrorKind::WrongQueue) if its matrices are on different grids.
//! - [`OutOfMemory`](mathmux::ErrorKind::OutOfMemory) if a rank cannot hold its share and workspace.
//! - [`TooLarge`](mathmux::ErrorKind::TooLarge) beyond ScaLAPACK's 32-bit integers: a dimension has to be below 10⁸, and a
//!   rank's share and each workspace below 2³¹ elements.
//!
//! [`Grid::agree`] does the same for a program's own errors. A rank that panics ends the job.

#![deny(unsafe_code)]

pub mod blas;
#[allow(unsafe_code)]
mod calls;
#[allow(unsafe_code)]
mod grid;
mod layout;
#[allow(unsafe_code)]
mod libraries;
pub mod linalg;
mod matrix;
#[allow(unsafe_code)]
mod runtime;
#[allow(unsafe_code)]
mod symbols;
#[allow(unsafe_code)]
mod team;
mod transfer;

pub use grid::Grid;
pub use libraries::{Installation, Mpi, installations};
pub use matrix::{DistMatrix, DistRef, SkipAhead};
