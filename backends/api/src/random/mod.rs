//! The definition of the random streams, in scalar code, and the contract of vendors' generators.
//!
//! Backends compute the same bits by faster means. Changing any value that this module produces
//! is a breaking change.

mod coefficients;
mod continuous;
mod discrete;
mod gamma;
mod law;
pub mod math;
mod mrg;
mod philox;
mod sampler;
mod sobol;
pub mod vendor;

pub use coefficients::Coefficients;
pub use law::{Bound, Law, WithSampler};
pub use mrg::{Jump, Mrg};
pub use philox::Philox;
pub use sampler::{Sampler, Word};
pub use sobol::SobolPosition;

/// A source of 32-bit words, at some position in its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generator {
    /// Philox4x32-10.
    Philox(Philox),
    /// MRG32k3a.
    Mrg(Mrg),
}

impl Generator {
    /// The generator after `words` more words.
    #[must_use]
    pub fn skipped(self, words: u128) -> Generator {
        match self {
            Generator::Philox(philox) => Generator::Philox(philox.skipped(words)),
            Generator::Mrg(mrg) => Generator::Mrg(mrg.skipped(words)),
        }
    }

    /// Draws the input of one value, for a sampler that [is raw](Sampler::IS_RAW) or not.
    pub fn draw<W: Word>(&mut self, is_raw: bool) -> W {
        let mut words = [0; 2];
        let words = &mut words[..W::WORDS];
        match self {
            Generator::Philox(philox) => words.fill_with(|| philox.next_word()),
            Generator::Mrg(mrg) => {
                words.fill_with(|| mrg.next_word());
                if !is_raw {
                    Mrg::spread(words);
                }
            }
        }
        Word::join(words)
    }
}
