//! BLAS level 3, on faer's kernels.

use crate::memory::apply_beta;
use crate::{Kernels, Pool};
use mathmux_api::calls::{Gemm, Trsm};
use mathmux_api::{Diag, Op, Operand, Scalar, Side, Uplo, for_types};
use mathmux_faer::{Accum, Conj, Factor, Faer, MatMut, MatRef, Par, Structure};

pub(crate) fn register(kernels: &mut Kernels) {
    for_types!(T in scalar => {
        kernels.add(gemm::<T>);
        kernels.add(trsm::<T>);
    });
}

/// faer's parallelism for a product of these three sizes.
#[inline]
pub(crate) fn par(pool: &Pool, sizes: [usize; 3]) -> Par {
    /// Below this many multiply-adds a thread, waking the pool costs more than it gains.
    const GRAIN: usize = 1 << 19;
    match pool.threads_for(sizes.into_iter().fold(1, usize::saturating_mul), GRAIN) {
        1 => Par::Seq,
        threads => Par::rayon(threads),
    }
}

/// The strides of a matrix, with those that mean nothing set as for column-major storage.
#[inline]
fn strides<T: Scalar>(a: Operand<T>) -> (isize, isize) {
    (a.inc(), if a.cols() > 1 { a.strides[1] } else { a.rows() as isize })
}

/// # Safety
/// `a` is host memory that stays readable and unchanged while the result lives.
#[inline]
unsafe fn factor<'a, T: Scalar>(a: Operand<T>, structure: Structure) -> Factor<'a, T> {
    let (down, across) = strides(a);
    Factor {
        // SAFETY: the caller vouches for `a`.
        matrix: unsafe { MatRef::from_raw_parts(a.ptr(), a.rows(), a.cols(), down, across) },
        conj: if a.conj { Conj::Yes } else { Conj::No },
        structure,
    }
}

/// # Safety
/// `a` is writable host memory that nothing else uses while the result lives.
#[inline]
pub(crate) unsafe fn output<'a, T: Scalar>(a: Operand<T>) -> MatMut<'a, T> {
    let (down, across) = strides(a);
    // SAFETY: the caller vouches for `a`.
    unsafe { MatMut::from_raw_parts_mut(a.ptr(), a.rows(), a.cols(), down, across) }
}

fn triangle(uplo: Uplo, diag: Diag) -> Structure {
    match (uplo, diag) {
        (Uplo::Lower, Diag::NonUnit) => Structure::TriangularLower,
        (Uplo::Upper, Diag::NonUnit) => Structure::TriangularUpper,
        (Uplo::Lower, Diag::Unit) => Structure::UnitTriangularLower,
        (Uplo::Upper, Diag::Unit) => Structure::UnitTriangularUpper,
    }
}

/// `c = alpha·a·b + beta·c`
///
/// # Safety
/// They are host matrices of matching shapes, and `c` is writable and overlaps neither input.
pub(crate) unsafe fn multiply<T: Scalar + Faer>(
    pool: &Pool,
    alpha: T,
    a: Operand<T>,
    b: Operand<T>,
    beta: T,
    c: Operand<T>,
) {
    let par = par(pool, [c.rows(), c.cols(), a.cols()]);
    let whole = Structure::Rectangular;
    // SAFETY: the caller vouches for all three.
    unsafe {
        let accum = if beta.is_zero() {
            Accum::Replace
        } else {
            apply_beta(beta, c);
            Accum::Add
        };
        T::multiply(output(c), whole, accum, alpha, factor(a, whole), factor(b, whole), par);
    }
}

/// `b = a⁻¹·b`
///
/// # Safety
/// They are host matrices of matching shapes that do not overlap, and `b` is writable.
pub(crate) unsafe fn solve<T: Scalar + Faer>(
    pool: &Pool,
    uplo: Uplo,
    diag: Diag,
    a: Operand<T>,
    b: Operand<T>,
) {
    let par = par(pool, [a.rows(), a.rows() / 2, b.cols()]);
    // SAFETY: the caller vouches for both.
    unsafe { T::solve_triangular(factor(a, triangle(uplo, diag)), output(b), par) }
}

/// A triangular call as one with no operation and the triangle on the left.
pub(crate) fn on_the_left<T: Scalar>(
    side: Side,
    uplo: Uplo,
    op: Op,
    a: Operand<T>,
    b: Operand<T>,
) -> (Uplo, Operand<T>, Operand<T>) {
    let uplo = if op == Op::None { uplo } else { uplo.opposite() };
    match side {
        Side::Left => (uplo, a.after(op), b),
        Side::Right => (uplo.opposite(), a.after(op).t(), b.t()),
    }
}

unsafe fn gemm<T: Scalar + Faer>(pool: &Pool, call: &Gemm<T>) {
    let (a, b) = (call.a.after(call.op_a), call.b.after(call.op_b));
    // SAFETY: the call is valid.
    unsafe { multiply(pool, call.alpha, a, b, call.beta, call.c) }
}

unsafe fn trsm<T: Scalar + Faer>(pool: &Pool, call: &Trsm<T>) {
    let (uplo, a, b) = on_the_left(call.side, call.uplo, call.op, call.a, call.b);
    // SAFETY: the call is valid.
    unsafe {
        apply_beta(call.alpha, b);
        solve(pool, uplo, call.diag, a, b);
    }
}
