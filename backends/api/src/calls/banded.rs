//! Systems with a few diagonals.

use super::declare::calls;
use crate::{Input, Output, Scalar};

calls! {
    /// `b = a⁻¹·b` for each square matrix of `a`, which is in LAPACK's band storage with `upper`
    /// diagonals above the main one. It is scaled as by [`Equilibrate`](super::Equilibrate), and
    /// factored with partial pivoting.
    ///
    /// `rconds` estimates each scaled matrix's reciprocal condition number from above, and `places`
    /// has its smallest pivot. If an element is not finite, they are NaN and the place of the first,
    /// going down the columns of the full matrix.
    BandSolve<T: Scalar> { upper: usize }
        {
            a: Input<T> as Any,
            b: Output<T> as Any,
            rconds: Output<T::Real> as Dense,
            places: Output<i64> as Dense,
        }
        where *upper < a.rows() && !a.conj && !b.conj && a.cols() == b.rows() && a.count() == b.count()
            && a.cols().max(a.rows()) <= i32::MAX as usize
            && rconds.shape == [1, 1, a.count()] && places.shape == rconds.shape;
}
