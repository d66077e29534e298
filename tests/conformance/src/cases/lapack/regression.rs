//! Least squares on data as people have it: tall, in mixed units, and with columns that repeat others.

use super::matrices::*;
use crate::cases::prelude::*;
use mathmux::linalg::{self, Lstsq, Qr};
use mathmux::{Matrix, Queue, Result, elementwise};

fn table<T: Field>(
    q: &Queue,
    rows: usize,
    cols: usize,
    value: &dyn Fn(usize, usize) -> f64,
) -> Result<Matrix<T>> {
    Matrix::from_fn(q, rows, cols, |i, j| T::narrow(value(i, j).into()))
}

/// `A⁺·b`, with its long sums in double precision.
fn by_pseudoinverse<T: Field>(q: &Queue, a: &Matrix<T>, b: &Matrix<T>) -> Result<Grid> {
    let (mut terms, mut x) = (linalg::pinv(q, a)?, Matrix::zeros(q, a.cols(), 1)?);
    elementwise::mul(q, elementwise::InPlace, b.t(), &mut terms)?;
    elementwise::sum_into(q, &terms, &mut x).and_then(|()| download(q, &x))
}

/// Holds the fit and the pseudoinverse to this rank, and to a relative error in each coefficient.
fn fits_to<T: Field>(
    a: &Matrix<T>,
    b: &Matrix<T>,
    rank: usize,
    want: &[f64],
    error: f64,
) -> Outcome {
    let (q, want) = (a.queue(), Grid::column(want));
    let fit = linalg::lstsq(q, a, b)?;
    require!(fit.rank == rank, "the rank is {}, not {rank}", fit.rank);
    each_within("the fit", &download(q, &fit.x)?, &want, error)?;
    each_within("A⁺·b", &by_pseudoinverse(q, a, b)?, &want, error)?;
    if a.rows() < a.cols() {
        return Ok(());
    }
    match Qr::new(q, a)?.solve(b) {
        Ok(x) if rank == a.cols() => each_within("Qr's fit", &download(q, &x)?, &want, error),
        outcome => {
            let is_refused = matches!(kind(outcome), Some(ErrorKind::Singular { .. }));
            require!(is_refused && rank < a.cols(), "Qr misjudges the rank");
            Ok(())
        }
    }
}

/// A relative error of `200ε`, and what a library's sums of `m` terms add in double precision.
fn allowed<T: Field>(m: usize) -> f64 {
    200.0 * T::EPSILON + m as f64 * f64::EPSILON
}

pub fn regression<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    let most = (t.effort == Effort::Full && !T::TYPE.is_complex()).then_some(9_000_000);
    for m in [60, 1000, 100_000].into_iter().chain(most) {
        t.context = format!("\n  in {m} ages");
        let age = |i: usize| (20 + i % 51) as f64;
        let a = table::<T>(q, m, 2, &|i, j| [1.0, age(i)][j])?;
        fits_to(
            &a,
            &table(q, m, 1, &|i, _| 100.0 + 2.0 * age(i))?,
            2,
            &[100.0, 2.0],
            allowed::<T>(m),
        )?;

        // The singular values are the roots of the eigenvalues of AᵀA.
        let [p, r, s] = [0, 1, 2].map(|power| (0..m).map(|i| age(i).powi(power)).sum::<f64>());
        let larger = (p + s) / 2.0 + f64::hypot((p - s) / 2.0, r);
        let want = Grid::column(&[larger.sqrt(), ((p * s - r * r) / larger).sqrt()]);
        for values in [linalg::lstsq(q, &a, a.col(0)?)?.singular_values, linalg::svdvals(q, a.t())?]
        {
            each_within("the singular values", &download(q, &values)?, &want, allowed::<T>(m))?;
        }
        if m <= 100_000 {
            let [tall, wide] = [linalg::pinv(q, &a)?, linalg::pinv(q, a.t())?];
            let (tall, wide) = (download(q, &tall)?, download(q, wide.t())?);
            let error = tall.map(|i, j, value| value - wide[(i, j)]).norm() / tall.norm();
            require!(error <= allowed::<T>(m), "the transpose's pseudoinverse is off by {error:e}");
        }
    }

    t.context = "\n  in Unix times".into();
    let (start, step) = by_precision::<T, _>((1.7e9, 131_072.0), (1.7e9, 60.0));
    let time = |i: usize| T::narrow((start + step * i as f64).into()).widen().re;
    let a = table::<T>(q, 1440, 2, &|i, j| [time(i), 1.0][j])?;
    let b = table(q, 1440, 1, &|i, _| 20.0 + 1e-3 * (time(i) - start))?;
    let condition = start / (400.0 * step);
    fits_to(&a, &b, 2, &[1e-3, 20.0 - 1e-3 * start], 200.0 * T::EPSILON * condition)?;
    let inverse = download(q, &linalg::pinv(q, a.t())?)?.t();
    let slope = inverse.times(&download(q, &b)?).corner(1, 1);
    each_within(
        "the transpose's slope",
        &slope,
        &Grid::column(&[1e-3]),
        200.0 * T::EPSILON * condition,
    )?;

    // The constant is far below the floor of the cube, but no step between the powers is.
    t.context = "\n  in a polynomial".into();
    let (x, unit) = (|i: usize| i as f64 / 32.0 - 1.0, 2_f64.powi(22));
    let a = table::<T>(q, 65, 4, &|i, j| (unit * x(i)).powi(j as i32))?;
    let b = table(q, 65, 1, &|i, _| (0..4).map(|j| x(i).powi(j)).sum())?;
    fits_to(&a, &b, 4, &[0, 1, 2, 3].map(|j| unit.powi(-j)), allowed::<T>(65))
}

