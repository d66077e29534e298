//! cuSPARSE. Each column is one product or solve, by the algorithms that repeat bit for bit.

use super::blas::version;
use crate::Stream;
use crate::generation::Loaded;
use crate::sparse::{Objects, library_handle};
use crate::status::{Codes, Status};
use crate::vendor::Handle;
use mathmux_api::calls::raw::SparseApply;
use mathmux_api::sparse::{SparseOperator, SparsePlan};
use mathmux_api::{ElementType, Result, Route, Scalar, Uplo, for_types};
use mathmux_kernels::Resident;
use mathmux_loader::{Renamed, Symbols, functions, origin};
use std::ffi::{c_int, c_void};
use std::sync::{Arc, Mutex, PoisonError};

type Memory = *mut c_void;
type Factor = *const c_void;

functions! {
    struct Functions {
        Create(*mut Handle) -> Status;
        Destroy(Handle) -> Status;
        SetStream(Handle, Handle) -> Status;
        CreateCsr(*mut Handle, i64, i64, i64, Memory, Memory, Memory, c_int, c_int, c_int, c_int) -> Status;
        DestroySpMat(Handle) -> Status;
        SpMatSetValues(Handle, Memory) -> Status;
        SpMatSetAttribute(Handle, c_int, Memory, usize) -> Status;
        CreateDnVec(*mut Handle, i64, Memory, c_int) -> Status;
        DestroyDnVec(Handle) -> Status;
        DnVecSetValues(Handle, Memory) -> Status;
        SpMV_bufferSize(Handle, c_int, Factor, Handle, Handle, Factor, Handle, c_int, c_int, *mut usize) -> Status;
        SpMV(Handle, c_int, Factor, Handle, Handle, Factor, Handle, c_int, c_int, Memory) -> Status;
        SpSV_createDescr(*mut Handle) -> Status;
        SpSV_destroyDescr(Handle) -> Status;
        SpSV_bufferSize(Handle, c_int, Factor, Handle, Handle, Handle, c_int, c_int, Handle, *mut usize) -> Status;
        SpSV_analysis(Handle, c_int, Factor, Handle, Handle, Handle, c_int, c_int, Handle, Memory) -> Status;
        SpSV_solve(Handle, c_int, Factor, Handle, Handle, Handle, c_int, c_int, Handle) -> Status;
    }
}

const CODES: Codes = Codes {
    library: "cuSPARSE",
    out_of_memory: 2,
    harmless: &[],
    meanings: &[
        (2, "CUSPARSE_STATUS_ALLOC_FAILED"),
        (3, "CUSPARSE_STATUS_INVALID_VALUE"),
        (6, "CUSPARSE_STATUS_EXECUTION_FAILED"),
        (7, "CUSPARSE_STATUS_INTERNAL_ERROR"),
        (10, "CUSPARSE_STATUS_NOT_SUPPORTED"),
        (11, "CUSPARSE_STATUS_INSUFFICIENT_RESOURCES"),
    ],
};

crate::status::constants! {
    CUSPARSE_OPERATION_NON_TRANSPOSE = 0,
    CUSPARSE_INDEX_BASE_ZERO = 0,
    CUSPARSE_INDEX_32I = 2,
    CUSPARSE_INDEX_64I = 3,
    CUSPARSE_SPMV_CSR_ALG2 = 3,
    CUSPARSE_SPSV_ALG_DEFAULT = 0,
    CUSPARSE_SPMAT_FILL_MODE = 0,
    CUSPARSE_FILL_MODE_LOWER = 0,
    CUSPARSE_FILL_MODE_UPPER = 1,
    CUDA_R_32F = 0,
    CUDA_R_64F = 1,
    CUDA_C_32F = 4,
    CUDA_C_64F = 5,
}

/// Adds the entries that prepare an operator, and gives the library's version.
pub(super) fn load(loaded: &mut Loaded, symbols: &dyn Symbols) -> Result<Option<String>, String> {
    let api = Functions::load(&Renamed(symbols, |name: &str| format!("cusparse{name}")))?;
    for_types!(T in scalar => loaded.table.add_prepared(Route::Vendor, origin(api.SpMV as usize), move |stream, operator: &SparseOperator<T>| {
        let indices = Resident::indices_of(stream.clone(), operator.pattern())?;
        let plan = Plan { api, stream: stream.clone(), operator: operator.clone(), descriptors: Mutex::new(None), indices };
        Ok(operator.prepared(Route::Vendor, plan))
    }));
    Ok(version(symbols, "cusparse"))
}

struct Plan<T> {
    api: Functions,
    stream: Arc<Stream>,
    operator: SparseOperator<T>,
    /// The first call makes them, because they need its memory.
    descriptors: Mutex<Option<Descriptors>>,
    indices: [Resident; 2],
}

struct Descriptors {
    /// The matrix, `x`, `y`, and a solve's analysis.
    objects: Objects,
    /// It holds that analysis, or a product's partition.
    buffer: Resident,
}

/// cuSPARSE reads a complex factor as one aligned word.
#[repr(C, align(16))]
struct Aligned<T>(T);

fn data_type<T: Scalar>() -> c_int {
    match T::TYPE {
        ElementType::F32 => CUDA_R_32F,
        ElementType::F64 => CUDA_R_64F,
        ElementType::C32 => CUDA_C_32F,
        _ => CUDA_C_64F,
    }
}

