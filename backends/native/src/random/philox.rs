//! Philox blocks side by side in vector registers.
//!
//! A register holds one counter word of several blocks, each in the low half of a 64-bit lane,
//! because that is where x86 multiplies 32 by 32 bits into 64.

use mathmux_api::random::Philox;
use pulp::Arch;

/// Draws the next words.
pub(super) fn draw(arch: Arch, state: &mut Philox, words: &mut [u32]) {
    let unaligned = (4 - usize::from(state.word)) % 4;
    let (head, rest) = words.split_at_mut(unaligned.min(words.len()));
    head.fill_with(|| state.next_word());

    let (blocks, tail) = rest.as_chunks_mut::<4>();
    // The vector code counts in the lowest counter word only.
    let carries = (state.block as u32).checked_add(blocks.len() as u32).is_none();
    let done = match arch {
        _ if carries => 0,
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the variant proves that the CPU has these instructions.
        Arch::V3(_) => unsafe { x86::avx2(state, blocks) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: likewise.
        Arch::V4(_) => unsafe { x86::avx512(state, blocks) },
        _ => 0,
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
    use pulp::bytemuck::cast;
    use std::arch::x86_64::*;

    /// Defines a function that fills as many leading blocks as suit it, and says how many.
    macro_rules! blocks {
        (
            $name:ident, $feature:literal, $lanes:literal x $ways:literal, $order:expr, $splat:ident,
            $add:ident, $multiply:ident, $xor:ident, $shuffle:ident, $shift:ident, $blend:expr,
            $low:ident, $high:ident
        ) => {
            #[target_feature(enable = $feature)]
            pub(super) fn $name(state: &Philox, blocks: &mut [[u32; 4]]) -> usize {
                let splat = |word: u32| $splat(i64::from(word));
                let multipliers = [splat(Philox::MULTIPLIERS[0]), splat(Philox::MULTIPLIERS[1])];
                let mut keys = [[splat(0); 2]; Philox::ROUNDS];
                for (round, key) in keys.iter_mut().enumerate() {
                    for half in 0..2 {
                        let steps = Philox::KEY_STEPS[half].wrapping_mul(round as u32);
                        key[half] = splat(state.key[half].wrapping_add(steps));
                    }
                }
                let counter = |word: u32| splat((state.block >> (32 * word)) as u32);
                // The lanes count in the order that the final unpacking undoes.
                let mut lowest = $add(counter(0), cast::<[u64; $lanes], _>($order));
                let (groups, _) = blocks.as_chunks_mut::<{ $lanes * $ways }>();
                for group in groups.iter_mut() {
                    // Several independent sets hide the multiplier's latency.
                    let mut sets = [[lowest, counter(1), counter(2), counter(3)]; $ways];
                    for set in &mut sets {
                        set[0] = lowest;
                        lowest = $add(lowest, splat($lanes));
                    }
                    for key in &keys {
                        for x in &mut sets {
                            let p = $multiply(x[0], multipliers[0]);
                            let q = $multiply(x[2], multipliers[1]);
                            *x = [
                                $xor($shuffle::<0b1111_0101>(q), $xor(x[1], key[0])),
                                q,
                                $xor($shuffle::<0b1111_0101>(p), $xor(x[3], key[1])),
                                p,
                            ];
                        }
                    }
                    for (x, out) in sets.iter().zip(group.as_chunks_mut::<$lanes>().0) {
                        let front = $blend(x[0], $shift::<32>(x[1]));
                        let back = $blend(x[2], $shift::<32>(x[3]));
                        *out = cast([$low(front, back), $high(front, back)]);
                    }
                }
                groups.len() * $lanes * $ways
            }
        };
    }

    blocks!(
        avx2, "avx2", 4 x 2, [0, 2, 1, 3], _mm256_set1_epi64x,
        _mm256_add_epi64, _mm256_mul_epu32, _mm256_xor_si256, _mm256_shuffle_epi32,
        _mm256_slli_epi64, _mm256_blend_epi32::<0b1010_1010>,
        _mm256_unpacklo_epi64, _mm256_unpackhi_epi64
    );
    blocks!(
        avx512, "avx512f", 8 x 4, [0, 4, 1, 5, 2, 6, 3, 7], _mm512_set1_epi64,
        _mm512_add_epi64, _mm512_mul_epu32, _mm512_xor_si512, _mm512_shuffle_epi32,
        _mm512_slli_epi64, (|even, odd| _mm512_mask_blend_epi32(0xAAAA, even, odd)),
        _mm512_unpacklo_epi64, _mm512_unpackhi_epi64
    );
}
