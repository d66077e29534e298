//! Level 1. Where vectors overlap or an output repeats, the reference's loop decides the result, so
//! that loop is run here as it stands.

use crate::array::Array;
use crate::define::routines;
use mathmux::{Scalar, blas};
use std::ffi::c_int;

/// Runs `step` on each pair of elements in order, and says so, if the order matters.
#[inline(always)]
fn is_run_in_order<T: Scalar>(
    x: Array<T>,
    y: Array<T>,
    writes_x: bool,
    step: impl Fn(*mut T, *mut T),
) -> bool {
    let matters = y.repeats() || writes_x && x.repeats() || x.meets(&y);
    if matters {
        x.elements().zip(y.elements()).for_each(|(x, y)| step(x, y));
    }
    matters
}

/// The length for routines that take an increment under 1 as an empty vector.
#[inline(always)]
fn if_forward(n: c_int, inc: c_int) -> c_int {
    if inc > 0 { n } else { 0 }
}

#[inline(always)]
fn magnitude<T: Scalar>(x: T) -> T::Real {
    x.real().modulus() + x.imag().modulus()
}

/// Libraries take short cuts when they scale by zero or NaN.
#[inline(always)]
fn is_plain_factor<T: Scalar>(alpha: T) -> bool {
    !alpha.is_zero() && !has_nan(alpha)
}

#[inline(always)]
fn has_nan<T: Scalar>(x: T) -> bool {
    f64::is_nan(magnitude(x).into())
}

#[inline(always)]
fn is_safely_squared<T: Scalar>(x: T) -> bool {
    (1e-15..1e15).contains(&magnitude(x).into())
}

/// Whether a vector is short enough to be searched for NaN on the way, and has none.
///
/// # Safety
/// It has `n` elements, `inc` apart.
#[inline(always)]
unsafe fn is_short_without_nan<T: Scalar>(n: c_int, x: *mut T, inc: c_int) -> bool {
    const SHORT: c_int = 32;
    // SAFETY: `i` is below `n`.
    let is_nan = |i: usize| has_nan(unsafe { *x.add(i * inc as usize) });
    // With no early exit, it is vectorized.
    n <= SHORT && !(0..n as usize).fold(false, |found, i| found | is_nan(i))
}

