//! LSMR, by Fong and Saunders.
//!
//! The bidiagonalization runs ahead on the device. The host then takes the rotations of those steps, and updates `x`.

use super::driver::{Run, number, read_reals};
use crate::elementwise::{self as ew, Expression, InPlace};
use crate::{Matrix, Result, Scalar, Vector, blas, copy};

pub(super) fn cycle<T: Scalar>(
    run: &mut Run<T>,
    mut u: Vector<T>,
    x: &mut Vector<T>,
) -> Result<()> {
    let (q, n, most_steps) = (run.q, x.len(), run.next_steps().unwrap_or(0));
    let (vector, reals) =
        (|len| Vector::<T>::zeros(q, len), |len| Vector::<T::Real>::zeros(q, len));
    let (mut v, mut product, mut gradient, mut room) =
        (vector(n)?, vector(u.len())?, vector(n)?, run.room_to_precondition()?);
    // The right vectors of these steps, with the lengths of both sides'.
    let (mut basis, mut alphas, mut betas) =
        (Matrix::<T>::zeros(q, n, most_steps)?, reals(most_steps)?, reals(most_steps)?);
    let (mut alpha, mut beta) = (reals(1)?, reals(1)?);
    // `alpha·v = (A·M)ᴴ·u − beta·v`
    let mut advance = |run: &Run<T>,
                       u: &Vector<T>,
                       beta: &Vector<T::Real>,
                       room: &mut Vector<T>,
                       v: &mut Vector<T>,
                       alpha: &mut Vector<T::Real>| {
        run.a.apply_adjoint(q, u.into(), (&mut gradient).into())?;
        let gradient = match run.preconditioner() {
            Some(m) => {
                m.apply_adjoint(q, (&gradient).into(), (&mut *room).into()).map(|()| &*room)?
            }
            None => &gradient,
        };
        ew::eval(q, gradient - InPlace * beta.cast::<T>(), &mut *v)?;
        blas::nrm2_into(q, &*v, &mut *alpha)?;
        ew::div_or_zero(q, InPlace, alpha.cast::<T>(), v)
    };
    advance(run, &u, &beta, &mut room, &mut v, &mut alpha)?;
    let (mut h, mut h_bar, mut y) = (v.try_clone()?, vector(n)?, vector(n)?);
    let first = read_reals(&alpha)?[0];
    let (mut alpha_bar, mut zeta_bar, mut last_rho, mut last_rho_bar, mut cos_bar, mut sin_bar) =
        (first, first, 1.0, 1.0, 1.0, 0.0);

    while let Some(steps) = run.next_steps() {
        for step in 0..steps {
            run.apply(run.precondition((&v).into(), &mut room)?, &mut product)?;
            ew::eval(q, &product - InPlace * alpha.cast::<T>(), &mut u)?;
            blas::nrm2_into(q, &u, &mut beta)?;
            ew::div_or_zero(q, InPlace, beta.cast::<T>(), &mut u)?;
            advance(run, &u, &beta, &mut room, &mut v, &mut alpha)?;
            copy(q, &v, basis.col_mut(step)?)?;
            copy(q, &alpha, alphas.slice_mut(step..=step)?)?;
            copy(q, &beta, betas.slice_mut(step..=step)?)?;
        }
        for (step, (alpha, beta)) in
            read_reals(&alphas)?.into_iter().zip(read_reals(&betas)?).enumerate().take(steps)
        {
            let rho = alpha_bar.hypot(beta);
            let (theta, theta_bar) = (beta / rho * alpha, sin_bar * rho);
            let rho_bar = theta.hypot(cos_bar * rho);
            if !rho_bar.is_normal() {
                run.break_down(None);
                break;
            }
            (alpha_bar, cos_bar, sin_bar) =
                (alpha_bar / rho * alpha, cos_bar * rho / rho_bar, theta / rho_bar);
            let factors = [
                theta_bar / last_rho * (rho / last_rho_bar),
                cos_bar * zeta_bar / rho / rho_bar,
                theta / rho,
            ];
            let [of_h_bar, length, of_h] = factors.map(number::<T>);
            ew::eval(q, &h - InPlace * &of_h_bar, &mut h_bar)?;
            ew::mul_add(q, &h_bar, &length, InPlace, &mut y)?;
            ew::eval(q, basis.col(step)? - InPlace * &of_h, &mut h)?;
            (zeta_bar, last_rho, last_rho_bar) = (-sin_bar * zeta_bar, rho, rho_bar);
            if !run.record(zeta_bar.abs() / first) {
                break;
            }
        }
    }
    copy(q, run.precondition((&y).into(), &mut room)?, x)
}
