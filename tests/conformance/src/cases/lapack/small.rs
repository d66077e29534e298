//! Each small order by itself, because kernels are specialized by it.

use super::matrices::*;
use super::systems::{check_lu, cholesky_product};
use crate::cases::prelude::*;
use crate::trial::ONCE;
use mathmux::{DeviceKind, Query, Route, Routine, lapack};

/// It fills the widest vector and leaves a rest, and spans several of a GPU's larger tiles.
const COUNT: usize = 19;

/// A GPU compiles kernels for each order.
fn orders(t: &Trial<'_>) -> Vec<usize> {
    match (t.effort, t.q.device().kind) {
        (Effort::Full, _) => (1..=33).collect(),
        (_, DeviceKind::Gpu) => vec![3, 13, 33],
        _ => (1..=9).chain([15, 21]).collect(),
    }
}

/// Runs a routine on a batch, and then on each of its problems alone.
macro_rules! both_ways {
    ($t:ident, $label:expr, $operands:expr, |$q:ident, $stored:pat_param| $batch:expr, |$k:ident| $single:expr, $check:expr) => {{
        $t.sweep_batches(
            format!("{} in a batch", $label),
            ONCE,
            $operands,
            |$q, $stored| $batch,
            $check,
        )?;
        let each = |$q: &mathmux::Queue, $stored: &mut [crate::stored::Stored; _]| {
            (0..COUNT).map(|$k| $single).collect()
        };
        $t.sweep_batches(format!("{} alone", $label), ONCE, $operands, each, $check)?;
    }};
}

fn problems<T: Field>(t: &mut Trial<'_>, family: Family, n: usize) -> Vec<Problem> {
    let kinds = [Kind::Random, Kind::Huge, Kind::Random, Kind::Tiny, Kind::Random];
    (0..COUNT).map(|k| problem::<T>(t, family, [n, n], kinds[k % 5])).collect()
}

fn randoms<T: Field>(t: &mut Trial<'_>, rows: usize, cols: usize) -> Vec<Grid> {
    (0..COUNT).map(|_| t.random::<T>(rows, cols)).collect()
}

pub fn small_factors<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for n in orders(t) {
        let (all, uplo) = (problems::<T>(t, Family::Definite, n), UPLOS[n % 2]);
        let given: Vec<_> =
            all.iter().map(|p| p.given().stored_triangle(uplo, Diag::NonUnit)).collect();
        let check = |(), [factors]: [&[Grid]; 1]| {
            let factor = |k: usize| factors[k].scaled(all[k].scale.sqrt().recip().into());
            (0..COUNT).try_for_each(|k| cholesky_product(uplo, &factor(k)).check::<T>(&all[k].a))
        };
        both_ways!(
            t,
            format!("potrf of {n}"),
            [outputs::<T>(n, n, &given)],
            |q, [a]| lapack::potrf_batch::<T>(q, uplo, a.batch_mut())?.check(),
            |k| lapack::potrf::<T>(q, uplo, a.batch_mut().matrix_mut(k)?),
            check
        );

        let mut all = problems::<T>(t, Family::Square, n);
        // The first column ties throughout, or its last element wins by the last digit.
        for (k, last) in [(0, 2.0), (2, 2.0 + 2.0 * T::EPSILON)] {
            all[k].a = all[k].a.map(|i, j, old| {
                if j > 0 {
                    old
                } else if i + 1 == n {
                    last.into()
                } else {
                    (-2.0).into()
                }
            });
        }
        let given: Vec<_> = all.iter().map(Problem::given).collect();
        let check = |pivots: Vec<lapack::Pivots>, [lu]: [&[Grid]; 1]| {
            let first = [0, 2].map(|k| pivots[k].swaps().next());
            require!(first == [Some(0), Some(n - 1)], "close pivots are chosen as {first:?}");
            (0..COUNT).try_for_each(|k| {
                let factors =
                    lu[k].map(|i, j, value| if i <= j { value / all[k].scale } else { value });
                check_lu::<T>(&all[k].a, &factors, &pivots[k])
            })
        };
        both_ways!(
            t,
            format!("getrf of {n}"),
            [outputs::<T>(n, n, &given)],
            |q, [a]| lapack::getrf_batch::<T>(q, a.batch_mut())?.to_vec(),
            |k| lapack::getrf::<T>(q, a.batch_mut().matrix_mut(k)?),
            check
        );
    }
    subnormal_pivots::<T>(t)
}

