//! One queue's stream, with its memory and its library handles.

use crate::blas::handle::BlasHandle;
use crate::event::Event;
use crate::gpu::Gpu;
use crate::memory::Pool;
use crate::runtime::STREAM_NON_BLOCKING;
use mathmux_api::{Accelerator, Batched, Call, Direction, Element, Error, Fence, Key};
use mathmux_api::{BoundEntry, Operand, Result, Size, Transfer, error};
use std::any::Any;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr::{self, null_mut};
use std::sync::{Arc, Mutex, PoisonError};

/// An in-order stream on one GPU.
pub struct Stream {
    pub(crate) gpu: &'static Gpu,
    pub(crate) pool: Arc<Pool>,
    handles: ManuallyDrop<Mutex<Handles>>,
}

/// What only one routine at a time may use. Dropped with the device current.
pub(crate) struct Handles {
    /// The solver's own handle, if it has one. It is made on first use.
    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
    pub solver: Option<Box<dyn Any + Send>>,
    pub blas: BlasHandle,
}

impl Stream {
    pub(crate) fn new(gpu: &'static Gpu, tf32: bool) -> Result<Stream> {
        let _current = gpu.enter()?;
        let mut stream = null_mut();
        // SAFETY: the call only writes the handle.
        gpu.call(|api| unsafe { (api.stream_create)(&mut stream, STREAM_NON_BLOCKING) })?;
        let pool = Pool::new(gpu, stream);
        let blas = BlasHandle::new(gpu, stream, tf32).map_err(|e| diagnosed(gpu, &pool, e))?;
        let handles = Handles { solver: None, blas };
        Ok(Stream { gpu, pool, handles: ManuallyDrop::new(Mutex::new(handles)) })
    }

    /// Hands a transfer to the driver.
    ///
    /// # Safety
    /// As for [`Accelerator::transfer`].
    pub(crate) unsafe fn submit(&self, transfer: Transfer) -> Result<()> {
        let Transfer { source, target, width, .. } = transfer;
        let stream = self.pool.stream();
        // SAFETY: the caller vouches for both sides.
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
fn diagnosed(gpu: &Gpu, pool: &Pool, failure: Error) -> Error {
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

/// The steps of a longer routine.
impl Stream {
    /// Whether the device has an entry for this call.
    pub(crate) fn can_run(&self, key: Key) -> bool {
        self.gpu.table.find(self, key, Size::of_one(1)).is_some()
    }

    /// Runs a call, as a batch if its operands have several matrices.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    pub(crate) unsafe fn run_on_each<C: Call>(&self, call: C) -> Result<()> {
        let batch = Batched(call);
        // SAFETY: the caller vouches for every matrix of the operands.
        unsafe { if batch.count() == 1 { self.run(call) } else { self.run(batch) } }
    }

    /// # Safety
    /// The call is valid, and its operands are device memory in their declared forms. Their strides
    /// fit 32 bits if their sizes do.
    pub(crate) unsafe fn run<C: Call>(&self, call: C) -> Result<()> {
        let bound = self.find(C::KEY, call.size())?;
        // SAFETY: the entry was found for this call, which is valid and needs no staging.
        unsafe { bound.run(&call, call.size()) }
    }

    fn find(&self, key: Key, size: Size) -> Result<BoundEntry<'_>> {
        let missing = || error!(Unsupported, "the device has no {} of {}", key.routine, key.types);
        self.gpu.table.find(self, key, size).ok_or_else(missing)
    }

    /// The first element, once the work so far is done.
    ///
    /// # Safety
    /// `source` is not empty, and in the device's memory.
    pub(crate) unsafe fn read<T: Element>(&self, source: Operand<T>) -> Result<T> {
        let mut value = T::default();
        let download = Transfer::run(
            Direction::Download,
            source.origin,
            (&raw mut value).cast(),
            size_of::<T>(),
        );
        // SAFETY: the caller vouches for the source, and `value` outlives the wait.
        unsafe { self.transfer(download) }.and(self.sync()).map(|()| value)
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
        // SAFETY: the caller vouches for the range.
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
        Ok(Arc::new(Event::record(self.gpu, self.pool.stream())?))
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
