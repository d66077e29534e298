//! `linalg`'s batches. Each matrix has the outcome that the single function gives it.

use super::matrices::*;
use super::spectra::{check_pairs, check_svd};
use crate::cases::prelude::*;
use mathmux::lapack::BatchStatus;
use mathmux::linalg::{self, Cholesky};
use mathmux::{Batch, BatchRef, Queue, Result};

const ORDERS: [usize; 5] = [0, 1, 3, 8, 35];

/// The last is beyond the GPU kernels that scale a matrix in one pass.
const LU_ORDERS: [usize; 6] = [0, 1, 3, 8, 35, 66];

fn upload_batch<T: Number>(q: &Queue, all: &[Grid]) -> Result<Batch<T>> {
    Batch::from_fn(q, all.len(), all[0].rows, all[0].cols, |k, i, j| T::narrow(all[k][(i, j)]))
}

fn download_batch<T: Number>(batch: &Batch<T>) -> Result<Vec<Grid>> {
    (0..batch.count()).map(|k| download(batch.queue(), batch.matrix(k)?)).collect()
}

/// A regular matrix `rows·core·cols`, or one that has no solution.
struct System {
    core: Grid,
    rows: Vec<f64>,
    cols: Vec<f64>,
}

impl System {
    fn matrix(&self) -> Grid {
        self.core.map(|i, j, value| value * self.rows[i] * self.cols[j])
    }
}

const KINDS_OF_SYSTEM: usize = 9;

/// The kind whose last column depends on two others, up to rounding.
const DEPENDENT: usize = 6;

/// Dense and sparse matrices, in mixed units and at both ends of the range, among some that fail. At
/// order 3 they are repeated, to fill more than a block of a GPU's threads.
fn systems<T: Field>(t: &mut Trial<'_>, n: usize) -> Vec<System> {
    let (random, even) = (t.random::<T>(n, n), vec![1.0; n]);
    // Its rows are reversed, so that every pivot has to be found.
    let dense = random.dominant::<T>();
    let dense = dense.map(|i, j, _| dense[(n - 1 - i, j)]);
    let band =
        random.dominant::<T>().map(|i, j, value| if i.abs_diff(j) <= 1 { value } else { ZERO });
    let step = by_precision::<T, _>(10, 40);
    let units: Vec<f64> = (0..n).map(|k| 2_f64.powi(step * (k as i32 * 3 % 5 - 2))).collect();
    let [huge, tiny] =
        [1, -1].map(|sign| vec![2_f64.powi(sign * by_precision::<T, _>(110, 990)); n]);
    let last = n.saturating_sub(1);
    let changed = |change: &dyn Fn(usize, usize, c64) -> c64| random.map(change).rounded::<T>();
    let all: [_; KINDS_OF_SYSTEM] = [
        (dense.clone(), &even, &even),
        (changed(&|i, j, old| if (i, j) == (last, n / 2) { POISON } else { old }), &even, &even),
        (dense.clone(), &units, &units),
        (changed(&|_, j, old| if j == n / 2 { ZERO } else { old }), &even, &even),
        (band.clone(), &units, &even),
        (band, &even, &units),
        (
            changed(&|i, j, old| {
                if j == last && n > 2 { 0.3 * random[(i, 0)] + 0.7 * random[(i, 1)] } else { old }
            }),
            &units,
            &even,
        ),
        (dense.clone(), &huge, &even),
        (dense, &even, &tiny),
    ];
    let copies = if n == 3 { 17 } else { 1 };
    let system = |(core, rows, cols): &(Grid, &Vec<f64>, &Vec<f64>)| System {
        core: core.clone(),
        rows: rows.to_vec(),
        cols: cols.to_vec(),
    };
    all.iter().cycle().take(copies * KINDS_OF_SYSTEM).map(system).collect()
}

