//! The singular value decomposition of a scaled matrix, cut at its numerical rank.

use super::equilibration::TOLERANCE;
use super::householder::Householder;
use super::powers::{Powers, Size, column_norms, extremes, scale, scaled_copy, spread};
use super::shortest::shortest_solutions;
use super::{Svd, copy_of, svd, svdvals, times};
use crate::elementwise::{self, InPlace};
use crate::{MatRef, Matrix, Queue, Result, Scalar, Vector};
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
        self.scaled.core.s.queue()
    }

    /// The least-squares solution of the scaled system that is the shortest in the units of `A`.
    pub fn solve(&self, b: Matrix<T>) -> Result<Matrix<T>> {
        let b = match &self.scaled.left {
            Some(left) => left.project(b)?,
            None => b,
        };
        self.combine(times(self.queue(), self.scaled.core.u.block(.., ..self.rank())?.h(), &b)?)
    }

    /// [`solve`](Self::solve) for an identity.
    pub fn pseudoinverse(&self) -> Result<Matrix<T>> {
        let (q, uh) = (self.queue(), self.scaled.core.u.block(.., ..self.rank())?.h());
        self.combine(match &self.scaled.left {
            Some(left) => times(q, uh, left.q()?.h())?,
            None => copy_of(q, "a", uh)?,
        })
    }

    /// The solutions for right-hand sides that have these coordinates along `U`.
    fn combine(&self, mut coordinates: Matrix<T>) -> Result<Matrix<T>> {
        let (q, rank, Decomposition { core, values, right, .. }) =
            (self.queue(), self.rank(), &self.scaled);
        let divisors = Vector::from_fn(q, rank, |i| T::from_real(values[i]))?;
        elementwise::div(q, InPlace, &divisors, &mut coordinates)?;
        let v = core.vh.block(..rank, ..)?.h();
        let mut v = match right {
            Some(right) => times(q, &right.q()?, v)?,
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
            _ if spread(&self.sizes) == 0 => self.scaled.core.s.try_clone()?,
            Some(left) => {
                let (mut r, back) = (left.r()?, common.over(&self.cols)?);
                scale(q, &Powers::IDENTITY, &mut r, &clearing(back, &self.sizes)?)?;
                svdvals(q, &r)?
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
    left: Option<Householder<T>>,
    core: Svd<T>,
    right: Option<Householder<T>>,
    values: Vec<T::Real>,
    rank: usize,
}

impl<T: Scalar> Decomposition<T> {
    /// `again` gives another copy of `a`.
    fn new(a: Matrix<T>, again: impl Fn() -> Result<Matrix<T>>, rule: RankRule) -> Result<Self> {
        /// The rounding that a small matrix and its decomposition carry, in units of ε.
        const LEAST_CUTOFF: usize = 32;
        let (q, m, n) = (&a.queue().clone(), a.rows(), a.cols());
        let (left, core, right) = if m >= n + n / 2 {
            let left = Householder::revealing_rank(a, again)?;
            let core = svd(q, &left.r()?)?;
            (Some(left), core, None)
        } else if n >= m + m / 2 {
            let adjoint = |a: Matrix<T>| copy_of(q, "a", a.h());
            let right = Householder::revealing_rank(adjoint(a)?, || adjoint(again()?))?;
            (None, svd(q, right.r()?.h())?, Some(right))
        } else {
            (None, svd(q, &a)?, None)
        };
        let values = core.s.to_vec()?;
        let usual = m.min(n).max(LEAST_CUTOFF) as f64 * T::Real::epsilon().into();
        let cutoff = rule.cutoff.unwrap_or(usual) * values[0].into();
        let rank = values.iter().take_while(|&&value| value.into() > cutoff).count();
        Ok(Decomposition { left, core, right, values, rank })
    }
}
