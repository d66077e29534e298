//! BLAS level 3.

use super::prelude::*;

pub fn gemm<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let attempt = |t: &mut Trial<'_>, alpha, a: &Grid, b: &Grid, beta, c: &Grid, want: Expected| {
        let (m, n, k) = (c.rows, c.cols, a.cols);
        let [a, b] = [a, b].map(|grid| input::<T>(&grid.poisoned_if(alpha == ZERO)));
        t.sweep(
            format!("{m}×{n}×{k}, alpha = {alpha}, beta = {beta}"),
            m * n * k,
            [a, b, output::<T>(&c.poisoned_if(beta == ZERO))],
            |q, [a, b, c]| {
                blas::gemm(q, T::narrow(alpha), a.mat(), b.mat(), T::narrow(beta), c.mat_mut())
            },
            |(), [.., c]| want.check::<T>(c),
        )
    };
    for [m, n, k] in t.products() {
        for (alpha, beta) in t.factors::<T>(m * n * k) {
            let (a, b, c) = (t.random::<T>(m, k), t.random::<T>(k, n), t.random::<T>(m, n));
            attempt(t, alpha, &a, &b, beta, &c, product(alpha, &a, &b, beta, &c))?;
        }
    }

    let exactly = |rows: &[[f64; 2]]| Expected::exactly(Grid::of(rows));
    let (a, b) = (Grid::of(&[[1.0, 2.0], [3.0, 4.0]]), Grid::of(&[[5.0, 6.0], [7.0, 8.0]]));
    attempt(t, ONE, &a, &b, ZERO, &a, exactly(&[[19.0, 22.0], [43.0, 50.0]]))?;
    let empty = Grid::full(2, 0, ZERO);
    attempt(t, ONE, &empty, &empty.t(), 2.0.into(), &a, exactly(&[[2.0, 4.0], [6.0, 8.0]]))?;

    // TF32 would round 1 + 2⁻¹² to 1.
    let diagonal =
        |value: f64| Grid::from_fn(256, 256, |i, j| if i == j { value.into() } else { ZERO });
    let (fine, identity) = (diagonal(1.000244140625), diagonal(1.0));
    attempt(t, ONE, &fine, &identity, ZERO, &identity, Expected::exactly(fine.clone()))
}

pub fn trsm<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for [m, n] in t.shapes() {
        for (side, (uplo, diag)) in
            SIDES.into_iter().flat_map(|side| triangles().map(move |kind| (side, kind)))
        {
            let order = if side == Side::Left { m } else { n };
            let (a, b) = (t.random::<T>(order, order).dominant::<T>(), t.random::<T>(m, n));
            for &alpha in &[t.scalar::<T>(), ZERO][..if m * n < 100 { 2 } else { 1 }] {
                let (triangle, scaled) =
                    (a.triangle(uplo, diag), combination(alpha, &b, ZERO, &b).grid);
                let unread = alpha == ZERO;
                t.sweep(
                    format!("{m}×{n}, {side:?}, {uplo:?}, {diag:?}, alpha = {alpha}"),
                    m * n * order,
                    [
                        input::<T>(&a.stored_triangle(uplo, diag).poisoned_if(unread)),
                        output::<T>(&b.poisoned_if(unread)),
                    ],
                    |q, [a, b]| {
                        blas::trsm(q, side, uplo, diag, T::narrow(alpha), a.mat(), b.mat_mut())
                    },
                    |(), [_, x]| match side {
                        Side::Left => check_solution::<T>(&triangle, x, &scaled),
                        Side::Right => check_solution::<T>(&triangle.t(), &x.t(), &scaled.t()),
                    },
                )?;
            }
        }
    }
    Ok(())
}
