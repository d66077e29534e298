//! What passes as the input of an element-wise function.

use crate::view::Shape;
use crate::{BatchRef, Element, Queue, Result, c32, c64};
use mathmux_api::elementwise::absent;
use mathmux_api::{Access, Operand, View, ensure};

/// The input that is the output itself, as it was before the call.
#[derive(Clone, Copy, Debug)]
pub struct InPlace;

/// An input with elements of type `T`, for an output of type `U`: anything that passes as a
/// [`BatchRef`], a number, or [`InPlace`].
///
/// Code that is generic over `T` passes a number as `&[value]`, which costs no more.
///
/// The trait is sealed.
pub trait Input<'a, T: Element, U = T>: sealed::Sealed<'a, T, U> {}

impl<'a, T: Element, U, I: sealed::Sealed<'a, T, U>> Input<'a, T, U> for I {}

pub(super) use sealed::Source;

mod sealed {
    pub enum Source<'a, T> {
        View(crate::BatchRef<'a, T>),
        Constant(T),
        Output,
    }

    pub trait Sealed<'a, T, U> {
        fn source(self) -> Source<'a, T>;
    }
}

impl<'a, T: Element, U, V: Into<BatchRef<'a, T>>> sealed::Sealed<'a, T, U> for V {
    fn source(self) -> Source<'a, T> {
        Source::View(self.into())
    }
}

impl<'a, T: Element> sealed::Sealed<'a, T, T> for InPlace {
    fn source(self) -> Source<'a, T> {
        Source::Output
    }
}

macro_rules! numbers {
    ($($T:ty),*) => {$(
        impl<'a> sealed::Sealed<'a, $T, $T> for $T {
            fn source(self) -> Source<'a, $T> {
                Source::Constant(self)
            }
        }
    )*};
}

numbers!(f32, f64, c32, c64);

/// Whether a view has the other's extent, or 1, on each axis.
pub(super) fn spreads_to(narrow: &View, wide: &View) -> bool {
    (0..3).all(|axis| [1, wide.shape[axis]].contains(&narrow.shape[axis]))
}

impl<T: Element> Source<'_, T> {
    /// The input in the shape of an accepted output. A constant stays borrowed from `self`.
    pub(super) fn operand(&self, q: &Queue, name: &str, z: &View) -> Result<Operand<T>> {
        let given = match self {
            Source::View(view) => q.accept(name, view.raw)?,
            Source::Constant(value) => Operand::reading(std::slice::from_ref(value)),
            Source::Output => Operand::new(*z).with_access(Access::Read),
        };
        ensure!(
            spreads_to(&given, z),
            Shape,
            "`{name}` is {} and `z` is {}; each extent of an input is the output's or 1",
            Shape(given.shape),
            Shape(z.shape)
        );
        crate::view::checked_len::<T>(z.shape)?;
        Ok(given.map(|view| view.broadcast(z.shape)))
    }
}

/// One repeated host element becomes a constant, so that a GPU need not wait for its upload.
///
/// # Safety
/// `input` is readable, and not empty.
pub(super) unsafe fn hoist_constant<T: crate::Scalar>(
    input: Operand<T>,
    z: &View,
) -> (Operand<T>, T) {
    if input.on_device || input.without_repeats().len() > 1 {
        return (input, T::zero());
    }
    // SAFETY: the caller vouches for it, and it is in host memory.
    let value = unsafe { *input.ptr() };
    (absent(z), if input.conj { value.conjugate() } else { value })
}
