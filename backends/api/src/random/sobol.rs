//! A place in Sobol's sequence, in Gray-code order, with 64-bit coordinates.

/// A coordinate of a point.
///
/// It goes with a table that has a row for each dimension, and [`COLUMNS`](Self::COLUMNS) columns:
/// the direction numbers of each bit of a point's index, and last the digital shift.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SobolPosition {
    /// The point. The sequence starts again after 2⁶⁴.
    pub point: u64,
    /// Its dimension.
    pub dimension: usize,
}

impl SobolPosition {
    /// The number of columns of a table.
    pub const COLUMNS: usize = 65;

    /// The position after `count` more coordinates.
    #[must_use]
    pub fn skipped(self, count: u128, dimensions: usize) -> SobolPosition {
        let (count, dimensions) = (count + self.dimension as u128, dimensions as u128);
        SobolPosition {
            point: self.point.wrapping_add((count / dimensions) as u64),
            dimension: (count % dimensions) as usize,
        }
    }
}
