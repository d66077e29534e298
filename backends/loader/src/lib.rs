//! Finding and opening shared libraries, and calling into them. Not a public interface.

mod arguments;
pub mod blas;
mod caller;
mod elf;
mod folders;
mod library;
pub mod mkl;
mod search;
mod symbols;
mod system;

pub use arguments::{Argument, Arguments, Convention, Flags, Int, Plain, Stride, Value, Width};
pub use caller::{Callee, Caller};
pub use library::{Binding, Library, locate, publisher_of};
pub use search::{Places, Search};
pub use symbols::{
    Binder, Renamed, Signature, Symbols, TypeName, look_up, origin, text, typed_name,
};
pub use system::System;

#[doc(hidden)]
pub use mathmux_api as api;
