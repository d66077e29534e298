//! Quicksort of 32-bit and 64-bit integers in AVX2's vectors, which the compiler does not find by itself.

mod network;

use crate::arch::{Arch, Level};
use bytemuck::Pod;
use std::arch::x86_64::*;

/// `i32` or `i64`, of which a vector holds 8 or 4.
pub(super) trait Lane: Pod + Ord + Into<i64> {
    const MAX: Self;
    /// The 32-bit words of one.
    const WORDS: usize = size_of::<Self>() / 4;
    const LANES: usize = 8 / Self::WORDS;
    /// For each set of marked lanes, the order of words that puts those first.
    const MARKED_FIRST: &[[u8; 8]; 256] = &marked_first(Self::WORDS);
}

impl Lane for i32 {
    const MAX: i32 = i32::MAX;
}

impl Lane for i64 {
    const MAX: i64 = i64::MAX;
}

/// The table of [`Lane::MARKED_FIRST`], for lanes of so many words.
const fn marked_first(words: usize) -> [[u8; 8]; 256] {
    let (mut table, mut marks) = ([[0; 8]; 256], 0);
    while marks < 256 {
        let (mut word, mut front, mut back) = (0, 0, 8);
        while word < 8 {
            if marks >> (word / words) & 1 == 1 {
                table[marks][front] = word as u8;
                front += 1;
            } else {
                // This fills from the back, and keeps the order of words within a lane.
                back -= 1;
                table[marks][back ^ (words - 1)] = word as u8;
            }
            word += 1;
        }
        marks += 1;
    }
    table
}

pub(super) fn sort<K: Lane>(keys: &mut [K]) {
    match Arch::widest().level() {
        // SAFETY: both levels have the features.
        Level::Avx2 | Level::Avx512 if keys.len() > 6 => unsafe {
            sort_within(keys, 2 * keys.len().ilog2())
        },
        _ => keys.sort_unstable(),
    }
}

/// After so many `levels`, the pivots have been poor, and the standard library's sort keeps the time within `n·log n`.
#[target_feature(enable = "avx2,popcnt")]
fn sort_within<K: Lane>(mut keys: &mut [K], mut levels: u32) {
    while keys.len() > network::HEIGHT * K::LANES {
        if levels == 0 {
            return keys.sort_unstable();
        }
        levels -= 1;
        let pivot = pivot(keys).into();
        let below = partition(keys, pivot);
        if below > 0 {
            let (front, back) = keys.split_at_mut(below);
            sort_within(front, levels);
            keys = back;
        } else if pivot == K::MAX.into() {
            return;
        } else {
            // The pivot is the least, and its copies are done once they are in front.
            let equal = partition(keys, pivot + 1);
            keys = &mut keys[equal..];
        }
    }
    network::sort(keys)
}

/// The median of the medians of three samples of three.
fn pivot<K: Lane>(keys: &[K]) -> K {
    let median = |[a, b, c]: [K; 3]| a.min(b).max(a.max(b).min(c));
    median([0, 1, 2].map(|i| median([0, 3, 6].map(|j| keys[keys.len() / 9 * (i + j) + 4]))))
}

#[inline]
#[target_feature(enable = "avx2,popcnt")]
fn is_greater<K: Lane>(a: __m256i, b: __m256i) -> __m256i {
    if K::WORDS == 1 { _mm256_cmpgt_epi32(a, b) } else { _mm256_cmpgt_epi64(a, b) }
}

/// Moves the keys that are less than `bound` to the front, and counts them.
#[target_feature(enable = "avx2,popcnt")]
fn partition<K: Lane>(keys: &mut [K], bound: i64) -> usize {
    /// The vectors that are read at once.
    const RUN: usize = 4;
    let (len, run) = (keys.len(), RUN * K::LANES);
    assert!(len >= 2 * run);
    let (first, whole) = (keys.as_mut_ptr(), len - len % run);
    let bounds =
        if K::WORDS == 1 { _mm256_set1_epi32(bound as i32) } else { _mm256_set1_epi64x(bound) };
    // Keys before `front` and from `back` on are placed, and those from `next` to `end` are unread.
    let (mut front, mut next, mut end, mut back) = (0, run, whole - run, whole);
    // SAFETY: a run is only read from within `..whole`.
    let read = |at: usize| unsafe { first.add(at).cast::<[__m256i; RUN]>().read_unaligned() };
    let place = |vectors: [__m256i; RUN], front: &mut usize, back: &mut usize| {
        for vector in vectors {
            let less = is_greater::<K>(bounds, vector);
            let marks = match K::WORDS {
                1 => _mm256_movemask_ps(_mm256_castsi256_ps(less)),
                _ => _mm256_movemask_pd(_mm256_castsi256_pd(less)),
            } as u8;
            let order = _mm_cvtsi64_si128(i64::from_le_bytes(K::MARKED_FIRST[usize::from(marks)]));
            let ordered = _mm256_permutevar8x32_epi32(vector, _mm256_cvtepu8_epi32(order));
            // SAFETY: both gaps have room for a vector, or they are the one last gap, of whole vectors.
            unsafe {
                first.add(*front).cast::<__m256i>().write_unaligned(ordered);
                first.add(*back - K::LANES).cast::<__m256i>().write_unaligned(ordered);
            }
            *front += marks.count_ones() as usize;
            *back -= K::LANES - marks.count_ones() as usize;
        }
    };
    let ends = [read(0), read(end)];
    while next < end {
        // The gaps beside the unread keys add up to two runs, so reading beside the smaller leaves a run's room in both.
        let is_front = next - front <= back - end;
        let vectors = read(if is_front { next } else { end - run });
        (next, end) = if is_front { (next + run, end) } else { (next, end - run) };
        place(vectors, &mut front, &mut back);
    }
    for vectors in ends {
        place(vectors, &mut front, &mut back);
    }
    for i in whole..len {
        keys.swap(front, i);
        front += usize::from(keys[front].into() < bound);
    }
    front
}
