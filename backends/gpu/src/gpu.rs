//! One device, and what all its streams share.

use crate::blas::handle::HandleFunctions;
use crate::compiler::Compiler;
use crate::memory::RawStream;
use crate::pinned::Buffers;
use crate::runtime::{Context, Hardware, Runtime};
use crate::status::Status;
use crate::{Stream, Vendor};
use mathmux_api::device::Device;
use mathmux_api::{Result, Table};
use mathmux_kernels::Modules;
use mathmux_kernels::pool::Pools;
use std::sync::OnceLock;

pub(crate) struct Gpu {
    pub vendor: &'static Vendor,
    pub runtime: &'static Runtime,
    pub hardware: Hardware,
    pub device: Device,
    pub blas: HandleFunctions,
    pub compiler: Option<Compiler>,
    pub modules: Modules,
    pub pools: Pools<RawStream>,
    pub pinned: Buffers,
    pub table: Table<Stream>,
    context: OnceLock<Context>,
}

/// While this lives, the device is the thread's current one. The user's comes back afterwards.
pub(crate) struct Current {
    runtime: &'static Runtime,
    previous: Option<Context>,
}

impl Gpu {
    pub fn new(
        vendor: &'static Vendor,
        runtime: &'static Runtime,
        hardware: Hardware,
        device: Device,
        blas: HandleFunctions,
        compiler: Option<Compiler>,
        table: Table<Stream>,
    ) -> Gpu {
        Gpu {
            vendor,
            runtime,
            hardware,
            device,
            blas,
            compiler,
            modules: Modules::default(),
            pools: Pools::default(),
            pinned: Buffers::default(),
            table,
            context: OnceLock::new(),
        }
    }

    /// Makes the device current. Call it before taking a lock, which a fork may have left held.
    #[inline]
    pub fn enter(&self) -> Result<Current> {
        let runtime = self.runtime;
        runtime.check_process()?;
        let failure = |status| runtime.failure(status);
        let context = match self.context.get() {
            Some(&context) => context,
            None => {
                let context = runtime.driver.context(self.hardware.device).map_err(failure)?;
                *self.context.get_or_init(|| context)
            }
        };
        // SAFETY: the driver gave this context, and it is never released.
        let previous = unsafe { runtime.driver.switch(context) }.map_err(failure)?;
        Ok(Current { runtime, previous })
    }

    /// Runs one of the runtime's functions on this device.
    #[inline]
    pub fn call(&self, call: impl FnOnce(&crate::runtime::Functions) -> Status) -> Result<()> {
        let _current = self.enter()?;
        self.runtime.check(call(&self.runtime.api))
    }
}

impl Drop for Current {
    #[inline]
    fn drop(&mut self) {
        if let Some(previous) = self.previous {
            // SAFETY: it was current on this thread before mathmux's call.
            let _ = unsafe { self.runtime.driver.switch(previous) };
        }
    }
}
