//! What a random fill tells a backend, and the contract of vendors' generators.
//!
//! These are only values. `mathmux-streams` defines the numbers that they stand for.

mod distribution;
mod sobol;
pub mod vendor;

pub use distribution::{Bound, DistributionSpec};
pub use sobol::SobolPosition;

/// A generator of 32-bit words, at some position in its stream.
#[derive(Clone, Copy, Debug)]
pub enum GeneratorState {
    /// Philox4x32-10.
    Philox {
        /// The key.
        key: [u32; 2],
        /// The counter of the block that holds the next word.
        block: u128,
        /// Which of that block's four words is next.
        word: u8,
    },
    /// MRG32k3a: the last three values of each recurrence, the oldest first.
    Mrg([[u32; 3]; 2]),
}
