//! What makes libraries hang, exit, print or crash. The test matrix runs each case in a child
//! process with a time limit, and fails it if it prints.

use super::matrices::*;
use crate::cases::prelude::*;
use mathmux::blas::Transform;
use mathmux::lapack::{self, EigenOptions, Pencil};
use mathmux::{MatRef, Matrix, linalg};

pub fn not_finite<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, nan, infinity, lower, all) =
        (t.q, f64::NAN, f64::INFINITY, Uplo::Lower, &EigenOptions::new());
    let mut bad = vec![
        (Grid::of(&[[infinity, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 10.0]]), (0, 0)),
        (Grid::of(&[[nan, 1.0], [1.0, 2.0]]), (0, 0)),
        (Grid::full(70, 70, POISON), (0, 0)),
    ];
    for value in [
        nan.into(),
        (-infinity).into(),
        if T::TYPE.is_complex() { c64::new(1.0, nan) } else { infinity.into() },
    ] {
        bad.push((
            t.random::<T>(70, 70).map(|i, j, old| if (i, j) == (61, 17) { value } else { old }),
            (61, 17),
        ));
    }
    for (grid, place) in bad {
        t.context = format!("\n  in {} at {place:?} of {} rows", grid[place], grid.rows);
        let (n, a, eye) =
            (grid.rows, || upload::<T>(q, &grid), || Matrix::<T>::identity(q, grid.rows));
        let refusals = [
            kind(lapack::heevd(q, lower, &mut a()?, &mut zeros(q, n)?, all)),
            kind(lapack::hegvd(
                q,
                Pencil::Quotient,
                lower,
                &mut a()?,
                &mut eye()?,
                &mut zeros(q, n)?,
                all,
            )),
            kind(lapack::hegvd(
                q,
                Pencil::Quotient,
                lower,
                &mut eye()?,
                &mut a()?,
                &mut zeros(q, n)?,
                all,
            )),
            kind(lapack::gels(q, &mut a()?, &mut eye()?)),
            kind(lapack::gels(q, &mut eye()?, &mut a()?)),
            kind(lapack::sytrf(q, lower, &mut a()?)),
            kind(lapack::hetrf(q, lower, &mut a()?)),
            kind(linalg::eigh(q, lower, &a()?)),
            kind(linalg::eig(q, &a()?)),
            kind(linalg::eigvals(q, &a()?)),
            kind(linalg::svd(q, &a()?)),
            kind(linalg::svdvals(q, &a()?)),
            kind(linalg::lstsq(q, &a()?, &eye()?)),
            kind(linalg::lstsq(q, &eye()?, &a()?)),
            kind(linalg::pinv(q, &a()?)),
            kind(linalg::solve(q, &a()?, &eye()?)),
            kind(linalg::inv(q, &a()?)),
            kind(linalg::det(q, &a()?)),
            kind(linalg::slogdet(q, &a()?)),
            kind(linalg::Lu::new(q, &a()?)),
            kind(linalg::Qr::new(q, &a()?)),
        ];
        let is_right = |refusal: &Option<ErrorKind>| matches!(*refusal, Some(ErrorKind::NotFinite { row, col, .. }) if (row, col) == place);
        require!(refusals.iter().all(is_right), "the outcomes are {refusals:?}");

        // The others may carry it through, or fail. They only have to come back.
        let (mut tau, mut other, mut d, mut e) =
            (zeros::<T>(q, n)?, zeros::<T>(q, n)?, zeros(q, n)?, zeros(q, n - 1)?);
        let (mut factors, mut c) = (a()?, a()?);
        lapack::geqrf(q, &mut factors, &mut tau)?;
        lapack::unmqr(q, Side::Left, Transform::Adjoint, &factors, &tau, &mut c)?;
        lapack::ungqr(q, &mut factors, &tau)?;
        require!(
            download(q, &c)?.norm().is_nan() || download(q, &c)?.norm().is_infinite(),
            "QR hides it"
        );
        lapack::gerqf(q, &mut a()?, &mut tau)?;
        lapack::hetrd(q, lower, &mut a()?, &mut d, &mut e, tau.slice_mut(1..)?)?;
        lapack::gebrd(q, &mut a()?, &mut d, &mut e, &mut tau, &mut other)?;
        drop(lapack::trtri(q, lower, Diag::NonUnit, &mut a()?));
        let mut batch = mathmux::Batch::from_view(q, mathmux::BatchRef::broadcast(&a()?, 5)?)?;
        let pivots = lapack::getrf_batch(q, &mut batch)?;
        lapack::getri_batch(q, &mut batch, &pivots)?.failures()?;
        require!(pivots.to_vec()?.len() == 5, "the batch has lost pivots");
    }
    Ok(())
}

