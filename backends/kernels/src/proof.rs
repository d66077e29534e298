//! Running a kernel on a small known input.

use crate::{Launcher, Scratch};
use mathmux_api::{Direction, Element, RawOperand, RawView, Result, Transfer};

/// Copies `values` to the device, lets `kernel` work on them there, and returns them.
pub(super) fn on_device<T: Element>(
    stream: &dyn Launcher,
    mut values: Vec<T>,
    mut kernel: impl FnMut(RawView) -> Result<()>,
) -> Result<Vec<T>> {
    // SAFETY: the view is that of `values`.
    unsafe { round_trip(stream, *RawOperand::writing(&mut values), &mut kernel) }.map(|()| values)
}

/// [`on_device`] for a vector of any type.
///
/// # Safety
/// `values` is dense, writable host memory.
unsafe fn round_trip(
    stream: &dyn Launcher,
    values: RawView,
    kernel: &mut dyn FnMut(RawView) -> Result<()>,
) -> Result<()> {
    let (host, width) = (values.origin, values.len() * values.ty.size());
    let device = Scratch::new(stream, width)?;
    let view = RawView::dense(device.ptr(), values.ty, values.shape, true);
    let copy = |direction, source: *mut u8, target| {
        // SAFETY: both sides have that width, and `values` outlives the wait below.
        unsafe { stream.transfer(Transfer::run(direction, source, target, width)) }
    };
    let submitted = copy(Direction::Upload, host, device.ptr())
        .and_then(|()| kernel(view))
        .and_then(|()| copy(Direction::Download, device.ptr(), host));
    submitted.and(stream.sync())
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
