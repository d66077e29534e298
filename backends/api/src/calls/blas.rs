//! BLAS and its extensions.
//!
//! `alpha` is not zero, and an output with a `beta` of zero is not to be read.

use super::declare::calls;
use super::shapes::{are_paired, is_matrix, is_number, is_packed, is_product, is_square};
use super::shapes::{is_vector, maps, side_len};
use crate::{Diag, Element, ElementType, Input, Op, Output, Real, Scalar, Side, Uplo};

calls! {
    /// `result = Σ |re xᵢ| + |im xᵢ|`
    Asum<T: Scalar> {}
        { x: Input<T> as Forward, result: Output<T::Real> as Dense }
        where x.cols() == 1 && is_number(result);

    /// `y += alpha·x`
    Axpy<T: Scalar> + AxpyBatch + AxpyGroup { alpha: T }
        { x: Input<T> as Vector, y: Output<T> as Vector }
        where are_paired(x, y);

    /// `y = x`
    CopyVector<T: Scalar> + CopyBatch + CopyGroup {}
        { x: Input<T> as Vector, y: Output<T> as Vector }
        where are_paired(x, y);

    /// `result = xᵀ y`
    Dot<T: Scalar> {}
        { x: Input<T> as Vector, y: Input<T> as Vector, result: Output<T> as Dense }
        where are_paired(x, y) && is_number(result);

    /// `result = xᴴ y`
    Dotc<T: Scalar> {}
        { x: Input<T> as Vector, y: Input<T> as Vector, result: Output<T> as Dense }
        where are_paired(x, y) && is_number(result);

    /// `result = xᵀ y`, summed in `f64`.
    Dsdot<T: Real> {}
        { x: Input<T> as Vector, y: Input<T> as Vector, result: Output<f64> as Dense }
        where are_paired(x, y) && is_number(result);

    /// `result = offset + xᵀ y`, summed in `f64`.
    Sdsdot<T: Real> { offset: T }
        { x: Input<T> as Vector, y: Input<T> as Vector, result: Output<T> as Dense }
        where are_paired(x, y) && is_number(result);

    /// `result` = the index, from zero, of the first NaN, or else of the first largest `|re| + |im|`.
    Iamax<T: Scalar> {}
        { x: Input<T> as Vector, result: Output<i64> as Dense }
        where x.cols() == 1 && is_number(result);

    /// As [`Iamax`], for the smallest.
    Iamin<T: Scalar> {}
        { x: Input<T> as Vector, result: Output<i64> as Dense }
        where x.cols() == 1 && is_number(result);

    /// `result = ‖x‖₂`
    Nrm2<T: Scalar> {}
        { x: Input<T> as Forward, result: Output<T::Real> as Dense }
        where x.cols() == 1 && is_number(result);

    /// `(x, y) = (c·x + s·y, c·y − conj(s)·x)`
    Rot<T: Scalar> { c: T::Real, s: T }
        { x: Output<T> as Vector, y: Output<T> as Vector }
        where are_paired(x, y);

    /// [`Rot`] with a real `s`.
    RotReal<T: Scalar> { c: T::Real, s: T::Real }
        { x: Output<T> as Vector, y: Output<T> as Vector }
        where are_paired(x, y);

    /// `values` are BLAS's `a`, `b`, `c` and `s`. Neither `a` nor `b` is zero, and their squares
    /// are safe to take.
    Rotg<T: Scalar> {}
        { values: Output<T> as Dense }
        where is_vector(values, 4);

    /// `(x, y) = H·(x, y)` for the `H` that BLAS's `param` stands for.
    Rotm<T: Real> { param: [T; 5] }
        { x: Output<T> as Vector, y: Output<T> as Vector }
        where are_paired(x, y);

    /// `values` are BLAS's `d1`, `d2`, `x1`, `y1` and `param`, all finite.
    Rotmg<T: Real> {}
        { values: Output<T> as Host }
        where is_vector(values, 9) && values.is_dense();

    /// `x = alpha·x`, where `alpha` is not NaN.
    Scal<T: Scalar> { alpha: T }
        { x: Output<T> as Forward }
        where x.cols() == 1;

    /// [`Scal`] with a real `alpha`.
    ScalReal<T: Scalar> { alpha: T::Real }
        { x: Output<T> as Forward }
        where x.cols() == 1;

    /// `(x, y) = (y, x)`
    Swap<T: Scalar> {}
        { x: Output<T> as Vector, y: Output<T> as Vector }
        where are_paired(x, y);

    /// `y = alpha·op(a)·x + beta·y`
    Gemv<T: Scalar> + GemvBatch + GemvGroup { op: Op, alpha: T, beta: T }
        { a: Input<T> as Matrix, x: Input<T> as Vector, y: Output<T> as Vector }
        where maps(a.shape_after(*op), x, y);

    /// [`Gemv`] for a matrix of `rows` with `lower` and `upper` diagonals, which `a` stores.
    Gbmv<T: Scalar> { op: Op, rows: usize, lower: usize, upper: usize, alpha: T, beta: T }
        { a: Input<T> as Matrix, x: Input<T> as Vector, y: Output<T> as Vector }
        where a.rows().checked_sub(*lower) == upper.checked_add(1)
            && *upper < a.rows()
            && maps(if *op == Op::None { (*rows, a.cols()) } else { (a.cols(), *rows) }, x, y);

    /// `y = alpha·a·x + beta·y` for a Hermitian `a`.
    Hemv<T: Scalar> { uplo: Uplo, alpha: T, beta: T }
        { a: Input<T> as Matrix, x: Input<T> as Vector, y: Output<T> as Vector }
        where are_paired(x, y) && is_square(a, x.rows());

    /// [`Hemv`] in band storage, with a diagonal for each row of `a`.
    Hbmv<T: Scalar> { uplo: Uplo, alpha: T, beta: T }
        { a: Input<T> as Matrix, x: Input<T> as Vector, y: Output<T> as Vector }
        where are_paired(x, y) && a.cols() == x.rows();

    /// [`Hemv`] in packed storage.
    Hpmv<T: Scalar> { uplo: Uplo, alpha: T, beta: T }
        { a: Input<T> as Dense, x: Input<T> as Vector, y: Output<T> as Vector }
        where are_paired(x, y) && is_packed(a, x.rows());

    /// `a += alpha·x·yᵀ`
    Ger<T: Scalar> { alpha: T }
        { x: Input<T> as Vector, y: Input<T> as Vector, a: Output<T> as Matrix }
        where maps((a.rows(), a.cols()), y, x);

    /// `a += alpha·x·yᴴ`
    Gerc<T: Scalar> { alpha: T }
        { x: Input<T> as Vector, y: Input<T> as Vector, a: Output<T> as Matrix }
        where maps((a.rows(), a.cols()), y, x);

    /// `a += alpha·x·xᴴ`
    Her<T: Scalar> { uplo: Uplo, alpha: T::Real }
        { x: Input<T> as Vector, a: Output<T> as Matrix }
        where is_square(a, x.rows()) && x.cols() == 1;

    /// [`Her`] in packed storage.
    Hpr<T: Scalar> { uplo: Uplo, alpha: T::Real }
        { x: Input<T> as Vector, a: Output<T> as Dense }
        where is_packed(a, x.rows()) && x.cols() == 1;

    /// `a += alpha·x·yᴴ + conj(alpha)·y·xᴴ`
    Her2<T: Scalar> { uplo: Uplo, alpha: T }
        { x: Input<T> as Vector, y: Input<T> as Vector, a: Output<T> as Matrix }
        where are_paired(x, y) && is_square(a, x.rows());

    /// [`Her2`] in packed storage.
    Hpr2<T: Scalar> { uplo: Uplo, alpha: T }
        { x: Input<T> as Vector, y: Input<T> as Vector, a: Output<T> as Dense }
        where are_paired(x, y) && is_packed(a, x.rows());

    /// `x = op(a)·x`
    Trmv<T: Scalar> { uplo: Uplo, op: Op, diag: Diag }
        { a: Input<T> as Matrix, x: Output<T> as Vector }
        where is_square(a, x.rows()) && x.cols() == 1;

    /// [`Trmv`] in band storage.
    Tbmv<T: Scalar> { uplo: Uplo, op: Op, diag: Diag }
        { a: Input<T> as Matrix, x: Output<T> as Vector }
        where is_vector(x, a.cols());

    /// [`Trmv`] in packed storage.
    Tpmv<T: Scalar> { uplo: Uplo, op: Op, diag: Diag }
        { a: Input<T> as Dense, x: Output<T> as Vector }
        where is_packed(a, x.rows()) && x.cols() == 1;

    /// `x = op(a)⁻¹·x`
    Trsv<T: Scalar> { uplo: Uplo, op: Op, diag: Diag }
        { a: Input<T> as Matrix, x: Output<T> as Vector }
        where is_square(a, x.rows()) && x.cols() == 1;

    /// [`Trsv`] in band storage.
    Tbsv<T: Scalar> { uplo: Uplo, op: Op, diag: Diag }
        { a: Input<T> as Matrix, x: Output<T> as Vector }
        where is_vector(x, a.cols());

    /// [`Trsv`] in packed storage.
    Tpsv<T: Scalar> { uplo: Uplo, op: Op, diag: Diag }
        { a: Input<T> as Dense, x: Output<T> as Vector }
        where is_packed(a, x.rows()) && x.cols() == 1;

    /// `c = alpha·op_a(a)·op_b(b) + beta·c`
    Gemm<T: Scalar> + GemmBatch + GemmGroup { op_a: Op, op_b: Op, alpha: T, beta: T }
        { a: Input<T> as Matrix, b: Input<T> as Matrix, c: Output<T> as Matrix }
        where is_product(a.shape_after(*op_a), b.shape_after(*op_b), c);

    /// `c = alpha·a·b + beta·c` or `alpha·b·a + beta·c` for a symmetric `a`.
    Symm<T: Scalar> { side: Side, uplo: Uplo, alpha: T, beta: T }
        { a: Input<T> as Matrix, b: Input<T> as Matrix, c: Output<T> as Matrix }
        where is_square(a, side_len(*side, c)) && is_matrix(c, (b.rows(), b.cols()));

    /// [`Symm`] for a Hermitian `a`.
    Hemm<T: Scalar> { side: Side, uplo: Uplo, alpha: T, beta: T }
        { a: Input<T> as Matrix, b: Input<T> as Matrix, c: Output<T> as Matrix }
        where is_square(a, side_len(*side, c)) && is_matrix(c, (b.rows(), b.cols()));

    /// `c = alpha·op(a)·op(a)ᵀ + beta·c`, where `op` does not conjugate.
    Syrk<T: Scalar> + SyrkBatch + SyrkGroup { uplo: Uplo, op: Op, alpha: T, beta: T }
        { a: Input<T> as Matrix, c: Output<T> as Matrix }
        where is_square(c, a.shape_after(*op).0);

    /// `c = alpha·op(a)·op(a)ᴴ + beta·c`, where `op` does not merely transpose a complex `a`.
    Herk<T: Scalar> { uplo: Uplo, op: Op, alpha: T::Real, beta: T::Real }
        { a: Input<T> as Matrix, c: Output<T> as Matrix }
        where is_square(c, a.shape_after(*op).0);

    /// `c = alpha·op(a)·op(b)ᵀ + alpha·op(b)·op(a)ᵀ + beta·c`, with `op` as for [`Syrk`].
    Syr2k<T: Scalar> { uplo: Uplo, op: Op, alpha: T, beta: T }
        { a: Input<T> as Matrix, b: Input<T> as Matrix, c: Output<T> as Matrix }
        where is_square(c, a.shape_after(*op).0) && a.shape == b.shape;

    /// `c = alpha·op(a)·op(b)ᴴ + conj(alpha)·op(b)·op(a)ᴴ + beta·c`, with `op` as for [`Herk`].
    Her2k<T: Scalar> { uplo: Uplo, op: Op, alpha: T, beta: T::Real }
        { a: Input<T> as Matrix, b: Input<T> as Matrix, c: Output<T> as Matrix }
        where is_square(c, a.shape_after(*op).0) && a.shape == b.shape;

    /// `b = alpha·op(a)·b` or `alpha·b·op(a)`
    Trmm<T: Scalar> { side: Side, uplo: Uplo, op: Op, diag: Diag, alpha: T }
        { a: Input<T> as Matrix, b: Output<T> as Matrix }
        where is_square(a, side_len(*side, b));

    /// `b = alpha·op(a)⁻¹·b` or `alpha·b·op(a)⁻¹`
    Trsm<T: Scalar> + TrsmBatch + TrsmGroup { side: Side, uplo: Uplo, op: Op, diag: Diag, alpha: T }
        { a: Input<T> as Matrix, b: Output<T> as Matrix }
        where is_square(a, side_len(*side, b));

    /// `y = alpha·x + beta·y`, where `beta` is not zero.
    Axpby<T: Scalar> { alpha: T, beta: T }
        { x: Input<T> as Vector, y: Output<T> as Vector }
        where are_paired(x, y);

    /// [`Gemm`] on one triangle of `c`.
    Gemmt<T: Scalar> { uplo: Uplo, op_a: Op, op_b: Op, alpha: T, beta: T }
        { a: Input<T> as Matrix, b: Input<T> as Matrix, c: Output<T> as Matrix }
        where is_product(a.shape_after(*op_a), b.shape_after(*op_b), c) && c.rows() == c.cols();

    /// `c = diag(x)·a` or `a·diag(x)`
    Dgmm<T: Scalar> + DgmmBatch + DgmmGroup { side: Side }
        { a: Input<T> as Matrix, x: Input<T> as Forward, c: Output<T> as Matrix }
        where a.shape == c.shape && is_vector(x, side_len(*side, c));

    /// `b = alpha·op(a)`
    Omatcopy<T: Scalar> + OmatcopyBatch + OmatcopyGroup { op: Op, alpha: T }
        { a: Input<T> as Matrix, b: Output<T> as Matrix }
        where is_matrix(b, a.shape_after(*op));

    /// `a = alpha·op(a)` for an `op` that transposes. A square `a` keeps its leading dimension.
    /// Any other has no gaps within a matrix, and neither has the result.
    Imatcopy<T: Scalar> + ImatcopyBatch + ImatcopyGroup { op: Op, alpha: T }
        { a: Output<T> as Matrix }
        where *op != Op::None && (a.rows() == a.cols() || a.narrowed(2, 0, 1).is_dense());

    /// `c = alpha·op_a(a) + beta·op_b(b)`, where `beta` is not zero.
    Omatadd<T: Scalar> + OmataddBatch { op_a: Op, op_b: Op, alpha: T, beta: T }
        { a: Input<T> as Matrix, b: Input<T> as Matrix, c: Output<T> as Matrix }
        where is_matrix(c, a.shape_after(*op_a)) && is_matrix(c, b.shape_after(*op_b));

    /// [`Gemm`] with narrow inputs. The factors are exact in `i32` if `c` is, and otherwise in `f32`.
    GemmMixed<T: Element, U: Element> + GemmMixedBatch { op_a: Op, op_b: Op, alpha: f64, beta: f64 }
        { a: Input<T> as Matrix, b: Input<T> as Matrix, c: Output<U> as Matrix }
        where is_product(a.shape_after(*op_a), b.shape_after(*op_b), c);

    /// `c = alpha·(a − a_zero)·(b − b_zero) + beta·c + offset`. The bytes of `b` are `b_type`s.
    /// Here `a` and `b` may be empty, and `alpha` zero.
    GemmBias<T: Element, U: Element>
        { b_type: ElementType, alpha: f64, beta: f64, a_zero: f64, b_zero: f64 }
        { a: Input<T> as Any, b: Input<u8> as Any, offset: Input<U> as Any, c: Output<U> as Any }
        where is_product((a.rows(), a.cols()), (b.rows(), b.cols()), c) && offset.shape == c.shape;
}
