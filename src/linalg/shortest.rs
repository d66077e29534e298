//! The shortest solution when dependent columns have different units.
//!
//! The decomposition is that of the scaled matrix, but the norm to make least is in the user's units.
//! Projecting onto the row space in those would magnify the rounding in a large column's coefficient
//! by the ratio of the units. So the dependences are written out, as columns in terms of a basis of
//! large ones, where it shows which terms are only rounding.

use super::householder::Householder;
use super::powers::{Powers, Size, extremes, scale, scaled_copy};
use super::{copy_of, times};
use crate::elementwise::{self, InPlace};
use crate::{Diag, Matrix, Result, Scalar, Side, Uplo, blas, lapack};
use mathmux_api::memory;
use num_traits::Float;

/// The `Z` with `Vᴴ·Z = I` whose columns are the shortest once row `j` is divided by `2^sizes[j]`.
///
/// `v` is tall, and holds the right singular vectors of a matrix with this condition number.
pub fn shortest_solutions<T: Scalar>(
    v: &Matrix<T>,
    sizes: &[Size],
    condition: f64,
) -> Result<Matrix<T>> {
    let (q, n, rank) = (v.queue(), v.rows(), v.cols());
    let noise = (8.0 * T::Real::epsilon().into() * condition).min(1.0 / 64.0);
    let (smallest, _) = extremes(sizes);
    let sizes = memory::collect(sizes.iter().map(|size| size.unwrap_or(smallest) - smallest))?;
    let order = basis_first(v, &sizes, noise)?;
    let units = |places: &[usize]| Powers::of(places.iter().map(|&j| sizes[j]));
    let (all_units, basis_units) = (units(&order)?, units(&order[..rank])?);

    // Vᴴ·Z = I becomes Z₁ + K·Z₂ = Z₀, for the rows Z₁ of the basis and Z₂ of the others.
    let rows = gathered(v, &order)?;
    let (basis, others) = rows.split_at_row(rank)?;
    let (mut basis, mut k) = (copy_of(q, "a", basis.h())?, copy_of(q, "a", others.h())?);
    let pivots = lapack::gesv(q, &mut basis, &mut k)?;
    let mut z0 = Matrix::identity(q, rank)?;
    lapack::getrs(q, &basis, &pivots, &mut z0)?;

    // The shortest solution in the user's units, with the terms of K that are more than rounding.
    let k_values = k.to_vec()?;
    let mut adjoint = Matrix::from_fn(q, n, rank, |i, j| match i.checked_sub(rank) {
        None if i == j => T::one(),
        Some(i) if k_values[j + i * rank].modulus().into() > noise => {
            k_values[j + i * rank].conjugate()
        }
        _ => T::zero(),
    })?;
    elementwise::sub(q, InPlace, adjoint.block(rank.., ..)?.h(), &mut k)?;
    scale(q, &all_units, &mut adjoint, &basis_units.inverse()?)?;
    scale(q, &basis_units.inverse()?, &mut z0, &Powers::IDENTITY)?;
    let qr = Householder::new(adjoint)?;
    blas::trsm(q, Side::Left, Uplo::Lower, Diag::NonUnit, T::one(), qr.stored_r().h(), &mut z0)?;
    let mut z = times(q, &qr.q()?, &z0)?;
    scale(q, &all_units, &mut z, &Powers::IDENTITY)?;

    // The basis makes up for the terms that were left out, so that the fit is not disturbed.
    let (z1, z2) = z.split_at_row_mut(rank)?;
    blas::gemm(q, -T::one(), &k, &z2, T::one(), z1)?;
    let mut places = memory::collect(0..n)?;
    places.sort_unstable_by_key(|&place| order[place]);
    gathered(&z, &places)
}

/// An order of the rows of `v` whose first are independent, and are those of large sizes.
fn basis_first<T: Scalar>(v: &Matrix<T>, sizes: &[i32], noise: f64) -> Result<Vec<usize>> {
    let (q, largest) = (v.queue(), sizes.iter().copied().max().unwrap_or(0));
    // No weight may lift the rounding in one row above the values in another.
    let damping = (-noise.log2() / f64::from(largest)).min(1.0);
    let weights =
        Powers::of(sizes.iter().map(|&size| (damping * f64::from(size - largest)) as i32))?;
    let pivots = lapack::getrf(q, &mut scaled_copy(q, &weights, v.into(), &Powers::IDENTITY)?)?;
    let mut order = memory::collect(0..sizes.len())?;
    pivots.swaps().enumerate().for_each(|(i, row)| order.swap(i, row));
    Ok(order)
}

/// These rows of a matrix.
fn gathered<T: Scalar>(a: &Matrix<T>, rows: &[usize]) -> Result<Matrix<T>> {
    let values = a.to_vec()?;
    Matrix::from_fn(a.queue(), rows.len(), a.cols(), |i, j| values[rows[i] + j * a.rows()])
}
