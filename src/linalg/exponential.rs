//! The matrix exponential, by the scaling and squaring of Al-Mohy and Higham (2009).

use super::powers::{Powers, scale};
use super::{Norm, cast, moduli, norm, times, triangle_of};
use crate::elementwise::{self as ew, InPlace};
use crate::lapack::{self, check_finite, check_system};
use crate::{MatRef, Matrix, Queue, Real, Result, Scalar, Uplo, Vector, blas};
use mathmux_api::{Part, ensure};
use num_traits::{Float, One, Zero};

/// The degrees of Padé approximants, each with the size up to which it is exact in double precision.
const DEGREES: [(usize, f64); 4] = [(3, 0.014_955), (5, 0.253_93), (7, 0.950_41), (13, 4.25)];

/// `e^A`, for a square matrix.
///
/// It is computed in double precision. Its error is about `ε·‖A‖` of its norm, as far as the problem is well
/// conditioned, and the diagonal of a triangular matrix gets that of [`exp`](ew::exp).
///
/// ```
/// // A quarter turn.
/// let angle = std::f64::consts::FRAC_PI_2;
/// let generator = [0.0, -angle, angle, 0.0];
/// let turn = mathmux::linalg::expm(&mathmux::Queue::new()?, mathmux::MatRef::row_major(&generator, 2, 2)?)?;
/// assert!(turn.get(0, 0)?.abs() + (turn.get(1, 0)? - 1.0).abs() < 1e-15);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` is square, [`NotFinite`](crate::ErrorKind::NotFinite) if it is not
/// finite, and [`TooLarge`](crate::ErrorKind::TooLarge) if the result overflows.
pub fn expm<'a, T: Scalar>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
    let a = a.into();
    q.entry_point("expm", || {
        check_system("a", &*q.accept("a", a.input())?, None)?;
        if a.is_empty() {
            return Matrix::zeros(q, 0, 0);
        }
        let double = cast::<T, T::Double>(q, a)?;
        check_finite(q, "a", Part::All, (&double).into())?;
        let result = cast::<_, T>(q, (&exponential(q, double)?).into())?;
        ensure!(
            norm(q, Norm::Max, &result)?.is_finite(),
            TooLarge,
            "the exponential overflows {}",
            T::TYPE
        );
        Ok(result)
    })
}

fn exponential<T: Scalar>(q: &Queue, mut a: Matrix<T>) -> Result<Matrix<T>> {
    /// Up to 2 to this power, no sixth power of a matrix overflows.
    const LARGEST: f64 = 100.0;
    let size = |norm_kind, a: &Matrix<T>| norm(q, norm_kind, a).map(Into::<f64>::into);
    let halve =
        |a: &mut Matrix<T>, times: i32| scale(q, &Powers::IDENTITY, a, &Powers::Uniform(-times));
    let diagonal = is_triangular(q, &a)?.then(|| Vector::from_view(q, a.diagonal())).transpose()?;
    let first_halvings = (size(Norm::Max, &a)?.log2() - LARGEST).max(0.0).ceil() as i32;
    halve(&mut a, first_halvings)?;

    let square = times(q, &a, &a)?;
    let fourth = times(q, &square, &square)?;
    let sixth = times(q, &square, &fourth)?;
    let mut powers = [square, fourth, sixth];
    // Unlike the norm, this does not scale a matrix too far whose powers are small.
    let reach = size(Norm::One, &powers[1])?
        .powf(1.0 / 4.0)
        .max(size(Norm::One, &powers[2])?.powf(1.0 / 6.0));
    let (degree, largest) =
        DEGREES.into_iter().find(|&(_, largest)| reach <= largest).unwrap_or(DEGREES[3]);
    let halvings = ((reach / largest).log2().max(0.0).ceil() as i32)
        .max(halvings_against_rounding(q, &a, degree)?);
    halve(&mut a, halvings)?;
    powers
        .iter_mut()
        .zip([2, 4, 6])
        .try_for_each(|(matrix, power)| halve(matrix, power * halvings))?;

    let mut result = pade(q, degree, &a, &powers)?;
    for left in (0..=first_halvings + halvings).rev() {
        // Each squaring would double the error of these.
        if let Some(diagonal) = &diagonal {
            ew::exp(q, diagonal * &[number::<T>(0.5_f64.powi(left))], result.diagonal_mut())?;
        }
        if left > 0 {
            result = times(q, &result, &result)?;
        }
    }
    Ok(result)
}

