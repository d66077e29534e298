//! Sizes and values at which some vendor's routine fails, although its manual allows them.

use super::matrices::*;
use super::reflectors::Format;
use super::spectra::check_pairs;
use crate::cases::prelude::*;
use mathmux::blas::Transform;
use mathmux::lapack::{self, EigenOptions};
use mathmux::{Batch, BatchRef, Matrix, Vector, linalg};

/// One size, and under full effort another.
fn usual_and_full<S>(t: &Trial<'_>, usual: S, full: S) -> Vec<S> {
    std::iter::once(usual).chain((t.effort == Effort::Full).then_some(full)).collect()
}

/// [`close`] with the bound for sums of `len` terms, which grows only as the root of `len`.
fn close_sums<T: Field>(what: &str, got: &Grid, want: &Grid, len: usize) -> Outcome {
    close::<T>(what, got, want, len.isqrt(), want.norm())
}

/// cuSOLVER counts the workspace of `unmqr` and its kin in 32 bits.
pub fn tall_reflectors<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    for [m, n] in usual_and_full(t, [30_011, 3], [9_000_000, 2]) {
        t.context = format!("\n  at {m}×{n}");
        let a = t.random::<T>(m, n);
        let (mut factors, mut tau) = (upload::<T>(q, &a)?, zeros::<T>(q, n)?);
        lapack::geqrf(q, &mut factors, &mut tau)?;
        let r = download(q, &factors)?.triangle(Uplo::Upper, Diag::NonUnit);

        let mut c = upload::<T>(q, &a)?;
        lapack::unmqr(q, Side::Left, Transform::Adjoint, &factors, &tau, &mut c)?;
        close_sums::<T>("Qᴴ·A", &download(q, &c)?, &r, m)?;
        let mut c = upload::<T>(q, &r.h())?;
        lapack::unmqr(q, Side::Right, Transform::Adjoint, &factors, &tau, &mut c)?;
        close_sums::<T>("Rᴴ·Qᴴ", &download(q, &c)?, &a.h(), m)?;

        let mut of_bidiagonal = factors.try_clone()?;
        lapack::ungqr(q, &mut factors, &tau)?;
        lapack::ungbr(q, Side::Left, (m, n), &mut of_bidiagonal, &tau)?;
        for formed in [&factors, &of_bidiagonal] {
            close_sums::<T>("Q·R", &download(q, formed)?.times(&r.corner(n, n)), &a, m)?;
        }
    }
    Ok(())
}

/// Its `geqrf` wants thousands of bytes for each column, and its `unmqr` and `unmtr` hundreds.
pub fn wide_reflectors<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    for [m, n] in usual_and_full(t, [3, 70_001], [2, 9_000_000]) {
        t.context = format!("\n  at {m}×{n}");
        let a = t.random::<T>(m, n);
        let (mut factors, mut tau) = (upload::<T>(q, &a)?, zeros::<T>(q, m)?);
        lapack::geqrf(q, &mut factors, &mut tau)?;
        let (stored, taus) = (download(q, &factors)?, download(q, &tau)?);
        let (square, r) = (stored.corner(m, m), stored.triangle(Uplo::Upper, Diag::NonUnit));
        close::<T>("Q·R", &Format::Columns(0).product(&square, &taus).times(&r), &a, m, a.norm())?;

        let (reflectors, mut c) = (upload::<T>(q, &square)?, upload::<T>(q, &r)?);
        lapack::unmqr(q, Side::Left, Transform::Identity, &reflectors, &tau, &mut c)?;
        close::<T>("Q·R by unmqr", &download(q, &c)?, &a, m, a.norm())?;

        let taus = Format::Columns(1).taus::<T>(&square, m - 1);
        let (tau, mut c) = (upload::<T>(q, &taus)?, upload::<T>(q, &a)?);
        let (side, transform) = (Side::Left, Transform::Identity);
        lapack::unmtr(q, side, Uplo::Lower, transform, &reflectors, tau.col(0)?, &mut c)?;
        let want = Format::Columns(1).product(&square, &taus).times(&a);
        close::<T>("Q·C by unmtr", &download(q, &c)?, &want, m, a.norm())?;
    }
    Ok(())
}

