//! Stretches of MRG32k3a's stream side by side in vector registers.
//!
//! Values are `f64` residues of either sign. Every product is under 2⁵³, and so exact.

use super::BUFFER;
use crate::arch::{Arch, Level};
use mathmux_streams::{Jump, Mrg};

const LANES: usize = 24;
const STEPS: usize = BUFFER / LANES;
const _: () = assert!(STEPS.is_power_of_two());
/// The steps that are taken at a time, so that their values stay in the first-level cache.
const TURN: usize = 32;
/// Adding this leaves no digit after the point, and the integer in the last bits.
const ROUNDER: f64 = 1.5 / f64::EPSILON;

/// Draws the next words.
pub(super) fn draw(arch: Arch, state: &mut Mrg, words: &mut [u32]) {
    let Ok(words) = words.try_into() else {
        return words.fill_with(|| state.next_word());
    };
    match arch.level() {
        // A fused operation may be a function call here.
        Level::Baseline => stretches(state, words, |a, b, c| a * b + c),
        #[cfg(target_arch = "x86_64")]
        _ => arch.run(
            #[inline(always)]
            || stretches(state, words, f64::mul_add),
        ),
    }
}

#[inline(always)]
fn stretches(state: &mut Mrg, words: &mut [u32; BUFFER], mul_add: impl Fn(f64, f64, f64) -> f64) {
    // Each recurrence's values, step by step and lane by lane, after the three steps before them.
    let [x, y] = &mut [[0.0; (3 + TURN) * LANES]; 2];
    for lane in 0..LANES {
        for step in 0..3 {
            (x[step * LANES + lane], y[step * LANES + lane]) =
                (state.0[0][step].into(), state.0[1][step].into());
        }
        *state = Jump::power_of_two(STEPS.ilog2()).apply(*state);
    }
    let ([[a0, a1, _], [b0, _, b2]], [m1, m2]) = (Mrg::FACTORS, Mrg::MODULI.map(f64::from));
    // A sum of two products, less the nearest multiple of the modulus.
    let residue = |[(a, x), (b, y)]: [(i64, f64); 2], modulus: f64| {
        let sum = mul_add(b as f64, y, a as f64 * x);
        mul_add(mul_add(sum, modulus.recip(), ROUNDER) - ROUNDER, -modulus, sum)
    };
    let lifted = |value: f64, modulus: f64| if value < 0.0 { value + modulus } else { value };
    let mut made = [0; BUFFER];
    for turn in made.as_chunks_mut::<{ TURN * LANES }>().0 {
        for (i, word) in turn.iter_mut().enumerate() {
            let first = residue([(a0, x[i]), (a1, x[i + LANES])], m1);
            let second = residue([(b0, y[i]), (b2, y[i + 2 * LANES])], m2);
            (x[i + 3 * LANES], y[i + 3 * LANES]) = (first, second);
            *word = (lifted(lifted(first, m1) - lifted(second, m2), m1) + ROUNDER).to_bits() as u32;
        }
        x.copy_within(TURN * LANES.., 0);
        y.copy_within(TURN * LANES.., 0);
    }
    for (lane, stretch) in words.as_chunks_mut::<STEPS>().0.iter_mut().enumerate() {
        for (word, row) in stretch.iter_mut().zip(made.as_chunks::<LANES>().0) {
            *word = row[lane];
        }
    }
}
