//! BLAS's extensions, from element-wise kernels and `gemm`. They serve batches as they do one
//! problem.

use crate::blas::folded::multiply;
use crate::dispatch::Compositions;
use crate::memory::Buffer;
use crate::{BatchMut, BatchRef, Element, elementwise};
use crate::{Queue, Result, Scalar, Uplo};
use mathmux_api::calls::*;
use mathmux_api::expression::Evaluate;
use mathmux_api::{Batched, Call, Op, Part, Term};
use num_traits::{One, Zero};

pub(super) fn register<T: Scalar>(all: &mut Compositions) {
    let (combine, arithmetic) = (&[Combine::<T>::KEY], &[Evaluate::key(T::TYPE)]);
    all.add::<Axpby<T>>(combine, |q, Axpby { alpha, beta, x, y }| {
        q.run(Combine::sum(alpha, x.into(), beta, Term::Output, y))
    });
    all.add::<Batched<Axpy<T>>>(combine, |q, Batched(Axpy { alpha, x, y })| {
        q.run(Combine::sum(alpha, x.into(), T::one(), Term::Output, y))
    });
    all.add::<Batched<CopyVector<T>>>(&[Assign::<T>::KEY], |q, Batched(CopyVector { x, y })| {
        q.run(Assign { x, y })
    });
    all.add::<Omatcopy<T>>(combine, omatcopy);
    all.add::<Batched<Omatcopy<T>>>(combine, |q, calls| omatcopy(q, calls.0));
    all.add::<Omatadd<T>>(combine, omatadd);
    all.add::<Batched<Omatadd<T>>>(combine, |q, calls| omatadd(q, calls.0));
    all.add::<Imatcopy<T>>(combine, imatcopy);
    all.add::<Batched<Imatcopy<T>>>(combine, |q, calls| imatcopy(q, calls.0));
    all.add::<Dgmm<T>>(arithmetic, multiply);
    all.add::<Batched<Dgmm<T>>>(arithmetic, |q, calls| multiply(q, calls.0));
    all.add::<Gemmt<T>>(&[Gemm::<T>::KEY, Combine::<T>::KEY], gemmt);
    all.add::<AbsSums<T>>(&[Evaluate::key(T::Real::TYPE), Gemv::<T::Real>::KEY], abs_sums);
}

fn omatcopy<T: Scalar>(q: &Queue, Omatcopy { op, alpha, a, b }: Omatcopy<T>) -> Result<()> {
    q.run(Combine::scaled(alpha, a.after(op).into(), b))
}

fn omatadd<T: Scalar>(q: &Queue, call: Omatadd<T>) -> Result<()> {
    let Omatadd { op_a, op_b, alpha, beta, a, b, c } = call;
    q.run(Combine::sum(alpha, a.after(op_a).into(), beta, b.after(op_b).into(), c))
}

fn imatcopy<T: Scalar>(q: &Queue, Imatcopy { op, alpha, a }: Imatcopy<T>) -> Result<()> {
    let before = Buffer::copy_of(q, a.as_input())?;
    q.run(Combine::scaled(alpha, before.input().after(op).into(), a.transposed_in_place()))
}

/// Block column by block column: the diagonal block goes through a copy, and the rest is a `gemm`.
fn gemmt<T: Scalar>(q: &Queue, call: Gemmt<T>) -> Result<()> {
    let Gemmt { uplo, op_a, op_b, alpha, beta, a, b, mut c } = call;
    let n = c.rows();
    // A quarter of the order wastes an eighth of a full product, and keeps the pieces large.
    let width = (n / 4).next_multiple_of(128).clamp(256, 2048).min(n);
    let mut room = Buffer::new(q, [width, width, 1])?;
    let rows_of_a = |i, rows| a.narrowed(usize::from(op_a != Op::None), i, rows);
    for j in (0..n).step_by(width) {
        let cols = width.min(n - j);
        let b = b.narrowed(usize::from(op_b == Op::None), j, cols);

        let mut whole = room.output().block(0, 0, cols, cols);
        q.run(Gemm {
            op_a,
            op_b,
            alpha,
            beta: T::zero(),
            a: rows_of_a(j, cols),
            b,
            c: whole.reborrow(),
        })?;
        let diagonal = c.reborrow().block(j, j, cols, cols);
        let sum = Combine::sum(T::one(), whole.as_input().into(), beta, Term::Output, diagonal);
        q.run(Combine { part: Part::Triangle(uplo), ..sum })?;

        let (i, rows) = if uplo == Uplo::Lower { (j + cols, n - j - cols) } else { (0, j) };
        let rest = c.reborrow().block(i, j, rows, cols);
        q.run(Gemm { op_a, op_b, alpha, beta, a: rows_of_a(i, rows), b, c: rest })?;
    }
    Ok(())
}

/// It adds by products with ones, because [`Sum`] needs double precision, which some devices lack.
fn abs_sums<T: Scalar>(q: &Queue, AbsSums { a, sums }: AbsSums<T>) -> Result<()> {
    let (mut moduli, (of_rows, of_cols)) = (Buffer::new(q, a.shape)?, sums.split(1, 1));
    elementwise::abs(q, BatchRef::new(a), BatchMut::new(moduli.output()))?;
    let (alpha, beta, mut ones) = (One::one(), Zero::zero(), Buffer::new(q, [a.rows(), 1, 1])?);
    q.fill(alpha, ones.output())?;
    let (a, x) = (moduli.input(), ones.input());
    q.run(Gemv { op: Op::None, alpha, beta, a, x, y: of_rows.write_only() })?;
    q.run(Gemv { op: Op::Transpose, alpha, beta, a, x, y: of_cols.write_only() })
}
