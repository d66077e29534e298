//! The singular value decomposition of a scaled matrix, cut at its numerical rank.

use super::equilibration::TOLERANCE;
use super::powers::{Powers, Size, column_norms, extremes, scale, scaled_copy, spread};
use super::shortest::shortest_solutions;
use super::spectra::{svd_of_core, svdvals_of_core};
use super::thin_qr::ThinQr;
use super::{Svd, copy_of, svd, svdvals, times};
use crate::elementwise::{self, InPlace};
use crate::{Diag, MatRef, Matrix, Queue, Result, Scalar, Side, Uplo, Vector, blas};
use mathmux_api::{ensure, memory};
use num_traits::Float;

/// Columns within this many powers of two of each other are left alone. They move the singular values
/// little, and the shortest solution is then the plain one.
const COLUMN_TOLERANCE: i32 = 2;

/// How the rank is judged.
#[derive(Clone, Copy, Debug)]
pub struct RankRule {
    pub cutoff: Option<f64>,
    pub equilibrates: bool,
}

impl RankRule {
    pub fn check(&self) -> Result<()> {
        let cutoff = self.cutoff.unwrap_or(0.0);
        ensure!(cutoff >= 0.0, InvalidArgument, "the cutoff is {cutoff}, and must be zero or more");
        Ok(())
    }
}

/// `rows·A·cols ≈ U·Σ·Vᴴ`, with as many terms as the rank.
pub struct TruncatedSvd<T: Scalar> {
    pub rows: Powers,
    pub cols: Powers,
    /// The norms of the columns of `A`: all alike if `cols` is, and none for those that count as zero.
    sizes: Vec<Size>,
    /// Whether a column that is not zero counts as zero.
    has_noise: bool,
    scaled: Decomposition<T>,
}

impl<T: Scalar> TruncatedSvd<T> {
    /// Decomposes `a`, which is not empty, in the memory of its copy.
    pub fn new(a: MatRef<'_, T>, mut copy: Matrix<T>, rule: RankRule) -> Result<Self> {
        let q = &copy.queue().clone();
        let mut sizes = column_norms(q, "a", (&copy).into())?;
        let has_noise = rule.equilibrates && drop_noise(&mut sizes)?;
        let tolerance = if rule.equilibrates { COLUMN_TOLERANCE } else { i32::MAX };
        let cols = clearing(Powers::equalizing::<T>(&sizes, tolerance)?, &sizes)?;
        if spread(&sizes) <= tolerance {
            sizes.iter_mut().flatten().for_each(|size| *size = 0);
        }
        scale(q, &Powers::IDENTITY, &mut copy, &cols)?;

        // Independent rows can all be met exactly, so their weights do not change the solution.
        if rule.equilibrates && a.rows() <= a.cols() {
            let mut norms = column_norms(q, "a", copy.t())?;
            if !drop_noise(&mut norms)? && !norms.contains(&None) && spread(&norms) > TOLERANCE {
                let rows = Powers::equalizing::<T>(&norms, TOLERANCE)?;
                let again = || scaled_copy(q, &rows, a, &cols);
                let scaled = Decomposition::new(again()?, again, rule)?;
                if scaled.rank == a.rows() {
                    return Ok(TruncatedSvd { rows, cols, sizes, has_noise, scaled });
                }
            }
        }
        let scaled =
            Decomposition::new(copy, || scaled_copy(q, &Powers::IDENTITY, a, &cols), rule)?;
        Ok(TruncatedSvd { rows: Powers::IDENTITY, cols, sizes, has_noise, scaled })
    }

    pub fn rank(&self) -> usize {
        self.scaled.rank
    }

    fn queue(&self) -> &Queue {
        self.scaled.core.values().queue()
    }

    /// The least-squares solution of the scaled system that is the shortest in the units of `A`.
    pub fn solve(&self, b: Matrix<T>) -> Result<Matrix<T>> {
        let b = match &self.scaled.left {
            Some(left) => left.project(b)?,
            None => b,
        };
        self.solve_core(b)
    }

    /// [`solve`](Self::solve) for an identity.
    pub fn pseudoinverse(&self) -> Result<Matrix<T>> {
        let Decomposition { left, core, .. } = &self.scaled;
        let order = match core {
            Core::Regular(values) => values.len(),
            Core::Decomposed(core) => core.u.rows(),
        };
        let x = self.solve_core(Matrix::identity(self.queue(), order)?)?;
        match left {
            Some(left) => left.expand_rows((&x).into()),
            None => Ok(x),
        }
    }

    /// The solutions for right-hand sides that have been projected onto the core's rows.
    fn solve_core(&self, mut b: Matrix<T>) -> Result<Matrix<T>> {
        let (q, rank, Decomposition { left, core, values, right, .. }) =
            (self.queue(), self.rank(), &self.scaled);
        let core = match core {
            Core::Decomposed(core) => core,
            Core::Regular(_) => {
                let r = left.as_ref().expect("such a core is a triangular factor").stored_r();
                return blas::trsm(q, Side::Left, Uplo::Upper, Diag::NonUnit, T::one(), r, &mut b)
                    .map(|()| b);
            }
        };
        let mut coordinates = times(q, core.u.block(.., ..rank)?.h(), &b)?;
        let divisors = Vector::from_fn(q, rank, |i| T::from_real(values[i]))?;
        elementwise::div(q, InPlace, &divisors, &mut coordinates)?;
        let v = core.vh.block(..rank, ..)?.h();
        let mut v = match right {
            Some(right) => right.expand(v)?,
            None => copy_of(q, "a", v)?,
        };
        if rank > 0 && rank < self.sizes.iter().flatten().count() && spread(&self.sizes) > 0 {
            let condition = (values[0] / values[rank - 1]).into();
            v = shortest_solutions(&v, &self.sizes, condition)?;
        }
        times(q, &v, &coordinates)
    }

