//! Cutting views with any strides into contiguous runs, so that each kernel is one plain loop.

use crate::Pool;
use crate::arch::vectorized;
use crate::memory::copy;
use mathmux_api::{RawView, c64};
use smallvec::{SmallVec, smallvec};
use std::mem::MaybeUninit;

/// The elements of a buffer. A few of them stay in the first-level cache.
pub(super) const CHUNK: usize = 512;
/// The elements that are worth a thread.
pub(super) const GRAIN: usize = 1 << 17;
/// A column shorter than this is not worth a call of the kernel, even if that saves a copy.
const SHORT: usize = 16;

/// Writes so many elements to an output from some inputs, none of which overlaps it. It also gets the
/// spare buffers that it asked for.
pub(super) type Kernel<'a> = dyn Fn(usize, *mut u8, &[*const u8], &mut [Buffer]) + Sync + 'a;

/// A list with an item for each operand, which for a single function needs no allocation.
pub(super) type Few<T> = SmallVec<[T; 4]>;

/// A block of a view, whose elements make one run when taken down the columns.
#[derive(Clone, Copy)]
struct Block<'a> {
    view: &'a RawView,
    first: *mut u8,
    shape: [usize; 2],
}

impl Block<'_> {
    fn is_contiguous(&self) -> bool {
        let ([rows, cols], strides) = (self.shape, self.view.strides);
        (rows == 1 || strides[0] == 1) && (cols == 1 || strides[1] == rows as isize)
    }

    fn steps(&self) -> [isize; 2] {
        [self.view.strides[0], self.view.strides[1]]
    }
}

/// Runs `$body` with `$Bytes` as an array of `$size` bytes.
macro_rules! with_bytes {
    ($size:expr, $Bytes:ident => $body:expr) => {
        with_bytes!($size, $Bytes => $body; 1 2 4 8 16)
    };
    ($size:expr, $Bytes:ident => $body:expr; $($len:literal)*) => {
        match $size {
            $($len => {
                type $Bytes = [u8; $len];
                $body
            })*
            _ => unreachable!("no element has another size"),
        }
    };
}

/// Copies a block. Each end is its first element, and its steps down and across.
///
/// # Safety
/// The source is readable and the target writable.
#[inline(never)]
unsafe fn copy_block<E: Copy>(mut shape: [usize; 2], mut ends: [(*mut u8, [isize; 2]); 2]) {
    if shape[0] < shape[1].min(SHORT) {
        shape.reverse();
        ends.iter_mut().for_each(|(_, steps)| steps.reverse());
    }
    let [(from, [from_down, from_across]), (to, [to_down, to_across])] = ends;
    for j in 0..shape[1] as isize {
        for i in 0..shape[0] as isize {
            // SAFETY: this is an element of each block.
            unsafe {
                *to.cast::<E>().offset(i * to_down + j * to_across) =
                    *from.cast::<E>().offset(i * from_down + j * from_across)
            }
        }
    }
}

/// Gathers a block in which each column repeats one element. It writes `LINE` of those at a time.
///
/// # Safety
/// The block is readable, and `to` has room for it and `LINE` more elements.
#[inline(never)]
unsafe fn spread_row<E: Copy, const LINE: usize>(block: Block<'_>, to: *mut u8) {
    let (first, [rows, cols], across) = (block.first.cast::<E>(), block.shape, block.steps()[1]);
    vectorized!(for j in 0..cols {
        // SAFETY: what a column writes past its end, the next one overwrites.
        unsafe {
            let line = [*first.offset(j as isize * across); LINE];
            for i in 0..rows.div_ceil(LINE) {
                to.cast::<E>().add(j * rows + i * LINE).cast::<[E; LINE]>().write_unaligned(line);
            }
        }
    })
}

/// A stand-in for a run that is not contiguous, with room for what [`spread_row`] writes past its end.
#[repr(C, align(64))]
pub(super) struct Buffer(MaybeUninit<[c64; CHUNK + 4]>);

