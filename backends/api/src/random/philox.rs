//! Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011).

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

    /// The four words of a block.
    #[inline(always)]
    pub fn block(mut key: [u32; 2], counter: u128) -> [u32; 4] {
        let mut x = [0, 32, 64, 96].map(|shift| (counter >> shift) as u32);
        for _ in 0..Self::ROUNDS {
            let p = u64::from(x[0]) * u64::from(Self::MULTIPLIERS[0]);
            let q = u64::from(x[2]) * u64::from(Self::MULTIPLIERS[1]);
            x = [
                (q >> 32) as u32 ^ x[1] ^ key[0],
                q as u32,
                (p >> 32) as u32 ^ x[3] ^ key[1],
                p as u32,
            ];
            key = [0, 1].map(|i| key[i].wrapping_add(Self::KEY_STEPS[i]));
        }
        x
    }

    /// Draws one word.
    #[inline]
    pub fn next_word(&mut self) -> u32 {
        let word = Self::block(self.key, self.block)[usize::from(self.word)];
        *self = self.skipped(1);
        word
    }
}
