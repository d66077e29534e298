//! Objects that are made once and then run many calls, such as a vendor's generator or plan.
//!
//! A [`Descriptor`] says which object is wanted. A backend that can make it has an entry for the
//! descriptor's type, added by [`Table::add_prepared`](crate::Table::add_prepared).
//!
//! The object is a [`Provider`](crate::Provider): a static table of the calls that it runs, with a
//! context that owns the vendor's handle. So its calls are found, staged and run as any others
//! are. The context frees the handle when it is dropped, after the work that was submitted with it.

use std::any::Any;

/// All that a backend has to know to make a prepared object.
pub trait Descriptor: Any {}
