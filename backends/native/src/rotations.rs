//! Plane rotations.

use crate::arch::vectorized;
use crate::each::run;
use crate::level1::scaled;
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Rot, RotReal, Rotg, Rotm};
use mathmux_api::{RawOperand, Real, Scalar, for_types};
use num_traits::Float;

pub(crate) fn register(kernels: &mut Kernels) {
    for_types!(T in scalar => {
        kernels.add(rot::<T>);
        kernels.add(rot_real::<T>);
        kernels.add(rotg::<T>);
    });
    for_types!(T in real => kernels.add(rotm::<T>));
}

/// # Safety
/// They are writable host vectors of one length that do not overlap.
#[inline(always)]
unsafe fn turn<T: Scalar>(x: RawOperand<T>, y: RawOperand<T>, change: impl Fn(T, T) -> (T, T)) {
    // SAFETY: the caller vouches for both.
    vectorized!(run([x.ptr(), y.ptr()], [x.inc(), y.inc()], x.rows(), |[x, y]| unsafe {
        (*x, *y) = change(*x, *y)
    }));
}

unsafe fn rot<T: Scalar>(_: &Pool, &Rot { c, s, x, y }: &Rot<T>) {
    // SAFETY: the call is valid.
    unsafe { turn(x, y, |x, y| (scaled(c, x) + s * y, scaled(c, y) - s.conjugate() * x)) }
}

unsafe fn rot_real<T: Scalar>(_: &Pool, &RotReal { c, s, x, y }: &RotReal<T>) {
    // SAFETY: the call is valid.
    unsafe { turn(x, y, |x, y| (scaled(c, x) + scaled(s, y), scaled(c, y) - scaled(s, x))) }
}

unsafe fn rotm<R: Real>(_: &Pool, &Rotm { param: [flag, h11, h21, h12, h22], x, y }: &Rotm<R>) {
    // SAFETY: the call is valid.
    unsafe {
        match flag.into() {
            ..-1.0 => {}
            ..0.0 => turn(x, y, |x, y| (h11 * x + h12 * y, h21 * x + h22 * y)),
            0.0 => turn(x, y, |x, y| (x + h12 * y, h21 * x + y)),
            _ => turn(x, y, |x, y| (h11 * x + y, h22 * y - x)),
        }
    }
}

unsafe fn rotg<T: Scalar>(_: &Pool, call: &Rotg<T>) {
    // SAFETY: the call is valid, and has four dense values.
    let [a, b, c, s] = unsafe { &mut *call.values.ptr().cast::<[T; 4]>() };
    let norm = a.modulus().hypot(b.modulus());
    // A real `r` takes the sign of the larger input, and a complex one the phase of `a`.
    let leader = if T::TYPE.is_complex() || a.modulus() > b.modulus() { *a } else { *b };
    let phase = scaled(leader.modulus().recip(), leader);
    *c = T::from_real((*a * phase.conjugate()).real() / norm);
    *s = scaled(norm.recip(), phase * b.conjugate());
    *a = scaled(norm, phase);
}
