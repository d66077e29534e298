//! Other crates' arrays as views, and ours as theirs.

#[cfg(feature = "faer_0_24")]
mod faer;
#[cfg(feature = "nalgebra_0_35")]
mod nalgebra;
#[cfg(feature = "ndarray_0_17")]
mod ndarray;

use crate::Element;
use crate::view::{Owner, Raw, checked_len, passes};
use mathmux_api::{Operand, View};

/// The elements of another crate's array, which that crate keeps in bounds, and distinct if they are
/// writable. Only one that repeats its elements can have more than a queue takes.
#[inline]
fn foreign<T: Element>(first: *const T, shape: [usize; 3], strides: [isize; 3]) -> Raw<T> {
    let view = View { strides, ..View::dense(first.cast_mut().cast(), T::TYPE, shape, false) };
    let owner = if checked_len::<T>(shape).is_ok() { Owner::NONE } else { Owner::OVERSIZED };
    Raw { operand: Operand::new(view), owner }
}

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
