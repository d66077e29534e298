//! Other crates' arrays as views, and ours as theirs.

#[cfg(feature = "faer_0_24")]
mod faer;
#[cfg(feature = "nalgebra_0_35")]
mod nalgebra;
#[cfg(feature = "ndarray_0_17")]
mod ndarray;

use crate::Element;
use crate::view::{Owner, Raw, checked_len};
use mathmux_api::{Operand, View};

/// The elements of another crate's array, which that crate keeps in bounds, and distinct if they are
/// writable. Only one that repeats its elements can have more than a queue takes.
#[inline]
fn foreign<T: Element>(first: *const T, shape: [usize; 3], strides: [isize; 3]) -> Raw<T> {
    let view = View { strides, ..View::dense(first.cast_mut().cast(), T::TYPE, shape, false) };
    let owner = if checked_len::<T>(shape).is_ok() { Owner::NONE } else { Owner::OVERSIZED };
    Raw { operand: Operand::new(view), owner }
}

/// Lets a foreign type pass by reference as the views of its rank and above. If it is `lent` for `'a`,
/// it passes by value too. `$read` and `$write` get the elements from `$this`.
macro_rules! passes {
    (vector $($rest:tt)*) => {
        passes!(@ [AsVec as_vec VecRef AsVecMut as_vec_mut VecMut] $($rest)*);
        passes!(matrix $($rest)*);
    };
    (matrix $($rest:tt)*) => {
        passes!(@ [AsMat as_mat MatRef AsMatMut as_mat_mut MatMut] $($rest)*);
        passes!(batch $($rest)*);
    };
    (batch $($rest:tt)*) => {
        passes!(@ [AsBatch as_batch BatchRef AsBatchMut as_batch_mut BatchMut] $($rest)*);
    };
    (@ [$As:ident $as:ident $Ref:ident $($_:ident)*] read [$($generics:tt)*] $Source:ty => $T:ty, |$this:ident| $raw:expr) => {
        impl<$($generics)*> $crate::$As for $Source {
            type Element = $T;

            #[inline]
            fn $as(&self) -> $crate::$Ref<'_, $T> {
                let $this = self;
                $crate::$Ref::new($raw)
            }
        }
    };
    (@ [$_a:ident $_b:ident $_c:ident $As:ident $as:ident $Mut:ident] write [$($generics:tt)*] $Source:ty => $T:ty, |$this:ident| $raw:expr) => {
        impl<$($generics)*> $crate::$As for $Source {
            #[inline]
            fn $as(&mut self) -> $crate::$Mut<'_, $T> {
                let $this = self;
                $crate::$Mut::new($raw)
            }
        }
    };
    (@ [$As:ident $as:ident $Ref:ident $($_:ident)*] lent [$($generics:tt)*] $Source:ty => $T:ty) => {
        impl<$($generics)*> From<$Source> for $crate::$Ref<'a, $T> {
            #[inline]
            fn from(view: $Source) -> Self {
                Self::new($crate::$As::$as(&view).raw)
            }
        }
    };
    (@ [$As:ident $as:ident $Ref:ident $AsMut:ident $as_mut:ident $Mut:ident] lent mut [$($generics:tt)*] $Source:ty => $T:ty) => {
        passes!(@ [$As $as $Ref] lent [$($generics)*] $Source => $T);

        impl<$($generics)*> From<$Source> for $crate::$Mut<'a, $T> {
            #[inline]
            fn from(mut view: $Source) -> Self {
                Self::new($crate::$AsMut::$as_mut(&mut view).raw)
            }
        }
    };
}
use passes;

/// Lets owned memory be read back into a foreign array, which `$array` makes of its values by columns.
macro_rules! reads_back {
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
use reads_back;
