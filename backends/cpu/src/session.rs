//! What has to surround a call into a CPU library.

use mathmux_api::{Result, Threads};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// One library's guards and thread count.
#[derive(Default)]
pub struct Session {
    /// Held through each call, if the library is not thread-safe.
    pub(crate) lock: Option<Mutex<()>>,
    /// Whether a call that is large enough to go parallel may overflow a thread's stack.
    pub(crate) needs_stack: bool,
    pub(crate) pool: Option<Pool>,
}

/// A library's own functions for its thread count.
pub(crate) struct Pool {
    get: Box<dyn Fn() -> i32 + Send + Sync>,
    set: Box<dyn Fn(i32) + Send + Sync>,
    /// The count that was asked for, or zero. Kept only where the library remembers it for the
    /// calling thread alone, so that it can be repeated on the others.
    wanted: Option<AtomicUsize>,
}

impl Pool {
    pub fn new(
        is_per_thread: bool,
        get: impl Fn() -> i32 + Send + Sync + 'static,
        set: impl Fn(i32) + Send + Sync + 'static,
    ) -> Pool {
        Pool {
            get: Box::new(get),
            set: Box::new(set),
            wanted: is_per_thread.then(AtomicUsize::default),
        }
    }

    fn repeat_setting(&self) {
        if let Some(count @ 1..) = self.wanted.as_ref().map(|wanted| wanted.load(Relaxed)) {
            (self.set)(count as i32);
        }
    }
}

impl Threads for Session {
    fn get(&self) -> usize {
        self.pool.as_ref().map_or(1, |pool| {
            pool.repeat_setting();
            (pool.get)().max(1) as usize
        })
    }

    fn set(&self, count: NonZeroUsize) {
        // Libraries start as many threads as they are told to, and exit when that fails.
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let count = count.get().min(4 * cores);
        if let Some(pool) = &self.pool {
            if let Some(wanted) = &pool.wanted {
                wanted.store(count, Relaxed);
            }
            (pool.set)(count as i32);
        }
    }
}

impl Session {
    /// Runs a call whose largest dimension is `size`.
    #[inline(always)]
    pub(crate) fn run(&self, size: usize, call: impl Fn()) -> Result<()> {
        /// No library starts threads or deep recursion below this size.
        const SMALL: usize = 16;
        if size >= SMALL || self.lock.is_some() {
            return self.run_guarded(&call);
        }
        call();
        Ok(())
    }

    #[inline(never)]
    fn run_guarded(&self, call: &dyn Fn()) -> Result<()> {
        let lock = self.lock.as_ref();
        let _held = lock.map(|lock| lock.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(pool) = &self.pool {
            pool.repeat_setting();
        }
        if self.needs_stack {
            return crate::stack::with_room(call);
        }
        call();
        Ok(())
    }
}
