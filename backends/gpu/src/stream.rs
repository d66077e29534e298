//! One queue's stream, with its memory and its library handles.

use crate::blas::BlasHandle;
use crate::event::Event;
use crate::gpu::Gpu;
use crate::memory::{Pool, Scratch};
use crate::runtime::STREAM_NON_BLOCKING;
use mathmux_api::{Accelerator, Direction, Element, Fence, Operand, Result, Transfer};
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
        let handles = Handles { solver: None, blas: BlasHandle::new(gpu, stream, tf32)? };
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
        routine(&mut self.handles.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Copies that need no kernel. Each is `unsafe` because it trusts its operands to be column-major
/// matrices in the device's memory.
impl Stream {
    #[inline(never)]
    pub(crate) unsafe fn copy_matrix<T: Element>(
        &self,
        source: Operand<T>,
        target: Operand<T>,
    ) -> Result<()> {
        let [source_pitch, target_pitch] =
            [source, target].map(|matrix| matrix.ld() * size_of::<T>());
        let height =
            if source_pitch.max(target_pitch) <= Transfer::MAX_PITCH { source.cols() } else { 1 };
        (0..source.cols()).step_by(height).try_for_each(|j| {
            let run = Transfer::run(
                Direction::Within,
                source.col(j).origin,
                target.col(j).origin,
                source.rows() * size_of::<T>(),
            );
            // SAFETY: passed on from the caller.
            unsafe { self.transfer(Transfer { source_pitch, target_pitch, height, ..run }) }
        })
    }

    #[inline(never)]
    pub(crate) unsafe fn copy_of<T: Element>(
        &self,
        source: Operand<T>,
    ) -> Result<(Scratch<'_>, Operand<T>)> {
        let (memory, copy) = self.pool.matrices(source.shape)?;
        // SAFETY: the caller vouches for the source, and the copy is new.
        unsafe { self.copy_matrix(source, copy) }.map(|()| (memory, copy))
    }

    /// The first element, once the work so far is done.
    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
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

impl Accelerator for Stream {
    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        self.pool.allocate(bytes)
    }

    unsafe fn free(&self, memory: *mut u8, bytes: usize) {
        // SAFETY: passed on from the caller.
        unsafe { self.pool.free(memory, bytes) }
    }

    unsafe fn zero(&self, memory: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        self.gpu.call(|api| unsafe { (api.set_bytes)(memory.cast(), 0, bytes, self.pool.stream()) })
    }

    unsafe fn transfer(&self, transfer: Transfer) -> Result<()> {
        // SAFETY: passed on from the caller.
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
