//! rocBLAS's mixed-precision product.

use crate::array::Element;
use crate::device::{Outcome, rule};
use crate::handle::{Context, INVALID_VALUE, Place, Work, each, submit};
use crate::level3::{Stored, product};
use half::{bf16, f16};
use std::ffi::c_int as Int;

const NOT_IMPLEMENTED: Int = 2;

/// Problem `k`, with inputs `T`, output `U` and factors `F`.
fn gemm<T: Element, U: Element, F: Element>(
    cx: &mut Context<'_>,
    k: isize,
    flags @ [_, _, m, n, _]: [Int; 5],
    [alpha, beta]: [usize; 2],
    [a, b, c]: [(Stored, isize); 3],
) -> Outcome<Work> {
    let at = |((first, ld), stride): (Stored, isize), size: usize| {
        (first.wrapping_add_signed(k * stride * size as isize), ld)
    };
    let product = product::<T>(cx, flags, at(a, size_of::<T>()), at(b, size_of::<T>()))?;
    let (alpha, beta, (c, ldc)) =
        (cx.scalar::<F>(alpha)?, cx.scalar::<F>(beta)?, at(c, size_of::<U>()));
    let c = cx.matrix::<U>(c, (m, n), ldc)?;
    Ok(Box::new(move || c.update(alpha, &product(), beta)))
}

#[rustfmt::skip]
#[unsafe(no_mangle)]
extern "C" fn rocblas_gemm_strided_batched_ex(
    handle: usize, op_a: Int, op_b: Int, m: Int, n: Int, k: Int, alpha: usize,
    a: usize, a_type: Int, lda: Int, stride_a: isize, b: usize, b_type: Int, ldb: Int, stride_b: isize,
    beta: usize,
    c: usize, c_type: Int, ldc: Int, stride_c: isize, d: usize, d_type: Int, ldd: Int, stride_d: isize,
    count: Int, compute: Int, algorithm: Int, solution: i32, flags: u32,
) -> Int {
    submit(handle, |cx| each(count, |Place(index)| {
        let in_place = (c, c_type, ldc, stride_c) == (d, d_type, ldd, stride_d);
        rule(in_place && a_type == b_type, INVALID_VALUE, "operands that do not match")?;
        rule((algorithm, solution, flags) == (0, 0, 0), INVALID_VALUE, "options for a product")?;
        let typed = match (a_type, c_type, compute) {
            (150, 150, 151) => gemm::<f16, f16, f32>,
            (150, 151, 151) => gemm::<f16, f32, f32>,
            (168, 151, 151) => gemm::<bf16, f32, f32>,
            (160, 162, 162) => gemm::<i8, i32, i32>,
            _ => return Err(NOT_IMPLEMENTED),
        };
        let operands = [((a, lda), stride_a), ((b, ldb), stride_b), ((c, ldc), stride_c)];
        typed(cx, index, [op_a, op_b, m, n, k], [alpha, beta], operands)
}))
}
