//! The contract between mathmux's interface and its backends. Not a public interface.
//!
//! A routine's arguments are a struct in [`calls`], whose operands are [`Input`]s and [`Output`]s.
//! A backend lists the calls that it can run in a [`Table`]. It receives only calls whose shapes fit,
//! and whose operands are not empty, lie in its own memory and have the [`Form`] that the struct
//! declares.

mod backend;
mod call;
pub mod calls;
pub mod device;
pub mod dither;
mod element;
pub mod elementwise;
pub mod error;
pub mod expression;
pub mod factors;
pub mod fft;
mod flags;
pub mod fork;
mod form;
mod many;
pub mod memory;
mod numeric;
mod operand;
pub mod prepared;
pub mod random;
mod raw_operand;
mod raw_view;
mod routine;
mod scalar;
mod shape;
mod slot;
pub mod sparse;
mod table;

pub use backend::{Accelerator, Backend, Direction, Fence, Threads, Transfer};
pub use call::{Call, Key, Operands, RawCall, Size};
pub use element::{Element, ElementType, Types};
pub use error::{Error, ErrorKind, Result};
pub use flags::{Diag, Op, Part, Side, Uplo};
pub use form::Form;
pub use half::{bf16, f16};
pub use many::{Batched, Grouped};
pub use num_complex::Complex;
pub use numeric::{Index, Numeric, Ordered};
pub use operand::{BlockSwaps, BorrowKind, Input, Operand, Output, Owner, RowSwaps, Term};
pub use prepared::Descriptor;
pub use raw_operand::RawOperand;
pub use raw_view::{Access, RawView};
pub use routine::{Domain, Routine};
pub use scalar::{Real, Scalar, c32, c64};
pub use shape::Shape;
pub use slot::Slot;
pub use table::{
    BoundEntry, Condition, Entry, Origin, Prepared, Provider, Providers, Route, Table, downcast,
};
