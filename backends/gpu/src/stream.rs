//! One queue's stream, with its memory and its library handles.

use crate::blas::handle::BlasHandle;
use crate::event::Event;
use crate::gpu::Gpu;
use crate::memory::RawStream;
use mathmux_api::{Accelerator, Direction, Error, Fence, Result, Transfer, error};
use mathmux_kernels::pool::{Heap, Pool};
use std::any::Any;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::{Arc, Mutex, PoisonError};

/// An in-order stream on one GPU.
pub struct Stream {
    pub(crate) gpu: &'static Gpu,
    pub(crate) pool: Arc<Pool<RawStream>>,
    handles: ManuallyDrop<Mutex<Handles>>,
}

/// What only one routine at a time may use. Dropped with the device current.
pub(crate) struct Handles {
    /// The solver's own handle, if it has one. It is made on first use.
    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
    pub solver: Option<Box<dyn Any + Send>>,
    /// The same for the sparse library.
    #[cfg_attr(not(feature = "sparse"), allow(dead_code))]
    pub sparse: Option<Box<dyn Any + Send>>,
    pub blas: BlasHandle,
}

impl Stream {
    pub(crate) fn new(gpu: &'static Gpu, tf32: bool) -> Result<Stream> {
        let _current = gpu.enter()?;
        let pool = Pool::new(RawStream::new(gpu)?, &gpu.pools);
        // SAFETY: a `Stream` drops its handles before its pool.
        let blas = unsafe { BlasHandle::new(gpu, pool.stream(), tf32) };
        let blas = blas.map_err(|failure| diagnosed(gpu, &pool, failure))?;
        let handles = Handles { solver: None, sparse: None, blas };
        Ok(Stream { gpu, pool, handles: ManuallyDrop::new(Mutex::new(handles)) })
    }

    /// Hands a transfer to the driver.
    ///
    /// # Safety
    /// As for [`Accelerator::transfer`].
    pub(crate) unsafe fn submit(&self, transfer: Transfer) -> Result<()> {
        let Transfer { source, target, width, .. } = transfer;
        let stream = self.pool.stream();
        // SAFETY: both sides are valid until the next wait, and lie where the direction says.
        self.gpu.call(|api| unsafe {
            let copy = match transfer.direction {
                _ if transfer.height > 1 => {
                    return self.gpu.runtime.driver.transfer_runs(&transfer, stream);
                }
                Direction::Upload => api.upload,
                Direction::Download => api.download,
                Direction::Within => api.copy,
            };
            copy(target.cast(), source.cast(), width, stream)
        })
    }

    /// Runs a routine with the device current and the queue's lock held.
    #[inline]
    pub(crate) fn with_handles<R>(
        &self,
        routine: impl FnOnce(&mut Handles) -> Result<R>,
    ) -> Result<R> {
        let _current = self.gpu.enter()?;
        let outcome = routine(&mut self.handles.lock().unwrap_or_else(PoisonError::into_inner));
        outcome.map_err(|failure| diagnosed(self.gpu, &self.pool, failure))
    }
}

/// A math library's failure, marked if the device is lost. The library only says that its routine
/// failed, so the runtime is asked. The device is current.
#[cold]
fn diagnosed(gpu: &Gpu, pool: &RawStream, failure: Error) -> Error {
    let Some(status) = failure.vendor_status().filter(|_| !failure.is_device_lost()) else {
        return failure;
    };
    gpu.runtime.driver.clear_last_error();
    match pool.sync() {
        Err(cause) if cause.is_device_lost() => {
            error::with_vendor_status(status, error::within(failure, cause))
        }
        _ => failure,
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if let Ok(_current) = self.gpu.enter() {
            let _ = self.sync();
            // SAFETY: this is the last use of the handles.
            unsafe { ManuallyDrop::drop(&mut self.handles) }
        }
    }
}

// SAFETY: all work goes to one of the runtime's streams, which keeps its order, and a stream that fails
// to synchronize has stopped. The pool hands a block out again only behind its last use, and all
// streams of a `Gpu` share one context.
unsafe impl Accelerator for Stream {
    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        self.pool.allocate(bytes)
    }

    unsafe fn free(&self, memory: *mut u8, bytes: usize) {
        // SAFETY: the block is from a pool of this device, and no other stream has work on it.
        unsafe { self.pool.free(memory, bytes) }
    }

    unsafe fn zero(&self, memory: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the range is writable memory of this device, and the stream is live.
        self.gpu.call(|api| unsafe { (api.set_bytes)(memory.cast(), 0, bytes, self.pool.stream()) })
    }

    unsafe fn transfer(&self, transfer: Transfer) -> Result<()> {
        // SAFETY: both sides are valid until the next wait, by which either way has done with them.
        unsafe { self.pipeline(transfer).unwrap_or_else(|| self.submit(transfer)) }
    }

    fn sync(&self) -> Result<()> {
        self.pool.sync()
    }

    fn fence(&self) -> Result<Arc<dyn Fence>> {
        Ok(Arc::new(Event::record(self)?))
    }

    fn wait_for(&self, fence: &dyn Fence) -> Result<()> {
        match (fence as &dyn Any).downcast_ref::<Event>() {
            Some(event) if ptr::eq(event.gpu.runtime, self.gpu.runtime) => {
                // SAFETY: both handles are live, and of one runtime.
                self.gpu
                    .call(|api| unsafe { (api.stream_wait)(self.pool.stream(), event.handle(), 0) })
            }
            _ => fence.wait(),
        }
    }

    fn shares_memory_with(&self, other: &dyn Accelerator) -> bool {
        let other = (other as &dyn Any).downcast_ref::<Stream>();
        other.is_some_and(|other| ptr::eq(other.gpu, self.gpu))
    }

    fn raw_stream(&self) -> *mut c_void {
        self.pool.stream()
    }
}
