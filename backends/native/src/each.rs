//! Vectorized loops over strided memory.

use crate::Pool;
use crate::arch::vectorized;
use mathmux_api::{Part, RawView, Real, Scalar, c64};
use std::ops::Range;

/// Calls `visit` with the addresses of each set of corresponding elements, in any order.
///
/// All views hold `T` and have one shape. The first should be the one that is written.
#[inline(always)]
pub(crate) fn each<T, const N: usize>(views: [RawView; N], visit: impl Fn([*mut T; N])) {
    each_tile(views, &|tile| vectorized!(tile.each(&visit)))
}

/// [`each`] for a part of each matrix, on as many threads as that is worth.
#[inline(always)]
pub(crate) fn each_shared<T, const N: usize>(
    pool: &Pool,
    part: Part,
    views: [RawView; N],
    visit: impl Fn([*mut T; N]) + Sync,
) {
    share_tiles(pool, part, views, &|tile| vectorized!(tile.each(&visit)))
}

/// [`each_shared`] for loops that only move bytes, which wider vectors do not speed up.
#[inline(always)]
pub(crate) fn each_plainly<T, const N: usize>(
    pool: &Pool,
    views: [RawView; N],
    visit: impl Fn([*mut T; N]) + Sync,
) {
    share_tiles(pool, Part::All, views, &|tile| tile.each(&visit))
}

/// A block of corresponding elements, with the steps in each view.
pub(crate) struct Tile<const N: usize> {
    pub starts: [*mut u8; N],
    pub down: [isize; N],
    pub across: [isize; N],
    pub rows: usize,
    pub cols: usize,
}

impl<const N: usize> Tile<N> {
    #[inline(always)]
    fn each<T>(&self, visit: &impl Fn([*mut T; N])) {
        let Tile { starts, down, across, rows, cols } = *self;
        for j in 0..cols as isize {
            run(stepped(starts, across, j), down, rows, visit);
        }
    }
}

/// Shows `visit` a part of views of one shape, tile by tile, on as many threads as that is worth.
#[inline(never)]
pub(crate) fn share_tiles<const N: usize>(
    pool: &Pool,
    part: Part,
    views: [RawView; N],
    visit: &(dyn Fn(&Tile<N>) + Sync),
) {
    /// The bytes that are worth a thread.
    const GRAIN: usize = 1 << 20;
    let (shape @ [rows, cols, count], bytes) =
        (views[0].shape, views[0].len() * views[0].ty.size());
    let grain = |items: usize| GRAIN / (bytes / items);
    if part != Part::All && bytes > 0 {
        let (down, across) = (views.map(|view| view.inc()), views.map(|view| view.strides[1]));
        pool.split(cols * count, grain(cols * count), |columns| {
            for (j, k) in columns.map(|column| (column % cols, column / cols)) {
                let rows = part.rows(j, rows);
                let starts = views.map(|view| view.address([rows.start, j, k]));
                visit(&Tile { starts, down, across, rows: rows.len(), cols: 1 });
            }
        })
    } else if bytes < 2 * GRAIN {
        each_tile(views, visit)
    } else {
        let longest = (0..3).max_by_key(|&axis| shape[axis]).unwrap_or(0);
        pool.split(shape[longest], grain(shape[longest]), |share| {
            each_tile(views.map(|view| view.narrowed(longest, share.start, share.len())), visit)
        })
    }
}

#[inline(never)]
fn each_tile<const N: usize>(views: [RawView; N], visit: &dyn Fn(&Tile<N>)) {
    /// Addresses that are a multiple of this apart compete for a few places in the first-level cache.
    const ALIASED: usize = 2048;
    let views = RawView::simplify(views);
    let [rows, cols, count] = views[0].shape;
    let (down, across) = (views.map(|view| view.inc()), views.map(|view| view.strides[1]));
    let is_aliased =
        |view: &RawView| (view.inc().unsigned_abs() * view.ty.size()).is_multiple_of(ALIASED);
    // A tile's cache lines stay there while it is transposed.
    let (tile_rows, tile_cols) = match views.iter().find(|view| view.is_crossed()) {
        Some(view) if is_aliased(view) => (8, 256),
        Some(_) => (32, 32),
        None => (rows.max(1), cols.max(1)),
    };
    for k in 0..count {
        for j0 in (0..cols).step_by(tile_cols) {
            for i0 in (0..rows).step_by(tile_rows) {
                let (rows, cols) = (tile_rows.min(rows - i0), tile_cols.min(cols - j0));
                visit(&Tile {
                    starts: views.map(|view| view.address([i0, j0, k])),
                    down,
                    across,
                    rows,
                    cols,
                });
            }
        }
    }
}

