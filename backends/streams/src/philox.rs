//! Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011).

use crate::Word;

/// A key, and a position in its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Philox {
    /// The key.
    pub key: [u32; 2],
    /// The counter of the block that holds the next word.
    pub block: u128,
    /// Which of that block's four words is next.
    pub word: u8,
}

impl Philox {
    /// The number of rounds.
    pub const ROUNDS: usize = 10;
    /// The multipliers of counter words 0 and 2.
    pub const MULTIPLIERS: [u32; 2] = [0xD251_1F53, 0xCD9E_8D57];
    /// What each round adds to the key.
    pub const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];

    /// The start of a seed's stream.
    #[inline(always)]
    pub fn new(seed: u64) -> Philox {
        Philox { key: [seed as u32, (seed >> 32) as u32], block: 0, word: 0 }
    }

    /// The position after `words` more words.
    #[inline]
    #[must_use]
    pub fn skipped(self, words: u128) -> Philox {
        let word = u128::from(self.word) + words % 4;
        Philox {
            key: self.key,
            block: self.block.wrapping_add(words / 4 + word / 4),
            word: (word % 4) as u8,
        }
    }

    /// The key of one round.
    #[inline(always)]
    pub fn round_key([low, high]: [u32; 2], round: u32) -> [u32; 2] {
        let [first, second] = Self::KEY_STEPS;
        [low.wrapping_add(first.wrapping_mul(round)), high.wrapping_add(second.wrapping_mul(round))]
    }

    /// The four words of a block.
    #[inline(always)]
    pub fn block(key: [u32; 2], counter: u128) -> [u32; 4] {
        let mut x = [
            counter as u32,
            (counter >> 32) as u32,
            (counter >> 64) as u32,
            (counter >> 96) as u32,
        ];
        for round in 0..Self::ROUNDS as u32 {
            let key = Self::round_key(key, round);
            let p = u64::from(x[0]) * u64::from(Self::MULTIPLIERS[0]);
            let q = u64::from(x[2]) * u64::from(Self::MULTIPLIERS[1]);
            x = [
                (q >> 32) as u32 ^ x[1] ^ key[0],
                q as u32,
                (p >> 32) as u32 ^ x[3] ^ key[1],
                p as u32,
            ];
        }
        x
    }

    /// Two 64-bit words from one of the streams that a rejection sampler's input is the key of.
    #[inline(always)]
    pub(crate) fn private(key: u64, stream: u32, block: u32) -> [u64; 2] {
        let x = Self::block(Self::new(key).key, u128::from(stream) << 32 | u128::from(block));
        [u64::join(&x[..2]), u64::join(&x[2..])]
    }

    /// Draws one word.
    #[inline]
    pub fn next_word(&mut self) -> u32 {
        let word = Self::block(self.key, self.block)[usize::from(self.word)];
        *self = self.skipped(1);
        word
    }
}
