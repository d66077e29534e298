//! Standing a dense copy in for each operand that is in the wrong memory or the wrong form.

use crate::memory::{Allocation, list};
use crate::{Queue, Result};
use mathmux_api::{Accelerator, Access, Form, Operands, RawView};
use std::sync::Arc;

/// An operand and its stand-in, which have one shape.
struct Staged {
    original: RawView,
    copy: RawView,
    _memory: Allocation,
}

impl Queue {
    /// Runs `body` with every operand on `device`, or on the host, and in its form within `limit`.
    /// No output is written unless all the copies could be made and `body` succeeds, apart from
    /// what `body` itself writes in place.
    ///
    /// # Safety
    /// The operands are valid for their access, and lie in host memory or this queue's.
    pub(super) unsafe fn stage(
        &self,
        call: &mut dyn Operands,
        device: Option<&Arc<dyn Accelerator>>,
        limit: usize,
        body: &mut dyn FnMut(&mut dyn Operands) -> Result<()>,
    ) -> Result<()> {
        let mut staged = Vec::new();
        let mut outcome = Ok(());
        call.for_each(&mut |view, form| {
            let is_placed = view.on_device == device.is_some() || form == Form::Host;
            if outcome.is_ok() && !(is_placed && view.has_form(form, limit)) {
                outcome =
                    stand_in(view, form, device).and_then(|pair| list::push(&mut staged, pair));
            }
        });
        outcome?;
        for pair in staged.iter().filter(|pair| pair.original.access != Access::Write) {
            // SAFETY: the original is readable, and the copy is new memory of its shape.
            unsafe { self.transfer(pair.original, pair.copy)? };
        }
        body(call)?;
        for pair in staged.iter().filter(|pair| pair.original.access != Access::Read) {
            // SAFETY: the original is an output, so it is writable and overlaps nothing.
            unsafe { self.transfer(pair.copy, pair.original)? };
        }
        Ok(())
    }
}

/// Points `view` at new memory.
fn stand_in(
    view: &mut RawView,
    form: Form,
    device: Option<&Arc<dyn Accelerator>>,
) -> Result<Staged> {
    // What is broadcast is copied once, as far as the form allows.
    let original = match form {
        Form::Any => view.without_repeats(),
        Form::Dense => *view,
        _ => view.without_repeated_matrices(),
    };
    let keeps_rows = form == Form::Any && original.prefers_transpose();
    let turn = |view: RawView| if keeps_rows { view.transposed() } else { view };
    let memory = Allocation::new(device, view.ty, turn(original).shape)?;
    let copy = turn(memory.view());
    *view = RawView { access: view.access, ..copy.broadcast(view.shape) };
    Ok(Staged { original, copy, _memory: memory })
}
