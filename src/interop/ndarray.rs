//! ndarray. The first axis of a three-dimensional array counts its matrices.

use super::{foreign, passes, reads_back};
use crate::view::Raw;
use crate::{Element, Result};
use mathmux_api::error;
use ndarray::{Array, Array1, Array2, Array3, ArrayBase, ArrayRef, ArrayView, ArrayViewMut};
use ndarray::{Data, DataMut, Dimension, Ix1, Ix2, Ix3, ShapeBuilder, StrideShape};

#[inline]
fn elements<T: Element, D: Dimension>(array: &ArrayRef<T, D>) -> Raw<T> {
    fn axes<V: Copy>(given: &[V], rest: V) -> [V; 3] {
        match *given {
            [count, rows, cols] => [rows, cols, count],
            [rows, cols] => [rows, cols, rest],
            _ => [given[0], rest, rest],
        }
    }
    foreign(array.as_ptr(), axes(array.shape(), 1), axes(array.strides(), 0))
}

macro_rules! ranks {
    ($($rank:ident $D:ty),*) => {$(
        passes!($rank read [T: Element, S: Data<Elem = T>] ArrayBase<S, $D> => T, |a| elements(a));
        passes!($rank read [T: Element] ArrayRef<T, $D> => T, |a| elements(a));
        // The mutable view comes first, because it gives a shared array elements of its own.
        passes!($rank write [T: Element, S: DataMut<Elem = T>] ArrayBase<S, $D> => T, |a| elements(&a.view_mut()));
        passes!($rank write [T: Element] ArrayRef<T, $D> => T, |a| elements(&a.view_mut()));
        passes!($rank lent ['a, T: Element] ArrayView<'a, T, $D> => T);
        passes!($rank lent mut ['a, T: Element] ArrayViewMut<'a, T, $D> => T);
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

reads_back! {
    Vector => Array1<T>, |_, values| Array1::from_vec(values);
    Matrix => Array2<T>, |a, values| shaped((a.rows(), a.cols()).f(), values)?;
    Batch => Array3<T>, |a, values| shaped((a.count(), a.cols(), a.rows()), values)?.permuted_axes([0, 2, 1]);
}
