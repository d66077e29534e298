//! Least squares and the pseudoinverse.

use super::copy_of;
use super::powers::{finite_peaks, fitting, peaks, scale};
use super::truncated::{RankRule, TruncatedSvd};
use crate::lapack::{check_finite, check_shape};
use crate::{MatRef, Matrix, Queue, Result, Scalar, Vector};
use mathmux_api::Part;

/// What [`lstsq`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Lstsq<T: Scalar> {
    /// The solution.
    pub x: Matrix<T>,
    /// The number of independent columns. It does not follow from the singular values below, because
    /// it does not depend on the columns' units.
    pub rank: usize,
    /// All the singular values of `A` itself, descending.
    pub singular_values: Vector<T::Real>,
}

/// The `X` of least norm among those for which `‖A·X − B‖` is least, for an `m × n` matrix of any
/// rank. [`Lstsq::builder`] has more choices.
///
/// The rank depends neither on the number of rows nor on the columns' units:
///
/// - The columns are scaled to like norms. Singular values of that matrix up to
///   `max(32, min(m, n))·ε` of the largest count as zero.
/// - A column counts as zero below a floor: if its norm is under about 2·10⁻¹⁶ of the largest column's,
///   in either precision, and under 10⁻¹² of each column that counts. That is taken for rounding noise.
/// - If the matrix is not tall, and its rows are independent once they too are scaled, the rank is `m`.
///
/// ```
/// use mathmux::{MatRef, Matrix, Queue, Vector, linalg};
///
/// // A temperature that rises by the minute, against Unix time and a constant.
/// let q = Queue::new()?;
/// let a = Matrix::from_fn(&q, 1440, 2, |i, j| [1.7e9 + 60.0 * i as f64, 1.0][j])?;
/// let fit = linalg::lstsq(&q, &a, &Vector::from_fn(&q, 1440, |i| 20.0 + 0.06 * i as f64)?)?;
/// assert!(fit.rank == 2 && f64::abs(fit.x.to_vec()?[0] - 1e-3) < 1e-11);
///
/// let twice = MatRef::row_major(&[1.0, 1.0, 2.0, 2.0], 2, 2)?;
/// let fit = linalg::lstsq(&q, twice, &[2.0, 4.0])?;
/// assert!(fit.rank == 1 && fit.x.to_vec()?.iter().all(|x| f64::abs(x - 1.0) < 1e-14));
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `b` has `m` rows.
/// [`NotFinite`](crate::ErrorKind::NotFinite) if `a` or `b` is not.
/// [`NotConverged`](crate::ErrorKind::NotConverged).
#[doc(alias = "gelsd")]
pub fn lstsq<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
) -> Result<Lstsq<T>> {
    Lstsq::builder(a).solve(q, b)
}

/// The Moore–Penrose pseudoinverse, at the rank that [`lstsq`] finds. [`Lstsq::builder`] has more choices.
///
/// # Errors
/// As for [`svd`](super::svd).
pub fn pinv<'a, T: Scalar>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
    Lstsq::builder(a).pinv(q)
}

/// A matrix, with the rule for its rank.
///
/// ```
/// use mathmux::linalg::Lstsq;
/// use mathmux::{MatRef, Queue};
///
/// // As NumPy's `lstsq(a, b, rcond=1e-3)`, which damps the directions in which `a` is small.
/// let a = MatRef::row_major(&[1.0, 0.0, 0.0, 1e-6], 2, 2)?;
/// let fit = Lstsq::builder(a).cutoff(1e-3).equilibrate(false).solve(&Queue::new()?, &[2.0, 1.0])?;
/// assert_eq!((fit.rank, fit.x.to_vec()?), (1, vec![2.0, 0.0]));
/// # Ok::<(), mathmux::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct LstsqBuilder<'a, T: Scalar> {
    a: MatRef<'a, T>,
    rule: RankRule,
}

impl<T: Scalar> Lstsq<T> {
    /// Starts a least-squares problem, or a pseudoinverse, with the rule of [`lstsq`].
    pub fn builder<'a>(a: impl Into<MatRef<'a, T>>) -> LstsqBuilder<'a, T> {
        LstsqBuilder { a: a.into(), rule: RankRule { cutoff: None, equilibrates: true } }
    }
}

