//! cuSOLVER. Where it has a 64-bit interface, that is used. `limits` has the sizes that it cannot take.

mod batches;
mod factors;
mod limits;
mod spectra;

use super::blas::{BLAS, version};
use crate::Stream;
use crate::blas::binder::describe;
use crate::blas::convention::WithHandle;
use crate::status::{Codes, Status};
use crate::vendor::{Handle, Solver};
use mathmux_api::{Accelerator, Call, ElementType, Key, Operand, Result, Route, Scalar};
use mathmux_api::{Table, Uplo, ensure, for_types, memory};
use mathmux_kernels::{Scratch, map};
use mathmux_loader::{
    Arguments, Callee, Caller, Plain, Renamed, Symbols, Width, functions, origin, typed_name,
};
use std::any::Any;
use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::Arc;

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

/// A function's address, and the caller for its arguments.
type Bound = (usize, Caller<WithHandle, Space>);

/// One function with its workspace.
struct Function {
    api: Dense,
    width: Width,
    /// The bytes in which the query counts.
    unit: usize,
    query: Option<Bound>,
    routine: Bound,
}

/// A [`Function`] for valid operands of the kind `C`.
struct SolverFn<C>(Arc<Function>, PhantomData<fn(&C)>);

impl<C: Any> SolverFn<C> {
    /// The same function, for a second entry.
    fn copy(&self) -> Self {
        SolverFn(self.0.clone(), PhantomData)
    }

    fn run(&self, stream: &Stream, operands: &C) -> Result<()> {
        // SAFETY: the callers were made for `C`.
        unsafe { self.0.run(stream, operands) }
    }
}

/// Binds the functions of one library.
struct Library<'a> {
    api: Dense,
    symbols: &'a dyn Symbols,
    table: &'a mut Table<Stream>,
    is_of_cuda_12: bool,
}

