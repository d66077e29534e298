//! How the CPU libraries take their arguments.

use mathmux_loader::{Argument, Callee, Convention, Flags, Width};

/// The function at an address, in a library of this width. CPU libraries have no handle.
pub(crate) fn callee<V: Convention<Dialect = Width>>(
    address: usize,
    width: &Width,
) -> Callee<'_, V> {
    Callee { address, handle: std::ptr::null_mut(), dialect: width }
}

/// Everything by pointer, and flags as letters.
pub(crate) struct Fortran;

impl Convention for Fortran {
    type Status = ();
    type Dialect = Width;
    type Flag = u8;
    type Passed<V: Copy> = *const V;
    const TAKES_LENGTHS: bool = true;

    #[inline]
    fn flags(_: &Width) -> &Flags {
        &LETTERS
    }

    #[inline]
    fn flag(code: i32) -> u8 {
        code as u8
    }

    #[inline]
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

    #[inline]
    fn flags(_: &Width) -> &Flags {
        &LETTERS
    }

    #[inline]
    fn flag(code: i32) -> u8 {
        code as u8
    }

    #[inline]
    fn pass<V: Copy>(value: &V) -> V {
        *value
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
