//! Finite input at both ends of the range, subnormal numbers included.

use super::matrices::*;
use super::singular::solutions;
use crate::cases::prelude::*;
use mathmux::linalg::{self, Cholesky, Eigh, Qr};

/// `value / s`, in two steps because the reciprocal of `s` may overflow.
fn over(grid: &Grid, s: f64) -> Grid {
    grid.map(|_, _, value| c64::new(value.re / s, value.im / s))
}

pub fn range_ends<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, ends) = (t.q, by_precision::<T, _>([3e38, 1e-39, 1e-42], [1e308, 1e-309, 1e-320]));
    let agrees =
        |what: &str, got: &Grid, want: &[f64]| matches::<T>(what, got, &Grid::column(want));
    for s in ends.map(|s| T::narrow(s.into()).widen().re) {
        t.context = format!("\n  in s = {s:e}");
        let turn = Grid::of(&[[s, s], [-s, s]]);
        let (b, want) = (Grid::of(&[[s, s], [0.0, -s]]), Grid::of(&[[0.5, 1.0], [0.5, 0.0]]));
        let (stored, right) = (upload::<T>(q, &turn)?, upload::<T>(q, &b)?);
        for x in solutions::<T>(q, &turn, &b)? {
            matches::<T>("X", &x?, &want)?;
        }
        matches::<T>("the fit", &download(q, &linalg::lstsq(q, &stored, &right)?.x)?, &want)?;
        let logs = [linalg::slogdet(q, &stored)?.log_abs, Qr::new(q, &stored)?.log_abs_det()?];
        agrees("the log-determinants", &download(q, &logs)?, &[2.0 * s.ln() + 2_f64.ln(); 2])?;

        let ones = upload::<T>(q, &Grid::full(4, 4, s.into()))?;
        let fit = linalg::lstsq(q, &ones, ones.col(0)?)?;
        require!(fit.rank == 1, "the rank is {}", fit.rank);
        agrees("the shortest fit", &download(q, &fit.x)?, &[0.25; 4])?;
        let tall = upload::<T>(q, &Grid::full(50, 1, s.into()))?;
        agrees("a tall fit", &download(q, &linalg::lstsq(q, &tall, &tall)?.x)?, &[1.0])?;
        let qr = Qr::new(q, &tall)?;
        agrees("a tall solve", &download(q, &qr.solve(&tall)?)?, &[1.0])?;
        orthonormal::<T>("Q", &download(q, &qr.q()?)?)?;
    }

    // Multiples of these are exact, subnormal or not, and the results are held to their own spacing.
    let ends = by_precision::<T, _>([(124, 0), (-135, 9)], [(1020, 0), (-1040, 18)]);
    for (exponent, lost_bits) in ends {
        t.context = format!("\n  in s = 2^{exponent}");
        let (s, error) =
            (f64::from(exponent).exp2(), 32.0 * T::EPSILON * f64::from(lost_bits).exp2());
        let scaled = |a: &Grid| upload::<T>(q, &a.scaled(s.into()));
        let a = scaled(&Grid::of(&[[7.0, 6.0], [6.0, 7.0]]))?;
        let cholesky = Cholesky::new(q, Uplo::Lower, &a)?;
        let x = cholesky.solve(&scaled(&Grid::column(&[15.0, 11.0]))?)?;
        each_within("X", &download(q, &x)?, &Grid::column(&[3.0, -1.0]), 64.0 * T::EPSILON)?;
        agrees(
            "the log-determinant",
            &download(q, &[cholesky.log_det()?])?,
            &[13_f64.ln() + 2.0 * s.ln()],
        )?;

        let values = over(&download(q, &linalg::eigh(q, Uplo::Upper, &a)?.values)?, s);
        each_within("the eigenvalues", &values, &Grid::column(&[1.0, 13.0]), error)?;
        for values in [linalg::svdvals(q, &a)?, linalg::lstsq(q, &a, &a)?.singular_values] {
            let values = over(&download(q, &values)?, s);
            each_within("the singular values", &values, &Grid::column(&[13.0, 1.0]), error)?;
        }
        let metric = scaled(&Grid::of(&[[3.0, 1.0], [1.0, 3.0]]))?;
        let pairs = Eigh::builder(Uplo::Lower, &a).generalized(&metric).solve(q)?;
        agrees("the generalized values", &download(q, &pairs.values)?, &[0.5, 3.25])?;
        let sizes = download(q, &pairs.vectors)?.map(|_, _, v| (v.norm() * s.sqrt()).into());
        matches::<T>("their vectors", &sizes, &Grid::of(&[[0.5, 0.125_f64.sqrt()]; 2]))?;
    }

    t.context = "\n  in the inverse of a huge matrix".into();
    let s = by_precision::<T, _>(2_f64.powi(127), 2_f64.powi(1023));
    let huge = upload::<T>(q, &Grid::of(&[[s, s], [-s, s]]))?;
    for inverse in [linalg::inv(q, &huge)?, linalg::pinv(q, &huge)?] {
        let want = Grid::of(&[[0.5, -0.5], [0.5, 0.5]]);
        matches::<T>("the inverse", &download(q, &inverse)?.scaled(s.into()), &want)?;
    }

    t.context = "\n  in right-hand sides that span the range".into();
    let [large, small] = by_precision::<T, _>([1e30, 1e-30], [1e290, 1e-290]);
    let b = Grid::of(&[[large, s], [small, s]]).rounded::<T>();
    for x in solutions::<T>(q, &identity(2), &b)? {
        each_within("X", &x?, &b, T::EPSILON)?;
    }
    for x in solutions::<T>(q, &Grid::of(&[[1.0, 1.0], [-1.0, 1.0]]), &Grid::column(&[s, s]))? {
        agrees("x", &over(&x?, s), &[0.0, 1.0])?;
    }
    Ok(())
}
