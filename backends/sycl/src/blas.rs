//! oneMKL's BLAS.

use crate::binder::Functions;
use crate::long_sums;
use crate::stream::Stream;
use mathmux_api::calls::raw::{Full, GemmMixed, Rotm};
use mathmux_api::{Batched, Element, RawCall, Real, bf16, f16, for_types};
use mathmux_kernels::{Scratch, map, steps};
use mathmux_loader::blas::{
    bind_batches, bind_block_products, bind_gemmt, bind_rotg, bind_standard,
};
use mathmux_loader::{Binder, Stride, Value, bind};
use std::borrow::Borrow;

/// `iamax` and `nrm2` are missing because mathmux's kernels define how they treat NaN and the ends of
/// the range.
pub fn bind(functions: &mut Functions<'_>) {
    long_sums::bind(functions);
    bind_standard(functions);
    bind_gemmt(functions);
    bind_rotg(functions);
    for_types!(T in real => rotm::<T>(functions));
    bind! { functions;
        scalar Asum { x, result } "?asum" (x.rows(), x, x.inc(), result);
        scalar Dot { x, y, result } "?dot{|u}" (x.rows(), x, x.inc(), y, y.inc(), result);
        scalar Dotc { x, y, result } "?dot{|c}" (x.rows(), x, x.inc(), y, y.inc(), result);
        scalar Axpby { alpha, beta, x, y } "?axpby" (x.rows(), Value(alpha), x, x.inc(), Value(beta), y, y.inc());
        scalar Trmm { side, uplo, op, diag, alpha, a, b } "?trmm"
            (side, uplo, op, diag, b.rows(), b.cols(), Value(alpha), a, a.ld(), b, b.ld());
        scalar Omatcopy { op, alpha, a, b } "?omatcopy" (op, a.rows(), a.cols(), Value(alpha), a, a.ld(), b, b.ld());
        scalar Omatadd { op_a, op_b, alpha, beta, a, b, c } "?omatadd"
            (op_a, op_b, c.rows(), c.cols(), Value(alpha), a, a.ld(), Value(beta), b, b.ld(), c, c.ld());
    }

    let batches = &mut functions.batches();
    bind_batches(batches);
    bind_block_products(batches);
    // oneMKL's other mixed products round their factors to `f16`, or scale integers in `f32`.
    into_single::<f16, GemmMixed<f16, f32>>(batches);
    into_single::<f16, Batched<GemmMixed<f16, f32>>>(batches);
    into_single::<bf16, GemmMixed<bf16, f32>>(batches);
    into_single::<bf16, Batched<GemmMixed<bf16, f32>>>(batches);
}

fn rotm<T: Real>(functions: &mut Functions<'_>) {
    let usable = |stream: &Stream| map::is_usable(stream, T::TYPE);
    functions.bind_with(
        "?rotm_from_device",
        usable,
        |stream, &Rotm::<T> { param, x, y }, function| {
            let (_memory, on_device) = Scratch::matrices::<T>(stream, [param.len(), 1, 1])?;
            // SAFETY: the call is valid, and the new memory has an element for each parameter.
            unsafe {
                // A copy from the host would need a wait.
                for (index, value) in param.into_iter().enumerate() {
                    steps::run(stream, Full { value, y: on_device.element(index) })?;
                }
                function.run((x.rows(), x, x.inc(), y, y.inc(), on_device))
            }
        },
    );
}

fn into_single<T: Element, C: RawCall + Borrow<GemmMixed<T, f32>>>(batches: &mut Functions<'_>) {
    let line = |call: &C, _: &()| {
        let GemmMixed { op_a, op_b, alpha, beta, a, b, c } = *call.borrow();
        #[rustfmt::skip]
        let arguments = (
            op_a, op_b, c.rows(), c.cols(), a.shape_after(op_a).1, Value(alpha as f32), a, a.ld(), Stride(*a),
            b, b.ld(), Stride(*b), Value(beta as f32), c, c.ld(), Stride(*c), c.count(),
        );
        arguments
    };
    // SAFETY: the line has the parameters of `add_mixed` in the shim.
    unsafe { batches.bind(&format!("{}_gemm", T::TYPE), line) }
}
