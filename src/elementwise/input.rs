//! What passes as the input of an element-wise function.

use super::nodes::{Constant, Node};
use crate::dispatch::Evaluation;
use crate::memory::Temporary;
use crate::{BatchRef, Element, Queue, Result, c32, c64};
use mathmux_api::Output;
use mathmux_api::expression::Value;

/// The input that is the output itself, as it was before the call.
#[derive(Clone, Copy, Debug)]
pub struct InPlace;

/// An input with elements of type `T`, for an output of type `U`: anything that passes as a
/// [`BatchRef`], a number, [`InPlace`], or an [`Expression`](super::Expression) of those.
///
/// Code that is generic over `T` passes a number as `&[value]`, which costs no more.
///
/// The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an element-wise input of `{T}`",
    label = "needs a view, a number, `InPlace` or an expression of `{T}`",
    note = "write a float as `2.0` and not `2`, pass a `Vector` or a `Matrix` as `&x`, and change a type with `cast`"
)]
pub trait Input<'a, T: Element, U = T>: Sealed<'a, T, U> {}

#[diagnostic::do_not_recommend]
impl<'a, T: Element, U, I: Sealed<'a, T, U>> Input<'a, T, U> for I {}

/// Its items ask for `Sized` one by one, so that `dyn Input` is a type.
pub trait Sealed<'a, T, U> {
    type Node: Node
    where
        Self: Sized;

    fn input_node(self) -> Self::Node
    where
        Self: Sized;

    /// Whether it is the output and nothing more.
    fn is_in_place() -> bool
    where
        Self: Sized,
    {
        false
    }

    /// The view that it is, if it is nothing more.
    fn as_view(_: &Self::Node) -> Option<BatchRef<'a, T>>
    where
        Self: Sized,
    {
        None
    }
}

impl<'a, T: Element, U, V: Into<BatchRef<'a, T>>> Sealed<'a, T, U> for V {
    type Node = BatchRef<'a, T>;

    fn input_node(self) -> BatchRef<'a, T> {
        self.into()
    }

    fn as_view(view: &BatchRef<'a, T>) -> Option<BatchRef<'a, T>> {
        Some(*view)
    }
}

impl<T: Element> Sealed<'_, T, T> for InPlace {
    type Node = InPlace;

    fn input_node(self) -> InPlace {
        self
    }

    fn is_in_place() -> bool {
        true
    }
}

macro_rules! numbers {
    ($($T:ty),*) => {$(
        impl Sealed<'_, $T, $T> for $T {
            type Node = Constant<$T>;

            fn input_node(self) -> Constant<$T> {
                Constant(self)
            }
        }
    )*};
}

numbers!(f32, f64, c32, c64, i8, i16, i32, i64, u8, u16, u32, u64);

/// An input as plain elements in memory.
pub(crate) enum Stored<'a, T> {
    Given(mathmux_api::Input<'a, T>),
    Computed(Temporary<T>),
}

impl<'a, T: Element> Stored<'a, T> {
    /// A view stays where it is, unless it is conjugated. All else is evaluated, on the GPU if that has an
    /// operand of the expression or if the routine `uses_device` anyway.
    pub fn new(q: &'a Queue, name: &str, x: &'a dyn Node, uses_device: bool) -> Result<Self> {
        let mut evaluation = Evaluation::new(q);
        let value = evaluation.value_of(name, x, T::TYPE)?;
        match evaluation.as_input(value).filter(|view| !view.conj) {
            Some(view) => Ok(Stored::Given(view)),
            None => computed(q, evaluation, value, uses_device).map(Stored::Computed),
        }
    }

    /// The same for an input that has to fit the output `z`, and may read it.
    pub fn beside(q: &'a Queue, name: &str, x: &'a dyn Node, z: Output<'_, T>) -> Result<Self> {
        let uses_device = z.on_device;
        let mut evaluation = Evaluation::with_target(q, z)?;
        let value = evaluation.value_of(name, x, T::TYPE)?;
        match evaluation.reads_target() {
            true => computed(q, evaluation, value, uses_device).map(Stored::Computed),
            false => Stored::new(q, name, x, uses_device),
        }
    }

    pub fn input(&self) -> mathmux_api::Input<'_, T> {
        match self {
            Stored::Given(view) => *view,
            Stored::Computed(values) => values.input(),
        }
    }
}

fn computed<T: Element>(
    q: &Queue,
    mut evaluation: Evaluation<'_>,
    value: Value,
    uses_device: bool,
) -> Result<Temporary<T>> {
    let mut values =
        Temporary::new(q, uses_device || evaluation.is_on_device(), evaluation.shape())?;
    evaluation.run_into(value, None, values.output()).map(|()| values)
}
