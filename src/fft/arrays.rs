//! A transform's arrays, however they are stored. Their axes are in the order of its schedule.

use crate::memory::Temporary;
use crate::{Element, Queue, Result};
use mathmux_api::{BorrowKind, Input, Operand, Output};

/// An array that can be read.
pub(super) trait Source<T> {
    /// The elements, if they follow one another in memory.
    fn dense(&self) -> Option<Input<'_, T>>;

    /// Copies the elements to dense memory.
    fn gather(&self, q: &Queue, dense: Output<T>) -> Result<()>;
}

/// An array that can be written.
pub(super) trait Target<T>: Source<T> {
    fn dense_mut(&mut self) -> Option<Output<'_, T>>;

    /// Copies the elements from dense memory.
    fn scatter(&mut self, q: &Queue, dense: Input<T>) -> Result<()>;
}

impl<T: Element, B: BorrowKind> Source<T> for Operand<T, B> {
    fn dense(&self) -> Option<Input<'_, T>> {
        (self.is_dense() && !self.conj).then(|| self.as_input())
    }

    fn gather(&self, q: &Queue, dense: Output<T>) -> Result<()> {
        q.copy(self.as_input(), dense.reshaped(self.shape))
    }
}

impl<T: Element> Target<T> for Output<'_, T> {
    fn dense_mut(&mut self) -> Option<Output<'_, T>> {
        self.is_dense().then(|| self.reborrow())
    }

    fn scatter(&mut self, q: &Queue, dense: Input<T>) -> Result<()> {
        q.copy(dense.reshaped(self.shape), self.reborrow())
    }
}

/// The queue that owns a call's arrays, and the one that transforms them: itself, or the CPU beside it.
#[derive(Clone)]
pub(super) struct Queues {
    pub owner: Queue,
    pub worker: Queue,
}

impl Queues {
    pub fn is_on_device(&self) -> bool {
        self.worker.accelerator().is_some()
    }

    pub fn temporary<T: Element>(&self, len: usize) -> Result<Temporary<T>> {
        Temporary::new(&self.worker, true, [len, 1, 1])
    }

    /// An array, if the worker can take it as it is.
    pub fn direct<'a, T: Element>(&self, x: &'a dyn Source<T>) -> Option<Input<'a, T>> {
        x.dense().filter(|x| x.on_device == self.is_on_device()).map(Input::unowned_if_on_host)
    }

    /// Lets `body` read an array of this length, or a copy of it that the worker can take.
    pub fn reading<T: Element>(
        &self,
        x: &dyn Source<T>,
        len: usize,
        body: impl FnOnce(Input<T>) -> Result<()>,
    ) -> Result<()> {
        if let Some(x) = self.direct(x) {
            return body(x);
        }
        let mut copy = self.temporary(len)?;
        x.gather(&self.owner, copy.output())?;
        body(copy.input())
    }

    /// Lets `body` write an array of this length, or a stand-in, which has its values if `body` `reads_it`.
    pub fn writing<T: Element>(
        &self,
        y: &mut dyn Target<T>,
        len: usize,
        reads_it: bool,
        body: impl FnOnce(Output<T>) -> Result<()>,
    ) -> Result<()> {
        if let Some(y) = y.dense_mut().filter(|y| y.on_device == self.is_on_device()) {
            return body(y.unowned_if_on_host());
        }
        let mut stand_in = self.temporary(len)?;
        if reads_it {
            y.gather(&self.owner, stand_in.output())?;
        }
        body(stand_in.output())?;
        y.scatter(&self.owner, stand_in.input())
    }
}
