//! The BLAS functions whose arguments are the same in Fortran, cuBLAS, rocBLAS and oneMKL.

use crate::{Binder, Stride, Value, bind};
use mathmux_api::{Batched, Element, Op};

/// Binds the routines of the reference BLAS that return nothing, except `trmm`.
pub fn bind_standard(binder: &mut impl Binder) {
    bind_groupable(binder);
    bind! { binder;
        scalar Rot { c, s, x, y } "?rot" (x.rows(), x, x.inc(), y, y.inc(), Value(c), Value(s));
        scalar RotReal { c, s, x, y } "?{|#}rot" (x.rows(), x, x.inc(), y, y.inc(), Value(c), Value(s));
        real Rotm { param, x, y } "?rotm" (x.rows(), x, x.inc(), y, y.inc(), Value(param));
        scalar Scal { alpha, x } "?scal" (x.rows(), Value(alpha), x, x.inc());
        scalar ScalReal { alpha, x } "?{|#}scal" (x.rows(), Value(alpha), x, x.inc());
        scalar Swap { x, y } "?swap" (x.rows(), x, x.inc(), y, y.inc());

        scalar Gbmv { op, rows, lower, upper, alpha, beta, a, x, y } "?gbmv"
            (op, rows, a.cols(), lower, upper, Value(alpha), a, a.ld(), x, x.inc(), Value(beta), y, y.inc());
        scalar Hemv { uplo, alpha, beta, a, x, y } "?{sy|he}mv"
            (uplo, x.rows(), Value(alpha), a, a.ld(), x, x.inc(), Value(beta), y, y.inc());
        scalar Hbmv { uplo, alpha, beta, a, x, y } "?{s|h}bmv"
            (uplo, x.rows(), a.rows() - 1, Value(alpha), a, a.ld(), x, x.inc(), Value(beta), y, y.inc());
        scalar Hpmv { uplo, alpha, beta, a, x, y } "?{s|h}pmv"
            (uplo, x.rows(), Value(alpha), a, x, x.inc(), Value(beta), y, y.inc());
        scalar Ger { alpha, x, y, a } "?ger{|u}" (a.rows(), a.cols(), Value(alpha), x, x.inc(), y, y.inc(), a, a.ld());
        scalar Gerc { alpha, x, y, a } "?ger{|c}" (a.rows(), a.cols(), Value(alpha), x, x.inc(), y, y.inc(), a, a.ld());
        scalar Her { uplo, alpha, x, a } "?{sy|he}r" (uplo, x.rows(), Value(alpha), x, x.inc(), a, a.ld());
        scalar Hpr { uplo, alpha, x, a } "?{s|h}pr" (uplo, x.rows(), Value(alpha), x, x.inc(), a);
        scalar Her2 { uplo, alpha, x, y, a } "?{sy|he}r2" (uplo, x.rows(), Value(alpha), x, x.inc(), y, y.inc(), a, a.ld());
        scalar Hpr2 { uplo, alpha, x, y, a } "?{s|h}pr2" (uplo, x.rows(), Value(alpha), x, x.inc(), y, y.inc(), a);
        scalar Trmv { uplo, op, diag, a, x } "?trmv" (uplo, op, diag, x.rows(), a, a.ld(), x, x.inc());
        scalar Trsv { uplo, op, diag, a, x } "?trsv" (uplo, op, diag, x.rows(), a, a.ld(), x, x.inc());
        scalar Tbmv { uplo, op, diag, a, x } "?tbmv" (uplo, op, diag, x.rows(), a.rows() - 1, a, a.ld(), x, x.inc());
        scalar Tbsv { uplo, op, diag, a, x } "?tbsv" (uplo, op, diag, x.rows(), a.rows() - 1, a, a.ld(), x, x.inc());
        scalar Tpmv { uplo, op, diag, a, x } "?tpmv" (uplo, op, diag, x.rows(), a, x, x.inc());
        scalar Tpsv { uplo, op, diag, a, x } "?tpsv" (uplo, op, diag, x.rows(), a, x, x.inc());

        scalar Symm { side, uplo, alpha, beta, a, b, c } "?symm"
            (side, uplo, c.rows(), c.cols(), Value(alpha), a, a.ld(), b, b.ld(), Value(beta), c, c.ld());
        scalar Hemm { side, uplo, alpha, beta, a, b, c } "?{sy|he}mm"
            (side, uplo, c.rows(), c.cols(), Value(alpha), a, a.ld(), b, b.ld(), Value(beta), c, c.ld());
        scalar Herk { uplo, op, alpha, beta, a, c } "?{sy|he}rk"
            (uplo, op, c.rows(), a.shape_after(op).1, Value(alpha), a, a.ld(), Value(beta), c, c.ld());
        scalar Syr2k { uplo, op, alpha, beta, a, b, c } "?syr2k"
            (uplo, op, c.rows(), a.shape_after(op).1, Value(alpha), a, a.ld(), b, b.ld(), Value(beta), c, c.ld());
        scalar Her2k { uplo, op, alpha, beta, a, b, c } "?{sy|he}r2k"
            (uplo, op, c.rows(), a.shape_after(op).1, Value(alpha), a, a.ld(), b, b.ld(), Value(beta), c, c.ld());
    }
}

