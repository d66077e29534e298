//! gemv, with its sums in registers, so that a short column costs no more than its elements.
//!
//! Vectors run down the columns. Where they do not fit a whole number of times, the last one ends
//! with the column, and so overlaps the one before. The order of each sum depends only on the shape.
//!
//! All functions trust their operands as the call that they serve does.

use super::general;
use super::long::LONGEST_PLAIN;
use crate::Pool;
use crate::each::{conjugate_if, is_single, resized};
use crate::small::{Vectors, Wide, compiled_for};
use crate::storage::{Columns, slice};
use mathmux_api::calls::raw::Gemv;
use mathmux_api::{Op, RawOperand, Scalar, c64};
use num_traits::Float;
use pulp::Simd;
use std::mem::{MaybeUninit, transmute_copy};
use std::ops::Range;

/// The elements that make a thread worth waking.
const GRAIN: usize = 1 << 18;
/// The bytes of a column that are taken at a time. Shorter runs would leave the prefetcher behind.
const STRIP: usize = 1 << 14;
/// The bytes of the widest vector.
const WIDEST: usize = 64;

/// Room for a strip, and for the vectors that reach past its end.
#[repr(align(64))]
struct Room(MaybeUninit<[u8; STRIP + 4 * WIDEST]>);

impl Room {
    fn new() -> Room {
        Room(MaybeUninit::uninit())
    }

    /// So many zeros.
    fn zeros<T: Scalar>(&mut self, len: usize) -> &mut [T] {
        assert!(len * size_of::<T>() <= size_of::<Room>());
        let first = self.0.as_mut_ptr().cast::<T>();
        // SAFETY: they fit, and a scalar whose bytes are zero is zero.
        unsafe {
            first.write_bytes(0, len);
            std::slice::from_raw_parts_mut(first, len)
        }
    }
}

/// Runs `$body` with `$simd` as the widest vectors that `$rows` elements of `$T` fill.
macro_rules! with_fitting {
    ($vectors:expr, $T:ty, $rows:expr, $simd:ident => $body:expr) => {{
        macro_rules! with {
            ($chosen:expr) => {{
                let $simd = $chosen;
                compiled_for(
                    $simd,
                    #[inline(always)]
                    move || $body,
                )
            }};
        }
        let bytes = $rows * size_of::<$T>();
        match $vectors {
            _ if const { size_of::<$T>() < 16 } && bytes < 16 => with!(pulp::Scalar),
            #[cfg(target_arch = "x86_64")]
            Vectors::V4(simd) if bytes > 64 => with!(simd),
            #[cfg(target_arch = "x86_64")]
            vectors if bytes > 32 => with!(vectors.avx2()),
            #[cfg(target_arch = "x86_64")]
            vectors => with!(pulp::x86::V3_128b(vectors.avx2())),
            #[cfg(target_arch = "aarch64")]
            Vectors::Neon(simd) => with!(simd),
            #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
            _ => with!(pulp::Scalar),
        }
    }};
}

/// The elements of a vector.
#[inline(always)]
const fn width<S: Simd, T: Wide>() -> usize {
    size_of::<T::Vector<S>>() / size_of::<T>()
}

/// Whether these are the widest vectors of some processor. Only those meet long columns.
const fn is_wide<S: Simd, T: Wide>() -> bool {
    size_of::<T::Vector<S>>() >= if cfg!(target_arch = "x86_64") { 32 } else { 16 }
}

pub(super) unsafe fn gemv<T: Wide>(pool: &Pool, call: &Gemv<T>) {
    let (Gemv { op, alpha, beta, a, x, y }, [m, n, _]) = (*call, call.a.shape);
    let is_long = is_single::<T>() && x.rows() > LONGEST_PLAIN;
    // SAFETY: the call is valid, and each thread has its own part of `y`.
    unsafe {
        match Vectors::widest() {
            Some(vectors) if op == Op::None => {
                // A thread's rows begin where a panel does.
                const UNIT: usize = 256;
                pool.split(m.div_ceil(UNIT), GRAIN / UNIT / n, |units| {
                    let rows = units.start * UNIT..m.min(units.end * UNIT);
                    match is_long {
                        true if const { is_single::<T>() && T::TYPE.is_complex() } => {
                            combine_columns::<T, c64>(vectors, call, rows)
                        }
                        true if const { is_single::<T>() && !T::TYPE.is_complex() } => {
                            combine_columns::<T, f64>(vectors, call, rows)
                        }
                        _ => combine_columns::<T, T>(vectors, call, rows),
                    }
                })
            }
            Some(vectors) if !is_long => {
                pool.split(n.div_ceil(GROUP), GRAIN / GROUP / m, |groups| {
                    inner_products(vectors, call, groups.start * GROUP..n.min(groups.end * GROUP))
                })
            }
            _ => general(op, alpha, Columns::full(a), x, beta, y),
        }
    }
}