pub fn dependent_columns<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    let most = if T::TYPE.is_complex() && t.effort != Effort::Full { 30_000 } else { 1_000_000 };
    for m in [5, 33, 1000, most] {
        let (error, age) = (allowed::<T>(m), |i: usize| (20 + 7 * i % 51) as f64);
        let (b, noise) = (table(q, m, 1, &|i, _| 9.0 + 3.0 * age(i))?, t.random::<f64>(m, 1));
        let with =
            |third: &dyn Fn(usize) -> f64| table::<T>(q, m, 3, &|i, j| [1.0, age(i), third(i)][j]);
        t.context = format!("\n  in {m} rows with a sum of two columns");
        fits_to(&with(&|i| 1.0 + age(i))?, &b, 2, &[5.0, -1.0, 4.0], 10.0 * error)?;
        t.context = format!("\n  in {m} rows with indicators beside a constant");
        let groups = table::<T>(q, m, 4, &|i, j| f64::from(j == 3 || i % 3 == j))?;
        let means = table(q, m, 1, &|i, _| [4.0, 5.0, 3.0 + 8.0][i % 3])?;
        fits_to(&groups, &means, 3, &[-1.0, 0.0, 6.0, 5.0], error)?;
        if m > 1000 {
            continue;
        }
        t.context = format!("\n  in {m} rows with zeros or noise");
        fits_to(&with(&|_| 0.0)?, &b, 2, &[9.0, 3.0, 0.0], 10.0 * error)?;
        let fit = linalg::lstsq(q, &with(&|i| 1e-18 * noise.values[i].re)?, &b)?;
        require!(fit.rank == 2, "noise gives rank {}", fit.rank);
        each_within(
            "the fit",
            &download(q, &fit.x)?,
            &Grid::column(&[9.0, 3.0, 0.0]),
            10.0 * error,
        )?;

        // Two pairs of proportional columns, in units far apart, and one that depends on neither.
        t.context = format!("\n  in {m} rows with dependences in mixed units");
        let (unit, wave) =
            (by_precision::<T, _>(2_f64.powi(16), 2_f64.powi(24)), |i| [1.0, -1.0, 0.0][i % 3]);
        let row = |i: usize| [unit * age(i), 1.0 / unit, 2.0 * unit * age(i), wave(i), 3.0 / unit];
        let b = table(q, m, 1, &|i, _| 5.0 * age(i) + 100.0 + 70.0 * wave(i))?;
        let want = [1.0 / unit, 10.0 * unit, 2.0 / unit, 70.0, 30.0 * unit];
        fits_to(&table::<T>(q, m, 5, &|i, j| row(i)[j])?, &b, 3, &want, 10.0 * error)?;
    }

    t.context = "\n  in a wide matrix in mixed units".into();
    let a = upload::<T>(q, &Grid::of(&[[1e9, 0.0, 1e9, 0.0], [0.0, 1e-3, 0.0, 2e-3]]))?;
    fits_to(
        &a,
        &upload(q, &Grid::column(&[2.0, 5.0]))?,
        2,
        &[1e-9, 1e3, 1e-9, 2e3],
        allowed::<T>(2),
    )
}

