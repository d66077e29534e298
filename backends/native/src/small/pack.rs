//! The same element of several problems, one in each lane of a vector.
//!
//! An algorithm on packs serves a batch. With one lane, a pack is laid out as a plain element, and
//! the same algorithm works on one matrix in place.

use super::LARGEST_ORDER;
use super::lanes::Reals;
use super::vectors::{Wide, WideReal};
use mathmux_api::{Part, RawOperand, Scalar};
use num_traits::{Float, One, Zero};
use pulp::Simd;
use std::mem::{MaybeUninit, transmute_copy};

/// The most lanes that a vector has.
pub(super) const MOST_LANES: usize = 16;

pub(super) type Parts<S, T> = <<T as Scalar>::Real as WideReal>::Parts<S>;

/// For a real type, the imaginary parts are never looked at.
#[derive(Clone, Copy)]
pub(super) struct Pack<S: Simd, T: Wide> {
    pub simd: S,
    pub re: Parts<S, T>,
    pub im: Parts<S, T>,
}

impl<S: Simd, T: Wide> Pack<S, T> {
    pub const LANES: usize = size_of::<Parts<S, T>>() / size_of::<T::Real>();
    const IS_COMPLEX: bool = T::TYPE.is_complex();

    #[inline(always)]
    pub fn splat(simd: S, value: T) -> Self {
        Pack { simd, re: T::Real::all(simd, value.real()), im: T::Real::all(simd, value.imag()) }
    }

    #[inline(always)]
    pub fn real(simd: S, re: Parts<S, T>) -> Self {
        Pack { re, ..Self::splat(simd, T::zero()) }
    }

    /// The real part in each lane.
    #[inline(always)]
    pub fn lanes(re: Parts<S, T>) -> [T::Real; MOST_LANES] {
        let mut lanes = [T::Real::zero(); MOST_LANES];
        // SAFETY: a vector is its lanes, and has no more than these.
        unsafe { lanes.as_mut_ptr().cast::<Parts<S, T>>().write_unaligned(re) };
        lanes
    }

    #[inline(always)]
    pub fn from_fn(simd: S, element: impl Fn(usize) -> T) -> Self {
        let [mut re, mut im] = [[T::Real::zero(); MOST_LANES]; 2];
        for lane in 0..Self::LANES {
            let value = element(lane);
            (re[lane], im[lane]) = (value.real(), value.imag());
        }
        // SAFETY: as in `lanes`.
        let part = |lanes: [T::Real; MOST_LANES]| unsafe {
            lanes.as_ptr().cast::<Parts<S, T>>().read_unaligned()
        };
        Pack { simd, re: part(re), im: part(im) }
    }

