//! rocBLAS's handle, and what every routine does around its own work.

use crate::array::Element;
use crate::dense::{C, Dense};
use crate::device::{CURRENT, Machine, Outcome, machine, rule};
use crate::hip::{entry_points, give, give_text};
use crate::release;
use std::ffi::{c_char, c_int};

const INVALID_HANDLE: c_int = 1;
pub const INVALID_POINTER: c_int = 3;
pub const INVALID_SIZE: c_int = 4;
const INTERNAL_ERROR: c_int = 6;
const PERF_DEGRADED: c_int = 7;
pub const INVALID_VALUE: c_int = 11;

#[derive(Clone, Copy)]
pub struct Handle {
    device: c_int,
    stream: usize,
    scalars_on_device: bool,
    allows_atomics: bool,
}

fn change(id: usize, is_valid: bool, change: impl FnOnce(&mut Handle)) -> Outcome {
    rule(is_valid, INVALID_VALUE, "not a mode")?;
    rule(machine().handles.get_mut(&id).map(change).is_some(), INVALID_HANDLE, "not a handle")
}

entry_points! {
    fn rocblas_create_handle(out: *mut usize) {
        let m = &mut machine();
        let id = m.new_id();
        m.handles.insert(id, Handle { device: CURRENT.get(), stream: 0, scalars_on_device: false, allows_atomics: true });
        give(out, id)
    }
    fn rocblas_destroy_handle(id: usize) { rule(machine().handles.remove(&id).is_some(), INVALID_HANDLE, "not a handle") }
    fn rocblas_set_stream(id: usize, stream: usize) { change(id, true, |handle| handle.stream = stream) }
    fn rocblas_set_pointer_mode(id: usize, mode: u32) { change(id, mode <= 1, |handle| handle.scalars_on_device = mode == 1) }
    fn rocblas_set_atomics_mode(id: usize, mode: u32) { change(id, mode <= 1, |handle| handle.allows_atomics = mode == 1) }
    fn rocblas_get_version_string(out: *mut c_char, len: usize) { give_text(out, len, release::current().1) }
    fn rocsolver_get_version_string(out: *mut c_char, len: usize) { give_text(out, len, release::current().2) }
}

/// The work that a routine leaves for its stream.
pub type Work = Box<dyn FnOnce() + Send>;

/// What a routine checks its arguments with.
pub struct Context<'a> {
    pub machine: &'a mut Machine,
    pub scalars_on_device: bool,
}

impl Context<'_> {
    /// A scalar argument, which is read at once.
    pub fn scalar<T: Element>(&self, pointer: usize) -> Outcome<C> {
        let is_host = pointer != 0 && !Machine::is_device_address(pointer);
        rule(
            is_host && !self.scalars_on_device,
            INVALID_POINTER,
            "a scalar that does not suit the pointer mode",
        )?;
        Ok(unsafe { *(pointer as *const T) }.widen())
    }
}

