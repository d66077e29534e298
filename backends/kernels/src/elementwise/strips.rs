//! Launching the kernels that follow `strips.cu`.

use crate::map::{Slot, block_for};
use crate::{Launch, Launcher, Module};
use mathmux_api::{ElementType, RawView, Result};
use std::ffi::CStr;

#[repr(C)]
struct Operand {
    origin: *mut u8,
    strides: [isize; 3],
    pace: isize,
    conj: u32,
    ty: u32,
}

#[repr(C)]
struct Arguments {
    constants: [Slot; 3],
    shape: [usize; 3],
    tile: [usize; 3],
    axis: u32,
    spacing: u32,
    rounds: u64,
    operands: [Operand; 4],
}

/// A thread has 32 bytes of each input under way, which hides the memory's latency.
pub(super) fn strip_len(ty: ElementType) -> usize {
    32 / ty.size()
}

/// A kernel, with all that it takes beside its views.
pub(super) struct Strips {
    pub name: &'static CStr,
    /// The `STRIP` that its module was compiled with.
    pub len: usize,
    pub constants: [Slot; 3],
    pub rounds: bool,
}

impl Strips {
    /// An input that is empty or not given stands for its constant.
    ///
    /// # Safety
    /// The views are device memory of one shape and of the kernel's types. An input is the output
    /// itself or does not overlap it.
    pub unsafe fn launch(
        self,
        stream: &dyn Launcher,
        module: &Module,
        z: RawView,
        inputs: &[RawView],
    ) -> Result<()> {
        /// Within both vendors' limits on each axis.
        const MOST_BLOCKS: [usize; 3] = [1 << 22, 65_535, 65_535];
        let given = |index: usize| inputs.get(index).filter(|input| !input.is_empty()).copied();
        let all = [Some(z), given(0), given(1), given(2)];
        let views = RawView::simplify(all.map(|view| view.unwrap_or(z)));
        let (shape, block) = (views[0].shape, block_for(&views));
        // The first axis that fills a strip, or else the one that comes closest.
        let filled = |&axis: &usize| shape[axis].div_ceil(block[axis]).min(4 * self.len);
        let axis = (0..3).rev().max_by_key(filled).unwrap_or(0);
        let mut tile = block;
        tile[axis] *= self.len;
        let grid = [0, 1, 2].map(|n| shape[n].div_ceil(tile[n]).min(MOST_BLOCKS[n]) as u32);
        let operand = |index: usize| {
            let view = views[index];
            let strides = view.strides.map(|stride| stride.wrapping_mul(view.ty.size() as isize));
            Operand {
                origin: all[index].map_or(std::ptr::null_mut(), |_| view.origin),
                strides,
                pace: strides[axis].wrapping_mul(block[axis] as isize),
                conj: view.conj.into(),
                ty: view.ty as u32,
            }
        };
        let arguments = Arguments {
            constants: self.constants,
            shape,
            tile,
            axis: axis as u32,
            spacing: block[axis].ilog2(),
            rounds: self.rounds.into(),
            operands: std::array::from_fn(operand),
        };
        let launch = Launch { grid, block: block.map(|threads| threads as u32), shared_bytes: 0 };
        // SAFETY: `Arguments` mirrors the kernel's struct, and the caller vouches for the views.
        unsafe { module.launch(stream, self.name, launch, arguments) }
    }
}