impl<T: Scalar> Plan<T> {
    /// # Safety
    /// As for [`SparsePlan::run`], with the queue's lock held.
    unsafe fn describe(
        &self,
        handle: Handle,
        objects: &mut Objects,
        call: &SparseApply<T>,
    ) -> Result<Resident> {
        let (api, pattern, ty, mut bytes) =
            (self.api, self.operator.pattern(), data_type::<T>(), 0);
        let [rows, cols, nnz] =
            [pattern.rows(), pattern.cols(), pattern.nnz()].map(|size| size as i64);
        let [offsets, columns] = self.indices.each_ref().map(|indices| indices.ptr().cast());
        let index = if pattern.is_wide() { CUSPARSE_INDEX_64I } else { CUSPARSE_INDEX_32I };
        let (one, plain) = (Aligned(T::one()), CUSPARSE_OPERATION_NON_TRANSPOSE);
        let one = (&raw const one).cast();
        // SAFETY: the descriptors get the call's memory and sizes, and are destroyed by their own functions.
        unsafe {
            let a = objects.create(&CODES, api.DestroySpMat, |out| {
                (api.CreateCsr)(
                    out,
                    rows,
                    cols,
                    nnz,
                    offsets,
                    columns,
                    call.values.origin.cast(),
                    index,
                    index,
                    CUSPARSE_INDEX_BASE_ZERO,
                    ty,
                )
            })?;
            let x = objects.create(&CODES, api.DestroyDnVec, |out| {
                (api.CreateDnVec)(out, cols, call.x.origin.cast(), ty)
            })?;
            let y = objects.create(&CODES, api.DestroyDnVec, |out| {
                (api.CreateDnVec)(out, rows, call.y.origin.cast(), ty)
            })?;
            let Some(uplo) = self.operator.triangle() else {
                CODES.check((api.SpMV_bufferSize)(
                    handle,
                    plain,
                    one,
                    a,
                    x,
                    one,
                    y,
                    ty,
                    CUSPARSE_SPMV_CSR_ALG2,
                    &mut bytes,
                ))?;
                return Resident::new(self.stream.clone(), bytes);
            };
            let mut fill = if uplo == Uplo::Lower {
                CUSPARSE_FILL_MODE_LOWER
            } else {
                CUSPARSE_FILL_MODE_UPPER
            };
            CODES.check((api.SpMatSetAttribute)(
                a,
                CUSPARSE_SPMAT_FILL_MODE,
                (&raw mut fill).cast(),
                size_of::<c_int>(),
            ))?;
            let (analysis, method) = (
                objects.create(&CODES, api.SpSV_destroyDescr, |out| (api.SpSV_createDescr)(out))?,
                CUSPARSE_SPSV_ALG_DEFAULT,
            );
            CODES.check((api.SpSV_bufferSize)(
                handle, plain, one, a, x, y, ty, method, analysis, &mut bytes,
            ))?;
            let buffer = Resident::new(self.stream.clone(), bytes)?;
            CODES
                .check((api.SpSV_analysis)(
                    handle,
                    plain,
                    one,
                    a,
                    x,
                    y,
                    ty,
                    method,
                    analysis,
                    buffer.ptr().cast(),
                ))
                .map(|()| buffer)
        }
    }
}

impl<T: Scalar> SparsePlan<T> for Plan<T> {
    unsafe fn run(&self, call: &SparseApply<T>) -> Result<()> {
        let (api, ty, plain) = (self.api, data_type::<T>(), CUSPARSE_OPERATION_NON_TRANSPOSE);
        let factors = [call.alpha, call.beta].map(Aligned);
        let [alpha, beta] = factors.each_ref().map(|factor| std::ptr::from_ref(factor).cast());
        // SAFETY: the functions are the handle's.
        let handle = unsafe {
            library_handle(&self.stream, &CODES, api.Create, api.SetStream, api.Destroy)?
        };
        let mut descriptors = self.descriptors.lock().unwrap_or_else(PoisonError::into_inner);
        if descriptors.is_none() {
            let mut objects = Objects::new(self.stream.clone());
            // SAFETY: the call suits the plan, and the lock is held.
            let buffer = self
                .stream
                .with_handles(|_| unsafe { self.describe(handle, &mut objects, call) })?;
            *descriptors = Some(Descriptors { objects, buffer });
        }
        let Descriptors { objects, buffer } = descriptors.as_ref().expect("they have been made");
        let [a, x, y] = [0, 1, 2].map(|index| objects.get(index));
        // SAFETY: the descriptors have the pattern's sizes, and are pointed at this call's memory.
        self.stream.with_handles(|_| unsafe {
            CODES.check((api.SpMatSetValues)(a, call.values.origin.cast()))?;
            (0..call.y.cols()).try_for_each(|j| {
                CODES.check((api.DnVecSetValues)(x, call.x.at(0, j).cast()))?;
                CODES.check((api.DnVecSetValues)(y, call.y.at(0, j).cast()))?;
                CODES.check(match self.operator.triangle() {
                    None => (api.SpMV)(
                        handle,
                        plain,
                        alpha,
                        a,
                        x,
                        beta,
                        y,
                        ty,
                        CUSPARSE_SPMV_CSR_ALG2,
                        buffer.ptr().cast(),
                    ),
                    Some(_) => (api.SpSV_solve)(
                        handle,
                        plain,
                        alpha,
                        a,
                        x,
                        y,
                        ty,
                        CUSPARSE_SPSV_ALG_DEFAULT,
                        objects.get(3),
                    ),
                })
            })
        })
    }
}
