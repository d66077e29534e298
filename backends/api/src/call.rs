//! What all calls have in common.

use crate::{Access, Domain, ElementType, Form, Owner, RawView, Routine, Types};
use std::any::Any;

/// Identifies one call struct at one choice of type parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    /// The struct.
    pub routine: Routine,
    /// Its type parameters.
    pub types: Types,
}

impl Key {
    /// The routine's keys, one for each of its types.
    pub fn all_of(routine: Routine) -> impl Iterator<Item = Key> {
        routine.types().iter().map(move |&types| Key { routine, types })
    }

    pub(crate) const SLOTS: usize = Routine::COUNT * ElementType::ALL.len();

    /// Where a table keeps this key. Keys that differ only in the output type share a slot.
    #[inline]
    pub(crate) const fn slot(self) -> usize {
        self.routine as usize * ElementType::ALL.len() + self.types.input as usize
    }
}

/// What a call's route depends on, beside its [`Key`].
#[derive(Clone, Copy, Debug)]
pub struct Size {
    /// The largest number of rows or columns among the operands.
    pub max_dim: usize,
    /// The number of problems.
    pub count: usize,
}

impl Size {
    /// One problem.
    #[inline]
    pub fn of_one(max_dim: usize) -> Size {
        Size { max_dim, count: 1 }
    }

    /// The larger of the two, which a library's integers have to hold.
    #[inline]
    pub fn largest(self) -> usize {
        self.max_dim.max(self.count)
    }
}

/// Access to a call's operands, with which staging is written once for all routines.
///
/// # Safety
/// `for_each` shows every operand, and always in the same order.
pub unsafe trait Operands: Any + Sync {
    /// Shows `visit` each operand, with the form in which backends take it.
    fn for_each(&mut self, visit: &mut dyn FnMut(&mut RawView, Form));
}

/// One routine's arguments, as backends receive them.
///
/// # Safety
/// `all` tests every operand, and `max_dim` and `count` measure them. If the call
/// [`is_valid`](Self::is_valid), a backend that does what it says stays within its operands.
pub unsafe trait RawCall: Operands + Copy {
    /// Where tables keep it.
    const KEY: Key;

    /// The routines of its [batched](crate::Batched) and [grouped](crate::Grouped) forms, as far
    /// as it has them.
    const MANY: &'static [Routine] = &[];

    /// The largest number of rows or columns among the operands.
    fn max_dim(&self) -> usize;

    /// The number of problems.
    #[inline]
    fn count(&self) -> usize {
        1
    }

    /// Both together.
    #[inline]
    fn size(&self) -> Size {
        Size { max_dim: self.max_dim(), count: self.count() }
    }

    /// Whether `test` holds for every operand.
    fn all(&self, test: impl Fn(&RawView, Form) -> bool) -> bool;

    /// Whether the operands' shapes fit together. Only those of [`Form::Any`] can be empty here.
    fn shapes_fit(&self) -> bool;

    /// Whether it meets the further demands of its batched form.
    #[inline]
    fn suits_a_batch(&self) -> bool {
        true
    }

    /// Whether an output is empty, which leaves nothing to do.
    #[inline]
    fn is_empty(&self) -> bool {
        !self.all(|view, _| view.access == Access::Read || !view.is_empty())
    }

    /// Whether a backend may be given it, once its operands are in place.
    #[inline]
    fn is_valid(&self) -> bool {
        // The calls of the other domains work along all three axes.
        let counts_problems = matches!(Self::KEY.routine.domain(), Domain::Blas | Domain::Lapack);
        let is_sound = |view: &RawView, form| {
            (form == Form::Any || !view.is_empty()) && (!counts_problems || view.count() == 1)
        };
        self.all(is_sound) && self.shapes_fit()
    }
}

/// One routine's arguments, with operands that carry their proof. Submitting one is safe.
///
/// # Safety
/// [`to_raw`](Self::to_raw) gives the operands that this borrows, with their access, and
/// [`belongs_to`](Self::belongs_to) asks each of them.
pub unsafe trait Call {
    /// The same call as backends receive it.
    type Raw: RawCall;

    /// The same call, borrowing its operands for another lifetime.
    type For<'b>: Call;

    /// Where tables keep it.
    const KEY: Key = Self::Raw::KEY;

    /// Whether this queue may use every operand.
    fn belongs_to(&self, queue: Owner) -> bool;

    /// The call as backends receive it. Its operands are valid while `self` is held and not used.
    fn to_raw(&self) -> Self::Raw;

    /// What its route depends on, beside the key.
    fn size(&self) -> Size {
        self.to_raw().size()
    }

    /// Takes a call back from a table, for a routine that is composed of others.
    ///
    /// # Safety
    /// `raw` came from [`to_raw`](Self::to_raw), with perhaps copies in place of its operands. Those
    /// are the owner's to use, and nothing else uses them during `'b`.
    unsafe fn from_raw<'b>(raw: Self::Raw, owner: Owner) -> Self::For<'b>;
}
