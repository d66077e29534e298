//! The vendors' own generators.

use super::discrete::counts_fit;
use super::{Algorithm, Engine, sealed};
use crate::memory::{Buffer, set_all};
use crate::{Element, ElementType, Queue, Result};
use mathmux_api::calls::{Rescale, VendorDraw, VendorSkip};
use mathmux_api::random::DistributionSpec;
use mathmux_api::random::vendor::{VendorDistribution, VendorGenerator};
use mathmux_api::{Access, Call, Operand, Provider, View, ensure, error};
use mathmux_streams::math::Precision;
use std::fmt::{self, Debug};

/// A generator of MKL's VSL, cuRAND or rocRAND, with that vendor's own numbers.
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
    generator: Generator,
    algorithm: Algorithm,
    queue: Queue,
}

impl VendorEngine {
    /// The start of a seed's stream.
    ///
    /// # Errors
    /// [`Unsupported`](crate::ErrorKind::Unsupported) if the queue has none of those libraries, or
    /// its library lacks the algorithm.
    pub fn new(q: &Queue, algorithm: Algorithm, seed: u64) -> Result<Self> {
        q.entry_point("VendorEngine::new", || {
            let generator = q.0.providers.prepare(&VendorGenerator { algorithm, seed }).ok_or_else(|| {
                error!(
                    Unsupported,
                    "only MKL, cuRAND and rocRAND have generators, and this queue has none of them"
                )
            })?;
            Ok(VendorEngine {
                generator: Generator(generator?),
                algorithm,
                queue: q.clone(),
            })
        })
    }

    /// Moves on from here, as a fill of this many `u32` of [`Bits`](super::Bits) would.
    ///
    /// A GPU's library jumps only while nothing but bits and `f32` uniforms has been drawn, and
    /// never in MT19937. Otherwise the words are drawn and dropped.
    ///
    /// # Errors
    /// [`TooLarge`](crate::ErrorKind::TooLarge) if more than 2⁴⁰ words would have to be drawn.
    pub fn skip(&mut self, words: u64) -> Result<()> {
        self.queue.entry_point("VendorEngine::skip", || self.generator.skip(words))
    }

    /// # Safety
    /// `out` is dense, writable and not empty, and in the queue's own memory.
    unsafe fn write_dense(&mut self, spec: DistributionSpec, out: View) -> Result<()> {
        let ty = match out.ty {
            ElementType::F32 | ElementType::C32 => ElementType::F32,
            ElementType::F64 | ElementType::C64 => ElementType::F64,
            _ => ElementType::U32,
        };
        let values = View::dense(
            out.origin,
            ty,
            [out.len() * out.ty.size() / ty.size(), 1, 1],
            out.on_device,
        );
        // SAFETY: these are the caller's bytes.
        unsafe {
            match (spec, ty) {
                (DistributionSpec::Bits, _) => {
                    self.generator.fill::<u32>(VendorDistribution::Bits, values)
                }
                (DistributionSpec::Poisson { mean }, _) => {
                    self.write_counts(mean, out.len(), Operand::new(values))
                }
                (_, ElementType::F32) => self.write_floats::<f32>(spec, Operand::new(values)),
                (_, ElementType::F64) => self.write_floats::<f64>(spec, Operand::new(values)),
                _ => Err(unsupported(spec)),
            }
        }
    }

    /// # Safety
    /// As for [`write_dense`](Self::write_dense). `words` has one or two for each count.
    unsafe fn write_counts(&mut self, mean: f64, len: usize, words: Operand<u32>) -> Result<()> {
        let fits = counts_fit(DistributionSpec::Poisson { mean }, ElementType::I32);
        ensure!(fits, Unsupported, "the vendors' counts stay under 2^31, and the mean is {mean}");
        let q = &self.queue;
        // SAFETY: the caller vouches for the words, and the buffer is new.
        unsafe {
            match mean {
                // The vendors refuse it.
                0.0 => set_all(q, 0, words),
                _ if words.len() == len => {
                    self.generator.fill::<u32>(VendorDistribution::Poisson { mean }, *words)
                }
                _ => {
                    let counts = Buffer::new(q.accelerator(), words.ty, [len, 1, 1])?;
                    self.generator
                        .fill::<u32>(VendorDistribution::Poisson { mean }, counts.view)?;
                    set_all(q, 0, words)?;
                    q.transfer(
                        counts.view,
                        View { shape: [len, 1, 1], strides: [2, 0, 0], ..*words },
                    )
                }
            }
        }
    }

