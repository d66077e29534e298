//! Numbers at the ends of the range, and NaN: in norms, and in the LU factorization.

use super::prelude::*;
use mathmux::linalg::{self, Norm};
use mathmux::{Batch, DeviceKind, Matrix, Query, Route, Routine, Vector, lapack};

/// The exponents of the smallest subnormal number, the smallest normal one, and the largest.
pub(super) fn exponents<T: Field>() -> [i32; 3] {
    if T::EPSILON > 1e-10 { [-149, -126, 127] } else { [-1074, -1022, 1023] }
}

/// `x·2^exponent`, also where that power is no `f64`.
pub(super) fn shifted(x: c64, exponent: i32) -> c64 {
    let third = exponent / 3;
    x * 2_f64.powi(third) * 2_f64.powi(third) * 2_f64.powi(exponent - 2 * third)
}

/// Each exponent at which some way to a norm changes, or fails.
fn scales<T: Field>() -> Vec<i32> {
    let [least, normal, most] = exponents::<T>();
    let mut all = vec![least, least + 5, normal - 3, normal, normal + 9, normal / 2 - 2, least / 2];
    all.extend([most / 2 - 3, most / 2 + 1, most - 16]);
    all.extend([-402, 398].into_iter().filter(|_| most > 398));
    all
}

/// Small integers, which stay exact when they are made subnormal.
fn integers<T: Field>(rows: usize, cols: usize) -> Grid {
    let part = |at: usize| (at % 7) as f64 - 2.0;
    Grid::from_fn(rows, cols, |i, j| c64::new(part(i + 3 * j), part(2 * i + j + 1))).rounded::<T>()
}

/// Checks a norm of numbers that were multiplied by `2^exponent`. It may be off by `roundings`, and
/// by half a step of the subnormal numbers.
fn check_norm<T: Field>(
    what: &str,
    got: T::Real,
    want: f64,
    exponent: i32,
    roundings: f64,
) -> Outcome {
    let got = shifted(got.widen(), -exponent).re;
    let bound =
        roundings * T::EPSILON * want + 0.51 * shifted(ONE, exponents::<T>()[0] - exponent).re;
    require!((got - want).abs() <= bound, "{what} is {got}, not {want}, times 2^{exponent}");
    Ok(())
}

pub fn extreme_nrm2<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, [least, _, most]) = (t.q, exponents::<T>());
    let mut all: Vec<(Grid, i32)> = Vec::new();
    for (n, exponent) in cross([1, 2, 70], scales::<T>()) {
        all.push((integers::<T>(n, 1), exponent));
    }
    // So few numbers that the norm of any block of them rounds badly.
    all.push((Grid::from_fn(300_000, 1, |i, _| f64::from(i % 8192 == 0).into()), least));
    // The sum of the parts overflows, and the norm does not.
    all.push((Grid::column(&[c64::new(1.0, 1.0), ONE]).rounded::<T>(), most));
    // The small elements vanish beside the large one.
    all.push((Grid::column(&[shifted(ONE, least), ONE, shifted(ONE, -most / 2)]), most / 2));
    for (x, exponent) in all {
        let given = Vector::from_fn(q, x.rows, |i| T::narrow(shifted(x.values[i], exponent)))?;
        let mut result = Vector::zeros(q, 1)?;
        blas::nrm2_into(q, &given, &mut result)?;
        for got in [blas::nrm2(q, &given)?, result.to_vec()?[0]] {
            let roundings = 4.0 + (x.rows as f64).sqrt();
            check_norm::<T>(&format!("nrm2 of {}", x.rows), got, x.norm(), exponent, roundings)?;
        }
    }
    let zero = blas::nrm2(q, &[T::zero(); 3])?;
    require!(zero.widen() == ZERO, "the norm of zeros is {zero}");
    let infinite = blas::nrm2(q, &values::<T, 3>([1.0, f64::INFINITY, 0.0]))?;
    require!(infinite.widen().re == f64::INFINITY, "the norm with an infinity is {infinite}");
    Ok(())
}

