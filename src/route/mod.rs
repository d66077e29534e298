//! The router: from a checked call to the code that runs it.
//!
//! The rule is fixed. The backend's entries come first, in its order. Then comes a composition of
//! routines that all run on the device. On a GPU, the host is the last resort.

pub(crate) mod composed;
mod fast_path;
mod place;
mod query;
mod stage;
mod transfer;

use crate::{Queue, Result, Route};
use mathmux_api::{BoundEntry, Call, Key, Operands, Size, error};
use std::cell::Cell;

pub(crate) use fast_path::{out_of_line, quick_routine};
pub(crate) use place::{Temporary, as_input, as_output, assign, placed, set_identity};
pub use query::{Plan, Query};

/// Where a call goes.
enum Choice<'q> {
    Device(BoundEntry<'q>),
    Host,
}

impl Queue {
    /// Runs a call, after copying those operands that the route cannot take as they are.
    ///
    /// # Safety
    /// The call keeps the promises of [`mathmux_api::calls`]. Its operands are valid for their
    /// access and lie in host memory or this queue's, and those that are written overlap no other.
    #[inline(always)]
    pub(crate) unsafe fn run<C: Call>(&self, mut call: C) -> Result<()> {
        // The operands are judged first, while the optimizer still knows what it can about them.
        let (size, on_device, max_int) = (call.size(), self.accelerator().is_some(), Cell::new(0));
        let is_ready = call.all(
            #[inline(always)]
            |view, form| {
                view.on_device == on_device
                    && view
                        .max_blas_int(form)
                        .inspect(|&more| max_int.set(more.max(max_int.get())))
                        .is_some()
            },
        );
        if is_ready
            && let Some(bound) = self.find(C::KEY, size)
            && max_int.get() <= bound.entry.limit
        {
            trace(C::KEY, size, bound.entry.route);
            // SAFETY: the entry is this call's, and the operands are as it takes them.
            return unsafe { bound.run(&call, size) };
        }
        // SAFETY: passed on from the caller.
        unsafe { self.run_staged(C::KEY, size, &mut call) }
    }

    /// [`run`](Self::run) for a step of a longer routine, with the judging of operands compiled once.
    ///
    /// # Safety
    /// As there.
    #[inline(always)]
    pub(crate) unsafe fn step<C: Call>(&self, mut call: C) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe { self.run_erased(C::KEY, call.size(), &mut call) }
    }

    /// # Safety
    /// As for [`run_staged`](Self::run_staged).
    #[inline(never)]
    unsafe fn run_erased(&self, key: Key, size: Size, call: &mut dyn Operands) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe {
            match self.ready_entry(key, size, call) {
                Some(bound) => run_by(bound, key, size, call),
                None => self.run_staged(key, size, call),
            }
        }
    }

    /// The backend's entry for a call, if that takes the operands as they are.
    fn ready_entry(&self, key: Key, size: Size, call: &mut dyn Operands) -> Option<BoundEntry<'_>> {
        let (on_device, mut max_int) = (self.accelerator().is_some(), Some(0));
        call.for_each(&mut |view, form| {
            let more = view.max_blas_int(form).filter(|_| view.on_device == on_device);
            max_int = max_int.zip(more).map(|(max_int, more)| more.max(max_int));
        });
        max_int
            .and_then(|max_int| self.find(key, size).filter(|bound| max_int <= bound.entry.limit))
    }

    #[inline(always)]
    fn find(&self, key: Key, size: Size) -> Option<BoundEntry<'_>> {
        self.0.providers.find(key, size)
    }

    /// Whether the vendor's library has this call, at this order.
    pub(crate) fn vendor_has<C: Call>(&self, order: usize) -> bool {
        self.find(C::KEY, Size::of_one(order))
            .is_some_and(|bound| bound.entry.route == Route::Vendor)
    }

    /// Whether one of mathmux's kernels takes the whole of a call in the queue's memory.
    pub(crate) fn runs_own_kernel<C: Call>(&self, call: &C) -> bool {
        self.find(C::KEY, call.size()).is_some_and(|bound| bound.entry.route == Route::Kernel)
    }

    /// The queue that takes a call: this one, or under `auto` perhaps the CPU beside it.
    pub(crate) fn serving(&self, only_host_operands: bool) -> &Queue {
        if self.0.prefers_host && only_host_operands { self.host() } else { self }
    }

    fn choose(&self, key: Key, size: Size) -> Result<Choice<'_>> {
        if let Some(bound) = self.find(key, size) {
            return Ok(Choice::Device(bound));
        }
        let stays = |part: Key| matches!(self.choose(part, size), Ok(Choice::Device(_)));
        if let Some(bound) = composed::find(self, key, size)
            && composed::parts(self, key).iter().copied().all(stays)
        {
            return Ok(Choice::Device(bound));
        }
        let Key { routine, types } = key;
        let is_gpu = self.accelerator().is_some();
        if is_gpu && self.0.allows_host_route {
            return Ok(Choice::Host);
        }
        Err(match self.find(key, Size::of_one(1)) {
            Some(BoundEntry { entry, .. }) => {
                error!(
                    TooLarge,
                    "a size is {}, and the library takes {}",
                    size.largest(),
                    entry.limit
                )
            }
            None if is_gpu => error!(
                Unsupported,
                "{routine} of {types} would take the host route, which this queue forbids"
            ),
            None => error!(
                Unsupported,
                "nothing here runs {routine} of {types}; mathmux's feature `native` does"
            ),
        })
    }

    /// # Safety
    /// As for [`run`](Self::run), and `call` is the struct that `key` names.
    #[inline(never)]
    unsafe fn run_staged(&self, key: Key, size: Size, call: &mut dyn Operands) -> Result<()> {
        let mut only_host_operands = true;
        call.for_each(&mut |view, _| only_host_operands &= !view.on_device);
        let q = self.serving(only_host_operands);
        // SAFETY: staging leaves the operands as each route takes them, and the caller vouches
        // for the rest.
        unsafe {
            match q.choose(key, size)? {
                Choice::Device(bound) => {
                    q.stage(call, q.accelerator(), bound.entry.limit, &mut |call| {
                        run_by(bound, key, size, call)
                    })
                }
                Choice::Host => q.stage(call, None, usize::MAX, &mut |call| {
                    trace(key, size, Route::Host);
                    q.host().run_staged(key, size, call)
                }),
            }
        }
    }
}

/// # Safety
/// As for [`BoundEntry::run`].
unsafe fn run_by(
    bound: BoundEntry<'_>,
    key: Key,
    size: Size,
    call: &mut dyn Operands,
) -> Result<()> {
    trace(key, size, bound.entry.route);
    // SAFETY: passed on from the caller.
    unsafe { bound.run(call, size) }
}

#[inline(always)]
fn trace(key: Key, size: Size, route: Route) {
    #[cold]
    fn emit(Key { routine, types }: Key, size: Size, route: Route) {
        tracing::trace!(%routine, %types, size = size.order, count = size.count, %route, "call");
    }
    if tracing::level_filters::LevelFilter::current() >= tracing::Level::TRACE {
        emit(key, size, route);
    }
}
