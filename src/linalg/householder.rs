//! A QR factorization by reflections, whose `R` shows the rank, however many rows there are.
//!
//! A library's error grows with the length of the sums that it takes down the columns. On a million
//! rows it can hide a column that depends on the others, and in single precision spoil the fit.

use super::{Norm, cast, copy_of, has_long_sums, svd, times, triangle_of};
use crate::blas::Transform;
use crate::{Diag, Element, MatRef, Matrix, Queue, Result, Scalar, Side, Uplo, Vector};
use crate::{c64, elementwise, lapack};
use mathmux_api::Part;
use mathmux_api::factors::widen;
use num_traits::Float;

/// What [`geqrf`](lapack::geqrf) leaves. Long sums of single precision are taken in double.
#[derive(Debug)]
struct Reflectors<T: Element> {
    factors: Matrix<T>,
    tau: Vector<T>,
}

impl<T: Scalar> Reflectors<T> {
    fn new(mut factors: Matrix<T>) -> Result<Self> {
        let q = factors.queue().clone();
        if has_long_sums::<T>(factors.rows(), factors.cols()) {
            let double = cast::<T, T::Double>(&q, (&factors).into())?;
            drop(factors);
            return Reflectors::new(double)?.cast();
        }
        let mut tau = Vector::zeros(&q, factors.rows().min(factors.cols()))?;
        lapack::geqrf(&q, &mut factors, &mut tau).map(|()| Reflectors { factors, tau })
    }

    fn cast<U: Scalar>(&self) -> Result<Reflectors<U>> {
        let (q, mut tau) = (self.tau.queue(), Vector::zeros(self.tau.queue(), self.tau.len())?);
        elementwise::cast(q, &self.tau, &mut tau)?;
        Ok(Reflectors { factors: cast(q, (&self.factors).into())?, tau })
    }

    fn has_long_sums(&self) -> bool {
        has_long_sums::<T>(self.factors.rows(), self.factors.cols())
    }

    fn q(&self) -> Result<Matrix<T>> {
        let q = self.tau.queue();
        if self.has_long_sums() {
            return cast(q, (&self.cast::<T::Double>()?.q()?).into());
        }
        let mut columns = copy_of(q, "a", self.factors.block(.., ..self.tau.len())?)?;
        lapack::ungqr(q, &mut columns, &self.tau).map(|()| columns)
    }

    fn project(&self, mut b: Matrix<T>) -> Result<Matrix<T>> {
        let q = self.tau.queue();
        if self.has_long_sums() {
            let projected = self.cast::<T::Double>()?.project(cast(q, (&b).into())?)?;
            return cast(q, (&projected).into());
        }
        lapack::unmqr(q, Side::Left, Transform::Adjoint, &self.factors, &self.tau, &mut b)?;
        match self.tau.len() {
            all if all == b.rows() => Ok(b),
            some => copy_of(q, "b", b.block(..some, ..)?),
        }
    }
}

/// `A = Q·R`, for an `m × n` matrix. With `k = min(m, n)`, `Q` is `m × k` and `R` is `k × n`.
#[derive(Debug)]
pub struct Householder<T: Element> {
    /// `R`, and `Q` or its last factor.
    last: Reflectors<T>,
    /// The first factor of `Q`, if `A` was factored twice.
    first: Option<Reflectors<T>>,
}

impl<T: Scalar> Householder<T> {
    pub fn new(a: Matrix<T>) -> Result<Self> {
        Ok(Householder { last: Reflectors::new(a)?, first: None })
    }

    /// [`new`](Self::new), with a second pass if the library's error might hide a dependence.
    /// `again` gives another copy of `a`.
    pub fn revealing_rank(a: Matrix<T>, again: impl FnOnce() -> Result<Matrix<T>>) -> Result<Self> {
        /// The sums down fewer rows than this lose no more than other steps do.
        const SHORT: usize = 32;
        let (q, m, n) = (a.queue().clone(), a.rows(), a.cols());
        let once = Householder::new(a)?;
        if m <= SHORT.max(2 * n) || once.last.has_long_sums() {
            return Ok(once);
        }
        // A sum of like terms, taken in order, can be off by this much.
        let error = m as f64 * T::Real::epsilon().into() / 8.0;
        if lapack::trcon(&q, Norm::One, Uplo::Upper, Diag::NonUnit, once.stored_r())?.into() > error
        {
            return Ok(once);
        }
        // The error in each column is in proportion to that column. In A·V, whose sums are short, the
        // doubtful directions are small columns of their own.
        let vh = svd(&q, &once.r()?)?.vh;
        drop(once);
        let turned = Householder::new(times(&q, &again()?, vh.h())?)?;
        let last = Reflectors::new(times(&q, &turned.r()?, &vh)?)?;
        Ok(Householder { last, first: Some(turned.last) })
    }

    pub fn queue(&self) -> &Queue {
        self.last.tau.queue()
    }

    /// The shape of `A`.
    pub fn shape(&self) -> [usize; 3] {
        self.first.as_ref().unwrap_or(&self.last).factors.input().shape
    }

    /// `R` in the upper triangle, with other numbers below it.
    pub fn stored_r(&self) -> MatRef<'_, T> {
        self.last
            .factors
            .block(..self.last.tau.len(), ..)
            .expect("there is a row for each reflector")
    }

    pub fn r(&self) -> Result<Matrix<T>> {
        triangle_of(self.queue(), Part::Triangle(Uplo::Upper), self.stored_r())
    }

    pub fn q(&self) -> Result<Matrix<T>> {
        match &self.first {
            None => self.last.q(),
            Some(first) => times(self.queue(), &first.q()?, &self.last.q()?),
        }
    }

    /// `Qᴴ·B`
    pub fn project(&self, b: Matrix<T>) -> Result<Matrix<T>> {
        self.first.iter().chain([&self.last]).try_fold(b, |b, factor| factor.project(b))
    }

    /// The determinant of `Q`, for a square matrix.
    pub fn sign(&self) -> Result<c64> {
        let reflecting =
            self.last.tau.to_vec()?.into_iter().filter(|tau| !tau.is_zero()).map(widen);
        Ok(reflecting.map(|tau| -tau / tau.conj()).product())
    }
}
