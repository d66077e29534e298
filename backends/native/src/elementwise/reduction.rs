//! Reductions, in double precision and in an order that the number of threads does not change.

use super::chunks::GRAIN;
use super::joins::{Joins, LANES, Largest, Smallest, Squares, Terms, Total};
use crate::each::{conjugate_if, resized};
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Extreme, Sum, SumOfSquares};
use mathmux_api::elementwise::{self, Pass, Reduction};
use mathmux_api::{Element, RawView, Result, Scalar, c32, c64, for_types, memory};
use std::ops::Range;

/// The terms that each partial result takes. Short chains keep rounding small.
const SHARE: usize = 512;

/// Computes a range of an expression's values, and writes them to an address.
pub(super) type Compute<'a> = dyn Fn(Range<usize>, *mut u8) + Sync + 'a;

pub(super) fn register(kernels: &mut Kernels) {
    // SAFETY: each call is valid.
    unsafe {
        for_types!(T in scalar => {
            kernels.try_add(|pool, &Sum::<T> { x, result }| reduce(pool, Reduction::Sum, *x, None, *result));
            kernels.try_add(|pool, &SumOfSquares::<T> { x, result }| reduce(pool, Reduction::SumOfSquares, *x, None, *result));
        });
        for_types!(T in real => kernels.try_add(|pool, &Extreme::<T> { reduction, x, result }| reduce(pool, reduction, *x, None, *result)));
    }
}

/// # Safety
/// They are the operands of a valid call. If there is a way to `compute` the terms, `x` is their
/// [stand-in](mathmux_api::expression::Evaluate::values).
pub(super) unsafe fn reduce(
    pool: &Pool,
    reduction: Reduction,
    x: RawView,
    compute: Option<&Compute<'_>>,
    result: RawView,
) -> Result<()> {
    // SAFETY: the first joins take the type of `x`.
    unsafe {
        for_types!(T in real => if x.ty == T::TYPE {
            return in_passes::<f64>(pool, x, compute, result, match reduction {
                Reduction::Sum => [Joins::of::<Total, T>(), Joins::of::<Total, f64>()],
                Reduction::SumOfSquares => [Joins::of::<Squares, T>(), Joins::of::<Total, f64>()],
                Reduction::Smallest => [Joins::of::<Smallest, T>(), Joins::of::<Smallest, f64>()],
                Reduction::Largest => [Joins::of::<Largest, T>(), Joins::of::<Largest, f64>()],
            });
        });
        for_types!(T in complex => if x.ty == T::TYPE {
            return match reduction {
                Reduction::Sum => in_passes::<c64>(pool, x, compute, result, [Joins::of::<Total, T>(), Joins::of::<Total, c64>()]),
                _ => in_passes::<f64>(pool, x, compute, result, [Joins::of::<Squares, T>(), Joins::of::<Total, f64>()]),
            };
        });
    }
    unreachable!("only scalars are reduced")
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
/// As for [`reduce`]. The first joins take the type of `x`, and the second `W`.
unsafe fn in_passes<W: Scalar>(
    pool: &Pool,
    x: RawView,
    compute: Option<&Compute<'_>>,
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
        unsafe {
            run(
                pool,
                pass,
                compute.filter(|_| pass.is_first),
                [joins[usize::from(!pass.is_first)], joins[1]],
            )
        }
    })
}

/// # Safety
/// The first joins take what the pass reads, and the second `W`.
unsafe fn run<W: Scalar>(
    pool: &Pool,
    pass: Pass,
    compute: Option<&Compute<'_>>,
    [take, merge]: [Joins<W>; 2],
) -> Result<()> {
    let (Pass { from, to, axis, .. }, (len, step, shares)) = (pass, pass.line());
    let Plan { beside, width, strands, is_along } = Plan::new(&from, axis);
    // A task is one result, or several neighbours.
    let (mut tasks, width, share) = (to.shape, width.min(to.shape[beside]), len.div_ceil(shares));
    tasks[beside] = tasks[beside].div_ceil(width);
    pool.try_split(tasks.iter().product(), GRAIN / (share * width), &|range| {
        let (lanes, mut room) = (&mut [take.identity; LANES], Vec::new());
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
            let mut terms = Terms { first: from.address(start), steps: [apart, step], len };
            if let Some(compute) = compute.filter(|_| len > 0) {
                terms = computed(compute, terms, lines, from.ty.size(), &mut room)?;
            }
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
        Ok(())
    })
}

/// Computes the terms of some lines into `room`, where they are reduced in the same order as they
/// would be in dense memory. They have `size` bytes, and `terms` gives their places.
fn computed(
    compute: &Compute<'_>,
    terms: Terms,
    lines: usize,
    size: usize,
    room: &mut Vec<c64>,
) -> Result<Terms> {
    let (first, [apart, step], len) =
        (terms.first.addr() / size, terms.steps.map(|step| step as usize), terms.len);
    let span = (lines - 1) * apart + (len - 1) * step + 1;
    // Lines that are not neighbours have gaps only within tiny matrices.
    let is_whole = span == lines * len || lines > 1 && apart > 1;
    memory::reserve(
        room,
        (if is_whole { span } else { lines * len } * size).div_ceil(size_of::<c64>()),
    )?;
    let start = room.as_mut_ptr().cast::<u8>();
    if is_whole {
        compute(first..first + span, start);
        return Ok(Terms { first: start, ..terms });
    }
    for k in 0..len {
        compute(first + k * step..first + k * step + lines, start.wrapping_add(k * lines * size));
    }
    Ok(Terms { first: start, steps: [terms.steps[0], lines as isize], len })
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
