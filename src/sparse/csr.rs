//! The sparse matrix, and the copies of it that transposed and triangular calls run on.

use super::host::HostCsr;
use super::stored::{Triangle, cached, prepare};
use crate::dispatch::Prepared;
use crate::elementwise::{self as ew, InPlace};
use crate::{
    Diag, Element, ElementType, Matrix, Queue, Result, Scalar, Uplo, VecMut, VecRef, Vector,
};
use mathmux_api::sparse::{Pattern, SparseOperator};
use mathmux_api::{ensure, memory};
use std::fmt::{self, Debug};
use std::sync::{Arc, OnceLock};

/// A sparse matrix in compressed rows, on a queue.
///
/// Its pattern is checked once and then frozen: each row's columns are sorted, distinct and in range. Its values can be
/// written. Indices take 32 bits, or 64 from 2³¹ − 1 rows, columns or entries on.
///
/// No library repeats a transposed product bit for bit. So the first use of [`t`](Self::t) or [`h`](Self::h) stores a
/// transposed copy with the matrix, and that of a triangular solve stores the triangle.
pub struct Csr<T> {
    pattern: Arc<Pattern>,
    values: Vector<T>,
    plan: OnceLock<Prepared>,
    transpose: OnceLock<Box<Transpose>>,
    /// By whether the matrix is transposed, and whether it is conjugated.
    copies: Box<[[Copies<T>; 2]; 2]>,
}

/// What of the transpose does not depend on the values.
struct Transpose {
    pattern: Arc<Pattern>,
    /// For each of its entries, the matrix's.
    sources: Vector<i64>,
    plan: OnceLock<Prepared>,
}

/// What has to go when the values change.
#[derive(Default)]
struct Copies<T> {
    values: OnceLock<Box<Vector<T>>>,
    /// By which triangle it is, and whether its diagonal is ones.
    triangles: [[OnceLock<Box<Triangle<T>>>; 2]; 2],
}

/// A [`Csr`], or its transpose or adjoint.
#[derive(Clone, Copy, Debug)]
pub struct CsrRef<'a, T: Element> {
    matrix: &'a Csr<T>,
    is_transposed: bool,
    is_conjugated: bool,
}

impl<'a, T: Scalar> From<&'a Csr<T>> for CsrRef<'a, T> {
    fn from(matrix: &'a Csr<T>) -> Self {
        CsrRef { matrix, is_transposed: false, is_conjugated: false }
    }
}

impl<T: Scalar> Csr<T> {
    /// There is a value for each entry.
    pub(super) fn new(pattern: Arc<Pattern>, values: Vector<T>) -> Self {
        Csr {
            pattern,
            values,
            plan: OnceLock::new(),
            transpose: OnceLock::new(),
            copies: Box::default(),
        }
    }

    pub(super) fn upload(q: &Queue, a: &HostCsr<T>) -> Result<Self> {
        Ok(Csr::new(a.pattern.clone(), Vector::from_view(q, &a.values)?))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.pattern.rows()
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.pattern.cols()
    }

    /// The number of entries, of which some may be zero.
    pub fn nnz(&self) -> usize {
        self.pattern.nnz()
    }

    /// The queue that it belongs to.
    pub fn queue(&self) -> &Queue {
        self.values.queue()
    }

    /// [`I32`](ElementType::I32) or [`I64`](ElementType::I64).
    pub fn index_type(&self) -> ElementType {
        if self.pattern.is_wide() { ElementType::I64 } else { ElementType::I32 }
    }

    /// The same matrix with 64-bit indices, as the largest ones have them. What is made from it has those too.
    pub fn with_wide_indices(self) -> Result<Self> {
        let [offsets, columns] = self.pattern.to_vecs()?;
        Ok(Csr::new(Arc::new(Pattern::new(self.cols(), &offsets, &columns, true)?), self.values))
    }

    /// The row and the column of each entry, in the order of [`values`](Self::values): row by row, with rising columns.
    pub fn indices(&self) -> impl Iterator<Item = (usize, usize)> {
        self.pattern.places()
    }

