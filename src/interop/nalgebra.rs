//! nalgebra. A matrix whose type has one column also passes as a vector.

use super::arrays::{foreign, impl_from_view, impl_try_from_owned};
use crate::Element;
use crate::view::{for_ranks_from, impl_as_view, impl_as_view_mut};
use mathmux_api::{Input, Output};
use nalgebra::{DMatrix, DVector, Dim, Matrix, MatrixView, MatrixViewMut, Storage, StorageMut, U1};

#[inline]
fn input<T: Element, R: Dim, C: Dim, S: Storage<T, R, C>>(a: &Matrix<T, R, C, S>) -> Input<'_, T> {
    let (down, across) = a.strides();
    // SAFETY: these are the elements of the borrowed matrix.
    unsafe { foreign(a.as_ptr(), [a.nrows(), a.ncols(), 1], [down as isize, across as isize, 0]) }
}

#[inline]
fn output<T: Element, R: Dim, C: Dim, S: StorageMut<T, R, C>>(
    a: &mut Matrix<T, R, C, S>,
) -> Output<'_, T> {
    let (shape, strides) = (input(a).shape, input(a).strides);
    // SAFETY: these are the elements of the matrix, which is borrowed exclusively.
    unsafe { foreign(a.as_mut_ptr(), shape, strides) }
}

for_ranks_from!(matrix: impl_as_view!([T: Element, R: Dim, C: Dim, S: Storage<T, R, C>] Matrix<T, R, C, S> => T, |a| input(a)));
for_ranks_from!(matrix: impl_as_view_mut!([T: Element, R: Dim, C: Dim, S: StorageMut<T, R, C>] Matrix<T, R, C, S> => T, |a| output(a)));
for_ranks_from!(matrix: impl_from_view!(['a, T: Element, R: Dim, C: Dim, I: Dim, J: Dim] MatrixView<'a, T, R, C, I, J> => T));
for_ranks_from!(matrix: impl_from_view!(mut ['a, T: Element, R: Dim, C: Dim, I: Dim, J: Dim] MatrixViewMut<'a, T, R, C, I, J> => T));

impl_as_view!([AsVec as_vec VecRef,] [T: Element, R: Dim, S: Storage<T, R>] Matrix<T, R, U1, S> => T, |a| input(a));
impl_as_view_mut!([, AsVecMut as_vec_mut VecMut] [T: Element, R: Dim, S: StorageMut<T, R>] Matrix<T, R, U1, S> => T, |a| output(a));
impl_from_view!([AsVec as_vec VecRef,] ['a, T: Element, R: Dim, I: Dim, J: Dim] MatrixView<'a, T, R, U1, I, J> => T);
impl_from_view!([AsVec as_vec VecRef, AsVecMut as_vec_mut VecMut] mut ['a, T: Element, R: Dim, I: Dim, J: Dim] MatrixViewMut<'a, T, R, U1, I, J> => T);

impl_try_from_owned! {
    Vector => DVector<T>, |_, values| DVector::from_vec(values);
    Matrix => DMatrix<T>, |a, values| DMatrix::from_vec(a.rows(), a.cols(), values);
}
