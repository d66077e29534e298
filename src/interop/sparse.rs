//! Other crates' sparse matrices, which are copied.

use crate::sparse::Csr;
use crate::{Queue, Result, Scalar};

impl<T: Scalar> Csr<T> {
    /// A copy of a matrix of sprs, by rows or by columns. This needs the feature `sprs_0_11`.
    #[cfg(feature = "sprs_0_11")]
    pub fn from_sprs<I: sprs::SpIndex, P: sprs::SpIndex>(
        q: &Queue,
        a: sprs::CsMatViewI<'_, T, I, P>,
    ) -> Result<Self> {
        Csr::from_triplets(
            q,
            a.rows(),
            a.cols(),
            a.iter().map(|(&value, (i, j))| (i.index(), j.index(), value)),
        )
    }

    /// A copy of a matrix of faer's. For one by rows, pass its `transpose()`, and copy the [`t`](Self::t) of the result.
    /// This needs the feature `faer_0_24`.
    #[cfg(feature = "faer_0_24")]
    pub fn from_faer<I: faer::Index>(
        q: &Queue,
        a: faer::sparse::SparseColMatRef<'_, I, T>,
    ) -> Result<Self> {
        let column =
            |j| a.row_idx_of_col(j).zip(a.val_of_col(j)).map(move |(i, &value)| (i, j, value));
        Csr::from_triplets(q, a.nrows(), a.ncols(), (0..a.ncols()).flat_map(column))
    }

    /// A copy of a matrix of nalgebra-sparse. Its other formats convert to this one with `into`. This needs the feature
    /// `nalgebra_sparse_0_12`.
    #[cfg(feature = "nalgebra_sparse_0_12")]
    pub fn from_nalgebra(q: &Queue, a: &nalgebra_sparse::CsrMatrix<T>) -> Result<Self> {
        Csr::from_csr(q, a.nrows(), a.ncols(), a.row_offsets(), a.col_indices(), a.values())
    }
}