/// Its `getrs` fails on very many right-hand sides, and its `sytrs` solves none of more than 1024.
pub fn many_right_sides<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, uplo) = (t.q, Uplo::Lower);
    // Its factorizations have to exchange rows.
    let a = Grid::of(&[[1.0, 4.0, 2.0], [4.0, 20.0, 6.0], [2.0, 6.0, 30.0]]);
    for sides in usual_and_full(t, 70_001, 3_000_000) {
        let b = t.random::<T>(3, sides);
        for name in ["gesv", "posv", "sytrs", "hetrs"] {
            t.context = format!("\n  in {name} with {sides} right-hand sides");
            let (mut factors, mut x) = (upload::<T>(q, &a)?, upload::<T>(q, &b)?);
            match name {
                "gesv" => drop(lapack::gesv(q, &mut factors, &mut x)?),
                "posv" => lapack::posv(q, uplo, &mut factors, &mut x)?,
                "sytrs" => {
                    let pivots = lapack::sytrf(q, uplo, &mut factors)?;
                    lapack::sytrs(q, uplo, &factors, &pivots, &mut x)?
                }
                _ => {
                    let pivots = lapack::hetrf(q, uplo, &mut factors)?;
                    lapack::hetrs(q, uplo, &factors, &pivots, &mut x)?
                }
            }
            solves::<T>(&a, &download(q, &x)?, &b)?;
        }
    }
    Ok(())
}

/// rocSOLVER's `getri` has too little workspace at one less than a multiple of 128.
pub fn inverse_at_order_255<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let a = t.random::<T>(255, 255).dominant::<T>();
    let mut x = upload::<T>(t.q, &a)?;
    let pivots = lapack::getrf(t.q, &mut x)?;
    lapack::getri(t.q, &mut x, &pivots)?;
    inverts::<T>(&a, &download(t.q, &x)?)
}

/// The identity, plus elements whose squares are subnormal. A narrow kernel matrix has such.
pub fn negligible_elements<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    let sizes = if T::EPSILON > 1e-10 { [1e-20, 1e-21, 1e-22] } else { [1e-156, 1e-160, 1e-161] };
    for (n, size) in cross([3, 11, 60], sizes) {
        t.context = format!("\n  at order {n}, with elements of {size:e}");
        let noise = t.random::<T>(n, n).hermitian();
        let a = noise.map(|i, j, value| if i == j { ONE } else { value * size }).rounded::<T>();

        check_heevd::<T>(t, &a)?;

        let (mut d, mut e) = (zeros::<T::Real>(q, n)?, zeros::<T::Real>(q, n - 1)?);
        let (mut reduced, mut tau) = (upload::<T>(q, &a)?, zeros::<T>(q, n - 1)?);
        lapack::hetrd(q, Uplo::Lower, &mut reduced, &mut d, &mut e, &mut tau)?;
        matches::<T>("the diagonal of `hetrd`", &download(q, &d)?, &Grid::full(n, 1, ONE))?;

        check_svd::<T>(t, &a)?;
    }
    Ok(())
}

/// Checks all eigenpairs of a Hermitian matrix, some pairs of them, the values alone, and a batch.
fn check_heevd<T: Field>(t: &Trial<'_>, a: &Grid) -> Outcome {
    let (q, n, all) = (t.q, a.rows, EigenOptions::new());
    let (mut vectors, mut values) = (upload::<T>(q, a)?, zeros::<T::Real>(q, n)?);
    let mut batch = Batch::from_view(q, BatchRef::broadcast(&vectors, 2)?)?;
    lapack::heevd(q, Uplo::Lower, &mut vectors, &mut values, &all)?;
    let wanted = download(q, &values)?;
    check_pairs::<T>(a, &wanted, &download(q, &vectors)?)?;
    let given = upload::<T>(q, a)?;
    for first in (0..n - 1).step_by(1 + n / 12) {
        let two = linalg::Eigh::builder(Uplo::Lower, &given).range(first..first + 2).solve(q)?;
        check_pairs::<T>(a, &download(q, &two.values)?, &download(q, &two.vectors)?)?;
    }
    let mut values = Batch::zeros(q, 2, n, 1)?;
    for uplo in [Uplo::Lower, Uplo::Upper] {
        let alone = linalg::Eigh::builder(uplo, &given).values(q)?;
        close::<T>("the values alone", &download(q, &alone)?, &wanted, n, a.norm())?;
        lapack::heevd_batch(q, uplo, &mut batch, &mut values, &all.clone().values_only())?
            .check()?;
        close::<T>(
            "a batch's values alone",
            &download(q, values.matrix(1)?)?,
            &wanted,
            n,
            a.norm(),
        )?;
    }
    lapack::heevd_batch(q, Uplo::Upper, &mut batch, &mut values, &all)?.check()?;
    check_pairs::<T>(a, &download(q, values.matrix(1)?)?, &download(q, batch.matrix(1)?)?)
}

