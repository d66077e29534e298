//! Calling Fortran and CBLAS functions.

use crate::Session;
use mathmux_api::{Access, Call, Erased, Grouped, Key, Operand, Result, Route, Table};
use mathmux_loader::{
    Argument, Arguments, Binder, Caller, Convention, Flags, Int, Signature, Symbols, Width,
};
use mathmux_loader::{origin, typed_name};
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::null_mut;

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

/// Binds table lines to the functions of one library.
pub(crate) struct Functions<'a, V> {
    table: &'a mut Table<Session>,
    symbols: &'a dyn Symbols,
    pub width: Width,
    convention: PhantomData<V>,
}

impl<'a, V: Convention<Status = (), Dialect = Width>> Functions<'a, V> {
    pub fn new(table: &'a mut Table<Session>, symbols: &'a dyn Symbols, width: Width) -> Self {
        Functions { table, symbols, width, convention: PhantomData }
    }

    /// The address of the function with this name, for a key's type.
    pub fn address(&self, name: &str, key: Key, signature: Signature) -> Option<usize> {
        self.symbols.address(&typed_name(name, key.types.input), signature.at(self.width))
    }

    /// Serves a key by the named function, through a caller that was made for the key's struct.
    #[inline(never)]
    pub fn serve(&mut self, name: &str, key: Key, caller: &'static Caller<V>) {
        let Some(function) = self.address(name, key, caller.signature) else { return };
        let width = self.width;
        self.try_add(key, function, move |session, call, largest| {
            // SAFETY: the line gives the function's arguments, and the call is valid.
            session.run(largest, || unsafe { caller.call(call, &(), function, null_mut(), &width) })
        });
    }

    /// Serves `C` by `run`, which calls the function at this address.
    pub fn add<C: Call>(&mut self, function: usize, run: impl Fn(&C) + Send + Sync + 'static) {
        self.try_add(C::KEY, function, move |session, call, largest| {
            // SAFETY: the call has this key.
            session.run(largest, || run(unsafe { &*call.cast() }))
        });
    }

    /// Serves a key by a `run` that can fail, and so goes through the session itself.
    pub fn try_add(
        &mut self,
        key: Key,
        function: usize,
        run: impl Fn(&Session, Erased, usize) -> Result<()> + Send + Sync + 'static,
    ) {
        let entry = self.table.add_erased(key, Route::Vendor, run);
        (entry.limit, entry.origin) = (self.width.limit(), origin(function));
    }
}

impl<V: Convention<Status = (), Dialect = Width>> Binder for Functions<'_, V> {
    type Convention = V;

    #[inline(always)]
    fn bind<C: Call, A: Arguments<V>>(
        &mut self,
        name: &str,
        arguments: impl Fn(&C, &()) -> A + Copy + Send + Sync + 'static,
    ) {
        self.serve(name, C::KEY, Caller::of(arguments));
    }
}

/// Binds the lines of single routines to a wide library's functions that take a whole group of them.
pub(crate) struct Groups<'a>(pub Functions<'a, Fortran>);

/// `gemm`'s arguments, and the two that count.
const MOST_ARRAYS: usize = 15;

impl Binder for Groups<'_> {
    type Convention = Fortran;

    fn bind<C: Call, A: Arguments<Fortran>>(
        &mut self,
        name: &str,
        arguments: impl Fn(&C, &()) -> A + Copy + Send + Sync + 'static,
    ) {
        const { assert!(A::GROUP_TYPES.len() <= MOST_ARRAYS) };
        let signature = Signature::new(false, A::GROUP_TYPES, std::any::type_name::<()>);
        let Some(function) = self.0.address(name, C::KEY, signature) else { return };
        // SAFETY: the line gives each problem's arguments, and the calls are valid.
        self.0.add(function, move |group: &Grouped<C>| unsafe {
            let calls = group.calls();
            call_group(function, A::TYPES.len(), calls.len(), &|arrays, index| {
                arguments(&calls[index], &()).scatter(arrays, index, &Width::Wide)
            })
        });
    }
}

