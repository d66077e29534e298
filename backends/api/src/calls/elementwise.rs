//! Conversions and reductions. Arithmetic is an [`Evaluate`](crate::expression::Evaluate).

use super::declare::calls;
use crate::elementwise::Reduction;
use crate::{Element, Input, Output, Real, Scalar, Shape};

calls! {
    /// `y = x + shift`, as `cast` defines it. If it `rounds`, the sum becomes the nearest integer first.
    Convert<T: Element, U: Element> { shift: f64, rounds: bool }
        { x: Input<T> as Any, y: Output<U> as Any }
        where x.shape == y.shape;

    /// `result = Σ x`, along each axis on which `result` has extent 1.
    Sum<T: Scalar> {}
        { x: Input<T> as Any, result: Output<T> as Any }
        where !x.is_empty() && Shape(result.shape).broadcasts_to(x.shape);

    /// [`Sum`] of `|x|²`.
    SumOfSquares<T: Scalar> {}
        { x: Input<T> as Any, result: Output<T::Real> as Any }
        where !x.is_empty() && Shape(result.shape).broadcasts_to(x.shape);

    /// As [`Sum`], for the smallest or the largest.
    Extreme<T: Real> { reduction: Reduction }
        { x: Input<T> as Any, result: Output<T> as Any }
        where !x.is_empty() && Shape(result.shape).broadcasts_to(x.shape);
}
