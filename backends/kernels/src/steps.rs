//! The steps of a longer routine: calls of a device's own table, and numbers that the host needs.

use crate::Launcher;
use mathmux_api::{Batched, Direction, Element, RawCall, RawOperand, Result, Transfer, error};

/// Runs a call by the device's entry for it.
///
/// # Safety
/// The call is valid, and its operands are device memory in their declared forms. Their strides
/// fit 32 bits if their sizes do.
pub unsafe fn run<C: RawCall>(stream: &dyn Launcher, call: C) -> Result<()> {
    let (key, size) = (C::KEY, call.size());
    let missing = || error!(Unsupported, "the device has no {} of {}", key.routine, key.types);
    let bound = stream.entry(key, size).ok_or_else(missing)?;
    // SAFETY: the entry was found for this call, which is valid and needs no staging.
    unsafe { bound.run(&call, size) }
}

/// Runs a call, as a batch if its operands have several matrices.
///
/// # Safety
/// As for [`run`].
pub unsafe fn run_on_each<C: RawCall>(stream: &dyn Launcher, call: C) -> Result<()> {
    let batch = Batched(call);
    // SAFETY: the call is valid for every matrix of its operands, so either form of it is.
    unsafe { if batch.count() == 1 { run(stream, call) } else { run(stream, batch) } }
}

/// The first element, once the work so far is done.
///
/// # Safety
/// `source` is not empty, and in the device's memory.
pub unsafe fn read<T: Element>(stream: &dyn Launcher, source: RawOperand<T>) -> Result<T> {
    let mut value = T::default();
    let download =
        Transfer::run(Direction::Download, source.origin, (&raw mut value).cast(), size_of::<T>());
    // SAFETY: the source has an element on the device, and `value` outlives the wait.
    unsafe { stream.transfer(download) }.and(stream.sync()).map(|()| value)
}
