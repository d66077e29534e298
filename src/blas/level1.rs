//! Level 1: changing vectors.

use super::step::{Elementwise, Step, fits, input};
use crate::route::quick_routine;
use crate::view::Raw;
use crate::{Queue, Result, Scalar, VecMut, VecRef};
use mathmux_api::calls::{Axpby, Axpy, CopyVector, Scal, ScalReal, Scale, Swap};
use mathmux_api::{Access, Call, Element, Operand, Part};

/// Accepts two vectors, or batches of them, of one length.
#[inline(always)]
pub(super) fn pair<T: Element>(
    q: &Queue,
    x: Raw<T>,
    y: Raw<T>,
) -> Result<(Operand<T>, Operand<T>)> {
    let y = q.accept("y", y)?;
    let x = input(q, "x", x, y.count())?;
    fits!(x.rows() == y.rows() && x.cols() == 1 && y.cols() == 1; x, y);
    Ok((x, y))
}

/// A vector with a positive increment and no conjugation, for routines that heed neither.
#[inline(always)]
pub(super) fn forward<T: Element>(mut x: Operand<T>) -> Operand<T> {
    x.conj = false;
    if x.inc() < 0 { x.map(|view| view.reversed(0)) } else { x }
}

#[inline(always)]
pub(super) fn axpy_step<T: Scalar>(
    q: &Queue,
    alpha: T,
    x: Raw<T>,
    y: Raw<T>,
) -> Result<Step<Axpy<T>, T>> {
    let (x, y) = pair(q, x, y)?;
    Ok(if y.is_empty() || alpha.is_zero() {
        Step::NOTHING
    } else {
        Step::Run(Axpy { alpha, x, y })
    })
}

#[inline(always)]
pub(super) fn copy_step<T: Scalar>(
    q: &Queue,
    x: Raw<T>,
    y: Raw<T>,
) -> Result<Step<CopyVector<T>, T>> {
    let (x, y) = pair(q, x, y)?;
    Ok(if y.is_empty() {
        Step::NOTHING
    } else {
        Step::Run(CopyVector { x, y: y.with_access(Access::Write) })
    })
}

#[inline(always)]
fn scal_step<T: Scalar, C: Call>(alpha: T, x: Operand<T>, call: C) -> Step<C, T> {
    // Libraries take a short cut for zero, and some of them for NaN too.
    #[allow(clippy::eq_op, reason = "a test for NaN")]
    match alpha.is_zero() || alpha != alpha {
        _ if x.is_empty() => Step::NOTHING,
        true => Step::Instead(Elementwise::Scale(Scale { alpha, y: x })),
        false => Step::Run(call),
    }
}

/// `y += alpha·x`
///
/// ```
/// let mut y = [10.0, 20.0];
/// mathmux::blas::axpy(&mathmux::Queue::new()?, 2.0, &[1.0, 2.0], &mut y)?;
/// assert_eq!(y, [12.0, 24.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the lengths differ.
#[inline(always)]
pub fn axpy<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (x, y) = (x.into().raw, y.into().raw);
    quick_routine!(q, "axpy", [x, y] * alpha, axpy_step(q, alpha, x, y)?.run(q))
}

/// `y = alpha·x + beta·y`
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the lengths differ.
#[inline]
pub fn axpby<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    x: impl Into<VecRef<'a, T>>,
    beta: T,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (x, y) = (x.into().raw, y.into().raw);
    q.entry_point("axpby", || {
        let (x, y) = pair(q, x, y)?;
        let step = match () {
            _ if y.is_empty() || alpha.is_zero() => Step::beta(beta, y),
            _ if beta.is_zero() => Step::combine(Part::All, alpha, x, beta, x, y),
            _ => Step::Run(Axpby { alpha, beta, x, y }),
        };
        step.run(q)
    })
}

/// `y = x`. [`mathmux::copy`](crate::copy) does this for any element type and shape.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the lengths differ.
#[inline]
pub fn copy<'a, T: Scalar>(
    q: &Queue,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (x, y) = (x.into().raw, y.into().raw);
    q.entry_point("copy", || copy_step(q, x, y)?.run(q))
}

/// `x = alpha·x`. This is plain multiplication: scaling NaN or infinity by zero gives NaN.
#[inline]
pub fn scal<'a, T: Scalar>(q: &Queue, alpha: T, x: impl Into<VecMut<'a, T>>) -> Result<()> {
    let x = x.into().raw;
    q.entry_point("scal", || {
        let x = forward(q.accept("x", x)?);
        scal_step(alpha, x, Scal { alpha, x }).run(q)
    })
}

/// [`scal`] by a real number: BLAS's `csscal` and `zdscal`.
#[doc(alias("csscal", "zdscal"))]
#[inline]
pub fn scal_real<'a, T: Scalar>(
    q: &Queue,
    alpha: T::Real,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let x = x.into().raw;
    q.entry_point("scal_real", || {
        let x = forward(q.accept("x", x)?);
        scal_step(T::from_real(alpha), x, ScalReal { alpha, x }).run(q)
    })
}

/// Exchanges `x` and `y`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the lengths differ.
#[inline]
pub fn swap<'a, T: Scalar>(
    q: &Queue,
    x: impl Into<VecMut<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (x, y) = (x.into().raw, y.into().raw);
    q.entry_point("swap", || {
        let (x, y) = pair(q, x, y)?;
        if x.is_empty() { Ok(()) } else { Step::<_, T>::Run(Swap { x, y }).run(q) }
    })
}
