//! Sharing device memory and streams with cudarc, with no copy and no wait on the host.
//!
//! Each function fences before and after its closure: the side that receives waits, on the device,
//! for the other's work so far, and afterwards it is the other way round. They nest, for several
//! operands at once. The example `own_kernel` shows them all.
//!
//! ```no_run
//! use mathmux::{Queue, blas};
//!
//! let q = Queue::open("cuda")?;
//! let stream = mathmux::cudarc::context(&q)?.default_stream();
//! let mut theirs = stream.clone_htod(&[1.0_f32, 2.0])?;
//! mathmux::cudarc::borrow_mut(&q, &mut theirs, |x| blas::scal(&q, 10.0, x))??;
//! assert_eq!(stream.clone_dtoh(&theirs)?, [10.0, 20.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Errors
//!
//! [`WrongQueue`](crate::ErrorKind::WrongQueue) unless the queue and cudarc's stream or slice are on
//! one NVIDIA GPU, in the primary context that `CudaContext::new` gives. A closure's own result is
//! handed through inside the `Ok`.

use crate::{Element, Queue, Result, VecMut, VecRef};
use ::cudarc::driver::{CudaContext, CudaSlice, CudaStream, CudaView, CudaViewMut};
use ::cudarc::driver::{DevicePtr, DevicePtrMut, DriverError};
use ::cudarc::driver::{UnifiedSlice, UnifiedView, UnifiedViewMut};
use mathmux_api::{BorrowKind, Operand, RawOperand, RawView, ensure, error};
use std::sync::Arc;

fn failed(cause: DriverError) -> crate::Error {
    error!(Backend, "cudarc: {cause}")
}

/// cudarc's context for the queue's device.
pub fn context(q: &Queue) -> Result<Arc<CudaContext>> {
    // The device is checked first, because cudarc panics where there is no driver.
    q.entry_point("cudarc::context", || CudaContext::new(ordinal(q)?).map_err(failed))
}

fn ordinal(q: &Queue) -> Result<usize> {
    let ordinal = q.device().selector.strip_prefix("cuda:").and_then(|index| index.parse().ok());
    ordinal.ok_or_else(|| error!(WrongQueue, "cudarc needs a queue on an NVIDIA GPU"))
}

/// Makes one stream wait for another. Should that fail, the host waits, since memory depends on it.
fn follow(later: &CudaStream, earlier: &CudaStream) -> Result<()> {
    later.join(earlier).or_else(|_| earlier.synchronize()).map_err(failed)
}

/// Runs `body` between two fences. The second is set also if it panics.
fn fenced<R>(
    q: &Queue,
    name: &'static str,
    stream: &CudaStream,
    is_ours: bool,
    body: impl FnOnce() -> R,
) -> Result<R> {
    q.entry_point(name, || {
        let (context, device) = (stream.context(), ordinal(q)?);
        ensure!(
            context.is_primary() && context.ordinal() == device,
            WrongQueue,
            "cudarc's context is not the primary one of GPU {device}"
        );
        let raw = q.raw_stream().ok_or_else(|| error!(WrongQueue, "the queue has no stream"))?;
        // SAFETY: the stream is of that context, and the queue outlives this wrapper.
        let ours = unsafe { context.wrap_borrowed_stream(raw.cast()) };
        let (working, waiting) = if is_ours { (&*ours, stream) } else { (stream, &*ours) };
        follow(working, waiting)?;
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(body));
        let fence = follow(waiting, working);
        let result = outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        fence.map(|()| result)
    })
}

/// Runs work that `body` submits to a cudarc stream after the queue's so far, and before its next.
pub fn in_order<R>(q: &Queue, stream: &CudaStream, body: impl FnOnce() -> R) -> Result<R> {
    fenced(q, "cudarc::in_order", stream, false, body)
}

/// The queue's own stream, for cudarc to launch on with no fence at all.
///
/// # Safety
/// The queue outlives the stream, its clones, and all that is allocated on it.
pub unsafe fn stream(q: &Queue) -> Result<Arc<CudaStream>> {
    let (context, raw) = (context(q)?, q.raw_stream().unwrap_or_default());
    // SAFETY: the stream is of that context, and the caller vouches for its life.
    Ok(unsafe { context.wrap_borrowed_stream(raw.cast()) })
}

/// # Safety
/// It is a cudarc slice that is borrowed as `B` is, and is used only if it is on the queue's GPU.
unsafe fn on_device<T: Element, B: BorrowKind>(
    q: &Queue,
    address: u64,
    len: usize,
) -> Result<Operand<T, B>> {
    ensure!(
        address.is_multiple_of(size_of::<T>() as u64),
        InvalidArgument,
        "the slice is not aligned to the size of {}",
        T::TYPE
    );
    let view = RawView::dense(address as *mut u8, T::TYPE, [len, 1, 1], true);
    // SAFETY: a slice's elements are distinct, and these are borrowed and on the queue's device.
    Ok(unsafe { Operand::from_raw(RawOperand::new(view), q.id()) })
}

