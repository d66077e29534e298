//! Level 2. An input that overlaps the output is copied first.

use crate::array::Array;
use crate::define::routines;
use crate::parameters::{Op, Stride, apply};
use mathmux::{Diag, Uplo, blas};

/// The diagonals above the main one, of a triangular band that has `k` beside it.
fn above(uplo: Uplo, k: usize) -> usize {
    if uplo == Uplo::Upper { k } else { 0 }
}

routines! { call;
    fn gemv<T: Scalar>(op: Op, m: usize, n: usize, alpha: T, a: *mut T, lda: Stride, x: *mut T, incx: Stride, beta: T, y: *mut T, incy: Stride) {
        let (a, (rows, cols)) = (call.matrix(a, (m, n), lda)?, op.order(m, n));
        let (x, y) = (Array::vector(cols, x, incx)?, Array::vector(rows, y, incy)?);
        let q = call.queue(y.is_plain_update(alpha, [&a, &x]))?;
        let (a, x) = (a.apart_from(&y), x.apart_from(&y));
        // With no columns, the reference does not even scale `y`.
        if cols > 0 {
            blas::gemv(q, alpha, apply!(op, a.mat()?), x.vec()?, beta, y.vec_mut()?)?
        }
    }

    fn gbmv<T: Scalar>(
        op: Op, m: usize, n: usize, lower: usize, upper: usize, alpha: T, a: *mut T, lda: Stride,
        x: *mut T, incx: Stride, beta: T, y: *mut T, incy: Stride
    ) {
        let (a, (rows, cols)) = (call.band(a, (m, n), lower + upper, lda)?, op.order(m, n));
        let (x, y) = (Array::vector(cols, x, incx)?, Array::vector(rows, y, incy)?);
        let q = call.queue(y.is_plain_update(alpha, [&a, &x]))?;
        let (a, x) = (a.apart_from(&y), x.apart_from(&y));
        if cols > 0 {
            blas::gbmv(q, alpha, apply!(op, a.band((m, n), upper)?), x.vec()?, beta, y.vec_mut()?)?
        }
    }

    fn hemv<T: Scalar>(uplo: Uplo, n: usize, alpha: T, a: *mut T, lda: Stride, x: *mut T, incx: Stride, beta: T, y: *mut T, incy: Stride) {
        let (a, x, y) = (call.matrix(a, (n, n), lda)?, Array::vector(n, x, incx)?, Array::vector(n, y, incy)?);
        let q = call.queue(y.is_plain_update(alpha, [&a, &x]))?;
        blas::hemv(q, uplo, alpha, a.apart_from(&y).mat()?, x.apart_from(&y).vec()?, beta, y.vec_mut()?)?
    }

    fn hbmv<T: Scalar>(uplo: Uplo, n: usize, k: usize, alpha: T, a: *mut T, lda: Stride, x: *mut T, incx: Stride, beta: T, y: *mut T, incy: Stride) {
        let (a, x, y) = (call.band(a, (n, n), k, lda)?, Array::vector(n, x, incx)?, Array::vector(n, y, incy)?);
        let q = call.queue(y.is_plain_update(alpha, [&a, &x]))?;
        let (a, x) = (a.apart_from(&y), x.apart_from(&y));
        blas::hbmv(q, uplo, alpha, a.band((n, n), above(uplo, k))?, x.vec()?, beta, y.vec_mut()?)?
    }

    fn hpmv<T: Scalar>(uplo: Uplo, n: usize, alpha: T, a: *mut T, x: *mut T, incx: Stride, beta: T, y: *mut T, incy: Stride) {
        let (a, x, y) = (call.packed(a, n), Array::vector(n, x, incx)?, Array::vector(n, y, incy)?);
        let q = call.queue(y.is_plain_update(alpha, [&a, &x]))?;
        blas::hpmv(q, alpha, a.apart_from(&y).triangle(n, uplo)?, x.apart_from(&y).vec()?, beta, y.vec_mut()?)?
    }

    fn her<T: Scalar>(uplo: Uplo, n: usize, alpha: T::Real, x: *mut T, incx: Stride, a: *mut T, lda: Stride) {
        let (x, a) = (Array::vector(n, x, incx)?, call.matrix(a, (n, n), lda)?);
        let q = call.queue(a.is_plain_update(alpha, [&x]))?;
        blas::her(q, uplo, alpha, x.apart_from(&a).vec()?, a.mat_mut()?)?
    }

    fn hpr<T: Scalar>(uplo: Uplo, n: usize, alpha: T::Real, x: *mut T, incx: Stride, a: *mut T) {
        let (x, a) = (Array::vector(n, x, incx)?, call.packed(a, n));
        let q = call.queue(a.is_plain_update(alpha, [&x]))?;
        blas::hpr(q, alpha, x.apart_from(&a).vec()?, a.triangle_mut(n, uplo)?)?
    }

    fn her2<T: Scalar>(uplo: Uplo, n: usize, alpha: T, x: *mut T, incx: Stride, y: *mut T, incy: Stride, a: *mut T, lda: Stride) {
        let (x, y, a) = (Array::vector(n, x, incx)?, Array::vector(n, y, incy)?, call.matrix(a, (n, n), lda)?);
        let q = call.queue(a.is_plain_update(alpha, [&x, &y]))?;
        blas::her2(q, uplo, alpha, x.apart_from(&a).vec()?, y.apart_from(&a).vec()?, a.mat_mut()?)?
    }

    fn hpr2<T: Scalar>(uplo: Uplo, n: usize, alpha: T, x: *mut T, incx: Stride, y: *mut T, incy: Stride, a: *mut T) {
        let (x, y, a) = (Array::vector(n, x, incx)?, Array::vector(n, y, incy)?, call.packed(a, n));
        let q = call.queue(a.is_plain_update(alpha, [&x, &y]))?;
        blas::hpr2(q, alpha, x.apart_from(&a).vec()?, y.apart_from(&a).vec()?, a.triangle_mut(n, uplo)?)?
    }
}

