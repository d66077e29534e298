//! Solves, factorizations and norms, as in [`mathmux::linalg`].
//!
//! Inputs are never changed. Matrices that come back are on the grid of `a`, and lists of values are whole on every rank.
//!
//! # Singular matrices
//!
//! A solve gives an answer that has correct digits, or [`Singular`](mathmux::ErrorKind::Singular). Rows and columns that
//! differ in size are first scaled by powers of two, which is exact; for [`Qr`] only the columns are. The matrix is then
//! singular to working precision if the estimate of its reciprocal condition number is below ε, or below 4ε for `R`.
//! [`solve`] and [`Lu`] refine the solutions of a matrix that was scaled, and keep a copy of it for that.

mod condition;
mod norms;
mod qr;
mod refinement;
mod scaling;
mod solver;
mod spectra;
mod square;
mod survey;

pub use norms::norm;
pub use qr::{Qr, lstsq};
pub use spectra::{Eigh, Svd, eigh, svd, svdvals};
pub use square::{Cholesky, Lu, solve};
