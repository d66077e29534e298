//! Cutting views with any strides into short, contiguous runs, so that each kernel is one plain loop.

use crate::Pool;
use crate::memory::copy;
use mathmux_api::{RawView, c64};
use std::mem::MaybeUninit;

/// The most elements of a run. Four buffers of them stay in the first-level cache.
pub(super) const CHUNK: usize = 512;
/// The elements that are worth a thread.
pub(super) const GRAIN: usize = 1 << 17;

/// Writes so many elements to an output from three inputs, none of which overlaps it.
pub(super) type Kernel<'a> = dyn Fn(usize, *mut u8, [*const u8; 3]) + Sync + 'a;

/// A stand-in for a run that is not contiguous.
struct Buffer {
    elements: MaybeUninit<[c64; CHUNK]>,
    /// The element that it is filled with, and how often, if it holds a repeated one.
    repeats: (*mut u8, usize),
}

impl Buffer {
    fn like(&mut self, run: &RawView) -> RawView {
        RawView::dense(self.elements.as_mut_ptr().cast(), run.ty, run.shape, false)
    }

    /// # Safety
    /// The run is readable, and has at most [`CHUNK`] elements.
    unsafe fn gather(&mut self, run: RawView) -> *const u8 {
        let dense = self.like(&run);
        if run.inc() != 0 || self.repeats.0 != run.origin || self.repeats.1 < run.rows() {
            // SAFETY: the caller vouches for the run, and the buffer has room for it.
            unsafe { copy(run, dense) };
            self.repeats = (run.origin, if run.inc() == 0 { run.rows() } else { 0 });
        }
        dense.origin
    }
}

/// Runs a kernel over all of `output`. The last input also stands for any that are not given.
///
/// # Safety
/// The views are host memory of one shape, of the kernel's types. An input is the output itself or
/// does not overlap it.
pub(super) unsafe fn each_chunk(
    pool: &Pool,
    output: RawView,
    inputs: &[RawView],
    kernel: &Kernel<'_>,
) {
    /// Runs shorter than this are better taken across.
    const SHORT: usize = 16;
    let input = |index: usize| *inputs.get(index).unwrap_or(&output);
    let mut views = RawView::simplify([output, input(0), input(1), input(2)]);
    let longest = if views[0].cols() >= views[0].count() { 1 } else { 2 };
    if views[0].rows() < SHORT.min(views[0].shape[longest]) {
        views = views.map(|view| view.swapped(0, longest));
    }
    let [rows, cols, count] = views[0].shape;
    // Neighbouring columns of a strided view share cache lines, so they are taken together.
    let width = if views.iter().any(|view| view.inc().unsigned_abs() > 1) { SHORT } else { 1 };
    let (down, across) = (rows.div_ceil(CHUNK), cols.div_ceil(width));
    let tile_size = rows.min(CHUNK) * cols.min(width);
    pool.split(down * across * count, GRAIN / tile_size, |tiles| {
        let new =
            |_| Buffer { elements: MaybeUninit::uninit(), repeats: (std::ptr::null_mut(), 0) };
        let [spare, buffers @ ..] = &mut std::array::from_fn::<_, 4, _>(new);
        for tile in tiles {
            let (i, first, k) =
                (tile % down * CHUNK, tile / down % across * width, tile / down / across);
            let shape = [CHUNK.min(rows - i), 1, 1];
            for j in first..cols.min(first + width) {
                let run =
                    |view: &RawView| RawView { origin: view.address([i, j, k]), shape, ..*view };
                let (target, mut sources) = (run(&views[0]), [std::ptr::null(); 3]);
                for index in 0..inputs.len() {
                    let source = run(&views[index + 1]);
                    let is_plain =
                        source.inc() == 1 && !source.conj && source.origin != target.origin;
                    sources[index..].fill(match is_plain {
                        true => source.origin,
                        // SAFETY: the run is a part of an input.
                        false => unsafe { buffers[index].gather(source) },
                    });
                }
                if target.inc() == 1 {
                    kernel(shape[0], target.origin, sources);
                } else {
                    let dense = spare.like(&target);
                    kernel(shape[0], dense.origin, sources);
                    // SAFETY: the kernel has written the buffer, and the run is a part of the output.
                    unsafe { copy(dense, target) };
                }
            }
        }
    });
}
