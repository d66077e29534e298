//! Elements in a queue's memory, which lend themselves as operands.

use super::Allocation;
use crate::{Element, Queue, Result};
use mathmux_api::{Input, Output, Owner, RawOperand, RawView, memory};
use std::marker::PhantomData;

/// Dense elements in a queue's memory: a routine's temporary, or what a `Matrix` holds.
pub(crate) struct Buffer<T> {
    allocation: Allocation,
    /// The queue whose device has the allocation.
    owner: Owner,
    elements: PhantomData<T>,
}

impl<T: Element> Buffer<T> {
    /// Elements with any values.
    pub fn new(q: &Queue, shape: [usize; 3]) -> Result<Self> {
        let allocation = Allocation::new(q.accelerator(), T::TYPE, shape)?;
        Ok(Buffer { allocation, owner: q.id(), elements: PhantomData })
    }

    pub fn zeros(q: &Queue, shape: [usize; 3]) -> Result<Self> {
        let mut buffer = Self::new(q, shape)?;
        // The host's memory starts as zeros, and its pages cost nothing until they are touched.
        if q.accelerator().is_some() {
            q.fill(T::default(), buffer.output())?;
        }
        Ok(buffer)
    }

    pub fn copy_of(q: &Queue, source: Input<T>) -> Result<Self> {
        let mut copy = Self::new(q, source.shape)?;
        q.copy(source, copy.output()).map(|()| copy)
    }

    /// The value of `element` at each position, which is called in the order of storage.
    pub fn from_fn(
        q: &Queue,
        shape: [usize; 3],
        mut element: impl FnMut([usize; 3]) -> T,
    ) -> Result<Self> {
        let mut tabulate = |values: &mut [T]| {
            for (line, column) in values.chunks_mut(shape[0].max(1)).enumerate() {
                let (j, k) = (line % shape[1], line / shape[1]);
                column.iter_mut().enumerate().for_each(|(i, value)| *value = element([i, j, k]));
            }
        };
        let mut buffer = Self::new(q, shape)?;
        match buffer.output().into_slice() {
            Some(values) => tabulate(values),
            None => {
                let mut values =
                    memory::collect(std::iter::repeat_n(T::default(), buffer.input().len()))?;
                tabulate(&mut values);
                q.copy(Input::from_slice(&values).reshaped(shape), buffer.output())?;
            }
        }
        Ok(buffer)
    }

    #[inline]
    pub fn input(&self) -> Input<'_, T> {
        // SAFETY: the allocation holds these elements while the buffer is borrowed.
        unsafe { Input::from_raw(RawOperand::new(self.allocation.view()), self.owner) }
    }

    #[inline]
    pub fn output(&mut self) -> Output<'_, T> {
        // SAFETY: as for `input`. They are distinct, and only the buffer reaches them.
        unsafe { Output::from_raw(RawOperand::new(self.allocation.view()), self.owner) }
    }

    /// The same elements as one column.
    pub fn flattened(mut self) -> Self {
        self.allocation.flatten();
        self
    }

    /// Hands the elements from the queue that has them to another, by a copy if it has to.
    pub fn move_between(&mut self, from: &Queue, to: &Queue) -> Result<()> {
        assert_eq!(self.owner, from.id());
        let is_moved = match to.accelerator() {
            Some(device) => self.allocation.move_to(device)?,
            None => from.accelerator().is_none(),
        };
        if is_moved {
            self.owner = to.id();
        } else if from.accelerator().is_none() {
            *self = Self::copy_of(to, self.input().unowned_if_on_host())?;
        } else if to.accelerator().is_none() {
            let mut copy = Self::new(to, self.input().shape)?;
            from.copy(self.input(), copy.output().unowned_if_on_host())?;
            *self = copy;
        } else {
            let values = read(from, self.input())?;
            *self = Self::copy_of(to, Input::from_slice(&values).reshaped(self.input().shape))?;
        }
        Ok(())
    }
}

/// The elements of an input, by columns.
pub(crate) fn read<T: Element>(q: &Queue, source: Input<T>) -> Result<Vec<T>> {
    let source = q.accept("view", source)?;
    let mut values = memory::with_capacity::<T>(source.len())?;
    let target = RawView::dense(values.as_mut_ptr().cast(), T::TYPE, source.shape, false);
    // SAFETY: the source is the queue's. The new memory has room for it, and the transfer fills that.
    unsafe {
        q.transfer(*source, target)?;
        values.set_len(source.len());
    }
    Ok(values)
}

/// A buffer for a routine that may have only host operands, which under `auto` keep it on the CPU.
pub(crate) struct Temporary<T>(Buffer<T>);

impl<T: Element> Temporary<T> {
    /// Elements with any values, where a routine runs that `uses_device` memory or does not.
    pub fn new(q: &Queue, uses_device: bool, shape: [usize; 3]) -> Result<Self> {
        Buffer::new(q.serving(!uses_device), shape).map(Temporary)
    }

    pub fn input(&self) -> Input<'_, T> {
        self.0.input().unowned_if_on_host()
    }

    pub fn output(&mut self) -> Output<'_, T> {
        self.0.output().unowned_if_on_host()
    }
}
