//! Products and substitution, row by row. One thread sums a whole row, so the bits do not depend on the threads.

use crate::Pool;
use mathmux_api::calls::raw::SparseApply;
use mathmux_api::sparse::{Position, SparseOperator, SparsePlan};
use mathmux_api::{RawOperand, Result, Scalar, Uplo, with_indices};
use std::array::from_fn;
use std::ops::Range;
use std::sync::Arc;

/// The entries and rows that are worth a thread.
const GRAIN: usize = 1 << 15;

pub(super) struct Plan<T> {
    pub pool: Arc<Pool>,
    pub operator: SparseOperator<T>,
}

impl<T: Scalar> SparsePlan<T> for Plan<T> {
    unsafe fn run(&self, call: &SparseApply<T>) -> Result<()> {
        // SAFETY: the call suits the pattern, which is a triangle with its diagonal if it is to be inverted.
        with_indices!(self.operator.pattern(), |offsets, columns| unsafe {
            let matrix = Rows { offsets, columns, values: call.values };
            match self.operator.triangle() {
                None => matrix.multiply(&self.pool, call),
                Some(uplo) => matrix.substitute(&self.pool, uplo, call),
            }
        });
        Ok(())
    }
}

/// A valid pattern with its values. Its unsafe methods take operands of its sizes.
#[derive(Clone, Copy)]
struct Rows<'a, T, I> {
    offsets: &'a [I],
    columns: &'a [I],
    values: RawOperand<T>,
}

impl<T: Scalar, I: Position> Rows<'_, T, I> {
    /// The sums of these entries times each of `N` columns.
    #[inline(always)]
    unsafe fn sums<const N: usize>(self, entries: Range<usize>, x: [*const T; N]) -> [T; N] {
        /// A row of up to this many entries is summed in order.
        const SHORT: usize = 32;
        let mut sums = [T::zero(); N];
        // SAFETY: the entries are the pattern's, whose columns are in range.
        unsafe {
            if entries.len() > SHORT {
                return self.long_sums(entries, x);
            }
            entries.for_each(|entry| self.add(&mut sums, entry, x));
        }
        sums
    }

    #[inline(always)]
    unsafe fn add<const N: usize>(self, sums: &mut [T; N], entry: usize, x: [*const T; N]) {
        // SAFETY: as for `sums`.
        unsafe {
            let (value, column) =
                (*self.values.ptr().add(entry), self.columns.get_unchecked(entry).get());
            sums.iter_mut().zip(x).for_each(|(sum, x)| *sum += value * *x.add(column));
        }
    }

    /// Four sums at a time hide the latency of an addition, and halves keep the error of a very long row small.
    #[inline(never)]
    unsafe fn long_sums<const N: usize>(
        self,
        Range { start, end }: Range<usize>,
        x: [*const T; N],
    ) -> [T; N] {
        let (mut sums, whole) = ([[T::zero(); N]; 4], end - (end - start) % 4);
        // SAFETY: as for `sums`.
        unsafe {
            if end - start > 1024 {
                let middle = start.midpoint(end);
                (sums[0], sums[1]) =
                    (self.long_sums(start..middle, x), self.long_sums(middle..end, x));
            } else {
                for first in (start..whole).step_by(4) {
                    sums.iter_mut().zip(first..).for_each(|(sums, entry)| self.add(sums, entry, x));
                }
                (whole..end).for_each(|entry| self.add(&mut sums[0], entry, x));
            }
        }
        from_fn(|j| (sums[0][j] + sums[1][j]) + (sums[2][j] + sums[3][j]))
    }

    /// Some rows of `N` columns of the product, from column `first` on.
    unsafe fn multiply_rows<const N: usize>(
        self,
        rows: Range<usize>,
        first: usize,
        call: &SparseApply<T>,
    ) {
        let &SparseApply { alpha, beta, x, y, .. } = call;
        let x: [_; N] = from_fn(|j| x.at(0, first + j).cast_const());
        let y: [_; N] = from_fn(|j| y.at(0, first + j));
        let (reads_output, is_scaled) = (!beta.is_zero(), !alpha.is_one());
        for (i, bounds) in rows.clone().zip(self.offsets[rows.start..].windows(2)) {
            // SAFETY: this row is the pattern's, and this thread's alone in the output.
            unsafe {
                for (sum, y) in self.sums(bounds[0].get()..bounds[1].get(), x).into_iter().zip(y) {
                    let product = if is_scaled { alpha * sum } else { sum };
                    *y.add(i) = if reads_output { product + beta * *y.add(i) } else { product };
                }
            }
        }
    }

    unsafe fn multiply(self, pool: &Pool, call: &SparseApply<T>) {
        let (rows, cols) = (call.y.rows(), call.y.cols());
        // A row counts as one more than its entries. This is the first row from a place in that count on.
        let row_at = |work: usize| {
            let (mut low, mut high) = (0, rows);
            while low < high {
                let middle = low.midpoint(high);
                if self.offsets[middle].get() + middle < work {
                    low = middle + 1
                } else {
                    high = middle
                }
            }
            low
        };
        pool.split(self.columns.len() + rows, GRAIN / cols, |work| {
            let (rows, whole) = (row_at(work.start)..row_at(work.end), cols - cols % 4);
            // SAFETY: the threads get disjoint rows.
            unsafe {
                (0..whole).step_by(4).for_each(|j| self.multiply_rows::<4>(rows.clone(), j, call));
                (whole..cols).for_each(|j| self.multiply_rows::<1>(rows.clone(), j, call));
            }
        });
    }

    unsafe fn substitute(
        self,
        pool: &Pool,
        uplo: Uplo,
        &SparseApply { x, y, .. }: &SparseApply<T>,
    ) {
        pool.split(y.cols(), GRAIN / self.columns.len(), |columns| {
            for (x, y) in columns.map(|j| (x.at(0, j), y.at(0, j))) {
                // SAFETY: a row reads only the elements of this thread's column that earlier rows have written.
                let solve = |i: usize| unsafe {
                    let (start, end) = (self.offsets[i].get(), self.offsets[i + 1].get());
                    let (diagonal, others) = if uplo == Uplo::Lower {
                        (end - 1, start..end - 1)
                    } else {
                        (start, start + 1..end)
                    };
                    *y.add(i) = quotient(
                        *x.add(i) - self.sums(others, [y.cast_const()])[0],
                        *self.values.ptr().add(diagonal),
                    );
                };
                let rows = 0..self.offsets.len() - 1;
                if uplo == Uplo::Lower { rows.for_each(solve) } else { rows.rev().for_each(solve) }
            }
        });
    }
}

/// `x / y`, where a complex `y` is scaled first so that its square stays in range.
#[inline(always)]
fn quotient<T: Scalar>(x: T, y: T) -> T {
    use num_traits::Float;
    if !T::TYPE.is_complex() {
        return x / y;
    }
    let size = y.real().abs().max(y.imag().abs());
    let scaled = |z: T| T::from_parts(z.real() / size, z.imag() / size);
    scaled(x) / scaled(y)
}
