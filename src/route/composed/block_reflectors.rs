//! Applying and forming a QR factorization's `Q` by matrix products, for sizes that a vendor's
//! routine cannot take. The workspace is one block of reflectors, and that block times the operand.

use super::Compositions;
use crate::memory::set_all;
use crate::route::{Temporary, assign, set_identity};
use crate::{Diag, Queue, Result, Scalar, Side, Uplo};
use mathmux_api::calls::{Arithmetic, Combine, Gemm, Trmm, Trsm, Ungqr, Unmqr};
use mathmux_api::{Access, Call, Op, Operand, Part, View, for_types};

/// The reflectors of a block.
const WIDTH: usize = 128;

pub(super) fn register(all: &mut Compositions) {
    for_types!(T in scalar => {
        let parts = |_| vec![Gemm::<T>::KEY, Trsm::<T>::KEY, Trmm::<T>::KEY, Combine::<T>::KEY, Arithmetic::<T>::KEY];
        all.add(parts, unmqr::<T>);
        all.add(parts, ungqr::<T>);
    });
}

fn input<T: Scalar>(operand: Operand<T>) -> Operand<T> {
    operand.with_access(Access::Read)
}

/// A product of consecutive reflectors, as `I − V·T·Vᴴ` with an upper triangular `T`.
struct BlockReflector<T> {
    v: Temporary<T>,
    t: Temporary<T>,
}

impl<T: Scalar> BlockReflector<T> {
    /// The block that starts at reflector `first`. It acts on the rows from `first` on.
    ///
    /// With `D = diag(tau)` and `U` the strict upper triangle of `Vᴴ·V`, `T = (I + D·U)⁻¹·D`. That
    /// form divides by no `tau`, which may be zero.
    ///
    /// # Safety
    /// `a` and `tau` are a valid call's, and have that reflector.
    unsafe fn new(q: &Queue, a: Operand<T>, tau: Operand<T>, first: usize) -> Result<Self> {
        let (width, one, zero) = (WIDTH.min(tau.rows() - first), T::one(), T::zero());
        let (stored, tau) =
            (a.block(first, first, a.rows() - first, width), tau.block(first, 0, width, 1));
        let (square, op) = ([width, width, 1], Op::None);
        let (v, t, gram) = (
            Temporary::new(q, stored.shape)?,
            Temporary::new(q, square)?,
            Temporary::new(q, square)?,
        );
        let (side, uplo, diag) = (Side::Left, Uplo::Upper, Diag::Unit);
        // SAFETY: the caller's operands are only read, and the three matrices are new.
        unsafe {
            set_all(q, zero, v.block(0, 0, width, width))?;
            assign(q, Part::Triangle(Uplo::Lower), one, stored, *v)?;
            set_all(q, one, v.map(View::diagonal))?;
            let (op_a, a) = (Op::adjoint(T::TYPE), input(*v));
            q.step(Gemm { op_a, op_b: op, alpha: one, beta: zero, a, b: a, c: *gram })?;
            q.step(Arithmetic::product(
                input(tau.map(|view| view.broadcast(square))),
                input(*gram),
                *gram,
            ))?;
            set_all(q, zero, *t)?;
            assign(q, Part::All, one, tau, t.map(View::diagonal))?;
            q.step(Trsm { side, uplo, op, diag, alpha: one, a: input(*gram), b: *t })?;
        }
        Ok(BlockReflector { v, t })
    }

    /// `c = op(H)·c` or `c·op(H)`
    ///
    /// # Safety
    /// `c` is a writable matrix in the queue's memory, and has the block's order on that side.
    unsafe fn apply(&self, q: &Queue, side: Side, op: Op, c: Operand<T>) -> Result<()> {
        let (v, one, width) = (input(*self.v), T::one(), self.t.rows());
        let shape = if side == Side::Left { [width, c.cols(), 1] } else { [c.rows(), width, 1] };
        let w = Temporary::new(q, shape)?;
        // `c = alpha·op(V)·b + beta·c`, with `V` on the block's side.
        let times_v = |op, alpha, b, beta, c| match side {
            Side::Left => Gemm { op_a: op, op_b: Op::None, alpha, beta, a: v, b: input(b), c },
            Side::Right => {
                let op_b = op.inverse(T::TYPE);
                Gemm { op_a: Op::None, op_b, alpha, beta, a: input(b), b: v, c }
            }
        };
        let (uplo, diag) = (Uplo::Upper, Diag::NonUnit);
        // SAFETY: the caller vouches for `c`, and `w` is new.
        unsafe {
            q.step(times_v(Op::adjoint(T::TYPE), one, c, T::zero(), *w))?;
            q.step(Trmm { side, uplo, op, diag, alpha: one, a: input(*self.t), b: *w })?;
            q.step(times_v(Op::None, -one, *w, one, c))
        }
    }
}

unsafe fn unmqr<T: Scalar>(q: &Queue, &Unmqr { side, op, a, tau, c }: &Unmqr<T>) -> Result<()> {
    let (blocks, axis) = (tau.rows().div_ceil(WIDTH), usize::from(side == Side::Right));
    // `Q` is the product of the blocks in order, and the one next to `c` acts first.
    let starts_at_last = (side == Side::Left) == (op == Op::None);
    (0..blocks).try_for_each(|step| {
        let first = WIDTH * if starts_at_last { blocks - 1 - step } else { step };
        let reached = c.map(|view| view.narrowed(axis, first, a.rows() - first));
        // SAFETY: the call is valid, and this is the part of `c` that the block reaches.
        unsafe { BlockReflector::new(q, a, tau, first)?.apply(q, side, op, reached) }
    })
}

/// Applies the blocks, from the last to the first, to columns of the identity. Each block's columns
/// become the identity's once its reflectors have been copied.
unsafe fn ungqr<T: Scalar>(q: &Queue, &Ungqr { a, tau }: &Ungqr<T>) -> Result<()> {
    let ([m, n, _], mut formed_from) = (a.shape, a.cols());
    for first in (0..tau.rows()).step_by(WIDTH).rev() {
        let cols = formed_from - first;
        // SAFETY: the call is valid, and these are parts of its matrix.
        unsafe {
            let block = BlockReflector::new(q, a, tau, first)?;
            set_all(q, T::zero(), a.block(0, first, first, cols))?;
            set_identity(q, a.block(first, first, m - first, cols))?;
            block.apply(q, Side::Left, Op::None, a.block(first, first, m - first, n - first))?;
        }
        formed_from = first;
    }
    Ok(())
}