/// A block that is subnormal in single precision, where MKL overflows as it scales it.
pub fn subnormal_block<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let block = [[1.26e-43, 1.54e-43], [1.54e-43, -2.62e-43]];
    for n in [3, 40] {
        t.context = format!("\n  at order {n}");
        let element =
            |i: usize, j: usize| if i.max(j) < 2 { block[i][j] } else { f64::from(i == j) };
        check_heevd::<T>(t, &Grid::from_fn(n, n, |i, j| element(i, j).into()).rounded::<T>())?;
    }
    Ok(())
}

/// Links whose squares are subnormal, between links of about 1, spoil LAPACK's values alone.
pub fn subnormal_squares<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let sizes = if T::EPSILON > 1e-10 { [1e-21, 1e-22, 5e-23] } else { [1e-160, 1e-161, 3e-162] };
    for (n, size) in cross([5, 12, 70], sizes) {
        t.context = format!("\n  at order {n}, with links of {size:e}");
        let link =
            |k: usize| (1.0 + 0.1 * k as f64) * if matches!(k % 5, 0 | 3) { size } else { 1.0 };
        let element = |i: usize, j: usize| if i.abs_diff(j) == 1 { link(i.min(j)) } else { 0.0 };
        check_heevd::<T>(t, &Grid::from_fn(n, n, |i, j| element(i, j).into()).rounded::<T>())?;
    }
    Ok(())
}

/// The values of these differ by less than a rounding error in single precision, and bisection misses some.
pub fn tight_cluster<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for n in 16..28 {
        t.context = format!("\n  at order {n}");
        let noise = t.random::<T>(n, n).hermitian();
        let a = noise.map(|i, j, value| if i == j { ONE } else { value * 1e-9 });
        check_heevd::<T>(t, &a.rounded::<T>())?;
    }
    Ok(())
}

/// MKL's complex QR of a small matrix gives NaN for a subnormal column, and so does the SVD that starts with it.
pub fn subnormal_column<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, size) = (t.q, if T::EPSILON > 1e-10 { 1e-41 } else { 1e-312 });
    for ([m, n], is_constant) in cross([[8, 3], [20, 10], [20, 20]], [false, true]) {
        t.context = format!("\n  at {m}×{n}");
        let element = |_, j, value| {
            if is_constant {
                ONE
            } else if j == 1 {
                value * size
            } else {
                value
            }
        };
        let a = t.random::<T>(m, n).map(element).rounded::<T>();
        let (mut factors, mut tau) = (upload::<T>(q, &a)?, zeros::<T>(q, n)?);
        lapack::geqrf(q, &mut factors, &mut tau)?;
        let r = download(q, &factors)?.triangle(Uplo::Upper, Diag::NonUnit).corner(n, n);
        lapack::ungqr(q, &mut factors, &tau)?;
        close::<T>("Q·R", &download(q, &factors)?.times(&r), &a, m, a.norm())?;
        orthonormal::<T>("Q", &download(q, &factors)?)?;
        check_svd::<T>(t, &a)?;
    }
    Ok(())
}

/// Chains with links from 1 to 10⁻¹⁵, on which divide and conquer gives up, or leaves vectors 10⁻⁸
/// from orthogonal.
pub fn weak_links<T: Field>(t: &mut Trial<'_>) -> Outcome {
    const STRENGTHS: [f64; 6] = [1.0, 1e-3, 1e-6, 1e-9, 1e-12, 1e-15];
    let chains = [
        "0325213502534055201444344033541430",
        "2220303033544333540355414114132544521",
        "31342420114205033242013454411352333",
        "04051550335343305332100440530501321535",
        "1540041354121142022305233501232323402012313412",
    ];
    for chain in chains {
        t.context = format!("\n  in the chain {chain}");
        let (n, link) =
            (chain.len() + 1, |k: usize| STRENGTHS[usize::from(chain.as_bytes()[k] - b'0')]);
        let element = |i: usize, j: usize| if i.abs_diff(j) == 1 { link(i.min(j)) } else { 0.0 };
        let a = Grid::from_fn(n, n, |i, j| element(i, j).into()).rounded::<T>();
        check_heevd::<T>(t, &a)?;
        check_svd::<T>(t, &a)?;
    }
    Ok(())
}

