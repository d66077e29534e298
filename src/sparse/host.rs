//! A sparse matrix in host memory, on which patterns are worked out.

use crate::{Result, Scalar, Uplo};
use mathmux_api::sparse::Pattern;
use mathmux_api::{error, memory};
use std::sync::Arc;

pub(super) struct HostCsr<T> {
    pub pattern: Arc<Pattern>,
    pub values: Vec<T>,
}

/// Collects a matrix row by row.
pub(super) struct RowBuilder<T> {
    offsets: Vec<usize>,
    columns: Vec<usize>,
    values: Vec<T>,
}

impl<T: Scalar> RowBuilder<T> {
    pub fn new() -> Self {
        RowBuilder { offsets: vec![0], columns: Vec::new(), values: Vec::new() }
    }

    /// Appends a row, whose columns do not fall. Entries in the same column are summed, in their order.
    pub fn push_row(&mut self, entries: impl IntoIterator<Item = (usize, T)>) -> Result<()> {
        let start = self.columns.len();
        for (j, value) in entries {
            match self.values[start..].last_mut() {
                Some(last) if self.columns.last() == Some(&j) => *last += value,
                _ => {
                    memory::push(&mut self.columns, j).and(memory::push(&mut self.values, value))?
                }
            }
        }
        memory::push(&mut self.offsets, self.columns.len())
    }

    pub fn finish(self, cols: usize, is_wide: bool) -> Result<HostCsr<T>> {
        Ok(HostCsr {
            pattern: Arc::new(Pattern::new(cols, &self.offsets, &self.columns, is_wide)?),
            values: self.values,
        })
    }
}

pub(super) fn is_finite<T: Scalar>(value: T) -> bool {
    value.real().into().is_finite() && value.imag().into().is_finite()
}

impl<T: Scalar> HostCsr<T> {
    /// The matrix with these entries, which are in range. It sums those at one place.
    pub fn from_triplets(
        rows: usize,
        cols: usize,
        triplets: Vec<(usize, usize, T)>,
    ) -> Result<Self> {
        let mut ends = memory::filled(rows.saturating_add(1), 0)?;
        triplets.iter().for_each(|&(i, ..)| ends[i + 1] += 1);
        (1..=rows).for_each(|i| ends[i] += ends[i - 1]);
        let mut by_rows = memory::filled(triplets.len(), (0, T::zero()))?;
        for (i, j, value) in triplets {
            by_rows[ends[i]] = (j, value);
            ends[i] += 1;
        }
        let (mut builder, mut start) = (RowBuilder::new(), 0);
        for &end in &ends[..rows] {
            by_rows[start..end].sort_by_key(|&(j, _)| j);
            builder.push_row(by_rows[start..end].iter().copied())?;
            start = end;
        }
        builder.finish(cols, false)
    }

    /// The columns and values of a row.
    pub fn row(&self, i: usize) -> impl Iterator<Item = (usize, T)> + Clone {
        self.pattern.row(i).map(|entry| (self.pattern.column(entry), self.values[entry]))
    }

    pub fn triplets(&self) -> impl Iterator<Item = (usize, usize, T)> {
        self.pattern.places().zip(&self.values).map(|((i, j), &value)| (i, j, value))
    }

    /// An element, which is zero if it has no entry.
    pub fn get(&self, i: usize, j: usize) -> T {
        self.pattern.find(i, j).map_or(T::zero(), |entry| self.values[entry])
    }

    /// A matrix of this shape, made row by row.
    pub fn with_rows<R: IntoIterator<Item = (usize, T)>>(
        &self,
        row: impl Fn(usize) -> R,
    ) -> Result<Self> {
        let mut builder = RowBuilder::new();
        (0..self.pattern.rows()).try_for_each(|i| builder.push_row(row(i)))?;
        builder.finish(self.pattern.cols(), self.pattern.is_wide())
    }

    pub fn adjoint(&self) -> Result<Self> {
        let (pattern, sources) = self.pattern.transposed()?;
        let values =
            memory::collect(sources.into_iter().map(|entry| self.values[entry].conjugate()))?;
        Ok(HostCsr { pattern: Arc::new(pattern), values })
    }

    /// One triangle of a square matrix. Each row gets `diagonal` of its number there.
    pub fn triangle(&self, uplo: Uplo, diagonal: impl Fn(usize) -> T) -> Result<Self> {
        self.with_rows(|i| {
            let before = self.row(i).filter(move |&(j, _)| j < i && uplo == Uplo::Lower);
            let after = self.row(i).filter(move |&(j, _)| j > i && uplo == Uplo::Upper);
            before.chain([(i, diagonal(i))]).chain(after)
        })
    }

    /// Fails for the first value that is not finite, going down the columns.
    pub fn check_finite(&self, name: &str) -> Result<()> {
        let first =
            self.triplets().filter(|&(.., value)| !is_finite(value)).map(|(i, j, _)| (j, i)).min();
        first.map_or(Ok(()), |(j, i)| Err(error::not_finite(name, i, j)))
    }
}
