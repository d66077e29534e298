//! Running a kernel on a small known input.

use crate::Stream;
use mathmux_api::{Accelerator, Direction, Element, Result, Transfer, View};

/// Copies `values` to the device, lets `kernel` work on them there, and returns them.
pub(super) fn on_device<T: Element>(
    stream: &Stream,
    mut values: Vec<T>,
    kernel: impl FnOnce(View) -> Result<()>,
) -> Result<Vec<T>> {
    let width = size_of_val(&values[..]);
    let device = stream.pool.scratch(width)?;
    let view = View::dense(device.memory, T::TYPE, [values.len(), 1, 1], true);
    let host = values.as_mut_ptr().cast();
    let copy = |direction, source: *mut u8, target| {
        // SAFETY: both sides have that width, and `values` outlives the wait below.
        unsafe { stream.transfer(Transfer::run(direction, source, target, width)) }
    };
    let submitted = copy(Direction::Upload, host, device.memory)
        .and_then(|()| kernel(view))
        .and_then(|()| copy(Direction::Download, device.memory, host));
    submitted.and(stream.sync())?;
    Ok(values)
}

/// Whether two lists hold the same bits.
pub(super) fn identical<A: Element, B: Element>(first: &[A], second: &[B]) -> bool {
    fn bytes<T: Element>(values: &[T]) -> &[u8] {
        // SAFETY: no element type has padding.
        unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
    }
    bytes(first) == bytes(second)
}

/// Runs the proof for a module's type.
macro_rules! proof {
    ($stream:ident, $module:ident, $prove:ident) => {{
        let mut is_right = true;
        for_types!(T in scalar => is_right &= $module.ty != T::TYPE || $prove::<T>($stream, $module)?);
        Ok(is_right)
    }};
}
pub(super) use proof;
