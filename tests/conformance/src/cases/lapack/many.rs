//! Batches and groups. The second problem of each fails, if its routine can.

use super::matrices::*;
use super::reflectors::{Format, check_qr};
use super::systems::{check_lu, cholesky_product};
use crate::cases::prelude::*;
use mathmux::lapack::{self, BatchPivots, BatchStatus};
use mathmux::{Batch, Matrix, Queue};

/// Orders and counts: none, a few, more than a vector or a warp holds, and a few large ones.
pub(super) fn sizes(t: &Trial<'_>) -> Vec<[usize; 2]> {
    let orders =
        if t.effort == Effort::Full { (2..=33).collect() } else { vec![2, 3, 8, 13, 32, 33] };
    let many = orders.into_iter().map(|n| [n, if n < 9 { 67 } else { 15 }]);
    [[0, 2], [3, 0], [1, 3], [4, 3], [130, 1]].into_iter().chain(many).collect()
}

fn batch_of<T: Field>(
    t: &mut Trial<'_>,
    family: Family,
    shape: [usize; 2],
    count: usize,
) -> Vec<Grid> {
    (0..count).map(|_| problem::<T>(t, family, shape, Kind::Random).a).collect()
}

/// Changes the last column of the second matrix.
fn spoiled(mut all: Vec<Grid>, value: c64) -> Vec<Grid> {
    if let Some(a) = all.get_mut(1) {
        *a = a.map(
            |i, j, old| if j + 1 == a.cols && (i == j || value == ZERO) { value } else { old },
        );
    }
    all
}

/// Checks that only the second matrix failed, if there is one and it is not empty.
pub(super) fn fails_second(
    status: &BatchStatus,
    [n, count]: [usize; 2],
    is_right: impl Fn(ErrorKind) -> bool,
) -> Outcome {
    let failures: Vec<_> = status.failures()?.iter().map(|(k, error)| (*k, error.kind())).collect();
    let as_expected = if n > 0 && count > 1 {
        matches!(failures[..], [(1, kind)] if is_right(kind))
    } else {
        failures.is_empty()
    };
    require!(
        as_expected && kind(status.check()) == failures.first().map(|failure| failure.1),
        "the failures are {failures:?}"
    );
    Ok(())
}

fn is_indefinite_at(at: usize) -> impl Fn(ErrorKind) -> bool {
    move |kind| matches!(kind, ErrorKind::NotPositiveDefinite { index, .. } if index + 1 == at)
}

fn is_singular_at(at: usize) -> impl Fn(ErrorKind) -> bool {
    move |kind| matches!(kind, ErrorKind::Singular { index, .. } if index + 1 == at)
}

fn sound(count: usize) -> impl Iterator<Item = usize> {
    (0..count).filter(|&k| k != 1)
}

fn work([n, count]: [usize; 2]) -> usize {
    n * n * count * 10
}

fn map(all: &[Grid], change: impl Fn(&Grid) -> Grid) -> Vec<Grid> {
    all.iter().map(change).collect()
}

pub(super) fn upload_all<T: Field>(
    q: &Queue,
    [rows, cols]: [usize; 2],
    all: &[Grid],
) -> mathmux::Result<Batch<T>> {
    Batch::from_fn(q, all.len(), rows, cols, |k, i, j| T::narrow(all[k][(i, j)]))
}