/// Calls a function with so many arrays, in which every problem is a group of its own.
///
/// # Safety
/// `scatter` writes a problem's arguments for that function.
#[inline(never)]
unsafe fn call_group(
    function: usize,
    arrays: usize,
    count: usize,
    scatter: &dyn Fn(&[*mut c_void], usize),
) {
    #[derive(Clone, Copy)]
    #[repr(align(16))]
    struct Slot(#[allow(dead_code, reason = "it is room")] [u8; 16]);
    let (mut room, mut sizes) = (vec![Slot([0; 16]); arrays * count], vec![Int(1); count]);
    let (first, mut count) = (room.as_mut_ptr(), Int(count as isize));
    let mut all: [*mut c_void; MOST_ARRAYS] =
        std::array::from_fn(|array| first.wrapping_add(array * sizes.len()).cast());
    (0..sizes.len()).for_each(|index| scatter(&all, index));
    (all[arrays], all[arrays + 1]) = ((&raw mut count).cast(), sizes.as_mut_ptr().cast());
    let [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o] = all.map(mathmux_loader::Plain);
    // SAFETY: the caller vouches for the arrays, and C callers may pass more than a function takes.
    unsafe {
        mathmux_loader::invoke::<Fortran, ()>(
            function,
            null_mut(),
            &Width::Wide,
            (a, b, c, d, e, f, g, h, i, j, k, l, m, n, o),
        )
    }
}

/// Pivots or `info`, which a library takes in its own width. Only made from a valid call.
#[derive(Clone, Copy)]
pub(crate) struct Integers(pub Operand<i32>);

/// The operand, and a copy of it for a wide library, which is written back when dropped.
pub(crate) struct Converted {
    first: *mut i32,
    is_written: bool,
    copy: Vec<Int>,
}

impl Argument<Fortran> for Integers {
    type Stored = Converted;
    type Raw = *mut Int;

    #[inline(never)]
    fn store(self, width: &Width) -> Converted {
        let operand = self.0;
        let len = if *width == Width::Wide { operand.len() } else { 0 };
        // SAFETY: the operand is dense host memory of that length.
        let values = unsafe { std::slice::from_raw_parts(operand.ptr(), len) };
        let copy = values.iter().map(|&value| Int(value as isize)).collect();
        Converted { first: operand.ptr(), is_written: operand.access != Access::Read, copy }
    }

    #[inline]
    fn raw(stored: &mut Converted) -> *mut Int {
        if stored.copy.is_empty() { stored.first.cast() } else { stored.copy.as_mut_ptr() }
    }
}

impl Drop for Converted {
    #[inline(never)]
    fn drop(&mut self) {
        if self.is_written {
            for (i, value) in self.copy.iter().enumerate() {
                // SAFETY: the operand is writable, and as long as its copy.
                unsafe { *self.first.add(i) = value.0 as i32 }
            }
        }
    }
}

/// The `info` of a function that can only report a wrong argument, which it never gets.
#[derive(Clone, Copy)]
pub(crate) struct NoInfo;

impl Argument<Fortran> for NoInfo {
    type Stored = Int;
    type Raw = *mut Int;

    #[inline]
    fn store(self, _: &Width) -> Int {
        Int::default()
    }

    #[inline]
    fn raw(stored: &mut Int) -> *mut Int {
        stored
    }
}

/// [`NoInfo`] for each problem of a batch.
#[derive(Clone, Copy)]
pub(crate) struct NoInfos(pub usize);

impl Argument<Fortran> for NoInfos {
    type Stored = Vec<Int>;
    type Raw = *mut Int;

    fn store(self, _: &Width) -> Vec<Int> {
        vec![Int::default(); self.0]
    }

    fn raw(stored: &mut Vec<Int>) -> *mut Int {
        stored.as_mut_ptr()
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
