//! A transform of up to three axes, as one pass over memory for each.

use super::GRAIN;
use super::lines::{Lines, complex_mut, parts_mut};
use crate::Pool;
use mathmux_api::fft::{Dft, DftKind, DftPlan};
use mathmux_api::{Complex, RawOperand, RawView, Real, Result, memory};
use mathmux_rustfft::Precision;
use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::Arc;

pub(super) struct Plan<R: Precision> {
    pool: Arc<Pool>,
    passes: Vec<Pass<R>>,
}

/// The transform along one axis.
struct Pass<R: Precision> {
    lines: Lines<R>,
    /// The step along a line, which is also the number of lines that take turns.
    stride: usize,
    factor: R,
}

impl<R: Real + Precision> Plan<R> {
    pub fn new(pool: Arc<Pool>, dft: Dft) -> Self {
        let [_, spectrum] = dft.domains();
        let pass = |axis: usize| {
            let kind = match dft.kind {
                DftKind::RealForward if axis > 0 => DftKind::Forward,
                kind => kind,
            };
            let factor = if axis + 1 == dft.rank() { dft.scaling.factor() } else { 1.0 };
            let lines = Lines::new(kind, dft.lengths[axis]);
            Pass { lines, stride: spectrum.strides[axis], factor: R::nearest(factor) }
        };
        Plan { pool, passes: (0..dft.rank()).map(pass).collect() }
    }
}

impl<R: Real + Precision> DftPlan for Plan<R> {
    unsafe fn run(&self, x: RawView, y: RawView, _: bool) -> Result<()> {
        let (mut x, y) = (RawOperand::new(x), RawOperand::new(y));
        for pass in &self.passes {
            // SAFETY: each pass was made for these arrays, and all but the first work in the output.
            unsafe {
                match pass.stride {
                    1 => pass.run_contiguous(&self.pool, x, y)?,
                    _ => pass.run_strided(&self.pool, x, y)?,
                }
            }
            x = y;
        }
        Ok(())
    }
}

impl<R: Real + Precision> Pass<R> {
    fn scale(&self, parts: &mut [R]) {
        if self.factor != R::one() {
            parts.iter_mut().for_each(|part| *part *= self.factor);
        }
    }

    /// # Safety
    /// They are dense, hold as many whole lines, and are the same or apart. `y` is writable.
    unsafe fn run_contiguous(&self, pool: &Pool, x: RawOperand<R>, y: RawOperand<R>) -> Result<()> {
        /// The parts that are still in the cache when they are scaled.
        const RUN: usize = 4096;
        let ([x_parts, y_parts], is_in_place) = (self.lines.parts(), x.origin == y.origin);
        // RustFFT takes short lines in pairs. With fixed runs, the pairs do not depend on the threads.
        let (lines, per_run) = (y.len() / y_parts, RUN.div_ceil(y_parts));
        pool.try_split(lines.div_ceil(per_run), 2 * GRAIN / (per_run * y_parts), &|runs| {
            let mut scratch = self.lines.scratch(is_in_place)?;
            for first in runs.map(|run| run * per_run) {
                let count = per_run.min(lines - first);
                // SAFETY: these lines are the output's, and only this thread has them.
                let to = unsafe { from_raw_parts_mut(y.at(first * y_parts, 0), count * y_parts) };
                if is_in_place {
                    self.lines.run_in_place(complex_mut(to), &mut scratch);
                } else {
                    // SAFETY: these lines are the input's, which is apart from the output.
                    let from = unsafe { from_raw_parts(x.at(first * x_parts, 0), count * x_parts) };
                    self.lines.run(from, to, &mut scratch);
                }
                self.scale(to);
            }
            Ok(())
        })
    }

    /// Gathers a few neighbouring lines at a time, transforms them, and puts them back.
    ///
    /// # Safety
    /// As for [`run_contiguous`](Self::run_contiguous), with complex lines, of which `stride` take turns.
    unsafe fn run_strided(&self, pool: &Pool, x: RawOperand<R>, y: RawOperand<R>) -> Result<()> {
        let (len, stride) = (self.lines.parts()[0] / 2, self.stride);
        // Short lines make wider tiles, which keep the calls few.
        let width = (1024 / len).max(256 / size_of::<Complex<R>>()).min(stride);
        let (slabs, tiles_across) = (y.len() / (2 * len * stride), stride.div_ceil(width));
        pool.try_split(slabs * tiles_across, GRAIN / (width * len), &|tiles| {
            let mut scratch = self.lines.scratch(true)?;
            let mut buffer = memory::filled(width * len, Complex::default())?;
            for tile in tiles {
                let first = tile % tiles_across * width;
                let corner = tile / tiles_across * len * stride + first;
                let tile = &mut buffer[..width.min(stride - first) * len];
                let [from, to] = [x, y].map(|z| z.at(2 * corner, 0).cast::<Complex<R>>());
                each_element(tile, len, stride, |value, offset| {
                    // SAFETY: each offset is that of an element of the tile, which only this thread has.
                    *value = unsafe { *from.add(offset) }
                });
                self.lines.run_in_place(tile, &mut scratch);
                self.scale(parts_mut(tile));
                // SAFETY: as above.
                each_element(tile, len, stride, |value, offset| unsafe {
                    *to.add(offset) = *value
                });
            }
            Ok(())
        })
    }
}

/// Visits the lines of a tile, each element with its offset in the array. It takes a few rows at a time, so that
/// lengths and strides that are powers of two do not crowd one set of the cache.
#[inline(always)]
fn each_element<E>(tile: &mut [E], len: usize, stride: usize, visit: impl Fn(&mut E, usize)) {
    const ROWS: usize = 4;
    let whole = len - len % ROWS;
    for row in (0..whole).step_by(ROWS) {
        for (j, line) in tile.chunks_exact_mut(len).enumerate() {
            let values = line[row..row + ROWS].iter_mut().zip(row..);
            values.for_each(|(value, i)| visit(value, i * stride + j));
        }
    }
    for i in whole..len {
        let lines = tile.chunks_exact_mut(len).enumerate();
        lines.for_each(|(j, line)| visit(&mut line[i], i * stride + j));
    }
}
