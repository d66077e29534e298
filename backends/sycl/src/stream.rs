//! One queue's in-order SYCL queue, with its memory and its events.

use crate::gpu::Gpu;
use crate::shim::Handle;
use mathmux_api::{Accelerator, Fence, Result, Transfer};
use mathmux_kernels::pool::{Heap, Pool};
use std::any::Any;
use std::ffi::c_void;
use std::ptr::{self, null_mut};
use std::sync::Arc;

/// A queue of the shim's, which is destroyed with this.
pub struct RawQueue {
    pub gpu: &'static Gpu,
    handle: usize,
}

impl RawQueue {
    #[inline]
    pub fn handle(&self) -> Handle {
        self.handle as Handle
    }
}

// SAFETY: the shim aligns its blocks to 64 bytes. It reports a failure only after waiting, unless the
// device is lost, which then runs nothing more.
unsafe impl Heap for RawQueue {
    fn total_bytes(&self) -> usize {
        self.gpu.hardware.memory
    }

    fn largest_block(&self) -> usize {
        self.gpu.hardware.largest_allocation
    }

    fn check_process(&self) -> Result<()> {
        self.gpu.shim.check_process()
    }

    fn allocate_block(&self, bytes: usize) -> Result<*mut u8> {
        let mut block = null_mut();
        // SAFETY: the queue is live, and the call only writes the pointer.
        self.gpu.call(|shim| unsafe { (shim.api.allocate)(self.handle(), &mut block, bytes) })?;
        Ok(block)
    }

    unsafe fn free_block(&self, block: *mut u8) {
        // SAFETY: all queues of a device have one context, which gave the block. No work uses it.
        let _ = self.gpu.call(|shim| unsafe { (shim.api.free)(self.handle(), block) });
    }

    fn sync(&self) -> Result<()> {
        self.gpu.shim.check_process()?;
        // Also on a lost device, because copies and oneMKL's host tasks may still be running.
        // SAFETY: the queue is live.
        let status = unsafe { (self.gpu.shim.api.queue_sync)(self.handle()) };
        self.gpu.call(|_| status)
    }
}

impl Drop for RawQueue {
    fn drop(&mut self) {
        if self.check_process().is_ok() {
            let _ = self.sync();
            // SAFETY: this is the queue's last use.
            unsafe { (self.gpu.shim.api.queue_destroy)(self.handle()) }
        }
    }
}

/// An in-order stream of work on one device.
pub struct Stream {
    pub gpu: &'static Gpu,
    pub queue: Arc<Pool<RawQueue>>,
}

impl Stream {
    pub fn new(gpu: &'static Gpu) -> Result<Stream> {
        let (mut handle, device) = (null_mut(), gpu.hardware.device as Handle);
        // SAFETY: the device is never freed, and the call only writes the handle.
        gpu.call(|shim| unsafe { (shim.api.queue_create)(&mut handle, device) })?;
        Ok(Stream { gpu, queue: Pool::new(RawQueue { gpu, handle: handle as usize }, &gpu.pools) })
    }
}

// SAFETY: all work goes to one in-order queue. The pool hands a block out again only behind its last
// use, and all queues of a device share its platform's context.
unsafe impl Accelerator for Stream {
    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        self.queue.allocate(bytes)
    }

    unsafe fn free(&self, memory: *mut u8, bytes: usize) {
        // SAFETY: the block is from a pool of this device, and no other queue has work on it.
        unsafe { self.queue.free(memory, bytes) }
    }

    unsafe fn zero(&self, memory: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the range is writable memory of this device, and the queue is live.
        self.gpu.call(|shim| unsafe { (shim.api.zero)(self.queue.handle(), memory, bytes) })
    }

    unsafe fn transfer(
        &self,
        Transfer { source, target, width, height, .. }: Transfer,
    ) -> Result<()> {
        assert_eq!(height, 1, "no pitch is small enough for several runs");
        // SAFETY: both sides are valid until the next wait.
        self.gpu.call(|shim| unsafe { (shim.api.copy)(self.queue.handle(), target, source, width) })
    }

    /// SYCL's pitched copy can need a kernel from its headers, which only a SYCL compiler builds.
    fn largest_pitch(&self) -> usize {
        0
    }

    fn sync(&self) -> Result<()> {
        self.queue.sync()
    }

    fn fence(&self) -> Result<Arc<dyn Fence>> {
        let mut handle = null_mut();
        // SAFETY: the queue is live, and the call only writes the handle.
        let outcome = self
            .gpu
            .call(|shim| unsafe { (shim.api.event_record)(self.queue.handle(), &mut handle) });
        let event = Event { queue: self.queue.clone(), handle: handle as usize };
        outcome.map(|()| Arc::new(event) as _)
    }

    fn wait_for(&self, fence: &dyn Fence) -> Result<()> {
        let Some(event) = (fence as &dyn Any).downcast_ref::<Event>() else { return fence.wait() };
        // SAFETY: both handles are live.
        self.gpu.call(|shim| unsafe { (shim.api.queue_wait)(self.queue.handle(), event.handle()) })
    }

    fn shares_memory_with(&self, other: &dyn Accelerator) -> bool {
        let other = (other as &dyn Any).downcast_ref::<Stream>();
        other.is_some_and(|other| ptr::eq(other.gpu, self.gpu))
    }

    fn raw_stream(&self) -> *mut c_void {
        // SAFETY: the queue is live, and the call only takes the address of a part of it.
        unsafe { (self.gpu.shim.api.queue_native)(self.queue.handle()) }
    }
}

/// A point in a queue. It keeps the queue, to which SYCL reports the failures of the work before it.
struct Event {
    queue: Arc<Pool<RawQueue>>,
    handle: usize,
}

impl Event {
    fn handle(&self) -> Handle {
        self.handle as Handle
    }
}

// SAFETY: the event is a barrier's, which SYCL completes only after the work that its queue had before it.
unsafe impl Fence for Event {
    fn wait(&self) -> Result<()> {
        // SAFETY: both handles are live.
        self.queue
            .gpu
            .call(|shim| unsafe { (shim.api.event_sync)(self.queue.handle(), self.handle()) })
    }

    fn is_passed(&self) -> Result<bool> {
        let (gpu, queue, mut is_passed) = (self.queue.gpu, self.queue.handle(), false);
        // SAFETY: both handles are live, and the call only writes the flag.
        gpu.call(|shim| unsafe { (shim.api.event_query)(queue, self.handle(), &mut is_passed) })?;
        Ok(is_passed)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if self.queue.check_process().is_ok() {
            // SAFETY: the handle is null or live, and SYCL keeps the event for the queues that await it.
            unsafe { (self.queue.gpu.shim.api.event_destroy)(self.handle()) }
        }
    }
}
