//! Memory as a pointer, a shape and strides, with no type and no lifetime.

use crate::{ElementType, Op};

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

/// Rows × columns × matrices of one element type, anywhere in memory.
///
/// Vectors and single matrices have extent 1 on the remaining axes. The stride of an axis with
/// extent 0 or 1 means nothing. Its methods only work out addresses, and check nothing.
#[derive(Clone, Copy, Debug)]
pub struct RawView {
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
unsafe impl Send for RawView {}
// SAFETY: as for `Send`.
unsafe impl Sync for RawView {}

impl RawView {
    /// Column-major memory with no gaps, to be read and written.
    #[inline]
    pub fn dense(origin: *mut u8, ty: ElementType, shape: [usize; 3], on_device: bool) -> RawView {
        let matrix = shape[0].wrapping_mul(shape[1]);
        RawView {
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

    /// The smaller of the rows and the columns.
    #[inline]
    pub fn min_dim(&self) -> usize {
        self.rows().min(self.cols())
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

    /// Whether the elements follow one another in memory, down the columns.
    #[inline]
    pub fn is_dense(&self) -> bool {
        let dense = RawView::dense(self.origin, self.ty, self.shape, false);
        (0..3).all(|axis| self.shape[axis] <= 1 || self.strides[axis] == dense.strides[axis])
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
    pub fn narrowed(mut self, axis: usize, start: usize, len: usize) -> RawView {
        let mut index = [0; 3];
        index[axis] = start;
        self.origin = self.address(index);
        self.shape[axis] = len;
        self
    }

    /// The view with two axes exchanged.
    #[inline]
    pub fn swapped(mut self, first: usize, second: usize) -> RawView {
        self.shape.swap(first, second);
        self.strides.swap(first, second);
        self
    }

    /// The transpose of each matrix.
    #[inline]
    pub fn transposed(self) -> RawView {
        self.swapped(0, 1)
    }

    /// The complex conjugate.
    #[inline]
    pub fn conjugated(mut self) -> RawView {
        self.conj ^= self.ty.is_complex();
        self
    }

    /// The view with one axis running backwards.
    #[inline]
    pub fn reversed(self, axis: usize) -> RawView {
        let len = self.shape[axis];
        let mut view = self.narrowed(axis, len.saturating_sub(1), len);
        view.strides[axis] = self.strides[axis].wrapping_neg();
        view
    }

    /// The diagonal of each matrix, as a column.
    #[inline]
    pub fn diagonal(mut self) -> RawView {
        self.shape = [self.min_dim(), 1, self.count()];
        self.strides[0] = self.strides[0].wrapping_add(self.strides[1]);
        self
    }

    /// One matrix cut into a batch of `count` blocks of rows, all of one height.
    #[inline]
    pub fn row_blocks(mut self, count: usize) -> RawView {
        self.shape = [self.rows() / count, self.cols(), count];
        self.strides[2] = self.strides[0].wrapping_mul(self.rows() as isize);
        self
    }

    /// The view repeated along its axes of extent 1 until it has this shape.
    #[inline]
    pub fn broadcast(mut self, shape: [usize; 3]) -> RawView {
        for axis in (0..3).filter(|&axis| self.shape[axis] != shape[axis]) {
            self.strides[axis] = 0;
        }
        self.shape = shape;
        self
    }

    /// The view with each axis that repeats one element cut to extent 1.
    pub fn without_repeats(mut self) -> RawView {
        for axis in 0..3 {
            if self.strides[axis] == 0 {
                self.shape[axis] = self.shape[axis].min(1);
            }
        }
        self
    }

    /// The view with a batch that repeats one matrix cut to that matrix.
    pub fn without_repeated_matrices(self) -> RawView {
        self.narrowed(2, 0, self.without_repeats().count())
    }

    /// Whether going down a column takes longer steps through memory than going along a row.
    #[inline]
    pub fn is_crossed(&self) -> bool {
        self.cols() > 1 && self.inc().unsigned_abs() > self.strides[1].unsigned_abs().max(1)
    }

    /// Reorders views of one shape alike, so that the first runs through memory in order and in
    /// as few axes as possible. Elements that correspond keep doing so.
    #[inline]
    pub fn simplify<const N: usize>(mut views: [RawView; N]) -> [RawView; N] {
        RawView::simplify_all(&mut views);
        views
    }

    /// [`simplify`](Self::simplify) for any number of views, in place.
    pub fn simplify_all(views: &mut [RawView]) {
        for axis in 0..3 {
            if views[0].strides[axis] < 0 {
                views.iter_mut().for_each(|view| *view = view.reversed(axis));
            }
        }
        let rank = |view: &RawView, axis: usize| (view.shape[axis] <= 1, view.strides[axis]);
        let sort = |views: &mut [RawView]| {
            for (low, high) in [(0, 1), (1, 2), (0, 1)] {
                if rank(&views[0], low) > rank(&views[0], high) {
                    views.iter_mut().for_each(|view| *view = view.swapped(low, high));
                }
            }
        };
        sort(views);
        for (low, high) in [(1, 2), (0, 1)] {
            let continues = |view: &RawView| {
                view.strides[low].wrapping_mul(view.shape[low] as isize) == view.strides[high]
            };
            if views.iter().all(continues) {
                for view in &mut *views {
                    view.shape[low] *= view.shape[high];
                    view.shape[high] = 1;
                }
            }
        }
        sort(views);
    }

    /// The same elements, numbered down the columns, in another shape of as many. There is none if
    /// an axis would need uneven steps.
    pub fn renumbered(self, shape: [usize; 3]) -> Option<RawView> {
        if self.is_empty() {
            return Some(RawView { shape, strides: [0; 3], ..self });
        }
        let mut old =
            (0..3).map(|axis| (self.shape[axis], self.strides[axis])).filter(|old| old.0 > 1);
        // An evenly spaced run of elements, from which the new axes are cut one after another.
        let (mut left, mut step, mut strides) = (1_usize, 1_isize, [0; 3]);
        for (&extent, stride) in shape.iter().zip(&mut strides) {
            while !left.is_multiple_of(extent) {
                let (more, their_step) = old.next()?;
                if left == 1 {
                    step = their_step;
                } else if step.checked_mul(left as isize) != Some(their_step) {
                    return None;
                }
                left *= more;
            }
            (*stride, step, left) = (step, step.wrapping_mul(extent as isize), left / extent);
        }
        Some(RawView { shape, strides, ..self })
    }
}
