//! Every product of reflectors is a QR factorization's, seen reversed, adjoint or shifted by one.

use crate::dispatch::Compositions;
use crate::elementwise::{self, InPlace};
use crate::lapack::set_identity;
use crate::memory::Buffer;
use crate::{BatchMut, BatchRef};
use crate::{Queue, Result, Scalar, Side, Uplo};
use mathmux_api::calls::*;
use mathmux_api::expression::Evaluate;
use mathmux_api::{Batched, BorrowKind, Call, Form, Input, Op, Operand, Output, Part};

pub(super) fn register<T: Scalar>(all: &mut Compositions) {
    let (apply, generate) = (Unmqr::<T>::KEY, Ungqr::<T>::KEY);
    all.add::<Gerqf<T>>(&[Geqrf::<T>::KEY], |q, Gerqf { a, tau }| {
        q.run(Geqrf { a: turned(a.h()), tau: turned(tau) })
    });
    all.add::<Unmrq<T>>(&[apply], |q, Unmrq { side, op, a, tau, c }| {
        q.run(Unmqr {
            side,
            op: op.inverse(T::TYPE),
            a: turned(a.h()),
            tau: turned(tau),
            c: turned(c),
        })
    });
    all.add::<Unmtr<T>>(&[apply], unmtr);
    all.add::<Ungtr<T>>(&[generate], |q, Ungtr { uplo, a, tau }| match uplo {
        Uplo::Lower => generate_shifted(q, a, tau),
        Uplo::Upper => generate_shifted(q, turned(a), turned(tau)),
    });
    all.add::<Ungbr<T>>(&[generate], ungbr);
    let on_gpu = [generate, Batched::<Gemm<T>>::KEY, Evaluate::key(T::TYPE)];
    all.add_per_device::<Batched<Ungqr<T>>>(&[generate], &on_gpu, ungqr_batch);
}

/// The matrix with its rows and its columns in reverse order.
fn turned<T: Scalar, B: BorrowKind>(a: Operand<T, B>) -> Operand<T, B> {
    a.reversed(0).reversed(1)
}

fn unmtr<T: Scalar>(q: &Queue, Unmtr { side, uplo, op, a, tau, c }: Unmtr<T>) -> Result<()> {
    let (a, tau, c) =
        if uplo == Uplo::Lower { (a, tau, c) } else { (turned(a), turned(tau), turned(c)) };
    let (n, axis) = (a.rows() - 1, usize::from(side == Side::Right));
    q.run(Unmqr { side, op, a: a.block(1, 0, n, n), tau, c: c.narrowed(axis, 1, n) })
}

fn ungbr<T: Scalar>(q: &Queue, Ungbr { side, depth, a, tau }: Ungbr<T>) -> Result<()> {
    match side {
        Side::Left if depth <= a.rows() => q.run(Ungqr { a, tau }),
        Side::Left => generate_shifted(q, a, tau),
        Side::Right if depth < a.cols() => q.run(Ungqr { a: a.h(), tau }),
        Side::Right => generate_shifted(q, a.h(), tau),
    }
}

/// Makes a square `a` the product of the reflectors that lie below its subdiagonal.
fn generate_shifted<T: Scalar>(q: &Queue, a: Output<T>, tau: Input<T>) -> Result<()> {
    let n = a.rows() - 1;
    q.with_placed(a, [Form::Matrix], |q, mut a| {
        let mut inner = Buffer::copy_of(q, a.as_input().block(1, 0, n, n))?;
        q.run(Ungqr { a: inner.output(), tau: tau.subrows(0, n) })?;
        set_identity(q, a.reborrow())?;
        q.copy(inner.input(), a.block(1, 1, n, n))
    })
}

/// On a GPU, a few launches for each reflector beat a few for each matrix, if there are more of those.
fn ungqr_batch<T: Scalar>(q: &Queue, calls: Batched<Ungqr<T>>) -> Result<()> {
    let ([m, n, count], reflectors) = (calls.0.a.shape, calls.0.tau.rows());
    if q.accelerator().is_none() || count <= reflectors {
        return q.run_each(calls);
    }
    let (Ungqr { mut a, tau }, one, zero) = (calls.0, T::one(), T::zero());
    let (mut vectors, mut sums) =
        (Buffer::new(q, [m, reflectors, count])?, Buffer::new(q, [1, n, count])?);
    q.run(Combine::copy(Part::All, a.as_input().subcols(0, reflectors), vectors.output()))?;
    q.fill(one, vectors.output().diagonal())?;
    set_identity(q, a.reborrow())?;
    let (adjoint, op_b) = (Op::adjoint(T::TYPE), Op::None);
    for k in (0..reflectors).rev() {
        // rest −= v·(tau·vᴴ·rest)
        let (v, rest) =
            (vectors.input().block(k, k, m - k, 1), a.reborrow().block(k, k, m - k, n - k));
        let mut w = sums.output().subcols(0, n - k);
        q.run(Batched(Gemm {
            op_a: adjoint,
            op_b,
            alpha: one,
            beta: zero,
            a: v,
            b: rest.as_input(),
            c: w.reborrow(),
        }))?;
        elementwise::mul(
            q,
            BatchRef::new(tau.subrows(k, 1)),
            InPlace,
            BatchMut::new(w.reborrow()),
        )?;
        q.run(Batched(Gemm {
            op_a: Op::None,
            op_b,
            alpha: -one,
            beta: one,
            a: v,
            b: w.as_input(),
            c: rest,
        }))?;
    }
    Ok(())
}
