//! A module against the scalar definition, on enough values to reach the tails.

use super::{Fill, Recipe, Source, SourceKind};
use crate::proof::on_device;
use crate::{Launcher, Module};
use mathmux_api::random::{DistributionSpec, SobolPosition};
use mathmux_api::{Element, Result, View};
use mathmux_streams::{EXAMPLES, Generator, Mrg, Philox, Sampler, WithSampler, Word};
use mathmux_streams::{sobol_coordinate, with_sampler};

const VALUES: usize = 4002;
const DIMENSIONS: usize = 3;

pub(super) fn prove(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let recipe = Recipe::of(module.variant);
    let mut specs = EXAMPLES.iter().filter(|spec| spec.name() == recipe.spec.name());
    specs.try_fold(true, |right, &spec| {
        Ok(right && prove_distribution(stream, module, recipe.source, spec)?)
    })
}

fn prove_distribution(
    stream: &dyn Launcher,
    module: &Module,
    kind: SourceKind,
    spec: DistributionSpec,
) -> Result<bool> {
    let mut philox = Philox::new(0x5EED_0000_0001).skipped((1 << 66) - 99);
    let start = if kind == SourceKind::Mrg {
        Generator::Mrg(Mrg::new(1))
    } else {
        Generator::Philox(philox)
    };
    let position = SobolPosition { point: (1 << 40) - 99, dimension: 1 };
    let number = |_| u64::join(&[philox.next_word(), philox.next_word()]);
    let table: Vec<_> = (0..DIMENSIONS * SobolPosition::COLUMNS).map(number).collect();
    let coordinate =
        |index: usize| sobol_coordinate(position.skipped(index as u128, DIMENSIONS), &table);
    let expected = with_sampler(
        spec,
        module.ty,
        Define(start, (kind == SourceKind::Sobol).then_some(&coordinate)),
    );

    let mut made = Vec::new();
    on_device(stream, table, |table| {
        let source = if kind == SourceKind::Sobol {
            Source::Sobol(position, table)
        } else {
            Source::Words(start)
        };
        made = on_device(stream, vec![0_u8; expected.len()], |bytes| {
            let out = View::dense(bytes.origin, module.ty, [VALUES, 1, 1], true);
            // SAFETY: both are the device's copies, and the bytes are those of as many values.
            unsafe { Fill { stream, module: Some(module), source, spec, out }.run() }
        })?;
        Ok(())
    })?;
    Ok(made == expected)
}

/// Gives the bytes of a generator's values, or of those at Sobol's coordinates if there are any.
struct Define<'a>(Generator, Option<&'a dyn Fn(usize) -> u64>);

impl WithSampler for Define<'_> {
    type Output = Vec<u8>;

    fn with<S: Sampler>(self, sampler: S) -> Vec<u8> {
        define(self, S::IS_RAW, &|word, index| sampler.value(word, index))
    }
}

/// Compiled once for each pair of types, and not for each sampler.
fn define<W: Word, V: Element>(
    Define(mut generator, coordinate): Define<'_>,
    is_raw: bool,
    value: &dyn Fn(W, usize) -> V,
) -> Vec<u8> {
    let mut input =
        |index| coordinate.map_or_else(|| generator.draw(is_raw), |at| W::leading(at(index)));
    let values: Vec<V> = (0..VALUES).map(|index| value(input(index), index)).collect();
    // SAFETY: no element type has padding.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(&values[..])) }.to_vec()
}
