//! Factorizations that stay on their queue, to be used again.

use super::{copy_of, copy_part, triangle_of};
use crate::blas::Transform;
use crate::lapack::{self, Pivots, check_shape, check_system};
use crate::view::Shape;
use crate::{
    Diag, Element, MatMut, MatRef, Matrix, Queue, Real, Result, Scalar, Side, Uplo, Vector, c64,
    copy,
};
use mathmux_api::factors::{narrow, widen};
use mathmux_api::{Part, ensure};

/// A determinant as `sign·exp(log_abs)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LogDet<T: Scalar> {
    /// A number of magnitude 1, or zero for a singular matrix.
    pub sign: T,
    /// The natural logarithm of the magnitude, or −∞ for a singular matrix.
    pub log_abs: T::Real,
}

/// A product as `mantissa·2^exponent`, which does not overflow on the way.
struct Product {
    mantissa: c64,
    exponent: i64,
}

impl Product {
    fn of_diagonal<T: Scalar>(a: &Matrix<T>) -> Result<Product> {
        let mut product = Product { mantissa: 1.0.into(), exponent: 0 };
        for factor in Vector::from_view(a.queue(), a.diagonal())?.to_vec()? {
            let factor = product.take_exponent(widen(factor));
            // A real infinity would give the imaginary part a NaN.
            let next = if T::TYPE.is_complex() {
                product.mantissa * factor
            } else {
                (product.mantissa.re * factor.re).into()
            };
            product.mantissa = product.take_exponent(next);
        }
        Ok(product)
    }

    fn take_exponent(&mut self, value: c64) -> c64 {
        let exponent = value.re.abs().max(value.im.abs()).log2();
        let exponent = if exponent.is_finite() { (exponent as i32).clamp(-1000, 1000) } else { 0 };
        self.exponent += i64::from(exponent);
        value * 2_f64.powi(-exponent)
    }

    fn value(&self) -> c64 {
        // In three steps, so that no factor overflows where the product does not.
        let exponent = self.exponent.clamp(-3000, 3000) as i32;
        let third = 2_f64.powi(exponent / 3);
        self.mantissa * third * third * 2_f64.powi(exponent - exponent / 3 * 2)
    }

    fn log_abs(&self) -> f64 {
        self.mantissa.norm().ln() + self.exponent as f64 * std::f64::consts::LN_2
    }
}

/// A copy of `b` that `solve` has overwritten.
fn solved<'a, T: Scalar>(
    q: &Queue,
    b: impl Into<MatRef<'a, T>>,
    solve: impl FnOnce(&mut Matrix<T>) -> Result<()>,
) -> Result<Matrix<T>> {
    let mut x = copy_of(q, "b", b.into())?;
    solve(&mut x).map(|()| x)
}

/// `A = L·Lᴴ`, for a Hermitian positive definite matrix.
#[derive(Debug)]
pub struct Cholesky<T: Element> {
    lower: Matrix<T>,
}

impl<T: Scalar> Cholesky<T> {
    /// Factors the matrix of which this is the `uplo` triangle.
    ///
    /// # Errors
    /// As for [`potrf`](lapack::potrf).
    pub fn new<'a>(q: &Queue, uplo: Uplo, a: impl Into<MatRef<'a, T>>) -> Result<Self> {
        let a = a.into();
        q.routine("Cholesky::new", || {
            check_system("a", &a.raw.operand, None)?;
            let mut lower =
                triangle_of(q, Uplo::Lower, if uplo == Uplo::Lower { a } else { a.h() })?;
            lapack::potrf(q, Uplo::Lower, &mut lower).map(|()| Cholesky { lower })
        })
    }

    /// `L`, with zeros above its diagonal.
    pub fn l(&self) -> MatRef<'_, T> {
        (&self.lower).into()
    }

    /// The `X` with `A·X = B`.
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) unless `b` has as many rows as `A`.
    pub fn solve<'a>(&self, b: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
        let q = self.lower.queue();
        q.routine("Cholesky::solve", || solved(q, b, |x| self.solve_in_place(x)))
    }

    /// Overwrites `B` with the `X` of `A·X = B`.
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    pub fn solve_in_place<'a>(&self, b: impl Into<MatMut<'a, T>>) -> Result<()> {
        lapack::potrs(self.lower.queue(), Uplo::Lower, &self.lower, b.into())
    }

    /// `A⁻¹`, with both triangles.
    ///
    /// # Errors
    /// Only [those that every routine has](crate#errors).
    pub fn inverse(&self) -> Result<Matrix<T>> {
        let q = self.lower.queue();
        q.routine("Cholesky::inverse", || {
            let mut lower = self.lower.try_clone()?;
            lapack::potri(q, Uplo::Lower, &mut lower)?;
            let mut whole = copy_of(q, "a", lower.h())?;
            copy_part(Part::Hermitian(Uplo::Lower), (&lower).into(), &mut whole).map(|()| whole)
        })
    }

    /// The natural logarithm of the determinant.
    ///
    /// # Errors
    /// Only [those that every routine has](crate#errors).
    pub fn log_det(&self) -> Result<T::Real> {
        Ok(Real::nearest(2.0 * Product::of_diagonal(&self.lower)?.log_abs()))
    }
}

