//! The loops of reductions, which join terms to partial results in double precision.

use crate::arch::vectorized;
use crate::each::resized;
use mathmux_api::{Scalar, c64};
use num_traits::Float;
use std::slice;

/// The most partial results that are kept side by side. Wide rows suit the prefetcher.
pub(super) const LANES: usize = 1024;

/// A way to reduce scalars to a `W`.
pub(super) trait Join<W: Scalar> {
    /// What the terms are joined to. Unless it is zero, a term may be joined more than once.
    const START: f64 = 0.0;

    #[inline(always)]
    fn term<T: Scalar>(x: T) -> W {
        resized(x)
    }

    #[inline(always)]
    fn join(a: W, b: W) -> W {
        a + b
    }

    /// The join of four terms.
    #[inline(always)]
    fn four<T: Scalar>([a, b, c, d]: [T; 4]) -> W {
        let (join, term) = (Self::join, Self::term::<T>);
        join(join(term(a), term(b)), join(term(c), term(d)))
    }
}

pub(super) struct Total;
pub(super) struct Squares;
pub(super) struct Smallest;
pub(super) struct Largest;

impl<W: Scalar> Join<W> for Total {}

impl Join<f64> for Squares {
    #[inline(always)]
    fn term<T: Scalar>(x: T) -> f64 {
        let x: c64 = resized(x);
        if T::TYPE.is_complex() { x.norm_sqr() } else { x.re * x.re }
    }
}

impl Join<f64> for Smallest {
    const START: f64 = f64::INFINITY;

    #[inline(always)]
    fn join(a: f64, b: f64) -> f64 {
        with_nan_of(b, if b < a { b } else { a })
    }

    #[inline(always)]
    fn four<T: Scalar>(terms: [T; 4]) -> f64 {
        extreme(terms, |a, b| if a < b { a } else { b })
    }
}

impl Join<f64> for Largest {
    const START: f64 = f64::NEG_INFINITY;

    #[inline(always)]
    fn join(a: f64, b: f64) -> f64 {
        with_nan_of(b, if b > a { b } else { a })
    }

    #[inline(always)]
    fn four<T: Scalar>(terms: [T; 4]) -> f64 {
        extreme(terms, |a, b| if a > b { a } else { b })
    }
}

/// `value`, or NaN if `x` is. The compiler would turn a second choice into masked stores, which are
/// slow on AMD's processors.
#[inline(always)]
fn with_nan_of(x: f64, value: f64) -> f64 {
    f64::from_bits(value.to_bits() | if x.is_nan() { u64::MAX } else { 0 })
}

/// Chooses among four real terms in their own precision, and looks for NaN only once.
#[inline(always)]
fn extreme<T: Scalar>(terms: [T; 4], choose: impl Fn(T::Real, T::Real) -> T::Real) -> f64 {
    let [a, b, c, d] = [terms[0].real(), terms[1].real(), terms[2].real(), terms[3].real()];
    let has_nan = (a.is_nan() | b.is_nan()) | (c.is_nan() | d.is_nan());
    let chosen = choose(choose(a, b), choose(c, d));
    if has_nan { T::Real::nan() } else { chosen }.into()
}

/// A line of `len` terms for each of some results.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub first: *const u8,
    /// The elements from one line to the next, and from one term of a line to the next.
    pub steps: [isize; 2],
    pub len: usize,
}

/// A reduction's loops for one type of term. They are `unsafe` because they trust the terms to be
/// readable.
#[derive(Clone, Copy)]
pub(super) struct Joins<W> {
    pub identity: W,
    /// Joins each line to its partial result, with vectors across up to [`LANES`] lines.
    pub across: unsafe fn(&mut [W], Terms),
    /// Overwrites each result with the reduction of its line, which is contiguous.
    pub along: unsafe fn(&mut [W], Terms),
}

