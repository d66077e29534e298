//! Estimates of the reciprocal condition number, against that of an explicit inverse.

use super::matrices::*;
use crate::cases::prelude::*;
use mathmux::linalg::{Cholesky, Lu, Norm, Qr};
use mathmux::{Real, lapack};

fn one_norm(a: &Grid) -> f64 {
    (0..a.cols).map(|j| (0..a.rows).map(|i| a[(i, j)].norm()).sum()).fold(0.0, f64::max)
}

/// By Gauss–Jordan elimination with partial pivoting.
fn inverse(a: &Grid) -> Grid {
    let (n, both) = (a.rows, a.beside(&identity(a.rows)).t());
    let mut rows: Vec<Vec<c64>> = both.values.chunks(2 * n).map(<[c64]>::to_vec).collect();
    for j in 0..n {
        let best = (j..n).max_by(|&p, &r| rows[p][j].norm().total_cmp(&rows[r][j].norm()));
        rows.swap(j, best.expect("a row is left"));
        let pivot: Vec<c64> = rows[j].iter().map(|value| value / rows[j][j]).collect();
        for row in &mut rows {
            let factor = row[j];
            row.iter_mut().zip(&pivot).for_each(|(value, term)| *value -= factor * term);
        }
        rows[j] = pivot;
    }
    Grid::from_fn(n, n, |i, j| rows[i][n + j])
}

/// An estimate is too large if anything. Rounding moves it by a few percent at 100ε.
fn estimates(got: impl Number, a: &Grid) -> Outcome {
    let want = if a.rows == 0 { 1.0 } else { 1.0 / (one_norm(a) * one_norm(&inverse(a))) };
    let got = got.widen().re;
    require!((0.9 * want..=4.0 * want).contains(&got), "the estimate is {got:e}, for {want:e}");
    Ok(())
}

fn regular<T: Field>(t: &mut Trial<'_>, family: Family) -> Vec<Problem> {
    problems::<T>(t, family).into_iter().filter(|p| !p.is_singular() && p.a.rows < 100).collect()
}

/// The matrix whose 1-norm is this norm of `a`.
fn turned(norm: Norm, a: &Grid) -> Grid {
    if norm == Norm::One { a.clone() } else { a.t() }
}

pub fn gecon<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    for (p, norm) in cross(&regular::<T>(t, Family::Square), [Norm::One, Norm::Infinity]) {
        let mut lu = upload::<T>(q, &p.given())?;
        lapack::getrf(q, &mut lu)?;
        let a_norm = Real::nearest(p.scale * one_norm(&turned(norm, &p.a)));
        t.sweep(
            format!("{}, {norm:?}", p.label),
            p.work,
            [input::<T>(&download(q, &lu)?)],
            |q, [lu]| lapack::gecon::<T>(q, norm, lu.mat(), a_norm),
            |rcond, _| estimates(rcond, &turned(norm, &p.a)),
        )?;
        if p.kind == Kind::Random && p.a.rows > 5 {
            estimates(Lu::new(q, &upload::<T>(q, &p.a)?)?.rcond()?, &p.a)?;
        }
    }
    let (mut ones, two) = (upload::<T>(q, &Grid::full(2, 2, ONE))?, Real::nearest(2.0));
    require!(Lu::new(q, &ones)?.rcond()?.widen() == ZERO, "a singular `Lu` has a condition");
    lapack::getrf(q, &mut ones)?;
    require!(lapack::gecon(q, Norm::One, &ones, two)?.widen() == ZERO, "a singular matrix has one");
    let refusals = [
        kind(lapack::gecon(q, Norm::Two, &ones, two)),
        kind(lapack::gecon(q, Norm::One, &ones, Real::nearest(-1.0))),
        kind(lapack::gecon(q, Norm::One, &ones, Real::nearest(f64::NAN))),
    ];
    require!(refusals == [Some(ErrorKind::InvalidArgument); 3], "the outcomes are {refusals:?}");
    Ok(())
}

pub fn pocon<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    for (p, uplo) in with_triangles(&regular::<T>(t, Family::Definite)) {
        let mut factor = upload::<T>(q, &p.given())?;
        lapack::potrf(q, uplo, &mut factor)?;
        let a_norm = Real::nearest(p.scale * one_norm(&p.a));
        t.sweep(
            format!("{}, {uplo:?}", p.label),
            p.work,
            [input::<T>(&download(q, &factor)?.stored_triangle(uplo, Diag::NonUnit))],
            |q, [factor]| lapack::pocon::<T>(q, uplo, factor.mat(), a_norm),
            |rcond, _| estimates(rcond, &p.a),
        )?;
        if p.kind == Kind::Random {
            estimates(Cholesky::new(q, uplo, &upload::<T>(q, &p.a)?)?.rcond()?, &p.a)?;
        }
    }
    Ok(())
}

pub fn trcon<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let flags = cross(cross(UPLOS, [Diag::NonUnit, Diag::Unit]), [Norm::One, Norm::Infinity]);
    for (n, ((uplo, diag), norm)) in cross([0, 1, 3, 12], flags) {
        let a = t
            .random::<T>(n, n)
            .map(|i, j, old| if i == j { old + 1.5 } else { old })
            .rounded::<T>();
        t.sweep(
            format!("n = {n}, {uplo:?}, {diag:?}, {norm:?}"),
            n.pow(3),
            [input::<T>(&a.stored_triangle(uplo, diag))],
            |q, [a]| lapack::trcon::<T>(q, norm, uplo, diag, a.mat()),
            |rcond, _| estimates(rcond, &turned(norm, &a.triangle(uplo, diag))),
        )?;
    }
    // The norm of this one overflows.
    let (q, ones) = (t.q, Grid::full(4, 4, ONE).triangle(Uplo::Upper, Diag::NonUnit));
    let huge = upload::<T>(q, &ones.scaled(by_precision::<T, _>(3e38, 1e308).into()))?;
    estimates(lapack::trcon(q, Norm::One, Uplo::Upper, Diag::NonUnit, &huge)?, &ones)?;
    let qr = Qr::new(q, &upload::<T>(q, &t.random::<T>(30, 20))?)?;
    estimates(qr.rcond()?, &download(q, &qr.r()?)?)
}
