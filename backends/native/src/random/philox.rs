//! Philox blocks side by side in vector registers.

use crate::arch::{Arch, Level};
use mathmux_streams::Philox;

/// Draws the next words.
pub(super) fn draw(arch: Arch, state: &mut Philox, words: &mut [u32]) {
    let unaligned = (4 - usize::from(state.word)) % 4;
    let (head, rest) = words.split_at_mut(unaligned.min(words.len()));
    head.fill_with(|| state.next_word());

    let (blocks, tail) = rest.as_chunks_mut::<4>();
    // The vector code counts in the lowest counter word only.
    let carries = (state.block as u32).checked_add(blocks.len() as u32).is_none();
    let done = match arch.level() {
        _ if carries => 0,
        #[cfg(target_arch = "x86_64")]
        // SAFETY: an `Arch` proves that the CPU has these instructions.
        Level::Avx2 => unsafe { x86::avx2(state, blocks) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: likewise.
        Level::Avx512 => unsafe { x86::avx512(state, blocks) },
        Level::Baseline => 0,
    };
    for (i, block) in blocks.iter_mut().enumerate().skip(done) {
        *block = Philox::block(state.key, state.block.wrapping_add(i as u128));
    }
    state.block = state.block.wrapping_add(blocks.len() as u128);
    tail.fill_with(|| state.next_word());
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::Philox;
    use bytemuck::cast;
    use std::arch::x86_64::*;

    /// The rounds are written out, so that what all blocks share in the first ones is computed once.
    macro_rules! each_round {
        ($key:ident in $keys:ident => $body:expr) => {
            each_round!($key in $keys => $body; 0 1 2 3 4 5 6 7 8 9)
        };
        ($key:ident in $keys:ident => $body:expr; $($round:literal)*) => {
            $({
                let $key = &$keys[$round];
                $body
            })*
        };
    }

    fn round_keys(state: &Philox) -> [[i32; 2]; Philox::ROUNDS] {
        std::array::from_fn(|round| cast(Philox::round_key(state.key, round as u32)))
    }

    /// Fills as many leading blocks as suit it, and says how many.
    ///
    /// A register holds one counter word of eight blocks. Gathering the high halves of their
    /// products exchanges lanes 1 and 2 of each four, so the order alternates from round to round.
    /// The low halves keep their order and are used a round later, when it is right again.
    #[target_feature(enable = "avx2")]
    pub(super) fn avx2(state: &Philox, blocks: &mut [[u32; 4]]) -> usize {
        const SETS: usize = 2;
        let splat = |word: i32| _mm256_set1_epi32(word);
        let [m0, m1] = Philox::MULTIPLIERS.map(|factor| splat(factor as i32));
        let keys = round_keys(state).map(|key| key.map(splat));
        let counter = cast::<u128, [i32; 4]>(state.block).map(splat);
        // The lanes count in the order that the final unpacking undoes.
        let mut lowest = _mm256_add_epi32(counter[0], cast([0, 2, 4, 6, 1, 3, 5, 7]));
        let (groups, _) = blocks.as_chunks_mut::<{ 8 * SETS }>();
        for group in groups.iter_mut() {
            let mut sets = [counter; SETS];
            for set in &mut sets {
                (set[0], lowest) = (lowest, _mm256_add_epi32(lowest, splat(8)));
            }
            each_round!(key in keys => for x in &mut sets {
                *x = [
                    _mm256_xor_si256(high_halves(x[2], m1), _mm256_xor_si256(x[1], key[0])),
                    _mm256_mullo_epi32(x[2], m1),
                    _mm256_xor_si256(high_halves(x[0], m0), _mm256_xor_si256(x[3], key[1])),
                    _mm256_mullo_epi32(x[0], m0),
                ];
            });
            for (&[a, b, c, d], out) in sets.iter().zip(group.as_chunks_mut::<8>().0) {
                const EXCHANGED: i32 = 0b11_01_10_00;
                let (b, d) =
                    (_mm256_shuffle_epi32::<EXCHANGED>(b), _mm256_shuffle_epi32::<EXCHANGED>(d));
                let (e, f) = (_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d));
                let (g, h) = (_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d));
                *out = cast([
                    _mm256_unpacklo_epi64(e, f),
                    _mm256_unpackhi_epi64(e, f),
                    _mm256_unpacklo_epi64(g, h),
                    _mm256_unpackhi_epi64(g, h),
                ]);
            }
        }
        groups.len() * 8 * SETS
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn high_halves(x: __m256i, factor: __m256i) -> __m256i {
        let (even, odd) =
            (_mm256_mul_epu32(x, factor), _mm256_mul_epu32(_mm256_srli_epi64::<32>(x), factor));
        cast(_mm256_shuffle_ps::<0b11_01_11_01>(cast(even), cast(odd)))
    }

    /// As [`avx2`]. Here each word is the low half of a 64-bit lane, which saves multiplications.
    #[target_feature(enable = "avx512f")]
    pub(super) fn avx512(state: &Philox, blocks: &mut [[u32; 4]]) -> usize {
        const SETS: usize = 4;
        const HIGH_HALF: i32 = 0b1111_0101;
        let splat = |word: i32| _mm512_set1_epi32(word);
        let [m0, m1] = Philox::MULTIPLIERS.map(|factor| splat(factor as i32));
        let keys = round_keys(state).map(|key| key.map(splat));
        let counter = cast::<u128, [i32; 4]>(state.block).map(splat);
        let mut lowest = _mm512_add_epi32(counter[0], cast([0_u64, 4, 1, 5, 2, 6, 3, 7]));
        let (groups, _) = blocks.as_chunks_mut::<{ 8 * SETS }>();
        for group in groups.iter_mut() {
            let mut sets = [counter; SETS];
            for set in &mut sets {
                (set[0], lowest) = (lowest, _mm512_add_epi32(lowest, splat(8)));
            }
            each_round!(key in keys => for x in &mut sets {
                let (p, q) = (_mm512_mul_epu32(x[0], m0), _mm512_mul_epu32(x[2], m1));
                *x = [
                    _mm512_xor_si512(_mm512_shuffle_epi32::<HIGH_HALF>(q), _mm512_xor_si512(x[1], key[0])),
                    q,
                    _mm512_xor_si512(_mm512_shuffle_epi32::<HIGH_HALF>(p), _mm512_xor_si512(x[3], key[1])),
                    p,
                ];
            });
            for (x, out) in sets.iter().zip(group.as_chunks_mut::<8>().0) {
                let front = _mm512_mask_blend_epi32(0xAAAA, x[0], _mm512_slli_epi64::<32>(x[1]));
                let back = _mm512_mask_blend_epi32(0xAAAA, x[2], _mm512_slli_epi64::<32>(x[3]));
                *out =
                    cast([_mm512_unpacklo_epi64(front, back), _mm512_unpackhi_epi64(front, back)]);
            }
        }
        groups.len() * 8 * SETS
    }
}
