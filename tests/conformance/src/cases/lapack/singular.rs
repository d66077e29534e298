//! Matrices that have no solution worth the name, and some that only seem so.

use super::matrices::*;
use super::spectra::{check_pairs, check_svd};
use crate::cases::prelude::*;
use mathmux::linalg::{self, Cholesky, Lu, Qr};
use mathmux::{Matrix, Queue, Result, lapack};

/// The solutions of a square system by each function and factorization that takes any matrix.
pub(super) fn solutions<T: Field>(q: &Queue, a: &Grid, b: &Grid) -> Result<[Result<Grid>; 4]> {
    let (a, b) = (upload::<T>(q, a)?, upload::<T>(q, b)?);
    let (lu, mut in_place) = (Lu::new(q, &a)?, b.try_clone()?);
    let all = [
        linalg::solve(q, &a, &b),
        lu.solve_in_place(&mut in_place).map(|()| in_place),
        lu.solve(&b),
        Qr::new(q, &a)?.solve(&b),
    ];
    Ok(all.map(|x| download(q, &x?)))
}

fn is_refused<R>(what: &str, outcome: Result<R>, at: Option<usize>) -> Outcome {
    let Err(error) = outcome else { return Err(Stop::Failed(format!("{what} succeeds"))) };
    let is_right = matches!(error.kind(), ErrorKind::Singular { index, .. } if at.is_none_or(|at| at == index));
    let message = error.to_string();
    require!(is_right, "{what} gives {error:?}");
    require!(
        ["condition number", "lstsq", "gesv"].iter().all(|word| message.contains(word)),
        "{what} says: {message}"
    );
    Ok(())
}

fn all_refuse<T: Field>(q: &Queue, a: &Grid, at: Option<usize>) -> Outcome {
    for columns in [0, 1, 12] {
        for (way, x) in
            solutions::<T>(q, a, &Grid::full(a.rows, columns, ONE))?.into_iter().enumerate()
        {
            is_refused(&format!("solve {way} for {columns} columns"), x, at)?;
        }
    }
    let (a, mut b) = (upload::<T>(q, a)?, vec![T::one(); a.rows]);
    let lu = Lu::new(q, &a)?;
    is_refused("a solve in place", lu.solve_in_place(&mut b), at)?;
    require!(b.iter().all(T::is_one), "a refused solve wrote its output");
    require!(lu.rcond()?.widen().re < T::EPSILON, "rcond is {:e}", lu.rcond()?);
    is_refused("inv", linalg::inv(q, &a), at)?;
    is_refused("Qr::inverse", Qr::new(q, &a)?.inverse(), at)
}

/// Rounding may leave a pivot below zero, or just above.
fn cholesky_refuses<T: Field>(q: &Queue, a: &Grid) -> Outcome {
    match Cholesky::new(q, Uplo::Lower, &upload::<T>(q, a)?) {
        Ok(cholesky) => {
            is_refused("Cholesky::solve", cholesky.solve(&vec![T::one(); a.rows]), None)?;
            is_refused("Cholesky::inverse", cholesky.inverse(), None)
        }
        Err(error) => {
            require!(matches!(error.kind(), ErrorKind::NotPositiveDefinite { .. }), "{error:?}");
            Ok(())
        }
    }
}

