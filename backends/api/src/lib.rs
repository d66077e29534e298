//! The contract between mathmux's interface and its backends. Not a public interface.
//!
//! A routine is a plain struct in [`calls`]. A backend lists the calls that it can run in a
//! [`Table`], and receives only calls that are checked, not empty, in its own memory and in the
//! [`Form`] that the struct declares.

mod backend;
mod call;
pub mod calls;
pub mod device;
mod element;
pub mod elementwise;
pub mod error;
pub mod factors;
mod flags;
pub mod fork;
mod many;
pub mod memory;
pub mod prepared;
pub mod random;
mod scalar;
mod table;
mod view;

pub use backend::{Accelerator, Backend, Direction, Fence, Threads, Transfer};
pub use call::{Call, Domain, Key, Operands, Size};
pub use calls::Routine;
pub use element::{Element, ElementType, Types};
pub use error::{Error, ErrorKind, Result};
pub use flags::{Diag, Op, Part, Side, Uplo};
pub use half::{bf16, f16};
pub use many::{Batched, Grouped};
pub use num_complex::Complex;
pub use prepared::Descriptor;
pub use scalar::{Real, Scalar, c32, c64};
pub use table::{
    BoundEntry, Condition, Entry, Origin, Provider, Providers, Route, Table, downcast,
};
pub use view::{Access, Form, Operand, View};
