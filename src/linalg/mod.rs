//! Linear algebra that leaves its inputs alone and returns owned results.
//!
//! | to | call |
//! |---|---|
//! | solve a system | [`solve`], or [`lstsq`] for any shape and rank |
//! | solve several with one matrix | [`Lu`], [`Cholesky`], [`Qr`] |
//! | solve one with a few diagonals | [`solve_tridiagonal`], [`solve_banded`], and their `_batch` forms |
//! | invert | [`inv`], [`pinv`] |
//! | measure | [`det`], [`slogdet`], [`norm`], [`cond`], [`matrix_rank`] |
//! | decompose | [`eigh`] and its [builder](Eigh::builder), [`eig`], [`svd`], [`PivotedQr`] |
//! | exponentiate | [`expm`] |
//! | do that to [many matrices](#batches) | [`solve_batch`], [`inv_batch`], [`det_batch`], [`cholesky_batch`], [`eigh_batch`], [`svd_batch`] |
//!
//! ```
//! use mathmux::{MatRef, Queue, Uplo, linalg};
//!
//! let q = Queue::new()?;
//! let covariance = MatRef::row_major(&[4.0, 2.0, 2.0, 3.0], 2, 2)?;
//! let cholesky = linalg::Cholesky::new(&q, Uplo::Lower, covariance)?;
//! let weights = cholesky.solve(&[10.0, 11.0])?.to_vec()?;
//! assert!(f64::abs(weights[1] - 3.0) + f64::abs(cholesky.log_det()? - 8_f64.ln()) < 1e-14);
//! # Ok::<(), mathmux::Error>(())
//! ```
//!
//! # Singular matrices
//!
//! [`solve`], [`inv`] and the solves of the three factorizations give an answer that has correct digits,
//! or [`Singular`](crate::ErrorKind::Singular).
//!
//! Units do not matter. Rows or columns that differ in size by more than a factor of about 16 are first
//! scaled by powers of two, which is exact; for a tall [`Qr`] only the columns are. The matrix is then
//! *singular to working precision* if the estimate of its reciprocal condition number,
//! [`rcond`](Lu::rcond), is below ε, or below 4ε for `R`. The error's index is that of the smallest
//! pivot. [`lstsq`] takes such a matrix, and [`gesv`](crate::lapack::gesv) and
//! [`potrs`](crate::lapack::potrs) solve it regardless.
//!
//! A factorization judges its matrix once, mostly by one more right-hand side before its first solve.
//!
//! As in LAPACK's expert drivers, an `Lu` or a square `Qr` whose matrix was scaled refines its solutions. It
//! keeps up to three matrices, and a solve costs a few times as much. The units of a sparse matrix cannot
//! always be told if they differ by tens of decades, and differently on its two sides. A solve then
//! factors it again to suit the solution, or rarely takes it for singular.
//!
//! # Batches
//!
//! A `_batch` function gives its results with a [`BatchStatus`](crate::lapack::BatchStatus), and does not wait
//! for a GPU if its operands are there. The status has the error that the single function would give for
//! each matrix. The results of such a matrix are unspecified, and those of the others are valid.
//!
//! A batch cannot go back to one matrix, so two rare kinds are refused as `Singular` that a single call would factor
//! again: sparse matrices whose units differ by many decades on both sides, and those whose LU factors grow until no
//! digit is left. Smaller growth can cost [`inv_batch`] and [`det_batch`] some digits.
//!
//! # Range and length
//!
//! Finite input gives the right answer however near it is to overflow or underflow, as far as the answer
//! can be held. To know the sizes, the single functions and the solves wait for a GPU.
//!
//! A matrix's length costs QR, least squares and the SVD no digits. If one side is at least 2048 and 16 times
//! the other, they work by matrix products on short blocks of rows, with one copy of the matrix beyond their
//! results. Otherwise, and on a queue that names a vendor, they use reflections: in double precision for a
//! single-precision matrix with one side over 1024 and over 16 times the other. So they do for a tall matrix
//! that has a column of zeros, and for a few others whose columns are exactly dependent.
//!
//! The [errors that every routine has](crate#errors) are not repeated here.

mod banded;
mod batch_lu;
mod batch_scaling;
mod batches;
mod cholesky;
mod cholesky_qr;
mod determinant;
mod equilibration;
mod exponential;
mod factors;
mod householder;
mod least_squares;
mod lu;
mod norms;
mod pivoted_qr;
mod powers;
mod qr;
mod refinement;
mod shortest;
mod solver;
mod spectra;
mod thin_qr;
mod truncated;

use crate::dispatch::Compositions;
use crate::memory::{Buffer, read};
use crate::{MatRef, Matrix, Queue, Result, Routine, Scalar, blas, elementwise};
use mathmux_api::Part;
use mathmux_api::calls::Combine;
use mathmux_api::factors::is_single;

