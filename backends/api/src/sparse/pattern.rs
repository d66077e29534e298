//! Where a sparse matrix has its entries.

use crate::{Element, Result, ensure, memory};
use std::ops::Range;

/// An index as it is stored: `i32` or `i64`.
pub trait Position: Element + TryFrom<usize> {
    /// The index, which is not negative.
    fn get(self) -> usize;
}

impl Position for i32 {
    #[inline(always)]
    fn get(self) -> usize {
        self as u32 as usize
    }
}

impl Position for i64 {
    #[inline(always)]
    fn get(self) -> usize {
        self as usize
    }
}

/// Where each row's entries start, and their end; and the column of each entry.
#[derive(Debug, PartialEq, Eq)]
pub enum Indices {
    /// In 32 bits.
    Narrow([Vec<i32>; 2]),
    /// In 64 bits.
    Wide([Vec<i64>; 2]),
}

/// Gives `$body` the offsets and the columns of a pattern, as slices of either width.
#[macro_export]
macro_rules! with_indices {
    ($pattern:expr, |$offsets:pat_param, $columns:pat_param| $body:expr) => {
        match $pattern.indices() {
            $crate::sparse::Indices::Narrow([$offsets, $columns]) => $body,
            $crate::sparse::Indices::Wide([$offsets, $columns]) => $body,
        }
    };
}

/// Compressed sparse rows. The offsets rise from zero to the number of entries, and each row's columns rise strictly and
/// are in range. Unsafe code relies on that.
#[derive(Debug, PartialEq, Eq)]
pub struct Pattern {
    rows: usize,
    cols: usize,
    indices: Indices,
}

impl Pattern {
    /// The pattern with these offsets and columns. It has 64-bit indices if it needs them, or `is_wide`.
    ///
    /// # Errors
    /// `Shape` for an index that breaks a rule, which is named.
    pub fn new(
        cols: usize,
        offsets: &[usize],
        columns: &[usize],
        is_wide: bool,
    ) -> Result<Pattern> {
        let (rows, len) = (offsets.len().saturating_sub(1), columns.len());
        ensure!(isize::try_from(cols).is_ok(), TooLarge, "a matrix cannot have {cols} columns");
        let ends = (offsets.first().copied(), offsets.last().copied());
        ensure!(
            ends == (Some(0), Some(len)),
            Shape,
            "the offsets have to run from 0 to the {len} entries"
        );
        for (row, bounds) in offsets.windows(2).enumerate() {
            let (start, end) = (bounds[0], bounds[1]);
            ensure!(
                start <= end && end <= len,
                Shape,
                "offset {} is {end}, after {start} and with {len} entries",
                row + 1
            );
            let columns = &columns[start..end];
            let is_valid = columns.is_sorted_by(|a, b| a < b)
                && columns.last().is_none_or(|&last| last < cols);
            ensure!(
                is_valid,
                Shape,
                "the columns of row {row} have to rise, and stay below {cols}"
            );
        }
        // Libraries add one to a size in their own integers.
        let indices = match is_wide || rows.max(cols).max(len) >= i32::MAX as usize {
            true => Indices::Wide([converted(offsets)?, converted(columns)?]),
            false => Indices::Narrow([converted(offsets)?, converted(columns)?]),
        };
        Ok(Pattern { rows, cols, indices })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The number of entries.
    pub fn nnz(&self) -> usize {
        with_indices!(self, |_, columns| columns.len())
    }

    /// The indices as they are stored.
    #[inline]
    pub fn indices(&self) -> &Indices {
        &self.indices
    }

    /// Whether they have 64 bits.
    pub fn is_wide(&self) -> bool {
        matches!(self.indices, Indices::Wide(_))
    }

    /// The entries of a row.
    #[inline]
    pub fn row(&self, i: usize) -> Range<usize> {
        with_indices!(self, |offsets, _| offsets[i].get()..offsets[i + 1].get())
    }

    /// The column of an entry.
    #[inline]
    pub fn column(&self, entry: usize) -> usize {
        with_indices!(self, |_, columns| columns[entry].get())
    }

    /// The entry at a place, if there is one.
    pub fn find(&self, i: usize, j: usize) -> Option<usize> {
        let row = self.row(i);
        let found = with_indices!(self, |_, columns| columns[row.clone()]
            .binary_search_by_key(&j, |column| column.get()));
        found.ok().map(|at| row.start + at)
    }

    /// The row and the column of each entry, in order.
    pub fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.rows).flat_map(move |i| self.row(i).map(move |entry| (i, self.column(entry))))
    }

    /// The offsets and the columns, in a type of 64 bits.
    pub fn to_vecs<I: TryFrom<usize> + Default>(&self) -> Result<[Vec<I>; 2]> {
        fn widened<P: Position, I: TryFrom<usize> + Default>(indices: &[P]) -> Result<Vec<I>> {
            memory::collect(indices.iter().map(|index| index.get().try_into().unwrap_or_default()))
        }
        with_indices!(self, |offsets, columns| Ok([widened(offsets)?, widened(columns)?]))
    }

    /// The transpose, and for each of its entries the one of this pattern.
    pub fn transposed(&self) -> Result<(Pattern, Vec<usize>)> {
        let mut offsets = memory::filled(self.cols + 2, 0)?;
        (0..self.nnz()).for_each(|entry| offsets[self.column(entry) + 2] += 1);
        (1..offsets.len()).for_each(|j| offsets[j] += offsets[j - 1]);
        let (mut columns, mut sources) =
            (memory::filled(self.nnz(), 0)?, memory::filled(self.nnz(), 0)?);
        for (entry, (i, j)) in self.places().enumerate() {
            (columns[offsets[j + 1]], sources[offsets[j + 1]]) = (i, entry);
            offsets[j + 1] += 1;
        }
        Ok((Pattern::new(self.rows, &offsets[..=self.cols], &columns, self.is_wide())?, sources))
    }
}

fn converted<I: Position>(indices: &[usize]) -> Result<Vec<I>> {
    memory::collect(indices.iter().map(|&index| index.try_into().unwrap_or_default()))
}
