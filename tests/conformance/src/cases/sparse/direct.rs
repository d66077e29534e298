//! Sparse factorizations.

use super::*;

/// Holds the backward error of a solution, in the Frobenius norm.
fn solves<T: Field>(a: &Grid, x: &Matrix<T>, b: &Grid) -> Outcome {
    let x = grid_of(x)?;
    require!((x.rows, x.cols) == (a.cols, b.cols), "the solution is {}×{}", x.rows, x.cols);
    let (error, bound) = (distance(&a.times(&x), b), 16.0 * T::EPSILON * a.norm() * x.norm());
    require!(error <= bound, "the residual is {error:.1e}, and the bound {bound:.1e}");
    Ok(())
}

pub fn solve<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    for (n, right_sides) in [(0, 2), (1, 1), (5, 0), (30, 1), (260, 3)] {
        // With its rows turned, the strong elements leave the diagonal.
        let strong = dominant::<T>(t, n);
        let (grid, b) =
            (strong.map(|i, j, _| strong[((i + n / 3) % n, j)]), t.random::<T>(n, right_sides));
        let (mut a, given) = (compressed::<T>(q, &grid, n == 30)?, upload::<T>(q, &b)?);
        for (form, shown) in forms_of(&a, &grid) {
            solves(&shown, &sparse::solve(q, form, &given)?, &b)?;
        }
        let (mut lu, mut qr) = (sparse::Lu::new(q, &a)?, sparse::Qr::new(q, &a)?);
        let other =
            grid.map(|i, j, value| value * (1.0 + ((i + 2 * j) % 3) as f64 / 4.0)).rounded::<T>();
        mathmux::copy(q, compressed::<T>(q, &other, false)?.values(), a.values_mut())?;
        solves(&grid, &lu.solve(&given)?, &b)?;
        lu.refactor(&a).and(qr.refactor(&compressed::<T>(q, &other, true)?))?;
        solves(&other, &lu.solve(&given)?, &b)?;
        solves(&other, &qr.solve(&given)?, &b)?;
    }

    let (grid, b) = (laplacian::<T>(17, false), t.random::<T>(289, 2));
    let given = upload::<T>(q, &b)?;
    for uplo in UPLOS {
        let stored = |grid: &Grid| {
            grid.map(|i, j, value| {
                if value == ZERO || crate::grid::in_triangle(uplo, i, j) { value } else { POISON }
            })
        };
        let mut cholesky =
            sparse::Cholesky::new(q, uplo, &compressed::<T>(q, &stored(&grid), false)?)?;
        solves(&grid, &cholesky.solve(&given)?, &b)?;
        let indefinite = grid.map(|i, j, value| if i == j { value - 1.0 } else { value });
        let refusal = kind(cholesky.refactor(&compressed::<T>(q, &indefinite, false)?));
        let is_refused = matches!(refusal, Some(ErrorKind::NotPositiveDefinite { .. }))
            && kind(cholesky.solve(&given)) == refusal;
        require!(is_refused, "an indefinite matrix gives {refusal:?}");
        solves(
            &indefinite,
            &sparse::solve(q, &compressed::<T>(q, &indefinite, false)?, &given)?,
            &b,
        )?;
        cholesky.refactor(&compressed::<T>(q, &grid.scaled(3.0.into()), false)?)?;
        let misfit = kind(cholesky.refactor(&compressed::<T>(
            q,
            &grid.triangle(uplo, Diag::NonUnit),
            false,
        )?));
        require!(misfit == Some(ErrorKind::Shape), "another pattern gives {misfit:?}");
        solves(&grid.scaled(3.0.into()), &cholesky.solve(&given)?, &b)?;
    }
    least_squares::<T>(t)?;
    units::<T>(t)
}

fn least_squares<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, b) = (t.q, t.random::<T>(300, 2));
    let grid =
        scattered::<T>(t, 300, 40, 3).map(|i, j, value| if i == 5 * j { ONE } else { value });
    let a = compressed::<T>(q, &grid, false)?;
    let x = grid_of(&sparse::Qr::new(q, &a)?.solve(&upload::<T>(q, &b)?)?)?;
    let gradient = grid.h().times(&grid.times(&x).map(|i, j, value| value - b[(i, j)])).norm();
    require!(
        gradient <= 16.0 * T::EPSILON * grid.norm() * b.norm(),
        "the normal equations are off by {gradient:.1e}"
    );
    let refusals = [
        kind(sparse::Qr::new(q, a.t())),
        kind(sparse::Lu::new(q, &a)),
        kind(sparse::solve(q, &a, &[T::one(); 300])),
    ];
    require!(refusals == [Some(ErrorKind::Shape); 3], "other shapes give {refusals:?}");
    Ok(())
}

