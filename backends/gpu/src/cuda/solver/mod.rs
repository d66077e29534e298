//! cuSOLVER. Where it has a 64-bit interface, that is used. `limits` has the sizes that it cannot take.

mod batches;
mod factors;
mod function;
mod limits;
mod reflectors;
mod spectra;

use super::blas::version;
use crate::Stream;
use crate::blas::binder::describe;
use crate::blas::convention::WithHandle;
use crate::generation::Loaded;
use crate::status::Codes;
use function::{Dense, Function, SolverFn, Workspace};
use mathmux_api::{
    ElementType, Key, RawCall, RawOperand, Result, Route, Scalar, Table, Uplo, for_types,
};
use mathmux_kernels::{Scratch, map};
use mathmux_loader::{Arguments, Caller, Plain, Renamed, Symbols, Width, origin, typed_name};
use std::any::Any;
use std::ffi::c_int;
use std::sync::Arc;

pub(super) use batches::bind_cublas;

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

/// The `cudaDataType` of an element type.
fn ty<T: mathmux_api::Element>() -> Plain<c_int> {
    Plain(super::batches::data_type(T::TYPE))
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
        query: impl Fn(&C, &Workspace) -> Q + Send + Sync + 'static,
        arguments: impl Fn(&C, &Workspace) -> A + Send + Sync + 'static,
    ) -> Option<SolverFn<C>> {
        let function =
            self.find(name, ty, width, unit, Some(Caller::new(query)), Caller::new(arguments))?;
        Some(SolverFn::new(function))
    }

    /// A function that takes no workspace.
    fn without_workspace<C: Any, A: Arguments<WithHandle>>(
        &self,
        name: &str,
        ty: ElementType,
        width: Width,
        arguments: impl Fn(&C, &Workspace) -> A + Send + Sync + 'static,
    ) -> Option<SolverFn<C>> {
        Some(SolverFn::new(self.find(name, ty, width, 0, None, Caller::new(arguments))?))
    }

    fn find(
        &self,
        name: &str,
        ty: ElementType,
        width: Width,
        unit: usize,
        query: Option<Caller<WithHandle, Workspace>>,
        routine: Caller<WithHandle, Workspace>,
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

    /// Adds an entry that runs one function, if the library has it.
    fn add<C: RawCall>(&mut self, function: Option<SolverFn<C>>) {
        if let Some(function) = function {
            self.add_dyn(C::KEY, function.0);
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

    /// Adds an entry that runs `routine`, where the kernels that it needs beside are `usable`. It only
    /// gets valid calls.
    fn add_with<C: RawCall, S: 'static>(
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

    /// Adds an entry for a function that may use the triangle that is not named as its workspace.
    fn add_on_triangle<T: Scalar, C: RawCall>(
        &mut self,
        function: Option<SolverFn<C>>,
        matrix: fn(&mut C) -> (Uplo, &mut RawOperand<T>),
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

/// The condition of a routine that needs none of our kernels.
fn always(_: &Stream) -> bool {
    true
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
    a: RawOperand<T>,
    routine: &mut dyn FnMut(RawOperand<T>) -> Result<()>,
) -> Result<()> {
    let (_memory, copy) = Scratch::matrices::<T>(stream, a.shape)?;
    // SAFETY: `a` is writable device memory, and the copy is new and has its shape.
    unsafe {
        map::assign(stream, *a, *copy)?;
        routine(copy)?;
        map::assign_triangle(stream, uplo, copy, a)
    }
}

/// A [`SolverFn`] of the 64-bit interface. A line gives the name, the operands, the arguments before
/// the workspace, and those after it. `$s` is the [`Workspace`].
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

/// Adds cuSOLVER's routines to the table, and gives its version.
pub(super) fn load(loaded: &mut Loaded, symbols: &dyn Symbols) -> Result<Option<String>, String> {
    let (version, table) = (version(symbols, "cusolver"), &mut loaded.table);
    let is_of_cuda_12 = version.as_ref().is_some_and(|version| version.starts_with("11."));
    let symbols = &Renamed(symbols, |name: &str| format!("cusolverDn{name}"));
    let library = &mut Library { api: Dense::load(symbols)?, symbols, table, is_of_cuda_12 };
    for_types!(T in scalar => {
        factors::bind::<T>(library);
        reflectors::bind::<T>(library);
        spectra::bind::<T>(library);
        batches::bind::<T>(library);
    });
    Ok(version)
}

pub(super) fn constants() -> Vec<(&'static str, i64)> {
    CODES.constants(
        &[&[("CUSOLVER_STATUS_ALLOC_FAILED", CODES.out_of_memory)], spectra::CONSTANTS].concat(),
    )
}