/// Binds those of them that also have a grouped form.
pub fn bind_groupable(binder: &mut impl Binder) {
    bind! { binder;
        scalar Axpy { alpha, x, y } "?axpy" (x.rows(), Value(alpha), x, x.inc(), y, y.inc());
        scalar CopyVector { x, y } "?copy" (x.rows(), x, x.inc(), y, y.inc());
        scalar Gemv { op, alpha, beta, a, x, y } "?gemv"
            (op, a.rows(), a.cols(), Value(alpha), a, a.ld(), x, x.inc(), Value(beta), y, y.inc());
        scalar Gemm { op_a, op_b, alpha, beta, a, b, c } "?gemm"
            (op_a, op_b, c.rows(), c.cols(), a.shape_after(op_a).1,
             Value(alpha), a, a.ld(), b, b.ld(), Value(beta), c, c.ld());
        scalar Syrk { uplo, op, alpha, beta, a, c } "?syrk"
            (uplo, op, c.rows(), a.shape_after(op).1, Value(alpha), a, a.ld(), Value(beta), c, c.ld());
        scalar Trsm { side, uplo, op, diag, alpha, a, b } "?trsm"
            (side, uplo, op, diag, b.rows(), b.cols(), Value(alpha), a, a.ld(), b, b.ld());
    }
}

/// Binds `rotg`, whose scalars are all operands.
pub fn bind_rotg(binder: &mut impl Binder) {
    bind! { binder;
        scalar Rotg { values } "?rotg" (values, values.element(1), values.element(2).real_part(), values.element(3));
    }
}

/// Binds `gemmt`, an extension on which its makers agree.
pub fn bind_gemmt(binder: &mut impl Binder) {
    bind! { binder;
        scalar Gemmt { uplo, op_a, op_b, alpha, beta, a, b, c } "?gemmt"
            (uplo, op_a, op_b, c.rows(), a.shape_after(op_a).1,
             Value(alpha), a, a.ld(), b, b.ld(), Value(beta), c, c.ld());
    }
}

/// Binds `dgmm`, an extension on which its makers agree.
pub fn bind_dgmm(binder: &mut impl Binder) {
    bind! { binder;
        scalar Dgmm { side, a, x, c } "?dgmm" (side, c.rows(), c.cols(), a, a.ld(), x, x.inc(), c, c.ld());
    }
}

/// Binds the strided batches, under the names of their single routines.
pub fn bind_batches(binder: &mut impl Binder) {
    bind! { binder, Batched;
        scalar Axpy { alpha, x, y } "?axpy"
            (x.rows(), Value(alpha), x, x.inc(), Stride(*x), y, y.inc(), Stride(*y), y.count());
        scalar CopyVector { x, y } "?copy" (x.rows(), x, x.inc(), Stride(*x), y, y.inc(), Stride(*y), y.count());
        scalar Gemv { op, alpha, beta, a, x, y } "?gemv"
            (op, a.rows(), a.cols(), Value(alpha), a, a.ld(), Stride(*a), x, x.inc(), Stride(*x),
             Value(beta), y, y.inc(), Stride(*y), y.count());
        scalar Dgmm { side, a, x, c } "?dgmm"
            (side, c.rows(), c.cols(), a, a.ld(), Stride(*a), x, x.inc(), Stride(*x), c, c.ld(), Stride(*c), c.count());
        scalar Gemm { op_a, op_b, alpha, beta, a, b, c } "?gemm"
            (op_a, op_b, c.rows(), c.cols(), a.shape_after(op_a).1, Value(alpha), a, a.ld(), Stride(*a),
             b, b.ld(), Stride(*b), Value(beta), c, c.ld(), Stride(*c), c.count());
        scalar Syrk { uplo, op, alpha, beta, a, c } "?syrk"
            (uplo, op, c.rows(), a.shape_after(op).1, Value(alpha), a, a.ld(), Stride(*a),
             Value(beta), c, c.ld(), Stride(*c), c.count());
        scalar Trsm { side, uplo, op, diag, alpha, a, b } "?trsm"
            (side, uplo, op, diag, b.rows(), b.cols(), Value(alpha), a, a.ld(), Stride(*a),
             b, b.ld(), Stride(*b), b.count());
    }
}

/// Binds the products of row blocks to the strided batch of `gemm`.
pub fn bind_block_products(binder: &mut impl Binder) {
    bind! { binder;
        // The matrices of a batch that is only read may interleave.
        scalar BlockProducts { a, b, c } "?gemm"
            (Op::adjoint(T::TYPE), Op::None, c.rows(), c.cols(), a.rows() / c.count(), Value(T::from(1.0)),
             a, a.ld(), Stride(a.row_blocks(c.count())), b, b.ld(), Stride(b.row_blocks(c.count())),
             Value(T::default()), c, c.ld(), Stride(*c), c.count());
    }
}
