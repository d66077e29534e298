//! Memory on a device for a routine or for an object, and the copies that need no kernel.

use mathmux_api::sparse::Pattern;
use mathmux_api::{
    Accelerator, Direction, Element, RawOperand, RawView, Result, Transfer, with_indices,
};
use std::sync::Arc;

/// Device memory that a routine needs while it runs. It is freed in stream order, so it may be
/// dropped as soon as the work that uses it is submitted.
pub struct Scratch<'a> {
    stream: &'a dyn Accelerator,
    memory: *mut u8,
    bytes: usize,
}

impl<'a> Scratch<'a> {
    /// This many uninitialized bytes, aligned for any element.
    pub fn new(stream: &'a dyn Accelerator, bytes: usize) -> Result<Self> {
        let bytes = bytes.max(1);
        Ok(Scratch { stream, memory: stream.allocate(bytes)?, bytes })
    }

    /// Room for dense matrices, and their operand, which is valid while the room lives.
    pub fn matrices<T: Element>(
        stream: &'a dyn Accelerator,
        shape: [usize; 3],
    ) -> Result<(Self, RawOperand<T>)> {
        let room =
            Scratch::new(stream, shape.into_iter().fold(size_of::<T>(), usize::saturating_mul))?;
        let operand = RawOperand::new(RawView::dense(room.memory, T::TYPE, shape, true));
        Ok((room, operand))
    }

    /// A dense copy of a matrix, as [`matrices`](Self::matrices) gives it.
    ///
    /// # Safety
    /// `source` is one column-major matrix in the device's memory.
    pub unsafe fn copy_of<T: Element>(
        stream: &'a dyn Accelerator,
        source: RawOperand<T>,
    ) -> Result<(Self, RawOperand<T>)> {
        let (room, copy) = Scratch::matrices(stream, source.shape)?;
        // SAFETY: the source is such a matrix, and the copy is new and has its shape.
        unsafe { copy_matrix(stream, source, copy) }.map(|()| (room, copy))
    }

    /// Its address on the device.
    pub fn ptr(&self) -> *mut u8 {
        self.memory
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        // SAFETY: this stream allocated the block with this size, and no other has used it.
        unsafe { self.stream.free(self.memory, self.bytes) }
    }
}

/// Submits the copy of one matrix to another.
///
/// # Safety
/// They are column-major, of one shape and apart in the device's memory, and `target` is writable.
pub unsafe fn copy_matrix<T: Element>(
    stream: &dyn Accelerator,
    source: RawOperand<T>,
    target: RawOperand<T>,
) -> Result<()> {
    let [source_pitch, target_pitch] = [source, target].map(|matrix| matrix.ld() * size_of::<T>());
    let height =
        if source_pitch.max(target_pitch) <= stream.largest_pitch() { source.cols() } else { 1 };
    let width = source.rows() * size_of::<T>();
    (0..source.cols()).step_by(height).try_for_each(|j| {
        let run =
            Transfer::run(Direction::Within, source.col(j).origin, target.col(j).origin, width);
        // SAFETY: each run is one column of both matrices.
        unsafe { stream.transfer(Transfer { source_pitch, target_pitch, height, ..run }) }
    })
}

/// Device memory that a prepared object keeps, with its stream. It is freed in stream order.
pub struct Resident {
    stream: Arc<dyn Accelerator>,
    address: usize,
    bytes: usize,
}

impl Resident {
    /// This many uninitialized bytes, aligned for any element.
    pub fn new(stream: Arc<dyn Accelerator>, bytes: usize) -> Result<Resident> {
        let bytes = bytes.max(1);
        Ok(Resident { address: stream.allocate(bytes)? as usize, stream, bytes })
    }

    /// A copy of values that have no padding, which are not empty. This waits for the stream.
    pub fn copy_of<E: Copy>(stream: Arc<dyn Accelerator>, values: &[E]) -> Result<Resident> {
        let copy = Resident::new(stream, size_of_val(values))?;
        let upload = Transfer::run(
            Direction::Upload,
            values.as_ptr().cast(),
            copy.ptr(),
            size_of_val(values),
        );
        // SAFETY: both sides have that size, and `values` outlives the wait.
        unsafe { copy.stream.transfer(upload) }.and(copy.stream.sync()).map(|()| copy)
    }

    /// Copies of a pattern's offsets and columns.
    pub fn indices_of(stream: Arc<dyn Accelerator>, pattern: &Pattern) -> Result<[Resident; 2]> {
        with_indices!(pattern, |offsets, columns| {
            Ok([Resident::copy_of(stream.clone(), offsets)?, Resident::copy_of(stream, columns)?])
        })
    }

    /// Its address on the device.
    pub fn ptr(&self) -> *mut u8 {
        self.address as *mut u8
    }
}

impl Drop for Resident {
    fn drop(&mut self) {
        // SAFETY: this stream allocated the block with this size, and no other has used it.
        unsafe { self.stream.free(self.ptr(), self.bytes) }
    }
}
