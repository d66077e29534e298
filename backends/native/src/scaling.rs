//! The steps around LU in `linalg`'s batches. Each thread takes whole matrices.

use crate::arch::vectorized;
use crate::survey::{plain_modulus, shifted};
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Equilibrate, LuDeterminants, NormalizeColumns, OneNorms};
use mathmux_api::factors::{BEYOND_ANY_SHIFT, logb, times_power_of_two, widen};
use mathmux_api::{Element, RawOperand, Result, Scalar, c64, for_types, memory};
use num_traits::{Float, Zero};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::OnceLock;

pub(crate) fn register(kernels: &mut Kernels) {
    for_types!(T in scalar => {
        kernels.try_add(equilibrate::<T>);
        kernels.add(normalize_columns::<T>);
        kernels.add(one_norms::<T>);
        kernels.add(determinants::<T>);
    });
}

/// Shares so many matrices among the threads, when a step reads so many elements of each.
fn split(pool: &Pool, count: usize, elements: usize, part: impl Fn(Range<usize>) + Sync) {
    /// The elements that are worth a thread.
    const GRAIN: usize = 1 << 15;
    pool.split(count, GRAIN / elements, part)
}

/// The columns of matrix `k`.
///
/// # Safety
/// The batch is column-major and has that matrix, and nothing writes it while they are used.
#[inline(always)]
unsafe fn columns<T: Element>(a: &RawOperand<T>, k: usize) -> impl Iterator<Item = &[T]> + Clone {
    // SAFETY: a column's elements follow one another.
    (0..a.cols())
        .map(move |j| unsafe { std::slice::from_raw_parts(a.address([0, j, k]).cast(), a.rows()) })
}

/// The elements of matrix `k` of a dense input.
///
/// # Safety
/// As for [`columns`].
#[inline(always)]
unsafe fn elements<T: Element>(a: &RawOperand<T>, k: usize) -> &[T] {
    // SAFETY: a dense matrix has no gaps.
    unsafe { std::slice::from_raw_parts(a.address([0, 0, k]).cast(), a.rows() * a.cols()) }
}

/// The room for matrix `k` of a dense output.
///
/// # Safety
/// The batch has that matrix, and nothing else uses it for `'a`.
#[inline(always)]
unsafe fn room<'a, T: Element>(y: &RawOperand<T>, k: usize) -> &'a mut [MaybeUninit<T>] {
    // SAFETY: a dense matrix has no gaps.
    unsafe { std::slice::from_raw_parts_mut(y.address([0, 0, k]).cast(), y.rows() * y.cols()) }
}

/// For zero, infinity and NaN, it stays below every exponent whatever shift is added to it.
#[inline(always)]
fn exponent<T: Scalar>(x: T) -> i32 {
    logb(widen(x)).unwrap_or(-2 * BEYOND_ANY_SHIFT)
}

/// The shift of a line whose elements have these exponents.
#[inline(always)]
fn shift_of(exponents: impl Iterator<Item = i32>) -> i32 {
    -exponents.fold(-BEYOND_ANY_SHIFT, i32::max)
}

#[inline(always)]
fn one_norm<'a, T: Scalar>(columns: impl Iterator<Item = &'a [T]>) -> T::Real {
    let sum = |column: &[T]| column.iter().fold(T::Real::zero(), |sum, &x| sum + plain_modulus(x));
    columns
        .map(sum)
        .fold(Zero::zero(), |norm, sum| if sum > norm || sum.is_nan() { sum } else { norm })
}

unsafe fn one_norms<T: Scalar>(pool: &Pool, OneNorms { a, norms }: &OneNorms<T>) {
    split(pool, a.count(), a.rows() * a.cols(), |matrices| {
        for k in matrices {
            // SAFETY: the call is valid, and only this thread has matrix `k`.
            unsafe { room(norms, k)[0].write(one_norm(columns(a, k))) };
        }
    })
}

/// Finds both ways to scale a matrix of order `n` from its elements' exponents, and gives the better: the
/// shifts of the rows, and then those of the columns. `both` is room for two such lists.
#[inline(always)]
fn best_shifts<'a>(n: usize, exponents: &[i32], both: &'a mut [i32]) -> &'a [i32] {
    both.fill(BEYOND_ANY_SHIFT);
    let (rows_first, cols_first) = both.split_at_mut(2 * n);
    let ((rows, later_cols), (later_rows, cols)) =
        (rows_first.split_at_mut(n), cols_first.split_at_mut(n));
    for (column, col) in exponents.chunks_exact(n).zip(cols) {
        *col = shift_of(column.iter().copied());
        for ((&exponent, row), later_row) in column.iter().zip(&mut *rows).zip(&mut *later_rows) {
            (*row, *later_row) =
                (i32::min(*row, -exponent), i32::min(*later_row, -exponent - *col));
        }
    }
    for (column, col) in exponents.chunks_exact(n).zip(later_cols) {
        *col = shift_of(column.iter().zip(&*rows).map(|(exponent, row)| exponent + row));
    }
    let total = |shifts: &[i32]| shifts.iter().map(|&shift| i64::from(shift)).sum::<i64>();
    if total(cols_first) > total(rows_first) { cols_first } else { rows_first }
}

