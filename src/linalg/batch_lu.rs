//! The LU factors of a batch of scaled matrices, and what follows from them without a wait.

use super::batch_powers::{
    Scaling, blank, cast, exponents, normalizing, normalizing_after, scale, totals,
};
use crate::elementwise::{self, InPlace};
use crate::lapack::{self, BatchPivots, BatchStatus, RangeScan};
use crate::{Batch, BatchRef, Error, Queue, Real, Result, Scalar, blas};
use mathmux_api::{Part, error};
use num_traits::Float;

/// The factors of `rows·A·cols`, for square matrices that are not empty.
pub struct BatchLu<T: Scalar> {
    scan: RangeScan,
    scaling: Scaling,
    scaled: Batch<T>,
    factors: Batch<T>,
    pivots: BatchPivots,
}

impl<T: Scalar> BatchLu<T> {
    pub fn new(q: &Queue, a: BatchRef<'_, T>) -> Result<Self> {
        let mut scaled = Batch::from_view(q, a)?;
        let (scan, scaling) =
            (RangeScan::of(q, Part::All, scaled.input())?, Scaling::of(q, (&scaled).into())?);
        scale(q, (&scaling.rows).into(), Some((&scaling.cols).into()), (&mut scaled).into())?;
        let mut factors = scaled.try_clone()?;
        let pivots = lapack::getrf_batch(q, &mut factors)?;
        Ok(BatchLu { scan, scaling, scaled, factors, pivots })
    }

    fn queue(&self) -> &Queue {
        self.factors.queue()
    }

    /// The inverses of the scaled matrices.
    fn scaled_inverse(&self) -> Result<Batch<T>> {
        let mut inverse = self.factors.try_clone()?;
        // The status that users get finds the zero pivots too.
        lapack::getri_batch(self.queue(), &mut inverse, &self.pivots).map(|_| inverse)
    }

    pub fn inverse(self, routine: &'static str) -> Result<(Batch<T>, BatchStatus)> {
        let (mut inverse, Scaling { rows, cols }) = (self.scaled_inverse()?, &self.scaling);
        let norms = one_norms(&inverse)?;
        scale(self.queue(), cols.t(), Some(rows.t()), (&mut inverse).into())?;
        Ok((inverse, self.into_status(routine, Some(norms))?))
    }

    /// One step of refinement makes each equation hold to its own rounding, whatever its units.
    pub fn solve(
        self,
        routine: &'static str,
        b: BatchRef<'_, T>,
    ) -> Result<(Batch<T>, BatchStatus)> {
        let (q, Scaling { rows, cols }) = (self.queue(), &self.scaling);
        let (norms, mut x) = (one_norms(&self.scaled_inverse()?)?, Batch::from_view(q, b)?);
        if x.cols() > 0 {
            let mut fit =
                normalizing_after(&exponents(q, (&x).into())?, rows, [1, x.cols(), x.count()])?;
            scale(q, rows.into(), Some((&fit).into()), (&mut x).into())?;
            let substitute =
                |b: &mut Batch<T>| lapack::getrs_batch(q, &self.factors, &self.pivots, b).map(drop);
            let mut residual = x.try_clone()?;
            substitute(&mut x)?;
            blas::gemm_batch(q, -T::one(), &self.scaled, &x, T::one(), &mut residual)?;
            substitute(&mut residual)?;
            elementwise::add(q, &residual, InPlace, &mut x)?;
            elementwise::mul(q, InPlace, -1.0, &mut fit)?;
            scale(q, cols.t(), Some((&fit).into()), (&mut x).into())?;
        }
        Ok((x, self.into_status(routine, Some(norms))?))
    }

    /// Multiplies the pivots in pairs. Their exponents are taken out before each round, so that only
    /// the result can overflow.
    pub fn determinants(self, routine: &'static str) -> Result<(Batch<T>, BatchStatus)> {
        let (q, mut terms, mut shift) =
            (self.queue(), self.signed_pivots()?, self.scaling.total()?);
        let mut len = terms.rows();
        loop {
            let mut live = terms.block_mut(..len, ..)?;
            let shifts = normalizing(&exponents(q, (&live).into())?, live.input().shape)?;
            scale(q, (&shifts).into(), None, live.reborrow())?;
            elementwise::add(q, &totals(&shifts)?, InPlace, &mut shift)?;
            if len == 1 {
                break;
            }
            let (kept, joined) = live.split_at_row_mut(len.div_ceil(2))?;
            elementwise::mul(q, &joined, InPlace, kept.block_mut(..len / 2, ..)?)?;
            len = len.div_ceil(2);
        }
        let mut determinants = Batch::from_view(q, terms.block(..1, ..)?)?;
        elementwise::mul(q, InPlace, -1.0, &mut shift)?;
        scale(q, (&shift).into(), None, (&mut determinants).into())?;
        Ok((determinants, self.into_status(routine, None)?))
    }

