//! Other views of an operand's elements. Each is checked to reach no element that the operand lacks.

use super::{BorrowKind, Input, Operand, Output};
use crate::{Element, Op, RawOperand, RawView, Result, Shape};
use std::marker::PhantomData;

impl<T: Element, B: BorrowKind> Operand<T, B> {
    /// # Safety
    /// The new view covers only bytes of the old one's elements, aligned for `U`. Those of an
    /// output it covers once at most.
    #[inline]
    pub unsafe fn rearranged<U: Element>(self, view: RawView) -> Operand<U, B> {
        Operand { raw: RawOperand::new(view), owner: self.owner, borrow: PhantomData }
    }

    /// For the methods of `RawView` that only reorder or drop elements.
    #[inline]
    fn map(self, change: impl FnOnce(RawView) -> RawView) -> Self {
        Operand { raw: self.raw.map(change), ..self }
    }

    /// The transpose of each matrix.
    #[inline]
    pub fn t(self) -> Self {
        self.map(RawView::transposed)
    }

    /// The transpose if the condition holds.
    #[inline]
    pub fn t_if(self, condition: bool) -> Self {
        if condition { self.t() } else { self }
    }

    /// The complex conjugate. What is written to a conjugated output is stored conjugated.
    #[inline]
    pub fn conjugate(self) -> Self {
        self.map(RawView::conjugated)
    }

    /// The complex conjugate if the condition holds.
    #[inline]
    pub fn conjugate_if(self, condition: bool) -> Self {
        if condition { self.conjugate() } else { self }
    }

    /// The elements as they are stored.
    #[inline]
    pub fn unconjugated(self) -> Self {
        self.map(|view| RawView { conj: false, ..view })
    }

    /// The conjugate transpose.
    #[inline]
    pub fn h(self) -> Self {
        self.t().conjugate()
    }

    /// The matrix that `op` makes of this one.
    #[inline]
    pub fn after(self, op: Op) -> Self {
        match op {
            Op::None => self,
            Op::Transpose => self.t(),
            Op::Adjoint => self.h(),
        }
    }

    /// The operand with two axes exchanged.
    #[inline]
    pub fn swapped(self, first: usize, second: usize) -> Self {
        self.map(|view| view.swapped(first, second))
    }

    /// The operand with one axis running backwards.
    #[inline]
    pub fn reversed(self, axis: usize) -> Self {
        self.map(|view| view.reversed(axis))
    }

    /// The diagonal of each matrix, as a column.
    #[inline]
    pub fn diagonal(self) -> Self {
        self.map(RawView::diagonal)
    }

    /// `len` positions of one axis, from `start`.
    #[inline]
    #[track_caller]
    pub fn narrowed(self, axis: usize, start: usize, len: usize) -> Self {
        assert!(start <= self.shape[axis] && len <= self.shape[axis] - start, "out of bounds");
        self.map(|view| view.narrowed(axis, start, len))
    }

    /// The `rows × cols` block of each matrix whose corner is `(i, j)`.
    #[inline]
    #[track_caller]
    pub fn block(self, i: usize, j: usize, rows: usize, cols: usize) -> Self {
        self.narrowed(0, i, rows).narrowed(1, j, cols)
    }

    /// `len` rows, from row `i`.
    #[inline]
    #[track_caller]
    pub fn subrows(self, i: usize, len: usize) -> Self {
        self.narrowed(0, i, len)
    }

    /// `len` columns, from column `j`.
    #[inline]
    #[track_caller]
    pub fn subcols(self, j: usize, len: usize) -> Self {
        self.narrowed(1, j, len)
    }

    /// Rows 0, 2, 4 and so on.
    pub fn even_rows(self) -> Self {
        self.map(|mut view| {
            view.shape[0] = view.rows().div_ceil(2);
            view.strides[0] = view.strides[0].wrapping_mul(2);
            view
        })
    }

    /// What lies before a position of an axis, and the rest.
    #[inline]
    #[track_caller]
    pub fn split(self, axis: usize, at: usize) -> (Self, Self) {
        let before = Operand { raw: self.raw, owner: self.owner, borrow: PhantomData };
        let (before, rest) = (before.narrowed(axis, 0, at), self.shape[axis] - at);
        (before, self.narrowed(axis, at, rest))
    }

    /// A batch as one wide matrix, if its matrices follow one another as their columns do.
    pub fn side_by_side(self) -> Self {
        let [rows, cols, count] = self.shape;
        let follow = self.strides[1].checked_mul(cols as isize) == Some(self.strides[2]);
        match cols.checked_mul(count).filter(|_| follow) {
            Some(cols) => self.map(|view| RawView { shape: [rows, cols, 1], ..view }),
            None => self,
        }
    }

    /// The operand in another shape with as many elements, if its strides allow that.
    #[track_caller]
    pub fn try_reshaped(self, shape: [usize; 3]) -> Option<Self> {
        assert!(Shape(shape).checked_len(T::TYPE).ok() == Some(self.len()));
        self.renumbered(shape).map(|view| self.map(|_| view))
    }

    /// A dense operand in another shape with as many elements.
    #[inline]
    #[track_caller]
    pub fn reshaped(self, shape: [usize; 3]) -> Self {
        assert!(self.is_dense() && Shape(shape).checked_len(T::TYPE).ok() == Some(self.len()));
        let strides = RawView::dense(self.origin, T::TYPE, shape, self.on_device).strides;
        self.map(|view| RawView { shape, strides, ..view })
    }

    /// The bits of each element as another type of the same size.
    #[track_caller]
    pub fn reinterpreted<U: Element>(self) -> Operand<U, B> {
        assert!(size_of::<U>() == size_of::<T>() && align_of::<U>() <= align_of::<T>());
        let view = RawView { ty: U::TYPE, ..*self };
        // SAFETY: the elements keep their bytes, and any bits are a value of any element type.
        unsafe { self.rearranged(view) }
    }

    /// The bytes of a dense operand as a vector of a type that is no larger.
    #[track_caller]
    pub fn words<U: Element>(self) -> Operand<U, B> {
        assert!(self.is_dense() && size_of::<U>() <= size_of::<T>());
        assert!(align_of::<U>() <= align_of::<T>());
        let len = self.len() * (size_of::<T>() / size_of::<U>());
        let dense = RawView::dense(self.origin, U::TYPE, [len, 1, 1], self.on_device);
        let view = RawView { access: self.access, ..dense };
        // SAFETY: it covers the same run of bytes, and any bits are a value of any element type.
        unsafe { self.rearranged(view) }
    }
}

impl<T: Element> Input<'_, T> {
    /// The input repeated along its axes of extent 1 until it has this shape.
    ///
    /// # Errors
    /// If the size of that overflows.
    #[inline]
    #[track_caller]
    pub fn broadcast(self, shape: [usize; 3]) -> Result<Self> {
        assert!(Shape(self.shape).broadcasts_to(shape));
        Shape(shape).checked_len(T::TYPE)?;
        Ok(self.map(|view| view.broadcast(shape)))
    }

    /// The input with each axis that repeats one element cut to extent 1.
    pub fn without_repeats(self) -> Self {
        self.map(RawView::without_repeats)
    }
}

impl<T: Element> Output<'_, T> {
    /// Where a column-major matrix lies once it is transposed in place. It is square, or has no gaps.
    #[track_caller]
    pub fn transposed_in_place(self) -> Self {
        match self.rows() == self.cols() {
            true => self,
            false => {
                assert!(RawView::narrowed(*self, 2, 0, 1).is_dense());
                self.map(RawView::transposed_in_place)
            }
        }
    }
}
