//! Philox and the distributions, as a source for users' own kernels.

use super::{FAMILY, Recipe, SourceKind};
use crate::Family;
use mathmux_api::ElementType;
use mathmux_api::random::DistributionSpec;

/// The very text of the fills, once for each type of value, with an interface in front of it.
pub fn published_source() -> String {
    let (floats, counts) =
        (DistributionSpec::Uniform { lo: 0.0, hi: 1.0 }, DistributionSpec::Geometric { p: 0.5 });
    let parts = [
        ("singles", ElementType::F32, floats),
        ("doubles", ElementType::F64, floats),
        ("counts", ElementType::U64, counts),
    ];
    let samplers = concat!(
        include_str!("math.cu"),
        include_str!("sources.cu"),
        include_str!("samplers.cu"),
        include_str!("trials.cu")
    );
    let namespace = |(name, ty, spec)| {
        let definitions =
            (FAMILY.definitions)(ty, Recipe { source: SourceKind::Philox, spec }.variant());
        // With `KERNEL` defined, the prelude declares nothing about launches.
        let text = format!("#define KERNEL\n{}{definitions}{samplers}", Family::prelude(ty, true));
        format!("namespace mathmux {{ namespace {name} {{\n{}}} }}\n", without_its_macros(&text))
    };
    parts.map(namespace).concat() + &without_its_macros(include_str!("published.cu"))
}

/// A text that undefines all its macros at its end.
fn without_its_macros(text: &str) -> String {
    let names =
        text.lines().filter_map(|line| line.strip_prefix("#define ")?.split([' ', '(']).next());
    names.fold(text.to_owned(), |text, name| text + "#undef " + name + "\n")
}
