//! The constants that the source takes from the streams' definition.

use super::{MRG_THREADS, Recipe, SourceKind, groups_at_once};
use mathmux_api::ElementType;
use mathmux_streams::math::{self, Precision};
use mathmux_streams::{Jump, Mrg, Philox, Sampler, WithSampler, with_sampler};
use std::f64::consts::{LN_2, LOG2_E, TAU};

pub(super) fn definitions(ty: ElementType, variant: u32) -> String {
    let Recipe { source, spec } = Recipe::of(variant);
    let ([m0, m1], [k0, k1], rounds) = (Philox::MULTIPLIERS, Philox::KEY_STEPS, Philox::ROUNDS);
    format!(
        "#define SOURCE {source:?}\n#define SAMPLER {name}\n#define SAMPLES_{name}\n#define GROUPS {}\n\
         constexpr u32 PHILOX_ROUNDS = {rounds}, PHILOX_MULTIPLIER_0 = {m0}u, \
         PHILOX_MULTIPLIER_1 = {m1}u, PHILOX_KEY_STEP_0 = {k0}u, PHILOX_KEY_STEP_1 = {k1}u;\n{}{}",
        groups_at_once(spec),
        with_sampler(spec, ty, Inputs),
        if source == SourceKind::Mrg { mrg() } else { String::new() },
        name = spec.name(),
    )
}

/// Defines what follows from a sampler's input.
struct Inputs;

impl WithSampler for Inputs {
    type Output = String;

    fn with<S: Sampler>(self, _: S) -> String {
        inputs(size_of::<S::Word>(), S::IS_RAW)
    }
}

fn inputs(bytes: usize, is_raw: bool) -> String {
    let numbers = if bytes == 4 { numbers::<f32>() } else { numbers::<f64>() };
    format!("#define WORD_BYTES {bytes}\n#define IS_RAW {is_raw}\n{numbers}")
}

fn numbers<R: Precision>() -> String {
    // The shortest decimal form of a double reads back as that double.
    fn number(value: impl Into<f64>) -> String {
        format!("R({:e})", value.into())
    }
    fn list<V: Copy + Into<f64>>(values: &[V]) -> String {
        format!("{{{}}}", values.iter().copied().map(number).collect::<Vec<_>>().join(", "))
    }
    let macros = [
        ("LOG2", list(R::LOG2)),
        ("CENTRAL", list(R::CENTRAL)),
        ("TAIL", list(R::TAIL)),
        ("EXP", list(R::EXP)),
        ("LOG_REMAINDER", list(math::LOG_REMAINDER)),
        ("STIRLING", list(math::STIRLING)),
        ("SINE", list(&math::SINE)),
        ("COSINE", list(&math::COSINE)),
        ("STIRLING_START", number(math::STIRLING_START)),
        ("CENTRAL_SHIFT", number(R::CENTRAL_SHIFT)),
        ("TAIL_START", number(R::TAIL_START)),
        ("SHORT_POLYNOMIAL", math::SHORT.to_string()),
        ("TAIL_SHIFT", number(R::TAIL_SHIFT)),
        ("EXP_FLOOR", number(R::EXP_FLOOR)),
        ("LN_2_REST", number(R::LN_2_REST)),
        ("SERIES_RADIUS", number(math::SERIES_RADIUS)),
        ("LN_2", number(LN_2)),
        ("LOG2_E", number(LOG2_E)),
        ("TAU", number(TAU)),
    ];
    macros.map(|(name, value)| format!("#define {name} {value}\n")).concat()
}

fn mrg() -> String {
    let braces =
        |list: &dyn std::fmt::Debug| format!("{list:?}").replace('[', "{").replace(']', "}");
    let jumps: Vec<_> =
        (0..=MRG_THREADS.ilog2()).map(|power| Jump::power_of_two(power + 2).0).collect();
    let ([first, second], factors, jumps) = (Mrg::MODULI, braces(&Mrg::FACTORS), braces(&jumps));
    format!(
        "constexpr u32 MRG_MODULUS_0 = {first}u, MRG_MODULUS_1 = {second}u;\n\
         #define MRG_FACTORS {factors}\n#define MRG_JUMPS {jumps}\n"
    )
}
