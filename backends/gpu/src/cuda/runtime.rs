//! The CUDA driver's interface.

use crate::runtime::{self, Context, Driver, outcome};
use crate::status::Status;
use crate::vendor::{Handle, renamed};
use mathmux_api::{Direction, Transfer};
use mathmux_loader::{Symbols, functions, text};
use std::ffi::{c_char, c_int, c_void};
use std::mem::offset_of;
use std::ptr::{null, null_mut};

const NAMES: &[(&str, &str)] = &[
    ("init", "cuInit"),
    ("version", "cuDriverGetVersion"),
    ("device_count", "cuDeviceGetCount"),
    ("device", "cuDeviceGet"),
    ("device_name", "cuDeviceGetName"),
    ("device_memory", "cuDeviceTotalMem_v2"),
    ("allocate", "cuMemAlloc_v2"),
    ("allocate_pinned", "cuMemHostAlloc"),
    ("free", "cuMemFree_v2"),
    ("set_bytes", "cuMemsetD8Async"),
    ("upload", "cuMemcpyHtoDAsync_v2"),
    ("download", "cuMemcpyDtoHAsync_v2"),
    ("copy", "cuMemcpyDtoDAsync_v2"),
    ("stream_create", "cuStreamCreate"),
    ("stream_destroy", "cuStreamDestroy_v2"),
    ("stream_sync", "cuStreamSynchronize"),
    ("stream_wait", "cuStreamWaitEvent"),
    ("event_create", "cuEventCreate"),
    ("event_destroy", "cuEventDestroy_v2"),
    ("event_record", "cuEventRecord"),
    ("event_sync", "cuEventSynchronize"),
    ("event_query", "cuEventQuery"),
    ("module_load", "cuModuleLoadData"),
    ("device_sync", "cuCtxSynchronize"),
    ("module_unload", "cuModuleUnload"),
    ("module_function", "cuModuleGetFunction"),
    ("launch", "cuLaunchKernel"),
];

const CAPABILITY_MAJOR: c_int = 75;
const CAPABILITY_MINOR: c_int = 76;
const HOST_MEMORY: c_int = 1;
const DEVICE_MEMORY: c_int = 2;
const STUB_LIBRARY: Status = 34;

/// The statuses after which the context cannot be used again.
const STICKY: &[(&str, Status)] = &[
    ("CUDA_ERROR_ECC_UNCORRECTABLE", 214),
    ("CUDA_ERROR_NVLINK_UNCORRECTABLE", 220),
    ("CUDA_ERROR_CONTAINED", 226),
    ("CUDA_ERROR_ILLEGAL_ADDRESS", 700),
    ("CUDA_ERROR_LAUNCH_TIMEOUT", 702),
    ("CUDA_ERROR_CONTEXT_IS_DESTROYED", 709),
    ("CUDA_ERROR_ASSERT", 710),
    ("CUDA_ERROR_HARDWARE_STACK_ERROR", 714),
    ("CUDA_ERROR_ILLEGAL_INSTRUCTION", 715),
    ("CUDA_ERROR_MISALIGNED_ADDRESS", 716),
    ("CUDA_ERROR_INVALID_ADDRESS_SPACE", 717),
    ("CUDA_ERROR_INVALID_PC", 718),
    ("CUDA_ERROR_LAUNCH_FAILED", 719),
    ("CUDA_ERROR_TENSOR_MEMORY_LEAK", 721),
    ("CUDA_ERROR_MPS_CLIENT_TERMINATED", 810),
    ("CUDA_ERROR_EXTERNAL_DEVICE", 911),
];

functions! {
    struct Cuda {
        cuGetErrorString(Status, *mut *const c_char) -> Status;
        cuDeviceGetAttribute(*mut c_int, c_int, c_int) -> Status;
        cuDevicePrimaryCtxRetain(*mut Handle, c_int) -> Status;
        cuCtxGetCurrent(*mut Handle) -> Status;
        cuCtxSetCurrent(Handle) -> Status;
        cuMemcpy2DAsync_v2(*const c_void, Handle) -> Status;
    }
}

/// `CUDA_MEMCPY2D`
#[repr(C)]
struct Copy2d {
    source: End,
    target: End,
    width: usize,
    height: usize,
}

#[repr(C)]
struct End {
    x: usize,
    y: usize,
    memory: c_int,
    host: *const u8,
    device: *const u8,
    array: Handle,
    pitch: usize,
}

impl End {
    fn new(address: *const u8, pitch: usize, on_host: bool) -> End {
        let memory = if on_host { HOST_MEMORY } else { DEVICE_MEMORY };
        End { x: 0, y: 0, memory, host: address, device: address, array: null_mut(), pitch }
    }
}

pub(super) fn symbol(name: &str) -> String {
    renamed(NAMES, name)
}