/// The vendors differ here, so this holds only mathmux's kernels to it.
fn subnormal_pivots<T: Field>(t: &mut Trial<'_>) -> Outcome {
    if t.q.route(Query::new(Routine::GetrfBatch, T::TYPE).size(2).count(COUNT))?.route
        != Route::Kernel
    {
        return Ok(());
    }
    let root = 2_f64.powi(if T::EPSILON > 1e-10 { -70 } else { -530 });
    let (tiny, operands) = (root * root, |a: Grid| [outputs::<T>(2, 2, &vec![a; COUNT])]);
    let all_are = |want: Grid| {
        move |(), [all]: [&[Grid]; 1]| {
            require!(all.iter().all(|got| *got == want), "the factors are {:?}", all[0]);
            Ok(())
        }
    };
    let a = Grid::of(&[[4.0 * tiny, 2.0 * tiny], [2.0 * tiny, 2.0 * tiny]]);
    t.sweep_batches(
        "subnormal LU".into(),
        ONCE,
        operands(a.clone()),
        |q, [a]| lapack::getrf_batch::<T>(q, a.batch_mut())?.status().check(),
        all_are(Grid::of(&[[4.0 * tiny, 2.0 * tiny], [0.5, tiny]])),
    )?;
    t.sweep_batches(
        "subnormal Cholesky".into(),
        ONCE,
        operands(a),
        |q, [a]| lapack::potrf_batch::<T>(q, Uplo::Lower, a.batch_mut())?.check(),
        all_are(Grid::of(&[[2.0 * root, 2.0 * tiny], [root, root]])),
    )
}

pub fn small_solves<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (n, sides) in cross(orders(t).into_iter().chain([32]), [1, 18]) {
        let (b, uplo) = (randoms::<T>(t, n, sides), UPLOS[(n + sides) % 2]);
        let a: Vec<_> =
            randoms::<T>(t, n, n).iter().map(|a| a.dominant::<T>().hermitian()).collect();
        let stored: Vec<_> = a.iter().map(|a| a.stored_triangle(uplo, Diag::NonUnit)).collect();
        let operands = |a: &[Grid]| [inputs::<T>(n, n, a), outputs::<T>(n, sides, &b)];
        let solved = |matrices: Vec<Grid>| {
            let b = &b;
            move |(), [_, x]: [&[Grid]; 2]| {
                (0..COUNT).try_for_each(|k| solves::<T>(&matrices[k], &x[k], &b[k]))
            }
        };
        let check = solved(a.iter().map(|a| cholesky_product(uplo, a).grid).collect());
        both_ways!(
            t,
            format!("potrs of {n}×{sides}"),
            operands(&stored),
            |q, [a, b]| lapack::potrs_batch::<T>(q, uplo, a.batch(), b.batch_mut()),
            |k| lapack::potrs::<T>(q, uplo, a.batch().matrix(k)?, b.batch_mut().matrix_mut(k)?),
            &check
        );

        let (check, one) =
            (solved(a.iter().map(|a| a.triangle(uplo, Diag::NonUnit)).collect()), T::one());
        both_ways!(
            t,
            format!("trsm of {n}×{sides}"),
            operands(&stored),
            |q, [a, b]| blas::trsm_batch(
                q,
                Side::Left,
                uplo,
                Diag::NonUnit,
                one,
                a.batch(),
                b.batch_mut()
            ),
            |k| blas::trsm(
                q,
                Side::Left,
                uplo,
                Diag::NonUnit,
                one,
                a.batch().matrix(k)?,
                b.batch_mut().matrix_mut(k)?
            ),
            &check
        );

        let a = randoms::<T>(t, n, n);
        let ((lu, pivots), check) = (super::many::factored::<T>(t.q, &a)?, solved(a));
        let each = pivots.to_vec()?;
        both_ways!(
            t,
            format!("getrs of {n}×{sides}"),
            operands(&lu),
            |q, [lu, b]| lapack::getrs_batch::<T>(q, lu.batch(), &pivots, b.batch_mut())?.check(),
            |k| lapack::getrs::<T>(
                q,
                lu.batch().matrix(k)?,
                &each[k],
                b.batch_mut().matrix_mut(k)?
            ),
            &check
        );
    }
    Ok(())
}

