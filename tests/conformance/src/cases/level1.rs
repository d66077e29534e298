//! BLAS level 1.

use super::prelude::*;
use mathmux::{VecRef, Vector};

fn scalar_grid<T: Number>(value: T) -> Grid {
    Grid::column(&[value.widen()])
}

fn inner_product<T: Field>(t: &mut Trial<'_>, conjugates: bool) -> Outcome {
    let mut pairs: Vec<_> =
        t.lengths().into_iter().map(|n| (t.random::<T>(n, 1), t.random::<T>(n, 1))).collect();
    pairs.push((
        Grid::column(&[c64::new(1.0, 2.0)]).rounded::<T>(),
        Grid::column(&[c64::new(3.0, 4.0)]).rounded::<T>(),
    ));
    for (x, y) in pairs {
        let want = times(&if conjugates { x.h() } else { x.t() }, &y);
        t.sweep(
            format!("n = {}", x.rows),
            x.rows,
            [input::<T>(&x), input::<T>(&y)],
            |q, [x, y]| {
                if conjugates {
                    blas::dotc::<T>(q, x.vec(), y.vec())
                } else {
                    blas::dot(q, x.vec(), y.vec())
                }
            },
            |sum, _| want.check::<T>(&scalar_grid(sum)),
        )?;
    }
    if T::TYPE.is_complex() {
        let [x, y] = [c64::new(1.0, 2.0), c64::new(3.0, 4.0)].map(|value| [T::narrow(value)]);
        let got = [blas::dotc(t.q, &x, &y)?, blas::dot(t.q, &x, &y)?].map(T::widen);
        require!(got == [c64::new(11.0, -2.0), c64::new(-5.0, 10.0)], "dotc and dot are {got:?}");
    }
    Ok(())
}

fn values<T: Number, const N: usize>(values: [f64; N]) -> [T; N] {
    values.map(|value| T::narrow(value.into()))
}

pub fn dot<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let x = values::<T, 3>([3.0, -4.0, 12.0]);
    let reversed = blas::dot(t.q, VecRef::strided(&x, 3, -1)?, &values([1.0, 10.0, 100.0]))?;
    require!(reversed.widen() == 272.0.into(), "a reversed view gives {reversed}");
    inner_product::<T>(t, false)
}

pub fn dotc<T: Field>(t: &mut Trial<'_>) -> Outcome {
    inner_product::<T>(t, true)
}

pub fn nrm2<T: Field>(t: &mut Trial<'_>) -> Outcome {
    // The squares of the outer two overflow and underflow.
    let extreme = if T::EPSILON > 1e-10 { 100 } else { 900 };
    for (n, exponent) in
        t.lengths().into_iter().map(|n| (n, 0)).chain([(9, extreme), (70, -extreme)])
    {
        let (x, scale) = (t.random::<T>(n, 1), 2_f64.powi(exponent));
        let norm = times(&x.h(), &x).grid.values[0].re.sqrt();
        let want = Expected::within(
            Grid::column(&[norm * scale]),
            (4.0 + (n as f64).sqrt()) * norm * scale,
        );
        t.sweep(
            format!("n = {n}, scaled by 2^{exponent}"),
            n,
            [input::<T>(&x.map(|_, _, value| value * scale))],
            |q, [x]| blas::nrm2::<T>(q, x.vec()),
            |norm, _| want.check::<T>(&scalar_grid(norm)),
        )?;
    }
    let x = values::<T, 3>([3.0, -4.0, 12.0]);
    let reversed = blas::nrm2(t.q, VecRef::strided(&x, 3, -1)?)?;
    Expected::within(Grid::column(&[13.0]), 26.0).check::<T>(&scalar_grid(reversed))?;
    let with_nan = blas::nrm2(t.q, &values::<T, 3>([0.0, f64::NAN, 1.0]))?;
    require!(with_nan.widen().is_nan(), "the norm with a NaN is {with_nan}");
    Ok(())
}

pub fn axpy<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for n in t.lengths() {
        for alpha in [t.scalar::<T>(), ZERO] {
            let (x, y) = (t.random::<T>(n, 1), t.random::<T>(n, 1));
            let want = combination(alpha, &x, ONE, &y);
            t.sweep(
                format!("n = {n}, alpha = {alpha}"),
                n,
                [input::<T>(&x.poisoned_if(alpha == ZERO)), output::<T>(&y)],
                |q, [x, y]| blas::axpy(q, T::narrow(alpha), x.vec(), y.vec_mut()),
                |(), [_, y]| want.check::<T>(y),
            )?;
        }
    }
    Ok(())
}

pub fn scal<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let mut problems = Vec::new();
    for n in t.lengths() {
        let (alpha, x) = (t.scalar::<T>(), t.random::<T>(n, 1));
        problems.push((alpha, combination(alpha, &x, ZERO, &x), x));
    }
    let (nan, special) = (f64::NAN, Grid::column(&[f64::NAN, f64::INFINITY, 1.0]));
    problems.push((ZERO, Expected::exactly(Grid::column(&[nan, nan, 0.0])), special.clone()));
    problems.push((nan.into(), Expected::exactly(Grid::column(&[nan; 3])), special));
    for (alpha, want, x) in problems {
        t.sweep(
            format!("n = {}, alpha = {alpha}", x.rows),
            x.rows,
            [output::<T>(&x)],
            |q, [x]| blas::scal(q, T::narrow(alpha), x.vec_mut()),
            |(), [x]| want.check::<T>(x),
        )?;
    }
    Ok(())
}

/// Increments and lengths that a 32-bit integer cannot hold.
pub fn past_32_bits<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let ([two, three], far) = (values::<T, 2>([2.0, 3.0]), 1 << 32);
    let sum = blas::dot(t.q, VecRef::strided(&[two], 1, far)?, VecRef::strided(&[three], 1, far)?)?;
    require!(sum == two * three, "an increment of 2³² gives {sum}");
    if t.effort == Effort::Full {
        let n = (1 << 31) + 1;
        let mut x = match Vector::full(t.q, n, two) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                return Err(Stop::Skipped(error.to_string()));
            }
            other => other?,
        };
        blas::scal(t.q, three, &mut x)?;
        for start in (0..n).step_by(1 << 26) {
            let part =
                Vector::from_view(t.q, x.slice(start..n.min(start + (1 << 26)))?)?.to_vec()?;
            require!(
                part.iter().all(|&value| value == sum),
                "elements from {start} on are not all scaled"
            );
        }
        let ends = VecRef::strided(&x, 2, 1 << 31)?;
        require!(
            blas::dot(t.q, ends, &[two, three])? == sum * (two + three),
            "an increment of 2³¹ goes wrong"
        );
    }
    Ok(())
}
