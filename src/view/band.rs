//! Matrices in band storage.

use super::{MatRef, VecRef};
use crate::{Element, Result};
use mathmux_api::{Shape, ensure, error};

/// A read-only view of a matrix that is zero outside a few diagonals, in host or device memory.
///
/// ```
/// use mathmux::{BandRef, Queue, blas};
///
/// // [[2, 1, 0], [3, 2, 1], [0, 3, 2]], row by row. The two corners are not read.
/// let rows = [0.0, 2.0, 1.0, 3.0, 2.0, 1.0, 3.0, 2.0, 0.0];
/// let a = BandRef::row_major(&rows, 3, 3, 1, 1)?;
/// let mut y = [0.0; 3];
/// blas::gbmv(&Queue::new()?, 1.0, a, &[1.0; 3], 0.0, &mut y)?;
/// assert_eq!(y, [3.0, 6.0, 5.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct BandRef<'a, T: Element> {
    /// LAPACK's band storage of a matrix with the next three, which is this one or its transpose.
    pub(crate) storage: MatRef<'a, T>,
    pub(crate) stored_rows: usize,
    pub(crate) stored_lower: usize,
    pub(crate) stored_upper: usize,
    pub(crate) is_transposed: bool,
}

impl<'a, T: Element> BandRef<'a, T> {
    /// A matrix with `lower` diagonals below the main one and `upper` above, in LAPACK's band
    /// storage: element `(i, j)` is `data[upper + i − j + j·(lower + upper + 1)]`.
    ///
    /// # Errors
    /// Unless `data` has exactly `(lower + upper + 1) · cols` elements.
    pub fn col_major(
        data: impl Into<VecRef<'a, T>>,
        rows: usize,
        cols: usize,
        lower: usize,
        upper: usize,
    ) -> Result<Self> {
        let diagonals = lower.checked_add(upper).and_then(|sum| sum.checked_add(1));
        let diagonals =
            diagonals.ok_or_else(|| error!(TooLarge, "{lower} and {upper} diagonals overflow"))?;
        Self::from_storage(MatRef::col_major(data, diagonals, cols)?, rows, upper)
    }

    /// The same by rows, as in CBLAS: element `(i, j)` is `data[lower + j − i + i·(lower + upper + 1)]`.
    ///
    /// # Errors
    /// Unless `data` has exactly `(lower + upper + 1) · rows` elements.
    pub fn row_major(
        data: impl Into<VecRef<'a, T>>,
        rows: usize,
        cols: usize,
        lower: usize,
        upper: usize,
    ) -> Result<Self> {
        Self::col_major(data, cols, rows, upper, lower).map(|transpose| transpose.t())
    }

    /// The matrix of `rows` whose element `(i, j)` is `storage(upper + i − j, j)`, for storage
    /// with any strides. Each row of `storage` is a diagonal.
    ///
    /// # Errors
    /// Unless `storage` has more than `upper` rows.
    pub fn from_storage(
        storage: impl Into<MatRef<'a, T>>,
        rows: usize,
        upper: usize,
    ) -> Result<Self> {
        let storage = storage.into();
        ensure!(
            upper < storage.rows(),
            Shape,
            "storage of {} has no room for the main diagonal and {upper} above it",
            Shape(storage.input().shape)
        );
        let stored_lower = storage.rows() - 1 - upper;
        Ok(BandRef {
            storage,
            stored_rows: rows,
            stored_lower,
            stored_upper: upper,
            is_transposed: false,
        })
    }

    fn pick(&self, stored: usize, transposed: usize) -> usize {
        if self.is_transposed { transposed } else { stored }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.pick(self.stored_rows, self.storage.cols())
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.pick(self.storage.cols(), self.stored_rows)
    }

    /// The number of diagonals below the main one.
    pub fn lower(&self) -> usize {
        self.pick(self.stored_lower, self.stored_upper)
    }

    /// The number of diagonals above the main one.
    pub fn upper(&self) -> usize {
        self.pick(self.stored_upper, self.stored_lower)
    }

    /// The transpose, as a view.
    pub fn t(&self) -> Self {
        BandRef { is_transposed: !self.is_transposed, ..*self }
    }

    /// The complex conjugate, as a view.
    pub fn conj(&self) -> Self {
        BandRef { storage: self.storage.conj(), ..*self }
    }

    /// The conjugate transpose, as a view.
    pub fn h(&self) -> Self {
        self.t().conj()
    }
}

impl<'a, T: Element> From<&BandRef<'a, T>> for BandRef<'a, T> {
    fn from(view: &BandRef<'a, T>) -> Self {
        *view
    }
}
