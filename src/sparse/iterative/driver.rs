//! What the solvers of `A·x = b` share.
//!
//! A *cycle* of a method solves `A·d = r` for the true residual, scaled to length 1, until its own estimate says that it
//! is done. Then `x` takes the correction if that is truly better, and another cycle follows if it is not enough.

use super::{Iterative, Progress};
use crate::elementwise::{self as ew, Expression, InPlace};
use crate::sparse::Operator;
use crate::sparse::host::is_finite;
use crate::{
    Error, MatMut, MatRef, Queue, Real, Result, Scalar, VecMut, VecRef, Vector, blas, copy,
};
use mathmux_api::{ensure, error};

/// The iterations that a GPU runs before the host looks at them, and those from one kept iterate to the next.
pub(super) const STRIDE: usize = 8;

pub(super) struct Method<T: Scalar> {
    /// Improves on a correction of zeros, for a residual that it may overwrite.
    pub cycle: fn(&mut Run<T>, Vector<T>, &mut Vector<T>) -> Result<()>,
    pub is_least_squares: bool,
}

/// A real number in a solver's type, as an element-wise input.
pub(super) fn number<T: Scalar>(value: f64) -> [T; 1] {
    [T::from_real(Real::nearest(value))]
}

/// The real parts of some numbers, once the device has them.
pub(super) fn read_reals<T: Scalar>(values: &Vector<T>) -> Result<Vec<f64>> {
    Ok(values.to_vec()?.into_iter().map(|value| value.real().into()).collect())
}

/// Counts iterations, and tells the callback of them.
pub(super) struct Counter<'a, 'o, T> {
    pub options: &'a mut Iterative<'o, T>,
    pub iterations: usize,
    limit: usize,
    stride: usize,
    is_stopped: bool,
}

impl<'a, 'o, T: Scalar> Counter<'a, 'o, T> {
    /// Checks the options for a problem with this many unknowns.
    pub fn new(options: &'a mut Iterative<'o, T>, q: &Queue, n: usize) -> Result<Self> {
        let Iterative { rtol, atol, restart, .. } = *options;
        ensure!(
            rtol >= 0.0 && atol >= 0.0,
            InvalidArgument,
            "`rtol` is {rtol} and `atol` is {atol}, and neither may be negative"
        );
        ensure!(restart > 0, InvalidArgument, "`restart` is 0, and must be 1 or more");
        let shape = options.preconditioner.map_or((n, n), Operator::shape);
        ensure!(
            shape == (n, n),
            Shape,
            "the preconditioner is {}×{}, for {n} unknowns",
            shape.0,
            shape.1
        );
        let limit = options.max_iterations.unwrap_or(n.saturating_mul(10).max(100));
        let stride = if q.accelerator().is_some() { STRIDE } else { 1 };
        Ok(Counter { options, iterations: 0, limit, stride, is_stopped: false })
    }

    /// How many iterations to submit before looking at them.
    pub fn next_steps(&self) -> usize {
        if self.is_stopped { 0 } else { self.stride.min(self.limit - self.iterations) }
    }

    pub fn count(&mut self, residual: f64) {
        self.iterations += 1;
        let progress = Progress { iterations: self.iterations, residual };
        self.is_stopped |=
            self.options.callback.as_mut().is_some_and(|callback| callback(progress).is_break());
    }

    /// The error of a solver that ends here, for this cause unless it has no steps left.
    pub fn failure(&self, cause: &str, residual: f64, tolerance: f64) -> Error {
        let cause = match self.next_steps() {
            0 if self.is_stopped => "the callback has stopped it",
            0 => "the iterations have run out",
            _ => cause,
        };
        let after = format!(
            "after {} iterations, the residual is {residual:.1e} and the tolerance {tolerance:.1e}",
            self.iterations
        );
        error::gave_up(self.iterations, format_args!("{cause}: {after}"))
    }
}

/// What a method sees of its cycle.
pub(super) struct Run<'a, 'o, T: Scalar> {
    pub q: &'a Queue,
    pub a: &'a dyn Operator<T>,
    pub counter: Counter<'a, 'o, T>,
    /// What the driver's residuals are multiples of.
    unit: f64,
    /// The true residual that the cycle began with.
    start: f64,
    /// The share of that at which the cycle is done.
    pub aim: f64,
    /// The share that the method last estimated.
    estimate: f64,
    is_done: bool,
    /// The best correction that was kept, and its estimate.
    kept: Option<(Vector<T>, f64)>,
    last_kept: usize,
    /// What has turned out not to be definite.
    indefinite: Option<&'static str>,
}

