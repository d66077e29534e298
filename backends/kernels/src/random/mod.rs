//! Random fills. Each pair of a generator and a distribution is a module of its own.

mod definitions;
mod proof;
mod published;

use crate::{Family, Launch, Launcher, Module};
use mathmux_api::calls::raw::{Multinomial, Quasirandom, Random};
use mathmux_api::factors::is_double;
use mathmux_api::random::{DistributionSpec, SobolPosition};
use mathmux_api::{
    Condition, Element, ElementType, RawView, Result, Route, Routine, Table, with_element,
};
use mathmux_streams::{EXAMPLES, Generator, Mrg, Philox, Sampler, WithSampler, Word, with_sampler};

pub use published::published_source;

pub(super) static FAMILY: Family = Family {
    name: "random",
    shared_bytes: 0,
    source: concat!(
        include_str!("math.cu"),
        include_str!("sources.cu"),
        include_str!("samplers.cu"),
        include_str!("trials.cu"),
        include_str!("fill.cu"),
    ),
    definitions: definitions::definitions,
    samples,
    prove: proof::prove,
};

/// The most threads of a fill from MRG32k3a, each of which first jumps to its place.
const MRG_THREADS: usize = 1 << 18;

pub(super) fn register<L: Launcher>(table: &mut Table<L>) {
    for types in Routine::Random.types() {
        with_element!(types.input, T => register_type::<L, T>(table));
    }
    let variant = |_| {
        Recipe {
            source: SourceKind::Philox,
            spec: DistributionSpec::Binomial { trials: 0, p: 0.0 },
        }
        .variant()
    };
    table.add_if(
        Route::Kernel,
        FAMILY.works(u64::TYPE, variant),
        move |stream: &L, call: &Multinomial<u64>| {
            #[repr(C)]
            struct Arguments(*mut f64, *mut u64, u64, usize, usize);
            let (outcomes, draws) = (call.words.rows(), call.words.len() / call.words.rows());
            let arguments =
                Arguments(call.chances.ptr(), call.words.ptr(), call.trials, outcomes, draws);
            let launch = Launch {
                grid: [draws.div_ceil(128).min(1 << 16) as u32, 1, 1],
                block: [128, 1, 1],
                shared_bytes: 0,
            };
            // SAFETY: `Arguments` mirrors the kernel's struct, and a valid call's operands are dense.
            unsafe {
                FAMILY.module(stream, u64::TYPE, variant(0))?.launch(
                    stream,
                    c"multinomial",
                    launch,
                    arguments,
                )
            }
        },
    );
}

fn register_type<L: Launcher, T: Element>(table: &mut Table<L>) {
    // The simplest module speaks for the others, which are built when they are needed.
    let works = || {
        Condition::new(|stream: &L, _| {
            (stream.has_double() || !is_double(T::TYPE)) && FAMILY.is_usable(stream, u32::TYPE, 0)
        })
    };
    table.add_if(Route::Kernel, works(), |stream: &L, call: &Random<T>| {
        let source = Source::Words(call.generator.into());
        // SAFETY: an entry is only run with a valid call.
        unsafe { Fill { stream, module: None, source, spec: call.spec, out: *call.out }.run() }
    });
    table.add_if(Route::Kernel, works(), |stream: &L, call: &Quasirandom<T>| {
        let source = Source::Sobol(call.position, *call.table);
        // SAFETY: an entry is only run with a valid call.
        unsafe { Fill { stream, module: None, source, spec: call.spec, out: *call.out }.run() }
    });
}

#[derive(Clone, Copy)]
enum Source {
    Words(Generator),
    Sobol(SobolPosition, RawView),
}

/// The generators, under their names in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SourceKind {
    Philox,
    Mrg,
    Sobol,
}

/// What a module is compiled for. The distribution's parameters do not count.
#[derive(Clone, Copy)]
struct Recipe {
    source: SourceKind,
    spec: DistributionSpec,
}

impl Recipe {
    const SOURCES: [SourceKind; 3] = [SourceKind::Philox, SourceKind::Mrg, SourceKind::Sobol];

    fn of(variant: u32) -> Recipe {
        let variant = variant as usize;
        Recipe { source: Self::SOURCES[variant % 3], spec: EXAMPLES[variant / 3] }
    }

    fn variant(self) -> u32 {
        let spec = EXAMPLES.iter().position(|spec| spec.name() == self.spec.name());
        3 * spec.expect("every distribution has an example") as u32 + self.source as u32
    }
}

/// The groups of four words that a thread works on side by side.
fn groups_at_once(spec: DistributionSpec) -> usize {
    match spec {
        DistributionSpec::Normal { .. }
        | DistributionSpec::LogNormal { .. }
        | DistributionSpec::Exponential { .. } => 2,
        _ => 1,
    }
}

/// Every distribution from Philox, and the other generators with words of each width.
fn samples() -> Vec<(ElementType, u32)> {
    let with_philox = EXAMPLES.iter().map(|&spec| Recipe { source: SourceKind::Philox, spec });
    let others = [SourceKind::Mrg, SourceKind::Sobol]
        .map(|source| Recipe { source, spec: DistributionSpec::Bits });
    let each =
        |recipe: Recipe| recipe.spec.value_types().iter().map(move |&ty| (ty, recipe.variant()));
    with_philox.chain(others).flat_map(each).collect()
}

#[repr(C)]
struct Arguments {
    out: *mut u8,
    len: usize,
    source: [u64; 14],
    sampler: [u64; 8],
}

/// One launch of the kernel.
struct Fill<'a> {
    stream: &'a dyn Launcher,
    /// The module, while it is being proven.
    module: Option<&'a Module>,
    source: Source,
    spec: DistributionSpec,
    out: RawView,
}

/// A sampler as a kernel takes it.
struct Packed {
    bytes: [u64; 8],
    /// The type of a value, and the words that it takes.
    ty: ElementType,
    words: usize,
}

struct Pack;

impl WithSampler for Pack {
    type Output = Packed;

    fn with<S: Sampler>(self, sampler: S) -> Packed {
        let mut packed = Packed { bytes: [0; 8], ty: S::Value::TYPE, words: S::Word::WORDS };
        const { assert!(size_of::<S>() <= size_of::<[u64; 8]>() && align_of::<S>() <= 8) };
        // SAFETY: it fits, and has no padding.
        unsafe { packed.bytes.as_mut_ptr().cast::<S>().write(sampler) };
        packed
    }
}

impl Fill<'_> {
    /// # Safety
    /// `out` is dense, writable device memory that suits the distribution, and Sobol's table is on
    /// the device.
    unsafe fn run(self) -> Result<()> {
        const BLOCK: usize = 256;
        const THREADS: usize = 1 << 23;
        let Fill { stream, module, source, spec, out } = self;
        let (len, sampler) = (out.len() * out.ty.parts(), with_sampler(spec, out.ty, Pack));
        let wanted = (len * sampler.words).div_ceil(4 * groups_at_once(spec)).max(BLOCK);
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
        let variant = Recipe { source: kind, spec }.variant();
        let module = module.map_or_else(|| FAMILY.module(stream, sampler.ty, variant), Ok)?;
        let arguments = Arguments { out: out.origin, len, source: state, sampler: sampler.bytes };
        let launch = Launch {
            grid: [threads.div_ceil(BLOCK) as u32, 1, 1],
            block: [BLOCK as u32, 1, 1],
            shared_bytes: 0,
        };
        // SAFETY: `Arguments` mirrors the kernel's struct, and the kernel touches only `out` and the table.
        unsafe { module.launch(stream, c"random_fill", launch, arguments) }
    }
}
