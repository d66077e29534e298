//! rocSPARSE, by its typed functions, whose signatures have stayed the same from ROCm 5 on. They take 32-bit indices.

use crate::Stream;
use crate::generation::Loaded;
use crate::sparse::{Objects, library_handle};
use crate::status::{Codes, Status};
use crate::vendor::Handle;
use mathmux_api::calls::raw::SparseApply;
use mathmux_api::sparse::{SparseOperator, SparsePlan};
use mathmux_api::{Accelerator, Result, Route, Scalar, Uplo, ensure, for_types};
use mathmux_kernels::Resident;
use mathmux_loader::{Renamed, Symbols, functions, origin, typed_name};
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, PoisonError};

type Indices = *const c_int;

functions! {
    struct Functions<T> {
        create_handle(*mut Handle) -> Status;
        destroy_handle(Handle) -> Status;
        set_stream(Handle, Handle) -> Status;
        create_mat_descr(*mut Handle) -> Status;
        destroy_mat_descr(Handle) -> Status;
        set_mat_fill_mode(Handle, c_int) -> Status;
        create_mat_info(*mut Handle) -> Status;
        destroy_mat_info(Handle) -> Status;
        csrmv(Handle, c_int, c_int, c_int, c_int, *const T, Handle, *const T, Indices, Indices, Handle, *const T, *const T, *mut T) -> Status;
        csrsv_buffer_size(Handle, c_int, c_int, c_int, Handle, *const T, Indices, Indices, Handle, *mut usize) -> Status;
        csrsv_analysis(Handle, c_int, c_int, c_int, Handle, *const T, Indices, Indices, Handle, c_int, c_int, *mut c_void) -> Status;
        csrsv_solve(Handle, c_int, c_int, c_int, *const T, Handle, *const T, Indices, Indices, Handle, *const T, *mut T, c_int, *mut c_void) -> Status;
    }
}

const CODES: Codes = Codes {
    library: "rocSPARSE",
    out_of_memory: 5,
    harmless: &[],
    meanings: &[
        (2, "rocsparse_status_not_implemented"),
        (3, "rocsparse_status_invalid_pointer"),
        (4, "rocsparse_status_invalid_size"),
        (5, "rocsparse_status_memory_error"),
        (6, "rocsparse_status_internal_error"),
        (8, "rocsparse_status_arch_mismatch"),
    ],
};

crate::status::constants! {
    rocsparse_operation_none = 111,
    rocsparse_fill_mode_lower = 0,
    rocsparse_fill_mode_upper = 1,
    rocsparse_analysis_policy_force = 1,
    rocsparse_solve_policy_auto = 0,
}

/// Adds the entries that prepare an operator. The library tells its version only to a handle.
pub(super) fn load(loaded: &mut Loaded, symbols: &dyn Symbols) -> Result<Option<String>, String> {
    for_types!(T in scalar => {
        let name = |name: &str| {
            let letter = if name.starts_with("csr") { "?" } else { "" };
            typed_name(&format!("rocsparse_{letter}{name}"), <T as mathmux_api::Element>::TYPE)
        };
        let api = Functions::<T>::load(&Renamed(symbols, name))?;
        loaded.table.add_prepared(Route::Vendor, origin(api.csrmv as usize), move |stream, operator: &SparseOperator<T>| {
            ensure!(!operator.pattern().is_wide(), Unsupported, "rocSPARSE is not given 64-bit indices");
            let indices = Resident::indices_of(stream.clone(), operator.pattern())?;
            let plan = Plan { api, stream: stream.clone(), operator: operator.clone(), descriptors: Mutex::new(None), indices };
            Ok(operator.prepared(Route::Vendor, plan))
        });
    });
    Ok(None)
}

struct Plan<T> {
    api: Functions<T>,
    stream: Arc<Stream>,
    operator: SparseOperator<T>,
    /// The matrix's description and a solve's analysis, with its buffer. The first call makes them, from its values.
    descriptors: Mutex<Option<(Objects, Option<Resident>)>>,
    indices: [Resident; 2],
}

impl<T: Scalar> Plan<T> {
    /// The rows, columns and entries, and the offsets and the column indices on the device.
    fn pattern(&self) -> ([c_int; 3], [Indices; 2]) {
        let pattern = self.operator.pattern();
        let sizes = [pattern.rows(), pattern.cols(), pattern.nnz()].map(|size| size as c_int);
        (sizes, self.indices.each_ref().map(|indices| indices.ptr().cast_const().cast()))
    }