pub(super) fn driver(symbols: &dyn Symbols) -> Result<Box<dyn Driver>, String> {
    Ok(Box::new(Cuda::load(symbols)?))
}

/// The number in an architecture's name: 90 for `sm_90`.
pub(super) fn capability(architecture: &str) -> u32 {
    architecture.trim_start_matches("sm_").parse().unwrap_or(0)
}

impl Driver for Cuda {
    fn name(&self) -> &'static str {
        "the CUDA driver"
    }

    fn meaning(&self, status: Status) -> Option<String> {
        // The stub cannot even describe its own status.
        if status == STUB_LIBRARY {
            return Some("it is the toolkit's stub library, not a driver".into());
        }
        let mut words = null();
        // SAFETY: the call leaves a C string or null there.
        unsafe {
            outcome((self.cuGetErrorString)(status, &mut words)).ok()?;
            text(words)
        }
    }

    fn is_sticky(&self, status: Status) -> bool {
        STICKY.iter().any(|&(_, sticky)| sticky == status)
    }

    fn version_text(&self, version: c_int) -> String {
        format!("{}.{}", version / 1000, version % 1000 / 10)
    }

    fn architecture(&self, device: c_int) -> Result<String, Status> {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: each call only writes its integer.
        unsafe {
            outcome((self.cuDeviceGetAttribute)(&mut major, CAPABILITY_MAJOR, device))?;
            outcome((self.cuDeviceGetAttribute)(&mut minor, CAPABILITY_MINOR, device))?;
        }
        Ok(format!("sm_{major}{minor}"))
    }

    fn context(&self, device: c_int) -> Result<Context, Status> {
        let mut context = null_mut();
        // SAFETY: the call only writes the handle.
        outcome(unsafe { (self.cuDevicePrimaryCtxRetain)(&mut context, device) })?;
        Ok(context as Context)
    }

    unsafe fn switch(&self, context: Context) -> Result<Option<Context>, Status> {
        let mut current = null_mut();
        // SAFETY: the first call only writes the handle, and the context is one of the driver's.
        unsafe {
            outcome((self.cuCtxGetCurrent)(&mut current))?;
            if current as Context == context {
                return Ok(None);
            }
            outcome((self.cuCtxSetCurrent)(context as Handle))?;
        }
        Ok((!current.is_null()).then_some(current as Context))
    }

    unsafe fn transfer_runs(&self, transfer: &Transfer, stream: Handle) -> Status {
        let direction = transfer.direction;
        let copy = Copy2d {
            source: End::new(
                transfer.source,
                transfer.source_pitch,
                direction == Direction::Upload,
            ),
            target: End::new(
                transfer.target,
                transfer.target_pitch,
                direction == Direction::Download,
            ),
            width: transfer.width,
            height: transfer.height,
        };
        // SAFETY: both sides are valid for these pitches until the stream's next wait.
        unsafe { (self.cuMemcpy2DAsync_v2)((&raw const copy).cast(), stream) }
    }
}

pub(super) fn constants() -> Vec<(&'static str, i64)> {
    let mut all = vec![
        ("CU_STREAM_NON_BLOCKING", runtime::STREAM_NON_BLOCKING.into()),
        ("CU_EVENT_DISABLE_TIMING", runtime::EVENT_DISABLE_TIMING.into()),
        ("CUDA_ERROR_OUT_OF_MEMORY", runtime::OUT_OF_MEMORY.into()),
        ("CUDA_ERROR_NOT_READY", runtime::NOT_READY.into()),
        ("CUDA_ERROR_STUB_LIBRARY", STUB_LIBRARY.into()),
        ("CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR", CAPABILITY_MAJOR.into()),
        ("CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR", CAPABILITY_MINOR.into()),
        ("CU_MEMORYTYPE_HOST", HOST_MEMORY.into()),
        ("CU_MEMORYTYPE_DEVICE", DEVICE_MEMORY.into()),
        ("sizeof(CUDA_MEMCPY2D)", size_of::<Copy2d>() as i64),
        ("offsetof(CUDA_MEMCPY2D, srcMemoryType)", offset_of!(Copy2d, source.memory) as i64),
        ("offsetof(CUDA_MEMCPY2D, srcHost)", offset_of!(Copy2d, source.host) as i64),
        ("offsetof(CUDA_MEMCPY2D, dstDevice)", offset_of!(Copy2d, target.device) as i64),
        ("offsetof(CUDA_MEMCPY2D, dstPitch)", offset_of!(Copy2d, target.pitch) as i64),
        ("offsetof(CUDA_MEMCPY2D, Height)", offset_of!(Copy2d, height) as i64),
    ];
    all.extend(STICKY.iter().map(|&(name, status)| (name, status.into())));
    all
}