/// Lends `user` so many buffers. Those of a single function are on the stack.
#[inline(never)]
fn with_buffers(count: usize, user: &mut dyn FnMut(&mut [Buffer])) {
    match [const { Buffer(MaybeUninit::uninit()) }; 4].get_mut(..count) {
        Some(few) => user(few),
        // SAFETY: a buffer may be uninitialized.
        None => user(&mut unsafe { Box::new_uninit_slice(count).assume_init() }),
    }
}

impl Buffer {
    pub fn first(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }

    /// # Safety
    /// The block is readable, and has at most [`CHUNK`] elements.
    unsafe fn gather(&mut self, block: Block<'_>) {
        let (Block { view, first, shape: shape @ [rows, cols] }, to) = (block, self.first());
        // SAFETY: the buffer has room for the block, and each size is that of its elements.
        unsafe {
            match (view.inc(), view.ty.size()) {
                _ if view.conj => {
                    let source = RawView { origin: first, shape: [rows, cols, 1], ..*view };
                    copy(source, RawView::dense(to, view.ty, source.shape, false))
                }
                (_, size) if block.is_contiguous() => {
                    to.copy_from_nonoverlapping(first, rows * cols * size)
                }
                (0, 4) => spread_row::<f32, 8>(block, to),
                (0, 8) => spread_row::<[f32; 2], 4>(block, to),
                (0, 16) => spread_row::<[f64; 2], 2>(block, to),
                (_, size) => {
                    let ends = [(first, block.steps()), (to, [1, rows as isize])];
                    with_bytes!(size, Bytes => copy_block::<Bytes>(shape, ends))
                }
            }
        }
    }

    /// # Safety
    /// The block is writable, and the buffer holds as many elements.
    unsafe fn scatter(&mut self, block: Block<'_>) {
        let ends = [(self.first(), [1, block.shape[0] as isize]), (block.first, block.steps())];
        // SAFETY: the size is that of the block's elements.
        unsafe {
            with_bytes!(block.view.ty.size(), Bytes => copy_block::<Bytes>(block.shape, ends))
        }
    }
}

/// Runs a kernel, which needs so many `spare` buffers, over all of some views. The first is the output.
/// They may be left in another order of their elements.
///
/// # Safety
/// The views are host memory of one shape, of the kernel's types. An input is the output itself or
/// does not overlap it.
pub(super) unsafe fn each_chunk(
    pool: &Pool,
    views: &mut [RawView],
    spare: usize,
    kernel: &Kernel<'_>,
) {
    let (output, inputs) = (&views[0], &views[1..]);
    let is_plain = |input: &RawView| input.is_dense() && is_read_directly(input, output);
    if !(output.is_dense() && inputs.iter().all(is_plain)) {
        // SAFETY: both functions ask the same.
        return unsafe { each_block(pool, views, spare, kernel) };
    }
    let len = output.len();
    pool.split(len.div_ceil(CHUNK), GRAIN / CHUNK, |chunks| {
        let (first, end) = (chunks.start * CHUNK, len.min(chunks.end * CHUNK));
        let at = |view: &RawView| view.origin.wrapping_add(first * view.ty.size());
        let sources: Few<_> = inputs.iter().map(|input| at(input).cast_const()).collect();
        let mut run = |buffers: &mut [Buffer]| kernel(end - first, at(output), &sources, buffers);
        if spare == 0 { run(&mut []) } else { with_buffers(spare, &mut run) }
    })
}

/// Whether a kernel can read an input's columns where they are.
fn is_read_directly(input: &RawView, output: &RawView) -> bool {
    input.inc() == 1 && !input.conj && input.origin != output.origin
}

