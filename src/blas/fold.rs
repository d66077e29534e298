//! Folding layouts into flags, and the cases in which there is nothing to multiply.

use crate::memory::set_all;
use crate::{Queue, Result, Scalar, Uplo};
use mathmux_api::calls::Scale;
use mathmux_api::{Access, Element, Op, Operand};

/// A matrix as an operation on a column-major one. If it has no such form, the router copies it.
#[inline(always)]
pub(crate) fn fold<T: Element>(a: Operand<T>) -> (Op, Operand<T>) {
    if (a.conj || !a.is_col_major()) && a.t().is_col_major() {
        if a.conj { (Op::Adjoint, a.t().conjugate()) } else { (Op::Transpose, a.t()) }
    } else {
        (Op::None, a)
    }
}

/// [`fold`] for a triangular matrix, with the triangle as it is stored.
#[inline(always)]
pub(crate) fn fold_triangle<T: Element>(uplo: Uplo, a: Operand<T>) -> (Uplo, Op, Operand<T>) {
    let (op, a) = fold(a);
    (if op == Op::None { uplo } else { uplo.opposite() }, op, a)
}

/// An output that is not read if `beta` is zero.
#[inline(always)]
pub(crate) fn scaled_by<T: Scalar>(beta: T, y: Operand<T>) -> Operand<T> {
    if beta.is_zero() { y.with_access(Access::Write) } else { y }
}

/// `y = beta·y`, all that is left of a routine whose product vanishes.
///
/// # Safety
/// `y` is writable, and in host memory or the queue's.
#[inline(never)]
pub(crate) unsafe fn apply_beta<T: Scalar>(q: &Queue, beta: T, y: Operand<T>) -> Result<()> {
    // SAFETY: passed on from the caller.
    unsafe {
        match beta {
            _ if y.is_empty() || beta.is_one() => Ok(()),
            _ if beta.is_zero() => set_all(q, T::zero(), y),
            alpha => q.run(Scale { alpha, y }),
        }
    }
}
