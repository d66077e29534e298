//! The Cholesky factorization, and the inverses of triangles.

use crate::level3::{output, solve};
use crate::memory::apply_beta;
use crate::triangles::{BLOCK, half, multiply_lower, triangle_times, with_block};
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Potrf, Potri, Potrs, Trtri};
use mathmux_api::factors::{narrow, widen};
use mathmux_api::{Diag, Op, RawOperand, Scalar, Uplo};
use mathmux_faer::{Faer, Par};

pub(super) fn register<T: Scalar + Faer>(kernels: &mut Kernels) {
    kernels.add(potrf::<T>);
    kernels.add(potrs::<T>);
    // SAFETY: each call is valid.
    unsafe {
        kernels.add(|pool, &Trtri::<T> { uplo, diag, a }| invert_lower(pool, diag, lower(uplo, a)));
        kernels.add(|pool, &Potri::<T> { uplo, a }| {
            invert_lower(pool, Diag::NonUnit, lower(uplo, a));
            square_lower(pool, lower(uplo, a));
        });
    }
}

/// The view in which a triangle is the lower one.
fn lower<T: Scalar>(uplo: Uplo, a: RawOperand<T>) -> RawOperand<T> {
    if uplo == Uplo::Lower { a } else { a.t() }
}

/// The first diagonal block, what lies below it, and the second.
fn quarters<T: Scalar>(
    a: RawOperand<T>,
    h: usize,
) -> (RawOperand<T>, RawOperand<T>, RawOperand<T>) {
    let rest = a.rows() - h;
    (a.block(0, 0, h, h), a.block(h, 0, rest, h), a.block(h, h, rest, rest))
}

unsafe fn potrf<T: Scalar + Faer>(pool: &Pool, call: &Potrf<T>) {
    // The transpose of A = UᴴU is conj(A) = Uᵀ·(Uᵀ)ᴴ, whose lower factor is Uᵀ.
    let a = lower(call.uplo, call.a);
    // SAFETY: the call is valid.
    unsafe {
        *call.info.ptr() = factor_cholesky(pool, a).err().map_or(0, |index| index as i32 + 1);
    }
}

/// Recursive Cholesky of the lower triangle, or the pivot at which it fails.
///
/// faer's own writes to the other triangle, so it gets only copies of the diagonal blocks.
///
/// # Safety
/// `a` is a writable, square host matrix.
unsafe fn factor_cholesky<T: Scalar + Faer>(pool: &Pool, a: RawOperand<T>) -> Result<(), usize> {
    let n = a.rows();
    if n <= BLOCK {
        // SAFETY: `a` is writable, and the block has room for a copy of its order.
        return with_block(n, |copy| unsafe { factor_cholesky_block(a, copy) });
    }
    let h = half(n);
    let (a11, a21, a22) = quarters(a, h);
    // SAFETY: the blocks are disjoint parts of `a`.
    unsafe {
        factor_cholesky(pool, a11)?;
        solve(pool, Uplo::Lower, Diag::NonUnit, a11.conjugate(), a21.t());
        multiply_lower(pool, -T::one(), a21, a21.after(Op::Adjoint), T::one(), a22);
        factor_cholesky(pool, a22).map_err(|index| h + index)
    }
}

/// # Safety
/// As for [`factor_cholesky`], and `copy` is other memory of that shape.
unsafe fn factor_cholesky_block<T: Scalar + Faer>(
    a: RawOperand<T>,
    copy: RawOperand<T>,
) -> Result<(), usize> {
    let n = a.rows();
    // SAFETY: the indices lie within both, and all of the copy is written before it is read.
    unsafe {
        for j in 0..n {
            (0..j).for_each(|i| copy.at(i, j).write(T::zero()));
            copy.at(j, j).write(T::from_real((*a.at(j, j)).real()));
            (j + 1..n).for_each(|i| copy.at(i, j).write(*a.at(i, j)));
        }
        T::cholesky(output(copy), Par::Seq)?;
        for j in 0..n {
            *a.at(j, j) = T::from_real((*copy.at(j, j)).real());
            (j + 1..n).for_each(|i| *a.at(i, j) = *copy.at(i, j));
        }
    }
    Ok(())
}

unsafe fn potrs<T: Scalar + Faer>(pool: &Pool, call: &Potrs<T>) {
    let lower = match call.uplo {
        Uplo::Lower => call.a,
        Uplo::Upper => call.a.after(Op::Adjoint),
    };
    // SAFETY: the call is valid.
    unsafe {
        solve(pool, Uplo::Lower, Diag::NonUnit, lower, call.b);
        solve(pool, Uplo::Upper, Diag::NonUnit, lower.after(Op::Adjoint), call.b);
    }
}

/// # Safety
/// `a` is a writable, square host matrix.
unsafe fn invert_lower<T: Scalar + Faer>(pool: &Pool, diag: Diag, a: RawOperand<T>) {
    // SAFETY: the blocks are disjoint parts of `a`.
    unsafe {
        if a.rows() > 1 {
            let (a11, a21, a22) = quarters(a, a.rows() / 2);
            apply_beta(-T::one(), a21);
            solve(pool, Uplo::Upper, diag, a11.t(), a21.t());
            solve(pool, Uplo::Lower, diag, a22, a21);
            invert_lower(pool, diag, a11);
            invert_lower(pool, diag, a22);
        } else if diag == Diag::NonUnit {
            *a.ptr() = narrow(widen(*a.ptr()).finv());
        }
    }
}

/// Overwrites a lower triangle `L` with that of `Lᴴ·L`.
///
/// # Safety
/// `a` is a writable, square host matrix.
unsafe fn square_lower<T: Scalar + Faer>(pool: &Pool, a: RawOperand<T>) {
    // SAFETY: the blocks are disjoint parts of `a`.
    unsafe {
        if a.rows() == 1 {
            return *a.ptr() = T::from_real(((*a.ptr()).conjugate() * *a.ptr()).real());
        }
        let (a11, a21, a22) = quarters(a, a.rows() / 2);
        square_lower(pool, a11);
        multiply_lower(pool, T::one(), a21.after(Op::Adjoint), a21, T::one(), a11);
        (0..a11.rows()).for_each(|i| *a.at(i, i) = T::from_real((*a.at(i, i)).real()));
        triangle_times(pool, Uplo::Upper, Diag::NonUnit, T::one(), a22.after(Op::Adjoint), a21);
        square_lower(pool, a22);
    }
}
