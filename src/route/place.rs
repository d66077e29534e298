//! Routines of several steps: their operands are put in place once, and they share temporaries.

use crate::memory::{Buffer, set_all};
use crate::view::{Owner, Raw, checked_len};
use crate::{Element, MatMut, MatRef, Queue, Result, Scalar};
use mathmux_api::calls::Combine;
use mathmux_api::{Access, Form, Operand, Operands, Part, View};
use std::ops::Deref;

/// Runs `$body` with `$q` as the queue that serves these operands, and each operand in that
/// queue's memory and in the given [`Form`]. It is `unsafe` as [`Queue::with_placed`] is.
macro_rules! placed {
    ($q:ident, [$($operand:ident as $form:ident),+], $body:expr $(,)?) => {
        $q.with_placed([$((*$operand, mathmux_api::Form::$form)),+], |$q, views| {
            let mut views = views.into_iter();
            $(let $operand = $operand.map(|_| views.next().expect("there is one for each"));)+
            $body
        })
    };
}
pub(crate) use placed;

struct List<const N: usize>([(View, Form); N]);

// SAFETY: it shows the whole list.
unsafe impl<const N: usize> Operands for List<N> {
    fn for_each(&mut self, visit: &mut dyn FnMut(&mut View, Form)) {
        self.0.iter_mut().for_each(|(view, form)| visit(view, *form))
    }
}

impl Queue {
    /// See [`placed`]. The body may read its outputs, once it has written them. If it fails,
    /// operands that had to be copied are as they were.
    ///
    /// # Safety
    /// The operands are valid for their access, and lie in host memory or this queue's.
    pub(crate) unsafe fn with_placed<const N: usize, R>(
        &self,
        operands: [(View, Form); N],
        body: impl FnOnce(&Queue, [View; N]) -> Result<R>,
    ) -> Result<R> {
        let q = self.serving(operands.iter().all(|(view, _)| !view.on_device));
        let (mut body, mut result) = (Some(body), None);
        let mut run = |placed: &mut dyn Operands| {
            let (mut views, mut next) = (operands.map(|(view, _)| view), 0);
            placed.for_each(&mut |view, _| {
                let access =
                    if view.access == Access::Read { Access::Read } else { Access::ReadWrite };
                (views[next], next) = (View { access, ..*view }, next + 1);
            });
            result = body.take().map(|body| body(q, views)).transpose()?;
            Ok(())
        };
        // SAFETY: passed on from the caller.
        unsafe { q.stage(&mut List(operands), q.accelerator(), usize::MAX, &mut run)? };
        Ok(result.expect("staging runs the body or fails"))
    }
}

/// Dense memory of a queue's, whose operand is valid while it lives.
pub(crate) struct Temporary<T> {
    operand: Operand<T>,
    _memory: Buffer,
}

impl<T> Deref for Temporary<T> {
    type Target = Operand<T>;

    fn deref(&self) -> &Operand<T> {
        &self.operand
    }
}

impl<T: Element> Temporary<T> {
    /// Memory that holds anything.
    pub fn new(q: &Queue, shape: [usize; 3]) -> Result<Self> {
        checked_len::<T>(shape)?;
        let memory = Buffer::new(q.accelerator(), T::TYPE, shape)?;
        Ok(Temporary { operand: Operand::new(memory.view), _memory: memory })
    }

    /// # Safety
    /// `source` is readable, and in host memory or the queue's.
    pub unsafe fn copy_of(q: &Queue, source: Operand<T>) -> Result<Self> {
        let copy = Self::new(q, source.shape)?;
        // SAFETY: the caller vouches for the source, and the copy is new.
        unsafe { q.transfer(*source, **copy) }.map(|()| copy)
    }
}

/// An operand as the public routines take an input.
///
/// # Safety
/// It is one matrix that stays readable while the view is used, and only with its own queue.
pub(crate) unsafe fn as_input<'a, T: Element>(operand: Operand<T>) -> MatRef<'a, T> {
    MatRef::new(Raw { operand, owner: Owner::NONE })
}

/// An operand as the public routines take an output.
///
/// # Safety
/// As for [`as_input`], and it is writable and not otherwise used meanwhile.
pub(crate) unsafe fn as_output<'a, T: Element>(operand: Operand<T>) -> MatMut<'a, T> {
    MatMut::new(Raw { operand, owner: Owner::NONE })
}

/// `part` of `z = alpha·x`
///
/// # Safety
/// They are of one shape, in host memory or the queue's, and `z` is writable. `x` is `z` or does
/// not overlap it.
pub(crate) unsafe fn assign<T: Scalar>(
    q: &Queue,
    part: Part,
    alpha: T,
    x: Operand<T>,
    z: Operand<T>,
) -> Result<()> {
    let x = x.with_access(Access::Read);
    match z.is_empty() {
        true => Ok(()),
        // SAFETY: passed on from the caller.
        false => unsafe { q.step(Combine { part, alpha, beta: T::zero(), x, y: x, z }) },
    }
}

/// Makes each matrix the leading columns or rows of an identity.
///
/// # Safety
/// `a` is writable, and in host memory or the queue's.
pub(crate) unsafe fn set_identity<T: Scalar>(q: &Queue, a: Operand<T>) -> Result<()> {
    // SAFETY: passed on from the caller.
    unsafe {
        set_all(q, T::zero(), a)?;
        set_all(q, T::one(), a.map(View::diagonal))
    }
}
