//! Memory as a pointer, a shape and strides.

use crate::{Element, ElementType, Op};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// What a call does with an operand, and so what has to be copied when it is staged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Only read.
    Read,
    /// Wholly overwritten, without regard to what was there.
    Write,
    /// Read and written.
    ReadWrite,
}

/// The layout in which a backend receives an operand. Only [`Form::Any`] may be conjugated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Any strides.
    Any,
    /// One column, with an increment that is not zero.
    Vector,
    /// One column, with a positive increment.
    Forward,
    /// Column-major, with a leading dimension.
    Matrix,
    /// Column-major with no gaps.
    Dense,
    /// The caller's own scalars, which are dense and stay on the host whatever the device.
    Host,
}

impl Form {
    /// The larger of the rows and the columns of a view that is to have this form.
    #[inline(always)]
    pub(crate) fn order(self, view: &View) -> usize {
        match self {
            Form::Vector | Form::Forward => view.rows(),
            _ => view.rows().max(view.cols()),
        }
    }
}

/// Rows × columns × matrices of one element type, anywhere in memory.
///
/// Vectors and single matrices have extent 1 on the remaining axes. The stride of an axis with
/// extent 0 or 1 means nothing.
#[derive(Clone, Copy, Debug)]
pub struct View {
    /// Element `(0, 0, 0)`, which is not the lowest address when a stride is negative.
    pub origin: *mut u8,
    /// The extent of each axis.
    pub shape: [usize; 3],
    /// The step along each axis, in elements.
    pub strides: [isize; 3],
    /// The type of the elements.
    pub ty: ElementType,
    /// Whether elements are read conjugated. Never set for real types.
    pub conj: bool,
    /// Whether the memory is an accelerator's, out of the host's reach.
    pub on_device: bool,
    /// What the call does with it.
    pub access: Access,
}

// SAFETY: a view is only an address. Whoever goes through it answers for the access.
unsafe impl Send for View {}
// SAFETY: as for `Send`.
unsafe impl Sync for View {}

impl View {
    /// Column-major memory with no gaps, to be read and written.
    #[inline]
    pub fn dense(origin: *mut u8, ty: ElementType, shape: [usize; 3], on_device: bool) -> View {
        let matrix = shape[0].wrapping_mul(shape[1]);
        View {
            origin,
            shape,
            strides: [1, shape[0] as isize, matrix as isize],
            ty,
            conj: false,
            on_device,
            access: Access::ReadWrite,
        }
    }

    /// The number of rows, or a vector's length.
    #[inline]
    pub fn rows(&self) -> usize {
        self.shape[0]
    }

    /// The number of columns.
    #[inline]
    pub fn cols(&self) -> usize {
        self.shape[1]
    }

    /// The number of matrices.
    #[inline]
    pub fn count(&self) -> usize {
        self.shape[2]
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        // The product of two axes can overflow only if the third is zero.
        self.shape.into_iter().fold(1, usize::wrapping_mul)
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rows() == 0 || self.cols() == 0 || self.count() == 0
    }

    /// The rows and columns that a matrix has after `op`.
    #[inline]
    pub fn shape_after(&self, op: Op) -> (usize, usize) {
        match op {
            Op::None => (self.rows(), self.cols()),
            _ => (self.cols(), self.rows()),
        }
    }

    /// A vector's increment, as BLAS takes it.
    #[inline]
    pub fn inc(&self) -> isize {
        if self.rows() > 1 { self.strides[0] } else { 1 }
    }

    /// The leading dimension of a column-major matrix, as BLAS takes it.
    #[inline]
    pub fn ld(&self) -> usize {
        match self.cols() {
            0 | 1 => self.rows().max(1),
            _ => self.strides[1] as usize,
        }
    }

    /// The leading dimension of a column-major matrix once it is transposed in place.
    #[inline]
    pub fn transposed_ld(&self) -> usize {
        if self.rows() == self.cols() { self.ld() } else { self.cols() }
    }

    /// Where a column-major matrix lies once it is transposed in place.
    #[inline]
    pub fn transposed_in_place(self) -> View {
        let strides = [1, self.transposed_ld() as isize, self.strides[2]];
        View { strides, ..self.transposed() }
    }

