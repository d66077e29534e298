//! Which rank has which element.

use crate::Grid;
use crate::symbols::Descriptor;
use mathmux::Result;
use mathmux_api::{ensure, memory};

/// `p?gemr2d` ends the job from this dimension up.
const DIMENSION_LIMIT: usize = 100_000_000;

/// The rows or the columns of a matrix, as they are dealt out in blocks.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub len: usize,
    block: usize,
    ranks: usize,
    /// The turn at which this rank gets a block.
    turn: usize,
}

impl Axis {
    /// How many this rank has.
    pub fn local_len(self) -> usize {
        let round = self.block * self.ranks;
        self.len / round * self.block
            + (self.len % round).saturating_sub(self.turn * self.block).min(self.block)
    }

    /// How many of the first `len` this rank has.
    pub fn local_len_of_first(self, len: usize) -> usize {
        Axis { len, ..self }.local_len()
    }

    /// The most that any rank has.
    pub fn longest(self) -> usize {
        Axis { turn: 0, ..self }.local_len()
    }

    /// The place in the whole matrix of one that this rank has.
    pub fn global(self, local: usize) -> usize {
        (local / self.block * self.ranks + self.turn) * self.block + local % self.block
    }

    /// The places in the whole matrix of those that this rank has.
    pub fn places(self) -> impl ExactSizeIterator<Item = usize> + Clone {
        (0..self.local_len()).map(move |local| self.global(local))
    }

    /// The place on this rank of one of the whole matrix, if it is here.
    pub fn local(self, global: usize) -> Option<usize> {
        let block = global / self.block;
        (block % self.ranks == self.turn)
            .then_some(block / self.ranks * self.block + global % self.block)
    }

    /// How many of this rank's in a row are neighbours in the whole matrix too.
    pub fn run(self) -> usize {
        if self.ranks == 1 { self.len.max(1) } else { self.block }
    }
}

/// How a matrix lies on a grid. A rank keeps its share by columns, with no gaps.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub rows: Axis,
    pub cols: Axis,
    context: i32,
    /// The place of the rank that has the first block.
    origin: [usize; 2],
}

impl Layout {
    /// In the grid's blocks.
    pub fn cyclic(grid: &Grid, rows: usize, cols: usize) -> Result<Layout> {
        Layout::new(grid, [rows, cols], [grid.block(); 2], 0)
    }

    /// As one block, on `root`.
    pub fn whole(grid: &Grid, rows: usize, cols: usize, root: usize) -> Result<Layout> {
        Layout::new(grid, [rows, cols], [rows.max(1), cols.max(1)], root)
    }

    fn new(
        grid: &Grid,
        [rows, cols]: [usize; 2],
        blocks: [usize; 2],
        root: usize,
    ) -> Result<Layout> {
        ensure!(
            rows.max(cols) < DIMENSION_LIMIT,
            TooLarge,
            "a {rows}×{cols} matrix has a dimension of {DIMENSION_LIMIT} or more"
        );
        let (own, origin, ranks) =
            (grid.place_of(grid.rank()), grid.place_of(root), [grid.rows(), grid.cols()]);
        let axis = |side: usize, len| Axis {
            len,
            block: blocks[side],
            ranks: ranks[side],
            turn: (own[side] + ranks[side] - origin[side]) % ranks[side],
        };
        let layout =
            Layout { rows: axis(0, rows), cols: axis(1, cols), context: grid.context(), origin };
        let share = layout.rows.longest().saturating_mul(layout.cols.longest());
        ensure!(
            i32::try_from(share).is_ok(),
            TooLarge,
            "one rank would have {share} elements of a {rows}×{cols} matrix, and ScaLAPACK takes fewer than 2³¹"
        );
        Ok(layout)
    }

    /// The leading dimension of this rank's share.
    pub fn stride(&self) -> usize {
        self.rows.local_len().max(1)
    }

    /// The length of this rank's storage. ScaLAPACK addresses a row and a column even of a rank that has none.
    pub fn storage_len(&self) -> usize {
        self.stride() * self.cols.local_len().max(1)
    }

    /// Storage for this rank's share.
    pub fn storage<T: Clone + Default>(&self) -> Result<Vec<T>> {
        memory::filled(self.storage_len(), T::default())
    }

    pub fn descriptor(&self) -> Descriptor {
        const DENSE: i32 = 1;
        let sizes = [
            self.rows.len,
            self.cols.len,
            self.rows.block,
            self.cols.block,
            self.origin[0],
            self.origin[1],
            self.stride(),
        ];
        let [rows, cols, row_block, col_block, first_row, first_col, stride] =
            sizes.map(|size| size as i32);
        [DENSE, self.context, rows, cols, row_block, col_block, first_row, first_col, stride]
    }
}
