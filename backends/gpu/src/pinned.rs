//! Large copies between ordinary host memory and a device.
//!
//! A driver moves such memory through its own buffers, on one thread. Here several threads each
//! alternate between two pinned buffers, so that the host's copies and the link work at once.

use crate::Stream;
use crate::event::Event;
use mathmux_api::{Accelerator, Direction, Fence, Result, Transfer};
use std::num::NonZeroUsize;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

/// The size of a buffer.
const PIECE: usize = 2 << 20;
/// A thread pays for its start with this many bytes.
const BYTES_PER_THREAD: usize = 8 << 20;
/// This many fill the link.
const MOST_THREADS: usize = 8;
/// Runs that are narrower than this are left to the driver.
const NARROW: usize = 256;

/// A device's unused pairs of buffers. Pinning is slow, so they are kept.
#[derive(Default)]
pub(crate) struct Buffers(Mutex<Vec<usize>>);

/// A transfer, cut into pieces that fit a buffer.
struct Pieces {
    whole: Transfer,
    /// The runs of a piece, and the pieces of a run. One of them is 1.
    runs: usize,
    per_run: usize,
}

// SAFETY: each thread takes its own pieces.
unsafe impl Sync for Pieces {}

impl Pieces {
    fn count(&self) -> usize {
        self.whole.height.div_ceil(self.runs) * self.per_run
    }

    /// Piece `index`, as the way into a buffer and the way out of it.
    fn through(&self, index: usize, buffer: *mut u8) -> [Transfer; 2] {
        let Transfer { source, target, source_pitch, target_pitch, width, height, .. } = self.whole;
        let (run, offset) = (index / self.per_run * self.runs, index % self.per_run * PIECE);
        let piece = Transfer {
            source: source.wrapping_add(run * source_pitch + offset),
            target: target.wrapping_add(run * target_pitch + offset),
            width: PIECE.min(width - offset),
            height: self.runs.min(height - run),
            ..self.whole
        };
        [
            Transfer { target: buffer, target_pitch: piece.width, ..piece },
            Transfer { source: buffer, source_pitch: piece.width, ..piece },
        ]
    }
}

/// # Safety
/// Both sides are valid host memory.
unsafe fn copy_on_host(
    Transfer { source, target, source_pitch, target_pitch, width, height, .. }: Transfer,
) {
    for run in 0..height {
        // SAFETY: each run lies within its side, and a pinned buffer is never the user's memory.
        unsafe {
            target
                .add(run * target_pitch)
                .copy_from_nonoverlapping(source.add(run * source_pitch), width)
        }
    }
}

impl Stream {
    /// Does a whole transfer through pinned buffers, unless it is small or none can be had.
    ///
    /// # Safety
    /// As for [`Accelerator::transfer`](mathmux_api::Accelerator::transfer).
    pub(crate) unsafe fn pipeline(&self, whole: Transfer) -> Option<Result<()>> {
        let shares = whole.width * whole.height / BYTES_PER_THREAD;
        if shares < 2 || whole.width < NARROW || whole.direction == Direction::Within {
            return None;
        }
        self.gpu.runtime.check_process().ok()?;
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let threads = shares.min(cores).min(MOST_THREADS);
        let pairs: Vec<usize> = (0..threads).map_while(|_| self.pinned_pair()).collect();
        let (&first, others) = pairs.split_first()?;
        let pieces = Pieces {
            whole,
            runs: (PIECE / whole.width).max(1),
            per_run: whole.width.div_ceil(PIECE),
        };
        let next = std::sync::atomic::AtomicUsize::new(0);
        let work = |pair| {
            let take = || Some(next.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
            let indices = std::iter::from_fn(take).take_while(|&index| index < pieces.count());
            // SAFETY: the pieces are parts of a valid transfer, and the buffers are this thread's.
            unsafe { self.relay(&pieces, indices, pair as *mut u8) }
        };
        let outcome = std::thread::scope(|scope| {
            // The pieces of a thread that does not start go to the others.
            let start =
                |&pair| std::thread::Builder::new().spawn_scoped(scope, move || work(pair)).ok();
            let helpers: Vec<_> = others.iter().filter_map(start).collect();
            let own = work(first);
            helpers
                .into_iter()
                .map(|helper| helper.join().expect("copying does not panic"))
                .fold(own, Result::and)
        });
        // After a failure, the device may still be at the buffers.
        let outcome = outcome.and(self.sync());
        self.gpu.pinned.0.lock().unwrap_or_else(PoisonError::into_inner).extend(pairs);
        Some(outcome)
    }

    fn pinned_pair(&self) -> Option<usize> {
        let kept = self.gpu.pinned.0.lock().unwrap_or_else(PoisonError::into_inner).pop();
        kept.or_else(|| {
            let mut memory = null_mut();
            // SAFETY: the call only writes the pointer.
            let made =
                self.gpu.call(|api| unsafe { (api.allocate_pinned)(&mut memory, 2 * PIECE, 0) });
            made.ok().map(|()| memory as usize)
        })
    }

    /// # Safety
    /// The pieces are valid, and `pair` is two pinned buffers that nothing else uses.
    unsafe fn relay(
        &self,
        pieces: &Pieces,
        indices: impl Iterator<Item = usize>,
        pair: *mut u8,
    ) -> Result<()> {
        let is_upload = pieces.whole.direction == Direction::Upload;
        let mut in_flight: [Option<(Event, Transfer)>; 2] = [None, None];
        let finish = |slot: Option<(Event, Transfer)>| {
            let Some((event, from_buffer)) = slot else { return Ok(()) };
            event.wait()?;
            if !is_upload {
                // SAFETY: the piece has arrived in its buffer.
                unsafe { copy_on_host(from_buffer) }
            }
            Ok(())
        };
        for (index, slot) in indices.zip([0, 1].into_iter().cycle()) {
            finish(in_flight[slot].take())?;
            let [to_buffer, from_buffer] = pieces.through(index, pair.wrapping_add(slot * PIECE));
            // SAFETY: the piece is valid and fits the buffer, and the buffer's last one is finished.
            unsafe {
                if is_upload {
                    copy_on_host(to_buffer);
                }
                self.submit(if is_upload { from_buffer } else { to_buffer })?;
            }
            in_flight[slot] = Some((Event::record(self)?, from_buffer));
        }
        in_flight.into_iter().try_for_each(finish)
    }
}
