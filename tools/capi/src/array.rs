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
    is_vector: bool,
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
    #[inline(always)]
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

    #[inline(always)]
    pub fn packed<T: Scalar>(self, first: *mut T, n: usize) -> Array<T> {
        Array::new(first, n * (n + 1) / 2, 1, 0, self.is_row_major)
    }
}

impl<T: Scalar> Array<T> {
    #[inline(always)]
    fn new(lowest: *mut T, run: usize, count: usize, pitch: usize, is_turned: bool) -> Self {
        Array { lowest, run, count, pitch, is_turned, is_vector: false }
    }

    /// A vector of level 1, where a length below zero is zero and any increment is allowed.
    #[inline(always)]
    pub fn line(n: c_int, lowest: *mut T, inc: c_int) -> Self {
        Array {
            is_vector: true,
            ..Array::new(lowest, 1, n.max(0) as usize, inc.unsigned_abs() as usize, inc < 0)
        }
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
                self.base().wrapping_add(self.count.saturating_sub(1) * self.pitch),
                -(self.pitch as isize),
            ),
            false => (self.base(), self.pitch as isize),
        }
    }

    /// Whether a vector reaches one element more than once.
    #[inline(always)]
    pub fn repeats(&self) -> bool {
        self.pitch == 0 && self.count > 1
    }

    /// Whether it has elements, and a library's integers can step through them.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        match self.is_vector {
            true => {
                !self.is_empty() && (1..=c_int::MAX as usize).contains(&(self.count * self.pitch))
            }
            false => !self.is_empty(),
        }
    }

    /// Whether this output and its inputs are plain, and none of those overlaps it.
    #[inline(always)]
    pub fn is_plain_with<const N: usize>(&self, inputs: [&Self; N]) -> bool {
        let (first, last) = (inputs[0], inputs[N - 1]);
        const { assert!(N <= 2) };
        self.is_plain()
            && first.is_plain()
            && last.is_plain()
            && !first.meets(self)
            && (N == 1 || !last.meets(self))
    }

    /// The same, where a factor of zero leaves the inputs unread, which not every library honours.
    #[inline(always)]
    pub fn is_plain_update<const N: usize>(&self, alpha: impl Scalar, inputs: [&Self; N]) -> bool {
        !alpha.is_zero() && self.is_plain_with(inputs)
    }

    /// Whether the two may have an element in common. Blocks, rows and columns of one matrix are told apart.
    #[inline(always)]
    pub fn meets(&self, other: &Self) -> bool {
        if self.is_empty() || other.is_empty() {
            return false;
        }
        if self.lowest <= other.lowest { self.reaches(other) } else { other.reaches(self) }
    }

    /// The same, of an array that starts no lower.
    #[inline(always)]
    fn reaches(&self, later: &Self) -> bool {
        let bytes = later.lowest.addr() - self.lowest.addr();
        let at = bytes / size_of::<T>();
        // A complex array may start in the middle of one of our elements.
        let spill = usize::from(T::TYPE.is_complex() && !bytes.is_multiple_of(size_of::<T>()));
        // LAPACK's blocks start in one column, or have none in common. Neither takes a division.
        if at < self.pitch && self.has_room(at, spill, later) || at >= self.span() {
            return false;
        }
        self.pitch == 0 || !self.has_room(at % self.pitch, spill, later)
    }

    /// Whether an array that starts so far behind the start of a run stays in the gaps between our runs.
    #[inline(always)]
    fn has_room(&self, at: usize, spill: usize, later: &Self) -> bool {
        at >= self.run
            && (at + spill + later.run <= self.pitch && later.pitch == self.pitch
                || at + spill + later.span() <= self.pitch)
    }

    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.run == 0 || self.count == 0
    }

    /// The elements from its first to its last, with the gaps.
    #[inline(always)]
    fn span(&self) -> usize {
        (self.count - 1) * self.pitch + self.run
    }

    /// The lowest address as views take it. An array that a zero factor leaves unread may be null.
    #[inline(always)]
    fn base(&self) -> *mut T {
        NonNull::new(self.lowest).unwrap_or(NonNull::dangling()).as_ptr()
    }

    /// The input as it is now, out of the output's way.
    #[inline(always)]
    pub unsafe fn apart_from(self, output: &Self) -> Apart<T> {
        if !self.meets(output) {
            return Apart(self, None);
        }
        // SAFETY: the array is one of the C caller's arguments, and so readable.
        let mut copy = unsafe { self.copied() };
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
                // SAFETY: these are the elements that the C caller's arguments describe.
                unsafe { $Vec::from_raw_parts(first, self.count, inc) }
            }

            #[inline(always)]
            pub unsafe fn $mat(&self) -> mathmux::Result<$Mat<'_, T>> {
                let (Array { run, count, .. }, lowest, pitch) = (*self, self.base(), self.pitch as isize);
                // SAFETY: these are the elements that the C caller's arguments describe.
                unsafe {
                    match self.is_turned {
                        true => $Mat::from_raw_parts(lowest, count, run, pitch, 1),
                        false => $Mat::from_raw_parts(lowest, run, count, 1, pitch),
                    }
                }
            }

            pub unsafe fn $packed(&self, n: usize, uplo: Uplo) -> mathmux::Result<$Packed<'_, T>> {
                // SAFETY: the C caller's packed array has this many elements.
                let data = unsafe { $Vec::from_raw_parts(self.base(), self.run, 1)? };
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
        // SAFETY: band storage is a matrix of the C caller's like any other.
        let storage = unsafe { self.mat()? };
        match self.is_turned {
            true => Ok(BandRef::from_storage(storage.t(), cols, self.run - 1 - upper)?.t()),
            false => BandRef::from_storage(storage, rows, upper),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every pair of small arrays, against a bit for each real number that they hold.
    fn compare_all<T: Scalar>() {
        let (mut memory, mut arrays) = ([T::zero(); 32], Vec::new());
        let (base, parts) = (memory.as_mut_ptr(), size_of::<T>() / size_of::<T::Real>());
        for code in 0..8 * parts * 4 * 4 * 6 {
            let (run, count, pitch, at) = (code % 4, code / 4 % 4, code / 16 % 6, code / 96);
            if run <= pitch || run == 1 || count == 1 {
                let bits_of_run = |j: usize| ((1 << (run * parts)) - 1) << (at + j * pitch * parts);
                let lowest = base.wrapping_byte_add(at * size_of::<T::Real>());
                let bits = (0..count).fold(0_u64, |bits, j| bits | bits_of_run(j));
                arrays.push((Array::new(lowest, run, count, pitch, false), bits));
            }
        }
        for (a, b) in arrays.iter().flat_map(|a| arrays.iter().map(move |b| (a, b))) {
            let (is_shared, meets) = (a.1 & b.1 != 0, a.0.meets(&b.0));
            let is_exact = a.0.pitch == b.0.pitch || a.1 == 0 || b.1 == 0;
            assert!(meets == is_shared || meets && !is_exact, "{:b} and {:b}", a.1, b.1);
        }
    }

    #[test]
    fn no_overlap_is_missed_and_blocks_of_one_matrix_are_told_apart() {
        compare_all::<f64>();
        compare_all::<mathmux::c32>();
    }
}
