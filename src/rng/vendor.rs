//! The vendors' own generators.

use super::discrete::counts_fit;
use super::{Algorithm, Engine, sealed};
use crate::dispatch::Prepared;
use crate::memory::Buffer;
use crate::{Element, ElementType, Queue, Result};
use mathmux_api::calls::{Rescale, VendorDraw, VendorSkip};
use mathmux_api::random::DistributionSpec;
use mathmux_api::random::vendor::{VendorDistribution, VendorGenerator};
use mathmux_api::{Form, Input, Output, ensure, error};
use mathmux_streams::math::Precision;
use std::fmt::{self, Debug};

/// A generator of MKL's VSL, cuRAND, rocRAND or oneMKL, with that vendor's own numbers.
///
/// It belongs to its queue, and draws [`Bits`](super::Bits), [`Uniform`](super::Uniform) floats,
/// and [`Normal`](super::Normal), [`LogNormal`](super::LogNormal) and [`Poisson`](super::Poisson)
/// values. A fill fails as [`Unsupported`](crate::ErrorKind::Unsupported) for any other
/// distribution, and for a Poisson mean above the vendor's limit: 400,000 in cuRAND, and
/// otherwise counts of 2³¹.
///
/// Uniforms stay inside `[lo, hi)`, and any view can be filled. Fills that are split differently
/// may give different numbers.
///
/// ```no_run
/// use mathmux::{Queue, Vector, rng};
///
/// let q = Queue::open("cuda, rocm, mkl")?;
/// let mut engine = rng::VendorEngine::new(&q, rng::Algorithm::Mrg32k3a, 42)?;
/// let mut x = Vector::<f32>::zeros(&q, 1001)?;
/// rng::fill(&q, &mut engine, &rng::Normal::new(0.0, 1.0)?, &mut x)?;
/// # Ok::<(), mathmux::Error>(())
/// ```
pub struct VendorEngine {
    generator: Prepared,
    algorithm: Algorithm,
}

impl VendorEngine {
    /// The start of a seed's stream.
    ///
    /// # Errors
    /// [`Unsupported`](crate::ErrorKind::Unsupported) if the queue has none of those libraries, or
    /// its library lacks the algorithm.
    pub fn new(q: &Queue, algorithm: Algorithm, seed: u64) -> Result<Self> {
        q.entry_point("VendorEngine::new", || {
            let generator = q.prepare(&VendorGenerator { algorithm, seed })?.ok_or_else(|| {
                error!(
                    Unsupported,
                    "only MKL, cuRAND, rocRAND and oneMKL have generators, and this queue has none of them"
                )
            })?;
            Ok(VendorEngine { generator, algorithm })
        })
    }

    /// Moves on from here, as a fill of this many `u32` of [`Bits`](super::Bits) would.
    ///
    /// cuRAND or rocRAND jumps only while nothing but bits and `f32` uniforms has been drawn, and
    /// never in MT19937. Otherwise the words are drawn and dropped.
    ///
    /// # Errors
    /// [`TooLarge`](crate::ErrorKind::TooLarge) if more than 2⁴⁰ words would have to be drawn.
    pub fn skip(&mut self, words: u64) -> Result<()> {
        let skip = || self.generator.run(VendorSkip { words: Input::from_slice(&[words]) });
        self.generator.queue().entry_point("VendorEngine::skip", skip)
    }

    fn draw<T: Element>(&self, distribution: VendorDistribution, out: Output<T>) -> Result<()> {
        self.generator.run(VendorDraw { distribution, out })
    }

    /// `out` is dense, and in the generator's memory.
    fn write_dense<T: Element>(&self, spec: DistributionSpec, out: Output<T>) -> Result<()> {
        match (spec, T::Part::TYPE) {
            (DistributionSpec::Bits, _) => self.draw::<u32>(VendorDistribution::Bits, out.words()),
            (DistributionSpec::Poisson { mean }, _) => {
                self.write_counts(mean, out.len(), out.words())
            }
            (_, ElementType::F32) => self.write_floats::<f32>(spec, out.words()),
            (_, ElementType::F64) => self.write_floats::<f64>(spec, out.words()),
            _ => Err(unsupported(spec)),
        }
    }

    /// `words` has one or two for each of the `len` counts.
    fn write_counts(&self, mean: f64, len: usize, mut words: Output<u32>) -> Result<()> {
        let fits = counts_fit(DistributionSpec::Poisson { mean }, ElementType::I32);
        ensure!(fits, Unsupported, "the vendors' counts stay under 2^31, and the mean is {mean}");
        let (q, poisson) = (self.generator.queue(), VendorDistribution::Poisson { mean });
        match mean {
            // The vendors refuse it.
            0.0 => q.fill(0, words),
            _ if words.len() == len => self.draw(poisson, words),
            _ => {
                let mut counts = Buffer::new(q, [len, 1, 1])?;
                self.draw(poisson, counts.output())?;
                q.fill(0, words.reborrow())?;
                let low_words = words.reshaped([2, len, 1]).subrows(0, 1).t();
                q.copy(counts.input(), low_words)
            }
        }
    }

    fn write_floats<R: Precision>(&self, spec: DistributionSpec, mut y: Output<R>) -> Result<()> {
        let (q, narrow) = (self.generator.queue(), R::nearest);
        match spec {
            DistributionSpec::Uniform { lo, hi } => {
                let (lo, hi) = (narrow(lo), narrow(hi));
                self.draw(VendorDistribution::Unit, y.reborrow())?;
                q.run(Rescale { scale: hi - lo, shift: lo, limit: hi.below(), y })
            }
            DistributionSpec::Normal { mean: [mean, other], sd } if mean == other => match sd {
                // MKL refuses it.
                0.0 => q.fill(narrow(mean), y),
                _ => self.draw(VendorDistribution::Normal { mean, sd }, y),
            },
            DistributionSpec::LogNormal { mean, sd, displacement, scale } => {
                match sd {
                    0.0 => q.fill(narrow(mean.exp()), y.reborrow())?,
                    _ => self.draw(VendorDistribution::LogNormal { mean, sd }, y.reborrow())?,
                }
                if (displacement, scale) == (0.0, 1.0) {
                    return Ok(());
                }
                q.run(Rescale {
                    scale: narrow(scale),
                    shift: narrow(displacement),
                    limit: R::max_value(),
                    y,
                })
            }
            _ => Err(unsupported(spec)),
        }
    }
}

fn unsupported(spec: DistributionSpec) -> crate::Error {
    error!(Unsupported, "a vendor's engine does not draw {spec:?}; `Philox4x32` does")
}

impl Debug for VendorEngine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "VendorEngine({:?} on {})", self.algorithm, self.generator.queue().device())
    }
}

impl Engine for VendorEngine {}

impl sealed::Engine for VendorEngine {
    fn write<T: Element>(
        &mut self,
        q: &Queue,
        spec: DistributionSpec,
        out: Output<T>,
    ) -> Result<()> {
        ensure!(
            self.generator.queue().id() == q.id(),
            WrongQueue,
            "`engine` belongs to another queue"
        );
        self.generator.with_placed(out, [Form::Dense], |_, out| self.write_dense(spec, out))
    }

    fn advance<T: Element>(&mut self, _: DistributionSpec, _: u64) {}
}