/// Holds the status to the single function's errors, and checks each matrix that has none.
fn agrees(
    status: &BatchStatus,
    singles: impl Iterator<Item = Option<ErrorKind>>,
    check: impl Fn(usize) -> Outcome,
) -> Outcome {
    let failures = status.failures()?;
    for (k, single) in singles.enumerate() {
        let found = failures.iter().find(|(at, _)| *at == k).map(|(_, error)| error.kind());
        // Which pivot is the smallest depends on the scaling.
        let both_singular = matches!(
            [found, single],
            [Some(ErrorKind::Singular { .. }), Some(ErrorKind::Singular { .. })]
        );
        require!(
            found == single || both_singular,
            "matrix {k} has {found:?}, and alone {single:?}"
        );
        if found.is_none() {
            check(k).map_err(|stop| match stop {
                Stop::Failed(why) => Stop::Failed(format!("matrix {k}: {why}")),
                skipped => skipped,
            })?;
        }
    }
    Ok(())
}

fn each<T: Number>(batch: &Batch<T>) -> impl Iterator<Item = mathmux::MatRef<'_, T>> {
    (0..batch.count()).map(|k| batch.matrix(k).expect("it has so many"))
}

pub fn solve_batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    for (n, width) in cross(LU_ORDERS, [0, 2]) {
        t.context = format!("\n  at order {n}, with {width} right-hand sides");
        let (all, b) = (systems::<T>(t, n), t.random::<T>(n, width));
        let a = upload_batch::<T>(q, &Vec::from_iter(all.iter().map(System::matrix)))?;
        let sides =
            Vec::from_iter(all.iter().map(|system| b.map(|i, _, value| value * system.rows[i])));
        let sides = upload_batch::<T>(q, &sides)?;
        let (x, status) = linalg::solve_batch(q, &a, &sides)?;
        let x = download_batch(&x)?;
        let singles = each(&a).zip(each(&sides)).map(|(a, b)| kind(linalg::solve(q, a, b)));
        agrees(&status, singles, |k| {
            solves::<T>(&all[k].core, &x[k].map(|i, _, value| value * all[k].cols[i]), &b)
        })?;
    }

    t.context = "\n  in a matrix whose factors double at each step".into();
    let doubling = Grid::from_fn(70, 70, |i, j| {
        if i == j || j == 69 { 1.0 } else { -f64::from(i > j) }.into()
    });
    let (a, b) = (upload::<T>(q, &doubling)?, upload::<T>(q, &t.random::<T>(70, 1))?);
    let refusal = linalg::solve_batch(q, &a, &b)?.1.check().err().map(|error| error.to_string());
    require!(
        refusal.as_ref().is_some_and(|text| text.contains("factors grow")),
        "the status is {refusal:?}"
    );
    let misfit = kind(linalg::solve_batch(q, BatchRef::broadcast(&a, 2)?, &b));
    require!(misfit == Some(ErrorKind::Shape), "counts that differ give {misfit:?}");
    Ok(())
}

pub fn inv_batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    for n in LU_ORDERS {
        t.context = format!("\n  at order {n}");
        let all = systems::<T>(t, n);
        let a = upload_batch::<T>(q, &Vec::from_iter(all.iter().map(System::matrix)))?;
        let (inverses, status) = linalg::inv_batch(q, &a)?;
        let inverses = download_batch(&inverses)?;
        agrees(&status, each(&a).map(|a| kind(linalg::inv(q, a))), |k| {
            let System { core, rows, cols } = &all[k];
            inverts::<T>(core, &inverses[k].map(|i, j, value| value * cols[i] * rows[j]))
        })?;
        // A status first asks whether the whole batch is fine, which a failing neighbour would hide.
        for (k, a) in each(&a).enumerate().take(KINDS_OF_SYSTEM) {
            let status = linalg::inv_batch(q, a.t())?.1;
            agrees(&status, [kind(linalg::inv(q, a.t()))].into_iter(), |_| Ok(()))
                .inspect_err(|_| t.context += &format!(", with the transpose of {k} alone"))?;
        }
    }
    Ok(())
}

