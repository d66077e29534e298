//! Random streams.

mod golden;
mod others;

use super::prelude::*;
use mathmux::rng::{self, Bits, Distribution, Engine, Mrg32k3a, Normal, Philox4x32, Uniform};
use mathmux::{Real, Vector};

pub use golden::{choices, complex_normal, counts, floats, masks, more_floats, trials};
pub use others::{multivariate, sobol, vendor_bits, vendor_floats};

/// Philox4x32-10 as its paper gives it.
fn philox_words(seed: u64, len: usize) -> Vec<u32> {
    let block = |counter: usize| {
        let (mut x, mut key) = ([counter as u32, 0, 0, 0], [seed as u32, (seed >> 32) as u32]);
        for _ in 0..10 {
            let (p, q) = (0xD251_1F53 * u64::from(x[0]), 0xCD9E_8D57 * u64::from(x[2]));
            x = [
                (q >> 32) as u32 ^ x[1] ^ key[0],
                q as u32,
                (p >> 32) as u32 ^ x[3] ^ key[1],
                p as u32,
            ];
            key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
        }
        x
    };
    (0..).flat_map(block).take(len).collect()
}

/// MRG32k3a as its paper gives it.
fn mrg_words(state: [u32; 6], len: usize) -> Vec<u32> {
    let mut s = state.map(i64::from);
    let next = |_| {
        let x = (1_403_580 * s[1] - 810_728 * s[0]).rem_euclid(4_294_967_087);
        let y = (527_612 * s[5] - 1_370_589 * s[3]).rem_euclid(4_294_944_443);
        s = [s[1], s[2], x, s[4], s[5], y];
        (x - y).rem_euclid(4_294_967_087) as u32
    };
    (0..len).map(next).collect()
}

/// Words in pieces of `bytes`, the low word first.
fn joined(words: &[u32], bytes: usize) -> Vec<u64> {
    let join =
        |words: &[u32]| words.iter().rev().fold(0, |wide, &word| wide << 32 | u64::from(word));
    words.chunks(bytes / 4).map(join).collect()
}

const SEED: u64 = 0x0123_4567_89AB_CDEF;

fn draw<T: Number>(
    t: &Trial<'_>,
    mut engine: impl Engine,
    distribution: &impl Distribution<T>,
    len: usize,
) -> Outcome<Vec<T>> {
    let mut out = Vector::zeros(t.q, len)?;
    rng::fill(t.q, &mut engine, distribution, &mut out)?;
    Ok(out.to_vec()?)
}

/// A fill gives the same values through any view, and when it is split at odd places.
fn check_order<T: Number>(
    t: &mut Trial<'_>,
    start: impl Engine + Clone,
    distribution: &impl Distribution<T>,
) -> Outcome {
    let whole = draw(t, start.clone(), distribution, 3000)?;
    for [skipped, rows, cols, count] in [[0, 0, 2, 1], [3, 5, 1, 1], [1, 3, 1, 2], [2, 37, 40, 2]] {
        let blank = vec![Grid::full(rows, cols, POISON); count];
        let want: Vec<c64> =
            whole[skipped..][..rows * cols * count].iter().map(|value| value.widen()).collect();
        t.sweep_batches(
            format!("{count} of {rows}×{cols}, after {skipped}"),
            rows * cols,
            [outputs::<T>(rows, cols, &blank)],
            |q, [out]| {
                let (mut engine, mut next) = (start.clone(), [T::default()]);
                rng::fill(q, &mut engine, distribution, &mut vec![T::default(); skipped])?;
                rng::fill(q, &mut engine, distribution, out.batch_mut::<T>())?;
                rng::fill(q, &mut engine, distribution, &mut next).map(|()| next[0])
            },
            |next, [out]| {
                require!(
                    out.iter().flat_map(|grid| &grid.values).eq(&want),
                    "the values differ from one whole fill's"
                );
                require!(
                    next == whole[skipped + want.len()],
                    "the engine is left in the wrong place"
                );
                Ok(())
            },
        )?;
    }
    Ok(())
}

