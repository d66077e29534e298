//! The inputs of element-wise calls, which alone may be the call's output.

use super::{Input, Output, Owner};
use crate::{Access, Element, RawOperand};

/// An input of a call that reads each element before it writes the one at the same place.
#[derive(Clone, Copy, Debug)]
pub enum Term<'a, T> {
    /// Other memory than the output's.
    Input(Input<'a, T>),
    /// The output itself.
    Output,
    /// The conjugate of the output.
    ConjugatedOutput,
}

impl<'a, T> From<Input<'a, T>> for Term<'a, T> {
    #[inline]
    fn from(input: Input<'a, T>) -> Self {
        Term::Input(input)
    }
}

impl<T: Element> Term<'_, T> {
    #[inline]
    pub(crate) fn belongs_to(&self, queue: Owner) -> bool {
        match self {
            Term::Input(input) => input.belongs_to(queue),
            _ => true,
        }
    }

    #[inline]
    pub(crate) fn to_raw<U: Element>(self, output: &Output<'_, U>) -> RawOperand<T> {
        let itself = || {
            assert_eq!(T::TYPE, U::TYPE, "only an output of the input's type can stand for it");
            RawOperand::new(**output).with_access(Access::Read)
        };
        match self {
            Term::Input(input) => input.to_raw(),
            Term::Output => itself(),
            Term::ConjugatedOutput => itself().conjugate(),
        }
    }

    /// # Safety
    /// `raw` came from [`to_raw`](Self::to_raw) with this output, and is valid as an input if it
    /// was one.
    pub(crate) unsafe fn from_raw<U>(
        raw: RawOperand<T>,
        owner: Owner,
        output: &RawOperand<U>,
    ) -> Self {
        match (raw.origin == output.origin, raw.conj == output.conj) {
            (true, true) => Term::Output,
            (true, false) => Term::ConjugatedOutput,
            // SAFETY: it is not the output, so it was an input.
            (false, _) => Term::Input(unsafe { Input::from_raw(raw, owner) }),
        }
    }
}
