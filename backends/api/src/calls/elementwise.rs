//! Element-wise functions and reductions.

use super::declare::calls;
use crate::elementwise::{Operation, Reduction};
use crate::{Element, Input, Output, Real, Scalar, Shape, Term};

calls! {
    /// `z = operation(x, y, w)`. An input may be `z` itself, and an empty one stands for its constant.
    Arithmetic<T: Scalar> { operation: Operation, constants: [T; 3] }
        { x: Term<T>(z) as Any, y: Term<T>(z) as Any, w: Term<T>(z) as Any, z: Output<T> as Any }
        where !operation.compares() && [x, y, w].iter().all(|term| term.is_empty() || term.shape == z.shape);

    /// [`Arithmetic`] for the operations that need an order.
    Extremum<T: Real> { operation: Operation, constants: [T; 3] }
        { x: Term<T>(z) as Any, y: Term<T>(z) as Any, z: Output<T> as Any }
        where operation.compares() && [x, y].iter().all(|term| term.is_empty() || term.shape == z.shape);

    /// `y = |x|`, which is NaN if either part is. A real `x` may be `y` itself.
    Modulus<T: Scalar> {}
        { x: Term<T>(y) as Any, y: Output<T::Real> as Any }
        where x.shape == y.shape;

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

impl<'a, T: Scalar> Arithmetic<'a, T> {
    /// `z = x·y`
    pub fn product(x: Term<'a, T>, y: Term<'a, T>, z: Output<'a, T>) -> Self {
        let constants = [T::zero(); 3];
        Arithmetic { operation: Operation::Mul, constants, x, y, w: Term::Absent, z }
    }
}
