//! Level 1: changing vectors.

use super::checks::{accept_input, accept_pair};
use super::folded::{Elementwise, Folded};
use super::layouts::forward;
use crate::{Queue, Result, Scalar, VecMut, VecRef};
use mathmux_api::calls::{Axpby, Axpy, Combine, CopyVector, Scal, ScalReal, Scale, Swap};
use mathmux_api::{Input, Output};
use num_traits::Float;

#[inline]
pub(super) fn fold_axpy<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    x: Input<'a, T>,
    y: Output<'a, T>,
) -> Result<Folded<'a, Axpy<'a, T>, T>> {
    let (x, y) = accept_pair(q, accept_input(q, "x", x, y.count())?, y)?;
    Ok(match alpha.is_zero() {
        true => Folded::Instead(Elementwise::Nothing),
        false => Folded::Call(Axpy { alpha, x, y }),
    })
}

#[inline]
pub(super) fn fold_copy<'a, T: Scalar>(
    q: &Queue,
    x: Input<'a, T>,
    y: Output<'a, T>,
) -> Result<Folded<'a, CopyVector<'a, T>, T>> {
    let (x, y) = accept_pair(q, accept_input(q, "x", x, y.count())?, y)?;
    Ok(Folded::Call(CopyVector { x, y: y.write_only() }))
}

/// Whether libraries may take a short cut for this factor, and not multiply.
#[inline]
fn is_zero_or_nan<T: Scalar>(alpha: T) -> bool {
    alpha.is_zero() || alpha.real().is_nan() || alpha.imag().is_nan()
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
#[inline]
pub fn axpy<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (x, y) = (x.into().input(), y.into().output());
    q.entry_point("axpy", || fold_axpy(q, alpha, x, y)?.run(q))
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
    let (x, y) = (x.into().input(), y.into().output());
    q.entry_point("axpby", || {
        let (x, y) = accept_pair(q, x, y)?;
        let folded = match () {
            _ if alpha.is_zero() => Folded::beta(beta, y),
            _ if beta.is_zero() => Folded::combine(Combine::scaled(alpha, x.into(), y)),
            _ => Folded::Call(Axpby { alpha, beta, x, y }),
        };
        folded.run(q)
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
    let (x, y) = (x.into().input(), y.into().output());
    q.entry_point("copy", || fold_copy(q, x, y)?.run(q))
}

/// `x = alpha·x`. This is plain multiplication: scaling NaN or infinity by zero gives NaN.
///
/// ```
/// let mut x = [1.0, 2.0];
/// mathmux::blas::scal(&mathmux::Queue::new()?, 3.0, &mut x)?;
/// assert_eq!(x, [3.0, 6.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
#[inline]
pub fn scal<'a, T: Scalar>(q: &Queue, alpha: T, x: impl Into<VecMut<'a, T>>) -> Result<()> {
    let x = x.into().output();
    q.entry_point("scal", || {
        let x = forward(q.accept("x", x)?);
        if is_zero_or_nan(alpha) { q.run(Scale { alpha, y: x }) } else { q.run(Scal { alpha, x }) }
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
    let x = x.into().output();
    q.entry_point("scal_real", || {
        let x = forward(q.accept("x", x)?);
        match is_zero_or_nan(alpha) {
            true => q.run(Scale { alpha: T::from_real(alpha), y: x }),
            false => q.run(ScalReal { alpha, x }),
        }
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
    let (x, y) = (x.into().output(), y.into().output());
    q.entry_point("swap", || {
        let (x, y) = accept_pair(q, x, y)?;
        q.run(Swap { x, y })
    })
}