pub use banded::{solve_banded, solve_banded_batch, solve_tridiagonal, solve_tridiagonal_batch};
pub use batches::{EighBatch, SvdBatch, cholesky_batch, eigh_batch, svd_batch};
pub use batches::{det_batch, inv_batch, solve_batch};
pub use cholesky::Cholesky;
pub use determinant::LogDet;
pub use exponential::expm;
pub use least_squares::{Lstsq, LstsqBuilder, lstsq, matrix_rank, pinv};
pub use lu::{Lu, det, inv, slogdet, solve};
pub use norms::{Norm, cond, norm};
pub use pivoted_qr::PivotedQr;
pub use qr::Qr;
pub use spectra::{Eig, Eigh, EighBuilder, Svd, eig, eigh, eigvals, svd, svdvals};

pub(crate) use powers::bring_into_range;

/// Tells queries which routines each function runs.
pub(crate) fn register(all: &mut Compositions) {
    use Routine as R;
    batch_scaling::register(all);
    all.add_function(R::Solve, &[R::Largest, R::AbsSums, R::Logb, R::Ldexp, R::Gesv]);
    all.add_function(
        R::Lstsq,
        &[
            R::Largest,
            R::Ldexp,
            R::Geqrf,
            R::Unmqr,
            R::Ungqr,
            R::Gesvd,
            R::Gesv,
            R::Gemm,
            R::Arithmetic,
        ],
    );
    all.add_function(R::Inv, &[R::Solve, R::Getri]);
    all.add_function(R::Det, &[R::Solve]);
    all.add_function(R::Pinv, &[R::Lstsq]);
    all.add_function(R::Norm, &[R::SumOfSquares, R::Modulus, R::Sum, R::ScalReal, R::Gesvd]);
    all.add_function(R::Expm, &[R::Norm, R::Gemm, R::Gemv, R::Gesv, R::Ldexp]);
    all.add_function(R::MatrixRank, &[R::Lstsq]);
    all.add_function(R::Cond, &[R::Norm, R::Inv]);
    all.add_function(R::Eigh, &[R::Hegvd]);
    all.add_function(R::Eig, &[R::Largest, R::Geev]);
    all.add_function(R::Svd, &[R::Largest, R::Gesvd]);
    all.add_function(R::DetBatch, &[R::Equilibrate, R::GetrfBatch, R::LuDeterminants, R::Modulus]);
    all.add_function(R::InvBatch, &[R::DetBatch, R::GetriBatch, R::OneNorms, R::Ldexp]);
    all.add_function(
        R::SolveBatch,
        &[R::InvBatch, R::NormalizeColumns, R::GetrsBatch, R::GemmBatch, R::Arithmetic],
    );
    all.add_function(R::CholeskyBatch, &[R::Combine, R::PotrfBatch]);
    all.add_function(R::EighBatch, &[R::HeevdBatch]);
    all.add_function(R::SvdBatch, &[R::GesvdBatch]);
}

/// A copy of an argument in the queue's memory.
fn copy_of<T: Scalar>(q: &Queue, name: &str, view: MatRef<'_, T>) -> Result<Matrix<T>> {
    Ok(Matrix::from_buffer(q, Buffer::copy_of(q, q.accept(name, view.input())?)?))
}

/// Overwrites a part of `to` with that of `from`, which has its shape.
fn copy_part<T: Scalar>(part: Part, from: MatRef<'_, T>, to: &mut Matrix<T>) -> Result<()> {
    let q = to.queue().clone();
    q.run(Combine::copy(part, q.accept("a", from.input())?, to.output()))
}

/// A part of `a`, with zeros beside it.
pub(crate) fn triangle_of<T: Scalar>(q: &Queue, part: Part, a: MatRef<'_, T>) -> Result<Matrix<T>> {
    let mut triangle = Matrix::zeros(q, a.rows(), a.cols())?;
    copy_part(part, a, &mut triangle).map(|()| triangle)
}

/// The diagonal, on the host.
pub(crate) fn diagonal_of<T: Scalar>(q: &Queue, a: MatRef<'_, T>) -> Result<Vec<T>> {
    read(q, q.accept("a", a.input())?.diagonal())
}

/// The modulus of each element.
fn moduli<'a, T: Scalar>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<Matrix<T::Real>> {
    let x = q.accept("a", a.into().input())?;
    let mut moduli = Matrix::from_buffer(q, Buffer::new(q, x.shape)?);
    elementwise::abs(q, MatRef::new(x), &mut moduli).map(|()| moduli)
}

/// `A·B`
fn times<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
) -> Result<Matrix<T>> {
    let (a, b) = (a.into(), b.into());
    let mut product = Matrix::from_buffer(q, Buffer::new(q, [a.rows(), b.cols(), 1])?);
    blas::gemm(q, T::one(), a, b, T::zero(), &mut product).map(|()| product)
}

/// A copy in another precision.
fn cast<T: Scalar, U: Scalar>(q: &Queue, a: MatRef<'_, T>) -> Result<Matrix<U>> {
    let mut copy = Matrix::zeros(q, a.rows(), a.cols())?;
    elementwise::cast(q, a, &mut copy).map(|()| copy)
}

/// Whether a library's sums down these rows would lose digits of single precision that the same
/// problem with fewer rows keeps.
fn has_long_sums<T: Scalar>(rows: usize, cols: usize) -> bool {
    is_single(T::TYPE) && rows > 1024.max(cols.saturating_mul(16))
}
