//! Reductions, in double precision and in an order that the number of threads does not change.

use super::chunks::GRAIN;
use super::joins::{Joins, LANES, Largest, Smallest, Squares, Terms, Total};
use crate::each::{conjugate_if, resized};
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Extreme, Sum, SumOfSquares};
use mathmux_api::elementwise::{self, Pass, Reduction};
use mathmux_api::{Element, RawView, Result, Scalar, c32, c64, for_types, memory};

/// The terms that each partial result takes. Short chains keep rounding small.
const SHARE: usize = 512;

pub(super) fn register(kernels: &mut Kernels) {
    // SAFETY: each call is valid, and has the types of its kernel.
    unsafe {
        for_types!(T in real => {
            kernels.try_add(|pool, &Sum::<T> { x, result }| {
                reduce(pool, *x, *result, [Joins::of::<Total, T>(), Joins::<f64>::of::<Total, f64>()])
            });
            kernels.try_add(|pool, &Extreme::<T> { reduction, x, result }| reduce(pool, *x, *result, match reduction {
                Reduction::Smallest => [Joins::of::<Smallest, T>(), Joins::of::<Smallest, f64>()],
                _ => [Joins::of::<Largest, T>(), Joins::of::<Largest, f64>()],
            }));
        });
        for_types!(T in complex => kernels.try_add(|pool, &Sum::<T> { x, result }| {
            reduce(pool, *x, *result, [Joins::of::<Total, T>(), Joins::<c64>::of::<Total, c64>()])
        }));
        for_types!(T in scalar => kernels.try_add(|pool, &SumOfSquares::<T> { x, result }| {
            reduce(pool, *x, *result, [Joins::of::<Squares, T>(), Joins::of::<Total, f64>()])
        }));
    }
}

/// How the lines along an axis are reduced. Each line gives one result, or one for each of its shares.
#[derive(Clone, Copy)]
struct Plan {
    /// The axis along which lines are neighbours, and the most of those that one task takes.
    beside: usize,
    width: usize,
    /// The partial results of a line, which take its terms in turn. It is a power of two.
    strands: usize,
    /// Whether the lines are short and contiguous, so that each is reduced in registers.
    is_along: bool,
}

impl Plan {
    fn new(from: &RawView, axis: Option<usize>) -> Plan {
        let [rows, cols, count] = from.shape;
        let plain = Plan { beside: 0, width: LANES, strands: 1, is_along: false };
        match axis {
            Some(0) if from.inc() == 1 && rows < 8 * SHARE => {
                Plan { beside: 1, width: (GRAIN / 4 / rows).min(256), is_along: true, ..plain }
            }
            Some(0) if rows >= 64 => Plan { beside: 1, width: 1, strands: 128, ..plain },
            Some(0) => Plan { beside: 1, width: 32, ..plain },
            Some(1) if rows * cols <= 32 && count > rows => Plan { beside: 2, width: 32, ..plain },
            // Short columns with no gaps are taken several at a time, as one long one.
            Some(axis) if from.inc() == 1 && from.strides[axis] == rows as isize && rows <= 256 => {
                let most = (256 / rows).next_power_of_two().min(from.shape[axis].div_ceil(8));
                Plan { strands: 1 << most.ilog2(), ..plain }
            }
            _ => plain,
        }
    }

    /// The pieces to cut a line into.
    fn shares(&self, len: usize) -> usize {
        if self.is_along { 1 } else { len.div_ceil(SHARE * self.strands) }
    }
}

/// # Safety
/// They are the operands of a valid call. The first joins take the type of `x`, and the second `W`.
unsafe fn reduce<W: Scalar>(
    pool: &Pool,
    x: RawView,
    result: RawView,
    joins: [Joins<W>; 2],
) -> Result<()> {
    let shares = |from: &RawView, axis: usize| Plan::new(from, Some(axis)).shares(from.shape[axis]);
    let allocate = |bytes: usize| {
        let mut memory = memory::with_capacity::<W>(bytes / size_of::<W>())?;
        Ok((memory.as_mut_ptr().cast(), memory))
    };
    elementwise::reduce(x, result, shares, allocate, |pass| {
        // SAFETY: the pass reads the input or what the one before it wrote.
        unsafe { run(pool, pass, [joins[usize::from(!pass.is_first)], joins[1]]) };
        Ok(())
    })
}

/// # Safety
/// The first joins take what the pass reads, and the second `W`.
unsafe fn run<W: Scalar>(pool: &Pool, pass: Pass, [take, merge]: [Joins<W>; 2]) {
    let (Pass { from, to, axis, .. }, (len, step, shares)) = (pass, pass.line());
    let Plan { beside, width, strands, is_along } = Plan::new(&from, axis);
    // A task is one result, or several neighbours.
    let (mut tasks, width, share) = (to.shape, width.min(to.shape[beside]), len.div_ceil(shares));
    tasks[beside] = tasks[beside].div_ceil(width);
    pool.split(tasks.iter().product(), GRAIN / (share * width), |range| {
        let lanes = &mut [take.identity; LANES];
        for task in range {
            let mut place = [task % tasks[0], task / tasks[0] % tasks[1], task / tasks[0] / tasks[1]];
            place[beside] *= width;
            let (mut start, mut len) = (place, len);
            if let Some(axis) = axis {
                start[axis] *= share;
                len = share.min(len.saturating_sub(start[axis]));
            }
            let lines = width.min(to.shape[beside] - place[beside]);
            let apart = if lines == 1 { step } else { from.strides[beside] };
            let terms = Terms { first: from.address(start), steps: [apart, step], len };
            // SAFETY: the terms are this task's share of the source, and the results are its own.
            unsafe {
                if is_along {
                    (take.along)(&mut lanes[..lines], terms);
                } else {
                    let lanes = &mut lanes[..lines * strands];
                    in_strands(lanes, strands, terms, from.ty.size(), [take, merge]);
                }
                let (first, inc) = (to.address(place), to.strides[beside]);
                for_types!(T in [f32, f64, c32, c64] => if to.ty == T::TYPE {
                    for (i, &value) in lanes[..lines].iter().enumerate() {
                        *first.cast::<T>().offset(i as isize * inc) = resized(conjugate_if(from.conj, value));
                    }
                });
            }
        }
    })
}

/// Folds lines into the first of `lanes`, which has so many `strands` for each line.
///
/// # Safety
/// As for [`run`], for readable terms of `size` bytes. With several strands, the lines' next terms
/// follow on from their first ones as those follow one another.
unsafe fn in_strands<W: Scalar>(
    lanes: &mut [W],
    strands: usize,
    Terms { first, steps: [apart, step], len }: Terms,
    size: usize,
    [take, merge]: [Joins<W>; 2],
) {
    let (lines, whole, rest) = (lanes.len() / strands, len / strands, len % strands);
    let terms = Terms { first, steps: [apart, step.wrapping_mul(strands as isize)], len: whole };
    lanes.fill(take.identity);
    // SAFETY: the two calls share out the terms, and a half of the lanes is only read.
    unsafe {
        (take.across)(lanes, terms);
        if rest > 0 {
            let first = first.offset(((len - rest) * size) as isize * step);
            (take.across)(&mut lanes[..rest * lines], Terms { first, len: 1, ..terms });
        }
        let mut left = strands;
        while left > 1 {
            let groups = left.min(8);
            left /= groups;
            let (kept, others) = lanes.split_at_mut(left * lines);
            let (first, steps) = (others.as_ptr().cast(), [1, kept.len() as isize]);
            (merge.across)(kept, Terms { first, steps, len: groups - 1 });
        }
    }
}
