//! BLAS level 2.

use crate::each::vectorized;
use crate::level1::{add_multiple, inner_product};
use crate::memory::apply_beta;
use crate::{Kernels, Pool};
use mathmux_api::calls::Gemv;
use mathmux_api::{Op, Scalar, for_types};

pub(crate) fn register(kernels: &mut Kernels) {
    for_types!(T in scalar => kernels.add(gemv::<T>));
}

unsafe fn gemv<T: Scalar>(_: &Pool, call: &Gemv<T>) {
    let Gemv { op, alpha, beta, a, x, y } = *call;
    // SAFETY: the call is valid, and `j` counts the columns of `a`.
    unsafe {
        apply_beta(beta, y);
        vectorized!(for j in 0..a.cols() {
            match op {
                Op::None => add_multiple(alpha * *x.at(j, 0), a.col(j), y),
                Op::Transpose => *y.at(j, 0) += alpha * inner_product(a.col(j), x),
                Op::Adjoint => *y.at(j, 0) += alpha * inner_product(a.col(j).conjugate(), x),
            }
        });
    }
}
