//! Single-precision products with a long inner dimension, which are formed in double precision.
//!
//! A thread takes one tile of the result at a time, and widens the operands' slabs on its stack.

use super::{GRAIN, in_strips, product};
use crate::Pool;
use crate::arch::vectorized;
use crate::each::{conjugate_if, is_single, resized};
use crate::level2::general;
use crate::storage::Columns;
use mathmux_api::{Op, RawOperand, RawView, Scalar, c64};
use mathmux_faer::{Accum, Faer, Par};
use std::mem::MaybeUninit;

/// The rows and columns of a square tile.
const SIDE: usize = 64;
/// The elements of a tile, and of a slab.
const ROOM: usize = SIDE * SIDE;

/// Whether a product of `m`, `n` and `k` should be formed here.
///
/// Widening halves faer's speed where arithmetic bounds it, so a broad product waits until its
/// slabs of 512 terms add up to as long a chain as each is. For a vector, faer has no slabs.
#[inline(always)]
pub(super) fn is_long<T: Scalar>([m, n, k]: [usize; 3]) -> bool {
    let longest_plain = match m.min(n) {
        0 => usize::MAX,
        1 => 1 << 12,
        2..=SIDE => 1 << 14,
        _ => 1 << 18,
    };
    is_single::<T>() && k > longest_plain
}

/// `c = alpha·a·b + beta·c`
///
/// # Safety
/// As for [`multiply`](super::multiply), and `c` is not empty.
pub(super) unsafe fn multiply<T: Scalar>(
    pool: &Pool,
    alpha: T,
    a: RawOperand<T>,
    b: RawOperand<T>,
    beta: T,
    c: RawOperand<T>,
) {
    let (a, b, c) = if c.rows() >= c.cols() { (a, b, c) } else { (b.t(), a.t(), c.t()) };
    let (m, n, k) = (c.rows(), c.cols(), a.cols());
    if n == 1 && !a.conj && !b.conj {
        return in_strips(pool, m, k, |rows| {
            let [a, y] = [a, c].map(|all| all.block(rows.start, 0, rows.len(), all.cols()));
            let op = if a.is_crossed() || m == 1 { Op::Transpose } else { Op::None };
            // SAFETY: these are parts of the caller's matrices, and each thread has its own rows.
            unsafe { general(op, alpha, Columns::full(a.after(op)), b, beta, y) }
        });
    }
    // A narrow tile is taller, so that it reads longer runs of a column-major `a`.
    let width = n.min(SIDE);
    let height = m.min(ROOM / width).min(if a.is_crossed() { SIDE } else { 4 * SIDE });
    let (down, across) = (m.div_ceil(height), n.div_ceil(width));
    pool.split(down * across, GRAIN.div_ceil(k.saturating_mul(height * width)), |tiles| {
        for (i, j) in tiles.map(|tile| (tile % down * height, tile / down * width)) {
            let (rows, cols) = (height.min(m - i), width.min(n - j));
            let (a, b, c) =
                (a.block(i, 0, rows, k), b.block(0, j, k, cols), c.block(i, j, rows, cols));
            // SAFETY: these are parts of the caller's matrices, and each thread has its own tiles.
            unsafe {
                if const { T::TYPE.is_complex() } {
                    multiply_tile::<T, c64>(alpha, a, b, beta, c)
                } else {
                    multiply_tile::<T, f64>(alpha, a, b, beta, c)
                }
            }
        }
    })
}

/// [`multiply`] by way of the type `W`.
///
/// # Safety
/// As there, and `c` has at most [`ROOM`] elements.
#[inline(never)]
unsafe fn multiply_tile<T: Scalar, W: Scalar + Faer>(
    alpha: T,
    a: RawOperand<T>,
    b: RawOperand<T>,
    beta: T,
    c: RawOperand<T>,
) {
    let [left, right, totals] = &mut [[MaybeUninit::<W>::uninit(); ROOM]; 3];
    let (m, n, k, totals) = (c.rows(), c.cols(), a.cols(), matrix_in(totals, c.rows(), c.cols()));
    let depth = ROOM / m.max(n);
    // SAFETY: each slab fits its room, and the first product overwrites the totals.
    unsafe {
        for first in (0..k).step_by(depth) {
            let depth = depth.min(k - first);
            let a = widened(a.block(0, first, m, depth), left);
            let b = widened(b.block(first, 0, depth, n), right);
            let accum = if first == 0 { Accum::Replace } else { Accum::Add };
            product(accum, W::one(), a, b, totals, Par::Seq);
        }
        for (i, j) in (0..n).flat_map(|j| (0..m).map(move |i| (i, j))) {
            let old = if beta.is_zero() { beta } else { beta * *c.at(i, j) };
            *c.at(i, j) = resized(resized::<T, W>(alpha) * *totals.at(i, j) + resized(old));
        }
    }
}

/// A column-major matrix, which is valid while `room` is borrowed.
fn matrix_in<W: Scalar>(room: &mut [MaybeUninit<W>], rows: usize, cols: usize) -> RawOperand<W> {
    let origin = room[..rows * cols].as_mut_ptr().cast();
    RawOperand::new(RawView::dense(origin, W::TYPE, [rows, cols, 1], false))
}

/// A copy of `slab` in `room`, in the same layout.
///
/// # Safety
/// `slab` is readable host memory.
unsafe fn widened<T: Scalar, W: Scalar>(
    slab: RawOperand<T>,
    room: &mut [MaybeUninit<W>],
) -> RawOperand<W> {
    let is_turned = slab.is_crossed() || slab.rows() == 1;
    let from = if is_turned { slab.t() } else { slab };
    // A slab with no gaps is one run.
    let run = if from.is_dense() { from.len() } else { from.rows() };
    vectorized!(for (j, column) in room[..from.len()].chunks_exact_mut(run).enumerate() {
        // SAFETY: run `j` lies within the slab. The contiguous case stands apart so that the
        // compiler vectorizes it.
        unsafe {
            match from.inc() {
                1 => widen(from.at(0, j), 1, from.conj, column),
                step => widen(from.at(0, j), step, from.conj, column),
            }
        }
    });
    let copy = matrix_in(room, from.rows(), from.cols());
    if is_turned { copy.t() } else { copy }
}

/// # Safety
/// From `first` on, there is a readable element for each of `to`, `step` apart.
#[inline(always)]
unsafe fn widen<T: Scalar, W: Scalar>(
    first: *const T,
    step: isize,
    conj: bool,
    to: &mut [MaybeUninit<W>],
) {
    for (i, wide) in to.iter_mut().enumerate() {
        // SAFETY: `i` is an index of `to`.
        wide.write(resized(conjugate_if(conj, unsafe { *first.offset(i as isize * step) })));
    }
}
