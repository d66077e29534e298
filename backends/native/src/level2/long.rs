//! Level 2 on long rows in single precision.
//!
//! Adding one column after another to an `f32` rounds at each step, and stalls at 2²⁴ terms. Here
//! the rows are taken a strip at a time, and their sums are kept in double precision.
//!
//! All functions trust their operands as the calls that they serve do.

use super::divide;
use crate::arch::vectorized;
use crate::each::{is_single, resized};
use crate::level1::{inner_product, scaled};
use crate::storage::{Columns, slice};
use mathmux_api::{Diag, RawOperand, Scalar, Uplo, c64};
use std::ops::Range;

/// The rows of a strip. Shorter runs of a column would leave the prefetcher behind.
const STRIP: usize = 4096;
/// The most terms of a sum that stays in single precision.
pub(super) const LONGEST_PLAIN: usize = 4096;

/// Whether the functions here should serve. It is constant for double precision.
#[inline(always)]
pub(super) fn has_long_rows<T: Scalar>(a: Columns<T>) -> bool {
    is_single::<T>() && a.longest_row() > LONGEST_PLAIN
}

/// The sums of some neighbouring rows.
struct Strip {
    rows: Range<usize>,
    /// One for each row, or for a complex type its two parts side by side.
    sums: [f64; 2 * STRIP],
}

impl Strip {
    /// The rows from `first` on, of `len` in all.
    fn new(first: usize, len: usize) -> Strip {
        Strip { rows: first..len.min(first + STRIP), sums: [0.0; 2 * STRIP] }
    }

    /// Those of `rows` that lie in the strip.
    #[inline(always)]
    fn clip(&self, rows: Range<usize>) -> Range<usize> {
        let inside = |i: usize| i.clamp(self.rows.start, self.rows.end);
        inside(rows.start)..inside(rows.end)
    }

    /// Adds these rows of the `N` columns from `j` on, each times its element of `x`, as far as the
    /// rows lie in the strip.
    ///
    /// # Safety
    /// Both are readable, and each of the columns stores those rows.
    #[inline(always)]
    unsafe fn add<T: Scalar, const N: usize>(
        &mut self,
        (a, x): (Columns<T>, RawOperand<T>),
        rows: Range<usize>,
        j: usize,
    ) {
        let (rows, parts) = (self.clip(rows), T::TYPE.parts());
        let sums = &mut self.sums[parts * (rows.start - self.rows.start)..][..parts * rows.len()];
        let terms: [(c64, *mut T); N] = std::array::from_fn(|k| {
            // SAFETY: `x` has an element for each column.
            (resized(unsafe { *x.at(j + k, 0) }), a.part(rows.clone(), j + k).ptr())
        });
        // SAFETY: there is a sum for each of the rows, which are stored. The contiguous case stands
        // apart so that the compiler vectorizes it.
        unsafe {
            match a.part(rows, j).inc() {
                1 => add_columns(sums, terms, 1),
                step => add_columns(sums, terms, step),
            }
        }
    }

    /// `start + factor·` the sum of row `i`, rounded once.
    #[inline(always)]
    fn added_to<T: Scalar>(&self, start: T, factor: T, i: usize) -> T {
        let at = T::TYPE.parts() * (i - self.rows.start);
        let sum =
            c64::new(self.sums[at], if T::TYPE.is_complex() { self.sums[at + 1] } else { 0.0 });
        resized(resized::<T, c64>(start) + resized::<T, c64>(factor) * sum)
    }
}

/// Adds columns, each times its factor, to sums that are laid out as a [`Strip`]'s.
///
/// # Safety
/// Each column has a readable element for each sum, `step` apart.
#[inline(always)]
unsafe fn add_columns<T: Scalar, const N: usize>(
    sums: &mut [f64],
    terms: [(c64, *mut T); N],
    step: isize,
) {
    let parts = T::TYPE.parts();
    for (i, sum) in sums.chunks_exact_mut(parts).enumerate() {
        for &(factor, column) in &terms {
            // SAFETY: this is the column's element for this sum.
            let term: c64 = resized(unsafe { *column.offset(i as isize * step) });
            if T::TYPE.is_complex() {
                sum[0] += (factor * term).re;
                sum[1] += (factor * term).im;
            } else {
                sum[0] += factor.re * term.re;
            }
        }
    }
}