pub fn potrf_batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (size @ [n, count], (uplo, bad)) in
        cross(sizes(t), [(Uplo::Lower, -1.0), (Uplo::Upper, f64::NAN)])
    {
        let a = spoiled(batch_of::<T>(t, Family::Definite, [n, n], count), bad.into());
        let operands = [outputs::<T>(n, n, &map(&a, |a| a.with_unnamed(uplo)))];
        t.sweep_batches(
            format!("{count} of order {n}, {uplo:?}"),
            work(size),
            operands,
            |q, [a]| lapack::potrf_batch::<T>(q, uplo, a.batch_mut()),
            |status, [factors]| {
                fails_second(&status, size, is_indefinite_at(n))?;
                factors.iter().try_for_each(|factor| keeps_other_triangle(uplo, factor))?;
                sound(count).try_for_each(|k| cholesky_product(uplo, &factors[k]).check::<T>(&a[k]))
            },
        )?;
    }
    let (s, indefinite) =
        (Grid::of(&[[4.0, 2.0], [2.0, 3.0]]), Grid::of(&[[1.0, 2.0], [2.0, 1.0]]));
    let mut three = upload_all::<T>(t.q, [2, 2], &[s.clone(), indefinite, s])?;
    fails_second(&lapack::potrf_batch(t.q, Uplo::Lower, &mut three)?, [2, 3], is_indefinite_at(2))?;

    let (mut fours, two) =
        (Batch::full(t.q, 300_000, 1, 1, T::narrow(4.0.into()))?, T::narrow(2.0.into()));
    lapack::potrf_batch(t.q, Uplo::Lower, &mut fours)?.check()?;
    require!(
        fours.to_vec()?.iter().all(|&root| root == two),
        "not all of 300,000 matrices were factored"
    );
    Ok(())
}

pub fn potrs_batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (size @ [n, count], (uplo, columns)) in
        cross(sizes(t), [(Uplo::Lower, 1), (Uplo::Upper, 5)])
    {
        let (factors, b) = (
            batch_of::<T>(t, Family::Definite, [n, n], count),
            batch_of::<T>(t, Family::Rectangular, [n, columns], count),
        );
        t.sweep_batches(
            format!("{count} of {n}×{columns}, {uplo:?}"),
            work(size),
            [
                inputs::<T>(n, n, &map(&factors, |a| a.stored_triangle(uplo, Diag::NonUnit))),
                outputs::<T>(n, columns, &b),
            ],
            |q, [a, b]| lapack::potrs_batch::<T>(q, uplo, a.batch(), b.batch_mut()),
            |(), [_, x]| {
                (0..count).try_for_each(|k| {
                    solves::<T>(&cholesky_product(uplo, &factors[k]).grid, &x[k], &b[k])
                })
            },
        )?;
    }
    let mut s = upload::<T>(t.q, &Grid::of(&[[4.0, 2.0], [2.0, 3.0]]))?;
    let mut x = upload_all::<T>(t.q, [2, 2], &vec![Grid::of(&[[10.0, 16.0], [11.0, 16.0]]); 3])?;
    lapack::potrf(t.q, Uplo::Lower, &mut s)?;
    lapack::potrs_batch(t.q, Uplo::Lower, mathmux::BatchRef::broadcast(&s, 3)?, &mut x)?;
    (0..3).try_for_each(|k| {
        matches::<T>("X", &download(t.q, x.matrix(k)?)?, &Grid::of(&[[1.0, 2.0], [3.0, 4.0]]))
    })
}

pub fn getrf_batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let squares = sizes(t).into_iter().map(|[n, count]| [n, n, count]);
    for [m, n, count] in squares.chain([[7, 4, 3], [3, 6, 1]]) {
        let a = spoiled(batch_of::<T>(t, Family::Rectangular, [m, n], count), ZERO);
        let call = |q: &Queue, [a]: &mut [crate::stored::Stored; 1]| {
            lapack::getrf_batch::<T>(q, a.batch_mut())
        };
        t.sweep_batches(
            format!("{count} of {m}×{n}"),
            work([n, count]),
            [outputs::<T>(m, n, &a)],
            call,
            |pivots, [lu]| {
                fails_second(&pivots.status(), [n, count], is_singular_at(n))?;
                let pivots = pivots.to_vec()?;
                (0..count).try_for_each(|k| check_lu::<T>(&a[k], &lu[k], &pivots[k]))
            },
        )?;
    }
    let (mut twos, mut x) = (
        Batch::full(t.q, 70_000, 1, 1, T::narrow(2.0.into()))?,
        Batch::full(t.q, 70_000, 1, 1, T::one())?,
    );
    let pivots = lapack::getrf_batch(t.q, &mut twos)?;
    lapack::getrs_batch(t.q, &twos, &pivots, &mut x)?.check()?;
    lapack::getri_batch(t.q, &mut twos, &pivots)?.check()?;
    let halves = vec![T::narrow(0.5.into()); 70_000];
    require!(
        x.to_vec()? == halves && twos.to_vec()? == halves,
        "not all of 70,000 systems were solved"
    );
    Ok(())
}

