//! Every product of reflectors is a QR factorization's, seen reversed, adjoint or shifted by one.

use super::Compositions;
use crate::memory::set_all;
use crate::route::{Temporary, assign, placed, set_identity};
use crate::{Element, Queue, Result, Scalar, Side, Uplo};
use mathmux_api::calls::*;
use mathmux_api::{Access, Batched, Call, Op, Operand, Part, View, for_types};

pub(super) fn register(all: &mut Compositions) {
    // SAFETY: each call is valid, and the new one has other views of its operands.
    unsafe {
        for_types!(T in scalar => {
            all.add(|_| vec![Geqrf::<T>::KEY], |q, &Gerqf::<T> { a, tau }| {
                q.step(Geqrf { a: turned(a.after(Op::Adjoint)), tau: turned(tau) })
            });
            all.add(|_| vec![Unmqr::<T>::KEY], |q, &Unmrq::<T> { side, op, a, tau, c }| {
                let (op, a) = (op.inverse(T::TYPE), turned(a.after(Op::Adjoint)));
                q.step(Unmqr { side, op, a, tau: turned(tau), c: turned(c) })
            });
            all.add(|_| vec![Unmqr::<T>::KEY], unmtr::<T>);
            all.add(|_| vec![Ungqr::<T>::KEY], |q, &Ungtr::<T> { uplo, a, tau }| match uplo {
                Uplo::Lower => generate_shifted(q, a, tau),
                Uplo::Upper => generate_shifted(q, turned(a), turned(tau)),
            });
            all.add(|_| vec![Ungqr::<T>::KEY], ungbr::<T>);
            let parts = |on_gpu| match on_gpu {
                true => vec![Ungqr::<T>::KEY, Batched::<Gemm<T>>::KEY, Arithmetic::<T>::KEY],
                false => vec![Ungqr::<T>::KEY],
            };
            all.add(parts, ungqr_batch::<T>);
        });
    }
}

/// The matrix with its rows and its columns in reverse order.
fn turned<T: Scalar>(a: Operand<T>) -> Operand<T> {
    a.map(|view| view.reversed(0).reversed(1))
}

unsafe fn unmtr<T: Scalar>(
    q: &Queue,
    &Unmtr { side, uplo, op, a, tau, c }: &Unmtr<T>,
) -> Result<()> {
    let [a, tau, c] = if uplo == Uplo::Lower { [a, tau, c] } else { [a, tau, c].map(turned) };
    let (n, axis) = (a.rows(), usize::from(side == Side::Right));
    let (a, c) = (a.block(1, 0, n - 1, n - 1), c.map(|view| view.narrowed(axis, 1, n - 1)));
    // SAFETY: the call is valid, and these are parts of its operands.
    unsafe { q.step(Unmqr { side, op, a, tau, c }) }
}

unsafe fn ungbr<T: Scalar>(q: &Queue, &Ungbr { side, depth, a, tau }: &Ungbr<T>) -> Result<()> {
    // SAFETY: the call is valid.
    unsafe {
        match side {
            Side::Left if depth <= a.rows() => q.step(Ungqr { a, tau }),
            Side::Left => generate_shifted(q, a, tau),
            Side::Right if depth < a.cols() => q.step(Ungqr { a: a.after(Op::Adjoint), tau }),
            Side::Right => generate_shifted(q, a.after(Op::Adjoint), tau),
        }
    }
}

/// Makes a square `a` the product of the reflectors that lie below its subdiagonal.
unsafe fn generate_shifted<T: Scalar>(q: &Queue, a: Operand<T>, tau: Operand<T>) -> Result<()> {
    let n = a.rows() - 1;
    let tau = tau.block(0, 0, n, 1);
    // SAFETY: the operands are a valid call's, and the copy is new.
    unsafe {
        placed!(q, [a as Matrix], {
            let inner = Temporary::copy_of(q, a.block(1, 0, n, n))?;
            if n > 0 {
                q.step(Ungqr { a: *inner, tau })?;
            }
            set_identity(q, a)?;
            q.transfer(**inner, *a.block(1, 1, n, n))
        })
    }
}

/// On a GPU, a few launches for each reflector beat a few for each matrix, if there are more of those.
unsafe fn ungqr_batch<T: Scalar>(q: &Queue, calls: &Batched<Ungqr<T>>) -> Result<()> {
    let Ungqr { a, tau } = calls.0;
    let ([m, n, count], one) = (a.shape, T::one());
    // SAFETY: the call is valid, and the temporaries are new.
    unsafe {
        if q.accelerator().is_none() || count <= tau.rows() {
            return super::many::batch(q, calls);
        }
        let (vectors, sums) =
            (Temporary::new(q, [m, tau.rows(), count])?, Temporary::new(q, [1, n, count])?);
        assign(q, Part::All, one, a.block(0, 0, m, tau.rows()), *vectors)?;
        set_all(q, one, vectors.map(View::diagonal))?;
        set_identity(q, a)?;
        for k in (0..tau.rows()).rev() {
            let (v, rest) = (
                vectors.block(k, k, m - k, 1).with_access(Access::Read),
                a.block(k, k, m - k, n - k),
            );
            let (w, op_b) = (sums.block(0, 0, 1, n - k), Op::None);
            let [rest_in, w_in] = [rest, w].map(|input| input.with_access(Access::Read));
            q.step(Batched(Gemm {
                op_a: Op::adjoint(T::TYPE),
                op_b,
                alpha: one,
                beta: T::zero(),
                a: v,
                b: rest_in,
                c: w,
            }))?;
            q.step(Arithmetic::product(
                tau.element(k).map(|view| view.broadcast(w.shape)),
                w_in,
                w,
            ))?;
            q.step(Batched(Gemm {
                op_a: Op::None,
                op_b,
                alpha: -one,
                beta: one,
                a: v,
                b: w_in,
                c: rest,
            }))?;
        }
    }
    Ok(())
}
