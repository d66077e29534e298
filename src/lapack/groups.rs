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
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if any matrix is not square.
pub fn potrf_group<'a, T: Scalar>(
    q: &Queue,
    problems: impl IntoIterator<Item = (Uplo, impl Into<MatMut<'a, T>>)>,
) -> Result<BatchStatus> {
    let check = |(uplo, a): (Uplo, MatMut<'a, T>)| {
        let a = q.accept("a", a.raw)?;
        check_system("a", &a, None).map(|()| (uplo, a))
    };
    let problems = problems.into_iter().map(|(uplo, a)| (uplo, a.into()));
    // SAFETY: the operand is accepted and square.
    noting(q, "potrf_group", problems, check, |(uplo, a)| unsafe { cholesky::factor(q, uplo, a) })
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
        each(
            problems,
            |(uplo, a, b)| {
                cholesky::solving(
                    uplo,
                    q.accept("factor", a.into().raw)?,
                    q.accept("b", b.into().raw)?,
                )
            },
            // SAFETY: the call is checked.
            |call| call.map_or(Ok(()), |call| unsafe { q.run(call) }),
        )
        .map(drop)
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
        // SAFETY: the operand is accepted.
        each(matrices, |a| q.accept("a", a.into().raw), |a| unsafe { lu::factor(q, a) })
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
            let (a, b) = (q.accept("lu", a.into().raw)?, q.accept("b", b.into().raw)?);
            pivots.check_fit(&a, Some(&b)).map(|()| (a, pivots, b))
        },
        // SAFETY: the operands are accepted.
        |(a, pivots, b)| unsafe { lu::solve(q, a, pivots, Op::None, b) },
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
            let a = q.accept("lu", a.into().raw)?;
            pivots.check_fit(&a, None).map(|()| (a, pivots))
        },
        // SAFETY: the operand is accepted.
        |(a, pivots)| unsafe { lu::invert(q, a, pivots) },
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
            |(a, tau)| qr::factoring(q, a.into().raw, tau.into().raw),
            // SAFETY: the call is checked.
            |call| call.map_or(Ok(()), |call| unsafe { q.run(call) }),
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
            |(a, tau)| qr::generating(q, a.into().raw, tau.into().raw),
            // SAFETY: the call is checked.
            |call| unsafe { qr::generate(q, call, |call| q.run(call)) },
        )
        .map(drop)
    })
}
