//! Choosing the powers of two that take the units out of a square matrix.

use super::diagonal_of;
use super::powers::{self, Powers, Size, is_moderate, peaks, spread};
use crate::lapack::check_finite;
use crate::{MatRef, Matrix, Queue, Result, Scalar};
use mathmux_api::calls::AbsSums;
use mathmux_api::factors::{logb, widen};
use mathmux_api::{Output, Part, memory};

/// Rows or columns within this many powers of two of each other are left alone, much as in LAPACK.
pub const TOLERANCE: i32 = 4;

/// The scaled matrix is `rows·A·cols`.
#[derive(Clone, Debug)]
pub struct Scaling {
    pub rows: Powers,
    pub cols: Powers,
}

impl Scaling {
    pub const NONE: Scaling = Scaling { rows: Powers::IDENTITY, cols: Powers::IDENTITY };

    pub fn is_none(&self) -> bool {
        self.rows.is_identity() && self.cols.is_identity()
    }

    /// These rows, and the columns that then have their largest elements near 1.
    pub fn with_rows<T: Scalar>(q: &Queue, rows: Powers, a: MatRef<'_, T>) -> Result<Scaling> {
        Ok(Scaling { cols: Powers::equalizing::<T>(&peaks(q, &rows, a)?, TOLERANCE)?, rows })
    }

    /// What brings the largest element of each row and each column near 1.
    ///
    /// Many scalings do that to a sparse matrix, and they lead to different pivots. Of three usual ones,
    /// this takes the one that leaves the largest determinant.
    fn of<T: Scalar>(q: &Queue, a: MatRef<'_, T>) -> Result<Scaling> {
        let of_rows = peaks(q, &Powers::IDENTITY, a.t())?;
        let of_cols = peaks(q, &Powers::IDENTITY, a)?;
        let cols = Powers::equalizing::<T>(&of_cols, TOLERANCE)?;
        if spread(&of_rows).max(spread(&of_cols)) <= TOLERANCE {
            return Ok(Scaling { rows: Powers::IDENTITY, cols });
        }
        let after_cols = Powers::equalizing::<T>(&peaks(q, &cols, a.t())?, TOLERANCE)?;
        let symmetric = symmetric_scaling(&diagonal_of(q, a)?)?;
        let before_cols = Powers::equalizing::<T>(&of_rows, TOLERANCE)?;
        let (mut best, mut best_gain) = (Scaling::NONE, i64::MIN);
        for rows in [after_cols, symmetric, before_cols] {
            let sizes = if rows.is_identity() { of_cols.clone() } else { peaks(q, &rows, a)? };
            let exponents =
                sizes.iter().enumerate().map(|(i, size)| rows.exponent(i) - size.unwrap_or(0));
            let gain = exponents.map(i64::from).sum();
            if gain > best_gain {
                (best, best_gain) =
                    (Scaling { cols: Powers::equalizing::<T>(&sizes, TOLERANCE)?, rows }, gain);
            }
        }
        Ok(best)
    }

    /// The scaled matrix.
    pub fn applied<T: Scalar>(&self, q: &Queue, a: MatRef<'_, T>) -> Result<Matrix<T>> {
        powers::scaled_copy(q, &self.rows, a, &self.cols)
    }

    /// The powers of two by which the units differ.
    pub fn spread(&self) -> i32 {
        self.rows.spread() + self.cols.spread()
    }
}

/// Whether the rows or the columns of a square matrix differ by more than so many powers of two.
pub fn has_units<T: Scalar>(q: &Queue, a: MatRef<'_, T>, tolerance: i32) -> Result<bool> {
    let differ = |a| Ok(spread(&peaks(q, &Powers::IDENTITY, a)?) > tolerance);
    Ok(differ(a)? || differ(a.t())?)
}

/// Scales a square matrix, which has to be finite, as far as it needs that. Gives its new 1-norm too.
pub fn equilibrate<T: Scalar>(a: &mut Matrix<T>) -> Result<(Scaling, f64)> {
    let q = a.queue().clone();
    // One pass shows that most matrices need nothing.
    let sums = Sums::of(a)?;
    if sums.are_even()? {
        return Ok((Scaling::NONE, sums.one_norm()));
    }
    if !sums.0.iter().all(|&sum| sum.into().is_finite()) {
        check_finite(&q, "a", Part::All, (&*a).into())?;
    }
    let scaling = Scaling::of(&q, (&*a).into())?;
    if scaling.is_none() {
        return Ok((scaling, sums.one_norm()));
    }
    powers::scale(&q, &scaling.rows, &mut *a, &scaling.cols)?;
    Ok((scaling, Sums::of(a)?.one_norm()))
}

/// The `D` for which `D·A·D` has a diagonal near 1, unless that is even and moderate already.
pub fn symmetric_scaling<T: Scalar>(diagonal: &[T]) -> Result<Powers> {
    let sizes = memory::collect(diagonal.iter().map(|value| logb(widen(*value))))?;
    let (smallest, largest) = powers::extremes(&sizes);
    match largest - smallest <= 2 * TOLERANCE && is_moderate::<T>(largest) {
        true => Ok(Powers::IDENTITY),
        false => Powers::of(sizes.iter().map(|size| -size.unwrap_or(0).div_euclid(2))),
    }
}

/// The sums of the moduli of each row of a square matrix, and then of each column.
pub struct Sums<T: Scalar>(Vec<T::Real>);

impl<T: Scalar> Sums<T> {
    pub fn of(a: &Matrix<T>) -> Result<Self> {
        let n = a.rows();
        assert_eq!(n, a.cols());
        let mut all = memory::filled(2 * n, T::Real::default())?;
        let sums = Output::from_slice(&mut all).reshaped([n, 2, 1]).write_only();
        a.queue().run(AbsSums { a: a.input(), sums })?;
        Ok(Sums(all))
    }

    fn sides(&self) -> [&[T::Real]; 2] {
        self.0.split_at(self.0.len() / 2).into()
    }

    /// Whether all are moderate, and each side's are within the tolerance.
    fn are_even(&self) -> Result<bool> {
        let mut are_even = true;
        for sums in self.sides() {
            let sizes: Vec<Size> =
                memory::collect(sums.iter().map(|&sum| logb(sum.into().into())))?;
            are_even &= spread(&sizes) <= TOLERANCE
                && sizes.iter().all(|size| size.is_some_and(is_moderate::<T>));
        }
        Ok(are_even)
    }

    pub fn one_norm(&self) -> f64 {
        self.sides()[1].iter().fold(0.0, |most, &sum| most.max(sum.into()))
    }

    /// The 1-norm of the Hermitian matrix of which this is a triangle, with this diagonal.
    pub fn hermitian_norm(&self, diagonal: impl Iterator<Item = f64>) -> f64 {
        let [rows, cols] = self.sides();
        let whole = rows.iter().zip(cols).map(|(&row, &col)| (row + col).into());
        whole.zip(diagonal).fold(0.0, |most, (sum, shared): (f64, f64)| most.max(sum - shared))
    }
}
