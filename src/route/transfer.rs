//! Copying between any two views, with only plain copies of runs required of a device.

use crate::memory::Buffer;
use crate::{Queue, Result};
use mathmux_api::calls::Assign;
use mathmux_api::{
    Accelerator, Access, Call, Direction, Operand, Size, Transfer, View, with_element,
};
use std::sync::Arc;

/// Beyond this many pieces, a kernel on the device is faster than a copy for each.
const FEW_RUNS: usize = 4096;
const FEW_TRANSFERS: usize = 4;

impl Queue {
    /// Copies between views of one shape and type, conjugating if the source says so.
    /// It is done with host memory when it returns, whether or not it succeeds.
    ///
    /// # Safety
    /// The source is readable and the target writable, they do not overlap, and they lie in host
    /// memory or this queue's.
    pub(crate) unsafe fn transfer(&self, source: View, target: View) -> Result<()> {
        let device = self.accelerator().filter(|_| source.on_device || target.on_device);
        // SAFETY: passed on from the caller.
        unsafe {
            match device {
                _ if target.is_empty() => Ok(()),
                None => {
                    mathmux_native::copy(source, target);
                    Ok(())
                }
                Some(device) if source.on_device == target.on_device => {
                    self.within(device, source, target)
                }
                Some(device) if target.on_device => self.upload(device, source, target),
                Some(device) => self.download(device, source, target),
            }
        }
    }

    /// Whether the device can rearrange such elements by itself.
    fn can_assign(&self, view: &View) -> bool {
        self.find(with_element!(view.ty, T => Assign::<T>::KEY), Size::of_one(1)).is_some()
    }

    /// # Safety
    /// As for [`transfer`](Self::transfer), with both views on the device.
    unsafe fn within(
        &self,
        device: &Arc<dyn Accelerator>,
        source: View,
        target: View,
    ) -> Result<()> {
        let pieces = Pieces::new(source, target);
        let is_one_run = pieces.transfers() == 1 && pieces.first.height == 1;
        // SAFETY: passed on from the caller.
        unsafe {
            if !source.conj
                && (is_one_run || pieces.transfers() <= FEW_TRANSFERS && !self.can_assign(&source))
            {
                return pieces.submit(&**device);
            }
            with_element!(source.ty, T => self.run(Assign::<T> {
                x: Operand::new(source).with_access(Access::Read),
                y: Operand::new(target).with_access(Access::Write),
            }))
        }
    }

    /// # Safety
    /// As for [`transfer`](Self::transfer), from the host to the device.
    unsafe fn upload(
        &self,
        device: &Arc<dyn Accelerator>,
        source: View,
        target: View,
    ) -> Result<()> {
        let [target, source] = View::simplify([target, source]);
        let direct = Pieces::new(source, target);
        // SAFETY: the caller vouches for its views, and the buffers are new.
        unsafe {
            if !source.conj && direct.is_quick() {
                direct.complete(&**device)
            } else if !is_packed(&target) && self.can_assign(&target) {
                let packed = Buffer::new(Some(device), target.ty, target.shape)?;
                self.upload(device, source, packed.view)?;
                self.within(device, packed.view, target)
            } else {
                let packed = Buffer::new(None, source.ty, source.shape)?;
                mathmux_native::copy(source, packed.view);
                Pieces::new(packed.view, target).complete(&**device)
            }
        }
    }

    /// # Safety
    /// As for [`transfer`](Self::transfer), from the device to the host.
    unsafe fn download(
        &self,
        device: &Arc<dyn Accelerator>,
        source: View,
        target: View,
    ) -> Result<()> {
        let [source, target] = View::simplify([source, target]);
        let direct = Pieces::new(source, target);
        let distinct = View { conj: false, ..source.without_repeats() };
        // SAFETY: the caller vouches for its views, and the buffers are new.
        unsafe {
            if !source.conj && direct.is_quick() {
                return direct.complete(&**device);
            }
            let on_device = !is_packed(&distinct) && self.can_assign(&source);
            let packed = Buffer::new(on_device.then_some(device), source.ty, distinct.shape)?;
            match on_device {
                true => self.within(device, distinct, packed.view)?,
                false => Pieces::new(distinct, packed.view).complete(&**device)?,
            }
            self.transfer(View { conj: source.conj, ..packed.view.broadcast(source.shape) }, target)
        }
    }
}

/// Whether a device view would be quick to copy if the host's side were dense.
fn is_packed(view: &View) -> bool {
    Pieces::new(*view, View::dense(view.origin, view.ty, view.shape, false)).is_quick()
}

/// A copy, cut into the transfers that a driver takes.
struct Pieces {
    first: Transfer,
    /// The source and the target, without the axes that each transfer covers.
    rest: [View; 2],
}

impl Pieces {
    fn new(source: View, target: View) -> Pieces {
        let [mut target, mut source] = View::simplify([target, source]);
        let size = source.ty.size();
        let direction = match (source.on_device, target.on_device) {
            (false, _) => Direction::Upload,
            (_, false) => Direction::Download,
            _ => Direction::Within,
        };
        let mut first = Transfer::run(direction, source.origin, target.origin, size);
        if source.inc() == 1 && target.inc() == 1 {
            first.width *= source.rows();
            (source.shape[0], target.shape[0]) = (1, 1);
        }
        let pitch = |view: &View, axis: usize| {
            let pitch = usize::try_from(view.strides[axis]).ok()?.checked_mul(size)?;
            (first.width..=Transfer::MAX_PITCH).contains(&pitch).then_some(pitch)
        };
        let pitched = (0..3).filter(|&axis| source.shape[axis] > 1);
        let pitched =
            pitched.filter_map(|axis| Some((axis, pitch(&source, axis)?, pitch(&target, axis)?)));
        if let Some((axis, from, to)) = pitched.max_by_key(|&(axis, ..)| source.shape[axis]) {
            (first.source_pitch, first.target_pitch, first.height) = (from, to, source.shape[axis]);
            (source.shape[axis], target.shape[axis]) = (1, 1);
        }
        Pieces { first, rest: [source, target] }
    }

    fn transfers(&self) -> usize {
        self.rest[0].len()
    }

    /// Whether the driver does this about as fast as it would a packed copy.
    fn is_quick(&self) -> bool {
        self.transfers() <= FEW_TRANSFERS
            && (self.first.width >= 64 || self.first.height <= FEW_RUNS)
    }

    /// # Safety
    /// The views are valid, and host memory stays so until the device has been waited for.
    unsafe fn submit(&self, device: &dyn Accelerator) -> Result<()> {
        let [source, target] = self.rest;
        for k in 0..source.count() {
            for j in 0..source.cols() {
                for i in 0..source.rows() {
                    let (source, target) = (source.address([i, j, k]), target.address([i, j, k]));
                    // SAFETY: the runs are elements of the views, and nothing else.
                    unsafe { device.transfer(Transfer { source, target, ..self.first })? };
                }
            }
        }
        Ok(())
    }

    /// Submits the copy and waits for it, also if only a part could be submitted.
    ///
    /// # Safety
    /// The views are valid.
    unsafe fn complete(&self, device: &dyn Accelerator) -> Result<()> {
        // SAFETY: the wait follows on every way out.
        unsafe { self.submit(device) }.and(device.sync())
    }
}
