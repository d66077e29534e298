//! What makes a library's factors trustworthy: the test for a singular matrix, and refinement. All on the host.

use super::host::{HostCsr, is_finite};
use super::scaling::{Scaled, exponent, size, times_power};
use crate::dispatch::Prepared;
use crate::{ErrorKind, Queue, Result, Scalar, Uplo, rng};
use mathmux_api::calls::{SparseFactor, SparseSolve};
use mathmux_api::sparse::{Method, SparseFactors};
use mathmux_api::{Input, Output, error, memory};
use num_traits::Float;

pub(super) fn prepare<T: Scalar>(q: &Queue, wanted: &SparseFactors<T>) -> Result<Prepared> {
    q.prepare_by_any_route("a sparse factorization", wanted)
}

/// The ordering of one pattern, and the factors of its latest values.
pub(super) struct Factored<T> {
    queue: Queue,
    method: Method,
    object: Option<Prepared>,
    /// The matrix that was factored, or why that failed.
    scaled: Result<Scaled<T>>,
}

impl<T: Scalar> Factored<T> {
    /// Factors a matrix whose values are finite, and which for Cholesky has both triangles.
    pub fn new(q: &Queue, method: Method, a: HostCsr<T>) -> Result<Self> {
        let mut factored =
            Factored { queue: q.clone(), method, object: None, scaled: Err(error::singular(0)) };
        factored.refactor(a).map(|()| factored)
    }

    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// The same for another matrix of the first one's pattern.
    pub fn refactor(&mut self, a: HostCsr<T>) -> Result<()> {
        self.scaled = Scaled::new(a, self.method).and_then(|scaled| {
            match self.factor_with_any_pivots(&scaled) {
                // Many scalings even out the largest entries of a sparse matrix, and some of them make it look singular.
                Err(error)
                    if is_singular(&error)
                        && matches!(self.method, Method::Lu | Method::PivotedLu) =>
                {
                    let scaled = scaled.centered()?;
                    self.factor_with_any_pivots(&scaled).map(|()| scaled)
                }
                outcome => outcome.map(|()| scaled),
            }
        });
        self.scaled.as_ref().map(drop).map_err(Clone::clone)
    }

    /// A library that chose its pivots ahead has no last word.
    fn factor_with_any_pivots(&mut self, scaled: &Scaled<T>) -> Result<()> {
        match self.factor(scaled) {
            Err(error)
                if self.has_static_pivots()
                    && (is_singular(&error) || error.kind() == ErrorKind::Unsupported) =>
            {
                let first = (self.method, self.object.take());
                self.method = Method::PivotedLu;
                self.factor(scaled).map_err(|second| {
                    if second.kind() != ErrorKind::Unsupported {
                        return second;
                    }
                    // Without the feature `native` nothing else pivots, and a pivot that is too small is all that is known.
                    (self.method, self.object) = first;
                    error::singular_because(
                        0,
                        format_args!(", or needs mathmux's feature `native`: {error}"),
                    )
                })
            }
            outcome => outcome,
        }
    }

    fn has_static_pivots(&self) -> bool {
        self.method == Method::Lu && self.object.as_ref().is_some_and(|object| object.is_vendors())
    }

    fn factor(&mut self, scaled: &Scaled<T>) -> Result<()> {
        if scaled.a.pattern.cols() == 0 {
            return Ok(());
        }
        let upper = (self.method == Method::Cholesky)
            .then(|| scaled.a.triangle(Uplo::Upper, |i| scaled.a.get(i, i)))
            .transpose()?;
        let a = upper.as_ref().unwrap_or(&scaled.a);
        let object = match &self.object {
            Some(object) => object,
            None => self.object.insert(prepare(
                &self.queue,
                &SparseFactors::<T>::new(a.pattern.clone(), self.method),
            )?),
        };
        object.run(SparseFactor { values: Input::from_slice(&a.values) })?;
        self.check_regular(scaled)
    }

    /// The library's solution for the columns of `b`, which is spent.
    fn substitute(&self, scaled: &Scaled<T>, b: &mut [T]) -> Result<Vec<T>> {
        let (rows, cols) = (scaled.a.pattern.rows(), scaled.a.pattern.cols());
        let (count, object) =
            (b.len() / rows, self.object.as_ref().expect("the matrix has been factored"));
        let mut x = memory::filled(cols * count, T::zero())?;
        let (b, target) = (
            Output::from_slice(b).reshaped([rows, count, 1]),
            Output::from_slice(&mut x).reshaped([cols, count, 1]),
        );
        object.run(SparseSolve { b, x: target }).map(|()| x)
    }

