//! Scaling by powers of two. It is exact, and working on exponents cannot overflow.

use crate::lapack::{RangeScan, check_finite};
use crate::memory::Buffer;
use crate::{MatMut, MatRef, Matrix, Queue, Result, Scalar, elementwise};
use mathmux_api::calls::{Ldexp, Logb};
use mathmux_api::factors::logb;
use mathmux_api::{Input, Part, memory};
use num_traits::Float;

/// The exponent of two of a row's or a column's size, unless that is zero.
pub type Size = Option<i32>;

/// The exponent of the largest finite number of a type.
pub fn max_exponent<T: Scalar>() -> i32 {
    T::Real::max_value().into().log2().round() as i32 - 1
}

/// Whether numbers of this size can be multiplied, divided and summed with no thought of the range.
pub fn is_moderate<T: Scalar>(exponent: i32) -> bool {
    exponent.abs() <= max_exponent::<T>() / 4
}

/// The smallest and the largest size that is not zero, or zeros if there is none.
pub fn extremes(sizes: &[Size]) -> (i32, i32) {
    let known = || sizes.iter().flatten().copied();
    (known().min().unwrap_or(0), known().max().unwrap_or(0))
}

/// The powers of two between the smallest and the largest size that is not zero.
pub fn spread(sizes: &[Size]) -> i32 {
    let (smallest, largest) = extremes(sizes);
    largest - smallest
}

/// A diagonal matrix of powers of two.
#[derive(Clone, Debug)]
pub enum Powers {
    /// One exponent for all.
    Uniform(i32),
    /// An exponent for each row or column.
    Each(Vec<i32>),
}

impl Powers {
    pub const IDENTITY: Powers = Powers::Uniform(0);

    /// An exponent that takes every finite number to zero.
    pub const VANISHING: i32 = -10_000;

    pub fn of(exponents: impl ExactSizeIterator<Item = i32>) -> Result<Powers> {
        memory::collect(exponents).map(Powers::Each)
    }

    /// What brings each of these sizes to 1. If their [`spread`] is within `tolerance`, they share one
    /// power, which is 1 if they are moderate.
    pub fn equalizing<T: Scalar>(sizes: &[Size], tolerance: i32) -> Result<Powers> {
        let (smallest, largest) = extremes(sizes);
        match largest - smallest <= tolerance {
            true => Ok(Powers::moderating::<T>(largest)),
            false => Powers::of(sizes.iter().map(|size| -size.unwrap_or(largest))),
        }
    }

    /// What brings this size to 1, unless it is moderate.
    pub fn moderating<T: Scalar>(size: i32) -> Powers {
        Powers::Uniform(if is_moderate::<T>(size) { 0 } else { -size })
    }

    pub fn is_identity(&self) -> bool {
        matches!(self, Powers::Uniform(0))
    }

    pub fn exponent(&self, index: usize) -> i32 {
        match self {
            Powers::Uniform(exponent) => *exponent,
            Powers::Each(exponents) => exponents[index],
        }
    }

    /// The powers of two between the smallest and the largest.
    pub fn spread(&self) -> i32 {
        let exponents = self.exponents().iter();
        exponents.clone().max().zip(exponents.min()).map_or(0, |(most, least)| most - least)
    }

    pub fn inverse(&self) -> Result<Powers> {
        Powers::IDENTITY.over(self)
    }

    pub fn times(&self, other: &Powers) -> Result<Powers> {
        self.combined(other, |own, other| own + other)
    }

    pub fn over(&self, other: &Powers) -> Result<Powers> {
        self.combined(other, |own, other| own - other)
    }

    fn combined(&self, other: &Powers, join: fn(i32, i32) -> i32) -> Result<Powers> {
        match (self, other) {
            (Powers::Uniform(own), Powers::Uniform(other)) => {
                Ok(Powers::Uniform(join(*own, *other)))
            }
            (Powers::Each(either), _) | (_, Powers::Each(either)) => {
                Powers::of((0..either.len()).map(|i| join(self.exponent(i), other.exponent(i))))
            }
        }
    }

    fn exponents(&self) -> &[i32] {
        match self {
            Powers::Uniform(exponent) => std::slice::from_ref(exponent),
            Powers::Each(exponents) => exponents,
        }
    }

    /// The exponents along axis 0 or 1 of a matrix of this shape, repeated along the other.
    fn along(&self, axis: usize, shape: [usize; 3]) -> Result<Input<'_, i32>> {
        Input::from_slice(self.exponents()).swapped(0, axis).broadcast(shape)
    }
}

/// `a = rows·a·cols`
pub fn scale<'a, T: Scalar>(
    q: &Queue,
    rows: &Powers,
    a: impl Into<MatMut<'a, T>>,
    cols: &Powers,
) -> Result<()> {
    scale_part(q, Part::All, rows, a.into(), cols)
}

