//! The LU factorization.

use crate::arch::vectorized;
use crate::each::run;
use crate::level1::{add_multiple_inline, larger_part, magnitude};
use crate::level3::{multiply, solve};
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Getrf, Getrs};
use mathmux_api::{Diag, Op, RawOperand, Scalar, Uplo};
use mathmux_faer::Faer;
use num_traits::Float;
use std::ptr;

pub(super) fn register<T: Scalar + Faer>(kernels: &mut Kernels) {
    kernels.add(getrf::<T>);
    kernels.add(getrs::<T>);
}

// faer's own LU divides by a zero pivot, where LAPACK's format wants the column left as it is.
unsafe fn getrf<T: Scalar + Faer>(pool: &Pool, call: &Getrf<T>) {
    // SAFETY: the call is valid, and its pivots are dense.
    unsafe {
        let pivots = std::slice::from_raw_parts_mut(call.pivots.ptr(), call.pivots.rows());
        factor_lu(pool, call.a, pivots);
        let zero = (0..pivots.len()).find(|&i| (*call.a.at(i, i)).is_zero());
        *call.info.ptr() = zero.map_or(0, |index| index as i32 + 1);
    }
}

unsafe fn getrs<T: Scalar + Faer>(pool: &Pool, call: &Getrs<T>) {
    // SAFETY: the call is valid, and its pivots are dense and in range.
    unsafe {
        let pivots = std::slice::from_raw_parts(call.pivots.ptr(), call.pivots.rows());
        let Getrs { op, a, b, .. } = *call;
        if op == Op::None {
            swap_rows(pool, b, pivots);
            solve(pool, Uplo::Lower, Diag::Unit, a, b);
            return solve(pool, Uplo::Upper, Diag::NonUnit, a, b);
        }
        solve(pool, Uplo::Lower, Diag::NonUnit, a.after(op), b);
        solve(pool, Uplo::Upper, Diag::Unit, a.after(op), b);
        for j in 0..b.cols() {
            for (i, &pivot) in pivots.iter().enumerate().rev() {
                ptr::swap(b.at(i, j), b.at(pivot as usize - 1, j));
            }
        }
    }
}

/// Recursive LU with partial pivoting.
///
/// # Safety
/// `a` is a writable column-major host matrix, and `pivots` is as long as its diagonal.
unsafe fn factor_lu<T: Scalar + Faer>(pool: &Pool, a: RawOperand<T>, pivots: &mut [i32]) {
    const PANEL: usize = 8;
    let (m, n) = (a.rows(), a.cols());
    if n <= PANEL || m <= PANEL {
        // SAFETY: the caller vouches for both.
        return vectorized!(unsafe { eliminate(a, pivots) });
    }
    let h = (pivots.len() / 2).next_multiple_of(PANEL);
    let (first, rest) = pivots.split_at_mut(h);
    let (a11, a12) = (a.block(0, 0, h, h), a.block(0, h, h, n - h));
    let (a21, a22) = (a.block(h, 0, m - h, h), a.block(h, h, m - h, n - h));
    // SAFETY: the blocks of each step are disjoint parts of `a`.
    unsafe {
        factor_lu(pool, a.block(0, 0, m, h), first);
        swap_rows(pool, a.block(0, h, m, n - h), first);
        solve(pool, Uplo::Lower, Diag::Unit, a11, a12);
        multiply(pool, -T::one(), a21, a12, T::one(), a22);
        factor_lu(pool, a22, rest);
        swap_rows(pool, a21, rest);
    }
    for pivot in rest {
        *pivot += h as i32;
    }
}

/// LU by one column at a time.
///
/// # Safety
/// As for [`factor_lu`].
#[inline(always)]
unsafe fn eliminate<T: Scalar>(a: RawOperand<T>, pivots: &mut [i32]) {
    for (k, chosen) in pivots.iter_mut().enumerate() {
        let below = a.block(k + 1, 0, a.rows() - k - 1, a.cols());
        // SAFETY: every index lies within `a`.
        unsafe {
            // The bits of magnitudes are ordered as they are, and a NaN's lie above all.
            let rank = |i| Into::<f64>::into(magnitude(*a.at(i, k))).to_bits();
            let (mut row, mut best) = (k, rank(k));
            for i in k + 1..a.rows() {
                if rank(i) > best {
                    (row, best) = (i, rank(i));
                }
            }
            *chosen = row as i32 + 1;
            for j in 0..a.cols() {
                ptr::swap(a.at(k, j), a.at(row, j));
            }
            // Dividing by the larger part first keeps a complex inverse from overflowing.
            let size = larger_part(*a.at(k, k));
            let shrink = |x: T| T::from_parts(x.real() / size, x.imag() / size);
            let unit = T::one() / shrink(*a.at(k, k));
            let (column, len) = ([below.at(0, k)], below.rows());
            if size >= Float::min_positive_value() {
                let inverse = shrink(unit);
                run(column, [1], len, |[x]| *x *= inverse);
            } else if !(*a.at(k, k)).is_zero() {
                run(column, [1], len, |[x]| *x = shrink(*x) * unit);
            }
            // This follows a zero pivot too, so that a NaN in its row reaches the diagonal.
            for j in k + 1..a.cols() {
                add_multiple_inline(-*a.at(k, j), below.col(k), below.col(j));
            }
        }
    }
}

/// Exchanges row `i` with row `pivots[i] − 1`, in order.
///
/// # Safety
/// `a` is a writable host matrix that has all those rows.
unsafe fn swap_rows<T: Scalar>(pool: &Pool, a: RawOperand<T>, pivots: &[i32]) {
    pool.split(a.cols(), (1 << 16) / pivots.len(), |columns| {
        for j in columns {
            for (i, &pivot) in pivots.iter().enumerate() {
                // SAFETY: the rows exist, and each thread has its own columns.
                unsafe { ptr::swap(a.at(i, j), a.at(pivot as usize - 1, j)) }
            }
        }
    });
}
