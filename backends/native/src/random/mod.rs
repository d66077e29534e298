//! Random fills: words come a buffer at a time, and a branch-free loop turns them into values.

mod mrg;
mod philox;
mod sobol;

use crate::arch::vectorized;
use crate::{Arch, Kernels, Pool};
use mathmux_api::calls::raw::{Multinomial, Quasirandom, Random};
use mathmux_api::random::{DistributionSpec, SobolPosition};
use mathmux_api::{Element, ElementType, RawOperand, RawView, Routine, with_element};
use mathmux_streams::{Generator, Mrg, Sampler, WithSampler, Word, with_sampler};
use std::mem::MaybeUninit;

/// The words drawn at a time. They stay in the first-level cache.
const BUFFER: usize = 3072;

pub(crate) fn register(kernels: &mut Kernels) {
    for types in Routine::Random.types() {
        with_element!(types.input, T => register_type::<T>(kernels));
    }
    kernels.add(multinomial);
}

unsafe fn multinomial(pool: &Pool, &Multinomial { trials, chances, words }: &Multinomial<u64>) {
    /// The counts that are worth a thread.
    const GRAIN: usize = 1 << 12;
    let outcomes = chances.len();
    pool.split(words.len() / outcomes, GRAIN / outcomes, |draws| {
        // SAFETY: the call is valid, so both are dense, and these columns are this task's own.
        let (chances, words) = unsafe {
            let first = words.ptr().add(draws.start * outcomes);
            (
                std::slice::from_raw_parts(chances.ptr(), outcomes),
                std::slice::from_raw_parts_mut(first, draws.len() * outcomes),
            )
        };
        vectorized!(for words in words.chunks_mut(outcomes) {
            mathmux_streams::multinomial(trials, chances, words)
        })
    })
}

fn register_type<T: Element>(kernels: &mut Kernels) {
    kernels.add(|pool, &Random::<T> { generator, spec, out }| {
        fill_view(pool, Arch::widest(), Source::Words(generator.into()), spec, 0, *out)
    });
    kernels.add(|pool, &Quasirandom::<T> { position, spec, table, out }| {
        // SAFETY: a valid call's table is dense host memory, which nothing writes meanwhile.
        let table = unsafe { std::slice::from_raw_parts(table.ptr(), table.len()) };
        fill_view(pool, Arch::widest(), Source::Sobol(position, table), spec, 0, *out)
    });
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
    spec: DistributionSpec,
    first: usize,
    out: &mut [V],
) {
    assert!(spec.value_types().contains(&V::TYPE), "{spec:?} has no values of {}", V::TYPE);
    fill_view(&Pool::default(), arch, source, spec, first, *RawOperand::writing(out))
}

#[inline(never)]
fn fill_view(
    pool: &Pool,
    arch: Arch,
    source: Source<'_>,
    spec: DistributionSpec,
    first: usize,
    out: RawView,
) {
    with_sampler(spec, out.ty, Fill { pool, arch, source, spec, first, out, rounds: false })
}

/// Only made for a dense, writable host view.
#[derive(Clone, Copy)]
struct Fill<'a> {
    pool: &'a Pool,
    arch: Arch,
    source: Source<'a>,
    spec: DistributionSpec,
    first: usize,
    out: RawView,
    /// Whether the sampler's values are `f64`, and those of `out` are `f32`.
    rounds: bool,
}

/// Turns words into the values from an index on, at an address.
type Convert<'a> = dyn Fn(&[u32], usize, *mut u8) + Sync + 'a;

impl WithSampler for Fill<'_> {
    type Output = ();

    fn with<S: Sampler>(self, sampler: S) {
        // These samplers are the largest, so each is compiled for one type only.
        if S::IS_ROUNDED {
            with_sampler(self.spec, ElementType::F64, Fill { rounds: true, ..self })
        } else {
            self.run(S::Word::WORDS, S::IS_RAW, &|words, first, out| {
                // SAFETY: `run` gives room for a value from each input.
                let values = unsafe {
                    std::slice::from_raw_parts_mut(out.cast(), words.len() / S::Word::WORDS)
                };
                self.arch.run(
                    #[inline(always)]
                    || convert(sampler, words, first, values),
                )
            })
        }
    }
}

impl Fill<'_> {
    /// Fills with values of `width` words each.
    #[inline(never)]
    fn run(&self, width: usize, is_raw: bool, convert: &Convert<'_>) {
        /// Fewer words than this do not repay a thread.
        const GRAIN: usize = 1 << 17;
        let Fill { pool, arch, source, first, out, rounds, .. } = *self;
        pool.split(out.len() * out.ty.parts(), GRAIN / width, |range| {
            let (mut next, size) = (range.start, out.ty.size() / out.ty.parts());
            let mut wide = vec![0_f64; if rounds { range.len().min(BUFFER / width) } else { 0 }];
            draw(arch, source, first + next, range.len(), width, is_raw, &mut |words| {
                let (target, len) =
                    (self.out.origin.wrapping_add(next * size), words.len() / width);
                convert(
                    words,
                    first + next,
                    if rounds { wide.as_mut_ptr().cast() } else { target },
                );
                for (i, &value) in wide.iter().take(len).enumerate() {
                    // SAFETY: these are the range's own values, and the ranges are disjoint.
                    unsafe { target.cast::<f32>().add(i).write(value as f32) }
                }
                next += len;
            })
        });
    }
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
                arch.run(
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