/// `A = P·L·U`, for a square matrix.
#[derive(Debug)]
pub struct Lu<T: Element> {
    factors: Matrix<T>,
    pivots: Pivots,
}

impl<T: Scalar> Lu<T> {
    /// Factors a matrix. A singular one has a determinant, but cannot solve.
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) unless `a` is square.
    pub fn new<'a>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<Self> {
        let a = a.into();
        q.routine("Lu::new", || {
            check_system("a", &a.raw.operand, None)?;
            let mut factors = copy_of(q, "a", a)?;
            lapack::getrf(q, &mut factors).map(|pivots| Lu { factors, pivots })
        })
    }

    /// `L` and `U`, as [`getrf`](lapack::getrf) leaves them.
    pub fn factors(&self) -> MatRef<'_, T> {
        (&self.factors).into()
    }

    /// `P`.
    pub fn pivots(&self) -> &Pivots {
        &self.pivots
    }

    /// The `X` with `A·X = B`.
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) unless `b` has as many rows as `A`.
    /// [`Singular`](crate::ErrorKind::Singular) if a pivot is exactly zero.
    pub fn solve<'a>(&self, b: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
        let q = self.factors.queue();
        q.routine("Lu::solve", || solved(q, b, |x| self.solve_in_place(x)))
    }

    /// Overwrites `B` with the `X` of `A·X = B`.
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    pub fn solve_in_place<'a>(&self, b: impl Into<MatMut<'a, T>>) -> Result<()> {
        lapack::getrs(self.factors.queue(), &self.factors, &self.pivots, b.into())
    }

    /// `A⁻¹`
    ///
    /// # Errors
    /// [`Singular`](crate::ErrorKind::Singular) if a pivot is exactly zero.
    pub fn inverse(&self) -> Result<Matrix<T>> {
        Lu { factors: self.factors.try_clone()?, pivots: self.pivots.clone() }.into_inverse()
    }

    pub(super) fn into_inverse(mut self) -> Result<Matrix<T>> {
        let q = self.factors.queue().clone();
        lapack::getri(&q, &mut self.factors, &self.pivots).map(|()| self.factors)
    }

    fn product(&self) -> Result<Product> {
        let exchanges = self.pivots.swaps().enumerate().filter(|(i, row)| i != row).count();
        let product = Product::of_diagonal(&self.factors)?;
        Ok(Product {
            mantissa: if exchanges % 2 == 0 { product.mantissa } else { -product.mantissa },
            ..product
        })
    }

    /// As [`det`](super::det).
    ///
    /// # Errors
    /// Only [those that every routine has](crate#errors).
    pub fn det(&self) -> Result<T> {
        Ok(narrow(self.product()?.value()))
    }

    /// As [`slogdet`](super::slogdet).
    ///
    /// # Errors
    /// Only [those that every routine has](crate#errors).
    pub fn slogdet(&self) -> Result<LogDet<T>> {
        let product = self.product()?;
        let size = product.mantissa.norm();
        let sign = if size == 0.0 { T::zero() } else { narrow(product.mantissa / size) };
        Ok(LogDet { sign, log_abs: Real::nearest(product.log_abs()) })
    }
}

