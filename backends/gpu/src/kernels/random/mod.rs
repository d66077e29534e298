//! Random fills. Each pair of a generator and a law is a module of its own.

mod definitions;

use super::proof::{identical, on_device};
use super::{Family, Launch, Module};
use crate::Stream;
use mathmux_api::calls::{Quasirandom, Random};
use mathmux_api::random::{Generator, Law, Mrg, Philox, Sampler, SobolPosition, WithSampler, Word};
use mathmux_api::{Call, Element, ElementType, Result, Route, Routine, Table, View, with_element};

pub(super) static FAMILY: Family = Family {
    name: "random",
    source: concat!(
        include_str!("math.cu"),
        include_str!("sources.cu"),
        include_str!("samplers.cu"),
        include_str!("fill.cu"),
    ),
    definitions: definitions::definitions,
    samples,
    prove,
};

/// The most threads of a fill from MRG32k3a, each of which first jumps to its place.
const MRG_THREADS: usize = 1 << 18;

pub(super) fn register(table: &mut Table<Stream>) {
    fn add<C: Call>(table: &mut Table<Stream>, parts: fn(&C) -> (Source, Law, View)) {
        table.add_if(
            Route::Kernel,
            // The simplest module speaks for the others, which are built when they are needed.
            |stream: &Stream, _| stream.gpu.modules.is_usable(stream, &FAMILY, u32::TYPE, 0),
            move |stream: &Stream, call: &C| {
                let (source, law, out) = parts(call);
                law.sampler(out.ty, Fill { stream, module: None, source, law, out })
            },
        );
    }
    for types in Routine::Random.types() {
        with_element!(types.input, T => {
            add(table, |c: &Random<T>| (Source::Words(c.generator), c.law, *c.out));
            add(table, |c: &Quasirandom<T>| (Source::Sobol(c.position, *c.table), c.law, *c.out));
        });
    }
}

#[derive(Clone, Copy)]
enum Source {
    Words(Generator),
    Sobol(SobolPosition, View),
}

/// The generators, under their names in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SourceKind {
    Philox,
    Mrg,
    Sobol,
}

/// What a module is compiled for. The law's parameters do not count.
#[derive(Clone, Copy)]
struct Recipe {
    source: SourceKind,
    law: Law,
}

impl Recipe {
    const SOURCES: [SourceKind; 3] = [SourceKind::Philox, SourceKind::Mrg, SourceKind::Sobol];

    fn of(variant: u32) -> Recipe {
        let variant = variant as usize;
        Recipe { source: Self::SOURCES[variant % 3], law: Law::EXAMPLES[variant / 3] }
    }

    fn variant(self) -> u32 {
        let law = Law::EXAMPLES.iter().position(|law| law.name() == self.law.name());
        3 * law.expect("every law has an example") as u32 + self.source as u32
    }
}

/// The groups of four words that a thread works on side by side.
fn groups_at_once(law: Law) -> usize {
    match law {
        Law::Normal { .. } | Law::LogNormal { .. } | Law::Exponential { .. } => 2,
        _ => 1,
    }
}

/// Every law from Philox, and the other generators with words of each width.
fn samples() -> Vec<(ElementType, u32)> {
    let with_philox = Law::EXAMPLES.iter().map(|&law| Recipe { source: SourceKind::Philox, law });
    let others =
        [SourceKind::Mrg, SourceKind::Sobol].map(|source| Recipe { source, law: Law::Bits });
    let each =
        |recipe: Recipe| recipe.law.value_types().iter().map(move |&ty| (ty, recipe.variant()));
    with_philox.chain(others).flat_map(each).collect()
}

#[repr(C)]
struct Arguments {
    out: *mut u8,
    len: usize,
    source: [u64; 14],
    sampler: [u64; 7],
}

/// Only made for dense, writable device memory that suits the law, and a table on the device.
struct Fill<'a> {
    stream: &'a Stream,
    /// The module, while it is being proven.
    module: Option<&'a Module>,
    source: Source,
    law: Law,
    out: View,
}

