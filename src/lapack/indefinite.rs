//! Symmetric and Hermitian matrices that need not be definite, by Bunch and Kaufman's pivoting.

use super::lu::check_rows;
use super::{PivotBlock, RangeScan, check_system, reported_index};
use crate::{MatMut, MatRef, Queue, Result, Scalar, Uplo};
use mathmux_api::calls::{Hetrf, Hetrs, Sytrf, Sytrs};
use mathmux_api::factors::pivot_blocks;
use mathmux_api::{BlockSwaps, Form, Input, Output, Part, Shape, ensure, error, memory};

/// The pivots of [`sytrf`] or [`hetrf`]. They live on the host, and work on any queue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockPivots {
    /// LAPACK's, which are valid for `uplo`.
    pivots: Vec<i32>,
    uplo: Uplo,
    is_hermitian: bool,
    first_zero: Option<usize>,
}

impl BlockPivots {
    /// The steps in their order: from the top for the lower triangle, from the bottom for the upper.
    pub fn blocks(&self) -> Vec<PivotBlock> {
        pivot_blocks(self.uplo, &self.pivots).expect("they were checked")
    }

    /// The first exactly zero pivot that the factorization met. The matrix is singular if there is one.
    pub fn first_zero(&self) -> Option<usize> {
        self.first_zero
    }
}

/// Factors a symmetric matrix as `L·D·Lᵀ` (lower) or `U·D·Uᵀ` (upper), where `D` has blocks of order
/// 1 and 2. A complex matrix is not conjugated: see [`hetrf`].
///
/// Only the `uplo` triangle is read, and the factors overwrite it. A singular matrix is factored
/// too: see [`BlockPivots::first_zero`].
///
/// ```
/// use mathmux::{MatMut, Queue, Uplo, lapack};
///
/// let q = Queue::new()?;
/// let mut data = [0.0, 2.0, 2.0, 0.0];
/// let mut a = MatMut::row_major(&mut data, 2, 2)?;
/// let mut x = [6.0, 8.0];
/// let pivots = lapack::sytrf(&q, Uplo::Lower, &mut a)?;
/// lapack::sytrs(&q, Uplo::Lower, &a, &pivots, &mut x)?;
/// assert_eq!(x, [4.0, 3.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` is square.
/// [`NotFinite`](crate::ErrorKind::NotFinite) if the triangle is not.
pub fn sytrf<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    a: impl Into<MatMut<'a, T>>,
) -> Result<BlockPivots> {
    q.entry_point("sytrf", || factor(q, false, uplo, a.into().output()))
}

/// [`sytrf`] for a Hermitian matrix: `L·D·Lᴴ` or `U·D·Uᴴ`.
///
/// # Errors
/// As for [`sytrf`].
pub fn hetrf<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    a: impl Into<MatMut<'a, T>>,
) -> Result<BlockPivots> {
    q.entry_point("hetrf", || factor(q, T::TYPE.is_complex(), uplo, a.into().output()))
}

/// Solves `A·X = B` from the factors that [`sytrf`] left, and overwrites `B` with `X`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `factors` is square and has as many rows as `b` and
/// `pivots`. [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if `pivots` are those of the
/// other triangle or the other routine. [`Singular`](crate::ErrorKind::Singular) if a pivot is zero.
pub fn sytrs<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    factors: impl Into<MatRef<'a, T>>,
    pivots: &BlockPivots,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    q.entry_point("sytrs", || {
        solve(q, false, uplo, factors.into().input(), pivots, b.into().output())
    })
}

/// [`sytrs`] from the factors that [`hetrf`] left.
///
/// # Errors
/// As for [`sytrs`].
pub fn hetrs<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    factors: impl Into<MatRef<'a, T>>,
    pivots: &BlockPivots,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    q.entry_point("hetrs", || {
        solve(q, T::TYPE.is_complex(), uplo, factors.into().input(), pivots, b.into().output())
    })
}

fn factor<T: Scalar>(
    q: &Queue,
    is_hermitian: bool,
    uplo: Uplo,
    a: Output<T>,
) -> Result<BlockPivots> {
    let a = q.accept("a", a)?;
    check_system("a", &a, None)?;
    check_rows(a.rows())?;
    let (n, mut pivots, mut info) = (a.rows(), memory::filled(a.rows(), 0)?, [0]);
    if n > 0 {
        let (pivots, info) = (
            Output::from_slice(&mut pivots).write_only(),
            Output::from_slice(&mut info).write_only(),
        );
        let part = if is_hermitian { Part::Hermitian(uplo) } else { Part::Triangle(uplo) };
        q.with_placed(a, [Form::Matrix], |q, a| {
            RangeScan::of_finite(q, "a", part, a.as_input())?;
            match is_hermitian {
                true => q.run(Hetrf { uplo, a, pivots, info }),
                false => q.run(Sytrf { uplo, a, pivots, info }),
            }
        })?;
    }
    ensure!(
        pivot_blocks(uplo, &pivots).is_some(),
        Backend,
        "the library chose pivots that are not valid"
    );
    Ok(BlockPivots { pivots, uplo, is_hermitian, first_zero: reported_index(info[0], n)? })
}

fn solve<T: Scalar>(
    q: &Queue,
    is_hermitian: bool,
    uplo: Uplo,
    a: Input<T>,
    pivots: &BlockPivots,
    b: Output<T>,
) -> Result<()> {
    let (a, b, n) = (q.accept("factors", a)?, q.accept("b", b)?, pivots.pivots.len());
    check_system("factors", &a, Some(&b))?;
    ensure!(
        a.rows() == n,
        Shape,
        "`factors` is {}, and `pivots` are of a {n}×{n} matrix",
        Shape(a.shape)
    );
    ensure!(
        (pivots.uplo, pivots.is_hermitian) == (uplo, is_hermitian),
        InvalidArgument,
        "`pivots` are those of {} on the {:?} triangle",
        if pivots.is_hermitian { "hetrf" } else { "sytrf" },
        pivots.uplo
    );
    if let Some(index) = pivots.first_zero {
        return Err(error::singular(index));
    }
    let pivots = BlockSwaps::checked(uplo, &pivots.pivots).expect("they are this triangle's");
    if is_hermitian {
        q.run(Hetrs { uplo, a, pivots, b })
    } else {
        q.run(Sytrs { uplo, a, pivots, b })
    }
}
