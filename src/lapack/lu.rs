//! The LU factorization with partial pivoting.

use super::{check_diagonal, check_system, reported_index};
use crate::blas::Transform;
use crate::{MatMut, MatRef, Queue, Result, Scalar};
use mathmux_api::calls::{Getrf, Getri, Getrs};
use mathmux_api::{Form, Input, Op, Output, RawView, RowSwaps, Shape, ensure, error, memory};

/// A small factorization takes less time than an allocation would.
type Swaps = smallvec::SmallVec<[i32; 16]>;

#[inline]
pub(super) fn swaps_of(rows: impl ExactSizeIterator<Item = i32>) -> Result<Swaps> {
    let (mut swaps, len) = (Swaps::new(), rows.len());
    swaps.try_reserve_exact(len).map_err(|_| memory::exhausted::<i32>(len))?;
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
    #[inline]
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
    #[inline]
    pub(super) fn check_fit(&self, lu: &RawView, b: Option<&RawView>) -> Result<()> {
        check_system("lu", lu, b)?;
        ensure!(
            self.shape == lu.shape,
            Shape,
            "`lu` is {}, and `pivots` are of a {} matrix",
            Shape(lu.shape),
            Shape(self.shape)
        );
        Ok(())
    }

    /// The pivots as an operand, if they are those of factors that fit `b` and are not singular.
    #[inline]
    fn for_solving<T: Scalar>(
        &self,
        q: &Queue,
        lu: Input<T>,
        b: Option<&RawView>,
    ) -> Result<RowSwaps<'_>> {
        self.check_fit(&lu, b)?;
        match self.first_zero {
            Some(index) => return Err(error::singular(index)),
            None if !self.knows_zeros => check_diagonal(q, lu)?,
            None => {}
        }
        Ok(RowSwaps::checked(&self.swaps).expect("the pivots of a square factor name its rows"))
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
#[inline]
pub fn getrf<'a, T: Scalar>(q: &Queue, a: impl Into<MatMut<'a, T>>) -> Result<Pivots> {
    let a = a.into().output();
    q.entry_point("getrf", || factor(q, q.accept("a", a)?))
}

/// Solves `A·X = B` from the factors that [`getrf`] left, and overwrites `B` with `X`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `lu` is square, has as many rows as `b`, and has the
/// shape that `pivots` came from. [`Singular`](crate::ErrorKind::Singular) if a pivot is zero.
#[inline]
pub fn getrs<'a, T: Scalar>(
    q: &Queue,
    lu: impl Into<MatRef<'a, T>>,
    pivots: &Pivots,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (lu, b) = (lu.into().input(), b.into().output());
    q.entry_point("getrs", || solve(q, q.accept("lu", lu)?, pivots, Op::None, q.accept("b", b)?))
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
    let (lu, b) = (lu.into().input(), b.into().output());
    q.entry_point("getrs_transformed", || {
        let (op, b) = super::to_op(transform, q.accept("b", b)?);
        solve(q, q.accept("lu", lu)?, pivots, op, b)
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
    let lu = lu.into().output();
    q.entry_point("getri", || invert(q, q.accept("lu", lu)?, pivots))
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
    let (a, b) = (a.into().output(), b.into().output());
    q.entry_point("gesv", || {
        let (a, b) = (q.accept("a", a)?, q.accept("b", b)?);
        check_system("a", &a, Some(&b))?;
        q.with_placed((a, b), [Form::Matrix; 2], |q, (mut a, b)| {
            let pivots = factor(q, a.reborrow())?;
            solve(q, a.as_input(), &pivots, Op::None, b).map(|()| pivots)
        })
    })
}

#[inline]
pub(super) fn factor<T: Scalar>(q: &Queue, a: Output<T>) -> Result<Pivots> {
    if !a.is_empty() {
        check_rows(a.rows())?;
    }
    let (shape, mut swaps, mut info) =
        (a.shape, swaps_of(std::iter::repeat_n(0, a.min_dim()))?, [0]);
    let pivots = Output::from_slice(&mut swaps).write_only();
    q.run(Getrf { a, pivots, info: Output::from_slice(&mut info).write_only() })?;
    Pivots::reported(swaps, info[0], shape)
}

#[inline]
pub(super) fn solve<T: Scalar>(
    q: &Queue,
    a: Input<T>,
    pivots: &Pivots,
    op: Op,
    b: Output<T>,
) -> Result<()> {
    let pivots = pivots.for_solving(q, a, Some(&b))?;
    q.run(Getrs { op, a, pivots, b })
}

pub(super) fn invert<T: Scalar>(q: &Queue, a: Output<T>, pivots: &Pivots) -> Result<()> {
    let pivots = pivots.for_solving(q, a.as_input(), None)?;
    q.run(Getri { a, pivots })
}