impl Library<'_> {
    /// The function `name`, whose workspace `name_bufferSize` gives in `unit` bytes.
    fn with_workspace<C: Any, Q: Arguments<WithHandle>, A: Arguments<WithHandle>>(
        &self,
        name: &str,
        ty: ElementType,
        width: Width,
        unit: usize,
        query: impl Fn(&C, &Space) -> Q + Send + Sync + 'static,
        arguments: impl Fn(&C, &Space) -> A + Send + Sync + 'static,
    ) -> Option<SolverFn<C>> {
        let function =
            self.find(name, ty, width, unit, Some(Caller::new(query)), Caller::new(arguments))?;
        Some(SolverFn(function, PhantomData))
    }

    /// A function that takes no workspace.
    fn without_workspace<C: Any, A: Arguments<WithHandle>>(
        &self,
        name: &str,
        ty: ElementType,
        width: Width,
        arguments: impl Fn(&C, &Space) -> A + Send + Sync + 'static,
    ) -> Option<SolverFn<C>> {
        Some(SolverFn(self.find(name, ty, width, 0, None, Caller::new(arguments))?, PhantomData))
    }

    fn find(
        &self,
        name: &str,
        ty: ElementType,
        width: Width,
        unit: usize,
        query: Option<Caller<WithHandle, Space>>,
        routine: Caller<WithHandle, Space>,
    ) -> Option<Arc<Function>> {
        let bound = |suffix: &str, caller: Caller<_, _>| {
            Some((
                self.symbols
                    .address(&(typed_name(name, ty) + suffix), caller.signature.at(width))?,
                caller,
            ))
        };
        let routine = bound("", routine)?;
        let query = match query {
            Some(query) => Some(bound("_bufferSize", query)?),
            None => None,
        };
        Some(Arc::new(Function { api: self.api, width, unit, query, routine }))
    }

    /// Serves a call by one function.
    fn add<C: Call>(&mut self, function: Option<SolverFn<C>>) {
        if let Some(SolverFn(function, _)) = function {
            self.add_dyn(C::KEY, function);
        }
    }

    fn add_dyn(&mut self, key: Key, function: Arc<Function>) {
        let (width, address) = (function.width, function.routine.0);
        let entry = self.table.add_dyn(key, Route::Vendor, move |stream, call, _| {
            // SAFETY: an entry is only run with a valid call.
            unsafe { function.run(stream, call) }
        });
        (entry.limit, entry.origin) = (width.limit(), origin(address));
        limits::restrict(entry, key.routine, self.is_of_cuda_12);
    }

    /// Serves a call by `routine`, where the kernels that it needs beside are `usable`.
    fn add_with<C: Call, S: 'static>(
        &mut self,
        function: Option<SolverFn<S>>,
        usable: fn(&Stream) -> bool,
        routine: impl Fn(&SolverFn<S>, &Stream, &C) -> Result<()> + Send + Sync + 'static,
    ) {
        let Some(function) = function else { return };
        let Function { routine: (address, _), width, .. } = *function.0;
        self.table.add(Route::Vendor, move |stream, call| routine(&function, stream, call));
        let entry = describe(self.table, C::KEY, usable, address, width);
        limits::restrict(entry, C::KEY.routine, self.is_of_cuda_12);
    }

    /// Serves a call by a function that may use the triangle that is not named as its workspace.
    fn add_on_triangle<T: Scalar, C: Call>(
        &mut self,
        function: Option<SolverFn<C>>,
        matrix: fn(&mut C) -> (Uplo, &mut Operand<T>),
    ) {
        self.add_with(function, has_kernels::<T>, move |function, stream, &(mut call): &C| {
            let (uplo, &mut a) = matrix(&mut call);
            // SAFETY: the call is valid.
            unsafe {
                on_triangle(stream, uplo, a, &mut |copy| {
                    *matrix(&mut call).1 = copy;
                    function.run(stream, &call)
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
    routine: &mut dyn FnMut(Operand<T>) -> Result<()>,
) -> Result<()> {
    let (_memory, copy) = Scratch::matrices::<T>(stream, a.shape)?;
    // SAFETY: the caller vouches for `a`, and the copy is new.
    unsafe {
        map::assign(stream, *a, *copy)?;
        routine(copy)?;
        map::assign_triangle(stream, uplo, copy, a)
    }
}

impl Function {
    /// Calls the query, and then the function with the workspace that it asked for.
    ///
    /// # Safety
    /// The operands are valid, and what the callers were made for.
    unsafe fn run(&self, stream: &Stream, operands: &dyn Any) -> Result<()> {
        let Function { api, unit, ref query, ref routine, .. } = *self;
        // SAFETY: the lines give the functions' arguments, and the workspace is as the query asks.
        let call = |&(address, ref caller): &Bound, handle, space: &Space| unsafe {
            caller.call(&Callee { address, handle, dialect: &BLAS.flags }, operands, space)
        };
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
            CODES.check(query.as_ref().map_or(0, |query| call(query, handle, &space)))?;
            ensure!(
                elements >= 0,
                TooLarge,
                "the workspace is more than cuSOLVER's 32-bit integers reach"
            );
            let device_len = device_len.max(elements as usize);
            let (device, info) = (
                Scratch::new(stream, device_len.saturating_mul(unit))?,
                Scratch::new(stream, size_of::<c_int>())?,
            );
            let mut host = memory::filled(host_len.div_ceil(size_of::<u128>()), 0_u128)?;
            let (device, info) = ((device.ptr().cast(), device_len), info.ptr().cast());
            let status = call(
                routine,
                handle,
                &Space { device, host: (host.as_mut_ptr().cast(), host_len), info, ..space },
            );
            let done = if host.is_empty() { Ok(()) } else { stream.sync() };
            CODES.check(status).and(done)
        })
    }
}

/// A [`SolverFn`] of the 64-bit interface. A line gives the name, the operands, the arguments before
/// the workspace, and those after it. `$s` is the [`Space`].
macro_rules! api64 {
    ($library:expr, $name:literal, |$operands:pat_param, $s:ident| ($($shared:expr),*) ($($info:expr),*) $(+ $last:expr)?) => {{
        #[allow(unused_variables)]
        let function = $library.with_workspace(
            $name,
            T::TYPE,
            mathmux_loader::Width::Wide,
            1,
            |&$operands, $s| ($($shared,)* Plain($s.answers.0), Plain($s.answers.1), $($last,)?),
            |&$operands, $s| ($($shared,)* Plain($s.device.0), Plain($s.device.1), Plain($s.host.0), Plain($s.host.1), $($info,)* $($last,)?),
        );
        function
    }};
}

/// As [`api64`], for the older interface of the type `T`. Its query may have arguments of its own.
macro_rules! legacy_api {
    ($library:expr, $name:literal, |$operands:pat_param, $s:ident| $shared:tt $info:tt) => {
        legacy_api!($library, $name, |$operands, $s| $shared $info query $shared)
    };
    ($library:expr, $name:literal, |$operands:pat_param, $s:ident| ($($shared:expr),*) ($info:expr) query ($($query:expr),*)) => {{
        #[allow(unused_variables)]
        let function = $library.with_workspace(
            $name,
            T::TYPE,
            mathmux_loader::Width::Narrow,
            size_of::<T>(),
            |&$operands, $s| ($($query,)* Plain($s.answers.2)),
            |&$operands, $s| ($($shared,)* Plain($s.device.0.cast::<T>()), $s.device.1, $info),
        );
        function
    }};
}

/// A [`SolverFn`] that takes no workspace.
macro_rules! no_workspace {
    ($library:expr, $Width:ident, $name:expr, |$operands:pat_param, $s:ident| $arguments:expr) => {
        $library.without_workspace(
            $name,
            T::TYPE,
            mathmux_loader::Width::$Width,
            |&$operands, $s| $arguments,
        )
    };
}

use {api64, legacy_api, no_workspace};

fn bind(table: &mut Table<Stream>, symbols: &dyn Symbols) -> Result<(), String> {
    let is_of_cuda_12 = (SOLVER.version)(symbols).is_some_and(|version| version.starts_with("11."));
    let symbols = &Renamed(symbols, |name: &str| format!("cusolverDn{name}"));
    let library = &mut Library { api: Dense::load(symbols)?, symbols, table, is_of_cuda_12 };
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