/// A pivot search passes over NaN, and an update may skip a zero multiplier, so an identity hides most.
pub fn nan_at_each_place<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    for (n, places) in
        [(2, vec![0, 1]), (3, vec![0, 1, 2]), (40, vec![0, 17, 39]), (140, vec![1, 139])]
    {
        let b = Grid::from_fn(n, 1, |i, _| (i as f64 + 1.0).into());
        let dense = t.random::<T>(n, n).dominant::<T>();
        for (place, clean) in cross(cross(places.clone(), places), [&identity(n), &dense]) {
            t.context = format!("\n  in NaN at {place:?} of {n} rows");
            let a = clean.map(|i, j, old| if (i, j) == place { f64::NAN.into() } else { old });
            let (mut a, mut x) = (upload::<T>(q, &a)?, upload::<T>(q, &b)?);
            for refusal in [kind(linalg::solve(q, &a, &x)), kind(linalg::det(q, &a))] {
                let is_right = matches!(refusal, Some(ErrorKind::NotFinite { row, col, .. }) if (row, col) == place);
                require!(is_right, "the outcome is {refusal:?}");
            }
            let (mut batch, mut xs) = (repeated(&a)?, repeated(&x)?);
            let pivots = lapack::getrf_batch(q, &mut batch)?;
            let failures = lapack::getrs_batch(q, &batch, &pivots, &mut xs)?.failures()?;
            let shows = download(q, xs.matrix(0)?)?.norm().is_nan();
            require!(shows || !failures.is_empty(), "a batch swallows it");
            let failed = lapack::gesv(q, &mut a, &mut x).is_err();
            require!(failed || download(q, &x)?.norm().is_nan(), "gesv swallows it");
        }
    }
    let x = linalg::solve(q, &Matrix::<T>::identity(q, 2)?, &values::<T, 2>([f64::NAN, 1.0]))?;
    require!(download(q, &x)?.norm().is_nan(), "a NaN in the right-hand side is lost");
    Ok(())
}

fn repeated<T: Field>(a: &Matrix<T>) -> mathmux::Result<mathmux::Batch<T>> {
    mathmux::Batch::from_view(a.queue(), mathmux::BatchRef::broadcast(a, 8)?)
}

/// A view that repeats one element is refused before it is read, or this would take hours.
pub fn too_large<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, one) = (t.q, [T::one()]);
    let long = MatRef::strided(&one, 1 << 44, 1, 0, 0)?;
    let refusals = [
        kind(linalg::lstsq(q, long, long)),
        kind(linalg::lstsq(q, long.t(), &one)),
        kind(linalg::pinv(q, long)),
        kind(linalg::Qr::new(q, long)),
        kind(linalg::solve(q, &one, long.t())),
    ];
    require!(refusals == [Some(ErrorKind::OutOfMemory); 5], "the outcomes are {refusals:?}");
    Ok(())
}

/// LAPACK writes to the reflectors that it applies, and these are in read-only pages.
pub fn read_only_reflectors<T: Field>(t: &mut Trial<'_>) -> Outcome {
    static ONES: [f64; 4] = [1.0; 4];
    let (q, a, tau) = (t.q, MatRef::col_major(&ONES, 2, 2)?, &ONES[..1]);
    let [mut x, mut y, mut z] = [[3.0, 5.0]; 3];
    lapack::unmqr(q, Side::Left, Transform::Identity, a, tau, &mut x)?;
    lapack::unmrq(q, Side::Left, Transform::Identity, a, tau, &mut y)?;
    lapack::unmtr(q, Side::Left, Uplo::Lower, Transform::Identity, a, tau, &mut z)?;
    matches::<T>(
        "the products",
        &Grid::of(&[x, y, z]),
        &Grid::of(&[[-5.0, -3.0], [-5.0, -3.0], [3.0, 0.0]]),
    )
}

pub fn misfits<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, all) = (t.q, &EigenOptions::new());
    let (m, v) = (|rows, cols| Matrix::<T>::zeros(q, rows, cols), |len| zeros::<T>(q, len));
    let refusals = [
        kind(lapack::geqrf(q, &mut m(4, 3)?, &mut v(4)?)),
        kind(lapack::ungqr(q, &mut m(3, 4)?, &v(3)?)),
        kind(lapack::ungqr(q, &mut m(4, 2)?, &v(3)?)),
        kind(lapack::unmqr(q, Side::Right, Transform::Identity, &m(4, 2)?, &v(2)?, &mut m(4, 3)?)),
        kind(lapack::unmrq(q, Side::Left, Transform::Identity, &m(2, 4)?, &v(3)?, &mut m(4, 3)?)),
        kind(lapack::ungtr(q, Uplo::Lower, &mut m(4, 4)?, &v(4)?)),
        kind(lapack::ungbr(q, Side::Left, (5, 3), &mut m(5, 2)?, &v(3)?)),
        kind(lapack::ungbr(q, Side::Right, (5, 3), &mut m(5, 3)?, &v(3)?)),
        kind(lapack::hetrd(
            q,
            Uplo::Lower,
            &mut m(3, 3)?,
            &mut zeros(q, 3)?,
            &mut zeros(q, 3)?,
            &mut v(2)?,
        )),
        kind(lapack::gels(q, &mut m(2, 4)?, &mut m(2, 1)?)),
        kind(lapack::heevd(q, Uplo::Lower, &mut m(3, 3)?, &mut zeros(q, 2)?, all)),
        kind(lapack::gesvd(q, &mut m(5, 3)?, &mut zeros(q, 3)?, &mut m(5, 4)?, &mut m(3, 3)?)),
        kind(lapack::geev_values(q, &mut m(3, 2)?, &mut mathmux::Vector::zeros(q, 3)?)),
        kind(lapack::potrs_batch(
            q,
            Uplo::Lower,
            mathmux::BatchRef::broadcast(&m(2, 2)?, 3)?,
            &mut m(2, 2)?,
        )),
        kind(linalg::lstsq(q, &m(3, 2)?, &v(2)?)),
        kind(linalg::det(q, &m(3, 2)?)),
    ];
    require!(
        refusals.iter().all(|&refusal| refusal == Some(ErrorKind::Shape)),
        "the outcomes are {refusals:?}"
    );
    Ok(())
}
