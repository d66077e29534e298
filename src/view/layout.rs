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

impl Layout {
    #[inline(always)]
    pub fn new<T>(shape: [usize; 3], mut strides: [isize; 3], access: Access) -> Result<Layout> {
        let is_empty = checked_len::<T>(shape)? == 0;
        let (mut span, mut origin) = (usize::from(!is_empty), 0_usize);
        let given = strides;
        for axis in 0..3 {
            if is_empty || shape[axis] == 1 {
                strides[axis] = 0;
                continue;
            }
            let reach = strides[axis].unsigned_abs().saturating_mul(shape[axis] - 1);
            span = span.saturating_add(reach);
            origin = origin.saturating_add(if strides[axis] < 0 { reach } else { 0 });
        }
        ensure!(
            span <= isize::MAX as usize / size_of::<T>(),
            TooLarge,
            "the span of {} elements with strides {given:?} overflows",
            Shape(shape)
        );
        ensure!(
            access == Access::Read || is_empty || is_distinct(shape, strides),
            Overlap,
            "a mutable view of {} elements with strides {given:?} overlaps itself",
            Shape(shape)
        );
        Ok(Layout { shape, strides, span, origin })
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
        ensure!(
            self.span == 0 || (!origin.is_null() && origin.is_aligned()),
            InvalidArgument,
            "the pointer {origin:p} is null or not aligned for {}",
            T::TYPE
        );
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
