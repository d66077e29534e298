//! Either pseudo-random generator.

use crate::{Mrg, Philox, Word};
use mathmux_api::random::GeneratorState;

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

    /// Draws the input of one value, for a sampler that [is raw](crate::Sampler::IS_RAW) or not.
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

impl From<GeneratorState> for Generator {
    #[inline]
    fn from(state: GeneratorState) -> Generator {
        match state {
            GeneratorState::Philox { key, block, word } => {
                Generator::Philox(Philox { key, block, word })
            }
            GeneratorState::Mrg(values) => Generator::Mrg(Mrg(values)),
        }
    }
}

impl From<Philox> for GeneratorState {
    #[inline]
    fn from(Philox { key, block, word }: Philox) -> GeneratorState {
        GeneratorState::Philox { key, block, word }
    }
}

impl From<Mrg> for GeneratorState {
    #[inline]
    fn from(Mrg(values): Mrg) -> GeneratorState {
        GeneratorState::Mrg(values)
    }
}
