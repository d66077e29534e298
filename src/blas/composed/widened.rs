//! Products of narrow types, through copies in a type that holds them exactly.

use crate::blas::folded::apply_beta;
use crate::dispatch::Compositions;
use crate::memory::Buffer;
use crate::{Element, ElementType, Queue, Real, Result, Routine, Types, bf16, f16};
use mathmux_api::calls::{Combine, Convert, Gemm, GemmBias, GemmMixed};
use mathmux_api::{Batched, Call, Input, Key, Op, Output, Term, for_types};

pub(super) fn register(all: &mut Compositions) {
    register_mixed::<f16, f16>(all);
    for_types!(T in [f16, bf16, i8] => register_mixed::<T, f32>(all));
    register_mixed::<i8, i32>(all);
    for_types!(T in [i8, u8] => {
        let steps = [steps::<T, i32>(), vec![Combine::<f64>::KEY]].concat();
        all.add::<GemmBias<T, i32>>(&steps, gemm_bias);
    });
}

fn register_mixed<T: Element, U: Element>(all: &mut Compositions) {
    all.add::<GemmMixed<T, U>>(&steps::<T, U>(), multiply_widened);
    all.add::<Batched<GemmMixed<T, U>>>(&steps::<T, U>(), |q, calls| multiply_widened(q, calls.0));
}

/// `f32` cannot hold long sums of bytes.
fn needs_double<T: Element>() -> bool {
    size_of::<T>() == 1
}

fn steps<T: Element, U: Element>() -> Vec<Key> {
    let wide = if needs_double::<T>() { ElementType::F64 } else { ElementType::F32 };
    let conversions = [(T::TYPE, wide), (U::TYPE, wide), (wide, U::TYPE)]
        .into_iter()
        .filter(|(from, to)| from != to);
    let conversions = conversions
        .map(|(from, to)| Key { routine: Routine::Convert, types: Types::new(from, to) });
    conversions.chain([Key { routine: Routine::GemmBatch, types: wide.into() }]).collect()
}

/// `x + shift` in a wider type. What is broadcast is copied once, and has to be broadcast again.
fn widened<T: Element, W: Real>(q: &Queue, x: Input<T>, shift: f64) -> Result<Buffer<W>> {
    let x = x.without_repeats();
    let mut wide = Buffer::new(q, x.shape)?;
    q.run(Convert { shift, rounds: false, x, y: wide.output().write_only() }).map(|()| wide)
}

/// Computes in `W`: `update` works on a copy of `c`, which is unread if `beta` is zero.
fn in_wide<U: Element, W: Real>(
    q: &Queue,
    beta: f64,
    c: Output<U>,
    update: impl FnOnce(Output<W>) -> Result<()>,
) -> Result<()> {
    if U::TYPE == W::TYPE {
        return update(c.reinterpreted());
    }
    let mut wide =
        if beta == 0.0 { Buffer::new(q, c.shape)? } else { widened(q, c.as_input(), 0.0)? };
    update(wide.output())?;
    q.run(Convert {
        shift: 0.0,
        rounds: U::TYPE == ElementType::I32,
        x: wide.input(),
        y: c.write_only(),
    })
}

/// `c = alpha·(op_a(a) − a_zero)·(op_b(b) − b_zero) + beta·c`, where the product may vanish.
fn multiply<A: Element, B: Element, W: Real>(
    q: &Queue,
    [alpha, beta]: [f64; 2],
    (op_a, a, a_zero): (Op, Input<A>, f64),
    (op_b, b, b_zero): (Op, Input<B>, f64),
    c: Output<W>,
) -> Result<()> {
    let (alpha, beta) = (W::nearest(alpha), W::nearest(beta));
    if a.is_empty() || alpha.is_zero() {
        return apply_beta(q, beta, c);
    }
    let (wide_a, wide_b) = (widened(q, a, -a_zero)?, widened(q, b, -b_zero)?);
    let (a, b) = (wide_a.input().broadcast(a.shape)?, wide_b.input().broadcast(b.shape)?);
    q.run(Batched(Gemm { op_a, op_b, alpha, beta, a, b, c }))
}

/// It also takes empty inputs, an `alpha` of zero, and operands in any form and memory.
pub(crate) fn multiply_widened<T: Element, U: Element>(
    q: &Queue,
    call: GemmMixed<T, U>,
) -> Result<()> {
    let GemmMixed { op_a, op_b, alpha, beta, a, b, c } = call;
    let (a, b) = ((op_a, a, 0.0), (op_b, b, 0.0));
    match needs_double::<T>() {
        true => in_wide::<U, f64>(q, beta, c, |c| multiply(q, [alpha, beta], a, b, c)),
        false => in_wide::<U, f32>(q, beta, c, |c| multiply(q, [alpha, beta], a, b, c)),
    }
}

fn gemm_bias<T: Element>(q: &Queue, call: GemmBias<T, i32>) -> Result<()> {
    let GemmBias { b_type, alpha, beta, a_zero, b_zero, a, b, offset, c } = call;
    let (a, signed, wide_offset) =
        ((Op::None, a, a_zero), b.reinterpreted::<i8>(), widened(q, offset, 0.0)?);
    let offset = wide_offset.input().broadcast(c.shape)?;
    in_wide::<_, f64>(q, beta, c, |mut c| {
        match b_type {
            ElementType::I8 => {
                multiply(q, [alpha, beta], a, (Op::None, signed, b_zero), c.reborrow())
            }
            _ => multiply(q, [alpha, beta], a, (Op::None, b, b_zero), c.reborrow()),
        }?;
        q.run(Combine::sum(1.0, offset.into(), 1.0, Term::Output, c))
    })
}
