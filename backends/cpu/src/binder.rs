//! From a line of a table to an entry that calls the library's function.

use crate::Session;
use crate::convention::callee;
use crate::integers::widening;
use crate::wrapper::{Guard, Wrapper};
use mathmux_api::{Condition, Key, Operands, RawCall, Result, Route, Size, Table, downcast};
use mathmux_loader::{Arguments, Binder, Caller, Convention, Signature, Symbols, Width};
use mathmux_loader::{origin, typed_name};
use std::marker::PhantomData;
use std::sync::Arc;

type EntryFn = Box<dyn Fn(&Session, &dyn Operands, Size) -> Result<()> + Send + Sync>;

/// Binds table lines to the functions of one library.
pub(crate) struct Functions<'a, V> {
    table: &'a mut Table<Session>,
    symbols: &'a dyn Symbols,
    pub width: Width,
    guards: &'a [Guard],
    convention: PhantomData<V>,
}

impl<'a, V: Convention<Status = (), Dialect = Width>> Functions<'a, V> {
    pub fn new(
        table: &'a mut Table<Session>,
        symbols: &'a dyn Symbols,
        width: Width,
        guards: &'a [Guard],
    ) -> Self {
        Functions { table, symbols, width, guards, convention: PhantomData }
    }

    /// The address of the function with this name, for a key's type.
    pub fn address(&self, name: &str, key: Key, signature: Signature) -> Option<usize> {
        self.symbols.address(&typed_name(name, key.types.input), signature.at(self.width))
    }

    /// Adds an entry that passes a key's calls to the named function, if the library has it.
    /// `widening` is the key's [`widening`].
    ///
    /// # Safety
    /// For a valid call, `caller` passes valid arguments of the types that the function takes.
    pub unsafe fn add_line(
        &mut self,
        name: &str,
        key: Key,
        widening: Option<Arc<dyn Wrapper>>,
        caller: Caller<V>,
    ) {
        let Some(function) = self.address(name, key, caller.signature) else { return };
        let width = self.width;
        self.add_dyn(key, function, widening, move |session, call, size| {
            // SAFETY: the line gives the function's arguments, and the call is valid.
            session.run(size, || unsafe { caller.call(&callee(function, &width), call, &()) })
        });
    }

    /// Adds an entry for a `C` that takes more than a line. `run` calls the function at this address,
    /// through [`Session::run`].
    pub fn add<C: RawCall>(
        &mut self,
        function: usize,
        run: impl Fn(&Session, &C, Size) -> Result<()> + Send + Sync + 'static,
    ) {
        self.add_dyn(C::KEY, function, widening::<C>(), move |session, call, size| {
            run(session, downcast(call), size)
        });
    }

    /// [`add`](Self::add) for a `run` that is compiled once for many keys.
    pub fn add_dyn(
        &mut self,
        key: Key,
        function: usize,
        widening: Option<Arc<dyn Wrapper>>,
        run: impl Fn(&Session, &dyn Operands, Size) -> Result<()> + Send + Sync + 'static,
    ) {
        let wrappers = self.wrappers(key, widening);
        let entry = if wrappers.is_empty() {
            self.table.add_dyn(key, Route::Vendor, run)
        } else {
            self.table.add_dyn(key, Route::Vendor, wrapped(Box::new(run), wrappers))
        };
        (entry.limit, entry.origin) = (self.width.limit(), origin(function));
    }

    /// Leaves calls of a lower order to the next route, for the key that was just added.
    pub fn only_from_order(&mut self, key: Key, least: usize) {
        self.table.restrict(key, Condition::new(move |_, size| size.max_dim >= least));
    }

    /// Leaves calls of a higher order to the next entry, for the key that was just added.
    pub fn only_up_to_order(&mut self, key: Key, most: usize) {
        self.table.restrict(key, Condition::new(move |_, size| size.max_dim <= most));
    }

    /// What this library needs around a key's function, the innermost first.
    fn wrappers(&self, key: Key, widening: Option<Arc<dyn Wrapper>>) -> Vec<Arc<dyn Wrapper>> {
        let widening = widening.filter(|_| self.width == Width::Wide);
        let guards = self.guards.iter().filter(|guard| guard.key == key);
        widening.into_iter().chain(guards.map(|guard| guard.wrapper.clone())).collect()
    }
}

/// `run` inside the wrappers, of which the innermost comes first.
fn wrapped(run: EntryFn, wrappers: Vec<Arc<dyn Wrapper>>) -> EntryFn {
    wrappers.into_iter().fold(run, |inner, wrapper| {
        // SAFETY: an entry is only run with a valid call, and each wrapper keeps it valid.
        Box::new(move |session, call, size| unsafe {
            wrapper.run(call, &|call| inner(session, call, size))
        })
    })
}

impl<V: Convention<Status = (), Dialect = Width>> Binder for Functions<'_, V> {
    type Convention = V;

    unsafe fn bind<C: RawCall, A: Arguments<V>>(
        &mut self,
        name: &str,
        arguments: impl Fn(&C, &()) -> A + Send + Sync + 'static,
    ) {
        // SAFETY: `arguments` gives this function's arguments, and is for the key's struct.
        unsafe { self.add_line(name, C::KEY, widening::<C>(), Caller::new(arguments)) }
    }
}
