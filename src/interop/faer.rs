//! faer. Rows and columns pass as vectors, and a conjugated view stays conjugated.

use super::{foreign, passes, reads_back};
use crate::Element;
use crate::view::Raw;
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

reads_back! {
    Vector => Col<T>, |_, values| Col::from_fn(values.len(), |i| values[i]);
    Matrix => Mat<T>, |a, values| Mat::from_fn(a.rows(), a.cols(), |i, j| values[i + j * a.rows()]);
}
