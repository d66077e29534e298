//! The routines on lists of problems.

use super::{BatchStatus, Pivots, check_system, cholesky, lu, qr};
use crate::memory::list;
use crate::{ErrorKind, MatMut, MatRef, Queue, Result, Scalar, Uplo, VecMut, VecRef};
use mathmux_api::{Op, error};

/// Checks every problem, and only then runs them.
fn each<P, C, R>(
    problems: impl IntoIterator<Item = P>,
    mut check: impl FnMut(P) -> Result<C>,
    mut run: impl FnMut(C) -> Result<R>,
) -> Result<Vec<R>> {
    let name = |index: usize| move |cause| error::within(format_args!("problem {index}"), cause);
    let checked = problems
        .into_iter()
        .enumerate()
        .map(|(index, problem)| check(problem).map_err(name(index)));
    let checked = list::collect(checked)?.into_iter().enumerate();
    list::collect(checked.map(|(index, problem)| run(problem).map_err(name(index))))
}

/// [`each`], where a matrix's own failure is noted and does not stop the others.
fn noting<P, C>(
    q: &Queue,
    routine: &'static str,
    problems: impl IntoIterator<Item = P>,
    check: impl FnMut(P) -> Result<C>,
    mut run: impl FnMut(C) -> Result<()>,
) -> Result<BatchStatus> {
    let note = |problem| match run(problem) {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::Singular { .. } | ErrorKind::NotPositiveDefinite { .. }
            ) =>
        {
            Ok(Some(error))
        }
        outcome => outcome.map(|()| None),
    };
    q.entry_point(routine, || Ok(BatchStatus::known(routine, q, each(problems, check, note)?)))
}

/// [`potrf`](super::potrf) on each `(uplo, a)` of a [list](super#many-problems-at-once).
///
/// ```
/// use mathmux::{MatMut, Queue, Uplo, lapack};
///
/// let (mut small, mut large) = ([9.0], [1.0, 2.0, 2.0, 1.0]);
/// let matrices = [MatMut::col_major(&mut small, 1, 1)?, MatMut::col_major(&mut large, 2, 2)?];
/// let status = lapack::potrf_group(&Queue::new()?, matrices.map(|a| (Uplo::Lower, a)))?;
/// assert_eq!((small, status.failures()?[0].0), ([3.0], 1));
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if any matrix is not square.
pub fn potrf_group<'a, T: Scalar>(
    q: &Queue,
    problems: impl IntoIterator<Item = (Uplo, impl Into<MatMut<'a, T>>)>,
) -> Result<BatchStatus> {
    let check = |(uplo, a): (Uplo, MatMut<'a, T>)| {
        let a = q.accept("a", a.output())?;
        check_system("a", &a, None).map(|()| (uplo, a))
    };
    let problems = problems.into_iter().map(|(uplo, a)| (uplo, a.into()));
    noting(q, "potrf_group", problems, check, |(uplo, a)| cholesky::factor(q, uplo, a))
}

/// [`potrs`](super::potrs) on each `(uplo, factor, b)` of a [list](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes of any problem do not fit.
pub fn potrs_group<'a, T: Scalar>(
    q: &Queue,
    problems: impl IntoIterator<Item = (Uplo, impl Into<MatRef<'a, T>>, impl Into<MatMut<'a, T>>)>,
) -> Result<()> {
    q.entry_point("potrs_group", || {
        let problems =
            problems.into_iter().map(|(uplo, a, b)| (uplo, a.into().input(), b.into().output()));
        let check =
            |(uplo, a, b)| cholesky::fold_potrs(uplo, q.accept("factor", a)?, q.accept("b", b)?);
        each(problems, check, |call| q.run(call)).map(drop)
    })
}

/// [`getrf`](super::getrf) on each matrix of a [list](super#many-problems-at-once).
///
/// # Errors
/// As there.
pub fn getrf_group<'a, T: Scalar>(
    q: &Queue,
    matrices: impl IntoIterator<Item = impl Into<MatMut<'a, T>>>,
) -> Result<Vec<Pivots>> {
    q.entry_point("getrf_group", || {
        each(matrices, |a| q.accept("a", a.into().output()), |a| lu::factor(q, a))
    })
}

/// [`getrs`](super::getrs) on each `(lu, pivots, b)` of a [list](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes of any problem do not fit.
pub fn getrs_group<'a, T: Scalar>(
    q: &Queue,
    problems: impl IntoIterator<Item = (impl Into<MatRef<'a, T>>, &'a Pivots, impl Into<MatMut<'a, T>>)>,
) -> Result<BatchStatus> {
    noting(
        q,
        "getrs_group",
        problems,
        |(a, pivots, b)| {
            let (a, b) = (q.accept("lu", a.into().input())?, q.accept("b", b.into().output())?);
            pivots.check_fit(&a, Some(&b)).map(|()| (a, pivots, b))
        },
        |(a, pivots, b)| lu::solve(q, a, pivots, Op::None, b),
    )
}

/// [`getri`](super::getri) on each `(lu, pivots)` of a [list](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes of any problem do not fit.
pub fn getri_group<'a, T: Scalar>(
    q: &Queue,
    problems: impl IntoIterator<Item = (impl Into<MatMut<'a, T>>, &'a Pivots)>,
) -> Result<BatchStatus> {
    noting(
        q,
        "getri_group",
        problems,
        |(a, pivots)| {
            let a = q.accept("lu", a.into().output())?;
            pivots.check_fit(&a, None).map(|()| (a, pivots))
        },
        |(a, pivots)| lu::invert(q, a, pivots),
    )
}

/// [`geqrf`](super::geqrf) on each `(a, tau)` of a [list](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes of any problem do not fit.
pub fn geqrf_group<'a, T: Scalar>(
    q: &Queue,
    problems: impl IntoIterator<Item = (impl Into<MatMut<'a, T>>, impl Into<VecMut<'a, T>>)>,
) -> Result<()> {
    q.entry_point("geqrf_group", || {
        each(
            problems,
            |(a, tau)| qr::accept_geqrf(q, a.into().output(), tau.into().output()),
            |call| q.run(call),
        )
        .map(drop)
    })
}

/// [`ungqr`](super::ungqr) on each `(a, tau)` of a [list](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes of any problem do not fit.
#[doc(alias = "orgqr_group")]
pub fn ungqr_group<'a, T: Scalar>(
    q: &Queue,
    problems: impl IntoIterator<Item = (impl Into<MatMut<'a, T>>, impl Into<VecRef<'a, T>>)>,
) -> Result<()> {
    q.entry_point("ungqr_group", || {
        each(
            problems,
            |(a, tau)| qr::accept_ungqr(q, a.into().output(), tau.into().input()),
            |call| qr::generate(q, call),
        )
        .map(drop)
    })
}
