//! Random numbers that are the same, bit for bit, on every CPU and GPU.
//!
//! An engine is a plain value: a position in a stream of 32-bit words. A distribution turns a
//! fixed number of words into each element. A fill therefore gives the same numbers however it is
//! split, and whichever backend runs it. `docs/random.md` defines each stream.
//!
//! | engine | for |
//! |---|---|
//! | [`Philox4x32`] | most uses: it is the fastest, and skips ahead in constant time |
//! | [`Mrg32k3a`] | work that has to match L'Ecuyer's streams |
//! | [`Sobol`] | quasi-random points |
//! | [`VendorEngine`] | the numbers of MKL, cuRAND or rocRAND, which differ from one another |

mod choices;
mod continuous;
mod discrete;
mod engines;
mod multivariate;
mod saved;
mod sobol;
mod vendor;

use crate::memory::Temporary;
use crate::{BatchMut, Element, Queue, Result};

pub use choices::{Categorical, Multinomial, Permutation};
pub use continuous::{Beta, ComplexNormal, Exponential, Gamma, LogNormal, Normal, Uniform};
pub use continuous::{Cauchy, ChiSquare, Gumbel, Laplace, Rayleigh, StudentT, Weibull};
pub use discrete::{
    Bernoulli, Binomial, Bits, Count, Geometric, Hypergeometric, NegativeBinomial, Poisson,
};
pub use engines::{Mrg32k3a, Philox4x32};
pub use mathmux_api::random::Bound;
pub use mathmux_api::random::vendor::Algorithm;
pub use multivariate::MultivariateNormal;
pub use sobol::Sobol;
pub use vendor::VendorEngine;

/// A source of random numbers for [`fill`].
///
/// The trait is sealed.
pub trait Engine: sealed::Engine {}

/// A distribution of values of type `T`, for [`fill`].
///
/// The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not draw values of type `{T}`",
    note = "a distribution's parameters have the type of its values, so write `2.0` for floats and `2` for integers"
)]
pub trait Distribution<T: Element>: sealed::Distribution<T> {}

mod sealed {
    use crate::{Element, Queue, Result};
    use mathmux_api::random::DistributionSpec;
    use mathmux_api::{Output, RawView};

    pub trait Engine {
        /// Writes the next values of a distribution to `out`, which is not empty.
        fn write<T: Element>(
            &mut self,
            q: &Queue,
            spec: DistributionSpec,
            out: Output<T>,
        ) -> Result<()>;

        /// Moves past what [`write`](Self::write) wrote, unless that has moved the engine.
        fn advance<T: Element>(&mut self, spec: DistributionSpec, elements: u64);
    }

    pub trait Distribution<T: Element> {
        fn spec(&self) -> DistributionSpec;

        /// Sees that `out` suits, before anything is written.
        fn check(&self, _q: &Queue, _out: &RawView) -> Result<()> {
            Ok(())
        }

        /// Turns the values of its spec into the distribution's own.
        fn finish(&self, _q: &Queue, _out: Output<T>) -> Result<()> {
            Ok(())
        }

        /// The function that makes its values from `u64` draws of its spec, if they are not drawn directly.
        fn conversion(&self) -> Option<Conversion<'_, T>> {
            None
        }
    }

    pub type Conversion<'a, T> = Box<dyn Fn(&Queue, Output<u64>, Output<T>) -> Result<()> + 'a>;
}

/// Makes a struct that holds its `spec` a distribution.
macro_rules! distribution {
    ($([$($generics:tt)*] $Distribution:ty => $T:ty $(where [$($bounds:tt)*])?;)*) => {$(
        impl<$($generics)*> super::Distribution<$T> for $Distribution $(where $($bounds)*)? {}

        impl<$($generics)*> super::sealed::Distribution<$T> for $Distribution $(where $($bounds)*)? {
            fn spec(&self) -> DistributionSpec {
                self.spec
            }
        }
    )*};
}
use distribution;

/// Fills a vector, matrix or batch with the engine's next values of a distribution.
///
/// Elements are numbered down the columns of the view, whatever its strides, and a batch goes
/// matrix by matrix. If the call fails, the engine stays where it was, unless it is a vendor's.
///
/// ```
/// use mathmux::{Queue, rng};
///
/// let q = Queue::new()?;
/// let mut words = [0_u32; 2];
/// rng::fill(&q, &mut rng::Philox4x32::new(42), &rng::Bits, &mut words)?;
/// assert_eq!(words, [0x9cea_f053, 0x77f5_493b]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [Those that every routine has](crate#errors), and those that [`Sobol`], [`VendorEngine`],
/// [`Multinomial`] and [`MultivariateNormal`] list.
pub fn fill<'a, T: Element>(
    q: &Queue,
    engine: &mut impl Engine,
    distribution: &impl Distribution<T>,
    out: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let out = out.into().output();
    q.entry_point("fill", || {
        let (mut out, spec) = (q.accept("out", out)?, distribution.spec());
        distribution.check(q, &out)?;
        if out.is_empty() {
            return Ok(());
        }
        match distribution.conversion() {
            None => engine.write(q, spec, out.reborrow().write_only())?,
            Some(convert) => {
                let mut draws = Temporary::new(q, out.on_device, out.shape)?;
                engine.write(q, spec, draws.output().write_only())?;
                convert(q, draws.output(), out.reborrow())?
            }
        }
        distribution.finish(q, out.reborrow())?;
        engine.advance::<T>(spec, out.len() as u64);
        Ok(())
    })
}

/// Philox and the distributions as C++, to put in front of the source of your own CUDA or HIP kernel.
///
/// A function takes the words of one element of a [`fill`], and gives its bits. For that, compile with `--fmad=false`,
/// or for HIP with `-ffp-contract=off`, and without fast math. Parameters are not checked.
///
/// ```cpp
/// extern "C" __global__ void noise(double* x, size_t key, size_t low, size_t high, size_t word) {
///     unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
///     mathmux::Philox engine(key, low, high, word);   // from `Philox4x32::kernel_arguments`
///     engine.skip(2ull * i);                          // an `f64` takes two words
///     x[i] = mathmux::normal(engine, 0.0, 1.0);
/// }
/// ```
///
/// | in `namespace mathmux` | |
/// |---|---|
/// | `Philox` | from a seed, or from [four arguments](Philox4x32::kernel_arguments); `skip`, `substream`, `next_u32`, `next_u64` |
/// | `uniform`, `normal`, `log_normal`, `exponential`, `gamma`, `beta`, `chi_square`, `student_t`, `cauchy`, `laplace`, `gumbel`, `weibull`, `rayleigh` | an engine, and the parameters of `new` as `float` or `double` |
/// | `uniform_integer`, `bernoulli`, `poisson`, `geometric`, `binomial`, `negative_binomial`, `hypergeometric` | an engine, and the parameters of `new` |
///
/// The source includes no header, and leaves no macro defined.
#[cfg(any(feature = "cuda", feature = "rocm"))]
pub fn kernel_source() -> String {
    mathmux_gpu::published_source()
}
