//! BLAS level 1.

use crate::arch::vectorized;
use crate::each::{conjugate_if, run, sum};
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Asum, Axpy, CopyVector, Dot, Dotc, Dsdot, Iamax, Iamin, Nrm2};
use mathmux_api::calls::raw::{Scal, ScalReal, Sdsdot, Swap};
use mathmux_api::{RawOperand, Real, Scalar, for_types};
use num_traits::Float;

pub(crate) fn register(kernels: &mut Kernels) {
    for_types!(T in scalar => {
        kernels.add(dot::<T>);
        kernels.add(dotc::<T>);
        kernels.add(nrm2::<T>);
        kernels.add(axpy::<T>);
        kernels.add(scal::<T>);
        kernels.add(scal_real::<T>);
        kernels.add(asum::<T>);
        kernels.add(copy::<T>);
        kernels.add(swap::<T>);
        kernels.add(iamax::<T>);
        kernels.add(iamin::<T>);
    });
    kernels.add(dsdot);
    kernels.add(sdsdot);
}

/// `Σ xᵢ·yᵢ`, with `x` conjugated if it says so.
///
/// # Safety
/// Both are readable host vectors of one length.
#[inline(never)]
pub(crate) unsafe fn inner_product<T: Scalar>(x: RawOperand<T>, y: RawOperand<T>) -> T {
    let (starts, steps) = ([x.ptr(), y.ptr()], [x.inc(), y.inc()]);
    // SAFETY: the caller vouches for both.
    vectorized!(unsafe {
        if T::TYPE.is_complex() && x.conj {
            sum(starts, steps, x.rows(), |[x, y]| x.conjugate() * y)
        } else {
            sum(starts, steps, x.rows(), |[x, y]| x * y)
        }
    })
}

/// `y += alpha·x`, with `x` conjugated if it says so.
///
/// # Safety
/// They are host vectors of one length that do not overlap, and `y` is writable.
#[inline(never)]
pub(crate) unsafe fn add_multiple<T: Scalar>(alpha: T, x: RawOperand<T>, y: RawOperand<T>) {
    // SAFETY: the vectors have one length and do not overlap, and `y` is writable.
    vectorized!(unsafe { add_multiple_inline(alpha, x, y) })
}

/// [`add_multiple`] within a loop that is itself vectorized.
///
/// # Safety
/// As there.
#[inline(always)]
pub(crate) unsafe fn add_multiple_inline<T: Scalar>(alpha: T, x: RawOperand<T>, y: RawOperand<T>) {
    let conj = x.conj;
    // SAFETY: the caller vouches for both.
    run([y.ptr(), x.ptr()], [y.inc(), x.inc()], y.rows(), |[y, x]| unsafe {
        *y += alpha * conjugate_if(conj, *x);
    });
}

unsafe fn dot<T: Scalar>(_: &Pool, call: &Dot<T>) {
    // SAFETY: the call is valid.
    unsafe { *call.result.ptr() = inner_product(call.x, call.y) }
}

unsafe fn dotc<T: Scalar>(_: &Pool, call: &Dotc<T>) {
    // SAFETY: the call is valid.
    unsafe { *call.result.ptr() = inner_product(call.x.conjugate(), call.y) }
}

unsafe fn nrm2<T: Scalar>(_: &Pool, call: &Nrm2<T>) {
    // SAFETY: the call is valid.
    unsafe { *call.result.ptr() = Real::nearest(norm(call.x)) }
}

/// # Safety
/// `x` is a readable host vector.
pub(crate) unsafe fn norm<T: Scalar>(x: RawOperand<T>) -> f64 {
    // The squares of `f32` always fit in `f64`. Those of `f64` are rescaled if they do not.
    let scaled_norm = |scale: f64| {
        let square = |[x]: [T; 1]| {
            let (re, im) = (x.real().into() * scale, x.imag().into() * scale);
            if T::TYPE.is_complex() { re * re + im * im } else { re * re }
        };
        // SAFETY: the pointer, increment and length are those of a readable vector.
        vectorized!(unsafe { sum([x.ptr()], [x.inc()], x.rows(), square) }).sqrt() / scale
    };
    match scaled_norm(1.0) {
        f64::INFINITY => scaled_norm(2f64.powi(-600)),
        ..1e-135 => scaled_norm(2f64.powi(600)),
        norm => norm,
    }
}

unsafe fn axpy<T: Scalar>(_: &Pool, call: &Axpy<T>) {
    // SAFETY: the call is valid.
    unsafe { add_multiple(call.alpha, call.x, call.y) }
}

unsafe fn scal<T: Scalar>(_: &Pool, &Scal { alpha, x }: &Scal<T>) {
    // SAFETY: the call is valid.
    vectorized!(run([x.ptr()], [x.inc()], x.rows(), |[x]| unsafe { *x *= alpha }));
}

