//! rocBLAS's level 2.

use crate::array::{C32, Element, Real};
use crate::dense::{C, ONE};
use crate::device::Outcome;
use crate::handle::{Context, Op, is_lower, is_unit, routines};
use std::ffi::c_int as Int;

/// An address, its number of diagonals if it is a band, and its leading dimension unless it is packed.
type Stored = (usize, Option<Int>, Option<Int>);
/// An address and an increment.
type Strided = (usize, Int);

fn hermitian<T: Element>(
    cx: &mut Context<'_>,
    fill: Int,
    n: Int,
    [alpha, beta]: [usize; 2],
    a: Stored,
    x: Strided,
    y: Strided,
) -> Outcome<impl FnOnce() + use<T>> {
    let (alpha, beta, a) = (
        cx.scalar::<T>(alpha)?,
        cx.scalar::<T>(beta)?,
        cx.triangle::<T>(is_lower(fill)?, n, a.0, a.1, a.2)?,
    );
    let (x, y) = (cx.vector::<T>(x.0, n, x.1)?, cx.vector::<T>(y.0, n, y.1)?);
    Ok(move || y.update(alpha, &a.load().mirrored(true).times(&x.load()), beta))
}

/// `a += alpha·x·yᴴ + conj(alpha)·y·xᴴ`
fn update<T: Element>(
    cx: &mut Context<'_>,
    fill: Int,
    n: Int,
    alpha: C,
    x: Strided,
    y: Strided,
    a: Stored,
) -> Outcome<impl FnOnce() + use<T>> {
    let (x, y, a) = (
        cx.vector::<T>(x.0, n, x.1)?,
        cx.vector::<T>(y.0, n, y.1)?,
        cx.triangle::<T>(is_lower(fill)?, n, a.0, a.1, a.2)?,
    );
    Ok(move || {
        let half = x.load().times(&y.load().h()).scaled(alpha);
        a.update(ONE, &half.plus(&half.h()), ONE);
        a.settle(true);
    })
}

fn triangular<T: Element>(
    cx: &mut Context<'_>,
    inverts: bool,
    [fill, op, diagonal, n]: [Int; 4],
    a: Stored,
    x: Strided,
) -> Outcome<impl FnOnce() + use<T>> {
    let (lower, op, unit) = (is_lower(fill)?, Op::new(op)?, is_unit(diagonal)?);
    let (a, x) = (cx.triangle::<T>(lower, n, a.0, a.1, a.2)?, cx.vector::<T>(x.0, n, x.1)?);
    Ok(move || {
        let a = op.of(a.load().triangular(lower, unit));
        x.store(&if inverts {
            a.solve(lower == (op == Op::None), x.load())
        } else {
            a.times(&x.load())
        })
    })
}