    /// # Safety
    /// These are the pattern's values on the device, and the queue's lock is held.
    unsafe fn describe(
        &self,
        handle: Handle,
        objects: &mut Objects,
        values: *const T,
    ) -> Result<Option<Resident>> {
        let (api, ([n, _, nnz], [offsets, columns]), mut bytes) = (self.api, self.pattern(), 0);
        // SAFETY: the objects are destroyed by their own functions, and the analysis gets the buffer that it asks for.
        unsafe {
            let a =
                objects.create(&CODES, api.destroy_mat_descr, |out| (api.create_mat_descr)(out))?;
            let Some(uplo) = self.operator.triangle() else { return Ok(None) };
            let fill = if uplo == Uplo::Lower {
                rocsparse_fill_mode_lower
            } else {
                rocsparse_fill_mode_upper
            };
            CODES.check((api.set_mat_fill_mode)(a, fill))?;
            let (info, plain) = (
                objects.create(&CODES, api.destroy_mat_info, |out| (api.create_mat_info)(out))?,
                rocsparse_operation_none,
            );
            CODES.check((api.csrsv_buffer_size)(
                handle, plain, n, nnz, a, values, offsets, columns, info, &mut bytes,
            ))?;
            let buffer = Resident::new(self.stream.clone(), bytes)?;
            let (anew, policy) = (rocsparse_analysis_policy_force, rocsparse_solve_policy_auto);
            CODES.check((api.csrsv_analysis)(
                handle,
                plain,
                n,
                nnz,
                a,
                values,
                offsets,
                columns,
                info,
                anew,
                policy,
                buffer.ptr().cast(),
            ))?;
            Ok(Some(buffer))
        }
    }
}

impl<T: Scalar> SparsePlan<T> for Plan<T> {
    unsafe fn run(
        &self,
        &SparseApply { alpha, beta, values, x, y }: &SparseApply<T>,
    ) -> Result<()> {
        let (api, ([m, n, nnz], [offsets, columns]), values) =
            (self.api, self.pattern(), values.ptr());
        // SAFETY: the functions are the handle's.
        let handle = unsafe {
            library_handle(
                &self.stream,
                &CODES,
                api.create_handle,
                api.set_stream,
                api.destroy_handle,
            )?
        };
        let mut descriptors = self.descriptors.lock().unwrap_or_else(PoisonError::into_inner);
        if descriptors.is_none() {
            let mut objects = Objects::new(self.stream.clone());
            // SAFETY: the call suits the plan, and the lock is held.
            let buffer = self
                .stream
                .with_handles(|_| unsafe { self.describe(handle, &mut objects, values) })?;
            *descriptors = Some((objects, buffer));
        }
        let (objects, buffer) = descriptors.as_ref().expect("they have been made");
        let (a, plain) = (objects.get(0), rocsparse_operation_none);
        // SAFETY: each column has the pattern's size, and is the call's.
        (0..y.cols()).map(|j| (x.at(0, j), y.at(0, j))).try_for_each(|(x, y)| unsafe {
            // Its manual does not promise to leave the output unread.
            if beta.is_zero() && buffer.is_none() {
                self.stream.zero(y.cast(), m as usize * size_of::<T>())?;
            }
            self.stream.with_handles(|_| {
                CODES.check(match buffer {
                    // With no analysis it takes its streaming algorithm, which alone repeats bit for bit.
                    None => (api.csrmv)(
                        handle,
                        plain,
                        m,
                        n,
                        nnz,
                        &alpha,
                        a,
                        values,
                        offsets,
                        columns,
                        null_mut(),
                        x,
                        &beta,
                        y,
                    ),
                    Some(buffer) => {
                        let (info, policy) = (objects.get(1), rocsparse_solve_policy_auto);
                        (api.csrsv_solve)(
                            handle,
                            plain,
                            m,
                            nnz,
                            &alpha,
                            a,
                            values,
                            offsets,
                            columns,
                            info,
                            x,
                            y,
                            policy,
                            buffer.ptr().cast(),
                        )
                    }
                })
            })
        })
    }
}
