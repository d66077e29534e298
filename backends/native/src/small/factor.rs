//! Cholesky and LU, on packs. Each function trusts its grid to hold a matrix of that shape.

use super::pack::{Grid, MOST_LANES, Pack, Parts, in_blocks};
use super::steps;
use super::vectors::{Wide, WideReal};
use mathmux_api::Real;
use num_traits::{Float, One, Zero};
use pulp::Simd;
use std::hint::select_unpredictable;
use std::ops::Range;

/// Takes from these rows of column `j` their products with `partner`, over the columns before it.
#[inline(always)]
unsafe fn update<S: Simd, T: Wide>(
    a: Grid<S, T>,
    rows: Range<usize>,
    j: usize,
    partner: Grid<S, T>,
    conj: bool,
) {
    // SAFETY: the rows and the columns up to `j` lie within the matrix.
    unsafe {
        in_blocks!(rows, first, LEN => {
            let mut sums: [Pack<S, T>; LEN] = std::array::from_fn(|i| a.get(first + i, j));
            for k in 0..j {
                let factor = partner.get(k, j).conjugate_if(conj);
                for (i, sum) in sums.iter_mut().enumerate() {
                    *sum = sum.less_product(a.get(first + i, k), factor);
                }
            }
            for (i, sum) in sums.into_iter().enumerate() {
                a.set(first + i, j, sum);
            }
        })
    }
}

/// Whether `test` holds for the number in any lane.
#[inline(always)]
pub(super) fn any<S: Simd, T: Wide>(parts: Parts<S, T>, test: impl Fn(T::Real) -> bool) -> bool {
    let lanes = Pack::<S, T>::lanes(parts);
    lanes[..Pack::<S, T>::LANES].iter().fold(false, |any, &lane| any | test(lane))
}

/// Notes step `k` in the `info` of each lane that `fails` there and has not failed before.
#[cold]
#[inline(never)]
unsafe fn report<R: Copy>(lanes: &[R], k: usize, info: *mut i32, fails: fn(R) -> bool) {
    for (lane, &value) in lanes.iter().enumerate() {
        // SAFETY: the caller has an `info` for each lane.
        let info = unsafe { &mut *info.add(lane) };
        if *info == 0 && fails(value) {
            *info = k as i32 + 1;
        }
    }
}

/// Factors the lower triangle, and sets each lane's `info`. `ORDER` is `n` or zero.
#[inline(always)]
pub(super) unsafe fn cholesky<S: Simd, T: Wide, const ORDER: usize>(
    a: Grid<S, T>,
    n: usize,
    info: *mut i32,
) {
    // SAFETY: `info` has an element for each lane, and each step is below the order.
    unsafe {
        info.write_bytes(0, Pack::<S, T>::LANES);
        steps!(ORDER, j in n => cholesky_step(a, n, j, info))
    }
}

#[inline(always)]
unsafe fn cholesky_step<S: Simd, T: Wide>(a: Grid<S, T>, n: usize, j: usize, info: *mut i32) {
    let (simd, one) = (a.simd, T::Real::all(a.simd, T::Real::one()));
    // SAFETY: `j` is below the order `n`, which bounds every index.
    unsafe {
        update(a, j..n, j, a.t(), true);
        let pivot = a.get(j, j).re;
        let root = T::Real::root(simd, pivot);
        // This division does not have to wait for the root, but it needs a pivot well within range.
        let mut inverse = T::Real::product(simd, root, T::Real::quotient(simd, one, pivot));
        let (least, most) = (T::Real::min_positive_value(), T::Real::min_positive_value().recip());
        if any::<S, T>(pivot, |pivot| !((pivot > least) & (pivot < most))) {
            let fails = |pivot: T::Real| !(pivot > T::Real::zero() && pivot.is_finite());
            report(&Pack::<S, T>::lanes(pivot)[..Pack::<S, T>::LANES], j, info, fails);
            inverse = T::Real::quotient(simd, one, root);
        }
        a.set(j, j, Pack::real(simd, root));
        for i in j + 1..n {
            a.set(i, j, a.get(i, j).scaled(inverse));
        }
    }
}

/// Crout's LU, which sets each lane's dense `pivots` and `info`. `ORDER` is both sides, or zero.
#[inline(always)]
pub(super) unsafe fn lu<S: Simd, T: Wide, const ORDER: usize>(
    a: Grid<S, T>,
    [m, n]: [usize; 2],
    pivots: *mut i32,
    info: *mut i32,
) {
    // SAFETY: `info` has an element for each lane, and each step is on the diagonal.
    unsafe {
        info.write_bytes(0, Pack::<S, T>::LANES);
        steps!(ORDER, k in m.min(n) => lu_step(a, [m, n], k, pivots, info))
    }
}

