//! Calling Fortran and CBLAS functions.

use crate::Session;
use mathmux_api::{Access, Call, Element, Grouped, Operand, Result, Route, Table};
use mathmux_loader::{
    Argument, Arguments, Binder, Convention, Flags, Int, Signature, Symbols, invoke, origin,
};
use std::marker::PhantomData;
use std::ptr::null_mut;

/// Everything by pointer, and flags as letters.
pub(crate) struct Fortran<I>(PhantomData<I>);

impl<I: Int> Convention for Fortran<I> {
    type Int = I;
    type Flag = u8;
    type Passed<V: Copy> = *const V;
    const TAKES_LENGTHS: bool = true;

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
pub(crate) struct ByValue<I>(PhantomData<I>);

impl<I: Int> Convention for ByValue<I> {
    type Int = I;
    type Flag = u8;
    type Passed<V: Copy> = V;

    #[inline(always)]
    fn flag(code: i32) -> u8 {
        code as u8
    }

    #[inline(always)]
    fn pass<V: Copy>(value: &V) -> V {
        *value
    }
}

/// Binds table lines to the functions of one library.
pub(crate) struct Functions<'a, C> {
    table: &'a mut Table<Session>,
    symbols: &'a dyn Symbols,
    convention: PhantomData<C>,
}

impl<'a, V: Convention> Functions<'a, V> {
    pub fn new(table: &'a mut Table<Session>, symbols: &'a dyn Symbols) -> Self {
        Functions { table, symbols, convention: PhantomData }
    }

    /// Binds a function whose return value `finish` takes.
    fn bind_with<C: Call, A: Arguments<V>, R>(
        &mut self,
        name: &str,
        arguments: impl Fn(&C) -> A + Send + Sync + 'static,
        finish: impl Fn(&C, R) + Send + Sync + 'static,
    ) {
        let Some(function) = self.symbols.address(name, A::signature::<R>) else {
            return;
        };
        self.add(function, move |call: &C| {
            // SAFETY: the line gives the function's arguments, and the call is valid.
            finish(call, unsafe { invoke(function, null_mut(), &LETTERS, arguments(call)) })
        });
    }

    /// The address of a function that does not fit a table line, for [`add`](Self::add).
    pub fn address(&self, name: &str, signature: Signature) -> Option<usize> {
        self.symbols.address(name, signature)
    }

    /// Serves `C` by `run`, which calls the function at this address.
    pub fn add<C: Call>(&mut self, function: usize, run: impl Fn(&C) + Send + Sync + 'static) {
        self.try_add(function, move |session, call: &C| {
            session.run(call.size().largest(), || run(call));
            Ok(())
        });
    }

    /// [`add`](Self::add) for a `run` that can fail, and so goes through the session itself.
    pub fn try_add<C: Call>(
        &mut self,
        function: usize,
        run: impl Fn(&Session, &C) -> Result<()> + Send + Sync + 'static,
    ) {
        let entry = self.table.add(Route::Vendor, run);
        (entry.limit, entry.origin) = (V::Int::LIMIT, origin(function));
    }

    /// Binds a function that returns the value of the operand that `result` picks.
    pub fn bind_returning<C: Call, A: Arguments<V>, R: Element>(
        &mut self,
        name: &str,
        arguments: impl Fn(&C) -> A + Send + Sync + 'static,
        result: impl Fn(&C) -> Operand<R> + Send + Sync + 'static,
    ) {
        // SAFETY: the call is valid, so its result is writable.
        self.bind_with(name, arguments, move |call, value| unsafe { *result(call).ptr() = value });
    }
}

impl<V: Convention> Binder for Functions<'_, V> {
    type Convention = V;

    fn bind<C: Call, A: Arguments<V>>(
        &mut self,
        name: &str,
        arguments: impl Fn(&C) -> A + Send + Sync + 'static,
    ) {
        self.bind_with(name, arguments, |_, ()| ());
    }
}

/// Binds the lines of single routines to functions that take a whole group of them.
pub(crate) struct Groups<'a, I>(pub Functions<'a, Fortran<I>>);

impl<I: Int> Binder for Groups<'_, I> {
    type Convention = Fortran<I>;

    fn bind<C: Call, A: Arguments<Fortran<I>>>(
        &mut self,
        name: &str,
        arguments: impl Fn(&C) -> A + Send + Sync + 'static,
    ) {
        let Some(function) = self.0.symbols.address(name, A::group_signature) else {
            return;
        };
        self.0.add(function, move |group: &Grouped<C>| {
            // SAFETY: the line gives each problem's arguments, and the calls are valid.
            unsafe { A::call_group(group.calls().iter().map(&arguments), function, &LETTERS) }
        });
    }
}

/// Pivots or `info`, which a library takes in its own width. Only made from a valid call.
pub(crate) struct Integers(pub Operand<i32>);

/// The operand, and a copy of it if the widths differ, which is written back when dropped.
pub(crate) struct Converted<I: Int> {
    operand: Operand<i32>,
    copy: Vec<I>,
}

impl<I: Int> Argument<Fortran<I>> for Integers {
    type Stored = Converted<I>;
    type Raw = *mut I;

    #[inline]
    fn store(self, _: &Flags) -> Converted<I> {
        let operand = self.0;
        let len = if I::TYPE == i32::TYPE { 0 } else { operand.len() };
        // SAFETY: the operand is dense host memory of that length.
        let values = unsafe { std::slice::from_raw_parts(operand.ptr(), len) };
        let copy = values.iter().map(|&value| I::narrow(value as isize)).collect();
        Converted { operand, copy }
    }

    #[inline]
    fn raw(stored: &mut Converted<I>) -> *mut I {
        if stored.copy.is_empty() { stored.operand.ptr().cast() } else { stored.copy.as_mut_ptr() }
    }
}

impl<I: Int> Drop for Converted<I> {
    fn drop(&mut self) {
        if self.operand.access != Access::Read {
            for (i, value) in self.copy.iter().enumerate() {
                // SAFETY: the operand is writable, and as long as its copy.
                unsafe { *self.operand.ptr().add(i) = value.widen() as i32 }
            }
        }
    }
}

/// The `info` of a function that can only report a wrong argument, which it never gets.
pub(crate) struct NoInfo;

impl<I: Int> Argument<Fortran<I>> for NoInfo {
    type Stored = I;
    type Raw = *mut I;

    #[inline]
    fn store(self, _: &Flags) -> I {
        I::default()
    }

    #[inline]
    fn raw(stored: &mut I) -> *mut I {
        stored
    }
}

/// [`NoInfo`] for each problem of a batch.
pub(crate) struct NoInfos(pub usize);

impl<I: Int> Argument<Fortran<I>> for NoInfos {
    type Stored = Vec<I>;
    type Raw = *mut I;

    fn store(self, _: &Flags) -> Vec<I> {
        vec![I::default(); self.0]
    }

    fn raw(stored: &mut Vec<I>) -> *mut I {
        stored.as_mut_ptr()
    }
}

/// A flag that only LAPACK has.
pub(crate) struct Letter(pub u8);

impl<I: Int> Argument<Fortran<I>> for Letter {
    type Stored = u8;
    type Raw = *const u8;
    const IS_STRING: bool = true;

    fn store(self, _: &Flags) -> u8 {
        self.0
    }

    fn raw(stored: &mut u8) -> *const u8 {
        stored
    }
}
