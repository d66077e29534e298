//! Parts of an operand by a user's indices, which give an error where they are out of bounds.

use crate::{Element, Result};
use mathmux_api::{BorrowKind, Operand, ensure};
use std::ops::{Bound, Range, RangeBounds};

const AXES: [&str; 3] = ["rows", "columns", "matrices"];

#[inline]
fn within(axis: usize, extent: usize, range: impl RangeBounds<usize>) -> Result<Range<usize>> {
    // Wide enough for a bound one past `usize::MAX`.
    let start = match range.start_bound() {
        Bound::Included(&start) => start as u128,
        Bound::Excluded(&start) => start as u128 + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end as u128 + 1,
        Bound::Excluded(&end) => end as u128,
        Bound::Unbounded => extent as u128,
    };
    ensure!(
        start <= end && end <= extent as u128,
        Shape,
        "{} {start}..{end} are not within the view's {extent}",
        AXES[axis]
    );
    Ok(start as usize..end as usize)
}

/// A range of one axis.
#[inline]
pub fn range_of<T: Element, B: BorrowKind>(
    operand: Operand<T, B>,
    axis: usize,
    range: impl RangeBounds<usize>,
) -> Result<Operand<T, B>> {
    let range = within(axis, operand.shape[axis], range)?;
    Ok(operand.narrowed(axis, range.start, range.len()))
}

/// What lies before a position of an axis, and the rest.
#[inline]
pub fn split<T: Element, B: BorrowKind, V>(
    operand: Operand<T, B>,
    axis: usize,
    at: usize,
    wrap: fn(Operand<T, B>) -> V,
) -> Result<(V, V)> {
    within(axis, operand.shape[axis], ..at)?;
    let (before, rest) = operand.split(axis, at);
    Ok((wrap(before), wrap(rest)))
}
