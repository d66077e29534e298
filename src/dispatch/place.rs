//! Routines of several steps, whose operands are staged once for all of them.

use crate::{Element, Queue, Result};
use mathmux_api::{BorrowKind, Form, Operand, Operands, Owner, RawOperand, RawView, ensure};

impl Queue {
    /// Runs `body` with the queue that serves these operands, and with each of them in that queue's
    /// memory and in its form. The body may read its outputs, once it has written them. If it fails,
    /// operands that had to be copied are as they were.
    pub(crate) fn with_placed<L: OperandList<N>, const N: usize, R>(
        &self,
        operands: L,
        forms: [Form; N],
        body: impl for<'a> FnOnce(&Queue, L::For<'a>) -> Result<R>,
    ) -> Result<R> {
        let only_host_operands = operands.views().iter().all(|view| !view.on_device);
        self.serving(only_host_operands).with_placed_here(operands, forms, body)
    }

    /// [`with_placed`](Self::with_placed) on this very queue, also under `auto`.
    pub(super) fn with_placed_here<L: OperandList<N>, const N: usize, R>(
        &self,
        operands: L,
        forms: [Form; N],
        body: impl for<'a> FnOnce(&Queue, L::For<'a>) -> Result<R>,
    ) -> Result<R> {
        ensure!(operands.belongs_to(self.id()), WrongQueue, "an operand is another queue's memory");
        let (mut body, mut result) = (Some(body), None);
        let mut run = |staged: &mut dyn Operands| {
            let (mut views, mut next) = (operands.views(), 0);
            staged.for_each(&mut |view, _| (views[next], next) = (*view, next + 1));
            // SAFETY: each view is the operand or its stand-in. Both outlive the body, which cannot
            // keep them, and `operands` is not used meanwhile.
            let placed = unsafe { L::from_views(views, self.id()) };
            result = body.take().map(|body| body(self, placed)).transpose()?;
            Ok(())
        };
        let mut views = Views(operands.views(), forms);
        // SAFETY: `operands` borrows what the views show, which is this queue's to use.
        unsafe { self.stage(&mut views, self.accelerator(), usize::MAX, &mut run)? };
        Ok(result.expect("staging runs the body or fails"))
    }
}

struct Views<const N: usize>([RawView; N], [Form; N]);

// SAFETY: it shows all its views, in their order.
unsafe impl<const N: usize> Operands for Views<N> {
    fn for_each(&mut self, visit: &mut dyn FnMut(&mut RawView, Form)) {
        self.0.iter_mut().zip(self.1).for_each(|(view, form)| visit(view, form))
    }
}

/// One input or output, or a tuple of them.
///
/// # Safety
/// The views are those of the operands that it borrows.
pub(crate) unsafe trait OperandList<const N: usize> {
    /// The same kinds of operand, for another lifetime.
    type For<'a>;

    fn views(&self) -> [RawView; N];

    fn belongs_to(&self, queue: Owner) -> bool;

    /// # Safety
    /// Each view can be lent as its kind of operand for `'a`.
    unsafe fn from_views<'a>(views: [RawView; N], owner: Owner) -> Self::For<'a>;
}

/// A row has the length of a list, and a name, an element type and a kind of borrow for each operand.
macro_rules! operand_lists {
    ($($N:literal: $($x:ident $T:ident $B:ident),+;)*) => {$(
        // SAFETY: each method goes through all the operands.
        #[allow(unused_parens, reason = "a list of one is the operand itself")]
        unsafe impl<$($T: Element, $B: BorrowKind),+> OperandList<$N> for ($(Operand<$T, $B>),+) {
            type For<'a> = ($(Operand<$T, $B::For<'a>>),+);

            fn views(&self) -> [RawView; $N] {
                let ($($x),+) = self;
                [$(**$x),+]
            }

            fn belongs_to(&self, queue: Owner) -> bool {
                let ($($x),+) = self;
                $($x.belongs_to(queue))&&+
            }

            unsafe fn from_views<'a>([$($x),+]: [RawView; $N], owner: Owner) -> Self::For<'a> {
                // SAFETY: each view can be lent as its kind of operand.
                unsafe { ($(Operand::from_raw(RawOperand::new($x), owner)),+) }
            }
        }
    )*};
}

operand_lists! {
    1: a T1 B1;
    2: a T1 B1, b T2 B2;
    3: a T1 B1, b T2 B2, c T3 B3;
    4: a T1 B1, b T2 B2, c T3 B3, d T4 B4;
}