pub fn singular<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    all_refuse::<T>(q, &Grid::of(&[[3.0, 7.0, 2.0], [8.0, 1.0, 5.0], [11.0, 8.0, 7.0]]), Some(2))?;
    cholesky_refuses::<T>(q, &Grid::of(&[[2.0, 3.0, 5.0], [3.0, 5.0, 8.0], [5.0, 8.0, 13.0]]))?;
    for n in [2, 3, 3, 3, 4, 4, 5, 7, 12, 40, 150] {
        let (random, last) = (t.random::<T>(n, n), n - 1);
        let whole = random.map(|_, _, v| c64::new((9.0 * v.re).round(), (9.0 * v.im).round()));
        let middle = (n / 2).max(2).min(last);
        let sum = |a: &Grid, i| 0.3 * a[(i, 0)] + if n > 2 { 0.7 * a[(i, 1)] } else { ZERO };
        let mix = random.map(|i, j, old| if j == middle { sum(&random, i) } else { old });
        let unit = |k: usize| 10_f64.powi(3 * (k % 5) as i32 - 6);
        let kinds = [
            ("a column that is a rounded mix", mix.clone(), Some(middle)),
            ("such a row", mix.t(), None),
            ("that in mixed units", mix.map(|i, j, v| v * unit(i) * unit(3 * j)), Some(middle)),
            ("two equal rows", random.map(|i, j, _| random[(i % last, j)]), None),
            ("integers of lower rank", whole.corner(n, last).times(&whole.corner(last, n)), None),
            ("a zero column", random.map(|_, j, old| if j == 1 { ZERO } else { old }), Some(1)),
        ];
        for (what, a, at) in kinds {
            t.context = format!("\n  in {what}, n = {n}");
            all_refuse::<T>(q, &a, at)?;
        }
        cholesky_refuses::<T>(q, &whole.corner(n, last).times(&whole.corner(n, last).h()))?;
    }

    // No pivot of the first three is small.
    let band = |diagonal: f64, rest: fn(usize, usize) -> f64| {
        Grid::from_fn(70, 70, |i, j| if i == j { diagonal } else { rest(i, j) }.into())
    };
    let laplacian =
        band(2.0, |i, j| -f64::from(i.abs_diff(j) == 1 || i.abs_diff(j) == 69)).scaled(0.1.into());
    let kahan = |i: usize, j: usize| {
        0.9_f64.powi(i as i32) * if i == j { 1.0 } else { -0.436 * f64::from(i < j) }
    };
    let structured = [
        ("a triangle of −1", band(1.0, |i, j| -f64::from(i < j))),
        ("a bidiagonal matrix", band(1.0, |i, j| -2.0 * f64::from(i + 1 == j))),
        ("Kahan's matrix", Grid::from_fn(160, 160, |i, j| kahan(i, j).into())),
        ("a ring's Laplacian", laplacian.clone()),
        ("Hilbert's matrix", hilbert(14)),
        ("a wide kernel", kernel(60, 20.0)),
    ];
    for (what, a) in structured {
        t.context = format!("\n  in {what}");
        all_refuse::<T>(q, &a, None)?;
    }
    cholesky_refuses::<T>(q, &laplacian)?;

    t.context = "\n  in a matrix that is only ill-conditioned".into();
    let n = by_precision::<T, _>(5, 10);
    let (a, b) = (hilbert(n).rounded::<T>(), Grid::full(n, 1, ONE));
    for x in solutions::<T>(q, &a, &b)? {
        solves::<T>(&a, &x?, &b)?;
    }
    let cholesky = Cholesky::new(q, Uplo::Upper, &upload::<T>(q, &a)?)?;
    solves::<T>(&a, &download(q, &cholesky.solve(&upload::<T>(q, &b)?)?)?, &b)?;

    // The experts' routine solves what `solve` refuses.
    let close = Grid::of(&[[1.0, 1.0], [1.0, 1.0 + T::EPSILON]]);
    let mut x = upload::<T>(q, &Grid::column(&[0.0, T::EPSILON]))?;
    all_refuse::<T>(q, &close, Some(1))?;
    lapack::gesv(q, &mut upload::<T>(q, &close)?, &mut x)?;
    matches::<T>("gesv's solution", &download(q, &x)?, &Grid::column(&[-1.0, 1.0]))
}

/// Wilkinson's matrix is well conditioned, but partial pivoting doubles its last column at each step.
pub fn pivot_growth<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for n in [20, 70, 140] {
        t.context = format!("\n  in n = {n}");
        let element = |i, j| if i == j || j == n - 1 { 1.0 } else { -f64::from(i > j) };
        let (a, b) = (Grid::from_fn(n, n, |i, j| element(i, j).into()), t.random::<T>(n, 2));
        for x in solutions::<T>(t.q, &a, &b)? {
            solves::<T>(&a, &x?, &b)?;
        }
        let stored: Matrix<T> = upload(t.q, &a)?;
        inverts::<T>(&a, &download(t.q, &linalg::inv(t.q, &stored)?)?)?;
        let found = linalg::slogdet(t.q, &stored)?;
        let got = Grid::column(&[found.sign.widen(), found.log_abs.widen()]);
        let want = Grid::column(&[1.0, (n - 1) as f64 * std::f64::consts::LN_2]);
        close::<T>("the determinant", &got, &want, n, want.norm())?;
    }
    Ok(())
}

/// Clusters of tiny singular values, and rows of exact zeros, make fast methods fail.
pub fn kernel_matrices<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, large) = (t.q, !T::TYPE.is_complex() || t.effort == Effort::Full);
    let all = [(11, 3.0), (60, 20.0), (150, 20.0), (300, 5.0), (300, 0.2)];
    for (n, width) in all.into_iter().filter(|&(n, _)| n <= 150 || large) {
        t.context = format!("\n  in n = {n}, width {width}");
        let a = kernel(n, width).rounded::<T>();
        let stored = upload::<T>(q, &a)?;
        let (svd, pairs) = (linalg::svd(q, &stored)?, linalg::eigh(q, Uplo::Lower, &stored)?);
        check_svd::<T>(&a, [&download(q, &svd.u)?, &download(q, &svd.s)?, &download(q, &svd.vh)?])?;
        check_pairs::<T>(&a, &download(q, &pairs.values)?, &download(q, &pairs.vectors)?)?;
        let b = a.times(&t.random::<T>(n, 1)).rounded::<T>();
        let x = download(q, &linalg::lstsq(q, &stored, &upload::<T>(q, &b)?)?.x)?;
        solves::<T>(&a, &x, &b)?;
    }
    Ok(())
}
