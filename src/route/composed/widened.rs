//! Products of narrow types, through copies in a type that holds them exactly.

use super::Compositions;
use super::extensions::sum;
use crate::memory::apply_beta;
use crate::route::Temporary;
use crate::{Element, ElementType, Queue, Real, Result, Routine, Types, bf16, f16};
use mathmux_api::calls::{Combine, Convert, Gemm, GemmBias, GemmMixed};
use mathmux_api::{Access, Batched, Call, Key, Op, Operand, View, for_types};

pub(super) fn register(all: &mut Compositions) {
    for_types!(T in [f16] => mixed::<T, T>(all));
    for_types!(T in [f16, bf16, i8] => mixed::<T, f32>(all));
    mixed::<i8, i32>(all);
    for_types!(T in [i8, u8] => all.add(|_| [parts::<T, i32>(), vec![Combine::<f64>::KEY]].concat(), gemm_bias::<T>));
}

fn mixed<T: Element, U: Element>(all: &mut Compositions) {
    all.add(|_| parts::<T, U>(), multiply_widened::<T, U>);
    // SAFETY: the call is valid.
    all.add(|_| parts::<T, U>(), |q, Batched(call)| unsafe { multiply_widened::<T, U>(q, call) });
}

/// `f32` cannot hold long sums of bytes.
fn needs_double<T: Element>() -> bool {
    size_of::<T>() == 1
}

fn parts<T: Element, U: Element>() -> Vec<Key> {
    let wide = if needs_double::<T>() { ElementType::F64 } else { ElementType::F32 };
    let conversions = [(T::TYPE, wide), (U::TYPE, wide), (wide, U::TYPE)]
        .into_iter()
        .filter(|(from, to)| from != to);
    let conversions = conversions
        .map(|(from, to)| Key { routine: Routine::Convert, types: Types::new(from, to) });
    conversions.chain([Key { routine: Routine::GemmBatch, types: wide.into() }]).collect()
}

/// `x + shift` in a wider type. What is broadcast is copied once.
///
/// # Safety
/// `x` is readable, not empty, and in host memory or the queue's.
unsafe fn widened<T: Element, W: Real>(
    q: &Queue,
    x: Operand<T>,
    shift: f64,
) -> Result<(Temporary<W>, Operand<W>)> {
    let distinct = x.map(View::without_repeats).with_access(Access::Read);
    let memory = Temporary::new(q, distinct.shape)?;
    let y = *memory;
    // SAFETY: the caller vouches for `x`, and `y` is new.
    unsafe {
        q.step(Convert { shift, rounds: false, x: distinct, y: y.with_access(Access::Write) })?
    };
    Ok((memory, y.map(|view| view.broadcast(x.shape)).with_access(Access::Read)))
}

/// Computes in `W`: `add` works on a copy of `c`, which is unread if `beta` is zero.
///
/// # Safety
/// `c` is writable, not empty, and in host memory or the queue's.
unsafe fn in_wide<U: Element, W: Real>(
    q: &Queue,
    beta: f64,
    c: Operand<U>,
    add: impl FnOnce(Operand<W>) -> Result<()>,
) -> Result<()> {
    // SAFETY: the caller vouches for `c`, and the copy is new.
    unsafe {
        if U::TYPE == W::TYPE {
            return add(Operand::new(*c));
        }
        let wide = if beta == 0.0 { Temporary::new(q, c.shape)? } else { widened(q, c, 0.0)?.0 };
        add(wide.with_access(Access::ReadWrite))?;
        q.step(Convert {
            shift: 0.0,
            rounds: U::TYPE == ElementType::I32,
            x: wide.with_access(Access::Read),
            y: c.with_access(Access::Write),
        })
    }
}

/// `c = alpha·(op_a(a) − a_zero)·(op_b(b) − b_zero) + beta·c`, where the product may vanish.
///
/// # Safety
/// The operands are valid, in host memory or the queue's, their shapes fit, and `c` is not empty.
unsafe fn multiply<A: Element, B: Element, W: Real>(
    q: &Queue,
    [alpha, beta]: [f64; 2],
    (op_a, a, a_zero): (Op, Operand<A>, f64),
    (op_b, b, b_zero): (Op, Operand<B>, f64),
    c: Operand<W>,
) -> Result<()> {
    let (alpha, beta) = (W::nearest(alpha), W::nearest(beta));
    // SAFETY: passed on from the caller, and the copies are new.
    unsafe {
        if a.is_empty() || alpha.is_zero() {
            return apply_beta(q, beta, c);
        }
        let ((_a_memory, a), (_b_memory, b)) = (widened(q, a, -a_zero)?, widened(q, b, -b_zero)?);
        q.step(Batched(Gemm { op_a, op_b, alpha, beta, a, b, c }))
    }
}

/// # Safety
/// The call is valid, except that its inputs may be empty, its `alpha` zero, and its operands in
/// any form and in host memory.
pub(crate) unsafe fn multiply_widened<T: Element, U: Element>(
    q: &Queue,
    call: &GemmMixed<T, U>,
) -> Result<()> {
    let GemmMixed { op_a, op_b, alpha, beta, a, b, c } = *call;
    let (a, b) = ((op_a, a, 0.0), (op_b, b, 0.0));
    // SAFETY: passed on from the caller.
    unsafe {
        match needs_double::<T>() {
            true => in_wide::<U, f64>(q, beta, c, |c| multiply(q, [alpha, beta], a, b, c)),
            false => in_wide::<U, f32>(q, beta, c, |c| multiply(q, [alpha, beta], a, b, c)),
        }
    }
}

unsafe fn gemm_bias<T: Element>(q: &Queue, call: &GemmBias<T, i32>) -> Result<()> {
    let GemmBias { b_type, alpha, beta, a_zero, b_zero, a, b, offset, c } = *call;
    let (a, signed) =
        ((Op::None, a, a_zero), Operand::<i8>::new(View { ty: ElementType::I8, ..*b }));
    // SAFETY: the call is valid, and the copies are new.
    unsafe {
        let (_memory, offset) = widened::<_, f64>(q, offset, 0.0)?;
        in_wide(q, beta, c, |c| {
            match b_type {
                ElementType::I8 => multiply(q, [alpha, beta], a, (Op::None, signed, b_zero), c),
                _ => multiply(q, [alpha, beta], a, (Op::None, b, b_zero), c),
            }?;
            q.step(sum(1.0, offset, 1.0, c, c))
        })
    }
}