/// The factors of each matrix, by the single routine, and their pivots as a batch.
pub(super) fn factored<T: Field>(
    q: &Queue,
    all: &[Grid],
) -> mathmux::Result<(Vec<Grid>, BatchPivots)> {
    let each = |a: &Grid| {
        let mut lu = upload::<T>(q, a)?;
        let pivots = lapack::getrf(q, &mut lu)?;
        Ok((download(q, &lu)?, pivots))
    };
    let (factors, pivots): (_, Vec<_>) = all.iter().map(each).collect::<mathmux::Result<_>>()?;
    Ok((factors, BatchPivots::from_pivots(q, &pivots)?))
}

pub fn getrs_batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (size @ [n, count], columns) in cross(sizes(t), [1, 5]) {
        let (a, b) = (
            spoiled(batch_of::<T>(t, Family::Square, [n, n], count), ZERO),
            batch_of::<T>(t, Family::Rectangular, [n, columns], count),
        );
        let (lu, pivots) = factored::<T>(t.q, &a)?;
        t.sweep_batches(
            format!("{count} of {n}×{columns}"),
            work(size),
            [inputs::<T>(n, n, &lu), outputs::<T>(n, columns, &b)],
            |q, [lu, b]| lapack::getrs_batch::<T>(q, lu.batch(), &pivots, b.batch_mut()),
            |status, [_, x]| {
                fails_second(&status, size, is_singular_at(n))?;
                sound(count).try_for_each(|k| solves::<T>(&a[k], &x[k], &b[k]))
            },
        )?;
    }
    let (lu, pivots) = factored::<T>(t.q, &vec![Grid::of(&[[4.0, 2.0], [2.0, 3.0]]); 3])?;
    let mut x = upload_all::<T>(t.q, [2, 2], &vec![Grid::of(&[[10.0, 16.0], [11.0, 16.0]]); 3])?;
    lapack::getrs_batch(
        t.q,
        mathmux::BatchRef::broadcast(&upload::<T>(t.q, &lu[0])?, 3)?,
        &pivots,
        &mut x,
    )?
    .check()?;
    (0..3).try_for_each(|k| {
        matches::<T>("X", &download(t.q, x.matrix(k)?)?, &Grid::of(&[[1.0, 2.0], [3.0, 4.0]]))
    })
}

pub fn getri_batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
    use Kind::*;
    for size @ [n, count] in sizes(t) {
        let kinds = [Random, Random, Random, Huge, Exchange, IllConditioned, Clustered, Tiny];
        let all = mixture::<T>(t, Family::Square, [n, n, count], &kinds);
        let given = spoiled(all.iter().map(Problem::given).collect(), ZERO);
        let (lu, pivots) = factored::<T>(t.q, &given)?;
        t.sweep_batches(
            format!("{count} of order {n}"),
            work(size),
            [outputs::<T>(n, n, &with_nan_in(2, lu))],
            |q, [lu]| lapack::getri_batch::<T>(q, lu.batch_mut(), &pivots),
            |status, [x]| {
                fails_second(&status, size, is_singular_at(n))?;
                shows_nan_in(2, x)?;
                check_each(&all, &[1, 2], |k, p| inverts::<T>(&p.a, &x[k].scaled(p.scale.into())))
            },
        )?;
    }
    Ok(())
}

/// Makes the first element of matrix `k` NaN.
fn with_nan_in(k: usize, mut all: Vec<Grid>) -> Vec<Grid> {
    if let Some(first) = all.get_mut(k).and_then(|a| a.values.first_mut()) {
        *first = POISON;
    }
    all
}

