//! Rows, columns and a number of matrices.

use crate::{ElementType, Result, error};
use std::fmt::{self, Display};

/// A shape as messages spell it: `3×4`, or `10 of 3×4` for a batch.
#[derive(Clone, Copy, Debug)]
pub struct Shape(pub [usize; 3]);

impl Shape {
    /// The number of elements, if their bytes can be counted in an `isize`.
    #[inline]
    pub fn checked_len(self, ty: ElementType) -> Result<usize> {
        let len = match self.0.contains(&0) {
            true => Some(0),
            false => self.0.into_iter().try_fold(1, usize::checked_mul),
        };
        len.filter(|&len| len <= isize::MAX as usize / ty.size())
            .ok_or_else(|| error!(TooLarge, "the size of {self} elements overflows"))
    }

    /// Whether each extent is the other shape's or 1.
    #[inline]
    pub fn broadcasts_to(self, other: [usize; 3]) -> bool {
        (0..3).all(|axis| self.0[axis] == 1 || self.0[axis] == other[axis])
    }
}

impl Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [rows, cols, 1] => write!(f, "{rows}×{cols}"),
            [rows, cols, count] => write!(f, "{count} of {rows}×{cols}"),
        }
    }
}