pub fn det_batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    for n in LU_ORDERS {
        t.context = format!("\n  at order {n}");
        let all = systems::<T>(t, n).into_iter().enumerate();
        // The rounding in a dependent column is all that its determinant has.
        let all = all.filter(|(k, _)| k % KINDS_OF_SYSTEM != DEPENDENT);
        let all = Vec::from_iter(all.map(|(_, system)| system.matrix()));
        let a = upload_batch::<T>(q, &all)?;
        let (found, status) = linalg::det_batch(q, &a)?;
        let found = found.to_vec()?;
        agrees(&status, each(&a).map(|a| kind(linalg::det(q, a))), |k| {
            let (got, want) = (found[k].widen(), linalg::det(q, a.matrix(k)?)?.widen());
            let is_near = (got - want).norm() <= (16.0 + 2.0 * n as f64) * T::EPSILON * want.norm();
            require!(
                is_near || !got.is_finite() && !want.is_finite(),
                "it is {got:e}, not {want:e}"
            );
            Ok(())
        })?;
    }
    Ok(())
}

/// The matrices of a batch of this family, with a NaN in the last element of the second.
fn with_nan(all: &[Problem]) -> Vec<Grid> {
    let mut given = Vec::from_iter(all.iter().map(Problem::given));
    given[1].values.last_mut().into_iter().for_each(|last| *last = POISON);
    given
}

const KINDS: [Kind; 6] =
    [Kind::Random, Kind::Random, Kind::Huge, Kind::Tiny, Kind::Zero, Kind::Clustered];

pub fn cholesky_batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    for (n, uplo) in cross(ORDERS, UPLOS) {
        t.context = format!("\n  at order {n}, {uplo:?}");
        let all = mixture::<T>(t, Family::Definite, [n, n, KINDS.len()], &KINDS);
        let stored =
            Vec::from_iter(with_nan(&all).iter().map(|a| a.stored_triangle(uplo, Diag::NonUnit)));
        let a = upload_batch::<T>(q, &stored)?;
        let (lower, status) = linalg::cholesky_batch(q, uplo, &a)?;
        let lower = download_batch(&lower)?;
        agrees(&status, each(&a).map(|a| kind(Cholesky::new(q, uplo, a))), |k| {
            let l = lower[k].scaled(all[k].scale.sqrt().recip().into());
            require!(l == l.triangle(Uplo::Lower, Diag::NonUnit), "L is not triangular");
            matches::<T>("L·Lᴴ", &l.times(&l.h()), &all[k].a)
        })?;
    }
    Ok(())
}

pub fn eigh_batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    for (n, uplo) in ORDERS.into_iter().zip(UPLOS.into_iter().cycle()) {
        t.context = format!("\n  at order {n}, {uplo:?}");
        let all = mixture::<T>(t, Family::Hermitian, [n, n, KINDS.len()], &KINDS);
        let stored =
            Vec::from_iter(with_nan(&all).iter().map(|a| a.stored_triangle(uplo, Diag::NonUnit)));
        let a = upload_batch::<T>(q, &stored)?;
        let (found, status) = linalg::eigh_batch(q, uplo, &a)?;
        let (values, vectors) = (download_batch(&found.values)?, download_batch(&found.vectors)?);
        agrees(&status, each(&a).map(|a| kind(linalg::eigh(q, uplo, a))), |k| {
            check_pairs::<T>(&all[k].a, &all[k].unscaled(&values[k]), &vectors[k])
        })?;
    }
    Ok(())
}

pub fn svd_batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    for [m, n] in [[0, 2], [1, 1], [3, 3], [9, 4], [2, 7], [35, 34], [1100, 2]] {
        t.context = format!("\n  in {m}×{n}");
        let kinds = &KINDS[..if m > 100 { 4 } else { KINDS.len() }];
        let all = mixture::<T>(t, Family::Rectangular, [m, n, kinds.len()], kinds);
        let a = upload_batch::<T>(q, &with_nan(&all))?;
        let (found, status) = linalg::svd_batch(q, &a)?;
        let (u, s, vh) =
            (download_batch(&found.u)?, download_batch(&found.s)?, download_batch(&found.vh)?);
        agrees(&status, each(&a).map(|a| kind(linalg::svd(q, a))), |k| {
            check_svd::<T>(&all[k].a, [&u[k], &all[k].unscaled(&s[k]), &vh[k]])
        })?;
    }
    Ok(())
}
