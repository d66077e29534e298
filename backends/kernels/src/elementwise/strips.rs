//! Launching the kernels that follow `strips.cu`.

use crate::Launch;
use crate::map::block_for;
use mathmux_api::{ElementType, RawView};

/// A view as a kernel takes it.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Operand {
    origin: *mut u8,
    strides: [isize; 3],
    pace: isize,
    conj: u32,
    ty: u32,
}

impl Operand {
    pub const NONE: Operand =
        Operand { origin: std::ptr::null_mut(), strides: [0; 3], pace: 0, conj: 0, ty: 0 };
}

/// How a launch shares out the places of its views.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Tiling {
    shape: [usize; 3],
    tile: [usize; 3],
    axis: u32,
    spacing: u32,
}

/// A thread has 32 bytes of each input under way, which hides the memory's latency.
pub(super) fn strip_len(ty: ElementType) -> usize {
    32 / ty.size()
}

impl Tiling {
    /// The tiling of [simplified](RawView::simplify) views into strips of this length.
    pub fn new(views: &[RawView], strip_len: usize) -> (Tiling, Launch) {
        /// Within both vendors' limits on each axis.
        const MOST_BLOCKS: [usize; 3] = [1 << 22, 65_535, 65_535];
        let (shape, block) = (views[0].shape, block_for(views));
        // The first axis that fills a strip, or else the one that comes closest.
        let filled = |&axis: &usize| shape[axis].div_ceil(block[axis]).min(4 * strip_len);
        let axis = (0..3).rev().max_by_key(filled).unwrap_or(0);
        let mut tile = block;
        tile[axis] *= strip_len;
        let grid = [0, 1, 2].map(|n| shape[n].div_ceil(tile[n]).min(MOST_BLOCKS[n]) as u32);
        let tiling = Tiling { shape, tile, axis: axis as u32, spacing: block[axis].ilog2() };
        (tiling, Launch { grid, block: block.map(|threads| threads as u32), shared_bytes: 0 })
    }

    /// One of those views.
    pub fn operand(&self, view: &RawView) -> Operand {
        let strides = view.strides.map(|stride| stride.wrapping_mul(view.ty.size() as isize));
        let pace = strides[self.axis as usize].wrapping_shl(self.spacing);
        Operand { origin: view.origin, strides, pace, conj: view.conj.into(), ty: view.ty as u32 }
    }
}

/// The parameter of a kernel with up to three inputs.
#[repr(C)]
pub(super) struct Strips {
    tiling: Tiling,
    operands: [Operand; 4],
}

impl Strips {
    /// For views of one shape, and a module that was compiled with this `STRIP`.
    pub fn new(z: RawView, inputs: &[RawView], strip_len: usize) -> (Strips, Launch) {
        let views = RawView::simplify(
            [0, 1, 2, 3].map(|at: usize| *inputs.get(at.wrapping_sub(1)).unwrap_or(&z)),
        );
        let (tiling, launch) = Tiling::new(&views, strip_len);
        let operand =
            |at: usize| if at <= inputs.len() { tiling.operand(&views[at]) } else { Operand::NONE };
        (Strips { tiling, operands: std::array::from_fn(operand) }, launch)
    }
}
