//! Conjugate gradients, by Hestenes and Stiefel.

use super::driver::{Run, STRIDE, number, read_reals};
use crate::elementwise::{self as ew, Expression, InPlace};
use crate::{Result, Scalar, Vector, blas};

pub(super) fn cycle<T: Scalar>(
    run: &mut Run<T>,
    mut r: Vector<T>,
    x: &mut Vector<T>,
) -> Result<()> {
    let (q, is_preconditioned) = (run.q, run.preconditioner().is_some());
    let vector = |len| Vector::<T>::zeros(q, len);
    let (mut p, mut ap, mut room) =
        (vector(r.len())?, vector(r.len())?, run.room_to_precondition()?);
    let (mut rho, mut last_rho, mut factor) = (vector(1)?, vector(1)?, vector(1)?);
    // For each step `pᴴ·A·p`, and then `‖r‖²`. The last is that of the step before.
    let mut history = Vector::full(q, 2 * STRIDE + 1, T::one())?;
    let (aim, zero) = (number::<T>(run.aim.powi(2)), [T::zero()]);
    let (mut latest, mut sign) = (2 * STRIDE, 0.0);
    if !is_preconditioned {
        blas::dotc_into(q, &r, &r, history.slice_mut(latest..)?)?;
    }

    while let Some(steps) = run.next_steps() {
        for step in 0..steps {
            let (z, squared) =
                (run.precondition((&r).into(), &mut room)?, history.slice(latest..=latest)?);
            std::mem::swap(&mut rho, &mut last_rho);
            match is_preconditioned {
                true => blas::dotc_into(q, &r, z, &mut rho)?,
                false => ew::eval(q, squared, &mut rho)?,
            }
            ew::div_or_zero(q, &rho, &last_rho, &mut factor)?;
            ew::mul_add(q, InPlace, &factor, z, &mut p)?;
            run.apply(&p, &mut ap)?;
            blas::dotc_into(q, &p, &ap, history.slice_mut(2 * step..=2 * step)?)?;

            // Steps that were submitted past the aim change nothing.
            let (length, excess) = (
                rho.div_or_zero(history.slice(2 * step..=2 * step)?),
                history.slice(latest..=latest)? - &aim,
            );
            ew::select(q, excess, length, &zero, &mut factor)?;
            ew::mul_add(q, &p, &factor, InPlace, &mut *x)?;
            ew::eval(q, InPlace - &ap * &factor, &mut r)?;
            latest = 2 * step + 1;
            blas::dotc_into(q, &r, &r, history.slice_mut(latest..=latest)?)?;
        }
        for step in read_reals(&history)?.chunks(2).take(steps) {
            let curvature = step[0];
            run.record(step[1].sqrt());
            if curvature == 0.0 || curvature * sign < 0.0 {
                run.break_down(Some(if is_preconditioned {
                    "the matrix or the preconditioner"
                } else {
                    "the matrix"
                }));
            }
            sign = curvature.signum();
            if run.next_steps().is_none() {
                break;
            }
        }
        run.keep_if_best(x)?;
    }
    Ok(())
}
