//! From vectors to one number, returned and left on the device.

use super::prelude::*;
use crate::stored::Stored;
use mathmux::{Queue, VecRef};

/// Checks both forms of a reduction of these vectors.
fn both<T: Number, R: Number>(
    t: &mut Trial<'_>,
    vectors: [&Grid; 2],
    want: Expected,
    call: impl Fn(&Queue, [VecRef<'_, T>; 2], mathmux::VecMut<'_, R>) -> mathmux::Result<R>,
) -> Outcome {
    let result = output::<R>(&Grid::full(1, 1, POISON));
    t.sweep(
        format!("n = {}", vectors[0].rows),
        vectors[0].rows,
        [input::<T>(vectors[0]), input::<T>(vectors[1]), result],
        |q, [x, y, result]: &mut [Stored; 3]| call(q, [x.vec(), y.vec()], result.vec_mut()),
        |returned, [.., written]| {
            want.check::<R>(&Grid::column(&[returned.widen()])).and(want.check::<R>(written))
        },
    )
}

/// The call of both forms, for [`both`].
macro_rules! each_form {
    ($returning:ident $into:ident |$x:ident, $y:pat_param| ($($argument:expr),*) $(.$finish:ident($($with:expr),*))?) => {
        |q, [$x, $y], result| {
            blas::$into(q, $($argument,)* result)?;
            blas::$returning(q, $($argument),*)$(.map(|value| value.$finish($($with),*)))?
        }
    };
}

fn pairs<T: Number>(t: &mut Trial<'_>) -> Vec<[Grid; 2]> {
    t.lengths().into_iter().map(|n| [t.random::<T>(n, 1), t.random::<T>(n, 1)]).collect()
}

fn exactly(value: impl Into<c64> + Copy) -> Expected {
    Expected::exactly(Grid::column(&[value]))
}

/// 3, −4 and 12, to be read backwards.
fn reversed<T: Number>(x: &[T; 3]) -> mathmux::Result<VecRef<'_, T>> {
    VecRef::strided(x, 3, -1)
}
const SAMPLE: [f64; 3] = [3.0, -4.0, 12.0];

fn known_pair<T: Number>() -> [Grid; 2] {
    [c64::new(1.0, 2.0), c64::new(3.0, 4.0)].map(|value| Grid::column(&[value]).rounded::<T>())
}

pub fn dot<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let sum = blas::dot(t.q, reversed(&values::<T, 3>(SAMPLE))?, &values([1.0, 10.0, 100.0]))?;
    require!(sum.widen() == 272.0.into(), "a reversed view gives {sum}");
    let known = exactly(if T::TYPE.is_complex() { c64::new(-5.0, 10.0) } else { 3.0.into() });
    both::<T, T>(t, known_pair::<T>().each_ref(), known, each_form!(dot dot_into |x, y| (x, y)))?;
    pairs::<T>(t).iter().try_for_each(|[x, y]| {
        both::<T, T>(t, [x, y], times(&x.t(), y), each_form!(dot dot_into |x, y| (x, y)))
    })
}

pub fn dotc<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let known = exactly(if T::TYPE.is_complex() { c64::new(11.0, -2.0) } else { 3.0.into() });
    both::<T, T>(t, known_pair::<T>().each_ref(), known, each_form!(dotc dotc_into |x, y| (x, y)))?;
    pairs::<T>(t).iter().try_for_each(|[x, y]| {
        both::<T, T>(t, [x, y], times(&x.h(), y), each_form!(dotc dotc_into |x, y| (x, y)))
    })
}

/// Held to the bound of `f64`, which a sum in `f32` misses by far.
pub fn dsdot<T: Number>(t: &mut Trial<'_>) -> Outcome {
    pairs::<T>(t).iter().try_for_each(|[x, y]| {
        both::<f32, f64>(t, [x, y], times(&x.t(), y), each_form!(dsdot dsdot_into |x, y| (x, y)))
    })
}

/// Held to one rounding of the result.
pub fn sdsdot<T: Number>(t: &mut Trial<'_>) -> Outcome {
    for [x, y] in pairs::<T>(t) {
        let sum = times(&x.t(), &y).grid.values[0] + 0.25;
        let want = Expected::within(Grid::column(&[sum]), 0.51 * sum.norm());
        both::<f32, f32>(t, [&x, &y], want, each_form!(sdsdot sdsdot_into |x, y| (0.25, x, y)))?;
    }
    Ok(())
}

