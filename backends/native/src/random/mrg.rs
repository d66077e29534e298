//! Stretches of MRG32k3a's stream side by side in vector registers.
//!
//! Values are `f64` residues of either sign. Every product is under 2⁵³, and so exact.

use super::BUFFER;
use mathmux_api::random::{Jump, Mrg};
use pulp::{Arch, Simd, WithSimd};

const LANES: usize = 24;
const STEPS: usize = BUFFER / LANES;
const _: () = assert!(STEPS.is_power_of_two());
/// Adding this leaves no digit after the point, and the integer in the last bits.
const ROUNDER: f64 = 1.5 / f64::EPSILON;

/// Draws the next words.
pub(super) fn draw(arch: Arch, state: &mut Mrg, words: &mut [u32]) {
    match words.try_into() {
        Ok(words) => arch.dispatch(Stretches(state, words)),
        Err(_) => words.fill_with(|| state.next_word()),
    }
}

struct Stretches<'a>(&'a mut Mrg, &'a mut [u32; BUFFER]);

impl WithSimd for Stretches<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Stretches(state, words) = self;
        // The last three values of each recurrence, in each lane.
        let mut history = [[0.0; LANES]; 6];
        for lane in 0..LANES {
            for (values, &value) in history.iter_mut().zip(state.0.as_flattened()) {
                values[lane] = value.into();
            }
            *state = Jump::power_of_two(STEPS.ilog2()).apply(*state);
        }
        let [x0, x1, x2, y0, y1, y2] = history.each_mut().map(|row| S::as_mut_simd_f64s(row).0);
        let ([[a0, a1, _], [b0, _, b2]], [m1, m2]) = (Mrg::FACTORS, Mrg::MODULI.map(f64::from));
        let mut made = [[0.0; LANES]; STEPS];
        for row in &mut made {
            for (v, word) in S::as_mut_simd_f64s(row).0.iter_mut().enumerate() {
                let x = residue(simd, [(a0, x0[v]), (a1, x1[v])], m1);
                let y = residue(simd, [(b0, y0[v]), (b2, y2[v])], m2);
                (x0[v], x1[v], x2[v], y0[v], y1[v], y2[v]) = (x1[v], x2[v], x, y1[v], y2[v], y);
                let difference = simd.sub_f64s(lifted(simd, x, m1), lifted(simd, y, m2));
                *word = simd.add_f64s(lifted(simd, difference, m1), simd.splat_f64s(ROUNDER));
            }
        }
        for (lane, stretch) in words.as_chunks_mut::<STEPS>().0.iter_mut().enumerate() {
            for (word, row) in stretch.iter_mut().zip(&made) {
                *word = row[lane].to_bits() as u32;
            }
        }
    }
}

/// A sum of two products, less the nearest multiple of the modulus.
#[inline(always)]
fn residue<S: Simd>(simd: S, [(a, x), (b, y)]: [(i64, S::f64s); 2], modulus: f64) -> S::f64s {
    let product = simd.mul_f64s(simd.splat_f64s(a as f64), x);
    let sum = simd.mul_add_e_f64s(simd.splat_f64s(b as f64), y, product);
    let rounder = simd.splat_f64s(ROUNDER);
    let quotient = simd.mul_add_e_f64s(sum, simd.splat_f64s(modulus.recip()), rounder);
    simd.mul_add_e_f64s(simd.sub_f64s(quotient, rounder), simd.splat_f64s(-modulus), sum)
}

/// The residue that is not negative.
#[inline(always)]
fn lifted<S: Simd>(simd: S, value: S::f64s, modulus: f64) -> S::f64s {
    let is_negative = simd.less_than_f64s(value, simd.splat_f64s(0.0));
    simd.select_f64s(is_negative, simd.add_f64s(value, simd.splat_f64s(modulus)), value)
}
