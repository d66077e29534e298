//! LAPACK, in place and in its storage formats, on the matrix as the view shows it.
//!
//! A real routine goes by the name of its complex twin: `ungqr` is also `orgqr`, and `heevd` is
//! also `syevd`. Indices and pivots count from zero. A factor made on one backend works on any
//! other. A matrix may have at most 2³¹ − 1 rows.
//!
//! | matrix | factor | solve | both | invert | condition |
//! |---|---|---|---|---|---|
//! | general | [`getrf`] | [`getrs`] | [`gesv`] | [`getri`] | [`gecon`] |
//! | positive definite | [`potrf`] | [`potrs`] | [`posv`] | [`potri`] | [`pocon`] |
//! | symmetric, Hermitian | [`sytrf`], [`hetrf`] | [`sytrs`], [`hetrs`] | | | |
//! | triangular | | [`trtrs`] | | [`trtri`] | [`trcon`] |
//! | rectangular | [`geqrf`], [`gerqf`] | | [`gels`] | | |
//!
//! As in LAPACK, a solve refuses only a pivot that is exactly zero, and nothing is scaled first.
//!
//! [`heevd`], [`hegvd`], [`geev`] and [`gesvd`] give eigenvalues and singular values, and [`hetrd`]
//! and [`gebrd`] are the reductions behind them. [`linalg`](crate::linalg) is easier to call.
//!
//! # Many problems at once
//!
//! A `_batch` form takes matrices of one shape, and never waits for a GPU. A `_group` form takes a
//! list of problems of any shapes, checks them all first, and may wait. In both, a matrix that fails
//! is noted in a [`BatchStatus`], its results are unspecified, and those of the others are valid.
//!
//! The [errors that every routine has](crate#errors) are not repeated here.

mod batch_pivots;
mod batches;
mod cholesky;
mod composed;
pub(crate) mod condition;
mod eigen;
mod general_eigen;
mod groups;
mod indefinite;
mod lu;
mod orthonormality;
mod qr;
mod range_scan;
mod reductions;
mod spectra_batches;
mod status;
mod svd;
mod triangular;

use crate::blas::Transform;
use crate::memory::read;
use crate::{Queue, Result, Scalar};
use mathmux_api::{Input, Op, Output, RawView, Shape, ensure, error};

pub use batch_pivots::BatchPivots;
pub use batches::{geqrf_batch, getrf_batch, getri_batch, getrs_batch};
pub use batches::{potrf_batch, potrs_batch, ungqr_batch};
pub use cholesky::{posv, potrf, potri, potrs};
pub use condition::{gecon, pocon, trcon};
pub use eigen::{EigenOptions, Pencil, heevd, hegvd};
pub use general_eigen::{geev, geev_values};
pub use groups::{geqrf_group, getrf_group, getri_group, getrs_group};
pub use groups::{potrf_group, potrs_group, ungqr_group};
pub use indefinite::{BlockPivots, hetrf, hetrs, sytrf, sytrs};
pub use lu::{Pivots, gesv, getrf, getri, getrs, getrs_transformed};
pub use mathmux_api::factors::PivotBlock;
pub use qr::{gels, geqrf, gerqf, ungqr, unmqr, unmrq};
pub use reductions::{gebrd, hetrd, ungbr, ungtr, unmtr};
pub use spectra_batches::{gesvd_batch, gesvd_values_batch, heevd_batch};
pub use status::BatchStatus;
pub use svd::{gesvd, gesvd_values};
pub use triangular::{trtri, trtrs};

pub(crate) use composed::register;
pub(crate) use range_scan::{RangeScan, check_finite};

/// Checks that `a` is square, and that `b` has as many rows and matrices.
#[inline]
pub(crate) fn check_system(name: &str, a: &RawView, b: Option<&RawView>) -> Result<()> {
    ensure!(a.rows() == a.cols(), Shape, "`{name}` is {}, and must be square", Shape(a.shape));
    match b {
        Some(b) => check_shape("b", b, [a.rows(), b.cols(), a.count()], name, a),
        None => Ok(()),
    }
}

/// Checks that an operand has the shape that another one calls for.
#[inline]
pub(crate) fn check_shape(
    name: &str,
    view: &RawView,
    shape: [usize; 3],
    other_name: &str,
    other: &RawView,
) -> Result<()> {
    ensure!(
        view.shape == shape,
        Shape,
        "`{other_name}` is {} and `{name}` is {}, but must be {}",
        Shape(other.shape),
        Shape(view.shape),
        Shape(shape)
    );
    Ok(())
}

/// Checks that an operand has a column of `len` elements for each matrix of `a`.
fn check_len(name: &str, view: &RawView, len: usize, a: &RawView) -> Result<()> {
    check_shape(name, view, [len, 1, a.count()], "a", a)
}

/// A transform of the matrix that acts on `b`, as none or the adjoint. What is left is a
/// conjugation, which moves to `b`.
fn to_op<T: Scalar>(transform: Transform, b: Output<'_, T>) -> (Op, Output<'_, T>) {
    match transform {
        Transform::Identity => (Op::None, b),
        Transform::Conjugate => (Op::None, b.conjugate()),
        Transform::Transpose => (Op::adjoint(T::TYPE), b.conjugate()),
        Transform::Adjoint => (Op::adjoint(T::TYPE), b),
    }
}

/// Makes each matrix the leading columns or rows of an identity.
fn set_identity<T: Scalar>(q: &Queue, mut a: Output<T>) -> Result<()> {
    q.fill(T::zero(), a.reborrow())?;
    q.fill(T::one(), a.diagonal())
}

/// The index that a routine's `info` names, if any.
#[inline]
fn reported_index(info: i32, order: usize) -> Result<Option<usize>> {
    match usize::try_from(info) {
        Ok(info) if info <= order => Ok(info.checked_sub(1)),
        _ => Err(error!(Backend, "the library set `info` to {info} for a matrix of order {order}")),
    }
}

/// Gives `call` an `info`, which says whether its iteration converged.
fn converging(call: impl FnOnce(Output<i32>) -> Result<()>) -> Result<()> {
    let mut info = [0];
    call(Output::from_slice(&mut info).write_only())?;
    reported_index(info[0], usize::MAX)?.map_or(Ok(()), |index| Err(error::not_converged(index)))
}

/// Fails if a triangular matrix is singular.
fn check_diagonal<T: Scalar>(q: &Queue, a: Input<T>) -> Result<()> {
    let zero = match a.on_device {
        true => read(q, a.diagonal())?.iter().position(T::is_zero),
        false => (0..a.min_dim()).position(|i| a.get(i, i).is_zero()),
    };
    zero.map_or(Ok(()), |index| Err(error::singular(index)))
}
