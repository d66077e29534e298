//! From BLAS's pointers, sizes and strides to views, and what to do when they overlap.

use crate::parameters::Stride;
use crate::{Call, Outcome};
use mathmux::{BandRef, MatMut, MatRef, PackedMut, PackedRef, Scalar, Uplo, VecMut, VecRef};
use std::ffi::c_int;
use std::ptr::NonNull;

/// `count` runs of `run` elements, `pitch` apart: a vector's elements, or a matrix's columns or rows.
#[derive(Clone, Copy)]
pub(crate) struct Array<T> {
    lowest: *mut T,
    run: usize,
    count: usize,
    pitch: usize,
    /// Whether a vector runs backwards, or a matrix is stored by rows.
    is_turned: bool,
}

/// An input, or a copy of it.
pub(crate) struct Apart<T>(
    Array<T>,
    #[allow(dead_code, reason = "it owns the copy")] Option<Box<[T]>>,
);

impl<T> std::ops::Deref for Apart<T> {
    type Target = Array<T>;

    #[inline(always)]
    fn deref(&self) -> &Array<T> {
        &self.0
    }
}

impl Call {
    #[inline(always)]
    pub fn matrix<T: Scalar>(
        self,
        first: *mut T,
        (rows, cols): (usize, usize),
        ld: Stride,
    ) -> Outcome<Array<T>> {
        let (run, count) = if self.is_row_major { (cols, rows) } else { (rows, cols) };
        ld.place.require(ld.value >= run.max(1) as c_int)?;
        Ok(Array::new(first, run, count, ld.value as usize, self.is_row_major))
    }

    /// Band storage, with so many diagonals beside the main one.
    pub fn band<T: Scalar>(
        self,
        first: *mut T,
        (rows, cols): (usize, usize),
        beside: usize,
        ld: Stride,
    ) -> Outcome<Array<T>> {
        ld.place.require(ld.value > 0 && ld.value as usize > beside)?;
        let count = if self.is_row_major { rows } else { cols };
        Ok(Array::new(first, beside + 1, count, ld.value as usize, self.is_row_major))
    }

    pub fn packed<T: Scalar>(self, first: *mut T, n: usize) -> Array<T> {
        Array::new(first, n * (n + 1) / 2, 1, 0, self.is_row_major)
    }
}

impl<T: Scalar> Array<T> {
    #[inline(always)]
    fn new(lowest: *mut T, run: usize, count: usize, pitch: usize, is_turned: bool) -> Self {
        // An array that a zero factor leaves unread may be null.
        let lowest = NonNull::new(lowest).unwrap_or(NonNull::dangling()).as_ptr();
        Array { lowest, run, count, pitch, is_turned }
    }

    /// A vector of level 1, where a length below zero is zero and any increment is allowed.
    #[inline(always)]
    pub fn line(n: c_int, lowest: *mut T, inc: c_int) -> Self {
        Array::new(lowest, 1, n.max(0) as usize, inc.unsigned_abs() as usize, inc < 0)
    }

    /// A vector of level 2.
    #[inline(always)]
    pub fn vector(n: usize, lowest: *mut T, inc: Stride) -> Outcome<Self> {
        inc.place.require(inc.value != 0).map(|()| Array::line(n as c_int, lowest, inc.value))
    }

    /// The elements of a vector, in order.
    #[inline(always)]
    pub fn elements(self) -> impl Iterator<Item = *mut T> {
        let (first, inc) = self.start();
        (0..self.count as isize).map(move |i| first.wrapping_offset(i * inc))
    }

    #[inline(always)]
    fn start(&self) -> (*mut T, isize) {
        match self.is_turned {
            true => (
                self.lowest.wrapping_add(self.count.saturating_sub(1) * self.pitch),
                -(self.pitch as isize),
            ),
            false => (self.lowest, self.pitch as isize),
        }
    }

    /// Whether a vector reaches one element more than once.
    #[inline(always)]
    pub fn repeats(&self) -> bool {
        self.pitch == 0 && self.count > 1
    }

    /// Whether the two may have an element in common. Blocks, rows and columns of one matrix are told apart.
    #[inline(always)]
    pub fn meets(&self, other: &Self) -> bool {
        let end = |a: &Self| {
            a.lowest.wrapping_add(a.count.wrapping_sub(1).wrapping_mul(a.pitch).wrapping_add(a.run))
        };
        self.lowest < end(other)
            && other.lowest < end(self)
            && self.spilled().meets_within_span(other.spilled())
    }

