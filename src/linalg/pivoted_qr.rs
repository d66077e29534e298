//! The QR factorization with column pivoting.

use super::{Norm, Qr, copy_of, norm, times, triangle_of};
use crate::blas::Transform;
use crate::elementwise as ew;
use crate::lapack::{self, check_finite};
use crate::{Element, MatRef, Matrix, Queue, Real, Result, Scalar, Side, Uplo, Vector, blas};
use mathmux_api::factors::balancing_factor;
use mathmux_api::{Part, memory};
use num_traits::{Float, Zero};

/// `A·P = Q·R`, where each step takes the column of which most is left. The diagonal of `R` thus falls in
/// size, and shows the rank.
///
/// With `k = min(m, n)`, `Q` is `m × k` and `R` is `k × n`. A tall matrix is first reduced by [`Qr`]. The pivoting
/// then takes `k` steps of matrix-vector work, and waits for a GPU in each.
///
/// ```
/// let a = mathmux::MatRef::row_major(&[1.0, 0.0, 0.0, 0.0, 3.0, 2.0], 2, 3)?;
/// let qr = mathmux::linalg::PivotedQr::new(&mathmux::Queue::new()?, a)?;
/// assert_eq!(qr.permutation(), [1, 0, 2]);
/// assert_eq!(f64::abs(qr.r()?.get(0, 0)?), 3.0);
/// # Ok::<(), mathmux::Error>(())
/// ```
#[derive(Debug)]
#[doc(alias("geqp3", "ColPivQr"))]
pub struct PivotedQr<T: Element> {
    /// What has made a tall matrix square.
    reduction: Option<Qr<T>>,
    /// The factors of the rest, as `geqrf` leaves them.
    factors: Matrix<T>,
    tau: Vector<T>,
    permutation: Vec<usize>,
}

impl<T: Scalar> PivotedQr<T> {
    /// Factors a matrix.
    ///
    /// # Errors
    /// [`NotFinite`](crate::ErrorKind::NotFinite) if `a` is not.
    pub fn new<'a>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<Self> {
        let a = a.into();
        q.entry_point("PivotedQr::new", || {
            let reduction = (a.rows() > a.cols()).then(|| Qr::new(q, a)).transpose()?;
            let mut factors = reduction.as_ref().map_or_else(|| copy_of(q, "a", a), Qr::r)?;
            check_finite(q, "a", Part::All, (&factors).into())?;
            let (mut tau, mut permutation) =
                (Vector::zeros(q, factors.rows())?, memory::collect(0..a.cols())?);
            let mut lengths = Lengths { squares: Vector::zeros(q, a.cols())?, unit: T::one() };
            for j in 0..factors.rows() {
                let longest = j + lengths.longest(factors.block(j.., j..)?)?;
                permutation.swap(j, longest);
                if longest > j {
                    let (before, after) = factors.split_at_col_mut(longest)?;
                    blas::swap(q, before.col_mut(j)?, after.col_mut(0)?)?;
                }
                let (mut column, rest) = factors.block_mut(j.., j..)?.split_at_col_mut(1)?;
                lapack::geqrf(q, &mut column, tau.slice_mut(j..=j)?)?;
                lapack::unmqr(q, Side::Left, Transform::Adjoint, &column, tau.slice(j..=j)?, rest)?;
            }
            Ok(PivotedQr { reduction, factors, tau, permutation })
        })
    }

    /// For each column of `Q·R`, the column of `A` that it is.
    pub fn permutation(&self) -> &[usize] {
        &self.permutation
    }

    /// `Q`, whose columns are orthonormal.
    ///
    /// # Errors
    /// Only [those that every routine has](crate#errors).
    pub fn q(&self) -> Result<Matrix<T>> {
        let q = self.factors.queue();
        q.entry_point("PivotedQr::q", || {
            let mut square = copy_of(q, "a", self.factors.block(.., ..self.factors.rows())?)?;
            lapack::ungqr(q, &mut square, &self.tau)?;
            match &self.reduction {
                Some(tall) => times(q, &tall.q()?, &square),
                None => Ok(square),
            }
        })
    }

    /// `R`, with zeros below its diagonal.
    ///
    /// # Errors
    /// Only [those that every routine has](crate#errors).
    pub fn r(&self) -> Result<Matrix<T>> {
        let q = self.factors.queue();
        q.entry_point("PivotedQr::r", || {
            triangle_of(q, Part::Triangle(Uplo::Upper), (&self.factors).into())
        })
    }
}

/// Room for the columns' squared lengths, which are computed anew in each step because updates lose their digits.
struct Lengths<T: Scalar> {
    squares: Vector<T::Real>,
    /// The power of two that keeps those in range.
    unit: T,
}

impl<T: Scalar> Lengths<T> {
    /// The first of the longest columns.
    fn longest(&mut self, a: MatRef<'_, T>) -> Result<usize> {
        let q = &self.squares.queue().clone();
        let (mut square, mut place) = ([T::Real::zero()], [0_u64]);
        for is_last_try in [false, true] {
            ew::sum_of_squares_into(
                q,
                a * &[self.unit],
                self.squares.slice_mut(..a.cols())?.t_mut(),
            )?;
            ew::top_k(q, self.squares.slice(..a.cols())?, &mut square, &mut place)?;
            if is_last_try
                || square[0].is_finite() && square[0] > T::Real::min_positive_value().sqrt()
            {
                break;
            }
            let largest = norm(q, Norm::Max, a)?;
            if largest.is_zero() {
                break;
            }
            self.unit = T::from_real(Real::nearest(balancing_factor(largest.into(), 0, T::TYPE)));
        }
        Ok(place[0] as usize)
    }
}
