//! Bunch and Kaufman's factorization, a panel at a time.
//!
//! faer's has no form for complex symmetric matrices, and keeps its exchanges in another way.

use super::room;
use crate::each::conjugate_if;
use crate::level1::magnitude;
use crate::level3::multiply;
use crate::triangles::multiply_lower;
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Hetrf, Sytrf};
use mathmux_api::factors::{inverse_of_block, narrow, widen};
use mathmux_api::{Op, RawOperand, Result, Scalar, Uplo};
use mathmux_faer::Faer;
use std::ptr;

const PANEL: usize = 48;

pub(super) fn register<T: Scalar + Faer>(kernels: &mut Kernels) {
    // SAFETY: each call is valid.
    unsafe {
        kernels.try_add(|pool, &Sytrf::<T> { uplo, a, pivots, info }| {
            factor(pool, Op::Transpose, uplo, a, pivots, info)
        });
        kernels.try_add(|pool, &Hetrf::<T> { uplo, a, pivots, info }| {
            factor(pool, Op::Adjoint, uplo, a, pivots, info)
        });
    }
}

/// The lower triangle that is left to factor.
#[derive(Clone, Copy)]
struct Panel<'a, T> {
    pool: &'a Pool,
    mirror: Op,
    a: RawOperand<T>,
    /// The columns of `L·D` so far. The rest of `a` has yet to be updated by them.
    w: RawOperand<T>,
}

/// # Safety
/// The operands are a valid call's.
unsafe fn factor<T: Scalar + Faer>(
    pool: &Pool,
    mirror: Op,
    uplo: Uplo,
    a: RawOperand<T>,
    pivots: RawOperand<i32>,
    info: RawOperand<i32>,
) -> Result<()> {
    let n = a.rows();
    // The upper form is the lower one, counted from the other end.
    let a = if uplo == Uplo::Lower { a } else { a.map(|view| view.reversed(0).reversed(1)) };
    let number = |index: usize| if uplo == Uplo::Lower { index + 1 } else { n - index };
    let (_memory, [w]) = room([(n, n.min(PANEL) + 1)])?;
    let (mut top, mut zero) = (0, None);
    // SAFETY: every index lies within the operands or the room.
    unsafe {
        while top < n {
            let m = n - top;
            let panel =
                Panel { pool, mirror, a: a.block(top, top, m, m), w: w.block(0, 0, m, w.cols()) };
            let (mut k, mut exchanges) = (0, Vec::new());
            while k < m.min(PANEL) {
                let (width, other) = panel.choose(k);
                panel.exchange(k, k + width - 1, other);
                if width == 1 && (*panel.w.at(k, k)).is_zero() {
                    zero = zero.or(Some(top + k));
                }
                panel.eliminate(k, width);
                let pivot = number(top + other) as i32 * if width == 1 { 1 } else { -1 };
                (k..k + width).for_each(|i| *pivots.at(number(top + i) - 1, 0) = pivot);
                exchanges.push((k, k + width - 1, other));
                k += width;
            }
            if k < m {
                let (l, w) = (panel.a.block(k, 0, m - k, k), panel.w.block(k, 0, m - k, k));
                multiply_lower(
                    pool,
                    -T::one(),
                    l,
                    w.after(mirror),
                    T::one(),
                    panel.a.block(k, k, m - k, m - k),
                );
            }
            // In LAPACK's format, an exchange does not reach the columns before it.
            for (done, row, other) in exchanges.into_iter().rev() {
                (0..done).for_each(|j| ptr::swap(panel.a.at(row, j), panel.a.at(other, j)));
            }
            top += k;
        }
        *info.ptr() = zero.map_or(0, |index| number(index) as i32);
    }
    Ok(())
}