pub fn asum<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let sum = blas::asum(t.q, reversed(&values::<T, 3>(SAMPLE))?)?;
    require!(sum.widen() == 19.0.into(), "a reversed view gives {sum}");
    for [x, y] in pairs::<T>(t) {
        let want =
            times(&x.map(|_, _, value| value.l1_norm().into()).t(), &Grid::full(x.rows, 1, ONE));
        both::<T, T::Real>(t, [&x, &y], want, each_form!(asum asum_into |x, _| (x)))?;
    }
    Ok(())
}

pub fn nrm2<T: Field>(t: &mut Trial<'_>) -> Outcome {
    // The squares of the last two overflow and underflow.
    let extreme = if T::EPSILON > 1e-10 { 100 } else { 900 };
    for (n, exponent) in
        t.lengths().into_iter().map(|n| (n, 0)).chain([(9, extreme), (70, -extreme)])
    {
        let (x, scale) = (t.random::<T>(n, 1), 2_f64.powi(exponent));
        let norm = times(&x.h(), &x).grid.values[0].re.sqrt() * scale;
        let want = Expected::within(Grid::column(&[norm]), (4.0 + (n as f64).sqrt()) * norm);
        both::<T, T::Real>(
            t,
            [&x.scaled(scale.into()), &x],
            want,
            each_form!(nrm2 nrm2_into |x, _| (x)),
        )?;
    }
    let norm = blas::nrm2(t.q, reversed(&values::<T, 3>(SAMPLE))?)?;
    Expected::within(Grid::column(&[13.0]), 26.0).check::<T>(&Grid::column(&[norm.widen()]))?;
    let with_nan = blas::nrm2(t.q, &values::<T, 3>([0.0, f64::NAN, 1.0]))?;
    require!(with_nan.widen().is_nan(), "the norm with a NaN is {with_nan}");
    Ok(())
}

/// Vectors with ties and with NaN, and where the first one with the largest `sign`·magnitude is.
fn positions<T: Field>(t: &mut Trial<'_>, sign: f64) -> Vec<(Grid, Expected)> {
    let mut all = vec![
        Grid::column(&[1.0, -7.0, 7.0, -1.0]),
        Grid::column(&[c64::new(3.0, 3.0), 5.0.into()]).rounded::<T>(),
    ];
    all.push(Grid::column(&[1.0, f64::INFINITY, f64::NAN, 0.0, f64::NAN]));
    for n in t.lengths() {
        // Eighths add up exactly, and tie often.
        let x = t
            .random::<T>(n, 1)
            .map(|_, _, v| c64::new((v.re * 8.0).round(), (v.im * 8.0).round()) / 8.0);
        all.push(x.map(|i, _, value| if i == n / 3 || i == n - 1 { POISON } else { value }));
        all.extend([
            x.map(|i, _, value| if i == n - 1 { (1.5 + 1.5 * sign).into() } else { value + 1.25 }),
            x,
        ]);
    }
    let first = |x: &Grid| {
        let best = x.values.iter().map(|value| sign * value.l1_norm()).fold(f64::MIN, f64::max);
        let nan = x.values.iter().position(|value| value.is_nan());
        nan.or(x.values.iter().position(|value| sign * value.l1_norm() == best))
    };
    all.into_iter()
        .map(|x| (exactly(first(&x).map_or(-1.0, |index| index as f64)), x))
        .map(|(want, x)| (x, want))
        .collect()
}

pub fn iamax<T: Field>(t: &mut Trial<'_>) -> Outcome {
    require!(
        blas::iamax(t.q, reversed(&values::<T, 3>(SAMPLE))?)? == Some(0),
        "a reversed view goes wrong"
    );
    for (x, want) in positions::<T>(t, 1.0) {
        both::<T, i64>(
            t,
            [&x, &x],
            want,
            each_form!(iamax iamax_into |x, _| (x).map_or(-1, |i| i as i64)),
        )?;
    }
    Ok(())
}

pub fn iamin<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (x, want) in positions::<T>(t, -1.0) {
        both::<T, i64>(
            t,
            [&x, &x],
            want,
            each_form!(iamin iamin_into |x, _| (x).map_or(-1, |i| i as i64)),
        )?;
    }
    Ok(())
}
