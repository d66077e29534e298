//! What turns random bits into one value.

use mathmux_api::Element;

/// The input of one value: one word, or two with the low half first.
pub trait Word: Element + std::ops::Not<Output = Self> {
    /// The 32-bit words that it takes.
    const WORDS: usize = size_of::<Self>() / 4;

    /// The input that starts `words`.
    fn join(words: &[u32]) -> Self;

    /// The leading bits of a 64-bit fraction.
    fn leading(fraction: u64) -> Self;
}

impl Word for u32 {
    #[inline(always)]
    fn join(words: &[u32]) -> u32 {
        words[0]
    }

    #[inline(always)]
    fn leading(fraction: u64) -> u32 {
        (fraction >> 32) as u32
    }
}

impl Word for u64 {
    #[inline(always)]
    fn join(words: &[u32]) -> u64 {
        // SAFETY: these are eight bytes of integers. Compilers vectorize shifts much worse.
        let both = unsafe { words[..2].as_ptr().cast::<u64>().read_unaligned() };
        if cfg!(target_endian = "big") { both.rotate_left(32) } else { both }
    }

    #[inline(always)]
    fn leading(fraction: u64) -> u64 {
        fraction
    }
}

/// A [distribution](mathmux_api::random::DistributionSpec) for one type of value. A complex element is two values, and a signed
/// integer is made as the unsigned one with its bits.
///
/// # Safety
/// The type is `repr(C)` and has no padding: a GPU's kernel gets its bytes.
pub unsafe trait Sampler: Copy + Send + Sync {
    /// Its input.
    type Word: Word;
    /// Its output.
    type Value: Element;

    /// Whether it takes the generator's words as they are, even if they do not fill their range.
    const IS_RAW: bool = false;
    /// Whether [`usual_value`](Self::usual_value) can give NaN.
    const HAS_RARE_WORDS: bool = false;
    /// Whether its values are those of the distribution's `f64` sampler, rounded to `f32`.
    const IS_ROUNDED: bool = false;

    /// The value at this index of a fill.
    fn value(&self, word: Self::Word, index: usize) -> Self::Value;

    /// The first half of a long [`usual_value`](Self::usual_value). A processor overlaps the
    /// turns of two short loops, where it would wait for each step of a long one.
    #[inline(always)]
    fn begin(&self, _word: Self::Word) -> Option<Self::Value> {
        None
    }

    /// [`value`](Self::value) without branches, or NaN where that takes a branch. `begun` is what
    /// [`begin`](Self::begin) gave, if anything.
    #[inline(always)]
    fn usual_value(&self, word: Self::Word, _begun: Self::Value, index: usize) -> Self::Value {
        self.value(word, index)
    }
}
