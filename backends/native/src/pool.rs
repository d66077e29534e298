//! When to use rayon's threads, and how many.

use mathmux_api::fork::Process;
use mathmux_api::{Result, Threads};
use rayon::prelude::*;
use std::cell::Cell;
use std::error::Error;
use std::iter::repeat_with;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

/// One queue's share of the current rayon pool.
#[derive(Default)]
pub(crate) struct Pool {
    /// Zero stands for the whole pool.
    limit: AtomicUsize,
}

thread_local!(static WORKS_ALONE: Cell<bool> = const { Cell::new(false) });

/// From now on, kernels that this thread calls do not wait for rayon's threads.
pub fn keep_work_on_this_thread() {
    WORKS_ALONE.set(true);
}

/// The size of the current rayon pool, or one if this thread cannot count on that pool.
fn available_threads() -> usize {
    // A forked child inherits rayon's bookkeeping but not its threads.
    static POOL_OWNER: OnceLock<Process> = OnceLock::new();
    static HAS_GLOBAL_POOL: OnceLock<bool> = OnceLock::new();
    let has_pool = !WORKS_ALONE.get()
        && POOL_OWNER.get_or_init(Process::current).is_current()
        && (rayon::current_thread_index().is_some()
            || *HAS_GLOBAL_POOL.get_or_init(start_global_pool));
    if has_pool { rayon::current_num_threads() } else { 1 }
}

/// Whether the global pool runs. Left to start by itself, it panics if the system refuses a thread.
fn start_global_pool() -> bool {
    match rayon::ThreadPoolBuilder::new().build_global() {
        Ok(()) => true,
        // Only the system's refusal has a source.
        Err(error) if error.source().is_some() => false,
        // Somebody else has tried before, and rayon only tells by a panic if that failed.
        Err(_) => catch_unwind(rayon::current_num_threads).is_ok(),
    }
}

impl Threads for Pool {
    fn get(&self) -> usize {
        match self.limit.load(Relaxed) {
            1 => 1,
            0 => available_threads(),
            limit => limit.min(available_threads()),
        }
    }

    fn set(&self, count: NonZeroUsize) {
        self.limit.store(count.get(), Relaxed);
    }
}

impl Pool {
    /// A pool of the calling thread alone.
    pub fn alone() -> Pool {
        Pool { limit: AtomicUsize::new(1) }
    }

    /// The threads worth using when each should get at least `grain` of the `work`.
    #[inline]
    pub fn threads_for(&self, work: usize, grain: usize) -> usize {
        match work / grain {
            0 | 1 => 1,
            shares => shares.min(self.get()),
        }
    }

    /// Runs `part` on disjoint ranges that cover `0..len`, of about `grain` or more items each.
    #[inline]
    pub fn split(&self, len: usize, grain: usize, part: impl Fn(Range<usize>) + Sync) {
        match self.threads_for(len, grain.max(1)) {
            1 => part(0..len),
            threads => in_parallel(len, len.div_ceil(threads), &part),
        }
    }

    /// [`split`](Self::split) for a `part` that can fail. It gives one of the errors.
    pub fn try_split(
        &self,
        len: usize,
        grain: usize,
        part: &(dyn Fn(Range<usize>) -> Result<()> + Sync),
    ) -> Result<()> {
        let failure = OnceLock::new();
        self.split(len, grain, |range| drop(part(range).map_err(|error| failure.set(error))));
        failure.into_inner().map_or(Ok(()), Err)
    }
}

/// Runs `part` on each `share` items of `0..len`, on this thread and on rayon's.
///
/// On a busy machine, a sleeping thread can take milliseconds to start. So this one takes shares too,
/// and waits only for those that another has begun, where a parallel iterator would wait for them all.
fn in_parallel(len: usize, share: usize, part: &(dyn Fn(Range<usize>) + Sync)) {
    type Work<'a> = &'a (dyn Fn() + Sync);
    let (next, panic) = (AtomicUsize::new(0), Mutex::new(None));
    let take_shares = || {
        let firsts =
            repeat_with(|| next.fetch_add(share, Relaxed)).take_while(|&first| first < len);
        let all = || firsts.for_each(|first| part(first..len.min(first + share)));
        if let Err(payload) = catch_unwind(AssertUnwindSafe(all)) {
            *panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(payload);
        }
    };
    // SAFETY: helpers use it only under the lock, from which it is withdrawn before it ends. Nothing
    // unwinds in between.
    let work = unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(&take_shares) };
    let offer = Arc::new(RwLock::new(Some(work)));
    let (seen, helpers) = (offer.clone(), len.div_ceil(share) - 1);
    rayon::spawn(move || {
        (0..helpers).into_par_iter().with_max_len(1).for_each(|_| {
            if let Ok(work) = seen.try_read() {
                work.inspect(|work| work());
            }
        })
    });
    take_shares();
    *offer.write().unwrap_or_else(PoisonError::into_inner) = None;
    if let Some(payload) = panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
        resume_unwind(payload)
    }
}
