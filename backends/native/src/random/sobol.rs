//! Sobol's points in turn, each from the one before.

use mathmux_api::random::SobolPosition;
use mathmux_streams::sobol_coordinate;

pub(super) struct Points<'a> {
    table: &'a [u64],
    position: SobolPosition,
    /// The coordinates of the point at `position`.
    point: Vec<u64>,
}

impl<'a> Points<'a> {
    /// Starts `skipped` coordinates after `position`.
    pub fn new(position: SobolPosition, skipped: usize, table: &'a [u64]) -> Self {
        let dimensions = table.len() / SobolPosition::COLUMNS;
        let position = position.skipped(skipped as u128, dimensions);
        let coordinate =
            |dimension| sobol_coordinate(SobolPosition { dimension, ..position }, table);
        Points { table, position, point: (0..dimensions).map(coordinate).collect() }
    }

    /// Writes the leading `width` words of each next coordinate, the lower first.
    pub fn draw(&mut self, width: usize, words: &mut [u32]) {
        let SobolPosition { mut point, mut dimension } = self.position;
        let dimensions = self.point.len();
        for words in words.chunks_exact_mut(width) {
            let coordinate = self.point[dimension];
            words[0] = coordinate as u32;
            words[width - 1] = (coordinate >> 32) as u32;
            dimension += 1;
            if dimension == dimensions {
                // The Gray codes of neighbours differ in this one bit.
                let bit = point.trailing_ones().min(63) as usize;
                let directions = &self.table[bit * dimensions..][..dimensions];
                self.point.iter_mut().zip(directions).for_each(|(x, direction)| *x ^= direction);
                (point, dimension) = (point.wrapping_add(1), 0);
            }
        }
        self.position = SobolPosition { point, dimension };
    }
}
