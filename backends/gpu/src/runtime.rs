//! The CUDA driver or the HIP runtime, which agree in all but names and a few functions.

use crate::Vendor;
use crate::status::{Codes, Status};
use crate::vendor::Handle;
use mathmux_api::fork::Process;
use mathmux_api::{Result, Transfer, ensure, error};
use mathmux_loader::{Renamed, Symbols, functions, text};
use std::ffi::{c_char, c_int, c_uint, c_void};

// These have the same values in both.
pub(crate) const STREAM_NON_BLOCKING: c_uint = 1;
pub(crate) const EVENT_DISABLE_TIMING: c_uint = 2;
pub(crate) const OUT_OF_MEMORY: Status = 2;
pub(crate) const NOT_READY: Status = 600;

functions! {
    pub(crate) struct Functions {
        init(c_uint) -> Status;
        version(*mut c_int) -> Status;
        device_count(*mut c_int) -> Status;
        device(*mut c_int, c_int) -> Status;
        device_name(*mut c_char, c_int, c_int) -> Status;
        device_memory(*mut usize, c_int) -> Status;
        allocate(*mut Handle, usize) -> Status;
        allocate_pinned(*mut Handle, usize, c_uint) -> Status;
        free(*mut c_void) -> Status;
        set_bytes(*mut c_void, u8, usize, Handle) -> Status;
        upload(*mut c_void, *const c_void, usize, Handle) -> Status;
        download(*mut c_void, *const c_void, usize, Handle) -> Status;
        copy(*mut c_void, *const c_void, usize, Handle) -> Status;
        stream_create(*mut Handle, c_uint) -> Status;
        stream_destroy(Handle) -> Status;
        stream_sync(Handle) -> Status;
        stream_wait(Handle, Handle, c_uint) -> Status;
        event_create(*mut Handle, c_uint) -> Status;
        event_destroy(Handle) -> Status;
        event_record(Handle, Handle) -> Status;
        event_sync(Handle) -> Status;
        event_query(Handle) -> Status;
        module_load(*mut Handle, *const c_void) -> Status;
        device_sync() -> Status;
        module_unload(Handle) -> Status;
        module_function(*mut Handle, Handle, *const c_char) -> Status;
        launch(
            Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
            *mut Handle, *mut Handle
        ) -> Status;
    }
}

/// What makes a device the current one of a thread: a CUDA context or a HIP ordinal.
pub(crate) type Context = usize;

/// The functions in which the two runtimes differ.
pub(crate) trait Driver: Send + Sync {
    /// The runtime's name in messages.
    fn name(&self) -> &'static str;

    /// The runtime's words for a status.
    fn meaning(&self, status: Status) -> Option<String>;

    /// Whether a status is sticky: the device fails every later call of this process.
    fn is_sticky(&self, status: Status) -> bool;

    /// Clears what the runtime remembers of a failure on this thread, which mathmux reports itself.
    fn clear_last_error(&self) {}

    /// A version number as people write it.
    fn version_text(&self, version: c_int) -> String;

    /// The name under which the compiler knows a device's architecture.
    fn architecture(&self, device: c_int) -> Result<String, Status>;

    /// The context that other libraries in the process use too. It is never released.
    fn context(&self, device: c_int) -> Result<Context, Status>;

    /// Makes a context current, and returns the one to restore, if there is one.
    ///
    /// # Safety
    /// The context came from [`context`](Self::context) or from this function.
    unsafe fn switch(&self, context: Context) -> Result<Option<Context>, Status>;

    /// Submits a copy of several runs.
    ///
    /// # Safety
    /// As for [`Accelerator::transfer`](mathmux_api::Accelerator::transfer).
    unsafe fn transfer_runs(&self, transfer: &Transfer, stream: Handle) -> Status;
}

/// A status as a result.
pub(crate) fn outcome(status: Status) -> Result<(), Status> {
    if status == 0 { Ok(()) } else { Err(status) }
}

/// A loaded runtime.
pub(crate) struct Runtime {
    pub api: Functions,
    pub driver: Box<dyn Driver>,
    process: Process,
}

impl Runtime {
    pub fn load(vendor: &Vendor, symbols: &dyn Symbols) -> Result<Runtime, String> {
        let renamed = Renamed(symbols, vendor.runtime_symbol);
        Ok(Runtime {
            api: Functions::load(&renamed)?,
            driver: (vendor.driver)(symbols)?,
            process: Process::current(),
        })
    }

    /// Fails in a forked child, where a call into the runtime may hang.
    #[inline]
    pub fn check_process(&self) -> Result<()> {
        ensure!(
            self.process.is_current(),
            Forked,
            "{} was started before this process forked; open GPU queues only after forking",
            self.driver.name()
        );
        Ok(())
    }

    #[inline]
    pub fn check(&self, status: Status) -> Result<()> {
        outcome(status).map_err(|status| self.failure(status))
    }

    #[cold]
    pub fn failure(&self, status: Status) -> mathmux_api::Error {
        let codes = Codes {
            library: self.driver.name(),
            out_of_memory: OUT_OF_MEMORY,
            harmless: &[],
            meanings: &[],
        };
        let error = codes.failure(status, self.driver.meaning(status).as_deref());
        self.driver.clear_last_error();
        if self.driver.is_sticky(status) { error::with_device_lost(error) } else { error }
    }

    /// The value that a function writes through its first argument.
    pub fn get<T>(&self, mut value: T, call: impl FnOnce(*mut T) -> Status) -> Result<T> {
        self.check(call(&mut value)).map(|()| value)
    }

    /// Starts the runtime, and gives its version and its number of devices.
    pub fn start(&self) -> Result<(c_int, usize)> {
        self.check_process()?;
        // SAFETY: the flags must be zero, and the rest only write the integer that they are given.
        unsafe {
            self.check((self.api.init)(0))?;
            let version = self.get(0, |version| (self.api.version)(version))?;
            let count = self.get(0, |count| (self.api.device_count)(count))?;
            Ok((version, count.max(0) as usize))
        }
    }

    /// Asks about one of the devices that [`start`](Self::start) counted.
    pub fn hardware(&self, index: usize) -> Result<Hardware> {
        let mut name = [0; 256];
        // SAFETY: each call writes only what it is given, and the name keeps its last zero.
        unsafe {
            let device = self.get(0, |device| (self.api.device)(device, index as c_int))?;
            self.check((self.api.device_name)(name.as_mut_ptr(), 255, device))?;
            Ok(Hardware {
                device,
                name: text(name.as_ptr()).unwrap_or_default(),
                memory: self.get(0, |bytes| (self.api.device_memory)(bytes, device))?,
                architecture: self.driver.architecture(device).map_err(|s| self.failure(s))?,
            })
        }
    }
}

/// What a runtime says about a device.
pub(crate) struct Hardware {
    pub device: c_int,
    pub name: String,
    pub memory: usize,
    pub architecture: String,
}
