//! MINRES, by Paige and Saunders.
//!
//! The Lanczos process runs ahead on the device. The host then takes the rotations of those steps, and updates `x`.

use super::driver::{Run, number, read_reals};
use crate::elementwise::{self as ew, Expression, InPlace};
use crate::{Matrix, Result, Scalar, Vector, blas};

pub(super) fn cycle<T: Scalar>(
    run: &mut Run<T>,
    mut next: Vector<T>,
    x: &mut Vector<T>,
) -> Result<()> {
    let (q, n, most_steps) = (run.q, next.len(), run.next_steps().unwrap_or(0));
    let vector = |len| Vector::<T>::zeros(q, len);
    let (mut v, mut last_v, mut w, mut last_w) = (vector(n)?, vector(n)?, vector(n)?, vector(n)?);
    // The preconditioned Lanczos vectors of these steps, with the diagonal and the off-diagonal that they give.
    let (mut basis, mut diagonal) = (Matrix::<T>::zeros(q, n, most_steps)?, vector(most_steps)?);
    let (mut off_diagonal, mut beta) =
        (Vector::<T::Real>::zeros(q, most_steps)?, Vector::<T::Real>::zeros(q, 1)?);
    let (mut room, mut dot) = (run.room_to_precondition()?, vector(1)?);
    // The preconditioner's norm of the next vector, which is NaN if that is not definite.
    let mut measure =
        |run: &Run<T>, next: &Vector<T>, room: &mut Vector<T>, beta: &mut Vector<T::Real>| {
            if run.preconditioner().is_none() {
                return blas::nrm2_into(q, next, beta);
            }
            blas::dotc_into(q, next, run.precondition(next.into(), room)?, &mut dot)?;
            ew::sqrt(q, dot.real(), beta)
        };
    measure(run, &next, &mut room, &mut beta)?;
    let first = read_reals(&beta)?[0];
    let (mut last_beta, mut eta, mut rotations) = (first, first, [(1.0, 0.0); 2]);

    while let Some(steps) = run.next_steps() {
        for step in 0..steps {
            let preconditioned = if run.preconditioner().is_some() { &room } else { &next };
            ew::div_or_zero(q, preconditioned, beta.cast::<T>(), basis.col_mut(step)?)?;
            std::mem::swap(&mut v, &mut last_v);
            ew::div_or_zero(q, &next, beta.cast::<T>(), &mut v)?;
            run.apply(basis.col(step)?, &mut next)?;
            blas::dotc_into(q, basis.col(step)?, &next, diagonal.slice_mut(step..=step)?)?;
            ew::eval(
                q,
                InPlace - &v * diagonal.slice(step..=step)? - &last_v * beta.cast::<T>(),
                &mut next,
            )?;
            measure(run, &next, &mut room, &mut beta)?;
            crate::copy(q, &beta, off_diagonal.slice_mut(step..=step)?)?;
        }
        for (step, (alpha, beta)) in read_reals(&diagonal)?
            .into_iter()
            .zip(read_reals(&off_diagonal)?)
            .enumerate()
            .take(steps)
        {
            let [(older_cos, older_sin), (cos, sin)] = rotations;
            let unrotated = cos * alpha - older_cos * sin * last_beta;
            let (pivot, above, further) = (
                unrotated.hypot(beta),
                sin * alpha + older_cos * cos * last_beta,
                older_sin * last_beta,
            );
            if pivot == 0.0 || !pivot.is_finite() {
                run.break_down(
                    run.preconditioner().filter(|_| pivot.is_nan()).map(|_| "the preconditioner"),
                );
                break;
            }
            let [further, above, reciprocal, length] =
                [further / pivot, above / pivot, 1.0 / pivot, unrotated / pivot * eta]
                    .map(number::<T>);
            ew::eval(
                q,
                basis.col(step)? * &reciprocal - InPlace * &further - &w * &above,
                &mut last_w,
            )?;
            std::mem::swap(&mut w, &mut last_w);
            ew::mul_add(q, &w, &length, InPlace, &mut *x)?;
            (rotations, last_beta, eta) =
                ([(cos, sin), (unrotated / pivot, beta / pivot)], beta, -beta / pivot * eta);
            if !run.record(eta.abs() / first) {
                break;
            }
        }
        run.keep_if_best(x)?;
    }
    Ok(())
}
