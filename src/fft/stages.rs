//! The transforms that backends run, and how they are joined along more axes than a backend takes.

use crate::dispatch::{PlanKey, Prepared};
use crate::memory::Buffer;
use crate::{Element, Queue, Real, Result};
use mathmux_api::calls::{DftInPlace, DftKeeping, DftSpending};
use mathmux_api::fft::{Dft, DftKind, Scaling, table_bytes};
use mathmux_api::{Complex, ElementType, Input, Output, ensure, error, memory};
use smallvec::SmallVec;
use std::marker::PhantomData;

/// A backend's plan, in the precision `R`. Its arrays are dense, and may have any shape.
pub(super) struct Transform<R>(Prepared, PhantomData<R>);

/// What a plan of these lengths holds, once it is seen that the host has that much.
pub(super) fn vetted_bytes(q: &Queue, lengths: &[usize], is_double: bool) -> Result<usize> {
    const LONGEST: u64 = 1 << 32;
    let longest = lengths.iter().copied().max().unwrap_or(0);
    ensure!(
        longest as u64 <= LONGEST,
        TooLarge,
        "a transform's length is {longest}, and may be up to 2^32"
    );
    let bytes =
        lengths.iter().map(|&len| table_bytes(len, is_double)).fold(0, usize::saturating_add);
    if q.accelerator().is_none() {
        // RustFFT would abort.
        std::hint::black_box(memory::with_capacity::<u8>(bytes)?);
    }
    Ok(bytes)
}

impl<R: Real> Transform<R> {
    /// A batch of transforms that follow one another, from one array to another, and unscaled.
    pub fn describe(kind: DftKind, lengths: &[usize], batch: usize) -> Dft {
        Dft {
            kind,
            is_double: R::TYPE == ElementType::F64,
            lengths: std::array::from_fn(|axis| lengths.get(axis).copied().unwrap_or(1)),
            batch,
            is_interleaved: false,
            is_in_place: false,
            scaling: Scaling::None,
        }
    }

    pub fn new(q: &Queue, dft: Dft) -> Result<Self> {
        let plan =
            q.prepare_cached(PlanKey::Dft(dft), || vetted_bytes(q, &dft.lengths, dft.is_double))?;
        let missing = || {
            error!(
                Unsupported,
                "the device has no FFT library, and this queue forbids the host route"
            )
        };
        Ok(Transform(plan.ok_or_else(missing)?, PhantomData))
    }

    pub fn run<X: Element, Y: Element>(&self, x: Input<X>, y: Output<Y>) -> Result<()> {
        self.0.run(DftKeeping::<R> { x: x.words(), y: y.words().write_only() })
    }

    /// [`run`](Self::run), after which `x` may hold anything.
    pub fn run_spending<X: Element, Y: Element>(&self, x: Output<X>, y: Output<Y>) -> Result<()> {
        self.0.run(DftSpending::<R> { x: x.words(), y: y.words().write_only() })
    }

    /// Transforms `x` into `y`, or else `y` in place.
    fn run_from(&self, x: Option<Input<Complex<R>>>, y: Output<Complex<R>>) -> Result<()> {
        match x {
            Some(x) => self.run(x, y),
            None => self.0.run(DftInPlace::<R> { y: y.words() }),
        }
    }
}

/// One to three neighbouring axes of a dense array, which are transformed together.
#[derive(Clone)]
pub(super) struct Group {
    /// The elements of all faster axes.
    pub inner: usize,
    pub lengths: SmallVec<[usize; 3]>,
    /// The elements of all slower axes.
    pub outer: usize,
}

/// The complex transform of a group.
pub(super) struct Stage<R> {
    transform: Transform<R>,
    way: Way,
}

enum Way {
    /// One call for each of this many slabs of the array.
    Slabs(usize),
    /// The array has this shape, and one call takes a copy of its transpose.
    Transposed([usize; 3]),
}

impl<R: Real> Stage<R> {
    pub fn new(
        q: &Queue,
        kind: DftKind,
        group: &Group,
        is_in_place: bool,
        scaling: Scaling,
    ) -> Result<Self> {
        let Group { inner, ref lengths, outer } = *group;
        let len: usize = lengths.iter().product();
        // Libraries have only one axis for a batch. A call for each slab is quicker than two copies if it fills the device.
        let large_slab = if q.accelerator().is_some() { 1 << 19 } else { 1 << 14 };
        let dft =
            Dft { is_in_place, scaling, ..Transform::<R>::describe(kind, lengths, inner * outer) };
        let (dft, way) = match inner {
            1 => (dft, Way::Slabs(1)),
            _ if outer == 1 || inner * len >= large_slab => {
                (Dft { batch: inner, is_interleaved: true, ..dft }, Way::Slabs(outer))
            }
            _ => (Dft { is_in_place: true, ..dft }, Way::Transposed([inner, len, outer])),
        };
        Ok(Stage { transform: Transform::new(q, dft)?, way })
    }

    /// Transforms `x` into `y`, or `y` in place, whichever it was made for.
    pub fn run(&self, x: Option<Input<Complex<R>>>, y: Output<Complex<R>>) -> Result<()> {
        let q = self.transform.0.queue();
        match self.way {
            Way::Slabs(1) => self.transform.run_from(x, y),
            Way::Slabs(count) => {
                let shape = [y.len() / count, count, 1];
                let (x, mut y) = (x.map(|x| x.reshaped(shape)), y.reshaped(shape));
                (0..count).try_for_each(|slab| {
                    self.transform
                        .run_from(x.map(|x| x.subcols(slab, 1)), y.reborrow().subcols(slab, 1))
                })
            }
            Way::Transposed(shape) => {
                let mut copy = Buffer::copy_of(q, x.unwrap_or(y.as_input()).reshaped(shape).t())?;
                self.transform.run_from(None, copy.output())?;
                q.copy(copy.input().t(), y.reshaped(shape))
            }
        }
    }
}
