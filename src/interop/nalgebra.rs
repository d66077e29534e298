//! nalgebra. A matrix whose type has one column also passes as a vector.

use super::{foreign, passes, reads_back};
use crate::view::Raw;
use crate::{AsMat, AsMatMut, Element};
use nalgebra::{DMatrix, DVector, Dim, Matrix, MatrixView, MatrixViewMut, Storage, StorageMut, U1};

#[inline]
fn elements<T: Element, R: Dim, C: Dim, S: Storage<T, R, C>>(
    first: *const T,
    a: &Matrix<T, R, C, S>,
) -> Raw<T> {
    let (down, across) = a.strides();
    foreign(first, [a.nrows(), a.ncols(), 1], [down as isize, across as isize, 0])
}

passes!(matrix read [T: Element, R: Dim, C: Dim, S: Storage<T, R, C>] Matrix<T, R, C, S> => T, |a| elements(a.as_ptr(), a));
passes!(matrix write [T: Element, R: Dim, C: Dim, S: StorageMut<T, R, C>] Matrix<T, R, C, S> => T, |a| elements(a.as_mut_ptr(), a));
passes!(matrix lent ['a, T: Element, R: Dim, C: Dim, I: Dim, J: Dim] MatrixView<'a, T, R, C, I, J> => T);
passes!(matrix lent mut ['a, T: Element, R: Dim, C: Dim, I: Dim, J: Dim] MatrixViewMut<'a, T, R, C, I, J> => T);

macro_rules! columns {
    ($($rest:tt)*) => { passes!(@ [AsVec as_vec VecRef AsVecMut as_vec_mut VecMut] $($rest)*); };
}

columns!(read [T: Element, R: Dim, S: Storage<T, R>] Matrix<T, R, U1, S> => T, |a| a.as_mat().raw);
columns!(write [T: Element, R: Dim, S: StorageMut<T, R>] Matrix<T, R, U1, S> => T, |a| a.as_mat_mut().raw);
columns!(lent ['a, T: Element, R: Dim, I: Dim, J: Dim] MatrixView<'a, T, R, U1, I, J> => T);
columns!(lent mut ['a, T: Element, R: Dim, I: Dim, J: Dim] MatrixViewMut<'a, T, R, U1, I, J> => T);

reads_back! {
    Vector => DVector<T>, |_, values| DVector::from_vec(values);
    Matrix => DMatrix<T>, |a, values| DMatrix::from_vec(a.rows(), a.cols(), values);
}
