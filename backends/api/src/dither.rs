//! Noise of the size of a rounding error, which keeps a reduction to tridiagonal form from underflow.
//!
//! What is left of a graded matrix, or of one of low rank, shrinks at each step of the reduction.
//! Some libraries go wrong once it is small enough, and with noise it never is.

use crate::{Part, Real, Scalar, Uplo};

/// The relative size of the noise, and the least size of an element, in a matrix of size 1.
pub fn sizes<T: Scalar>() -> (f64, f64) {
    // With less than the second, cuSOLVER was still seen to fail.
    match size_of::<T::Real>() {
        4 => (f32::EPSILON.into(), f64::from(f32::MIN_POSITIVE).sqrt().sqrt()),
        _ => (f64::EPSILON, f64::EPSILON * f64::EPSILON),
    }
}

/// Adds it off the diagonal of a dense Hermitian matrix of order `n` and of size about 1. A
/// tridiagonal matrix needs no reduction, and keeps its zeros.
pub fn apply<T: Scalar>(uplo: Uplo, n: usize, values: &mut [T]) {
    let ((epsilon, least), number) = (sizes::<T>(), |value| T::from_real(Real::nearest(value)));
    let is_wide =
        off_diagonal(uplo, n).any(|(i, j)| i.abs_diff(j) > 1 && values[i + j * n] != T::zero());
    for (i, j) in off_diagonal(uplo, n) {
        let (value, noise) = (&mut values[i + j * n], noise_at(i, j));
        if !is_below(*value, least) {
            *value = *value + *value * number(epsilon * noise);
        } else if is_wide || *value != T::zero() {
            *value = number(least * (noise + noise.signum()));
        }
    }
}

/// A number between −1 and 1 for each place, as `noise_at` in the GPU's kernels gives it.
pub fn noise_at(i: usize, j: usize) -> f64 {
    const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
    let bits = (((i as u64) << 32) | j as u64).wrapping_mul(MIXER);
    f64::from(((bits ^ (bits >> 32)).wrapping_mul(MIXER) >> 32) as i32) / -f64::from(i32::MIN)
}

/// Whether both parts of a number are smaller than `least`.
pub fn is_below<T: Scalar>(value: T, least: f64) -> bool {
    [value.real(), value.imag()].into_iter().all(|part| f64::abs(part.into()) < least)
}

/// The rows and columns of a triangle of order `n`, without its diagonal.
pub fn off_diagonal(uplo: Uplo, n: usize) -> impl Iterator<Item = (usize, usize)> {
    let part = Part::Triangle(uplo);
    (0..n).flat_map(move |j| part.rows(j, n).filter(move |&i| i != j).map(move |i| (i, j)))
}
