//! Making a sparse matrix.

use super::Csr;
use super::host::{HostCsr, RowBuilder};
use crate::memory::read;
use crate::{MatRef, Queue, Result, Scalar, VecRef};
use mathmux_api::{ensure, error, memory};
use std::borrow::Borrow;
use std::fmt::Display;

impl<T: Scalar> Csr<T> {
    /// The matrix with an entry for each `(row, column, value)`. They come in any order, and those at one place are summed.
    ///
    /// ```
    /// let q = mathmux::Queue::new()?;
    /// let a = mathmux::sparse::Csr::from_triplets(&q, 2, 3, [(1, 2, 1.0), (0, 0, 4.0), (1, 2, 0.5)])?;
    /// assert_eq!(a.to_triplets()?, [(0, 0, 4.0), (1, 2, 1.5)]);
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) for an entry outside the matrix.
    pub fn from_triplets(
        q: &Queue,
        rows: usize,
        cols: usize,
        triplets: impl IntoIterator<Item: Borrow<(usize, usize, T)>>,
    ) -> Result<Self> {
        q.entry_point("from_triplets", || {
            assemble(q, [rows, cols], triplets.into_iter().map(|triplet| Ok(*triplet.borrow())))
        })
    }

    /// The matrix whose row `i` has the entries from `offsets[i]` up to `offsets[i + 1]`, as in SciPy's `csr_array`.
    ///
    /// Indices count from zero, and may have any integer type. A row is sorted, and its duplicates are summed.
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) unless the offsets rise from zero to the number of entries, or for a column
    /// outside the matrix.
    pub fn from_csr<'a, I: Copy + Display + TryInto<usize>>(
        q: &Queue,
        rows: usize,
        cols: usize,
        offsets: &[I],
        columns: &[I],
        values: impl Into<VecRef<'a, T>>,
    ) -> Result<Self> {
        let values = values.into();
        q.entry_point("from_csr", || {
            assemble(q, [rows, cols], expanded(q, rows, offsets, columns, values)?)
        })
    }

    /// [`from_csr`](Self::from_csr) for a matrix that is compressed by columns. Its values are then in another order.
    pub fn from_csc<'a, I: Copy + Display + TryInto<usize>>(
        q: &Queue,
        rows: usize,
        cols: usize,
        offsets: &[I],
        row_indices: &[I],
        values: impl Into<VecRef<'a, T>>,
    ) -> Result<Self> {
        let values = values.into();
        q.entry_point("from_csc", || {
            let triplets = expanded(q, cols, offsets, row_indices, values)?;
            assemble(
                q,
                [rows, cols],
                triplets.map(|triplet| triplet.map(|(j, i, value)| (i, j, value))),
            )
        })
    }

    /// The elements of a dense view that are not zero.
    pub fn from_dense<'a>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<Self> {
        let a = a.into();
        q.entry_point("from_dense", || {
            let (by_rows, mut builder) =
                (read(q, q.accept("a", a.input())?.t())?, RowBuilder::new());
            for i in 0..a.rows() {
                let row = by_rows[i * a.cols()..][..a.cols()].iter().copied().enumerate();
                builder.push_row(row.filter(|(_, value)| !value.is_zero()))?;
            }
            Csr::upload(q, &builder.finish(a.cols(), false)?)
        })
    }
}

fn assemble<T: Scalar>(
    q: &Queue,
    [rows, cols]: [usize; 2],
    triplets: impl Iterator<Item = Result<(usize, usize, T)>>,
) -> Result<Csr<T>> {
    let mut all = memory::with_capacity(triplets.size_hint().0)?;
    for triplet in triplets {
        let (i, j, value) = triplet?;
        ensure!(
            i < rows && j < cols,
            Shape,
            "entry {} is at ({i}, {j}), outside the {rows}×{cols} matrix",
            all.len()
        );
        memory::push(&mut all, (i, j, value))?;
    }
    Csr::upload(q, &HostCsr::from_triplets(rows, cols, all)?)
}

/// Each entry of compressed lines, with its line and its index.
fn expanded<T: Scalar, I: Copy + Display + TryInto<usize>>(
    q: &Queue,
    lines: usize,
    offsets: &[I],
    indices: &[I],
    values: VecRef<T>,
) -> Result<impl Iterator<Item = Result<(usize, usize, T)>>> {
    let (values, len) = (read(q, q.accept("values", values.input())?)?, indices.len());
    ensure!(values.len() == len, Shape, "there are {len} indices and {} values", values.len());
    ensure!(
        offsets.len().checked_sub(1) == Some(lines),
        Shape,
        "there are {} offsets, and not one more than {lines}",
        offsets.len()
    );
    let offset = |line: usize| offsets[line].try_into().unwrap_or(usize::MAX);
    let is_wrong = |&line: &usize| {
        offset(line) > len
            || line == lines && offset(line) != len
            || if line == 0 { offset(0) != 0 } else { offset(line) < offset(line - 1) }
    };
    if let Some(line) = (0..=lines).find(is_wrong) {
        return Err(error!(
            Shape,
            "offset {line} is {}, and they have to rise from 0 to the {len} entries", offsets[line]
        ));
    }
    let line_of_each =
        (0..lines).flat_map(move |line| std::iter::repeat_n(line, offset(line + 1) - offset(line)));
    Ok(line_of_each.zip(indices).zip(values).map(|((line, &index), value)| {
        Ok((
            line,
            index.try_into().map_err(|_| error!(Shape, "the index {index} is out of range"))?,
            value,
        ))
    }))
}
