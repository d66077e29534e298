//! Host memory that may not be there to be had.

use crate::{Result, error};

/// An empty vector with room for `len` values, or `OutOfMemory`.
pub fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    match values.try_reserve_exact(len) {
        Ok(()) => Ok(values),
        Err(_) => Err(exhausted(len as u128 * size_of::<T>() as u128)),
    }
}

/// The values in a vector, or `OutOfMemory`.
pub fn collect<T>(values: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut all = with_capacity(values.len())?;
    all.extend(values);
    Ok(all)
}

#[cold]
fn exhausted(bytes: u128) -> crate::Error {
    error!(OutOfMemory, "{bytes} bytes do not fit in host memory")
}
