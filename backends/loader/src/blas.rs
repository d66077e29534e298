//! The BLAS functions whose arguments are the same in Fortran, cuBLAS and rocBLAS.

use crate::{Binder, Value, bind};

/// Binds them all.
pub fn bind_standard(binder: &mut impl Binder) {
    bind! { binder;
        scalar Axpy { alpha, x, y } "?axpy" (x.rows(), Value(alpha), x, x.inc(), y, y.inc());
        scalar Scal { alpha, x } "?scal" (x.rows(), Value(alpha), x, x.inc());

        scalar Gemv { op, alpha, beta, a, x, y } "?gemv"
            (op, a.rows(), a.cols(), Value(alpha), a, a.ld(), x, x.inc(), Value(beta), y, y.inc());

        scalar Gemm { op_a, op_b, alpha, beta, a, b, c } "?gemm"
            (op_a, op_b, c.rows(), c.cols(), a.shape_after(op_a).1,
             Value(alpha), a, a.ld(), b, b.ld(), Value(beta), c, c.ld());
        scalar Trsm { side, uplo, op, diag, alpha, a, b } "?trsm"
            (side, uplo, op, diag, b.rows(), b.cols(), Value(alpha), a, a.ld(), b, b.ld());
    }
}