impl WithSampler for Fill<'_> {
    type Output = Result<()>;

    fn with<S: Sampler>(self, sampler: S) -> Result<()> {
        const BLOCK: usize = 256;
        const THREADS: usize = 1 << 23;
        let Fill { stream, module, source, law, out } = self;
        let len = out.len() * out.ty.parts();
        let wanted = (len * S::Word::WORDS).div_ceil(4 * groups_at_once(law)).max(BLOCK);
        let mut state = [0; 4 + Philox::ROUNDS];
        let (first, rest) = state.split_at_mut(4);
        let (kind, threads, position) = match source {
            Source::Words(Generator::Philox(Philox { key, block, word })) => {
                let is_plain = word == 0 && u64::from(block as u32) + out.len() as u64 <= 1 << 32;
                for (round, keys) in (0..).zip(rest) {
                    *keys = u64::join(&Philox::round_key(key, round));
                }
                let state = [block as u64, (block >> 64) as u64, word.into(), is_plain.into()];
                (SourceKind::Philox, wanted.min(THREADS), state)
            }
            Source::Words(Generator::Mrg(Mrg(values))) => {
                let threads = wanted.next_power_of_two().min(MRG_THREADS);
                let [a, b, c] = [0, 2, 4].map(|at| u64::join(&values.as_flattened()[at..]));
                (SourceKind::Mrg, threads, [a, b, c, threads.ilog2().into()])
            }
            Source::Sobol(SobolPosition { point, dimension }, table) => {
                let (address, dimensions) =
                    (table.origin.addr(), table.len() / SobolPosition::COLUMNS);
                let state = [address as u64, dimensions as u64, point, dimension as u64];
                (SourceKind::Sobol, wanted.min(THREADS), state)
            }
        };
        first.copy_from_slice(&position);
        let variant = Recipe { source: kind, law }.variant();
        let module = module
            .map_or_else(|| stream.gpu.modules.get(stream, &FAMILY, S::Value::TYPE, variant), Ok)?;
        let mut arguments = Arguments { out: out.origin, len, source: state, sampler: [0; 7] };
        let launch = Launch {
            grid: [threads.div_ceil(BLOCK) as u32, 1, 1],
            block: [BLOCK as u32, 1, 1],
            shared_bytes: 0,
        };
        const { assert!(size_of::<S>() <= size_of::<[u64; 7]>() && align_of::<S>() <= 8) };
        // SAFETY: the sampler fits, `Arguments` mirrors the kernel's struct, and the memory is valid.
        unsafe {
            arguments.sampler.as_mut_ptr().cast::<S>().write(sampler);
            module.launch(stream, c"random_fill", launch, arguments)
        }
    }
}

/// Compares the module with the scalar definition, on enough values to reach the tails.
fn prove(stream: &Stream, module: &Module) -> Result<bool> {
    let recipe = Recipe::of(module.variant);
    let mut laws = Law::EXAMPLES.iter().filter(|law| law.name() == recipe.law.name());
    laws.try_fold(true, |right, &law| {
        Ok(right && law.sampler(module.ty, Proof(stream, module, Recipe { law, ..recipe }))?)
    })
}

struct Proof<'a>(&'a Stream, &'a Module, Recipe);

impl WithSampler for Proof<'_> {
    type Output = Result<bool>;

    fn with<S: Sampler>(self, sampler: S) -> Result<bool> {
        const VALUES: usize = 4002;
        const DIMENSIONS: usize = 3;
        let Proof(stream, module, Recipe { source: kind, law }) = self;
        let mut philox = Philox::new(0x5EED_0000_0001).skipped((1 << 66) - 99);
        let start = if kind == SourceKind::Mrg {
            Generator::Mrg(Mrg::new(1))
        } else {
            Generator::Philox(philox)
        };
        let position = SobolPosition { point: (1 << 40) - 99, dimension: 1 };
        let number = |_| u64::join(&[philox.next_word(), philox.next_word()]);
        let table: Vec<_> = (0..DIMENSIONS * SobolPosition::COLUMNS).map(number).collect();

        let mut generator = start;
        let value = |index: usize| match kind {
            SourceKind::Sobol => {
                let here = position.skipped(index as u128, DIMENSIONS);
                sampler.value(Word::leading(here.coordinate(&table)), index)
            }
            _ => sampler.value(generator.draw::<S>(), index),
        };
        let expected: Vec<_> = (0..VALUES).map(value).collect();
        let mut made = Vec::new();
        on_device(stream, table, |table| {
            let source = if kind == SourceKind::Sobol {
                Source::Sobol(position, table)
            } else {
                Source::Words(start)
            };
            made = on_device(stream, vec![S::Value::default(); VALUES], |out| {
                Fill { stream, module: Some(module), source, law, out }.with(sampler)
            })?;
            Ok(())
        })?;
        Ok(identical(&made, &expected))
    }
}
