//! Batches at both ends of what a GPU's kernels take: tiny matrices that fill several blocks, and
//! the largest that one block holds or just beyond. The last matrix of a batch of spectra is not
//! finite.

use super::matrices::*;
use super::reflectors::{Format, check_qr};
use super::spectra::{check_pairs, check_svd};
use super::systems::cholesky_product;
use crate::cases::prelude::*;
use crate::stored::Operand;
use crate::trial::ONCE;
use mathmux::lapack::{self, BatchStatus, EigenOptions};
use std::cell::OnceCell;

/// More tiny matrices than two blocks take, or a few large ones.
fn batch<T: Field>(t: &mut Trial<'_>, family: Family, [m, n]: [usize; 2]) -> Vec<Problem> {
    use Kind::*;
    match m * n {
        ..=36 => mixture::<T>(t, family, [m, n, 263], &EVERY_KIND),
        _ => mixture::<T>(t, family, [m, n, 5], &[Clustered, Graded, RankDeficient, Tiny, Random]),
    }
}

/// The same, but beyond shared memory with the kinds that a vendor's routine gets wrong.
fn batch_around_limit<T: Field>(
    t: &mut Trial<'_>,
    family: Family,
    [m, n]: [usize; 2],
) -> Vec<Problem> {
    use Kind::*;
    if m.max(n) <= largest_order::<T>() {
        return batch::<T>(t, family, [m, n]);
    }
    mixture::<T>(t, family, [m, n, 7], &[Graded, GradedUpward, Ones, Exchange, Zero, Huge, Tiny])
}

/// The largest eigenproblem or QR that a block's shared memory holds.
fn largest_order<T: Field>() -> usize {
    if size_of::<T>() == 16 { 48 } else { 64 }
}

fn given(all: &[Problem]) -> Vec<Grid> {
    all.iter().map(Problem::given).collect()
}

fn blanks<T: Number>(rows: usize, cols: usize, count: usize) -> Operand {
    outputs::<T>(rows, cols, &vec![blank(rows, cols); count])
}

/// Adds a matrix whose last element is NaN.
fn with_spoiled(mut all: Vec<Grid>) -> Vec<Grid> {
    let mut spoiled = all[0].clone();
    *spoiled.values.last_mut().expect("it is not empty") = POISON;
    all.push(spoiled);
    all
}

fn only_spoiled_fails(status: &BatchStatus, [m, n, last]: [usize; 3]) -> Outcome {
    let failures: Vec<_> = status.failures()?.iter().map(|(k, error)| (*k, error.kind())).collect();
    let is_right = matches!(
        failures[..],
        [(k, ErrorKind::NotFinite { row, col, .. })] if (k, row + 1, col + 1) == (last, m, n)
    );
    require!(is_right, "the failures are {failures:?}");
    Ok(())
}

pub fn tiled_heevd<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let orders = [2, 5, 47, largest_order::<T>(), 65, largest_order::<T>() + 16];
    for (n, uplo) in orders.into_iter().zip(UPLOS.into_iter().cycle()) {
        let all = batch_around_limit::<T>(t, Family::Hermitian, [n, n]);
        let triangles =
            given(&all).iter().map(|a| a.stored_triangle(uplo, Diag::NonUnit)).collect();
        let (a, options) = (with_spoiled(triangles), EigenOptions::new());
        t.sweep_batches(
            format!("order {n}, {uplo:?}"),
            ONCE,
            [outputs::<T>(n, n, &a), blanks::<T::Real>(n, 1, a.len())],
            |q, [a, w]| lapack::heevd_batch::<T>(q, uplo, a.batch_mut(), w.batch_mut(), &options),
            |status, [x, w]| {
                only_spoiled_fails(&status, [n, n, all.len()])?;
                check_each(&all, &[], |k, p| check_pairs::<T>(&p.a, &p.unscaled(&w[k]), &x[k]))
            },
        )?;
        t.context = format!("\n  at order {n}, {uplo:?}, one by one");
        check_each(&all[..3], &[], |k, p| {
            let (mut x, mut w) = (upload::<T>(t.q, &a[k])?, zeros::<T::Real>(t.q, n)?);
            lapack::heevd(t.q, uplo, &mut x, &mut w, &options)?;
            check_pairs::<T>(&p.a, &p.unscaled(&download(t.q, &w)?), &download(t.q, &x)?)
        })?;
    }
    Ok(())
}

