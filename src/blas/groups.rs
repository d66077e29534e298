//! The routines on lists of problems.

use super::Transform;
use super::copies::{fold_dgmm, fold_imatcopy, fold_omatcopy, transformed};
use super::folded::run_group;
use super::level1::{fold_axpy, fold_copy};
use super::level2::fold_gemv;
use super::level3::{fold_gemm, fold_trsm};
use super::rank_k::fold_syrk;
use crate::memory::list;
use crate::{Diag, MatMut, MatRef, Queue, Result, Scalar, Side, Uplo, VecMut, VecRef};
use mathmux_api::memory;

/// [`axpy`](super::axpy) on each `(alpha, x, y)` of a [list](super#many-problems-at-once).
///
/// ```
/// let (mut short, mut long) = (vec![0.0], vec![0.0; 3]);
/// let problems = [(2.0, &vec![1.0], &mut short), (3.0, &vec![1.0; 3], &mut long)];
/// mathmux::blas::axpy_group(&mathmux::Queue::new()?, problems)?;
/// assert_eq!((short, long), (vec![2.0], vec![3.0; 3]));
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes of any problem do not fit.
pub fn axpy_group<'a, T: Scalar>(
    q: &Queue,
    problems: impl IntoIterator<Item = (T, impl Into<VecRef<'a, T>>, impl Into<VecMut<'a, T>>)>,
) -> Result<()> {
    q.entry_point("axpy_group", || {
        run_group(q, problems, |(alpha, x, y)| {
            fold_axpy(q, alpha, x.into().input(), y.into().output())
        })
    })
}

/// [`copy`](super::copy) on each `(x, y)` of a [list](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes of any problem do not fit.
pub fn copy_group<'a, T: Scalar>(
    q: &Queue,
    problems: impl IntoIterator<Item = (impl Into<VecRef<'a, T>>, impl Into<VecMut<'a, T>>)>,
) -> Result<()> {
    q.entry_point("copy_group", || {
        run_group(q, problems, |(x, y)| fold_copy(q, x.into().input(), y.into().output()))
    })
}

/// [`gemv`](super::gemv) on each `(alpha, a, x, beta, y)` of a [list](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes of any problem do not fit.
pub fn gemv_group<'a, T: Scalar>(
    q: &Queue,
    problems: impl IntoIterator<
        Item = (T, impl Into<MatRef<'a, T>>, impl Into<VecRef<'a, T>>, T, impl Into<VecMut<'a, T>>),
    >,
) -> Result<()> {
    q.entry_point("gemv_group", || {
        run_group(q, problems, |(alpha, a, x, beta, y)| {
            fold_gemv(q, alpha, a.into().input(), x.into().input(), beta, y.into().output())
        })
    })
}

/// [`dgmm`](super::dgmm) on each `(side, a, x, c)` of a [list](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes of any problem do not fit.
pub fn dgmm_group<'a, T: Scalar>(
    q: &Queue,
    problems: impl IntoIterator<
        Item = (Side, impl Into<MatRef<'a, T>>, impl Into<VecRef<'a, T>>, impl Into<MatMut<'a, T>>),
    >,
) -> Result<()> {
    q.entry_point("dgmm_group", || {
        run_group(q, problems, |(side, a, x, c)| {
            fold_dgmm(q, side, a.into().input(), x.into().input(), c.into().output())
        })
    })
}

/// [`gemm`](super::gemm) on each `(alpha, a, b, beta, c)` of a [list](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes of any problem do not fit.
pub fn gemm_group<'a, T: Scalar>(
    q: &Queue,
    problems: impl IntoIterator<
        Item = (T, impl Into<MatRef<'a, T>>, impl Into<MatRef<'a, T>>, T, impl Into<MatMut<'a, T>>),
    >,
) -> Result<()> {
    q.entry_point("gemm_group", || {
        run_group(q, problems, |(alpha, a, b, beta, c)| {
            fold_gemm(q, alpha, a.into().input(), b.into().input(), beta, c.into().output())
        })
    })
}

/// [`syrk`](super::syrk) on each `(uplo, alpha, a, beta, c)` of a [list](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes of any problem do not fit.
pub fn syrk_group<'a, T: Scalar>(
    q: &Queue,
    problems: impl IntoIterator<Item = (Uplo, T, impl Into<MatRef<'a, T>>, T, impl Into<MatMut<'a, T>>)>,
) -> Result<()> {
    q.entry_point("syrk_group", || {
        run_group(q, problems, |(uplo, alpha, a, beta, c)| {
            fold_syrk(q, uplo, alpha, a.into().input(), beta, c.into().output())
        })
    })
}

/// [`trsm`](super::trsm) on each `(side, uplo, diag, alpha, a, b)` of a [list](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes of any problem do not fit.
pub fn trsm_group<'a, T: Scalar>(
    q: &Queue,
    problems: impl IntoIterator<
        Item = (Side, Uplo, Diag, T, impl Into<MatRef<'a, T>>, impl Into<MatMut<'a, T>>),
    >,
) -> Result<()> {
    q.entry_point("trsm_group", || {
        run_group(q, problems, |(side, uplo, diag, alpha, a, b)| {
            fold_trsm(q, side, uplo, diag, alpha, a.into().input(), b.into().output())
        })
    })
}

/// [`omatcopy`](super::omatcopy) on each `(alpha, a, b)` of a [list](super#many-problems-at-once).
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes of any problem do not fit.
pub fn omatcopy_group<'a, T: Scalar>(
    q: &Queue,
    problems: impl IntoIterator<Item = (T, impl Into<MatRef<'a, T>>, impl Into<MatMut<'a, T>>)>,
) -> Result<()> {
    q.entry_point("omatcopy_group", || {
        run_group(q, problems, |(alpha, a, b)| {
            fold_omatcopy(q, alpha, a.into().input(), b.into().output())
        })
    })
}

/// [`imatcopy`](super::imatcopy) on each `(transform, alpha, a)` of a
/// [list](super#many-problems-at-once). It returns the view of each result.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) as for one matrix.
pub fn imatcopy_group<'a, T: Scalar>(
    q: &Queue,
    problems: impl IntoIterator<Item = (Transform, T, impl Into<MatMut<'a, T>>)>,
) -> Result<Vec<MatMut<'a, T>>> {
    q.entry_point("imatcopy_group", || {
        let problems = problems
            .into_iter()
            .map(|(transform, alpha, a)| Ok((transform, alpha, a.into().output())));
        let mut problems = list::collect(problems)?;
        let mut results = memory::with_capacity(problems.len())?;
        run_group(q, &mut problems, |(transform, alpha, a)| {
            fold_imatcopy(q, *transform, *alpha, a.reborrow())
        })?;
        results.extend(
            problems.into_iter().map(|(transform, _, a)| MatMut::new(transformed(transform, a))),
        );
        Ok(results)
    })
}