/// [`each_chunk`] for any strides. Short columns go side by side into one run.
///
/// # Safety
/// As there.
#[inline(never)]
unsafe fn each_block(pool: &Pool, views: &mut [RawView], spare: usize, kernel: &Kernel<'_>) {
    // A vector that runs forward is as simple as it gets.
    if views[0].shape[1..] != [1, 1] || views[0].inc() != 1 {
        RawView::simplify_all(views);
    }
    if views[0].rows() * views[0].cols() < 4 * SHORT && views[0].count() > views[0].cols() {
        views.iter_mut().for_each(|view| *view = view.swapped(1, 2));
    }
    let (views, [rows, cols, count]) = (&*views, views[0].shape);
    // Longer columns only go together if that copies nothing which one alone would not.
    let has_gaps =
        |view: &RawView| view.inc() != 0 && ![0, rows as isize].contains(&view.strides[1]);
    let span = if rows < SHORT || !views.iter().any(has_gaps) { (CHUNK / rows).max(1) } else { 1 };
    // Neighbouring columns of a strided view share cache lines, so a tile has several.
    let is_strided = views.iter().any(|view| view.inc().unsigned_abs() > 1);
    let width = if is_strided && span == 1 { SHORT } else { span };
    let needs_buffers =
        views[0].inc() != 1 || !views[1..].iter().all(|input| is_read_directly(input, &views[0]));
    let height = if needs_buffers { CHUNK } else { 16 * CHUNK };
    let (down, across) = (rows.div_ceil(height), cols.div_ceil(width));
    let tile_size = rows.min(height) * cols.min(width);
    pool.split(down * across * count, GRAIN / tile_size, |tiles| {
        with_buffers(views.len() + spare, &mut |buffers| {
            let held = smallvec![(std::ptr::null_mut(), [0; 2]); views.len()];
            let mut runs = Runs {
                views,
                kernel,
                buffers,
                held,
                sources: smallvec![std::ptr::null(); views.len() - 1],
            };
            let mut tile =
                [tiles.start % down, tiles.start / down % across, tiles.start / down / across];
            for _ in tiles.clone() {
                let (i, first) = (tile[0] * height, tile[1] * width);
                let (mut j, end) = (first, cols.min(first + width));
                while j < end {
                    // SAFETY: the block lies within the views, and within this thread's tile.
                    unsafe { runs.run([i, j, tile[2]], [height.min(rows - i), span.min(end - j)]) };
                    j += span;
                }
                tile = match tile {
                    [i, j, k] if i + 1 < down => [i + 1, j, k],
                    [_, j, k] if j + 1 < across => [0, j + 1, k],
                    [_, _, k] => [0, 0, k + 1],
                };
            }
        })
    });
}

/// One thread's means to run a kernel on blocks of some views, of which the first is the output.
struct Runs<'a> {
    views: &'a [RawView],
    kernel: &'a Kernel<'a>,
    /// One for each view, and then the kernel's.
    buffers: &'a mut [Buffer],
    /// The block that each input's buffer holds. A repeated one is gathered only once.
    held: Few<(*mut u8, [usize; 2])>,
    sources: Few<*const u8>,
}

impl Runs<'_> {
    /// # Safety
    /// The block lies within the views, and is run only once. If it needs a buffer, it fits one.
    #[inline(always)]
    unsafe fn run(&mut self, place: [usize; 3], shape: [usize; 2]) {
        let block = |view| Block { view, first: view.address(place), shape };
        let (buffers, spare) = self.buffers.split_at_mut(self.views.len());
        let (target, sources) = (block(&self.views[0]), &mut self.sources[..]);
        for (index, source) in self.views.iter().map(block).enumerate().skip(1) {
            let (buffer, held) = (&mut buffers[index], &mut self.held[index]);
            if source.is_contiguous() && !source.view.conj && source.first != target.first {
                sources[index - 1] = source.first;
                continue;
            }
            // The first columns of a block, or rows of a column, are the start of its run.
            let (first, [rows, cols]) = *held;
            let is_start = if shape[1] == 1 { shape[0] <= rows } else { shape[0] == rows };
            if !(first == source.first && is_start && shape[1] <= cols) {
                // SAFETY: the block is a part of an input.
                unsafe { buffer.gather(source) };
                *held = (source.first, shape);
            }
            sources[index - 1] = buffer.first();
        }
        let is_direct = target.is_contiguous();
        let to = if is_direct { target.first } else { buffers[0].first() };
        (self.kernel)(shape[0] * shape[1], to, sources, spare);
        if !is_direct {
            // SAFETY: the kernel has written the buffer, and the block is a part of the output.
            unsafe { buffers[0].scatter(target) }
        }
    }
}