/// Rows and columns in any units leave each unknown its digits.
fn units<T: Field>(t: &mut Trial<'_>) -> Outcome {
    const N: usize = 64;
    let range = if T::EPSILON > 1e-10 { 8 } else { 60 };
    let unit = |line: usize, step: usize| 2_f64.powi(((line * step % 11) as i32 - 5) * range);
    for (plain, steps) in [
        (dominant::<T>(t, N), [7, 0]),
        (dominant::<T>(t, N), [0, 3]),
        (dominant::<T>(t, N), [7, 3]),
        (laplacian::<T>(8, false), [7, 7]),
    ] {
        t.context = format!("\n  with units by {steps:?}");
        let (q, a) = (t.q, plain.map(|i, j, value| value * unit(i, steps[0]) * unit(j, steps[1])));
        let b = plain.times(&Grid::full(N, 1, ONE)).map(|i, _, value| value * unit(i, steps[0]));
        let x = grid_of(&sparse::solve(q, &compressed::<T>(q, &a, false)?, &upload::<T>(q, &b)?)?)?;
        let error =
            (0..N).map(|j| (x[(j, 0)] * unit(j, steps[1]) - 1.0).norm()).fold(0.0, f64::max);
        require!(error < 200.0 * T::EPSILON, "an unknown is off by {error:.1e}");
    }
    Ok(())
}

/// Also where a library would perturb a pivot, or meets one that is only rounding.
/// The Laplacians of a triangle with small whole weights. The rounded residual of some of their solutions is zero.
fn small_networks<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, b) = (t.q, Vector::full(t.q, 3, T::one())?);
    for code in 0..729 {
        let [u, v, w] = [1 + code % 9, 1 + code / 9 % 9, code / 81].map(f64::from);
        let grid = Grid::of(&[[u + w, -u, -w], [-u, u + v, -v], [-w, -v, v + w]]);
        let a = compressed::<T>(q, &grid, false)?;
        let kinds = [kind(sparse::solve(q, &a, &b)), kind(sparse::Qr::new(q, &a))];
        require!(
            kinds.iter().all(|kind| matches!(kind, Some(ErrorKind::Singular { .. }))),
            "the weights {u}, {v} and {w} give {kinds:?}"
        );
    }
    Ok(())
}

pub fn singular_matrices<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, regular) = (t.q, dominant::<T>(t, 50));
    let weights = |i: usize| 1.0 + (i as f64).sin() / 3.0;
    let all = [
        Grid::full(3, 3, ZERO),
        Grid::full(2, 2, ONE),
        Grid::of(&[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]]),
        // Three rows have only two columns between them.
        Grid::of(&[
            [1.0, 2.0, 0.0, 0.0],
            [3.0, 1.0, 0.0, 0.0],
            [1.0, 1.0, 0.0, 0.0],
            [1.0, 0.0, 1.0, 1.0],
        ]),
        regular.map(|i, _, value| if i == 20 { ZERO } else { value }),
        regular.map(|_, j, value| if j == 20 { ZERO } else { value }),
        regular.map(|i, j, value| if i == 20 { regular[(4, j)] } else { value }),
        regular.map(
            |i, j, value| if j == 20 { 0.3 * regular[(i, 4)] + regular[(i, 9)] } else { value },
        ),
        laplacian::<T>(3, true),
        laplacian::<T>(20, true),
        laplacian::<T>(20, true).map(|i, _, value| value * weights(i)),
    ];
    for (index, grid) in all.iter().enumerate() {
        let (a, b) = (compressed::<T>(q, grid, false)?, Vector::full(q, grid.rows, T::one())?);
        let kinds = [
            kind(sparse::solve(q, &a, &b)),
            kind(sparse::Lu::new(q, &a)),
            kind(sparse::Qr::new(q, &a)),
        ];
        require!(
            kinds.iter().all(|kind| matches!(kind, Some(ErrorKind::Singular { .. }))),
            "matrix {index} gives {kinds:?}"
        );
    }
    small_networks::<T>(t)?;
    let spoiled =
        regular.map(|i, j, value| if [(9, 3), (2, 30)].contains(&(i, j)) { POISON } else { value });
    let refusal = kind(sparse::Lu::new(q, &compressed::<T>(q, &spoiled, false)?));
    require!(
        matches!(refusal, Some(ErrorKind::NotFinite { row: 9, col: 3, .. })),
        "a NaN gives {refusal:?}"
    );

    // A weak anchor makes it regular, with a few digits to spare.
    let anchored = laplacian::<T>(6, true)
        .map(|i, j, value| if i == j { value + 4096.0 * T::EPSILON } else { value });
    let b = t.random::<T>(36, 1);
    let a = compressed::<T>(q, &anchored, false)?;
    solves(&anchored, &sparse::solve(q, &a, &upload::<T>(q, &b)?)?, &b)?;
    solves(&anchored, &sparse::Lu::new(q, &a)?.solve(&upload::<T>(q, &b)?)?, &b)
}
