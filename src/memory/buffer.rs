//! One allocation, on the host or on a device.

use crate::Result;
use mathmux_api::{Accelerator, ElementType, View, error};
use std::alloc::{self, Layout};
use std::sync::Arc;

/// Host memory starts on a cache line. Asking the allocator for that would forgo `calloc`, and
/// with it the pages that cost nothing until they are touched.
const LINE: usize = 64;

/// Dense memory of some shape. On the host it starts as zeros, and on a device as anything.
pub(crate) struct Buffer {
    pub view: View,
    /// How far `view` starts into the host's allocation.
    padding: usize,
    /// The device that has the memory, and whose stream frees it.
    pub device: Option<Arc<dyn Accelerator>>,
}

impl Buffer {
    /// The shape's size in bytes must fit an `isize`, as every view's does.
    pub fn new(
        device: Option<&Arc<dyn Accelerator>>,
        ty: ElementType,
        shape: [usize; 3],
    ) -> Result<Buffer> {
        let mut view =
            View::dense(std::ptr::without_provenance_mut(LINE), ty, shape, device.is_some());
        let (bytes, mut padding) = (view.len() * ty.size(), 0);
        match device {
            _ if bytes == 0 => {}
            Some(device) => view.origin = device.allocate(bytes)?,
            None => {
                // SAFETY: the layout is not empty.
                let block = layout(bytes).map(|layout| unsafe { alloc::alloc_zeroed(layout) });
                let block = block.filter(|block| !block.is_null());
                let block = block.ok_or_else(|| {
                    error!(OutOfMemory, "{bytes} bytes do not fit in host memory")
                })?;
                padding = block.addr().wrapping_neg() % LINE;
                view.origin = block.wrapping_add(padding);
            }
        }
        Ok(Buffer { view, padding, device: device.cloned() })
    }

    fn bytes(&self) -> usize {
        self.view.len() * self.view.ty.size()
    }

    /// Makes a new buffer all zeros.
    pub fn clear_new(&self) -> Result<()> {
        match &self.device {
            // SAFETY: this is the buffer's own memory.
            Some(device) if self.bytes() > 0 => unsafe {
                device.zero(self.view.origin, self.bytes())
            },
            _ => Ok(()),
        }
    }
}

fn layout(bytes: usize) -> Option<Layout> {
    Layout::array::<u8>(bytes + LINE).ok()
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let (memory, bytes) = (self.view.origin, self.bytes());
        // SAFETY: the memory goes back to where it came from, with the size that it was given.
        unsafe {
            match (&self.device, layout(bytes)) {
                _ if bytes == 0 => {}
                (Some(device), _) => device.free(memory, bytes),
                (None, Some(layout)) => alloc::dealloc(memory.sub(self.padding), layout),
                (None, None) => unreachable!("it was allocated with this layout"),
            }
        }
    }
}
