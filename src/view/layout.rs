//! Checking a shape and strides.

use crate::{Element, Result};
use mathmux_api::{Access, BorrowKind, Operand, Owner, RawOperand, RawView, Shape, ensure};

/// Extents and strides that do not overflow, and do not overlap if they are a mutable view's.
struct Layout {
    strides: [isize; 3],
    /// The elements from the lowest address to the highest.
    span: usize,
    /// Where in the span element `(0, 0, 0)` lies.
    origin: usize,
}

impl Layout {
    #[inline]
    fn new<T: Element>(shape: [usize; 3], given: [isize; 3], access: Access) -> Result<Layout> {
        if Shape(shape).checked_len(T::TYPE)? == 0 {
            return Ok(Layout { strides: [0; 3], span: 0, origin: 0 });
        }
        let mut layout = Layout { strides: [0; 3], span: 1, origin: 0 };
        for axis in (0..3).filter(|&axis| shape[axis] > 1) {
            let reach = given[axis].unsigned_abs().saturating_mul(shape[axis] - 1);
            layout.strides[axis] = given[axis];
            layout.span = layout.span.saturating_add(reach);
            layout.origin = layout.origin.saturating_add(if given[axis] < 0 { reach } else { 0 });
        }
        ensure!(
            layout.span <= isize::MAX as usize / size_of::<T>(),
            TooLarge,
            "the span of {} elements with strides {given:?} overflows",
            Shape(shape)
        );
        ensure!(
            access == Access::Read || is_distinct(shape, layout.strides),
            Overlap,
            "a mutable view of {} elements with strides {given:?} overlaps itself",
            Shape(shape)
        );
        Ok(layout)
    }
}

/// A shape and strides over a vector that holds at least their span.
#[inline]
pub(super) fn strided<T: Element, B: BorrowKind>(
    data: Operand<T, B>,
    shape: [usize; 3],
    strides: [isize; 3],
) -> Result<Operand<T, B>> {
    let Layout { strides, span, origin } = Layout::new::<T>(shape, strides, B::ACCESS)?;
    let len = vector_len(&data);
    ensure!(
        span <= len,
        Shape,
        "{} elements with these strides span {span}, and the data has {len}",
        Shape(shape)
    );
    let strides = strides.map(|stride| stride * data.inc());
    let view = RawView { origin: data.address([origin, 0, 0]), shape, strides, ..*data };
    // SAFETY: the span lies within the vector, and the layout of an output does not overlap itself.
    Ok(unsafe { data.rearranged(view) })
}

/// A vector of exactly that many elements, laid out by columns or by rows.
#[inline]
pub(super) fn dense<T: Element, B: BorrowKind>(
    data: Operand<T, B>,
    shape: [usize; 3],
    by_rows: bool,
) -> Result<Operand<T, B>> {
    let (needed, len) = (Shape(shape).checked_len(T::TYPE)?, vector_len(&data));
    ensure!(
        needed == len,
        Shape,
        "{} needs {needed} elements, and the data has {len}",
        Shape(shape)
    );
    let stored = if by_rows { [shape[1], shape[0], shape[2]] } else { shape };
    let strides = RawView::dense(data.origin, data.ty, stored, false).strides;
    let strides = strides.map(|stride| stride.wrapping_mul(data.inc()));
    let view = RawView { shape: stored, strides, ..*data };
    // SAFETY: it numbers the vector's elements anew, each once.
    Ok(unsafe { data.rearranged(view) }.t_if(by_rows))
}

/// A shape and strides with element `(0, 0, 0)` at a host address.
///
/// # Safety
/// The elements are initialized, and can be borrowed as `B`.
#[inline]
pub(super) unsafe fn at_address<T: Element, B: BorrowKind>(
    origin: *const T,
    shape: [usize; 3],
    strides: [isize; 3],
) -> Result<Operand<T, B>> {
    let Layout { strides, span, .. } = Layout::new::<T>(shape, strides, B::ACCESS)?;
    ensure!(
        span == 0 || !origin.is_null() && origin.is_aligned(),
        InvalidArgument,
        "the pointer {origin:p} is null or not aligned for {}",
        T::TYPE
    );
    let view =
        RawView { strides, ..RawView::dense(origin.cast_mut().cast(), T::TYPE, shape, false) };
    // SAFETY: the elements can be borrowed, and the layout has the rest of the invariants.
    Ok(unsafe { Operand::from_raw(RawOperand::new(view), Owner::NONE) })
}

#[inline]
fn vector_len(data: &RawView) -> usize {
    assert!(data.cols() == 1 && data.count() == 1, "a vector has one column");
    data.rows()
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
