//! One direction of a transform of any rank, as a list of the transforms that a backend runs.

use super::Norm;
use super::arrays::{Queues, Source, Target};
use super::stages::{Group, Stage, Transform};
use crate::elementwise::{self as ew, InPlace};
use crate::{BatchMut, BatchRef, ErrorKind, Queue, Real, Result};
use mathmux_api::fft::{Dft, DftKind, Scaling};
use mathmux_api::{Complex, Input, Output};
use smallvec::SmallVec;

/// An axis of a signal.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub len: usize,
    pub is_transformed: bool,
}

/// What is to be transformed. Its arrays are not empty, and their sizes do not overflow.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub kind: DftKind,
    /// From the fastest in dense memory to the slowest. A real signal's first is the halved one.
    pub axes: &'a [Axis],
    pub norm: Norm,
    /// Whether the complex stages read the input where it lies. Otherwise they work in place, on a copy if need be.
    pub reads_input: bool,
}

pub(super) struct Schedule<R> {
    queues: Queues,
    /// The elements of the signal and of the spectrum.
    lens: [usize; 2],
    /// The length of a real signal's halved axis.
    halved: usize,
    /// What joins a real signal to its spectrum, unless that axis has one element.
    real: Option<Transform<R>>,
    stages: SmallVec<[Stage<R>; 1]>,
    reads_input: bool,
    /// What a GPU's copy of the spectrum is multiplied by, where that saves a pass.
    factor_of_copy: Option<R>,
}

/// The runs of transformed axes, in an array whose axes follow those of `inner` elements.
fn groups(axes: &[Axis], mut inner: usize) -> SmallVec<[Group; 2]> {
    let axes: SmallVec<[Axis; 4]> = axes.iter().copied().filter(|axis| axis.len > 1).collect();
    let mut outer: usize = axes.iter().map(|axis| axis.len).product();
    let mut groups = SmallVec::new();
    for run in
        axes.chunk_by(|a, b| a.is_transformed == b.is_transformed).flat_map(|run| run.chunks(3))
    {
        let lengths: SmallVec<_> = run.iter().map(|axis| axis.len).collect();
        let len: usize = lengths.iter().product();
        outer /= len;
        if run[0].is_transformed {
            groups.push(Group { inner, lengths, outer });
        }
        inner *= len;
    }
    groups
}

impl<R: Real> Schedule<R> {
    /// The schedule on the queue's device, or on the host if only that has the transforms.
    pub fn new(q: &Queue, problem: Problem) -> Result<Self> {
        let on =
            |worker: &Queue| Self::on(Queues { owner: q.clone(), worker: worker.clone() }, problem);
        match on(q) {
            Err(error) if error.kind() == ErrorKind::Unsupported && q.may_leave_to_host() => {
                on(q.host())
            }
            outcome => outcome,
        }
    }

    fn on(queues: Queues, Problem { kind, axes, norm, reads_input }: Problem) -> Result<Self> {
        let (q, len) = (&queues.worker, axes.iter().map(|axis| axis.len).product::<usize>());
        let transformed = axes.iter().filter(|axis| axis.is_transformed);
        let scaling = norm.scaling(kind.is_forward(), transformed.map(|axis| axis.len).product());

        let (halved, others) = if kind.is_real() { (axes[0].len, &axes[1..]) } else { (1, axes) };
        let spectrum_len = len / halved * (halved / 2 + 1);
        // Libraries disagree on a real inverse of several axes, unless its spectrum is exactly Hermitian.
        let most_joining = if kind == DftKind::RealForward && halved > 1 { 2 } else { 0 };
        let joining =
            others.iter().take(most_joining).take_while(|axis| axis.is_transformed).count();
        let (joined, others) = others.split_at(joining);
        let joined = joined.iter().map(|axis| axis.len).filter(|&len| len > 1);
        let real_lengths: SmallVec<[usize; 3]> = [halved].into_iter().chain(joined).collect();
        let real_batch = len / real_lengths.iter().product::<usize>();
        let groups = groups(others, spectrum_len / real_batch);

        let scales_copy =
            kind == DftKind::RealInverse && groups.is_empty() && queues.is_on_device();
        let real_scaling = if groups.is_empty() && !scales_copy { scaling } else { Scaling::None };
        let real = Dft {
            scaling: real_scaling,
            ..Transform::<R>::describe(kind, &real_lengths, real_batch)
        };
        let real = (halved > 1).then(|| Transform::new(q, real)).transpose()?;

        let reads_input = reads_input && kind != DftKind::RealForward && !groups.is_empty();
        let direction = if kind.is_forward() { DftKind::Forward } else { DftKind::Inverse };
        let stage = |(index, group)| {
            let scaling = if index + 1 == groups.len() { scaling } else { Scaling::None };
            Stage::new(q, direction, group, index > 0 || !reads_input, scaling)
        };
        let stages = groups.iter().enumerate().map(stage).collect::<Result<_>>()?;
        let factor_of_copy = scales_copy.then(|| R::nearest(scaling.factor()));
        Ok(Schedule {
            queues,
            lens: [len, spectrum_len],
            halved,
            real,
            stages,
            reads_input,
            factor_of_copy,
        })
    }

