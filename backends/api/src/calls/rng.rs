//! Random fills.

use super::declare::calls;
use crate::random::vendor::VendorDistribution;
use crate::random::{DistributionSpec, GeneratorState, SobolPosition};
use crate::{Element, Input, Output};

calls! {
    /// `out` = the next values of `spec`, part by part, from the words of `generator`.
    Random<T: Element> { generator: GeneratorState, spec: DistributionSpec }
        { out: Output<T> as Dense }
        where spec.draws(T::TYPE) && !matches!(generator, GeneratorState::Philox { word: 4.., .. });

    /// [`Random`] from the coordinates of Sobol's sequence, for a distribution that keeps their order.
    Quasirandom<T: Element> { position: SobolPosition, spec: DistributionSpec }
        { table: Input<u64> as Dense, out: Output<T> as Dense }
        where spec.draws(T::TYPE) && spec.keeps_order()
            && table.len().is_multiple_of(SobolPosition::COLUMNS)
            && position.dimension < table.len() / SobolPosition::COLUMNS;

    /// Turns each column of random `words` into a draw of `trials` from a multinomial distribution.
    /// `chances` has the chance of each outcome, given that it is none of those before.
    Multinomial<T: Element> { trials: u64 }
        { chances: Input<f64> as Dense, words: Output<T> as Dense }
        where T::TYPE == crate::ElementType::U64 && chances.shape == [words.rows(), 1, 1];

    /// `out` = the next values of a vendor's generator, which is a prepared object.
    VendorDraw<T: Element> { distribution: VendorDistribution }
        { out: Output<T> as Dense }
        where out.shape == [out.rows(), 1, 1] && distribution.draws(T::TYPE);

    /// Moves a vendor's generator on as if this many `words` of bits had been drawn.
    VendorSkip<T: Element> {}
        { words: Input<T> as Host }
        where words.shape == [1, 1, 1];
}