    /// The value of each entry.
    pub fn values(&self) -> VecRef<'_, T> {
        (&self.values).into()
    }

    /// The values, to be written. Every later call sees what is written through this view.
    ///
    /// ```
    /// use mathmux::{Queue, blas, sparse};
    ///
    /// let (q, mut y) = (Queue::new()?, [0.0]);
    /// let mut a = sparse::Csr::from_triplets(&q, 1, 2, [(0, 1, 3.0)])?;
    /// blas::scal(&q, 2.0, a.values_mut())?;
    /// sparse::spmv(&q, 1.0, &a, &[5.0, 7.0], 0.0, &mut y)?;
    /// assert_eq!(y, [42.0]);
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    pub fn values_mut(&mut self) -> VecMut<'_, T> {
        *self.copies = Default::default();
        (&mut self.values).into()
    }

    /// A matrix that shares this one's pattern, and takes over other values.
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) unless there is one for each entry.
    pub fn with_values<U: Scalar>(&self, values: Vector<U>) -> Result<Csr<U>> {
        let (len, nnz) = (values.len(), self.nnz());
        ensure!(len == nnz, Shape, "with_values: there are {len} values for {nnz} entries");
        Ok(Csr::new(self.pattern.clone(), values))
    }

    /// A copy with values of its own.
    pub fn try_clone(&self) -> Result<Self> {
        CsrRef::from(self).to_csr()
    }

    /// The transpose.
    pub fn t(&self) -> CsrRef<'_, T> {
        CsrRef::from(self).t()
    }

    /// The conjugate transpose.
    pub fn h(&self) -> CsrRef<'_, T> {
        CsrRef::from(self).h()
    }

    /// The main diagonal, with zeros where it has no entry.
    pub fn diagonal(&self) -> Result<Vector<T>> {
        let (q, len) = (self.queue(), self.rows().min(self.cols()));
        q.entry_point("diagonal", || {
            let (mut places, mut entries) =
                (memory::with_capacity(len)?, memory::with_capacity(len)?);
            for (i, entry) in (0..len).filter_map(|i| Some((i, self.pattern.find(i, i)?))) {
                places.push(i as i64);
                entries.push(entry as i64);
            }
            let (mut found, mut diagonal) =
                (Vector::zeros(q, places.len())?, Vector::zeros(q, len)?);
            ew::take(q, &self.values, &entries, &mut found)?.check()?;
            ew::put(q, &places, &found, &mut diagonal)?.check().map(|()| diagonal)
        })
    }

    /// Each entry's row, column and value, in the order of [`values`](Self::values).
    pub fn to_triplets(&self) -> Result<Vec<(usize, usize, T)>> {
        let mut triplets = memory::with_capacity(self.nnz())?;
        triplets.extend(CsrRef::from(self).download()?.triplets());
        Ok(triplets)
    }

    /// The matrix with its zeros.
    pub fn to_dense(&self) -> Result<Matrix<T>> {
        let q = self.queue();
        q.entry_point("to_dense", || {
            let (mut dense, mut places) =
                (Matrix::zeros(q, self.rows(), self.cols())?, memory::with_capacity(self.nnz())?);
            places.extend(self.indices().map(|(i, j)| (i + j * self.rows()) as i64));
            ew::put(q, &places, &self.values, dense.flat_mut()?)?.check().map(|()| dense)
        })
    }
}

