//! The short way, for a call that needs no copy and no choice of route.
//!
//! It is compiled for each call struct, so that a tiny call pays only a few comparisons. Whatever it
//! turns down goes the long way, which is compiled once and would give the same result.

use crate::Queue;
use mathmux_api::{BoundEntry, RawCall, Size};

impl Queue {
    /// The backend's entry for a call, if that takes the operands where and as they are.
    #[inline]
    pub(super) fn direct_entry<C: RawCall>(&self, call: &C, size: Size) -> Option<BoundEntry<'_>> {
        let (bound, on_device) = (self.find(C::KEY, size)?, self.accelerator().is_some());
        call.all(|view, form| view.on_device == on_device && view.has_form(form, bound.entry.limit))
            .then_some(bound)
    }
}