/// These rows of `y = alpha·a·x + beta·y`, with sums of type `W`.
#[inline(never)]
unsafe fn combine_columns<T: Wide, W: Wide>(vectors: Vectors, call: &Gemv<T>, rows: Range<usize>) {
    let (mut room, height) = (Room::new(), STRIP / size_of::<W>());
    for first in rows.clone().step_by(height) {
        let rows = first..rows.end.min(first + height);
        let sums = room.zeros::<W>(rows.len() + 4 * WIDEST / size_of::<W>());
        let (strip, totals) = (rows.clone(), &mut *sums);
        // SAFETY: the rows are the matrix's, which is at least as high as the vectors.
        unsafe {
            with_fitting!(vectors, W, call.a.rows(), simd => sum_strip(simd, call, strip, totals));
            update(vectors, call, &sums[..rows.len()], rows);
        }
    }
}

/// Adds these rows of `a·x` to `sums`, which has room for four more vectors.
#[inline(always)]
unsafe fn sum_strip<S: Simd, T: Wide, W: Wide>(
    simd: S,
    call: &Gemv<T>,
    rows: Range<usize>,
    sums: &mut [W],
) {
    let ([m, n, _], width) = (call.a.shape, width::<S, W>());
    // A slab is about a page of a matrix with short columns, which is then read nearly in order.
    let depth = (4096 / size_of::<T>() / m).clamp(8, 256) / 4 * 4;
    for first in (0..n).step_by(depth) {
        let (cols, mut i) = (first..n.min(first + depth), rows.start);
        while i < rows.end {
            // SAFETY: a panel stays within the columns, and has room for its sums.
            unsafe {
                let sums = sums.as_mut_ptr().add(i - rows.start).cast();
                i += match rows.end - i > 2 * width {
                    true if const { is_wide::<S, W>() } => {
                        sum_panel::<S, T, W, 4, 2>(simd, call, i, &cols, sums)
                    }
                    _ => sum_panel::<S, T, W, 2, 4>(simd, call, i, &cols, sums),
                }
            }
        }
    }
    // The last vector began early, so its sums lie too far on.
    let rest = rows.len() % width;
    if rest > 0 {
        let start = rows.len() - rest;
        sums.copy_within(start + width - rest..start + width, start);
    }
}

/// Adds `P` vectors of `a·x`, from row `first` on, to `sums`, and gives the rows that they cover.
/// `SETS` columns in turn have sums of their own, which hides the latency of an addition.
#[inline(always)]
unsafe fn sum_panel<S: Simd, T: Wide, W: Wide, const P: usize, const SETS: usize>(
    simd: S,
    Gemv { a, x, .. }: &Gemv<T>,
    first: usize,
    cols: &Range<usize>,
    sums: *mut W::Vector<S>,
) -> usize {
    let (width, ld, inc) = (width::<S, W>(), a.strides[1], x.strides[0]);
    let mut starts = [0; P];
    for (p, start) in starts.iter_mut().enumerate() {
        *start = (first + p * width).min(a.rows() - width);
    }
    let mut sets = [[W::splat(simd, W::zero()); P]; SETS];
    let (mut column, mut factor) = (a.at(0, cols.start), x.at(cols.start, 0));
    // SAFETY: each vector lies within one of the columns, which `x` has an element for.
    unsafe {
        macro_rules! add_next_to {
            ($set:expr) => {{
                let multiple = W::splat(simd, resized(*factor));
                for (sum, &start) in $set.iter_mut().zip(&starts) {
                    let terms = load::<S, T, W>(column.add(start));
                    *sum = W::times_plus(simd, [multiple, terms], *sum);
                }
                (column, factor) = (column.wrapping_offset(ld), factor.wrapping_offset(inc));
            }};
        }
        for _ in 0..cols.len() / SETS {
            for set in &mut sets {
                add_next_to!(set)
            }
        }
        for _ in 0..cols.len() % SETS {
            add_next_to!(sets[0])
        }
        for p in 0..P {
            let mut sum = sets[0][p];
            for set in &sets[1..] {
                sum = W::plus(simd, sum, set[p]);
            }
            *sums.add(p) = W::plus(simd, *sums.add(p), sum);
        }
    }
    P * width
}