/// Every number of rows that vectors can leave over, and the largest products that kernels take.
pub fn small_products<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let thin = (1..=33).map(|m| [m, 1 + m % 7, 1 + m % 3]);
    let thin = thin.chain(cross([3, 8], 1..=9).into_iter().map(|(m, n)| [m, n, 11 - n]));
    for (index, [m, n, k]) in thin.chain([[32, 32, 32], [2, 3, 32], [64, 2, 64]]).enumerate() {
        let (a, b, c) = (randoms::<T>(t, m, k), randoms::<T>(t, k, n), randoms::<T>(t, m, n));
        let (alpha, beta) = (t.scalar::<T>(), if index % 2 == 1 { t.scalar::<T>() } else { ZERO });
        let given: Vec<_> = c.iter().map(|c| c.poisoned_if(beta == ZERO)).collect();
        t.sweep_batches(
            format!("{m}×{n}×{k}"),
            crate::trial::SMALL + 1,
            [inputs::<T>(m, k, &a), inputs::<T>(k, n, &b), outputs::<T>(m, n, &given)],
            |q, [a, b, c]| {
                blas::gemm_batch(
                    q,
                    T::narrow(alpha),
                    a.batch(),
                    b.batch(),
                    T::narrow(beta),
                    c.batch_mut(),
                )
            },
            |(), [_, _, got]| {
                [0, COUNT / 2, COUNT - 1]
                    .into_iter()
                    .try_for_each(|k| product(alpha, &a[k], &b[k], beta, &c[k]).check::<T>(&got[k]))
            },
        )?;
    }
    Ok(())
}

/// Each triangle, from matrices that are taken as they are or transposed, with a NaN in one of them.
pub fn small_syrk_batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (index, (n, is_deep)) in cross(orders(t), [false, true]).into_iter().enumerate() {
        let (depth, uplo) = (if is_deep { 32 } else { 1 + n * 2 % 5 }, UPLOS[index / 2 % 2]);
        let (mut a, c) = (randoms::<T>(t, n, depth), randoms::<T>(t, n, n));
        a[1].values[0] = POISON;
        let (alpha, beta) = (t.scalar::<T>(), if index % 3 == 1 { t.scalar::<T>() } else { ZERO });
        let given: Vec<_> =
            c.iter().map(|c| c.poisoned_if(beta == ZERO).with_unnamed(uplo)).collect();
        let want = |k: usize| product(alpha, &a[k], &a[k].t(), beta, &c[k]).on_triangle(uplo);
        let wanted: Vec<_> = (0..COUNT).filter(|&k| k != 1).map(|k| (k, want(k))).collect();
        t.sweep_batches(
            format!("{n}×{depth}, {uplo:?}"),
            crate::trial::SMALL + 1,
            [inputs::<T>(n, depth, &a), outputs::<T>(n, n, &given)],
            |q, [a, c]| {
                let [alpha, beta] = [alpha, beta].map(T::narrow);
                blas::syrk_batch(q, uplo, alpha, a.batch(), beta, c.batch_mut())
            },
            |(), [_, got]| {
                require!(got[1][(0, 0)].is_nan(), "the NaN is lost");
                wanted.iter().try_for_each(|(k, want)| want.check::<T>(&got[*k]))
            },
        )?;
    }
    Ok(())
}
