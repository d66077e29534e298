//! Copies, fills, and the scans and scalings that other routines are built from.

use super::declare::calls;
use crate::{Element, Input, Output, Part, Real, Scalar, Term};

calls! {
    /// `y = x`, within one memory.
    Assign<T: Element> {}
        { x: Input<T> as Any, y: Output<T> as Any }
        where x.shape == y.shape;

    /// `y = value`
    Full<T: Element> { value: T }
        { y: Output<T> as Any }
        where true;

    /// `y = alpha·y` by plain multiplication, where `alpha` may be zero or NaN.
    Scale<T: Scalar> { alpha: T }
        { y: Output<T> as Any }
        where true;

    /// `z = alpha·x + beta·y` on a part of `z`. An input is not read if its factor is zero.
    Combine<T: Scalar> { part: Part, alpha: T, beta: T }
        { x: Term<T>(z) as Any, y: Term<T>(z) as Any, z: Output<T> as Any }
        where x.shape == z.shape && y.shape == z.shape;

    /// For each matrix, `findings` are the largest real or imaginary part, in magnitude. If an
    /// element is not finite, they are NaN and the place of the first, going down the columns.
    Largest<T: Scalar> { part: Part }
        { x: Input<T> as Any, findings: Output<f64> as Dense }
        where !x.is_empty() && findings.shape == [2, 1, x.count()];

    /// Multiplies each matrix by the [factor](crate::factors::balancing_factor) for its
    /// [`Largest`], or divides it. One that is not finite becomes zeros, and on the way back NaN.
    Balance<T: Scalar> { part: Part, band: i32, undoes: bool }
        { findings: Input<f64> as Dense, y: Output<T> as Any }
        where findings.shape == [2, 1, y.count()];

    /// For a square `a`, `sums` are `Σ |aᵢⱼ|` of each row, and in a second column of each column. A
    /// complex element whose square leaves the range may count as zero or infinity.
    AbsSums<T: Scalar> {}
        { a: Input<T> as Matrix, sums: Output<T::Real> as Dense }
        where a.shape == [sums.rows(), sums.rows(), 1] && sums.shape == [a.rows(), 2, 1];

    /// `cₖ = aₖᴴ·bₖ` for the [row blocks](crate::RawView::row_blocks) of two matrices, one for each
    /// matrix of `c`. Their sum is `aᴴ·b`, with no long chain of additions.
    BlockProducts<T: Scalar> {}
        { a: Input<T> as Matrix, b: Input<T> as Matrix, c: Output<T> as Dense }
        where a.shape == [b.rows(), c.rows(), 1] && b.shape == [a.rows(), c.cols(), 1]
            && a.rows().is_multiple_of(c.count());

    /// `y = shifts +` the exponent of two of the larger part of `x`, or −∞ where `x` is zero or not
    /// finite.
    Logb<T: Scalar> {}
        { x: Input<T> as Any, shifts: Input<i32> as Any, y: Output<f32> as Any }
        where x.shape == y.shape && shifts.shape == y.shape;

    /// `y = y·2^(rows + cols)` on a part of `y`, rounded once. All three have one shape.
    Ldexp<T: Scalar> { part: Part }
        { rows: Input<i32> as Any, cols: Input<i32> as Any, y: Output<T> as Any }
        where rows.shape == y.shape && cols.shape == y.shape;

    /// Makes each `info` name the first pivot that is not finite, if there is one before it.
    VetCholesky<T: Scalar> {}
        { diagonal: Input<T> as Any, info: Output<i32> as Dense }
        where diagonal.rows() > 0 && diagonal.cols() == 1 && info.shape == [1, 1, diagonal.count()];

    /// Makes each pivot that names no row from its own up to `rows` name its own.
    VetPivots<T: Element> { rows: T }
        { pivots: Output<T> as Dense }
        where pivots.cols() == 1;

    /// `y = min(scale·y + shift, limit)`
    Rescale<T: Real> { scale: T, shift: T, limit: T }
        { y: Output<T> as Any }
        where true;
}

impl<'a, T: Scalar> Combine<'a, T> {
    /// `z = alpha·x + beta·y`
    pub fn sum(alpha: T, x: Term<'a, T>, beta: T, y: Term<'a, T>, z: Output<'a, T>) -> Self {
        Combine { part: Part::All, alpha, beta, x, y, z }
    }

    /// `z = alpha·x`
    pub fn scaled(alpha: T, x: Term<'a, T>, z: Output<'a, T>) -> Self {
        Combine::sum(alpha, x, T::zero(), x, z)
    }

    /// `z = x` on a part of `z`.
    pub fn copy(part: Part, x: Input<'a, T>, z: Output<'a, T>) -> Self {
        Combine { part, ..Combine::scaled(T::one(), x.into(), z) }
    }
}
