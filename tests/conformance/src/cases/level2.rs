//! Level 2 on general matrices.

use super::prelude::*;
use mathmux::{Matrix, Query, Route, Routine};

/// Each shape, with each pair of factors for its size.
pub fn scaled_shapes<T: Field>(
    t: &mut Trial<'_>,
    shapes: Vec<[usize; 2]>,
) -> Vec<(usize, ([usize; 2], (c64, c64)))> {
    let each = |shape @ [m, n]: [usize; 2]| {
        t.factors::<T>(m * n).into_iter().map(move |factors| (m * n, (shape, factors)))
    };
    shapes.into_iter().flat_map(each).collect()
}

fn products<T: Field>(t: &mut Trial<'_>) -> Problems<([usize; 2], (c64, c64)), 3> {
    let make = |t: &mut Trial<'_>, ([m, n], (alpha, beta)): ([usize; 2], (c64, c64))| {
        let (a, x, y) = (t.leading::<T>(m, n), t.random::<T>(n, 1), t.random::<T>(m, 1));
        let want = product(alpha, &a, &x, beta, &y);
        let [a, x] = [a, x].map(|grid| input::<T>(&grid.poisoned_if(alpha == ZERO)));
        ([a, x, output::<T>(&y.poisoned_if(beta == ZERO))], expect_last::<T, 3>(want))
    };
    Problems { list: scaled_shapes::<T>(t, t.shapes()), make }
}

forms! {
    products::<T>; gemv gemv_batch gemv_group;
    |(_, (alpha, beta)), [a, x, y]| (T::narrow(alpha), m(a), v(x), T::narrow(beta), v_mut(y))
}

/// Every number of rows that vectors can leave over, and more than a strip holds, either way round.
pub fn gemv_heights<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let short = (1..=37).chain([65, 81, 130]).map(|m| [m, 1 + m * 7 % 23]);
    let shapes = short.chain([[3, 1031], [2, 4111], [21, 4099], [4099, 5], [531, 9]]);
    for (index, [m, n]) in shapes.flat_map(|[m, n]| [[m, n], [n, m]]).enumerate() {
        let (a, x, y) = (t.random::<T>(m, n), t.random::<T>(n, 1), t.random::<T>(m, 1));
        let (alpha, beta) = (t.scalar::<T>(), if index % 3 == 1 { t.scalar::<T>() } else { ZERO });
        let want = product(alpha, &a, &x, beta, &y);
        t.sweep(
            format!("{m}×{n}"),
            crate::trial::SMALL + 1,
            [input::<T>(&a), input::<T>(&x), output::<T>(&y.poisoned_if(beta == ZERO))],
            |q, [a, x, y]| {
                blas::gemv(q, T::narrow(alpha), a.mat(), x.vec(), T::narrow(beta), y.vec_mut())
            },
            |(), [.., y]| want.check::<T>(y),
        )?;
    }
    // A term that two vectors share must not be taken a second time, even with a factor of zero.
    for m in (2..=19).filter(|_| !T::TYPE.is_complex()) {
        let term = |i, j| T::narrow(if i == j { f64::INFINITY.into() } else { ONE });
        let (a, mut y) = (Matrix::from_fn(t.q, m, m, term)?, vec![T::zero(); m]);
        blas::gemv(t.q, T::one(), a.t(), &vec![T::one(); m], T::zero(), &mut y)?;
        require!(y.iter().all(|y| y.widen().re == f64::INFINITY), "infinite sums are {y:?}");
    }
    if t.q.route(Query::new(Routine::Gemv, T::TYPE))?.route != Route::Kernel {
        return Ok(());
    }
    let (grid, threads) = (t.random::<T>(1301, 703), t.q.threads());
    let a = Matrix::from_fn(t.q, 1301, 703, |i, j| T::narrow(grid[(i, j)]))?;
    let products = || -> mathmux::Result<_> {
        let (mut y, mut z) = (vec![T::zero(); 1301], vec![T::zero(); 703]);
        blas::gemv(t.q, T::one(), &a, a.t().col(0)?, T::zero(), &mut y)?;
        blas::gemv(t.q, T::one(), a.t(), &y, T::zero(), &mut z).map(|()| (y, z))
    };
    let first = products()?;
    t.q.set_threads(1)?;
    let second = products();
    t.q.set_threads(threads)?;
    require!(second? == first, "a product depends on the number of threads");
    Ok(())
}

fn outer_products<T: Field, const CONJUGATES: bool>(
    t: &mut Trial<'_>,
) -> Problems<([usize; 2], c64), 3> {
    let make = |t: &mut Trial<'_>, ([m, n], alpha): ([usize; 2], c64)| {
        let (x, y, a) = (t.random::<T>(m, 1), t.random::<T>(n, 1), t.random::<T>(m, n));
        let want = product(alpha, &x, &if CONJUGATES { y.h() } else { y.t() }, ONE, &a);
        let [x, y] = [x, y].map(|grid| input::<T>(&grid.poisoned_if(alpha == ZERO)));
        ([x, y, output::<T>(&a)], expect_last::<T, 3>(want))
    };
    let list = cross(t.shapes(), [t.scalar::<T>(), ZERO])
        .into_iter()
        .map(|p @ ([m, n], _)| (m * n, p))
        .collect();
    Problems { list, make }
}

forms! { outer_products::<T, false>; ger; |(_, alpha), [x, y, a]| (T::narrow(alpha), v(x), v(y), m_mut(a)) }
forms! { outer_products::<T, true>; gerc; |(_, alpha), [x, y, a]| (T::narrow(alpha), v(x), v(y), m_mut(a)) }
