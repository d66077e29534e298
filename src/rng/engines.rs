//! The pseudo-random engines.

use super::saved::{Kind, Reader, Writer};
use super::{Distribution, Engine, sealed};
use crate::{Element, Queue, Result};
use mathmux_api::calls::Random;
use mathmux_api::random::DistributionSpec;
use mathmux_api::{Output, ensure};
use mathmux_streams::{Mrg, Philox, words_per_element};
use rand_core::{Infallible, SeedableRng, TryRng, utils};
use std::fmt::{self, Debug};

/// Philox4x32-10, a counter-based engine.
///
/// The key is the low and the high half of the seed. Blocks are counted from zero, and each gives
/// its four words in order.
///
/// It implements rand's traits, and those draw from the same stream as [`fill`](super::fill).
///
/// ```
/// use mathmux::{Queue, rng};
///
/// let (q, normal) = (Queue::new()?, rng::Normal::new(0.0, 1.0)?);
/// let (mut all, mut last) = ([0.0_f64; 100], [0.0_f64; 1]);
/// rng::fill(&q, &mut rng::Philox4x32::new(7), &normal, &mut all)?;
///
/// let mut engine = rng::Philox4x32::new(7);
/// engine.skip_elements::<f64>(&normal, 99);
/// rng::fill(&q, &mut rng::Philox4x32::restore(&engine.save())?, &normal, &mut last)?;
/// assert_eq!(last[0], all[99]);
/// # Ok::<(), mathmux::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Philox4x32 {
    state: Philox,
    /// The block that the position is inside of. Between blocks it is zeros.
    words: [u32; 4],
}

/// MRG32k3a, L'Ecuyer's combination of two recurrences.
///
/// Its words stop 209 short of 2³². [`Bits`](super::Bits) and rand's traits give them as they are,
/// and every other distribution first stretches them over the whole range.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mrg32k3a {
    state: Mrg,
}

impl Philox4x32 {
    /// The start of a seed's stream.
    pub fn new(seed: u64) -> Self {
        Self::at(Philox::new(seed))
    }

    /// The engine whose next block has this key and counter. The counter's low word comes first.
    pub fn from_state(key: [u32; 2], counter: u128) -> Self {
        Self::at(Philox { key, block: counter, word: 0 })
    }

    fn at(state: Philox) -> Self {
        let words = if state.word == 0 { [0; 4] } else { Philox::block(state.key, state.block) };
        Philox4x32 { state, words }
    }

    /// The engine `index · 2⁶⁶` words further on. No run is long enough to get from one such
    /// substream to the next. Take them all from one engine: a substream's own are its siblings.
    #[must_use]
    pub fn substream(&self, index: u64) -> Self {
        let block = self.state.block.wrapping_add(u128::from(index) << 64);
        Self::at(Philox { block, ..self.state })
    }

    /// The position as four numbers, from which the `Philox` of `kernel_source` goes on in your own GPU kernel.
    pub fn kernel_arguments(&self) -> [u64; 4] {
        let Philox { key: [low, high], block, word } = self.state;
        [u64::from(high) << 32 | u64::from(low), block as u64, (block >> 64) as u64, word.into()]
    }

    /// The state as bytes, which every later release restores on any machine.
    pub fn save(&self) -> Vec<u8> {
        let Philox { key: [low, high], block, word } = self.state;
        Writer::new(Kind::Philox4x32).put(low, 4).put(high, 4).put(block, 16).put(word, 1).finish()
    }

    /// The engine that [`save`](Self::save) wrote.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the bytes are anything else.
    pub fn restore(bytes: &[u8]) -> Result<Self> {
        let mut saved = Reader::new(Kind::Philox4x32, bytes, 25)?;
        let key = [saved.take(4) as u32, saved.take(4) as u32];
        let state = Philox { key, block: saved.take(16), word: saved.take(1) as u8 };
        saved.require(state.word < 4).map(|()| Self::at(state))
    }

    #[inline]
    fn next_word(&mut self) -> u32 {
        let state = &mut self.state;
        if state.word == 0 {
            self.words = Philox::block(state.key, state.block);
        }
        let word = self.words[usize::from(state.word % 4)];
        state.word += 1;
        if state.word == 4 {
            (state.block, state.word, self.words) = (state.block.wrapping_add(1), 0, [0; 4]);
        }
        word
    }
}

