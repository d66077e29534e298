//! Expressions, and the methods that build them.

use super::input::Sealed;
use super::kinds::{self, Fits, Join, Kind, Number, Resolves};
use super::nodes::{Apply, Cast, Constant, Node, Tree};
use super::reductions::Ending;
use super::{InPlace, Input};
use crate::dispatch::Evaluation;
use crate::{
    Batch, BatchMut, BatchRef, Element, MatMut, MatRef, Matrix, Queue, Real, Result, VecMut,
    VecRef, Vector,
};
use mathmux_api::expression::{Argument, Literal, Operation};
use mathmux_api::{Complex, elementwise_functions, error};
use std::marker::PhantomData;

/// Arithmetic that has not been run yet, with elements of type `K`. [`eval`] runs it.
///
/// It borrows its views, and is `Copy`. `N` is its structure, which nobody needs to name: a function can
/// return `impl Input<'a, T>`.
#[derive(Clone, Copy, Debug)]
#[must_use = "an expression does nothing until `eval` runs it"]
pub struct Expr<K, N>(N, PhantomData<K>);

impl<K, N> Expr<K, N> {
    pub(super) fn new(node: N) -> Self {
        Expr(node, PhantomData)
    }
}

impl<T, U, K: Resolves<T, U, N::ReadsOutput>, N: Tree> Sealed<'_, T, U> for Expr<K, N> {
    type Node = N;

    fn input_node(self) -> N {
        self.0
    }
}

/// An expression that ends in a reduction to elements of type `T`. Only [`eval`] takes it.
#[derive(Clone, Copy, Debug)]
#[must_use = "an expression does nothing until `eval` runs it"]
pub struct Reduced<T, N>(Ending, Expr<T, N>);

impl<T, N: Node> Node for Reduced<T, N> {
    fn push<'a>(&'a self, name: &str, _: &mut Evaluation<'a>) -> Result<Argument> {
        Err(error!(InvalidArgument, "`{name}` ends in a reduction, which only `eval` takes"))
    }

    fn ending(&self) -> Option<(Ending, &dyn Node)> {
        Some((self.0, &self.1.0))
    }
}

impl<T: Element, N: Node> Sealed<'_, T, T> for Reduced<T, N> {
    type Node = Self;

    fn input_node(self) -> Self {
        self
    }
}

/// `z = expression`, in one pass over the operands and with no temporary.
///
/// The result has the bits that the separate functions would give. A [reduction](Expression::sum) at the end
/// works along each axis on which `z` has extent 1.
///
/// ```
/// use mathmux::elementwise::{Expression, InPlace, eval};
/// use mathmux::{Matrix, Queue, Vector};
///
/// let q = Queue::new()?;
/// let (x, y) = (Vector::<f64>::from_view(&q, &[1.0, 2.0])?, Vector::from_view(&q, &[0.0, 3.0, 5.0])?);
/// let mut z = Matrix::full(&q, 2, 3, 1.0)?;
/// eval(&q, 0.5 * InPlace + (&x - y.t()).abs(), &mut z)?;
/// assert_eq!(z.to_vec()?, [1.5, 2.5, 2.5, 1.5, 4.5, 3.5]);
///
/// // For each `x`, the squared distance to the nearest `y`.
/// let mut nearest = [0.0; 2];
/// eval(&q, (&x - y.t()).square().smallest(), &mut nearest)?;
/// assert_eq!(nearest, [1.0, 1.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`TooLarge`](crate::ErrorKind::TooLarge) for more than 16 different views, 48 numbers or 512 steps.
/// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the output's type does not suit what is done with
/// [`InPlace`], such as `InPlace * 0.5` for integers.
pub fn eval<'a, T: Element>(
    q: &Queue,
    expression: impl Input<'a, T>,
    z: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let (node, z) = (expression.input_node(), z.into().output());
    q.entry_point("eval", || match node.ending() {
        Some((ending, terms)) => ending.run(q, ["expression", "z"], terms, z),
        None => assign(q, "expression", &node, z),
    })
}

/// `z = x`
pub(super) fn assign<T: Element>(
    q: &Queue,
    name: &str,
    x: &dyn Node,
    z: mathmux_api::Output<'_, T>,
) -> Result<()> {
    let mut evaluation = Evaluation::with_target(q, z)?;
    let value = evaluation.value_of(name, x, T::TYPE)?;
    evaluation.run(value)
}

/// What has a kind of its own.
pub trait IntoNode: Sized {
    type Kind;
    type Node: Tree;

    fn into_node(self) -> Self::Node;
}

/// What can be a further argument of an expression whose elements are `K`: an [`Expression`] or a number.
///
/// The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot join an expression of `{K}`",
    label = "needs a view, a number, `InPlace` or an expression of `{K}`",
    note = "write a float as `2.0` and not `2`, pass a `Vector` or a `Matrix` as `&x`, and change a type with `cast`"
)]
pub trait Operand<K> {
    /// The type of the result's elements.
    type Joined;

    #[doc(hidden)]
    type Node: Tree;

    #[doc(hidden)]
    fn operand_node(self) -> Self::Node;
}

#[diagnostic::do_not_recommend]
impl<K, N: Number + Fits<K>> Operand<K> for N {
    type Joined = K;
    type Node = Literal;

    fn operand_node(self) -> Literal {
        self.literal()
    }
}

impl<K: Join<Complex<R>>, R: Real> Operand<K> for Complex<R> {
    type Joined = K::Joined;
    type Node = Constant<Self>;

    fn operand_node(self) -> Constant<Self> {
        Constant(self)
    }
}

