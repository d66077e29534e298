//! Applying and forming a QR factorization's `Q` by matrix products, for sizes that a vendor's
//! routine cannot take. The workspace is one block of reflectors, and that block times the operand.

use crate::dispatch::Compositions;
use crate::elementwise::{self, InPlace};
use crate::lapack::set_identity;
use crate::memory::Buffer;
use crate::{BatchMut, BatchRef};
use crate::{Diag, Queue, Result, Scalar, Side, Uplo};
use mathmux_api::calls::{Combine, Gemm, Trmm, Trsm, Ungqr, Unmqr};
use mathmux_api::expression::Evaluate;
use mathmux_api::{Call, Input, Op, Output, Part};

/// The reflectors of a block.
const WIDTH: usize = 128;

pub(super) fn register<T: Scalar>(all: &mut Compositions) {
    let steps = &[
        Gemm::<T>::KEY,
        Trsm::<T>::KEY,
        Trmm::<T>::KEY,
        Combine::<T>::KEY,
        Evaluate::key(T::TYPE),
    ];
    all.add::<Unmqr<T>>(steps, unmqr);
    all.add::<Ungqr<T>>(steps, ungqr);
}

/// A product of consecutive reflectors, as `I − V·T·Vᴴ` with an upper triangular `T`.
struct BlockReflector<T> {
    v: Buffer<T>,
    t: Buffer<T>,
}

impl<T: Scalar> BlockReflector<T> {
    /// The block that starts at reflector `first`. It acts on the rows from `first` on.
    ///
    /// With `D = diag(tau)` and `U` the strict upper triangle of `Vᴴ·V`, `T = (I + D·U)⁻¹·D`. That
    /// form divides by no `tau`, which may be zero.
    fn new(q: &Queue, a: Input<T>, tau: Input<T>, first: usize) -> Result<Self> {
        let (width, one, zero) = (WIDTH.min(tau.rows() - first), T::one(), T::zero());
        let (stored, tau) =
            (a.block(first, first, a.rows() - first, width), tau.subrows(first, width));
        let mut v = Buffer::new(q, stored.shape)?;
        q.fill(zero, v.output().subrows(0, width))?;
        q.run(Combine::copy(Part::Triangle(Uplo::Lower), stored, v.output()))?;
        q.fill(one, v.output().diagonal())?;

        let (square, op_a, op) = ([width, width, 1], Op::adjoint(T::TYPE), Op::None);
        let mut gram = Buffer::new(q, square)?;
        q.run(Gemm {
            op_a,
            op_b: op,
            alpha: one,
            beta: zero,
            a: v.input(),
            b: v.input(),
            c: gram.output(),
        })?;
        elementwise::mul(q, BatchRef::new(tau), InPlace, BatchMut::new(gram.output()))?;

        let (mut t, side, uplo, diag) =
            (Buffer::zeros(q, square)?, Side::Left, Uplo::Upper, Diag::Unit);
        q.run(Combine::copy(Part::All, tau, t.output().diagonal()))?;
        q.run(Trsm { side, uplo, op, diag, alpha: one, a: gram.input(), b: t.output() })?;
        Ok(BlockReflector { v, t })
    }

    /// `c = op(H)·c` or `c·op(H)`
    fn apply(&self, q: &Queue, side: Side, op: Op, c: Output<T>) -> Result<()> {
        let (v, t, one) = (self.v.input(), self.t.input(), T::one());
        let shape =
            if side == Side::Left { [t.rows(), c.cols(), 1] } else { [c.rows(), t.rows(), 1] };
        let mut w = Buffer::new(q, shape)?;
        // `c = alpha·op(V)·b + beta·c`, with `V` on the block's side.
        let times_v = |op: Op, alpha, b: Input<T>, beta, c: Output<T>| match side {
            Side::Left => q.run(Gemm { op_a: op, op_b: Op::None, alpha, beta, a: v, b, c }),
            Side::Right => q.run(Gemm {
                op_a: Op::None,
                op_b: op.inverse(T::TYPE),
                alpha,
                beta,
                a: b,
                b: v,
                c,
            }),
        };
        times_v(Op::adjoint(T::TYPE), one, c.as_input(), T::zero(), w.output())?;
        q.run(Trmm {
            side,
            uplo: Uplo::Upper,
            op,
            diag: Diag::NonUnit,
            alpha: one,
            a: t,
            b: w.output(),
        })?;
        times_v(Op::None, -one, w.input(), one, c)
    }
}

fn unmqr<T: Scalar>(q: &Queue, Unmqr { side, op, a, tau, mut c }: Unmqr<T>) -> Result<()> {
    let (blocks, axis) = (tau.rows().div_ceil(WIDTH), usize::from(side == Side::Right));
    // `Q` is the product of the blocks in order, and the one next to `c` acts first.
    let starts_at_last = (side == Side::Left) == (op == Op::None);
    (0..blocks).try_for_each(|step| {
        let first = WIDTH * if starts_at_last { blocks - 1 - step } else { step };
        let reached = c.reborrow().narrowed(axis, first, a.rows() - first);
        BlockReflector::new(q, a, tau, first)?.apply(q, side, op, reached)
    })
}

/// Applies the blocks, from the last to the first, to columns of the identity. Each block's columns
/// become the identity's once its reflectors have been copied.
fn ungqr<T: Scalar>(q: &Queue, Ungqr { mut a, tau }: Ungqr<T>) -> Result<()> {
    let ([m, n, _], mut formed_from) = (a.shape, a.cols());
    for first in (0..tau.rows()).step_by(WIDTH).rev() {
        let block = BlockReflector::new(q, a.as_input(), tau, first)?;
        let (above, rest) = a.reborrow().subcols(first, formed_from - first).split(0, first);
        q.fill(T::zero(), above)?;
        set_identity(q, rest)?;
        block.apply(
            q,
            Side::Left,
            Op::None,
            a.reborrow().block(first, first, m - first, n - first),
        )?;
        formed_from = first;
    }
    Ok(())
}
