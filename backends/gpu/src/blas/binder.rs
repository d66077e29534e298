//! From a line of a table to an entry that calls the library's function.

use super::convention::WithHandle;
use super::handle::Scalars;
use crate::Stream;
use crate::status::Status;
use mathmux_api::{Call, Condition, Entry, Key, Operands, Result, Route, Table, downcast};
use mathmux_loader::{Arguments, Binder, Callee, Caller, Signature, Symbols, Width};
use mathmux_loader::{origin, typed_name};

/// Binds table lines to functions that take the BLAS handle.
pub(crate) struct Functions<'a> {
    table: &'a mut Table<Stream>,
    symbols: &'a dyn Symbols,
    scalars: Scalars,
    width: Width,
}

/// One of those functions.
#[derive(Clone, Copy)]
struct Function {
    address: usize,
    scalars: Scalars,
}

impl Function {
    /// Has `invoke` call it, with the device current and the stream's handle locked.
    fn call(
        self,
        stream: &Stream,
        invoke: &dyn Fn(&Callee<'_, WithHandle>) -> Status,
    ) -> Result<()> {
        let blas = &stream.gpu.vendor.blas;
        stream.with_handles(|handles| {
            let handle = handles.blas.get(self.scalars)?;
            blas.codes.check(invoke(&Callee {
                address: self.address,
                handle,
                dialect: &blas.flags,
            }))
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

    fn find(&self, name: &str, key: Key, signature: Signature) -> Option<Function> {
        let name = typed_name(name, key.types.input);
        let address = self.symbols.address(&name, signature.at(self.width))?;
        Some(Function { address, scalars: self.scalars })
    }

    /// Adds an entry that passes a key's calls to the named function, if the library has it.
    fn add_line(&mut self, name: &str, key: Key, caller: Caller<WithHandle>, split: Split) {
        let Some(function) = self.find(name, key, caller.signature) else { return };
        let entry = self.table.add_dyn(key, Route::Vendor, move |stream, call, _| {
            split(stream, call, &|part| {
                // SAFETY: the line gives the function's arguments, and each part is a valid call.
                function.call(stream, &|callee| unsafe { caller.call(callee, part, &()) })
            })
        });
        (entry.limit, entry.origin) = (self.width.limit(), origin(function.address));
    }

    /// Binds a function that needs other work on the stream around it, where that work is `usable`.
    /// `run` gets a valid call, and passes the function's arguments to its last parameter.
    pub fn bind_with<C: Call, A: Arguments<WithHandle>>(
        &mut self,
        name: &str,
        usable: fn(&Stream) -> bool,
        run: impl Fn(&Stream, &C, &dyn Fn(A) -> Result<()>) -> Result<()> + Send + Sync + 'static,
    ) {
        let Some(function) = self.find(name, C::KEY, A::signature::<Status>()) else { return };
        self.table.add_dyn(C::KEY, Route::Vendor, move |stream, call, _| {
            // SAFETY: as with a line, `run` makes the function's arguments from a valid call.
            let launch = |arguments: A| function.call(stream, &|f| unsafe { f.invoke(arguments) });
            in_short_batches::<C>(stream, call, &|part| run(stream, downcast(part), &launch))
        });
        describe(self.table, C::KEY, usable, function.address, self.width);
    }
}

type RunPart<'a> = &'a dyn Fn(&dyn Operands) -> Result<()>;

/// [`in_short_batches`] for one type of call.
type Split = fn(&Stream, &dyn Operands, RunPart<'_>) -> Result<()>;

/// Gives `run` a `C`, in several parts if it has more problems than the library takes at once.
fn in_short_batches<C: Call>(stream: &Stream, call: &dyn Operands, run: RunPart<'_>) -> Result<()> {
    let (whole, most) = (downcast::<C>(call), stream.gpu.vendor.blas.largest_batch);
    let count = whole.count();
    if count <= most {
        return run(call);
    }
    for first in (0..count).step_by(most) {
        let mut part = *whole;
        keep_problems(&mut part, first, most.min(count - first));
        run(&part)?;
    }
    Ok(())
}

fn keep_problems(call: &mut dyn Operands, first: usize, count: usize) {
    call.for_each(&mut |view, _| *view = view.narrowed(2, first, count));
}

/// Says when the entry that was just added for a key is usable, and which function it calls.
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

    fn bind<C: Call, A: Arguments<WithHandle>>(
        &mut self,
        name: &str,
        arguments: impl Fn(&C, &()) -> A + Send + Sync + 'static,
    ) {
        self.add_line(name, C::KEY, Caller::new(arguments), in_short_batches::<C>);
    }
}
