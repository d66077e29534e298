//! The tree of an expression, which writes itself out as a program.

use super::InPlace;
use super::kinds::{Flag, No, Yes};
use super::reductions::Ending;
use crate::dispatch::Evaluation;
use crate::{BatchRef, Element, ElementType, Result};
use mathmux_api::expression::{Argument, Literal, Operation, Value};

pub trait Node {
    /// Adds its steps, and accepts its views as parts of the argument with this name.
    fn push<'a>(&'a self, name: &str, evaluation: &mut Evaluation<'a>) -> Result<Argument>;

    /// The reduction that it ends in, and what that reduces.
    fn ending(&self) -> Option<(Ending, &dyn Node)> {
        None
    }
}

/// A node whose type tells whether `InPlace` is in it.
pub trait Tree: Node {
    type ReadsOutput: Flag;
}

impl<'a> Evaluation<'a> {
    /// Adds a node's steps, and gives its value in this type.
    #[inline]
    pub(crate) fn value_of(
        &mut self,
        name: &str,
        node: &'a dyn Node,
        ty: ElementType,
    ) -> Result<Value> {
        let argument = node.push(name, self)?;
        self.promote(argument, ty)
    }
}

/// A number that has a type of its own.
#[derive(Clone, Copy, Debug)]
pub struct Constant<T>(pub T);

/// A function, and a tuple of its arguments.
#[derive(Clone, Copy, Debug)]
pub struct Apply<A>(pub Operation, pub A);

#[derive(Clone, Copy, Debug)]
pub struct Cast<N>(pub ElementType, pub N);

macro_rules! leaves {
    ($([$($generics:tt)*] $Leaf:ty, $ReadsOutput:ty, |$this:pat_param, $name:pat_param, $evaluation:pat_param| $argument:expr;)*) => {$(
        impl<$($generics)*> Node for $Leaf {
            #[inline]
            fn push<'a>(&'a self, $name: &str, $evaluation: &mut Evaluation<'a>) -> Result<Argument> {
                let $this = self;
                Ok($argument)
            }
        }

        impl<$($generics)*> Tree for $Leaf {
            type ReadsOutput = $ReadsOutput;
        }
    )*};
}

leaves! {
    [T: Element] BatchRef<'_, T>, No, |view, name, evaluation| Argument::Value(evaluation.input(name, view.input())?);
    [T: Element] Constant<T>, No, |constant, _, evaluation| Argument::Value(evaluation.constant(constant.0));
    [] Literal, No, |&literal, _, _| Argument::Literal(literal);
    [] InPlace, Yes, |_, _, evaluation| Argument::Value(evaluation.target()?);
}

macro_rules! applications {
    ($(($($N:ident $argument:ident),+) => $ReadsOutput:ty;)*) => {$(
        impl<$($N: Node),+> Node for Apply<($($N,)+)> {
            fn push<'a>(&'a self, name: &str, evaluation: &mut Evaluation<'a>) -> Result<Argument> {
                let Apply(operation, ($($argument,)+)) = self;
                let arguments = [$($argument.push(name, evaluation)?),+];
                evaluation.apply(*operation, &arguments).map(Argument::Value)
            }
        }

        impl<$($N: Tree),+> Tree for Apply<($($N,)+)> {
            type ReadsOutput = $ReadsOutput;
        }
    )*};
}

type Either<F, N> = <F as Flag>::Or<<N as Tree>::ReadsOutput>;

applications! {
    (X x) => X::ReadsOutput;
    (X x, Y y) => Either<X::ReadsOutput, Y>;
    (X x, Y y, W w) => Either<Either<X::ReadsOutput, Y>, W>;
}

impl<N: Node> Node for Cast<N> {
    fn push<'a>(&'a self, name: &str, evaluation: &mut Evaluation<'a>) -> Result<Argument> {
        Ok(match self.1.push(name, evaluation)? {
            Argument::Value(value) => Argument::Value(evaluation.cast(value, self.0)),
            literal => literal,
        })
    }
}

/// Its type is settled, whatever it reads.
impl<N: Tree> Tree for Cast<N> {
    type ReadsOutput = No;
}

impl Node for &dyn Node {
    fn push<'a>(&'a self, name: &str, evaluation: &mut Evaluation<'a>) -> Result<Argument> {
        (**self).push(name, evaluation)
    }
}
