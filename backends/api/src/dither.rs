//! Noise of the size of a rounding error, which keeps a reduction to condensed form from underflow.
//!
//! What is left of a graded matrix, or of one of low rank, shrinks at each step of the reduction.
//! Libraries go wrong once it or its square is subnormal, and with noise it never gets that small.

use crate::{Part, Real, Scalar};

/// The relative size of the noise, and the least size of an element, in a matrix of size 1.
pub fn sizes<T: Scalar>() -> (f64, f64) {
    // With less than the second, cuSOLVER was still seen to fail.
    match size_of::<T::Real>() {
        4 => (f32::EPSILON.into(), f64::from(f32::MIN_POSITIVE).sqrt().sqrt()),
        _ => (f64::EPSILON, f64::EPSILON * f64::EPSILON),
    }
}

/// Adds it to a part of a dense matrix of size about 1. A tridiagonal matrix keeps its zeros.
pub fn apply<T: Scalar>(part: Part, rows: usize, values: &mut [T]) {
    let is_wide = places(part, rows, values.len() / rows)
        .any(|(i, j)| i.abs_diff(j) > 1 && values[i + j * rows] != T::zero());
    add(part, rows, values, sizes::<T>().1, is_wide);
}

/// [`apply`] with as much noise as rounding allows, in zeros too, so that an iteration takes another course.
pub fn apply_fully<T: Scalar>(part: Part, rows: usize, values: &mut [T]) {
    add(part, rows, values, sizes::<T>().0 / rows as f64, true);
}

fn add<T: Scalar>(part: Part, rows: usize, values: &mut [T], least: f64, fills_zeros: bool) {
    let (epsilon, number) = (sizes::<T>().0, |value| T::from_real(Real::nearest(value)));
    places(part, rows, values.len() / rows).for_each(|(i, j)| {
        let (value, noise) = (&mut values[i + j * rows], noise_at(i, j));
        if !is_below(*value, least) {
            *value = *value + *value * number(epsilon * noise);
        } else if fills_zeros || *value != T::zero() {
            *value = number(least * (noise + noise.signum()));
        }
    });
}

/// A number between −1 and 1 for each place, as `noise_at` in the GPU's kernels gives it.
#[inline]
fn noise_at(i: usize, j: usize) -> f64 {
    const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
    let bits = (((i as u64) << 32) | j as u64).wrapping_mul(MIXER);
    f64::from(((bits ^ (bits >> 32)).wrapping_mul(MIXER) >> 32) as i32) / -f64::from(i32::MIN)
}

/// Whether both parts of a number are smaller than `least`.
pub fn is_below<T: Scalar>(value: T, least: f64) -> bool {
    [value.real(), value.imag()].into_iter().all(|part| f64::abs(part.into()) < least)
}

/// The rows and columns that get noise: all of a whole matrix, or a triangle without its diagonal.
#[inline]
pub fn places(part: Part, rows: usize, cols: usize) -> impl Iterator<Item = (usize, usize)> {
    let all = (0..cols).flat_map(move |j| part.rows(j, rows).map(move |i| (i, j)));
    all.filter(move |(i, j)| i != j || part == Part::All)
}
