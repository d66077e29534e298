//! The functions that return owned results.

use super::matrices::*;
use super::reflectors::fits;
use super::spectra::{check_eig, check_generalized, check_pairs, check_svd};
use crate::cases::prelude::*;
use mathmux::lapack::Pencil;
use mathmux::linalg::{self, Cholesky, Eigh, Lu, Norm, Qr};
use mathmux::{MatRef, Queue};
use num_complex::Complex;

/// The routines below have met the large matrices.
fn modest<T: Field>(t: &mut Trial<'_>, family: Family) -> Vec<Problem> {
    problems::<T>(t, family).into_iter().filter(|p| p.a.values.len() <= 4000).collect()
}

/// Runs a function of one matrix, stored in many ways, and sees that the matrix stays as it was.
fn each<T: Field, R>(
    t: &mut Trial<'_>,
    p: &Problem,
    call: impl Fn(&Queue, MatRef<'_, T>) -> mathmux::Result<R>,
    check: impl Fn(R) -> Outcome,
) -> Outcome {
    t.sweep(
        p.label.clone(),
        p.work,
        [input::<T>(&p.given())],
        |q, [a]| call(q, a.mat()),
        |result, _| check(result),
    )
}

fn rank(p: &Problem) -> Option<usize> {
    let k = p.a.rows.min(p.a.cols);
    match p.kind {
        Kind::Zero => Some(0),
        Kind::RankDeficient => Some(k / 3 + 1),
        Kind::IllConditioned => None,
        _ => Some(k),
    }
}

pub fn lstsq<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let mut all = modest::<T>(t, Family::Rectangular);
    all.extend(
        [Kind::RankDeficient, Kind::Huge, Kind::Tiny]
            .map(|kind| problem::<T>(t, Family::Rectangular, [40, 12], kind)),
    );
    for p in all {
        // The first column has a residual. The second has a shortest solution that is known.
        let shortest = p.a.h().times(&t.random::<T>(p.a.rows, 1));
        let b = t.random::<T>(p.a.rows, 1).beside(&p.a.times(&shortest)).rounded::<T>();
        let operands = [input::<T>(&p.given()), input::<T>(&b.scaled(p.scale.into()))];
        let call = |q: &Queue, [a, b]: &mut [crate::stored::Stored; 2]| {
            let fit = linalg::lstsq::<T>(q, a.mat(), b.mat())?;
            Ok((download(q, &fit.x)?, fit.rank))
        };
        t.sweep(p.label.clone(), p.work, operands, call, |(x, found), _| {
            if let Some(rank) = rank(&p) {
                require!(found == rank, "the rank is {found}, not {rank}");
                close::<T>(
                    "X",
                    &Grid::column(&x.values[x.rows..]),
                    &shortest,
                    p.a.rows.max(p.a.cols),
                    10.0 * shortest.norm(),
                )?;
            }
            fits::<T>(&p.a, &x, &b)
        })?;
    }
    Ok(())
}

pub fn pinv<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for p in modest::<T>(t, Family::Rectangular).iter().filter(|p| rank(p).is_some()) {
        each::<T, _>(
            t,
            p,
            |q, a| download(q, &linalg::pinv(q, a)?),
            |x| {
                let (a, x, n) = (&p.a, x.scaled(p.scale.into()), p.a.rows.max(p.a.cols));
                let (left, right, size) = (a.times(&x), x.times(a), a.norm() * x.norm());
                close::<T>("A·X·A", &left.times(a), a, n, size * a.norm())?;
                close::<T>("X·A·X", &right.times(&x), &x, n, size * x.norm())?;
                close::<T>("(A·X)ᴴ", &left.h(), &left, n, size).and(close::<T>(
                    "(X·A)ᴴ",
                    &right.h(),
                    &right,
                    n,
                    size,
                ))
            },
        )?;
    }
    Ok(())
}

pub fn inv<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for p in modest::<T>(t, Family::Square).iter().filter(|p| !p.is_singular()) {
        each::<T, _>(
            t,
            p,
            |q, a| download(q, &linalg::inv(q, a)?),
            |x| inverts::<T>(&p.a, &x.scaled(p.scale.into())),
        )?;
    }
    Ok(())
}

