//! Calling Fortran and CBLAS functions.

use crate::Session;
use crate::integers::widening;
use crate::overreads::Overread;
use mathmux_api::{Call, Condition, Erased, Key, Result, Route, Table};
use mathmux_loader::{
    Argument, Arguments, Binder, Caller, Convention, Flags, Signature, Symbols, Width,
};
use mathmux_loader::{origin, typed_name};
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::Arc;

/// Everything by pointer, and flags as letters.
pub(crate) struct Fortran;

impl Convention for Fortran {
    type Status = ();
    type Dialect = Width;
    type Flag = u8;
    type Passed<V: Copy> = *const V;
    const TAKES_LENGTHS: bool = true;

    #[inline(always)]
    fn flags(_: &Width) -> &Flags {
        &LETTERS
    }

    #[inline(always)]
    fn flag(code: i32) -> u8 {
        code as u8
    }

    #[inline(always)]
    fn pass<V: Copy>(value: &V) -> *const V {
        value
    }
}

pub(crate) const LETTERS: Flags = Flags {
    op: [b'N' as i32, b'T' as i32, b'C' as i32],
    uplo: [b'L' as i32, b'U' as i32],
    side: [b'L' as i32, b'R' as i32],
    diag: [b'N' as i32, b'U' as i32],
};

/// Sizes and letters by value: CBLAS's functions that have no flags, and MKL's own C functions.
pub(crate) struct ByValue;

impl Convention for ByValue {
    type Status = ();
    type Dialect = Width;
    type Flag = u8;
    type Passed<V: Copy> = V;

    #[inline(always)]
    fn flags(_: &Width) -> &Flags {
        &LETTERS
    }

    #[inline(always)]
    fn flag(code: i32) -> u8 {
        code as u8
    }

    #[inline(always)]
    fn pass<V: Copy>(value: &V) -> V {
        *value
    }
}

/// Runs a valid call of a routine.
pub(crate) type Run<'a> = &'a dyn Fn(Erased) -> Result<()>;

/// Runs a routine on a call that is like the valid one given, but has stand-ins for some operands.
pub(crate) type Prepare = unsafe fn(Erased, Run<'_>) -> Result<()>;

/// A [`Prepare`] with data of its own. It is only given valid calls with the key that it was made for.
pub(crate) type Wrapper = Arc<dyn Fn(Erased, Run<'_>) -> Result<()> + Send + Sync>;

type Serve = Box<dyn Fn(&Session, Erased, usize) -> Result<()> + Send + Sync>;

/// Binds table lines to the functions of one library.
pub(crate) struct Functions<'a, V> {
    table: &'a mut Table<Session>,
    symbols: &'a dyn Symbols,
    pub width: Width,
    overreads: &'a [Overread],
    convention: PhantomData<V>,
}

impl<'a, V: Convention<Status = (), Dialect = Width>> Functions<'a, V> {
    pub fn new(
        table: &'a mut Table<Session>,
        symbols: &'a dyn Symbols,
        width: Width,
        overreads: &'a [Overread],
    ) -> Self {
        Functions { table, symbols, width, overreads, convention: PhantomData }
    }

    /// The address of the function with this name, for a key's type.
    pub fn address(&self, name: &str, key: Key, signature: Signature) -> Option<usize> {
        self.symbols.address(&typed_name(name, key.types.input), signature.at(self.width))
    }

    /// Serves a key by the named function, through a caller that was made for the key's struct.
    #[inline(never)]
    pub fn serve(
        &mut self,
        name: &str,
        key: Key,
        widen: Option<Prepare>,
        caller: &'static Caller<V>,
    ) {
        let Some(function) = self.address(name, key, caller.signature) else { return };
        let width = self.width;
        self.try_add(key, function, widen, move |session, call, largest| {
            // SAFETY: the line gives the function's arguments, and the call is valid.
            session.run(largest, || unsafe { caller.call(call, &(), function, null_mut(), &width) })
        });
    }

    /// Serves `C` by `run`, which calls the function at this address.
    pub fn add<C: Call>(&mut self, function: usize, run: impl Fn(&C) + Send + Sync + 'static) {
        self.try_add(C::KEY, function, widening::<C>(), move |session, call, largest| {
            // SAFETY: the call has this key.
            session.run(largest, || run(unsafe { &*call.cast() }))
        });
    }

    /// Serves a key by a `run` that can fail, and so goes through the session itself. `widen` is
    /// the key's [`widening`].
    pub fn try_add(
        &mut self,
        key: Key,
        function: usize,
        widen: Option<Prepare>,
        run: impl Fn(&Session, Erased, usize) -> Result<()> + Send + Sync + 'static,
    ) {
        let wrappers = self.wrappers(key, widen);
        let entry = if wrappers.is_empty() {
            self.table.add_erased(key, Route::Vendor, run)
        } else {
            let wrapped = wrappers.into_iter().fold(Box::new(run) as Serve, wrap);
            self.table.add_erased(key, Route::Vendor, wrapped)
        };
        (entry.limit, entry.origin) = (self.width.limit(), origin(function));
    }

    /// Leaves calls of a lower order to the next route, for the key that was just served.
    pub fn only_from_order(&mut self, key: Key, least: usize) {
        self.table.restrict(key, Condition::new(move |_, order| order >= least));
    }

    /// What this library needs around a key's function, the innermost first.
    fn wrappers(&self, key: Key, widen: Option<Prepare>) -> Vec<Wrapper> {
        let widen = widen.filter(|_| self.width == Width::Wide).map(|widen| -> Wrapper {
            // SAFETY: it is this key's, and a wrapper gets valid calls with that key.
            Arc::new(move |call, run| unsafe { widen(call, run) })
        });
        let overreads = self.overreads.iter().filter(|overread| overread.key == key);
        widen.into_iter().chain(overreads.map(|overread| overread.guard.clone())).collect()
    }
}

fn wrap(inner: Serve, wrapper: Wrapper) -> Serve {
    Box::new(move |session, call, largest| wrapper(call, &|call| inner(session, call, largest)))
}

impl<V: Convention<Status = (), Dialect = Width>> Binder for Functions<'_, V> {
    type Convention = V;

    #[inline(always)]
    fn bind<C: Call, A: Arguments<V>>(
        &mut self,
        name: &str,
        arguments: impl Fn(&C, &()) -> A + Copy + Send + Sync + 'static,
    ) {
        self.serve(name, C::KEY, widening::<C>(), Caller::of(arguments));
    }
}

/// A flag that only LAPACK has.
#[derive(Clone, Copy)]
pub(crate) struct Letter(pub u8);

impl Argument<Fortran> for Letter {
    type Stored = u8;
    type Raw = *const u8;
    const IS_STRING: bool = true;

    fn store(self, _: &Width) -> u8 {
        self.0
    }

    fn raw(stored: &mut u8) -> *const u8 {
        stored
    }
}
