//! The multivariate normal distribution.

use super::{Distribution, sealed};
use crate::{Diag, MatRef, Matrix, Queue, Real, Result, Side, Uplo, VecRef, Vector, lapack};
use mathmux_api::calls::{Combine, Trmm};
use mathmux_api::random::DistributionSpec;
use mathmux_api::{Op, Output, RawView, Shape, Term, ensure, error};

/// Normal vectors with a mean and a covariance. Each column of a fill is one.
///
/// A fill takes the words of standard normals, and multiplies those by the covariance's factor.
/// That product is the backend's own, so backends agree only within rounding.
///
/// It belongs to its queue. A fill fails as [`Shape`](crate::ErrorKind::Shape) unless it has a row
/// for each element of the mean.
///
/// ```
/// use mathmux::{MatRef, Matrix, Queue, Uplo, rng};
///
/// let q = Queue::new()?;
/// let covariance = MatRef::row_major(&[4.0, 1.0, 1.0, 2.0], 2, 2)?;
/// let normal = rng::MultivariateNormal::new(&q, &[10.0, 20.0], Uplo::Lower, covariance)?;
/// let mut samples = Matrix::<f64>::zeros(&q, 2, 1000)?;
/// rng::fill(&q, &mut rng::Philox4x32::new(1), &normal, &mut samples)?;
/// # Ok::<(), mathmux::Error>(())
/// ```
#[derive(Debug)]
pub struct MultivariateNormal<R: Real> {
    mean: Vector<R>,
    /// Its lower triangle.
    factor: Matrix<R>,
}

impl<R: Real> MultivariateNormal<R> {
    /// The distribution with this covariance, of which only the `uplo` triangle is read.
    ///
    /// # Errors
    /// As for [`from_factor`](Self::from_factor), and
    /// [`NotPositiveDefinite`](crate::ErrorKind::NotPositiveDefinite).
    pub fn new<'a>(
        q: &Queue,
        mean: impl Into<VecRef<'a, R>>,
        uplo: Uplo,
        covariance: impl Into<MatRef<'a, R>>,
    ) -> Result<Self> {
        let covariance = covariance.into();
        let lower = if uplo == Uplo::Lower { covariance } else { covariance.t() };
        let factored = |factor: &mut Matrix<R>| lapack::potrf(q, Uplo::Lower, factor);
        Self::checked(q, mean.into(), "covariance", lower, factored)
            .map_err(|cause| error::within("MultivariateNormal::new", cause))
    }

    /// The distribution whose covariance is `L·Lᵀ`, where `L` is the lower triangle of `factor`.
    /// It may be singular.
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) unless the matrix is square and has a row for each
    /// element of `mean`. [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless
    /// `|meanᵢ| + 10·Σⱼ|Lᵢⱼ|` is finite.
    pub fn from_factor<'a>(
        q: &Queue,
        mean: impl Into<VecRef<'a, R>>,
        factor: impl Into<MatRef<'a, R>>,
    ) -> Result<Self> {
        Self::checked(q, mean.into(), "factor", factor.into(), |_| Ok(()))
            .map_err(|cause| error::within("MultivariateNormal::from_factor", cause))
    }

    fn checked(
        q: &Queue,
        mean: VecRef<'_, R>,
        name: &str,
        matrix: MatRef<'_, R>,
        prepare: impl FnOnce(&mut Matrix<R>) -> Result<()>,
    ) -> Result<Self> {
        let (n, shape) = (mean.len(), matrix.input().shape);
        ensure!(
            shape == [n, n, 1],
            Shape,
            "`mean` has {n} elements, and `{name}` is {}",
            Shape(shape)
        );
        let (mean, mut factor) = (Vector::from_view(q, mean)?, Matrix::from_view(q, matrix)?);
        prepare(&mut factor)?;
        let mut reach: Vec<R> = mean.to_vec()?.into_iter().map(R::abs).collect();
        for (j, column) in factor.to_vec()?.chunks(n.max(1)).enumerate() {
            (j..n).for_each(|i| reach[i] += R::nearest(10.0) * column[i].abs());
        }
        if let Some(i) = reach.iter().position(|reach| !reach.is_finite()) {
            return Err(error!(
                InvalidArgument,
                "element {i} of `mean`, or that row of `{name}`, is too large or NaN"
            ));
        }
        Ok(MultivariateNormal { mean, factor })
    }
}

impl<R: Real> Distribution<R> for MultivariateNormal<R> {}

impl<R: Real> sealed::Distribution<R> for MultivariateNormal<R> {
    fn spec(&self) -> DistributionSpec {
        DistributionSpec::Normal { mean: [0.0; 2], sd: 1.0 }
    }

    fn check(&self, q: &Queue, out: &RawView) -> Result<()> {
        let n = q.accept("distribution", self.mean.input())?.rows();
        ensure!(
            out.rows() == n,
            Shape,
            "`out` is {}, and the mean has {n} elements",
            Shape(out.shape)
        );
        Ok(())
    }

    fn finish(&self, q: &Queue, mut out: Output<R>) -> Result<()> {
        let (a, mean, one) =
            (self.factor.input(), self.mean.input().broadcast(out.shape)?, R::one());
        let mut all = out.reborrow().side_by_side();
        for k in 0..all.count() {
            let b = all.reborrow().narrowed(2, k, 1);
            let (side, op, b) = match b.prefers_transpose() {
                true => (Side::Right, Op::Transpose, b.t()),
                false => (Side::Left, Op::None, b),
            };
            q.run(Trmm { side, uplo: Uplo::Lower, op, diag: Diag::NonUnit, alpha: one, a, b })?;
        }
        q.run(Combine::sum(one, Term::Output, one, mean.into(), out))
    }
}
