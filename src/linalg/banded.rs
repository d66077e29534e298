//! Systems with a few diagonals.

use super::batch_scaling::blank;
use super::copy_of;
use crate::lapack::{BatchStatus, check_shape};
use crate::memory::Buffer;
use crate::{BandRef, Batch, BatchRef, Error, MatRef, Matrix, Queue, Result, Scalar, VecRef};
use mathmux_api::calls::BandSolve;
use mathmux_api::{Input, Output, Shape, ensure, error};
use num_traits::Float;

/// What was found out about each matrix.
struct Findings<T: Scalar> {
    order: usize,
    rconds: Batch<T::Real>,
    places: Batch<i64>,
}

impl<T: Scalar> Findings<T> {
    /// Waits for the work, and gives the error of each matrix that has one.
    fn errors(&self) -> Result<impl Iterator<Item = Option<Error>> + use<T>> {
        let (n, all) = (self.order, self.rconds.to_vec()?.into_iter().zip(self.places.to_vec()?));
        Ok(all.map(move |(rcond, place)| match place as usize {
            place if rcond.is_nan() => Some(error::not_finite("a", place % n, place / n)),
            place => (rcond < T::Real::epsilon())
                .then(|| error::singular_to_working_precision(place, rcond.into())),
        }))
    }
}

/// Overwrites `b` with the solutions for matrices in band storage.
fn solve<T: Scalar>(
    q: &Queue,
    upper: usize,
    a: Input<'_, T>,
    b: Output<'_, T>,
    may_wait: bool,
) -> Result<Findings<T>> {
    /// From this order on, a copy to the host takes less time than a GPU's chain of steps.
    const LONG: usize = 64;
    let (order, count) = (a.cols(), if a.is_empty() { 0 } else { a.count() });
    ensure!(
        order.max(a.rows()) <= i32::MAX as usize,
        TooLarge,
        "`a` is {}, and a side may have {}",
        Shape(a.shape),
        i32::MAX
    );
    let (mut rconds, mut places) = (blank(q, [1, 1, count])?, blank(q, [1, 1, count])?);
    let plain = a.conj.then(|| Buffer::copy_of(q, a)).transpose()?;
    // With no right-hand side, the matrix is judged all the same.
    let mut spare = Buffer::zeros(q, [if b.cols() == 0 { order } else { 0 }, 1, count])?;
    let b = if b.cols() == 0 { spare.output() } else { b };
    let call = BandSolve {
        upper,
        a: plain.as_ref().map_or(a, Buffer::input),
        b,
        rconds: rconds.output(),
        places: places.output(),
    };
    if may_wait && order >= LONG {
        q.run_preferring_host(call)?
    } else {
        q.run(call)?
    }
    Ok(Findings { order, rconds, places })
}

fn solve_one<T: Scalar>(
    q: &Queue,
    upper: usize,
    a: Input<'_, T>,
    b: MatRef<'_, T>,
) -> Result<Matrix<T>> {
    let mut x = copy_of(q, "b", b)?;
    check_rows(a.cols(), 1, &x.input())?;
    let findings = solve(q, upper, a, x.output(), true)?;
    findings.errors()?.flatten().next().map_or(Ok(x), Err)
}

fn solve_each<T: Scalar>(
    q: &Queue,
    name: &'static str,
    upper: usize,
    a: Input<'_, T>,
    b: BatchRef<'_, T>,
) -> Result<(Batch<T>, BatchStatus)> {
    let mut x = Batch::from_buffer(q, Buffer::copy_of(q, q.accept("b", b.input())?)?);
    check_rows(a.cols(), a.count(), &x.input())?;
    let findings = solve(q, upper, a, x.output(), false)?;
    Ok((x, BatchStatus::judged(name, q, move || findings.errors())))
}

fn check_rows(order: usize, count: usize, b: &mathmux_api::RawView) -> Result<()> {
    let a = mathmux_api::RawView { shape: [order, order, count], ..*b };
    check_shape("b", b, [order, b.cols(), count], "a", &a)
}

