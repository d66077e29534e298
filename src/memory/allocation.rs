//! One allocation, on the host or on a device.

use crate::Result;
use mathmux_api::{Accelerator, ElementType, RawView, Shape, error};
use std::alloc::{self, Layout};
use std::sync::Arc;

/// Host memory starts on a cache line. Asking the allocator for that would forgo `calloc`, and
/// with it the pages that cost nothing until they are touched.
const LINE: usize = 64;

/// Dense memory of some shape. On the host it starts as zeros, and on a device as anything.
pub(crate) struct Allocation {
    view: RawView,
    /// How far `view` starts into the host's allocation.
    padding: usize,
    /// The device that has the memory, and whose stream frees it.
    device: Option<Arc<dyn Accelerator>>,
}

impl Allocation {
    pub fn new(
        device: Option<&Arc<dyn Accelerator>>,
        ty: ElementType,
        shape: [usize; 3],
    ) -> Result<Allocation> {
        let mut view =
            RawView::dense(std::ptr::without_provenance_mut(LINE), ty, shape, device.is_some());
        let (bytes, mut padding) = (Shape(shape).checked_len(ty)? * ty.size(), 0);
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
                #[cfg(target_os = "linux")]
                mathmux_api::memory::prefer_huge_pages(block, bytes);
                padding = block.addr().wrapping_neg() % LINE;
                view.origin = block.wrapping_add(padding);
            }
        }
        Ok(Allocation { view, padding, device: device.cloned() })
    }

    /// Its elements, which stay where they are while it lives.
    pub fn view(&self) -> RawView {
        self.view
    }

    /// Makes its view one column.
    pub fn flatten(&mut self) {
        self.view = RawView::dense(
            self.view.origin,
            self.view.ty,
            [self.view.len(), 1, 1],
            self.view.on_device,
        );
    }

    /// Hands device memory to another stream of the same GPU, whose later work waits for the work on
    /// it so far. Otherwise it does nothing, and says so.
    pub fn move_to(&mut self, other: &Arc<dyn Accelerator>) -> Result<bool> {
        let Some(device) = self.device.as_mut().filter(|own| other.shares_memory_with(&***own))
        else {
            return Ok(false);
        };
        other.wait_for(&*device.fence()?)?;
        *device = other.clone();
        Ok(true)
    }

    fn bytes(&self) -> usize {
        self.view.len() * self.view.ty.size()
    }
}

fn layout(bytes: usize) -> Option<Layout> {
    Layout::array::<u8>(bytes + LINE).ok()
}

impl Drop for Allocation {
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
