//! Conversions that never apply. Without them, the compiler could only say that `From` is not implemented.

use super::{AsVec, BatchMut, BatchRef, MatMut, MatRef, VecMut, VecRef};
use crate::{Batch, Element, Matrix, Vector};

/// A row has a trait that nothing implements, its message and note, and the conversions that ask for it.
macro_rules! slips {
    ($($Slip:ident $message:literal $note:literal { $($From:ty => $($To:ident),+;)* })*) => {$(
        #[diagnostic::on_unimplemented(message = $message, label = $note)]
        pub trait $Slip {
            const NEVER: std::convert::Infallible;
        }

        $(slips!(@ $Slip $From => $($To),+);)*
    )*};
    (@ $Slip:ident $From:ty => $($To:ident),+) => {$(
        #[doc(hidden)]
        impl<'a, T: $Slip> From<$From> for $To<'a, T> {
            #[allow(unreachable_code, reason = "no type has the trait")]
            fn from(_: $From) -> Self {
                match T::NEVER {}
            }
        }
    )+};
}

slips! {
    NeedsMut "this argument is written, and was given something that can only be read"
        "pass `&mut x`, or a mutable view such as `x.t_mut()` or `x.col_mut(j)?`" {
        &'a Vector<T> => VecMut, MatMut, BatchMut;
        &'a Matrix<T> => MatMut, BatchMut;
        &'a Batch<T> => BatchMut;
        &'a Vec<T> => VecMut, MatMut, BatchMut;
        &'a [T] => VecMut, MatMut, BatchMut;
        VecRef<'a, T> => VecMut, MatMut, BatchMut;
        MatRef<'a, T> => MatMut, BatchMut;
        BatchRef<'a, T> => BatchMut;
    }
    NeedsBorrow "routines borrow their arguments" "pass `&x`, or `&mut x` if it is written" {
        Vector<T> => VecRef, MatRef, BatchRef, VecMut, MatMut, BatchMut;
        Matrix<T> => MatRef, BatchRef, MatMut, BatchMut;
        Batch<T> => BatchRef, BatchMut;
    }
    NeedsVector "this argument is a vector, and was given a matrix"
        "pass a column with `col(j)?`, or all elements with `flat()?`" {
        MatRef<'a, T> => VecRef;
        MatMut<'a, T> => VecRef, VecMut;
    }
}

// A reference converts by this trait, so a second `From` for it would leave the compiler with no impl to blame.
#[doc(hidden)]
impl<T: Element + NeedsVector> AsVec for Matrix<T> {
    type Element = T;

    #[allow(unreachable_code, reason = "no type has the trait")]
    fn as_vec(&self) -> VecRef<'_, T> {
        match T::NEVER {}
    }
}
