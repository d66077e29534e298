//! ndarray. The first axis of a three-dimensional array counts its matrices.

use super::arrays::{foreign, impl_from_view, impl_try_from_owned};
use crate::view::{for_ranks_from, impl_as_view, impl_as_view_mut};
use crate::{Element, Result};
use mathmux_api::{Input, Output, error};
use ndarray::{Array, Array1, Array2, Array3, ArrayBase, ArrayRef, ArrayView, ArrayViewMut};
use ndarray::{Data, DataMut, Dimension, Ix1, Ix2, Ix3, ShapeBuilder, StrideShape};

/// ndarray's extents or strides in mathmux's order, with `rest` for the axes that it lacks.
#[inline]
fn axes<V: Copy>(given: &[V], rest: V) -> [V; 3] {
    match *given {
        [count, rows, cols] => [rows, cols, count],
        [rows, cols] => [rows, cols, rest],
        _ => [given[0], rest, rest],
    }
}

#[inline]
fn input<T: Element, D: Dimension>(a: &ArrayRef<T, D>) -> Input<'_, T> {
    // SAFETY: these are the elements of the borrowed array.
    unsafe { foreign(a.as_ptr(), axes(a.shape(), 1), axes(a.strides(), 0)) }
}

/// It takes a mutable view, because making one gives a shared array elements of its own.
#[inline]
fn output<T: Element, D: Dimension>(mut a: ArrayViewMut<'_, T, D>) -> Output<'_, T> {
    // SAFETY: these are the elements of the mutable view, which is given up.
    unsafe { foreign(a.as_mut_ptr(), axes(a.shape(), 1), axes(a.strides(), 0)) }
}

macro_rules! ranks {
    ($($rank:ident $D:ty),*) => {$(
        for_ranks_from!($rank: impl_as_view!([T: Element, S: Data<Elem = T>] ArrayBase<S, $D> => T, |a| input(a)));
        for_ranks_from!($rank: impl_as_view!([T: Element] ArrayRef<T, $D> => T, |a| input(a)));
        for_ranks_from!($rank: impl_as_view_mut!([T: Element, S: DataMut<Elem = T>] ArrayBase<S, $D> => T, |a| output(a.view_mut())));
        for_ranks_from!($rank: impl_as_view_mut!([T: Element] ArrayRef<T, $D> => T, |a| output(a.view_mut())));
        for_ranks_from!($rank: impl_from_view!(['a, T: Element] ArrayView<'a, T, $D> => T));
        for_ranks_from!($rank: impl_from_view!(mut ['a, T: Element] ArrayViewMut<'a, T, $D> => T));
    )*};
}

ranks!(vector Ix1, matrix Ix2, batch Ix3);

fn shaped<T, D: Dimension>(
    shape: impl Into<StrideShape<D>>,
    values: Vec<T>,
) -> Result<Array<T, D>> {
    Array::from_shape_vec(shape, values)
        .map_err(|cause| error!(TooLarge, "ndarray refuses the shape: {cause}"))
}

impl_try_from_owned! {
    Vector => Array1<T>, |_, values| Array1::from_vec(values);
    Matrix => Array2<T>, |a, values| shaped((a.rows(), a.cols()).f(), values)?;
    Batch => Array3<T>, |a, values| shaped((a.count(), a.cols(), a.rows()), values)?.permuted_axes([0, 2, 1]);
}
