//! Systems with a few diagonals, by LU with partial pivoting.

use crate::survey::shifted;
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::BandSolve;
use mathmux_api::factors::{BEYOND_ANY_SHIFT, logb, probe, widen};
use mathmux_api::{RawOperand, Real, Result, Scalar, for_types, memory};
use num_traits::{Float, Zero};
use std::ops::Range;

pub(crate) fn register(kernels: &mut Kernels) {
    for_types!(T in scalar => kernels.try_add(band_solve::<T>));
}

unsafe fn band_solve<T: Scalar>(pool: &Pool, call: &BandSolve<T>) -> Result<()> {
    /// The elements that are worth a thread.
    const GRAIN: usize = 1 << 14;
    let BandSolve { upper, a, b, rconds, places } = *call;
    pool.try_split(a.count(), GRAIN / (a.cols() * (a.rows() + b.cols())), &|systems| {
        let mut band = Band::<T>::new(a.cols(), a.rows() - 1 - upper, upper)?;
        let mut x = memory::filled(a.cols(), T::zero())?;
        for k in systems {
            let [a, b] = [a, b].map(|all| all.map(|view| view.narrowed(2, k, 1)));
            // SAFETY: the call is valid, and these are one system's operands, which are this task's own.
            unsafe {
                let (rcond, place) = match band.load(a) {
                    Err(place) => (T::Real::nan(), place),
                    Ok(()) => band.factor(&mut x),
                };
                for j in 0..if rcond > T::Real::zero() { b.cols() } else { 0 } {
                    x.iter_mut()
                        .enumerate()
                        .for_each(|(i, x)| *x = shifted(*b.at(i, j), band.shifts[0][i]));
                    band.substitute(&mut x);
                    x.iter()
                        .enumerate()
                        .for_each(|(i, &x)| *b.at(i, j) = shifted(x, band.shifts[1][i]));
                }
                (*rconds.ptr().add(k), *places.ptr().add(k)) = (rcond, place as i64);
            }
        }
        Ok(())
    })
}

/// The size by which pivots are chosen, as in LAPACK.
#[inline(always)]
fn size<T: Scalar>(x: T) -> T::Real {
    x.real().abs() + x.imag().abs()
}

/// A scaled band matrix with room for the fill of its factors, and then those.
struct Band<T> {
    n: usize,
    lower: usize,
    upper: usize,
    /// Once factored, the diagonal holds the pivots' reciprocals.
    elements: Vec<T>,
    /// The exponent of each of the given elements.
    exponents: Vec<i32>,
    swaps: Vec<u32>,
    /// Those of the rows and of the columns, and room for another pair.
    shifts: [Vec<i32>; 4],
}

impl<T: Scalar> Band<T> {
    fn new(n: usize, lower: usize, upper: usize) -> Result<Self> {
        let shifts = || memory::filled(n, 0);
        Ok(Band {
            n,
            lower,
            upper,
            elements: memory::filled(n.saturating_mul(2 * lower + upper + 1), T::zero())?,
            exponents: memory::filled(n * (lower + upper + 1), 0)?,
            swaps: memory::filled(n, 0)?,
            shifts: [shifts()?, shifts()?, shifts()?, shifts()?],
        })
    }

    /// Where element `(i, j)` is. A column's rows follow one another.
    #[inline(always)]
    fn at(&self, i: usize, j: usize) -> usize {
        self.lower + self.upper + i + j * (2 * self.lower + self.upper)
    }

    /// The lines from `before` ahead of one to `after` behind it.
    #[inline(always)]
    fn around(&self, line: usize, before: usize, after: usize) -> Range<usize> {
        line.saturating_sub(before)..self.n.min(line + after + 1)
    }

