//! What cuFFT and rocFFT share: work areas from the queue's pool, and the copies that their rules call for.

use crate::Stream;
use mathmux_api::fft::{Dft, DftPlan};
use mathmux_api::{Accelerator, Direction, Provider, RawView, Result, Route, Transfer};
use mathmux_kernels::Scratch;
use std::sync::Arc;

/// A vendor's plan on one stream. Its methods run with the device current and the queue's lock held.
pub(crate) trait VendorPlan: Send + Sync + 'static {
    /// Whether a transform that is not in place leaves its input as it was. None does to a real signal.
    const KEEPS_INPUT: bool;

    /// The size of its work area.
    fn work_bytes(&self) -> usize;

    /// Submits the transform.
    ///
    /// # Safety
    /// They are the plan's arrays and a work area of its size, all on the device and aligned as complex numbers.
    unsafe fn execute(&self, x: *mut u8, y: *mut u8, work: *mut u8) -> Result<()>;

    /// Submits what the library leaves undone.
    ///
    /// # Safety
    /// `y` is the plan's output. The queue's lock is not held.
    unsafe fn finish(&self, _stream: &Stream, _y: RawView) -> Result<()> {
        Ok(())
    }

    /// Frees all that the library has made for it.
    ///
    /// # Safety
    /// This is its last use, and the stream has no work of it left.
    unsafe fn destroy(&self);
}

/// A vendor's plan, which it frees after the stream's work.
pub(crate) struct Transform<P: VendorPlan> {
    stream: Arc<Stream>,
    plan: P,
}

impl<P: VendorPlan> Transform<P> {
    /// The prepared object of a plan that `make` fills in. One that fails halfway is destroyed.
    pub fn prepare(
        stream: &Arc<Stream>,
        dft: Dft,
        plan: P,
        make: impl FnOnce(&mut P) -> Result<()>,
    ) -> Result<Provider> {
        let mut transform = Transform { stream: stream.clone(), plan };
        stream.with_handles(|_| make(&mut transform.plan))?;
        Ok(dft.prepared(Route::Vendor, transform))
    }
}

impl<P: VendorPlan> DftPlan for Transform<P> {
    unsafe fn run(&self, x: RawView, y: RawView, may_spend: bool) -> Result<()> {
        let stream = &*self.stream;
        let bytes = |view: RawView| view.len() * view.ty.size();
        let room_unless = |suits: bool, view: RawView| {
            // The libraries take real numbers in pairs.
            let is_aligned = view.origin.addr().is_multiple_of(2 * view.ty.size());
            (!(suits && is_aligned)).then(|| Scratch::new(stream, bytes(view))).transpose()
        };
        let x_room = room_unless(may_spend || P::KEEPS_INPUT, x)?;
        let y_room = if x.origin == y.origin { None } else { room_unless(true, y)? };
        let work = Scratch::new(stream, self.plan.work_bytes())?;
        let from = x_room.as_ref().map_or(x.origin, Scratch::ptr);
        let to = if x.origin == y.origin {
            from
        } else {
            y_room.as_ref().map_or(y.origin, Scratch::ptr)
        };
        let copy = |source: *mut u8, target: *mut u8, bytes| match source == target {
            true => Ok(()),
            // SAFETY: one is an array of this size on the device, and the other its stand-in.
            false => unsafe {
                stream.transfer(Transfer::run(Direction::Within, source, target, bytes))
            },
        };
        copy(x.origin, from, bytes(x))?;
        // SAFETY: they are the plan's arrays or their stand-ins, which are aligned.
        stream.with_handles(|_| unsafe { self.plan.execute(from, to, work.ptr()) })?;
        copy(to, y.origin, bytes(y))?;
        // SAFETY: it is the plan's output.
        unsafe { self.plan.finish(stream, y) }
    }
}

impl<P: VendorPlan> Drop for Transform<P> {
    fn drop(&mut self) {
        let _ = self.stream.sync();
        let _ = self.stream.with_handles(|_| {
            // SAFETY: nobody else has the plan, and the stream is done or has stopped.
            unsafe { self.plan.destroy() };
            Ok(())
        });
    }
}
