//! BLAS level 2.

use super::prelude::*;

pub fn gemv<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for [m, n] in t.shapes() {
        for (alpha, beta) in t.factors::<T>(m * n) {
            let (a, x, y) = (t.random::<T>(m, n), t.random::<T>(n, 1), t.random::<T>(m, 1));
            let want = product(alpha, &a, &x, beta, &y);
            let [a, x] = [a, x].map(|grid| input::<T>(&grid.poisoned_if(alpha == ZERO)));
            t.sweep(
                format!("{m}×{n}, alpha = {alpha}, beta = {beta}"),
                m * n,
                [a, x, output::<T>(&y.poisoned_if(beta == ZERO))],
                |q, [a, x, y]| {
                    blas::gemv(q, T::narrow(alpha), a.mat(), x.vec(), T::narrow(beta), y.vec_mut())
                },
                |(), [.., y]| want.check::<T>(y),
            )?;
        }
    }
    Ok(())
}
