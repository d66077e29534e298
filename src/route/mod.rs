//! The router: from a checked call to the code that runs it.
//!
//! The rule is fixed. The backend's entries come first, in its order. Then comes a composition of
//! routines that all run on the device. On a GPU, the host is the last resort.

pub(crate) mod composed;
mod place;
mod query;
mod stage;
mod transfer;

use crate::{Queue, Result, Route};
use mathmux_api::{Call, Entry, Key, Operands, Provider, error};

pub(crate) use place::{Temporary, as_input, as_output, assign, placed, set_identity};
pub use query::{Plan, Query};

/// Where a call goes.
enum Choice<'q> {
    Backend(&'q Provider, &'static Entry),
    Composed(&'static Entry),
    Host,
}

impl Queue {
    /// Runs a call, after copying those operands that the route cannot take as they are.
    ///
    /// # Safety
    /// The call keeps the promises of [`mathmux_api::calls`]. Its operands are valid for their
    /// access and lie in host memory or this queue's, and those that are written overlap no other.
    #[inline(always)]
    pub(crate) unsafe fn run<C: Call>(&self, call: C) -> Result<()> {
        let (size, on_device) = (call.size(), self.accelerator().is_some());
        if call.all(|view, _| view.on_device == on_device)
            && let Some((provider, entry)) = self.find(C::KEY, size)
            && call.all(|view, form| view.has_form(form, entry.limit))
        {
            trace(C::KEY, size, entry.route);
            // SAFETY: the entry is this call's, and the operands are as it takes them.
            return unsafe { provider.run(entry, (&raw const call).cast()) };
        }
        // SAFETY: passed on from the caller.
        unsafe { self.run_staged(C::KEY, size, &mut { call }) }
    }

    #[inline(always)]
    fn find(&self, key: Key, size: usize) -> Option<(&Provider, &'static Entry)> {
        let mut providers = self.0.backend.providers.iter();
        providers.find_map(|provider| Some((provider, provider.find(key, size)?)))
    }

    /// Whether the vendor's library has this call, at this size.
    pub(crate) fn vendor_has<C: Call>(&self, size: usize) -> bool {
        self.find(C::KEY, size).is_some_and(|(_, entry)| entry.route == Route::Vendor)
    }

    /// Whether one of mathmux's kernels takes the whole of a call in the queue's memory.
    pub(crate) fn runs_own_kernel<C: Call>(&self, call: &C) -> bool {
        self.find(C::KEY, call.size()).is_some_and(|(_, entry)| entry.route == Route::Kernel)
    }

    /// The queue that takes a call: this one, or under `auto` perhaps the CPU beside it.
    fn serving(&self, only_host_operands: bool) -> &Queue {
        if self.0.prefers_host && only_host_operands { self.host() } else { self }
    }

    fn choose(&self, key: Key, size: usize) -> Result<Choice<'_>> {
        if let Some((provider, entry)) = self.find(key, size) {
            return Ok(Choice::Backend(provider, entry));
        }
        let stays = |part: Key| {
            matches!(self.choose(part, size), Ok(Choice::Backend(..) | Choice::Composed(_)))
        };
        if let Some(entry) = composed::provider(self).find(key, size)
            && composed::parts(self, key).iter().copied().all(stays)
        {
            return Ok(Choice::Composed(entry));
        }
        let Key { routine, types } = key;
        let is_gpu = self.accelerator().is_some();
        if is_gpu && self.0.allows_host_route {
            return Ok(Choice::Host);
        }
        Err(match self.find(key, 1) {
            Some((_, entry)) => {
                error!(TooLarge, "a size is {size}, and the library takes {}", entry.limit)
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
    unsafe fn run_staged(&self, key: Key, size: usize, call: &mut dyn Operands) -> Result<()> {
        let mut only_host_operands = true;
        call.for_each(&mut |view, _| only_host_operands &= !view.on_device);
        let q = self.serving(only_host_operands);
        let erased = |call: &mut dyn Operands| std::ptr::from_mut(call).cast_const().cast();
        // SAFETY: staging leaves the operands as each route takes them, and the caller vouches
        // for the rest.
        unsafe {
            match q.choose(key, size)? {
                Choice::Backend(provider, entry) => {
                    q.stage(call, q.accelerator(), entry.limit, &mut |call| {
                        trace(key, size, entry.route);
                        provider.run(entry, erased(call))
                    })
                }
                Choice::Composed(entry) => {
                    q.stage(call, q.accelerator(), entry.limit, &mut |call| {
                        trace(key, size, Route::Composed);
                        composed::provider(q).run(entry, erased(call))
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

#[inline(always)]
fn trace(key: Key, size: usize, route: Route) {
    #[cold]
    fn emit(Key { routine, types }: Key, size: usize, route: Route) {
        tracing::trace!(%routine, %types, size, %route, "call");
    }
    if tracing::level_filters::LevelFilter::current() >= tracing::Level::TRACE {
        emit(key, size, route);
    }
}
