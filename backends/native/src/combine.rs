//! Linear combinations, from which the dispatcher composes BLAS's extensions.

use crate::each::{conjugate_if, each, each_shared};
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Combine, Rescale};
use mathmux_api::{Part, Real, Scalar, for_types};

pub(crate) fn register(kernels: &mut Kernels) {
    for_types!(T in scalar => kernels.add(combine::<T>));
    for_types!(T in real => kernels.add(rescale::<T>));
}

/// A factor of zero reads nothing, and a factor of one is exact.
unsafe fn combine<T: Scalar>(pool: &Pool, &Combine { part, alpha, beta, x, y, z }: &Combine<T>) {
    let (alpha, x, beta, y) =
        if alpha.is_zero() { (beta, y, alpha, x) } else { (alpha, x, beta, y) };
    let term = |factor: T, conj: bool| {
        let is_one = T::TYPE.is_complex() && factor.is_one();
        move |value: T| {
            if is_one { conjugate_if(conj, value) } else { factor * conjugate_if(conj, value) }
        }
    };
    let (first, second) = (term(alpha, x.conj), term(beta, y.conj));
    // SAFETY: the call is valid, so an input is `z` or does not overlap it.
    unsafe {
        if alpha.is_zero() {
            each_shared(pool, part, [*z], |[z]: [*mut T; 1]| *z = T::zero());
        } else if beta.is_zero() {
            each_shared(pool, part, [*z, *x], |[z, x]: [*mut T; 2]| *z = first(*x));
        } else {
            each_shared(pool, part, [*z, *x, *y], |[z, x, y]: [*mut T; 3]| {
                *z = first(*x) + second(*y)
            });
        }
        if T::TYPE.is_complex() && matches!(part, Part::Hermitian(_)) {
            each([z.diagonal()], |[z]: [*mut T; 1]| *z = T::from_real((*z).real()));
        }
    }
}

unsafe fn rescale<T: Real>(_: &Pool, &Rescale { scale, shift, limit, y }: &Rescale<T>) {
    // SAFETY: the call is valid.
    each([*y], |[y]: [*mut T; 1]| unsafe { *y = limit.min(scale * *y + shift) })
}
