//! The routines on lists of problems.

use super::Transform;
use super::copies::{dgmm_step, imatcopy_step, omatcopy_step};
use super::level1::{axpy_step, copy_step};
use super::level2::gemv_step;
use super::level3::{gemm_step, trsm_step};
use super::rank_k::syrk_step;
use super::step::Step;
use crate::memory::list;
use crate::{Diag, MatMut, MatRef, Queue, Result, Scalar, Side, Uplo, VecMut, VecRef};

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
        Step::run_group(q, problems, |(alpha, x, y)| {
            axpy_step(q, alpha, x.into().raw, y.into().raw)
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
        Step::run_group(q, problems, |(x, y)| copy_step(q, x.into().raw, y.into().raw))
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
        Step::run_group(q, problems, |(alpha, a, x, beta, y)| {
            gemv_step(q, alpha, a.into().raw, x.into().raw, beta, y.into().raw)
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
        Step::run_group(q, problems, |(side, a, x, c)| {
            dgmm_step(q, side, a.into().raw, x.into().raw, c.into().raw)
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
        Step::run_group(q, problems, |(alpha, a, b, beta, c)| {
            gemm_step(q, alpha, a.into().raw, b.into().raw, beta, c.into().raw)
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
        Step::run_group(q, problems, |(uplo, alpha, a, beta, c)| {
            syrk_step(q, uplo, alpha, a.into().raw, beta, c.into().raw)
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
        Step::run_group(q, problems, |(side, uplo, diag, alpha, a, b)| {
            trsm_step(q, side, uplo, diag, alpha, a.into().raw, b.into().raw)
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
        Step::run_group(q, problems, |(alpha, a, b)| {
            omatcopy_step(q, alpha, a.into().raw, b.into().raw)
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
    let mut results = Vec::new();
    q.entry_point("imatcopy_group", || {
        Step::run_group(q, problems, |(transform, alpha, a)| {
            let (step, result) = imatcopy_step(q, transform, alpha, a.into().raw)?;
            list::push(&mut results, MatMut::new(result))?;
            Ok(step)
        })
    })?;
    Ok(results)
}