pub fn bits<T: Number + Into<u64>>(t: &mut Trial<'_>) -> Outcome
where
    Bits: Distribution<T>,
{
    let mut first = [0_u32; 8];
    rng::fill::<u32>(t.q, &mut Philox4x32::new(42), &Bits, &mut first)?;
    let known = [
        0x9ceaf053, 0x77f5493b, 0x12bf50ad, 0x5742b3d7, 0xfcdb2127, 0x53ba6cfd, 0x838f5a6e,
        0x744e06fb,
    ];
    require!(first == known, "seed 42 starts with {first:08x?}");
    let mut first = [0_u32; 3];
    rng::fill::<u32>(t.q, &mut Mrg32k3a::from_state([12345; 6])?, &Bits, &mut first)?;
    require!(
        first == [545_508_589, 1_368_065_410, 1_327_943_761],
        "MRG32k3a starts with {first:?}"
    );

    // Enough for each of a GPU's threads to come round again.
    let (len, bytes) = (2_100_001, size_of::<T>());
    let state = [4_294_967_086, 0, 1, 0, 4_294_944_442, 4_294_944_442];
    let (philox, mrg) = (Philox4x32::new(SEED), Mrg32k3a::from_state(state)?);
    let words = draw::<T>(t, philox.clone(), &Bits, len)?.into_iter().map(Into::<u64>::into);
    require!(
        words.eq(joined(&philox_words(SEED, len * bytes / 4), bytes)),
        "the words are not Philox's"
    );
    let words = draw::<T>(t, mrg.clone(), &Bits, len)?.into_iter().map(Into::<u64>::into);
    require!(
        words.eq(joined(&mrg_words(state, len * bytes / 4), bytes)),
        "the words are not MRG32k3a's"
    );
    check_order::<T>(t, philox, &Bits)?;
    check_order::<T>(t, mrg, &Bits)
}

/// The real and imaginary parts, in order.
fn parts<T: Field>(values: Vec<T>) -> Vec<f64> {
    let each = if T::TYPE.is_complex() { 2 } else { 1 };
    values
        .into_iter()
        .flat_map(|value| [value.widen().re, value.widen().im].into_iter().take(each))
        .collect()
}

pub fn fill<T: Field>(t: &mut Trial<'_>) -> Outcome {
    const PARTS: usize = 1_000_000;
    let (real, bytes) = (<T::Real as Real>::nearest, size_of::<T::Real>());
    let (uniform, normal) =
        (Uniform::new(real(-2.0), real(6.0))?, Normal::new(real(0.0), real(1.0))?);
    let len = PARTS * bytes / size_of::<T>();
    let philox = || Philox4x32::new(SEED);
    let (uniforms, normals) = (
        parts::<T>(draw(t, philox(), &uniform, len)?),
        parts::<T>(draw(t, philox(), &normal, len)?),
    );

    let (bits, digits) = (8 * bytes as i32, if bytes == 4 { 24 } else { 53 });
    for (at, word) in joined(&philox_words(SEED, PARTS * bytes / 4), bytes).into_iter().enumerate()
    {
        let want = (word >> (bits - digits)) as f64 * 2_f64.powi(3 - digits) - 2.0;
        require!(uniforms[at] == want, "uniform {at} is {}, not {want}", uniforms[at]);

        let (z, is_upper) = (normals[at], word >> (bits - 1) == 1);
        let tail = ((if is_upper { u64::MAX >> (64 - bits) ^ word } else { word }) as f64 + 0.5)
            * 2_f64.powi(-bits);
        let tail_of_z = libm::erfc(if is_upper { z } else { -z } / 2_f64.sqrt()) / 2.0;
        let density = (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt();
        let error = (tail_of_z - tail).abs() / density;
        require!(
            error <= 4.0 * T::EPSILON * z.abs().max(1.0),
            "normal {at} is {z}, which is off by {error:e}"
        );
    }

    // Every other value rounds to `hi` unless it is held back.
    let (lo, hi) = (1.0, 1.0 + T::EPSILON);
    let narrow = parts::<T>(draw(t, philox(), &Uniform::new(real(lo), real(hi))?, 100)?);
    require!(narrow.iter().all(|&value| value == lo), "a uniform reaches its upper end");

    check_order::<T>(t, philox(), &uniform)?;
    check_order::<T>(t, philox(), &Normal::new(real(-1.5), real(0.3))?)
}
