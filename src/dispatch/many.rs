//! Many problems: a batch as a loop, and a group.

use super::{invalid, run_entry};
use crate::memory::list;
use crate::{Queue, Result};
use mathmux_api::{Batched, Call, Grouped, RawCall, memory};
use std::marker::PhantomData;

impl Queue {
    /// Runs each problem of a batch as a call of its own.
    pub(crate) fn run_each<C: Call>(&self, calls: Batched<C>) -> Result<()> {
        let mut batch = calls.to_raw();
        if batch.is_empty() {
            return Ok(());
        } else if !(calls.belongs_to(self.id()) && batch.has_valid_problems()) {
            return Err(invalid(C::KEY, &mut batch));
        }
        // The problems differ only in their addresses, so an entry that takes the first takes all.
        let (first, size) = (batch.problem(0), batch.problem(0).size());
        let direct = self.direct_entry(&first, size);
        (0..batch.count()).map(|k| batch.problem(k)).try_for_each(|mut problem| match direct {
            // SAFETY: the problem is valid, `calls` borrows its operands, and the entry takes them.
            Some(entry) => unsafe { run_entry(entry, C::KEY, size, &problem) },
            // SAFETY: the problem is valid, and `calls` borrows its operands.
            None => unsafe { self.submit(&mut problem) },
        })
    }
}

/// Calls of one routine that are checked one by one, and then run together.
pub(crate) struct Group<'q, C: Call> {
    queue: &'q Queue,
    /// They are valid, not empty, and the queue's to use.
    calls: Vec<C::Raw>,
    /// Their operands stay borrowed while the group lives.
    borrows: PhantomData<C>,
}

impl<'q, C: Call> Group<'q, C> {
    pub fn with_capacity(queue: &'q Queue, len: usize) -> Result<Self> {
        Ok(Group { queue, calls: memory::with_capacity(len)?, borrows: PhantomData })
    }

    pub fn push(&mut self, call: C) -> Result<()> {
        let mut raw = call.to_raw();
        if raw.is_empty() {
            Ok(())
        } else if call.belongs_to(self.queue.id()) && raw.is_valid() {
            list::push(&mut self.calls, raw)
        } else {
            Err(invalid(C::KEY, &mut raw))
        }
    }

    pub fn run(mut self) -> Result<()> {
        if self.calls.is_empty() {
            return Ok(());
        }
        // SAFETY: the list is this group's own, and `push` has checked each call in it.
        unsafe { self.queue.submit(&mut Grouped::new(&mut self.calls)) }
    }
}