/// [`scale`] on a part of `a`.
pub fn scale_part<T: Scalar>(
    q: &Queue,
    part: Part,
    rows: &Powers,
    a: MatMut<'_, T>,
    cols: &Powers,
) -> Result<()> {
    let y = q.accept("a", a.output())?;
    if y.is_empty() || rows.is_identity() && cols.is_identity() {
        return Ok(());
    }
    q.run(Ldexp { part, rows: rows.along(0, y.shape)?, cols: cols.along(1, y.shape)?, y })
}

/// `rows·a·cols` as a new matrix.
pub fn scaled_copy<T: Scalar>(
    q: &Queue,
    rows: &Powers,
    a: MatRef<'_, T>,
    cols: &Powers,
) -> Result<Matrix<T>> {
    let mut copy = super::copy_of(q, "a", a)?;
    scale(q, rows, &mut copy, cols).map(|()| copy)
}

/// The magnitude of the largest part in each column, or NaN for one that is not finite.
fn column_maxima<T: Scalar>(q: &Queue, a: MatRef<'_, T>) -> Result<Vec<f64>> {
    let columns = q.accept("a", a.input())?.swapped(1, 2);
    match columns.is_empty() {
        true => memory::filled(a.cols(), 0.0),
        false => memory::collect(RangeScan::of(q, Part::All, columns)?.largest(q)?),
    }
}

/// The size of the largest element in each column of a matrix that has to be finite.
pub fn finite_peaks<T: Scalar>(q: &Queue, name: &str, a: MatRef<'_, T>) -> Result<Vec<Size>> {
    let maxima = column_maxima(q, a)?;
    if maxima.iter().any(|largest| largest.is_nan()) {
        check_finite(q, name, Part::All, a)?;
    }
    memory::collect(maxima.into_iter().map(|largest| logb(largest.into())))
}

/// The size of the largest element in each column of `rows·a`, which need not be within the range.
/// That of a column that is not finite means nothing.
pub fn peaks<T: Scalar>(q: &Queue, rows: &Powers, a: MatRef<'_, T>) -> Result<Vec<Size>> {
    let x = q.accept("a", a.input())?;
    if x.is_empty() || rows.is_identity() && !x.prefers_transpose() {
        return memory::collect(
            column_maxima(q, a)?.into_iter().map(|largest| logb(largest.into())),
        );
    }
    // The exponents are laid out as the elements are, so that both are taken in order.
    let by_rows = x.prefers_transpose();
    let mut exponents = Buffer::new(q, x.t_if(by_rows).shape)?;
    q.run(Logb { x, shifts: rows.along(0, x.shape)?, y: exponents.output().t_if(by_rows) })?;
    let mut largest = memory::filled(a.cols(), 0.0)?;
    let exponents = MatRef::new(exponents.input().t_if(by_rows));
    elementwise::largest_into(q, exponents, MatMut::row_major(&mut largest, 1, a.cols())?)?;
    memory::collect(largest.into_iter().map(|size| size.is_finite().then_some(size as i32)))
}

/// The size of the 2-norm of each column of a matrix that has to be finite.
pub fn column_norms<T: Scalar>(q: &Queue, name: &str, a: MatRef<'_, T>) -> Result<Vec<Size>> {
    let peaks = finite_peaks(q, name, a)?;
    let mut squares = memory::filled(a.cols(), T::Real::default())?;
    let sums = MatMut::row_major(&mut squares, 1, a.cols())?;
    let mut cols = Powers::IDENTITY;
    if peaks.iter().flatten().all(|&peak| is_moderate::<T>(peak)) {
        elementwise::sum_of_squares_into(q, a, sums)?;
    } else {
        cols = Powers::equalizing::<T>(&peaks, 0)?;
        elementwise::sum_of_squares_into(q, &scaled_copy(q, &Powers::IDENTITY, a, &cols)?, sums)?;
    }
    let size = |(j, square): (usize, T::Real)| {
        logb(square.into().sqrt().into()).map(|size| size - cols.exponent(j))
    };
    memory::collect(squares.into_iter().enumerate().map(size))
}

/// Scales a matrix that has to be finite by one power of two, if its size is not moderate.
pub fn bring_into_range<T: Scalar>(name: &str, a: &mut Matrix<T>) -> Result<()> {
    let q = a.queue().clone();
    let (_, largest) = extremes(&finite_peaks(&q, name, (&*a).into())?);
    scale(&q, &Powers::IDENTITY, a, &Powers::moderating::<T>(largest))
}

/// What gives right-hand sides with these [`peaks`] the room that a solve needs. It shrinks them no
/// more than it must, because their small elements would underflow.
pub fn fitting<T: Scalar>(peaks: &[Size]) -> Result<Powers> {
    /// For sums of many terms, beside the growth by the condition number.
    const MARGIN: i32 = 16;
    let ceiling = max_exponent::<T>() + T::Real::epsilon().into().log2() as i32 - MARGIN;
    let shift = |peak: &Size| match peak.unwrap_or(0) {
        peak if peak > ceiling => ceiling - peak,
        peak if peak > 0 || is_moderate::<T>(peak) => 0,
        peak => -peak,
    };
    match peaks.iter().all(|peak| shift(peak) == 0) {
        true => Ok(Powers::IDENTITY),
        false => Powers::of(peaks.iter().map(shift)),
    }
}
