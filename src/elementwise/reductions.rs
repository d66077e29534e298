//! From many elements to few.

use crate::{BatchMut, BatchRef, Element, Queue, Real, Result, Scalar};
use mathmux_api::calls::{Extreme, Sum, SumOfSquares};
use mathmux_api::elementwise::Reduction;
use mathmux_api::{Call, Input, Output, Shape, ensure};

/// Checks a reduction's operands, and runs it or gives `result` the value for no elements.
fn reduce<'a, T: Element, U: Element, C: Call>(
    q: &Queue,
    (x, result): (Input<'a, T>, Output<'a, U>),
    of_none: U,
    call: impl FnOnce(Input<'a, T>, Output<'a, U>) -> C,
) -> Result<()> {
    let (x, result) = (q.accept("x", x)?, q.accept("result", result)?.write_only());
    ensure!(
        Shape(result.shape).broadcasts_to(x.shape),
        Shape,
        "`x` is {} and `result` is {}; each extent of the result is the input's or 1",
        Shape(x.shape),
        Shape(result.shape)
    );
    if x.is_empty() { q.fill(of_none, result) } else { q.run(call(x, result)) }
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident $name_into:ident<$Bound:ident> -> $U:ty = $of_none:expr, $call:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name<'a, T: $Bound>(q: &Queue, x: impl Into<BatchRef<'a, T>>) -> Result<$U> {
            let (x, mut value) = (x.into().input(), [$of_none]);
            let result = Output::from_slice(&mut value);
            q.entry_point(stringify!($name), || reduce(q, (x, result), $of_none, $call)).map(|()| value[0])
        }

        #[doc = concat!("[`", stringify!($name), "`] along each axis on which `result` has extent 1, without waiting.")]
        pub fn $name_into<'a, T: $Bound>(
            q: &Queue,
            x: impl Into<BatchRef<'a, T>>,
            result: impl Into<BatchMut<'a, $U>>,
        ) -> Result<()> {
            let operands = (x.into().input(), result.into().output());
            q.entry_point(stringify!($name_into), || reduce(q, operands, $of_none, $call))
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
    /// assert_eq!((elementwise::sum(&q, a)?, of_columns), (10.0, [4.0, 6.0]));
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    sum sum_into<Scalar> -> T = T::zero(), |x, result| Sum { x, result };
    /// `Σ |x|²`. Unlike [`nrm2`](crate::blas::nrm2), it does not scale what would overflow.
    sum_of_squares sum_of_squares_into<Scalar> -> T::Real = T::Real::default(), |x, result| SumOfSquares { x, result };
    /// The smallest element, NaN if there is one, or infinity if there are no elements.
    #[doc(alias = "min")]
    smallest smallest_into<Real> -> T = T::infinity(), |x, result| Extreme { reduction: Reduction::Smallest, x, result };
    /// The largest element, NaN if there is one, or minus infinity if there are no elements.
    #[doc(alias = "max")]
    largest largest_into<Real> -> T = T::neg_infinity(), |x, result| Extreme { reduction: Reduction::Largest, x, result };
}
