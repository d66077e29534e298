//! cuSOLVER. Where it has a 64-bit interface, whose workspace sizes cannot overflow, that is used.

mod batches;
mod factors;
mod spectra;

use super::blas::{BLAS, version};
use crate::Stream;
use crate::blas::WithHandle;
use crate::kernels::map;
use crate::status::{Codes, Status};
use crate::vendor::{Handle, Solver};
use mathmux_api::{
    Accelerator, Call, Operand, Result, Route, Scalar, Table, Uplo, ensure, for_types,
};
use mathmux_loader::{Arguments, Int, Plain, Renamed, Symbols, functions, invoke, origin};
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

pub(super) use batches::bind_cublas;

pub(super) const SOLVER: Solver = Solver { version: |symbols| version(symbols, "cusolver"), bind };

const CODES: Codes = Codes {
    library: "cuSOLVER",
    out_of_memory: 2,
    harmless: &[],
    meanings: &[
        (1, "CUSOLVER_STATUS_NOT_INITIALIZED"),
        (3, "CUSOLVER_STATUS_INVALID_VALUE"),
        (4, "CUSOLVER_STATUS_ARCH_MISMATCH"),
        (6, "CUSOLVER_STATUS_EXECUTION_FAILED"),
        (7, "CUSOLVER_STATUS_INTERNAL_ERROR"),
        (9, "CUSOLVER_STATUS_NOT_SUPPORTED"),
    ],
};

functions! {
    struct Dense {
        Create(*mut Handle) -> Status;
        Destroy(Handle) -> Status;
        SetStream(Handle, Handle) -> Status;
        CreateParams(*mut Handle) -> Status;
        DestroyParams(Handle) -> Status;
    }
}

/// One stream's handle and parameters. Dropped with the device current.
struct Session {
    api: Dense,
    handle: Handle,
    params: Handle,
}

// SAFETY: cuSOLVER's handles may move between threads, and the stream's lock guards their use.
unsafe impl Send for Session {}

impl Session {
    fn new(api: Dense, stream: Handle) -> Result<Session> {
        let mut handle = null_mut();
        // SAFETY: each handle is used only once it has been made, and the stream outlives them.
        unsafe {
            CODES.check((api.Create)(&mut handle))?;
            let mut session = Session { api, handle, params: null_mut() };
            CODES.check((api.SetStream)(handle, stream))?;
            CODES.check((api.CreateParams)(&mut session.params))?;
            Ok(session)
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: this is their last use.
        unsafe {
            if !self.params.is_null() {
                (self.api.DestroyParams)(self.params);
            }
            (self.api.Destroy)(self.handle);
        }
    }
}

/// What a line may use beside its call.
struct Space {
    params: Handle,
    /// Where a query answers: with bytes on the device and on the host, or with elements.
    answers: (*mut usize, *mut usize, *mut c_int),
    device: (*mut c_void, usize),
    host: (*mut c_void, usize),
    /// For a function whose `info` only reports wrong arguments.
    info: *mut c_int,
}

impl Space {
    fn params(&self) -> Plain<Handle> {
        Plain(self.params)
    }

    fn no_info(&self) -> Plain<*mut c_int> {
        Plain(self.info)
    }
}

/// The `cudaDataType` of an element type.
fn ty<T: mathmux_api::Element>() -> Plain<c_int> {
    Plain(super::batches::data_type(T::TYPE))
}

/// One function with its workspace, for valid operands of the kind `C`.
struct Step<C> {
    address: usize,
    limit: usize,
    run: Box<dyn Fn(&Stream, &C) -> Result<()> + Send + Sync>,
}

impl<C> Step<C> {
    fn run(&self, stream: &Stream, operands: &C) -> Result<()> {
        (self.run)(stream, operands)
    }
}

/// Binds the functions of one library.
struct Library<'a> {
    api: Dense,
    symbols: &'a dyn Symbols,
    table: &'a mut Table<Stream>,
}