/// Calls `visit` on `len` corresponding elements of vectors, in order.
#[inline(always)]
pub(crate) fn run<T, const N: usize>(
    starts: [*mut T; N],
    steps: [isize; N],
    len: usize,
    mut visit: impl FnMut([*mut T; N]),
) {
    // The contiguous case stands apart so that the compiler vectorizes it.
    if steps == [1; N] {
        for i in 0..len as isize {
            visit(stepped(starts, [1; N], i));
        }
    } else {
        for i in 0..len as isize {
            visit(stepped(starts, steps, i));
        }
    }
}

/// The addresses so many steps further on. As a closure, this would be compiled again for each kernel.
#[inline(always)]
fn stepped<S, T, const N: usize>(
    starts: [*mut S; N],
    steps: [isize; N],
    count: isize,
) -> [*mut T; N] {
    std::array::from_fn(|v| starts[v].cast::<T>().wrapping_offset(count * steps[v]))
}

/// Enough separate sums to fill the vector units.
const LANES: usize = 128;
/// Summing block by block keeps rounding small.
const BLOCK: usize = 32 * LANES;

/// Adds the upper half to the lower, until one is left.
#[inline(never)]
fn total_of<S: Scalar>(lanes: &mut [S; LANES]) -> S {
    let mut width = LANES;
    while width > 1 {
        width /= 2;
        let (kept, folded) = lanes.split_at_mut(width);
        kept.iter_mut().zip(folded).for_each(|(kept, folded)| *kept += *folded);
    }
    lanes[0]
}

/// The sum of `term` over a range, with a separate sum of type `S` in each lane.
#[inline(always)]
fn in_lanes<S: Scalar>(range: Range<usize>, term: impl Fn(usize) -> S) -> c64 {
    let end = range.end;
    // The loops over lanes have lengths that the compiler does not know. It vectorizes those
    // reliably, where it would unroll a fixed one and leave it scalar.
    let mut lanes = [S::zero(); LANES];
    for start in range.step_by(LANES) {
        for (lane, partial) in lanes[..LANES.min(end - start)].iter_mut().enumerate() {
            *partial += term(start + lane);
        }
    }
    resized(total_of(&mut lanes))
}

/// The sum of `term` over `len` corresponding elements of vectors, in an order fixed by `len`
/// and the steps.
///
/// It is carried in double precision, however long it is. Up to 32 terms are first added in
/// their own precision, and in a long sum four.
///
/// # Safety
/// The elements are readable.
#[inline(always)]
pub(crate) unsafe fn sum<T: Copy + Default, S: Scalar, const N: usize>(
    starts: [*mut T; N],
    steps: [isize; N],
    len: usize,
    term: impl Fn([T; N]) -> S,
) -> S {
    const SHORT: usize = 4 * BLOCK;
    let at = |i: usize, steps: [isize; N]| {
        let mut values = [T::default(); N];
        for (v, value) in values.iter_mut().enumerate() {
            // SAFETY: `i < len`, so the caller vouches for the element.
            *value = unsafe { *starts[v].offset(i as isize * steps[v]) };
        }
        term(values)
    };
    if len < LANES / 4 {
        return (0..len).fold(S::zero(), |sum, i| sum + at(i, steps));
    }
    let mut total = c64::ZERO;
    for first in (0..len).step_by(BLOCK) {
        let block = first..len.min(first + BLOCK);
        total += if steps != [1; N] {
            block.fold(c64::ZERO, |sum, i| sum + resized::<S, c64>(at(i, steps)))
        } else if const { !is_single::<S>() } || len <= SHORT || block.len() < BLOCK {
            in_lanes::<S>(
                block,
                #[inline(always)]
                |i| at(i, [1; N]),
            )
        } else if const { S::TYPE.is_complex() } {
            in_lanes::<c64>(
                first..first + BLOCK / 4,
                #[inline(always)]
                |i| resized(four(&at, i)),
            )
        } else {
            in_lanes::<f64>(
                first..first + BLOCK / 4,
                #[inline(always)]
                |i| resized(four(&at, i)),
            )
        };
    }
    resized(total)
}

/// The pairwise sum of one term from each quarter of a contiguous block. Widening only that is
/// nearly free.
#[inline(always)]
fn four<S: Scalar, const N: usize>(at: &impl Fn(usize, [isize; N]) -> S, i: usize) -> S {
    (at(i, [1; N]) + at(i + BLOCK / 4, [1; N]))
        + (at(i + BLOCK / 2, [1; N]) + at(i + 3 * BLOCK / 4, [1; N]))
}

/// Whether `T` is `f32` or `c32`.
pub(crate) const fn is_single<T: Scalar>() -> bool {
    size_of::<T::Real>() < size_of::<f64>()
}

/// The value of type `U` nearest to `x`.
#[inline(always)]
pub(crate) fn resized<T: Scalar, U: Scalar>(x: T) -> U {
    U::from_parts(Real::nearest(x.real().into()), Real::nearest(x.imag().into()))
}

/// `value`, conjugated if `conj`.
#[inline(always)]
pub(crate) fn conjugate_if<T: Scalar>(conj: bool, value: T) -> T {
    if conj { value.conjugate() } else { value }
}