/// Checks a routine's handle and arguments, and defers its work.
pub fn submit(id: usize, routine: impl FnOnce(&mut Context<'_>) -> Outcome<Work>) -> c_int {
    let machine = &mut *machine();
    let status = std::mem::take(&mut machine.next_blas_status);
    let attempt = || {
        let handle =
            machine.handles.get(&id).copied().filter(|handle| handle.device == CURRENT.get());
        rule(handle.is_some(), INVALID_HANDLE, "not a handle of the current device")?;
        let handle = handle.ok_or(INVALID_HANDLE)?;
        rule(!handle.allows_atomics, INVALID_VALUE, "atomics are on, so results would not repeat")?;
        let work = routine(&mut Context { machine, scalars_on_device: handle.scalars_on_device })?;
        if status == 0 || status == PERF_DEGRADED {
            machine.defer(handle.stream, work).map_err(|_| INTERNAL_ERROR)?;
        }
        Ok(())
    };
    attempt().err().unwrap_or(status)
}

/// The place of a problem in its batch.
#[derive(Clone, Copy)]
pub struct Place(pub isize);

impl Place {
    /// This problem's part of an array of `T`.
    pub fn of<T>(self, pointer: usize, stride: isize) -> usize {
        pointer.wrapping_add_signed(self.0 * stride * size_of::<T>() as isize)
    }
}

/// The work of the problems of a batch. They lie along an axis of a grid, and nothing reports that
/// those past its end are left out.
pub fn each(count: c_int, routine: impl FnMut(Place) -> Outcome<Work>) -> Outcome<Work> {
    crate::array::sizes([count])?;
    let all =
        (0..count.min(65_535) as isize).map(Place).map(routine).collect::<Outcome<Vec<_>>>()?;
    Ok(Box::new(move || all.into_iter().for_each(|work| work())))
}

/// Exports routines under the names listed for each type; `[all "x"]` is short for `sx`, `dx`, `cx`
/// and `zx`, and `twins` gives the real and the complex name.
/// `T` is the type, `$cx` the [`Context`], and the body gives the work to defer.
/// Pointers are plain addresses.
///
/// `=> pointer stride` after a parameter marks where the strided batch takes that pointer's stride.
/// A routine with such marks is exported in that form too.
macro_rules! routines {
    ($cx:ident, $prefix:literal; $([$($names:tt)*] $parameters:tt $body:block)*) => {$(
        $crate::handle::routines!(@names [$($names)*] $cx, $prefix, $parameters $body);
    )*};
    (@names [all $name:literal] $($rest:tt)*) => { $crate::handle::routines!(@names [twins $name $name] $($rest)*); };
    (@names [twins $real:literal $complex:literal] $cx:ident, $prefix:literal, $forms:tt $body:block) => {
        $crate::handle::routines!(@one $cx, concat!($prefix, "s", $real), f32, $forms $body);
        $crate::handle::routines!(@one $cx, concat!($prefix, "d", $real), f64, $forms $body);
        $crate::handle::routines!(@one $cx, concat!($prefix, "c", $complex), $crate::array::C32, $forms $body);
        $crate::handle::routines!(@one $cx, concat!($prefix, "z", $complex), $crate::dense::C, $forms $body);
    };
    (@names [$($name:literal: $T:ty),+] $cx:ident, $prefix:literal, $forms:tt $body:block) => {
        $($crate::handle::routines!(@one $cx, concat!($prefix, $name), $T, $forms $body);)+
    };
    (@one $cx:ident, $name:expr, $Type:ty, ($($parameter:ident: $Parameter:ty),*) $body:block) => {
        const _: () = {
            type T = $Type;
            #[unsafe(export_name = $name)]
            extern "C" fn routine(handle: usize, $($parameter: $Parameter),*) -> std::ffi::c_int {
                $crate::handle::submit(handle, |$cx| Ok(Box::new($body)))
            }
        };
    };
    (
        @one $cx:ident, $name:expr, $Type:ty,
        ($($parameter:ident: $Parameter:ty $(=> $pointer:ident $stride:ident)?),*) $body:block
    ) => {
        $crate::handle::routines!(@one $cx, $name, $Type, ($($parameter: $Parameter),*) $body);
        const _: () = {
            type T = $Type;
            #[unsafe(export_name = concat!($name, "_strided_batched"))]
            extern "C" fn routine(handle: usize, $($parameter: $Parameter, $($stride: isize,)?)* count: i32) -> i32 {
                $crate::handle::submit(handle, |$cx| {
                    $crate::handle::each(count, |k| {
                        $($(let $pointer = k.of::<T>($pointer, $stride);)?)*
                        Ok(Box::new($body))
                    })
                })
            }
        };
    };
}
pub(crate) use routines;

/// The position of a flag among the codes that it may have.
fn flag(value: c_int, codes: &[c_int]) -> Outcome<usize> {
    let position = codes.iter().position(|&code| code == value);
    rule(position.is_some(), INVALID_VALUE, "a flag that the routine does not take")?;
    Ok(position.unwrap_or(0))
}

/// A `rocblas_operation`.
#[derive(Clone, Copy, PartialEq)]
pub enum Op {
    None,
    Transpose,
    Adjoint,
}

impl Op {
    pub fn new(code: c_int) -> Outcome<Op> {
        Ok([Op::None, Op::Transpose, Op::Adjoint][flag(code, &[111, 112, 113])?])
    }

    /// The operation of a rank-k update, which takes only the one that mirrors its result.
    pub fn of_update<T: Element>(code: c_int, mirror: Op) -> Outcome<Op> {
        let (op, is_real) = (Op::new(code)?, size_of::<T>() == size_of::<T::Real>());
        rule(
            op == Op::None || op == mirror || is_real,
            INVALID_VALUE,
            "an operation that the update does not take",
        )?;
        Ok(op)
    }

    /// The stored shape of a matrix that is `rows × cols` after this.
    pub fn stored(self, rows: c_int, cols: c_int) -> (c_int, c_int) {
        if self == Op::None { (rows, cols) } else { (cols, rows) }
    }

    pub fn of(self, a: Dense) -> Dense {
        match self {
            Op::None => a,
            Op::Transpose => a.t(),
            Op::Adjoint => a.h(),
        }
    }
}

pub fn is_lower(fill: c_int) -> Outcome<bool> {
    Ok(flag(fill, &[121, 122])? == 1)
}

pub fn is_unit(diagonal: c_int) -> Outcome<bool> {
    Ok(flag(diagonal, &[131, 132])? == 1)
}

pub fn is_left(side: c_int) -> Outcome<bool> {
    Ok(flag(side, &[141, 142])? == 0)
}