fn is_near<T: Field>(what: &str, got: impl Number, want: impl Into<c64>) -> Outcome {
    matches::<T>(what, &Grid::column(&[got.widen()]), &Grid::column(&[want.into()]))
}

pub fn det<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, twist) = (t.q, T::narrow(c64::new(3.0, 4.0)).widen());
    let a = upload::<T>(
        q,
        &Grid::of(&[[ZERO, twist, ONE], [2.0.into(), ONE, ZERO], [ZERO, ZERO, 5.0.into()]]),
    )?;
    let found = linalg::slogdet(q, &a)?;
    is_near::<T>("det", linalg::det(q, &a)?, -10.0 * twist)?;
    is_near::<T>("the sign", found.sign, -twist / twist.norm())?;
    is_near::<T>("the logarithm", found.log_abs, (10.0 * twist.norm()).ln())?;
    is_near::<T>("an empty matrix's", linalg::det(q, &upload::<T>(q, &identity(0))?)?, 1.0)?;

    // The product overflows on the way, but not in the end.
    let huge = problem::<T>(t, Family::Square, [1, 1], Kind::Huge).scale;
    let steps = Grid::column(&[huge, huge, huge, 1.0 / huge, 1.0 / huge, -3.0 / huge]);
    is_near::<T>(
        "a graded matrix's",
        linalg::det(q, &upload::<T>(q, &diagonal(6, 6, &steps))?)?,
        -3.0,
    )?;
    let large = upload::<T>(q, &diagonal(3, 3, &steps))?;
    is_near::<T>(
        "a huge matrix's logarithm",
        linalg::slogdet(q, &large)?.log_abs,
        3.0 * huge.ln(),
    )?;
    require!(
        linalg::det(q, &large)?.widen().re == f64::INFINITY,
        "a huge determinant is not infinite"
    );

    let singular = linalg::slogdet(q, &upload::<T>(q, &Grid::full(2, 2, ONE))?)?;
    require!(
        (singular.sign, singular.log_abs.into()) == (T::zero(), f64::NEG_INFINITY),
        "a singular matrix has {singular:?}"
    );
    Ok(())
}

pub fn norm<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for p in modest::<T>(t, Family::Rectangular) {
        let sums = |a: &Grid| {
            (0..a.cols).map(|j| (0..a.rows).map(|i| a[(i, j)].norm()).sum()).fold(0.0, f64::max)
        };
        let s = download(t.q, &linalg::svdvals(t.q, &upload::<T>(t.q, &p.a)?)?)?.values;
        let known = [
            (Norm::Frobenius, p.a.norm()),
            (Norm::One, sums(&p.a)),
            (Norm::Infinity, sums(&p.a.t())),
            (Norm::Max, sums(&Grid::column(&p.a.values).t())),
            (Norm::Two, s.first().map_or(0.0, |s| s.re)),
            (Norm::Nuclear, s.iter().map(|s| s.re).sum()),
        ];
        for (norm, want) in known {
            let check = |got: T::Real| {
                close::<T>(
                    &format!("{norm:?}"),
                    &p.unscaled(&Grid::column(&[got.widen()])),
                    &Grid::column(&[want]),
                    p.a.rows,
                    want,
                )
            };
            each::<T, _>(t, &p, |q, a| linalg::norm(q, norm, a), check)?;
        }
    }
    let spoiled = values::<T, 3>([1.0, f64::NAN, 2.0]);
    for norm in [Norm::Frobenius, Norm::One, Norm::Infinity, Norm::Max] {
        require!(linalg::norm(t.q, norm, &spoiled)?.widen().is_nan(), "{norm:?} hides a NaN");
    }
    Ok(())
}

pub fn eigh<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (p, uplo) in with_triangles(&modest::<T>(t, Family::Hermitian)) {
        let (n, b) = (p.a.rows, t.random::<T>(p.a.rows, p.a.rows).dominant::<T>().hermitian());
        let metric = upload::<T>(t.q, &b.stored_triangle(uplo, Diag::NonUnit))?;
        let call = |q: &Queue, a: MatRef<'_, T>| {
            let some = || Eigh::builder(uplo, a).generalized(&metric).range(n / 2..n);
            let read = |found: Eigh<T>| {
                Ok([p.unscaled(&download(q, &found.values)?), download(q, &found.vectors)?])
            };
            Ok((
                linalg::eigh(q, uplo, a).and_then(read)?,
                some().solve(q).and_then(read)?,
                download(q, &some().values(q)?)?,
            ))
        };
        each(t, p, call, |([values, vectors], [some, theirs], alone)| {
            check_pairs::<T>(&p.a, &values, &vectors)?;
            check_generalized::<T>(Pencil::Quotient, [&p.a, &b], &some, &theirs)?;
            close::<T>("the values alone", &p.unscaled(&alone), &some, n, p.a.norm())
        })?;
    }
    Ok(())
}

