//! An array of any rank, as strides over a vector.

use super::arrays::{Source, Target};
use crate::{BatchMut, BatchRef, Element, Queue, Result, VecMut, VecRef};
use mathmux_api::{BorrowKind, Input, Operand, Output, ensure, error};

/// Where the elements of an array lie in a vector, which starts at the lowest of them.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    /// At least three, in the order of a schedule. Neighbours that continue each other are joined.
    axes: Vec<Axis>,
    pub len: usize,
    /// The elements from the lowest address to the highest.
    span: usize,
    /// Whether a longer vector will do, as it does for strides that the user chose.
    allows_excess: bool,
    is_distinct: bool,
}

#[derive(Clone, Copy, Debug)]
struct Axis {
    len: usize,
    stride: isize,
    /// The stride in a dense copy.
    dense_stride: isize,
}

impl Axis {
    const UNIT: Axis = Axis { len: 1, stride: 0, dense_stride: 0 };

    fn reach(&self) -> usize {
        self.stride.unsigned_abs().saturating_mul(self.len - 1)
    }
}

impl Layout {
    /// The layout of these lengths and strides, for elements of a size.
    pub fn new(given: &[(usize, isize)], size: usize, allows_excess: bool) -> Result<Layout> {
        let mut layout =
            Layout { axes: Vec::new(), len: 0, span: 0, allows_excess, is_distinct: true };
        if given.iter().any(|&(len, _)| len == 0) {
            return Ok(layout);
        }
        let overflow = || {
            error!(
                TooLarge,
                "the size of an array with the lengths and strides {given:?} overflows"
            )
        };
        let most = isize::MAX as usize / size;
        layout.len = 1;
        for &(len, stride) in given.iter().filter(|&&(len, _)| len > 1) {
            let dense_stride = layout.len as isize;
            layout.len =
                layout.len.checked_mul(len).filter(|&len| len <= most).ok_or_else(overflow)?;
            match layout.axes.last_mut() {
                Some(last) if last.stride.checked_mul(last.len as isize) == Some(stride) => {
                    last.len *= len
                }
                _ => layout.axes.push(Axis { len, stride, dense_stride }),
            }
        }
        let mut by_stride = layout.axes.clone();
        by_stride.sort_by_key(|axis| axis.stride.unsigned_abs());
        layout.span = 1;
        for axis in by_stride {
            layout.is_distinct &= axis.stride.unsigned_abs() >= layout.span;
            layout.span = layout
                .span
                .checked_add(axis.reach())
                .filter(|&span| span <= most)
                .ok_or_else(overflow)?;
        }
        layout.axes.resize(layout.axes.len().max(3), Axis::UNIT);
        Ok(layout)
    }

    pub fn is_dense(&self) -> bool {
        self.axes.iter().all(|axis| axis.stride == axis.dense_stride)
    }

    /// The array in a vector that is the argument of this name.
    pub fn over<T: Element, B: BorrowKind>(
        &self,
        name: &str,
        data: Operand<T, B>,
    ) -> Result<Array<'_, T, B>> {
        let (len, span) = (data.len(), self.span);
        let fits = len == span || len > span && self.allows_excess;
        ensure!(fits, Shape, "`{name}` has {len} elements, and the plan's array spans {span}");
        let may_overlap = B::ACCESS == mathmux_api::Access::Read;
        ensure!(
            self.is_distinct || may_overlap,
            Overlap,
            "with the plan's strides, the output `{name}` overlaps itself"
        );
        Ok(Array { layout: self, data: data.subrows(0, span) })
    }

    /// Cuts the array into pieces along its three longest axes. `visit` gets those, and a piece's lowest
    /// address in the array and in a dense copy.
    fn each_piece(&self, mut visit: impl FnMut([Axis; 3], [usize; 2]) -> Result<()>) -> Result<()> {
        let mut axes = self.axes.clone();
        axes.sort_by_key(|axis| std::cmp::Reverse(axis.len));
        let (inner, outer) = axes.split_at_mut(3);
        inner.sort_by_key(|axis| (axis.len == 1, axis.dense_stride));
        (0..outer.iter().map(|axis| axis.len).product()).try_for_each(|mut piece: usize| {
            let mut starts = [0; 2];
            for axis in &*outer {
                let index = piece % axis.len;
                let from_lowest = if axis.stride < 0 { axis.len - 1 - index } else { index };
                starts[0] += from_lowest * axis.stride.unsigned_abs();
                starts[1] += index * axis.dense_stride.unsigned_abs();
                piece /= axis.len;
            }
            visit([inner[0], inner[1], inner[2]], starts)
        })
    }
}

/// A layout with its memory.
pub(super) struct Array<'a, T, B> {
    layout: &'a Layout,
    data: Operand<T, B>,
}

fn piece<T: Element>(
    data: Input<T>,
    start: usize,
    axes: [Axis; 3],
    stride: fn(Axis) -> isize,
) -> Result<Input<T>> {
    let ([rows, cols, count], [down, across, onward]) =
        (axes.map(|axis| axis.len), axes.map(stride));
    let data = VecRef::new(data.split(0, start).1);
    Ok(BatchRef::strided(data, count, rows, cols, onward, down, across)?.input())
}

fn piece_mut<T: Element>(
    data: Output<T>,
    start: usize,
    axes: [Axis; 3],
    stride: fn(Axis) -> isize,
) -> Result<Output<T>> {
    let ([rows, cols, count], [down, across, onward]) =
        (axes.map(|axis| axis.len), axes.map(stride));
    let data = VecMut::new(data.split(0, start).1);
    Ok(BatchMut::strided(data, count, rows, cols, onward, down, across)?.output())
}

impl<T: Element, B: BorrowKind> Source<T> for Array<'_, T, B> {
    fn dense(&self) -> Option<Input<'_, T>> {
        self.data.dense().filter(|_| self.layout.is_dense())
    }

    fn gather(&self, q: &Queue, dense: Output<T>) -> Result<()> {
        let mut dense = dense.reshaped([self.layout.len, 1, 1]);
        self.layout.each_piece(|axes, [start, dense_start]| {
            let from = piece(self.data.as_input(), start, axes, |axis| axis.stride)?;
            q.copy(from, piece_mut(dense.reborrow(), dense_start, axes, |axis| axis.dense_stride)?)
        })
    }
}

impl<T: Element> Target<T> for Array<'_, T, &mut ()> {
    fn dense_mut(&mut self) -> Option<Output<'_, T>> {
        self.data.dense_mut().filter(|_| self.layout.is_dense())
    }

    fn scatter(&mut self, q: &Queue, dense: Input<T>) -> Result<()> {
        self.layout.each_piece(|axes, [start, dense_start]| {
            let from = piece(dense, dense_start, axes, |axis| axis.dense_stride)?;
            q.copy(from, piece_mut(self.data.reborrow(), start, axes, |axis| axis.stride)?)
        })
    }
}

impl<T: Element> Array<'_, T, &mut ()> {
    /// Sets every element to zero.
    pub fn clear(&mut self, q: &Queue) -> Result<()> {
        if self.layout.len == 0 {
            return Ok(());
        }
        self.layout.each_piece(|axes, [start, _]| {
            q.fill(T::default(), piece_mut(self.data.reborrow(), start, axes, |axis| axis.stride)?)
        })
    }
}