fn number<T: Scalar>(value: f64) -> T {
    T::from_real(Real::nearest(value))
}

fn is_triangular<T: Scalar>(q: &Queue, a: &Matrix<T>) -> Result<bool> {
    let has_nothing_below = |a: MatRef<'_, T>| {
        let below = triangle_of(q, Part::Triangle(Uplo::Lower), a.block(1.., ..a.cols() - 1)?)?;
        norm(q, Norm::Max, &below).map(|largest| largest.is_zero())
    };
    Ok(has_nothing_below(a.into())? || has_nothing_below(a.t())?)
}

/// The halvings after which the approximant's first missing term is negligible, even if nothing in it cancels.
fn halvings_against_rounding<T: Scalar>(q: &Queue, a: &Matrix<T>, degree: usize) -> Result<i32> {
    let (size, terms) = (norm(q, Norm::One, a)?, 2 * degree + 1);
    let log_factorial = |n: usize| (1..=n).map(|k| (k as f64).log2()).sum::<f64>();
    let log_term = 2.0 * log_factorial(degree) - log_factorial(2 * degree) - log_factorial(terms);
    let excess =
        log_term + f64::from(f64::MANTISSA_DIGITS) + (2 * degree) as f64 * size.into().log2();
    if excess <= 0.0 {
        return Ok(0);
    }
    // The 1-norm of a power of `|A| / ‖A‖` is the largest of its column sums.
    let (moduli, mut sums, mut next) =
        (moduli(q, a)?, Vector::full(q, a.rows(), T::Real::one())?, Vector::zeros(q, a.rows())?);
    for _ in 0..terms {
        blas::gemv(q, size.recip(), moduli.t(), &sums, T::Real::zero(), &mut next)?;
        std::mem::swap(&mut sums, &mut next);
    }
    Ok(((excess + ew::largest(q, &sums)?.into().log2()) / (2 * degree) as f64).max(0.0).ceil()
        as i32)
}

/// The diagonal Padé approximant, from `A` and its second, fourth and sixth powers.
fn pade<T: Scalar>(
    q: &Queue,
    degree: usize,
    a: &Matrix<T>,
    [square, fourth, sixth]: &[Matrix<T>; 3],
) -> Result<Matrix<T>> {
    let mut coefficients = [0.0; 14];
    coefficients[0] = 1.0;
    for k in 0..degree {
        coefficients[k + 1] =
            coefficients[k] * (degree - k) as f64 / ((2 * degree - k) * (k + 1)) as f64;
    }
    let combination = |first: usize| {
        let [x, y, z] = [0, 2, 4].map(|step| [number::<T>(coefficients[first + step])]);
        let mut sum = Matrix::zeros(q, a.rows(), a.cols())?;
        ew::eval(q, sixth * &z + fourth * &y + square * &x, &mut sum).map(|()| sum)
    };
    // Every other term from this one on, without the factor `A` of the odd ones.
    let series = |first: usize| -> Result<Matrix<T>> {
        let mut sum = combination(first + 2)?;
        ew::add(q, InPlace, &[number(coefficients[first])], sum.diagonal_mut())?;
        if degree > 7 {
            blas::gemm(q, T::one(), sixth, &combination(first + 8)?, T::one(), &mut sum)?;
        }
        Ok(sum)
    };
    let (mut even, mut odd) = (series(0)?, times(q, a, &series(1)?)?);
    // The approximant is `1 + 2·odd / (even − odd)`, which keeps the digits of a small matrix.
    ew::sub(q, InPlace, &odd, &mut even)?;
    ew::add(q, InPlace, InPlace, &mut odd)?;
    lapack::gesv(q, &mut even, &mut odd)?;
    ew::add(q, InPlace, &[T::one()], odd.diagonal_mut()).map(|()| odd)
}