fn shows_nan_in(k: usize, all: &[Grid]) -> Outcome {
    let is_lost = all.get(k).is_some_and(|a| !a.values.is_empty() && a.norm().is_finite());
    require!(!is_lost, "the NaN of matrix {k} is lost");
    Ok(())
}

/// Rows, columns and counts: empty, square, tall and wide, on both sides of the kernels' limits.
pub(super) fn rectangles(t: &Trial<'_>) -> Vec<[usize; 3]> {
    let mut all = vec![[3, 0, 2], [0, 3, 2], [3, 2, 0], [1, 1, 19], [5, 3, 2], [3, 6, 17]];
    all.extend([[2, 2, 67], [3, 3, 67], [9, 4, 37], [16, 16, 17], [32, 7, 15], [33, 33, 3]]);
    if t.effort == Effort::Full {
        all.extend(
            (2..=34).flat_map(|n| [[n, n, 47], [n, 1 + n * 5 % (n - 1), 31], [n / 2, n, 19]]),
        );
        all.push([130, 129, 1]);
    }
    all
}

pub fn geqrf_batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for shape @ [m, n, count] in rectangles(t) {
        let all = mixture::<T>(t, Family::Rectangular, shape, &EVERY_KIND);
        t.sweep_batches(
            format!("{count} of {m}×{n}"),
            m * n * count * 10,
            [
                outputs::<T>(m, n, &with_nan_in(1, all.iter().map(Problem::given).collect())),
                outputs::<T>(m.min(n), 1, &vec![blank(m.min(n), 1); count]),
            ],
            |q, [a, tau]| lapack::geqrf_batch::<T>(q, a.batch_mut(), tau.batch_mut()),
            |(), [factors, tau]| {
                shows_nan_in(1, factors)?;
                check_each(&all, &[1], |k, p| check_qr::<T>(p, &factors[k], &tau[k]))
            },
        )?;
    }
    Ok(())
}

pub fn ungqr_batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for ([m, n, count], fewer) in
        cross(rectangles(t), [0, 2]).into_iter().filter(|([m, n, _], fewer)| m >= n && n >= fewer)
    {
        let a = batch_of::<T>(t, Family::Rectangular, [m, n], count);
        // Some reflectors are the identity, whatever their vectors hold.
        let taus = |(k, a)| {
            let tau = Format::Columns(0).taus::<T>(a, n - fewer);
            tau.map(|j, _, tau| if (j + k) % 5 == 4 { ZERO } else { tau })
        };
        let tau = with_nan_in(1, a.iter().enumerate().map(taus).collect());
        t.sweep_batches(
            format!("{count} of {m}×{n} from {}", n - fewer),
            m * n * count * 10,
            [outputs::<T>(m, n, &a), inputs::<T>(n - fewer, 1, &tau)],
            |q, [a, tau]| lapack::ungqr_batch::<T>(q, a.batch_mut(), tau.batch()),
            |(), [q, _]| {
                sound(count).try_for_each(|k| {
                    let want = Format::Columns(0).product(&a[k], &tau[k]).corner(m, n);
                    matches::<T>("Q", &q[k], &want)
                })
            },
        )?;
    }
    Ok(())
}

const ORDERS: [usize; 4] = [5, 3, 0, 40];

/// Matrices of different orders, with their copies on the queue.
fn list<T: Field>(
    t: &mut Trial<'_>,
    family: Family,
    cols: Option<usize>,
    spoil: Option<f64>,
) -> Outcome<(Vec<Grid>, Vec<Matrix<T>>)> {
    let all =
        ORDERS.map(|n| problem::<T>(t, family, [n, cols.unwrap_or(n)], Kind::Random).a).to_vec();
    let all = if let Some(value) = spoil { spoiled(all, value.into()) } else { all };
    let copies = all.iter().map(|a| upload(t.q, a)).collect::<mathmux::Result<_>>()?;
    Ok((all, copies))
}