/// `y += alpha·a·x`
#[inline(never)]
pub(super) unsafe fn general<T: Scalar>(
    alpha: T,
    a: Columns<T>,
    x: RawOperand<T>,
    y: RawOperand<T>,
) {
    for first in (0..y.rows()).step_by(STRIP) {
        let mut strip = Strip::new(first, y.rows());
        // SAFETY: the operands are valid, and only stored rows are read.
        unsafe {
            let Range { start: mut j, end } = a.reaching(&strip.rows);
            vectorized!(while j < end {
                // Four columns at once take a quarter of the trips to the sums.
                let rows = strip.clip(a.stored(j));
                if j + 4 <= end && rows == strip.clip(a.stored(j + 3)) {
                    strip.add::<T, 4>((a, x), rows, j);
                    j += 4;
                } else {
                    strip.add::<T, 1>((a, x), rows, j);
                    j += 1;
                }
            });
            strip.rows.clone().for_each(|i| *y.at(i, 0) = strip.added_to(*y.at(i, 0), alpha, i));
        }
    }
}

/// `y += alpha·a·x` for a Hermitian `a`. The mirrored half adds one term for each strip to `y`.
#[inline(never)]
pub(super) unsafe fn hermitian<T: Scalar>(
    alpha: T,
    a: Columns<T>,
    x: RawOperand<T>,
    y: RawOperand<T>,
) {
    for first in (0..a.cols).step_by(STRIP) {
        let mut strip = Strip::new(first, a.cols);
        // SAFETY: the operands are valid, and only stored rows are read.
        unsafe {
            vectorized!(for j in a.reaching(&strip.rows) {
                let rows = strip.clip(a.off_diagonal(j));
                strip.add::<T, 1>((a, x), rows.clone(), j);
                let column = a.part(rows.clone(), j).conjugate();
                *y.at(j, 0) += alpha * inner_product(column, slice(x, rows));
            });
            for i in strip.rows.clone() {
                let start = *y.at(i, 0) + alpha * scaled((*a.diagonal(i)).real(), *x.at(i, 0));
                *y.at(i, 0) = strip.added_to(start, alpha, i);
            }
        }
    }
}

/// `x = a·x`, or with `inverts`, `a⁻¹·x`.
#[inline(never)]
pub(super) unsafe fn triangular<T: Scalar>(
    inverts: bool,
    uplo: Uplo,
    diag: Diag,
    a: Columns<T>,
    x: RawOperand<T>,
) {
    // A solve runs from the corner that needs no other element, and a product towards it.
    let in_order = |range: Range<usize>| {
        let Range { start, end } = range;
        range.map(move |i| if (uplo == Uplo::Lower) == inverts { i } else { start + end - 1 - i })
    };
    for index in in_order(0..a.cols.div_ceil(STRIP)) {
        let mut strip = Strip::new(index * STRIP, a.cols);
        // SAFETY: the operands are valid, and only stored rows are read.
        unsafe {
            let diagonal = |i| if diag == Diag::Unit { T::one() } else { *a.diagonal(i) };
            vectorized!(for j in in_order(a.reaching(&strip.rows)) {
                if inverts && strip.rows.contains(&j) {
                    *x.at(j, 0) = divide(strip.added_to(*x.at(j, 0), -T::one(), j), diagonal(j));
                }
                strip.add::<T, 1>((a, x), a.off_diagonal(j), j);
            });
            if !inverts {
                for i in strip.rows.clone() {
                    *x.at(i, 0) = strip.added_to(diagonal(i) * *x.at(i, 0), T::one(), i);
                }
            }
        }
    }
}
