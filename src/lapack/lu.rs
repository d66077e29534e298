//! The LU factorization with partial pivoting.

use super::{check_diagonal, check_system, min_dim, reported_index};
use crate::blas::Transform;
use crate::route::placed;
use crate::route::quick_routine;
use crate::view::Shape;
use crate::{MatMut, MatRef, Queue, Result, Scalar};
use mathmux_api::calls::{Getrf, Getri, Getrs};
use mathmux_api::{Access, Op, Operand, View, ensure, error};

/// A small factorization takes less time than an allocation would.
type Swaps = smallvec::SmallVec<[i32; 16]>;

pub(super) fn swaps_of(rows: impl ExactSizeIterator<Item = i32>) -> Result<Swaps> {
    let (mut swaps, len) = (Swaps::new(), rows.len());
    swaps
        .try_reserve_exact(len)
        .map_err(|_| error!(OutOfMemory, "{len} pivots do not fit in host memory"))?;
    swaps.extend(rows);
    Ok(swaps)
}

/// The row exchanges of an LU factorization. They live on the host, and work on any queue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pivots {
    /// LAPACK's, counted from one. Each names a row of the factor.
    pub(super) swaps: Swaps,
    pub(super) shape: [usize; 3],
    first_zero: Option<usize>,
    /// Whether `first_zero` comes from the factorization. If not, solving looks at the factor.
    pub(super) knows_zeros: bool,
}

impl Pivots {
    /// The pivots of a square factor that was made elsewhere: step `i` exchanged row `i` with row
    /// `swaps[i]`, counting from zero.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless each `swaps[i]` lies in
    /// `i..swaps.len()`.
    pub fn from_swaps(swaps: &[usize]) -> Result<Pivots> {
        let n = swaps.len();
        check_rows(n)?;
        if let Some(i) = (0..n).find(|&i| !(i..n).contains(&swaps[i])) {
            return Err(error!(
                InvalidArgument,
                "Pivots::from_swaps: pivot {i} is {}, outside {i}..{n}", swaps[i]
            ));
        }
        let swaps = swaps_of(swaps.iter().map(|&row| row as i32 + 1))?;
        Ok(Pivots { swaps, shape: [n, n, 1], first_zero: None, knows_zeros: false })
    }

    /// For each step `i` in turn, the row that was exchanged with row `i`.
    pub fn swaps(&self) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator + '_ {
        self.swaps.iter().map(|&row| row as usize - 1)
    }

    /// The first exactly zero pivot that [`getrf`] met. The matrix is singular if there is one.
    pub fn first_zero(&self) -> Option<usize> {
        self.first_zero
    }

    /// The pivots that a library chose. Later calls index memory by them, so they are not taken on trust.
    #[inline(always)]
    pub(super) fn reported(swaps: Swaps, info: i32, [rows, cols, _]: [usize; 3]) -> Result<Pivots> {
        if let Some(i) =
            (0..swaps.len()).find(|&i| !(i as i32 + 1..=rows as i32).contains(&swaps[i]))
        {
            return Err(error!(
                Backend,
                "the library chose no valid row for pivot {i}; does `a` hold NaN?"
            ));
        }
        let first_zero = reported_index(info, swaps.len())?;
        Ok(Pivots { swaps, shape: [rows, cols, 1], first_zero, knows_zeros: true })
    }

    /// Checks that these are the pivots of a square `lu`, and that `b` fits it.
    #[inline(always)]
    pub(super) fn check_fit(&self, lu: &View, b: Option<&View>) -> Result<()> {
        check_system("lu", lu, b)?;
        ensure!(
            Shape(self.shape) == Shape(lu.shape),
            Shape,
            "`lu` is {}, and `pivots` are of a {} matrix",
            Shape(lu.shape),
            Shape(self.shape)
        );
        Ok(())
    }

    /// Fails if the factors are singular.
    ///
    /// # Safety
    /// `lu` is readable, and in host memory or the queue's.
    #[inline(always)]
    unsafe fn check_regular<T: Scalar>(&self, q: &Queue, lu: Operand<T>) -> Result<()> {
        match self.knows_zeros {
            true => self.first_zero.map_or(Ok(()), |index| Err(error::singular(index))),
            // SAFETY: passed on from the caller.
            false => unsafe { check_diagonal(q, lu) },
        }
    }
}

#[inline]
pub(super) fn check_rows(rows: usize) -> Result<()> {
    ensure!(
        i32::try_from(rows).is_ok(),
        TooLarge,
        "pivots take up to {} rows, not {rows}",
        i32::MAX
    );
    Ok(())
}

/// Factors an `m × n` matrix as `P·L·U`, and overwrites it with `L` below the diagonal (its ones
/// are not stored) and `U` on and above it.
///
/// A singular matrix is factored too: see [`Pivots::first_zero`].
///
/// ```
/// use mathmux::{MatMut, Queue, lapack};
///
/// let q = Queue::new()?;
/// let mut data = [0.0, 2.0, 4.0, 0.0];
/// let mut a = MatMut::row_major(&mut data, 2, 2)?;
/// let mut x = [6.0, 8.0];
/// let pivots = lapack::getrf(&q, &mut a)?;
/// lapack::getrs(&q, &a, &pivots, &mut x)?;
/// assert_eq!(x, [2.0, 3.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Backend`](crate::ErrorKind::Backend) if NaN in `a` makes a library choose no valid pivot.
#[inline(always)]
pub fn getrf<'a, T: Scalar>(q: &Queue, a: impl Into<MatMut<'a, T>>) -> Result<Pivots> {
    let a = a.into().raw;
    // SAFETY: the operand is accepted.
    quick_routine!(q, "getrf", [a], unsafe { factor(q, q.accept("a", a)?) })
}

