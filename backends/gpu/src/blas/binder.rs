//! From a line of a table to an entry that calls the library's function.

use super::convention::WithHandle;
use super::handle::Scalars;
use crate::Stream;
use mathmux_api::{Call, Condition, Entry, Erased, Key, Operands, Result, Route, Table};
use mathmux_loader::{Arguments, Binder, Caller, Symbols, Width, origin, typed_name};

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

    /// These, with integers of this width.
    pub fn with_width(self, width: Width) -> Self {
        Functions { width, ..self }
    }

    /// These, with their scalars and results on the device.
    pub fn with_device_scalars(self) -> Self {
        Functions { scalars: Scalars::OnDevice, ..self }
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
