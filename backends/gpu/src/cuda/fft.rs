//! cuFFT.

use super::blas::version;
use crate::Stream;
use crate::generation::Loaded;
use crate::status::{Codes, Status};
use crate::transforms::{Transform, VendorPlan};
use crate::vendor::Handle;
use mathmux_api::calls::raw::Scal;
use mathmux_api::fft::{Dft, DftKind, Scaling};
use mathmux_api::{Accelerator, RawOperand, RawView, Real, Result, Route, ensure};
use mathmux_kernels::steps;
use mathmux_loader::{Symbols, functions, origin};
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

functions! {
    struct Functions {
        cufftCreate(*mut c_int) -> Status;
        cufftDestroy(c_int) -> Status;
        cufftSetAutoAllocation(c_int, c_int) -> Status;
        cufftMakePlanMany64(c_int, c_int, *mut i64, *mut i64, i64, i64, *mut i64, i64, i64, c_int, i64, *mut usize) -> Status;
        cufftSetStream(c_int, Handle) -> Status;
        cufftSetWorkArea(c_int, *mut c_void) -> Status;
        cufftXtExec(c_int, *mut c_void, *mut c_void, c_int) -> Status;
    }
}

const INVALID_SIZE: Status = 8;

const CODES: Codes = Codes {
    library: "cuFFT",
    out_of_memory: 2,
    harmless: &[],
    meanings: &[
        (1, "CUFFT_INVALID_PLAN"),
        (2, "CUFFT_ALLOC_FAILED"),
        (4, "CUFFT_INVALID_VALUE"),
        (5, "CUFFT_INTERNAL_ERROR"),
        (6, "CUFFT_EXEC_FAILED"),
        (7, "CUFFT_SETUP_FAILED"),
        (INVALID_SIZE, "CUFFT_INVALID_SIZE"),
        (16, "CUFFT_NOT_SUPPORTED"),
        (17, "CUFFT_MISSING_DEPENDENCY"),
        (18, "CUFFT_NVRTC_FAILURE"),
        (19, "CUFFT_NVJITLINK_FAILURE"),
    ],
};

/// In single and in double precision.
const COMPLEX: [(&str, c_int); 2] = [("CUFFT_C2C", 0x29), ("CUFFT_Z2Z", 0x69)];
const FROM_REAL: [(&str, c_int); 2] = [("CUFFT_R2C", 0x2a), ("CUFFT_D2Z", 0x6a)];
const TO_REAL: [(&str, c_int); 2] = [("CUFFT_C2R", 0x2c), ("CUFFT_Z2D", 0x6c)];
const FORWARD: c_int = -1;
const INVERSE: c_int = 1;

pub(super) fn constants() -> Vec<(&'static str, i64)> {
    let directions = [("CUFFT_FORWARD", FORWARD), ("CUFFT_INVERSE", INVERSE)];
    CODES.constants(&[COMPLEX, FROM_REAL, TO_REAL, directions].concat())
}

/// Adds the entry that prepares a transform, and gives the library's version.
pub(super) fn load(loaded: &mut Loaded, symbols: &dyn Symbols) -> Result<Option<String>, String> {
    let api = Functions::load(symbols)?;
    loaded.table.add_prepared(
        Route::Vendor,
        origin(api.cufftXtExec as usize),
        move |stream, &dft| {
            let plan = Plan { api, dft, handle: None, work_bytes: 0 };
            Transform::prepare(stream, dft, plan, |plan| plan.make(stream))
        },
    );
    Ok(version(symbols, "cufft"))
}

struct Plan {
    api: Functions,
    dft: Dft,
    handle: Option<c_int>,
    work_bytes: usize,
}

impl Plan {
    fn make(&mut self, stream: &Stream) -> Result<()> {
        let (api, dft, mut handle) = (self.api, self.dft, 0);
        let types = match dft.kind {
            DftKind::RealForward => FROM_REAL,
            DftKind::RealInverse => TO_REAL,
            _ => COMPLEX,
        };
        let (mut lengths, [x, y]) = (dft.slowest_first(dft.lengths), dft.sides());
        // With no extents, it takes the arrays as dense, and has its quickest kernels.
        let extents = if dft.is_interleaved { lengths.as_mut_ptr() } else { null_mut() };
        // SAFETY: the lists have a value for each axis, and the plan keeps the stream alive.
        unsafe {
            CODES.check((api.cufftCreate)(&mut handle))?;
            self.handle = Some(handle);
            CODES.check((api.cufftSetAutoAllocation)(handle, 0))?;
            let status = (api.cufftMakePlanMany64)(
                handle,
                dft.rank() as c_int,
                lengths.as_mut_ptr(),
                extents,
                x.strides[0] as i64,
                x.distance as i64,
                extents,
                y.strides[0] as i64,
                y.distance as i64,
                types[usize::from(dft.is_double)].1,
                dft.batch as i64,
                &mut self.work_bytes,
            );
            ensure!(
                status != INVALID_SIZE,
                TooLarge,
                "cuFFT has no plan for {} transforms of {lengths:?}",
                dft.batch
            );
            CODES.check(status)?;
            CODES.check((api.cufftSetStream)(handle, stream.raw_stream()))
        }
    }
}

impl VendorPlan for Plan {
    const KEEPS_INPUT: bool = true;

    fn work_bytes(&self) -> usize {
        self.work_bytes
    }

    unsafe fn execute(&self, x: *mut u8, y: *mut u8, work: *mut u8) -> Result<()> {
        let handle = self.handle.expect("the plan was made");
        let direction = if self.dft.kind.is_forward() { FORWARD } else { INVERSE };
        // SAFETY: the memory suits the plan, which the queue's lock keeps to this thread.
        unsafe {
            if self.work_bytes > 0 {
                CODES.check((self.api.cufftSetWorkArea)(handle, work.cast()))?;
            }
            CODES.check((self.api.cufftXtExec)(handle, x.cast(), y.cast(), direction))
        }
    }

    /// cuFFT does not scale.
    unsafe fn finish(&self, stream: &Stream, y: RawView) -> Result<()> {
        // SAFETY: `y` is a dense, writable vector of the plan's precision.
        unsafe {
            match self.dft.scaling {
                Scaling::None => Ok(()),
                scaling if self.dft.is_double => scale::<f64>(stream, scaling, y),
                scaling => scale::<f32>(stream, scaling, y),
            }
        }
    }

    unsafe fn destroy(&self) {
        if let Some(handle) = self.handle {
            // SAFETY: this is its last use.
            unsafe { (self.api.cufftDestroy)(handle) };
        }
    }
}

/// # Safety
/// `y` is a dense, writable vector of this type on the device.
unsafe fn scale<R: Real>(stream: &Stream, scaling: Scaling, y: RawView) -> Result<()> {
    /// It fits cuBLAS's 32-bit integers.
    const AT_ONCE: usize = 1 << 30;
    (0..y.len()).step_by(AT_ONCE).try_for_each(|done| {
        let x = RawOperand::new(y.narrowed(0, done, AT_ONCE.min(y.len() - done)));
        // SAFETY: it is a part of `y`, and not empty.
        unsafe { steps::run(stream, Scal { alpha: R::nearest(scaling.factor()), x }) }
    })
}
