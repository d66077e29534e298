//! Convolution by the overlap-save method.

use super::next_smooth;
use crate::{Descriptor, ElementType};

/// Describes the object that runs [`Convolve`](crate::calls::raw::Convolve) with blocks of one length.
///
/// A backend that has no kernel for it fails as `Unsupported`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Convolver {
    /// The type of the elements.
    pub ty: ElementType,
    /// The length of a block.
    pub len: usize,
}

impl Descriptor for Convolver {}

/// How a signal is cut into blocks, each of which is convolved circularly with the filter.
///
/// Block `b` has the signal from index `first + b·step` on, and zeros outside it. Its convolution, from
/// index `lead` on, is the result from index `b·step` on.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the struct's text names the fields")]
pub struct Blocks {
    pub len: usize,
    pub first: isize,
    pub step: usize,
    pub lead: usize,
}

impl Blocks {
    /// The lengths of the blocks that a GPU takes in one kernel, if they are powers of two.
    pub const FUSED: std::ops::RangeInclusive<usize> = 16..=4096;

    /// The one block that gives `outputs` elements of the full convolution, from index `start`. It is as short as it can
    /// be with only these prime factors.
    pub fn single(
        [signal, filter]: [usize; 2],
        start: usize,
        outputs: usize,
        primes: &[usize],
    ) -> Option<Blocks> {
        // The end of the full convolution may wrap around onto what comes before `start`.
        let needed = (start + outputs).max(signal + filter - 1 - start).max(signal).max(filter);
        let len =
            next_smooth(needed.max(*Self::FUSED.start()).div_ceil(2), primes)?.checked_mul(2)?;
        Some(Blocks { len, first: 0, step: outputs, lead: start })
    }

    /// Blocks of a length, no less than the filter's, that give the full convolution from index `start` on.
    pub fn overlapping(len: usize, filter: usize, start: usize) -> Blocks {
        let lead = filter - 1;
        Blocks { len, first: start as isize - lead as isize, step: len - lead, lead }
    }

    /// The number of blocks for a result of this length.
    pub fn count(&self, outputs: usize) -> usize {
        outputs.div_ceil(self.step)
    }

    /// Whether each block has room for a filter of this length, and for its share of the result.
    pub fn hold(&self, filter: usize) -> bool {
        let share_fits = self.lead.checked_add(self.step).is_some_and(|end| end <= self.len);
        filter <= self.len && self.step > 0 && share_fits
    }
}
