//! A large stack for calls into a library that overflows those of Rust's threads.

use mathmux_api::Result;

/// OpenBLAS's threaded LU keeps large tables at each level of its recursion, and overflows 2 MiB from
/// n = 128 on.
const BYTES: usize = 12 << 20;

/// Runs `call` on a second stack, which the thread keeps. Only the pages that are used take memory.
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)))]
pub(crate) fn with_room(call: &dyn Fn()) -> Result<()> {
    use corosensei::stack::DefaultStack;
    use std::cell::Cell;
    thread_local!(static SPARE: Cell<Option<DefaultStack>> = const { Cell::new(None) });
    // The spare is gone in a nested call, and while the thread ends.
    let stack =
        SPARE.try_with(Cell::take).ok().flatten().map_or_else(|| DefaultStack::new(BYTES), Ok);
    let mut stack = stack
        .map_err(|cause| mathmux_api::error!(OutOfMemory, "no stack for the library: {cause}"))?;
    corosensei::on_stack(&mut stack, call);
    let _ = SPARE.try_with(|spare| spare.set(Some(stack)));
    Ok(())
}

/// stacker knows more processors, but maps a new stack for every call.
#[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", unix))))]
pub(crate) fn with_room(call: &dyn Fn()) -> Result<()> {
    stacker::maybe_grow(BYTES / 2, BYTES, call);
    Ok(())
}
