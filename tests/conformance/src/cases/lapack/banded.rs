//! Systems with a few diagonals.

use super::super::prelude::*;
use super::matrices::{by_precision, download, each_within, solves, upload};
use mathmux::{BandRef, Batch, Matrix, Vector, linalg};

/// LAPACK's band storage, with NaN where nothing may be read.
fn stored(a: &Grid, lower: usize, upper: usize) -> Grid {
    let element = |row: usize, j: usize| {
        (j + row).checked_sub(upper).filter(|&i| i < a.rows).map_or(POISON, |i| a[(i, j)])
    };
    Grid::from_fn(lower + upper + 1, a.cols, element)
}

/// A matrix of small condition whose neighbouring rows are exchanged, so that it needs pivoting if its band allows.
fn banded<T: Field>(t: &mut Trial<'_>, n: usize, lower: usize, upper: usize) -> Grid {
    let partner = |i: usize| if lower.min(upper) > 0 && i ^ 1 < n { i ^ 1 } else { i };
    let element = |i: usize, j: usize, x: c64| match j {
        _ if j == partner(i) => x + 2.0 * (lower + upper + 1) as f64,
        _ if i == j || i > j + lower || j > i + upper => ZERO,
        _ => x,
    };
    t.random::<T>(n, n).map(element).rounded::<T>()
}

pub fn solve_banded<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    for [n, lower, upper, cols] in [
        [0, 1, 1, 2],
        [1, 1, 1, 1],
        [2, 3, 4, 0],
        [7, 0, 0, 1],
        [9, 1, 1, 1],
        [20, 0, 2, 3],
        [21, 3, 0, 1],
        [70, 2, 5, 2],
        [40, 17, 9, 1],
    ] {
        let (a, b) = (banded::<T>(t, n, lower, upper), t.random::<T>(n, cols));
        let (storage, given) = (upload::<T>(q, &stored(&a, lower, upper))?, upload::<T>(q, &b)?);
        let band = BandRef::from_storage(&storage, n, upper)?;
        solves::<T>(&a, &download::<T>(q, &linalg::solve_banded(q, band, &given)?)?, &b)?;
        solves::<T>(&a.h(), &download::<T>(q, &linalg::solve_banded(q, band.h(), &given)?)?, &b)?;
    }
    units::<T>(t)?;
    batches::<T>(t)?;

    // A rod that is held nowhere. Its rows add up to zero, but for rounding.
    const N: usize = 300;
    let spring = |i: usize| if (1..N).contains(&i) { 1.0 + (i as f64).sin() / 3.0 } else { 0.0 };
    let vector =
        |len, value: &dyn Fn(usize) -> f64| Vector::from_fn(q, len, |i| T::narrow(value(i).into()));
    let (side, diagonal) =
        (vector(N - 1, &|i| -spring(i + 1))?, vector(N, &|i| spring(i) + spring(i + 1))?);
    let free = kind(linalg::solve_tridiagonal(q, &side, &diagonal, &side, &diagonal));
    require!(matches!(free, Some(ErrorKind::Singular { .. })), "a singular system gives {free:?}");
    let misfit = kind(linalg::solve_tridiagonal(q, &diagonal, &diagonal, &side, &diagonal));
    require!(misfit == Some(ErrorKind::Shape), "a long subdiagonal gives {misfit:?}");
    Ok(())
}

/// Rows or columns in any units leave each unknown its digits.
fn units<T: Field>(t: &mut Trial<'_>) -> Outcome {
    const N: usize = 30;
    let unit = |line: usize| 2_f64.powi(((line * 7 % 11) as i32 - 5) * by_precision::<T, _>(8, 60));
    for scales_rows in [true, false] {
        let (q, plain, x) = (t.q, banded::<T>(t, N, 2, 1), Grid::full(N, 1, ONE));
        let a = plain.map(|i, j, value| value * unit(if scales_rows { i } else { j }));
        let x = x.map(|j, _, value| if scales_rows { value } else { value / unit(j) });
        let storage = upload::<T>(q, &stored(&a, 2, 1))?;
        let found = linalg::solve_banded(
            q,
            BandRef::from_storage(&storage, N, 1)?,
            &upload::<T>(q, &a.times(&x))?,
        )?;
        each_within("a solution in units", &download::<T>(q, &found)?, &x, 100.0 * T::EPSILON)?;
    }
    Ok(())
}

/// A matrix that fails is named, and leaves its neighbours alone.
fn batches<T: Field>(t: &mut Trial<'_>) -> Outcome {
    const COUNT: usize = 70;
    const N: usize = 11;
    for (lower, upper) in [(1, 1), (2, 3)] {
        let (q, mut all): (_, Vec<_>) =
            (t.q, (0..COUNT).map(|_| banded::<T>(t, N, lower, upper)).collect());
        all[3] = all[3].map(|i, _, x| if i == 5 { ZERO } else { x });
        all[68].values[4 + 3 * N] = POISON;
        let (storage, b): (Vec<_>, _) =
            (all.iter().map(|a| stored(a, lower, upper)).collect(), t.random::<T>(N, 2));
        let a = Batch::from_fn(q, COUNT, lower + upper + 1, N, |k, i, j| {
            T::narrow(storage[k][(i, j)])
        })?;
        let given: Matrix<T> = upload(q, &b)?;
        let given = mathmux::BatchRef::broadcast(&given, COUNT)?;
        let (x, status) = match lower {
            1 => linalg::solve_tridiagonal_batch(
                q,
                a.block(2.., ..N - 1)?.t(),
                a.row(1)?,
                a.block(..1, 1..)?.t(),
                given,
            )?,
            _ => linalg::solve_banded_batch(q, upper, &a, given)?,
        };
        let failures: Vec<_> =
            status.failures()?.into_iter().map(|(k, error)| (k, error.kind())).collect();
        let are_named = matches!(
            failures[..],
            [(3, ErrorKind::Singular { .. }), (68, ErrorKind::NotFinite { row: 4, col: 3, .. })]
        );
        require!(are_named, "the failures are {failures:?}");
        for k in (0..COUNT).filter(|k| ![3, 68].contains(k)) {
            solves::<T>(&all[k], &download::<T>(q, x.matrix(k)?)?, &b)?;
        }
    }
    Ok(())
}