    /// Shows `visit` each lane and its value.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize, T)) {
        let (re, im) = (Self::lanes(self.re), Self::lanes(self.im));
        for lane in 0..Self::LANES {
            visit(lane, T::from_parts(re[lane], im[lane]));
        }
    }

    /// The pack in vectors that are as wide, or its one lane in all of theirs.
    #[inline(always)]
    pub fn widened<W: Simd>(self, simd: W) -> Pack<W, T> {
        if Self::LANES != Pack::<W, T>::LANES {
            return Pack::splat(
                simd,
                T::from_parts(Self::lanes(self.re)[0], Self::lanes(self.im)[0]),
            );
        }
        // SAFETY: vectors of as many lanes have the same layout.
        unsafe { Pack { simd, re: transmute_copy(&self.re), im: transmute_copy(&self.im) } }
    }

    #[inline(always)]
    pub fn conjugate_if(self, conj: bool) -> Self {
        if Self::IS_COMPLEX && conj {
            Pack { im: T::Real::negative(self.simd, self.im), ..self }
        } else {
            self
        }
    }

    #[inline(always)]
    pub fn negated(self) -> Self {
        self.scaled(T::Real::all(self.simd, -T::Real::one()))
    }

    #[inline(always)]
    pub fn scaled(self, factor: Parts<S, T>) -> Self {
        let Pack { simd, re, im } = self;
        Pack {
            simd,
            re: T::Real::product(simd, re, factor),
            im: T::Real::product(simd, im, factor),
        }
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        let (simd, partial) = (self.simd, self.scaled(other.re));
        if !Self::IS_COMPLEX {
            return partial;
        }
        let re = T::Real::less_product(simd, partial.re, [self.im, other.im]);
        let im =
            T::Real::less_product(simd, partial.im, [self.re, T::Real::negative(simd, other.im)]);
        Pack { simd, re, im }
    }

    /// `self − a·b`
    #[inline(always)]
    pub fn less_product(self, a: Self, b: Self) -> Self {
        let simd = self.simd;
        let re = T::Real::less_product(simd, self.re, [a.re, b.re]);
        if !Self::IS_COMPLEX {
            return Pack { re, ..self };
        }
        let re = T::Real::less_product(simd, re, [a.im, T::Real::negative(simd, b.im)]);
        let im = T::Real::less_product(simd, self.im, [a.re, b.im]);
        Pack { simd, re, im: T::Real::less_product(simd, im, [a.im, b.re]) }
    }

    /// `|re| + |im|`
    #[inline(always)]
    pub fn magnitude(self) -> Parts<S, T> {
        let (simd, re) = (self.simd, T::Real::absolute(self.simd, self.re));
        if Self::IS_COMPLEX { T::Real::sum(simd, re, T::Real::absolute(simd, self.im)) } else { re }
    }

    /// The power of two that makes each subnormal lane normal, so that it has a reciprocal. It is 1
    /// in the other lanes.
    #[inline(always)]
    pub fn lift(self) -> Parts<S, T> {
        let (simd, least) = (self.simd, T::Real::all(self.simd, T::Real::min_positive_value()));
        let factors =
            [T::Real::all(simd, T::Real::epsilon().recip()), T::Real::all(simd, T::Real::one())];
        T::Real::if_greater(simd, [least, self.magnitude()], factors)
    }

    /// No part is squared before it is brought near to 1.
    #[inline(always)]
    pub fn reciprocal(self) -> Self {
        let (simd, one) = (self.simd, T::Real::all(self.simd, T::Real::one()));
        if !Self::IS_COMPLEX {
            return Pack { re: T::Real::quotient(simd, one, self.re), ..self };
        }
        let parts = [T::Real::absolute(simd, self.re), T::Real::absolute(simd, self.im)];
        let shrink = T::Real::quotient(simd, one, T::Real::if_greater(simd, parts, parts));
        let unit = self.scaled(shrink);
        let square = unit.times(unit.conjugate_if(true)).re;
        unit.conjugate_if(true).scaled(T::Real::quotient(simd, shrink, square))
    }

    /// This in the lanes where the first of `compared` is greater, and `other` in the rest.
    #[inline(always)]
    pub fn if_greater(self, compared: [Parts<S, T>; 2], other: Self) -> Self {
        let re = T::Real::if_greater(self.simd, compared, [self.re, other.re]);
        Pack { re, im: T::Real::if_greater(self.simd, compared, [self.im, other.im]), ..self }
    }
}

/// Room for this many columns of the widest complex packs.
#[repr(align(64))]
pub(super) struct Room<const COLUMNS: usize>(MaybeUninit<[[[u8; 2 * 64]; LARGEST_ORDER]; COLUMNS]>);

impl<const COLUMNS: usize> Room<COLUMNS> {
    #[inline(always)]
    pub fn new() -> Self {
        Room(MaybeUninit::uninit())
    }
}

/// A matrix of packs. Its `unsafe` methods trust their indices to lie within it, and the elements
/// that they read to have been written.
#[derive(Clone, Copy)]
pub(super) struct Grid<S: Simd, T: Wide> {
    pub simd: S,
    first: *mut Parts<S, T>,
    down: isize,
    across: isize,
}

impl<T: Wide> Grid<pulp::Scalar, T> {
    /// A column-major matrix, where it is.
    #[inline(always)]
    pub fn in_place(a: &RawOperand<T>) -> Self {
        Grid { simd: pulp::Scalar, first: a.ptr().cast(), down: 1, across: a.strides[1] }
    }
}

impl<S: Simd, T: Wide> Grid<S, T> {
    /// A column-major matrix in `room`, which is valid while that stays where it is.
    #[inline(always)]
    pub fn new<const COLUMNS: usize>(simd: S, room: &mut Room<COLUMNS>, rows: usize) -> Self {
        Grid { simd, first: room.0.as_mut_ptr().cast(), down: 1, across: rows as isize }
    }

    /// A column-major matrix with no gaps, in the memory from `first` on.
    #[inline(always)]
    pub fn over(simd: S, first: *mut Reals<S, T>, rows: usize) -> Self {
        Grid { simd, first: first.cast(), down: 1, across: rows as isize }
    }

    /// The first `len` vectors of its memory, which nothing else may use while the slice lives.
    #[inline(always)]
    pub unsafe fn as_reals<'a>(self, len: usize) -> &'a mut [Reals<S, T>] {
        // SAFETY: `Lanes` is laid out as its one vector.
        unsafe { std::slice::from_raw_parts_mut(self.first.cast(), len) }
    }

