//! rocSPARSE's typed functions. A product reads its output whatever `beta` is, and a solve uses the values that its
//! analysis saw.

use crate::device::{Outcome, machine, rule};
use crate::hip::{boxed, destroy, entry_points, give};
use num_complex::{Complex32, Complex64, ComplexFloat};
use std::ffi::c_int;
use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::{Arc, OnceLock};

const INVALID_POINTER: c_int = 3;
const INVALID_SIZE: c_int = 4;
const INVALID_VALUE: c_int = 7;
const BUFFER_BYTES: usize = 256;

#[derive(Default)]
pub struct Handle {
    stream: usize,
}

#[derive(Default)]
pub struct Description {
    is_upper: bool,
}

/// The bytes of the values, once the analysis has run.
#[derive(Default)]
pub struct Info(Option<Arc<OnceLock<Vec<u8>>>>);

/// A matrix's sizes, and where its values, offsets and columns really are.
#[derive(Clone, Copy)]
struct Matrix {
    rows: usize,
    entries: usize,
    arrays: [usize; 3],
}

fn resolve<E>(address: usize, len: usize) -> Outcome<usize> {
    let real = machine().resolve(address, len * size_of::<E>());
    rule(real.is_some(), INVALID_POINTER, "an array that is not the device's")
        .map(|()| real.unwrap_or(0))
}

impl Matrix {
    fn new<T>(
        operation: c_int,
        rows: c_int,
        entries: c_int,
        [values, offsets, columns]: [usize; 3],
    ) -> Outcome<Matrix> {
        rule(operation == 111, INVALID_VALUE, "a transposed matrix, whose results do not repeat")?;
        rule(
            rows > 0 && entries > 0,
            INVALID_SIZE,
            "an empty matrix, which releases treat differently",
        )?;
        let (rows, entries) = (rows as usize, entries as usize);
        Ok(Matrix {
            rows,
            entries,
            arrays: [
                resolve::<T>(values, entries)?,
                resolve::<i32>(offsets, rows + 1)?,
                resolve::<i32>(columns, entries)?,
            ],
        })
    }

    /// The entries of a row, each with its column.
    unsafe fn row(self, i: usize) -> impl Iterator<Item = (usize, usize)> {
        let offsets = unsafe { from_raw_parts(self.arrays[1] as *const i32, self.rows + 1) };
        let columns = unsafe { from_raw_parts(self.arrays[2] as *const i32, self.entries) };
        (offsets[i] as usize..offsets[i + 1] as usize).map(|entry| (entry, columns[entry] as usize))
    }
}

fn multiply<T: ComplexFloat + Send + 'static>(
    handle: &Handle,
    a: Matrix,
    cols: usize,
    [alpha, beta]: [T; 2],
    [x, y]: [usize; 2],
) -> Outcome {
    let (x, y) = (resolve::<T>(x, cols)?, resolve::<T>(y, a.rows)?);
    machine().defer(handle.stream, move || unsafe {
        let (values, x) = (
            from_raw_parts(a.arrays[0] as *const T, a.entries),
            from_raw_parts(x as *const T, cols),
        );
        for (i, y) in from_raw_parts_mut(y as *mut T, a.rows).iter_mut().enumerate() {
            *y = alpha * a.row(i).fold(T::zero(), |sum, (entry, j)| sum + values[entry] * x[j])
                + beta * *y;
        }
    })
}

fn solve<T: ComplexFloat + Send + 'static>(
    handle: &Handle,
    a: Matrix,
    is_upper: bool,
    info: &Info,
    alpha: T,
    [x, y]: [usize; 2],
) -> Outcome {
    let (x, y, seen) = (resolve::<T>(x, a.rows)?, resolve::<T>(y, a.rows)?, info.0.clone());
    rule(seen.is_some(), INVALID_POINTER, "a solve with no analysis")?;
    machine().defer(handle.stream, move || unsafe {
        let values = seen
            .as_ref()
            .and_then(|seen| seen.get())
            .expect("the analysis has run")
            .as_ptr()
            .cast::<T>();
        let (x, y) =
            (from_raw_parts(x as *const T, a.rows), from_raw_parts_mut(y as *mut T, a.rows));
        for i in (0..a.rows).map(|step| if is_upper { a.rows - 1 - step } else { step }) {
            let (mut rest, mut diagonal) = (alpha * x[i], T::zero());
            for (value, j) in a.row(i).map(|(entry, j)| (values.add(entry).read_unaligned(), j)) {
                if j == i {
                    diagonal = value
                } else if (j > i) == is_upper {
                    rest = rest - value * y[j]
                }
            }
            y[i] = rest / diagonal;
        }
    })
}

