//! The definition of the random streams, in scalar code.
//!
//! Backends compute the same bits by faster means. Changing any value that this module produces
//! is a breaking change.

mod coefficients;
mod law;
pub mod math;
mod philox;

pub use coefficients::Coefficients;
pub use law::{Law, Sampler, WithSampler};
pub use philox::Philox;

/// A source of 32-bit words, at some position in its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generator {
    /// Philox4x32-10.
    Philox(Philox),
}

impl Generator {
    /// The generator after `words` more words.
    #[must_use]
    pub fn skipped(self, words: u128) -> Generator {
        match self {
            Generator::Philox(philox) => Generator::Philox(philox.skipped(words)),
        }
    }

    /// Draws the next words, one at a time.
    pub fn draw(&mut self, words: &mut [u32]) {
        match self {
            Generator::Philox(philox) => words.fill_with(|| philox.next_word()),
        }
    }
}
