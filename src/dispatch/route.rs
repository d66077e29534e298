//! Choosing a call's route.
//!
//! The rule is fixed. The backend's entries come first, in its order. Then comes a composition of
//! routines that all run on the device. On a GPU, the host is the last resort.

use super::{composed, run_entry, trace};
use crate::{Error, ErrorKind, Queue, Result, Route};
use mathmux_api::{BoundEntry, Call, Key, Operands, RawCall, Size, error};

/// Where a call goes.
pub(super) enum Destination<'q> {
    Entry(BoundEntry<'q>),
    Host,
}

impl Queue {
    #[inline]
    pub(super) fn find(&self, key: Key, size: Size) -> Option<BoundEntry<'_>> {
        self.0.providers.find(key, size)
    }

    /// Whether the vendor's library has this call, at this order.
    pub(crate) fn vendor_has<C: Call>(&self, order: usize) -> bool {
        self.find(C::KEY, Size::of_one(order))
            .is_some_and(|bound| bound.entry.route == Route::Vendor)
    }

    /// Whether the backend has this call itself, for one problem of this order.
    pub(crate) fn backend_has<C: Call>(&self, order: usize) -> bool {
        self.find(C::KEY, Size::of_one(order)).is_some()
    }

    /// Whether one of mathmux's kernels takes calls of this key and size, in the queue's memory.
    pub(crate) fn has_kernel(&self, key: Key, size: Size) -> bool {
        self.find(key, size).is_some_and(|bound| bound.entry.route == Route::Kernel)
    }

    /// The queue that takes a call: this one, or under `auto` perhaps the CPU beside it.
    pub(crate) fn serving(&self, only_host_operands: bool) -> &Queue {
        if self.0.prefers_host && only_host_operands { self.host() } else { self }
    }

    /// Whether this is a GPU's queue that allows the host route.
    pub(crate) fn may_leave_to_host(&self) -> bool {
        self.accelerator().is_some() && self.0.allows_host_route
    }

    pub(super) fn choose(&self, key: Key, size: Size) -> Result<Destination<'_>> {
        let stays = |&part: &Key| matches!(self.choose(part, size), Ok(Destination::Entry(_)));
        let composition = || {
            composed::find(self, key, size).filter(|_| composed::steps(self, key).iter().all(stays))
        };
        match self.find(key, size).or_else(composition) {
            Some(bound) => Ok(Destination::Entry(bound)),
            None if self.may_leave_to_host() => Ok(Destination::Host),
            None => Err(self.no_route(key, size)),
        }
    }

    fn no_route(&self, key: Key, size: Size) -> Error {
        let Key { routine, types } = key;
        match self.find(key, Size::of_one(1)) {
            Some(BoundEntry { entry, .. }) => {
                let (size, limit) = (size.largest(), entry.limit);
                error!(TooLarge, "a size is {size}, and the library takes {limit}")
            }
            None if self.accelerator().is_some() => error!(
                Unsupported,
                "{routine} of {types} would take the host route, which this queue forbids"
            ),
            None => error!(
                Unsupported,
                "nothing here runs {routine} of {types}; mathmux's feature `native` does"
            ),
        }
    }

    /// The long way: chooses the route, stages the operands for it, and runs the call.
    ///
    /// # Safety
    /// As for [`submit`](Self::submit). The key and the size are the call's.
    pub(super) unsafe fn route_and_run(
        &self,
        key: Key,
        size: Size,
        call: &mut dyn Operands,
    ) -> Result<()> {
        let mut only_host_operands = true;
        call.for_each(&mut |view, _| only_host_operands &= !view.on_device);
        let q = self.serving(only_host_operands);
        match q.choose(key, size)? {
            // SAFETY: the entry was found for this valid call.
            Destination::Entry(bound) => unsafe { q.stage_and_run(bound, key, size, call) },
            // SAFETY: this function demands the same.
            Destination::Host => unsafe { q.run_on_host(key, size, call) },
        }
    }

    /// [`run`](Self::run) for a call whose parameters decide which kernel is built. If the device
    /// refuses that kernel, which it does before anything is written, the host takes the call.
    pub(crate) fn run_or_leave_to_host<C: Call>(&self, call: C) -> Result<()> {
        let mut raw = call.to_raw();
        match self.run(call) {
            // SAFETY: `run` has found the call valid, and its borrows last until this returns.
            Err(error) if self.may_leave_to_host() && error.kind() == ErrorKind::Unsupported => unsafe {
                self.run_on_host(C::KEY, raw.size(), &mut raw)
            },
            outcome => outcome,
        }
    }

    /// [`run`](Self::run) for a call that has too little parallel work for a GPU.
    pub(crate) fn run_preferring_host<C: Call>(&self, call: C) -> Result<()> {
        let mut raw = call.to_raw();
        match self.may_leave_to_host()
            && !raw.is_empty()
            && call.belongs_to(self.id())
            && raw.is_valid()
        {
            // SAFETY: the call is valid, and `call` borrows its operands, which are this queue's to use.
            true => unsafe { self.run_on_host(C::KEY, raw.size(), &mut raw) },
            false => self.run(call),
        }
    }

    /// # Safety
    /// As for [`route_and_run`](Self::route_and_run).
    pub(super) unsafe fn run_on_host(
        &self,
        key: Key,
        size: Size,
        call: &mut dyn Operands,
    ) -> Result<()> {
        // SAFETY: staging leaves the same call in host memory, which is any queue's to use.
        unsafe {
            self.stage(call, None, usize::MAX, &mut |call| {
                trace(key, size, Route::Host);
                self.host().route_and_run(key, size, call)
            })
        }
    }

    /// # Safety
    /// As for [`route_and_run`](Self::route_and_run). The entry works in this queue's memory, and
    /// was found for the key and the size.
    unsafe fn stage_and_run(
        &self,
        bound: BoundEntry,
        key: Key,
        size: Size,
        call: &mut dyn Operands,
    ) -> Result<()> {
        // SAFETY: staging leaves the operands in the entry's memory, and in their forms.
        unsafe {
            self.stage(call, self.accelerator(), bound.entry.limit, &mut |call| {
                run_entry(bound, key, size, call)
            })
        }
    }
}
