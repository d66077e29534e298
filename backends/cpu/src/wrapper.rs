//! Steps around a library's function, for operands that it cannot be given as they are.

use mathmux_api::{Key, Operands, Result};
use std::sync::Arc;

/// Runs the function, and any wrappers further in, on a valid call.
pub(crate) type Inner<'a> = &'a dyn Fn(&dyn Operands) -> Result<()>;

/// Replaces some operands of one type of call by copies.
pub(crate) trait Wrapper: Send + Sync {
    /// Runs `inner` on the call with its copies, and copies outputs back.
    ///
    /// # Safety
    /// The call is valid, and its operands are host memory in their declared forms.
    unsafe fn run(&self, call: &dyn Operands, inner: Inner<'_>) -> Result<()>;
}

/// A wrapper that one library needs around one routine.
#[derive(Clone)]
pub(crate) struct Guard {
    pub key: Key,
    pub wrapper: Arc<dyn Wrapper>,
}
