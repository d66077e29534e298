//! The steps around LU in `linalg`'s batches. Each works on every matrix of its operands, in one pass.
//!
//! An element's exponent is that of [`Logb`](super::Logb). A line's *shift* is the exponent of two that
//! brings its largest element to about 1, or [`BEYOND_ANY_SHIFT`](crate::factors::BEYOND_ANY_SHIFT) if
//! it has no element with an exponent.

use super::declare::calls;
use crate::{Input, Output, RawView, Scalar};

calls! {
    /// `scaled = 2^rows·a·2^cols` for square matrices, and its [`OneNorms`]. The shifts are those of the
    /// rows and then of the scaled columns, or the other way round if that gives them a larger sum. The two
    /// differ much for a sparse matrix, and the one that suits its units leaves the larger determinant.
    ///
    /// If an element is not finite, then nor is the norm, and `places` has the first, going down the columns.
    Equilibrate<T: Scalar> {}
        {
            a: Input<T> as Matrix,
            scaled: Output<T> as Dense,
            rows: Output<i32> as Dense,
            cols: Output<i32> as Dense,
            norms: Output<T::Real> as Dense,
            places: Output<i64> as Dense,
        }
        where are_squares(a) && scaled.shape == a.shape && are_lines_of(a, rows, cols)
            && is_one_for_each(norms, a) && is_one_for_each(places, a);

    /// `y = 2^rows·x·2^−sizes`, where `−sizes` are the shifts of the columns of `2^rows·x`.
    NormalizeColumns<T: Scalar> {}
        { x: Input<T> as Matrix, rows: Input<i32> as Dense, y: Output<T> as Dense, sizes: Output<i32> as Dense }
        where y.shape == x.shape && are_lines_of(x, rows, sizes);

    /// The largest `Σ |aᵢⱼ|` of a column of each square matrix, or NaN if one is. A complex element
    /// whose square leaves the range may count as zero or infinity.
    OneNorms<T: Scalar> {}
        { a: Input<T> as Matrix, norms: Output<T::Real> as Dense }
        where are_squares(a) && is_one_for_each(norms, a);

    /// The determinants of matrices, from the LU factors of what [`Equilibrate`] made of them. Only the
    /// result can overflow.
    LuDeterminants<T: Scalar> {}
        {
            lu: Input<T> as Dense,
            pivots: Input<i32> as Dense,
            rows: Input<i32> as Dense,
            cols: Input<i32> as Dense,
            y: Output<T> as Dense,
        }
        where are_squares(lu) && pivots.shape == rows.shape && are_lines_of(lu, rows, cols)
            && is_one_for_each(y, lu);
}

fn are_squares(a: &RawView) -> bool {
    a.rows() == a.cols()
}

/// Whether these have an element for each row, and for each column, of each matrix.
fn are_lines_of(a: &RawView, rows: &RawView, cols: &RawView) -> bool {
    rows.shape == [a.rows(), 1, a.count()] && cols.shape == [1, a.cols(), a.count()]
}

fn is_one_for_each(numbers: &RawView, a: &RawView) -> bool {
    numbers.shape == [1, 1, a.count()]
}
