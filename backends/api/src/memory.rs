//! Host memory that may not be there to be had.

use crate::{Error, Result, error};

/// Makes room for `more` values, or gives `OutOfMemory`. As with `Vec::reserve`, there may be room
/// to spare.
pub fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<()> {
    values.try_reserve(more).map_err(|_| exhausted::<T>(values.len().saturating_add(more)))
}

/// Appends a value, or gives `OutOfMemory`.
pub fn push<T>(values: &mut Vec<T>, value: T) -> Result<()> {
    reserve(values, 1).map(|()| values.push(value))
}

/// An empty vector with room for `len` values, or `OutOfMemory`.
pub fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::<T>::new();
    values.try_reserve_exact(len).map_err(|_| exhausted::<T>(len))?;
    #[cfg(target_os = "linux")]
    prefer_huge_pages(values.as_mut_ptr().cast(), len * size_of::<T>());
    Ok(values)
}

/// A vector of `len` copies of a value, or `OutOfMemory`.
pub fn filled<T: Clone>(len: usize, value: T) -> Result<Vec<T>> {
    collect(std::iter::repeat_n(value, len))
}

/// The values in a vector, or `OutOfMemory`.
pub fn collect<T>(values: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut all = with_capacity(values.len())?;
    all.extend(values);
    Ok(all)
}

/// The error for `len` values that do not fit, for containers other than `Vec`.
#[cold]
pub fn exhausted<T>(len: usize) -> Error {
    let bytes = len as u128 * size_of::<T>() as u128;
    error!(OutOfMemory, "{bytes} bytes do not fit in host memory")
}

/// Asks Linux to back a large allocation with huge pages, which many systems do only when asked. Faulting
/// in small pages takes longer than copying into them.
#[cfg(target_os = "linux")]
#[inline]
pub fn prefer_huge_pages(block: *mut u8, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    if bytes >= 2 * HUGE_PAGE {
        let skipped = block.addr().wrapping_neg() % HUGE_PAGE;
        let (start, len) = (block.wrapping_add(skipped), (bytes - skipped) / HUGE_PAGE * HUGE_PAGE);
        // SAFETY: this advice changes neither contents nor access, and a refusal does no harm.
        unsafe { libc::madvise(start.cast(), len, libc::MADV_HUGEPAGE) };
    }
}