/// A vector of `W` from as many elements of `T`.
#[inline(always)]
unsafe fn load<S: Simd, T: Wide, W: Wide>(first: *const T) -> W::Vector<S> {
    // SAFETY: the caller has that many elements, and a vector is its lanes.
    unsafe {
        if const { size_of::<T>() == size_of::<W>() } {
            return first.cast::<W::Vector<S>>().read_unaligned();
        }
        let mut parts = [0.0; WIDEST / size_of::<f64>()];
        for (i, part) in parts[..width::<S, W>() * T::TYPE.parts()].iter_mut().enumerate() {
            *part = Into::<f64>::into(*first.cast::<T::Real>().add(i));
        }
        transmute_copy(&parts)
    }
}

/// The columns that share each load of `x`.
const GROUP: usize = 4;

/// These elements of `y = alpha·op(a)·x + beta·y`, for an `op` that transposes.
#[inline(never)]
unsafe fn inner_products<T: Wide>(vectors: Vectors, call: &Gemv<T>, cols: Range<usize>) {
    const COLUMNS: usize = 256;
    let (mut room, mut room_for_x, height) = (Room::new(), Room::new(), STRIP / size_of::<T>());
    // conj(a)·x is the conjugate of a·conj(x).
    let (m, conj) = (call.a.rows(), T::TYPE.is_complex() && call.op == Op::Adjoint);
    for j in cols.clone().step_by(COLUMNS) {
        let cols = j..cols.end.min(j + COLUMNS);
        let sums = room.zeros::<T>(cols.len().next_multiple_of(GROUP));
        // SAFETY: the block is the matrix's, `x` has its rows, and the vectors are no higher.
        unsafe {
            for i in (0..m).step_by(height) {
                let a = call.a.block(i, j, height.min(m - i), cols.len());
                let mut x = call.x.at(i, 0);
                if conj || call.x.inc() != 1 {
                    let copy = room_for_x.zeros(a.rows());
                    for (k, element) in copy.iter_mut().enumerate() {
                        *element = conjugate_if(conj, *call.x.at(i + k, 0));
                    }
                    x = copy.as_mut_ptr();
                }
                let (a, sums) = (&a, &mut *sums);
                macro_rules! by_height {
                    ($($M:literal)*) => {
                        match a.rows() {
                            $($M if const { !T::TYPE.is_complex() } => add_short_products::<T, $M>(vectors, a, x, sums),)*
                            rows => with_fitting!(vectors, T, rows, simd => add_inner_products(simd, a, x, sums)),
                        }
                    };
                }
                by_height!(2 3 4 5 6 7 8)
            }
            if conj {
                sums.iter_mut().for_each(|sum| *sum = sum.conjugate());
            }
            update(vectors, call, &sums[..cols.len()], cols);
        }
    }
}

/// Adds `aᵀ·x` to `sums` for `M` real rows. Adding up a vector's lanes would cost more than these do.
#[inline(always)]
unsafe fn add_short_products<T: Wide, const M: usize>(
    vectors: Vectors,
    a: &RawOperand<T>,
    x: *const T,
    sums: &mut [T],
) {
    #[inline(always)]
    unsafe fn add<T: Wide, const M: usize>(first: *const T, ld: isize, x: [T; M], sums: &mut [T]) {
        for (j, sum) in sums.iter_mut().enumerate() {
            // SAFETY: this is column `j`.
            let column = unsafe { *first.offset(j as isize * ld).cast::<[T; M]>() };
            let mut total = sum.real();
            for (term, factor) in column.iter().zip(&x) {
                total = term.real().mul_add(factor.real(), total);
            }
            *sum = T::from_real(total);
        }
    }
    // SAFETY: `x` is contiguous, and has an element for each row.
    let (x, first, ld) = (unsafe { *x.cast::<[T; M]>() }, a.ptr(), a.strides[1]);
    let sums = &mut sums[..a.cols()];
    vectors.with_fma(
        #[inline(always)]
        move || {
            // SAFETY: there is a column for each sum. With a constant step, the compiler can
            // vectorize across them.
            unsafe {
                if ld == M as isize {
                    add(first, M as isize, x, sums)
                } else {
                    add(first, ld, x, sums)
                }
            }
        },
    )
}