    /// The part of the matrix from element `(i, j)` on.
    #[inline(always)]
    pub fn corner(self, i: usize, j: usize) -> Self {
        Grid { first: self.at(i, j), ..self }
    }

    #[inline(always)]
    pub fn t(self) -> Self {
        Grid { down: self.across, across: self.down, ..self }
    }

    /// The matrix with the order of its `n` rows reversed.
    #[inline(always)]
    pub fn upside_down(self, n: usize) -> Self {
        Grid { first: self.at(n - 1, 0), down: -self.down, ..self }
    }

    #[inline(always)]
    fn at(self, i: usize, j: usize) -> *mut Parts<S, T> {
        let offset = i as isize * self.down + j as isize * self.across;
        self.first.wrapping_offset(offset * T::TYPE.parts() as isize)
    }

    #[inline(always)]
    pub unsafe fn get(self, i: usize, j: usize) -> Pack<S, T> {
        let at = self.at(i, j);
        // SAFETY: `(i, j)` is an element of the matrix, which has a vector for each part.
        unsafe { Pack { simd: self.simd, re: *at, im: *at.add(T::TYPE.parts() - 1) } }
    }

    #[inline(always)]
    pub unsafe fn set(self, i: usize, j: usize, value: Pack<S, T>) {
        // SAFETY: `(i, j)` is an element of the matrix, which has a vector for each part.
        unsafe {
            self.at(i, j).write(value.re);
            if T::TYPE.is_complex() {
                self.at(i, j).add(1).write(value.im);
            }
        }
    }

    /// Fills a part with the matrices of a batch, one for each lane. Spare lanes repeat the last.
    #[inline(always)]
    pub unsafe fn gather(self, part: Part, [rows, cols]: [usize; 2], batch: &RawOperand<T>) {
        let offsets = Self::offsets(batch);
        for j in 0..cols {
            for i in part.rows(j, rows) {
                let first = batch.at(i, j);
                // SAFETY: each offset leads to the same element of a matrix of the batch.
                unsafe {
                    self.set(i, j, Pack::from_fn(self.simd, |lane| *first.offset(offsets[lane])))
                }
            }
        }
    }

    /// The reverse of [`gather`](Self::gather). Spare lanes write the last matrix again.
    #[inline(always)]
    pub unsafe fn scatter(self, part: Part, [rows, cols]: [usize; 2], batch: &RawOperand<T>) {
        let offsets = Self::offsets(batch);
        for j in 0..cols {
            for i in part.rows(j, rows) {
                let first = batch.at(i, j);
                // SAFETY: as in `gather`.
                unsafe {
                    self.get(i, j).for_each(|lane, value| *first.offset(offsets[lane]) = value)
                }
            }
        }
    }

    /// Writes the first column to another one in each lane's matrix, which `places` name.
    #[inline(always)]
    pub unsafe fn scatter_column(
        self,
        rows: usize,
        places: [usize; MOST_LANES],
        batch: &RawOperand<T>,
    ) {
        let mut offsets = Self::offsets(batch);
        for (offset, place) in offsets.iter_mut().zip(places).take(Pack::<S, T>::LANES) {
            *offset += place as isize * batch.strides[1];
        }
        for i in 0..rows {
            let first = batch.at(i, 0);
            // SAFETY: each offset leads along the row of a matrix of the batch, to one of its columns.
            unsafe { self.get(i, 0).for_each(|lane, value| *first.offset(offsets[lane]) = value) }
        }
    }

    /// The elements from the first matrix of a batch to that of each lane.
    #[inline(always)]
    fn offsets(batch: &RawOperand<T>) -> [isize; MOST_LANES] {
        let mut offsets = [0; MOST_LANES];
        for (lane, offset) in offsets.iter_mut().enumerate().take(Pack::<S, T>::LANES) {
            *offset = lane.min(batch.count() - 1) as isize * batch.strides[2];
        }
        offsets
    }
}

/// Runs `$body` on blocks that cover `$range`, with `$first` the start of one and the constant `$LEN`
/// its length. The rows of a block are independent work, which hides the latency of a sum.
macro_rules! in_blocks {
    ($range:expr, $first:ident, $LEN:ident => $body:expr) => {{
        let std::ops::Range { start: mut $first, end } = $range;
        while $first + 4 <= end {
            const $LEN: usize = 4;
            $body;
            $first += 4;
        }
        if $first + 2 <= end {
            const $LEN: usize = 2;
            $body;
            $first += 2;
        }
        if $first < end {
            const $LEN: usize = 1;
            $body;
        }
    }};
}
pub(super) use in_blocks;
