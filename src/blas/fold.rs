//! Folding layouts into flags.

use crate::view::Shape;
use crate::{BandRef, Queue, Result, Scalar, Uplo};
use mathmux_api::{Access, Element, Op, Operand, ensure};

/// A matrix as an operation on a column-major one. If it has no such form, the router copies it.
#[inline(always)]
pub(crate) fn to_col_major_op<T: Element>(a: Operand<T>) -> (Op, Operand<T>) {
    if (a.conj || !a.is_col_major()) && a.t().is_col_major() {
        if a.conj { (Op::Adjoint, a.t().conjugate()) } else { (Op::Transpose, a.t()) }
    } else {
        (Op::None, a)
    }
}

/// [`to_col_major_op`] for a triangular matrix, with the triangle as it is stored.
#[inline(always)]
pub(crate) fn fold_triangle<T: Element>(uplo: Uplo, a: Operand<T>) -> (Uplo, Op, Operand<T>) {
    let (op, a) = to_col_major_op(a);
    (if op == Op::None { uplo } else { uplo.opposite() }, op, a)
}

/// An output that is not read if `beta` is zero.
#[inline(always)]
pub(crate) fn scaled_by<T: Scalar>(beta: T, y: Operand<T>) -> Operand<T> {
    if beta.is_zero() { y.with_access(Access::Write) } else { y }
}

/// The stored triangle of a symmetric matrix (`mirror` transposes) or a Hermitian one (it is the
/// adjoint), by columns if it can be. A row-major Hermitian one comes out conjugated.
#[inline(always)]
pub(crate) fn fold_mirrored<T: Element>(
    mirror: Op,
    uplo: Uplo,
    a: Operand<T>,
) -> (Uplo, Operand<T>) {
    if a.prefers_transpose() { (uplo.opposite(), a.after(mirror)) } else { (uplo, a) }
}

/// Band or packed storage as an operation on what is stored. It stays conjugated only where BLAS
/// has no such operation.
#[inline(always)]
pub(crate) fn fold_stored<T: Element>(is_transposed: bool, a: Operand<T>) -> (Op, Operand<T>) {
    match (is_transposed, a.conj) {
        (false, _) => (Op::None, a),
        (true, false) => (Op::Transpose, a),
        (true, true) => (Op::Adjoint, a.conjugate()),
    }
}

/// The storage of one triangle of a square band matrix, and which triangle it is there.
pub(crate) fn band_triangle<T: Element>(
    q: &Queue,
    uplo: Uplo,
    a: BandRef<'_, T>,
) -> Result<(Uplo, Operand<T>)> {
    let (storage, n) = (q.accept("a", a.storage.raw)?, a.rows());
    ensure!(n == a.cols(), Shape, "`a` is {}, and must be square", Shape([n, a.cols(), 1]));
    let stored = if a.is_transposed { uplo.opposite() } else { uplo };
    let (lower, upper) =
        (a.stored_lower.min(n.saturating_sub(1)), a.stored_upper.min(n.saturating_sub(1)));
    let (first, diagonals) = if stored == Uplo::Lower { (0, lower) } else { (upper, upper) };
    Ok((stored, storage.block(a.stored_upper - first, 0, diagonals + 1, n)))
}

/// Whether a view is square of order `n`.
#[inline(always)]
pub(crate) fn is_square<T>(a: &Operand<T>, n: usize) -> bool {
    a.rows() == n && a.cols() == n
}
