//! Level 3 with a triangle among the operands. Halving it leaves general products for faer, and
//! small diagonal blocks, which are worked on in a copy.

use crate::level3::{multiply, on_the_left};
use crate::memory::{apply_beta, copy};
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Gemmt, Hemm, Her2k, Herk, Symm, Syr2k, Syrk, Trmm};
use mathmux_api::{Diag, Op, RawOperand, RawView, Scalar, Side, Uplo, for_types};
use mathmux_faer::Faer;
use std::mem::MaybeUninit;

pub(crate) fn register(kernels: &mut Kernels) {
    // SAFETY: each call is valid.
    unsafe {
        for_types!(T in scalar => {
            kernels.add(|pool, &Gemmt::<T> { uplo, op_a, op_b, alpha, beta, a, b, c }| {
                multiply_triangle(pool, uplo, alpha, a.after(op_a), b.after(op_b), beta, c)
            });
            kernels.add(|pool, &Syrk::<T> { uplo, op, alpha, beta, a, c }| {
                multiply_triangle(pool, uplo, alpha, a.after(op), a.after(op).t(), beta, c)
            });
            kernels.add(|pool, &Herk::<T> { uplo, op, alpha, beta, a, c }| {
                let (alpha, beta, a) = (T::from_real(alpha), T::from_real(beta), a.after(op));
                with_real_diagonal(c, || multiply_triangle(pool, uplo, alpha, a, a.after(Op::Adjoint), beta, c))
            });
            kernels.add(|pool, &Syr2k::<T> { uplo, op, alpha, beta, a, b, c }| {
                multiply_triangle(pool, uplo, alpha, a.after(op), b.after(op).t(), beta, c);
                multiply_triangle(pool, uplo, alpha, b.after(op), a.after(op).t(), T::from(1.0), c);
            });
            kernels.add(|pool, &Her2k::<T> { uplo, op, alpha, beta, a, b, c }| {
                let (a, b) = (a.after(op), b.after(op));
                with_real_diagonal(c, || {
                    multiply_triangle(pool, uplo, alpha, a, b.after(Op::Adjoint), T::from_real(beta), c);
                    multiply_triangle(pool, uplo, alpha.conjugate(), b, a.after(Op::Adjoint), T::from(1.0), c);
                })
            });
            kernels.add(|pool, &Symm::<T> { side, uplo, alpha, beta, a, b, c }| {
                mirrored(pool, Op::Transpose, side, uplo, [alpha, beta], [a, b, c])
            });
            kernels.add(|pool, &Hemm::<T> { side, uplo, alpha, beta, a, b, c }| {
                mirrored(pool, Op::Adjoint, side, uplo, [alpha, beta], [a, b, c])
            });
            kernels.add(|pool, &Trmm::<T> { side, uplo, op, diag, alpha, a, b }| {
                let (uplo, a, b) = on_the_left(side, uplo, op, a, b);
                triangle_times(pool, uplo, diag, alpha, a, b)
            });
        });
    }
}

/// The order of the diagonal blocks that are worked on in a copy.
pub(crate) const BLOCK: usize = 32;

/// Runs `body` on an uninitialized `n × n` matrix on the stack, for an `n` up to [`BLOCK`].
#[inline(never)]
pub(crate) fn with_block<T: Scalar, R>(n: usize, body: impl FnOnce(RawOperand<T>) -> R) -> R {
    assert!(n <= BLOCK);
    let mut memory = [MaybeUninit::<T>::uninit(); BLOCK * BLOCK];
    body(RawOperand::new(RawView::dense(memory.as_mut_ptr().cast(), T::TYPE, [n, n, 1], false)))
}

/// Where a triangle of order `n` is halved, so that its blocks suit the vector kernels.
pub(crate) fn half(n: usize) -> usize {
    (n / 2).next_multiple_of(BLOCK / 2)
}

/// [`multiply`] on the lower triangle of `c`.
///
/// faer has this too, but for `c64` it also writes above the diagonal.
///
/// # Safety
/// As for [`multiply`].
pub(crate) unsafe fn multiply_lower<T: Scalar + Faer>(
    pool: &Pool,
    alpha: T,
    a: RawOperand<T>,
    b: RawOperand<T>,
    beta: T,
    c: RawOperand<T>,
) {
    let (n, k) = (c.rows(), a.cols());
    // SAFETY: the blocks lie within the caller's matrices, and the product is written before it
    // is read.
    unsafe {
        if n <= BLOCK {
            return with_block(n, |product| {
                multiply(pool, alpha, a, b, T::zero(), product);
                for j in 0..n {
                    let below = c.block(j, j, n - j, 1);
                    apply_beta(beta, below);
                    (j..n).for_each(|i| *c.at(i, j) += *product.at(i, j));
                }
            });
        }
        let h = half(n);
        let (top, bottom) = (a.block(0, 0, h, k), a.block(h, 0, n - h, k));
        let (left, right) = (b.block(0, 0, k, h), b.block(0, h, k, n - h));
        multiply_lower(pool, alpha, top, left, beta, c.block(0, 0, h, h));
        multiply(pool, alpha, bottom, left, beta, c.block(h, 0, n - h, h));
        multiply_lower(pool, alpha, bottom, right, beta, c.block(h, h, n - h, n - h));
    }
}

