//! cuBLAS's functions with arguments of their own: mixed precision, and batched `trsm`.

use crate::Stream;
use crate::blas::binder::Functions;
use crate::blas::convention::Factor;
use mathmux_api::calls::raw::{GemmMixed, Trsm};
use mathmux_api::{
    Accelerator, Batched, Element, ElementType, Op, RawCall, RawOperand, RawView, Result, Scalar,
    Table,
};
use mathmux_api::{bf16, f16, for_types};
use mathmux_kernels::{Scratch, map, small};
use mathmux_loader::{Plain, Stride, Symbols, Value};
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
    // Its complex LU picks wrong pivots when their squares overflow or underflow.
    for_types!(T in complex => small::add_lu::<T>(table));
    // Its QR and cuSOLVER's eigenvectors are not orthonormal when squares underflow on the way.
    for_types!(T in scalar => {
        small::add_geqrf_and_heevd::<T>(table);
        small::add_single_heevd::<T, _>(table);
    });
    let cublas = &mut Functions::new(table, symbols);
    for_types!(T in scalar => {
        trsm_batch::<T>(cublas);
        super::solver::bind_cublas::<T>(cublas);
    });
    both_forms::<f16, f16>(cublas);
    both_forms::<f16, f32>(cublas);
    both_forms::<bf16, f32>(cublas);
    both_forms::<i8, i32>(cublas);
    both_forms::<i8, f32>(cublas);
}

/// This one takes arrays of pointers, which a kernel writes so that nothing has to wait.
fn trsm_batch<T: Scalar>(cublas: &mut Functions<'_>) {
    cublas.bind_with(
        "cublas!trsmBatched",
        |stream| map::is_usable(stream, ElementType::U64),
        |stream, &Batched(Trsm::<T> { side, uplo, op, diag, alpha, a, b }), function| {
            let (a_list, b_list) = (map::addresses(stream, *a)?, map::addresses(stream, *b)?);
            let list = |list: &Scratch<'_>| Plain(list.ptr().cast::<*mut T>());
            #[rustfmt::skip]
            let arguments = (
                side, uplo, op, diag, b.rows(), b.cols(), Value(alpha),
                list(&a_list), a.ld(), list(&b_list), b.ld(), b.count(),
            );
            // SAFETY: they are the function's, and the lists address a valid call's matrices.
            unsafe { function.run(arguments) }
        },
    );
}

fn both_forms<T: Element, U: Element>(cublas: &mut Functions<'_>) {
    gemm_mixed::<T, U, GemmMixed<T, U>>(cublas);
    gemm_mixed::<T, U, Batched<GemmMixed<T, U>>>(cublas);
}

/// Whether this GPU takes a product of these types. Older ones refuse it only when it is called.
fn can_multiply(stream: &Stream, input: ElementType, output: ElementType) -> bool {
    let capability = super::runtime::capability(&stream.gpu.hardware.architecture);
    match input {
        ElementType::Bf16 => capability >= 75,
        ElementType::I8 => {
            capability >= 61 && [input, output].iter().all(|&ty| map::is_usable(stream, ty))
        }
        _ => true,
    }
}

fn gemm_mixed<T: Element, U: Element, C: RawCall + Borrow<GemmMixed<T, U>>>(
    cublas: &mut Functions<'_>,
) {
    cublas.bind_with(
        "cublasGemmStridedBatchedEx",
        |stream| can_multiply(stream, T::TYPE, U::TYPE),
        |stream, call: &C, function| {
            let run = |GemmMixed { op_a, op_b, alpha, beta, a, b, c }: GemmMixed<T, U>| {
                let (input, output) = (|| Plain(data_type(T::TYPE)), Plain(data_type(U::TYPE)));
                let compute = Plain(if U::TYPE == ElementType::I32 { COMPUTE_32I } else { COMPUTE_32F });
                #[rustfmt::skip]
                let arguments = (
                    op_a, op_b, c.rows(), c.cols(), a.shape_after(op_a).1, Factor::new::<U>(alpha),
                    a, input(), a.ld(), Stride(*a), b, input(), b.ld(), Stride(*b), Factor::new::<U>(beta),
                    c, output, c.ld(), Stride(*c), c.count(), compute, Plain(DEFAULT_ALGORITHM),
                );
                // SAFETY: they are the function's, for a valid call or for padded copies of its operands.
                unsafe { function.run(arguments) }
            };
            let call = *call.borrow();
            if T::TYPE == ElementType::I8 && !is_regular(&call) {
                // SAFETY: an entry is only run with a valid call.
                return unsafe { regularized(stream, call, &run) };
            }
            run(call)
        },
    );
}

/// The sizes and addresses of an 8-bit product come in multiples of this.
const STEP: usize = 16;

/// Whether an 8-bit product has the one form that cuBLAS takes on every GPU, which is also the
/// form for its tensor cores. It refuses others by no rule that its manual gives.
fn is_regular<T: Element, U: Element>(call: &GemmMixed<T, U>) -> bool {
    let has_plain_factors =
        U::TYPE != ElementType::I32 || call.alpha == 1.0 && [0.0, 1.0].contains(&call.beta);
    let is_aligned = |view: &RawView, _| {
        let numbers =
            [view.origin.addr(), view.rows(), view.cols(), view.ld(), view.batch_stride() as usize];
        numbers.iter().all(|number| number.is_multiple_of(STEP))
    };
    (call.op_a, call.op_b) == (Op::Transpose, Op::None) && has_plain_factors && call.all(is_aligned)
}

/// Runs the product on copies in that form, and adds the result to `c`.
///
/// # Safety
/// The call is valid.
unsafe fn regularized<T: Element, U: Element>(
    stream: &Stream,
    GemmMixed { op_a, op_b, alpha, beta, a, b, c }: GemmMixed<T, U>,
    run: &dyn Fn(GemmMixed<T, U>) -> Result<()>,
) -> Result<()> {
    let room = |like: RawView| {
        let shape =
            [like.rows().next_multiple_of(STEP), like.cols().next_multiple_of(STEP), like.count()];
        let bytes = shape.into_iter().fold(like.ty.size(), usize::saturating_mul);
        let memory = Scratch::new(stream, bytes)?;
        let whole = RawView::dense(memory.ptr(), like.ty, shape, true);
        Result::<_>::Ok((
            memory,
            whole,
            whole.narrowed(0, 0, like.rows()).narrowed(1, 0, like.cols()),
        ))
    };
    let padded = |input: RawOperand<T>| {
        let distinct = input.without_repeated_matrices();
        let (memory, whole, used) = room(distinct)?;
        // SAFETY: the input is a valid call's, and the copy is new.
        unsafe {
            stream.zero(whole.origin, whole.len() * size_of::<T>())?;
            map::assign(stream, distinct, used)?;
        }
        Result::<_>::Ok((
            memory,
            RawOperand::new(whole.broadcast([whole.rows(), whole.cols(), c.count()])),
        ))
    };
    let ((_a_memory, a), (_b_memory, b)) = (padded(a.after(op_a).t())?, padded(b.after(op_b))?);
    let (_c_memory, whole, product) = room(*c)?;
    run(GemmMixed {
        op_a: Op::Transpose,
        op_b: Op::None,
        alpha: 1.0,
        beta: 0.0,
        a,
        b,
        c: RawOperand::new(whole),
    })?;
    // SAFETY: `c` is a valid call's, and the product has its shape.
    unsafe { map::accumulate(stream, alpha, product, beta, *c) }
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
