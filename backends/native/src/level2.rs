//! BLAS level 2. Each algorithm is written once, for all three kinds of storage.
//!
//! All of them trust their operands as the calls that they serve do.

#[cfg(feature = "faer")]
mod gemv;
mod long;

use crate::each::conjugate_if;
use crate::level1::{add_multiple, inner_product, larger_part, scaled};
use crate::memory::apply_beta;
use crate::storage::{Columns, slice};
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::*;
use mathmux_api::{Diag, Op, RawOperand, Scalar, Uplo, for_types};

/// A line gives a call with its fields, and what runs it.
macro_rules! kernels {
    ($kernels:ident; $($Call:ident { $($field:ident),* } => $run:expr;)*) => {
        for_types!(T in scalar => {$(
            // SAFETY: the call is valid.
            $kernels.add(|_: &Pool, &$Call::<T> { $($field),* }| unsafe { $run });
        )*})
    };
}

pub(crate) fn register(kernels: &mut Kernels) {
    use Columns as C;
    #[cfg(feature = "faer")]
    for_types!(T in scalar => kernels.add(gemv::gemv::<T>));
    #[cfg(not(feature = "faer"))]
    kernels! { kernels;
        Gemv { op, alpha, beta, a, x, y } => general(op, alpha, C::full(a), x, beta, y);
    }
    kernels! { kernels;
        Gbmv { op, rows, lower, upper, alpha, beta, a, x, y } =>
            general(op, alpha, C::band(a, rows, lower, upper), x, beta, y);
        Hemv { uplo, alpha, beta, a, x, y } => hermitian(alpha, C::triangle(uplo, x.rows(), a), x, beta, y);
        Hbmv { uplo, alpha, beta, a, x, y } => hermitian(alpha, C::band_triangle(uplo, x.rows(), a), x, beta, y);
        Hpmv { uplo, alpha, beta, a, x, y } => hermitian(alpha, C::packed(uplo, x.rows(), a), x, beta, y);
        Ger { alpha, x, y, a } => add_outer(alpha, x, y, C::full(a));
        Gerc { alpha, x, y, a } => add_outer(alpha, x, y.conjugate(), C::full(a));
        Her { uplo, alpha, x, a } => add_hermitian(T::from_real(alpha), x, None, C::triangle(uplo, x.rows(), a));
        Hpr { uplo, alpha, x, a } => add_hermitian(T::from_real(alpha), x, None, C::packed(uplo, x.rows(), a));
        Her2 { uplo, alpha, x, y, a } => add_hermitian(alpha, x, Some(y), C::triangle(uplo, x.rows(), a));
        Hpr2 { uplo, alpha, x, y, a } => add_hermitian(alpha, x, Some(y), C::packed(uplo, x.rows(), a));
        Trmv { uplo, op, diag, a, x } => triangular(false, uplo, op, diag, C::triangle(uplo, x.rows(), a), x);
        Tbmv { uplo, op, diag, a, x } => triangular(false, uplo, op, diag, C::band_triangle(uplo, x.rows(), a), x);
        Tpmv { uplo, op, diag, a, x } => triangular(false, uplo, op, diag, C::packed(uplo, x.rows(), a), x);
        Trsv { uplo, op, diag, a, x } => triangular(true, uplo, op, diag, C::triangle(uplo, x.rows(), a), x);
        Tbsv { uplo, op, diag, a, x } => triangular(true, uplo, op, diag, C::band_triangle(uplo, x.rows(), a), x);
        Tpsv { uplo, op, diag, a, x } => triangular(true, uplo, op, diag, C::packed(uplo, x.rows(), a), x);
    }
}

/// The column as `op` reads it.
#[inline(always)]
fn read_as<T: Scalar>(op: Op, column: RawOperand<T>) -> RawOperand<T> {
    if op == Op::Adjoint { column.conjugate() } else { column }
}

pub(crate) unsafe fn general<T: Scalar>(
    op: Op,
    alpha: T,
    a: Columns<T>,
    x: RawOperand<T>,
    beta: T,
    y: RawOperand<T>,
) {
    // SAFETY: the operands are valid, and only stored rows are read.
    unsafe {
        apply_beta(beta, y);
        if op == Op::None && long::has_long_rows(a) {
            return long::general(alpha, a, x, y);
        }
        for j in 0..a.cols {
            let column = a.part(a.stored(j), j);
            match op {
                Op::None => add_multiple(alpha * *x.at(j, 0), column, slice(y, a.stored(j))),
                _ => {
                    *y.at(j, 0) += alpha * inner_product(read_as(op, column), slice(x, a.stored(j)))
                }
            }
        }
    }
}

