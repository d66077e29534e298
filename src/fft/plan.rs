//! Transforms of any rank that are prepared once.

use super::Norm;
use super::layout::Layout;
use super::schedule::{Axis, Problem, Schedule};
use crate::{Element, Queue, Real, Result, Scalar, VecMut, VecRef};
use mathmux_api::fft::DftKind;
use mathmux_api::{Complex, Input, Output, ensure};
use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::sync::OnceLock;

/// The transform of a signal of type `T`, of any rank and along any of its axes, with its inverse.
///
/// The other axes are a batch. The signal and the spectrum are passed as vectors, over which the plan lays its shape.
/// A real signal's spectrum has `n/2 + 1` frequencies on the last transformed axis.
///
/// Threads may share a plan. It runs on its queue's device wherever its arrays are, under `auto` too.
///
/// ```
/// use mathmux::fft::{Norm, Plan};
/// use mathmux::{Queue, Vector, c32};
///
/// let q = Queue::new()?;
/// // Ten images of 32 × 32 pixels with three colours, as NumPy would hold them.
/// let plan = Plan::<f32>::row_major(&[10, 32, 32, 3]).axes(&[1, 2]).norm(Norm::Ortho).build(&q)?;
/// assert_eq!(plan.spectrum_shape(), [10, 32, 17, 3]);
///
/// let mut images = Vector::full(&q, 10 * 32 * 32 * 3, 1.0)?;
/// let mut spectra = Vector::<c32>::zeros(&q, 10 * 32 * 17 * 3)?;
/// plan.forward(&images, &mut spectra)?;
/// assert_eq!(spectra.get(0)?, c32::from(32.0));
/// plan.inverse(&spectra, &mut images)?;
/// # Ok::<(), mathmux::Error>(())
/// ```
pub struct Plan<T: Scalar> {
    queue: Queue,
    /// Each pair has the signal's, and then the spectrum's.
    shapes: [Vec<usize>; 2],
    layouts: [Layout; 2],
    /// In the order of the layouts.
    axes: Vec<Axis>,
    norm: Norm,
    /// For the inverse and for the forward transform: from one array to another, and in place.
    schedules: [[OnceLock<Schedule<T::Real>>; 2]; 2],
}

/// The options of a [`Plan`].
#[derive(Clone, Debug)]
#[must_use]
pub struct PlanBuilder<T> {
    shape: Vec<usize>,
    is_row_major: bool,
    axes: Option<Vec<usize>>,
    strides: [Option<Vec<isize>>; 2],
    norm: Norm,
    signal: PhantomData<T>,
}

impl<T: Scalar> Plan<T> {
    /// Starts a plan for a signal of this shape, whose last axis is the fastest in memory, as in NumPy and C.
    pub fn row_major(shape: &[usize]) -> PlanBuilder<T> {
        PlanBuilder { is_row_major: true, ..Self::col_major(shape) }
    }

    /// Starts a plan for a signal of this shape, whose first axis is the fastest in memory, as in a
    /// [`Matrix`](crate::Matrix) and in Fortran.
    pub fn col_major(shape: &[usize]) -> PlanBuilder<T> {
        let (shape, norm) = (shape.to_vec(), Norm::Backward);
        PlanBuilder {
            shape,
            is_row_major: false,
            axes: None,
            strides: [None, None],
            norm,
            signal: PhantomData,
        }
    }

    /// The shape that it was made for.
    pub fn signal_shape(&self) -> &[usize] {
        &self.shapes[0]
    }

    /// The same, but for a real signal's halved axis.
    pub fn spectrum_shape(&self) -> &[usize] {
        &self.shapes[1]
    }

