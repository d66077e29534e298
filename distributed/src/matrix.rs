//! A matrix across the ranks of a grid.

use crate::layout::Layout;
use crate::{Grid, calls};
use mathmux::rng::{self, Distribution, Engine, Mrg32k3a, Philox4x32};
use mathmux::{MatMut, MatRef, Queue, Result, Scalar};
use mathmux_api::{ensure, memory};
use std::fmt;
use std::hash::{Hash, Hasher};

/// A matrix whose blocks are dealt out to the ranks of a [`Grid`], in host memory.
pub struct DistMatrix<T> {
    grid: Grid,
    pub(crate) layout: Layout,
    pub(crate) share: Vec<T>,
}

/// An engine that can jump to any element of a fill, so that each rank draws only its own.
pub trait SkipAhead: Engine + Clone + Hash {
    /// Moves on as a fill of `count` elements would.
    fn skip_ahead<T: Scalar>(&mut self, distribution: &impl Distribution<T>, count: u64);
}

impl SkipAhead for Philox4x32 {
    fn skip_ahead<T: Scalar>(&mut self, distribution: &impl Distribution<T>, count: u64) {
        self.skip_elements(distribution, count);
    }
}

impl SkipAhead for Mrg32k3a {
    fn skip_ahead<T: Scalar>(&mut self, distribution: &impl Distribution<T>, count: u64) {
        self.skip_elements(distribution, count);
    }
}

impl<T: Scalar> DistMatrix<T> {
    /// A matrix of zeros.
    ///
    /// # Errors
    /// Only [those of every collective call](crate#errors).
    pub fn zeros(grid: &Grid, rows: usize, cols: usize) -> Result<Self> {
        grid.collective("DistMatrix::zeros", (grid, T::TYPE, rows, cols), || {
            Self::local_zeros(grid, rows, cols)
        })
    }

    /// The matrix whose element `(i, j)` is `element(i, j)`. Each rank asks only for its own.
    ///
    /// # Errors
    /// Only [those of every collective call](crate#errors).
    pub fn from_fn(
        grid: &Grid,
        rows: usize,
        cols: usize,
        mut element: impl FnMut(usize, usize) -> T,
    ) -> Result<Self> {
        let mut matrix = Self::zeros(grid, rows, cols)?;
        matrix.update(|i, j, _| element(i, j));
        Ok(matrix)
    }

    /// A copy on the same grid.
    ///
    /// # Errors
    /// Only [those of every collective call](crate#errors).
    pub fn try_clone(&self) -> Result<Self> {
        self.grid.collective("DistMatrix::try_clone", DistRef::from(self), || {
            let mut share = memory::with_capacity(self.share.len())?;
            share.extend_from_slice(&self.share);
            Ok(DistMatrix { grid: self.grid.clone(), layout: self.layout, share })
        })
    }

    /// Fills it with the bits that [`rng::fill`] gives a matrix of this shape, on any grid, and moves the engine as far.
    ///
    /// Each rank draws only its own elements, on `q`. So the distribution has to be one of single numbers.
    ///
    /// # Errors
    /// Those of [`rng::fill`], and [`InvalidArgument`](mathmux::ErrorKind::InvalidArgument) if the ranks' engines differ.
    pub fn fill(
        &mut self,
        q: &Queue,
        engine: &mut impl SkipAhead,
        distribution: &impl Distribution<T>,
    ) -> Result<()> {
        let (grid, rows) = (self.grid.clone(), self.layout.rows);
        grid.collective("DistMatrix::fill", (&*engine, &grid, self.rows(), self.cols()), || {
            for (j, column) in self.columns_mut() {
                for (index, run) in column.chunks_mut(rows.run()).enumerate() {
                    let mut ahead = engine.clone();
                    ahead.skip_ahead(
                        distribution,
                        (j * rows.len + rows.global(index * rows.run())) as u64,
                    );
                    rng::fill(q, &mut ahead, distribution, run)?;
                }
            }
            Ok(())
        })?;
        engine.skip_ahead(distribution, (self.rows() * self.cols()) as u64);
        Ok(())
    }

    /// The number of rows of the whole matrix.
    pub fn rows(&self) -> usize {
        self.layout.rows.len
    }

    /// The number of columns of the whole matrix.
    pub fn cols(&self) -> usize {
        self.layout.cols.len
    }

