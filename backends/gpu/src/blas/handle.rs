//! A stream's BLAS handle.

use crate::gpu::Gpu;
use crate::status::Status;
use crate::vendor::Handle;
use mathmux_api::Result;
use mathmux_loader::functions;
use std::ffi::c_int;
use std::ptr::null_mut;

functions! {
    pub(crate) struct HandleFunctions {
        create(*mut Handle) -> Status;
        destroy(Handle) -> Status;
        set_stream(Handle, Handle) -> Status;
        set_pointer_mode(Handle, c_int) -> Status;
        set_mode(Handle, c_int) -> Status;
    }
}

/// Where a routine finds its scalars and leaves its result. Both vendors use these values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scalars {
    OnHost = 0,
    OnDevice = 1,
}

/// A BLAS handle on one stream. Use it and drop it with its device current.
pub(crate) struct BlasHandle {
    gpu: &'static Gpu,
    handle: usize,
    scalars: Scalars,
}

impl BlasHandle {
    /// # Safety
    /// The stream is this device's, and outlives the handle.
    pub unsafe fn new(gpu: &'static Gpu, stream: Handle, tf32: bool) -> Result<BlasHandle> {
        let (api, blas) = (&gpu.blas, &gpu.vendor.blas);
        let mut handle = null_mut();
        // SAFETY: the handle is used only once it has been made, and the stream outlives it.
        unsafe {
            blas.codes.check((api.create)(&mut handle))?;
            let made = BlasHandle { gpu, handle: handle as usize, scalars: Scalars::OnHost };
            blas.codes.check((api.set_stream)(handle, stream))?;
            blas.codes
                .check((api.set_mode)(handle, if tf32 { blas.tf32_mode } else { blas.mode }))?;
            Ok(made)
        }
    }

    /// The handle, set to look for scalars there.
    #[inline]
    pub fn get(&mut self, scalars: Scalars) -> Result<Handle> {
        let handle = self.handle as Handle;
        if scalars != self.scalars {
            // SAFETY: the handle is live.
            let status = unsafe { (self.gpu.blas.set_pointer_mode)(handle, scalars as c_int) };
            self.gpu.vendor.blas.codes.check(status)?;
            self.scalars = scalars;
        }
        Ok(handle)
    }
}

impl Drop for BlasHandle {
    fn drop(&mut self) {
        // SAFETY: this is the handle's last use.
        unsafe { (self.gpu.blas.destroy)(self.handle as Handle) };
    }
}
