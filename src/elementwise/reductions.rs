//! From many elements to few.

use super::input::spreads_to;
use crate::memory::set_all;
use crate::view::{Raw, Shape};
use crate::{BatchMut, BatchRef, Element, Queue, Real, Result, Scalar};
use mathmux_api::calls::{Extreme, Sum, SumOfSquares};
use mathmux_api::elementwise::Fold;
use mathmux_api::{Access, Call, Operand, ensure};

/// Checks a reduction's operands, and runs it or gives `result` the value for no elements.
fn reduce<T: Element, U: Element, C: Call>(
    q: &Queue,
    (x, result): (Raw<T>, Raw<U>),
    of_none: U,
    call: impl FnOnce(Operand<T>, Operand<U>) -> C,
) -> Result<()> {
    let (x, result) = (q.accept("x", x)?, q.accept("result", result)?.with_access(Access::Write));
    ensure!(
        spreads_to(&result, &x),
        Shape,
        "`x` is {} and `result` is {}; each extent of the result is the input's or 1",
        Shape(x.shape),
        Shape(result.shape)
    );
    // SAFETY: the operands are accepted, their shapes fit, and the borrows keep them apart.
    unsafe { if x.is_empty() { set_all(q, of_none, result) } else { q.run(call(x, result)) } }
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident $name_into:ident<$Bound:ident> -> $U:ty = $of_none:expr, $call:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name<'a, T: $Bound>(q: &Queue, x: impl Into<BatchRef<'a, T>>) -> Result<$U> {
            let (x, mut value) = (x.into().raw, [$of_none]);
            let result = BatchMut::from(&mut value).raw;
            q.entry_point(stringify!($name), || reduce(q, (x, result), $of_none, $call)).map(|()| value[0])
        }

        #[doc = concat!("[`", stringify!($name), "`] along each axis on which `result` has extent 1, without waiting.")]
        pub fn $name_into<'a, T: $Bound>(
            q: &Queue,
            x: impl Into<BatchRef<'a, T>>,
            result: impl Into<BatchMut<'a, $U>>,
        ) -> Result<()> {
            let operands = (x.into().raw, result.into().raw);
            q.entry_point(stringify!($name_into), || reduce(q, operands, $of_none, $call))
        }
    )*};
}

reductions! {
    /// `Σ x`
    sum sum_into<Scalar> -> T = T::zero(), |x, result| Sum { x, result };
    /// `Σ |x|²`. Unlike [`nrm2`](crate::blas::nrm2), it does not scale what would overflow.
    sum_of_squares sum_of_squares_into<Scalar> -> T::Real = T::Real::default(), |x, result| SumOfSquares { x, result };
    /// The smallest element, NaN if there is one, or infinity if there are no elements.
    #[doc(alias = "min")]
    smallest smallest_into<Real> -> T = T::infinity(), |x, result| Extreme { fold: Fold::Smallest, x, result };
    /// The largest element, NaN if there is one, or minus infinity if there are no elements.
    #[doc(alias = "max")]
    largest largest_into<Real> -> T = T::neg_infinity(), |x, result| Extreme { fold: Fold::Largest, x, result };
}