/// One of cudarc's own slices or views, of device or of unified memory.
///
/// The trait is sealed. cudarc's `DevicePtr` is not, and safe code could implement it with any
/// address and length. So a function that is generic over slices asks for this trait:
///
/// ```
/// use mathmux::{Queue, Result, cudarc::{Slice, borrow}};
///
/// fn len(q: &Queue, slice: &impl Slice<f32>) -> Result<usize> {
///     borrow(q, slice, |x| x.len())
/// }
/// fn of_a_slice(q: &Queue, slice: &cudarc::driver::CudaSlice<f32>) -> Result<usize> {
///     Ok(len(q, slice)? + len(q, &slice.as_view())?)
/// }
/// ```
///
/// Any other implementation of `DevicePtr` is refused:
///
/// ```compile_fail,E0277
/// use mathmux::{Queue, Result, cudarc::borrow};
///
/// fn len(q: &Queue, slice: &impl cudarc::driver::DevicePtr<f32>) -> Result<usize> {
///     borrow(q, slice, |x| x.len())
/// }
/// ```
pub trait Slice<T>: DevicePtr<T> + sealed::Sealed<T> {}

impl<T, S: DevicePtr<T> + sealed::Sealed<T>> Slice<T> for S {}

mod sealed {
    use super::{CudaSlice, CudaView, CudaViewMut, UnifiedSlice, UnifiedView, UnifiedViewMut};

    /// It names the element type, because another crate may implement `DevicePtr<Its>` for any slice.
    pub trait Sealed<T> {}

    impl<T> Sealed<T> for CudaSlice<T> {}
    impl<T> Sealed<T> for CudaView<'_, T> {}
    impl<T> Sealed<T> for CudaViewMut<'_, T> {}
    impl<T> Sealed<T> for UnifiedSlice<T> {}
    impl<T> Sealed<T> for UnifiedView<'_, T> {}
    impl<T> Sealed<T> for UnifiedViewMut<'_, T> {}
}

/// Lets `body` read a cudarc slice or view on the queue. [`MatRef::col_major`](crate::MatRef::col_major)
/// and its kin give it a shape.
pub fn borrow<T: Element, R>(
    q: &Queue,
    slice: &impl Slice<T>,
    body: impl FnOnce(VecRef<'_, T>) -> R,
) -> Result<R> {
    // cudarc orders the slice's own stream after its uses on others.
    let (stream, len) = (slice.stream(), slice.len());
    let (address, _recorded_last) = slice.device_ptr(stream);
    // SAFETY: the body cannot keep the view, and runs only if the slice is on the queue's GPU.
    let view = VecRef::new(unsafe { on_device(q, address, len)? });
    fenced(q, "cudarc::borrow", stream, true, || body(view))
}

/// Lets `body` read and write a cudarc slice or view on the queue.
pub fn borrow_mut<T: Element, R>(
    q: &Queue,
    slice: &mut (impl Slice<T> + DevicePtrMut<T>),
    body: impl FnOnce(VecMut<'_, T>) -> R,
) -> Result<R> {
    let (stream, len) = (slice.stream().clone(), slice.len());
    let (address, _recorded_last) = slice.device_ptr_mut(&stream);
    // SAFETY: as in `borrow`, and the slice is borrowed exclusively.
    let view = VecMut::new(unsafe { on_device(q, address, len)? });
    fenced(q, "cudarc::borrow_mut", &stream, true, || body(view))
}

/// A slice that cudarc must not free.
struct Lent<T>(Option<CudaSlice<T>>);

impl<T> Drop for Lent<T> {
    fn drop(&mut self) {
        // This also makes the slice's stream wait for its uses on others.
        self.0.take().map(CudaSlice::leak);
    }
}

/// # Safety
/// `body` writes through the slice only if the operand is an output.
unsafe fn with_slice<T: Element, R>(
    q: &Queue,
    name: &'static str,
    stream: &Arc<CudaStream>,
    operand: Operand<T, impl BorrowKind>,
    body: impl FnOnce(&mut CudaSlice<T>) -> R,
) -> Result<R> {
    let view = q.entry_point(name, || {
        let view = q.accept("view", operand)?;
        ensure!(view.on_device, WrongQueue, "`view` is in host memory");
        ensure!(
            view.is_dense() && !view.conj,
            InvalidArgument,
            "`view` has gaps, is not column-major, or is conjugated"
        );
        Ok(view)
    })?;
    fenced(q, name, stream, false, || {
        // SAFETY: the elements are borrowed, follow one another on this device, and are not freed.
        let slice = unsafe { stream.upgrade_device_ptr(view.origin as u64, view.len()) };
        body(Lent(None).0.insert(slice))
    })
}

/// Lets `body` read the queue's memory on a cudarc stream, column by column.
///
/// # Errors
/// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless the elements follow one another.
pub fn lend<'a, T: Element, R>(
    q: &Queue,
    stream: &Arc<CudaStream>,
    view: impl Into<crate::BatchRef<'a, T>>,
    body: impl FnOnce(&CudaView<'_, T>) -> R,
) -> Result<R> {
    let view = view.into().input();
    // SAFETY: the body gets a read-only view of the slice.
    unsafe { with_slice(q, "cudarc::lend", stream, view, |slice| body(&slice.as_view())) }
}

/// Lets `body` read and write the queue's memory on a cudarc stream, column by column.
///
/// # Errors
/// As for [`lend`].
pub fn lend_mut<'a, T: Element, R>(
    q: &Queue,
    stream: &Arc<CudaStream>,
    view: impl Into<crate::BatchMut<'a, T>>,
    body: impl FnOnce(&mut CudaViewMut<'_, T>) -> R,
) -> Result<R> {
    let view = view.into().output();
    // SAFETY: the operand is an output.
    unsafe {
        with_slice(q, "cudarc::lend_mut", stream, view, |slice| body(&mut slice.as_view_mut()))
    }
}
