//! Indices, order and running sums. Each call works down every column of its operands by itself.
//!
//! An index that names no row is never followed. As a `u64`, the largest such index replaces `stray`
//! if it is more.

use super::declare::calls;
use crate::elementwise::{LONGEST_SORTED, Order};
use crate::{Element, Input, Numeric, Ordered, Output, RawView};

calls! {
    /// `y[i] = x[indices[i]]`, or zero for a stray index.
    Take<T: Element> {}
        { x: Input<T> as Any, indices: Input<i64> as Any, y: Output<T> as Any, stray: Output<u64> as Dense }
        where are_columns_of(x, y) && indices.shape == y.shape && stray.len() == 1;

    /// `y[indices[i]] = x[i]`, for each `i` in turn.
    Put<T: Element> {}
        { indices: Input<i64> as Any, x: Input<T> as Any, y: Output<T> as Any, stray: Output<u64> as Dense }
        where can_be_sorted(x, y) && indices.shape == x.shape && stray.len() == 1;

    /// `y[indices[i]] += x[i]`, with floats summed in double precision and in a fixed order.
    AddAt<T: Numeric> {}
        { indices: Input<i64> as Any, x: Input<T> as Any, y: Output<T> as Any, stray: Output<u64> as Dense }
        where can_be_sorted(x, y) && indices.shape == x.shape && stray.len() == 1;

    /// `values = x` in ascending order. Equal elements keep theirs.
    Sort<T: Ordered> {}
        { x: Input<T> as Any, values: Output<T> as Any }
        where can_be_sorted(x, values) && values.shape == x.shape;

    /// The first `values` of `x` in an order, and their `indices`. Equal elements keep their order.
    TopK<T: Ordered> { order: Order }
        { x: Input<T> as Any, values: Output<T> as Any, indices: Output<i64> as Any }
        where can_be_sorted(x, values) && values.rows() <= x.rows() && indices.shape == values.shape;

    /// `indices[i]` = how many of `sorted` are below `x[i]`, or if it `counts_equal` are not above.
    Searchsorted<T: Ordered> { counts_equal: bool }
        { sorted: Input<T> as Any, x: Input<T> as Any, indices: Output<i64> as Any }
        where are_columns_of(sorted, x) && indices.shape == x.shape;

    /// `y[i] = x[0] + … + x[i]`, with floats summed in double precision and in a fixed order. It never
    /// falls unless an `x` is negative.
    Cumsum<T: Numeric> {}
        { x: Input<T> as Any, y: Output<T> as Any }
        where are_columns_of(x, y) && y.shape == x.shape;
}

/// Whether `x` has a column of plain elements for each one of `y`.
fn are_columns_of(x: &RawView, y: &RawView) -> bool {
    !x.is_empty() && !x.conj && !y.conj && x.shape[1..] == y.shape[1..]
}

fn can_be_sorted(x: &RawView, y: &RawView) -> bool {
    are_columns_of(x, y) && x.rows() <= LONGEST_SORTED
}