/// What has to hold for any data, on seeded draws.
pub fn fit_properties<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    let fit = |a: &Grid, b: &Grid| -> Result<(Grid, usize)> {
        let fit = linalg::lstsq(q, &upload::<T>(q, a)?, &upload::<T>(q, b)?)?;
        Ok((download(q, &fit.x)?, fit.rank))
    };
    for draw in 0..if t.effort == Effort::Full { 200 } else { 16 } {
        let (n, [x, y]) = (1 + draw % 6, [0; 2].map(|_| t.random::<f64>(1, 1).values[0].re));
        let m = 3 * n + draw;
        let (a, b) = (t.random::<T>(m, n), t.random::<T>(m, 2));
        let (want, _) = fit(&a, &b)?;

        let (column, factor) = (draw % n, 10_f64.powf(12.0 * x));
        t.context = format!("\n  in {m}×{n}, with column {column} times {factor:e}");
        let unit = |j: usize| if j == column { factor } else { 1.0 };
        let (scaled, rank) = fit(&a.map(|_, j, value| value * unit(j)), &b)?;
        require!(rank == n, "the rank is {rank}");
        close::<T>("X", &scaled.map(|i, _, value| value * unit(i)), &want, n, 4.0 * b.norm())?;

        // With a column that repeats the first, which then shares its coefficient evenly.
        let copies = 10_f64.powf(2.0 + 1.3 * y) as usize;
        t.context = format!("\n  in {m}×{n}, with its rows {copies} times");
        let repeated = |a: &Grid| Grid::from_fn(m * copies, a.cols, |i, j| a[(i % m, j)]);
        let (shared, rank) = fit(&repeated(&a.beside(&a.corner(m, 1))), &repeated(&b))?;
        require!(rank == n, "the rank is {rank}");
        let halved = shared.map(|i, j, _| want[(i % n, j)] * if i % n == 0 { 0.5 } else { 1.0 });
        let error = shared.map(|i, j, value| value - halved[(i, j)]).norm();
        require!(error <= allowed::<T>(m * copies) * b.norm(), "the fit moves by {error:e}");
    }
    Ok(())
}

pub fn rank_rule<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, b) = (t.q, [T::one(); 2]);
    let nearly = upload::<T>(q, &Grid::of(&[[1.0, 1.0], [1.0, 1.001]]))?;
    let graded = upload::<T>(q, &Grid::of(&[[1.0, 0.0], [0.0, 1e-4]]))?;
    let ranks = [
        Lstsq::builder(&nearly).solve(q, &b)?.rank,
        Lstsq::builder(&nearly).cutoff(1e-2).solve(q, &b)?.rank,
        Lstsq::builder(&graded).cutoff(1e-2).solve(q, &b)?.rank,
        Lstsq::builder(&graded).cutoff(1e-2).equilibrate(false).solve(q, &b)?.rank,
        Lstsq::builder(&graded).cutoff(1.0).solve(q, &b)?.rank,
    ];
    require!(ranks == [2, 1, 2, 1, 0], "the ranks are {ranks:?}");
    let damped = Lstsq::builder(&graded).cutoff(1e-2).equilibrate(false).pinv(q)?;
    matches::<T>(
        "the damped inverse",
        &download(q, &damped)?,
        &Grid::of(&[[1.0, 0.0], [0.0, 0.0]]),
    )?;
    for cutoff in [-1.0, f64::NAN] {
        let refusal = kind(Lstsq::builder(&graded).cutoff(cutoff).pinv(q));
        require!(refusal == Some(ErrorKind::InvalidArgument), "{cutoff} gives {refusal:?}");
    }
    Ok(())
}
