//! LAPACK and `linalg`, by backward error and orthogonality.

mod bad_input;
mod inverses;
mod linalg;
mod many;
mod matrices;
mod reflectors;
mod small;
mod spectra;
mod systems;

pub use bad_input::*;
pub use inverses::*;
pub use linalg::*;
pub use many::*;
pub use reflectors::*;
pub use small::*;
pub use spectra::*;
pub use systems::{getrf, getrs, potrf, potrs, small_stacks, solve};