    /// Whether each matrix is column-major with a leading dimension.
    #[inline]
    pub fn is_col_major(&self) -> bool {
        self.inc() == 1 && (self.cols() <= 1 || self.strides[1] >= self.rows() as isize)
    }

    /// Whether the view is best taken as the transpose of a column-major one.
    #[inline]
    pub fn prefers_transpose(&self) -> bool {
        !self.is_col_major() && self.transposed().is_col_major()
    }

    /// Whether the elements follow one another in memory, down the columns.
    #[inline]
    pub fn is_dense(&self) -> bool {
        let dense = View::dense(self.origin, self.ty, self.shape, false);
        (0..3).all(|axis| self.shape[axis] <= 1 || self.strides[axis] == dense.strides[axis])
    }

    /// Whether a backend whose integers reach `limit` can take the view as this form.
    #[inline]
    pub fn has_form(&self, form: Form, limit: usize) -> bool {
        self.max_blas_int(form).is_some_and(|max_int| max_int <= limit)
    }

    /// The largest number that a backend's integers have to hold for the view's strides, if it has
    /// this form.
    #[inline(always)]
    pub fn max_blas_int(&self, form: Form) -> Option<usize> {
        // Libraries multiply length by increment in their own integers.
        let span = self.rows().saturating_mul(self.inc().unsigned_abs());
        let (fits, max_int) = match form {
            Form::Any | Form::Host => return Some(0),
            Form::Vector => (self.inc() != 0, span),
            Form::Forward => (self.inc() > 0, span),
            Form::Matrix => (self.is_col_major(), self.ld()),
            Form::Dense => (self.is_dense(), 0),
        };
        // Libraries take batches whose matrices follow one another, or are all the same one.
        let follow = || self.strides[2] == 0 || self.strides[2] >= self.extent();
        (fits && !self.conj && (self.count() <= 1 || follow())).then_some(max_int)
    }

    /// The room that libraries allow one vector or column-major matrix.
    #[inline]
    fn extent(&self) -> isize {
        (self.ld() as isize).saturating_mul(self.cols() as isize).saturating_mul(self.inc().abs())
    }

    /// The step from one matrix or vector of a batch to the next, as libraries take it.
    #[inline]
    pub fn batch_stride(&self) -> isize {
        if self.count() > 1 { self.strides[2] } else { self.extent() }
    }

    /// The address of an element.
    #[inline]
    pub fn address(&self, index: [usize; 3]) -> *mut u8 {
        let steps = |axis: usize| (index[axis] as isize).wrapping_mul(self.strides[axis]);
        let elements = steps(0).wrapping_add(steps(1)).wrapping_add(steps(2));
        self.origin.wrapping_offset(elements.wrapping_mul(self.ty.size() as isize))
    }

    /// `len` positions of one axis, from `start`.
    #[inline]
    pub fn narrowed(mut self, axis: usize, start: usize, len: usize) -> View {
        let mut index = [0; 3];
        index[axis] = start;
        self.origin = self.address(index);
        self.shape[axis] = len;
        self
    }

    /// The view with two axes exchanged.
    #[inline]
    pub fn swapped(mut self, first: usize, second: usize) -> View {
        self.shape.swap(first, second);
        self.strides.swap(first, second);
        self
    }

    /// The transpose of each matrix.
    #[inline]
    pub fn transposed(self) -> View {
        self.swapped(0, 1)
    }

    /// The complex conjugate.
    #[inline]
    pub fn conjugated(mut self) -> View {
        self.conj ^= self.ty.is_complex();
        self
    }

    /// The view with one axis running backwards.
    #[inline]
    pub fn reversed(self, axis: usize) -> View {
        let len = self.shape[axis];
        let mut view = self.narrowed(axis, len.saturating_sub(1), len);
        view.strides[axis] = self.strides[axis].wrapping_neg();
        view
    }