pub(crate) unsafe fn hermitian<T: Scalar>(
    alpha: T,
    a: Columns<T>,
    x: RawOperand<T>,
    beta: T,
    y: RawOperand<T>,
) {
    // SAFETY: the operands are valid, and only stored rows are read.
    unsafe {
        apply_beta(beta, y);
        if long::has_long_rows(a) {
            return long::hermitian(alpha, a, x, y);
        }
        for j in 0..a.cols {
            let (column, xj) = (a.part(a.off_diagonal(j), j), *x.at(j, 0));
            add_multiple(alpha * xj, column, slice(y, a.off_diagonal(j)));
            let mirrored = inner_product(column.conjugate(), slice(x, a.off_diagonal(j)));
            *y.at(j, 0) += alpha * (mirrored + scaled((*a.diagonal(j)).real(), xj));
        }
    }
}

/// `a += alpha·x·yᵀ` on what is stored, with `y` conjugated if it says so.
unsafe fn add_outer<T: Scalar>(alpha: T, x: RawOperand<T>, y: RawOperand<T>, a: Columns<T>) {
    // SAFETY: the operands are valid, and only stored rows are written.
    unsafe {
        for j in 0..a.cols {
            add_multiple(
                alpha * conjugate_if(y.conj, *y.at(j, 0)),
                slice(x, a.stored(j)),
                a.part(a.stored(j), j),
            );
        }
    }
}

/// `a += alpha·x·xᴴ`, or `a += alpha·x·yᴴ + conj(alpha)·y·xᴴ`.
pub(crate) unsafe fn add_hermitian<T: Scalar>(
    alpha: T,
    x: RawOperand<T>,
    y: Option<RawOperand<T>>,
    a: Columns<T>,
) {
    // SAFETY: the operands are valid.
    unsafe {
        add_outer(alpha, x, y.unwrap_or(x).conjugate(), a);
        if let Some(y) = y {
            add_outer(alpha.conjugate(), y, x.conjugate(), a);
        }
        (0..a.cols).for_each(|j| *a.diagonal(j) = T::from_real((*a.diagonal(j)).real()));
    }
}

/// `x = op(a)·x`, or with `inverts`, `op(a)⁻¹·x`.
pub(crate) unsafe fn triangular<T: Scalar>(
    inverts: bool,
    uplo: Uplo,
    op: Op,
    diag: Diag,
    a: Columns<T>,
    x: RawOperand<T>,
) {
    // A solve runs from the corner that needs no other element, and a product towards it.
    let is_lower = (uplo == Uplo::Lower) == (op == Op::None);
    // SAFETY: the operands are valid, and only stored rows are read.
    unsafe {
        if op == Op::None && long::has_long_rows(a) {
            return long::triangular(inverts, uplo, diag, a, x);
        }
        for step in 0..a.cols {
            let j = if is_lower == inverts { step } else { a.cols - 1 - step };
            let (column, rest, xj) =
                (a.part(a.off_diagonal(j), j), slice(x, a.off_diagonal(j)), x.at(j, 0));
            let by_diagonal = |value: T| match (diag, inverts) {
                (Diag::Unit, _) => value,
                (_, true) => divide(value, conjugate_if(op == Op::Adjoint, *a.diagonal(j))),
                (_, false) => value * conjugate_if(op == Op::Adjoint, *a.diagonal(j)),
            };
            match (op, inverts) {
                (Op::None, true) => {
                    *xj = by_diagonal(*xj);
                    add_multiple(-*xj, column, rest);
                }
                (Op::None, false) => {
                    add_multiple(*xj, column, rest);
                    *xj = by_diagonal(*xj);
                }
                (_, true) => *xj = by_diagonal(*xj - inner_product(read_as(op, column), rest)),
                (_, false) => *xj = by_diagonal(*xj) + inner_product(read_as(op, column), rest),
            }
        }
    }
}

/// `a / b`, without the overflow of a complex `|b|²`.
#[inline(always)]
fn divide<T: Scalar>(a: T, b: T) -> T {
    let size = larger_part(b);
    let shrink = |x: T| T::from_parts(x.real() / size, x.imag() / size);
    if T::TYPE.is_complex() { shrink(a) * (T::one() / shrink(b)) } else { a / b }
}