    /// `spectrum` = the transform of `signal`.
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) if a vector's length is not that of its array, or with strides less than
    /// they span. [`Overlap`](crate::ErrorKind::Overlap) unless each of the output's strides steps over all that
    /// the smaller ones reach.
    pub fn forward<'a>(
        &self,
        signal: impl Into<VecRef<'a, T>>,
        spectrum: impl Into<VecMut<'a, Complex<T::Real>>>,
    ) -> Result<()> {
        let (x, y) = (signal.into().input(), spectrum.into().output());
        self.queue.entry_point("forward", || self.run_forward(x, y))
    }

    /// `signal` = the inverse transform of `spectrum`. To a real signal, it ends with an [`irfft`](super::irfft).
    ///
    /// # Errors
    /// As for [`forward`](Self::forward).
    pub fn inverse<'a>(
        &self,
        spectrum: impl Into<VecRef<'a, Complex<T::Real>>>,
        signal: impl Into<VecMut<'a, T>>,
    ) -> Result<()> {
        let (x, y) = (spectrum.into().input(), signal.into().output());
        self.queue.entry_point("inverse", || self.run_inverse(x, y))
    }

    fn run_forward(&self, x: Input<T>, y: Output<Complex<T::Real>>) -> Result<()> {
        let (q, [signal, spectrum]) = (&self.queue, &self.layouts);
        let (x, mut y) =
            (q.accept("signal", x)?, spectrum.over("spectrum", q.accept("spectrum", y)?)?);
        match self.schedule(true, false)? {
            None => signal.over("signal", x).and_then(|_| y.clear(q)),
            Some(schedule) if T::TYPE.is_complex() => {
                schedule.run_complex(Some(&signal.over("signal", x.reinterpreted())?), &mut y)
            }
            Some(schedule) => {
                schedule.run_from_real(&signal.over("signal", x.reinterpreted())?, &mut y)
            }
        }
    }

    fn run_inverse(&self, x: Input<Complex<T::Real>>, y: Output<T>) -> Result<()> {
        let (q, [signal, spectrum]) = (&self.queue, &self.layouts);
        let (x, y) = (spectrum.over("spectrum", q.accept("spectrum", x)?)?, q.accept("signal", y)?);
        match self.schedule(false, false)? {
            None => signal.over("signal", y).map(drop),
            Some(schedule) if T::TYPE.is_complex() => {
                schedule.run_complex(Some(&x), &mut signal.over("signal", y.reinterpreted())?)
            }
            Some(schedule) => {
                schedule.run_to_real(&x, &mut signal.over("signal", y.reinterpreted())?)
            }
        }
    }

    /// The schedule of one direction, unless the signal is empty.
    fn schedule(&self, is_forward: bool, is_in_place: bool) -> Result<Option<&Schedule<T::Real>>> {
        let slot = &self.schedules[usize::from(is_forward)][usize::from(is_in_place)];
        if slot.get().is_some() || self.layouts[0].len == 0 {
            return Ok(slot.get());
        }
        let kind = match (T::TYPE.is_complex(), is_forward) {
            (true, true) => DftKind::Forward,
            (true, false) => DftKind::Inverse,
            (false, true) => DftKind::RealForward,
            (false, false) => DftKind::RealInverse,
        };
        let reads_input = !is_in_place && self.layouts[usize::from(!is_forward)].is_dense();
        let made = Schedule::new(
            &self.queue,
            Problem { kind, axes: &self.axes, norm: self.norm, reads_input },
        )?;
        Ok(Some(slot.get_or_init(|| made)))
    }
}

impl<R: Real> Plan<Complex<R>> {
    /// Replaces a signal by its spectrum, which takes the signal's strides. The first such call prepares it.
    ///
    /// # Errors
    /// As for [`forward`](Self::forward).
    pub fn forward_in_place<'a>(&self, data: impl Into<VecMut<'a, Complex<R>>>) -> Result<()> {
        let data = data.into().output();
        self.queue.entry_point("forward_in_place", || self.run_in_place(true, data))
    }

    /// The inverse of [`forward_in_place`](Self::forward_in_place).
    ///
    /// # Errors
    /// As for [`forward`](Self::forward).
    pub fn inverse_in_place<'a>(&self, data: impl Into<VecMut<'a, Complex<R>>>) -> Result<()> {
        let data = data.into().output();
        self.queue.entry_point("inverse_in_place", || self.run_in_place(false, data))
    }

    fn run_in_place(&self, is_forward: bool, data: Output<Complex<R>>) -> Result<()> {
        let mut data = self.layouts[0].over("data", self.queue.accept("data", data)?)?;
        self.schedule(is_forward, true)?
            .map_or(Ok(()), |schedule| schedule.run_complex(None, &mut data))
    }
}

impl<T: Scalar> Debug for Plan<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Plan({:?} of {} on {})", self.shapes[0], T::TYPE, self.queue.device().selector)
    }
}

