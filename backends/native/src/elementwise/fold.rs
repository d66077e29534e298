//! Reductions, in double precision and in an order that the number of threads does not change.

use super::arithmetic::{larger, smaller};
use super::chunks::GRAIN;
use crate::arch::vectorized;
use crate::each::{conjugate_if, resized};
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Extreme, Sum, SumOfSquares};
use mathmux_api::elementwise::{self, Fold, Pass};
use mathmux_api::{Element, RawView, Real, Result, Scalar, c32, c64, for_types, memory};

/// The partial results that are kept side by side.
const LANES: usize = 128;
/// The same for results that lie next to one another. Wide rows suit the prefetcher.
const NEIGHBOURS: usize = 1024;
/// The terms that each of them takes. Short chains keep rounding small.
const SHARE: usize = 512;

pub(super) fn register(kernels: &mut Kernels) {
    // SAFETY: each call is valid, and has the types of its kernel.
    unsafe {
        for_types!(T in real => {
            kernels.try_add(|pool, &Sum::<T> { x, result }| reduce(pool, *x, *result, 0.0, [sum::<T, f64>, sum::<f64, f64>]));
            kernels.try_add(|pool, &Extreme::<T> { fold, x, result }| match fold {
                Fold::Smallest => reduce(pool, *x, *result, f64::INFINITY, [least::<T>, least::<f64>]),
                _ => reduce(pool, *x, *result, f64::NEG_INFINITY, [most::<T>, most::<f64>]),
            });
        });
        for_types!(T in complex => kernels.try_add(|pool, &Sum::<T> { x, result }| {
            reduce(pool, *x, *result, c64::ZERO, [sum::<T, c64>, sum::<c64, c64>])
        }));
        for_types!(T in scalar => kernels.try_add(|pool, &SumOfSquares::<T> { x, result }| {
            reduce(pool, *x, *result, 0.0, [squares::<T>, sum::<f64, f64>])
        }));
    }
}

/// Rows of terms, each with one for every partial result.
#[derive(Clone, Copy)]
struct Terms {
    first: *const u8,
    /// The elements from one term of a row to the next, and from one row to the next.
    steps: [isize; 2],
    rows: usize,
}

/// Joins terms to partial results. It is `unsafe` because it trusts the terms to be readable.
type Join<W> = unsafe fn(&mut [W], Terms);

#[inline(always)]
unsafe fn join<T: Copy, W: Copy>(partials: &mut [W], terms: Terms, join: impl Fn(W, T) -> W) {
    let Terms { first, steps: [inc, step], rows } = terms;
    vectorized!(for row in
        (0..rows as isize).map(|row| first.cast::<T>().wrapping_offset(row * step))
    {
        // SAFETY: the caller vouches for the terms. The contiguous case stands apart to vectorize.
        unsafe {
            if inc == 1 {
                let row = std::slice::from_raw_parts(row, partials.len());
                for (partial, &term) in partials.iter_mut().zip(row) {
                    *partial = join(*partial, term);
                }
            } else {
                for (i, partial) in partials.iter_mut().enumerate() {
                    *partial = join(*partial, *row.offset(i as isize * inc));
                }
            }
        }
    })
}

