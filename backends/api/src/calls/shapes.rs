//! The words in which calls state their shapes. Each is about one matrix of an operand.

use crate::{RawView, Side};

/// Rows and columns.
type Dims = (usize, usize);

#[inline]
pub fn is_matrix(a: &RawView, dims: Dims) -> bool {
    (a.rows(), a.cols()) == dims
}

#[inline]
pub fn is_square(a: &RawView, order: usize) -> bool {
    is_matrix(a, (order, order))
}

#[inline]
pub fn is_vector(x: &RawView, len: usize) -> bool {
    is_matrix(x, (len, 1))
}

#[inline]
pub fn is_number(x: &RawView) -> bool {
    is_vector(x, 1)
}

/// Whether both are vectors of one length.
#[inline]
pub fn are_paired(x: &RawView, y: &RawView) -> bool {
    x.cols() == 1 && is_vector(y, x.rows())
}

/// Whether `a` holds one triangle of a matrix of this order.
pub fn is_packed(a: &RawView, order: usize) -> bool {
    a.cols() == 1 && a.rows() as u128 == order as u128 * (order as u128 + 1) / 2
}

/// Whether `e` is the off-diagonal of `a`, or one spare element where that has none.
pub fn is_off_diagonal(e: &RawView, a: &RawView) -> bool {
    is_vector(e, a.min_dim().max(2) - 1)
}

/// Whether a matrix takes the vector `x` to the vector `y`.
#[inline]
pub fn maps((rows, cols): Dims, x: &RawView, y: &RawView) -> bool {
    is_vector(x, cols) && is_vector(y, rows)
}

#[inline]
pub fn is_product(a: Dims, b: Dims, c: &RawView) -> bool {
    a.1 == b.0 && is_matrix(c, (a.0, b.1))
}

/// The order of a square matrix that multiplies `c` from this side.
#[inline]
pub fn side_len(side: Side, c: &RawView) -> usize {
    if side == Side::Left { c.rows() } else { c.cols() }
}
