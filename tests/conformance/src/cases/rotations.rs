//! Plane rotations.

use super::prelude::*;
use mathmux::{Queue, Real, VecMut};

/// Checks `(x, y) = h·(x, y)`.
fn turns<T: Field>(
    t: &mut Trial<'_>,
    h: [[c64; 2]; 2],
    call: impl Fn(&Queue, VecMut<'_, T>, VecMut<'_, T>) -> mathmux::Result<()>,
) -> Outcome {
    for n in t.lengths() {
        let (x, y) = (t.random::<T>(n, 1), t.random::<T>(n, 1));
        let want = times(&x.beside(&y), &Grid::of(&h).t());
        t.sweep(
            format!("n = {n}, h = {h:?}"),
            n,
            [output::<T>(&x), output::<T>(&y)],
            |q, [x, y]| call(q, x.vec_mut(), y.vec_mut()),
            |(), [x, y]| want.check::<T>(&x.beside(y)),
        )?;
    }
    Ok(())
}

pub fn rot<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (c, s) = (t.scalar::<T::Real>(), t.scalar::<T>());
    turns::<T>(t, [[c, s], [-s.conj(), c]], |q, x, y| {
        blas::rot(q, x, y, Number::narrow(c), T::narrow(s))
    })
}

pub fn rot_real<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (c, s) = (t.scalar::<T::Real>(), t.scalar::<T::Real>());
    turns::<T>(t, [[c, s], [-s, c]], |q, x, y| {
        blas::rot_real(q, x, y, Number::narrow(c), Number::narrow(s))
    })
}

pub fn rotm<R: Real + Number>(t: &mut Trial<'_>) -> Outcome {
    let ([a, b, c, d], nan) = ([0.5, -1.25, 3.0, 0.75], f64::NAN);
    let all = [
        ([-1.0, a, b, c, d], [[a, c], [b, d]]),
        ([0.0, nan, b, c, nan], [[1.0, c], [b, 1.0]]),
        ([1.0, a, nan, nan, d], [[a, 1.0], [-1.0, d]]),
        ([-2.0, nan, nan, nan, nan], [[1.0, 0.0], [0.0, 1.0]]),
    ];
    for (param, h) in all {
        turns::<R>(t, h.map(|row| row.map(c64::from)), |q, x, y| {
            blas::rotm(q, x, y, values(param))
        })?;
    }
    let outcome = kind(blas::rotm::<R>(t.q, &mut [R::one()], &mut [R::one()], values([2.0; 5])));
    require!(outcome == Some(ErrorKind::InvalidArgument), "a wrong flag gives {outcome:?}");
    Ok(())
}

pub fn rotg<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let extreme = 2_f64.powi(if T::EPSILON > 1e-10 { 100 } else { 900 });
    let scales = [1.0, 1.0, 1.0, 1e-10, extreme, 1.0 / extreme];
    for (a_scale, b_scale) in cross(scales, scales) {
        let (a, b) = (
            t.random::<T>(1, 1).scaled(a_scale.into()),
            t.random::<T>(1, 1).scaled(b_scale.into()),
        );
        let (a, b) = (a.rounded::<T>().values[0], b.rounded::<T>().values[0]);
        let (leader, norm) = (
            if T::TYPE.is_complex() || a.norm() > b.norm() { a } else { b },
            a.norm().hypot(b.norm()),
        );
        let phase = leader.unscale(leader.norm());
        let want =
            [(a * phase.conj()).unscale(norm), (phase * b.conj()).unscale(norm), phase * norm];
        let givens = blas::rotg(t.q, T::narrow(a), T::narrow(b))?;
        for (got, want) in
            [givens.c.widen(), givens.s.widen(), givens.r.widen()].into_iter().zip(want)
        {
            // Each is right relative to its own size, down to where the type underflows.
            let bound = 8.0 * T::EPSILON * want.norm().max(1.0 / extreme / 1e6);
            require!(
                (got - want).norm() <= bound,
                "rotg({a:e}, {b:e}) gives {got:e} in place of {want:e}"
            );
        }
    }
    let (zero, one, x) = (T::zero(), T::one(), T::narrow(c64::new(-3.0, 4.0)));
    for (a, b, want) in
        [(zero, zero, [one, zero, zero]), (x, zero, [one, zero, x]), (zero, x, [zero, one, x])]
    {
        let givens = blas::rotg(t.q, a, b)?;
        require!(
            [T::from_real(givens.c), givens.s, givens.r] == want,
            "rotg({a}, {b}) gives {givens:?}"
        );
    }
    Ok(())
}

/// By what defines it: `H·(x1, y1) = (x1', 0)`, and `Hᵀ·D'·H = D`.
pub fn rotmg<R: Real + Number>(t: &mut Trial<'_>) -> Outcome {
    let weights = [1.0, 0.3, 7.0, 1e-9, 4e9];
    for ((d1, d2), (x1, y1)) in
        cross(cross(weights, weights), [(1.2, -0.2), (0.1, 3.0), (0.0, 2.0), (-2.0, 0.0)])
    {
        let [d1, d2, x1, y1] = values::<R, 4>([d1, d2, x1, y1]);
        let made = blas::rotmg(t.q, d1, d2, x1, y1)?;
        t.context = format!("\n  for {:?}, which give {made:?}", [d1, d2, x1, y1]);
        let [_, h11, h21, h12, h22] = made.param.map(R::widen);
        let h = Grid::of(&[[h11, h12], [h21, h22]]);
        let root = |d: [R; 2], power: f64| {
            Grid::from_fn(2, 2, |i, j| if i == j { d[i].widen().powf(power) } else { ZERO })
        };
        let rotation =
            times(&times(&root([made.d1, made.d2], 0.5), &h).grid, &root([d1, d2], -0.5)).grid;
        Expected::within(Grid::of(&[[1.0, 0.0], [0.0, 1.0]]), 40.0)
            .check::<R>(&times(&rotation.t(), &rotation).grid)?;
        for (row, want) in [([h11, h12], made.x1.widen()), ([h21, h22], ZERO)] {
            times(&Grid::of(&[row]), &Grid::column(&[x1.widen(), y1.widen()]))
                .check::<R>(&Grid::column(&[want]))?;
        }
    }
    let outcome = kind(blas::rotmg(t.q, R::infinity(), R::one(), R::one(), R::one()));
    require!(outcome == Some(ErrorKind::InvalidArgument), "an infinite weight gives {outcome:?}");
    Ok(())
}
