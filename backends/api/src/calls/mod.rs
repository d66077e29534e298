//! The calls: a struct for each routine, which says what it computes and which shapes it takes.
//!
//! The interface fills these with borrowed operands. Backends receive their twins in [`raw`], and
//! only those that are [valid](crate::RawCall::is_valid) and not empty.

mod banded;
mod blas;
mod declare;
mod elementwise;
mod fft;
mod indexing;
mod lapack;
mod memory;
mod rng;
mod scaling;
mod shapes;
mod sparse;

pub use {
    banded::*, blas::*, elementwise::*, fft::*, indexing::*, lapack::*, memory::*, rng::*,
    scaling::*, sparse::*,
};

/// The calls as backends receive them: `Copy`, and with no lifetime.
pub mod raw {
    pub use super::{
        banded::raw::*, blas::raw::*, elementwise::raw::*, fft::raw::*, indexing::raw::*,
        lapack::raw::*, memory::raw::*, rng::raw::*, scaling::raw::*, sparse::raw::*,
    };
}
