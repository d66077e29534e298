//! Least squares and the pseudoinverse, by the singular value decomposition.

use super::{Qr, Svd, svd};
use crate::lapack::{Survey, check_shape};
use crate::{MatRef, Matrix, Queue, Real, Result, Scalar, Side, Vector, blas};
use mathmux_api::Part;
use num_traits::Float;

/// What [`lstsq`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Lstsq<T: Scalar> {
    /// The solution.
    pub x: Matrix<T>,
    /// The number of singular values above the cutoff.
    pub rank: usize,
    /// All the singular values, descending.
    pub singular_values: Vector<T::Real>,
}

/// The `X` of least norm among those for which `‖A·X − B‖` is least, for an `m × n` matrix of any
/// rank. Singular values up to `max(m, n)·ε·σ₁` count as zero.
///
/// ```
/// use mathmux::{MatRef, Queue, linalg};
///
/// let twice = MatRef::row_major(&[1.0, 1.0, 2.0, 2.0], 2, 2)?;
/// let fit = linalg::lstsq(&Queue::new()?, twice, &[2.0, 4.0])?;
/// assert_eq!(fit.rank, 1);
/// assert!(fit.x.to_vec()?.iter().all(|x| f64::abs(x - 1.0) < 1e-14));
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
    let (a, b) = (a.into(), b.into());
    q.routine("lstsq", || {
        let (m, n) = (a.rows(), a.cols());
        check_shape("b", &b.raw.operand, [m, b.cols(), 1], "a", &a.raw.operand)?;
        for (name, given) in [("a", a), ("b", b)].into_iter().filter(|(_, given)| !given.is_empty())
        {
            // SAFETY: the view is accepted, and not empty.
            unsafe { Survey::of_finite(q, name, Part::All, q.accept(name, given.raw)?)? };
        }
        if m < n + n / 2 {
            return solve(q, svd(q, a)?, m.max(n), Some(b));
        }
        // `R` has the same singular values, and much shorter left vectors.
        let qr = Qr::new(q, a)?;
        let (r, b) = (qr.r()?, qr.project(b)?);
        drop(qr);
        solve(q, svd(q, &r)?, m, Some((&b).into()))
    })
}

/// The Moore–Penrose pseudoinverse, with the cutoff of [`lstsq`].
///
/// # Errors
/// As for [`svd`].
pub fn pinv<'a, T: Scalar>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
    let a = a.into();
    q.routine("pinv", || Ok(solve(q, svd(q, a)?, a.rows().max(a.cols()), None)?.x))
}

/// `V·Σ⁺·Uᴴ·B`, where no `b` stands for the identity.
fn solve<T: Scalar>(
    q: &Queue,
    Svd { u, s, vh }: Svd<T>,
    size: usize,
    b: Option<MatRef<'_, T>>,
) -> Result<Lstsq<T>> {
    let values = s.to_vec()?;
    let largest = values.first().copied().unwrap_or_default();
    let cutoff = T::Real::nearest(size as f64) * T::Real::epsilon() * largest;
    let rank = values.iter().take_while(|&&value| value > cutoff).count();
    let mut x = Matrix::zeros(q, vh.cols(), b.map_or(u.rows(), |b| b.cols()))?;
    if rank > 0 {
        // The reciprocal of a small singular value may overflow where the solution does not.
        let unit = largest.max(T::Real::min_positive_value() / T::Real::epsilon());
        let weights = Vector::from_fn(q, rank, |i| T::from_real(unit / values[i]))?;
        let (left, scale) = (u.block(.., ..rank)?.h(), T::from_real(unit.recip()));
        let [mut projected, mut weighted] =
            [Matrix::zeros(q, rank, x.cols())?, Matrix::zeros(q, rank, x.cols())?];
        match b {
            Some(b) => blas::gemm(q, scale, left, b, T::zero(), &mut projected)?,
            None => blas::omatcopy(q, scale, left, &mut projected)?,
        }
        blas::dgmm(q, Side::Left, &projected, &weights, &mut weighted)?;
        blas::gemm(q, T::one(), vh.block(..rank, ..)?.h(), &weighted, T::zero(), &mut x)?;
    }
    Ok(Lstsq { x, rank, singular_values: s })
}