/// cuSOLVER's polar method fails on some of these, and silently loses four digits on the first.
pub fn ill_conditioned_svd<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (n, width) in [(64, 3.0), (64, 2.5), (64, 1e3), (100, 10.0), (100, 2.0)] {
        t.context = format!("\n  at order {n} and width {width}");
        let kernel = |i: usize, j: usize| (-(i.abs_diff(j) as f64 / width).powi(2)).exp().into();
        check_svd::<T>(t, &Grid::from_fn(n, n, kernel).rounded::<T>())?;
    }
    Ok(())
}

/// Checks the SVD of a matrix that is not wide, and that the values alone are the same.
fn check_svd<T: Field>(t: &Trial<'_>, a: &Grid) -> Outcome {
    let (q, n) = (t.q, a.cols);
    let (mut u, mut vh) = (Matrix::<T>::zeros(q, a.rows, n)?, Matrix::<T>::zeros(q, n, n)?);
    let (mut s, given) = (Vector::zeros(q, n)?, upload::<T>(q, a)?);
    lapack::gesvd(q, &mut given.try_clone()?, &mut s, &mut u, &mut vh)?;
    let (u, s, vh) = (download(q, &u)?, download(q, &s)?, download(q, &vh)?);
    // LAPACK's `bdsqr` stops at 50ε.
    close::<T>("U·S·Vᴴ", &u.times(&diagonal(n, n, &s)).times(&vh), a, n + 25, a.norm())?;
    orthonormal::<T>("U", &u)?;
    orthonormal::<T>("V", &vh.h())?;
    close::<T>("the values", &download(q, &linalg::svdvals(q, &given)?)?, &s, n + 25, a.norm())
}

/// Each matrix of a batch has a NaN in another place, and the last has none.
pub fn nan_in_a_batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, nan) = (t.q, T::narrow(f64::NAN.into()));
    for n in [2_usize, 3, 8, 33] {
        let places: Vec<usize> = (0..n * n).step_by(if n > 8 { 68 } else { 1 }).collect();
        let element = |k: usize, i, j| match places.get(k) {
            Some(&place) if place == i + j * n => nan,
            _ => T::narrow(f64::from(i == j).into()),
        };
        let count = places.len() + 1;
        let (mut lu, mut x) =
            (Batch::from_fn(q, count, n, n, element)?, Batch::full(q, count, n, 1, T::one())?);
        let pivots = lapack::getrf_batch(q, &mut lu)?;
        let failures = lapack::getrs_batch(q, &lu, &pivots, &mut x)?.failures()?;
        for (k, x) in x.to_vec()?.chunks(n).enumerate() {
            let has_failed = failures.iter().any(|failure| failure.0 == k);
            let shows = has_failed || !x.iter().all(|value| value.widen().is_finite());
            require!(shows == (k < places.len()), "matrix {k} of order {n} gives {x:?}");
        }
    }
    Ok(())
}

/// cuBLAS adds up all the terms of `syrk`, and of a batched `gemm`, in one accumulator.
pub fn deep_products<T: Field>(t: &mut Trial<'_>) -> Outcome {
    // A CPU library's level 3 is its own affair.
    if t.q.device().kind != mathmux::DeviceKind::Gpu {
        return Ok(());
    }
    let (q, [one, two], value) = (t.q, values::<T, 2>([1.0, 2.0]), T::narrow(0.7.into()));
    for k in usual_and_full(t, 70_001, 20_000_000) {
        let (a, square) = (Matrix::full(q, k, 2, value)?, k as f64 * value.widen().re.powi(2));
        let [mut c, mut d] = [Matrix::full(q, 2, 2, one)?, Matrix::full(q, 2, 2, one)?];
        blas::herk(q, Uplo::Lower, one.real(), a.h(), two.real(), &mut c)?;
        blas::syr2k(q, Uplo::Lower, one, a.t(), a.t(), two, &mut d)?;
        let (mut batch, tall) = (Batch::full(q, 2, 2, 2, one)?, BatchRef::broadcast(&a, 2)?);
        blas::gemm_batch(q, one, BatchRef::broadcast(a.t(), 2)?, tall, two, &mut batch)?;
        let last = Matrix::from_view(q, batch.matrix(1)?)?;
        for (got, want) in [(c, square + 2.0), (d, 2.0 * square + 2.0), (last, square + 2.0)] {
            let got = download(q, &got)?[(1, 0)].re;
            require!((got / want - 1.0).abs() < 1e-3, "{k} terms give {got}, not {want}");
        }
    }
    Ok(())
}
