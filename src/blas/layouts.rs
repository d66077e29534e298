//! Folding layouts into flags.

use crate::{BandRef, Element, Queue, Result, Scalar, Uplo};
use mathmux_api::{BorrowKind, Input, Op, Operand, Output, Shape, ensure};

/// A matrix as an operation on a column-major one. If it has no such form, the dispatcher copies it.
#[inline]
pub(super) fn to_col_major_op<T: Element>(a: Input<'_, T>) -> (Op, Input<'_, T>) {
    if (a.conj || !a.is_col_major()) && a.t().is_col_major() {
        if a.conj { (Op::Adjoint, a.t().conjugate()) } else { (Op::Transpose, a.t()) }
    } else {
        (Op::None, a)
    }
}

/// [`to_col_major_op`] for a triangular matrix, with the triangle as it is stored.
#[inline]
pub(super) fn fold_triangle<T: Element>(uplo: Uplo, a: Input<'_, T>) -> (Uplo, Op, Input<'_, T>) {
    let (op, a) = to_col_major_op(a);
    (if op == Op::None { uplo } else { uplo.opposite() }, op, a)
}

/// An output that is not read if `beta` is zero.
#[inline]
pub(super) fn scaled_by<T: Scalar>(beta: T, y: Output<'_, T>) -> Output<'_, T> {
    if beta.is_zero() { y.write_only() } else { y }
}

/// The stored triangle of a symmetric matrix (`mirror` transposes) or a Hermitian one (it is the
/// adjoint), by columns if it can be. A row-major Hermitian one comes out conjugated.
#[inline]
pub(super) fn fold_mirrored<T: Element>(
    mirror: Op,
    uplo: Uplo,
    a: Input<'_, T>,
) -> (Uplo, Input<'_, T>) {
    if a.prefers_transpose() { (uplo.opposite(), a.after(mirror)) } else { (uplo, a) }
}

/// Band or packed storage as an operation on what is stored. It stays conjugated only where BLAS
/// has no such operation.
#[inline]
pub(super) fn fold_stored<T: Element>(is_transposed: bool, a: Input<'_, T>) -> (Op, Input<'_, T>) {
    match (is_transposed, a.conj) {
        (false, _) => (Op::None, a),
        (true, false) => (Op::Transpose, a),
        (true, true) => (Op::Adjoint, a.conjugate()),
    }
}

/// The storage of one triangle of a square band matrix, and which triangle it is there.
pub(super) fn band_triangle<'a, T: Element>(
    q: &Queue,
    uplo: Uplo,
    a: BandRef<'a, T>,
) -> Result<(Uplo, Input<'a, T>)> {
    let (storage, n) = (q.accept("a", a.storage.input())?, a.rows());
    ensure!(n == a.cols(), Shape, "`a` is {}, and must be square", Shape([n, a.cols(), 1]));
    let stored = if a.is_transposed { uplo.opposite() } else { uplo };
    let (lower, upper) =
        (a.stored_lower.min(n.saturating_sub(1)), a.stored_upper.min(n.saturating_sub(1)));
    let (first, diagonals) = if stored == Uplo::Lower { (0, lower) } else { (upper, upper) };
    Ok((stored, storage.block(a.stored_upper - first, 0, diagonals + 1, n)))
}

/// A vector with a positive increment and no conjugation, for routines that heed neither.
#[inline]
pub(super) fn forward<T: Element, B: BorrowKind>(x: Operand<T, B>) -> Operand<T, B> {
    if x.inc() < 0 { x.unconjugated().reversed(0) } else { x.unconjugated() }
}
