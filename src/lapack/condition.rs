//! Estimates of the reciprocal condition number, by Hager's method.
//!
//! The method takes a few solves with one right-hand side, so it is written once for all backends.

use super::{check_finite, check_system};
use crate::linalg::{self, Norm};
use crate::rng::Philox4x32;
use crate::{Diag, MatRef, Queue, Real, Result, Scalar, Uplo, VecMut, Vector, blas, copy};
use mathmux_api::factors::{narrow, widen};
use mathmux_api::{Form, Part, ensure, error, memory};
use rand_core::Rng;

/// Estimates `1 / (‖A‖·‖A⁻¹‖)` from the factors that [`getrf`](super::getrf) left.
///
/// `a_norm` is that [`norm`](linalg::norm) of `A` itself. Apart from rounding, the estimate is never
/// below the true value, and it is seldom more than three times that. It is 1 for an empty matrix, and
/// 0 for one that is exactly singular. It takes about five solves, and waits for a GPU.
///
/// ```
/// use mathmux::linalg::{self, Norm};
/// use mathmux::{Matrix, Queue, lapack};
///
/// let q = Queue::new()?;
/// let mut a = Matrix::from_fn(&q, 2, 2, |i, j| [[1.0, 2.0], [3.0, 4.0]][i][j])?;
/// let a_norm = linalg::norm(&q, Norm::One, &a)?;
/// lapack::getrf(&q, &mut a)?;
/// assert!(f64::abs(lapack::gecon(&q, Norm::One, &a, a_norm)? - 1.0 / 21.0) < 1e-14);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `lu` is square, and
/// [`NotFinite`](crate::ErrorKind::NotFinite) if it is not finite.
/// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless `norm` is `One` or `Infinity`, and
/// `a_norm` is finite and not negative.
pub fn gecon<'a, T: Scalar>(
    q: &Queue,
    norm: Norm,
    lu: impl Into<MatRef<'a, T>>,
    a_norm: T::Real,
) -> Result<T::Real> {
    let lu = lu.into();
    q.entry_point("gecon", || {
        let is_one_norm = is_one_norm(norm)?;
        check_system("lu", &lu.input(), None)?;
        with_placed(q, "lu", lu, |q, lu| {
            check_finite(q, "lu", Part::All, lu)?;
            Triangles::of_lu(lu).checked_rcond(q, is_one_norm, a_norm.into())
        })
    })
}

/// [`gecon`] from the factor that [`potrf`](super::potrf) left. `a_norm` is the 1-norm of the whole
/// Hermitian matrix.
///
/// # Errors
/// As for [`gecon`].
pub fn pocon<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    factor: impl Into<MatRef<'a, T>>,
    a_norm: T::Real,
) -> Result<T::Real> {
    let factor = factor.into();
    q.entry_point("pocon", || {
        check_system("factor", &factor.input(), None)?;
        with_placed(q, "factor", factor, |q, factor| {
            check_finite(q, "factor", Part::Triangle(uplo), factor)?;
            let lower = if uplo == Uplo::Lower { factor } else { factor.h() };
            Triangles::of_cholesky(lower).checked_rcond(q, true, a_norm.into())
        })
    })
}

/// [`gecon`] for a triangular matrix, whose norm it finds itself.
///
/// # Errors
/// As for [`gecon`].
pub fn trcon<'a, T: Scalar>(
    q: &Queue,
    norm: Norm,
    uplo: Uplo,
    diag: Diag,
    a: impl Into<MatRef<'a, T>>,
) -> Result<T::Real> {
    let a = a.into();
    q.entry_point("trcon", || {
        let is_one_norm = is_one_norm(norm)?;
        check_system("a", &a.input(), None)?;
        let mut triangle = linalg::triangle_of(q, Part::Triangle(uplo), a)?;
        if diag == Diag::Unit {
            copy(q, &Vector::full(q, a.rows(), T::one())?, triangle.diagonal_mut())?;
        }
        // The norm itself might overflow.
        linalg::bring_into_range("a", &mut triangle)?;
        let a_norm = linalg::norm(q, norm, &triangle)?.into();
        Triangles::one(uplo, (&triangle).into()).checked_rcond(q, is_one_norm, a_norm)
    })
}

fn is_one_norm(norm: Norm) -> Result<bool> {
    match norm {
        Norm::One => Ok(true),
        Norm::Infinity => Ok(false),
        _ => Err(error!(InvalidArgument, "`norm` is {norm:?}, and must be One or Infinity")),
    }
}

/// Stages a matrix, by rows or by columns, so that no solve has to do that again.
fn with_placed<T: Scalar, R>(
    q: &Queue,
    name: &str,
    a: MatRef<'_, T>,
    body: impl FnOnce(&Queue, MatRef<'_, T>) -> Result<R>,
) -> Result<R> {
    let a = q.accept(name, a.input())?;
    let (by_rows, is_conjugated) = (a.prefers_transpose(), a.conj);
    q.with_placed(a.t_if(by_rows).unconjugated(), [Form::Matrix], |q, a| {
        body(q, MatRef::new(a.t_if(by_rows).conjugate_if(is_conjugated)))
    })
}

/// The triangle of a stored matrix.
#[derive(Clone, Copy)]
struct Triangle<'a, T>(Uplo, Diag, MatRef<'a, T>);

impl<T: Scalar> Triangle<'_, T> {
    fn adjoint(self) -> Self {
        Triangle(self.0.opposite(), self.1, self.2.h())
    }
}

/// A product of one or two triangular matrices, the last of which has all the zero pivots.
#[derive(Clone, Copy)]
pub(crate) struct Triangles<'a, T> {
    left: Option<Triangle<'a, T>>,
    right: Triangle<'a, T>,
}

