//! What one pass tells about a matrix. Every rank gets the same answer.

use crate::{DistMatrix, DistRef, Grid};
use mathmux::{Result, Scalar, Uplo};
use mathmux_api::factors::widen;
use mathmux_api::{error, memory};

/// The rows or the columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lines {
    Rows,
    Cols,
}

/// A zero for each of so many rows or columns.
pub fn zeros<V: Clone + Default>(grid: &Grid, len: usize) -> Result<Vec<V>> {
    grid.team().agree("lines", memory::filled(len, V::default()))
}

/// The absolute value, in double precision.
pub fn modulus<T: Scalar>(value: T) -> f64 {
    let value = widen(value);
    if value.im == 0.0 { value.re.abs() } else { value.norm() }
}

/// The larger of two numbers, or NaN if either is.
pub fn larger(a: f64, b: f64) -> f64 {
    if a < b || b.is_nan() { b } else { a }
}

/// The largest absolute value of a real or an imaginary part, which unlike a modulus cannot overflow.
pub fn peak<T: Scalar>(a: &DistMatrix<T>) -> f64 {
    peak_of(a.grid(), a.columns().map(|(_, column)| column))
}

/// The [`peak`] of the upper triangle of a square matrix.
pub fn upper_peak<T: Scalar>(a: &DistMatrix<T>) -> f64 {
    peak_of(
        a.grid(),
        a.columns().map(|(j, column)| &column[..a.layout.rows.local_len_of_first(j + 1)]),
    )
}

fn peak_of<'a, T: Scalar>(grid: &Grid, columns: impl Iterator<Item = &'a [T]>) -> f64 {
    // The bits of absolute values are in their order, with NaN last, and integers compare in vectors.
    let size = |value: &T| widen(*value).re.abs().to_bits().max(widen(*value).im.abs().to_bits());
    grid.team().largest(f64::from_bits(
        columns.filter_map(|column| column.iter().map(size).max()).max().unwrap_or(0),
    ))
}

/// The sum of the moduli of each row or column.
pub fn sums<T: Scalar>(a: &DistMatrix<T>, lines: Lines) -> Result<Vec<f64>> {
    let mut sums = zeros(a.grid(), if lines == Lines::Rows { a.rows() } else { a.cols() })?;
    match lines {
        Lines::Rows => a.for_each(|i, _, value| sums[i] += modulus(value)),
        Lines::Cols => a
            .columns()
            .for_each(|(j, column)| sums[j] = column.iter().map(|&value| modulus(value)).sum()),
    }
    // Not every MPI gives all ranks the same bits of a sum.
    a.grid().team().sum(&mut sums);
    a.grid().team().broadcast(0, &mut sums);
    Ok(sums)
}

/// The 1-norm of the upper triangle.
pub fn upper_norm<T: Scalar>(a: &DistMatrix<T>) -> Result<f64> {
    let mut sums = zeros(a.grid(), a.cols())?;
    a.for_each(|i, j, value| sums[j] += if i <= j { modulus(value) } else { 0.0 });
    a.grid().team().sum(&mut sums);
    Ok(a.grid().team().largest(sums.into_iter().fold(0.0, larger)))
}

/// A function of each element of the diagonal.
pub fn diagonal<T: Scalar>(a: &DistMatrix<T>, of: impl Fn(T) -> f64) -> Result<Vec<f64>> {
    diagonal_by_place(a, |_, _, value| of(value))
}

/// [`diagonal`] for a function that also takes the element's row and column in its rank's share.
pub fn diagonal_by_place<T: Scalar>(
    a: &DistMatrix<T>,
    of: impl Fn(usize, usize, T) -> f64,
) -> Result<Vec<f64>> {
    let mut values = zeros(a.grid(), a.rows().min(a.cols()))?;
    for (local_col, (j, column)) in a.columns().enumerate().filter(|&(_, (j, _))| j < a.rows()) {
        values[j] = a.layout.rows.local(j).map_or(0.0, |i| of(i, local_col, column[i]));
    }
    a.grid().team().sum(&mut values);
    Ok(values)
}

/// Fails at the first element that is NaN or infinite, going down the columns.
pub fn check_finite<T: Scalar>(name: &str, a: &DistMatrix<T>) -> Result<()> {
    if peak(a).is_finite() {
        return Ok(());
    }
    let (team, mut first) = (a.grid().team(), None);
    a.for_each(|i, j, value| first = first.or((!widen(value).is_finite()).then_some((i, j))));
    let col = team.least(first.map(|(_, j)| j));
    let row = team.least(first.filter(|&(_, j)| Some(j) == col).map(|(i, _)| i));
    Err(error::not_finite(name, row.unwrap_or_default(), col.unwrap_or_default()))
}

/// A copy that has passed [`check_finite`].
pub fn finite_copy<T: Scalar>(name: &str, a: DistRef<'_, T>) -> Result<DistMatrix<T>> {
    let copy = a.to_matrix()?;
    check_finite(name, &copy).map(|()| copy)
}

/// A copy of one triangle of a Hermitian matrix, with a real diagonal and zeros beyond it.
pub fn triangle_of<T: Scalar>(uplo: Uplo, a: DistRef<'_, T>) -> Result<DistMatrix<T>> {
    let mut copy = a.to_matrix()?;
    copy.update(|i, j, value| match i == j {
        true => T::from_real(value.real()),
        false if (i > j) == (uplo == Uplo::Lower) => value,
        false => T::zero(),
    });
    Ok(copy)
}

/// The lower triangle of the Hermitian matrix of which this is the `uplo` one.
pub fn into_lower<T: Scalar>(uplo: Uplo, triangle: DistMatrix<T>) -> Result<DistMatrix<T>> {
    if uplo == Uplo::Lower { Ok(triangle) } else { triangle.h().to_matrix() }
}