/// [`multiply`] on either triangle of `c`.
///
/// # Safety
/// As for [`multiply`].
unsafe fn multiply_triangle<T: Scalar + Faer>(
    pool: &Pool,
    uplo: Uplo,
    alpha: T,
    a: RawOperand<T>,
    b: RawOperand<T>,
    beta: T,
    c: RawOperand<T>,
) {
    let (a, b, c) = if uplo == Uplo::Lower { (a, b, c) } else { (b.t(), a.t(), c.t()) };
    // SAFETY: transposing all three leaves them as valid as they were.
    unsafe { multiply_lower(pool, alpha, a, b, beta, c) }
}

/// Runs `update` on a matrix whose diagonal is real, whatever was stored and however it rounds.
///
/// # Safety
/// `c` is a writable, square host matrix.
unsafe fn with_real_diagonal<T: Scalar>(c: RawOperand<T>, update: impl FnOnce()) {
    // SAFETY: the caller vouches for `c`.
    let make_real =
        || (0..c.rows()).for_each(|i| unsafe { *c.at(i, i) = T::from_real((*c.at(i, i)).real()) });
    make_real();
    update();
    make_real();
}

/// The two diagonal blocks of a square matrix, and the one between them in its `uplo` triangle.
fn quarters<T: Scalar>(uplo: Uplo, a: RawOperand<T>) -> [RawOperand<T>; 3] {
    let (h, rest) = (half(a.rows()), a.rows() - half(a.rows()));
    let between = if uplo == Uplo::Lower { a.block(h, 0, rest, h) } else { a.block(0, h, h, rest) };
    [a.block(0, 0, h, h), a.block(h, h, rest, rest), between]
}

/// The rows of `b` that meet each diagonal block.
fn halves<T: Scalar>(b: RawOperand<T>) -> [RawOperand<T>; 2] {
    let h = half(b.rows());
    [b.block(0, 0, h, b.cols()), b.block(h, 0, b.rows() - h, b.cols())]
}

/// `symm` or `hemm`: the other triangle of `a` is the `mirror` of the stored one.
///
/// # Safety
/// As for [`multiply`].
unsafe fn mirrored<T: Scalar + Faer>(
    pool: &Pool,
    mirror: Op,
    side: Side,
    uplo: Uplo,
    [alpha, beta]: [T; 2],
    [a, b, c]: [RawOperand<T>; 3],
) {
    let left = |uplo, factors, operands| {
        // SAFETY: each time, these are parts of the caller's matrices.
        unsafe { mirrored(pool, mirror, Side::Left, uplo, factors, operands) }
    };
    let n = a.rows();
    // SAFETY: the caller vouches for the matrices, and all of the block is written before it is read.
    unsafe {
        if side == Side::Right {
            left(uplo.opposite(), [alpha, beta], [a.t(), b.t(), c.t()])
        } else if uplo == Uplo::Upper {
            left(Uplo::Lower, [alpha, beta], [a.after(mirror), b, c])
        } else if n <= BLOCK {
            with_block(n, |whole: RawOperand<T>| {
                copy(*a, *whole);
                for j in 0..n {
                    let below = whole.block(j + 1, j, n - j - 1, 1);
                    copy(*below.after(mirror), *whole.block(j, j + 1, 1, n - j - 1));
                    if mirror == Op::Adjoint {
                        *whole.at(j, j) = T::from_real((*whole.at(j, j)).real());
                    }
                }
                multiply(pool, alpha, whole, b, beta, c);
            })
        } else {
            let ([a11, a22, a21], [b1, b2], [c1, c2]) = (quarters(uplo, a), halves(b), halves(c));
            left(uplo, [alpha, beta], [a11, b1, c1]);
            left(uplo, [alpha, beta], [a22, b2, c2]);
            multiply(pool, alpha, a21, b1, T::one(), c2);
            multiply(pool, alpha, a21.after(mirror), b2, T::one(), c1);
        }
    }
}

/// `b = alpha·a·b` for a triangular `a`.
///
/// # Safety
/// They are host matrices of matching shapes that do not overlap, and `b` is writable.
pub(crate) unsafe fn triangle_times<T: Scalar + Faer>(
    pool: &Pool,
    uplo: Uplo,
    diag: Diag,
    alpha: T,
    a: RawOperand<T>,
    b: RawOperand<T>,
) {
    let n = a.rows();
    // SAFETY: the caller vouches for the matrices, and each block is written before it is read.
    unsafe {
        if n > BLOCK {
            let ([a11, a22, between], [b1, b2]) = (quarters(uplo, a), halves(b));
            // The half that takes in the other goes first, while that is still as it was.
            let ((a_mixed, mixed), (a_pure, pure)) =
                if uplo == Uplo::Lower { ((a22, b2), (a11, b1)) } else { ((a11, b1), (a22, b2)) };
            triangle_times(pool, uplo, diag, alpha, a_mixed, mixed);
            multiply(pool, alpha, between, pure, T::one(), mixed);
            return triangle_times(pool, uplo, diag, alpha, a_pure, pure);
        }
        with_block(n, |triangle: RawOperand<T>| {
            copy(*a, *triangle);
            for j in 0..n {
                (if uplo == Uplo::Lower { 0..j } else { j + 1..n })
                    .for_each(|i| *triangle.at(i, j) = T::zero());
                if diag == Diag::Unit {
                    *triangle.at(j, j) = T::one();
                }
            }
            with_block(BLOCK, |room: RawOperand<T>| {
                for j in (0..b.cols()).step_by(BLOCK) {
                    let width = BLOCK.min(b.cols() - j);
                    let (panel, before) = (b.block(0, j, n, width), room.block(0, 0, n, width));
                    copy(*panel, *before);
                    multiply(pool, alpha, triangle, before, T::zero(), panel);
                }
            })
        })
    }
}