    /// Copies and scales a matrix, or gives the place of an element that is not finite.
    ///
    /// # Safety
    /// `a` is readable band storage of this shape.
    unsafe fn load(&mut self, a: RawOperand<T>) -> Result<(), usize> {
        let Band { n, lower, upper, .. } = *self;
        // SAFETY: it is only asked for elements within the band.
        let element = |i: usize, j: usize| unsafe { *a.at(upper + i - j, j) };
        let given = |i: usize, j: usize| upper + i + j * (lower + upper);
        for j in 0..n {
            for i in self.around(j, upper, lower) {
                let value = widen(element(i, j));
                if !value.is_finite() {
                    return Err(i + j * n);
                }
                self.exponents[given(i, j)] = logb(value).unwrap_or(-2 * BEYOND_ANY_SHIFT);
            }
        }
        let mut all = std::mem::take(&mut self.shifts);
        let [rows, cols, other_rows, other_cols] = &mut all;
        let of_row = |i: usize, cols: &dyn Fn(usize) -> i32| {
            let sizes = self.around(i, lower, upper).map(|j| self.exponents[given(i, j)] + cols(j));
            -sizes.fold(-BEYOND_ANY_SHIFT, i32::max)
        };
        let of_col = |j: usize, rows: &dyn Fn(usize) -> i32| {
            let sizes = self.around(j, upper, lower).map(|i| self.exponents[given(i, j)] + rows(i));
            -sizes.fold(-BEYOND_ANY_SHIFT, i32::max)
        };
        (0..n).for_each(|line| {
            (rows[line], other_cols[line]) = (of_row(line, &|_| 0), of_col(line, &|_| 0))
        });
        (0..n).for_each(|line| {
            (cols[line], other_rows[line]) =
                (of_col(line, &|i| rows[i]), of_row(line, &|j| other_cols[j]))
        });
        let total =
            |pair: &[Vec<i32>]| pair.iter().flatten().map(|&shift| i64::from(shift)).sum::<i64>();
        if total(&all[2..]) > total(&all[..2]) {
            all.rotate_left(2);
        }
        self.elements.fill(T::zero());
        for j in 0..n {
            for i in self.around(j, upper, lower) {
                let at = self.at(i, j);
                self.elements[at] = shifted(element(i, j), all[0][i] + all[1][j]);
            }
        }
        self.shifts = all;
        Ok(())
    }

    /// Factors the matrix, and gives its reciprocal condition number and its smallest pivot.
    fn factor(&mut self, x: &mut [T]) -> (T::Real, usize) {
        let Band { n, lower, upper, .. } = *self;
        let row_sum = |i| {
            self.around(i, lower, upper)
                .fold(T::Real::zero(), |sum, j| sum + size(self.elements[self.at(i, j)]))
        };
        // Pivots that grow beyond the norm cost as many digits as a larger norm would.
        let mut norm = (0..n).map(row_sum).fold(T::Real::zero(), Float::max);
        let (mut smallest, mut reach) = ((T::Real::infinity(), 0), 0);
        for j in 0..n {
            let (diagonal, below) = (self.at(j, j), lower.min(n - 1 - j));
            let sizes =
                self.elements[diagonal..=diagonal + below].iter().map(|&x| size(x)).zip(0..);
            let (largest, down) = sizes
                .fold((T::Real::zero(), 0), |best, next| if next.0 > best.0 { next } else { best });
            if largest < T::Real::min_positive_value().sqrt() {
                return (T::Real::zero(), j);
            } else if largest < smallest.0 {
                smallest = (largest, j);
            }
            (norm, reach, self.swaps[j]) =
                (norm.max(largest), reach.max(j + down + upper).min(n - 1), down as u32);
            self.elements.swap(diagonal, diagonal + down);
            let inverse = T::one() / self.elements[diagonal];
            self.elements[diagonal] = inverse;
            self.elements[diagonal + 1..=diagonal + below].iter_mut().for_each(|x| *x *= inverse);
            for k in j + 1..=reach {
                let top = self.at(j, k);
                let (before, column) = self.elements.split_at_mut(top);
                column.swap(0, down);
                let (factor, multipliers) = (column[0], &before[diagonal + 1..]);
                column[1..=below].iter_mut().zip(multipliers).for_each(|(x, &l)| *x -= l * factor);
            }
        }
        // Two steps of inverse iteration, from a vector that no structure of the matrix favours.
        x.iter_mut()
            .enumerate()
            .for_each(|(i, x)| *x = T::from_real(Real::nearest(probe(i).into())));
        let mut growth = T::Real::zero();
        for _ in 0..2 {
            self.substitute(x);
            let largest = x.iter().map(|&x| size(x)).fold(T::Real::zero(), |most, size| {
                if size <= most || most.is_nan() { most } else { size }
            });
            if !largest.is_finite() {
                return (T::Real::zero(), smallest.1);
            }
            let scale = T::from_real(largest.recip());
            x.iter_mut().for_each(|x| *x *= scale);
            growth = growth.max(largest);
        }
        ((norm * growth).recip(), smallest.1)
    }

    fn substitute(&self, x: &mut [T]) {
        for (j, &down) in self.swaps.iter().enumerate() {
            x.swap(j, j + down as usize);
            let (known, multipliers) = (x[j], &self.elements[self.at(j, j) + 1..][..self.lower]);
            x[j + 1..].iter_mut().zip(multipliers).for_each(|(x, &l)| *x -= l * known);
        }
        for j in (0..self.n).rev() {
            let first = j.saturating_sub(self.lower + self.upper);
            let column = &self.elements[self.at(first, j)..=self.at(j, j)];
            let known = x[j] * column[j - first];
            x[j] = known;
            x[first..j].iter_mut().zip(column).for_each(|(x, &u)| *x -= u * known);
        }
    }
}
