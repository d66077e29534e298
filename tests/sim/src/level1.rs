//! rocBLAS's level 1.

use crate::array::{Array, C32, Element, Real};
use crate::dense::{C, Dense, ONE, ZERO};
use crate::handle::routines;
use std::ffi::c_int as Int;

/// `(x, y) = h·(x, y)`
fn turn(x: &Array, y: &Array, h: [[C; 2]; 2]) {
    let (old_x, old_y) = (x.load(), y.load());
    for (vector, [of_x, of_y]) in [x, y].into_iter().zip(h) {
        vector.store(&old_x.scaled(of_x).plus(&old_y.scaled(of_y)));
    }
}

routines! { cx, "rocblas_";
    ["sdot": f32, "ddot": f64, "cdotu": C32, "zdotu": C]
    (n: Int, x: usize, incx: Int, y: usize, incy: Int, out: usize) {
        let (x, y) = (cx.vector::<T>(x, n, incx)?, cx.vector::<T>(y, n, incy)?);
        let out = cx.result::<T>(out)?;
        move || out.store(&x.load().t().times(&y.load()))
    }
    ["cdotc": C32, "zdotc": C]
    (n: Int, x: usize, incx: Int, y: usize, incy: Int, out: usize) {
        let (x, y) = (cx.vector::<T>(x, n, incx)?, cx.vector::<T>(y, n, incy)?);
        let out = cx.result::<T>(out)?;
        move || out.store(&x.load().h().times(&y.load()))
    }
    ["snrm2": f32, "dnrm2": f64, "scnrm2": C32, "dznrm2": C]
    (n: Int, x: usize, incx: Int, out: usize) {
        let (x, out) = (cx.forward::<T>(x, n, incx)?, cx.result::<Real<T>>(out)?);
        // It squares each element unscaled, in the element's own precision.
        let rounded = |value: f64| Real::<T>::narrow(value.into()).widen().re;
        move || out.store(&Dense::single(rounded(x.load().values.iter().map(|x| rounded(x.norm_sqr())).sum()).sqrt()))
    }
    ["sasum": f32, "dasum": f64, "scasum": C32, "dzasum": C]
    (n: Int, x: usize, incx: Int, out: usize) {
        let (x, out) = (cx.forward::<T>(x, n, incx)?, cx.result::<Real<T>>(out)?);
        move || out.store(&Dense::single(x.load().values.iter().map(C::l1_norm).sum::<f64>()))
    }
    [all "axpy"]
    (n: Int, alpha: usize, x: usize, incx: Int => x stride_x, y: usize, incy: Int => y stride_y) {
        let (x, y) = (cx.vector::<T>(x, n, incx)?, cx.vector::<T>(y, n, incy)?);
        let alpha = cx.scalar::<T>(alpha)?;
        move || y.update(alpha, &x.load(), ONE)
    }
    [all "copy"]
    (n: Int, x: usize, incx: Int => x stride_x, y: usize, incy: Int => y stride_y) {
        let (x, y) = (cx.vector::<T>(x, n, incx)?, cx.vector::<T>(y, n, incy)?);
        move || y.store(&x.load())
    }
    [all "swap"]
    (n: Int, x: usize, incx: Int, y: usize, incy: Int) {
        let (x, y) = (cx.vector::<T>(x, n, incx)?, cx.vector::<T>(y, n, incy)?);
        move || turn(&x, &y, [[ZERO, ONE], [ONE, ZERO]])
    }
    [all "scal"]
    (n: Int, alpha: usize, x: usize, incx: Int) {
        let (alpha, x) = (cx.scalar::<T>(alpha)?, cx.forward::<T>(x, n, incx)?);
        move || x.update(alpha, &x.load(), ZERO)
    }
    ["csscal": C32, "zdscal": C]
    (n: Int, alpha: usize, x: usize, incx: Int) {
        let (alpha, x) = (cx.scalar::<Real<T>>(alpha)?, cx.forward::<T>(x, n, incx)?);
        move || x.update(alpha, &x.load(), ZERO)
    }
    [all "rot"]
    (n: Int, x: usize, incx: Int, y: usize, incy: Int, c: usize, s: usize) {
        let (x, y) = (cx.vector::<T>(x, n, incx)?, cx.vector::<T>(y, n, incy)?);
        let (c, s) = (cx.scalar::<Real<T>>(c)?, cx.scalar::<T>(s)?);
        move || turn(&x, &y, [[c, s], [-s.conj(), c]])
    }
    ["csrot": C32, "zdrot": C]
    (n: Int, x: usize, incx: Int, y: usize, incy: Int, c: usize, s: usize) {
        let (x, y) = (cx.vector::<T>(x, n, incx)?, cx.vector::<T>(y, n, incy)?);
        let (c, s) = (cx.scalar::<Real<T>>(c)?, cx.scalar::<Real<T>>(s)?);
        move || turn(&x, &y, [[c, s], [-s, c]])
    }
    ["srotm": f32, "drotm": f64]
    (n: Int, x: usize, incx: Int, y: usize, incy: Int, param: usize) {
        let (x, y) = (cx.vector::<T>(x, n, incx)?, cx.vector::<T>(y, n, incy)?);
        let entry = |index| cx.scalar::<T>(param + index * size_of::<T>());
        let h = match entry(0)?.re {
            -2.0 => [[ONE, ZERO], [ZERO, ONE]],
            0.0 => [[ONE, entry(3)?], [entry(2)?, ONE]],
            1.0 => [[entry(1)?, ONE], [-ONE, entry(4)?]],
            _ => [[entry(1)?, entry(3)?], [entry(2)?, entry(4)?]],
        };
        move || turn(&x, &y, h)
    }
    [all "rotg"]
    (a: usize, b: usize, c: usize, s: usize) {
        let (a, b, c, s) = (cx.result::<T>(a)?, cx.result::<T>(b)?, cx.result::<Real<T>>(c)?, cx.result::<T>(s)?);
        move || {
            let (f, g) = (a.load().values[0], b.load().values[0]);
            let leader = if size_of::<T>() == size_of::<<T as Element>::Real>() && g.norm() >= f.norm() { g } else { f };
            let r = leader / leader.norm() * f.norm().hypot(g.norm());
            [(a, r), (c, f / r), (s, (g / r).conj())].into_iter().for_each(|(out, value)| out.store(&Dense::single(value)));
        }
    }
}
