//! Device memory, kept for reuse in stream order.
//!
//! A block that a stream frees can go to that stream's next allocation at once, because its work
//! runs in order. Only giving memory back to the driver has to wait.

use crate::gpu::Gpu;
use crate::vendor::Handle;
use mathmux_api::{ErrorKind, Result, ensure, error};
use std::collections::VecDeque;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// A stream keeps at most this fraction of the device's memory unused.
const SPARE_FRACTION: usize = 8;
/// And at most this many blocks, so that looking through them stays quick.
const SPARE_BLOCKS: usize = 256;

/// The pools of one device, which all give way when any runs out.
#[derive(Default)]
pub(crate) struct Pools(Mutex<Vec<Weak<Pool>>>);

/// One stream, with its unused blocks.
pub(crate) struct Pool {
    gpu: &'static Gpu,
    stream: usize,
    /// Address and size, the most recently freed last.
    spare: Mutex<VecDeque<(usize, usize)>>,
}

/// Similar sizes share blocks, at a waste of 1/16 at most.
fn block_size(bytes: usize) -> usize {
    bytes.next_multiple_of((bytes.next_power_of_two() / 32).max(512))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    /// Takes over a stream, and destroys it when dropped.
    ///
    /// # Safety
    /// It is a live stream of this device, which nothing else destroys.
    pub unsafe fn new(gpu: &'static Gpu, stream: Handle) -> Arc<Pool> {
        let pool = Arc::new(Pool { gpu, stream: stream as usize, spare: Mutex::default() });
        let mut all = lock(&gpu.pools.0);
        all.retain(|pool| pool.strong_count() > 0);
        all.push(Arc::downgrade(&pool));
        pool
    }

    #[inline]
    pub fn stream(&self) -> Handle {
        self.stream as Handle
    }

    pub fn sync(&self) -> Result<()> {
        // SAFETY: the stream lives as long as the pool.
        self.gpu.call(|api| unsafe { (api.stream_sync)(self.stream()) })
    }

    pub fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        self.gpu.runtime.check_process()?;
        let total = self.gpu.hardware.memory;
        ensure!(
            bytes <= total,
            OutOfMemory,
            "{bytes} bytes are needed, and the device has {total}"
        );
        let size = block_size(bytes);
        let mut spare = lock(&self.spare);
        if let Some(index) = spare.iter().rposition(|block| block.1 == size)
            && let Some((address, _)) = spare.remove(index)
        {
            return Ok(address as *mut u8);
        }
        drop(spare);

        let mut memory = null_mut();
        // SAFETY: the call only writes the pointer.
        let mut attempt = || self.gpu.call(|api| unsafe { (api.allocate)(&mut memory, size) });
        let mut outcome = attempt();
        if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::OutOfMemory) {
            let all: Vec<_> = lock(&self.gpu.pools.0).iter().filter_map(Weak::upgrade).collect();
            all.iter().for_each(|pool| pool.trim(0, 0));
            outcome = attempt();
        }
        outcome.map_err(|cause| error::within(format!("allocating {bytes} bytes"), cause))?;
        Ok(memory.cast())
    }

    /// # Safety
    /// As for [`Accelerator::free`](mathmux_api::Accelerator::free).
    pub unsafe fn free(&self, memory: *mut u8, bytes: usize) {
        if self.gpu.runtime.check_process().is_err() {
            return;
        }
        let most = self.gpu.hardware.memory / SPARE_FRACTION;
        let mut spare = lock(&self.spare);
        spare.push_back((memory as usize, block_size(bytes)));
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
            let _ = self.sync();
        }
        for (address, _) in released {
            // SAFETY: the block is the driver's, and no work uses it any more.
            let _ = self.gpu.call(|api| unsafe { (api.free)(address as Handle) });
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        if self.gpu.runtime.check_process().is_ok() {
            self.trim(0, 0);
            // SAFETY: nothing uses the stream after its pool.
            let _ = self.gpu.call(|api| unsafe { (api.stream_destroy)(self.stream()) });
        }
    }
}