/// Band storage with one diagonal on each side.
fn tridiagonal<T: Scalar>(
    q: &Queue,
    [lower, diagonal, upper]: [Input<'_, T>; 3],
) -> Result<Buffer<T>> {
    let (diagonal, [n, _, count]) = (q.accept("diagonal", diagonal)?, diagonal.shape);
    ensure!(
        diagonal.cols() == 1,
        Shape,
        "`diagonal` is {}, and needs one column",
        Shape(diagonal.shape)
    );
    let mut storage = Buffer::zeros(q, [3, n, count])?;
    for (name, given, row, first) in [("upper", upper, 0, n.min(1)), ("lower", lower, 2, 0)] {
        let given = q.accept(name, given)?;
        check_shape(name, &given, [n.saturating_sub(1), 1, count], "diagonal", &diagonal)?;
        q.copy(given.t(), storage.output().block(row, first, 1, given.rows()))?;
    }
    q.copy(diagonal.t(), storage.output().subrows(1, 1)).map(|()| storage)
}

/// [`solve`](super::solve) for a band matrix, in time and memory that are linear in its order.
///
/// It is scaled and factored with partial pivoting, and is [singular](super#singular-matrices) as a full matrix
/// would be. One system keeps only a few of a GPU's threads busy, so from order 64 on the host takes it, if the
/// queue [allows](crate::QueueBuilder::host_route) that.
///
/// ```
/// use mathmux::{BandRef, Queue, linalg};
///
/// // [[2, 1, 0], [0, 2, 1], [0, 0, 2]]
/// let a = BandRef::row_major(&[2.0, 1.0, 2.0, 1.0, 2.0, 0.0], 3, 3, 0, 1)?;
/// assert_eq!(linalg::solve_banded(&Queue::new()?, a, &[4.0, 7.0, 6.0])?.to_vec()?, [1.0, 2.0, 3.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// As for [`solve`](super::solve).
#[doc(alias = "gbsv")]
pub fn solve_banded<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<BandRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
) -> Result<Matrix<T>> {
    let (a, b) = (a.into(), b.into());
    q.entry_point("solve_banded", || {
        let (storage, n) = (q.accept("a", a.storage.input())?, a.rows());
        ensure!(n == a.cols(), Shape, "`a` is {n}×{}, and must be square", a.cols());
        if !a.is_transposed {
            return solve_one(q, a.upper(), storage, b);
        }
        // Each diagonal changes sides, and moves along by its distance from the main one.
        let mut turned = Buffer::zeros(q, storage.shape)?;
        for row in (0..storage.rows()).filter(|row| row.abs_diff(a.upper()) < n) {
            let (len, from, to) = (
                n - row.abs_diff(a.upper()),
                row.saturating_sub(a.upper()),
                a.upper().saturating_sub(row),
            );
            q.copy(
                storage.block(storage.rows() - 1 - row, from, 1, len),
                turned.output().block(row, to, 1, len),
            )?;
        }
        solve_one(q, a.upper(), turned.input(), b)
    })
}

/// [`solve_banded`] for each matrix of a [batch](super#batches), which stays on a GPU.
///
/// Element `(i, j)` of a matrix is `(upper + i − j, j)` of its storage in `a`, as in LAPACK and SciPy.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` has more than `upper` rows, and `b` has a row for each of its columns.
pub fn solve_banded_batch<'a, T: Scalar>(
    q: &Queue,
    upper: usize,
    a: impl Into<BatchRef<'a, T>>,
    b: impl Into<BatchRef<'a, T>>,
) -> Result<(Batch<T>, BatchStatus)> {
    let (a, b, name) = (a.into().input(), b.into(), "solve_banded_batch");
    q.entry_point(name, || {
        ensure!(
            upper < a.rows(),
            Shape,
            "`a` is {}, and has no room for the main diagonal and {upper} above it",
            Shape(a.shape)
        );
        solve_each(q, name, upper, q.accept("a", a)?, b)
    })
}

/// [`solve_banded`] for the matrix with this `diagonal`, and the two shorter ones below and above it.
///
/// ```
/// let q = mathmux::Queue::new()?;
/// let x = mathmux::linalg::solve_tridiagonal(&q, &[-1.0; 2], &[2.0; 3], &[-1.0; 2], &[1.0, 0.0, 1.0])?;
/// assert!(x.to_vec()?.iter().all(|x| f64::abs(x - 1.0) < 1e-15));
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// As for [`solve`](super::solve).
#[doc(alias = "gtsv")]
pub fn solve_tridiagonal<'a, T: Scalar>(
    q: &Queue,
    lower: impl Into<VecRef<'a, T>>,
    diagonal: impl Into<VecRef<'a, T>>,
    upper: impl Into<VecRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
) -> Result<Matrix<T>> {
    let (diagonals, b) =
        ([lower.into(), diagonal.into(), upper.into()].map(|view| view.input()), b.into());
    q.entry_point("solve_tridiagonal", || solve_one(q, 1, tridiagonal(q, diagonals)?.input(), b))
}

/// [`solve_tridiagonal`] for each matrix of a [batch](super#batches), which stays on a GPU. Each diagonal is a batch
/// of single columns.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless the shapes fit together.
pub fn solve_tridiagonal_batch<'a, T: Scalar>(
    q: &Queue,
    lower: impl Into<BatchRef<'a, T>>,
    diagonal: impl Into<BatchRef<'a, T>>,
    upper: impl Into<BatchRef<'a, T>>,
    b: impl Into<BatchRef<'a, T>>,
) -> Result<(Batch<T>, BatchStatus)> {
    let (diagonals, b) =
        ([lower.into(), diagonal.into(), upper.into()].map(|view| view.input()), b.into());
    let name = "solve_tridiagonal_batch";
    q.entry_point(name, || solve_each(q, name, 1, tridiagonal(q, diagonals)?.input(), b))
}
