//! Taking the units out of a sparse matrix before it is factored.

use super::host::{HostCsr, is_finite};
use crate::{Result, Scalar};
use mathmux_api::factors::{logb, narrow, times_power_of_two, widen};
use mathmux_api::sparse::Method;
use mathmux_api::{error, memory};
use num_traits::Float;

/// A matrix whose rows and columns are multiplied by powers of two.
pub struct Scaled<T> {
    pub a: HostCsr<T>,
    pub exponents: [Vec<i32>; 2],
}

pub fn size<T: Scalar>(value: T) -> f64 {
    value.real().abs().max(value.imag().abs()).into()
}

/// The exponent of a value's larger part, unless it is zero or not finite.
pub fn exponent<T: Scalar>(value: T) -> Option<i32> {
    logb(widen(value)).filter(|_| is_finite(value))
}

/// `value·2^exponent`
pub fn times_power<T: Scalar>(value: T, exponent: i32) -> T {
    narrow(times_power_of_two(widen(value), exponent.into()))
}

impl<T: Scalar> Scaled<T> {
    pub fn new(mut a: HostCsr<T>, method: Method) -> Result<Self> {
        let exponents = match method {
            Method::Cholesky => {
                let of_row =
                    |i: usize| exponent(a.get(i, i)).filter(|_| a.get(i, i).real().into() > 0.0);
                if let Some(index) = (0..a.pattern.rows()).find(|&i| of_row(i).is_none()) {
                    return Err(error::not_positive_definite(index));
                }
                let halves = || {
                    memory::collect(
                        (0..a.pattern.rows()).map(|i| -of_row(i).unwrap_or(0).div_euclid(2)),
                    )
                };
                [halves()?, halves()?]
            }
            // Scaling the rows would change a least-squares problem.
            _ => equilibrate(&a, method != Method::Qr, unscaled(&a)?)?,
        };
        for ((i, j), value) in a.pattern.places().zip(&mut a.values) {
            *value = times_power(*value, exponents[0][i] + exponents[1][j]);
            // Only an element that is far larger than its diagonal can overflow.
            if !is_finite(*value) {
                return Err(error::not_positive_definite(i.max(j)));
            }
        }
        Ok(Scaled { a, exponents })
    }

    /// The same matrix in a scaling that does not depend on the units in which it came.
    pub fn centered(mut self) -> Result<Self> {
        let more = equilibrate(&self.a, true, center(&self.a)?)?;
        for ((i, j), value) in self.a.pattern.places().zip(&mut self.a.values) {
            *value = times_power(*value, more[0][i] + more[1][j]);
        }
        for (exponent, more) in self.exponents.iter_mut().flatten().zip(more.iter().flatten()) {
            *exponent += more;
        }
        Ok(self)
    }
}

/// Zeros for the rows, and for the columns.
fn unscaled<T: Scalar, E: Clone + Default>(a: &HostCsr<T>) -> Result<[Vec<E>; 2]> {
    Ok([
        memory::filled(a.pattern.rows(), E::default())?,
        memory::filled(a.pattern.cols(), E::default())?,
    ])
}

/// The exponents that bring the geometric mean of each row and column near 1: Curtis and Reid's scaling, by relaxation.
fn center<T: Scalar>(a: &HostCsr<T>) -> Result<[Vec<i32>; 2]> {
    let (of_entries, mut shifts) =
        (memory::collect(a.values.iter().map(|&value| exponent(value)))?, unscaled::<T, f64>(a)?);
    let mut quiet_sweeps = 0;
    for side in [0, 1].into_iter().cycle().take(200) {
        let mut totals = memory::filled(shifts[side].len(), (0.0, 0.0_f64))?;
        for ((i, j), own) in a.pattern.places().zip(&of_entries) {
            let (Some(own), (sum, count)) = (own, &mut totals[[i, j][side]]) else { continue };
            (*sum, *count) = (*sum + f64::from(*own) + shifts[0][i] + shifts[1][j], *count + 1.0);
        }
        quiet_sweeps += 1;
        for (shift, (sum, count)) in shifts[side].iter_mut().zip(totals) {
            *shift -= sum / count.max(1.0);
            if sum.abs() > count / 16.0 {
                quiet_sweeps = 0;
            }
        }
        if quiet_sweeps == 2 {
            break;
        }
    }
    let rounded =
        |side: usize| memory::collect(shifts[side].iter().map(|shift| shift.round() as i32));
    Ok([rounded(0)?, rounded(1)?])
}

/// Changes `exponents` until the largest entry of each column is near 1, and of each row too if it `scales_rows`. This is
/// Ruiz's iteration. It fails if one of those has only zeros.
fn equilibrate<T: Scalar>(
    a: &HostCsr<T>,
    scales_rows: bool,
    mut exponents: [Vec<i32>; 2],
) -> Result<[Vec<i32>; 2]> {
    let of_entries = memory::collect(a.values.iter().map(|&value| exponent(value)))?;
    // Each round halves what is left of the range of exponents.
    for _ in 0..16 {
        let mut peaks = unscaled::<T, Option<i32>>(a)?;
        for ((i, j), own) in a.pattern.places().zip(&of_entries) {
            let scaled = own.map(|own| own + exponents[0][i] + exponents[1][j]);
            (peaks[0][i], peaks[1][j]) = (peaks[0][i].max(scaled), peaks[1][j].max(scaled));
        }
        let mut has_changed = false;
        for (side, line) in ["row", "column"].into_iter().enumerate().skip((!scales_rows).into()) {
            for (index, (exponent, peak)) in
                exponents[side].iter_mut().zip(&peaks[side]).enumerate()
            {
                let peak = peak.ok_or_else(|| {
                    error::singular_because(index, format_args!(": {line} {index} has only zeros"))
                })?;
                *exponent -= peak / 2;
                has_changed |= peak / 2 != 0;
            }
        }
        if !has_changed {
            break;
        }
    }
    Ok(exponents)
}
