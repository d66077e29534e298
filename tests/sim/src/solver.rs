//! rocSOLVER's routines.

use crate::dense::{Dense, ZERO};
use crate::device::rule;
use crate::handle::{INVALID_VALUE, Op, is_lower, routines};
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
        (k + 1..a.rows).for_each(|i| a[(i, k)] /= pivot);
        for j in k + 1..a.cols {
            (k + 1..a.rows).for_each(|i| a[(i, j)] = a[(i, j)] - a[(i, k)] * a[(k, j)]);
        }
    }
    (a, pivots, info)
}

routines! { cx, "rocsolver_";
    [all "potrf"] (fill: Int, n: Int, a: usize, lda: Int, info: usize) {
        let lower = is_lower(fill)?;
        let (a, info) = (cx.matrix::<T>(a, (n, n), lda)?.triangle(lower), cx.vector::<i32>(info, 1, 1)?);
        let turn = if lower { Op::None } else { Op::Adjoint };
        move || {
            let (factor, status) = cholesky(turn.of(a.load()));
            a.store(&turn.of(factor));
            info.store(&Dense::single(status as f64));
        }
    }
    [all "potrs"] (fill: Int, n: Int, nrhs: Int, a: usize, lda: Int, b: usize, ldb: Int) {
        let lower = is_lower(fill)?;
        let (a, b) = (cx.matrix::<T>(a, (n, n), lda)?.triangle(lower), cx.matrix::<T>(b, (n, nrhs), ldb)?);
        move || {
            let factor = if lower { a.load() } else { a.load().h() };
            b.store(&factor.h().solve(false, factor.solve(true, b.load())));
        }
    }
    [all "getrf"] (m: Int, n: Int, a: usize, lda: Int, pivots: usize, info: usize) {
        let (a, pivots, info) = (cx.matrix::<T>(a, (m, n), lda)?, cx.vector::<i32>(pivots, m.min(n), 1)?, cx.vector::<i32>(info, 1, 1)?);
        move || {
            let (factors, chosen, status) = lu(a.load());
            a.store(&factors);
            pivots.store(&chosen);
            info.store(&Dense::single(status as f64));
        }
    }
    [all "getrs"]
    (op: Int, n: Int, nrhs: Int, a: usize, lda: Int, pivots: usize, b: usize, ldb: Int) {
        rule(Op::new(op)? == Op::None, INVALID_VALUE, "a transposed solve, which the simulator lacks")?;
        let (a, pivots, b) = (cx.matrix::<T>(a, (n, n), lda)?, cx.vector::<i32>(pivots, n, 1)?, cx.matrix::<T>(b, (n, nrhs), ldb)?);
        move || {
            let (a, mut x) = (a.load(), b.load());
            pivots.load().values.iter().enumerate().for_each(|(i, row)| x.swap_rows(i, row.re as usize - 1));
            b.store(&a.solve(false, a.triangular(true, true).solve(true, x)));
        }
    }
}