    /// A copy for a rare call. Passing the original would keep it in memory on the usual path too.
    #[inline(always)]
    fn spilled(&self) -> Self {
        Array {
            lowest: self.lowest,
            run: self.run,
            count: self.count,
            pitch: self.pitch,
            is_turned: self.is_turned,
        }
    }

    #[cold]
    #[inline(never)]
    fn meets_within_span(self, other: Self) -> bool {
        let joined = |a: Self| {
            if a.run == a.pitch { Array { run: a.run * a.count, count: 1, ..a } } else { a }
        };
        let (a, b, size) = (joined(self), joined(other), size_of::<T>());
        let pitch = if a.count > 1 { a.pitch } else { b.pitch } * size;
        if a.run * a.count == 0 || b.run * b.count == 0 {
            return false;
        } else if pitch == 0 || a.count > 1 && b.count > 1 && a.pitch != b.pitch {
            return true;
        }
        let offset = (b.lowest.addr().wrapping_sub(a.lowest.addr()) as isize)
            .rem_euclid(pitch as isize) as usize;
        offset < a.run * size || offset + b.run * size > pitch
    }

    /// The input as it is now, out of the output's way.
    #[inline(always)]
    pub unsafe fn apart_from(self, output: &Self) -> Apart<T> {
        if !self.meets(output) {
            return Apart(self, None);
        }
        // SAFETY: passed on from the caller.
        let mut copy = unsafe { self.spilled().copied() };
        Apart(Array { lowest: copy.as_mut_ptr(), pitch: self.run, ..self }, Some(copy))
    }

    #[cold]
    #[inline(never)]
    unsafe fn copied(self) -> Box<[T]> {
        let mut copy = Vec::with_capacity(self.run * self.count);
        for index in 0..self.count {
            // SAFETY: this is one of the array's runs.
            copy.extend_from_slice(unsafe {
                std::slice::from_raw_parts(self.lowest.add(index * self.pitch), self.run)
            });
        }
        copy.into()
    }
}

/// Each of these trusts the array to be valid, and a mutable one not to be used in any other way.
macro_rules! views {
    ($($vec:ident $Vec:ident, $mat:ident $Mat:ident, $packed:ident $Packed:ident;)*) => {$(
        impl<T: Scalar> Array<T> {
            #[inline(always)]
            pub unsafe fn $vec(&self) -> mathmux::Result<$Vec<'_, T>> {
                let (first, inc) = self.start();
                // SAFETY: passed on from the caller.
                unsafe { $Vec::from_raw_parts(first, self.count, inc) }
            }

            #[inline(always)]
            pub unsafe fn $mat(&self) -> mathmux::Result<$Mat<'_, T>> {
                let (Array { lowest, run, count, .. }, pitch) = (*self, self.pitch as isize);
                // SAFETY: passed on from the caller.
                unsafe {
                    match self.is_turned {
                        true => $Mat::from_raw_parts(lowest, count, run, pitch, 1),
                        false => $Mat::from_raw_parts(lowest, run, count, 1, pitch),
                    }
                }
            }

            pub unsafe fn $packed(&self, n: usize, uplo: Uplo) -> mathmux::Result<$Packed<'_, T>> {
                // SAFETY: passed on from the caller.
                let data = unsafe { $Vec::from_raw_parts(self.lowest, self.run, 1)? };
                if self.is_turned { $Packed::row_major(data, n, uplo) } else { $Packed::col_major(data, n, uplo) }
            }
        }
    )*};
}

views! {
    vec VecRef, mat MatRef, triangle PackedRef;
    vec_mut VecMut, mat_mut MatMut, triangle_mut PackedMut;
}

impl<T: Scalar> Array<T> {
    /// The matrix in band storage that has this shape, and so many diagonals above the main one.
    pub unsafe fn band(
        &self,
        (rows, cols): (usize, usize),
        upper: usize,
    ) -> mathmux::Result<BandRef<'_, T>> {
        // SAFETY: passed on from the caller.
        let storage = unsafe { self.mat()? };
        match self.is_turned {
            true => Ok(BandRef::from_storage(storage.t(), cols, self.run - 1 - upper)?.t()),
            false => BandRef::from_storage(storage, rows, upper),
        }
    }
}
