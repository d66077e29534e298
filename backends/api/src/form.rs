//! The layouts that libraries take, and their rules for strides.

use crate::RawView;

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
    #[inline]
    pub(crate) fn max_dim(self, view: &RawView) -> usize {
        match self {
            Form::Vector | Form::Forward => view.rows(),
            _ => view.rows().max(view.cols()),
        }
    }
}

impl RawView {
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
    pub fn transposed_in_place(self) -> RawView {
        let strides = [1, self.transposed_ld() as isize, self.strides[2]];
        RawView { strides, ..self.transposed() }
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

    /// Whether a backend whose integers reach `limit` can take the view as this form.
    #[inline]
    pub fn has_form(&self, form: Form, limit: usize) -> bool {
        self.max_blas_int(form).is_some_and(|max_int| max_int <= limit)
    }

    /// The largest number that a backend's integers have to hold for the view's strides, if it has
    /// this form.
    #[inline]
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
}
