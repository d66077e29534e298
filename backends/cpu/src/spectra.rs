//! Guarding eigenvalues and singular values against underflow, with [noise](dither).
//!
//! `sterf`, which finds eigenvalues alone, spoils even the largest where a square is subnormal. Nothing
//! shows that, so its matrix gets noise from the start. Other failures show: divide and conquer gives up
//! on a few graded matrices, and MKL gives NaN for a subnormal block. They get a second try with noise.

use crate::lapack::LARGEST_SMALL_QR;
use crate::wrapper::{Guard, Inner, Wrapper};
use mathmux_api::calls::raw::{Gesvd, Heevd};
use mathmux_api::{Element, Operands, Part, RawCall, RawOperand, Result, Scalar};
use mathmux_api::{dither, downcast, for_types, memory};
use std::sync::Arc;

/// The guards of a library, which `may_be_mkl`.
pub(crate) fn guards(may_be_mkl: bool) -> Vec<Guard> {
    let mut all = Vec::new();
    for_types!(T in scalar => {
        let of_svd = if may_be_mkl && T::TYPE.is_complex() { of_mkls_complex_gesvd } else { of_gesvd };
        all.extend([guard(of_heevd::<T>), guard::<_, T>(of_svd)]);
    });
    all
}

fn guard<C: RawCall, T: Scalar>(problem: fn(&C) -> Option<Problem<T>>) -> Guard {
    Guard { key: C::KEY, wrapper: Arc::new(WithNoise(problem)) }
}

/// What the guard needs of a call.
struct Problem<T: Scalar> {
    part: Part,
    a: RawOperand<T>,
    values: RawOperand<T::Real>,
    info: RawOperand<i32>,
    /// Whether there is to be no try without noise.
    needs_noise: bool,
}

fn of_heevd<T: Scalar>(&Heevd { uplo, vectors, a, w, info }: &Heevd<T>) -> Option<Problem<T>> {
    // Order 2 takes a formula, and no iteration.
    let (part, needs_noise) = (Part::Triangle(uplo), !vectors && a.rows() > 2);
    Some(Problem { part, a, values: w, info, needs_noise })
}

fn of_gesvd<T: Scalar>(&Gesvd { a, s, info, .. }: &Gesvd<T>) -> Option<Problem<T>> {
    // The copy of a tall matrix would be far larger than the workspace.
    let is_tall = a.rows() > (4 * a.cols()).max(1024);
    (!is_tall).then_some(Problem { part: Part::All, a, values: s, info, needs_noise: false })
}

/// A small matrix that is not square can start with the QR that gives NaN, about which MKL then prints.
fn of_mkls_complex_gesvd<T: Scalar>(call: &Gesvd<T>) -> Option<Problem<T>> {
    let needs_noise = (call.a.cols() + 1..=LARGEST_SMALL_QR).contains(&call.a.rows());
    of_gesvd(call).map(|problem| Problem { needs_noise, ..problem })
}

/// Picks the problem out of a call that is to be guarded.
struct WithNoise<C, T: Scalar>(fn(&C) -> Option<Problem<T>>);

impl<C: RawCall, T: Scalar> Wrapper for WithNoise<C, T> {
    unsafe fn run(&self, call: &dyn Operands, inner: Inner<'_>) -> Result<()> {
        match self.0(downcast(call)) {
            // SAFETY: the problem's operands are those of the valid call.
            Some(problem) => unsafe { problem.solve(&|| inner(call)) },
            None => inner(call),
        }
    }
}

impl<T: Scalar> Problem<T> {
    /// # Safety
    /// The operands are writable host memory, and `run` writes the values and `info`.
    unsafe fn solve(self, run: &dyn Fn() -> Result<()>) -> Result<()> {
        let Problem { part, a, values, info, needs_noise } = self;
        let (rows, mut saved) = (a.rows(), memory::filled(a.len(), T::zero())?);
        for (j, column) in saved.chunks_mut(rows).enumerate() {
            // SAFETY: the place is within the matrix.
            part.rows(j, rows).for_each(|i| column[i] = unsafe { *a.at(i, j) });
        }
        // SAFETY: it is only called after `run`, which has written these.
        let has_failed = || unsafe {
            *info.ptr() != 0 || (0..values.rows()).any(|i| (*values.at(i, 0)).into().is_nan())
        };
        if needs_noise {
            dither::apply(part, rows, &mut saved);
        } else {
            run()?;
            if !has_failed() {
                return Ok(());
            }
            dither::apply_fully(part, rows, &mut saved);
        }
        for (j, column) in saved.chunks(rows).enumerate() {
            // SAFETY: the place is within the matrix.
            part.rows(j, rows).for_each(|i| unsafe { *a.at(i, j) = column[i] });
        }
        drop(saved);
        run()?;
        // SAFETY: `info` is writable.
        unsafe { *info.ptr() = has_failed().into() };
        Ok(())
    }
}