/// Depending on the type and the vectors, the larger of these do not fit in shared memory.
pub fn tiled_gesvd<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for [m, n, left] in
        [[2, 2, 2], [4, 3, 4], [53, 53, 53], [128, 3, 3], [111, 2, 111], [128, 49, 49]]
    {
        let all = batch::<T>(t, Family::Rectangular, [m, n]);
        let (count, proven) = (all.len() + 1, OnceCell::new());
        let (a, s) =
            (outputs::<T>(m, n, &with_spoiled(given(&all))), blanks::<T::Real>(n, 1, count));
        t.sweep_batches(
            format!("{m}×{n}, with {left} left vectors"),
            ONCE,
            [a.clone(), s.clone(), blanks::<T>(m, left, count), blanks::<T>(n, n, count)],
            |q, [a, s, u, vh]| {
                let (u, vh) = (u.batch_mut(), vh.batch_mut());
                lapack::gesvd_batch::<T>(q, a.batch_mut(), s.batch_mut(), u, vh)
            },
            |status, [_, s, u, vh]| {
                only_spoiled_fails(&status, [m, n, all.len()])?;
                proven.get_or_init(|| s.to_vec());
                check_each(&all, &[], |k, p| {
                    check_svd::<T>(&p.a, [&u[k], &p.unscaled(&s[k]), &vh[k]])
                })
            },
        )?;
        t.sweep_batches(
            format!("{m}×{n}, values only"),
            ONCE,
            [a, s],
            |q, [a, s]| lapack::gesvd_values_batch::<T>(q, a.batch_mut(), s.batch_mut()),
            |status, [_, s]| {
                only_spoiled_fails(&status, [m, n, all.len()])?;
                let proven = proven.get().expect("it has run");
                check_each(&all, &[], |k, p| {
                    close::<T>(
                        "the values",
                        &p.unscaled(&s[k]),
                        &p.unscaled(&proven[k]),
                        m,
                        p.a.norm(),
                    )
                })
            },
        )?;
    }
    Ok(())
}

pub fn tiled_qr<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let largest = largest_order::<T>();
    let within = [[2, 2], [6, 5], [largest, largest], [largest, 1], [48, 3], [2, 48]];
    let beyond = [[largest + 1, largest + 1], [65, 1], [260, 4], [3, 300]];
    for [m, n] in within.into_iter().chain(beyond) {
        let (all, k) = (batch_around_limit::<T>(t, Family::Rectangular, [m, n]), m.min(n));
        let proven = OnceCell::new();
        t.sweep_batches(
            format!("geqrf of {m}×{n}"),
            ONCE,
            [outputs::<T>(m, n, &given(&all)), blanks::<T>(k, 1, all.len())],
            |q, [a, tau]| lapack::geqrf_batch::<T>(q, a.batch_mut(), tau.batch_mut()),
            |(), [factors, tau]| {
                proven.get_or_init(|| (factors.to_vec(), tau.to_vec()));
                check_each(&all, &[], |at, p| check_qr::<T>(p, &factors[at], &tau[at]))
            },
        )?;
        let (factors, tau) = proven.into_inner().expect("it has run");
        let reflectors: Vec<_> = factors.iter().map(|factors| factors.corner(m, k)).collect();
        t.sweep_batches(
            format!("ungqr of {m}×{k}"),
            ONCE,
            [outputs::<T>(m, k, &reflectors), inputs::<T>(k, 1, &tau)],
            |q, [a, tau]| lapack::ungqr_batch::<T>(q, a.batch_mut(), tau.batch()),
            |(), [q, _]| {
                check_each(&all, &[], |at, _| {
                    let want = Format::Columns(0).product(&reflectors[at], &tau[at]);
                    matches::<T>("Q", &q[at], &want.corner(m, k))
                })
            },
        )?;
    }
    Ok(())
}

/// A GPU compiles a kernel for each order, so the usual effort takes only the largest ones.
pub fn tiled_potrf<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let largest = if T::TYPE.is_complex() { 48 } else { 64 };
    let orders = if t.effort == Effort::Full { 34..=65 } else { largest..=largest };
    for n in orders {
        let kinds = [Kind::Random, Kind::Huge, Kind::IllConditioned, Kind::Tiny];
        let (all, uplo) = (mixture::<T>(t, Family::Definite, [n, n, 7], &kinds), UPLOS[n % 2]);
        let a: Vec<_> = given(&all).iter().map(|a| a.with_unnamed(uplo)).collect();
        t.sweep_batches(
            format!("order {n}, {uplo:?}"),
            ONCE,
            [outputs::<T>(n, n, &a)],
            |q, [a]| lapack::potrf_batch::<T>(q, uplo, a.batch_mut())?.check(),
            |(), [factors]| {
                check_each(&all, &[], |k, p| {
                    keeps_other_triangle(uplo, &factors[k])?;
                    let factor = factors[k].scaled(p.scale.sqrt().recip().into());
                    cholesky_product(uplo, &factor).check::<T>(&p.a)
                })
            },
        )?;
    }
    Ok(())
}