    /// Runs the complex stages from `x` to `y`, or else on `y`, which they were then made for.
    fn run_stages(
        &self,
        x: Option<&dyn Source<Complex<R>>>,
        mut y: Output<Complex<R>>,
    ) -> Result<()> {
        let mut stages = self.stages.iter();
        match x {
            Some(x) if self.reads_input => {
                let first = stages.next().expect("only a stage reads the input");
                self.queues.reading(x, self.lens[1], |x| first.run(Some(x), y.reborrow()))?
            }
            Some(x) => x.gather(&self.queues.owner, y.reborrow())?,
            None => {}
        }
        stages.try_for_each(|stage| stage.run(None, y.reborrow()))
    }

    /// Transforms `x` into `y`, or else `y` in place.
    pub fn run_complex(
        &self,
        x: Option<&dyn Source<Complex<R>>>,
        y: &mut dyn Target<Complex<R>>,
    ) -> Result<()> {
        self.queues.writing(y, self.lens[1], x.is_none(), |y| self.run_stages(x, y))
    }

    pub fn run_from_real(&self, x: &dyn Source<R>, y: &mut dyn Target<Complex<R>>) -> Result<()> {
        self.queues.writing(y, self.lens[1], false, |mut y| {
            self.queues.reading(x, self.lens[0], |x| match &self.real {
                Some(transform) => transform.run(x, y.reborrow()),
                None => ew::cast(
                    &self.queues.worker,
                    BatchRef::new(x),
                    BatchMut::new(y.reborrow().reshaped(x.shape)),
                ),
            })?;
            self.run_stages(None, y)
        })
    }

    pub fn run_to_real(&self, x: &dyn Source<Complex<R>>, y: &mut dyn Target<R>) -> Result<()> {
        let q = &self.queues.worker;
        self.queues.writing(y, self.lens[0], false, |y| {
            if self.stages.is_empty() && !self.queues.is_on_device() {
                return self.queues.reading(x, self.lens[1], |x| self.finish_keeping(x, y));
            }
            let mut spectrum = self.queues.temporary(self.lens[1])?;
            match (self.factor_of_copy, self.queues.direct(x)) {
                (Some(factor), Some(x)) => {
                    let (x, copy) =
                        (BatchRef::new(x.words::<R>()), BatchMut::new(spectrum.output().words()));
                    ew::mul(q, x, &[factor], copy)?
                }
                (Some(factor), None) => {
                    x.gather(&self.queues.owner, spectrum.output())?;
                    ew::mul(q, InPlace, &[factor], BatchMut::new(spectrum.output().words::<R>()))?
                }
                (None, _) => self.run_stages(Some(x), spectrum.output())?,
            }
            match &self.real {
                Some(transform) if self.queues.is_on_device() => {
                    make_ends_real(q, self.halved, spectrum.output())?;
                    transform.run_spending(spectrum.output(), y)
                }
                _ => self.finish_keeping(spectrum.input(), y),
            }
        })
    }

    fn finish_keeping(&self, x: Input<Complex<R>>, y: Output<R>) -> Result<()> {
        match &self.real {
            Some(transform) => transform.run(x, y),
            None => {
                ew::real(&self.queues.worker, BatchRef::new(x), BatchMut::new(y.reshaped(x.shape)))
            }
        }
    }
}

/// Zeroes the imaginary parts at frequency zero and at Nyquist's, in the dense spectra of real signals of length `n`.
fn make_ends_real<R: Real>(q: &Queue, n: usize, spectra: Output<Complex<R>>) -> Result<()> {
    let (parts, count) = (2 * (n / 2 + 1), spectra.len() / (n / 2 + 1));
    let ends = if n.is_multiple_of(2) { 2 } else { 1 };
    let from_first = crate::VecMut::new(spectra.words::<R>().split(0, 1).1);
    q.fill(
        R::zero(),
        crate::MatMut::strided(from_first, ends, count, n as isize, parts as isize)?.output(),
    )
}