impl Library<'_> {
    /// The function `name`, whose workspace `name_bufferSize` gives in `unit` bytes, if it has one.
    fn step<
        I: Int,
        C: 'static,
        Q: Arguments<WithHandle<I>> + 'static,
        A: Arguments<WithHandle<I>> + 'static,
    >(
        &self,
        name: &str,
        unit: usize,
        query: Option<fn(&C, &Space) -> Q>,
        arguments: fn(&C, &Space) -> A,
    ) -> Option<Step<C>> {
        let (api, address) = (self.api, self.symbols.address(name, A::signature::<Status>)?);
        let query = match query {
            Some(query) => Some((
                query,
                self.symbols.address(&format!("{name}_bufferSize"), Q::signature::<Status>)?,
            )),
            None => None,
        };
        let run = move |stream: &Stream, operands: &C| {
            // SAFETY: the lines give the functions' arguments, the operands are valid, and the
            // workspace is as the query asks.
            with_space(api, stream, unit, &|handle, space, is_query| unsafe {
                match query {
                    _ if !is_query => {
                        invoke(address, handle, &BLAS.flags, arguments(operands, space))
                    }
                    Some((query, address)) => {
                        invoke(address, handle, &BLAS.flags, query(operands, space))
                    }
                    None => 0,
                }
            })
        };
        Some(Step { address, limit: I::LIMIT, run: Box::new(run) })
    }

    /// Serves a call by one function.
    fn add<C: Call>(&mut self, step: Option<Step<C>>) {
        self.add_with(step, |_| true, |step, stream, call| step.run(stream, call));
    }

    /// Serves a call by `routine`, where the kernels that it needs beside are `usable`.
    fn add_with<C: Call, S: 'static>(
        &mut self,
        step: Option<Step<S>>,
        usable: fn(&Stream) -> bool,
        routine: impl Fn(&Step<S>, &Stream, &C) -> Result<()> + Send + Sync + 'static,
    ) {
        let Some(step) = step else { return };
        let (limit, origin, usable) =
            (step.limit, origin(step.address), move |stream: &Stream, _| usable(stream));
        let entry = self
            .table
            .add_if(Route::Vendor, usable, move |stream, call| routine(&step, stream, call));
        (entry.limit, entry.origin) = (limit, origin);
    }

    /// Serves a call by a function that may use the triangle that is not named as its workspace.
    fn add_on_triangle<T: Scalar, C: Call>(
        &mut self,
        step: Option<Step<C>>,
        matrix: fn(&mut C) -> (Uplo, &mut Operand<T>),
    ) {
        self.add_with(step, has_kernels::<T>, move |step, stream, &(mut call): &C| {
            let (uplo, &mut a) = matrix(&mut call);
            // SAFETY: the call is valid.
            unsafe {
                on_triangle(stream, uplo, a, |copy| {
                    *matrix(&mut call).1 = copy;
                    step.run(stream, &call)
                })
            }
        });
    }
}

/// Whether our element-wise kernels work for `T`.
fn has_kernels<T: Scalar>(stream: &Stream) -> bool {
    map::is_usable(stream, T::TYPE)
}

/// Runs `routine` on a dense copy, of which only one triangle comes back.
///
/// # Safety
/// `a` is writable device memory.
unsafe fn on_triangle<T: Scalar>(
    stream: &Stream,
    uplo: Uplo,
    a: Operand<T>,
    routine: impl FnOnce(Operand<T>) -> Result<()>,
) -> Result<()> {
    let (_memory, copy) = stream.pool.matrices::<T>(a.shape)?;
    // SAFETY: the caller vouches for `a`, and the copy is new.
    unsafe {
        map::assign::<T>(stream, *a, *copy)?;
        routine(copy)?;
        map::assign_triangle(stream, uplo, copy, a)
    }
}

