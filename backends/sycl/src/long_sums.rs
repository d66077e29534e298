//! Sums in single precision on the CPU's device, a block of the vectors at a time.
//!
//! There oneMKL adds the terms one by one, and a long sum drifts. On a GPU it sums by a tree. Bind these
//! before the plain lines, which serve wherever these do not.

use crate::binder::Functions;
use crate::stream::Stream;
use mathmux_api::calls::raw::{Asum, Dot, Dotc, Sum};
use mathmux_api::{RawCall, RawOperand, Result, Scalar, Size, c32, for_types};
use mathmux_kernels::{Launcher, Scratch, steps};

/// The real numbers of a block. Even added one by one, they are off by less than 1e-3.
const BLOCK: usize = 1 << 14;

pub fn bind(functions: &mut Functions<'_>) {
    for_types!(T in [f32, c32] => {
        functions.bind_with("?asum", applies::<f32>, |stream, &Asum::<T> { x, result }, function| {
            // SAFETY: the call is valid, and these are the function's arguments for a block of it.
            unsafe { by_blocks(stream, [x, x], result, &|[x, _], sum| function.run((x.rows(), x, x.inc(), sum))) }
        });
        functions.bind_with("?dot{|u}", applies::<T>, |stream, &Dot::<T> { x, y, result }, function| {
            // SAFETY: the call is valid, and these are the function's arguments for a block of it.
            unsafe { by_blocks(stream, [x, y], result, &|[x, y], sum| function.run((x.rows(), x, x.inc(), y, y.inc(), sum))) }
        });
        functions.bind_with("?dot{|c}", applies::<T>, |stream, &Dotc::<T> { x, y, result }, function| {
            // SAFETY: the call is valid, and these are the function's arguments for a block of it.
            unsafe { by_blocks(stream, [x, y], result, &|[x, y], sum| function.run((x.rows(), x, x.inc(), y, y.inc(), sum))) }
        });
    });
}

fn applies<R: Scalar>(stream: &Stream) -> bool {
    !stream.gpu.hardware.is_gpu && stream.entry(Sum::<R>::KEY, Size::of_one(1)).is_some()
}

/// Sums a block of each vector into an element.
type Partial<'a, T, R> = &'a dyn Fn([RawOperand<T>; 2], RawOperand<R>) -> Result<()>;

/// # Safety
/// The vectors have one length, and `result` is a writable element in the device's memory.
unsafe fn by_blocks<T: Scalar, R: Scalar>(
    stream: &Stream,
    vectors: [RawOperand<T>; 2],
    result: RawOperand<R>,
    partial: Partial<'_, T, R>,
) -> Result<()> {
    let (len, block) = (vectors[0].rows(), BLOCK / T::TYPE.parts());
    if len <= block {
        return partial(vectors, result);
    }
    let (_memory, sums) = Scratch::matrices(stream, [len.div_ceil(block), 1, 1])?;
    for (index, first) in (0..len).step_by(block).enumerate() {
        let blocks = vectors.map(|vector| vector.block(first, 0, block.min(len - first), 1));
        partial(blocks, sums.element(index))?;
    }
    // SAFETY: the partial sums are a vector on the device, which makes the call valid.
    unsafe { steps::run(stream, Sum { x: sums, result }) }
}
