//! Each vector width against the scalar definition.

use mathmux_api::random::{DistributionSpec, SobolPosition};
use mathmux_native::{Arch, Source, fill_with};
use mathmux_streams::{EXAMPLES, Generator, Mrg, Philox, Sampler, WithSampler, Word};
use mathmux_streams::{sobol_coordinate, with_sampler};

struct Compare<'a>(Source<'a>, DistributionSpec);

impl WithSampler for Compare<'_> {
    type Output = ();

    fn with<S: Sampler>(self, sampler: S) {
        const FIRST: usize = 3;
        let Compare(mut source, spec) = self;
        // The samplers are the same for every source.
        let len =
            if matches!(source, Source::Words(Generator::Philox(_))) { 1_000_000 } else { 50_000 };
        let input = |index: usize| match &mut source {
            Source::Words(generator) => sampler.value(generator.draw(S::IS_RAW), index),
            Source::Sobol(position, table) => {
                let here = position.skipped(index as u128, table.len() / SobolPosition::COLUMNS);
                sampler.value(Word::leading(sobol_coordinate(here, table)), index)
            }
        };
        let expected: Vec<_> = (0..FIRST + len).map(input).collect();
        for arch in Arch::all() {
            let mut values = vec![S::Value::default(); len];
            fill_with(arch, self.0, spec, FIRST, &mut values);
            assert!(values == expected[FIRST..], "{spec:?} differs with {arch:?}");
        }
    }
}

#[test]
fn every_width_gives_the_defined_values() {
    let mut mixer = Philox::new(1);
    let mut number = |_| u64::join(&[mixer.next_word(), mixer.next_word()]);
    let table: Vec<u64> = (0..3 * SobolPosition::COLUMNS).map(&mut number).collect();
    // Both positions are shortly before a carry.
    let sources = [
        Source::Words(Generator::Philox(Philox::new(7).skipped((1 << 66) - 9999))),
        Source::Words(Generator::Mrg(Mrg::new(7))),
        Source::Sobol(SobolPosition { point: u64::MAX - 999, dimension: 1 }, &table),
    ];
    for source in sources {
        for &spec in EXAMPLES {
            spec.value_types().iter().for_each(|&ty| with_sampler(spec, ty, Compare(source, spec)));
        }
    }
}