/// Calls `function` as the query, and then with the workspace that it asked for.
fn with_space(
    api: Dense,
    stream: &Stream,
    unit: usize,
    function: &dyn Fn(Handle, &Space, bool) -> Status,
) -> Result<()> {
    stream.with_handles(|handles| {
        let session = match &mut handles.solver {
            Some(session) => session,
            empty => empty.insert(Box::new(Session::new(api, stream.raw_stream())?)),
        };
        let &Session { handle, params, .. } =
            session.downcast_ref().expect("a CUDA stream has a cuSOLVER session");
        let (mut device_len, mut host_len, mut elements, none) = (0, 0, 0, (null_mut(), 0));
        let answers = (&raw mut device_len, &raw mut host_len, &raw mut elements);
        let space = Space { params, answers, device: none, host: none, info: null_mut() };
        CODES.check(function(handle, &space, true))?;
        ensure!(
            elements >= 0,
            TooLarge,
            "the workspace is more than cuSOLVER's 32-bit integers reach"
        );
        let device_len = device_len.max(elements as usize);
        let (device, info) = (
            stream.pool.scratch(device_len.saturating_mul(unit))?,
            stream.pool.scratch(size_of::<c_int>())?,
        );
        let mut host = vec![0_u128; host_len.div_ceil(size_of::<u128>())];
        let (device, info) = ((device.memory.cast(), device_len), info.memory.cast());
        let status = function(
            handle,
            &Space { device, host: (host.as_mut_ptr().cast(), host_len), info, ..space },
            false,
        );
        let done = if host.is_empty() { Ok(()) } else { stream.sync() };
        CODES.check(status).and(done)
    })
}

/// A [`Step`] of the 64-bit interface. A line gives the name, the operands, the arguments before
/// the workspace, and those after it. `$s` is the [`Space`].
macro_rules! wide {
    ($library:expr, $name:literal, |$operands:pat_param, $s:ident| ($($shared:expr),*) ($($info:expr),*) $(+ $last:expr)?) => {{
        #[allow(unused_variables)]
        let step = $library.step::<i64, _, _, _>(
            $name,
            1,
            Some(|&$operands, $s| ($($shared,)* Plain($s.answers.0), Plain($s.answers.1), $($last,)?)),
            |&$operands, $s| ($($shared,)* Plain($s.device.0), Plain($s.device.1), Plain($s.host.0), Plain($s.host.1), $($info,)* $($last,)?),
        );
        step
    }};
}

/// As [`wide`], for the older interface of the type `T`. Its query may have arguments of its own.
macro_rules! narrow {
    ($library:expr, $name:literal, |$operands:pat_param, $s:ident| $shared:tt $info:tt) => {
        narrow!($library, $name, |$operands, $s| $shared $info query $shared)
    };
    ($library:expr, $name:literal, |$operands:pat_param, $s:ident| ($($shared:expr),*) ($info:expr) query ($($query:expr),*)) => {{
        #[allow(unused_variables)]
        let step = $library.step::<i32, _, _, _>(
            &mathmux_loader::typed_name($name, T::TYPE),
            size_of::<T>(),
            Some(|&$operands, $s| ($($query,)* Plain($s.answers.2))),
            |&$operands, $s| ($($shared,)* Plain($s.device.0.cast::<T>()), $s.device.1, $info),
        );
        step
    }};
}

/// A [`Step`] that takes no workspace.
macro_rules! bare {
    ($library:expr, $I:ty, $name:expr, |$operands:pat_param, $s:ident| $arguments:expr) => {
        $library.step::<$I, _, (usize,), _>($name, 0, None, |&$operands, $s| $arguments)
    };
}

use {bare, narrow, wide};

fn bind(table: &mut Table<Stream>, symbols: &dyn Symbols) -> Result<(), String> {
    let symbols = &Renamed(symbols, |name: &str| format!("cusolverDn{name}"));
    let library = &mut Library { api: Dense::load(symbols)?, symbols, table };
    for_types!(T in scalar => {
        factors::bind::<T>(library);
        spectra::bind::<T>(library);
        batches::bind::<T>(library);
    });
    Ok(())
}

pub(super) fn constants() -> Vec<(&'static str, i64)> {
    CODES.constants(
        &[&[("CUSOLVER_STATUS_ALLOC_FAILED", CODES.out_of_memory)], spectra::CONSTANTS].concat(),
    )
}