impl<'a, T: Scalar> Run<'a, '_, T> {
    pub fn preconditioner(&self) -> Option<&'a dyn Operator<T>> {
        self.counter.options.preconditioner
    }

    /// `M·x`, which is put in `room`, or is `x` itself if there is no preconditioner.
    pub fn precondition<'v>(
        &self,
        x: VecRef<'v, T>,
        room: &'v mut Vector<T>,
    ) -> Result<VecRef<'v, T>> {
        let Some(preconditioner) = self.preconditioner() else { return Ok(x) };
        preconditioner.apply(self.q, x.into(), (&mut *room).into())?;
        Ok((&*room).into())
    }

    /// Room for [`precondition`](Self::precondition).
    pub fn room_to_precondition(&self) -> Result<Vector<T>> {
        Vector::zeros(self.q, self.preconditioner().map_or(0, |_| self.a.shape().1))
    }

    pub fn apply<'v>(
        &self,
        x: impl Into<MatRef<'v, T>>,
        y: impl Into<MatMut<'v, T>>,
    ) -> Result<()> {
        self.a.apply(self.q, x.into(), y.into())
    }

    /// How many iterations to submit before looking at them, unless the cycle is over.
    pub fn next_steps(&self) -> Option<usize> {
        Some(self.counter.next_steps()).filter(|&steps| steps > 0 && !self.is_done)
    }

    /// Counts an iteration that leaves this share of the residual. It says whether the cycle goes on.
    pub fn record(&mut self, share: f64) -> bool {
        self.counter.count(share * self.start * self.unit);
        (self.estimate, self.is_done) = (share, share <= self.aim || !share.is_finite());
        self.next_steps().is_some()
    }

    /// Ends the cycle, because the method cannot take another step.
    pub fn break_down(&mut self, indefinite: Option<&'static str>) {
        (self.is_done, self.indefinite) = (true, indefinite);
    }

    /// Now and then keeps the correction that was last recorded, for a method whose residual may rise.
    pub fn keep_if_best(&mut self, correction: &Vector<T>) -> Result<()> {
        let is_best = self.estimate < self.kept.as_ref().map_or(1.0, |kept| kept.1);
        if is_best && !self.is_done && self.counter.iterations >= self.last_kept + STRIDE {
            match &mut self.kept {
                Some((kept, estimate)) => {
                    copy(self.q, correction, kept).map(|()| *estimate = self.estimate)?
                }
                None => self.kept = Some((correction.try_clone()?, self.estimate)),
            }
            self.last_kept = self.counter.iterations;
        }
        Ok(())
    }
}

/// An iterate, with what is truly left of `b`.
struct Iterate<T> {
    x: Vector<T>,
    r: Vector<T>,
    /// `‖r‖`
    length: f64,
    /// The norm that is held to the tolerance.
    residual: f64,
}

fn norm<T: Scalar>(q: &Queue, x: &Vector<T>) -> Result<f64> {
    blas::nrm2(q, x).map(Into::into)
}

/// Fails for the first element that is not finite.
pub(super) fn check_finite<T: Scalar>(q: &Queue, name: &str, x: MatRef<T>) -> Result<()> {
    if x.is_empty() || ew::smallest(q, x.is_finite().real())?.into() > 0.0 {
        return Ok(());
    }
    let first = x.to_vec()?.into_iter().position(|value| !is_finite(value)).unwrap_or(0);
    Err(error::not_finite(name, first % x.rows(), first / x.rows()))
}

