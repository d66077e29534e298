//! The LU factorization with partial pivoting.

use super::{check_system, find_on_diagonal, reported_index};
use crate::memory::try_vec;
use crate::view::Shape;
use crate::{MatMut, MatRef, Queue, Result, Scalar};
use mathmux_api::calls::{Getrf, Getrs};
use mathmux_api::{Operand, ensure, error};

/// The row exchanges of an LU factorization. They live on the host, and work on any queue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pivots {
    /// LAPACK's, counted from one. Each names a row of the factor.
    swaps: Vec<i32>,
    shape: [usize; 3],
    first_zero: Option<usize>,
    /// Whether `first_zero` comes from the factorization. If not, solving looks at the factor.
    knows_zeros: bool,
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
        let swaps = swaps.iter().map(|&row| row as i32 + 1).collect();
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
}

fn check_rows(rows: usize) -> Result<()> {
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
pub fn getrf<'a, T: Scalar>(q: &Queue, a: impl Into<MatMut<'a, T>>) -> Result<Pivots> {
    let a = a.into().raw;
    // SAFETY: the operand is accepted.
    q.routine("getrf", || unsafe { factor(q, q.accept("a", a)?) })
}

/// Solves `A·X = B` from the factors that [`getrf`] left, and overwrites `B` with `X`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `lu` is square, has as many rows as `b`, and has the
/// shape that `pivots` came from. [`Singular`](crate::ErrorKind::Singular) if a pivot is zero.
pub fn getrs<'a, T: Scalar>(
    q: &Queue,
    lu: impl Into<MatRef<'a, T>>,
    pivots: &Pivots,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (lu, b) = (lu.into().raw, b.into().raw);
    // SAFETY: the operands are accepted.
    q.routine("getrs", || unsafe { solve(q, q.accept("lu", lu)?, pivots, q.accept("b", b)?) })
}

/// # Safety
/// `a` is writable, and in host memory or the queue's.
pub(crate) unsafe fn factor<T: Scalar>(q: &Queue, a: Operand<T>) -> Result<Pivots> {
    let steps = a.rows().min(a.cols());
    let (mut swaps, mut info) = (try_vec(steps)?, [0]);
    swaps.resize(steps, 0);
    if steps > 0 {
        check_rows(a.rows())?;
        let (pivots, info) = (Operand::writing(&mut swaps), Operand::writing(&mut info));
        // SAFETY: the caller vouches for `a`, and there is a pivot for each step.
        unsafe { q.run(Getrf { a, pivots, info })? };
    }
    // Later calls index memory by these, so they are not taken on trust.
    if let Some(i) = (0..steps).find(|&i| !(i as i32 + 1..=a.rows() as i32).contains(&swaps[i])) {
        return Err(error!(
            Backend,
            "the library chose no valid row for pivot {i}; does `a` hold NaN?"
        ));
    }
    Ok(Pivots {
        swaps,
        shape: a.shape,
        first_zero: reported_index(info[0], steps)?,
        knows_zeros: true,
    })
}

/// # Safety
/// `a` is readable and `b` writable, they do not overlap, and they are in host memory or the queue's.
pub(crate) unsafe fn solve<T: Scalar>(
    q: &Queue,
    a: Operand<T>,
    pivots: &Pivots,
    b: Operand<T>,
) -> Result<()> {
    check_system("lu", &a, Some(&b))?;
    ensure!(
        pivots.shape == a.shape,
        Shape,
        "`lu` is {}, and `pivots` are of a {} matrix",
        Shape(a.shape),
        Shape(pivots.shape)
    );
    // SAFETY: the caller vouches for the operands, whose shapes fit, and the pivots are in range.
    unsafe {
        let zero = match pivots.knows_zeros {
            true => pivots.first_zero,
            false => find_on_diagonal(q, a, a.rows(), |pivot| pivot.is_zero())?,
        };
        match zero {
            Some(index) => Err(error::singular(index)),
            None if b.is_empty() => Ok(()),
            None => q.run(Getrs { a, pivots: Operand::reading(&pivots.swaps), b }),
        }
    }
}
