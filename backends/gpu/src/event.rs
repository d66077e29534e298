//! A point in a stream.

use crate::gpu::Gpu;
use crate::runtime::{EVENT_DISABLE_TIMING, NOT_READY};
use crate::vendor::Handle;
use mathmux_api::{Fence, Result};
use std::ptr::null_mut;

pub(crate) struct Event {
    pub gpu: &'static Gpu,
    handle: usize,
}

impl Event {
    /// Marks the work that a live stream of this device has been given so far.
    pub fn record(gpu: &'static Gpu, stream: Handle) -> Result<Event> {
        let mut handle = null_mut();
        // SAFETY: the call only writes the handle.
        gpu.call(|api| unsafe { (api.event_create)(&mut handle, EVENT_DISABLE_TIMING) })?;
        let event = Event { gpu, handle: handle as usize };
        // SAFETY: both handles are live.
        gpu.call(|api| unsafe { (api.event_record)(handle, stream) })?;
        Ok(event)
    }

    pub fn handle(&self) -> Handle {
        self.handle as Handle
    }
}

// SAFETY: the runtime completes an event only after the work that its stream had before it.
unsafe impl Fence for Event {
    fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        self.gpu.call(|api| unsafe { (api.event_sync)(self.handle()) })
    }

    fn is_passed(&self) -> Result<bool> {
        let _current = self.gpu.enter()?;
        // SAFETY: the event is live.
        match unsafe { (self.gpu.runtime.api.event_query)(self.handle()) } {
            NOT_READY => Ok(false),
            status => self.gpu.runtime.check(status).map(|()| true),
        }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is live, and the runtime keeps it for the streams that await it.
        let _ = self.gpu.call(|api| unsafe { (api.event_destroy)(self.handle()) });
    }
}
