//! Square systems that are well conditioned but for the units of their rows and columns.

use super::matrices::*;
use super::singular::solutions;
use crate::cases::prelude::*;
use mathmux::linalg::{self, Cholesky, Lu, Qr};

/// Factors within `10^±decades`: at random, or rising evenly.
fn units(t: &mut Trial<'_>, n: usize, decades: f64, is_graded: bool) -> Vec<f64> {
    let draws = t.random::<f64>(n, 1);
    let exponent =
        |i: usize| if is_graded { 2.0 * i as f64 / n as f64 - 1.0 } else { draws.values[i].re };
    (0..n).map(|i| 10_f64.powf(decades * exponent(i))).collect()
}

/// Diagonally dominant matrices of the usual patterns.
fn patterns<T: Field>(t: &mut Trial<'_>, n: usize) -> Vec<(&'static str, Grid)> {
    let (dense, chance) = (t.random::<T>(n, n), t.random::<f64>(n, n));
    let keeping = |keeps: &dyn Fn(usize, usize) -> bool, scale: f64| {
        dense.map(|i, j, v| if i == j { v + 4.0 } else { v * scale * f64::from(keeps(i, j)) })
    };
    let thin = 1.0 / n as f64;
    let sparse = keeping(&|i, j| chance[(i, j)].re.abs() < 2.0 * thin, 0.3);
    vec![
        ("dense", keeping(&|_, _| true, thin)),
        ("diagonal", keeping(&|_, _| false, 1.0)),
        ("tridiagonal", keeping(&|i, j| i.abs_diff(j) == 1, 1.0)),
        ("triangular", keeping(&|i, j| i < j, thin)),
        ("an arrow", keeping(&|i, j| i == 0 || j == 0, thin)),
        ("a narrow kernel", kernel(n, 1.0)),
        ("sparse, with its rows shifted", sparse.map(|i, j, _| sparse[((i + 1) % n, j)])),
    ]
}

/// The unknowns in the well-scaled system's units.
fn unscaled(x: &Grid, cols: &[f64]) -> Grid {
    x.map(|i, _, value| value * cols[i])
}

pub fn mixed_units<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    let tiny = Grid::of(&[[1e-20, 0.0], [0.0, 1.0]]);
    for x in solutions::<T>(q, &tiny, &Grid::column(&[1.0, 1.0]))? {
        each_within("x", &x?, &Grid::column(&[1e20, 1.0]), 4.0 * T::EPSILON)?;
    }
    // Partial pivoting takes the wrong row of this one unless it is scaled.
    for x in solutions::<T>(q, &Grid::of(&[[2.0, 2e20], [1.0, 1.0]]), &Grid::column(&[2e20, 2.0]))?
    {
        each_within("x", &x?, &Grid::column(&[1.0, 1.0]), 8.0 * T::EPSILON)?;
    }

    let (some, many) = by_precision::<T, _>((1.7, 9.0), (4.0, 75.0));
    let grades = [None, Some(1.0), Some(-0.4), Some(0.2), Some(0.4), Some(-0.2)];
    let orders: &[usize] =
        if t.effort == Effort::Full { &[2, 5, 5, 12, 12, 40, 100] } else { &[5, 24] };
    for (&n, grade) in cross(orders, grades) {
        let (is_graded, slope) = (grade.is_some(), grade.unwrap_or(1.0));
        let mut draw =
            |decades| [units(t, n, decades, false), units(t, n, slope * decades, is_graded)];
        let ([wild, other], mild, none) = (draw(many), draw(some), vec![1.0; n]);
        let all = patterns::<T>(t, n);
        let sides = [
            ("rows", [&other, &none], &all[..]),
            ("columns", [&none, &other], &all[..]),
            ("unknowns", [&other, &other], &all[..all.len() - 1]),
            ("both sides", [&mild[0], &mild[1]], &all[..]),
            ("both sides, far apart", [&wild, &other], &all[..2]),
        ];
        for (side, [rows, cols], patterns) in sides {
            for (what, plain) in patterns {
                t.context =
                    format!("\n  in {what}, n = {n}, with units for the {side}, graded: {grade:?}");
                solves_in_units::<T>(t, plain, rows, cols)?;
            }
        }
    }
    chains::<T>(t, by_precision::<T, _>(9.0, 100.0))?;
    public_factors::<T>(t, many)
}

