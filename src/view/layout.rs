//! Checking a shape and strides.

use super::{Owner, Raw, Shape};
use crate::{Element, Result};
use mathmux_api::{Access, Operand, View, ensure, error};

/// The number of elements of a shape, if their bytes can be counted in an `isize`.
#[inline]
pub(crate) fn checked_len<T>(shape: [usize; 3]) -> Result<usize> {
    let len = if shape.contains(&0) {
        Some(0)
    } else {
        shape.into_iter().try_fold(1, usize::checked_mul)
    };
    len.filter(|&len| len <= isize::MAX as usize / size_of::<T>())
        .ok_or_else(|| error!(TooLarge, "the size of {} elements overflows", Shape(shape)))
}

/// Checked extents and strides.
pub(super) struct Layout {
    shape: [usize; 3],
    strides: [isize; 3],
    /// The elements from the lowest address to the highest.
    span: usize,
    /// Where in the span element `(0, 0, 0)` lies.
    origin: usize,
}

/// Whether a vector or a matrix is too small to overflow, and its runs follow one another.
#[inline(always)]
fn is_plainly_valid([rows, cols, count]: [usize; 3], [down, across, _]: [isize; 3]) -> bool {
    const SMALL: usize = 1 << (usize::BITS / 2 - 3);
    let (down, across) = (down.unsigned_abs(), across.unsigned_abs());
    count == 1
        && (rows | cols | down | across) < SMALL
        && (down == 1 && across >= rows || down > 0 && cols == 1 || across == 1 && down >= cols)
}

/// It takes no arrays, which its callers would have to store whether or not they call it.
#[inline(never)]
fn check<T>(
    rows: usize,
    cols: usize,
    count: usize,
    down: isize,
    across: isize,
    onward: isize,
    access: Access,
) -> Result<()> {
    let (shape, strides) = ([rows, cols, count], [down, across, onward]);
    checked_len::<T>(shape)?;
    let reach = |axis: usize| strides[axis].unsigned_abs().saturating_mul(shape[axis] - 1);
    ensure!(
        (0..3).map(reach).fold(1, usize::saturating_add) <= isize::MAX as usize / size_of::<T>(),
        TooLarge,
        "the span of {} elements with strides {strides:?} overflows",
        Shape(shape)
    );
    let used = [0, 1, 2].map(|axis| if shape[axis] == 1 { 0 } else { strides[axis] });
    ensure!(
        access == Access::Read || is_distinct(shape, used),
        Overlap,
        "a mutable view of {} elements with strides {strides:?} overlaps itself",
        Shape(shape)
    );
    Ok(())
}

#[cold]
#[inline(never)]
fn bad_pointer<T: Element>(origin: *const T) -> crate::Error {
    error!(InvalidArgument, "the pointer {origin:p} is null or not aligned for {}", T::TYPE)
}

impl Layout {
    #[inline(always)]
    pub fn new<T>(
        [rows, cols, count]: [usize; 3],
        [down, across, onward]: [isize; 3],
        access: Access,
    ) -> Result<Layout> {
        let is_empty = rows == 0 || cols == 0 || count == 0;
        if !is_plainly_valid([rows, cols, count], [down, across, onward]) && !is_empty {
            check::<T>(rows, cols, count, down, across, onward, access)?;
        }
        let (mut span, mut origin) = (usize::from(!is_empty), 0);
        let mut axis = |extent: usize, stride: isize| {
            let stride = if is_empty || extent == 1 { 0 } else { stride };
            let reach = stride.unsigned_abs() * extent.wrapping_sub(1);
            (span, origin) = (span + reach, origin + if stride < 0 { reach } else { 0 });
            stride
        };
        let strides = [axis(rows, down), axis(cols, across), axis(count, onward)];
        Ok(Layout { shape: [rows, cols, count], strides, span, origin })
    }

    /// The layout over a vector that holds at least its span.
    #[inline]
    pub fn over<T: Element>(self, data: Raw<T>) -> Result<Raw<T>> {
        let Layout { shape, strides, span, origin } = self;
        let len = data.operand.rows();
        ensure!(
            span <= len,
            Shape,
            "{} elements with these strides span {span}, and the data has {len}",
            Shape(shape)
        );
        let strides = strides.map(|stride| stride * data.operand.inc());
        Ok(data.map(|view| View { origin: view.address([origin, 0, 0]), shape, strides, ..view }))
    }

    /// The layout with element `(0, 0, 0)` at a host address.
    #[inline(always)]
    pub fn at<T: Element>(self, origin: *const T) -> Result<Raw<T>> {
        if (origin.is_null() || !origin.is_aligned()) && self.span > 0 {
            return Err(bad_pointer(origin));
        }
        let dense = View::dense(origin.cast_mut().cast(), T::TYPE, self.shape, false);
        Ok(Raw {
            operand: Operand::new(View { strides: self.strides, ..dense }),
            owner: Owner::NONE,
        })
    }
}

/// A vector of exactly that many elements, laid out by columns.
#[inline]
pub(super) fn dense<T: Element>(
    data: Raw<T>,
    shape: [usize; 3],
    given: [usize; 3],
) -> Result<Raw<T>> {
    let (needed, len) = (checked_len::<T>(given)?, data.operand.rows());
    ensure!(
        needed == len,
        Shape,
        "{} needs {needed} elements, and the data has {len}",
        Shape(given)
    );
    Ok(data.map(|view| {
        let strides = View::dense(view.origin, view.ty, shape, false).strides;
        View { shape, strides: strides.map(|stride| stride.wrapping_mul(view.inc())), ..view }
    }))
}

/// Whether no two indices reach one element. The answer is exact for two axes. Three axes pass if
/// one of them steps over all that the other two span, or within their common step.
#[inline]
fn is_distinct(shape: [usize; 3], strides: [isize; 3]) -> bool {
    let steps = strides.map(isize::unsigned_abs);
    if (0..3).any(|axis| shape[axis] > 1 && steps[axis] == 0) {
        return false;
    }
    let reach = |axis: usize| steps[axis] * (shape[axis] - 1);
    [(0, 1, 2), (0, 2, 1), (1, 2, 0)].into_iter().any(|(a, b, c)| {
        let is_plain = shape[a] == 1 || shape[b] == 1 || reach(a) < steps[b] || reach(b) < steps[a];
        let common = || gcd(steps[a], steps[b]);
        // The nearest collision is `steps[b] / common` along `a` against `steps[a] / common` along `b`.
        let pair = is_plain || steps[b] / common() >= shape[a] || steps[a] / common() >= shape[b];
        pair && (shape[c] == 1 || steps[c] > reach(a) + reach(b) || reach(c) < common())
    })
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}
