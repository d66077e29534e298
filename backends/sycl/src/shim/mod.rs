//! The shim: C++ with a C interface, which is compiled on the user's machine.

mod compiler;
mod functions;

pub use compiler::Recipe;
pub use functions::{Handle, Hardware, NEEDS_SCRATCH, Shim, Status};
