//! faer. Rows and columns pass as vectors, and a conjugated view stays conjugated.

use super::arrays::{foreign, impl_from_view, impl_try_from_owned};
use crate::view::{for_ranks_from, impl_as_view, impl_as_view_mut};
use crate::{Element, Error, Result};
use faer::traits::Conjugate;
use faer::{Col, ColMut, ColRef, Mat, MatMut, MatRef, Row, RowMut, RowRef};
use mathmux_api::{Input, Output};

#[inline]
fn input<T: Element>(a: MatRef<'_, T>) -> Input<'_, T> {
    let (shape, strides) = ([a.nrows(), a.ncols(), 1], [a.row_stride(), a.col_stride(), 0]);
    // SAFETY: these are the view's elements, with its lifetime.
    unsafe { foreign(a.as_ptr(), shape, strides) }
}

#[inline]
fn output<T: Element>(a: MatMut<'_, T>) -> Output<'_, T> {
    let (shape, strides) = ([a.nrows(), a.ncols(), 1], [a.row_stride(), a.col_stride(), 0]);
    // SAFETY: these are the elements of the mutable view, which is given up.
    unsafe { foreign(a.as_ptr_mut(), shape, strides) }
}

#[inline]
fn as_shown<E: Conjugate<Canonical: Element>>(a: MatRef<'_, E>) -> Input<'_, E::Canonical> {
    input(a.canonical()).conjugate_if(!E::IS_CANONICAL)
}

/// A row has an owned type and its two views, and how they become a matrix and a mutable one.
macro_rules! families {
    ($($rank:ident $Owned:ident $Ref:ident $Mut:ident, |$a:ident| $matrix:expr, $matrix_mut:expr;)*) => {$(
        for_ranks_from!($rank: impl_as_view!([E: Conjugate<Canonical: Element>] $Ref<'_, E> => E::Canonical, |$a| as_shown($matrix)));
        for_ranks_from!($rank: impl_from_view!(['a, E: Conjugate<Canonical: Element>] $Ref<'a, E> => E::Canonical));
        for_ranks_from!($rank: impl_as_view!([T: Element] $Owned<T> => T, |$a| input($matrix)));
        for_ranks_from!($rank: impl_as_view_mut!([T: Element] $Owned<T> => T, |$a| output($matrix_mut)));
        for_ranks_from!($rank: impl_as_view!([T: Element] $Mut<'_, T> => T, |$a| input($matrix)));
        for_ranks_from!($rank: impl_as_view_mut!([T: Element] $Mut<'_, T> => T, |$a| output($matrix_mut)));
        for_ranks_from!($rank: impl_from_view!(mut ['a, T: Element] $Mut<'a, T> => T));
    )*};
}

families! {
    matrix Mat MatRef MatMut, |a| a.as_ref(), a.as_mut();
    vector Col ColRef ColMut, |a| a.as_ref().as_mat(), a.as_mut().as_mat_mut();
    vector Row RowRef RowMut, |a| a.as_ref().transpose().as_mat(), a.as_mut().transpose_mut().as_mat_mut();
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

impl_try_from_owned! {
    Vector => Col<T>, |_, values| column_of(&values)?;
    Matrix => Mat<T>, |a, values| matrix_of(a.rows(), a.cols(), &values)?;
}
