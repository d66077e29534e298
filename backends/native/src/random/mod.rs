//! Random fills: words come a buffer at a time, and a branch-free loop turns them into values.

mod mrg;
mod philox;
mod sobol;

use crate::each::dispatch;
use crate::{Kernels, Pool};
use mathmux_api::calls::{Quasirandom, Random};
use mathmux_api::random::{Generator, Law, Mrg, Sampler, SobolPosition, WithSampler, Word};
use mathmux_api::{Element, Operand, Routine, View, with_element};
use pulp::Arch;
use std::mem::MaybeUninit;

/// The words drawn at a time. They stay in the first-level cache.
const BUFFER: usize = 3072;

pub(crate) fn register(kernels: &mut Kernels) {
    for types in Routine::Random.types() {
        with_element!(types.input, T => {
            kernels.add(|pool, &Random::<T> { generator, law, out }| {
                fill_view(pool, Arch::new(), Source::Words(generator), law, 0, *out)
            });
            kernels.add(|pool, &Quasirandom::<T> { position, law, table, out }| {
                // SAFETY: the call is valid, so its table is dense.
                let table = unsafe { std::slice::from_raw_parts(table.ptr(), table.len()) };
                fill_view(pool, Arch::new(), Source::Sobol(position, table), law, 0, *out)
            });
        });
    }
}

/// Where a fill's random bits come from.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// An engine.
    Words(Generator),
    /// Sobol's sequence, with its table.
    Sobol(SobolPosition, &'a [u64]),
}

/// The values of a fill from index `first` on, with these vectors. This lets a test try each width.
pub fn fill_with<V: Element>(
    arch: Arch,
    source: Source<'_>,
    law: Law,
    first: usize,
    out: &mut [V],
) {
    assert!(law.value_types().contains(&V::TYPE), "{law:?} has no values of {}", V::TYPE);
    fill_view(&Pool::default(), arch, source, law, first, *Operand::writing(out))
}

#[inline(never)]
fn fill_view(pool: &Pool, arch: Arch, source: Source<'_>, law: Law, first: usize, out: View) {
    law.sampler(out.ty, Fill { pool, arch, source, first, out })
}

/// Only made for a dense, writable host view.
struct Fill<'a> {
    pool: &'a Pool,
    arch: Arch,
    source: Source<'a>,
    first: usize,
    out: View,
}

impl WithSampler for Fill<'_> {
    type Output = ();

    fn with<S: Sampler>(self, sampler: S) {
        /// Fewer words than this do not repay a thread.
        const GRAIN: usize = 1 << 17;
        let len = self.out.len() * self.out.ty.parts();
        self.pool.split(len, GRAIN / S::Word::WORDS, |range| {
            let Fill { arch, source, first, out, .. } = self;
            // SAFETY: `out` holds `len` such values, and the ranges are disjoint.
            let values = unsafe {
                let start = out.origin.cast::<S::Value>().add(range.start);
                std::slice::from_raw_parts_mut(start, range.len())
            };
            fill(arch, source, sampler, first + range.start, values);
        });
    }
}

/// Writes the values of a fill from index `first` on.
fn fill<S: Sampler>(
    arch: Arch,
    source: Source<'_>,
    sampler: S,
    first: usize,
    values: &mut [S::Value],
) {
    let (width, len) = (S::Word::WORDS, values.len());
    let mut values = values.chunks_mut(BUFFER / width).zip((first..).step_by(BUFFER / width));
    draw(arch, source, first, len, width, S::IS_RAW, &mut |words| {
        let (values, first) = values.next().expect("each buffer of words has its values");
        dispatch(
            arch,
            #[inline(always)]
            || convert(sampler, words, first, values),
        )
    })
}

/// Shows `user` the inputs of `len` values of `width` words from `first` on, a buffer at a time.
fn draw(
    arch: Arch,
    source: Source<'_>,
    first: usize,
    len: usize,
    width: usize,
    is_raw: bool,
    user: &mut dyn FnMut(&[u32]),
) {
    #[repr(align(64))]
    struct Buffer([MaybeUninit<u32>; BUFFER]);
    let mut buffer = Buffer([MaybeUninit::uninit(); BUFFER]);
    let used = &mut buffer.0[..BUFFER.min(len * width)];
    used.fill(MaybeUninit::new(0));
    // SAFETY: these were just written.
    let buffer = unsafe { std::slice::from_raw_parts_mut(used.as_mut_ptr().cast(), used.len()) };
    let mut each = |next: &mut dyn FnMut(&mut [u32])| {
        for start in (0..len * width).step_by(BUFFER) {
            let words = &mut buffer[..BUFFER.min(len * width - start)];
            next(words);
            user(words);
        }
    };
    match source {
        Source::Words(generator) => match generator.skipped(first as u128 * width as u128) {
            Generator::Philox(mut state) => {
                each(&mut |words| philox::draw(arch, &mut state, words))
            }
            Generator::Mrg(mut state) => each(&mut |words| {
                mrg::draw(arch, &mut state, words);
                dispatch(
                    arch,
                    #[inline(always)]
                    || match width {
                        _ if is_raw => {}
                        1 => words.chunks_exact_mut(1).for_each(Mrg::spread),
                        _ => words.chunks_exact_mut(2).for_each(Mrg::spread),
                    },
                )
            }),
        },
        Source::Sobol(position, table) => {
            let mut points = sobol::Points::new(position, first, table);
            each(&mut |words| points.draw(width, words))
        }
    }
}

#[inline(always)]
fn convert<S: Sampler>(sampler: S, words: &[u32], first: usize, values: &mut [S::Value]) {
    /// Rare words are looked for this many values at a time.
    const GROUP: usize = 64;
    let inputs = || words.chunks_exact(S::Word::WORDS).map(S::Word::join);
    for (value, word) in values.iter_mut().zip(inputs()) {
        if let Some(begun) = sampler.begin(word) {
            *value = begun;
        }
    }
    for (i, (value, word)) in values.iter_mut().zip(inputs()).enumerate() {
        *value = sampler.usual_value(word, *value, first + i);
    }
    #[allow(clippy::eq_op, reason = "it is the test for NaN")]
    let is_rare = |value: &S::Value| S::HAS_RARE_WORDS && value != value;
    for (group, start) in values.chunks_mut(GROUP).zip((0..).step_by(GROUP)) {
        if group.iter().fold(false, |any, value| any | is_rare(value)) {
            for (i, value) in (start..).zip(group) {
                if is_rare(value) {
                    *value = sampler.value(Word::join(&words[i * S::Word::WORDS..]), first + i);
                }
            }
        }
    }
}
