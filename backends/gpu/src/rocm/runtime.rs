//! The HIP runtime's interface.

use crate::runtime::{self, Context, Driver, outcome};
use crate::status::Status;
use crate::vendor::{Handle, renamed};
use mathmux_api::{Direction, Transfer};
use mathmux_loader::{Renamed, Symbols, functions, text};
use std::ffi::{c_char, c_int, c_void};

const NAMES: &[(&str, &str)] = &[
    ("init", "hipInit"),
    ("version", "hipRuntimeGetVersion"),
    ("device_count", "hipGetDeviceCount"),
    ("device", "hipDeviceGet"),
    ("device_name", "hipDeviceGetName"),
    ("device_memory", "hipDeviceTotalMem"),
    ("allocate", "hipMalloc"),
    ("allocate_pinned", "hipHostMalloc"),
    ("free", "hipFree"),
    ("set_bytes", "hipMemsetD8Async"),
    ("upload", "hipMemcpyHtoDAsync"),
    ("download", "hipMemcpyDtoHAsync"),
    ("copy", "hipMemcpyDtoDAsync"),
    ("stream_create", "hipStreamCreateWithFlags"),
    ("stream_destroy", "hipStreamDestroy"),
    ("stream_sync", "hipStreamSynchronize"),
    ("stream_wait", "hipStreamWaitEvent"),
    ("event_create", "hipEventCreateWithFlags"),
    ("event_destroy", "hipEventDestroy"),
    ("event_record", "hipEventRecord"),
    ("event_sync", "hipEventSynchronize"),
    ("event_query", "hipEventQuery"),
    ("module_load", "hipModuleLoadData"),
    ("device_sync", "hipDeviceSynchronize"),
    ("module_unload", "hipModuleUnload"),
    ("module_function", "hipModuleGetFunction"),
    ("launch", "hipModuleLaunchKernel"),
];

/// Room for `hipDeviceProp_t`, whose layout changes between releases.
const PROPERTIES_BYTES: usize = 8192;
/// Its first field is the device's name, of this length.
const NAME_BYTES: usize = 256;
/// What `hipGetErrorString` says of a code that it does not know.
const UNKNOWN: [&str; 2] = ["hipErrorUnknown", "unknown error"];

/// The statuses after which the device cannot be used again.
const STICKY: &[(&str, Status)] = &[
    ("hipErrorECCNotCorrectable", 214),
    ("hipErrorIllegalAddress", 700),
    ("hipErrorLaunchTimeOut", 702),
    ("hipErrorContextIsDestroyed", 709),
    ("hipErrorAssert", 710),
    ("hipErrorLaunchFailure", 719),
];

functions! {
    struct Hip {
        hipGetErrorString(Status) -> *const c_char;
        hipGetLastError() -> Status;
        hipGetDeviceProperties(*mut c_void, c_int) -> Status;
        hipGetDevice(*mut c_int) -> Status;
        hipSetDevice(c_int) -> Status;
        hipMemcpy2DAsync(*mut c_void, usize, *const c_void, usize, usize, usize, c_int, Handle) -> Status;
    }
}

pub(super) fn symbol(name: &str) -> String {
    renamed(NAMES, name)
}

pub(super) fn driver(symbols: &dyn Symbols) -> Result<Box<dyn Driver>, String> {
    let since_6 = [("hipGetDeviceProperties", "hipGetDevicePropertiesR0600")];
    let hip = Hip::load(symbols)
        .or_else(|_| Hip::load(&Renamed(symbols, |name: &str| renamed(&since_6, name))));
    Ok(Box::new(hip?))
}

/// `hipMemcpyKind`
fn kind(direction: Direction) -> c_int {
    match direction {
        Direction::Upload => 1,
        Direction::Download => 2,
        Direction::Within => 3,
    }
}

impl Driver for Hip {
    fn name(&self) -> &'static str {
        "the HIP runtime"
    }

    fn meaning(&self, status: Status) -> Option<String> {
        // SAFETY: the call takes any code and returns a C string.
        unsafe { text((self.hipGetErrorString)(status)) }
            .filter(|words| !UNKNOWN.contains(&&**words))
    }

    fn is_sticky(&self, status: Status) -> bool {
        STICKY.iter().any(|&(_, sticky)| sticky == status)
    }

    /// HIP 7 keeps a failure until it is asked for, and rocRAND would take it for its own.
    fn clear_last_error(&self) {
        // SAFETY: the call takes no arguments, and resets only this thread's status.
        unsafe { (self.hipGetLastError)() };
    }

    fn version_text(&self, version: c_int) -> String {
        format!("{}.{}", version / 10_000_000, version / 100_000 % 100)
    }

    fn architecture(&self, device: c_int) -> Result<String, Status> {
        #[repr(align(16))]
        struct Properties([u8; PROPERTIES_BYTES]);
        let mut properties = Properties([0; PROPERTIES_BYTES]);
        // SAFETY: the buffer is several times the size of any release's struct.
        outcome(unsafe {
            (self.hipGetDeviceProperties)(properties.0.as_mut_ptr().cast(), device)
        })?;
        // `gcnArchName` moves from release to release, and is the only text there with this start.
        let rest = &properties.0[NAME_BYTES..];
        let is_start = |bytes: &[u8]| bytes.starts_with(b"gfx") && bytes[3].is_ascii_digit();
        let name = &rest[rest.windows(4).position(is_start).unwrap_or(rest.len())..];
        Ok(name.iter().take_while(|&&byte| byte != 0).map(|&byte| char::from(byte)).collect())
    }

    fn context(&self, device: c_int) -> Result<Context, Status> {
        Ok(device as Context)
    }

    unsafe fn switch(&self, context: Context) -> Result<Option<Context>, Status> {
        let mut current = 0;
        // SAFETY: the first call only writes the integer, and the second checks its argument.
        unsafe {
            outcome((self.hipGetDevice)(&mut current))?;
            if current as Context == context {
                return Ok(None);
            }
            outcome((self.hipSetDevice)(context as c_int))?;
        }
        Ok(Some(current as Context))
    }

    unsafe fn transfer_runs(&self, t: &Transfer, stream: Handle) -> Status {
        let (target, source, kind) = (t.target.cast(), t.source.cast(), kind(t.direction));
        // SAFETY: both sides are valid for these pitches until the stream's next wait.
        unsafe {
            (self.hipMemcpy2DAsync)(
                target,
                t.target_pitch,
                source,
                t.source_pitch,
                t.width,
                t.height,
                kind,
                stream,
            )
        }
    }
}

pub(super) fn constants() -> Vec<(&'static str, i64)> {
    let mut all = vec![
        ("hipStreamNonBlocking", runtime::STREAM_NON_BLOCKING.into()),
        ("hipEventDisableTiming", runtime::EVENT_DISABLE_TIMING.into()),
        ("hipErrorOutOfMemory", runtime::OUT_OF_MEMORY.into()),
        ("hipErrorNotReady", runtime::NOT_READY.into()),
        ("hipMemcpyHostToDevice", kind(Direction::Upload).into()),
        ("hipMemcpyDeviceToHost", kind(Direction::Download).into()),
        ("hipMemcpyDeviceToDevice", kind(Direction::Within).into()),
        ("offsetof(hipDeviceProp_t, name) + sizeof(hipDeviceProp_t::name)", NAME_BYTES as i64),
        ("sizeof(hipDeviceProp_t) > 8192 ? 0 : 8192", PROPERTIES_BYTES as i64),
    ];
    all.extend(STICKY.iter().map(|&(name, status)| (name, status.into())));
    all
}
