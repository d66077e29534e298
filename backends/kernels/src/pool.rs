//! Device memory, kept for reuse in stream order.
//!
//! A block that a stream frees can go to that stream's next allocation at once, because its work
//! runs in order. Only giving memory back to the driver has to wait.

use mathmux_api::{ErrorKind, Result, ensure, error};
use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// A stream keeps at most this fraction of the device's memory unused.
const SPARE_FRACTION: usize = 8;
/// And at most this many blocks, so that looking through them stays quick.
const SPARE_BLOCKS: usize = 256;

/// A driver's allocator, with the one stream that uses its blocks.
///
/// # Safety
/// A block is as large as asked for, aligned for any element, and apart from all others. Once
/// [`sync`](Self::sync) has returned, also with an error, no earlier work uses any block.
pub unsafe trait Heap: Send + Sync + 'static {
    /// The bytes that the device has.
    fn total_bytes(&self) -> usize;

    /// The bytes that one block may have.
    fn largest_block(&self) -> usize {
        self.total_bytes()
    }

    /// Fails in a forked child, where a call into the driver may hang.
    fn check_process(&self) -> Result<()>;

    /// A new block.
    fn allocate_block(&self, bytes: usize) -> Result<*mut u8>;

    /// Gives a block back at once.
    ///
    /// # Safety
    /// It is a block of this device's, which no work uses any more.
    unsafe fn free_block(&self, block: *mut u8);

    /// Waits for the stream's work.
    fn sync(&self) -> Result<()>;
}

/// The pools of one device, which all give way when any runs out.
pub struct Pools<H: Heap>(Mutex<Vec<Weak<Pool<H>>>>);

impl<H: Heap> Default for Pools<H> {
    fn default() -> Self {
        Pools(Mutex::default())
    }
}

/// One stream, with its unused blocks.
pub struct Pool<H: Heap> {
    heap: H,
    of_device: &'static Pools<H>,
    /// Address and size, the most recently freed last.
    spare: Mutex<VecDeque<(usize, usize)>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<H: Heap> Pool<H> {
    /// A pool for one more stream of a device.
    pub fn new(heap: H, of_device: &'static Pools<H>) -> Arc<Self> {
        let pool = Arc::new(Pool { heap, of_device, spare: Mutex::default() });
        let mut all = lock(&of_device.0);
        all.retain(|pool| pool.strong_count() > 0);
        all.push(Arc::downgrade(&pool));
        pool
    }

    /// Similar sizes share blocks, at a waste of 1/16 at most.
    fn block_size(&self, bytes: usize) -> usize {
        let step = (bytes.next_power_of_two() / 32).max(512);
        bytes.next_multiple_of(step).min(self.heap.largest_block())
    }

    /// As [`Accelerator::allocate`](mathmux_api::Accelerator::allocate).
    pub fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        self.heap.check_process()?;
        let (total, largest) = (self.heap.total_bytes(), self.heap.largest_block());
        ensure!(
            bytes <= total,
            OutOfMemory,
            "{bytes} bytes are needed, and the device has {total}"
        );
        ensure!(
            bytes <= largest,
            OutOfMemory,
            "{bytes} bytes are needed, and the device's largest allocation has {largest}"
        );
        let size = self.block_size(bytes);
        let mut spare = lock(&self.spare);
        if let Some(index) = spare.iter().rposition(|block| block.1 == size)
            && let Some((address, _)) = spare.remove(index)
        {
            return Ok(address as *mut u8);
        }
        drop(spare);

        let mut outcome = self.heap.allocate_block(size);
        if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::OutOfMemory) {
            let all: Vec<_> = lock(&self.of_device.0).iter().filter_map(Weak::upgrade).collect();
            all.iter().for_each(|pool| pool.trim(0, 0));
            outcome = self.heap.allocate_block(size);
        }
        outcome.map_err(|cause| error::within(format!("allocating {bytes} bytes"), cause))
    }

    /// Keeps a block for the stream's later work.
    ///
    /// # Safety
    /// As for [`Accelerator::free`](mathmux_api::Accelerator::free).
    pub unsafe fn free(&self, memory: *mut u8, bytes: usize) {
        if self.heap.check_process().is_err() {
            return;
        }
        let most = self.heap.total_bytes() / SPARE_FRACTION;
        let mut spare = lock(&self.spare);
        spare.push_back((memory as usize, self.block_size(bytes)));
        if spare.len() > SPARE_BLOCKS || spare.iter().map(|block| block.1).sum::<usize>() > most {
            drop(spare);
            self.trim(most, SPARE_BLOCKS / 2);
        }
    }

    /// Gives the oldest blocks back to the driver, until at most these bytes and blocks are left.
    fn trim(&self, bytes: usize, blocks: usize) {
        let mut spare = lock(&self.spare);
        let mut kept = 0;
        let fits = |block: &&(usize, usize)| {
            kept += block.1;
            kept <= bytes
        };
        let excess = spare.len() - spare.iter().rev().take(blocks).take_while(fits).count();
        let released: Vec<_> = spare.drain(..excess).collect();
        drop(spare);
        if !released.is_empty() {
            // A stream that has failed runs nothing more, so its memory is free either way.
            let _ = self.heap.sync();
        }
        for (address, _) in released {
            // SAFETY: the block is the driver's, and no work uses it any more.
            unsafe { self.heap.free_block(address as *mut u8) };
        }
    }
}

impl<H: Heap> Deref for Pool<H> {
    type Target = H;

    #[inline]
    fn deref(&self) -> &H {
        &self.heap
    }
}

impl<H: Heap> Drop for Pool<H> {
    fn drop(&mut self) {
        if self.heap.check_process().is_ok() {
            self.trim(0, 0);
        }
    }
}
