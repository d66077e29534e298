//! The calls of [sparse matrices](crate::sparse), which are prepared objects and hold the operands to their patterns.

use super::declare::calls;
use super::shapes::is_vector;
use crate::{Input, Output, Scalar};

calls! {
    /// `y = alpha·A·x + beta·y`, where `A` has these `values`, or is the inverse of the triangle that has. `alpha` is
    /// not zero, and `y` is not read if `beta` is.
    SparseApply<T: Scalar> { alpha: T, beta: T }
        { values: Input<T> as Dense, x: Input<T> as Matrix, y: Output<T> as Matrix }
        where is_vector(values, values.len()) && x.cols() == y.cols() && x.count() == 1 && y.count() == 1;

    /// Factors the matrix with these `values`.
    SparseFactor<T: Scalar> {}
        { values: Input<T> as Dense }
        where is_vector(values, values.len());

    /// `x` = the solution for `b`, which may be left with any values.
    SparseSolve<T: Scalar> {}
        { b: Output<T> as Dense, x: Output<T> as Dense }
        where b.cols() == x.cols() && b.count() == 1 && x.count() == 1;
}
