//! Calls on many problems, made from the call on one.

use crate::{Call, Form, Key, Operands, View};
use std::borrow::Borrow;
use std::ptr::NonNull;

/// A call whose operands are all batches of one count.
#[derive(Clone, Copy, Debug)]
pub struct Batched<C>(pub C);

impl<C: Call> Batched<C> {
    /// The calls on up to `most` problems at a time.
    pub fn chunks(&self, most: usize) -> impl Iterator<Item = Self> + use<C> {
        let (whole, count) = (self.0, self.count());
        (0..count).step_by(most).map(move |first| {
            let mut call = whole;
            narrow(&mut call, first, most.min(count - first));
            Batched(call)
        })
    }

    /// The call on problem `k`.
    #[inline]
    pub fn problem(&self, k: usize) -> C {
        let mut call = self.0;
        narrow(&mut call, k, 1);
        call
    }
}

/// Leaves so many problems of a batch, from `first` on.
#[inline]
fn narrow(call: &mut dyn Operands, first: usize, count: usize) {
    call.for_each(&mut |view, _| *view = view.narrowed(2, first, count));
}

impl<C> Borrow<C> for Batched<C> {
    #[inline(always)]
    fn borrow(&self) -> &C {
        &self.0
    }
}

// SAFETY: its operands are those of `C`.
unsafe impl<C: Call> Operands for Batched<C> {
    fn for_each(&mut self, visit: &mut dyn FnMut(&mut View, Form)) {
        self.0.for_each(visit)
    }
}

impl<C: Call> Call for Batched<C> {
    const KEY: Key = Key { routine: C::MANY[0], types: C::KEY.types };

    #[inline(always)]
    fn order(&self) -> usize {
        self.0.order()
    }

    #[inline(always)]
    fn count(&self) -> usize {
        let count = std::cell::Cell::new(0);
        self.0.all(|view, _| count.replace(view.count()) == 0);
        count.get()
    }

    #[inline(always)]
    fn all(&self, test: impl Fn(&View, Form) -> bool) -> bool {
        self.0.all(test)
    }
}

/// A list of calls, whose shapes may differ.
#[derive(Clone, Copy, Debug)]
pub struct Grouped<C>(NonNull<[C]>);

// SAFETY: a shared one only reads its calls, which are `Sync`.
unsafe impl<C: Sync> Sync for Grouped<C> {}

impl<C> Grouped<C> {
    /// # Safety
    /// The list is not otherwise used while this or a copy of it is, and only one copy at a time
    /// is staged.
    pub unsafe fn new(calls: &mut [C]) -> Self {
        Grouped(NonNull::from(calls))
    }

    /// The calls.
    pub fn calls(&self) -> &[C] {
        // SAFETY: `new` was promised the list.
        unsafe { self.0.as_ref() }
    }
}

// SAFETY: it shows the operands of every call in the list.
unsafe impl<C: Call> Operands for Grouped<C> {
    fn for_each(&mut self, visit: &mut dyn FnMut(&mut View, Form)) {
        // SAFETY: `new` was promised the list.
        unsafe { self.0.as_mut() }.iter_mut().for_each(|call| call.for_each(visit))
    }
}

impl<C: Call> Call for Grouped<C> {
    const KEY: Key = Key { routine: C::MANY[1], types: C::KEY.types };

    fn order(&self) -> usize {
        self.calls().iter().map(C::order).fold(0, usize::max)
    }

    fn count(&self) -> usize {
        self.calls().len()
    }

    fn all(&self, test: impl Fn(&View, Form) -> bool) -> bool {
        self.calls().iter().all(|call| call.all(&test))
    }
}