    /// The singular values of `a` itself, from the decomposition as far as that tells them.
    pub fn singular_values_of(&self, a: MatRef<'_, T>) -> Result<Vector<T::Real>> {
        let q = self.queue();
        let kept = (0..a.cols()).filter(|&j| self.sizes[j].is_some());
        let common = Powers::Uniform(kept.map(|j| self.cols.exponent(j)).min().unwrap_or(0));
        let mut values = match &self.scaled.left {
            _ if self.has_noise || !self.rows.is_identity() => return svdvals(q, a),
            _ if spread(&self.sizes) == 0 => self.scaled.core.values().try_clone()?,
            Some(left) => {
                let (mut r, back) = (left.r()?, common.over(&self.cols)?);
                scale(q, &Powers::IDENTITY, &mut r, &clearing(back, &self.sizes)?)?;
                svdvals_of_core(r)?
            }
            None => return svdvals(q, a),
        };
        scale(q, &Powers::IDENTITY, &mut values, &common.inverse()?).map(|()| values)
    }
}

/// The powers, but with zero for each column that has no size.
fn clearing(cols: Powers, sizes: &[Size]) -> Result<Powers> {
    let exponent = |(j, size): (_, &Size)| size.map_or(Powers::VANISHING, |_| cols.exponent(j));
    match sizes.contains(&None) {
        true => Powers::of(sizes.iter().enumerate().map(exponent)),
        false => Ok(cols),
    }
}

/// Forgets the sizes that are below the floor, and says whether there were any.
fn drop_noise(sizes: &mut [Size]) -> Result<bool> {
    /// The powers of two from the largest size down to the rounding of double precision.
    const FLOOR: i32 = 52;
    /// The powers of a variable reach below the floor too, but in steps that are shorter than this.
    const GAP: i32 = 40;
    let (smallest, largest) = extremes(sizes);
    if largest - smallest <= FLOOR {
        return Ok(false);
    }
    let mut sorted = memory::collect(sizes.iter().map(|size| size.unwrap_or(smallest)))?;
    sorted.sort_unstable();
    let is_break = |pair: &&[i32]| largest - pair[0] > FLOOR && pair[1] - pair[0] > GAP;
    let noise = sorted.windows(2).rfind(is_break).map(|pair| pair[0]);
    sizes.iter_mut().filter(|size| **size <= noise).for_each(|size| *size = None);
    Ok(noise.is_some())
}

/// A matrix as `left·core·rightᴴ`, where the `Q` of a long side leaves a small core to decompose.
struct Decomposition<T: Scalar> {
    left: Option<ThinQr<T>>,
    core: Core<T>,
    right: Option<ThinQr<T>>,
    values: Vec<T::Real>,
    rank: usize,
}

#[allow(clippy::large_enum_variant, reason = "both are small beside the matrices that they own")]
enum Core<T: Scalar> {
    /// The singular values of the `R` of `left`. They show it to have full rank, so it solves as it is.
    Regular(Vector<T::Real>),
    Decomposed(Svd<T>),
}

impl<T: Scalar> Core<T> {
    fn values(&self) -> &Vector<T::Real> {
        match self {
            Core::Regular(values) | Core::Decomposed(Svd { s: values, .. }) => values,
        }
    }
}

impl<T: Scalar> Decomposition<T> {
    /// `again` gives another copy of `a`.
    fn new(a: Matrix<T>, again: impl Fn() -> Result<Matrix<T>>, rule: RankRule) -> Result<Self> {
        /// The rounding that a small matrix and its decomposition carry, in units of ε.
        const LEAST_CUTOFF: usize = 32;
        let (q, m, n) = (&a.queue().clone(), a.rows(), a.cols());
        let usual = m.min(n).max(LEAST_CUTOFF) as f64 * T::Real::epsilon().into();
        let rank_of = |values: &[T::Real]| {
            let cutoff = rule.cutoff.unwrap_or(usual) * values[0].into();
            values.iter().take_while(|&&value| value.into() > cutoff).count()
        };
        let (left, core, right) = if m >= n + n / 2 {
            let left = ThinQr::new(a, again)?;
            // The values alone take a fraction of the time, and most matrices have full rank. A
            // cutoff of zero can count the rounding in a singular `R`, which must not be divided by.
            let values = svdvals_of_core(left.r()?)?;
            let found = values.to_vec()?;
            let is_regular = rank_of(&found) == n && found[n - 1].into() > usual * found[0].into();
            let core = if is_regular {
                Core::Regular(values)
            } else {
                Core::Decomposed(svd_of_core(left.r()?)?)
            };
            (Some(left), core, None)
        } else if n >= m + m / 2 {
            let adjoint = |a: Matrix<T>| copy_of(q, "a", a.h());
            let right = ThinQr::new(adjoint(a)?, || adjoint(again()?))?;
            (None, Core::Decomposed(svd_of_core(adjoint(right.r()?)?)?), Some(right))
        } else {
            (None, Core::Decomposed(svd(q, &a)?), None)
        };
        let values = core.values().to_vec()?;
        Ok(Decomposition { left, core, right, rank: rank_of(&values), values })
    }
}