impl<T: Scalar> PlanBuilder<T> {
    /// Transforms only these axes. Without this they are all transformed, and a real signal's fastest is halved.
    pub fn axes(self, axes: &[usize]) -> Self {
        PlanBuilder { axes: Some(axes.to_vec()), ..self }
    }

    /// Says which direction is divided by the transform's size. Without this it is the inverse.
    pub fn norm(self, norm: Norm) -> Self {
        PlanBuilder { norm, ..self }
    }

    /// Gives the signal a stride for each axis, in elements. With a negative one, the vector starts at the lowest
    /// address. An array that is only read may overlap itself, as the frames of a spectrogram do.
    pub fn signal_strides(mut self, strides: &[isize]) -> Self {
        self.strides[0] = Some(strides.to_vec());
        self
    }

    /// The same for the spectrum.
    pub fn spectrum_strides(mut self, strides: &[isize]) -> Self {
        self.strides[1] = Some(strides.to_vec());
        self
    }

    /// Prepares both directions on a queue.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for an axis that is out of range or named twice, for a
    /// real signal with no axis to transform, or for the wrong number of strides.
    /// [`TooLarge`](crate::ErrorKind::TooLarge) or [`OutOfMemory`](crate::ErrorKind::OutOfMemory) for a size that
    /// cannot be held.
    pub fn build(&self, q: &Queue) -> Result<Plan<T>> {
        q.entry_point("build", || {
            let plan = self.lay_out(q)?;
            plan.schedule(true, false)?;
            plan.schedule(false, false)?;
            Ok(plan)
        })
    }

    fn lay_out(&self, q: &Queue) -> Result<Plan<T>> {
        let (rank, is_real) = (self.shape.len(), !T::TYPE.is_complex());
        let slowest_first: Vec<_> =
            (0..rank).map(|at| if self.is_row_major { at } else { rank - 1 - at }).collect();
        let transformed = self.axes.as_ref().unwrap_or(&slowest_first);
        let mut is_transformed = vec![false; rank];
        for &axis in transformed {
            let is_new =
                is_transformed.get_mut(axis).is_some_and(|seen| !std::mem::replace(seen, true));
            ensure!(
                is_new,
                InvalidArgument,
                "`axes` are {transformed:?}, and have to be distinct and below {rank}"
            );
        }
        let halved = transformed.last().copied().filter(|_| is_real);
        ensure!(
            halved.is_some() == is_real,
            InvalidArgument,
            "a real signal needs an axis to transform"
        );
        let mut shapes = [self.shape.clone(), self.shape.clone()];
        if let Some(axis) = halved {
            shapes[1][axis] = shapes[1][axis] / 2 + 1;
        }

        let strides = [0, 1].map(|side| {
            self.strides[side]
                .clone()
                .unwrap_or_else(|| dense_strides(&shapes[side], &slowest_first))
        });
        for strides in &strides {
            ensure!(
                strides.len() == rank,
                InvalidArgument,
                "the strides are {strides:?}, for {rank} axes"
            );
        }
        let mut order = Vec::from_iter(0..rank);
        order.sort_by_key(|&axis| {
            (Some(axis) != halved, self.shape[axis] == 1, strides[1][axis].unsigned_abs())
        });
        let layout = |side: usize| {
            let axes =
                Vec::from_iter(order.iter().map(|&axis| (shapes[side][axis], strides[side][axis])));
            Layout::new(&axes, <Complex<T::Real>>::TYPE.size(), self.strides[side].is_some())
        };
        let layouts = [layout(0)?, layout(1)?];
        let axes = order
            .iter()
            .map(|&axis| Axis { len: self.shape[axis], is_transformed: is_transformed[axis] })
            .collect();
        Ok(Plan {
            queue: q.clone(),
            shapes,
            layouts,
            axes,
            norm: self.norm,
            schedules: Default::default(),
        })
    }
}

/// They saturate for a shape that is then refused.
fn dense_strides(shape: &[usize], slowest_first: &[usize]) -> Vec<isize> {
    let (mut strides, mut step) = (vec![0; shape.len()], 1_isize);
    for &axis in slowest_first.iter().rev() {
        (strides[axis], step) =
            (step, step.saturating_mul(shape[axis].try_into().unwrap_or(isize::MAX)));
    }
    strides
}
