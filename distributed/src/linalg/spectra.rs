//! Eigenvalues and singular values.

use super::scaling::normalize;
use super::survey;
use crate::{DistMatrix, DistRef, Grid, blas, calls};
use mathmux::{Real, Result, Scalar, Uplo};
use mathmux_api::factors::{has_drifted, ldexp, probe};
use num_traits::Float;

/// The first rank's values, times a power of two, on every rank.
fn agreed<R: Real>(grid: &Grid, mut values: Vec<R>, exponent: i32) -> Result<Vec<R>> {
    let mut wide = survey::zeros(grid, values.len())?;
    wide.iter_mut().zip(&values).for_each(|(wide, &value)| *wide = value.into());
    grid.team().broadcast(0, &mut wide);
    values
        .iter_mut()
        .zip(wide)
        .for_each(|(value, wide)| *value = R::nearest(ldexp(wide, exponent)));
    Ok(values)
}

/// Changes each element below the diagonal by about a rounding error of the matrix, in the same way on any grid.
///
/// The reduction of a matrix of low rank can otherwise leave ever smaller rounding errors, until they underflow. The
/// iteration then fails on one rank, and the others wait for it.
fn dither<T: Scalar>(lower: &mut DistMatrix<T>) {
    let (floor, epsilon) =
        (survey::peak(lower) / (lower.rows() as f64).sqrt(), T::Real::epsilon().into());
    lower.update(|i, j, value| {
        const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
        let bits = ((i as u64) << 32 | j as u64).wrapping_mul(MIXER);
        let share = (bits ^ bits >> 29).wrapping_mul(MIXER) as i64 as f64 / i64::MAX as f64;
        let size = floor + f64::abs(value.real().into());
        if i > j { value + T::from_real(Real::nearest(share * epsilon * size)) } else { value }
    });
}

/// Makes columns orthonormal that nearly are. Where divide and conquer merges two nearly equal values, it can lose half the
/// digits of the angle between their vectors.
fn orthonormalized<T: Scalar>(vectors: DistMatrix<T>) -> Result<DistMatrix<T>> {
    let (grid, n, number) =
        (vectors.grid(), vectors.rows(), |value| T::from_real(Real::nearest(value)));
    let (mut x, mut y) = (
        DistMatrix::from_fn(grid, n, 1, |i, _| number(probe(i).into()))?,
        DistMatrix::zeros(grid, n, 1)?,
    );
    blas::gemm(T::one(), &vectors, &x, T::zero(), &mut y)?;
    blas::gemm(T::one(), vectors.h(), &y, -T::one(), &mut x)?;
    if !has_drifted(number(survey::peak(&x)), n) {
        return Ok(vectors);
    }
    // A Newton–Schulz step, V·(3·I − Vᴴ·V) / 2, squares the distance from orthonormal.
    let mut correction = DistMatrix::from_fn(grid, n, n, |i, j| number(f64::from(i == j)))?;
    blas::gemm(number(-0.5), vectors.h(), &vectors, number(1.5), &mut correction)?;
    let mut mended = DistMatrix::zeros(grid, n, n)?;
    blas::gemm(T::one(), &vectors, &correction, T::zero(), &mut mended).map(|()| mended)
}

/// What [`eigh`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Eigh<T: Scalar> {
    /// The eigenvalues, ascending.
    pub values: Vec<T::Real>,
    /// An orthonormal column for each.
    pub vectors: DistMatrix<T>,
}

/// The eigenvalues and eigenvectors of the Hermitian matrix of which `a` has the `uplo` triangle.
///
/// # Errors
/// [`Shape`](mathmux::ErrorKind::Shape) unless `a` is square.
/// [`NotFinite`](mathmux::ErrorKind::NotFinite) if that triangle is not.
/// [`NotConverged`](mathmux::ErrorKind::NotConverged).
pub fn eigh<'a, T: Scalar>(uplo: Uplo, a: impl Into<DistRef<'a, T>>) -> Result<Eigh<T>> {
    let a = a.into();
    let decompose = || {
        let triangle = survey::triangle_of(uplo, a)?;
        survey::check_finite("a", &triangle)?;
        let mut lower = survey::into_lower(uplo, triangle)?;
        let (exponent, mut vectors) =
            (normalize(&mut lower), DistMatrix::zeros(a.grid(), a.rows(), a.rows())?);
        dither(&mut lower);
        let values =
            if a.rows() == 0 { Vec::new() } else { calls::heevd(&mut lower, &mut vectors)? };
        drop(lower);
        Ok(Eigh { values: agreed(a.grid(), values, exponent)?, vectors: orthonormalized(vectors)? })
    };
    a.grid().routine("eigh", (uplo, a), || a.check_square(), decompose)
}

/// `A = U·diag(s)·Vᴴ`, for an `m × n` matrix and `k = min(m, n)`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Svd<T: Scalar> {
    /// The left vectors: `m × k`, with orthonormal columns.
    pub u: DistMatrix<T>,
    /// The singular values, descending.
    pub s: Vec<T::Real>,
    /// The adjoint of the right vectors: `k × n`, with orthonormal rows.
    pub vh: DistMatrix<T>,
}

/// Takes a finite matrix. The vectors are empty unless they are wanted.
fn factor<T: Scalar>(mut a: DistMatrix<T>, wants_vectors: bool) -> Result<Svd<T>> {
    let (grid, [m, n]) = (a.grid().clone(), [a.rows(), a.cols()]);
    if m == 1 && n > 1 {
        // PBLAS can take a part of a lone row for a column. Only one rank then learns its norm, and waits for the others.
        let Svd { u, s, vh } = factor(a.h().to_matrix()?, wants_vectors)?;
        return Ok(Svd { u: vh.h().to_matrix()?, s, vh: u.h().to_matrix()? });
    }
    let zeros = |rows, cols| {
        if wants_vectors {
            DistMatrix::zeros(&grid, rows, cols)
        } else {
            DistMatrix::zeros(&grid, 0, 0)
        }
    };
    let k = m.min(n);
    let (exponent, mut u, mut vh) = (normalize(&mut a), zeros(m, k)?, zeros(k, n)?);
    let s = if k == 0 { Vec::new() } else { calls::gesvd(&mut a, &mut u, &mut vh)? };
    Ok(Svd { u, s: agreed(&grid, s, exponent)?, vh })
}

fn decompose<T: Scalar>(name: &str, a: DistRef<'_, T>, wants_vectors: bool) -> Result<Svd<T>> {
    a.grid().routine(name, a, || Ok(()), || factor(survey::finite_copy("a", a)?, wants_vectors))
}

/// The thin singular value decomposition.
///
/// # Errors
/// [`NotFinite`](mathmux::ErrorKind::NotFinite) if `a` is not.
/// [`NotConverged`](mathmux::ErrorKind::NotConverged).
pub fn svd<'a, T: Scalar>(a: impl Into<DistRef<'a, T>>) -> Result<Svd<T>> {
    decompose("svd", a.into(), true)
}

/// The singular values alone, descending.
///
/// # Errors
/// As for [`svd`].
pub fn svdvals<'a, T: Scalar>(a: impl Into<DistRef<'a, T>>) -> Result<Vec<T::Real>> {
    decompose("svdvals", a.into(), false).map(|svd| svd.s)
}
