//! BLAS, by its own names without the type letter, and with the arguments in its order.
//!
//! Views carry sizes, strides and transposition, so `a.t()` stands for `'T'` and `a.h()` for
//! `'C'`. These rules hold on every backend:
//!
//! - A `beta` of zero never reads the output, and an `alpha` of zero never reads the inputs.
//! - An empty inner dimension gives `beta·C`, and empty operands succeed.
//! - Inputs are never written, and neither is a triangle that was not named.
//!
//! The [errors that every routine has](crate#errors) are not repeated here.

mod fold;
mod level1;
mod level2;
mod level3;

pub use level1::*;
pub use level2::*;
pub use level3::*;
