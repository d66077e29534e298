//! A QR factorization whose `R` shows the rank, by the method that suits the matrix.

use super::cholesky_qr::{self, CholeskyQr};
use super::householder::Householder;
use super::times;
use crate::{Element, MatRef, Matrix, Queue, Result, Scalar, c64};

/// `A = Q·R`, for an `m × n` matrix. With `k = min(m, n)`, `Q` is `m × k` and `R` is `k × n`.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "both are small beside the matrices that they own")]
pub enum ThinQr<T: Element> {
    Reflections(Householder<T>),
    Products(CholeskyQr<T>),
}

impl<T: Scalar> ThinQr<T> {
    /// Factors `a` in its own memory. `again` gives another copy of it, if that is spoiled.
    pub fn new(mut a: Matrix<T>, again: impl Fn() -> Result<Matrix<T>>) -> Result<Self> {
        if cholesky_qr::suits::<T>(a.queue(), a.rows(), a.cols()) {
            match CholeskyQr::new(a)? {
                Some(qr) => return Ok(ThinQr::Products(qr)),
                None => a = again()?,
            }
        }
        Householder::revealing_rank(a, again).map(ThinQr::Reflections)
    }

    /// Factors by reflections, with no care for the rank.
    pub fn by_reflections(a: Matrix<T>) -> Result<Self> {
        Householder::new(a).map(ThinQr::Reflections)
    }

    pub fn queue(&self) -> &Queue {
        match self {
            ThinQr::Reflections(qr) => qr.queue(),
            ThinQr::Products(qr) => qr.r.queue(),
        }
    }

    /// The shape of `A`.
    pub fn shape(&self) -> [usize; 3] {
        match self {
            ThinQr::Reflections(qr) => qr.shape(),
            ThinQr::Products(qr) => qr.shape(),
        }
    }

    /// `R` in the upper triangle, with any numbers below it.
    pub fn stored_r(&self) -> MatRef<'_, T> {
        match self {
            ThinQr::Reflections(qr) => qr.stored_r(),
            ThinQr::Products(qr) => (&qr.r).into(),
        }
    }

    pub fn r(&self) -> Result<Matrix<T>> {
        match self {
            ThinQr::Reflections(qr) => qr.r(),
            ThinQr::Products(qr) => qr.r.try_clone(),
        }
    }

    pub fn q(&self) -> Result<Matrix<T>> {
        match self {
            ThinQr::Reflections(qr) => qr.q(),
            ThinQr::Products(qr) => qr.q(),
        }
    }

    /// `Q·B`
    pub fn expand(&self, b: MatRef<'_, T>) -> Result<Matrix<T>> {
        match self {
            ThinQr::Reflections(qr) => times(qr.queue(), &qr.q()?, b),
            ThinQr::Products(qr) => qr.expand(b),
        }
    }

    /// `B·Qᴴ`
    pub fn expand_rows(&self, b: MatRef<'_, T>) -> Result<Matrix<T>> {
        match self {
            ThinQr::Reflections(qr) => times(qr.queue(), b, qr.q()?.h()),
            ThinQr::Products(qr) => qr.expand_rows(b),
        }
    }

    /// `Qᴴ·B`
    pub fn project(&self, b: Matrix<T>) -> Result<Matrix<T>> {
        match self {
            ThinQr::Reflections(qr) => qr.project(b),
            ThinQr::Products(qr) => qr.project(&b),
        }
    }

    /// The determinant of `Q`, for a square matrix.
    pub fn sign(&self) -> Result<c64> {
        match self {
            ThinQr::Reflections(qr) => qr.sign(),
            ThinQr::Products(_) => unreachable!("only tall matrices are factored in that way"),
        }
    }
}