impl Debug for Philox4x32 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Philox4x32").field("state", &self.state).finish()
    }
}

impl Mrg32k3a {
    /// The start of a seed's stream. The seed is mixed into all six words of the state.
    pub fn new(seed: u64) -> Self {
        Self::at(Mrg::new(seed))
    }

    /// The engine with these last three values of the first recurrence and of the second, each the
    /// oldest first, as in L'Ecuyer's and MKL's code.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless the first three are under
    /// 4294967087, the others are under 4294944443, and neither three are all zero.
    pub fn from_state(words: [u32; 6]) -> Result<Self> {
        let [a, b, c, d, e, f] = words;
        let (state, [first, second]) = (Mrg([[a, b, c], [d, e, f]]), Mrg::MODULI);
        ensure!(
            state.is_valid(),
            InvalidArgument,
            "Mrg32k3a::from_state: `words` are {words:?}; the first three must be under {first}, \
             the others under {second}, and neither three all zero"
        );
        Ok(Self::at(state))
    }

    fn at(state: Mrg) -> Self {
        Mrg32k3a { state }
    }

    /// The engine `index · 2¹²⁷` words further on, which is L'Ecuyer's stream of that number.
    /// Take them all from one engine: a substream's own are its siblings.
    #[must_use]
    pub fn substream(&self, index: u64) -> Self {
        Self::at(self.state.substream(index))
    }

    /// The state as bytes, which every later release restores on any machine.
    pub fn save(&self) -> Vec<u8> {
        let words = self.state.0.as_flattened().iter();
        words.fold(Writer::new(Kind::Mrg32k3a), |saved, &word| saved.put(word, 4)).finish()
    }

    /// The engine that [`save`](Self::save) wrote.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the bytes are anything else.
    pub fn restore(bytes: &[u8]) -> Result<Self> {
        let mut saved = Reader::new(Kind::Mrg32k3a, bytes, 24)?;
        let state = Mrg([(); 2].map(|()| [(); 3].map(|()| saved.take(4) as u32)));
        saved.require(state.is_valid()).map(|()| Self::at(state))
    }

    #[inline]
    fn next_word(&mut self) -> u32 {
        self.state.next_word()
    }
}

macro_rules! engines {
    ($($Engine:ident: $time:literal;)*) => {$(
        impl $Engine {
            #[doc = concat!("Moves past this many 32-bit words, in ", $time, " time.")]
            pub fn skip(&mut self, words: u128) {
                *self = Self::at(self.state.skipped(words));
            }

            /// Moves on as a fill of `count` elements of type `T` would.
            pub fn skip_elements<T: Element>(&mut self, distribution: &impl Distribution<T>, count: u64) {
                sealed::Engine::advance::<T>(self, distribution.spec(), count);
            }
        }

        impl Engine for $Engine {}

        impl sealed::Engine for $Engine {
            fn write<T: Element>(&mut self, q: &Queue, spec: DistributionSpec, out: Output<T>) -> Result<()> {
                q.run_or_leave_to_host(Random { generator: self.state.into(), spec, out })
            }

            fn advance<T: Element>(&mut self, spec: DistributionSpec, elements: u64) {
                self.skip(u128::from(elements) * words_per_element(spec, T::TYPE) as u128);
            }
        }

        impl TryRng for $Engine {
            type Error = Infallible;

            #[inline]
            fn try_next_u32(&mut self) -> Result<u32, Infallible> {
                Ok(self.next_word())
            }

            #[inline]
            fn try_next_u64(&mut self) -> Result<u64, Infallible> {
                utils::next_u64_via_u32(self)
            }

            fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
                utils::fill_bytes_via_next_word(bytes, || self.try_next_u32())
            }
        }

        /// A seed's bytes are those of `new`'s argument, the lowest first.
        impl SeedableRng for $Engine {
            type Seed = [u8; 8];

            fn from_seed(seed: [u8; 8]) -> Self {
                Self::new(u64::from_le_bytes(seed))
            }

            fn seed_from_u64(seed: u64) -> Self {
                Self::new(seed)
            }
        }
    )*};
}

engines! {
    Philox4x32: "constant";
    Mrg32k3a: "logarithmic";
}
