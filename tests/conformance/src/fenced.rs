//! Host memory that starts or ends against unreadable pages, so that a read past it faults.

use crate::{Outcome, Stop};
use region::{Allocation, Protection};
use std::ops::{Deref, DerefMut};

/// The lowest or the highest address of some memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Start,
    End,
}

/// A slice with unreadable pages right against one of its edges.
pub struct Fenced<T> {
    first: *mut T,
    len: usize,
    _pages: Allocation,
}

impl<T: Copy> Fenced<T> {
    pub fn new(values: &[T], edge: Edge) -> Outcome<Fenced<T>> {
        let no_pages = |error| Stop::Failed(format!("no pages for an operand: {error}"));
        let bytes = size_of_val(values);
        // Each fence is as long as the slice, and so longer than any of its strides.
        let third = bytes.max(1).next_multiple_of(region::page::size());
        let mut pages = region::alloc(3 * third, Protection::NONE).map_err(no_pages)?;
        let middle = pages.as_mut_ptr::<u8>().wrapping_add(third);
        let first =
            middle.wrapping_add(if edge == Edge::End { third - bytes } else { 0 }).cast::<T>();
        // SAFETY: the pages are new, and the values fit into the third that becomes writable. They
        // are aligned, as they lie a whole number of elements from the edge of a page.
        unsafe {
            region::protect(middle, third, Protection::READ_WRITE).map_err(no_pages)?;
            first.copy_from_nonoverlapping(values.as_ptr(), values.len());
        }
        Ok(Fenced { first, len: values.len(), _pages: pages })
    }
}

impl<T> Deref for Fenced<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: `new` wrote these elements, in pages that live as long as this does.
        unsafe { std::slice::from_raw_parts(self.first, self.len) }
    }
}

impl<T> DerefMut for Fenced<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above, and nothing else refers to the pages.
        unsafe { std::slice::from_raw_parts_mut(self.first, self.len) }
    }
}
