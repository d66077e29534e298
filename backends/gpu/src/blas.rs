//! cuBLAS and rocBLAS, whose routines differ only in name and in the codes of their flags.

use crate::gpu::Gpu;
use crate::status::Status;
use crate::vendor::Handle;
use crate::{Stream, Vendor, long_sums};
use mathmux_api::{Batched, Call, Condition, Element, Entry, Erased, Key, Op, Operands};
use mathmux_api::{Result, Route, Table};
use mathmux_loader::blas::{bind_batches, bind_dgmm, bind_gemmt, bind_rotg, bind_standard};
use mathmux_loader::{Arguments, Binder, Caller, Convention, Flags, Renamed, Symbols, Width};
use mathmux_loader::{Stride, Value, bind, functions, origin, typed_name};
use std::ffi::c_int;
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
    pub fn new(gpu: &'static Gpu, stream: Handle, tf32: bool) -> Result<BlasHandle> {
        let (api, blas) = (&gpu.blas, &gpu.vendor.blas);
        let mut handle = null_mut();
        // SAFETY: the handle is used only once it has been made, and the stream outlives it.
        unsafe {
            blas.codes.check((api.create)(&mut handle))?;
            let made = BlasHandle { gpu, handle: handle as usize, scalars: Scalars::OnHost };
            blas.codes.check((api.set_stream)(handle, stream))?;
            blas.codes
                .check((api.set_mode)(handle, if tf32 { blas.tf32_mode } else { blas.mode }))?;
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
pub(crate) struct WithHandle;

impl Convention for WithHandle {
    type Status = Status;
    type Dialect = Flags;
    type Flag = c_int;
    type Passed<V: Copy> = V;
    const TAKES_HANDLE: bool = true;

    #[inline(always)]
    fn flags(flags: &Flags) -> &Flags {
        flags
    }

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
pub(crate) struct Functions<'a> {
    table: &'a mut Table<Stream>,
    symbols: &'a dyn Symbols,
    scalars: Scalars,
    width: Width,
}

/// One of those functions, with the caller for its arguments.
#[derive(Clone, Copy)]
struct Function {
    address: usize,
    scalars: Scalars,
    caller: &'static Caller<WithHandle>,
}

impl Function {
    /// # Safety
    /// As for [`Caller::call`].
    #[inline(never)]
    unsafe fn launch(&self, stream: &Stream, call: Erased) -> Result<()> {
        let blas = &stream.gpu.vendor.blas;
        stream.with_handles(|handles| {
            let handle = handles.blas.get(self.scalars)?;
            // SAFETY: the caller was made for this function and this kind of call, and the lock guards
            // the handle.
            blas.codes
                .check(unsafe { self.caller.call(call, &(), self.address, handle, &blas.flags) })
        })
    }
}

impl<'a> Functions<'a> {
    /// Those with 32-bit integers and their scalars on the host.
    pub fn new(table: &'a mut Table<Stream>, symbols: &'a dyn Symbols) -> Self {
        Functions { table, symbols, scalars: Scalars::OnHost, width: Width::Narrow }
    }

    #[inline(never)]
    fn find(&self, name: &str, key: Key, caller: &'static Caller<WithHandle>) -> Option<Function> {
        let (name, signature) =
            (typed_name(name, key.types.input), caller.signature.at(self.width));
        Some(Function {
            address: self.symbols.address(&name, signature)?,
            scalars: self.scalars,
            caller,
        })
    }

    #[inline(never)]
    fn serve(&mut self, name: &str, key: Key, caller: &'static Caller<WithHandle>, cut: Cut) {
        let Some(function) = self.find(name, key, caller) else { return };
        // SAFETY: the line gives the function's arguments, and the call is valid.
        let run = move |stream: &Stream, call, _| unsafe {
            cut(stream, call, &|part| function.launch(stream, part))
        };
        let entry = self.table.add_erased(key, Route::Vendor, run);
        (entry.limit, entry.origin) = (self.width.limit(), origin(function.address));
    }

    /// Binds a function whose arguments take work on the stream to make. `prepare` hands them to
    /// its last parameter, and serves only where `usable` says that it can.
    #[inline(always)]
    pub fn bind_prepared<C: Call, A: Arguments<WithHandle>>(
        &mut self,
        name: &str,
        usable: fn(&Stream) -> bool,
        prepare: impl Fn(&Stream, &C, &dyn Fn(A) -> Result<()>) -> Result<()> + Send + Sync + 'static,
    ) {
        let Some(function) = self.find(name, C::KEY, Caller::of(|&arguments: &A, _| arguments))
        else {
            return;
        };
        self.table.add(Route::Vendor, move |stream: &Stream, call: &C| {
            // SAFETY: each part is a valid `C`, and the line gives the function's arguments.
            unsafe {
                let launch = |arguments: A| function.launch(stream, (&raw const arguments).cast());
                in_short_batches::<C>(stream, std::ptr::from_ref(call).cast(), &|part| {
                    prepare(stream, &*part.cast(), &launch)
                })
            }
        });
        describe(self.table, C::KEY, usable, function.address, self.width);
    }
}

/// [`in_short_batches`] for one kind of call.
type Cut = unsafe fn(&Stream, Erased, &dyn Fn(Erased) -> Result<()>) -> Result<()>;

/// Gives `run` a call, in several parts if it has more problems than the library takes at once.
///
/// # Safety
/// `call` points to a `C`.
unsafe fn in_short_batches<C: Call>(
    stream: &Stream,
    call: Erased,
    run: &dyn Fn(Erased) -> Result<()>,
) -> Result<()> {
    // SAFETY: the caller vouches for the type.
    let (whole, most) = (unsafe { &*call.cast::<C>() }, stream.gpu.vendor.blas.largest_batch);
    let count = whole.count();
    if count <= most {
        return run(call);
    }
    for first in (0..count).step_by(most) {
        let mut part = *whole;
        keep_problems(&mut part, first, most.min(count - first));
        run((&raw const part).cast())?;
    }
    Ok(())
}

#[inline(never)]
fn keep_problems(call: &mut dyn Operands, first: usize, count: usize) {
    call.for_each(&mut |view, _| *view = view.narrowed(2, first, count));
}

/// Says when the entry that was just added for a key serves, and by which function.
#[inline(never)]
pub(crate) fn describe(
    table: &mut Table<Stream>,
    key: Key,
    usable: fn(&Stream) -> bool,
    function: usize,
    width: Width,
) -> &mut Entry {
    let entry = table.restrict(key, Condition::new(move |stream, _| usable(stream)));
    (entry.limit, entry.origin) = (width.limit(), origin(function));
    entry
}

impl Binder for Functions<'_> {
    type Convention = WithHandle;

    #[inline(always)]
    fn bind<C: Call, A: Arguments<WithHandle>>(
        &mut self,
        name: &str,
        arguments: impl Fn(&C, &()) -> A + Copy + Send + Sync + 'static,
    ) {
        self.serve(name, C::KEY, Caller::of(arguments), in_short_batches::<C>);
    }
}

/// Adds the library's routines to the table, with the 64-bit entries behind the usual ones.
pub(crate) fn load(
    vendor: &Vendor,
    table: &mut Table<Stream>,
    symbols: &dyn Symbols,
) -> Result<HandleFunctions, String> {
    let handles = HandleFunctions::load(&Renamed(symbols, vendor.blas.handle_symbol))?;
    routines(vendor, table, symbols, Width::Narrow);
    routines(vendor, table, &Renamed(symbols, |name: &str| format!("{name}_64")), Width::Wide);
    (vendor.blas.bind_own)(table, symbols);
    Ok(handles)
}

/// `iamax` is missing because the libraries pass over NaN, and `nrm2` because rocBLAS squares
/// without scaling.
fn routines(vendor: &Vendor, table: &mut Table<Stream>, symbols: &dyn Symbols, width: Width) {
    let single = Renamed(symbols, vendor.blas.routine_symbol);
    let functions = &mut Functions { width, ..Functions::new(table, &single) };
    long_sums::bind_updates(functions);
    bind_standard(functions);
    bind_gemmt(functions);
    bind_dgmm(functions);
    bind! { functions;
        // With a `beta` of zero, `geam` does not read its second input.
        scalar Omatcopy { op, alpha, a, b } "?geam"
            (op, Op::None, b.rows(), b.cols(), Value(alpha), a, a.ld(), Value(T::default()), b, b.ld(), b, b.ld());
        scalar Omatadd { op_a, op_b, alpha, beta, a, b, c } "?geam"
            (op_a, op_b, c.rows(), c.cols(), Value(alpha), a, a.ld(), Value(beta), b, b.ld(), c, c.ld());
    }
    bind! { &mut Functions { width, ..Functions::new(table, &Renamed(&single, (vendor.blas.trmm_symbol)(&single))) };
        scalar Trmm { side, uplo, op, diag, alpha, a, b } "?trmm"
            (side, uplo, op, diag, b.rows(), b.cols(), Value(alpha), a, a.ld(), b, b.ld(), b, b.ld());
    }

    let on_device =
        &mut Functions { width, scalars: Scalars::OnDevice, ..Functions::new(table, &single) };
    bind! { on_device;
        scalar Asum { x, result } "{|#}?asum" (x.rows(), x, x.inc(), result);
        scalar Dot { x, y, result } "?dot{|u}" (x.rows(), x, x.inc(), y, y.inc(), result);
        scalar Dotc { x, y, result } "?dot{|c}" (x.rows(), x, x.inc(), y, y.inc(), result);
    }
    if width == Width::Narrow {
        bind_rotg(on_device);
    }

    let strided = Renamed(symbols, vendor.blas.batch_symbol);
    let batches = &mut Functions { width, ..Functions::new(table, &strided) };
    long_sums::bind_batched_product(batches);
    bind_batches(batches);
    bind! { batches, Batched;
        scalar Omatcopy { op, alpha, a, b } "?geam"
            (op, Op::None, b.rows(), b.cols(), Value(alpha), a, a.ld(), Stride(*a),
             Value(T::default()), b, b.ld(), Stride(*b), b, b.ld(), Stride(*b), b.count());
        scalar Omatadd { op_a, op_b, alpha, beta, a, b, c } "?geam"
            (op_a, op_b, c.rows(), c.cols(), Value(alpha), a, a.ld(), Stride(*a),
             Value(beta), b, b.ld(), Stride(*b), c, c.ld(), Stride(*c), c.count());
    }
}

/// A factor of a mixed-precision product, in the type that the product is computed in.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) union Factor {
    float: f32,
    integer: i32,
}

impl Factor {
    pub fn new<U: Element>(value: f64) -> Value<Factor> {
        Value(if U::TYPE == i32::TYPE {
            Factor { integer: value as i32 }
        } else {
            Factor { float: value as f32 }
        })
    }
}