    /// # Safety
    /// As for [`write_dense`](Self::write_dense).
    unsafe fn write_floats<R: Precision>(
        &mut self,
        spec: DistributionSpec,
        y: Operand<R>,
    ) -> Result<()> {
        let (q, narrow) = (&self.queue, R::nearest);
        // SAFETY: passed on from the caller.
        unsafe {
            match spec {
                DistributionSpec::Uniform { lo, hi } => {
                    let (lo, hi) = (narrow(lo), narrow(hi));
                    self.generator.fill::<R>(VendorDistribution::Unit, *y)?;
                    q.run(Rescale { scale: hi - lo, shift: lo, limit: hi.below(), y })
                }
                DistributionSpec::Normal { mean: [mean, other], sd } if mean == other => match sd {
                    // MKL refuses it.
                    0.0 => set_all(q, narrow(mean), y),
                    _ => self.generator.fill::<R>(VendorDistribution::Normal { mean, sd }, *y),
                },
                DistributionSpec::LogNormal { mean, sd, displacement, scale } => {
                    match sd {
                        0.0 => set_all(q, narrow(mean.exp()), y)?,
                        _ => self
                            .generator
                            .fill::<R>(VendorDistribution::LogNormal { mean, sd }, *y)?,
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
}

/// The prepared object.
struct Generator(Provider);

impl Generator {
    /// # Safety
    /// `out` is a dense, writable vector of `T` in the queue's own memory, and not empty.
    unsafe fn fill<T: Element>(&self, distribution: VendorDistribution, out: View) -> Result<()> {
        // SAFETY: that makes the call valid.
        unsafe { self.run(VendorDraw::<T> { distribution, out: Operand::new(out) }) }
    }

    fn skip(&self, words: u64) -> Result<()> {
        // SAFETY: the count is one element in host memory.
        unsafe { self.run(VendorSkip { words: Operand::reading(&[words]) }) }
    }

    /// # Safety
    /// The call is valid, and needs no staging.
    unsafe fn run<C: Call>(&self, call: C) -> Result<()> {
        let bound = self.0.find(C::KEY, call.size()).expect("a generator draws and skips");
        // SAFETY: the entry was found for this call.
        unsafe { bound.run(&call, call.size()) }
    }
}

fn unsupported(spec: DistributionSpec) -> crate::Error {
    error!(Unsupported, "a vendor's engine does not draw {spec:?}; `Philox4x32` does")
}

impl Debug for VendorEngine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "VendorEngine({:?} on {})", self.algorithm, self.queue.device())
    }
}

impl Engine for VendorEngine {}

impl sealed::Engine for VendorEngine {
    unsafe fn write<T: Element>(
        &mut self,
        q: &Queue,
        spec: DistributionSpec,
        out: Operand<T>,
    ) -> Result<()> {
        ensure!(self.queue.0.id == q.0.id, WrongQueue, "`engine` belongs to another queue");
        // SAFETY: the caller vouches for `out`, and the buffer is new.
        unsafe {
            if out.is_dense() && out.on_device == q.accelerator().is_some() {
                return self.write_dense(spec, View { access: Access::ReadWrite, ..*out });
            }
            let dense = Buffer::new(q.accelerator(), T::TYPE, out.shape)?;
            self.write_dense(spec, dense.view)?;
            q.transfer(dense.view, *out)
        }
    }

    fn advance<T: Element>(&mut self, _: DistributionSpec, _: u64) {}
}