macro_rules! outer_products {
    ($($name:ident)*) => { routines! { call; $(
        fn $name<T: Scalar>(m: usize, n: usize, alpha: T, x: *mut T, incx: Stride, y: *mut T, incy: Stride, a: *mut T, lda: Stride) {
            let (x, y, a) = (Array::vector(m, x, incx)?, Array::vector(n, y, incy)?, call.matrix(a, (m, n), lda)?);
            let q = call.queue(a.is_plain_update(alpha, [&x, &y]))?;
            blas::$name(q, alpha, x.apart_from(&a).vec()?, y.apart_from(&a).vec()?, a.mat_mut()?)?
        }
    )* } };
}

outer_products!(ger gerc);

macro_rules! triangular {
    ($($full:ident $band:ident $packed:ident),*) => { routines! { call; $(
        fn $full<T: Scalar>(uplo: Uplo, op: Op, diag: Diag, n: usize, a: *mut T, lda: Stride, x: *mut T, incx: Stride) {
            let (a, x) = (call.matrix(a, (n, n), lda)?, Array::vector(n, x, incx)?);
            let q = call.queue(x.is_plain_with([&a]))?;
            blas::$full(q, op.triangle(uplo), diag, apply!(op, a.apart_from(&x).mat()?), x.vec_mut()?)?
        }

        fn $band<T: Scalar>(uplo: Uplo, op: Op, diag: Diag, n: usize, k: usize, a: *mut T, lda: Stride, x: *mut T, incx: Stride) {
            let (a, x) = (call.band(a, (n, n), k, lda)?, Array::vector(n, x, incx)?);
            let q = call.queue(x.is_plain_with([&a]))?;
            let a = a.apart_from(&x);
            blas::$band(q, op.triangle(uplo), diag, apply!(op, a.band((n, n), above(uplo, k))?), x.vec_mut()?)?
        }

        fn $packed<T: Scalar>(uplo: Uplo, op: Op, diag: Diag, n: usize, a: *mut T, x: *mut T, incx: Stride) {
            let (a, x) = (call.packed(a, n), Array::vector(n, x, incx)?);
            let q = call.queue(x.is_plain_with([&a]))?;
            blas::$packed(q, diag, apply!(op, a.apart_from(&x).triangle(n, uplo)?), x.vec_mut()?)?
        }
    )* } };
}

triangular!(trmv tbmv tpmv, trsv tbsv tpsv);
