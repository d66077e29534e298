//! rocFFT.

use crate::Stream;
use crate::generation::Loaded;
use crate::status::{Codes, Status};
use crate::transforms::{Transform, VendorPlan};
use crate::vendor::Handle;
use mathmux_api::fft::{Dft, DftKind, Scaling};
use mathmux_api::{Accelerator, Result, Route};
use mathmux_loader::{Renamed, Symbols, functions, origin, text};
use std::ffi::{c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

functions! {
    struct Functions {
        setup() -> Status;
        get_version_string(*mut c_char, usize) -> Status;
        plan_description_create(*mut Handle) -> Status;
        plan_description_destroy(Handle) -> Status;
        plan_description_set_scale_factor(Handle, f64) -> Status;
        plan_description_set_data_layout(Handle, c_int, c_int, *const usize, *const usize, usize, *const usize, usize, usize, *const usize, usize) -> Status;
        plan_create(*mut Handle, c_int, c_int, c_int, usize, *const usize, usize, Handle) -> Status;
        plan_destroy(Handle) -> Status;
        plan_get_work_buffer_size(Handle, *mut usize) -> Status;
        execution_info_create(*mut Handle) -> Status;
        execution_info_destroy(Handle) -> Status;
        execution_info_set_stream(Handle, Handle) -> Status;
        execution_info_set_work_buffer(Handle, *mut c_void, usize) -> Status;
        execute(Handle, *mut *mut c_void, *mut *mut c_void, Handle) -> Status;
    }
}

const CODES: Codes = Codes {
    library: "rocFFT",
    // It has no such status.
    out_of_memory: -1,
    harmless: &[],
    meanings: &[
        (1, "rocfft_status_failure"),
        (2, "rocfft_status_invalid_arg_value"),
        (3, "rocfft_status_invalid_dimensions"),
        (5, "rocfft_status_invalid_strides"),
    ],
};

type Constant = (&'static str, c_int);

const COMPLEX: Constant = ("rocfft_array_type_complex_interleaved", 0);
const REAL: Constant = ("rocfft_array_type_real", 2);
const HERMITIAN: Constant = ("rocfft_array_type_hermitian_interleaved", 3);
const PRECISIONS: [Constant; 2] = [("rocfft_precision_single", 0), ("rocfft_precision_double", 1)];
const PLACEMENTS: [Constant; 2] =
    [("rocfft_placement_notinplace", 1), ("rocfft_placement_inplace", 0)];

/// The type of a transform, and those of its input and output.
fn types(kind: DftKind) -> [Constant; 3] {
    match kind {
        DftKind::Forward => [("rocfft_transform_type_complex_forward", 0), COMPLEX, COMPLEX],
        DftKind::Inverse => [("rocfft_transform_type_complex_inverse", 1), COMPLEX, COMPLEX],
        DftKind::RealForward => [("rocfft_transform_type_real_forward", 2), REAL, HERMITIAN],
        DftKind::RealInverse => [("rocfft_transform_type_real_inverse", 3), HERMITIAN, REAL],
    }
}

pub(super) fn constants() -> Vec<(&'static str, i64)> {
    let kinds = [DftKind::Forward, DftKind::Inverse, DftKind::RealForward, DftKind::RealInverse];
    CODES.constants(&[kinds.map(types).as_flattened(), &PRECISIONS, &PLACEMENTS].concat())
}

/// Adds the entry that prepares a transform, and gives the library's version.
pub(super) fn load(loaded: &mut Loaded, symbols: &dyn Symbols) -> Result<Option<String>, String> {
    let api = Functions::load(&Renamed(symbols, |name: &str| format!("rocfft_{name}")))?;
    loaded.table.add_prepared(Route::Vendor, origin(api.execute as usize), move |stream, &dft| {
        let plan = Plan { api, description: 0, handle: 0, info: 0, work_bytes: 0 };
        Transform::prepare(stream, dft, plan, |plan| plan.make(stream, dft))
    });
    let mut version = [0; 128];
    // SAFETY: the last byte is not offered, so the buffer stays a C string.
    Ok(unsafe {
        let status = (api.get_version_string)(version.as_mut_ptr(), version.len() - 1);
        text(version.as_ptr()).filter(|_| status == 0)
    })
}

/// Each handle is zero until it is made.
struct Plan {
    api: Functions,
    description: usize,
    handle: usize,
    info: usize,
    work_bytes: usize,
}

impl Plan {
    fn make(&mut self, stream: &Stream, dft: Dft) -> Result<()> {
        static SETUP: OnceLock<Status> = OnceLock::new();
        let (api, rank, [x, y]) = (self.api, dft.rank(), dft.sides());
        let [kind, x_type, y_type] = types(dft.kind).map(|(_, code)| code);
        let precision = PRECISIONS[usize::from(dft.is_double)].1;
        let placement = PLACEMENTS[usize::from(dft.is_in_place)].1;
        let create = |function: &dyn Fn(*mut Handle) -> Status| {
            let mut handle = null_mut();
            CODES.check(function(&mut handle)).map(|()| handle as usize)
        };
        // SAFETY: the lists have a value for each axis, each handle is made before its use, and the plan keeps the
        // stream alive.
        unsafe {
            CODES.check(*SETUP.get_or_init(|| (api.setup)()))?;
            self.description = create(&|out| (api.plan_description_create)(out))?;
            let description = self.description as Handle;
            CODES.check((api.plan_description_set_data_layout)(
                description,
                x_type,
                y_type,
                null(),
                null(),
                rank,
                x.strides.as_ptr(),
                x.distance,
                rank,
                y.strides.as_ptr(),
                y.distance,
            ))?;
            if dft.scaling != Scaling::None {
                CODES.check((api.plan_description_set_scale_factor)(
                    description,
                    dft.scaling.factor(),
                ))?;
            }
            let lengths = dft.lengths.as_ptr();
            self.handle = create(&|out| {
                (api.plan_create)(
                    out,
                    placement,
                    kind,
                    precision,
                    rank,
                    lengths,
                    dft.batch,
                    description,
                )
            })?;
            CODES.check((api.plan_get_work_buffer_size)(
                self.handle as Handle,
                &mut self.work_bytes,
            ))?;
            self.info = create(&|out| (api.execution_info_create)(out))?;
            CODES.check((api.execution_info_set_stream)(self.info as Handle, stream.raw_stream()))
        }
    }
}

impl VendorPlan for Plan {
    const KEEPS_INPUT: bool = false;

    fn work_bytes(&self) -> usize {
        self.work_bytes
    }

    unsafe fn execute(&self, x: *mut u8, y: *mut u8, work: *mut u8) -> Result<()> {
        let (api, info) = (self.api, self.info as Handle);
        // SAFETY: the memory suits the plan, whose execution info the queue's lock keeps to this thread.
        unsafe {
            if self.work_bytes > 0 {
                CODES.check((api.execution_info_set_work_buffer)(
                    info,
                    work.cast(),
                    self.work_bytes,
                ))?;
            }
            CODES.check((api.execute)(self.handle as Handle, &mut x.cast(), &mut y.cast(), info))
        }
    }

    unsafe fn destroy(&self) {
        let made = [
            (self.info, self.api.execution_info_destroy),
            (self.handle, self.api.plan_destroy),
            (self.description, self.api.plan_description_destroy),
        ];
        for (handle, destroy) in made.into_iter().filter(|&(handle, _)| handle != 0) {
            // SAFETY: this is its last use.
            unsafe { destroy(handle as Handle) };
        }
    }
}