    /// The diagonal of each matrix, as a column.
    #[inline]
    pub fn diagonal(mut self) -> View {
        self.shape = [self.rows().min(self.cols()), 1, self.count()];
        self.strides[0] = self.strides[0].wrapping_add(self.strides[1]);
        self
    }

    /// The view repeated along its axes of extent 1 until it has this shape.
    #[inline]
    pub fn broadcast(mut self, shape: [usize; 3]) -> View {
        for axis in (0..3).filter(|&axis| self.shape[axis] != shape[axis]) {
            self.strides[axis] = 0;
        }
        self.shape = shape;
        self
    }

    /// The view with each axis that repeats one element cut to extent 1.
    pub fn without_repeats(mut self) -> View {
        for axis in 0..3 {
            if self.strides[axis] == 0 {
                self.shape[axis] = self.shape[axis].min(1);
            }
        }
        self
    }

    /// The view with a batch that repeats one matrix cut to that matrix.
    pub fn without_repeated_matrices(self) -> View {
        self.narrowed(2, 0, self.without_repeats().count())
    }

    /// Whether going down a column takes longer steps through memory than going along a row.
    #[inline]
    pub fn is_crossed(&self) -> bool {
        self.cols() > 1 && self.inc().unsigned_abs() > self.strides[1].unsigned_abs().max(1)
    }

    /// Reorders views of one shape alike, so that the first runs through memory in order and in
    /// as few axes as possible. Elements that correspond keep doing so.
    pub fn simplify<const N: usize>(mut views: [View; N]) -> [View; N] {
        for axis in 0..3 {
            if views[0].strides[axis] < 0 {
                views = views.map(|view| view.reversed(axis));
            }
        }
        let rank = |view: &View, axis: usize| (view.shape[axis] <= 1, view.strides[axis]);
        let sort = |views: &mut [View; N]| {
            for (low, high) in [(0, 1), (1, 2), (0, 1)] {
                if rank(&views[0], low) > rank(&views[0], high) {
                    *views = views.map(|view| view.swapped(low, high));
                }
            }
        };
        sort(&mut views);
        for (low, high) in [(1, 2), (0, 1)] {
            let continues = |view: &View| {
                view.strides[low].wrapping_mul(view.shape[low] as isize) == view.strides[high]
            };
            if views.iter().all(continues) {
                for view in &mut views {
                    view.shape[low] *= view.shape[high];
                    view.shape[high] = 1;
                }
            }
        }
        sort(&mut views);
        views
    }
}

/// A [`View`] whose elements are known to be `T`.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Operand<T>(View, PhantomData<T>);

impl<T: Element> Operand<T> {
    /// Attaches the type to a view of such elements.
    #[inline]
    pub fn new(view: View) -> Self {
        debug_assert_eq!(view.ty, T::TYPE);
        // Restating the type makes it a constant to the optimizer.
        let (ty, conj) = (T::TYPE, view.conj && T::TYPE.is_complex());
        Operand(View { ty, conj, ..view }, PhantomData)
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
        Self::new(View::dense(first.cast(), T::TYPE, [len, 1, 1], false))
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
    #[inline(always)]
    pub fn map(self, change: impl FnOnce(View) -> View) -> Self {
        Self::new(change(Self::new(self.0).0))
    }

    /// The transpose.
    #[inline]
    pub fn t(self) -> Self {
        self.map(View::transposed)
    }

    /// The complex conjugate.
    #[inline]
    pub fn conjugate(self) -> Self {
        self.map(View::conjugated)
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
    pub fn real_part(self) -> Operand<T::Part> {
        Operand::new(View { ty: T::Part::TYPE, ..*self.element(0) })
    }

    /// The real and the imaginary parts of complex elements.
    pub fn parts(self) -> [Operand<T::Part>; 2] {
        let real = View {
            ty: T::Part::TYPE,
            strides: self.strides.map(|stride| stride.wrapping_mul(2)),
            ..*self
        };
        [0, 1].map(|part| {
            Operand::new(View {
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

impl<T> Deref for Operand<T> {
    type Target = View;

    #[inline]
    fn deref(&self) -> &View {
        &self.0
    }
}

impl<T> DerefMut for Operand<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut View {
        &mut self.0
    }
}