impl<T: Scalar> LstsqBuilder<'_, T> {
    /// Singular values of the scaled matrix up to this fraction of the largest count as zero.
    #[doc(alias("rcond", "rtol"))]
    pub fn cutoff(mut self, fraction: f64) -> Self {
        self.rule.cutoff = Some(fraction);
        self
    }

    /// Whether the matrix is scaled before its rank is judged, as it is by default. If not, the cutoff
    /// applies to the singular values of `A` itself, and there is no floor.
    pub fn equilibrate(mut self, equilibrates: bool) -> Self {
        self.rule.equilibrates = equilibrates;
        self
    }

    /// The shortest `X` for which `‖A·X − B‖` is least.
    ///
    /// # Errors
    /// As for [`lstsq`], and [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a cutoff that
    /// is negative or NaN.
    pub fn solve<'b>(self, q: &Queue, b: impl Into<MatRef<'b, T>>) -> Result<Lstsq<T>> {
        let (a, b) = (self.a, b.into());
        q.entry_point("lstsq", || {
            self.rule.check()?;
            check_shape("b", &b.input(), [a.rows(), b.cols(), 1], "a", &a.input())?;
            // The copies come first, so that what is too large is refused before it is read.
            let (copy, mut b) = (copy_of(q, "a", a)?, copy_of(q, "b", b)?);
            if a.is_empty() {
                check_finite(q, "b", Part::All, (&b).into())?;
                let (x, singular_values) =
                    (Matrix::zeros(q, a.cols(), b.cols())?, Vector::zeros(q, 0)?);
                return Ok(Lstsq { x, rank: 0, singular_values });
            }
            let svd = TruncatedSvd::new(a, copy, self.rule)?;
            let mut sizes = finite_peaks(q, "b", (&b).into())?;
            if !svd.rows.is_identity() {
                sizes = peaks(q, &svd.rows, (&b).into())?;
            }
            let fit = fitting::<T>(&sizes)?;
            scale(q, &svd.rows, &mut b, &fit)?;
            let mut x = svd.solve(b)?;
            scale(q, &svd.cols, &mut x, &fit.inverse()?)?;
            Ok(Lstsq { x, rank: svd.rank(), singular_values: svd.singular_values_of(a)? })
        })
    }

    /// The pseudoinverse.
    ///
    /// # Errors
    /// As for [`pinv`], and as for [`solve`](Self::solve) for the cutoff.
    pub fn pinv(self, q: &Queue) -> Result<Matrix<T>> {
        let a = self.a;
        q.entry_point("pinv", || {
            self.rule.check()?;
            let copy = copy_of(q, "a", a)?;
            if a.is_empty() {
                return Matrix::zeros(q, a.cols(), a.rows());
            }
            let svd = TruncatedSvd::new(a, copy, self.rule)?;
            let mut x = svd.pseudoinverse()?;
            scale(q, &svd.cols, &mut x, &svd.rows).map(|()| x)
        })
    }

    /// The rank under this rule.
    ///
    /// # Errors
    /// As for [`pinv`](Self::pinv).
    pub fn rank(self, q: &Queue) -> Result<usize> {
        q.entry_point("matrix_rank", || {
            self.rule.check()?;
            let copy = copy_of(q, "a", self.a)?;
            if copy.is_empty() {
                Ok(0)
            } else {
                Ok(TruncatedSvd::new(self.a, copy, self.rule)?.rank())
            }
        })
    }
}

/// The rank that [`lstsq`] finds.
///
/// Unlike NumPy's, its cutoff does not grow with the rows, and the columns' units do not matter.
/// [`LstsqBuilder::rank`] takes another rule.
///
/// ```
/// let a = mathmux::MatRef::row_major(&[1.0, 2.0, 0.1, 0.2, 0.3, 0.6], 3, 2)?;
/// assert_eq!(mathmux::linalg::matrix_rank(&mathmux::Queue::new()?, a)?, 1);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// As for [`pinv`].
pub fn matrix_rank<'a, T: Scalar>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<usize> {
    Lstsq::builder(a).rank(q)
}