/// Each method is `unsafe` because it trusts that `k` columns are done, and that its indices are
/// within the panel.
impl<T: Scalar + Faer> Panel<'_, T> {
    fn mirrored(&self, value: T) -> T {
        conjugate_if(self.mirror == Op::Adjoint, value)
    }

    /// Puts the updated column `j`, from row `k` on, into column `to` of `w`.
    unsafe fn fetch(&self, k: usize, j: usize, to: usize) {
        let (Panel { pool, mirror, a, w }, m) = (*self, self.a.rows());
        // SAFETY: the indices lie within the panel.
        unsafe {
            (k..j).for_each(|i| *w.at(i, to) = self.mirrored(*a.at(j, i)));
            (j..m).for_each(|i| *w.at(i, to) = *a.at(i, j));
            if k > 0 {
                let row = w.block(j, 0, 1, k).after(mirror);
                multiply(
                    pool,
                    -T::one(),
                    a.block(k, 0, m - k, k),
                    row,
                    T::one(),
                    w.block(k, to, m - k, 1),
                );
            }
            if mirror == Op::Adjoint {
                *w.at(j, to) = T::from_real((*w.at(j, to)).real());
            }
        }
    }

    /// The order of the next pivot, and the row that its last one is exchanged with. Its columns
    /// are left in `w`.
    unsafe fn choose(&self, k: usize) -> (usize, usize) {
        /// (1 + √17) / 8, for which the elements grow least.
        const THRESHOLD: f64 = 0.6403882032022076;
        let (w, m) = (self.w, self.a.rows());
        // SAFETY: the indices lie within the panel.
        unsafe {
            let size = |i, j| -> f64 { magnitude(*w.at(i, j)).into() };
            let largest_beside = |diagonal: usize, j| {
                let others = (k..m).filter(|&i| i != diagonal).map(|i| (i, size(i, j)));
                others.fold((diagonal, 0.0), |best, next| if next.1 > best.1 { next } else { best })
            };
            self.fetch(k, k, k);
            let (diagonal, (row, in_column)) = (size(k, k), largest_beside(k, k));
            if row == k || diagonal >= THRESHOLD * in_column {
                return (1, k);
            }
            self.fetch(k, row, k + 1);
            let (_, in_row) = largest_beside(row, k + 1);
            if diagonal > 0.0 && diagonal >= THRESHOLD * in_column * (in_column / in_row) {
                (1, k)
            } else if size(row, k + 1) >= THRESHOLD * in_row {
                (k..m).for_each(|i| *w.at(i, k) = *w.at(i, k + 1));
                (1, row)
            } else {
                (2, row)
            }
        }
    }

    /// Exchanges `row` with a later one. The columns up to `row` are about to be overwritten.
    unsafe fn exchange(&self, k: usize, row: usize, other: usize) {
        let (a, w) = (self.a, self.w);
        // SAFETY: the indices lie within the panel.
        unsafe {
            *a.at(other, other) = *a.at(row, row);
            (row + 1..other).for_each(|j| *a.at(other, j) = self.mirrored(*a.at(j, row)));
            (other + 1..a.rows()).for_each(|i| *a.at(i, other) = *a.at(i, row));
            (0..k).for_each(|j| ptr::swap(a.at(row, j), a.at(other, j)));
            (0..=row).for_each(|j| ptr::swap(w.at(row, j), w.at(other, j)));
        }
    }

    /// Stores the pivot and its multipliers.
    unsafe fn eliminate(&self, k: usize, width: usize) {
        let (a, w) = (self.a, self.w);
        // SAFETY: the indices lie within the panel.
        unsafe {
            let first = *w.at(k, k);
            *a.at(k, k) = first;
            if width == 1 {
                let inverse = if first.is_zero() { T::zero() } else { narrow(widen(first).finv()) };
                return (k + 1..a.rows()).for_each(|i| *a.at(i, k) = *w.at(i, k) * inverse);
            }
            let (below, second) = (*w.at(k + 1, k), *w.at(k + 1, k + 1));
            (*a.at(k + 1, k), *a.at(k + 1, k + 1)) = (below, second);
            let [upper, lower] = inverse_of_block([[first, self.mirrored(below)], [below, second]]);
            for i in k + 2..a.rows() {
                let (x, y) = (*w.at(i, k), *w.at(i, k + 1));
                (*a.at(i, k), *a.at(i, k + 1)) =
                    (x * upper[0] + y * lower[0], x * upper[1] + y * lower[1]);
            }
        }
    }
}
