//! A short way for calls on small matrices, whose checks would take longer than their arithmetic.

use crate::view::{Owner, Raw};
use crate::{Element, Queue};
use mathmux_api::View;

/// [`Queue::entry_point`] for single vectors and matrices. Where all are plain and the factor after `*` is
/// not zero, the body is inlined with that knowledge, which leaves little of its folding and checking.
/// Otherwise it is called.
macro_rules! quick_routine {
    ($q:ident, $name:literal, [$($view:ident),+] $(* $alpha:ident)?, $body:expr $(,)?) => {
        if $($view.is_plain($q))&&+ $(&& !$alpha.is_zero())? {
            $(let $view = $view.as_plain();)+
            $q.entry_point($name, #[inline(always)] || {
                // SAFETY: it was just tested. The optimizer loses track of that for a float.
                $(unsafe { std::hint::assert_unchecked(!$alpha.is_zero()) };)?
                $body
            })
        } else {
            $crate::route::out_of_line(move || $q.entry_point($name, || $body))
        }
    };
}
pub(crate) use quick_routine;

#[inline(never)]
pub(crate) fn out_of_line<R>(body: impl FnOnce() -> R) -> R {
    body()
}

impl<T: Element> Raw<T> {
    /// Whether it is column-major host memory that the queue accepts, not empty and not conjugated.
    #[inline(always)]
    pub(crate) fn is_plain(&self, q: &Queue) -> bool {
        let view = &self.operand;
        (self.owner == Owner::NONE || self.owner == q.0.id)
            && !view.on_device
            && !(T::TYPE.is_complex() && view.conj)
            && view.strides[0] == 1
            && view.rows() > 0
            && view.cols() > 0
            && view.is_col_major()
    }

    /// A plain vector or matrix, with all that is known about it restated as constants.
    #[inline(always)]
    pub(crate) fn as_plain(&self) -> Raw<T> {
        let View { origin, shape: [rows, cols, _], strides: [_, ld, _], access, .. } =
            *self.operand;
        let dense = View::dense(origin, T::TYPE, [rows, cols, 1], false);
        let operand = mathmux_api::Operand::new(View { strides: [1, ld, 0], access, ..dense });
        Raw { operand, owner: Owner::NONE }
    }
}
