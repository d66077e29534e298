//! The host's side of `teams.cu`: how many threads a matrix gets.

use super::tiles::{MOST_SHARED_BYTES, Tiling, by};
use mathmux_api::ElementType;

/// The threads of a block. A tile is moved with one for each row.
pub(super) const THREADS: usize = 128;

/// The shared memory that a tile may take. The rest is for aligning its parts.
pub(super) const MOST_BYTES: usize = MOST_SHARED_BYTES - 16;

/// The largest order at which a square matrix and its lists fit in shared memory, rounded down.
pub(super) fn largest_order(ty: ElementType) -> usize {
    if ty == ElementType::C64 { 48 } else { 64 }
}

/// What one matrix asks of a block.
#[derive(Clone, Copy)]
pub(super) struct Demand {
    /// Its shared memory, at most [`MOST_BYTES`].
    pub bytes: usize,
    pub rows: usize,
    pub cols: usize,
    /// The most threads that any step can use.
    pub widest_step: usize,
}

/// `Teams` in the kernels.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Teams([u32; 4]);

impl Demand {
    /// Shares a batch of so many matrices among blocks and teams.
    pub fn share(self, total: usize) -> (Tiling, Teams) {
        // Serial steps leave the rest of a team idle. Tiny matrices do better with small teams,
        // because shared memory holds enough of them to keep a multiprocessor busy.
        let lanes = match self.bytes {
            ..=300 => 1,
            301..=768 => self.cols.min(2),
            _ => self.cols,
        };
        let tile = (THREADS / lanes).min(MOST_BYTES / self.bytes);
        let lanes = (THREADS / tile).min(self.widest_step);
        let threads = (tile * lanes).max(self.rows);
        let [total, tile, threads] = [total, tile, threads].map(|number| number as u32);
        (Tiling { total, tile, threads }, Teams([total, tile, lanes as u32, by(lanes)]))
    }
}
