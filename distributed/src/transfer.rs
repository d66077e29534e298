//! Moving a matrix between one rank and a grid, and between grids.

use crate::layout::Layout;
use crate::{DistMatrix, DistRef, Grid, calls};
use mathmux::{MatRef, Matrix, Queue, Result, Scalar};
use mathmux_api::{ensure, error};

fn check_root(grid: &Grid, root: usize) -> Result<()> {
    ensure!(
        root < grid.size(),
        InvalidArgument,
        "the root is {root}, and there are {} ranks",
        grid.size()
    );
    Ok(())
}

impl<T: Scalar> DistMatrix<T> {
    /// Deals out the matrix that `root` has. What the other ranks give is ignored.
    ///
    /// # Errors
    /// [`InvalidArgument`](mathmux::ErrorKind::InvalidArgument) unless `root` is a rank and gives a matrix.
    /// [`TooLarge`](mathmux::ErrorKind::TooLarge) from 2³¹ elements up.
    pub fn scatter(grid: &Grid, root: usize, whole: Option<MatRef<'_, T>>) -> Result<Self> {
        const NAME: &str = "DistMatrix::scatter";
        let (values, mut shape) =
            grid.collective(NAME, (grid, T::TYPE, root), || {
                match check_root(grid, root).map(|()| whole)? {
                    _ if grid.rank() != root => Ok((Vec::new(), [0.0; 2])),
                    Some(whole) => {
                        Ok((whole.to_vec()?, [whole.rows() as f64, whole.cols() as f64]))
                    }
                    None => Err(error!(InvalidArgument, "the root gives no matrix")),
                }
            })?;
        grid.team().broadcast(root, &mut shape);
        let [rows, cols] = shape.map(|len| len as usize);
        let (layout, source, mut matrix) = grid.collective(NAME, (), || {
            let layout = Layout::whole(grid, rows, cols, root)?;
            let source = if values.is_empty() { layout.storage()? } else { values };
            Ok((layout, source, Self::local_zeros(grid, rows, cols)?))
        })?;
        calls::gemr2d(grid, (&source, layout), (&mut matrix.share, matrix.layout)).map(|()| matrix)
    }

    /// The whole matrix on `root`, on this queue, and `None` on the other ranks.
    ///
    /// # Errors
    /// [`InvalidArgument`](mathmux::ErrorKind::InvalidArgument) unless `root` is a rank.
    /// [`TooLarge`](mathmux::ErrorKind::TooLarge) from 2³¹ elements up.
    pub fn gather(&self, q: &Queue, root: usize) -> Result<Option<Matrix<T>>> {
        const NAME: &str = "DistMatrix::gather";
        let (grid, rows, cols) = (self.grid(), self.rows(), self.cols());
        let (layout, mut values) = grid.collective(NAME, (DistRef::from(self), root), || {
            let layout =
                check_root(grid, root).and_then(|()| Layout::whole(grid, rows, cols, root))?;
            Ok((layout, layout.storage()?))
        })?;
        calls::gemr2d(grid, (&self.share, self.layout), (&mut values, layout))?;
        let whole = || Matrix::from_view(q, MatRef::col_major(&values[..rows * cols], rows, cols)?);
        grid.collective(NAME, (), || (grid.rank() == root).then(whole).transpose())
    }

    /// A copy on another grid of the same ranks, from [`Grid::with_shape`] or [`Grid::with_block`].
    ///
    /// # Errors
    /// [`WrongQueue`](mathmux::ErrorKind::WrongQueue) if that grid is of another communicator.
    pub fn redistribute(&self, grid: &Grid) -> Result<Self> {
        let mut copy = self.grid().collective(
            "DistMatrix::redistribute",
            (DistRef::from(self), grid),
            || {
                ensure!(
                    grid.has_ranks_of(self.grid()),
                    WrongQueue,
                    "the two grids are of different communicators"
                );
                Self::local_zeros(grid, self.rows(), self.cols())
            },
        )?;
        calls::gemr2d(grid, (&self.share, self.layout), (&mut copy.share, copy.layout))
            .map(|()| copy)
    }
}
