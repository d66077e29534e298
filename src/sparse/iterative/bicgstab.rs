//! BiCGStab, by van der Vorst.

use super::driver::{Run, STRIDE, number};
use crate::elementwise::{self as ew, Expression, InPlace};
use crate::{Result, Scalar, Vector, blas};

pub(super) fn cycle<T: Scalar>(
    run: &mut Run<T>,
    mut r: Vector<T>,
    x: &mut Vector<T>,
) -> Result<()> {
    // At a breakdown the residual may be above the first guess's, and going back to that would only repeat the steps.
    while run_to_breakdown(run, &mut r, x)? {}
    Ok(())
}

/// Says whether the method has broken down after some progress, and can start again from the residual that it leaves.
fn run_to_breakdown<T: Scalar>(
    run: &mut Run<T>,
    r: &mut Vector<T>,
    x: &mut Vector<T>,
) -> Result<bool> {
    let first = run.counter.iterations + 1;
    let (q, shadow) = (run.q, r.try_clone()?);
    let (vector, one) = (|len| Vector::<T>::zeros(q, len), || Vector::full(q, 1, T::one()));
    let (mut p, mut v, mut t, mut room) =
        (vector(r.len())?, vector(r.len())?, vector(r.len())?, run.room_to_precondition()?);
    let (mut rho, mut last_rho, mut alpha, mut beta, mut omega, mut dot) =
        (one()?, one()?, one()?, one()?, one()?, one()?);
    let (mut squared, mut length) = (one()?, Vector::<T::Real>::zeros(q, 1)?);
    // For each step `‖r‖²`, and then alpha and omega, which are zero if the method has broken down.
    let mut history = vector(3 * STRIDE)?;
    let (aim, zero) = (number::<T>(run.aim.powi(2)), [T::zero()]);

    while let Some(steps) = run.next_steps() {
        for step in 0..steps {
            std::mem::swap(&mut rho, &mut last_rho);
            blas::dotc_into(q, &shadow, &*r, &mut rho)?;
            ew::mul(q, rho.div_or_zero(&last_rho), alpha.div_or_zero(&omega), &mut beta)?;
            ew::eval(q, (InPlace - &v * &omega) * &beta + &*r, &mut p)?;
            let direction = run.precondition((&p).into(), &mut room)?;
            run.apply(direction, &mut v)?;
            blas::dotc_into(q, &shadow, &v, &mut dot)?;
            // Steps that were submitted past the aim change nothing.
            ew::select(q, &squared - &aim, rho.div_or_zero(&dot), &zero, &mut alpha)?;
            ew::mul_add(q, direction, &alpha, InPlace, &mut *x)?;
            ew::eval(q, InPlace - &v * &alpha, &mut *r)?;

            let direction = run.precondition((&*r).into(), &mut room)?;
            run.apply(direction, &mut t)?;
            blas::dotc_into(q, &t, &*r, &mut dot)?;
            blas::nrm2_into(q, &t, &mut length)?;
            let least_squares = dot.div_or_zero(length.cast::<T>()).div_or_zero(length.cast::<T>());
            ew::select(q, &squared - &aim, least_squares, &zero, &mut omega)?;
            ew::mul_add(q, direction, &omega, InPlace, &mut *x)?;
            ew::eval(q, InPlace - &t * &omega, &mut *r)?;
            blas::dotc_into(q, &*r, &*r, &mut squared)?;
            for (at, value) in (3 * step..).zip([&squared, &alpha, &omega]) {
                crate::copy(q, value, history.slice_mut(at..=at)?)?;
            }
        }
        for step in history.to_vec()?.chunks(3).take(steps) {
            if !run.record(step[0].real().into().sqrt()) {
                break;
            } else if step[1].is_zero() || step[2].is_zero() {
                if run.counter.iterations > first {
                    return Ok(true);
                }
                run.break_down(None);
                break;
            }
        }
        run.keep_if_best(x)?;
    }
    Ok(false)
}
