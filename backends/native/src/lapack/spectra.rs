//! Eigenvalues and singular values, by faer.

use super::{eigenvectors, room};
use crate::level3::{output, par};
use crate::memory::copy;
use crate::{Kernels, Pool};
use mathmux_api::calls::{Geev, Gesvd, Heevd};
use mathmux_api::factors::Vectors;
use mathmux_api::{Op, Operand, Result, Scalar, Uplo, error};
use mathmux_faer::{Faer, Failure, MatMut, Spectra};

pub(super) fn register<T: Scalar + Faer + Spectra>(kernels: &mut Kernels) {
    kernels.try_add(heevd::<T>);
    kernels.try_add(gesvd::<T>);
    kernels.try_add(geev::<T>);
}

/// # Safety
/// `a` is writable host memory that nothing else uses while the result lives.
unsafe fn cleared<'a, T: Scalar>(a: Operand<T>) -> MatMut<'a, T> {
    // SAFETY: passed on from the caller.
    unsafe {
        copy(Operand::reading(&[T::zero()]).broadcast(a.shape), *a);
        output(a)
    }
}

/// # Safety
/// `info` is writable.
unsafe fn report(outcome: Result<(), Failure>, info: Operand<i32>) -> Result<()> {
    // SAFETY: passed on from the caller.
    unsafe { *info.ptr() = outcome.is_err().into() };
    match outcome {
        Err(Failure::OutOfMemory(bytes)) => {
            Err(error!(OutOfMemory, "a workspace of {bytes} bytes does not fit in host memory"))
        }
        _ => Ok(()),
    }
}

unsafe fn heevd<T: Scalar + Spectra>(
    pool: &Pool,
    &Heevd { uplo, vectors, a, w, info }: &Heevd<T>,
) -> Result<()> {
    let n = a.rows();
    let (_memory, [lower, values]) = room([(n, n), (n, 1)])?;
    // SAFETY: the call is valid, and the room is written before it is read.
    unsafe {
        copy(*if uplo == Uplo::Lower { a } else { a.after(Op::Adjoint) }, *lower);
        let vectors = vectors.then(|| cleared(a));
        let outcome = T::hermitian_eigen(
            output(lower).as_ref(),
            cleared(values),
            vectors,
            par(pool, [n, n, n / 8]),
        );
        (0..n).for_each(|i| *w.at(i, 0) = (*values.at(i, 0)).real());
        report(outcome, info)
    }
}

unsafe fn gesvd<T: Scalar + Spectra>(
    pool: &Pool,
    &Gesvd { vectors, a, s, u, vh, info }: &Gesvd<T>,
) -> Result<()> {
    let [m, n, _] = a.shape;
    let (_memory, [v, values]) = room([(vh.rows(), vh.rows()), (n, 1)])?;
    // SAFETY: the call is valid, and the room is written before it is read.
    unsafe {
        let factors = (vectors != Vectors::None).then(|| (cleared(u), cleared(v)));
        let has_factors = factors.is_some();
        let outcome =
            T::svd(output(a).as_ref(), cleared(values), factors, par(pool, [m, n, n / 8]));
        (0..n).for_each(|i| *s.at(i, 0) = (*values.at(i, 0)).real());
        if has_factors {
            copy(*v.after(Op::Adjoint), *vh);
        }
        report(outcome, info)
    }
}

unsafe fn geev<T: Scalar + Faer + Spectra>(
    pool: &Pool,
    &Geev { vectors, a, w, v, info }: &Geev<T>,
) -> Result<()> {
    let n = a.rows();
    // SAFETY: the call is valid.
    unsafe {
        let outcome = T::eigen(
            output(a).as_ref(),
            cleared(w),
            vectors.then(|| cleared(v)),
            par(pool, [n, n, n / 8]),
        );
        if vectors && outcome.is_ok() {
            eigenvectors::finish(pool, a, w, v)?;
        }
        report(outcome, info)
    }
}
