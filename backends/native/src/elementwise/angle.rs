//! Sine, cosine and arctangent. Unlike the system's, they vectorize.

use mathmux_api::Real;
use mathmux_streams::math::{COSINE, Precision, SINE, polynomial, taylor};
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

const ARCTANGENT: [f64; 19] = taylor(3, false);

/// `f32` needs only the first few coefficients.
#[inline(always)]
fn series<R: Real, const N: usize>(coefficients: [f64; N], few: usize, square: R) -> R {
    polynomial(&coefficients.map(R::nearest)[..if size_of::<R>() == 4 { few } else { N }], square)
}

/// Whether an angle has too many turns for [`sin_cos`] to count.
#[inline(always)]
pub(super) fn is_huge<R: Real>(angle: R) -> bool {
    angle.abs() > (R::nearest(128.0) * R::epsilon()).recip()
}

/// The sine and the cosine of an angle that is not [huge](is_huge).
#[inline(always)]
pub(super) fn sin_cos<R: Precision>(angle: R) -> (R, R) {
    /// Their sum is π/2, to 160 bits.
    const QUARTER: [f64; 3] = [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];
    let high = R::nearest(QUARTER[0]);
    let middle = R::nearest(QUARTER[0] - high.into() + QUARTER[1]);
    let low = R::nearest(QUARTER[0] - high.into() - middle.into() + QUARTER[1] + QUARTER[2]);

    let rounded = |x: R, factor: f64| x.mul_add(R::nearest(factor), R::ROUNDER) - R::ROUNDER;
    let quarters = rounded(angle, FRAC_2_PI);
    let rest = quarters.mul_add(-low, quarters.mul_add(-middle, quarters.mul_add(-high, angle)));
    let square = rest * rest;
    let sin = (rest * square).mul_add(series(SINE, 4, square), rest);
    let cos = square.mul_add(series(COSINE, 5, square), R::one());

    // From −2 to 2, without the whole turns.
    let quarters = rounded(quarters, 0.25).mul_add(R::nearest(-4.0), quarters);
    let (sin, cos) = if quarters.abs() == R::one() { (cos, -sin) } else { (sin, cos) };
    if (quarters < R::zero()) | (quarters > R::one()) { (-sin, -cos) } else { (sin, cos) }
}

/// The angle of the point `(x, y)`, from −π to π.
#[inline(always)]
pub(super) fn phase<R: Real>(x: R, y: R) -> R {
    let is_flat = x.abs() > y.abs();
    let (large, small) = if is_flat { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let slope = match small == large {
        // Two zeros or two infinities have no ratio.
        true if large.is_zero() => large,
        true => R::one(),
        false => small / large,
    };
    // Past π/8 the series is slow, so the angle is taken from the diagonal.
    let (start, slope) = match slope > R::nearest(SQRT_2 - 1.0) {
        true => (R::nearest(FRAC_PI_4), (slope - R::one()) / (slope + R::one())),
        false => (R::zero(), slope),
    };
    let square = slope * slope;
    let angle = start + (slope * square).mul_add(series(ARCTANGENT, 8, square), slope);
    let angle = if x.abs() < y.abs() { R::nearest(FRAC_PI_2) - angle } else { angle };
    if x.is_sign_negative() { R::nearest(PI) - angle } else { angle }.copysign(y)
}
