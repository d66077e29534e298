//! Products of narrow types.

use super::level3::{Setting, general_settings, operands};
use super::prelude::*;
use mathmux::blas::{Byte, MixedInput};
use mathmux::{bf16, f16};

/// An input type and an output type.
pub trait Pair {
    type In: Number + MixedInput<Self::Out, Factor: Number>;
    type Out: Number;
}

macro_rules! pairs {
    ($($Name:ident: $In:ty => $Out:ty;)*) => {$(
        pub struct $Name;
        impl Pair for $Name {
            type In = $In;
            type Out = $Out;
        }
    )*};
}

pairs! {
    F16: f16 => f16;
    F16ToF32: f16 => f32;
    Bf16ToF32: bf16 => f32;
    I8ToI32: i8 => i32;
    I8ToF32: i8 => f32;
}

fn products<P: Pair>(t: &mut Trial<'_>) -> Problems<Setting, 3> {
    let make = |t: &mut Trial<'_>, s: Setting| {
        let (a, b, c) = (
            t.leading::<P::In>(s.m, s.k),
            t.random::<P::In>(s.k, s.n),
            t.random::<P::Out>(s.m, s.n),
        );
        let mut want = product(s.alpha, &a, &b, s.beta, &c);
        if P::Out::EPSILON > f32::EPSILON.into() {
            // The sum has the bound of `f32`, and only the result is rounded to `f16`.
            let largest = want.grid.values.iter().map(|value| value.norm()).fold(1e-4, f64::max);
            want.slack = want.slack * f64::from(f32::EPSILON) / P::Out::EPSILON + largest / 2.0;
        }
        (operands::<P::In, P::Out>(s, [&a, &b, &c]), expect_last::<P::Out, 3>(want))
    };
    let mut list = general_settings::<<P::In as MixedInput<P::Out>>::Factor>(t);
    // One long sum, and one product that is aligned as tensor cores like it, in every layout.
    list.extend(
        [(2, 3, 9001), (32, 16, 64)]
            .map(|(m, n, k)| (if k == 64 { 1 } else { m * n * k }, list[0].1.sized(m, n, k))),
    );
    let (work, aligned) = list[list.len() - 1];
    list.push((work, aligned.with_factors(ONE, ZERO)));
    Problems { list, make }
}

pub fn gemm_mixed<P: Pair>(t: &mut Trial<'_>) -> Outcome {
    products::<P>(t).singly(t, &|q, s, [a, b, c]| {
        blas::gemm_mixed::<P::In, P::Out>(
            q,
            Number::narrow(s.alpha),
            a.mat(),
            b.mat(),
            Number::narrow(s.beta),
            c.mat_mut(),
        )
    })
}

pub fn gemm_mixed_batch<P: Pair>(t: &mut Trial<'_>) -> Outcome {
    products::<P>(t).batched(t, &|q, s, [a, b, c]| {
        let (alpha, beta) = (Number::narrow(s.alpha), Number::narrow(s.beta));
        blas::gemm_mixed_batch::<P::In, P::Out>(q, alpha, a.batch(), b.batch(), beta, c.batch_mut())
    })
}

pub fn gemm_bias<A: Number + Byte>(t: &mut Trial<'_>) -> Outcome {
    biased::<A, i8>(t)?;
    biased::<A, u8>(t)
}

fn biased<A: Number + Byte, B: Number + Byte>(t: &mut Trial<'_>) -> Outcome {
    // These factors leave nothing to round but the result, and the last one saturates it.
    let factors = [(0.5, 0.25), (1.0, 0.0), (0.0, 2.0), (-1.5, 1.0), (1e9, 0.0)];
    for (index, [m, n, k]) in t.products().into_iter().enumerate() {
        let ((alpha, beta), [rows, cols]) =
            (factors[index % 5], [[1, 1], [m, 1], [1, n], [m, n]][index % 4]);
        let (a, b, c) = (
            t.random::<A>(m, k).map(|_, _, v| v + 100.0).rounded::<A>(),
            t.random::<B>(k, n),
            t.random::<i32>(m, n),
        );
        let (offset, zeros) = (
            t.random::<i32>(rows, cols),
            [A::narrow(7.0.into()).widen(), B::narrow(120.0.into()).widen()],
        );
        let sum = product(
            alpha.into(),
            &a.map(|_, _, v| v - zeros[0]),
            &b.map(|_, _, v| v - zeros[1]),
            beta.into(),
            &c,
        )
        .grid;
        let nearest =
            |value: c64| value.re.round_ties_even().clamp(i32::MIN.into(), i32::MAX.into()).into();
        let want =
            Expected::exactly(sum.map(|i, j, value| nearest(value + offset[(i % rows, j % cols)])));
        t.sweep(
            format!("{m}×{n}×{k}, alpha = {alpha}, beta = {beta}, offset {rows}×{cols}"),
            m * n * k,
            [input::<A>(&a), input::<B>(&b), input::<i32>(&offset), output::<i32>(&c)],
            |q, [a, b, offset, c]| {
                let (a_zero, b_zero) = (A::narrow(zeros[0]), B::narrow(zeros[1]));
                blas::gemm_bias(
                    q,
                    alpha as f32,
                    a.mat(),
                    a_zero,
                    b.mat(),
                    b_zero,
                    beta as f32,
                    c.mat_mut(),
                    offset.mat(),
                )
            },
            |(), [.., c]| want.check::<i32>(c),
        )?;
    }
    Ok(())
}
