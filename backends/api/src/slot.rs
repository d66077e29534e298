//! One element, without its type.

use crate::Element;

/// An element in room for the largest. The rest is zeros, so no stale bytes go to a device.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(16))]
pub struct Slot(pub [u8; 16]);

impl Slot {
    /// The slot that starts with this value.
    #[inline]
    pub fn new<T: Element>(value: T) -> Slot {
        let mut slot = Slot::default();
        // SAFETY: no element is larger than a slot or more strictly aligned, and none has padding.
        unsafe { slot.0.as_mut_ptr().cast::<T>().write(value) };
        slot
    }
}