#[inline(always)]
unsafe fn lu_step<S: Simd, T: Wide>(
    a: Grid<S, T>,
    [m, n]: [usize; 2],
    k: usize,
    pivots: *mut i32,
    info: *mut i32,
) {
    let (simd, lanes, least) = (a.simd, Pack::<S, T>::LANES, T::Real::min_positive_value());
    let number = |value: T::Real| T::Real::all(simd, value);
    // SAFETY: step `k` is on the diagonal, and `m` and `n` bound every index.
    unsafe {
        update(a, k..m, k, a, false);
        let (mut pivot, largest, rows) = match const { Pack::<S, T>::LANES } {
            1 => pivot_alone(a, [m, n], k),
            _ => pivot_in_lanes(a, [m, n], k),
        };
        for (lane, row) in rows.into_iter().enumerate().take(lanes) {
            *pivots.add(lane * m.min(n) + k) = row as i32 + 1;
        }
        // A subnormal pivot is lifted first, and a zero leaves its column as it is.
        if any::<S, T>(largest, |magnitude| magnitude < least) {
            report(&Pack::<S, T>::lanes(largest)[..lanes], k, info, |magnitude| {
                magnitude.is_zero()
            });
            let (lift, one) = (pivot.lift(), Pack::splat(simd, T::one()));
            // A NaN is neither greater nor less, and stays.
            let unless_positive = one.if_greater([number(least), largest], pivot);
            pivot =
                pivot.scaled(lift).if_greater([largest, number(T::Real::zero())], unless_positive);
            for i in k + 1..m {
                a.set(i, k, a.get(i, k).scaled(lift));
            }
        }
        let inverse = pivot.reciprocal();
        for i in k + 1..m {
            a.set(i, k, a.get(i, k).times(inverse));
        }
        update(a.t(), k + 1..n, k, a.t(), false);
    }
}

/// A step's pivot, its magnitude, and its row in each lane.
type Pivot<S, T> = (Pack<S, T>, Parts<S, T>, [usize; MOST_LANES]);

/// Finds the pivot of one matrix, and exchanges its row with row `k`.
#[inline(always)]
unsafe fn pivot_alone<S: Simd, T: Wide>(
    a: Grid<S, T>,
    [m, n]: [usize; 2],
    k: usize,
) -> Pivot<S, T> {
    // SAFETY: step `k` is on the diagonal, and the pivot is one of the rows from there on.
    unsafe {
        // Magnitudes are ordered as their bits are, and integers are compared without a branch.
        let key = |i| Into::<f64>::into(Pack::<S, T>::lanes(a.get(i, k).magnitude())[0]).to_bits();
        let mut best = (k, key(k));
        for i in k + 1..m {
            best = select_unpredictable(key(i) > best.1, (i, key(i)), best);
        }
        let (row, pivot) = (best.0, a.get(best.0, k));
        for j in 0..if k + 1 < m { n } else { 0 } {
            let (upper, lower) = (a.get(k, j), a.get(row, j));
            a.set(row, j, upper);
            a.set(k, j, lower);
        }
        (pivot, pivot.magnitude(), [row; MOST_LANES])
    }
}

/// [`pivot_alone`] for a matrix in each lane.
#[inline(always)]
unsafe fn pivot_in_lanes<S: Simd, T: Wide>(
    a: Grid<S, T>,
    [m, n]: [usize; 2],
    k: usize,
) -> Pivot<S, T> {
    let (simd, lanes) = (a.simd, Pack::<S, T>::LANES);
    let number = |value: i32| T::Real::all(simd, Real::nearest(value.into()));
    // SAFETY: step `k` is on the diagonal, and `chosen` holds only rows of the matrix.
    unsafe {
        let (mut pivot, mut chosen) = (a.get(k, k), number(k as i32));
        let (mut largest, mut index) = (pivot.magnitude(), chosen);
        for i in k + 1..m {
            let compared = [a.get(i, k).magnitude(), largest];
            index = T::Real::sum(simd, index, number(1));
            chosen = T::Real::if_greater(simd, compared, [index, chosen]);
            pivot = a.get(i, k).if_greater(compared, pivot);
            largest = T::Real::if_greater(simd, compared, compared);
        }
        let mut rows = [0; MOST_LANES];
        for (row, lane) in rows.iter_mut().zip(Pack::<S, T>::lanes(chosen)).take(lanes) {
            *row = Into::<f64>::into(lane).to_int_unchecked::<i32>() as usize;
        }
        // Either all rows below or each lane's are visited, whichever are fewer.
        let is_by_rows = m - k - 1 <= lanes;
        for (visit, &row) in rows.iter().enumerate().take(lanes.min(m - k - 1)) {
            let i = if is_by_rows { k + 1 + visit } else { row };
            let wants = [
                number(1),
                T::Real::absolute(simd, T::Real::sum(simd, chosen, number(-(i as i32)))),
            ];
            chosen = T::Real::if_greater(simd, wants, [number(-1), chosen]);
            let exchange = T::Real::exchange_if_greater(simd, wants);
            for j in 0..n {
                let (upper, lower) = (a.get(k, j), a.get(i, j));
                let (re, im) = (exchange([upper.re, lower.re]), exchange([upper.im, lower.im]));
                a.set(k, j, Pack { simd, re: re[0], im: im[0] });
                a.set(i, j, Pack { simd, re: re[1], im: im[1] });
            }
        }
        (pivot, largest, rows)
    }
}