/// Solves `A·X = B` from the factors that [`getrf`] left, and overwrites `B` with `X`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `lu` is square, has as many rows as `b`, and has the
/// shape that `pivots` came from. [`Singular`](crate::ErrorKind::Singular) if a pivot is zero.
#[inline(always)]
pub fn getrs<'a, T: Scalar>(
    q: &Queue,
    lu: impl Into<MatRef<'a, T>>,
    pivots: &Pivots,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (lu, b) = (lu.into().raw, b.into().raw);
    // SAFETY: the operands are accepted.
    quick_routine!(q, "getrs", [lu, b], unsafe {
        solve(q, q.accept("lu", lu)?, pivots, Op::None, q.accept("b", b)?)
    })
}

/// [`getrs`] with the matrix transformed: `Aᵀ·X = B` or `Aᴴ·X = B`, from the factors of `A`.
///
/// # Errors
/// As for [`getrs`].
pub fn getrs_transformed<'a, T: Scalar>(
    q: &Queue,
    transform: Transform,
    lu: impl Into<MatRef<'a, T>>,
    pivots: &Pivots,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (lu, b) = (lu.into().raw, b.into().raw);
    q.entry_point("getrs_transformed", || {
        let (op, b) = super::to_op(transform, q.accept("b", b)?);
        // SAFETY: the operands are accepted.
        unsafe { solve(q, q.accept("lu", lu)?, pivots, op, b) }
    })
}

/// Overwrites the factors that [`getrf`] left with `A⁻¹`.
///
/// # Errors
/// As for [`getrs`]. The factors are then as they were.
pub fn getri<'a, T: Scalar>(
    q: &Queue,
    lu: impl Into<MatMut<'a, T>>,
    pivots: &Pivots,
) -> Result<()> {
    let lu = lu.into().raw;
    // SAFETY: the operand is accepted.
    q.entry_point("getri", || unsafe { invert(q, q.accept("lu", lu)?, pivots) })
}

/// [`getrf`] and then [`getrs`]: overwrites `a` with its factors, and `b` with the `X` of `A·X = B`.
///
/// # Errors
/// Theirs. `b` is then as it was.
pub fn gesv<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<MatMut<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<Pivots> {
    let (a, b) = (a.into().raw, b.into().raw);
    q.entry_point("gesv", || {
        let (a, b) = (q.accept("a", a)?, q.accept("b", b)?);
        check_system("a", &a, Some(&b))?;
        // SAFETY: the operands are accepted.
        unsafe {
            placed!(q, [a as Matrix, b as Matrix], {
                let pivots = factor(q, a)?;
                solve(q, a.with_access(Access::Read), &pivots, Op::None, b).map(|()| pivots)
            })
        }
    })
}

/// # Safety
/// `a` is writable, and in host memory or the queue's.
#[inline(always)]
pub(super) unsafe fn factor<T: Scalar>(q: &Queue, a: Operand<T>) -> Result<Pivots> {
    let (mut swaps, mut info, len) = (Swaps::from_buf([0; _]), [0], min_dim(&a));
    if len <= swaps.len() {
        swaps.truncate(len);
    } else {
        swaps = mathmux_api::memory::with_capacity(len)?.into();
        swaps.resize(len, 0);
    }
    if !a.is_empty() {
        check_rows(a.rows())?;
        let (pivots, info) = (Operand::writing(&mut swaps), Operand::writing(&mut info));
        // SAFETY: the caller vouches for `a`, and there is a pivot for each step.
        unsafe { q.run(Getrf { a, pivots, info })? };
    }
    Pivots::reported(swaps, info[0], a.shape)
}

/// # Safety
/// `a` is readable and `b` writable, they do not overlap, and they are in host memory or the queue's.
#[inline(always)]
pub(super) unsafe fn solve<T: Scalar>(
    q: &Queue,
    a: Operand<T>,
    pivots: &Pivots,
    op: Op,
    b: Operand<T>,
) -> Result<()> {
    pivots.check_fit(&a, Some(&b))?;
    // SAFETY: the caller vouches for the operands, whose shapes fit, and the pivots are in range.
    unsafe {
        pivots.check_regular(q, a)?;
        if b.is_empty() {
            Ok(())
        } else {
            q.run(Getrs { op, a, pivots: Operand::reading(&pivots.swaps), b })
        }
    }
}

/// # Safety
/// As for [`factor`].
pub(super) unsafe fn invert<T: Scalar>(q: &Queue, a: Operand<T>, pivots: &Pivots) -> Result<()> {
    pivots.check_fit(&a, None)?;
    // SAFETY: the caller vouches for `a`, and the pivots are in range.
    unsafe {
        pivots.check_regular(q, a)?;
        if a.is_empty() {
            Ok(())
        } else {
            q.run(Getri { a, pivots: Operand::reading(&pivots.swaps) })
        }
    }
}
