//! The host's side of `panel.cu`: the steps of blocked factorizations that are not BLAS.

use crate::proof::{on_device, proof};
use crate::{Family, Launch, Launcher, Module};
use mathmux_api::{Element, ElementType, RawOperand, RawView, Real, Result, Scalar, for_types};
use std::ffi::CStr;
use std::ops::Range;
use std::ptr::null_mut;

/// The search for a pivot narrows a block's candidates down to this many.
const FEWEST_THREADS: usize = 16;
const MOST_THREADS: usize = 256;
const CANDIDATE_BYTES: usize = 16;

pub(super) static FAMILY: Family = Family {
    name: "panel",
    shared_bytes: MOST_THREADS * CANDIDATE_BYTES,
    source: concat!(include_str!("small/tiles.cu"), include_str!("panel.cu")),
    definitions: |_, _| format!("constexpr u32 FEWEST_THREADS = {FEWEST_THREADS};\n"),
    samples: || vec![(ElementType::F32, 0), (ElementType::C64, 0)],
    prove: |stream, module| proof!(stream, module, prove),
};

/// Whether [`Panels`] work for a type.
pub fn is_usable(stream: &dyn Launcher, ty: ElementType) -> bool {
    FAMILY.is_usable(stream, ty, 0)
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Arguments {
    a: *mut u8,
    strides: [isize; 3],
    pivots: *mut i32,
    pivot_stride: isize,
    info: *mut i32,
    room: [*mut u8; 2],
    done: *mut i32,
    shape: [usize; 2],
    first: usize,
    width: usize,
    is_hermitian: u32,
    is_reversed: u32,
}

/// A batch of matrices that is being factored, from the first column to the last.
pub struct Panels<'a> {
    stream: &'a dyn Launcher,
    module: &'a Module,
    count: u32,
    arguments: Arguments,
}

/// What an indefinite panel needs beside the matrix.
pub struct Indefinite {
    /// Dense room for the panel's columns of `L` and of `L·D`, and for one more.
    pub room: [RawView; 2],
    /// Gets the number of columns that were factored.
    pub done: RawOperand<i32>,
    /// Whether the matrix is Hermitian, and not symmetric.
    pub is_hermitian: bool,
    /// Whether pivots count from the other end, because the matrix is a reversed upper triangle.
    pub is_reversed: bool,
}

impl<'a> Panels<'a> {
    /// The panels of `a`, whose factorization writes these `pivots` and this `info`.
    pub fn new(
        stream: &'a dyn Launcher,
        a: RawView,
        pivots: Option<RawOperand<i32>>,
        info: RawOperand<i32>,
    ) -> Result<Self> {
        let module = FAMILY.module(stream, a.ty, 0)?;
        Ok(Panels::with_module(stream, module, a, pivots, info))
    }

    fn with_module(
        stream: &'a dyn Launcher,
        module: &'a Module,
        a: RawView,
        pivots: Option<RawOperand<i32>>,
        info: RawOperand<i32>,
    ) -> Self {
        let arguments = Arguments {
            a: a.origin,
            strides: a.strides,
            pivots: pivots.map_or(null_mut(), |pivots| pivots.ptr()),
            pivot_stride: pivots.map_or(0, |pivots| pivots.batch_stride()),
            info: info.ptr(),
            room: [null_mut(); 2],
            done: null_mut(),
            shape: [a.rows(), a.cols()],
            first: 0,
            width: 0,
            is_hermitian: 0,
            is_reversed: 0,
        };
        Panels { stream, module, count: a.count() as u32, arguments }
    }

    /// Factors the lower triangle of a diagonal block, of order 256 at most.
    ///
    /// # Safety
    /// The operands are a valid call's, and the earlier columns are factored and applied to these.
    pub unsafe fn cholesky(&self, columns: Range<usize>) -> Result<()> {
        // SAFETY: each row of the block gets a thread.
        unsafe { self.factor(c"panel_cholesky", columns.len(), self.on(&columns)) }
    }

