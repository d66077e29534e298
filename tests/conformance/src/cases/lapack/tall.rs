//! Matrices long enough for `linalg`'s methods for tall ones, at any condition and rank.
//!
//! Their bounds do not grow with the rows. Where reflections may serve, the bounds are the usual ones.

use super::matrices::*;
use crate::cases::prelude::*;
use mathmux::linalg::{self, Qr};

const ROWS: usize = 2500;

/// Each has a label, and says whether its columns are independent to working precision.
fn tall_matrices<T: Field>(t: &mut Trial<'_>, n: usize) -> Vec<(&'static str, Grid, bool)> {
    let random = t.random::<T>(ROWS, n);
    let mut mixed = |kind| random.times(&problem::<T>(t, Family::Square, [n, n], kind).a);
    let (ill_conditioned, deficient) = (mixed(Kind::IllConditioned), mixed(Kind::RankDeficient));
    let with_last = |column: &dyn Fn(usize) -> c64| {
        random.map(|i, j, value| if j + 1 == n { column(i) } else { value })
    };
    let far = by_precision::<T, _>(2_f64.powi(100), 2_f64.powi(900));
    let all = [
        ("random", random.clone(), true),
        ("far from their origin", random.map(|_, _, value| value + 30.0), true),
        ("in mixed units", random.map(|_, j, value| value * 1e3_f64.powi(j as i32 % 4)), true),
        ("weighted by rows", random.map(|i, _, value| value * 0.5_f64.powi(i as i32 % 20)), true),
        ("huge", random.scaled(far.into()), true),
        ("tiny", random.scaled(far.recip().into()), true),
        ("ill-conditioned", ill_conditioned, true),
        ("of a third of the rank", deficient, n == 1),
        ("with a repeated column", with_last(&|i| random[(i, 0)]), n == 1),
        ("with a column of zeros", with_last(&|_| ZERO), false),
        ("all tenths", Grid::full(ROWS, n, 0.1.into()), n == 1),
    ];
    all.into_iter().map(|(label, a, is_regular)| (label, a.rounded::<T>(), is_regular)).collect()
}

pub fn tall_factors<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    for n in [1, 3, 10] {
        let has_own_methods = ["native", "cpu", "gpu", "auto", "sycl:cpu"].contains(&t.selector);
        for (label, given, is_regular) in tall_matrices::<T>(t, n) {
            t.context = format!("\n  in {ROWS}×{n}, {label}");
            // The sums down a block of rows count as sixteen more columns.
            let order = if has_own_methods && is_regular { n + 16 } else { ROWS };
            let unit =
                given.values.iter().map(|value| value.norm()).fold(f64::MIN_POSITIVE, f64::max);
            let unscaled = |grid: Grid| grid.map(|_, _, value| value / unit);
            let (matrix, a) = (upload::<T>(q, &given)?, unscaled(given));
            let is_orthonormal =
                |what, q: &Grid| close::<T>(what, &gram(q), &identity(n), order, (n as f64).sqrt());

            let qr = Qr::new(q, &matrix)?;
            let (left, right) = (download(q, &qr.q()?)?, unscaled(download(q, &qr.r()?)?));
            is_orthonormal("QᴴQ", &left)?;
            require!(right == right.triangle(Uplo::Upper, Diag::NonUnit), "R is not triangular");
            close::<T>("Q·R", &left.times(&right), &a, order, a.norm())?;
            let refusal = kind(qr.solve(matrix.col(0)?));
            require!(refusal.is_none() == is_regular, "solving gives {refusal:?}");

            for (view, a) in [((&matrix).into(), a.clone()), (matrix.h(), a.h())] {
                let svd = linalg::svd(q, view)?;
                let (u, vh) = (download(q, &svd.u)?, download(q, &svd.vh)?);
                let s = unscaled(download(q, &svd.s)?);
                is_orthonormal("UᴴU", &u)?;
                is_orthonormal("VᴴV", &vh.h())?;
                close::<T>(
                    "U·S·Vᴴ",
                    &u.times(&diagonal(n, n, &s)).times(&vh),
                    &a,
                    order,
                    a.norm(),
                )?;
                let alone = unscaled(download(q, &linalg::svdvals(q, view)?)?);
                close::<T>("the values alone", &alone, &s, order, a.norm())?;
            }
        }
    }

    t.context = "\n  in a matrix with a NaN".into();
    let spoiled =
        t.random::<T>(ROWS, 3).map(|i, j, value| if (i, j) == (2400, 1) { POISON } else { value });
    let a = upload::<T>(q, &spoiled)?;
    for refusal in [kind(Qr::new(q, &a)), kind(linalg::svd(q, &a)), kind(linalg::pinv(q, &a))] {
        let names_it = matches!(refusal, Some(ErrorKind::NotFinite { row: 2400, col: 1, .. }));
        require!(names_it, "the error is {refusal:?}");
    }
    Ok(())
}

/// `QᴴQ`, summed by halves so that the check's own rounding does not grow with the rows.
fn gram(q: &Grid) -> Grid {
    fn sum(terms: &[c64]) -> c64 {
        let (left, right) = terms.split_at(terms.len() / 2);
        if terms.len() <= 4 { terms.iter().sum() } else { sum(left) + sum(right) }
    }
    let terms = |i, j| (0..q.rows).map(|k| q[(k, i)].conj() * q[(k, j)]).collect::<Vec<_>>();
    Grid::from_fn(q.cols, q.cols, |i, j| sum(&terms(i, j)))
}
