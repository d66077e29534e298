//! BLAS level 1.

use crate::each::{conjugate_if, run, sum, vectorized};
use crate::{Kernels, Pool};
use mathmux_api::calls::{Axpy, Dot, Dotc, Nrm2, Scal};
use mathmux_api::{Operand, Real, Scalar, for_types};

pub(crate) fn register(kernels: &mut Kernels) {
    for_types!(T in scalar => {
        kernels.add(dot::<T>);
        kernels.add(dotc::<T>);
        kernels.add(nrm2::<T>);
        kernels.add(axpy::<T>);
        kernels.add(scal::<T>);
    });
}

/// `Σ xᵢ·yᵢ`, with `x` conjugated if it says so.
///
/// # Safety
/// Both are readable host vectors of one length.
#[inline(always)]
pub(crate) unsafe fn inner_product<T: Scalar>(x: Operand<T>, y: Operand<T>) -> T {
    let (starts, steps) = ([x.ptr(), y.ptr()], [x.inc(), y.inc()]);
    // SAFETY: the caller vouches for both.
    unsafe {
        if T::TYPE.is_complex() && x.conj {
            sum(starts, steps, x.rows(), |[x, y]| x.conjugate() * y)
        } else {
            sum(starts, steps, x.rows(), |[x, y]| x * y)
        }
    }
}

/// `y += alpha·x`, with `x` conjugated if it says so.
///
/// # Safety
/// They are host vectors of one length that do not overlap, and `y` is writable.
#[inline(always)]
pub(crate) unsafe fn add_multiple<T: Scalar>(alpha: T, x: Operand<T>, y: Operand<T>) {
    let conj = x.conj;
    // SAFETY: the caller vouches for both.
    run([y.ptr(), x.ptr()], [y.inc(), x.inc()], y.rows(), |[y, x]| unsafe {
        *y += alpha * conjugate_if(conj, *x);
    });
}

unsafe fn dot<T: Scalar>(_: &Pool, call: &Dot<T>) {
    // SAFETY: the call is valid.
    unsafe { *call.result.ptr() = vectorized!(inner_product(call.x, call.y)) }
}

unsafe fn dotc<T: Scalar>(_: &Pool, call: &Dotc<T>) {
    // SAFETY: the call is valid.
    unsafe { *call.result.ptr() = vectorized!(inner_product(call.x.conjugate(), call.y)) }
}

unsafe fn nrm2<T: Scalar>(_: &Pool, call: &Nrm2<T>) {
    let x = call.x;
    // The squares of `f32` always fit in `f64`. Those of `f64` are rescaled if they do not.
    let scaled_norm = |scale: f64| {
        let square = |[x]: [T; 1]| {
            let (re, im) = (x.real().into() * scale, x.imag().into() * scale);
            if T::TYPE.is_complex() { re * re + im * im } else { re * re }
        };
        // SAFETY: the call is valid.
        vectorized!(unsafe { sum([x.ptr()], [x.inc()], x.rows(), square) }).sqrt() / scale
    };
    let norm = match scaled_norm(1.0) {
        f64::INFINITY => scaled_norm(2f64.powi(-600)),
        ..1e-135 => scaled_norm(2f64.powi(600)),
        norm => norm,
    };
    // SAFETY: the call is valid.
    unsafe { *call.result.ptr() = Real::nearest(norm) }
}

unsafe fn axpy<T: Scalar>(_: &Pool, call: &Axpy<T>) {
    // SAFETY: the call is valid.
    vectorized!(unsafe { add_multiple(call.alpha, call.x, call.y) });
}

unsafe fn scal<T: Scalar>(_: &Pool, &Scal { alpha, x }: &Scal<T>) {
    // SAFETY: the call is valid.
    vectorized!(run([x.ptr()], [x.inc()], x.rows(), |[x]| unsafe { *x *= alpha }));
}