    /// Solves for random right-hand sides, and then for what is left of them. If the matrix is singular, the solution is
    /// nearly all a null vector, which takes nothing away, and so the correction is as large as the solution.
    fn check_regular(&self, scaled: &Scaled<T>) -> Result<()> {
        const PROBES: usize = 4;
        let (rows, cols) = (scaled.a.pattern.rows(), scaled.a.pattern.cols());
        let mut b = memory::filled(rows * PROBES, T::zero())?;
        let normal = rng::Normal::new(num_traits::zero(), num_traits::one())?;
        rng::fill::<T>(self.queue.host(), &mut rng::Philox4x32::new(0), &normal, &mut b)?;
        let mut r = memory::collect(b.iter().copied())?;
        let x = self.substitute(scaled, &mut r)?;
        let backward_error = scaled.a.residual(&b, &x, &mut r);
        // Rounding can make a residual vanish. So the first is exact, which shows every exactly singular matrix, and the
        // others get the noise that shows those within rounding of one.
        scaled.a.accurate_residual(&b[..rows], &x[..cols], &mut r[..rows]);
        for ((x, r), noise) in x.chunks(cols).zip(r.chunks_mut(rows)).skip(1).zip(b.chunks(rows)) {
            scaled.a.add_rounding(x, noise, r);
        }
        let corrections = self.substitute(scaled, &mut r)?;

        let peak = |column: &[T]| {
            let sizes = column
                .iter()
                .map(|&value| if is_finite(value) { size(value) } else { f64::INFINITY });
            sizes.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
        };
        let is_unstable = self.has_static_pivots() && backward_error > epsilon::<T>().sqrt();
        for ((index, solution), (_, correction)) in
            x.chunks(cols).map(peak).zip(corrections.chunks(cols).map(peak))
        {
            if is_unstable || !solution.is_finite() || correction >= solution / 8.0 {
                let advice = "`sparse::lsmr` takes any rank";
                let cause = format_args!(
                    " to working precision: unknown {index} is not determined; {advice}"
                );
                return Err(error::singular_because(index, cause));
            }
        }
        Ok(())
    }

    /// The solution for each column of `b`, which has as many rows as the matrix, and some.
    pub fn solve(&self, mut b: Vec<T>) -> Result<Vec<T>> {
        let scaled = self.scaled.as_ref().map_err(Clone::clone)?;
        let [of_rows, of_cols] = &scaled.exponents;
        if of_cols.is_empty() {
            return Ok(Vec::new());
        }
        let into_range = |column: &mut [T]| {
            let peak = column
                .iter()
                .zip(of_rows)
                .filter_map(|(&value, own)| Some(exponent(value)? + own))
                .max()
                .unwrap_or(0);
            column
                .iter_mut()
                .zip(of_rows)
                .for_each(|(value, own)| *value = times_power(*value, own - peak));
            peak
        };
        let peaks = memory::collect(b.chunks_mut(of_rows.len()).map(into_range))?;
        let mut r = memory::collect(b.iter().copied())?;
        let (mut x, mut last_error) = (self.substitute(scaled, &mut r)?, f64::INFINITY);
        for _ in 0..if self.method == Method::Qr { 0 } else { 4 } {
            let error = scaled.a.residual(&b, &x, &mut r);
            if error <= 8.0 * epsilon::<T>() || error > last_error / 2.0 {
                break;
            }
            x.iter_mut()
                .zip(self.substitute(scaled, &mut r)?)
                .for_each(|(x, correction)| *x += correction);
            last_error = error;
        }
        for (column, peak) in x.chunks_mut(of_cols.len()).zip(peaks) {
            column
                .iter_mut()
                .zip(of_cols)
                .for_each(|(value, own)| *value = times_power(*value, own + peak));
        }
        Ok(x)
    }
}

fn is_singular(error: &crate::Error) -> bool {
    matches!(error.kind(), ErrorKind::Singular { .. })
}

fn epsilon<T: Scalar>() -> f64 {
    T::Real::epsilon().into()
}
