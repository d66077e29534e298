//! Copies and fills, within a memory or between two.
//!
//! They are the dispatcher's own work, because staging is made of them. A device's driver moves runs
//! of bytes, and the call `Assign` rearranges elements on either side.

use super::pieces::{Pieces, is_packed};
use super::{run_entry, trace};
use crate::memory::Allocation;
use crate::queue::host_kernels;
use crate::{Element, Queue, Result, Route};
use mathmux_api::calls::{Full, raw};
use mathmux_api::{
    Accelerator, Access, Input, Key, Output, Providers, RawCall, RawOperand, RawView, Routine, Size,
};
use mathmux_api::{ensure, with_element};
use std::sync::Arc;

impl Queue {
    /// Copies between operands of one shape, wherever they are. It is done with host memory when it
    /// returns, whether or not it succeeds.
    pub(crate) fn copy<T: Element>(&self, source: Input<T>, target: Output<T>) -> Result<()> {
        assert_eq!(source.shape, target.shape);
        let are_ours = source.belongs_to(self.id()) && target.belongs_to(self.id());
        ensure!(are_ours, WrongQueue, "an operand is another queue's memory");
        // SAFETY: the operands are this queue's, have one shape, and their borrows keep them apart.
        unsafe { self.transfer(*source, *target) }
    }

    /// Sets every element of `y`.
    pub(crate) fn fill<T: Element>(&self, value: T, y: Output<T>) -> Result<()> {
        let value = [value];
        let (input, y) = (Input::from_slice(&value), y.write_only());
        let Some(device) = self.accelerator().filter(|_| y.on_device && !y.is_empty()) else {
            return self.copy(input.broadcast(y.shape)?, y);
        };
        let is_zero = input
            .words::<u8>()
            .into_slice()
            .is_some_and(|bytes| bytes.iter().all(|&byte| byte == 0));
        if !(is_zero && y.is_dense() && y.belongs_to(self.id())) {
            return self.run(Full { value: value[0], y });
        }
        trace(raw::Full::<T>::KEY, Size::of_one(y.rows().max(y.cols())), Route::Vendor);
        // SAFETY: these bytes are the output's elements and nothing else, on this queue's device.
        unsafe { device.zero(y.origin, y.len() * size_of::<T>()) }
    }

    /// [`copy`](Self::copy) for any element type.
    ///
    /// # Safety
    /// The views have one shape and type, and are as an input and an output of this queue's.
    pub(crate) unsafe fn transfer(&self, source: RawView, target: RawView) -> Result<()> {
        // What is written to a conjugated output is stored conjugated.
        let source = RawView { conj: source.conj != target.conj, access: Access::Read, ..source };
        let target = RawView { conj: false, access: Access::Write, ..target };
        // SAFETY: each way gets views that are not empty, and in the memories that it joins.
        unsafe {
            match (self.accelerator(), source.on_device, target.on_device) {
                _ if target.is_empty() => Ok(()),
                (Some(device), true, true) => self.within(device, source, target),
                (Some(device), false, true) => self.upload(device, source, target),
                (Some(device), true, false) => self.download(device, source, target),
                (Some(_), false, false) => assign_on_host(host_kernels(), source, target),
                (None, ..) => assign_on_host(&self.0.providers, source, target),
            }
        }
    }

    /// Whether the device can rearrange such elements by itself.
    fn can_assign(&self, view: &RawView) -> bool {
        self.find(assign_key(view), Size::of_one(1)).is_some()
    }

    /// # Safety
    /// As for [`transfer`](Self::transfer), with both views on the device and not empty.
    unsafe fn within(&self, device: &Device, source: RawView, target: RawView) -> Result<()> {
        let pieces = Pieces::new(&**device, source, target);
        if !source.conj && (pieces.is_one_run() || pieces.are_few() && !self.can_assign(&source)) {
            // SAFETY: the views are valid, and no host memory is involved.
            return unsafe { pieces.submit() };
        }
        // SAFETY: the views have one shape, which makes the call valid.
        with_element!(source.ty, T => unsafe {
            self.submit(&mut raw::Assign::<T> { x: RawOperand::new(source), y: RawOperand::new(target) })
        })
    }

    /// # Safety
    /// As for [`transfer`](Self::transfer), from the host to the device.
    unsafe fn upload(&self, device: &Device, source: RawView, target: RawView) -> Result<()> {
        let [target, source] = RawView::simplify([target, source]);
        let direct = Pieces::new(&**device, source, target);
        if !source.conj && direct.is_quick() {
            // SAFETY: the views are valid.
            return unsafe { direct.complete() };
        }
        let on_device = !is_packed(&**device, &target) && self.can_assign(&target);
        let packed = Allocation::new(on_device.then_some(device), target.ty, target.shape)?;
        // SAFETY: the packed copy is new memory of the views' shape.
        unsafe {
            self.transfer(source, packed.view())?;
            match on_device {
                true => self.transfer(packed.view(), target),
                false => Pieces::new(&**device, packed.view(), target).complete(),
            }
        }
    }

    /// # Safety
    /// As for [`transfer`](Self::transfer), from the device to the host.
    unsafe fn download(&self, device: &Device, source: RawView, target: RawView) -> Result<()> {
        let [source, target] = RawView::simplify([source, target]);
        let direct = Pieces::new(&**device, source, target);
        if !source.conj && direct.is_quick() {
            // SAFETY: the views are valid.
            return unsafe { direct.complete() };
        }
        let distinct = RawView { conj: false, ..source.without_repeats() };
        let on_device = !is_packed(&**device, &distinct) && self.can_assign(&source);
        let packed = Allocation::new(on_device.then_some(device), source.ty, distinct.shape)?;
        // SAFETY: the packed copy is new memory, which holds each of the source's elements once.
        unsafe {
            match on_device {
                true => self.transfer(distinct, packed.view())?,
                false => Pieces::new(&**device, distinct, packed.view()).complete()?,
            }
            self.transfer(
                RawView { conj: source.conj, ..packed.view().broadcast(source.shape) },
                target,
            )
        }
    }
}

type Device = Arc<dyn Accelerator>;

fn assign_key(view: &RawView) -> Key {
    Key { routine: Routine::Assign, types: view.ty.into() }
}

/// [`Queue::copy`] for host memory, which needs no queue.
pub(crate) fn copy_on_host<T: Element>(source: Input<T>, target: Output<T>) -> Result<()> {
    assert!(source.shape == target.shape && !source.on_device && !target.on_device);
    assert!(!target.is_empty() && !target.conj);
    // SAFETY: the operands are host memory of one shape, and their borrows keep them apart.
    unsafe { assign_on_host(host_kernels(), *source, *target) }
}

/// # Safety
/// The views are an input and an output in host memory, of one shape and type, and not empty.
unsafe fn assign_on_host(kernels: &Providers, source: RawView, target: RawView) -> Result<()> {
    let (key, size) = (assign_key(&source), Size::of_one(target.rows().max(target.cols())));
    let bound = kernels.find(key, size).expect("every build has the kernels that copy");
    // SAFETY: the call is valid, and takes any strides.
    with_element!(source.ty, T => unsafe {
        run_entry(bound, key, size, &raw::Assign::<T> { x: RawOperand::new(source), y: RawOperand::new(target) })
    })
}