impl<W: Scalar> Joins<W> {
    pub fn of<R: Join<W>, T: Scalar>() -> Self {
        Joins { identity: resized(R::START), across: across::<R, T, W>, along: along::<R, T, W> }
    }
}

unsafe fn across<R: Join<W>, T: Scalar, W: Scalar>(partials: &mut [W], terms: Terms) {
    let Terms { first, steps: [apart, step], len } = terms;
    let row = |k: usize| first.cast::<T>().wrapping_offset(k as isize * step);
    if apart != 1 {
        for first in (0..len).map(row) {
            for (i, partial) in partials.iter_mut().enumerate() {
                // SAFETY: this is a term of line `i`.
                *partial = R::join(*partial, R::term(unsafe { *first.offset(i as isize * apart) }));
            }
        }
        return;
    }
    static ZEROS: [c64; LANES] = [c64::ZERO; LANES];
    let lines = partials.len();
    // The last four are made up with terms that change nothing.
    let spare = if R::START == 0.0 { ZEROS[..lines].as_ptr().cast() } else { row(0) };
    // SAFETY: these are term `k` of each line, or as many zeros of the largest type.
    let row =
        |k: usize| unsafe { slice::from_raw_parts(if k < len { row(k) } else { spare }, lines) };
    // Four terms at once take a quarter of the trips to the partial results.
    vectorized!(for k in (0..len).step_by(4) {
        let fours = row(k).iter().zip(row(k + 1)).zip(row(k + 2).iter().zip(row(k + 3)));
        for (partial, ((&a, &b), (&c, &d))) in partials.iter_mut().zip(fours) {
            *partial = R::join(*partial, R::four([a, b, c, d]));
        }
    })
}

/// The partial results of a line that is reduced in registers.
const STRANDS: usize = 8;

unsafe fn along<R: Join<W>, T: Scalar, W: Scalar>(results: &mut [W], terms: Terms) {
    /// The lines whose strands are kept in memory, between the vector loop and the scalar one.
    const LINES: usize = 16;
    let (Terms { first, steps: [apart, _], len }, identity) = (terms, resized::<f64, W>(R::START));
    // SAFETY: these are the terms of line `i`.
    let line = |i: usize| unsafe {
        slice::from_raw_parts(first.cast::<T>().offset(i as isize * apart), len).as_chunks()
    };
    let mut strands = [[identity; STRANDS]; LINES];
    for (group, results) in results.chunks_mut(LINES).enumerate() {
        if len >= STRANDS {
            vectorized!(for (i, strands) in strands[..results.len()].iter_mut().enumerate() {
                *strands = reduce_strands::<R, T, W>(line(group * LINES + i).0, identity)
            })
        }
        for (i, (result, &[a, b, c, d, e, f, g, h])) in results.iter_mut().zip(&strands).enumerate()
        {
            let (join, rest) = (R::join, line(group * LINES + i).1);
            *result = rest.iter().fold(identity, |partial, &x| join(partial, R::term(x)));
            if len >= STRANDS {
                let all = join(join(join(a, e), join(c, g)), join(join(b, f), join(d, h)));
                *result = join(*result, all);
            }
        }
    }
}

/// Joins terms that are a multiple of [`STRANDS`] apart.
#[inline(always)]
fn reduce_strands<R: Join<W>, T: Scalar, W: Scalar>(
    terms: &[[T; STRANDS]],
    identity: W,
) -> [W; STRANDS] {
    let (mut strands, (fours, rest)) = ([identity; STRANDS], terms.as_chunks());
    // Joining four first leaves a quarter of the operations to wait for one another.
    for [a, b, c, d] in fours {
        for (s, strand) in strands.iter_mut().enumerate() {
            *strand = R::join(*strand, R::four([a[s], b[s], c[s], d[s]]));
        }
    }
    for terms in rest {
        for (strand, &x) in strands.iter_mut().zip(terms) {
            *strand = R::join(*strand, R::term(x));
        }
    }
    strands
}