impl<'a, T: Scalar> Triangles<'a, T> {
    /// `L·U`. The row exchanges change no norm, and on a GPU they take half the time of a solve.
    pub fn of_lu(lu: MatRef<'a, T>) -> Self {
        Triangles {
            left: Some(Triangle(Uplo::Lower, Diag::Unit, lu)),
            ..Self::one(Uplo::Upper, lu)
        }
    }

    pub fn of_cholesky(lower: MatRef<'a, T>) -> Self {
        let left = Triangle(Uplo::Lower, Diag::NonUnit, lower);
        Triangles { left: Some(left), right: left.adjoint() }
    }

    pub fn one(uplo: Uplo, a: MatRef<'a, T>) -> Self {
        Triangles { left: None, right: Triangle(uplo, Diag::NonUnit, a) }
    }

    /// The diagonal of the last factor.
    pub fn pivots(&self, q: &Queue) -> Result<Vec<T>> {
        linalg::diagonal_of(q, self.right.2)
    }

    /// Solves the system or its adjoint in place. No pivot is zero.
    pub fn solve(&self, q: &Queue, adjoint: bool, x: &mut [T]) -> Result<()> {
        let steps = match adjoint {
            false => [self.left, Some(self.right)],
            true => [Some(self.right), self.left].map(|factor| factor.map(Triangle::adjoint)),
        };
        let substitute = |mut x: VecMut<'_, T>| {
            let mut steps = steps.into_iter().flatten();
            steps.try_for_each(|Triangle(uplo, diag, a)| blas::trsv(q, uplo, diag, a, &mut x))
        };
        if !self.right.2.is_on_device() {
            return substitute(x.into());
        }
        let mut on_device = Vector::from_view(q, &*x)?;
        substitute((&mut on_device).into()).and_then(|()| copy(q, &on_device, x))
    }

    /// The estimate for a product that has this norm, and may be singular.
    fn checked_rcond(&self, q: &Queue, is_one_norm: bool, norm: f64) -> Result<T::Real> {
        ensure!(
            norm.is_finite() && norm >= 0.0,
            InvalidArgument,
            "`a_norm` is {norm}, and must be finite and not negative"
        );
        let pivots = self.pivots(q)?;
        if pivots.iter().any(T::is_zero) {
            return Ok(Real::nearest(0.0));
        }
        // The ∞-norm is the 1-norm of the adjoint.
        let solve = |adjoint, x: &mut [T]| self.solve(q, adjoint == is_one_norm, x);
        estimate_rcond(pivots.len(), norm, solve).map(Real::nearest)
    }
}

/// Estimates the reciprocal condition number, in the 1-norm, of a matrix of order `n` that has this
/// norm. `solve` overwrites `x` with `A⁻¹·x`, or with `A⁻ᴴ·x` if it is told so.
pub(crate) fn estimate_rcond<T: Scalar>(
    n: usize,
    norm: f64,
    mut solve: impl FnMut(bool, &mut [T]) -> Result<()>,
) -> Result<f64> {
    const MOST_STEPS: usize = 5;
    if n == 0 || norm == 0.0 {
        return Ok(if n == 0 { 1.0 } else { 0.0 });
    }
    // Right-hand sides of this size leave their solutions room at both ends of the range.
    let size = norm.sqrt();
    let mut solve_sized = |adjoint, x: &mut [T]| {
        x.iter_mut().for_each(|x| *x = narrow(widen(*x) * size));
        solve(adjoint, x).map(|()| x.iter().all(|&x| widen(x).is_finite()))
    };
    let mut x = probe::<T>(n)?;
    let (mut length, mut inverse_norm, mut column) = (one_norm(&x), 0.0, None);
    for _ in 0..MOST_STEPS {
        if !solve_sized(false, &mut x)? {
            return Ok(0.0);
        }
        let found = one_norm(&x) / length;
        if found <= inverse_norm {
            break;
        }
        inverse_norm = found;
        // The gradient of the norm points to the column of the inverse that is likely the largest.
        keep_signs(&mut x);
        if !solve_sized(true, &mut x)? {
            return Ok(0.0);
        }
        let (steepest, _) = largest(&x);
        if column.replace(steepest) == Some(steepest) {
            break;
        }
        x.fill(T::zero());
        (x[steepest], length) = (T::one(), 1.0);
    }
    Ok((inverse_norm * size).recip().min(1.0))
}

/// Fixed pseudo-random numbers between 0 and 1. LAPACK's vector of ones is orthogonal to the null
/// vectors of many singular matrices, such as those with two equal rows.
pub(crate) fn probe<T: Scalar>(len: usize) -> Result<Vec<T>> {
    let mut engine = Philox4x32::new(0);
    let uniform = |word: u32| (f64::from(word) + 0.5) / (f64::from(u32::MAX) + 1.0);
    memory::collect((0..len).map(|_| narrow(uniform(engine.next_u32()).into())))
}

/// The sum of the moduli.
pub(crate) fn one_norm<T: Scalar>(x: &[T]) -> f64 {
    x.iter().map(|x| x.modulus().into()).sum()
}

/// The first index with the largest modulus, and that modulus. NaN counts as the largest.
pub(crate) fn largest<T: Scalar>(x: &[T]) -> (usize, f64) {
    let moduli = x.iter().map(|x| f64::abs(x.modulus().into())).enumerate();
    moduli.rev().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
}

/// Makes each modulus 1.
pub(crate) fn keep_signs<T: Scalar>(x: &mut [T]) {
    for x in x {
        let modulus = x.modulus();
        *x = match x.is_zero() {
            true => T::one(),
            false => T::from_parts(x.real() / modulus, x.imag() / modulus),
        };
    }
}
