//! Sparse matrices, which backends run as [prepared objects](crate::prepared).
//!
//! A bad index would be a wild access in every library. So an object is made from a [`Pattern`], which is checked once
//! and never changes, and each call brings only values.

mod factors;
mod operator;
mod pattern;

pub use factors::{Factorization, Method, SparseFactors};
pub use operator::{SparseOperator, SparsePlan};
pub use pattern::{Indices, Pattern, Position};
