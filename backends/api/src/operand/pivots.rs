//! Pivots that are known to be in range. Libraries index memory by them, and check nothing.

use super::{Input, Owner};
use crate::factors::{PivotBlock, pivot_blocks};
use crate::{Element, RawOperand, Uplo};

/// The pivots of square LU factors: a column for each matrix, of row numbers from 1 to its length.
///
/// A solve takes no other indices:
///
/// ```compile_fail,E0308
/// use mathmux_api::{Input, Output, calls::Getri};
///
/// Getri { a: Output::from_slice(&mut [2.0]), pivots: Input::from_slice(&[7]) };
/// ```
#[derive(Clone, Copy, Debug)]
pub struct RowSwaps<'a, I = i32>(Input<'a, I>);

impl<'a> RowSwaps<'a> {
    /// One matrix's pivots, if they are in range.
    #[inline]
    pub fn checked(swaps: &'a [i32]) -> Option<Self> {
        let is_row = |&row: &i32| row >= 1 && row as usize <= swaps.len();
        swaps.iter().all(is_row).then(|| RowSwaps(Input::from_slice(swaps)))
    }

    /// Vouches for pivots, which may be on a device.
    ///
    /// # Safety
    /// Once the work submitted so far is done, each is in range.
    pub unsafe fn assume_in_range(swaps: Input<'a, i32>) -> Self {
        RowSwaps(swaps)
    }
}

impl<'a, I: Element> RowSwaps<'a, I> {
    /// The pivots as plain numbers.
    pub fn as_input(self) -> Input<'a, I> {
        self.0
    }

    #[inline]
    pub(crate) fn belongs_to(&self, queue: Owner) -> bool {
        self.0.belongs_to(queue)
    }

    #[inline]
    pub(crate) fn to_raw(self) -> RawOperand<I> {
        self.0.to_raw()
    }

    /// # Safety
    /// `raw` is valid as an input, and holds such pivots.
    pub(crate) unsafe fn from_raw(raw: RawOperand<I>, owner: Owner) -> Self {
        // SAFETY: it is valid as an input.
        RowSwaps(unsafe { Input::from_raw(raw, owner) })
    }
}

/// The pivots of a symmetric or Hermitian factorization of one triangle, in host memory.
#[derive(Clone, Copy, Debug)]
pub struct BlockSwaps<'a, I = i32> {
    swaps: Input<'a, I>,
    uplo: Uplo,
}

impl<'a> BlockSwaps<'a> {
    /// The pivots, if they are valid for this triangle.
    pub fn checked(uplo: Uplo, swaps: &'a [i32]) -> Option<Self> {
        pivot_blocks(uplo, swaps).map(|_| BlockSwaps { swaps: Input::from_slice(swaps), uplo })
    }

    /// The steps that they stand for.
    pub fn blocks(&self) -> Vec<PivotBlock> {
        let blocks = self.swaps.into_slice().and_then(|swaps| pivot_blocks(self.uplo, swaps));
        blocks.expect("they were checked")
    }
}

impl<I: Element> BlockSwaps<'_, I> {
    pub(crate) fn belongs_to(&self, queue: Owner) -> bool {
        self.swaps.belongs_to(queue)
    }

    pub(crate) fn to_raw(self, uplo: &Uplo) -> RawOperand<I> {
        assert_eq!(self.uplo, *uplo, "the pivots were checked for the other triangle");
        self.swaps.to_raw()
    }

    /// # Safety
    /// `raw` is valid as an input, and holds valid pivots for this triangle.
    pub(crate) unsafe fn from_raw(raw: RawOperand<I>, owner: Owner, uplo: &Uplo) -> Self {
        // SAFETY: it is valid as an input.
        BlockSwaps { swaps: unsafe { Input::from_raw(raw, owner) }, uplo: *uplo }
    }
}