    /// The grid on which it lies.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// This rank's elements, as a view that any routine of mathmux takes. It may be empty.
    pub fn local(&self) -> MatRef<'_, T> {
        let (rows, cols) = (self.layout.rows.local_len(), self.layout.cols.local_len());
        MatRef::col_major(&self.share[..rows * cols], rows, cols).expect("the share has this shape")
    }

    /// The same, to write.
    pub fn local_mut(&mut self) -> MatMut<'_, T> {
        let (rows, cols) = (self.layout.rows.local_len(), self.layout.cols.local_len());
        MatMut::col_major(&mut self.share[..rows * cols], rows, cols)
            .expect("the share has this shape")
    }

    /// The row of the whole matrix that each row of [`local`](Self::local) is.
    pub fn global_rows(&self) -> impl ExactSizeIterator<Item = usize> + Clone + use<T> {
        self.layout.rows.places()
    }

    /// The column of the whole matrix that each column of [`local`](Self::local) is.
    pub fn global_cols(&self) -> impl ExactSizeIterator<Item = usize> + Clone + use<T> {
        self.layout.cols.places()
    }

    /// Its transpose, with no copy.
    pub fn t(&self) -> DistRef<'_, T> {
        DistRef { matrix: self, op: Op::Transpose }
    }

    /// Its conjugate transpose, with no copy.
    pub fn h(&self) -> DistRef<'_, T> {
        DistRef { matrix: self, op: Op::Adjoint }
    }

    /// This rank's part of [`zeros`](Self::zeros), on which the ranks have yet to agree.
    pub(crate) fn local_zeros(grid: &Grid, rows: usize, cols: usize) -> Result<Self> {
        let layout = Layout::cyclic(grid, rows, cols)?;
        Ok(DistMatrix { grid: grid.clone(), layout, share: layout.storage()? })
    }

    /// This rank's part of each of its columns, with the column's place in the whole matrix.
    pub(crate) fn columns(&self) -> impl Iterator<Item = (usize, &[T])> {
        let rows = self.layout.rows.local_len();
        self.global_cols()
            .zip(self.share.chunks(self.layout.stride()).map(move |column| &column[..rows]))
    }

    fn columns_mut(&mut self) -> impl Iterator<Item = (usize, &mut [T])> {
        let rows = self.layout.rows.local_len();
        self.global_cols()
            .zip(self.share.chunks_mut(self.layout.stride()).map(move |column| &mut column[..rows]))
    }

    /// Visits this rank's elements down the columns, with their places in the whole matrix.
    pub(crate) fn for_each(&self, mut visit: impl FnMut(usize, usize, T)) {
        let rows = self.layout.rows;
        for (j, column) in self.columns() {
            for (index, run) in column.chunks(rows.run()).enumerate() {
                (rows.global(index * rows.run())..)
                    .zip(run)
                    .for_each(|(i, &value)| visit(i, j, value));
            }
        }
    }

    /// Replaces each of this rank's elements by a function of its place and value.
    pub(crate) fn update(&mut self, mut new: impl FnMut(usize, usize, T) -> T) {
        let rows = self.layout.rows;
        for (j, column) in self.columns_mut() {
            for (index, run) in column.chunks_mut(rows.run()).enumerate() {
                (rows.global(index * rows.run())..)
                    .zip(run)
                    .for_each(|(i, value)| *value = new(i, j, *value));
            }
        }
    }

    /// A copy that is cut off, or padded with zeros, below and on the right. Every element stays on its rank.
    pub(crate) fn resized(&self, rows: usize, cols: usize) -> Result<Self> {
        let mut copy = Self::zeros(&self.grid, rows, cols)?;
        for ((_, target), (_, source)) in copy.columns_mut().zip(self.columns()) {
            let len = target.len().min(source.len());
            target[..len].copy_from_slice(&source[..len]);
        }
        Ok(copy)
    }
}

impl<T: Scalar> fmt::Debug for DistMatrix<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a {}×{} matrix on {:?}", self.rows(), self.cols(), self.grid)
    }
}

/// How a matrix is read, as BLAS's letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub(crate) enum Op {
    Plain = b'N',
    Transpose = b'T',
    Adjoint = b'C',
}

/// A matrix that a routine reads: `&a`, [`a.t()`](DistMatrix::t) or [`a.h()`](DistMatrix::h).
///
/// Its hash is that of its type, shape and grid, and not of its elements.
#[derive(Clone, Copy, Debug)]
pub struct DistRef<'a, T: Scalar> {
    pub(crate) matrix: &'a DistMatrix<T>,
    pub(crate) op: Op,
}

impl<'a, T: Scalar> From<&'a DistMatrix<T>> for DistRef<'a, T> {
    fn from(matrix: &'a DistMatrix<T>) -> Self {
        DistRef { matrix, op: Op::Plain }
    }
}

impl<T: Scalar> Hash for DistRef<'_, T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (T::TYPE, self.grid(), self.shape(), self.op).hash(state);
    }
}

impl<'a, T: Scalar> DistRef<'a, T> {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.shape()[0]
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.shape()[1]
    }

    /// The grid on which it lies.
    pub fn grid(&self) -> &'a Grid {
        self.matrix.grid()
    }

    /// A new matrix with these elements.
    ///
    /// # Errors
    /// Only [those of every collective call](crate#errors).
    pub fn to_matrix(self) -> Result<DistMatrix<T>> {
        if self.op == Op::Plain {
            return self.matrix.try_clone();
        }
        let mut copy = self.grid().collective("DistRef::to_matrix", self, || {
            DistMatrix::local_zeros(self.grid(), self.rows(), self.cols())
        })?;
        calls::geadd(self, &mut copy).map(|()| copy)
    }

    /// A new matrix that is its conjugate transpose.
    pub(crate) fn adjoint(self) -> Result<DistMatrix<T>> {
        let mut copy = if self.op == Op::Plain {
            self.matrix.h().to_matrix()?
        } else {
            self.matrix.try_clone()?
        };
        if self.op == Op::Transpose {
            copy.update(|_, _, value| value.conjugate());
        }
        Ok(copy)
    }

    pub(crate) fn shape(&self) -> [usize; 2] {
        let (rows, cols) = (self.matrix.rows(), self.matrix.cols());
        if self.op == Op::Plain { [rows, cols] } else { [cols, rows] }
    }

    /// Fails unless the argument of this name is on `grid` and has this shape.
    pub(crate) fn check(&self, name: &str, grid: &Grid, [rows, cols]: [usize; 2]) -> Result<()> {
        ensure!(
            self.grid() == grid,
            WrongQueue,
            "`{name}` is on {:?}, which is not the grid of `a`; `redistribute` moves it",
            self.grid()
        );
        ensure!(
            self.shape() == [rows, cols],
            Shape,
            "`{name}` is {}×{}, and has to be {rows}×{cols}",
            self.rows(),
            self.cols()
        );
        Ok(())
    }

    pub(crate) fn check_square(&self) -> Result<()> {
        ensure!(
            self.rows() == self.cols(),
            Shape,
            "`a` is {}×{}, and has to be square",
            self.rows(),
            self.cols()
        );
        Ok(())
    }
}
