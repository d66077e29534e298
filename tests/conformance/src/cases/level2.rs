//! Level 2 on general matrices.

use super::prelude::*;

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
