//! faer. Rows and columns pass as vectors, and a conjugated view stays conjugated.

use super::{foreign, passes, reads_back};
use crate::view::Raw;
use crate::{Element, Error, Result};
use faer::traits::Conjugate;
use faer::{Col, ColMut, ColRef, Mat, MatMut, MatRef, Row, RowMut, RowRef};

#[inline]
fn elements<T: Element>(a: MatRef<'_, T>) -> Raw<T> {
    foreign(a.as_ptr(), [a.nrows(), a.ncols(), 1], [a.row_stride(), a.col_stride(), 0])
}

#[inline]
fn as_shown<E: Conjugate<Canonical: Element>>(a: MatRef<'_, E>) -> Raw<E::Canonical> {
    elements(a.canonical()).map(|view| if E::IS_CANONICAL { view } else { view.conjugated() })
}

macro_rules! families {
    ($($rank:ident $Owned:ident $Ref:ident $Mut:ident, |$a:ident| $matrix:expr;)*) => {$(
        passes!($rank read [E: Conjugate<Canonical: Element>] $Ref<'_, E> => E::Canonical, |$a| as_shown($matrix));
        passes!($rank lent ['a, E: Conjugate<Canonical: Element>] $Ref<'a, E> => E::Canonical);
        passes!($rank lent mut ['a, T: Element] $Mut<'a, T> => T);
        families!(@ $rank $Owned<T>, |$a| $matrix);
        families!(@ $rank $Mut<'_, T>, |$a| $matrix);
    )*};
    (@ $rank:ident $Source:ty, |$a:ident| $matrix:expr) => {
        passes!($rank read [T: Element] $Source => T, |$a| elements($matrix));
        // faer keeps its elements behind a pointer, which is writable however it is reached.
        passes!($rank write [T: Element] $Source => T, |$a| elements($matrix));
    };
}

families! {
    matrix Mat MatRef MatMut, |a| a.as_ref();
    vector Col ColRef ColMut, |a| a.as_ref().as_mat();
    vector Row RowRef RowMut, |a| a.as_ref().transpose().as_mat();
}

/// A matrix of these values by columns. faer's own constructors abort if memory is short.
fn matrix_of<T: Element>(rows: usize, cols: usize, values: &[T]) -> Result<Mat<T>> {
    let mut matrix = Mat::new();
    matrix.try_reserve(rows, cols).map_err(|_| exhausted(values))?;
    matrix.resize_with(rows, cols, |i, j| values[i + j * rows]);
    Ok(matrix)
}

fn column_of<T: Element>(values: &[T]) -> Result<Col<T>> {
    let mut column = Col::from_fn(0, |i| values[i]);
    column.try_reserve(values.len()).map_err(|_| exhausted(values))?;
    column.resize_with(values.len(), |i| values[i]);
    Ok(column)
}

fn exhausted<T>(values: &[T]) -> Error {
    mathmux_api::error!(OutOfMemory, "{} bytes do not fit in host memory", size_of_val(values))
}

reads_back! {
    Vector => Col<T>, |_, values| column_of(&values)?;
    Matrix => Mat<T>, |a, values| matrix_of(a.rows(), a.cols(), &values)?;
}
