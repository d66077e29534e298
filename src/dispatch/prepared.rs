//! Objects that a backend prepares once and that keep state, such as a vendor's generator.

use super::place::OperandList;
use super::{invalid, run_entry};
use crate::{Queue, Result};
use mathmux_api::{Call, Descriptor, Form, RawCall, error};
use std::sync::Arc;

/// An object of a queue's backend. Its route was fixed when it was made: its calls run on that
/// queue's device, or on the CPU beside it, wherever their operands are.
pub(crate) struct Prepared {
    made: Arc<mathmux_api::Prepared>,
    queue: Queue,
    takes_host_route: bool,
}

impl Queue {
    fn holding(&self, made: impl Into<Arc<mathmux_api::Prepared>>) -> Prepared {
        Prepared { made: made.into(), queue: self.clone(), takes_host_route: false }
    }

    /// The object that a descriptor asks for, unless the backend makes none of that kind.
    pub(crate) fn prepare(&self, descriptor: &impl Descriptor) -> Result<Option<Prepared>> {
        Ok(self.0.providers.prepare(descriptor).transpose()?.map(|made| self.holding(made)))
    }

    /// [`prepare`](Self::prepare), by the host route if only that is left. The message of an error has `what` it is for.
    #[cfg(any(feature = "fft", feature = "sparse"))]
    pub(crate) fn prepare_by_any_route(
        &self,
        what: &str,
        descriptor: &impl Descriptor,
    ) -> Result<Prepared> {
        let is_refusal = |error: &crate::Error| error.kind() == crate::ErrorKind::Unsupported;
        let on = |q: &Queue| {
            q.0.providers.prepare(descriptor).filter(|made| !made.as_ref().is_err_and(is_refusal))
        };
        if let Some(made) = on(self) {
            return made.map(|made| self.holding(made));
        }
        let is_allowed = self.accelerator().is_none() || self.may_leave_to_host();
        mathmux_api::ensure!(
            is_allowed,
            Unsupported,
            "{what} would take the host route, which this queue forbids"
        );
        let made = on(self.host()).ok_or_else(|| {
            error!(Unsupported, "nothing here runs {what}; mathmux's feature `native` does")
        })?;
        Ok(Prepared { takes_host_route: true, ..self.holding(made?) })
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
        Ok(self.0.plans.find_or_make(key, make)?.map(|made| self.holding(made)))
    }
}

impl Prepared {
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// How its calls run, as a query says it.
    #[cfg(any(feature = "fft", feature = "sparse"))]
    pub fn plan(&self) -> super::Plan {
        match self.takes_host_route {
            true => self.queue.host().plan_of(crate::Route::Host, self.made.origin),
            false => self.queue.plan_of(self.made.route, self.made.origin),
        }
    }

    /// Whether it is a vendor's, by whichever route.
    #[cfg(feature = "sparse")]
    pub fn is_vendors(&self) -> bool {
        self.made.route == crate::Route::Vendor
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
        let bound = self.made.object.find(key, size).ok_or_else(|| {
            error!(Unsupported, "the object does not run {} of {}", key.routine, key.types)
        })?;
        let device = self.queue.accelerator().filter(|_| !self.takes_host_route);
        // SAFETY: the call is valid, `call` borrows its operands, and staging leaves them where the object works.
        unsafe {
            self.queue.stage(&mut raw, device, bound.entry.limit, &mut |call| {
                run_entry(bound, key, size, call)
            })
        }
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