unsafe fn scal_real<T: Scalar>(_: &Pool, &ScalReal { alpha, x }: &ScalReal<T>) {
    // SAFETY: the call is valid.
    vectorized!(run([x.ptr()], [x.inc()], x.rows(), |[x]| unsafe { *x = scaled(alpha, *x) }));
}

/// `factor·x`, part by part.
#[inline(always)]
pub(crate) fn scaled<T: Scalar>(factor: T::Real, x: T) -> T {
    T::from_parts(factor * x.real(), factor * x.imag())
}

/// `|re| + |im|`
#[inline(always)]
pub(crate) fn magnitude<T: Scalar>(x: T) -> T::Real {
    if T::TYPE.is_complex() { x.real().abs() + x.imag().abs() } else { x.real().abs() }
}

/// `max(|re|, |im|)`, which cannot overflow as [`magnitude`] can.
#[inline(always)]
pub(crate) fn larger_part<T: Scalar>(x: T) -> T::Real {
    if T::TYPE.is_complex() { x.real().abs().max(x.imag().abs()) } else { x.real().abs() }
}

unsafe fn asum<T: Scalar>(_: &Pool, &Asum { x, result }: &Asum<T>) {
    // SAFETY: the call is valid.
    unsafe { *result.ptr() = vectorized!(sum([x.ptr()], [x.inc()], x.rows(), |[x]| magnitude(x))) }
}

unsafe fn copy<T: Scalar>(_: &Pool, &CopyVector { x, y }: &CopyVector<T>) {
    // SAFETY: the call is valid.
    vectorized!(run([y.ptr(), x.ptr()], [y.inc(), x.inc()], y.rows(), |[y, x]| unsafe { *y = *x }));
}

unsafe fn swap<T: Scalar>(_: &Pool, &Swap { x, y }: &Swap<T>) {
    // SAFETY: the call is valid.
    vectorized!(run([y.ptr(), x.ptr()], [y.inc(), x.inc()], y.rows(), |[y, x]| unsafe {
        (*x, *y) = (*y, *x)
    }));
}

/// # Safety
/// Both are readable host vectors of one length.
unsafe fn wide_dot(x: RawOperand<f32>, y: RawOperand<f32>) -> f64 {
    let product = |[x, y]: [f32; 2]| f64::from(x) * f64::from(y);
    // SAFETY: both vectors are readable, and have this length.
    vectorized!(unsafe { sum([x.ptr(), y.ptr()], [x.inc(), y.inc()], x.rows(), product) })
}

unsafe fn dsdot(_: &Pool, call: &Dsdot<f32>) {
    // SAFETY: the call is valid.
    unsafe { *call.result.ptr() = wide_dot(call.x, call.y) }
}

unsafe fn sdsdot(_: &Pool, call: &Sdsdot<f32>) {
    // SAFETY: the call is valid.
    unsafe { *call.result.ptr() = (f64::from(call.offset) + wide_dot(call.x, call.y)) as f32 }
}

/// The first NaN, or else the first element of the largest magnitude, or of the smallest.
///
/// # Safety
/// `x` is a readable host vector, and not empty.
unsafe fn find<T: Scalar>(x: RawOperand<T>, is_largest: bool) -> usize {
    /// Only the best block is read a second time.
    const BLOCK: usize = 256;
    // The bits of magnitudes are ordered as they are, and loops over integers vectorize.
    let flip = if is_largest { 0 } else { -1 };
    let rank = |x: *mut T| {
        // SAFETY: it is one of the elements.
        let size: f64 = magnitude(unsafe { *x }).into();
        if size.is_nan() { i64::MAX } else { size.to_bits() as i64 ^ flip }
    };
    let len_from = |first: usize| BLOCK.min(x.rows() - first);
    vectorized!({
        let (mut start, mut best) = (0, i64::MIN);
        for first in (0..x.rows()).step_by(BLOCK) {
            let mut most = i64::MIN;
            run([x.at(first, 0)], [x.inc()], len_from(first), |[x]| most = most.max(rank(x)));
            if most > best {
                (start, best) = (first, most);
            }
        }
        let (mut index, mut found) = (0, i64::MAX);
        run([x.at(start, 0)], [x.inc()], len_from(start), |[x]| {
            (found, index) = (found.min(if rank(x) == best { index } else { i64::MAX }), index + 1);
        });
        start + found as usize
    })
}

unsafe fn iamax<T: Scalar>(_: &Pool, call: &Iamax<T>) {
    // SAFETY: the call is valid.
    unsafe { *call.result.ptr() = find(call.x, true) as i64 }
}

unsafe fn iamin<T: Scalar>(_: &Pool, call: &Iamin<T>) {
    // SAFETY: the call is valid.
    unsafe { *call.result.ptr() = find(call.x, false) as i64 }
}
