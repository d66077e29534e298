//! A transform, as raw calls into MKL.

use super::Outcome;
use super::cases::Case;
use super::data::{Data, Run};
use mathmux::{Queue, Scalar};
use mathmux_cpu::dfti::CONSTANTS;
use mathmux_loader::{Binding, Library, typed_name};
use std::ffi::{c_int, c_long, c_void};
use std::mem::transmute;

/// DFTI's functions all take a pointer, and then mostly variadic arguments.
type WithCode = unsafe extern "C" fn(*mut c_void, c_int, ...) -> c_long;
type WithArray = unsafe extern "C" fn(*mut c_void, *mut c_void, ...) -> c_long;
type Plain = unsafe extern "C" fn(*mut c_void) -> c_long;

fn check(status: c_long) -> Outcome {
    if status == 0 { Ok(()) } else { Err(format!("DFTI returned status {status}").into()) }
}

fn code(name: &str) -> c_int {
    CONSTANTS.iter().find(|constant| constant.0 == name).expect("the backend uses it too").1
        as c_int
}

/// It fails if the library is not MKL. The descriptor lasts as long as the process.
pub fn forward<T: Scalar>(q: &Queue, case: &Case) -> Outcome<Run<T>> {
    let library = Library::open(&q.device().libraries[0].path, Binding::Isolated)?;
    let find = |name: &str| library.symbol(name).ok_or_else(|| format!("no {name}"));
    let (n, mut handle) = (case.n as c_long, std::ptr::null_mut::<c_void>());
    // SAFETY: each function has the header's type, and gets the arguments of its manual.
    unsafe {
        let create =
            transmute::<usize, WithCode>(find(&typed_name("DftiCreateDescriptor_#_1d", T::TYPE))?);
        let set = transmute::<usize, WithCode>(find("DftiSetValue")?);
        let compute = transmute::<usize, WithArray>(find("DftiComputeForward")?);
        check(create((&raw mut handle).cast(), code("DFTI_COMPLEX"), n))?;
        check(set(handle, code("DFTI_PLACEMENT"), code("DFTI_NOT_INPLACE")))?;
        check(set(handle, code("DFTI_NUMBER_OF_TRANSFORMS"), case.count as c_long))?;
        check(set(handle, code("DFTI_INPUT_DISTANCE"), n))?;
        check(set(handle, code("DFTI_OUTPUT_DISTANCE"), n))?;
        check(transmute::<usize, Plain>(find("DftiCommitDescriptor")?)(handle))?;
        Ok(Box::new(move |data: &mut Data<T>| {
            check(compute(handle, data.a.as_mut_ptr().cast(), data.c.as_mut_ptr()))
        }))
    }
}
