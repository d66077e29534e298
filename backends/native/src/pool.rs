//! When to use rayon's threads, and how many.

use mathmux_api::Threads;
use mathmux_api::fork::Process;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// One queue's share of the current rayon pool.
#[derive(Default)]
pub(crate) struct Pool {
    /// Zero stands for the whole pool.
    limit: AtomicUsize,
}

impl Threads for Pool {
    fn get(&self) -> usize {
        // A forked child inherits rayon's bookkeeping but not its threads.
        static POOL_OWNER: OnceLock<Process> = OnceLock::new();
        match self.limit.load(Relaxed) {
            1 => 1,
            _ if !POOL_OWNER.get_or_init(Process::current).is_current() => 1,
            0 => rayon_core::current_num_threads(),
            limit => limit.min(rayon_core::current_num_threads()),
        }
    }

    fn set(&self, count: NonZeroUsize) {
        self.limit.store(count.get(), Relaxed);
    }
}

impl Pool {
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
            threads => in_shares(0..len, len.div_ceil(threads), &part),
        }
    }
}

/// Runs `part` on each `share` items of a range, in parallel.
fn in_shares(range: Range<usize>, share: usize, part: &(dyn Fn(Range<usize>) + Sync)) {
    if range.len() <= share {
        return part(range);
    }
    let middle = range.start + range.len().div_ceil(share) / 2 * share;
    rayon_core::join(
        || in_shares(range.start..middle, share, part),
        || in_shares(middle..range.end, share, part),
    );
}
