//! The QR factorization of a tall matrix, by products and triangular solves alone.
//!
//! A pass factors `AᴴA = RᴴR` and replaces `A` by `A·R⁻¹`. The solve leaves a small residual in each
//! row whatever `R` is, so the product of the passes' factors has the singular values of `A`, however
//! many rows there are. Only orthogonality suffers from the condition, and another pass mends that.
//! Until the last pass the diagonal is raised a little, as in Fukaya and others' shifted CholeskyQR,
//! so that dependent columns do not break the factorization.
//!
//! The last pass has so well conditioned an `R` that its inverse is as good as a solve. It is kept as
//! a factor of `Q`, which saves a pass over the matrix whenever `Q` is used. Most data needs no other.

use super::{times, triangle_of};
use crate::memory::{Buffer, read};
use crate::{
    Diag, Element, ErrorKind, MatMut, MatRef, Matrix, Queue, Real, Result, Scalar, Side, Uplo,
};
use crate::{blas, lapack};
use mathmux_api::calls::{BlockProducts, Sum};
use mathmux_api::factors::is_single;
use mathmux_api::{Input, Part, memory};
use num_traits::Float;

/// `A = Q·R`, where `Q = basis·finish`.
#[derive(Debug)]
pub struct CholeskyQr<T: Element> {
    /// Columns that are nearly orthogonal.
    basis: Matrix<T>,
    /// The upper triangular matrix that makes them orthonormal.
    finish: Matrix<T>,
    /// It has zeros below its diagonal.
    pub r: Matrix<T>,
}

/// Whether a queue factors a matrix of this shape faster in this way than by reflections.
pub fn suits<T: Scalar>(q: &Queue, rows: usize, cols: usize) -> bool {
    // The host factors matrices of the order of the columns, which must stay a small part of the work.
    let is_tall = (1..=1024).contains(&cols) && rows >= 2048.max(16 * cols);
    let rounds_products = q.0.allows_tf32 && is_single(T::TYPE);
    is_tall && !q.is_named_vendor() && !rounds_products && q.backend_has::<BlockProducts<T>>(rows)
}

impl<T: Scalar> CholeskyQr<T> {
    /// Factors a matrix that [`suits`], in its own memory. It gives up on one with a column that is
    /// zero, not finite or near an end of the range, and on a few with exactly dependent columns.
    pub fn new(mut a: Matrix<T>) -> Result<Option<Self>> {
        /// Each shifted pass divides the condition number by about `1/√(8·n·ε)`.
        const MOST_PASSES: usize = 6;
        /// Columns this near to orthogonal lose at most two bits of that in one pass.
        const LEAST_EIGENVALUE: f64 = 0.25;
        let (q, n, one) = (&a.queue().clone(), a.cols(), T::one());
        let (host, epsilon) = (q.host(), T::Real::epsilon().into());
        // Below this, underflow costs the sums of squares their digits.
        let floor = T::Real::min_positive_value().into() / (epsilon * epsilon);
        let mut r = Matrix::identity(host, n)?;
        for pass in 0..MOST_PASSES {
            let gram = read(q, adjoint_times(q, a.input(), a.input())?.input())?;
            // A shifted pass leaves no column longer than 1, unless rounding has outweighed the shift.
            let ceiling = if pass == 0 { floor.recip() } else { 2.0 };
            if !(0..n).all(|j| (floor..=ceiling).contains(&gram[j + j * n].real().into())) {
                return Ok(None);
            }
            let is_last = shifted_factor(host, &gram, n, -LEAST_EIGENVALUE)?.is_some();
            let shift = if is_last { 0.0 } else { 8.0 * n.max(8) as f64 * epsilon };
            let Some(mut factor) = shifted_factor(host, &gram, n, shift)? else { return Ok(None) };
            let (mut factor, upper, diag) =
                (MatMut::col_major(&mut factor, n, n)?, Uplo::Upper, Diag::NonUnit);
            blas::trmm(host, Side::Left, upper, diag, one, &factor, &mut r)?;
            if is_last {
                lapack::trtri(host, upper, diag, &mut factor)?;
                let finish = triangle_of(q, Part::Triangle(upper), (&factor).into())?;
                return r.move_to(q).map(|()| Some(CholeskyQr { basis: a, finish, r }));
            }
            blas::trsm(q, Side::Right, upper, diag, one, &factor, &mut a)?;
        }
        Ok(None)
    }

