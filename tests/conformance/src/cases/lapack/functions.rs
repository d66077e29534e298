//! The exponential, pivoted QR, rank and condition of a matrix.

use super::super::prelude::*;
use super::matrices::{by_precision, close, download, each_within, identity, orthonormal, upload};
use mathmux::linalg::{self, Norm, PivotedQr};

pub fn expm<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    let exponential = |a: &Grid| download::<T>(q, &linalg::expm(q, &upload::<T>(q, a)?)?);
    // A Taylor series of a small part, squared, is exact enough where nothing cancels much.
    for (n, size) in cross([1, 2, 7, 40], [0.0, 1e-9, 0.01, 0.2, 0.9, 3.0, 20.0]) {
        let random = t.random::<T>(n, n);
        let a = random.scaled((size / random.norm()).into()).rounded::<T>();
        let part = a.scaled((1.0 / 16.0).into());
        let series = (1..30).rev().fold(identity(n), |sum, k| {
            part.times(&sum).map(|i, j, x| x / f64::from(k) + f64::from(i == j))
        });
        let want = (0..4).fold(series, |power, _| power.times(&power));
        close::<T>("the exponential", &exponential(&a)?, &want, n + 40, want.norm())?;
    }
    // A norm that says nothing about the powers, and a decay with rates ten decades apart.
    let (e, tolerance) = (1_f64.exp(), 16.0 * T::EPSILON);
    each_within(
        "a shear",
        &exponential(&Grid::of(&[[1.0, 1e8], [0.0, -1.0]]))?,
        &Grid::of(&[[e, 1e8 * 1_f64.sinh()], [0.0, 1.0 / e]]),
        tolerance,
    )?;
    let decay = exponential(&Grid::of(&[[-1e10, 0.0], [1e10, -1.0]]))?;
    each_within(
        "a stiff decay",
        &decay,
        &Grid::of(&[[0.0, 0.0], [1.0 / e / (1.0 - 1e-10), 1.0 / e]]),
        4.0 * tolerance,
    )?;
    let (sin, cos) = 100_f64.sin_cos();
    close::<T>(
        "a turn",
        &exponential(&Grid::of(&[[0.0, -100.0], [100.0, 0.0]]))?,
        &Grid::of(&[[cos, -sin], [sin, cos]]),
        100,
        1.0,
    )?;

    let failure = |a: Grid| upload::<T>(q, &a).map(|a| kind(linalg::expm(q, &a)));
    let errors = [
        failure(Grid::of(&[[800.0]]))?,
        failure(Grid::of(&[[1.0, 2.0]]))?,
        failure(Grid::full(0, 0, ONE))?,
    ];
    require!(
        errors == [Some(ErrorKind::TooLarge), Some(ErrorKind::Shape), None],
        "the errors are {errors:?}"
    );
    require!(
        matches!(failure(Grid::of(&[[f64::NAN]]))?, Some(ErrorKind::NotFinite { .. })),
        "NaN has an exponential"
    );
    Ok(())
}

/// A product of random factors of this rank, with its columns in units up to `decades` apart.
fn of_rank<T: Field>(t: &mut Trial<'_>, [rows, cols, rank]: [usize; 3], decades: f64) -> Grid {
    let product = t.random::<T>(rows, rank).times(&t.random::<T>(rank, cols));
    product
        .map(|_, j, x| x * 10_f64.powf(decades * ((j * 7 % 11) as f64 / 10.0 - 0.5)))
        .rounded::<T>()
}

const RANKS: [[usize; 3]; 8] =
    [[0, 3, 0], [3, 0, 0], [4, 3, 0], [1, 1, 1], [6, 6, 6], [9, 14, 4], [30, 30, 11], [3000, 8, 5]];

pub fn pivoted_qr<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (shape @ [rows, cols, rank], decades) in
        cross(RANKS, [0.0, by_precision::<T, _>(50.0, 400.0)])
    {
        let (q, a) = (t.q, of_rank::<T>(t, shape, decades));
        let qr = PivotedQr::new(q, &upload::<T>(q, &a)?)?;
        let (basis, r, mut order) =
            (download::<T>(q, &qr.q()?)?, download::<T>(q, &qr.r()?)?, qr.permutation().to_vec());
        orthonormal::<T>("Q", &basis)?;
        // Each column is held to its own size.
        let size =
            |j: usize| (0..rows).map(|i| a[(i, order[j])].norm()).fold(f64::MIN_POSITIVE, f64::max);
        let want = Grid::from_fn(rows, cols, |i, j| a[(i, order[j])].unscale(size(j)));
        close::<T>(
            "Q·R",
            &basis.times(&r.map(|_, j, x| x.unscale(size(j)))),
            &want,
            cols + 8,
            want.norm(),
        )?;
        for (i, j) in cross(0..r.rows, 0..cols) {
            let bound = if j < i { 0.0 } else { r[(i, i)].norm() * (1.0 + 16.0 * T::EPSILON) };
            require!(
                r[(i, j)].norm() <= bound
                    && r[(j.clamp(i, r.rows - 1), j.max(i))].norm() <= r[(i, i)].norm() * 1.001,
                "R is not pivoted at ({i}, {j}) in {shape:?}"
            );
        }
        let found = (0..r.rows)
            .filter(|&i| r[(i, i)].norm() > 100.0 * T::EPSILON * r[(0, 0)].norm())
            .count();
        require!(decades > 0.0 || found == rank, "R shows the rank {found} of {shape:?}");
        order.sort_unstable();
        require!(order.into_iter().eq(0..cols), "the columns are not permuted");
    }
    Ok(())
}

pub fn matrix_rank<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (shape @ [.., rank], decades) in cross(RANKS, [0.0, 4.0]) {
        let a = upload::<T>(t.q, &of_rank::<T>(t, shape, decades))?;
        let found = linalg::matrix_rank(t.q, &a)?;
        require!(found == rank, "{shape:?} has the rank {found}");
    }
    Ok(())
}

pub fn cond<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let cond =
        |norm, a: &Grid| linalg::cond(t.q, norm, &upload::<T>(t.q, a)?).map(Into::<f64>::into);
    let known = [
        (Norm::One, 21.0),
        (Norm::Infinity, 21.0),
        (Norm::Frobenius, 15.0),
        (Norm::Two, (15.0 + 221_f64.sqrt()) / 2.0),
    ];
    for ((norm, want), unit) in cross(
        known,
        [1.0, by_precision::<T, _>(0.5_f64.powi(140), 0.5_f64.powi(1000) * 0.5_f64.powi(50))],
    ) {
        let got = cond(norm, &Grid::of(&[[1.0, 2.0], [3.0, 4.0]]).scaled(unit.into()))?;
        require!(
            (got - want).abs() <= 100.0 * T::EPSILON * want,
            "that of {norm:?} is {got}, not {want}"
        );
        require!(
            cond(norm, &Grid::full(2, 2, ZERO))? == f64::INFINITY,
            "zeros have a condition in {norm:?}"
        );
        require!(
            cond(norm, &Grid::full(2, 2, ONE))? > 0.1 / T::EPSILON,
            "ones are regular in {norm:?}"
        );
    }
    let tall = Grid::of(&[[4.0, 0.0], [0.0, 0.5], [0.0, 0.0]]);
    require!(
        (cond(Norm::Two, &tall)? - 8.0).abs() < 1e-5
            && kind(cond(Norm::One, &tall)) == Some(ErrorKind::Shape),
        "a tall one is wrong"
    );
    Ok(())
}
