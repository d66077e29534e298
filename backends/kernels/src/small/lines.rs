//! The host's side of `lines.cu`: square matrices in registers, with a module for each order.

use super::LARGEST_ORDER;
use super::tiles::{MOST_SHARED_BYTES, Place, Tiling};
use mathmux_api::ElementType;

/// The routines that work this way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Job {
    Cholesky,
    Lu,
    Inverse,
}

/// How a matrix is spread over threads and shared memory.
pub(super) struct Layout {
    job: Job,
    n: usize,
    /// The threads of a matrix.
    lanes: usize,
    lines: usize,
    line_length: usize,
    /// The matrices of a block.
    tile: usize,
}

impl Layout {
    pub fn new(job: Job, ty: ElementType, n: usize) -> Layout {
        let bytes = n * ty.size();
        // Odd numbers of 16 bytes keep wide accesses aligned, and on different banks.
        let line_length = (bytes.div_ceil(16) | 1) * 16 / ty.size();
        let lines = (n + usize::from(job != Job::Cholesky)) | 1;
        let most_matrices = MOST_SHARED_BYTES / (lines * line_length * ty.size());
        // More rows to a thread mean fewer exchanges for each, until the registers run out.
        let rows = match job {
            // A block needs a thread for each row of one matrix.
            Job::Cholesky if most_matrices == 1 || bytes > 512 => 1,
            Job::Cholesky => 1 + usize::from(n <= 4 || bytes > 128),
            Job::Lu if n <= 16 => 2,
            // The compiler would give up unrolling so much complex arithmetic.
            Job::Lu if ty.is_complex() => 1,
            Job::Lu => (640 / bytes).min(4),
            Job::Inverse => 1 + usize::from(n <= 8 || !ty.is_complex()),
        };
        let lanes = n.div_ceil(rows);
        // Barriers cost more in a larger block, which pays only while the matrices are small.
        let threads = if n <= 14 || lanes == n && n <= 16 { 128 } else { 64 };
        Layout { job, n, lanes, lines, line_length, tile: (threads / lanes).min(most_matrices) }
    }

    /// The constants that the kernels expect.
    pub fn definitions(&self) -> String {
        let Layout { job, n, lanes, lines, line_length, .. } = *self;
        format!(
            "#define IS_CHOLESKY {}\nconstexpr i32 N = {n}, LANES = {lanes}, ROWS = {}, \
             LINES = {lines}, LINE_LENGTH = {line_length}, LARGEST_ORDER = {LARGEST_ORDER};\n",
            u8::from(job == Job::Cholesky),
            n.div_ceil(lanes),
        )
    }

    /// A column in each line.
    pub fn by_columns(&self) -> Place {
        Place { start: 0, down: 1, across: self.line_length, pitch: self.lines * self.line_length }
    }

    pub fn tiling(&self, total: usize) -> Tiling {
        let threads = self.tile * self.lanes;
        Tiling { total: total as u32, tile: self.tile as u32, threads: threads as u32 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::small::{SCALARS, factor};

    /// Tiles are moved with a thread for each row, and LU's keys and pivots have one line.
    #[test]
    fn every_layout_fits_a_block() {
        for (ty, job) in SCALARS
            .into_iter()
            .flat_map(|ty| [Job::Cholesky, Job::Lu, Job::Inverse].map(|job| (ty, job)))
        {
            let largest =
                if job == Job::Cholesky { factor::largest_cholesky(ty) } else { LARGEST_ORDER };
            for n in 1..=largest {
                let Layout { lanes, line_length, tile, .. } = Layout::new(job, ty, n);
                let fits = (n..=256).contains(&(tile * lanes)) && line_length >= n;
                assert!(fits, "{job:?} of {ty} at order {n}");
            }
        }
    }
}