/// No scaling that is chosen ahead suits every long chain whose units are this far apart. A refusal is
/// then no wrong answer, but has to be rare.
fn chains<T: Field>(t: &mut Trial<'_>, decades: f64) -> Outcome {
    let (q, n, mut refusals) = (t.q, 60, 0);
    for draw in 0..20 {
        t.context = format!("\n  in chain {draw}");
        let (rows, cols) = (units(t, n, decades, false), units(t, n, decades, false));
        let chain =
            |i: usize, j, v| if i == j { 4.0.into() } else { v * f64::from(i.abs_diff(j) == 1) };
        let (plain, want) = (t.random::<T>(n, n).map(chain), t.random::<T>(n, 1));
        let a = upload::<T>(q, &plain.map(|i, j, v| v * rows[i] * cols[j]))?;
        match linalg::solve(q, &a, &upload::<T>(q, &plain.times(&want).map(|i, _, v| v * rows[i]))?)
        {
            Err(error) if matches!(error.kind(), ErrorKind::Singular { .. }) => refusals += 1,
            x => {
                close::<T>("x", &unscaled(&download(q, &x?)?, &cols), &want, n, 10.0 * want.norm())?
            }
        }
    }
    require!(refusals <= 3, "{refusals} of 20 are refused");
    Ok(())
}

fn solves_in_units<T: Field>(
    t: &mut Trial<'_>,
    plain: &Grid,
    rows: &[f64],
    cols: &[f64],
) -> Outcome {
    let (q, n) = (t.q, plain.rows);
    let (a, want) = (plain.map(|i, j, v| v * rows[i] * cols[j]), t.random::<T>(n, 2));
    let b = plain.times(&want).map(|i, _, v| v * rows[i]);
    for (way, x) in solutions::<T>(q, &a, &b)?.into_iter().enumerate() {
        close::<T>(
            &format!("X of solve {way}"),
            &unscaled(&x?, cols),
            &want,
            n,
            10.0 * want.norm(),
        )?;
    }
    let inverse = download(q, &linalg::inv(q, &upload::<T>(q, &a)?)?)?;
    let product = inverse.map(|i, j, v| v * cols[i] * rows[j]).times(plain);
    close::<T>("A⁻¹·A", &product, &identity(n), n, 10.0 * identity(n).norm())?;
    let log = |a: &Grid| linalg::slogdet(q, &upload::<T>(q, a)?).map(|found| found.log_abs.widen());
    let shift: f64 = rows.iter().chain(cols).map(|unit| unit.ln()).sum();
    let (got, want) = (Grid::column(&[log(&a)?]), Grid::column(&[log(plain)? + shift]));
    close::<T>("the log-determinant", &got, &want, n, want.norm() + n as f64)
}

/// The factors that are shown are those of the matrix as it was given.
fn public_factors<T: Field>(t: &mut Trial<'_>, decades: f64) -> Outcome {
    let (q, n) = (t.q, 9);
    t.context = "\n  in the factors of a matrix in mixed units".into();
    let (rows, cols) = (units(t, n, decades, false), units(t, n, decades, false));
    let (plain, want) = (t.random::<T>(n, n), t.random::<T>(n, 1));
    let stored = upload::<T>(q, &plain.map(|i, j, v| v * rows[i] * cols[j]))?;

    let lu = Lu::new(q, &stored)?;
    let (factors, mut order) = (download(q, lu.factors())?, Vec::from_iter(0..n));
    lu.pivots().swaps().enumerate().for_each(|(i, row)| order.swap(i, row));
    let product = factors
        .triangle(Uplo::Lower, Diag::Unit)
        .times(&factors.triangle(Uplo::Upper, Diag::NonUnit));
    let product = product.map(|i, j, v| v / rows[order[i]] / cols[j]);
    close::<T>(
        "L·U",
        &product,
        &plain.map(|i, j, _| plain[(order[i], j)]),
        n,
        10.0 * plain.norm(),
    )?;

    let qr = Qr::new(q, &stored)?;
    let (columns, r) = (download(q, &qr.q()?)?, download(q, &qr.r()?)?);
    orthonormal::<T>("Q", &columns)?;
    matches::<T>(
        "Q·R",
        &columns.times(&r).map(|_, j, v| v / cols[j]),
        &plain.map(|i, _, v| v * rows[i]),
    )?;

    let plain = plain.dominant::<T>().hermitian();
    let cholesky = Cholesky::new(
        q,
        Uplo::Upper,
        &upload::<T>(q, &plain.map(|i, j, v| v * cols[i] * cols[j]))?,
    )?;
    let l = download(q, cholesky.l())?.map(|i, _, v| v / cols[i]);
    matches::<T>("L·Lᴴ", &l.times(&l.h()), &plain)?;
    let b = upload::<T>(q, &plain.times(&want).map(|i, _, v| v * cols[i]))?;
    matches::<T>("X", &unscaled(&download(q, &cholesky.solve(&b)?)?, &cols), &want)?;
    inverts::<T>(&plain, &download(q, &cholesky.inverse()?)?.map(|i, j, v| v * cols[i] * cols[j]))?;
    require!(cholesky.rcond()?.widen().re > 0.05, "rcond is {:e}", cholesky.rcond()?);
    Ok(())
}