unsafe fn equilibrate<T: Scalar>(pool: &Pool, call: &Equilibrate<T>) -> Result<()> {
    let (n, failure) = (call.a.rows(), OnceLock::new());
    split(pool, call.a.count(), n * n, |matrices| match memory::filled(n * n + 4 * n, 0) {
        Ok(mut workspace) => vectorized!(for k in matrices {
            // SAFETY: the call is valid, and only this thread has matrix `k`.
            unsafe { equilibrate_one(call, k, &mut workspace) }
        }),
        Err(error) => _ = failure.set(error),
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// # Safety
/// The call is valid, and nothing else uses the outputs of matrix `k`.
#[inline(always)]
unsafe fn equilibrate_one<T: Scalar>(call: &Equilibrate<T>, k: usize, workspace: &mut [i32]) {
    let (Equilibrate { a, scaled, rows, cols, norms, places }, n) = (call, call.a.rows());
    let (exponents, both) = workspace.split_at_mut(n * n);
    // SAFETY: the caller vouches for the operands, and `scaled` is written before it is read.
    unsafe {
        for (column, exponents) in columns(a, k).zip(exponents.chunks_exact_mut(n)) {
            column.iter().zip(exponents).for_each(|(&x, found)| *found = exponent(x));
        }
        let (of_rows, of_cols) = best_shifts(n, exponents, both).split_at(n);
        for (list, shifts) in [(rows, of_rows), (cols, of_cols)] {
            room(list, k).iter_mut().zip(shifts).for_each(|(place, &shift)| _ = place.write(shift));
        }
        for ((x, y), &col) in columns(a, k).zip(room(scaled, k).chunks_exact_mut(n)).zip(of_cols) {
            shift_column(x, of_rows, col, y);
        }
        let norm = *room(norms, k)[0].write(one_norm(columns(scaled, k)));
        let is_lost = |&x: &T| !widen(x).is_finite();
        let place =
            if norm.is_finite() { None } else { elements(scaled, k).iter().position(is_lost) };
        room(places, k)[0].write(place.unwrap_or(0) as i64);
    }
}

/// `y = 2^rows·x·2^col`
#[inline(always)]
fn shift_column<T: Scalar>(x: &[T], rows: &[i32], col: i32, y: &mut [MaybeUninit<T>]) {
    for ((&x, row), y) in x.iter().zip(rows).zip(y) {
        y.write(shifted(x, row + col));
    }
}

unsafe fn normalize_columns<T: Scalar>(pool: &Pool, call: &NormalizeColumns<T>) {
    let NormalizeColumns { x, rows, y, sizes } = call;
    split(pool, x.count(), x.rows() * x.cols(), |matrices| {
        vectorized!(for k in matrices {
            // SAFETY: the call is valid, and only this thread has matrix `k`.
            let (x, rows, y, sizes) =
                unsafe { (columns(x, k), elements(rows, k), room(y, k), room(sizes, k)) };
            for ((x, y), size) in x.zip(y.chunks_exact_mut(rows.len())).zip(sizes) {
                let shift = shift_of(x.iter().zip(rows).map(|(&x, row)| exponent(x) + row));
                shift_column(x, rows, shift, y);
                size.write(-shift);
            }
        })
    })
}

unsafe fn determinants<T: Scalar>(pool: &Pool, call: &LuDeterminants<T>) {
    /// A product of so many numbers of about 1 stays within the range.
    const RUN: usize = 256;
    let LuDeterminants { lu, pivots, rows, cols, y } = call;
    let without_exponent = |value: c64, total: &mut i64| {
        let exponent = i64::from(logb(value).unwrap_or(0));
        *total += exponent;
        times_power_of_two(value, -exponent)
    };
    split(pool, lu.count(), lu.rows(), |matrices| {
        for k in matrices {
            // SAFETY: the call is valid, and only this thread has matrix `k`.
            let (lu, [pivots, rows, cols], y) = unsafe {
                (columns(lu, k), [pivots, rows, cols].map(|list| elements(list, k)), room(y, k))
            };
            let (mut product, mut exponent) = (c64::ONE, 0);
            for (i, column) in lu.enumerate() {
                let pivot = without_exponent(widen(column[i]), &mut exponent);
                product *= if pivots[i] as usize == i + 1 { pivot } else { -pivot };
                exponent -= i64::from(rows[i] + cols[i]);
                if (i + 1).is_multiple_of(RUN) {
                    product = without_exponent(product, &mut exponent);
                }
            }
            y[0].write(crate::each::resized(times_power_of_two(product, exponent)));
        }
    })
}