pub fn potrf_group<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, (a, mut factors)) = (t.q, list::<T>(t, Family::Definite, None, Some(-1.0))?);
    let (mut first, mut misfit) = (factors[0].try_clone()?, Matrix::zeros(q, 2, 3)?);
    let outcome =
        kind(lapack::potrf_group(q, [(Uplo::Lower, &mut first), (Uplo::Lower, &mut misfit)]));
    require!(
        outcome == Some(ErrorKind::Shape) && download(q, &first)? == a[0],
        "a refused list gives {outcome:?}, or was written"
    );
    fails_second(
        &lapack::potrf_group(q, UPLOS.into_iter().cycle().zip(&mut factors))?,
        [3, 4],
        is_indefinite_at(3),
    )?;
    sound(4).try_for_each(|k| {
        cholesky_product(UPLOS[k % 2], &download(q, &factors[k])?).check::<T>(&a[k])
    })
}

pub fn potrs_group<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, (a, factors), (b, mut x)) = (
        t.q,
        list::<T>(t, Family::Definite, None, None)?,
        list::<T>(t, Family::Rectangular, Some(2), None)?,
    );
    lapack::potrs_group(q, factors.iter().zip(&mut x).map(|(factor, x)| (Uplo::Upper, factor, x)))?;
    (0..4).try_for_each(|k| {
        solves::<T>(&cholesky_product(Uplo::Upper, &a[k]).grid, &download(q, &x[k])?, &b[k])
    })
}

pub fn getrf_group<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, (a, mut lu)) = (t.q, list::<T>(t, Family::Rectangular, Some(3), Some(0.0))?);
    let pivots = lapack::getrf_group(q, &mut lu)?;
    require!(
        pivots.iter().map(|each| each.first_zero()).eq([None, Some(2), None, None]),
        "the zero pivots are misplaced"
    );
    (0..4).try_for_each(|k| check_lu::<T>(&a[k], &download(q, &lu[k])?, &pivots[k]))
}

pub fn getrs_group<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, (a, mut lu), (b, mut x)) = (
        t.q,
        list::<T>(t, Family::Square, None, Some(0.0))?,
        list::<T>(t, Family::Rectangular, Some(2), None)?,
    );
    let pivots = lapack::getrf_group(q, &mut lu)?;
    let problems = lu.iter().zip(&pivots).zip(&mut x).map(|((lu, pivots), x)| (lu, pivots, x));
    fails_second(&lapack::getrs_group(q, problems)?, [3, 4], is_singular_at(3))?;
    sound(4).try_for_each(|k| solves::<T>(&a[k], &download(q, &x[k])?, &b[k]))
}

pub fn getri_group<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, (a, mut x)) = (t.q, list::<T>(t, Family::Square, None, Some(0.0))?);
    let pivots = lapack::getrf_group(q, &mut x)?;
    fails_second(&lapack::getri_group(q, x.iter_mut().zip(&pivots))?, [3, 4], is_singular_at(3))?;
    sound(4).try_for_each(|k| inverts::<T>(&a[k], &download(q, &x[k])?))
}

pub fn geqrf_group<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, (a, mut factors)) = (t.q, list::<T>(t, Family::Rectangular, Some(4), None)?);
    let mut tau = ORDERS.map(|m| vec![T::zero(); m.min(4)]);
    lapack::geqrf_group(q, factors.iter_mut().zip(&mut tau))?;
    (0..4).try_for_each(|k| {
        let p = Problem {
            a: a[k].clone(),
            scale: 1.0,
            kind: Kind::Random,
            label: String::new(),
            work: 0,
        };
        check_qr::<T>(&p, &download(q, &factors[k])?, &download(q, &tau[k])?)
    })
}

pub fn ungqr_group<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, (a, mut products)) = (t.q, list::<T>(t, Family::Square, None, None)?);
    let tau = map(&a, |a| Format::Columns(0).taus::<T>(a, a.cols / 2));
    let given: Vec<Vec<T>> =
        tau.iter().map(|tau| tau.values.iter().map(|&value| T::narrow(value)).collect()).collect();
    lapack::ungqr_group(q, products.iter_mut().zip(&given))?;
    (0..4).try_for_each(|k| {
        matches::<T>("Q", &download(q, &products[k])?, &Format::Columns(0).product(&a[k], &tau[k]))
    })
}
