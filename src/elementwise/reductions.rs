//! From many elements to few.

use super::expression::assign;
use super::nodes::{Apply, Cast, Constant, Node};
use super::{InPlace, Input};
use crate::dispatch::Evaluation;
use crate::memory::Temporary;
use crate::{BatchMut, BatchRef, Element, Queue, Real, Result, Scalar};
use mathmux_api::elementwise::Reduction;
use mathmux_api::expression::{Argument, Literal, Operation};
use mathmux_api::{Output, Shape, ensure};

/// A reduction that an expression can end in.
#[derive(Clone, Copy, Debug)]
pub enum Ending {
    Sum,
    SumOfSquares,
    Mean,
    Smallest,
    Largest,
}

impl Ending {
    /// `names` are those of the terms and the result.
    pub(super) fn run<U: Element>(
        self,
        q: &Queue,
        names: [&str; 2],
        x: &dyn Node,
        result: Output<'_, U>,
    ) -> Result<()> {
        match self {
            Ending::Sum => reduce(q, Reduction::Sum, names, x, result).map(drop),
            Ending::SumOfSquares => reduce(q, Reduction::SumOfSquares, names, x, result).map(drop),
            Ending::Mean => average(q, Reduction::Sum, names, x, result),
            Ending::Smallest => reduce(q, Reduction::Smallest, names, x, result).map(drop),
            Ending::Largest => reduce(q, Reduction::Largest, names, x, result).map(drop),
        }
    }
}

const NAMES: [&str; 2] = ["x", "result"];

/// Checks that a result has extent 1 on the axes that are reduced, and the others of the terms.
pub(super) fn check_reduced(
    [x_name, name]: [&str; 2],
    x: [usize; 3],
    result: [usize; 3],
) -> Result<()> {
    ensure!(
        Shape(result).broadcasts_to(x),
        Shape,
        "`{x_name}` is {} and `{name}` is {}; each extent of the result is the input's or 1",
        Shape(x),
        Shape(result)
    );
    Ok(())
}

/// Runs a reduction, and gives the number of terms in each result.
fn reduce<U: Element>(
    q: &Queue,
    reduction: Reduction,
    names: [&str; 2],
    x: &dyn Node,
    result: Output<'_, U>,
) -> Result<usize> {
    let mut evaluation = Evaluation::new(q);
    let Argument::Value(value) = x.push(names[0], &mut evaluation)? else {
        unreachable!("an input has a type")
    };
    let (result, shape) = (q.accept(names[1], result)?, evaluation.shape());
    check_reduced(names, shape, result.shape)?;
    let terms = Shape(shape).checked_len(crate::ElementType::U8)? / result.len().max(1);
    let of_none = match reduction {
        _ if terms > 0 => {
            return evaluation.run_into(value, Some(reduction), result).map(|()| terms);
        }
        Reduction::Sum | Reduction::SumOfSquares => 0.0,
        Reduction::Smallest => f32::INFINITY,
        Reduction::Largest => f32::NEG_INFINITY,
    };
    assign(q, names[1], &Cast(U::TYPE, Constant(of_none)), result).map(|()| 0)
}

/// A sum over the number of its terms.
fn average<U: Element>(
    q: &Queue,
    sum: Reduction,
    names: [&str; 2],
    x: &dyn Node,
    mut result: Output<'_, U>,
) -> Result<()> {
    let terms = reduce(q, sum, names, x, result.reborrow())?;
    assign(q, names[1], &Apply(Operation::Div, (InPlace, Literal::Float(terms as f64))), result)
}

/// In two passes, so that a large mean costs no digits.
fn spread<T: Scalar>(q: &Queue, x: &dyn Node, result: Output<'_, T::Real>) -> Result<()> {
    let mut terms = Evaluation::new(q);
    x.push(NAMES[0], &mut terms)?;
    let mut means = Temporary::<T::Double>::new(q, terms.is_on_device(), result.shape)?;
    let x = Cast(T::Double::TYPE, x);
    average(q, Reduction::Sum, NAMES, &x, means.output())?;
    let deviations = Cast(T::TYPE, Apply(Operation::Sub, (x, BatchRef::new(means.input()))));
    average(q, Reduction::SumOfSquares, NAMES, &deviations, result)
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident $name_into:ident<$Bound:ident> -> $U:ty = $run:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name<'a, T: $Bound>(q: &Queue, x: impl Input<'a, T>) -> Result<$U> {
            let (x, mut value) = (x.input_node(), [<$U>::default()]);
            let result = Output::from_slice(&mut value);
            q.entry_point(stringify!($name), || $run(q, &x, result)).map(|()| value[0])
        }

        #[doc = concat!("[`", stringify!($name), "`] along each axis on which `result` has extent 1, without waiting.")]
        pub fn $name_into<'a, T: $Bound>(q: &Queue, x: impl Input<'a, T>, result: impl Into<BatchMut<'a, $U>>) -> Result<()> {
            let (x, result) = (x.input_node(), result.into().output());
            q.entry_point(stringify!($name_into), || $run(q, &x, result))
        }
    )*};
}

reductions! {
    /// `Σ x`
    ///
    /// ```
    /// use mathmux::{MatMut, MatRef, Queue, elementwise};
    ///
    /// let (q, a) = (Queue::new()?, MatRef::row_major(&[1.0, 2.0, 3.0, 4.0], 2, 2)?);
    /// let mut of_columns = [0.0; 2];
    /// elementwise::sum_into(&q, a, MatMut::row_major(&mut of_columns, 1, 2)?)?;
    /// assert_eq!((elementwise::sum(&q, a * a)?, of_columns), (30.0, [4.0, 6.0]));
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    sum sum_into<Scalar> -> T = |q, x, result| Ending::Sum.run(q, NAMES, x, result);
    /// `Σ |x|²`. Unlike [`nrm2`](crate::blas::nrm2), it does not scale what would overflow.
    sum_of_squares sum_of_squares_into<Scalar> -> T::Real = |q, x, result| Ending::SumOfSquares.run(q, NAMES, x, result);
    /// The smallest element, NaN if there is one, or infinity if there are no elements.
    #[doc(alias = "min")]
    smallest smallest_into<Real> -> T = |q, x, result| Ending::Smallest.run(q, NAMES, x, result);
    /// The largest element, NaN if there is one, or minus infinity if there are no elements.
    #[doc(alias = "max")]
    largest largest_into<Real> -> T = |q, x, result| Ending::Largest.run(q, NAMES, x, result);
    /// `Σ x / n`, or NaN if there are no elements.
    mean mean_into<Scalar> -> T = |q, x, result| Ending::Mean.run(q, NAMES, x, result);
    /// `Σ |x − mean|² / n`, as in NumPy, or NaN if there are no elements. For a sample's, multiply it by `n / (n − 1)`.
    #[doc(alias = "var")]
    variance variance_into<Scalar> -> T::Real = spread::<T>;
}
