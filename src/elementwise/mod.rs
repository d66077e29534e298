//! The work between BLAS calls, so that data can stay on its device: arithmetic, reductions, indices and order.
//!
//! ```
//! use mathmux::elementwise::{self as ew, Expression, InPlace};
//! use mathmux::{Matrix, Queue, Vector};
//!
//! let q = Queue::new()?;
//! let mut a = Matrix::from_fn(&q, 3, 2, |i, j| (i * i + 10 * j) as f64)?;
//!
//! // Gives each column a mean of 0 and a variance of 1.
//! let (mut means, mut variances) = (Vector::zeros(&q, 2)?, Vector::zeros(&q, 2)?);
//! ew::mean_into(&q, &a, means.t_mut())?;
//! ew::variance_into(&q, &a, variances.t_mut())?;
//! ew::eval(&q, (InPlace - means.t()) / variances.t().sqrt(), &mut a)?;
//! assert!((ew::sum_of_squares(&q, &a)? - 6.0).abs() < 1e-12);
//! # Ok::<(), mathmux::Error>(())
//! ```
//!
//! | to | call |
//! |---|---|
//! | compute | [`eval`] of an [`Expression`], or one function such as [`add`], [`exp`] or [`less`] |
//! | start | [`fill`], [`arange`], [`linspace`], [`cast`] |
//! | reduce | [`sum`], [`mean`], [`variance`], [`smallest`], [`largest`], [`argmin`], [`argmax`], [`cumsum`] |
//! | index | [`take`], [`put`], [`add_at`], [`bincount`] |
//! | order | [`sort`], [`argsort`], [`top_k`], [`bottom_k`], [`searchsorted`] |
//!
//! The output comes last, and is a vector, a matrix or a batch. An [`Input`] is a view, a number, [`InPlace`] or an
//! expression. A view is repeated along each axis on which its extent is 1: a vector is a column,
//! its `t()` is a row, and one element on the device is a number that nobody has to wait for.
//!
//! Integers wrap around. A comparison gives 1 or 0 in the type of its arguments, which [`select`] takes as its condition.
//!
//! # Expressions
//!
//! An expression is one pass over memory, inside a function or a reduction too. A routine for indices, order or
//! running sums first evaluates it into a temporary. A GPU compiles one kernel for each structure, whatever its
//! numbers are, which takes about a tenth of a second the first time that a machine sees it. The last 256 stay loaded.
//!
//! # Reductions
//!
//! `NAME` gives one number for all elements. `NAME_into` does not wait for a GPU, and reduces along
//! each axis on which its `result` has extent 1: a row gets a value for each column, and a column one
//! for each row. Sums are carried in `f64`. The same call on the same layout and device gives the same
//! bits each time, for any number of threads.
//!
//! # Indices
//!
//! Routines for indices, order and running sums work down each column, of up to 2³¹ − 1 elements if it is sorted or
//! written by index. For rows, pass `t()` and `t_mut()`. Their scratch memory is at most a few times their operands.
//!
//! An [`Index`](crate::Index) counts from zero, and a negative one is out of range. 64-bit ones are the quickest. An index that is out
//! of range is a [`Shape`](crate::ErrorKind::Shape) error that names it. For indices in host memory, the call gives
//! that error, and writes nothing. Those on a GPU report it through the call's [`IndexStatus`], so that nobody waits.
//!
//! # Accuracy
//!
//! | functions | error |
//! |---|---|
//! | real arithmetic, [`sqrt`], comparisons, roundings and remainders | correctly rounded, so with the same bits on every backend |
//! | [`exp`], [`log`], and complex arithmetic and [`sqrt`] | 4ε |
//! | the other real functions, except those below | 8ε |
//! | [`pow`], [`erf`], [`erfc`], [`lgamma`], and the other complex functions | 16ε |
//!
//! An error is relative to the result's modulus, or to the smallest normal number if that is more. For [`lgamma`] and a
//! complex [`log`] it is relative to at least 1, and that of a complex [`pow`] grows by `1 + |y·ln x|`.
//!
//! Real functions give C's results for zeros, infinities and NaN. A complex function takes the side of a branch cut
//! that the sign of a zero names, and may give NaN for an infinite argument.
//!
//! # Errors
//!
//! Beside the [errors that every routine has](crate#errors), each function gives
//! [`Shape`](crate::ErrorKind::Shape) for an extent that neither fits nor is 1.

mod expression;
mod functions;
mod indexing;
pub(crate) mod input;
mod kinds;
pub(crate) mod nodes;
mod operators;
mod order;
mod reductions;
mod sequences;

use crate::Routine;
use crate::dispatch::Compositions;

pub use expression::{Expr, Expression, Operand, Reduced, eval};
pub use functions::*;
pub use indexing::{IndexStatus, add_at, bincount, put, take};
pub use input::{InPlace, Input};
pub use order::*;
pub use reductions::{largest, largest_into, smallest, smallest_into};
pub use reductions::{
    mean, mean_into, sum, sum_into, sum_of_squares, sum_of_squares_into, variance, variance_into,
};
pub use sequences::{arange, cumsum, fill, linspace};

/// Tells queries which routines each function runs.
pub(crate) fn register(all: &mut Compositions) {
    all.add_function(Routine::Extremum, &[Routine::Arithmetic]);
    all.add_function(Routine::Modulus, &[Routine::Arithmetic]);
    all.add_function(Routine::Mean, &[Routine::Sum, Routine::Arithmetic]);
}
