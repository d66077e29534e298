//! Random fills.

use super::proof::{identical, on_device};
use super::{Family, Launch, Module};
use crate::Stream;
use mathmux_api::calls::Random;
use mathmux_api::random::math::Precision;
use mathmux_api::random::{Generator, Law, Philox, Sampler, WithSampler};
use mathmux_api::{ElementType, Result, Routine, Table, View, with_element};

pub(super) static FAMILY: Family = Family {
    name: "random",
    source: include_str!("random.cu"),
    definitions,
    types: |ty| Routine::Random.types().contains(&ty.into()),
    prove,
};

pub(super) fn register(table: &mut Table<Stream>) {
    for types in Routine::Random.types() {
        with_element!(types.input, T => FAMILY.add(table, |stream, module, call: &Random<T>| {
            // SAFETY: the call is valid.
            unsafe { fill(stream, module, call.generator, call.law, *call.out) }
        }));
    }
}

fn definitions(ty: ElementType) -> String {
    fn polynomials<R: Precision>() -> String {
        // The shortest decimal form of a double reads back as that double.
        let number = |&value: &R| format!("Part({:e})", value.into());
        let list = |values: &[R]| values.iter().map(number).collect::<Vec<_>>().join(", ");
        let (log2, central, tail) = (list(R::LOG2), list(R::CENTRAL), list(R::TAIL));
        format!(
            "#define LOG2 {{{log2}}}\n#define CENTRAL {{{central}}}\n#define TAIL {{{tail}}}\n\
             #define CENTRAL_SHIFT {}\n#define TAIL_SHIFT {}\n",
            number(&R::CENTRAL_SHIFT),
            number(&R::TAIL_SHIFT),
        )
    }
    let ([m0, m1], [k0, k1], rounds) = (Philox::MULTIPLIERS, Philox::KEY_STEPS, Philox::ROUNDS);
    let philox = format!(
        "constexpr u32 PHILOX_ROUNDS = {rounds}, PHILOX_MULTIPLIER_0 = {m0}u, \
         PHILOX_MULTIPLIER_1 = {m1}u, PHILOX_KEY_STEP_0 = {k0}u, PHILOX_KEY_STEP_1 = {k1}u;\n"
    );
    match ty {
        ElementType::F32 | ElementType::C32 => philox + &polynomials::<f32>(),
        ElementType::F64 | ElementType::C64 => philox + &polynomials::<f64>(),
        _ => philox,
    }
}

#[repr(C)]
struct Fill {
    out: *mut u8,
    len: u64,
    block: [u64; 2],
    key: [u32; 2],
    word: u64,
    parameters: [f64; 2],
}

/// # Safety
/// `out` is dense, writable device memory of the module's type, which suits the law.
unsafe fn fill(
    stream: &Stream,
    module: &Module,
    generator: Generator,
    law: Law,
    out: View,
) -> Result<()> {
    const THREADS: usize = 256;
    const BLOCKS: usize = 1 << 15;
    let Generator::Philox(philox) = generator;
    let (name, parameters) = match law {
        Law::Bits => (c"random_bits", [0.0; 2]),
        Law::Uniform { lo, hi } => (c"random_uniform", [lo, hi]),
        Law::Normal { mean, sd } => (c"random_normal", [mean, sd]),
    };
    let arguments = Fill {
        out: out.origin,
        len: out.len() as u64 * if out.ty.is_complex() { 2 } else { 1 },
        block: [philox.block as u64, (philox.block >> 64) as u64],
        key: philox.key,
        word: philox.word.into(),
        parameters,
    };
    let blocks = (out.len() * out.ty.size()).div_ceil(16 * THREADS).min(BLOCKS);
    let launch = Launch { grid: [blocks as u32, 1, 1], block: [THREADS as u32, 1, 1] };
    // SAFETY: `Fill` mirrors the kernel's struct, and the caller vouches for `out`.
    unsafe { module.launch(stream, name, launch, arguments) }
}

/// Compares each law with its scalar definition, on enough values to reach the tails.
fn prove(stream: &Stream, module: &Module) -> Result<bool> {
    struct Proof<'a>(&'a Stream, &'a Module, Law);
    impl WithSampler for Proof<'_> {
        type Output = Result<bool>;

        fn with<S: Sampler>(self, sampler: S) -> Result<bool> {
            const VALUES: usize = 4002;
            let Proof(stream, module, law) = self;
            let start = Generator::Philox(Philox::new(0x5EED_0000_0001)).skipped((1 << 66) - 99);
            let mut words = vec![0; VALUES * S::WORDS];
            start.clone().draw(&mut words);
            let expected: Vec<_> =
                words.chunks(S::WORDS).map(|words| sampler.value(words)).collect();
            let made = on_device(stream, vec![S::Value::default(); VALUES], |out| {
                // SAFETY: `out` is the device's copy, and holds the parts of the module's type.
                unsafe { fill(stream, module, start, law, out) }
            })?;
            Ok(identical(&made, &expected))
        }
    }
    let laws: &[Law] = match module.ty {
        ElementType::U32 | ElementType::U64 => &[Law::Bits],
        _ => &[Law::Uniform { lo: -1.5, hi: 3.0 }, Law::Normal { mean: 0.25, sd: 3.0 }],
    };
    laws.iter().try_fold(true, |right, &law| {
        Ok(right && law.sampler(module.ty, Proof(stream, module, law))?)
    })
}
