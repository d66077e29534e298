//! The vendors' own generators.

use crate::{Result, View};

/// An algorithm of a vendor's generators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Algorithm {
    /// Philox4x32-10.
    Philox4x32,
    /// MRG32k3a.
    Mrg32k3a,
    /// The Mersenne Twister MT19937, which early releases of rocRAND 2 lack.
    Mt19937,
    /// XORWOW, which MKL lacks.
    Xorwow,
}

/// What every vendor can draw. Parameters are valid, and `sd` and Poisson's `mean` are positive.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum VendorDistribution {
    /// Into `u32`.
    Bits,
    /// On [0, 1]. Either end may come up.
    Unit,
    Normal {
        mean: f64,
        sd: f64,
    },
    LogNormal {
        mean: f64,
        sd: f64,
    },
    /// Into `u32`, with counts under 2³¹.
    Poisson {
        mean: f64,
    },
}

/// A vendor's library of generators, on one queue.
pub trait Generators: Send + Sync {
    /// A generator at the start of a seed's stream.
    fn create(&self, algorithm: Algorithm, seed: u64) -> Result<Box<dyn VendorGenerator>>;
}

/// One of a vendor's generators.
pub trait VendorGenerator: Send + Sync {
    /// Draws the next values.
    ///
    /// # Safety
    /// `out` is a dense, writable vector in the backend's memory, of `u32`, `f32` or `f64` as suits
    /// the distribution, and not empty.
    unsafe fn fill(&mut self, spec: VendorDistribution, out: View) -> Result<()>;

    /// Moves on as if this many words of [`VendorDistribution::Bits`] had been drawn.
    fn skip(&mut self, words: u64) -> Result<()>;
}
