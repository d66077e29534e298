//! Full, band and packed matrices, all seen as a run of stored elements in each column.

use mathmux_api::{RawOperand, Scalar, Uplo};
use std::ops::Range;

#[derive(Clone, Copy)]
enum Layout {
    Full,
    /// With the row of the storage that holds the diagonal.
    Band(usize),
    Packed(Uplo),
}

/// A matrix with this many stored diagonals below and above the main one.
#[derive(Clone, Copy)]
pub(crate) struct Columns<T> {
    data: RawOperand<T>,
    layout: Layout,
    rows: usize,
    pub cols: usize,
    lower: usize,
    upper: usize,
}

fn reach(uplo: Uplo, diagonals: usize) -> (usize, usize) {
    if uplo == Uplo::Lower { (diagonals, 0) } else { (0, diagonals) }
}

impl<T: Scalar> Columns<T> {
    pub fn full(a: RawOperand<T>) -> Self {
        Columns {
            data: a,
            layout: Layout::Full,
            rows: a.rows(),
            cols: a.cols(),
            lower: a.rows(),
            upper: a.cols(),
        }
    }

    pub fn band(a: RawOperand<T>, rows: usize, lower: usize, upper: usize) -> Self {
        Columns { data: a, layout: Layout::Band(upper), rows, cols: a.cols(), lower, upper }
    }

    /// One triangle of an `n × n` matrix in full storage.
    pub fn triangle(uplo: Uplo, n: usize, a: RawOperand<T>) -> Self {
        let (lower, upper) = reach(uplo, n);
        Columns { lower, upper, ..Columns::full(a) }
    }

    /// One triangle in band storage.
    pub fn band_triangle(uplo: Uplo, n: usize, a: RawOperand<T>) -> Self {
        let (lower, upper) = reach(uplo, a.rows() - 1);
        Columns::band(a, n, lower, upper)
    }

    /// One triangle in packed storage.
    pub fn packed(uplo: Uplo, n: usize, a: RawOperand<T>) -> Self {
        Columns { layout: Layout::Packed(uplo), rows: n, cols: n, ..Columns::triangle(uplo, n, a) }
    }

    /// The rows of column `j` that are stored.
    #[inline(always)]
    pub fn stored(&self, j: usize) -> Range<usize> {
        j.saturating_sub(self.upper).min(self.rows)..self.rows.min(j + self.lower + 1)
    }

    /// The columns that have a stored element in some of these rows.
    pub fn reaching(&self, rows: &Range<usize>) -> Range<usize> {
        rows.start.saturating_sub(self.lower).min(self.cols)..self.cols.min(rows.end + self.upper)
    }

    /// The most elements that a row stores.
    #[inline(always)]
    pub fn longest_row(&self) -> usize {
        self.cols.min(self.lower + self.upper + 1)
    }

    /// The rows of a triangle's column `j` that are stored, without the diagonal.
    #[inline(always)]
    pub fn off_diagonal(&self, j: usize) -> Range<usize> {
        let Range { start, end } = self.stored(j);
        if start == j { j + 1..end } else { start..j }
    }

    /// Some stored rows of column `j`.
    #[inline(always)]
    pub fn part(&self, rows: Range<usize>, j: usize) -> RawOperand<T> {
        let i = rows.start;
        let (i, j) = match self.layout {
            Layout::Full => (i, j),
            Layout::Band(diagonal) => ((diagonal + i).saturating_sub(j), j),
            Layout::Packed(Uplo::Upper) => (i + j * (j + 1) / 2, 0),
            Layout::Packed(Uplo::Lower) => (i + j * (2 * self.rows - j - 1) / 2, 0),
        };
        self.data.block(i, j, rows.len(), 1)
    }

    #[inline(always)]
    pub fn diagonal(&self, j: usize) -> *mut T {
        self.part(j..j + 1, j).ptr()
    }
}

/// Some elements of a vector.
#[inline(always)]
pub(crate) fn slice<T: Scalar>(x: RawOperand<T>, rows: Range<usize>) -> RawOperand<T> {
    x.block(rows.start, 0, rows.len(), 1)
}