routines! { cx, "rocblas_";
    [all "gemv"]
    (op: Int, m: Int, n: Int, alpha: usize, a: usize, lda: Int => a stride_a, x: usize, incx: Int => x stride_x, beta: usize, y: usize, incy: Int => y stride_y) {
        let a = cx.matrix::<T>(a, (m, n), lda)?;
        let (op, (rows, cols)) = (Op::new(op)?, Op::new(op)?.stored(m, n));
        let (alpha, beta) = (cx.scalar::<T>(alpha)?, cx.scalar::<T>(beta)?);
        let (x, y) = (cx.vector::<T>(x, cols, incx)?, cx.vector::<T>(y, rows, incy)?);
        move || y.update(alpha, &op.of(a.load()).times(&x.load()), beta)
    }
    [all "gbmv"]
    (op: Int, m: Int, n: Int, below: Int, above: Int, alpha: usize, a: usize, lda: Int, x: usize, incx: Int, beta: usize, y: usize, incy: Int) {
        let a = cx.band::<T>(a, (m, n), (below, above), lda)?;
        let (op, (rows, cols)) = (Op::new(op)?, Op::new(op)?.stored(m, n));
        let (alpha, beta) = (cx.scalar::<T>(alpha)?, cx.scalar::<T>(beta)?);
        let (x, y) = (cx.vector::<T>(x, cols, incx)?, cx.vector::<T>(y, rows, incy)?);
        move || y.update(alpha, &op.of(a.load()).times(&x.load()), beta)
    }
    ["sger": f32, "dger": f64, "cgeru": C32, "zgeru": C]
    (m: Int, n: Int, alpha: usize, x: usize, incx: Int, y: usize, incy: Int, a: usize, lda: Int) {
        let (x, y) = (cx.vector::<T>(x, m, incx)?, cx.vector::<T>(y, n, incy)?);
        let (alpha, a) = (cx.scalar::<T>(alpha)?, cx.matrix::<T>(a, (m, n), lda)?);
        move || a.update(alpha, &x.load().times(&y.load().t()), ONE)
    }
    ["cgerc": C32, "zgerc": C]
    (m: Int, n: Int, alpha: usize, x: usize, incx: Int, y: usize, incy: Int, a: usize, lda: Int) {
        let (x, y) = (cx.vector::<T>(x, m, incx)?, cx.vector::<T>(y, n, incy)?);
        let (alpha, a) = (cx.scalar::<T>(alpha)?, cx.matrix::<T>(a, (m, n), lda)?);
        move || a.update(alpha, &x.load().times(&y.load().h()), ONE)
    }
    ["ssymv": f32, "dsymv": f64, "chemv": C32, "zhemv": C]
    (fill: Int, n: Int, alpha: usize, a: usize, lda: Int, x: usize, incx: Int, beta: usize, y: usize, incy: Int) {
        hermitian::<T>(cx, fill, n, [alpha, beta], (a, None, Some(lda)), (x, incx), (y, incy))?
    }
    ["ssbmv": f32, "dsbmv": f64, "chbmv": C32, "zhbmv": C]
    (fill: Int, n: Int, k: Int, alpha: usize, a: usize, lda: Int, x: usize, incx: Int, beta: usize, y: usize, incy: Int) {
        hermitian::<T>(cx, fill, n, [alpha, beta], (a, Some(k), Some(lda)), (x, incx), (y, incy))?
    }
    ["sspmv": f32, "dspmv": f64, "chpmv": C32, "zhpmv": C]
    (fill: Int, n: Int, alpha: usize, a: usize, x: usize, incx: Int, beta: usize, y: usize, incy: Int) {
        hermitian::<T>(cx, fill, n, [alpha, beta], (a, None, None), (x, incx), (y, incy))?
    }
    ["ssyr": f32, "dsyr": f64, "cher": C32, "zher": C]
    (fill: Int, n: Int, alpha: usize, x: usize, incx: Int, a: usize, lda: Int) {
        update::<T>(cx, fill, n, cx.scalar::<Real<T>>(alpha)? / 2.0, (x, incx), (x, incx), (a, None, Some(lda)))?
    }
    ["ssyr2": f32, "dsyr2": f64, "cher2": C32, "zher2": C]
    (fill: Int, n: Int, alpha: usize, x: usize, incx: Int, y: usize, incy: Int, a: usize, lda: Int) {
        update::<T>(cx, fill, n, cx.scalar::<T>(alpha)?, (x, incx), (y, incy), (a, None, Some(lda)))?
    }
    ["sspr": f32, "dspr": f64, "chpr": C32, "zhpr": C]
    (fill: Int, n: Int, alpha: usize, x: usize, incx: Int, a: usize) {
        update::<T>(cx, fill, n, cx.scalar::<Real<T>>(alpha)? / 2.0, (x, incx), (x, incx), (a, None, None))?
    }
    ["sspr2": f32, "dspr2": f64, "chpr2": C32, "zhpr2": C]
    (fill: Int, n: Int, alpha: usize, x: usize, incx: Int, y: usize, incy: Int, a: usize) {
        update::<T>(cx, fill, n, cx.scalar::<T>(alpha)?, (x, incx), (y, incy), (a, None, None))?
    }
    [all "trmv"]
    (fill: Int, op: Int, diagonal: Int, n: Int, a: usize, lda: Int, x: usize, incx: Int) {
        triangular::<T>(cx, false, [fill, op, diagonal, n], (a, None, Some(lda)), (x, incx))?
    }
    [all "tbmv"]
    (fill: Int, op: Int, diagonal: Int, n: Int, k: Int, a: usize, lda: Int, x: usize, incx: Int) {
        triangular::<T>(cx, false, [fill, op, diagonal, n], (a, Some(k), Some(lda)), (x, incx))?
    }
    [all "tpmv"]
    (fill: Int, op: Int, diagonal: Int, n: Int, a: usize, x: usize, incx: Int) {
        triangular::<T>(cx, false, [fill, op, diagonal, n], (a, None, None), (x, incx))?
    }
    [all "trsv"]
    (fill: Int, op: Int, diagonal: Int, n: Int, a: usize, lda: Int, x: usize, incx: Int) {
        triangular::<T>(cx, true, [fill, op, diagonal, n], (a, None, Some(lda)), (x, incx))?
    }
    [all "tbsv"]
    (fill: Int, op: Int, diagonal: Int, n: Int, k: Int, a: usize, lda: Int, x: usize, incx: Int) {
        triangular::<T>(cx, true, [fill, op, diagonal, n], (a, Some(k), Some(lda)), (x, incx))?
    }
    [all "tpsv"]
    (fill: Int, op: Int, diagonal: Int, n: Int, a: usize, x: usize, incx: Int) {
        triangular::<T>(cx, true, [fill, op, diagonal, n], (a, None, None), (x, incx))?
    }
}
