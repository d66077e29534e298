//! Level 1: vectors.

use crate::{Queue, Result, Scalar, VecMut, VecRef};
use mathmux_api::calls::{Axpy, Dot, Dotc, Nrm2, Scal, Scale};
use mathmux_api::{Element, Operand, ensure};

#[inline(always)]
fn check_lengths<T: Element, U: Element>(x: &Operand<T>, y: &Operand<U>) -> Result<()> {
    let (x, y) = (x.rows(), y.rows());
    ensure!(x == y, Shape, "`x` has {x} elements and `y` has {y}");
    Ok(())
}

/// A vector with a positive increment and no conjugation, for routines that heed neither.
#[inline(always)]
fn forward<T: Element>(mut x: Operand<T>) -> Operand<T> {
    x.conj = false;
    if x.inc() < 0 { x.map(|view| view.reversed(0)) } else { x }
}

/// `Σ xᵢ·yᵢ`, without conjugation: BLAS's `dot` and `dotu`.
///
/// ```
/// let q = mathmux::Queue::new()?;
/// assert_eq!(mathmux::blas::dot(&q, &[1.0, 2.0], &[3.0, 4.0])?, 11.0);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the lengths differ.
#[doc(alias = "dotu")]
#[inline]
pub fn dot<'a, T: Scalar>(
    q: &Queue,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
) -> Result<T> {
    inner_product(q, "dot", x.into(), y.into())
}

/// `Σ conj(xᵢ)·yᵢ`
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the lengths differ.
#[inline]
pub fn dotc<'a, T: Scalar>(
    q: &Queue,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
) -> Result<T> {
    inner_product(q, "dotc", x.into().conj(), y.into())
}

#[inline(always)]
fn inner_product<T: Scalar>(
    q: &Queue,
    name: &'static str,
    x: VecRef<'_, T>,
    y: VecRef<'_, T>,
) -> Result<T> {
    q.routine(name, || {
        let (x, y) = (q.accept("x", x.raw)?, q.accept("y", y.raw)?);
        check_lengths(&x, &y)?;
        let mut sum = [T::zero()];
        let result = Operand::writing(&mut sum);
        // SAFETY: the operands are accepted and of one length.
        unsafe {
            match (x.conj, y.conj) {
                _ if x.is_empty() => Ok(()),
                (false, false) => q.run(Dot { x, y, result }),
                (true, false) => q.run(Dotc { x: x.conjugate(), y, result }),
                (false, true) => q.run(Dotc { x: y.conjugate(), y: x, result }),
                (true, true) => {
                    q.run(Dot { x: x.conjugate(), y: y.conjugate(), result: result.conjugate() })
                }
            }?;
        }
        Ok(sum[0])
    })
}

/// The Euclidean norm `√(Σ |xᵢ|²)`, without undue overflow or underflow.
///
/// ```
/// let q = mathmux::Queue::new()?;
/// assert_eq!(mathmux::blas::nrm2(&q, &[3.0, 4.0])?, 5.0);
/// # Ok::<(), mathmux::Error>(())
/// ```
#[inline]
pub fn nrm2<'a, T: Scalar>(q: &Queue, x: impl Into<VecRef<'a, T>>) -> Result<T::Real> {
    let x = x.into().raw;
    q.routine("nrm2", || {
        let x = forward(q.accept("x", x)?);
        let mut norm = [T::Real::default()];
        if !x.is_empty() {
            // SAFETY: the operand is accepted.
            unsafe { q.run(Nrm2 { x, result: Operand::writing(&mut norm) })? };
        }
        Ok(norm[0])
    })
}

/// `y += alpha·x`
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the lengths differ.
#[inline]
pub fn axpy<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (x, y) = (x.into().raw, y.into().raw);
    q.routine("axpy", || {
        let (x, y) = (q.accept("x", x)?, q.accept("y", y)?);
        check_lengths(&x, &y)?;
        if y.is_empty() || alpha.is_zero() {
            return Ok(());
        }
        // SAFETY: the operands are accepted, and of one length.
        unsafe { q.run(Axpy { alpha, x, y }) }
    })
}

/// `x = alpha·x`. This is plain multiplication: scaling NaN or infinity by zero gives NaN.
#[inline]
pub fn scal<'a, T: Scalar>(q: &Queue, alpha: T, x: impl Into<VecMut<'a, T>>) -> Result<()> {
    let x = x.into().raw;
    q.routine("scal", || {
        let x = forward(q.accept("x", x)?);
        // Libraries take a short cut for zero, and some of them for NaN too.
        #[allow(clippy::eq_op, reason = "a test for NaN")]
        let is_special = alpha.is_zero() || alpha != alpha;
        // SAFETY: the operand is accepted.
        unsafe {
            match is_special {
                _ if x.is_empty() => Ok(()),
                true => q.run(Scale { alpha, y: x }),
                false => q.run(Scal { alpha, x }),
            }
        }
    })
}