/// `A = Q·R`, for an `m × n` matrix. With `k = min(m, n)`, `Q` is `m × k` and `R` is `k × n`.
#[derive(Debug)]
pub struct Qr<T: Element> {
    factors: Matrix<T>,
    tau: Vector<T>,
}

impl<T: Scalar> Qr<T> {
    /// Factors a matrix.
    ///
    /// # Errors
    /// Only [those that every routine has](crate#errors).
    pub fn new<'a>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<Self> {
        let a = a.into();
        q.routine("Qr::new", || {
            let (mut factors, mut tau) =
                (copy_of(q, "a", a)?, Vector::zeros(q, a.rows().min(a.cols()))?);
            lapack::geqrf(q, &mut factors, &mut tau).map(|()| Qr { factors, tau })
        })
    }

    /// `Q`, whose columns are orthonormal.
    ///
    /// # Errors
    /// Only [those that every routine has](crate#errors).
    pub fn q(&self) -> Result<Matrix<T>> {
        let q = self.tau.queue();
        let mut columns = copy_of(q, "a", self.factors.block(.., ..self.tau.len())?)?;
        lapack::ungqr(q, &mut columns, &self.tau).map(|()| columns)
    }

    /// `R`, with zeros below its diagonal.
    ///
    /// # Errors
    /// Only [those that every routine has](crate#errors).
    pub fn r(&self) -> Result<Matrix<T>> {
        triangle_of(self.tau.queue(), Uplo::Upper, self.factors.block(..self.tau.len(), ..)?)
    }

    /// The leading rows of `Qᴴ·B`.
    pub(super) fn project(&self, b: MatRef<'_, T>) -> Result<Matrix<T>> {
        let (q, a) = (self.tau.queue(), &self.factors.raw.operand);
        check_shape("b", &b.raw.operand, [a.rows(), b.cols(), 1], "a", a)?;
        let (mut whole, mut leading) =
            (copy_of(q, "b", b)?, Matrix::zeros(q, self.tau.len(), b.cols())?);
        lapack::unmqr(q, Side::Left, Transform::Adjoint, &self.factors, &self.tau, &mut whole)?;
        copy(q, whole.block(..self.tau.len(), ..)?, &mut leading).map(|()| leading)
    }

    /// The `X` for which `‖A·X − B‖` is least. `A` has to have independent columns;
    /// [`lstsq`](super::lstsq) takes any.
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) if `A` is wide, or `b` has other rows.
    /// [`Singular`](crate::ErrorKind::Singular) if `R` has a zero on its diagonal.
    pub fn solve<'a>(&self, b: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
        let (q, n) = (self.tau.queue(), self.factors.cols());
        q.routine("Qr::solve", || {
            let shape = Shape(self.factors.raw.operand.shape);
            ensure!(
                self.tau.len() == n,
                Shape,
                "`a` is {shape}, and may not be wide; `lstsq` takes that"
            );
            let mut x = self.project(b.into())?;
            lapack::trtrs(q, Uplo::Upper, Diag::NonUnit, self.factors.block(..n, ..)?, &mut x)
                .map(|()| x)
        })
    }

    /// `A⁻¹`
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) unless `A` is square, and as for [`solve`](Self::solve).
    pub fn inverse(&self) -> Result<Matrix<T>> {
        let q = self.tau.queue();
        q.routine("Qr::inverse", || {
            check_system("a", &self.factors.raw.operand, None)?;
            self.solve(&Matrix::identity(q, self.tau.len())?)
        })
    }

    /// The natural logarithm of the determinant's magnitude.
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) unless `A` is square.
    pub fn log_abs_det(&self) -> Result<T::Real> {
        self.tau.queue().routine("Qr::log_abs_det", || {
            check_system("a", &self.factors.raw.operand, None)?;
            Ok(Real::nearest(Product::of_diagonal(&self.factors)?.log_abs()))
        })
    }
}
