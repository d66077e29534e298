//! Random fills: words come a buffer at a time, and a branch-free loop turns them into values.

mod philox;

use crate::{Kernels, Pool};
use mathmux_api::calls::Random;
use mathmux_api::random::{Generator, Sampler, WithSampler};
use mathmux_api::{Element, Routine, View, with_element};
use pulp::Arch;

/// The words drawn at a time. They stay in the first-level cache.
const BUFFER: usize = 1024;

pub(crate) fn register(kernels: &mut Kernels) {
    for types in Routine::Random.types() {
        with_element!(types.input, T => kernels.add(random::<T>));
    }
}

unsafe fn random<T: Element>(pool: &Pool, call: &Random<T>) {
    let fill = Fill { pool, arch: Arch::new(), generator: call.generator, out: *call.out };
    call.law.sampler(T::TYPE, fill);
}

/// Only made for a dense, writable host view.
struct Fill<'a> {
    pool: &'a Pool,
    arch: Arch,
    generator: Generator,
    out: View,
}

impl WithSampler for Fill<'_> {
    type Output = ();

    fn with<S: Sampler>(self, sampler: S) {
        /// Fewer words than this do not repay a thread.
        const GRAIN: usize = 1 << 17;
        let len = self.out.len() * self.out.ty.size() / size_of::<S::Value>();
        self.pool.split(len, GRAIN / S::WORDS, |range| {
            let Fill { arch, generator, out, .. } = self;
            // SAFETY: `out` holds `len` such values, and the ranges are disjoint.
            let values = unsafe {
                let first = out.origin.cast::<S::Value>().add(range.start);
                std::slice::from_raw_parts_mut(first, range.len())
            };
            let generator = generator.skipped(range.start as u128 * S::WORDS as u128);
            fill(arch, generator, sampler, values);
        });
    }
}

fn fill<S: Sampler>(arch: Arch, mut generator: Generator, sampler: S, values: &mut [S::Value]) {
    let mut buffer = [0; BUFFER];
    for values in values.chunks_mut(BUFFER / S::WORDS) {
        let words = &mut buffer[..values.len() * S::WORDS];
        match &mut generator {
            Generator::Philox(state) => philox::draw(arch, state, words),
        }
        crate::each::dispatch(
            arch,
            #[inline(always)]
            || convert(sampler, words, values),
        );
    }
}

#[inline(always)]
fn convert<S: Sampler>(sampler: S, words: &[u32], values: &mut [S::Value]) {
    /// Rare words are looked for this many values at a time.
    const GROUP: usize = 32;
    for (value, words) in values.iter_mut().zip(words.chunks_exact(S::WORDS)) {
        *value = sampler.usual_value(words);
    }
    for (values, words) in values.chunks_mut(GROUP).zip(words.chunks(GROUP * S::WORDS)) {
        let each = words.chunks_exact(S::WORDS);
        if each.clone().fold(false, |any, words| any | sampler.is_rare(words)) {
            for (value, words) in values.iter_mut().zip(each) {
                if sampler.is_rare(words) {
                    *value = sampler.value(words);
                }
            }
        }
    }
}