    /// The shape of `A`.
    pub fn shape(&self) -> [usize; 3] {
        self.basis.input().shape
    }

    pub fn q(&self) -> Result<Matrix<T>> {
        times(self.r.queue(), &self.basis, &self.finish)
    }

    /// `Q·B`
    pub fn expand(&self, b: MatRef<'_, T>) -> Result<Matrix<T>> {
        let q = self.r.queue();
        times(q, &self.basis, &times(q, &self.finish, b)?)
    }

    /// `B·Qᴴ`
    pub fn expand_rows(&self, b: MatRef<'_, T>) -> Result<Matrix<T>> {
        let q = self.r.queue();
        times(q, &times(q, b, self.finish.h())?, self.basis.h())
    }

    /// `Qᴴ·B`
    pub fn project(&self, b: &Matrix<T>) -> Result<Matrix<T>> {
        let q = self.r.queue();
        let along_basis = adjoint_times(q, self.basis.input(), b.input())?;
        times(q, self.finish.h(), MatRef::new(along_basis.input()))
    }
}

/// The upper Cholesky factor of `gram` with its diagonal times `1 + shift`, if that has one.
fn shifted_factor<T: Scalar>(
    host: &Queue,
    gram: &[T],
    n: usize,
    shift: f64,
) -> Result<Option<Vec<T>>> {
    let mut factor = memory::collect(gram.iter().copied())?;
    for diagonal in factor.iter_mut().step_by(n + 1) {
        *diagonal = T::from_real(Real::nearest(diagonal.real().into() * (1.0 + shift)));
    }
    match lapack::potrf(host, Uplo::Upper, MatMut::col_major(&mut factor, n, n)?) {
        Ok(()) => Ok(Some(factor)),
        Err(error) if matches!(error.kind(), ErrorKind::NotPositiveDefinite { .. }) => Ok(None),
        Err(error) => Err(error),
    }
}

/// `Aᴴ·B` for tall matrices. Short blocks of rows are multiplied side by side, and their products are
/// summed in double precision.
fn adjoint_times<T: Scalar>(q: &Queue, a: Input<T>, b: Input<T>) -> Result<Buffer<T>> {
    /// The elements of the products that are held at once.
    const ROOM: usize = 1 << 22;
    let ([m, n, _], k) = (a.shape, b.cols());
    // The products then take at most an eighth of the memory of `b`.
    let height = 256.max(8 * n);
    // Some libraries take no more than 2¹⁶ matrices in a batch.
    let at_once = (ROOM / (n * k).max(1)).clamp(16, 1 << 14).min(m.div_ceil(height));
    let (whole, stride) = (m - m % height, at_once * height);
    let mut pieces: Vec<_> =
        (0..whole).step_by(stride).map(|first| first..whole.min(first + stride)).collect();
    pieces.extend((whole < m).then_some(whole..m));

    let (mut products, mut sums) =
        (Buffer::new(q, [n, k, at_once])?, Buffer::new(q, [n, k, pieces.len()])?);
    for (index, rows) in pieces.into_iter().enumerate() {
        let [a, b] = [a, b].map(|matrix| matrix.subrows(rows.start, rows.len()));
        let mut c = products.output().narrowed(2, 0, rows.len().div_ceil(height));
        q.run(BlockProducts { a, b, c: c.reborrow() })?;
        q.run(Sum { x: c.as_input(), result: sums.output().narrowed(2, index, 1) })?;
    }
    let mut total = Buffer::new(q, [n, k, 1])?;
    q.run(Sum { x: sums.input(), result: total.output() }).map(|()| total)
}
