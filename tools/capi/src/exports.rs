//! The table of exported functions.

use crate::define::{exports, pass};
use crate::forward::{Export, Forward};
use crate::parameters::{COL_MAJOR, Op, Parameter, Place, ROW_MAJOR, Stride, UpdateOp, Widen};
use crate::queue::{inside_if, with_queue};
use crate::{Call, Outcome, Stop, level1::*, level2::*, level3::*, report::report};
use mathmux::{Diag, Element, Queue, Side, Uplo, c32, c64};
use std::any::TypeId;
use std::ffi::c_int;
use std::mem::transmute;

exports! {
    [fortran c] saxpy f32 axpy, daxpy f64 axpy, caxpy c32 axpy, zaxpy c64 axpy
        => (n: c_int, alpha: T, x: *mut T, incx: c_int, y: *mut T, incy: c_int) -> ();
    [fortran c] scopy f32 copy, dcopy f64 copy, ccopy c32 copy, zcopy c64 copy,
        sswap f32 swap, dswap f64 swap, cswap c32 swap, zswap c64 swap
        => (n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int) -> ();
    [fortran c] sscal f32 scal, dscal f64 scal, cscal c32 scal, zscal c64 scal
        => (n: c_int, alpha: T, x: *mut T, inc: c_int) -> ();
    [fortran c] csscal c32 scal_real, zdscal c64 scal_real => (n: c_int, alpha: R, x: *mut T, inc: c_int) -> ();
    [fortran c] sdot f32 dot, ddot f64 dot => (n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int) -> T;
    [fortran] cdotu c32 dot, zdotu c64 dot, cdotc c32 dotc, zdotc c64 dotc
        => (n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int) -> T;
    [c] cdotu_sub c32 dot_into, zdotu_sub c64 dot_into, cdotc_sub c32 dotc_into, zdotc_sub c64 dotc_into
        => (n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int, result: *mut T) -> ();
    [fortran c] dsdot f32 dsdot => (n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int) -> f64;
    [fortran c] sdsdot f32 sdsdot => (n: c_int, offset: T, x: *mut T, incx: c_int, y: *mut T, incy: c_int) -> T;
    [fortran c] snrm2 f32 nrm2, dnrm2 f64 nrm2, scnrm2 c32 nrm2, dznrm2 c64 nrm2,
        sasum f32 asum, dasum f64 asum, scasum c32 asum, dzasum c64 asum
        => (n: c_int, x: *mut T, inc: c_int) -> R;
    [fortran c] scabs1 c32 cabs1, dcabs1 c64 cabs1 => (x: T) -> R;
    [fortran] isamax f32 iamax, idamax f64 iamax, icamax c32 iamax, izamax c64 iamax
        => (n: c_int, x: *mut T, inc: c_int) -> c_int;
    [c] isamax f32 iamax_from_zero, idamax f64 iamax_from_zero, icamax c32 iamax_from_zero, izamax c64 iamax_from_zero
        => (n: c_int, x: *mut T, inc: c_int) -> usize;
    [fortran c] srot f32 rot, drot f64 rot, csrot c32 rot, zdrot c64 rot
        => (n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int, c: R, s: R) -> ();
    [fortran c] srotm f32 rotm, drotm f64 rotm
        => (n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int, param: *mut T) -> ();
    [fortran c] srotg f32 rotg, drotg f64 rotg, crotg c32 rotg, zrotg c64 rotg
        => (a: *mut T, b: *mut T, c: *mut R, s: *mut T) -> ();
    [fortran c] srotmg f32 rotmg, drotmg f64 rotmg => (d1: *mut T, d2: *mut T, x1: *mut T, y1: T, param: *mut T) -> ();

    [fortran layout] sgemv f32 gemv, dgemv f64 gemv, cgemv c32 gemv, zgemv c64 gemv
        => (op: Op, m: usize, n: usize, alpha: T, a: *mut T, lda: Stride, x: *mut T, incx: Stride, beta: T, y: *mut T, incy: Stride) -> ();
    [fortran layout] sgbmv f32 gbmv, dgbmv f64 gbmv, cgbmv c32 gbmv, zgbmv c64 gbmv
        => (op: Op, m: usize, n: usize, lower: usize, upper: usize, alpha: T, a: *mut T, lda: Stride,
            x: *mut T, incx: Stride, beta: T, y: *mut T, incy: Stride) -> ();
    [fortran layout] ssymv f32 hemv, dsymv f64 hemv, chemv c32 hemv, zhemv c64 hemv
        => (uplo: Uplo, n: usize, alpha: T, a: *mut T, lda: Stride, x: *mut T, incx: Stride, beta: T, y: *mut T, incy: Stride) -> ();
    [fortran layout] ssbmv f32 hbmv, dsbmv f64 hbmv, chbmv c32 hbmv, zhbmv c64 hbmv
        => (uplo: Uplo, n: usize, k: usize, alpha: T, a: *mut T, lda: Stride, x: *mut T, incx: Stride, beta: T, y: *mut T, incy: Stride) -> ();
    [fortran layout] sspmv f32 hpmv, dspmv f64 hpmv, chpmv c32 hpmv, zhpmv c64 hpmv
        => (uplo: Uplo, n: usize, alpha: T, a: *mut T, x: *mut T, incx: Stride, beta: T, y: *mut T, incy: Stride) -> ();
    [fortran layout] sger f32 ger, dger f64 ger, cgeru c32 ger, zgeru c64 ger, cgerc c32 gerc, zgerc c64 gerc
        => (m: usize, n: usize, alpha: T, x: *mut T, incx: Stride, y: *mut T, incy: Stride, a: *mut T, lda: Stride) -> ();
    [fortran layout] ssyr f32 her, dsyr f64 her, cher c32 her, zher c64 her
        => (uplo: Uplo, n: usize, alpha: R, x: *mut T, incx: Stride, a: *mut T, lda: Stride) -> ();
    [fortran layout] sspr f32 hpr, dspr f64 hpr, chpr c32 hpr, zhpr c64 hpr
        => (uplo: Uplo, n: usize, alpha: R, x: *mut T, incx: Stride, a: *mut T) -> ();
    [fortran layout] ssyr2 f32 her2, dsyr2 f64 her2, cher2 c32 her2, zher2 c64 her2
        => (uplo: Uplo, n: usize, alpha: T, x: *mut T, incx: Stride, y: *mut T, incy: Stride, a: *mut T, lda: Stride) -> ();
    [fortran layout] sspr2 f32 hpr2, dspr2 f64 hpr2, chpr2 c32 hpr2, zhpr2 c64 hpr2
        => (uplo: Uplo, n: usize, alpha: T, x: *mut T, incx: Stride, y: *mut T, incy: Stride, a: *mut T) -> ();
    [fortran layout] strmv f32 trmv, dtrmv f64 trmv, ctrmv c32 trmv, ztrmv c64 trmv,
        strsv f32 trsv, dtrsv f64 trsv, ctrsv c32 trsv, ztrsv c64 trsv
        => (uplo: Uplo, op: Op, diag: Diag, n: usize, a: *mut T, lda: Stride, x: *mut T, incx: Stride) -> ();
    [fortran layout] stbmv f32 tbmv, dtbmv f64 tbmv, ctbmv c32 tbmv, ztbmv c64 tbmv,
        stbsv f32 tbsv, dtbsv f64 tbsv, ctbsv c32 tbsv, ztbsv c64 tbsv
        => (uplo: Uplo, op: Op, diag: Diag, n: usize, k: usize, a: *mut T, lda: Stride, x: *mut T, incx: Stride) -> ();
    [fortran layout] stpmv f32 tpmv, dtpmv f64 tpmv, ctpmv c32 tpmv, ztpmv c64 tpmv,
        stpsv f32 tpsv, dtpsv f64 tpsv, ctpsv c32 tpsv, ztpsv c64 tpsv
        => (uplo: Uplo, op: Op, diag: Diag, n: usize, a: *mut T, x: *mut T, incx: Stride) -> ();

    [fortran layout] sgemm f32 gemm, dgemm f64 gemm, cgemm c32 gemm, zgemm c64 gemm
        => (op_a: Op, op_b: Op, m: usize, n: usize, k: usize, alpha: T, a: *mut T, lda: Stride,
            b: *mut T, ldb: Stride, beta: T, c: *mut T, ldc: Stride) -> ();
    [fortran layout] ssymm f32 symm, dsymm f64 symm, csymm c32 symm, zsymm c64 symm, chemm c32 hemm, zhemm c64 hemm
        => (side: Side, uplo: Uplo, m: usize, n: usize, alpha: T, a: *mut T, lda: Stride,
            b: *mut T, ldb: Stride, beta: T, c: *mut T, ldc: Stride) -> ();
    [fortran layout] ssyrk f32 syrk, dsyrk f64 syrk
        => (uplo: Uplo, op: Op, n: usize, k: usize, alpha: T, a: *mut T, lda: Stride, beta: T, c: *mut T, ldc: Stride) -> ();
    [fortran layout] csyrk c32 syrk, zsyrk c64 syrk
        => (uplo: Uplo, op: UpdateOp<false>, n: usize, k: usize, alpha: T, a: *mut T, lda: Stride, beta: T, c: *mut T, ldc: Stride) -> ();
    [fortran layout] cherk c32 herk, zherk c64 herk
        => (uplo: Uplo, op: UpdateOp<true>, n: usize, k: usize, alpha: R, a: *mut T, lda: Stride, beta: R, c: *mut T, ldc: Stride) -> ();
    [fortran layout] ssyr2k f32 syr2k, dsyr2k f64 syr2k
        => (uplo: Uplo, op: Op, n: usize, k: usize, alpha: T, a: *mut T, lda: Stride,
            b: *mut T, ldb: Stride, beta: T, c: *mut T, ldc: Stride) -> ();
    [fortran layout] csyr2k c32 syr2k, zsyr2k c64 syr2k
        => (uplo: Uplo, op: UpdateOp<false>, n: usize, k: usize, alpha: T, a: *mut T, lda: Stride,
            b: *mut T, ldb: Stride, beta: T, c: *mut T, ldc: Stride) -> ();
    [fortran layout] cher2k c32 her2k, zher2k c64 her2k
        => (uplo: Uplo, op: UpdateOp<true>, n: usize, k: usize, alpha: T, a: *mut T, lda: Stride,
            b: *mut T, ldb: Stride, beta: R, c: *mut T, ldc: Stride) -> ();
    [fortran layout] strmm f32 trmm, dtrmm f64 trmm, ctrmm c32 trmm, ztrmm c64 trmm,
        strsm f32 trsm, dtrsm f64 trsm, ctrsm c32 trsm, ztrsm c64 trsm
        => (side: Side, uplo: Uplo, op: Op, diag: Diag, m: usize, n: usize, alpha: T, a: *mut T, lda: Stride, b: *mut T, ldb: Stride) -> ();
}
