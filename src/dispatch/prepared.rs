//! Objects that a backend prepares once and that keep state, such as a vendor's generator.

use super::invalid;
use super::place::OperandList;
use crate::{Queue, Result};
use mathmux_api::{Call, Descriptor, Form, Provider, RawCall, error};
use std::sync::Arc;

/// An object of a queue's backend. Its route was fixed when it was made: its calls run on that
/// queue's device, wherever their operands are.
pub(crate) struct Prepared {
    object: Arc<Provider>,
    queue: Queue,
}

impl Queue {
    /// The object that a descriptor asks for, unless the backend makes none of that kind.
    pub(crate) fn prepare(&self, descriptor: &impl Descriptor) -> Result<Option<Prepared>> {
        let object = self.0.providers.prepare(descriptor).transpose()?;
        Ok(object.map(|object| Prepared { object: Arc::new(object), queue: self.clone() }))
    }

    /// [`prepare`](Self::prepare) for an object that keeps no state between calls, and so can be shared through the
    /// queue's cache. `bytes` says how much it holds, and is asked only for a new one.
    #[cfg(feature = "fft")]
    pub(crate) fn prepare_cached(
        &self,
        key: super::PlanKey,
        bytes: impl FnOnce() -> Result<usize>,
    ) -> Result<Option<Prepared>> {
        let make = || {
            let bytes = bytes()?;
            let object = match &key {
                super::PlanKey::Dft(dft) => self.0.providers.prepare(dft),
                super::PlanKey::Convolver(convolver) => self.0.providers.prepare(convolver),
            };
            Ok(object.transpose()?.map(|object| (object, bytes)))
        };
        let object = self.0.plans.find_or_make(key, make)?;
        Ok(object.map(|object| Prepared { object, queue: self.clone() }))
    }
}

impl Prepared {
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// [`Queue::run`] for a call that the object takes.
    pub fn run<C: Call>(&self, call: C) -> Result<()> {
        let mut raw = call.to_raw();
        if raw.is_empty() {
            return Ok(());
        } else if !(call.belongs_to(self.queue.id()) && raw.is_valid()) {
            return Err(invalid(C::KEY, &mut raw));
        }
        let (key, size) = (C::KEY, raw.size());
        let bound = self.object.find(key, size).ok_or_else(|| {
            error!(Unsupported, "the object does not run {} of {}", key.routine, key.types)
        })?;
        // SAFETY: the call is valid, `call` borrows its operands, and the object is this queue's.
        unsafe { self.queue.stage_and_run(bound, key, size, &mut raw) }
    }

    /// [`Queue::with_placed`] on the object's device.
    pub fn with_placed<L: OperandList<N>, const N: usize, R>(
        &self,
        operands: L,
        forms: [Form; N],
        body: impl for<'a> FnOnce(&Queue, L::For<'a>) -> Result<R>,
    ) -> Result<R> {
        self.queue.with_placed_here(operands, forms, body)
    }
}
