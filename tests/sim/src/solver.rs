//! rocSOLVER's Cholesky and LU routines.

use crate::array::Element;
use crate::dense::{Dense, ZERO};
use crate::device::Outcome;
use crate::handle::{Context, Op, Work, each, is_lower, routines};
use crate::release::after_races;
use std::ffi::c_int as Int;

/// The Cholesky factor of the lower triangle, and `info`.
fn cholesky(mut a: Dense) -> (Dense, usize) {
    for k in 0..a.rows {
        let pivot = a[(k, k)].re;
        if pivot <= 0.0 {
            return (a, k + 1);
        }
        a[(k, k)] = pivot.sqrt().into();
        (k + 1..a.rows).for_each(|i| a[(i, k)] /= pivot.sqrt());
        for j in k + 1..a.rows {
            (j..a.rows).for_each(|i| a[(i, j)] = a[(i, j)] - a[(i, k)] * a[(j, k)].conj());
        }
    }
    (a, 0)
}

/// The LU factors, the pivots and `info`.
fn lu(mut a: Dense) -> (Dense, Dense, usize) {
    let (mut pivots, mut info) = (Dense::new(a.rows.min(a.cols), 1, |_, _| ZERO), 0);
    for k in 0..pivots.rows {
        let row = (k..a.rows)
            .fold(k, |best, i| if a[(i, k)].l1_norm() > a[(best, k)].l1_norm() { i } else { best });
        pivots.values[k] = (row as f64 + 1.0).into();
        a.swap_rows(k, row);
        let pivot = a[(k, k)];
        if pivot == ZERO {
            info = if info == 0 { k + 1 } else { info };
            continue;
        }
        (k + 1..a.rows).for_each(|i| a[(i, k)] = a[(i, k)].fdiv(pivot));
        for j in k + 1..a.cols {
            (k + 1..a.rows).for_each(|i| a[(i, j)] = a[(i, j)] - a[(i, k)] * a[(k, j)]);
        }
    }
    (a, pivots, info)
}

fn potrf<T: Element>(
    cx: &mut Context<'_>,
    fill: Int,
    n: Int,
    a: usize,
    lda: Int,
    info: usize,
) -> Outcome<Work> {
    let lower = is_lower(fill)?;
    let (a, info) =
        (cx.matrix::<T>(a, (n, n), lda)?.triangle(lower), cx.vector::<i32>(info, 1, 1)?);
    let turn = if lower { Op::None } else { Op::Adjoint };
    Ok(Box::new(move || {
        let (factor, status) = cholesky(turn.of(a.load()));
        a.store(&turn.of(after_races("potrf", factor)));
        info.store(&Dense::single(status as f64));
    }))
}

fn getrf<T: Element>(
    cx: &mut Context<'_>,
    m: Int,
    n: Int,
    a: usize,
    lda: Int,
    pivots: usize,
    info: usize,
) -> Outcome<Work> {
    let (a, pivots, info) = (
        cx.matrix::<T>(a, (m, n), lda)?,
        cx.vector::<i32>(pivots, m.min(n), 1)?,
        cx.vector::<i32>(info, 1, 1)?,
    );
    Ok(Box::new(move || {
        let mut given = a.load();
        if std::env::var_os("MATHMUX_SIM_DROPS_NAN").is_some() {
            given.values.iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = ZERO);
        }
        let (factors, chosen, status) = lu(given);
        a.store(&after_races("getrf", factors));
        pivots.store(&chosen);
        info.store(&Dense::single(status as f64));
    }))
}

fn getrs<T: Element>(
    cx: &mut Context<'_>,
    op: Int,
    n: Int,
    nrhs: Int,
    (a, lda): (usize, Int),
    pivots: usize,
    (b, ldb): (usize, Int),
) -> Outcome<Work> {
    let (a, pivots, b) = (
        cx.matrix::<T>(a, (n, n), lda)?,
        cx.vector::<i32>(pivots, n, 1)?,
        cx.matrix::<T>(b, (n, nrhs), ldb)?,
    );
    let op = Op::new(op)?;
    Ok(Box::new(move || {
        let (a, mut x, rows) = (op.of(a.load()), b.load(), pivots.load().values);
        let swaps = rows.iter().enumerate().map(|(i, row)| (i, row.re as usize - 1));
        if op == Op::None {
            swaps.for_each(|(i, row)| x.swap_rows(i, row));
            x = a.solve(false, a.triangular(true, true).solve(true, x));
        } else {
            x = a.triangular(false, true).solve(false, a.solve(true, x));
            swaps.rev().for_each(|(i, row)| x.swap_rows(i, row));
        }
        b.store(&x);
    }))
}

routines! { cx, "rocsolver_";
    [all "potrf"] (fill: Int, n: Int, a: usize, lda: Int, info: usize) { potrf::<T>(cx, fill, n, a, lda, info)? }
    [all "potrf_strided_batched"] (fill: Int, n: Int, a: usize, lda: Int, a_step: isize, info: usize, count: Int) {
        each(count, |k| potrf::<T>(cx, fill, n, k.of::<T>(a, a_step), lda, k.of::<i32>(info, 1)))?
    }
    [all "potrs"] (fill: Int, n: Int, nrhs: Int, a: usize, lda: Int => a a_step, b: usize, ldb: Int => b b_step) {
        let lower = is_lower(fill)?;
        let (a, b) = (cx.matrix::<T>(a, (n, n), lda)?.triangle(lower), cx.matrix::<T>(b, (n, nrhs), ldb)?);
        move || {
            let factor = if lower { a.load() } else { a.load().h() };
            b.store(&factor.h().solve(false, factor.solve(true, b.load())));
        }
    }
    [all "getrf"] (m: Int, n: Int, a: usize, lda: Int, pivots: usize, info: usize) { getrf::<T>(cx, m, n, a, lda, pivots, info)? }
    [all "getrf_strided_batched"] (m: Int, n: Int, a: usize, lda: Int, a_step: isize, pivots: usize, pivot_step: isize, info: usize, count: Int) {
        each(count, |k| getrf::<T>(cx, m, n, k.of::<T>(a, a_step), lda, k.of::<i32>(pivots, pivot_step), k.of::<i32>(info, 1)))?
    }
    [all "getrs"] (op: Int, n: Int, nrhs: Int, a: usize, lda: Int, pivots: usize, b: usize, ldb: Int) {
        getrs::<T>(cx, op, n, nrhs, (a, lda), pivots, (b, ldb))?
    }
    [all "getrs_strided_batched"]
    (op: Int, n: Int, nrhs: Int, a: usize, lda: Int, a_step: isize, pivots: usize, pivot_step: isize, b: usize, ldb: Int, b_step: isize, count: Int) {
        each(count, |k| getrs::<T>(cx, op, n, nrhs, (k.of::<T>(a, a_step), lda), k.of::<i32>(pivots, pivot_step), (k.of::<T>(b, b_step), ldb)))?
    }
}
