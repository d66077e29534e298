//! The LU factors of a batch of scaled matrices, and what follows from them without a wait.
//!
//! The matrices are square, and not empty.

use super::batch_scaling::blank;
use crate::elementwise::{self, InPlace, largest, smallest};
use crate::lapack::{self, BatchPivots, BatchStatus};
use crate::{Batch, BatchRef, Error, Queue, Real, Result, Scalar, blas};
use mathmux_api::calls::{Equilibrate, Ldexp, LuDeterminants, NormalizeColumns, OneNorms};
use mathmux_api::{Input, Output, Part, error};

/// One step of refinement makes each equation hold to its own rounding, whatever its units.
pub fn solve<T: Scalar>(
    q: &Queue,
    routine: &'static str,
    a: BatchRef<'_, T>,
    b: BatchRef<'_, T>,
) -> Result<(Batch<T>, BatchStatus)> {
    let ((scaled, scaling), b) = (Scaling::apply(q, a)?, q.accept("b", b.input())?);
    let (mut lu, mut x) = (BatchLu::new(scaled.try_clone()?)?, blank(q, b.shape)?);
    if !b.is_empty() {
        let (rows, mut sizes) = (scaling.rows.input(), blank(q, [1, b.cols(), b.count()])?);
        q.run(NormalizeColumns { x: b, rows, y: x.output(), sizes: sizes.output() })?;
        let mut residual = x.try_clone()?;
        lu.substitute(&mut x)?;
        blas::gemm_batch(q, -T::one(), &scaled, &x, T::one(), &mut residual)?;
        lu.substitute(&mut residual)?;
        elementwise::add(q, &residual, InPlace, &mut x)?;
        shift(q, scaling.cols.input().t(), sizes.input(), x.output())?;
    }
    let (pivots, inverse_norms) = (lu.pivot_moduli()?, Some(lu.invert()?));
    Ok((x, Evidence { scaling, pivots, inverse_norms }.into_status(routine)))
}

pub fn inverse<T: Scalar>(
    q: &Queue,
    routine: &'static str,
    a: BatchRef<'_, T>,
) -> Result<(Batch<T>, BatchStatus)> {
    let (scaled, scaling) = Scaling::apply(q, a)?;
    let mut lu = BatchLu::new(scaled)?;
    let (pivots, inverse_norms) = (lu.pivot_moduli()?, Some(lu.invert()?));
    shift(q, scaling.cols.input().t(), scaling.rows.input().t(), lu.factors.output())?;
    Ok((lu.factors, Evidence { scaling, pivots, inverse_norms }.into_status(routine)))
}

pub fn determinants<T: Scalar>(
    q: &Queue,
    routine: &'static str,
    a: BatchRef<'_, T>,
) -> Result<(Batch<T>, BatchStatus)> {
    let (scaled, scaling) = Scaling::apply(q, a)?;
    let (lu, mut determinants) = (BatchLu::new(scaled)?, blank(q, [1, 1, a.count()])?);
    q.run(LuDeterminants {
        lu: lu.factors.input(),
        pivots: lu.pivots.accept(q, &lu.factors.input(), None)?.as_input(),
        rows: scaling.rows.input(),
        cols: scaling.cols.input(),
        y: determinants.output(),
    })?;
    let evidence = Evidence { scaling, pivots: lu.pivot_moduli()?, inverse_norms: None };
    Ok((determinants, evidence.into_status(routine)))
}

/// `y = 2^rows·y·2^cols`
fn shift<T: Scalar>(q: &Queue, rows: Input<i32>, cols: Input<i32>, y: Output<T>) -> Result<()> {
    let (rows, cols) = (rows.broadcast(y.shape)?, cols.broadcast(y.shape)?);
    q.run(Ldexp { part: Part::All, rows, cols, y })
}

/// What [`Equilibrate`] gives beside the scaled matrices.
struct Scaling<R: Real> {
    rows: Batch<i32>,
    cols: Batch<i32>,
    norms: Batch<R>,
    places: Batch<i64>,
}

