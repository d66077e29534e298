//! Cutting a copy into the runs of bytes that a driver takes.

use crate::Result;
use mathmux_api::{Accelerator, Direction, RawView, Transfer};

/// Beyond this many pieces, a kernel on the device is faster than a copy for each.
const FEW_RUNS: usize = 4096;
const FEW_TRANSFERS: usize = 4;

/// Whether a device view would be quick to copy if the host's side were dense.
pub fn is_packed(device: &dyn Accelerator, view: &RawView) -> bool {
    Pieces::new(device, *view, RawView::dense(view.origin, view.ty, view.shape, false)).is_quick()
}

/// A copy, cut into the transfers that a driver takes.
pub struct Pieces<'a> {
    device: &'a dyn Accelerator,
    first: Transfer,
    /// The source and the target, without the axes that each transfer covers.
    rest: [RawView; 2],
}

impl<'a> Pieces<'a> {
    pub fn new(device: &'a dyn Accelerator, source: RawView, target: RawView) -> Self {
        let [mut target, mut source] = RawView::simplify([target, source]);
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
        let pitch = |view: &RawView, axis: usize| {
            let pitch = usize::try_from(view.strides[axis]).ok()?.checked_mul(size)?;
            (first.width..=device.largest_pitch()).contains(&pitch).then_some(pitch)
        };
        let pitched = (0..3).filter(|&axis| source.shape[axis] > 1);
        let pitched =
            pitched.filter_map(|axis| Some((axis, pitch(&source, axis)?, pitch(&target, axis)?)));
        if let Some((axis, from, to)) = pitched.max_by_key(|&(axis, ..)| source.shape[axis]) {
            (first.source_pitch, first.target_pitch, first.height) = (from, to, source.shape[axis]);
            (source.shape[axis], target.shape[axis]) = (1, 1);
        }
        Pieces { device, first, rest: [source, target] }
    }

    fn transfers(&self) -> usize {
        self.rest[0].len()
    }

    /// Whether it is one stretch of bytes on both sides.
    pub fn is_one_run(&self) -> bool {
        self.transfers() == 1 && self.first.height == 1
    }

    pub fn are_few(&self) -> bool {
        self.transfers() <= FEW_TRANSFERS
    }

    /// Whether the driver does this about as fast as it would a packed copy.
    pub fn is_quick(&self) -> bool {
        self.are_few() && (self.first.width >= 64 || self.first.height <= FEW_RUNS)
    }

    /// # Safety
    /// The views are valid, and host memory stays so until the device has been waited for.
    pub unsafe fn submit(&self) -> Result<()> {
        let [source, target] = self.rest;
        for k in 0..source.count() {
            for j in 0..source.cols() {
                for i in 0..source.rows() {
                    let (source, target) = (source.address([i, j, k]), target.address([i, j, k]));
                    // SAFETY: the runs are elements of the views, and nothing else.
                    unsafe { self.device.transfer(Transfer { source, target, ..self.first })? };
                }
            }
        }
        Ok(())
    }

    /// Submits the copy and waits for it, also if only a part could be submitted.
    ///
    /// # Safety
    /// The views are valid.
    pub unsafe fn complete(&self) -> Result<()> {
        // SAFETY: the wait follows on every way out.
        unsafe { self.submit() }.and(self.device.sync())
    }
}
