//! What the array crates have in common.

use crate::Element;
use mathmux_api::{BorrowKind, Operand, Owner, RawOperand, RawView, Shape};

/// The elements of another crate's array. Only one that repeats its elements can have more than a
/// queue takes.
///
/// # Safety
/// They are those of an array that is borrowed as `B` is. Its crate keeps them in bounds, and
/// distinct if they are writable.
#[inline]
pub unsafe fn foreign<T: Element, B: BorrowKind>(
    first: *const T,
    shape: [usize; 3],
    strides: [isize; 3],
) -> Operand<T, B> {
    let view =
        RawView { strides, ..RawView::dense(first.cast_mut().cast(), T::TYPE, shape, false) };
    let is_countable = Shape(shape).checked_len(T::TYPE).is_ok();
    let owner = if is_countable { Owner::NONE } else { Owner::OVERSIZED };
    // SAFETY: the array's crate keeps the invariants, but for the size, which the owner tells.
    unsafe { Operand::from_raw(RawOperand::new(view), owner) }
}

/// Lets a foreign view pass by value as a read-only view of one rank, and with `mut` as a mutable one
/// too. It has to pass by reference already, and to borrow its elements for `'a`.
macro_rules! impl_from_view {
    ([$As:ident $as:ident $Ref:ident, $($_:ident)*] [$($generics:tt)*] $Source:ty => $T:ty) => {
        impl<$($generics)*> From<$Source> for $crate::$Ref<'a, $T> {
            #[inline]
            fn from(view: $Source) -> Self {
                let input = $crate::$As::$as(&view).input();
                // SAFETY: the foreign view is given up, and its borrow lasts for `'a`.
                Self::new(unsafe { mathmux_api::Input::from_raw(input.to_raw(), input.owner()) })
            }
        }
    };
    ([$($shared:ident)*, $As:ident $as:ident $Mut:ident] mut [$($generics:tt)*] $Source:ty => $T:ty) => {
        impl_from_view!([$($shared)*,] [$($generics)*] $Source => $T);

        impl<$($generics)*> From<$Source> for $crate::$Mut<'a, $T> {
            #[inline]
            fn from(mut view: $Source) -> Self {
                let output = $crate::$As::$as(&mut view).output();
                // SAFETY: the foreign view is given up, and its exclusive borrow lasts for `'a`.
                Self::new(unsafe { mathmux_api::Output::from_raw(output.to_raw(), output.owner()) })
            }
        }
    };
}

/// Lets owned memory be read back into a foreign array, which `$array` makes of its values by columns.
macro_rules! impl_try_from_owned {
    ($($Owned:ident => $Array:ty, |$owned:pat_param, $values:ident| $array:expr;)*) => {$(
        /// Copies the elements to the host, once the work on them is done.
        impl<T: Element> TryFrom<&$crate::$Owned<T>> for $Array {
            type Error = $crate::Error;

            fn try_from(owned: &$crate::$Owned<T>) -> $crate::Result<Self> {
                let ($owned, $values) = (owned, owned.to_vec()?);
                Ok($array)
            }
        }
    )*};
}

pub(super) use {impl_from_view, impl_try_from_owned};