/// Adds `aᵀ·x` to `sums`, which holds whole groups. `x` is contiguous.
#[inline(always)]
unsafe fn add_inner_products<S: Simd, T: Wide>(
    simd: S,
    a: &RawOperand<T>,
    x: *const T,
    sums: &mut [T],
) {
    /// The vectors that are added up on their own. Short chains keep rounding small.
    const CHAIN: usize = 32;
    let ([m, n, _], width, ld) = (a.shape, width::<S, T>(), a.strides[1]);
    let (zero, rest, origin) = (T::splat(simd, T::zero()), m % width, a.ptr());
    let chains = if const { is_wide::<S, T>() } { m / width / CHAIN } else { 0 };
    // SAFETY: each vector lies within a column, or within `x`.
    unsafe {
        let last_of_x = last_lanes::<S, T>(simd, load::<S, T, T>(x.add(m - width)), rest);
        for (group, totals) in sums.chunks_exact_mut(GROUP).enumerate() {
            // The last column stands in for those that the last group lacks.
            let mut columns = [origin; GROUP];
            for (k, column) in columns.iter_mut().enumerate() {
                *column = origin.offset((GROUP * group + k).min(n - 1) as isize * ld);
            }
            macro_rules! add_vector {
                ($i:expr, $sums:expr) => {
                    let factor = load::<S, T, T>(x.add($i * width));
                    for (sum, column) in $sums.iter_mut().zip(&columns) {
                        let terms = load::<S, T, T>(column.add($i * width));
                        *sum = T::times_plus(simd, [factor, terms], *sum);
                    }
                };
            }
            let mut sums = [zero; GROUP];
            for chain in 0..chains {
                let [mut even, mut odd] = [[zero; GROUP]; 2];
                for pair in chain * CHAIN / 2..(chain + 1) * CHAIN / 2 {
                    add_vector!(2 * pair, even);
                    add_vector!(2 * pair + 1, odd);
                }
                for (k, sum) in sums.iter_mut().enumerate() {
                    *sum = T::plus(simd, *sum, T::plus(simd, even[k], odd[k]));
                }
            }
            for i in chains * CHAIN..m / width {
                add_vector!(i, sums);
            }
            if rest > 0 {
                for (sum, column) in sums.iter_mut().zip(&columns) {
                    // A zero in `x` alone would turn an infinite term into NaN.
                    let terms =
                        last_lanes::<S, T>(simd, load::<S, T, T>(column.add(m - width)), rest);
                    *sum = T::times_plus(simd, [last_of_x, terms], *sum);
                }
            }
            for (total, &sum) in totals.iter_mut().zip(&sums) {
                *total += T::total(simd, sum);
            }
        }
    }
}

/// A vector with zeros in all but its last `count` lanes, which are fewer than it has.
#[inline(always)]
fn last_lanes<S: Simd, T: Wide>(simd: S, vector: T::Vector<S>, count: usize) -> T::Vector<S> {
    static MASKS: [[u8; WIDEST]; 2] = [[0; WIDEST], [u8::MAX; WIDEST]];
    if const { width::<S, T>() == 1 } {
        return T::splat(simd, T::zero());
    }
    let mask = &MASKS.as_flattened()[WIDEST - (width::<S, T>() - count) * size_of::<T>()..];
    // SAFETY: a set's vectors of several lanes are all of one size, which the mask has at least.
    unsafe {
        let mask = mask.as_ptr().cast::<S::u32s>().read_unaligned();
        transmute_copy(&simd.and_u32s(transmute_copy(&vector), mask))
    }
}

/// `y = alpha·sums + beta·y` in these rows, worked out in `W`.
#[inline(never)]
unsafe fn update<T: Wide, W: Wide>(
    vectors: Vectors,
    call: &Gemv<T>,
    sums: &[W],
    rows: Range<usize>,
) {
    let (y, [alpha, beta]) = (slice(call.y, rows), [call.alpha, call.beta].map(resized::<T, W>));
    let (first, inc) = (y.ptr(), y.inc());
    vectors.with_fma(
        #[inline(always)]
        move || {
            // The compiler makes a vectorized copy of this loop for an increment of 1.
            for (i, &sum) in sums.iter().enumerate() {
                // SAFETY: `y` has an element for each sum.
                unsafe {
                    let y = first.offset(i as isize * inc);
                    let old = if beta.is_zero() { beta } else { beta * resized::<T, W>(*y) };
                    *y = resized(alpha * sum + old);
                }
            }
        },
    )
}
