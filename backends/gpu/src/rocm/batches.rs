//! rocBLAS's function with arguments of its own: mixed precision.

use crate::Stream;
use crate::blas::binder::Functions;
use crate::blas::convention::Factor;
use mathmux_api::calls::raw::GemmMixed;
use mathmux_api::{Batched, Element, ElementType, RawCall, Table, bf16, f16};
use mathmux_loader::{Binder, Plain, Stride, Symbols};
use std::borrow::Borrow;
use std::ffi::c_int;

const STANDARD_ALGORITHM: c_int = 0;

const DATA_TYPES: [(ElementType, &str, c_int); 5] = [
    (ElementType::F16, "rocblas_datatype_f16_r", 150),
    (ElementType::F32, "rocblas_datatype_f32_r", 151),
    (ElementType::I8, "rocblas_datatype_i8_r", 160),
    (ElementType::I32, "rocblas_datatype_i32_r", 162),
    (ElementType::Bf16, "rocblas_datatype_bf16_r", 168),
];

fn data_type(ty: ElementType) -> Plain<c_int> {
    Plain(DATA_TYPES.iter().find(|known| known.0 == ty).map_or(-1, |known| known.2))
}

/// rocBLAS has no product of `i8` into `f32`.
pub(super) fn bind(table: &mut Table<Stream>, symbols: &dyn Symbols) {
    let rocblas = &mut Functions::new(table, symbols);
    both_forms::<f16, f16>(rocblas);
    both_forms::<f16, f32>(rocblas);
    both_forms::<bf16, f32>(rocblas);
    both_forms::<i8, i32>(rocblas);
}

fn both_forms<T: Element, U: Element>(rocblas: &mut Functions<'_>) {
    gemm_mixed::<T, U, GemmMixed<T, U>>(rocblas);
    gemm_mixed::<T, U, Batched<GemmMixed<T, U>>>(rocblas);
}

fn gemm_mixed<T: Element, U: Element, C: RawCall + Borrow<GemmMixed<T, U>>>(
    rocblas: &mut Functions<'_>,
) {
    let line = |call: &C, _: &()| {
        let GemmMixed { op_a, op_b, alpha, beta, a, b, c } = *call.borrow();
        let (input, output) = (|| data_type(T::TYPE), || data_type(U::TYPE));
        let compute =
            data_type(if U::TYPE == ElementType::I32 { U::TYPE } else { ElementType::F32 });
        let (solution, flags) = (Plain(0_i32), Plain(0_u32));
        #[rustfmt::skip]
        let arguments = (
            op_a, op_b, c.rows(), c.cols(), a.shape_after(op_a).1, Factor::new::<U>(alpha),
            a, input(), a.ld(), Stride(*a), b, input(), b.ld(), Stride(*b), Factor::new::<U>(beta),
            c, output(), c.ld(), Stride(*c), c, output(), c.ld(), Stride(*c),
            c.count(), compute, Plain(STANDARD_ALGORITHM), solution, flags,
        );
        arguments
    };
    // SAFETY: the line declares the function, and tests hold it against the vendor's headers.
    unsafe { rocblas.bind("rocblas_gemm_strided_batched_ex", line) }
}

pub(super) fn constants() -> Vec<(&'static str, i64)> {
    let types = DATA_TYPES.map(|(_, name, code)| (name, code.into()));
    types.into_iter().chain([("rocblas_gemm_algo_standard", STANDARD_ALGORITHM.into())]).collect()
}