/// A row has a type, its kind and its node.
macro_rules! expressions {
    ($([$($generics:tt)*] $Source:ty => $Kind:ty, $Node:ty, |$this:ident| $node:expr;)*) => {$(
        impl<$($generics)*> IntoNode for $Source {
            type Kind = $Kind;
            type Node = $Node;

            fn into_node(self) -> $Node {
                let $this = self;
                $node
            }
        }

        impl<$($generics)* Left: Join<$Kind>> Operand<Left> for $Source {
            type Joined = Left::Joined;
            type Node = $Node;

            fn operand_node(self) -> $Node {
                self.into_node()
            }
        }
    )*};
}

/// Invokes a macro with each of mathmux's own types that an expression can start from.
macro_rules! for_views {
    ($then:ident) => {
        $then! {
            &'a Vector<T>, VecRef<'a, T>, &'a VecRef<'a, T>, &'a VecMut<'a, T>,
            &'a Matrix<T>, MatRef<'a, T>, &'a MatRef<'a, T>, &'a MatMut<'a, T>,
            &'a Batch<T>, BatchRef<'a, T>, &'a BatchRef<'a, T>, &'a BatchMut<'a, T>
        }
    };
}
pub(super) use for_views;

macro_rules! views {
    ($($View:ty),*) => {
        expressions! { $(['a, T: Element,] $View => T, BatchRef<'a, T>, |view| BatchRef::from(view);)* }
    };
}

for_views!(views);
views!(&'a [T], &'a Vec<T>);

expressions! {
    ['a, T: Element, const LEN: usize,] &'a [T; LEN] => T, BatchRef<'a, T>, |array| array.into();
    [] InPlace => InPlace, InPlace, |in_place| in_place;
    [K, N: Tree,] Expr<K, N> => K, N, |expression| expression.0;
}

/// Gives each row of the table of functions its method.
macro_rules! methods {
    ($($(#[$doc:meta])* $Name:ident $name:ident $arguments:tt $Bound:ident $(-> $Part:ident)?, $method:tt;)*) => {
        $(methods!(@ $method $Name $name $arguments $Bound $($Part)?);)*
    };
    (@ _ $($rest:tt)*) => {};
    (@ . $Name:ident $name:ident $($rest:tt)*) => { methods!(@ $name $Name $name $($rest)*); };
    (@ $method:ident $Name:ident $name:ident($x:ident) $Bound:ident $($Part:ident)?) => {
        #[doc = concat!("[`", stringify!($name), "`](super::", stringify!($name), ") of this.")]
        #[allow(clippy::wrong_self_convention, reason = "`is_finite` builds on its operand, as every function does")]
        fn $method(self) -> Expr<methods!(@kind $($Part)?), Apply<(Self::Node,)>>
        where
            Self::Kind: kinds::$Bound,
        {
            Expr::new(Apply(Operation::$Name, (self.into_node(),)))
        }
    };
    (@ $method:ident $Name:ident $name:ident($x:ident, $y:ident) $Bound:ident) => {
        #[doc = concat!("[`", stringify!($name), "`](super::", stringify!($name), ") with this as `", stringify!($x), "`.")]
        fn $method<Y>(self, $y: Y) -> Expr<Y::Joined, Apply<(Self::Node, Y::Node)>>
        where
            Y: Operand<Self::Kind, Joined: kinds::$Bound>,
        {
            Expr::new(Apply(Operation::$Name, (self.into_node(), $y.operand_node())))
        }
    };
    (@ $method:ident $Name:ident $name:ident($x:ident, $y:ident, $w:ident) $Bound:ident) => {
        #[doc = concat!("[`", stringify!($name), "`](super::", stringify!($name), ") with this as `", stringify!($x), "`.")]
        fn $method<Y, W>(self, $y: Y, $w: W) -> Expr<W::Joined, Apply<(Self::Node, Y::Node, W::Node)>>
        where
            Y: Operand<Self::Kind>,
            W: Operand<Y::Joined, Joined: kinds::$Bound>,
        {
            Expr::new(Apply(Operation::$Name, (self.into_node(), $y.operand_node(), $w.operand_node())))
        }
    };
    (@kind) => { Self::Kind };
    (@kind Part) => { <Self::Kind as Kind>::Part };
}

macro_rules! endings {
    ($($name:ident $Ending:ident: $Bound:ident -> $Result:ty;)*) => {$(
        #[doc = concat!("Ends the expression in [`", stringify!($name), "_into`](super::", stringify!($name), "_into).")]
        fn $name(self) -> Reduced<$Result, Self::Node>
        where
            Self::Kind: crate::$Bound,
        {
            Reduced(Ending::$Ending, Expr::new(self.into_node()))
        }
    )*};
}

/// A view, a slice, [`InPlace`] or an [`Expr`]. Import it to use the element-wise functions as methods.
///
/// The operators `+ - * / %` need no import. They take a number on either side, and a slice on the right. Another
/// crate's array joins in as a view, such as `MatRef::from(&array)`.
///
/// All elements have one type, except that real and complex ones of the same precision mix.
///
/// The trait is sealed.
pub trait Expression: IntoNode {
    elementwise_functions!(methods);

    /// [`cast`](super::cast) of this.
    fn cast<U: Element>(self) -> Expr<U, Cast<Self::Node>> {
        Expr::new(Cast(U::TYPE, self.into_node()))
    }

    endings! {
        sum Sum: Scalar -> Self::Kind;
        sum_of_squares SumOfSquares: Scalar -> <Self::Kind as Kind>::Part;
        mean Mean: Scalar -> Self::Kind;
        smallest Smallest: Real -> Self::Kind;
        largest Largest: Real -> Self::Kind;
    }
}

impl<E: IntoNode> Expression for E {}