macro_rules! joins {
    ($($name:ident<$($T:ident: $Bound:path),*>($partial:ident: $W:ty, $x:ident) => $value:expr;)*) => {$(
        unsafe fn $name<$($T: $Bound),*>(partials: &mut [$W], terms: Terms) {
            // SAFETY: passed on from the caller.
            unsafe { join(partials, terms, #[inline(always)] |$partial, $x: T| $value) }
        }
    )*};
}

joins! {
    sum<T: Scalar, W: Scalar>(sum: W, x) => sum + resized(x);
    squares<T: Scalar>(sum: f64, x) => match resized::<T, c64>(x) {
        x if T::TYPE.is_complex() => sum + x.norm_sqr(),
        x => sum + x.re * x.re,
    };
    least<T: Real>(least: f64, x) => smaller(least, x.into());
    most<T: Real>(most: f64, x) => larger(most, x.into());
}

/// Whether a line is long and compact enough to be folded on its own, and not beside its neighbours.
fn is_folded_alone(axis: usize, len: usize) -> bool {
    axis == 0 && len >= LANES / 2
}

/// # Safety
/// They are the operands of a valid call. The first join takes the type of `x`, and the second `W`.
unsafe fn reduce<W: Scalar>(
    pool: &Pool,
    x: RawView,
    result: RawView,
    identity: W,
    joins: [Join<W>; 2],
) -> Result<()> {
    let shares = |from: &RawView, axis: usize| {
        let len = from.shape[axis];
        len.div_ceil(if is_folded_alone(axis, len) { SHARE * LANES } else { SHARE })
    };
    let allocate = |bytes: usize| {
        let mut memory = memory::with_capacity::<W>(bytes / size_of::<W>())?;
        Ok((memory.as_mut_ptr().cast(), memory))
    };
    elementwise::reduce(x, result, shares, allocate, |pass| {
        // SAFETY: the pass reads the input or what the one before it wrote.
        unsafe { run(pool, pass, identity, [joins[usize::from(!pass.is_first)], joins[1]]) };
        Ok(())
    })
}

/// # Safety
/// The first join takes what the pass reads, and the second `W`.
unsafe fn run<W: Scalar>(pool: &Pool, pass: Pass, identity: W, [take, merge]: [Join<W>; 2]) {
    let (Pass { from, to, axis, .. }, (len, step, shares)) = (pass, pass.line());
    let is_alone = axis.is_some_and(|axis| is_folded_alone(axis, len));
    let (share, beside) = (len.div_ceil(shares), usize::from(axis == Some(0)));
    // A task is one result, or several neighbours.
    let widest = if beside == 0 { NEIGHBOURS } else { LANES / 4 };
    let (mut tasks, width) = (to.shape, if is_alone { 1 } else { widest.min(to.shape[beside]) });
    tasks[beside] = tasks[beside].div_ceil(width);
    pool.split(tasks.iter().product(), GRAIN / (share * width), |range| {
        let lanes = &mut [identity; NEIGHBOURS][..if is_alone { LANES } else { width }];
        for task in range {
            let mut place = [task % tasks[0], task / tasks[0] % tasks[1], task / tasks[0] / tasks[1]];
            place[beside] *= width;
            let (mut start, mut rows) = (place, 1);
            if let Some(axis) = axis {
                start[axis] *= share;
                rows = share.min(len.saturating_sub(start[axis]));
            }
            let (first, results) = (from.address(start).cast_const(), width.min(to.shape[beside] - place[beside]));
            lanes.fill(identity);
            // SAFETY: the terms are this task's share of the source, or lanes that are not written.
            unsafe {
                if is_alone {
                    let (whole, rest) = (rows / LANES, rows % LANES);
                    let terms = Terms { first, steps: [step, step.wrapping_mul(LANES as isize)], rows: whole };
                    take(lanes, terms);
                    start[0] += whole * LANES;
                    take(&mut lanes[..rest], Terms { first: from.address(start), rows: usize::from(rest > 0), ..terms });
                    for (all, kept) in [(LANES, 16), (16, 1)] {
                        let (kept, others) = lanes[..all].split_at_mut(kept);
                        let (steps, rows) = ([1, kept.len() as isize], others.len() / kept.len());
                        merge(kept, Terms { first: others.as_ptr().cast(), steps, rows });
                    }
                } else {
                    take(&mut lanes[..results], Terms { first, steps: [from.strides[beside], step], rows });
                }
            }
            for &value in &lanes[..results] {
                let (value, target) = (conjugate_if(from.conj, value), to.address(place));
                // SAFETY: this is the task's own element of the target, which has this type.
                for_types!(T in [f32, f64, c32, c64] => if to.ty == T::TYPE { unsafe { target.cast::<T>().write(resized(value)) } });
                place[beside] += 1;
            }
        }
    })
}