impl<R: Real> Scaling<R> {
    fn apply<T: Scalar<Real = R>>(q: &Queue, a: BatchRef<'_, T>) -> Result<(Batch<T>, Self)> {
        let a = q.accept("a", a.input())?;
        let (mut scaled, [n, _, count]) = (blank(q, a.shape)?, a.shape);
        let (mut rows, mut cols) = (blank(q, [n, 1, count])?, blank(q, [1, n, count])?);
        let (mut norms, mut places) = (blank(q, [1, 1, count])?, blank(q, [1, 1, count])?);
        q.run(Equilibrate {
            a,
            scaled: scaled.output(),
            rows: rows.output(),
            cols: cols.output(),
            norms: norms.output(),
            places: places.output(),
        })?;
        Ok((scaled, Scaling { rows, cols, norms, places }))
    }
}

/// Its routines' statuses are dropped, because [`Evidence`] shows the zero pivots too.
struct BatchLu<T: Scalar> {
    factors: Batch<T>,
    pivots: BatchPivots,
}

impl<T: Scalar> BatchLu<T> {
    fn new(mut factors: Batch<T>) -> Result<Self> {
        let pivots = lapack::getrf_batch(&factors.queue().clone(), &mut factors)?;
        Ok(BatchLu { factors, pivots })
    }

    fn substitute(&self, b: &mut Batch<T>) -> Result<()> {
        lapack::getrs_batch(self.factors.queue(), &self.factors, &self.pivots, b).map(drop)
    }

    fn pivot_moduli(&self) -> Result<Batch<T::Real>> {
        let (q, diagonal) = (self.factors.queue(), self.factors.diagonal());
        let mut moduli = blank(q, diagonal.input().shape)?;
        elementwise::abs(q, diagonal, &mut moduli).map(|()| moduli)
    }

    /// Overwrites the factors with the inverses, and gives their norms.
    fn invert(&mut self) -> Result<Batch<T::Real>> {
        let q = self.factors.queue().clone();
        let mut norms = blank(&q, [1, 1, self.factors.count()])?;
        _ = lapack::getri_batch(&q, &mut self.factors, &self.pivots)?;
        q.run(OneNorms { a: self.factors.input(), norms: norms.output() }).map(|()| norms)
    }
}

/// What tells which matrices have failed. It stays on the device until a status is asked.
struct Evidence<R: Real> {
    scaling: Scaling<R>,
    /// Their moduli.
    pivots: Batch<R>,
    /// Of the scaled matrices. Without them, a singular matrix is no failure.
    inverse_norms: Option<Batch<R>>,
}

impl<R: Real> Evidence<R> {
    fn into_status(self, routine: &'static str) -> BatchStatus {
        BatchStatus::judged(routine, &self.pivots.queue().clone(), move || {
            let outcomes = if self.clears_all()? { None } else { Some(self.outcomes()?) };
            Ok(outcomes.into_iter().flatten())
        })
    }

    /// Whether even a matrix with the worst of each number would pass. Then no list has to come to the host.
    fn clears_all(&self) -> Result<bool> {
        let q = self.pivots.queue();
        let mut error =
            R::epsilon() * (largest(q, &self.scaling.norms)? + largest(q, &self.pivots)?);
        if let Some(inverse_norms) = &self.inverse_norms {
            if smallest(q, &self.pivots)?.is_zero() {
                return Ok(false);
            }
            error *= largest(q, inverse_norms)?;
        }
        Ok(error < R::one())
    }

    fn outcomes(&self) -> Result<impl Iterator<Item = Option<Error>> + use<R>> {
        let (Scaling { norms, places, .. }, n) = (&self.scaling, self.pivots.rows());
        let (norms, places, pivots) = (norms.to_vec()?, places.to_vec()?, self.pivots.to_vec()?);
        let inverse_norms = self.inverse_norms.as_ref().map(Batch::to_vec).transpose()?;
        Ok(norms.into_iter().zip(places).enumerate().map(move |(k, (norm, place))| {
            let inverse_norm = inverse_norms.as_ref().map(|all| all[k].into());
            match norm.is_finite() {
                true => judge(&pivots[k * n..][..n], norm.into(), inverse_norm),
                false => Some(error::not_finite("a", place as usize % n, place as usize / n)),
            }
        }))
    }
}

/// The failure of a finite matrix, from the pivots and the norms of its scaled form.
fn judge<R: Real>(pivots: &[R], norm: f64, inverse_norm: Option<f64>) -> Option<Error> {
    let epsilon: f64 = R::epsilon().into();
    let moduli = || pivots.iter().map(|&pivot| f64::abs(pivot.into())).enumerate();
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