impl<'a, T: Scalar> CsrRef<'a, T> {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        if self.is_transposed { self.matrix.cols() } else { self.matrix.rows() }
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.t().rows()
    }

    /// The number of entries.
    pub fn nnz(&self) -> usize {
        self.matrix.nnz()
    }

    /// The transpose.
    pub fn t(&self) -> Self {
        CsrRef { is_transposed: !self.is_transposed, ..*self }
    }

    /// The conjugate transpose.
    pub fn h(&self) -> Self {
        CsrRef { is_conjugated: self.is_conjugated != T::TYPE.is_complex(), ..self.t() }
    }

    /// The matrix that this shows, with values of its own.
    pub fn to_csr(&self) -> Result<Csr<T>> {
        self.matrix.queue().entry_point("to_csr", || {
            Ok(Csr::new(self.pattern()?.clone(), self.values()?.try_clone()?))
        })
    }

    /// Accepts it as an argument, unless it is another queue's.
    pub(super) fn on(self, q: &Queue, name: &str) -> Result<Self> {
        q.accept(name, self.matrix.values.input()).map(|_| self)
    }

    pub(super) fn check_square(&self, name: &str) -> Result<()> {
        ensure!(
            self.rows() == self.cols(),
            Shape,
            "`{name}` is {}×{}, and has to be square",
            self.rows(),
            self.cols()
        );
        Ok(())
    }

    fn transpose(&self) -> Result<&'a Transpose> {
        let make = || {
            let (pattern, sources) = self.matrix.pattern.transposed()?;
            let sources =
                Vector::from_fn(self.matrix.queue(), sources.len(), |entry| sources[entry] as i64)?;
            Ok(Box::new(Transpose { pattern: Arc::new(pattern), sources, plan: OnceLock::new() }))
        };
        cached(&self.matrix.transpose, make).map(|transpose| &**transpose)
    }

    fn copies(&self) -> &'a Copies<T> {
        &self.matrix.copies[usize::from(self.is_transposed)][usize::from(self.is_conjugated)]
    }

    pub(super) fn pattern(&self) -> Result<&'a Arc<Pattern>> {
        Ok(if self.is_transposed { &self.transpose()?.pattern } else { &self.matrix.pattern })
    }

    /// The values in the order of that pattern.
    pub(super) fn values(&self) -> Result<&'a Vector<T>> {
        let (q, own) = (self.matrix.queue(), &self.matrix.values);
        if !self.is_transposed && !self.is_conjugated {
            return Ok(own);
        }
        let make = || {
            let mut values = own.try_clone()?;
            if self.is_transposed {
                // The indices are known to be in range, so nobody has to wait for their status.
                drop(ew::take(q, own, &self.transpose()?.sources, &mut values)?);
            }
            if self.is_conjugated {
                ew::conj(q, InPlace, &mut values)?;
            }
            Ok(Box::new(values))
        };
        cached(&self.copies().values, make).map(|values| &**values)
    }

    /// The object that multiplies by that pattern, which has entries.
    pub(super) fn plan(&self) -> Result<&'a Prepared> {
        let slot = if self.is_transposed { &self.transpose()?.plan } else { &self.matrix.plan };
        cached(slot, || {
            prepare(self.matrix.queue(), &SparseOperator::<T>::product(self.pattern()?.clone()))
        })
    }

    pub(super) fn download(&self) -> Result<HostCsr<T>> {
        Ok(HostCsr { pattern: self.pattern()?.clone(), values: self.values()?.to_vec()? })
    }

    /// A triangle of the square matrix that this shows.
    pub(super) fn triangle(&self, uplo: Uplo, diag: Diag) -> Result<&'a Triangle<T>> {
        let make = || {
            let a = self.download()?;
            let triangle =
                a.triangle(uplo, |i| if diag == Diag::Unit { T::one() } else { a.get(i, i) })?;
            Triangle::new(self.matrix.queue(), uplo, &triangle).map(Box::new)
        };
        let slot = &self.copies().triangles[usize::from(uplo == Uplo::Upper)]
            [usize::from(diag == Diag::Unit)];
        cached(slot, make).map(|triangle| &**triangle)
    }
}

impl<T: Element> Debug for Csr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (pattern, selector) = (&self.pattern, &self.values.queue().device().selector);
        write!(
            f,
            "Csr({}×{} of {} with {} entries, on {selector})",
            pattern.rows(),
            pattern.cols(),
            T::TYPE,
            pattern.nnz()
        )
    }
}
