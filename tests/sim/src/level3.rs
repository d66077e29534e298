//! rocBLAS's level 3 and its extensions.

use crate::array::{Array, C32, Element, Real};
use crate::dense::{C, Dense, ONE, ZERO};
use crate::device::Outcome;
use crate::handle::{Context, Op, is_left, is_lower, is_unit, routines};
use std::ffi::c_int as Int;

/// An address and a leading dimension.
pub type Stored = (usize, Int);

/// What computes `op_a(a)·op_b(b)`.
pub fn product<T: Element>(
    cx: &mut Context<'_>,
    [op_a, op_b, m, n, k]: [Int; 5],
    a: Stored,
    b: Stored,
) -> Outcome<impl Fn() -> Dense + use<T>> {
    let (op_a, op_b) = (Op::new(op_a)?, Op::new(op_b)?);
    let (a, b) = (
        cx.matrix::<T>(a.0, op_a.stored(m, k), a.1)?,
        cx.matrix::<T>(b.0, op_b.stored(k, n), b.1)?,
    );
    Ok(move || op_a.of(a.load()).times(&op_b.of(b.load())))
}

/// Whether the triangle is on the left, the triangle, and the matrix beside it.
fn beside<T: Element>(
    cx: &mut Context<'_>,
    [side, fill, m, n]: [Int; 4],
    a: Stored,
    b: Stored,
) -> Outcome<(bool, Array, Array)> {
    let left = is_left(side)?;
    let a = cx.triangle::<T>(is_lower(fill)?, if left { m } else { n }, a.0, None, Some(a.1))?;
    Ok((left, a, cx.matrix::<T>(b.0, (m, n), b.1)?))
}

fn on_side(left: bool, a: Dense, b: Dense) -> Dense {
    if left { a.times(&b) } else { b.times(&a) }
}

/// `c = half + mirror(half) + beta·c`, where `half = alpha·op(a)·mirror(op(b))`.
fn update<T: Element>(
    cx: &mut Context<'_>,
    mirror: Op,
    [fill, op, n, k]: [Int; 4],
    [alpha, beta]: [C; 2],
    [a, b, c]: [Stored; 3],
) -> Outcome<impl FnOnce() + use<T>> {
    let op = Op::of_update::<T>(op, mirror)?;
    let (a, b) =
        (cx.matrix::<T>(a.0, op.stored(n, k), a.1)?, cx.matrix::<T>(b.0, op.stored(n, k), b.1)?);
    let c = cx.triangle::<T>(is_lower(fill)?, n, c.0, None, Some(c.1))?;
    Ok(move || {
        let half = op.of(a.load()).times(&mirror.of(op.of(b.load()))).scaled(alpha);
        c.settle(mirror == Op::Adjoint);
        c.update(ONE, &half.plus(&mirror.of(half.clone())), beta);
    })
}

