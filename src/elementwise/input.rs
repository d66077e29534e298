//! What passes as the input of an element-wise function.

use crate::{BatchRef, Element, Queue, Result, Scalar, c32, c64};
use mathmux_api::{RawView, Shape, Term, ensure};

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

impl<T: Element> Source<'_, T> {
    /// The input in the shape of the output `z`. A constant stays borrowed from `self`.
    #[inline]
    pub(super) fn term(&self, q: &Queue, name: &str, z: &RawView) -> Result<Term<'_, T>> {
        let given = match self {
            Source::View(view) => view.input(),
            Source::Constant(value) => mathmux_api::Input::from_slice(std::slice::from_ref(value)),
            Source::Output => return Ok(Term::Output),
        };
        broadcast_to(q, name, given, z).map(Term::Input)
    }
}

/// Accepts an input, and repeats it until it has the shape of the output `z`.
#[inline]
pub(super) fn broadcast_to<'a, T: Element>(
    q: &Queue,
    name: &str,
    input: mathmux_api::Input<'a, T>,
    z: &RawView,
) -> Result<mathmux_api::Input<'a, T>> {
    let input = q.accept(name, input)?;
    ensure!(
        Shape(input.shape).broadcasts_to(z.shape),
        Shape,
        "`{name}` is {} and `z` is {}; each extent of an input is the output's or 1",
        Shape(input.shape),
        Shape(z.shape)
    );
    input.broadcast(z.shape)
}

/// One repeated host element becomes a constant, so that a GPU need not wait for its upload.
#[inline]
pub(super) fn hoist_constant<T: Scalar>(term: Term<'_, T>) -> (Term<'_, T>, T) {
    match term {
        Term::Input(input) if !input.on_device && input.without_repeats().len() == 1 => {
            (Term::Absent, input.get(0, 0))
        }
        _ => (term, T::zero()),
    }
}
