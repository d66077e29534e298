//! What has to surround a call into a CPU library.

use mathmux_api::{Result, Size, Threads};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError, RwLock};

/// One library's guards and thread count.
#[derive(Default)]
pub struct Session {
    pub(crate) lock: Option<Lock>,
    /// Whether a call that is large enough to go parallel may overflow a thread's stack.
    pub(crate) needs_stack: bool,
    pub(crate) pool: Option<Pool>,
}

/// What keeps apart the things that a library cannot do at once.
pub(crate) enum Lock {
    /// It is not thread-safe, so each call holds this.
    Calls(Mutex<()>),
    /// A new thread count frees buffers that calls are using. Calls share this, and a change of
    /// the count holds it alone.
    ThreadCount(RwLock<()>),
}

type Setter = Box<dyn Fn(i32) + Send + Sync>;

/// A library's own functions for its thread count.
pub(crate) struct Pool {
    get: Box<dyn Fn() -> i32 + Send + Sync>,
    set: Setter,
    /// Sets the calling thread's count, where the library keeps one for each.
    set_for_thread: Option<Setter>,
    /// The count that was asked for, or zero.
    wanted: AtomicUsize,
}

impl Pool {
    pub fn new(
        get: impl Fn() -> i32 + Send + Sync + 'static,
        set: impl Fn(i32) + Send + Sync + 'static,
    ) -> Pool {
        Pool { get: Box::new(get), set: Box::new(set), set_for_thread: None, wanted: 0.into() }
    }

    /// The pool of a library that has to be told the count again on each thread that calls it.
    pub fn repeated_by(self, set_for_thread: impl Fn(i32) + Send + Sync + 'static) -> Pool {
        Pool { set_for_thread: Some(Box::new(set_for_thread)), ..self }
    }

    fn repeat_setting(&self) {
        if let (Some(set), count @ 1..) = (&self.set_for_thread, self.wanted.load(Relaxed)) {
            set(count as i32);
        }
    }
}

impl Threads for Session {
    fn get(&self) -> usize {
        self.pool.as_ref().map_or(1, |pool| self.enter(|| (pool.get)().max(1) as usize))
    }

    fn set(&self, count: NonZeroUsize) {
        let Some(pool) = &self.pool else { return };
        // Libraries start as many threads as they are told to, and exit when that fails.
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let count = count.get().min(4 * cores);
        let _held = match &self.lock {
            Some(Lock::ThreadCount(lock)) => {
                Some(lock.write().unwrap_or_else(PoisonError::into_inner))
            }
            _ => None,
        };
        pool.wanted.store(count, Relaxed);
        (pool.set)(count as i32);
    }
}

impl Session {
    /// Runs a call of this size, under the guards that the library needs.
    #[inline]
    pub(crate) fn run(&self, size: Size, call: impl Fn()) -> Result<()> {
        /// No library starts threads or deep recursion below this size.
        const SMALL: usize = 16;
        if size.largest() >= SMALL || self.lock.is_some() {
            return self.run_guarded(&call);
        }
        call();
        Ok(())
    }

    fn run_guarded(&self, call: &dyn Fn()) -> Result<()> {
        self.enter(|| {
            if self.needs_stack {
                return crate::stack::with_room(call);
            }
            call();
            Ok(())
        })
    }

    /// Runs `body` under the library's lock, and with the thread count that was asked for.
    fn enter<R>(&self, body: impl FnOnce() -> R) -> R {
        let (_alone, _shared);
        match &self.lock {
            Some(Lock::Calls(lock)) => _alone = lock.lock().unwrap_or_else(PoisonError::into_inner),
            Some(Lock::ThreadCount(lock)) => {
                _shared = lock.read().unwrap_or_else(PoisonError::into_inner)
            }
            None => {}
        }
        if let Some(pool) = &self.pool {
            pool.repeat_setting();
        }
        body()
    }
}
