//! BLAS, by its own names without the type letter, and with the arguments in its order.
//!
//! Views carry sizes, strides and transposition, so `a.t()` stands for `'T'` and `a.h()` for
//! `'C'`. These rules hold on every backend:
//!
//! - A `beta` of zero never reads the output, and an `alpha` of zero never reads the inputs.
//! - An empty inner dimension gives `beta·C`, and empty operands succeed.
//! - Inputs are never written, and neither is a triangle that was not named.
//!
//! A real routine and its complex twin are one function, under the complex name:
//!
//! | function | for real types it is | function | for real types it is |
//! |---|---|---|---|
//! | [`hemv`] | `symv` | [`her`] | `syr` |
//! | [`hbmv`] | `sbmv` | [`her2`] | `syr2` |
//! | [`hpmv`] | `spmv` | [`hpr`], [`hpr2`] | `spr`, `spr2` |
//!
//! # Many problems at once
//!
//! `NAME_batch` takes batches of one count. An input that holds one matrix, such as a plain
//! `&Matrix`, serves every problem. A batch of vectors is a batch of one-column matrices.
//!
//! `NAME_group` takes a list of tuples, each with the arguments of `NAME`, whose shapes may differ.
//! All are checked before any runs.
//!
//! # Results that stay on the device
//!
//! `NAME_into` writes a reduction's result to a view of one element, and does not wait for a GPU.
//!
//! The [errors that every routine has](crate#errors) are not repeated here.

mod batches;
mod checks;
mod composed;
mod copies;
mod folded;
mod groups;
mod layouts;
mod level1;
mod level2;
mod level3;
mod mixed;
mod rank_k;
mod reductions;
mod rotations;
mod triangular;
mod updates;

pub use batches::*;
pub use copies::{Transform, dgmm, imatcopy, omatadd, omatcopy};
pub use groups::*;
pub use level1::{axpby, axpy, copy, scal, scal_real, swap};
pub use level2::{gbmv, gemv, hbmv, hemv, hpmv};
pub use level3::{gemm, gemmt, hemm, symm, trmm, trsm};
pub use mixed::*;
pub use rank_k::{her2k, herk, syr2k, syrk};
pub use reductions::*;
pub use rotations::*;
pub use triangular::*;
pub use updates::*;

pub(crate) use composed::register;
