//! Level 3. An input that overlaps the output is copied first.

use crate::define::routines;
use crate::parameters::{Op, Stride, apply};
use mathmux::{Diag, Side, Uplo, blas};

/// The shape of a square matrix on this side of an `m × n` one.
fn beside(side: Side, m: usize, n: usize) -> (usize, usize) {
    if side == Side::Left { (m, m) } else { (n, n) }
}

routines! { call;
    fn gemm<T: Scalar>(
        op_a: Op, op_b: Op, m: usize, n: usize, k: usize, alpha: T, a: *mut T, lda: Stride,
        b: *mut T, ldb: Stride, beta: T, c: *mut T, ldc: Stride
    ) {
        let (a, b) = (call.matrix(a, op_a.order(m, k), lda)?, call.matrix(b, op_b.order(k, n), ldb)?);
        let c = call.matrix(c, (m, n), ldc)?;
        let q = call.queue(c.is_plain_update(alpha, [&a, &b]))?;
        let (a, b) = (a.apart_from(&c), b.apart_from(&c));
        blas::gemm(q, alpha, apply!(op_a, a.mat()?), apply!(op_b, b.mat()?), beta, c.mat_mut()?)?
    }
}

/// The routines that come in pairs, with the type of the factors that must be real in the second.
macro_rules! pairs {
    ($($product:ident $rank_k:ident $rank_2k:ident $triangular:ident $Factor:ty),*) => { routines! { call; $(
        fn $product<T: Scalar>(
            side: Side, uplo: Uplo, m: usize, n: usize, alpha: T, a: *mut T, lda: Stride,
            b: *mut T, ldb: Stride, beta: T, c: *mut T, ldc: Stride
        ) {
            let (a, b) = (call.matrix(a, beside(side, m, n), lda)?, call.matrix(b, (m, n), ldb)?);
            let c = call.matrix(c, (m, n), ldc)?;
            let q = call.queue(c.is_plain_update(alpha, [&a, &b]))?;
            blas::$product(q, side, uplo, alpha, a.apart_from(&c).mat()?, b.apart_from(&c).mat()?, beta, c.mat_mut()?)?
        }

        fn $rank_k<T: Scalar>(
            uplo: Uplo, op: impl Into<Op>, n: usize, k: usize, alpha: $Factor, a: *mut T, lda: Stride,
            beta: $Factor, c: *mut T, ldc: Stride
        ) {
            let op = op.into();
            let (a, c) = (call.matrix(a, op.order(n, k), lda)?, call.matrix(c, (n, n), ldc)?);
            let q = call.queue(c.is_plain_update(alpha, [&a]))?;
            blas::$rank_k(q, uplo, alpha, apply!(op, a.apart_from(&c).mat()?), beta, c.mat_mut()?)?
        }

        fn $rank_2k<T: Scalar>(
            uplo: Uplo, op: impl Into<Op>, n: usize, k: usize, alpha: T, a: *mut T, lda: Stride,
            b: *mut T, ldb: Stride, beta: $Factor, c: *mut T, ldc: Stride
        ) {
            let op = op.into();
            let (a, b) = (call.matrix(a, op.order(n, k), lda)?, call.matrix(b, op.order(n, k), ldb)?);
            let c = call.matrix(c, (n, n), ldc)?;
            let q = call.queue(c.is_plain_update(alpha, [&a, &b]))?;
            let (a, b) = (a.apart_from(&c), b.apart_from(&c));
            blas::$rank_2k(q, uplo, alpha, apply!(op, a.mat()?), apply!(op, b.mat()?), beta, c.mat_mut()?)?
        }

        fn $triangular<T: Scalar>(
            side: Side, uplo: Uplo, op: Op, diag: Diag, m: usize, n: usize, alpha: T, a: *mut T, lda: Stride,
            b: *mut T, ldb: Stride
        ) {
            let (a, b) = (call.matrix(a, beside(side, m, n), lda)?, call.matrix(b, (m, n), ldb)?);
            let q = call.queue(b.is_plain_update(alpha, [&a]))?;
            blas::$triangular(q, side, op.triangle(uplo), diag, alpha, apply!(op, a.apart_from(&b).mat()?), b.mat_mut()?)?
        }
    )* } };
}

pairs!(symm syrk syr2k trmm T, hemm herk her2k trsm T::Real);
