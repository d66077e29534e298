//! Solving and inverting, from BLAS and from one another.

use crate::dispatch::Compositions;
use crate::lapack::set_identity;
use crate::memory::Buffer;
use crate::{Diag, Queue, Real, Result, Scalar, Side, Uplo};
use mathmux_api::calls::*;
use mathmux_api::{Batched, Call, Input, Op, Output, Part};

pub(super) fn register<T: Scalar>(all: &mut Compositions) {
    all.add::<Trtrs<T>>(&[Trsm::<T>::KEY], |q, Trtrs { uplo, op, diag, a, b }| {
        q.run(Trsm { side: Side::Left, uplo, op, diag, alpha: T::one(), a, b })
    });
    all.add::<Batched<Potrs<T>>>(&[Batched::<Trsm<T>>::KEY], potrs_batch);
    all.add::<Getri<T>>(&[Getrs::<T>::KEY], |q, Getri { mut a, pivots }| {
        let factors = replace_by_identity(q, a.reborrow())?;
        q.run(Getrs { op: Op::None, a: factors.input(), pivots, b: a })
    });
    all.add::<Batched<Getri<T>>>(
        &[Batched::<Getrs<T>>::KEY],
        |q, Batched(Getri { mut a, pivots })| {
            let factors = replace_by_identity(q, a.reborrow())?;
            q.run(Batched(Getrs { op: Op::None, a: factors.input(), pivots, b: a }))
        },
    );
    all.add::<Trtri<T>>(&[Trsm::<T>::KEY, Combine::<T>::KEY], trtri);
    all.add::<Potri<T>>(&[Trsm::<T>::KEY, Herk::<T>::KEY], potri);
}

fn potrs_batch<T: Scalar>(q: &Queue, calls: Batched<Potrs<T>>) -> Result<()> {
    let (Potrs { uplo, a, mut b }, adjoint) = (calls.0, Op::adjoint(T::TYPE));
    let (side, diag, alpha) = (Side::Left, Diag::NonUnit, T::one());
    let steps = if uplo == Uplo::Lower { [Op::None, adjoint] } else { [adjoint, Op::None] };
    steps
        .into_iter()
        .try_for_each(|op| q.run(Batched(Trsm { side, uplo, op, diag, alpha, a, b: b.reborrow() })))
}

/// Returns what `a` held.
fn replace_by_identity<T: Scalar>(q: &Queue, a: Output<T>) -> Result<Buffer<T>> {
    let before = Buffer::copy_of(q, a.as_input())?;
    set_identity(q, a).map(|()| before)
}

/// The inverse of a triangular matrix, with zeros in the other triangle. Each block column of the
/// identity is solved only with the part of the triangle that reaches it.
fn inverse_of_triangle<T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    diag: Diag,
    a: Input<T>,
) -> Result<Buffer<T>> {
    let (n, mut inverse) = (a.rows(), Buffer::new(q, a.shape)?);
    // Eight block columns take a fifth more arithmetic than the least, and keep the solves large.
    let (width, side, op) = (n.div_ceil(8).next_multiple_of(128), Side::Left, Op::None);
    set_identity(q, inverse.output())?;
    for j in (0..n).step_by(width) {
        let cols = width.min(n - j);
        let (i, rows) = if uplo == Uplo::Lower { (j, n - j) } else { (0, j + cols) };
        let (a, b) = (a.block(i, i, rows, rows), inverse.output().block(i, j, rows, cols));
        q.run(Trsm { side, uplo, op, diag, alpha: T::one(), a, b })?;
    }
    Ok(inverse)
}

fn trtri<T: Scalar>(q: &Queue, Trtri { uplo, diag, a }: Trtri<T>) -> Result<()> {
    let inverse = inverse_of_triangle(q, uplo, diag, a.as_input())?;
    // A unit diagonal is not written, which leaves a triangle of one order less beside it.
    let skipped = usize::from(diag == Diag::Unit);
    let ((i, j), n) =
        (if uplo == Uplo::Lower { (skipped, 0) } else { (0, skipped) }, a.rows() - skipped);
    q.run(Combine::copy(
        Part::Triangle(uplo),
        inverse.input().block(i, j, n, n),
        a.block(i, j, n, n),
    ))
}

/// The inverse of `L·Lᴴ` is `L⁻ᴴ·L⁻¹`, and that of `Uᴴ·U` is `U⁻¹·U⁻ᴴ`.
fn potri<T: Scalar>(q: &Queue, Potri { uplo, a }: Potri<T>) -> Result<()> {
    let inverse = inverse_of_triangle(q, uplo, Diag::NonUnit, a.as_input())?;
    let op = if uplo == Uplo::Lower { Op::adjoint(T::TYPE) } else { Op::None };
    let (alpha, beta) = (Real::nearest(1.0), Real::nearest(0.0));
    q.run(Herk { uplo, op, alpha, beta, a: inverse.input(), c: a })
}