pub fn extreme_norms<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, a) = (t.q, integers::<T>(40, 9));
    let upload =
        |exponent| Matrix::from_fn(q, 40, 9, |i, j| T::narrow(shifted(a[(i, j)], exponent)));
    let largest_sum = |a: &Grid| {
        let sums = a.values.chunks(a.rows).map(|column| column.iter().map(|x| x.norm()).sum());
        sums.fold(0.0, f64::max)
    };
    let singular = linalg::svdvals(q, &upload(0)?)?.to_vec()?;
    let known = [
        (Norm::Frobenius, a.norm(), 2.0),
        (Norm::One, largest_sum(&a), 8.0),
        (Norm::Infinity, largest_sum(&a.t()), 8.0),
        (Norm::Max, largest_sum(&Grid::column(&a.values).t()), 2.0),
        (Norm::Two, singular[0].widen().re, 50.0),
        (Norm::Nuclear, singular.iter().map(|value| value.widen().re).sum(), 50.0),
    ];
    for ((norm, want, roundings), exponent) in cross(known, scales::<T>()) {
        let got = linalg::norm(q, norm, &upload(exponent)?)?;
        check_norm::<T>(&format!("{norm:?}"), got, want, exponent, roundings)?;
    }
    for norm in [Norm::Frobenius, Norm::One, Norm::Infinity, Norm::Max] {
        for extreme in [0.0, f64::INFINITY] {
            let got = linalg::norm(q, norm, &values::<T, 2>([0.0, extreme]))?;
            require!(got.widen().re == extreme, "{norm:?} of 0 and {extreme} is {got}");
        }
    }
    Ok(())
}

/// Whether one of mathmux's CPU kernels runs a routine at this order.
fn has_cpu_kernel<T: Field>(t: &Trial<'_>, routine: Routine, order: usize) -> Outcome<bool> {
    let route = t.q.route(Query::new(routine, T::TYPE).size(order))?.route;
    Ok(route == Route::Kernel && t.q.device().kind == DeviceKind::Cpu)
}

/// A NaN anywhere stays in the factors. mathmux's kernels take it to the diagonal, past zeros too.
pub fn nan_in_lu<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    for (n, diagonal) in cross([2, 3, 7, 34], [1.0, 0.0]) {
        let is_ours = has_cpu_kernel::<T>(t, Routine::Getrf, n)?;
        let step = if n > 7 && !is_ours { 101 } else { 1 };
        let places: Vec<usize> = (0..n * n).step_by(step).collect();
        let element = |place: usize, i: usize, j: usize| match i + j * n == place {
            true => T::narrow(f64::NAN.into()),
            false => T::narrow(if i == j { diagonal.into() } else { ZERO }),
        };
        // Each place many times, so that small batches fill their vectors.
        let count = places.len().max(40);
        let mut batch =
            Batch::from_fn(q, count, n, n, |k, i, j| element(places[k % places.len()], i, j))?;
        lapack::getrf_batch(q, &mut batch)?;
        let mut all = batch.to_vec()?;
        for &place in &places {
            let mut a = Matrix::from_fn(q, n, n, |i, j| element(place, i, j))?;
            match kind(lapack::getrf(q, &mut a)) {
                None | Some(ErrorKind::Singular { .. }) => all.extend(a.to_vec()?),
                Some(ErrorKind::NotFinite { .. }) => {}
                Some(other) => return Err(Stop::Failed(format!("getrf gave {other:?}"))),
            }
        }
        for (k, factors) in all.chunks(n * n).enumerate() {
            let mut seen = factors.iter().step_by(if is_ours { n + 1 } else { 1 });
            require!(
                seen.any(|value| value.widen().is_nan()),
                "factorization {k} of order {n}, with {diagonal} on the diagonal, lost its NaN"
            );
        }
    }
    extreme_pivots::<T>(t)
}

/// mathmux's kernels solve with pivots that have no reciprocal. The vendors differ here.
fn extreme_pivots<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, [_, normal, most]) = (t.q, exponents::<T>());
    for (n, exponent) in cross([2, 9, 40, 140], [normal - 9, most - 3]) {
        if !has_cpu_kernel::<T>(t, Routine::Getrs, n)? {
            continue;
        }
        t.context = format!("\n  in order {n} times 2^{exponent}");
        // Blocks [[2, 1], [4, 4]], whose elimination is exact.
        let unit = T::narrow(c64::new(1.0, 1.0)).widen();
        let a = Grid::from_fn(n, n, |i, j| match i / 2 == j / 2 {
            true => unit * [[2.0, 1.0], [4.0, 4.0]][i % 2][j % 2],
            false => ZERO,
        });
        let x = Grid::from_fn(n, 1, |i, _| (if i % 2 == 0 { 1.0 } else { -0.5 }).into());
        let batch_of = |grid: &Grid| {
            Batch::from_fn(q, 19, n, grid.cols, |_, i, j| {
                T::narrow(shifted(grid[(i, j)], exponent))
            })
        };
        let (mut factors, mut sides) = (batch_of(&a)?, batch_of(&a.times(&x))?);
        let pivots = lapack::getrf_batch(q, &mut factors)?;
        lapack::getrs_batch(q, &factors, &pivots, &mut sides)?.check()?;
        for solution in sides.to_vec()?.chunks(n) {
            let solution = Grid::from_fn(n, 1, |i, _| solution[i].widen());
            Expected::within(x.clone(), 4.0).check::<T>(&solution)?;
        }
    }
    Ok(())
}