entry_points! {
    fn rocsparse_create_handle(out: *mut *mut Handle) { give(out, boxed(Handle::default())) }
    fn rocsparse_destroy_handle(handle: *mut Handle) { destroy(handle) }
    fn rocsparse_set_stream(handle: &mut Handle, stream: usize) { give(&raw mut handle.stream, stream) }
    fn rocsparse_create_mat_descr(out: *mut *mut Description) { give(out, boxed(Description::default())) }
    fn rocsparse_destroy_mat_descr(description: *mut Description) { destroy(description) }
    fn rocsparse_set_mat_fill_mode(description: &mut Description, fill: c_int) { give(&raw mut description.is_upper, fill == 1) }
    fn rocsparse_create_mat_info(out: *mut *mut Info) { give(out, boxed(Info::default())) }
    fn rocsparse_destroy_mat_info(info: *mut Info) { destroy(info) }
}

macro_rules! typed {
    ($($T:ty: $multiply:ident $size:ident $analyze:ident $solve:ident;)*) => {$(entry_points! {
        fn $multiply(
            handle: &Handle, operation: c_int, m: c_int, n: c_int, nnz: c_int, alpha: &$T, _description: &Description,
            values: usize, offsets: usize, columns: usize, info: usize, x: usize, beta: &$T, y: usize
        ) {
            rule(info == 0, INVALID_VALUE, "the adaptive algorithm, whose results do not repeat")?;
            multiply(handle, Matrix::new::<$T>(operation, m, nnz, [values, offsets, columns])?, n as usize, [*alpha, *beta], [x, y])
        }
        fn $size(
            _handle: &Handle, operation: c_int, m: c_int, nnz: c_int, _description: &Description,
            values: usize, offsets: usize, columns: usize, _info: &Info, out: *mut usize
        ) {
            Matrix::new::<$T>(operation, m, nnz, [values, offsets, columns]).and_then(|_| give(out, BUFFER_BYTES))
        }
        fn $analyze(
            handle: &Handle, operation: c_int, m: c_int, nnz: c_int, _description: &Description,
            values: usize, offsets: usize, columns: usize, info: &mut Info, _analysis: c_int, _policy: c_int, buffer: usize
        ) {
            let a = resolve::<u8>(buffer, BUFFER_BYTES).and(Matrix::new::<$T>(operation, m, nnz, [values, offsets, columns]))?;
            let seen = info.0.insert(Arc::default()).clone();
            machine().defer(handle.stream, move || drop(seen.set(from_raw_parts(a.arrays[0] as *const u8, a.entries * size_of::<$T>()).to_vec())))
        }
        fn $solve(
            handle: &Handle, operation: c_int, m: c_int, nnz: c_int, alpha: &$T, description: &Description,
            values: usize, offsets: usize, columns: usize, info: &Info, x: usize, y: usize, _policy: c_int, buffer: usize
        ) {
            let a = resolve::<u8>(buffer, BUFFER_BYTES).and(Matrix::new::<$T>(operation, m, nnz, [values, offsets, columns]))?;
            solve(handle, a, description.is_upper, info, *alpha, [x, y])
        }
    })*};
}

typed! {
    f32: rocsparse_scsrmv rocsparse_scsrsv_buffer_size rocsparse_scsrsv_analysis rocsparse_scsrsv_solve;
    f64: rocsparse_dcsrmv rocsparse_dcsrsv_buffer_size rocsparse_dcsrsv_analysis rocsparse_dcsrsv_solve;
    Complex32: rocsparse_ccsrmv rocsparse_ccsrsv_buffer_size rocsparse_ccsrsv_analysis rocsparse_ccsrsv_solve;
    Complex64: rocsparse_zcsrmv rocsparse_zcsrsv_buffer_size rocsparse_zcsrsv_analysis rocsparse_zcsrsv_solve;
}