    /// The diagonal of `U`, negated at each step that exchanged two rows.
    fn signed_pivots(&self) -> Result<Batch<T>> {
        let (q, n) = (self.queue(), self.factors.rows());
        // The rows' own numbers are doubled up on the device, because an upload would wait.
        let mut own = Batch::full(q, 1, n, 1, T::one())?;
        for known in (0..usize::BITS).map(|power| 1 << power).take_while(|&known| known < n) {
            let (done, rest) = own.split_at_row_mut(known)?;
            let (len, step) = (known.min(n - known), T::from_real(Real::nearest(known as f64)));
            elementwise::add(q, done.block(..len, ..)?, &[step], rest.block_mut(..len, ..)?)?;
        }
        let chosen = self.pivots.accept(q, &self.factors.input(), None)?.as_input();
        let mut signed: Batch<T> = cast(q, BatchRef::new(chosen))?;
        elementwise::sub(q, InPlace, &own, &mut signed)?;
        elementwise::select(q, InPlace, &[-T::one()], &[T::one()], &mut signed)?;
        elementwise::mul(q, self.factors.diagonal(), InPlace, &mut signed).map(|()| signed)
    }

    /// Without the norms of the scaled inverses, a singular matrix is no failure.
    fn into_status(
        self,
        routine: &'static str,
        inverse_norms: Option<Batch<T::Real>>,
    ) -> Result<BatchStatus> {
        let (q, n) = (self.queue().clone(), self.factors.rows());
        let (pivots, norms) =
            (Batch::from_view(&q, self.factors.diagonal())?, one_norms(&self.scaled)?);
        let scan = self.scan;
        Ok(BatchStatus::judged(routine, &q, move || {
            let inverse_norms = inverse_norms.as_ref().map(Batch::to_vec).transpose()?;
            let (refusals, pivots, norms) =
                (scan.failures(norms.queue(), "a")?, pivots.to_vec()?, norms.to_vec()?);
            Ok(refusals.enumerate().map(move |(k, refusal)| {
                let inverse_norm = inverse_norms.as_ref().map(|all| all[k].into());
                refusal.or_else(|| judge(&pivots[k * n..][..n], norms[k].into(), inverse_norm))
            }))
        }))
    }
}

fn one_norms<T: Scalar>(a: &Batch<T>) -> Result<Batch<T::Real>> {
    let (q, [_, n, count]) = (a.queue(), a.input().shape);
    let (mut moduli, mut sums) = (blank(q, a.input().shape)?, blank(q, [1, n, count])?);
    elementwise::abs(q, a, &mut moduli)?;
    elementwise::sum_into(q, &moduli, &mut sums)?;
    let mut norms = blank(q, [1, 1, count])?;
    elementwise::largest_into(q, &sums, &mut norms).map(|()| norms)
}

/// The failure of a finite matrix, from the pivots and the norms of its scaled form.
fn judge<T: Scalar>(pivots: &[T], norm: f64, inverse_norm: Option<f64>) -> Option<Error> {
    let epsilon: f64 = T::Real::epsilon().into();
    let moduli = || pivots.iter().map(|pivot| f64::abs(pivot.modulus().into())).enumerate();
    let (index, smallest) = moduli().min_by(|a, b| a.1.total_cmp(&b.1))?;
    let (_, largest) = moduli().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let rcond = match inverse_norm {
        None if smallest == 0.0 => return None,
        None => 1.0,
        Some(inverse_norm) if smallest > 0.0 && inverse_norm.is_finite() => {
            (norm * inverse_norm).recip()
        }
        Some(_) => 0.0,
    };
    // The rounding in the factors grows with them.
    let growth = if largest.is_finite() { largest / norm } else { f64::INFINITY };
    if rcond < epsilon * growth && (rcond >= epsilon || growth * epsilon > 1.0) {
        return Some(error::overgrown(index, growth));
    }
    (rcond < epsilon).then(|| error::singular_to_working_precision(index, rcond))
}