pub fn eig<T: Field>(t: &mut Trial<'_>) -> Outcome
where
    Complex<T::Real>: Number,
{
    for p in modest::<T>(t, Family::Square).iter().filter(|p| p.a.rows < 10) {
        let call = |q: &Queue, a: MatRef<'_, T>| {
            linalg::eig(q, a)
                .and_then(|found| Ok((download(q, &found.values)?, download(q, &found.vectors)?)))
        };
        each(t, p, call, |(values, vectors)| check_eig::<T>(&p.a, &p.unscaled(&values), &vectors))?;
    }
    let mut turn = download(
        t.q,
        &linalg::eigvals(t.q, &upload::<T>(t.q, &Grid::of(&[[1.0, -2.0], [2.0, 1.0]]))?)?,
    )?;
    turn.values.sort_by(|x, y| x.im.total_cmp(&y.im));
    matches::<T>(
        "a rotation's values",
        &turn,
        &Grid::column(&[c64::new(1.0, -2.0), c64::new(1.0, 2.0)]),
    )
}

pub fn svd<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for p in modest::<T>(t, Family::Rectangular) {
        let call = |q: &Queue, a: MatRef<'_, T>| {
            linalg::svd(q, a).and_then(|found| {
                Ok([download(q, &found.u)?, download(q, &found.s)?, download(q, &found.vh)?])
            })
        };
        each(t, &p, call, |[u, s, vh]| check_svd::<T>(&p.a, [&u, &p.unscaled(&s), &vh]))?;
    }
    Ok(())
}

pub fn factors<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (n, uplo) in cross([0, 1, 6, 45], UPLOS) {
        let (q, a, b) = (t.q, t.random::<T>(n, n).dominant::<T>().hermitian(), t.random::<T>(n, 2));
        let (whole, right) = (upload::<T>(q, &a)?, upload::<T>(q, &b)?);
        let cholesky =
            Cholesky::new(q, uplo, &upload::<T>(q, &a.stored_triangle(uplo, Diag::NonUnit))?)?;
        let (lu, qr, l) = (Lu::new(q, &whole)?, Qr::new(q, &whole)?, download(q, cholesky.l())?);
        matches::<T>("L·Lᴴ", &l.times(&l.h()), &a)?;
        for x in [cholesky.solve(&right)?, lu.solve(&right)?, qr.solve(&right)?] {
            solves::<T>(&a, &download(q, &x)?, &b)?;
        }
        for x in [cholesky.inverse()?, lu.inverse()?, qr.inverse()?] {
            inverts::<T>(&a, &download(q, &x)?)?;
        }
        let want = (0..n).map(|i| 2.0 * l[(i, i)].re.ln()).sum::<f64>();
        for found in [cholesky.log_det()?, lu.slogdet()?.log_abs, qr.log_abs_det()?] {
            is_near::<T>("the log-determinant", found, want)?;
        }
    }
    for [m, n] in [[9, 4], [4, 9], [3, 0]] {
        let (q, a, b) = (t.q, t.random::<T>(m, n), t.random::<T>(m, 2));
        let qr = Qr::new(q, &upload::<T>(q, &a)?)?;
        let (columns, r, x) =
            (download(q, &qr.q()?)?, download(q, &qr.r()?)?, qr.solve(&upload::<T>(q, &b)?));
        require!(r == r.triangle(Uplo::Upper, Diag::NonUnit), "R is not triangular");
        orthonormal::<T>("Q", &columns).and(matches::<T>("Q·R", &columns.times(&r), &a))?;
        match m < n {
            true => {
                require!(kind(x) == Some(ErrorKind::Shape), "a wide matrix solves");
            }
            false => fits::<T>(&a, &download(q, &x?)?, &b)?,
        }
    }
    Ok(())
}
