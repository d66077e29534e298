//! The pivots of a batch, which stay on their device and so cannot be checked where they are used.

use super::{Buffer, read};
use crate::{Queue, Result, Scalar};
use mathmux_api::calls::{Getrf, VetPivots};
use mathmux_api::{Batched, Call, Output, RowSwaps};

/// A column of LAPACK's pivots for each matrix of a batch.
///
/// Each pivot names one of the matrices' `rows`. Only the two constructors write them, and see to that.
pub(crate) struct BatchSwaps {
    swaps: Buffer<i32>,
    rows: usize,
}

impl BatchSwaps {
    /// For matrices of this shape, pivot `i` of matrix `k` is `swap(k, i)`, which has to be in range.
    pub fn from_fn(
        q: &Queue,
        [rows, cols, count]: [usize; 3],
        swap: impl Fn(usize, usize) -> i32,
    ) -> Result<Self> {
        let swaps = Buffer::from_fn(q, [rows.min(cols), 1, count], |[i, _, k]| {
            let row = swap(k, i);
            assert!(row >= 1 && row as usize <= rows);
            row
        })?;
        Ok(BatchSwaps { swaps, rows })
    }

    /// Factors each matrix by LU, as one call or as a loop of them.
    pub fn of_factoring<T: Scalar>(
        q: &Queue,
        a: Output<T>,
        info: Output<i32>,
        as_loop: bool,
    ) -> Result<Self> {
        let (mut swaps, rows) = (Buffer::new(q, [a.min_dim(), 1, a.count()])?, a.rows());
        let calls = Batched(Getrf { a, pivots: swaps.output(), info });
        // Given NaN, a library may choose any row. mathmux's kernels do not.
        let is_trusted = !as_loop && q.has_kernel(Batched::<Getrf<T>>::KEY, calls.size());
        if as_loop {
            q.run_each(calls)?
        } else {
            q.run(calls)?
        }
        if !is_trusted {
            let rows = i32::try_from(rows).unwrap_or(i32::MAX);
            q.run(VetPivots { rows, pivots: swaps.output() })?;
        }
        Ok(BatchSwaps { swaps, rows })
    }

    /// The pivots as an operand of this queue's. The matrices have to be square.
    pub fn operand(&self, q: &Queue) -> Result<RowSwaps<'_>> {
        let swaps = q.accept("pivots", self.swaps.input().unowned_if_on_host())?;
        assert!(swaps.is_empty() || swaps.rows() == self.rows);
        // SAFETY: each names one of the rows, which are as many as a column has pivots.
        Ok(unsafe { RowSwaps::assume_in_range(swaps) })
    }

    /// All pivots, matrix by matrix, read by the queue that has them.
    pub fn to_vec(&self, q: &Queue) -> Result<Vec<i32>> {
        read(q, self.swaps.input())
    }
}