pub(super) fn solve<T: Scalar>(
    options: &mut Iterative<T>,
    q: &Queue,
    Method { cycle, is_least_squares }: Method<T>,
    a: &dyn Operator<T>,
    b: VecRef<T>,
    mut x: VecMut<T>,
) -> Result<Progress> {
    let (rows, cols) = a.shape();
    let fits = (b.len(), x.len()) == (rows, cols) && (rows == cols || is_least_squares);
    ensure!(
        fits,
        Shape,
        "`a` is {rows}×{cols}, `b` has {} elements and `x` has {}; only `lsmr` takes an `a` that is not square",
        b.len(),
        x.len()
    );
    q.accept("b", b.input()).and(q.accept("x", x.input()))?;
    let (counter, b) = (Counter::new(options, q, cols)?, Vector::from_view(q, b)?);
    // `Aᴴ·r` could leave the range where neither factor does, so it is measured in units of `‖b‖`.
    let length = if is_least_squares { norm(q, &b)? } else { 1.0 };
    let unit = if length.is_normal() { length } else { 1.0 };
    let measure = |r: &Vector<T>| {
        if !is_least_squares {
            return norm(q, r);
        }
        let (mut scaled, mut gradient) = (Vector::zeros(q, rows)?, Vector::zeros(q, cols)?);
        ew::div(q, r, &number::<T>(unit), &mut scaled)?;
        a.apply_adjoint(q, (&scaled).into(), (&mut gradient).into())?;
        norm(q, &gradient)
    };
    let assess = |x: Vector<T>| {
        let mut r = Vector::zeros(q, rows)?;
        a.apply(q, (&x).into(), (&mut r).into())?;
        ew::sub(q, &b, InPlace, &mut r)?;
        let residual = measure(&r)?;
        Ok::<_, Error>(Iterate {
            length: if is_least_squares { norm(q, &r)? } else { residual },
            residual,
            x,
            r,
        })
    };

    let scale = measure(&b)?;
    // No guess is better for this `b`, and no other could meet a relative tolerance.
    let mut best =
        assess(if scale == 0.0 { Vector::zeros(q, cols)? } else { Vector::from_view(q, &x)? })?;
    if !(best.residual + scale).is_finite() {
        [("b", &b), ("x", &best.x), ("a·x", &best.r)]
            .into_iter()
            .try_for_each(|(name, values)| check_finite(q, name, values.into()))?;
        return Err(error!(InvalidArgument, "the norm of the residual overflows"));
    }
    let tolerance = f64::max(counter.options.rtol * scale, counter.options.atol / unit);
    let mut run = Run {
        q,
        a,
        counter,
        unit,
        start: 0.0,
        aim: 0.0,
        estimate: 1.0,
        is_done: false,
        kept: None,
        last_kept: 0,
        indefinite: None,
    };
    let mut is_falling = true;
    while best.residual > tolerance
        && is_falling
        && run.indefinite.is_none()
        && run.counter.next_steps() > 0
    {
        // An estimate that has been too hopeful is asked for more.
        let margin = if run.estimate <= run.aim { 0.1 } else { 1.0 };
        (run.start, run.aim, run.estimate, run.is_done) =
            (best.residual, margin * tolerance / best.residual, 1.0, false);
        let (mut r, mut correction) = (Vector::zeros(q, rows)?, Vector::zeros(q, cols)?);
        ew::div(q, &best.r, &number::<T>(best.length), &mut r)?;
        cycle(&mut run, r, &mut correction)?;

        let kept = run
            .kept
            .take()
            .filter(|_| run.estimate.is_nan() || run.estimate > run.aim)
            .map(|kept| kept.0);
        let mut candidates = Vec::new();
        for mut x in [correction].into_iter().chain(kept) {
            ew::mul_add(q, InPlace, &number::<T>(best.length), &best.x, &mut x)?;
            candidates.push(assess(x)?);
        }
        best = candidates
            .into_iter()
            .fold(best, |best, next| if next.residual < best.residual { next } else { best });
        is_falling = best.residual < 0.9999 * run.start;
    }

    copy(q, &best.x, &mut x)?;
    let Counter { iterations, .. } = run.counter;
    match run.indefinite {
        _ if best.residual <= tolerance => {
            Ok(Progress { iterations, residual: best.residual * unit })
        }
        Some(what) => {
            let kind = error::not_positive_definite(iterations).kind();
            Err(error::new(
                kind,
                format_args!(
                    "{what} is not definite, as iteration {iterations} shows; `gmres` takes any"
                ),
            ))
        }
        None => {
            let cause = "the residual has stopped falling, so the matrix is singular, the method does not suit it, or rounding allows no less";
            Err(run.counter.failure(cause, best.residual * unit, tolerance * unit))
        }
    }
}
