//! cuBLAS's functions with arguments of their own: mixed precision, and batched `trsm`.

use crate::Stream;
use crate::blas::{Factor, Functions, Scalars};
use crate::kernels::map;
use crate::memory::Scratch;
use mathmux_api::calls::{GemmMixed, Trsm};
use mathmux_api::{Batched, Call, Element, ElementType, Operand, Result, Scalar, Table, View};
use mathmux_api::{bf16, f16, for_types};
use mathmux_loader::{Plain, Stride, Symbols, Value, typed_name};
use std::borrow::Borrow;
use std::ffi::c_int;

const COMPUTE_32F: c_int = 68;
const COMPUTE_32I: c_int = 72;
const DEFAULT_ALGORITHM: c_int = -1;

const DATA_TYPES: [(ElementType, &str, c_int); 8] = [
    (ElementType::F32, "CUDA_R_32F", 0),
    (ElementType::F64, "CUDA_R_64F", 1),
    (ElementType::F16, "CUDA_R_16F", 2),
    (ElementType::I8, "CUDA_R_8I", 3),
    (ElementType::C32, "CUDA_C_32F", 4),
    (ElementType::C64, "CUDA_C_64F", 5),
    (ElementType::I32, "CUDA_R_32I", 10),
    (ElementType::Bf16, "CUDA_R_16BF", 14),
];

/// `cudaDataType`
pub(super) fn data_type(ty: ElementType) -> c_int {
    DATA_TYPES.iter().find(|known| known.0 == ty).map_or(-1, |known| known.2)
}

pub(super) fn bind(table: &mut Table<Stream>, symbols: &dyn Symbols) {
    let cublas = &mut Functions::<i32>::new(table, symbols, Scalars::OnHost);
    for_types!(T in scalar => trsm_batch::<T>(cublas));
    both_forms::<f16, f16>(cublas);
    both_forms::<f16, f32>(cublas);
    both_forms::<bf16, f32>(cublas);
    both_forms::<i8, i32>(cublas);
    both_forms::<i8, f32>(cublas);
}

/// This one takes arrays of pointers, which a kernel writes so that nothing has to wait.
fn trsm_batch<T: Scalar>(cublas: &mut Functions<'_, i32>) {
    cublas.bind_prepared(
        &typed_name("cublas!trsmBatched", T::TYPE),
        |stream| map::is_usable(stream, ElementType::U64),
        |stream, &Batched(Trsm::<T> { side, uplo, op, diag, alpha, a, b }), launch| {
            let (a_list, b_list) = (map::addresses(stream, *a)?, map::addresses(stream, *b)?);
            let list = |list: &Scratch<'_>| Plain(list.memory.cast::<*mut T>());
            let (m, n) = (b.rows(), b.cols());
            launch((
                side,
                uplo,
                op,
                diag,
                m,
                n,
                Value(alpha),
                list(&a_list),
                a.ld(),
                list(&b_list),
                b.ld(),
                b.count(),
            ))
        },
    );
}

fn both_forms<T: Element, U: Element>(cublas: &mut Functions<'_, i32>) {
    gemm_mixed::<T, U, GemmMixed<T, U>>(cublas);
    gemm_mixed::<T, U, Batched<GemmMixed<T, U>>>(cublas);
}

fn gemm_mixed<T: Element, U: Element, C: Call + Borrow<GemmMixed<T, U>>>(
    cublas: &mut Functions<'_, i32>,
) {
    cublas.bind_prepared(
        "cublasGemmStridedBatchedEx",
        |stream| T::TYPE != ElementType::I8 || map::is_usable(stream, T::TYPE),
        |stream, call: &C, launch| {
            let GemmMixed { op_a, op_b, alpha, beta, a, b, c } = *call.borrow();
            let (k, a, b) = (a.shape_after(op_a).1, aligned(stream, a)?, aligned(stream, b)?);
            let (input, output) = (|| Plain(data_type(T::TYPE)), Plain(data_type(U::TYPE)));
            let compute = Plain(if U::TYPE == ElementType::I32 { COMPUTE_32I } else { COMPUTE_32F });
            #[rustfmt::skip]
            let arguments = (
                op_a, op_b, c.rows(), c.cols(), k, Factor::new::<U>(alpha),
                a.first, input(), a.ld, Plain(a.stride), b.first, input(), b.ld, Plain(b.stride), Factor::new::<U>(beta),
                c, output, c.ld(), Stride(*c), c.count(), compute, Plain(DEFAULT_ALGORITHM),
            );
            launch(arguments)
        },
    );
}

/// An input as cuBLAS takes it.
struct Input<'a, T> {
    first: Operand<T>,
    ld: usize,
    stride: i64,
    _copy: Option<Scratch<'a>>,
}

/// cuBLAS wants the columns of 8-bit inputs to start on four bytes, so others are copied.
fn aligned<T: Element>(stream: &Stream, a: Operand<T>) -> Result<Input<'_, T>> {
    let steps = [a.origin.addr(), a.ld(), a.batch_stride() as usize];
    if T::TYPE != ElementType::I8 || steps.iter().all(|step| step.is_multiple_of(4)) {
        return Ok(Input { first: a, ld: a.ld(), stride: a.batch_stride() as i64, _copy: None });
    }
    let source = a.narrowed(2, 0, a.without_repeats().count());
    let [ld, cols, count] = [a.rows().next_multiple_of(16), a.cols(), source.count()];
    let memory = stream.pool.scratch(ld * cols * count)?;
    let copy =
        View::dense(memory.memory, T::TYPE, [ld, cols, count], true).narrowed(0, 0, a.rows());
    // SAFETY: the source is a valid call's operand, and the copy is new.
    unsafe { map::assign::<T>(stream, source, copy)? };
    let stride = if count > 1 { ld * cols } else { 0 } as i64;
    Ok(Input { first: Operand::new(copy), ld, stride, _copy: Some(memory) })
}

pub(super) fn constants() -> Vec<(&'static str, i64)> {
    let others = [
        ("CUBLAS_COMPUTE_32F", COMPUTE_32F),
        ("CUBLAS_COMPUTE_32I", COMPUTE_32I),
        ("CUBLAS_GEMM_DFALT", DEFAULT_ALGORITHM),
    ];
    let types = DATA_TYPES.map(|(_, name, code)| (name, code));
    types.into_iter().chain(others).map(|(name, value)| (name, value.into())).collect()
}
