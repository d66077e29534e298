//! Linear combinations, from which the dispatcher composes BLAS's extensions.

use crate::each::{conjugate_if, each};
use crate::memory::apply_beta;
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Combine, Rescale};
use mathmux_api::{Part, RawOperand, Real, Scalar, for_types};

pub(crate) fn register(kernels: &mut Kernels) {
    for_types!(T in scalar => kernels.add(combine::<T>));
    for_types!(T in real => kernels.add(rescale::<T>));
}

unsafe fn combine<T: Scalar>(_: &Pool, call: &Combine<T>) {
    let Combine { part, alpha, beta, x, y, z } = *call;
    if part == Part::All {
        // SAFETY: the call is valid.
        return unsafe { add(alpha, x, beta, y, z) };
    }
    for (k, j) in (0..z.count()).flat_map(|k| (0..z.cols()).map(move |j| (k, j))) {
        let rows = part.rows(j, z.rows());
        let (first, len) = (rows.start, rows.len());
        let [x, y, z] =
            [x, y, z].map(|all| all.map(|view| view.narrowed(2, k, 1)).block(first, j, len, 1));
        // SAFETY: the call is valid, and these are parts of its operands.
        unsafe {
            add(alpha, x, beta, y, z);
            if matches!(part, Part::Hermitian(_)) {
                *z.at(j - first, 0) = T::from_real((*z.at(j - first, 0)).real());
            }
        }
    }
}

/// `z = alpha·x + beta·y`, where a factor of zero reads nothing and a factor of one is exact.
///
/// # Safety
/// They are host memory of one shape, and `z` is writable. An input is `z` or does not overlap it.
unsafe fn add<T: Scalar>(alpha: T, x: RawOperand<T>, beta: T, y: RawOperand<T>, z: RawOperand<T>) {
    let (alpha, x, beta, y) =
        if alpha.is_zero() { (beta, y, alpha, x) } else { (alpha, x, beta, y) };
    let term = |factor: T, conj: bool| {
        let is_one = T::TYPE.is_complex() && factor.is_one();
        move |value: T| {
            if is_one { conjugate_if(conj, value) } else { factor * conjugate_if(conj, value) }
        }
    };
    let (first, second) = (term(alpha, x.conj), term(beta, y.conj));
    // SAFETY: the caller vouches for all three.
    unsafe {
        if alpha.is_zero() {
            apply_beta(alpha, z)
        } else if beta.is_zero() {
            each([*z, *x], |[z, x]: [*mut T; 2]| *z = first(*x))
        } else {
            each([*z, *x, *y], |[z, x, y]: [*mut T; 3]| *z = first(*x) + second(*y))
        }
    }
}

unsafe fn rescale<T: Real>(_: &Pool, &Rescale { scale, shift, limit, y }: &Rescale<T>) {
    // SAFETY: the call is valid.
    each([*y], |[y]: [*mut T; 1]| unsafe { *y = limit.min(scale * *y + shift) })
}
