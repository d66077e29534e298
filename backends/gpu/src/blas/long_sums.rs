//! Products in single precision, a slab of the inner dimension at a time.
//!
//! In these routines cuBLAS adds all `k` terms to one accumulator, which loses half of a sum of 10⁸
//! squares. Bind them before the plain lines, which then stay unused for these types.

use super::binder::Functions;
use mathmux_api::calls::{Gemm, Her2k, Herk, Syr2k, Syrk};
use mathmux_api::{Batched, Op, Operand, Result, Scalar, c32, for_types};
use mathmux_loader::{Stride, Value};

/// The most terms that one call adds up.
const SLAB: usize = 1 << 15;

pub(crate) fn bind_updates(functions: &mut Functions<'_>) {
    for_types!(T in [f32, c32] => {
        functions.bind_with("?syrk", |_| true, |_, &Syrk::<T> { uplo, op, alpha, beta, a, c }, launch| {
            by_slabs([(a, inner_axis(op)); 2], beta, &|k, [a, _], beta| {
                launch((uplo, op, c.rows(), k, Value(alpha), a, a.ld(), Value(beta), c, c.ld()))
            })
        });
        functions.bind_with("?{sy|he}rk", |_| true, |_, &Herk::<T> { uplo, op, alpha, beta, a, c }, launch| {
            by_slabs([(a, inner_axis(op)); 2], beta, &|k, [a, _], beta| {
                launch((uplo, op, c.rows(), k, Value(alpha), a, a.ld(), Value(beta), c, c.ld()))
            })
        });
        functions.bind_with("?syr2k", |_| true, |_, &Syr2k::<T> { uplo, op, alpha, beta, a, b, c }, launch| {
            by_slabs([a, b].map(|x| (x, inner_axis(op))), beta, &|k, [a, b], beta| {
                launch((uplo, op, c.rows(), k, Value(alpha), a, a.ld(), b, b.ld(), Value(beta), c, c.ld()))
            })
        });
        functions.bind_with("?{sy|he}r2k", |_| true, |_, &Her2k::<T> { uplo, op, alpha, beta, a, b, c }, launch| {
            by_slabs([a, b].map(|x| (x, inner_axis(op))), beta, &|k, [a, b], beta| {
                launch((uplo, op, c.rows(), k, Value(alpha), a, a.ld(), b, b.ld(), Value(beta), c, c.ld()))
            })
        });
    });
}

pub(crate) fn bind_batched_product(batches: &mut Functions<'_>) {
    for_types!(T in [f32, c32] => batches.bind_with("?gemm", |_| true, |_, &Batched(call), launch| {
        let Gemm::<T> { op_a, op_b, alpha, beta, a, b, c } = call;
        by_slabs([(a, inner_axis(op_a)), (b, 1 - inner_axis(op_b))], beta, &|k, [a, b], beta| {
            launch((op_a, op_b, c.rows(), c.cols(), k, Value(alpha), a, a.ld(), Stride(*a),
                    b, b.ld(), Stride(*b), Value(beta), c, c.ld(), Stride(*c), c.count()))
        })
    }));
}

/// The stored axis along which a left factor is summed.
fn inner_axis(op: Op) -> usize {
    usize::from(op == Op::None)
}

/// Takes a slab's depth, its part of each input, and its `beta`.
type Update<'a, T, B> = &'a dyn Fn(usize, [Operand<T>; 2], B) -> Result<()>;

/// Each input comes with the axis along which it is summed.
fn by_slabs<T: Scalar, B: Scalar>(
    inputs: [(Operand<T>, usize); 2],
    beta: B,
    update: Update<'_, T, B>,
) -> Result<()> {
    let [(left, axis), _] = inputs;
    let k = left.shape[axis];
    (0..k).step_by(SLAB).try_for_each(|first| {
        let depth = SLAB.min(k - first);
        let slabs = inputs.map(|(input, axis)| input.map(|view| view.narrowed(axis, first, depth)));
        update(depth, slabs, if first == 0 { beta } else { B::one() })
    })
}
