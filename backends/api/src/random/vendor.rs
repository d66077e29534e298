//! The vendors' own generators.

use crate::{Descriptor, ElementType, Error, error};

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
    /// XORWOW, which MKL and oneMKL lack.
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

impl VendorDistribution {
    /// Whether it has values of this type.
    pub fn draws(self, ty: ElementType) -> bool {
        match self {
            VendorDistribution::Bits | VendorDistribution::Poisson { .. } => ty == ElementType::U32,
            _ => matches!(ty, ElementType::F32 | ElementType::F64),
        }
    }

    /// The error for a draw into a type that the distribution has no values of.
    pub fn wrong_type(self, ty: ElementType) -> Error {
        error!(Unsupported, "{self:?} has no values of {ty}")
    }
}

/// Describes one of a vendor's generators, at the start of a seed's stream.
///
/// The prepared object runs [`VendorDraw`](crate::calls::raw::VendorDraw) and
/// [`VendorSkip`](crate::calls::raw::VendorSkip).
#[derive(Clone, Copy, Debug)]
pub struct VendorGenerator {
    /// Its algorithm. Preparing one that the library lacks fails as `Unsupported`.
    pub algorithm: Algorithm,
    /// Its seed.
    pub seed: u64,
}

impl Descriptor for VendorGenerator {}
