//! rocBLAS's routines.

use crate::array::{C32, Real};
use crate::dense::{C, Dense, ONE, ZERO};
use crate::handle::{Op, is_left, is_lower, is_unit, routines};
use std::ffi::c_int as Int;

routines! { cx, "rocblas_";
    ["sdot": f32, "ddot": f64, "cdotu": C32, "zdotu": C] (n: Int, x: usize, incx: Int, y: usize, incy: Int, out: usize) {
        let (x, y, out) = (cx.vector::<T>(x, n, incx)?, cx.vector::<T>(y, n, incy)?, cx.result::<T>(out)?);
        move || out.store(&x.load().t().times(&y.load()))
    }
    ["cdotc": C32, "zdotc": C] (n: Int, x: usize, incx: Int, y: usize, incy: Int, out: usize) {
        let (x, y, out) = (cx.vector::<T>(x, n, incx)?, cx.vector::<T>(y, n, incy)?, cx.result::<T>(out)?);
        move || out.store(&x.load().h().times(&y.load()))
    }
    ["snrm2": f32, "dnrm2": f64, "scnrm2": C32, "dznrm2": C] (n: Int, x: usize, incx: Int, out: usize) {
        let (x, out) = (cx.forward::<T>(x, n, incx)?, cx.result::<Real<T>>(out)?);
        move || out.store(&Dense::single(x.load().values.iter().fold(0.0, |norm, x| x.norm().hypot(norm))))
    }
    ["saxpy": f32, "daxpy": f64, "caxpy": C32, "zaxpy": C] (n: Int, alpha: usize, x: usize, incx: Int, y: usize, incy: Int) {
        let (alpha, x, y) = (cx.scalar::<T>(alpha)?, cx.vector::<T>(x, n, incx)?, cx.vector::<T>(y, n, incy)?);
        move || y.update(alpha, &x.load(), ONE)
    }
    ["sscal": f32, "dscal": f64, "cscal": C32, "zscal": C] (n: Int, alpha: usize, x: usize, incx: Int) {
        let (alpha, x) = (cx.scalar::<T>(alpha)?, cx.forward::<T>(x, n, incx)?);
        move || x.update(alpha, &x.load(), ZERO)
    }

    ["sgemv": f32, "dgemv": f64, "cgemv": C32, "zgemv": C]
    (op: Int, m: Int, n: Int, alpha: usize, a: usize, lda: Int, x: usize, incx: Int, beta: usize, y: usize, incy: Int) {
        let (op, alpha, beta) = (Op::new(op)?, cx.scalar::<T>(alpha)?, cx.scalar::<T>(beta)?);
        let (a, (rows, cols)) = (cx.matrix::<T>(a, (m, n), lda)?, op.stored(m, n));
        let (x, y) = (cx.vector::<T>(x, cols, incx)?, cx.vector::<T>(y, rows, incy)?);
        move || y.update(alpha, &op.of(a.load()).times(&x.load()), beta)
    }

    ["sgemm": f32, "dgemm": f64, "cgemm": C32, "zgemm": C]
    (op_a: Int, op_b: Int, m: Int, n: Int, k: Int, alpha: usize, a: usize, lda: Int, b: usize, ldb: Int, beta: usize, c: usize, ldc: Int) {
        let (op_a, op_b, alpha, beta) = (Op::new(op_a)?, Op::new(op_b)?, cx.scalar::<T>(alpha)?, cx.scalar::<T>(beta)?);
        let (a, b) = (cx.matrix::<T>(a, op_a.stored(m, k), lda)?, cx.matrix::<T>(b, op_b.stored(k, n), ldb)?);
        let c = cx.matrix::<T>(c, (m, n), ldc)?;
        move || c.update(alpha, &op_a.of(a.load()).times(&op_b.of(b.load())), beta)
    }
    ["strsm": f32, "dtrsm": f64, "ctrsm": C32, "ztrsm": C]
    (side: Int, fill: Int, op: Int, diagonal: Int, m: Int, n: Int, alpha: usize, a: usize, lda: Int, b: usize, ldb: Int) {
        let (left, lower, op, unit) = (is_left(side)?, is_lower(fill)?, Op::new(op)?, is_unit(diagonal)?);
        let order = if left { m } else { n };
        let (alpha, a, b) = (cx.scalar::<T>(alpha)?, cx.matrix::<T>(a, (order, order), lda)?, cx.matrix::<T>(b, (m, n), ldb)?);
        move || {
            let (a, lower) = (op.of(a.load().triangular(lower, unit)), lower == (op == Op::None));
            b.update(alpha, &if left { a.solve(lower, b.load()) } else { a.t().solve(!lower, b.load().t()).t() }, ZERO)
        }
    }
}