routines! { cx, "rocblas_";
    [all "gemm"]
    (op_a: Int, op_b: Int, m: Int, n: Int, k: Int, alpha: usize, a: usize, lda: Int => a stride_a, b: usize, ldb: Int => b stride_b, beta: usize, c: usize, ldc: Int => c stride_c) {
        let (alpha, beta) = (cx.scalar::<T>(alpha)?, cx.scalar::<T>(beta)?);
        let (product, c) = (product::<T>(cx, [op_a, op_b, m, n, k], (a, lda), (b, ldb))?, cx.matrix::<T>(c, (m, n), ldc)?);
        move || c.update(alpha, &product(), beta)
    }
    [all "gemmt"]
    (fill: Int, op_a: Int, op_b: Int, n: Int, k: Int, alpha: usize, a: usize, lda: Int, b: usize, ldb: Int, beta: usize, c: usize, ldc: Int) {
        let (alpha, beta) = (cx.scalar::<T>(alpha)?, cx.scalar::<T>(beta)?);
        let product = product::<T>(cx, [op_a, op_b, n, n, k], (a, lda), (b, ldb))?;
        let c = cx.triangle::<T>(is_lower(fill)?, n, c, None, Some(ldc))?;
        move || c.update(alpha, &product(), beta)
    }
    [all "symm"]
    (side: Int, fill: Int, m: Int, n: Int, alpha: usize, a: usize, lda: Int, b: usize, ldb: Int, beta: usize, c: usize, ldc: Int) {
        let (alpha, beta) = (cx.scalar::<T>(alpha)?, cx.scalar::<T>(beta)?);
        let ((left, a, b), c) = (beside::<T>(cx, [side, fill, m, n], (a, lda), (b, ldb))?, cx.matrix::<T>(c, (m, n), ldc)?);
        move || c.update(alpha, &on_side(left, a.load().mirrored(false), b.load()), beta)
    }
    ["chemm": C32, "zhemm": C]
    (side: Int, fill: Int, m: Int, n: Int, alpha: usize, a: usize, lda: Int, b: usize, ldb: Int, beta: usize, c: usize, ldc: Int) {
        let (alpha, beta) = (cx.scalar::<T>(alpha)?, cx.scalar::<T>(beta)?);
        let ((left, a, b), c) = (beside::<T>(cx, [side, fill, m, n], (a, lda), (b, ldb))?, cx.matrix::<T>(c, (m, n), ldc)?);
        move || c.update(alpha, &on_side(left, a.load().mirrored(true), b.load()), beta)
    }
    [all "syrk"]
    (fill: Int, op: Int, n: Int, k: Int, alpha: usize, a: usize, lda: Int => a stride_a, beta: usize, c: usize, ldc: Int => c stride_c) {
        let (alpha, beta) = (cx.scalar::<T>(alpha)?, cx.scalar::<T>(beta)?);
        update::<T>(cx, Op::Transpose, [fill, op, n, k], [alpha / 2.0, beta], [(a, lda), (a, lda), (c, ldc)])?
    }
    ["cherk": C32, "zherk": C]
    (fill: Int, op: Int, n: Int, k: Int, alpha: usize, a: usize, lda: Int, beta: usize, c: usize, ldc: Int) {
        let (alpha, beta) = (cx.scalar::<Real<T>>(alpha)?, cx.scalar::<Real<T>>(beta)?);
        update::<T>(cx, Op::Adjoint, [fill, op, n, k], [alpha / 2.0, beta], [(a, lda), (a, lda), (c, ldc)])?
    }
    [all "syr2k"]
    (fill: Int, op: Int, n: Int, k: Int, alpha: usize, a: usize, lda: Int, b: usize, ldb: Int, beta: usize, c: usize, ldc: Int) {
        let (alpha, beta) = (cx.scalar::<T>(alpha)?, cx.scalar::<T>(beta)?);
        update::<T>(cx, Op::Transpose, [fill, op, n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)])?
    }
    ["cher2k": C32, "zher2k": C]
    (fill: Int, op: Int, n: Int, k: Int, alpha: usize, a: usize, lda: Int, b: usize, ldb: Int, beta: usize, c: usize, ldc: Int) {
        let (alpha, beta) = (cx.scalar::<T>(alpha)?, cx.scalar::<Real<T>>(beta)?);
        update::<T>(cx, Op::Adjoint, [fill, op, n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)])?
    }
    [all "trmm"]
    (side: Int, fill: Int, op: Int, diagonal: Int, m: Int, n: Int, alpha: usize, a: usize, lda: Int, b: usize, ldb: Int, c: usize, ldc: Int) {
        let (lower, op, unit, alpha) = (is_lower(fill)?, Op::new(op)?, is_unit(diagonal)?, cx.scalar::<T>(alpha)?);
        let ((left, a, b), c) = (beside::<T>(cx, [side, fill, m, n], (a, lda), (b, ldb))?, cx.matrix::<T>(c, (m, n), ldc)?);
        move || c.update(alpha, &on_side(left, op.of(a.load().triangular(lower, unit)), b.load()), ZERO)
    }
    [all "trsm"]
    (side: Int, fill: Int, op: Int, diagonal: Int, m: Int, n: Int, alpha: usize, a: usize, lda: Int => a stride_a, b: usize, ldb: Int => b stride_b) {
        let (lower, op, unit, alpha) = (is_lower(fill)?, Op::new(op)?, is_unit(diagonal)?, cx.scalar::<T>(alpha)?);
        let (left, a, b) = beside::<T>(cx, [side, fill, m, n], (a, lda), (b, ldb))?;
        move || {
            let (a, lower) = (op.of(a.load().triangular(lower, unit)), lower == (op == Op::None));
            b.update(alpha, &if left { a.solve(lower, b.load()) } else { a.t().solve(!lower, b.load().t()).t() }, ZERO)
        }
    }
    [all "dgmm"]
    (side: Int, m: Int, n: Int, a: usize, lda: Int => a stride_a, x: usize, incx: Int => x stride_x, c: usize, ldc: Int => c stride_c) {
        let left = is_left(side)?;
        let (a, c) = (cx.matrix::<T>(a, (m, n), lda)?, cx.matrix::<T>(c, (m, n), ldc)?);
        let x = cx.vector::<T>(x, if left { m } else { n }, incx)?;
        move || {
            let (a, x) = (a.load(), x.load());
            c.store(&Dense::new(a.rows, a.cols, |i, j| a[(i, j)] * x.values[if left { i } else { j }]))
        }
    }
    [all "geam"]
    (op_a: Int, op_b: Int, m: Int, n: Int, alpha: usize, a: usize, lda: Int => a stride_a, beta: usize, b: usize, ldb: Int => b stride_b, c: usize, ldc: Int => c stride_c) {
        let (alpha, beta) = (cx.scalar::<T>(alpha)?, cx.scalar::<T>(beta)?);
        let (op_a, op_b, c) = (Op::new(op_a)?, Op::new(op_b)?, cx.matrix::<T>(c, (m, n), ldc)?);
        let (a, b) = (cx.matrix::<T>(a, op_a.stored(m, n), lda)?, cx.matrix::<T>(b, op_b.stored(m, n), ldb)?);
        move || {
            let first = op_a.of(a.load()).scaled(alpha);
            c.store(&if beta == ZERO { first } else { first.plus(&op_b.of(b.load()).scaled(beta)) })
        }
    }
}
