//! Random streams.

use super::prelude::*;
use mathmux::rng::{self, Bits, Distribution, Normal, Philox4x32, Uniform};
use mathmux::{Real, Vector};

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

/// The stream in pieces of `bytes`, the low word first.
fn wide_words(seed: u64, len: usize, bytes: usize) -> Vec<u64> {
    let join =
        |words: &[u32]| words.iter().rev().fold(0, |wide, &word| wide << 32 | u64::from(word));
    philox_words(seed, len * bytes / 4).chunks(bytes / 4).map(join).collect()
}

const SEED: u64 = 0x0123_4567_89AB_CDEF;

fn draw<T: Number>(
    t: &Trial<'_>,
    distribution: &impl Distribution<T>,
    len: usize,
) -> Outcome<Vec<T>> {
    let mut out = Vector::zeros(t.q, len)?;
    rng::fill(t.q, &mut Philox4x32::new(SEED), distribution, &mut out)?;
    Ok(out.to_vec()?)
}

/// A fill gives the same values through any view, and when it is split at odd places.
fn check_order<T: Number>(t: &mut Trial<'_>, distribution: &impl Distribution<T>) -> Outcome {
    let whole = draw(t, distribution, 3000)?;
    for [skipped, rows, cols, count] in [[0, 0, 2, 1], [3, 5, 1, 1], [1, 3, 4, 2], [2, 37, 40, 2]] {
        let blank = vec![Grid::full(rows, cols, POISON); count];
        let want: Vec<c64> =
            whole[skipped..][..rows * cols * count].iter().map(|value| value.widen()).collect();
        t.sweep_batches(
            format!("{count} of {rows}×{cols}, after {skipped}"),
            rows * cols,
            [outputs::<T>(rows, cols, &blank)],
            |q, [out]| {
                let (mut engine, mut next) = (Philox4x32::new(SEED), [T::default()]);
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
    let words = draw::<T>(t, &Bits, 400_001)?.into_iter().map(Into::<u64>::into);
    require!(words.eq(wide_words(SEED, 400_001, size_of::<T>())), "the words are not Philox's");
    check_order::<T>(t, &Bits)
}

/// The real and imaginary parts, in order.
fn parts<T: Field>(values: Vec<T>) -> Vec<f64> {
    let each = if T::TYPE.is_complex() { 2 } else { 1 };
    values
        .into_iter()
        .flat_map(|value| [value.widen().re, value.widen().im].into_iter().take(each))
        .collect()
}

/// FNV-1a over whole values.
fn hash(values: &[f64]) -> u64 {
    values.iter().fold(0xCBF2_9CE4_8422_2325, |hash, value| {
        (hash ^ value.to_bits()).wrapping_mul(0x100_0000_01B3).rotate_left(29)
    })
}

pub fn fill<T: Field>(t: &mut Trial<'_>) -> Outcome {
    const PARTS: usize = 1_000_000;
    let (real, bytes) = (<T::Real as Real>::nearest, size_of::<T::Real>());
    let (uniform, normal) =
        (Uniform::new(real(-2.0), real(6.0))?, Normal::new(real(0.0), real(1.0))?);
    let len = PARTS * bytes / size_of::<T>();
    let (uniforms, normals) =
        (parts::<T>(draw(t, &uniform, len)?), parts::<T>(draw(t, &normal, len)?));

    let (bits, digits) = (8 * bytes as i32, if bytes == 4 { 24 } else { 53 });
    for (at, word) in wide_words(SEED, PARTS, bytes).into_iter().enumerate() {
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
    // Within those bounds, every backend also has to give the very same bits.
    let golden = if bytes == 4 { 0x0484_4216_f83c_e332 } else { 0x5cdc_be7c_6568_4b61 };
    require!(hash(&normals) == golden, "the normals hash to {:#018x}", hash(&normals));

    // Every other value rounds to `hi` unless it is held back.
    let (lo, hi) = (1.0, 1.0 + T::EPSILON);
    let narrow = parts::<T>(draw(t, &Uniform::new(real(lo), real(hi))?, 100)?);
    require!(narrow.iter().all(|&value| value == lo), "a uniform reaches its upper end");

    check_order::<T>(t, &uniform)?;
    check_order::<T>(t, &Normal::new(real(-1.5), real(0.3))?)
}
