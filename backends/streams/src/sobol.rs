//! Sobol's sequence in Gray-code order, with 64-bit coordinates.

use mathmux_api::random::SobolPosition;

/// The coordinate at a position, as a fraction of 2⁶⁴.
pub fn sobol_coordinate(SobolPosition { point, dimension }: SobolPosition, table: &[u64]) -> u64 {
    let dimensions = table.len() / SobolPosition::COLUMNS;
    let column = |bit: u32| table[bit as usize * dimensions + dimension];
    let (mut gray, mut coordinate) = (point ^ point >> 1, column(64));
    while gray != 0 {
        coordinate ^= column(gray.trailing_zeros());
        gray &= gray - 1;
    }
    coordinate
}
