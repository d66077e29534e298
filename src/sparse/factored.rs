//! What makes a library's factors trustworthy: scaling, the test for a singular matrix, and refinement. All on the host.

use super::host::{HostCsr, is_finite};
use crate::dispatch::Prepared;
use crate::{ErrorKind, Queue, Real, Result, Scalar, Uplo, rng};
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

/// A matrix whose rows and columns are multiplied by powers of two.
struct Scaled<T> {
    a: HostCsr<T>,
    exponents: [Vec<i32>; 2],
}

fn size<T: Scalar>(value: T) -> f64 {
    value.real().abs().max(value.imag().abs()).into()
}

/// The exponent of a value's larger part, unless it is zero or not finite.
fn exponent<T: Scalar>(value: T) -> Option<i32> {
    let (mantissa, exponent, _) = size(value).integer_decode();
    (size(value) > 0.0 && is_finite(value)).then(|| i32::from(exponent) + mantissa.ilog2() as i32)
}

/// `value·2^exponent`, in steps that stay in range.
fn times_power<T: Scalar>(value: T, exponent: i32) -> T {
    let power = |exponent: i32| f64::from_bits(((1023 + exponent.clamp(-1022, 1023)) as u64) << 52);
    let (third, rest) = (power(exponent / 3), power(exponent - exponent / 3 * 2));
    let scaled = |part: T::Real| Real::nearest(part.into() * third * third * rest);
    T::from_parts(scaled(value.real()), scaled(value.imag()))
}

impl<T: Scalar> Scaled<T> {
    fn new(mut a: HostCsr<T>, method: Method) -> Result<Self> {
        let exponents = match method {
            Method::Cholesky => {
                let of_row =
                    |i: usize| exponent(a.get(i, i)).filter(|_| a.get(i, i).real().into() > 0.0);
                if let Some(index) = (0..a.pattern.rows()).find(|&i| of_row(i).is_none()) {
                    return Err(error::not_positive_definite(index));
                }
                let halves = || {
                    memory::collect(
                        (0..a.pattern.rows()).map(|i| -of_row(i).unwrap_or(0).div_euclid(2)),
                    )
                };
                [halves()?, halves()?]
            }
            // Scaling the rows would change a least-squares problem.
            _ => equilibrate(&a, method != Method::Qr)?,
        };
        for ((i, j), value) in a.pattern.places().zip(&mut a.values) {
            *value = times_power(*value, exponents[0][i] + exponents[1][j]);
            // Only an element that is far larger than its diagonal can overflow.
            if !is_finite(*value) {
                return Err(error::not_positive_definite(i.max(j)));
            }
        }
        Ok(Scaled { a, exponents })
    }

    /// Sets `r = b − A·x` for each column. It gives the largest componentwise backward error, of those that are numbers.
    fn residual(&self, b: &[T], x: &[T], r: &mut [T]) -> f64 {
        let (rows, cols, mut worst) = (self.a.pattern.rows(), self.a.pattern.cols(), 0.0_f64);
        for ((b, x), r) in b.chunks(rows).zip(x.chunks(cols)).zip(r.chunks_mut(rows)) {
            for i in 0..rows {
                let terms = self.a.row(i).map(|(j, value)| value * x[j]);
                let (rest, sizes) = terms.fold((b[i], size(b[i])), |(rest, sizes), term| {
                    (rest - term, sizes + size(term))
                });
                (r[i], worst) = (rest, worst.max(size(rest) / sizes));
            }
        }
        worst
    }
}

/// The exponents that bring the largest entry of each column near 1, and of each row too if it `scales_rows`. This is
/// Ruiz's iteration. It fails if one of those has only zeros.
fn equilibrate<T: Scalar>(a: &HostCsr<T>, scales_rows: bool) -> Result<[Vec<i32>; 2]> {
    let of_entries = memory::collect(a.values.iter().map(|&value| exponent(value)))?;
    let mut exponents =
        [memory::filled(a.pattern.rows(), 0)?, memory::filled(a.pattern.cols(), 0)?];
    // Each round halves what is left of the range of exponents.
    for _ in 0..16 {
        let mut peaks =
            [memory::filled(a.pattern.rows(), None)?, memory::filled(a.pattern.cols(), None)?];
        for ((i, j), own) in a.pattern.places().zip(&of_entries) {
            let scaled = own.map(|own| own + exponents[0][i] + exponents[1][j]);
            (peaks[0][i], peaks[1][j]) = (peaks[0][i].max(scaled), peaks[1][j].max(scaled));
        }
        let mut has_changed = false;
        for (side, line) in ["row", "column"].into_iter().enumerate().skip((!scales_rows).into()) {
            for (index, (exponent, peak)) in
                exponents[side].iter_mut().zip(&peaks[side]).enumerate()
            {
                let peak = peak.ok_or_else(|| {
                    error::singular_because(index, format_args!(": {line} {index} has only zeros"))
                })?;
                *exponent -= peak / 2;
                has_changed |= peak / 2 != 0;
            }
        }
        if !has_changed {
            break;
        }
    }
    Ok(exponents)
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
            let is_doubtful = |error: &crate::Error| {
                matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Singular { .. })
            };
            match self.factor(&scaled) {
                // A library that chose its pivots ahead has no last word.
                Err(error) if self.has_static_pivots() && is_doubtful(&error) => {
                    (self.method, self.object) = (Method::PivotedLu, None);
                    // Without the feature `native` nothing else pivots, and a pivot that is too small is all that is known.
                    self.factor(&scaled).map_err(|second| match second.kind() {
                        ErrorKind::Unsupported => error::singular_because(
                            0,
                            format_args!(", or needs mathmux's feature `native`: {error}"),
                        ),
                        _ => second,
                    })
                }
                outcome => outcome,
            }
            .map(|()| scaled)
        });
        self.scaled.as_ref().map(drop).map_err(Clone::clone)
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
        const PROBES: usize = 3;
        let (rows, cols) = (scaled.a.pattern.rows(), scaled.a.pattern.cols());
        let mut b = memory::filled(rows * PROBES, T::zero())?;
        let normal = rng::Normal::new(num_traits::zero(), num_traits::one())?;
        rng::fill::<T>(self.queue.host(), &mut rng::Philox4x32::new(0), &normal, &mut b)?;
        let mut r = memory::collect(b.iter().copied())?;
        let x = self.substitute(scaled, &mut r)?;
        let backward_error = scaled.residual(&b, &x, &mut r);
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
            let error = scaled.residual(&b, &x, &mut r);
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

fn epsilon<T: Scalar>() -> f64 {
    T::Real::epsilon().into()
}
