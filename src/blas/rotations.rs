//! Level 1: plane rotations.

use super::checks::accept_pair;
use crate::{Queue, Real, Result, Scalar, VecMut};
use mathmux_api::calls::{Rot, RotReal, Rotg, Rotm, Rotmg};
use mathmux_api::{Output, ensure};
use num_traits::{Float, One, Zero};

/// A rotation from [`rotg`]: `c·a + s·b = r` and `c·b − conj(s)·a = 0`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Givens<T: Scalar> {
    /// The cosine.
    pub c: T::Real,
    /// The sine.
    pub s: T,
    /// What is left of the two inputs.
    pub r: T,
}

/// A modified rotation from [`rotmg`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModifiedGivens<R> {
    /// The new first weight.
    pub d1: R,
    /// The new second weight.
    pub d2: R,
    /// What is left of the two inputs.
    pub x1: R,
    /// The matrix `H`, as [`rotm`] takes it. The entries that its flag implies are filled in too.
    pub param: [R; 5],
}

/// `(x, y) = (c·x + s·y, c·y − conj(s)·x)`
///
/// ```
/// // A quarter turn.
/// let (mut x, mut y) = ([1.0, 2.0], [3.0, 4.0]);
/// mathmux::blas::rot(&mathmux::Queue::new()?, &mut x, &mut y, 0.0, 1.0)?;
/// assert_eq!((x, y), ([3.0, 4.0], [-1.0, -2.0]));
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the lengths differ.
#[inline]
pub fn rot<'a, T: Scalar>(
    q: &Queue,
    x: impl Into<VecMut<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
    c: T::Real,
    s: T,
) -> Result<()> {
    let (x, y) = (x.into().output(), y.into().output());
    q.entry_point("rot", || {
        let (x, y) = accept_pair(q, x, y)?;
        q.run(Rot { c, s, x, y })
    })
}

/// [`rot`] with a real sine: BLAS's `csrot` and `zdrot`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the lengths differ.
#[doc(alias("csrot", "zdrot"))]
#[inline]
pub fn rot_real<'a, T: Scalar>(
    q: &Queue,
    x: impl Into<VecMut<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
    c: T::Real,
    s: T::Real,
) -> Result<()> {
    let (x, y) = (x.into().output(), y.into().output());
    q.entry_point("rot_real", || {
        let (x, y) = accept_pair(q, x, y)?;
        q.run(RotReal { c, s, x, y })
    })
}

/// `(x, y) = (h11·x + h12·y, h21·x + h22·y)`, where `param` is `[flag, h11, h21, h12, h22]`.
///
/// A flag of −1 uses all four entries. With 0, `h11 = h22 = 1`. With 1, `h21 = −1` and `h12 = 1`.
/// With −2, nothing changes.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the lengths differ, and
/// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for any other flag.
#[inline]
pub fn rotm<'a, T: Real>(
    q: &Queue,
    x: impl Into<VecMut<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
    param: [T; 5],
) -> Result<()> {
    let (x, y) = (x.into().output(), y.into().output());
    q.entry_point("rotm", || {
        let flag: f64 = param[0].into();
        ensure!(
            [-2.0, -1.0, 0.0, 1.0].contains(&flag),
            InvalidArgument,
            "the flag `param[0]` is {flag}, and must be −2, −1, 0 or 1"
        );
        let (x, y) = accept_pair(q, x, y)?;
        q.run(Rotm { param, x, y })
    })
}

/// The rotation that turns `(a, b)` into `(r, 0)`, for [`rot`].
///
/// A real `r` has the sign of the larger input, and a complex one the phase of `a`. If `b` is
/// zero, `c = 1`. Otherwise, if `a` is, `s = 1`. NaN or infinity gives NaN.
///
/// ```
/// let givens = mathmux::blas::rotg(&mathmux::Queue::new()?, 3.0_f64, 4.0)?;
/// assert!((givens.r - 5.0).abs() + (givens.c - 0.6).abs() < 1e-14);
/// # Ok::<(), mathmux::Error>(())
/// ```
pub fn rotg<T: Scalar>(q: &Queue, a: T, b: T) -> Result<Givens<T>> {
    q.entry_point("rotg", || {
        let (zero, one, nan) = (T::Real::zero(), T::Real::one(), T::Real::nan());
        let parts = [a.real(), a.imag(), b.real(), b.imag()];
        let largest = parts.into_iter().fold(zero, |largest, part| largest.max(part.abs()));
        if !parts.into_iter().all(Float::is_finite) {
            return Ok(Givens { c: nan, s: T::from_real(nan), r: T::from_real(nan) });
        } else if b.is_zero() {
            return Ok(Givens { c: one, s: T::zero(), r: a });
        } else if a.is_zero() {
            return Ok(Givens { c: zero, s: T::one(), r: b });
        }
        // Libraries square their inputs, so they get them near 1.
        let over = |x: T, size: T::Real| T::from_parts(x.real() / size, x.imag() / size);
        let times = |x: T, size: T::Real| T::from_parts(x.real() * size, x.imag() * size);
        let (mut near_a, mut near_b) = (over(a, largest), over(b, largest));
        // An input under ε of the other only scales `c` or `s`, so it is lifted to where its square
        // is safe, and that is taken back afterwards.
        let lift = |near: &mut T, given: T| {
            let (size, floor) = (near.modulus(), T::Real::epsilon());
            if size < floor {
                *near = times(over(given, given.modulus()), floor);
            }
            (size / floor).min(one)
        };
        let (c_scale, s_scale) = (lift(&mut near_a, a), lift(&mut near_b, b));
        let mut values = [near_a, near_b, T::zero(), T::zero()];
        q.run(Rotg { values: Output::from_slice(&mut values) })?;
        let [r, _, c, s] = values;
        Ok(Givens { c: c.real() * c_scale, s: times(s, s_scale), r: times(r, largest) })
    })
}

/// The modified rotation `H` that zeroes the second element of `(√d1·x1, √d2·y1)`, for [`rotm`].
///
/// # Errors
/// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless `d1·x1²`, `d2·y1²` and the weights
/// are finite: the reference algorithm never ends on infinity.
pub fn rotmg<R: Real>(q: &Queue, d1: R, d2: R, x1: R, y1: R) -> Result<ModifiedGivens<R>> {
    q.entry_point("rotmg", || {
        ensure!(
            (d1 * x1 * x1).is_finite() && (d2 * y1 * y1).is_finite(),
            InvalidArgument,
            "`d1·x1²` and `d2·y1²` must be finite, for d1 = {d1:?}, d2 = {d2:?}, x1 = {x1:?} and y1 = {y1:?}"
        );
        let zero = R::zero();
        let mut values = [d1, d2, x1, y1, zero, zero, zero, zero, zero];
        q.run(Rotmg { values: Output::from_slice(&mut values) })?;
        let [d1, d2, x1, _, param @ ..] = values;
        Ok(ModifiedGivens { d1, d2, x1, param })
    })
}
