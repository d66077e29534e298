//! Laying a tile of matrices out in a block's shared memory.

use crate::{Launch, Launcher, Module};
use mathmux_api::{Diag, RawView, Result, Uplo};
use std::ffi::CStr;

/// The shared memory that every GPU grants a block without being asked for more.
pub(super) const MOST_SHARED_BYTES: usize = 48 << 10;

/// How a batch is shared among blocks.
#[derive(Clone, Copy)]
pub(super) struct Tiling {
    /// The matrices of the batch.
    pub total: u32,
    /// The matrices of a block.
    pub tile: u32,
    pub threads: u32,
}

impl Tiling {
    /// Tiles that are small enough for many to be in flight on each multiprocessor, when a problem
    /// takes these bytes of shared memory and these threads.
    pub fn new(total: usize, bytes: usize, threads: usize) -> Tiling {
        const THREADS: usize = 128;
        // With one thread to a problem, only a larger tile keeps a warp's lanes busy.
        let most_bytes = if threads == 1 { 44 << 10 } else { 32 << 10 };
        let tile = (most_bytes / bytes).min(THREADS / threads).max(1);
        Tiling { total: total as u32, tile: tile as u32, threads: THREADS as u32 }
    }

    /// The room that a tile takes, when a matrix takes `each`.
    pub fn room(self, each: usize) -> usize {
        self.tile as usize * each
    }

    /// # Safety
    /// As for [`Module::launch`], and the kernel keeps within these bytes of shared memory.
    pub unsafe fn launch<A>(
        self,
        (stream, module): (&dyn Launcher, &Module),
        name: &'static CStr,
        shared_bytes: usize,
        arguments: A,
    ) -> Result<()> {
        let (grid, block) = ([self.total.div_ceil(self.tile), 1, 1], [self.threads, 1, 1]);
        // SAFETY: a block gets the threads and the shared memory that the arguments were laid out for.
        unsafe { module.launch(stream, name, Launch { grid, block, shared_bytes }, arguments) }
    }
}

/// Where matrices lie in shared memory, in elements.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub start: usize,
    pub down: usize,
    pub across: usize,
    pub pitch: usize,
}

impl Place {
    /// Column-major storage. Odd steps keep the threads of a warp on different banks.
    pub fn by_columns(view: &RawView, is_padded: bool) -> Place {
        let across = view.rows() | usize::from(is_padded);
        Place { start: 0, down: 1, across, pitch: (across * view.cols()) | usize::from(is_padded) }
    }

    pub fn transposed(self) -> Place {
        Place { down: self.across, across: self.down, ..self }
    }
}

/// The factor with which `quotient` in the kernels divides by this number.
pub(super) fn by(divisor: usize) -> u32 {
    (1_u32 << 16).div_ceil(divisor as u32)
}

/// `Stack` in the kernels.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub(super) struct Stack {
    origin: usize,
    strides: [i64; 2],
    shape: [u32; 2],
    steps: [u32; 2],
    reciprocals: [u32; 2],
    place: [u32; 4],
    diagonals: [i32; 2],
}

impl Stack {
    /// All of each column-major matrix. A block has a thread for each row at least.
    pub fn new(
        view: &RawView,
        Place { start, down, across, pitch }: Place,
        tiling: Tiling,
    ) -> Stack {
        let columns = tiling.threads as usize / view.rows();
        let col_step = columns.min(view.cols());
        Stack {
            origin: view.origin.addr(),
            strides: [view.ld() as i64, view.batch_stride() as i64],
            shape: [view.rows() as u32, view.cols() as u32],
            steps: [col_step as u32, (columns / col_step) as u32],
            reciprocals: [by(view.rows()), by(col_step)],
            place: [start, down, across, pitch].map(|offset| offset as u32),
            diagonals: [-(view.cols() as i32), view.rows() as i32],
        }
    }

    /// Only what counts of a triangular matrix.
    pub fn triangle(mut self, uplo: Uplo, diag: Diag) -> Stack {
        let skipped = i32::from(diag == Diag::Unit);
        match uplo {
            Uplo::Lower => self.diagonals[0] = skipped,
            Uplo::Upper => self.diagonals[1] = -skipped,
        }
        self
    }
}
