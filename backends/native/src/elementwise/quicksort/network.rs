//! Batcher's bitonic network, for keys that fit the vector registers.
//!
//! Each vector is a row of a table. The order runs down one lane and then the next, so that most steps compare whole rows.

use super::{Lane, is_greater};
use bytemuck::{cast_slice, cast_slice_mut};
use std::arch::x86_64::*;

/// The most rows.
pub const HEIGHT: usize = 16;

#[target_feature(enable = "avx2,popcnt")]
pub fn sort<K: Lane>(keys: &mut [K]) {
    match keys.len().div_ceil(K::LANES) {
        ..=4 => sort_table::<K, 4>(keys),
        5..=8 => sort_table::<K, 8>(keys),
        _ => sort_table::<K, HEIGHT>(keys),
    }
}

#[target_feature(enable = "avx2,popcnt")]
fn sort_table<K: Lane, const N: usize>(keys: &mut [K]) {
    let mut rows = [_mm256_setzero_si256(); N];
    let table: &mut [K] = cast_slice_mut(&mut rows);
    table.fill(K::MAX);
    table[..keys.len()].copy_from_slice(keys);

    // Two sorted runs merge by a step that mirrors one onto the other, and then by steps of half the distance each.
    macro_rules! steps {
        ($($mask:literal)*) => {{ $(order_rows::<K, N, $mask>(&mut rows);)* }};
    }
    steps!(1 3 1);
    if N > 4 {
        steps!(7 2 1);
    }
    if N > 8 {
        steps!(15 4 2 1);
    }
    for level in 0..K::LANES.ilog2() {
        for i in 0..N / 2 {
            (rows[i], rows[N - 1 - i]) =
                ordered_across::<K>((2 << level) - 1, rows[i], rows[N - 1 - i]);
        }
        for bit in (0..level).rev() {
            rows.iter_mut().for_each(|row| *row = ordered_across::<K>(1 << bit, *row, *row).0);
        }
        steps!(8 4 2 1);
    }

    let (table, mut lanes): (&[K], _) = (cast_slice(&rows), [[K::MAX; N]; 8]);
    for (l, lane) in lanes[..K::LANES].iter_mut().enumerate() {
        *lane = std::array::from_fn(|i| table[i * K::LANES + l]);
    }
    keys.copy_from_slice(&lanes.as_flattened()[..keys.len()]);
}

/// Orders each row `i` with row `i ^ MASK`, if there is one.
#[inline]
#[target_feature(enable = "avx2,popcnt")]
fn order_rows<K: Lane, const N: usize, const MASK: usize>(rows: &mut [__m256i; N]) {
    for i in 0..N {
        if i < i ^ MASK && MASK < N {
            (rows[i], rows[i ^ MASK]) = ordered::<K>(rows[i], rows[i ^ MASK]);
        }
    }
}

/// The lesser and the greater key in each lane.
#[inline]
#[target_feature(enable = "avx2,popcnt")]
fn ordered<K: Lane>(a: __m256i, b: __m256i) -> (__m256i, __m256i) {
    if K::WORDS == 1 {
        return (_mm256_min_epi32(a, b), _mm256_max_epi32(a, b));
    }
    let change = _mm256_and_si256(is_greater::<K>(a, b), _mm256_xor_si256(a, b));
    (_mm256_xor_si256(a, change), _mm256_xor_si256(b, change))
}

/// Orders each lane `l` of `a` with lane `l ^ mask` of `b`. The lower lane gets the lesser key.
#[inline]
#[target_feature(enable = "avx2,popcnt")]
fn ordered_across<K: Lane>(mask: usize, a: __m256i, b: __m256i) -> (__m256i, __m256i) {
    let words = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    let partners = _mm256_xor_si256(words, _mm256_set1_epi32((mask * K::WORDS) as i32));
    let is_higher = _mm256_cmpgt_epi32(words, partners);
    let (low, high) = ordered::<K>(a, _mm256_permutevar8x32_epi32(b, partners));
    let for_b = _mm256_blendv_epi8(high, low, is_higher);
    (_mm256_blendv_epi8(low, high, is_higher), _mm256_permutevar8x32_epi32(for_b, partners))
}
