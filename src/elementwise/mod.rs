//! The arithmetic between BLAS calls, so that data can stay on its device.
//!
//! ```
//! use mathmux::elementwise::{self as ew, InPlace};
//! use mathmux::{Matrix, Queue, Vector};
//!
//! let q = Queue::new()?;
//! let mut a = Matrix::from_fn(&q, 3, 2, |i, j| (i + 10 * j) as f64)?;
//!
//! // Takes each column's mean off it.
//! let mut sums = Vector::zeros(&q, 2)?;
//! ew::sum_into(&q, &a, sums.t_mut())?;
//! ew::mul_add(&q, sums.t(), -1.0 / 3.0, InPlace, &mut a)?;
//! assert!((ew::sum_of_squares(&q, &a)? - 4.0).abs() < 1e-12);
//! # Ok::<(), mathmux::Error>(())
//! ```
//!
//! The output comes last, and is a vector, a matrix or a batch. An [`Input`] is a view, a number or
//! [`InPlace`]. A view is repeated along each axis on which its extent is 1: a vector is a column,
//! its `t()` is a row, and one element on the device is a number that nobody has to wait for.
//!
//! # Reductions
//!
//! `NAME` gives one number for all elements. `NAME_into` does not wait for a GPU, and reduces along
//! each axis on which its `result` has extent 1: a row gets a value for each column, and a column one
//! for each row. Sums are carried in `f64`. The same call on the same layout and device gives the same
//! bits each time, for any number of threads.
//!
//! # Accuracy
//!
//! For real types, every function but [`exp`] and [`log`] is correctly rounded, and so gives the same
//! bits on every backend. Those two, and complex functions, are within 4ε of the result's modulus (for
//! a complex [`log`], of 1 if that is more). Complex functions of infinity may give NaN.
//!
//! # Errors
//!
//! Beside the [errors that every routine has](crate#errors), each function gives
//! [`Shape`](crate::ErrorKind::Shape) for an extent that neither fits nor is 1.

mod functions;
mod input;
mod reductions;

pub use functions::*;
pub use input::{InPlace, Input};
pub use reductions::*;
