//! The shim's functions, and its statuses as errors.

use mathmux_api::fork::Process;
use mathmux_api::{Error, ErrorKind, Result, ensure, error};
use mathmux_loader::{Library, Renamed, Signature, Symbols, functions, text};
use std::ffi::{CString, c_char, c_int, c_void};

/// What the shim's functions return. `calls.cpp` has the codes too.
pub type Status = c_int;
const SUCCESS: Status = 0;
const OUT_OF_MEMORY: Status = 2;
const UNSUPPORTED: Status = 3;
pub const NEEDS_SCRATCH: Status = 4;

/// One of the shim's objects.
pub type Handle = *mut c_void;

/// What SYCL says about a device, laid out as in `runtime.cpp`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Hardware {
    /// The device's handle, which is never freed.
    pub device: usize,
    name: [u8; 256],
    driver: [u8; 64],
    pub memory: usize,
    pub largest_allocation: usize,
    pub local_memory: usize,
    pub largest_work_group: usize,
    pub is_gpu: bool,
    pub is_integrated: bool,
    pub has_double: bool,
    /// Whether division and square roots in single precision can be asked to round correctly.
    pub has_exact_division: bool,
}

impl Hardware {
    pub fn name(&self) -> String {
        padded_text(&self.name)
    }

    /// The version of its driver.
    pub fn driver(&self) -> String {
        padded_text(&self.driver)
    }
}

fn padded_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_matches(['\0', ' ']).to_owned()
}

functions! {
    pub struct Functions {
        message() -> *const c_char;
        mkl_version() -> c_int;
        routine(*const c_char) -> usize;
        devices(*mut Hardware, usize, *mut usize) -> Status;
        queue_create(*mut Handle, Handle) -> Status;
        queue_destroy(Handle) -> ();
        queue_native(Handle) -> Handle;
        queue_sync(Handle) -> Status;
        queue_wait(Handle, Handle) -> Status;
        allocate(Handle, *mut *mut u8, usize) -> Status;
        free(Handle, *mut u8) -> Status;
        zero(Handle, *mut u8, usize) -> Status;
        copy(Handle, *mut u8, *const u8, usize) -> Status;
        event_record(Handle, *mut Handle) -> Status;
        event_destroy(Handle) -> ();
        event_sync(Handle, Handle) -> Status;
        event_query(Handle, Handle, *mut bool) -> Status;
        compile(Handle, *const c_char, *mut *const u8, *mut usize) -> Status;
        module_load(Handle, *const u8, usize, *const c_char, *mut Handle) -> Status;
        module_kernel(Handle, *const c_char, *mut Handle) -> Status;
        module_unload(Handle, *const Handle, usize) -> Status;
        launch(Handle, Handle, *const u32, *const u32, usize, *const c_void, usize) -> Status;
    }
}

/// The loaded shim.
pub struct Shim {
    pub api: Functions,
    library: Library,
    process: Process,
}

impl Shim {
    pub fn new(library: Library) -> Result<Shim, String> {
        let api = Functions::load(&Renamed(&library, exported))?;
        Ok(Shim { api, library, process: Process::current() })
    }

    /// Its functions, under their names without the prefix.
    pub fn symbols(&self) -> impl Symbols {
        Renamed(&self.library, exported)
    }

    /// The version of oneMKL that it was built for.
    pub fn mkl_version(&self) -> String {
        // SAFETY: it returns a constant.
        let number = unsafe { (self.api.mkl_version)() };
        format!("{}.{}", number / 10_000, number / 100 % 100)
    }

    /// Intel's GPUs, and then the CPU.
    pub fn devices(&self) -> Result<Vec<Hardware>> {
        const ROOM: usize = 256;
        let (mut list, mut count) = (Vec::with_capacity(ROOM), 0);
        // SAFETY: the list has that room, and the shim fills as many as it counts.
        unsafe {
            self.check((self.api.devices)(list.as_mut_ptr(), ROOM, &mut count))?;
            list.set_len(count);
        }
        Ok(list)
    }

    /// Fails in a forked child, which lacks SYCL's threads.
    #[inline]
    pub fn check_process(&self) -> Result<()> {
        ensure!(
            self.process.is_current(),
            Forked,
            "SYCL was started before this process forked; open GPU queues only after forking"
        );
        Ok(())
    }

    /// The status of this thread's last call, as a result.
    #[inline]
    pub fn check(&self, status: Status) -> Result<()> {
        if status == SUCCESS { Ok(()) } else { Err(self.failure(status)) }
    }

    #[cold]
    fn failure(&self, status: Status) -> Error {
        // SAFETY: the shim keeps the message until this thread's next failure.
        let message = unsafe { text((self.api.message)()) }.unwrap_or_default();
        classified(status, &message)
    }
}

fn exported(name: &str) -> String {
    format!("mathmux_{name}")
}

/// SYCL gives a driver's status only in its message, by name.
fn classified(status: Status, message: &str) -> Error {
    let names = |statuses: &[&str]| statuses.iter().any(|status| message.contains(status));
    let is_exhausted = names(&["OUT_OF_DEVICE_MEMORY", "OUT_OF_HOST_MEMORY"]);
    let kind = match status {
        UNSUPPORTED => ErrorKind::Unsupported,
        _ if status == OUT_OF_MEMORY || is_exhausted => ErrorKind::OutOfMemory,
        _ => ErrorKind::Backend,
    };
    let error = error::new(kind, format_args!("SYCL failed: {message}"));
    let is_lost = names(&["DEVICE_LOST", "DEVICE_REQUIRES_RESET", "DEVICE_NOT_AVAILABLE"]);
    if is_lost { error::with_device_lost(error) } else { error }
}

/// oneMKL's routines, under their names in BLAS and LAPACK.
impl Symbols for Shim {
    fn address(&self, name: &str, _: Signature) -> Option<usize> {
        let name = CString::new(name).ok()?;
        // SAFETY: the name is a C string.
        Some(unsafe { (self.api.routine)(name.as_ptr()) }).filter(|&address| address != 0)
    }
}