routines! { call;
    fn axpy<T: Scalar>(n: c_int, alpha: T, x: *mut T, incx: c_int, y: *mut T, incy: c_int) {
        let (x, y) = (Array::line(n, x, incx), Array::line(n, y, incy));
        let q = call.queue(y.is_plain_update(alpha, [&x]))?;
        if !alpha.is_zero() && !is_run_in_order(x, y, false, |x, y| *y += alpha * *x) {
            blas::axpy(q, alpha, x.vec()?, y.vec_mut()?)?
        }
    }

    fn copy<T: Scalar>(n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int) {
        let (x, y) = (Array::line(n, x, incx), Array::line(n, y, incy));
        let q = call.queue(y.is_plain_with([&x]))?;
        if !is_run_in_order(x, y, false, |x, y| *y = *x) {
            blas::copy(q, x.vec()?, y.vec_mut()?)?
        }
    }

    fn swap<T: Scalar>(n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int) {
        let (x, y) = (Array::line(n, x, incx), Array::line(n, y, incy));
        let q = call.queue(y.is_plain_with([&x]))?;
        if !is_run_in_order(x, y, true, |x, y| x.swap(y)) {
            blas::swap(q, x.vec_mut()?, y.vec_mut()?)?
        }
    }

    fn scal<T: Scalar>(n: c_int, alpha: T, x: *mut T, inc: c_int) {
        let x = Array::line(if_forward(n, inc), x, inc);
        let q = call.queue(is_plain_factor(alpha) && x.is_plain())?;
        if !alpha.is_one() {
            blas::scal(q, alpha, x.vec_mut()?)?
        }
    }

    fn scal_real<T: Scalar>(n: c_int, alpha: T::Real, x: *mut T, inc: c_int) {
        let x = Array::line(if_forward(n, inc), x, inc);
        let q = call.queue(is_plain_factor(alpha) && x.is_plain())?;
        blas::scal_real(q, alpha, x.vec_mut()?)?
    }

    fn dot<T: Scalar>(n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int) -> T {
        let (x, y) = (Array::line(n, x, incx), Array::line(n, y, incy));
        let q = call.queue(x.is_plain() && y.is_plain())?;
        blas::dot(q, x.vec()?, y.vec()?)?
    }

    fn dotc<T: Scalar>(n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int) -> T {
        let (x, y) = (Array::line(n, x, incx), Array::line(n, y, incy));
        let q = call.queue(x.is_plain() && y.is_plain())?;
        blas::dotc(q, x.vec()?, y.vec()?)?
    }

    fn dot_into<T: Scalar>(n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int, result: *mut T) {
        *result = dot(call, n, x, incx, y, incy)?
    }

    fn dotc_into<T: Scalar>(n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int, result: *mut T) {
        *result = dotc(call, n, x, incx, y, incy)?
    }

    fn dsdot(n: c_int, x: *mut f32, incx: c_int, y: *mut f32, incy: c_int) -> f64 {
        let (x, y) = (Array::line(n, x, incx), Array::line(n, y, incy));
        let q = call.queue(x.is_plain() && y.is_plain())?;
        blas::dsdot(q, x.vec()?, y.vec()?)?
    }

    fn sdsdot(n: c_int, offset: f32, x: *mut f32, incx: c_int, y: *mut f32, incy: c_int) -> f32 {
        let (x, y) = (Array::line(n, x, incx), Array::line(n, y, incy));
        let q = call.queue(x.is_plain() && y.is_plain())?;
        blas::sdsdot(q, offset, x.vec()?, y.vec()?)?
    }

    fn nrm2<T: Scalar>(n: c_int, x: *mut T, inc: c_int) -> T::Real {
        let x = Array::line(n, x, inc);
        let q = call.queue(inc > 0 && x.is_plain())?;
        blas::nrm2(q, x.vec()?)?
    }

    fn asum<T: Scalar>(n: c_int, x: *mut T, inc: c_int) -> T::Real {
        let x = Array::line(if_forward(n, inc), x, inc);
        let q = call.queue(x.is_plain())?;
        blas::asum(q, x.vec()?)?
    }

    fn cabs1<T: Scalar>(x: T) -> T::Real {
        magnitude(x)
    }

    fn iamax<T: Scalar>(n: c_int, x: *mut T, inc: c_int) -> c_int {
        let line = Array::line(if_forward(n, inc), x, inc);
        let q = call.queue(call.q.is_none() && line.is_plain() && is_short_without_nan(n, x, inc))?;
        let Some(mut best) = blas::iamax(q, line.vec()?)? else { return Ok(0) };
        let size = |i: usize| magnitude(*x.add(i * inc as usize)).into();
        // The reference passes over a NaN, unless it comes first.
        if f64::is_nan(size(best)) {
            best = (1..n as usize).fold(0, |best, i| if size(i) > size(best) { i } else { best });
        }
        best as c_int + 1
    }

    fn iamax_from_zero<T: Scalar>(n: c_int, x: *mut T, inc: c_int) -> usize {
        (iamax(call, n, x, inc)? as usize).saturating_sub(1)
    }

    fn rot<T: Scalar>(n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int, c: T::Real, s: T::Real) {
        let (x, y, [cos, sin]) = (Array::line(n, x, incx), Array::line(n, y, incy), [c, s].map(T::from_real));
        let q = call.queue(y.is_plain_with([&x]))?;
        if !is_run_in_order(x, y, true, |x, y| (*y, *x) = (cos * *y - sin * *x, cos * *x + sin * *y)) {
            blas::rot_real(q, x.vec_mut()?, y.vec_mut()?, c, s)?
        }
    }

    fn rotm<T: Real>(n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int, param: *mut T) {
        let (x, y, one, h) = (Array::line(n, x, incx), Array::line(n, y, incy), T::one(), |at| *param.add(at));
        let q = call.queue(y.is_plain_with([&x]) && [-1.0, 0.0, 1.0].contains(&h(0).into()))?;
        let full @ [_, h11, h21, h12, h22] = match h(0).into() {
            _ if n <= 0 => return Ok(()),
            -2.0 => return Ok(()),
            ..0.0 => [-one, h(1), h(2), h(3), h(4)],
            0.0 => [T::zero(), one, h(2), h(3), one],
            _ => [one, h(1), -one, one, h(4)],
        };
        if !is_run_in_order(x, y, true, |x, y| (*x, *y) = (*x * h11 + *y * h12, *x * h21 + *y * h22)) {
            blas::rotm(q, x.vec_mut()?, y.vec_mut()?, full)?
        }
    }

    fn rotg<T: Scalar>(a: *mut T, b: *mut T, c: *mut T::Real, s: *mut T) {
        let (first, second) = (*a, *b);
        let q = call.queue(is_safely_squared(first) && is_safely_squared(second))?;
        let givens = blas::rotg(q, first, second)?;
        (*c, *s, *a) = (givens.c, givens.s, givens.r);
        if !T::TYPE.is_complex() {
            // One number from which `c` and `s` can be had again.
            *b = match T::from_real(givens.c) {
                _ if second.is_zero() || first.modulus() > second.modulus() => givens.s,
                cos if cos.is_zero() => T::one(),
                cos => T::one() / cos,
            };
        } else if first.is_zero() && !second.is_zero() {
            let size = second.modulus();
            (*s, *a) = (T::from_parts(second.real() / size, -second.imag() / size), T::from_real(size));
        }
    }

    fn rotmg<T: Real>(d1: *mut T, d2: *mut T, x1: *mut T, y1: T, param: *mut T) {
        let q = call.queue(false)?;
        let (values, entries) = match blas::rotmg(q, *d1, *d2, *x1, y1) {
            Ok(givens) => ([givens.d1, givens.d2, givens.x1], givens.param),
            // The reference gives NaN here, if it ends at all.
            Err(error) if error.kind() == mathmux::ErrorKind::InvalidArgument => {
                ([T::nan(); 3], [-1.0, f64::NAN, f64::NAN, f64::NAN, f64::NAN].map(T::nearest))
            }
            Err(error) => return Err(error.into()),
        };
        [*d1, *d2, *x1] = values;
        // The entries that the flag implies stay as they are.
        let written: &[usize] = match entries[0].into() {
            -2.0 => &[0],
            0.0 => &[0, 2, 3],
            1.0 => &[0, 1, 4],
            _ => &[0, 1, 2, 3, 4],
        };
        written.iter().for_each(|&at| *param.add(at) = entries[at]);
    }
}
