//! A QR factorization whose `R` shows the rank, by the method that suits the matrix.

use super::cholesky_qr::{self, CholeskyQr, adjoint_times};
use super::householder::Householder;
use super::times;
use crate::{Element, MatRef, Matrix, Queue, Result, Scalar, c64};

/// `A = Q·R`, for an `m × n` matrix. With `k = min(m, n)`, `Q` is `m × k` and `R` is `k × n`.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "both are small beside the matrices that they own")]
pub enum ThinQr<T: Element> {
    Reflected(Householder<T>),
    Explicit(CholeskyQr<T>),
}

impl<T: Scalar> ThinQr<T> {
    /// Factors `a` in its own memory. `again` gives another copy of it, if that is spoiled.
    pub fn new(mut a: Matrix<T>, again: impl Fn() -> Result<Matrix<T>>) -> Result<Self> {
        if cholesky_qr::suits::<T>(a.queue(), a.rows(), a.cols()) {
            match CholeskyQr::new(a)? {
                Some(qr) => return Ok(ThinQr::Explicit(qr)),
                None => a = again()?,
            }
        }
        Householder::revealing_rank(a, again).map(ThinQr::Reflected)
    }

    /// Factors by reflections, with no care for the rank.
    pub fn by_reflections(a: Matrix<T>) -> Result<Self> {
        Householder::new(a).map(ThinQr::Reflected)
    }

    pub fn queue(&self) -> &Queue {
        match self {
            ThinQr::Reflected(qr) => qr.queue(),
            ThinQr::Explicit(qr) => qr.q.queue(),
        }
    }

    /// The shape of `A`.
    pub fn shape(&self) -> [usize; 3] {
        match self {
            ThinQr::Reflected(qr) => qr.shape(),
            ThinQr::Explicit(qr) => qr.q.input().shape,
        }
    }

    /// `R` in the upper triangle, with any numbers below it.
    pub fn stored_r(&self) -> MatRef<'_, T> {
        match self {
            ThinQr::Reflected(qr) => qr.stored_r(),
            ThinQr::Explicit(qr) => (&qr.r).into(),
        }
    }

    pub fn r(&self) -> Result<Matrix<T>> {
        match self {
            ThinQr::Reflected(qr) => qr.r(),
            ThinQr::Explicit(qr) => qr.r.try_clone(),
        }
    }

    pub fn q(&self) -> Result<Matrix<T>> {
        match self {
            ThinQr::Reflected(qr) => qr.q(),
            ThinQr::Explicit(qr) => qr.q.try_clone(),
        }
    }

    /// `Q·B`
    pub fn expand(&self, b: MatRef<'_, T>) -> Result<Matrix<T>> {
        self.with_q(|q| times(self.queue(), q, b))
    }

    /// `B·Qᴴ`
    pub fn expand_rows(&self, b: MatRef<'_, T>) -> Result<Matrix<T>> {
        self.with_q(|q| times(self.queue(), b, q.h()))
    }

    /// Lends `Q`, which is formed only if it has to be.
    fn with_q<R>(&self, body: impl FnOnce(&Matrix<T>) -> Result<R>) -> Result<R> {
        match self {
            ThinQr::Reflected(qr) => body(&qr.q()?),
            ThinQr::Explicit(qr) => body(&qr.q),
        }
    }

    /// `Qᴴ·B`
    pub fn project(&self, b: Matrix<T>) -> Result<Matrix<T>> {
        match self {
            ThinQr::Reflected(qr) => qr.project(b),
            ThinQr::Explicit(qr) => {
                let q = self.queue();
                Ok(Matrix::from_buffer(q, adjoint_times(q, qr.q.input(), b.input())?))
            }
        }
    }

    /// The determinant of `Q`, for a square matrix.
    pub fn sign(&self) -> Result<c64> {
        match self {
            ThinQr::Reflected(qr) => qr.sign(),
            ThinQr::Explicit(_) => unreachable!("only tall matrices are factored in that way"),
        }
    }
}