    /// Factors these columns, and makes their row exchanges in the whole matrix.
    ///
    /// # Safety
    /// As for [`cholesky`](Self::cholesky), and there are pivots.
    pub unsafe fn lu(&self, columns: Range<usize>) -> Result<()> {
        /// Enough blocks to fill any device. Further columns go to the same threads.
        const MOST_BLOCKS: usize = 1 << 12;
        const THREADS: usize = 64;
        let (arguments, [rows, cols]) = (self.on(&columns), self.arguments.shape);
        let blocks = (cols - columns.len()).div_ceil(THREADS).min(MOST_BLOCKS) as u32;
        let (grid, block) = ([self.count, blocks, 1], [1, THREADS as u32, 1]);
        // SAFETY: the first kernel leaves pivots that name rows of the matrix.
        unsafe {
            self.factor(c"panel_lu", rows - columns.start, arguments)?;
            if blocks == 0 {
                return Ok(());
            }
            let launch = Launch { grid, block, shared_bytes: 0 };
            self.module.launch(self.stream, c"panel_exchange", launch, arguments)
        }
    }

    /// Factors these columns of one lower triangle, and the next too if the last pivot is a block.
    ///
    /// # Safety
    /// As for [`lu`](Self::lu), and `with` is writable device memory of the sizes that it states.
    pub unsafe fn indefinite(&self, columns: Range<usize>, with: &Indefinite) -> Result<()> {
        let arguments = Arguments {
            room: with.room.map(|room| room.origin),
            done: with.done.ptr(),
            is_hermitian: with.is_hermitian.into(),
            is_reversed: with.is_reversed.into(),
            ..self.on(&columns)
        };
        // SAFETY: the caller vouches for the room too.
        unsafe { self.factor(c"panel_indefinite", arguments.shape[0] - columns.start, arguments) }
    }

    fn on(&self, columns: &Range<usize>) -> Arguments {
        Arguments { first: columns.start, width: columns.len(), ..self.arguments }
    }

    /// Launches a block for each matrix, with a thread for each of `rows` as far as they go.
    unsafe fn factor(&self, name: &'static CStr, rows: usize, arguments: Arguments) -> Result<()> {
        let threads = rows.next_multiple_of(FEWEST_THREADS).min(MOST_THREADS);
        let launch = Launch {
            grid: [self.count, 1, 1],
            block: [threads as u32, 1, 1],
            shared_bytes: threads * CANDIDATE_BYTES,
        };
        // SAFETY: `Arguments` mirrors the kernels' struct, and the module is of the matrices' type.
        unsafe { self.module.launch(self.stream, name, launch, arguments) }
    }
}

/// Factors the matrix `1 + min(i, j)` in each way. Its lower factors hold only ones.
fn prove<T: Scalar>(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    const N: usize = 3;
    // Three matrices, and then room for the indefinite panel.
    let element = |at: usize| T::from_real(Real::nearest((1 + (at % N).min(at / N % N)) as f64));
    let mut integers = Vec::new();
    let factors = on_device(stream, (0..5 * N * N).map(element).collect(), |all| {
        let matrix = |k| RawView::dense(all.origin, T::TYPE, [N, N, 5], true).narrowed(2, k, 1);
        integers = on_device(stream, vec![-1; N + 2], |integers| {
            let [info, done, pivots] = [0, 1, 2].map(|i| RawOperand::new(integers).element(i));
            let panels = |k| Panels::with_module(stream, module, matrix(k), Some(pivots), info);
            let room = [matrix(3), matrix(4)];
            let with = Indefinite { room, done, is_hermitian: true, is_reversed: false };
            // SAFETY: these are disjoint parts of the device's copies. No pivot is a block.
            unsafe {
                panels(0).cholesky(0..N)?;
                panels(1).lu(0..N)?;
                panels(2).indefinite(0..N, &with)
            }
        })?;
        Ok(())
    })?;
    let mut columns = factors.chunks(N).take(3 * N).enumerate();
    Ok(integers == [0, 3, 1, 2, 3] && columns.all(|(j, l)| l[j % N..].iter().all(T::is_one)))
}
