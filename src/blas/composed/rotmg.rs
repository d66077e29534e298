//! The modified Givens rotation: a few operations on the caller's scalars, on every backend.
//!
//! The vendors' own are not used. Netlib's gives a wrong matrix when it rescales both weights, and
//! MKL's loses digits when it rescales at all.

use crate::{Queue, Real, Result};
use mathmux_api::calls::Rotmg;

/// The construction of Lawson, Hanson, Kincaid and Krogh (1979).
pub(super) fn rotmg<R: Real>(_: &Queue, Rotmg { values }: Rotmg<R>) -> Result<()> {
    let values = values.into_slice().and_then(<[R]>::first_chunk_mut::<9>);
    let [d1, d2, x1, y1, param @ ..] = values.expect("the call has nine values on the host");
    let (zero, one, number) = (R::zero(), R::one(), R::nearest);
    let (p1, p2) = (*d1 * *x1, *d2 * *y1);
    let (q1, q2) = (p1 * *x1, p2 * *y1);
    // The rows of H, and the flag that says which of their entries are implied.
    let (mut flag, mut rows) = (-one, [[zero; 2]; 2]);
    if *d1 >= zero && p2 == zero {
        *param = [number(-2.0), one, zero, zero, one];
        return Ok(());
    } else if *d1 >= zero && q1.abs() > q2.abs() && one + (p2 / p1) * (*y1 / *x1) > zero {
        (flag, rows) = (zero, [[one, p2 / p1], [-*y1 / *x1, one]]);
        let growth = one - rows[0][1] * rows[1][0];
        (*d1, *d2, *x1) = (*d1 / growth, *d2 / growth, *x1 * growth);
    } else if *d1 >= zero && q1.abs() <= q2.abs() && q2 >= zero {
        (flag, rows) = (one, [[p1 / p2, one], [-one, *x1 / *y1]]);
        let growth = one + rows[0][0] * rows[1][1];
        (*d1, *d2, *x1) = (*d2 / growth, *d1 / growth, *y1 * growth);
    } else {
        (*d1, *d2, *x1) = (zero, zero, zero);
    }
    // Keeps each weight within 2^±24, by moving powers of two into its row.
    let (step, bound) = (number(4096.0), number(4096.0 * 4096.0));
    for (index, weight) in [d1, d2].into_iter().enumerate() {
        while weight.is_finite()
            && *weight != zero
            && (weight.abs() <= bound.recip() || weight.abs() >= bound)
        {
            let factor = if weight.abs() >= bound { step } else { step.recip() };
            *weight /= factor * factor;
            (flag, rows[index]) = (-one, rows[index].map(|entry| entry * factor));
            *x1 *= if index == 0 { factor } else { one };
        }
    }
    *param = [flag, rows[0][0], rows[1][0], rows[0][1], rows[1][1]];
    Ok(())
}
