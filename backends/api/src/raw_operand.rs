//! An operand as backends receive it.

use crate::{Access, Element, Op, RawView};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// A [`RawView`] whose elements are known to be `T`. Nothing says that they can be reached.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct RawOperand<T>(RawView, PhantomData<T>);

impl<T: Element> RawOperand<T> {
    /// Attaches the type to a view of such elements.
    #[inline]
    pub fn new(view: RawView) -> Self {
        debug_assert_eq!(view.ty, T::TYPE);
        // Restating the type makes it a constant to the optimizer.
        let (ty, conj) = (T::TYPE, view.conj && T::TYPE.is_complex());
        RawOperand(RawView { ty, conj, ..view }, PhantomData)
    }

    /// Host values that a call reads.
    #[inline]
    pub fn reading(values: &[T]) -> Self {
        Self::host(values.as_ptr().cast_mut(), values.len()).with_access(Access::Read)
    }

    /// Host values that a call overwrites.
    #[inline]
    pub fn writing(values: &mut [T]) -> Self {
        Self::host(values.as_mut_ptr(), values.len()).with_access(Access::Write)
    }

    #[inline]
    fn host(first: *mut T, len: usize) -> Self {
        Self::new(RawView::dense(first.cast(), T::TYPE, [len, 1, 1], false))
    }

    /// The operand, used in this way.
    #[inline]
    pub fn with_access(mut self, access: Access) -> Self {
        self.0.access = access;
        self
    }

    /// Element `(0, 0, 0)`.
    #[inline]
    pub fn ptr(&self) -> *mut T {
        self.origin.cast()
    }

    /// Element `(i, j)` of the first matrix.
    #[inline(always)]
    pub fn at(&self, i: usize, j: usize) -> *mut T {
        let offset = i as isize * self.strides[0] + j as isize * self.strides[1];
        self.ptr().wrapping_offset(offset)
    }

    /// The pointer that BLAS takes: the lowest address, also when the increment is negative.
    #[inline]
    pub fn base(&self) -> *mut T {
        self.ptr().wrapping_offset(self.strides[0].min(0).wrapping_mul(self.rows() as isize - 1))
    }

    /// Another view of the same elements.
    #[inline]
    pub fn map(self, change: impl FnOnce(RawView) -> RawView) -> Self {
        Self::new(change(Self::new(self.0).0))
    }

    /// The transpose.
    #[inline]
    pub fn t(self) -> Self {
        self.map(RawView::transposed)
    }

    /// The complex conjugate.
    #[inline]
    pub fn conjugate(self) -> Self {
        self.map(RawView::conjugated)
    }

    /// The `rows × cols` block whose corner is `(i, j)`.
    #[inline]
    pub fn block(self, i: usize, j: usize, rows: usize, cols: usize) -> Self {
        self.map(|view| view.narrowed(0, i, rows).narrowed(1, j, cols))
    }

    /// Column `j`.
    #[inline]
    pub fn col(self, j: usize) -> Self {
        self.map(|view| view.narrowed(1, j, 1))
    }

    /// Element `i` of a vector.
    #[inline]
    pub fn element(self, i: usize) -> Self {
        self.block(i, 0, 1, 1)
    }

    /// The real part of the first element.
    #[inline]
    pub fn real_part(self) -> RawOperand<T::Part> {
        RawOperand::new(RawView { ty: T::Part::TYPE, ..*self.element(0) })
    }

    /// The real and the imaginary parts of complex elements.
    pub fn parts(self) -> [RawOperand<T::Part>; 2] {
        let real = RawView {
            ty: T::Part::TYPE,
            strides: self.strides.map(|stride| stride.wrapping_mul(2)),
            ..*self
        };
        [0, 1].map(|part| {
            RawOperand::new(RawView {
                origin: real.origin.wrapping_add(part * size_of::<T::Part>()),
                ..real
            })
        })
    }

    /// The matrix that `op` makes of this one.
    #[inline]
    pub fn after(self, op: Op) -> Self {
        match op {
            Op::None => self,
            Op::Transpose => self.t(),
            Op::Adjoint => self.t().conjugate(),
        }
    }
}

impl<T> Deref for RawOperand<T> {
    type Target = RawView;

    #[inline]
    fn deref(&self) -> &RawView {
        &self.0
    }
}

impl<T> DerefMut for RawOperand<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut RawView {
        &mut self.0
    }
}
