//! A transform of dense arrays, and the object that a backend makes for it.

use crate::calls::raw::{DftInPlace, DftKeeping, DftSpending};
use crate::{Descriptor, ElementType, Provider, RawView, Result, Route, Table, ensure, for_types};
use std::sync::{Arc, LazyLock};

/// What is transformed, and which way. A forward transform has a negative exponent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DftKind {
    /// Of a complex signal.
    Forward,
    /// To a complex signal.
    Inverse,
    /// Of a real signal. The spectrum's first axis has only the `n/2 + 1` frequencies from zero up.
    RealForward,
    /// To a real signal, along one axis.
    ///
    /// A CPU backend ignores the imaginary parts at frequency zero and at Nyquist's. GPU libraries do
    /// not, so there they are zero, and the call is a [`DftSpending`].
    RealInverse,
}

impl DftKind {
    /// Whether the signal is real.
    pub fn is_real(self) -> bool {
        matches!(self, DftKind::RealForward | DftKind::RealInverse)
    }

    /// Whether it goes from the signal to the spectrum.
    pub fn is_forward(self) -> bool {
        matches!(self, DftKind::Forward | DftKind::RealForward)
    }
}

/// What a transform's sums are divided by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scaling {
    /// Nothing.
    None,
    /// This number.
    Divide(usize),
    /// The square root of this number.
    DivideByRoot(usize),
}

impl Scaling {
    /// The factor on each sum.
    pub fn factor(self) -> f64 {
        match self {
            Scaling::None => 1.0,
            Scaling::Divide(n) => 1.0 / n as f64,
            Scaling::DivideByRoot(n) => 1.0 / (n as f64).sqrt(),
        }
    }
}

/// Describes a batch of transforms whose arrays have no gaps. Their bytes can be counted in an `isize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dft {
    /// What is transformed, and which way.
    pub kind: DftKind,
    /// Whether the numbers are `f64`, and not `f32`.
    pub is_double: bool,
    /// The signal's extents, the fastest first. One to three of them are 2 or more, and the rest are 1.
    pub lengths: [usize; 3],
    /// The number of transforms, which is not zero.
    pub batch: usize,
    /// Whether the transforms take turns element by element, and do not follow one another. Only complex ones do.
    pub is_interleaved: bool,
    /// Whether the output is the input. Only a complex one is.
    pub is_in_place: bool,
    /// What the sums are divided by.
    pub scaling: Scaling,
}

impl Descriptor for Dft {}

/// The input or the output of a [`Dft`], in elements of its own type.
#[derive(Clone, Copy, Debug)]
pub struct Side {
    /// The extents of one transform, the fastest first.
    pub extents: [usize; 3],
    /// The step along each of them.
    pub strides: [usize; 3],
    /// The step from one transform to the next.
    pub distance: usize,
    /// The real numbers that the whole batch consists of.
    pub parts: usize,
}

impl Dft {
    /// The number of axes that are transformed.
    pub fn rank(&self) -> usize {
        self.lengths.iter().filter(|&&len| len > 1).count()
    }

    /// The type of a real or an imaginary part.
    pub fn part_type(&self) -> ElementType {
        if self.is_double { ElementType::F64 } else { ElementType::F32 }
    }

    /// The signal and the spectrum.
    pub fn domains(&self) -> [Side; 2] {
        let side = |first: usize, parts_of_each: usize| {
            let extents = [first, self.lengths[1], self.lengths[2]];
            let len: usize = extents.iter().product();
            let (step, distance) = if self.is_interleaved { (self.batch, 1) } else { (1, len) };
            let strides = [step, step * extents[0], step * extents[0] * extents[1]];
            Side { extents, strides, distance, parts: parts_of_each * len * self.batch }
        };
        match self.kind.is_real() {
            true => [side(self.lengths[0], 1), side(self.lengths[0] / 2 + 1, 2)],
            false => [side(self.lengths[0], 2); 2],
        }
    }

    /// The input and the output.
    pub fn sides(&self) -> [Side; 2] {
        let [signal, spectrum] = self.domains();
        if self.kind.is_forward() { [signal, spectrum] } else { [spectrum, signal] }
    }

    /// The values for the transformed axes as C's libraries list them, the slowest first.
    pub fn slowest_first(&self, values: [usize; 3]) -> Vec<i64> {
        values[..self.rank()].iter().rev().map(|&value| value as i64).collect()
    }

    /// The prepared object of a backend's plan for this transform.
    pub fn prepared(self, route: Route, plan: impl DftPlan) -> Provider {
        static VENDORS: LazyLock<Table<Planned>> = LazyLock::new(|| calls(Route::Vendor));
        static OURS: LazyLock<Table<Planned>> = LazyLock::new(|| calls(Route::Kernel));
        let table = if route == Route::Vendor { &VENDORS } else { &OURS };
        let parts = self.sides().map(|side| side.parts);
        table.provider(Arc::new(Planned { dft: self, parts, plan: Box::new(plan) }))
    }
}

/// A backend's plan for one [`Dft`]. Several threads may run it at once.
pub trait DftPlan: Send + Sync + 'static {
    /// Transforms `x` into `y`. It writes `x` only if it `may_spend` that.
    ///
    /// # Safety
    /// They are the transform's whole input and output, as vectors of parts in the backend's memory. They are the
    /// same one if it is in place, and are apart otherwise.
    unsafe fn run(&self, x: RawView, y: RawView, may_spend: bool) -> Result<()>;
}

struct Planned {
    dft: Dft,
    parts: [usize; 2],
    plan: Box<dyn DftPlan>,
}

impl Planned {
    /// # Safety
    /// They are the operands of a valid call, or twice its only one.
    unsafe fn run(&self, x: RawView, y: RawView, may_spend: bool) -> Result<()> {
        let fits = [x.len(), y.len()] == self.parts
            && y.ty == self.dft.part_type()
            && (x.origin == y.origin) == self.dft.is_in_place
            && (may_spend || !y.on_device || self.dft.kind != DftKind::RealInverse);
        ensure!(fits, Shape, "a bug in mathmux gave a plan operands that it was not made for");
        // SAFETY: they are dense, and have just been held to the transform.
        unsafe { self.plan.run(x, y, may_spend) }
    }
}

fn calls(route: Route) -> Table<Planned> {
    let mut table = Table::<Planned>::default();
    // SAFETY: an entry is only run with a valid call, and each lets only its outputs be written.
    for_types!(R in real => unsafe {
        table.add(route, |plan, call: &DftKeeping<R>| plan.run(*call.x, *call.y, false));
        table.add(route, |plan, call: &DftSpending<R>| plan.run(*call.x, *call.y, true));
        table.add(route, |plan, call: &DftInPlace<R>| plan.run(*call.y, *call.y, true));
    });
    table
}
