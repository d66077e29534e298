//! The runtime's allocator and one of its streams, under a pool.

use crate::gpu::Gpu;
use crate::runtime::STREAM_NON_BLOCKING;
use crate::vendor::Handle;
use mathmux_api::Result;
use mathmux_kernels::pool::Heap;
use std::ptr::null_mut;

/// A stream of the runtime's, which is destroyed with this.
pub(crate) struct RawStream {
    gpu: &'static Gpu,
    handle: usize,
}

impl RawStream {
    pub fn new(gpu: &'static Gpu) -> Result<RawStream> {
        let mut handle = null_mut();
        // SAFETY: the call only writes the handle.
        gpu.call(|api| unsafe { (api.stream_create)(&mut handle, STREAM_NON_BLOCKING) })?;
        Ok(RawStream { gpu, handle: handle as usize })
    }

    #[inline]
    pub fn stream(&self) -> Handle {
        self.handle as Handle
    }
}

// SAFETY: the runtime aligns its blocks to 256 bytes, and a stream that fails to synchronize has stopped.
unsafe impl Heap for RawStream {
    fn total_bytes(&self) -> usize {
        self.gpu.hardware.memory
    }

    fn check_process(&self) -> Result<()> {
        self.gpu.runtime.check_process()
    }

    fn allocate_block(&self, bytes: usize) -> Result<*mut u8> {
        let mut memory = null_mut();
        // SAFETY: the call only writes the pointer.
        self.gpu.call(|api| unsafe { (api.allocate)(&mut memory, bytes) }).map(|()| memory.cast())
    }

    unsafe fn free_block(&self, block: *mut u8) {
        // SAFETY: the block is the driver's, and no work uses it any more.
        let _ = self.gpu.call(|api| unsafe { (api.free)(block.cast()) });
    }

    fn sync(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.gpu.call(|api| unsafe { (api.stream_sync)(self.stream()) })
    }
}

impl Drop for RawStream {
    fn drop(&mut self) {
        // SAFETY: this is the stream's last use.
        let _ = self.gpu.call(|api| unsafe { (api.stream_destroy)(self.stream()) });
    }
}
