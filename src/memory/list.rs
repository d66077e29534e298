//! Lists whose length the caller decides, which fail with `OutOfMemory` where `Vec` would abort.

use crate::Result;
use mathmux_api::error;
use mathmux_api::memory::with_capacity;

/// Appends an item.
pub(crate) fn push<T>(list: &mut Vec<T>, item: T) -> Result<()> {
    list.try_reserve(1).map_err(|_| too_long(list.len() + 1))?;
    list.push(item);
    if std::mem::needs_drop::<T>() { check_headroom(list.len()) } else { Ok(()) }
}

/// The items, or the first error among them. Room for as many as the iterator promises is taken
/// before the first is made.
pub(crate) fn collect<T>(items: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut list = with_capacity(items.size_hint().0)?;
    for item in items {
        push(&mut list, item?)?;
    }
    Ok(list)
}

/// Fails while a little memory is still left, if there are already `count` things that each own some.
///
/// Boxes and strings, and so errors, abort when they cannot be had. Many small things must
/// therefore not take the last of the memory, or not even the failure could be reported.
pub(crate) fn check_headroom(count: usize) -> Result<()> {
    const FEW: usize = 16;
    const HEADROOM: usize = 32 << 10;
    if count > FEW {
        // The optimizer may drop an allocation that is not used, and take it to have succeeded.
        std::hint::black_box(with_capacity::<u8>(HEADROOM).map_err(|_| too_long(count))?);
    }
    Ok(())
}

#[cold]
fn too_long(len: usize) -> crate::Error {
    error!(OutOfMemory, "a list of {len} items does not fit in host memory")
}
