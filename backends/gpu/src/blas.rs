//! cuBLAS and rocBLAS, whose routines differ only in name and in the codes of their flags.

use crate::gpu::Gpu;
use crate::status::Status;
use crate::vendor::Handle;
use crate::{Stream, Vendor};
use mathmux_api::{Call, Result, Route, Table};
use mathmux_loader::blas::bind_standard;
use mathmux_loader::{Arguments, Binder, Convention, Int, Renamed, Symbols};
use mathmux_loader::{bind, functions, invoke, origin};
use std::ffi::c_int;
use std::marker::PhantomData;
use std::ptr::null_mut;

functions! {
    pub(crate) struct HandleFunctions {
        create(*mut Handle) -> Status;
        destroy(Handle) -> Status;
        set_stream(Handle, Handle) -> Status;
        set_pointer_mode(Handle, c_int) -> Status;
        set_mode(Handle, c_int) -> Status;
    }
}

/// Where a routine finds its scalars and leaves its result. Both vendors use these values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scalars {
    OnHost = 0,
    OnDevice = 1,
}

/// A BLAS handle on one stream. Use it and drop it with its device current.
pub(crate) struct BlasHandle {
    gpu: &'static Gpu,
    handle: usize,
    scalars: Scalars,
}

impl BlasHandle {
    pub fn new(gpu: &'static Gpu, stream: Handle) -> Result<BlasHandle> {
        let (api, blas) = (&gpu.blas, &gpu.vendor.blas);
        let mut handle = null_mut();
        // SAFETY: the handle is used only once it has been made, and the stream outlives it.
        unsafe {
            blas.codes.check((api.create)(&mut handle))?;
            let made = BlasHandle { gpu, handle: handle as usize, scalars: Scalars::OnHost };
            blas.codes.check((api.set_stream)(handle, stream))?;
            blas.codes.check((api.set_mode)(handle, blas.mode))?;
            Ok(made)
        }
    }

    /// The handle, set to look for scalars there.
    #[inline]
    pub fn get(&mut self, scalars: Scalars) -> Result<Handle> {
        let handle = self.handle as Handle;
        if scalars != self.scalars {
            // SAFETY: the handle is live.
            let status = unsafe { (self.gpu.blas.set_pointer_mode)(handle, scalars as c_int) };
            self.gpu.vendor.blas.codes.check(status)?;
            self.scalars = scalars;
        }
        Ok(handle)
    }
}

impl Drop for BlasHandle {
    fn drop(&mut self) {
        // SAFETY: this is the handle's last use.
        unsafe { (self.gpu.blas.destroy)(self.handle as Handle) };
    }
}

/// A handle first, and sizes and flags by value.
pub(crate) struct WithHandle<I>(PhantomData<I>);

impl<I: Int> Convention for WithHandle<I> {
    type Int = I;
    type Flag = c_int;
    type Passed<V: Copy> = V;
    const TAKES_HANDLE: bool = true;

    #[inline(always)]
    fn flag(code: i32) -> c_int {
        code
    }

    #[inline(always)]
    fn pass<V: Copy>(value: &V) -> V {
        *value
    }
}

/// Binds table lines to functions that take the BLAS handle.
pub(crate) struct Functions<'a, I> {
    table: &'a mut Table<Stream>,
    symbols: &'a dyn Symbols,
    scalars: Scalars,
    int: PhantomData<I>,
}

impl<'a, I: Int> Functions<'a, I> {
    pub fn new(table: &'a mut Table<Stream>, symbols: &'a dyn Symbols, scalars: Scalars) -> Self {
        Functions { table, symbols, scalars, int: PhantomData }
    }
}

impl<I: Int> Binder for Functions<'_, I> {
    type Convention = WithHandle<I>;

    fn bind<C: Call, A: Arguments<WithHandle<I>>>(
        &mut self,
        name: &str,
        arguments: impl Fn(&C) -> A + Send + Sync + 'static,
    ) {
        let Some(function) = self.symbols.address(name, A::signature::<Status>) else {
            return;
        };
        let scalars = self.scalars;
        let entry = self.table.add(Route::Vendor, move |stream: &Stream, call: &C| {
            let blas = &stream.gpu.vendor.blas;
            stream.with_handles(|handles| {
                let handle = handles.blas.get(scalars)?;
                // SAFETY: the line gives the function's arguments, and the call is valid.
                blas.codes.check(unsafe { invoke(function, handle, &blas.flags, arguments(call)) })
            })
        });
        entry.limit = I::LIMIT;
        entry.origin = origin(function);
    }
}

/// Adds the library's routines to the table, with the 64-bit entries behind the usual ones.
pub(crate) fn load(
    vendor: &Vendor,
    table: &mut Table<Stream>,
    symbols: &dyn Symbols,
) -> Result<HandleFunctions, String> {
    let handles = HandleFunctions::load(&Renamed(symbols, vendor.blas.handle_symbol))?;
    let symbol = vendor.blas.routine_symbol;
    routines::<i32>(table, &Renamed(symbols, symbol));
    routines::<i64>(table, &Renamed(symbols, |name: &str| symbol(name) + "_64"));
    Ok(handles)
}

fn routines<I: Int>(table: &mut Table<Stream>, symbols: &dyn Symbols) {
    bind_standard(&mut Functions::<I>::new(table, symbols, Scalars::OnHost));
    let reductions = &mut Functions::<I>::new(table, symbols, Scalars::OnDevice);
    bind! { reductions;
        scalar Dot { x, y, result } "?dot{|u}" (x.rows(), x, x.inc(), y, y.inc(), result);
        scalar Dotc { x, y, result } "?dot{|c}" (x.rows(), x, x.inc(), y, y.inc(), result);
        scalar Nrm2 { x, result } "{|#}?nrm2" (x.rows(), x, x.inc(), result);
    }
}
