//! Eigenvalues and singular values, mostly by faer.

use super::reflectors::{geqrf, unmqr};
use super::room;
use crate::level3::{output, par};
use crate::memory::{apply_beta, copy};
use crate::small::{self, Wide};
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Geev, Geqrf, Gesvd, Heevd, Unmqr};
use mathmux_api::factors::Vectors;
use mathmux_api::{Op, RawOperand, Result, Scalar, Side, Uplo, error};
use mathmux_faer::{Faer, Failure, MatMut, Spectra};

pub(super) fn register<T: Wide + Faer + Spectra>(kernels: &mut Kernels) {
    kernels.try_add(heevd::<T>);
    kernels.try_add(gesvd::<T>);
    kernels.try_add(geev::<T>);
}

/// # Safety
/// `a` is writable host memory that nothing else uses while the result lives.
unsafe fn cleared<'a, T: Scalar>(a: RawOperand<T>) -> MatMut<'a, T> {
    // SAFETY: `a` is writable, and once it is filled only the result uses it.
    unsafe {
        copy(RawOperand::reading(&[T::zero()]).broadcast(a.shape), *a);
        output(a)
    }
}

/// # Safety
/// `info` is writable.
unsafe fn report(outcome: Result<(), Failure>, info: RawOperand<i32>) -> Result<()> {
    // SAFETY: `info` is one writable element.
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

/// A tall matrix is first reduced to its triangle `R`. faer would do so too, but its sums down the
/// columns lose digits, and its threads wait on one another.
unsafe fn gesvd<T: Wide + Faer + Spectra>(pool: &Pool, call: &Gesvd<T>) -> Result<()> {
    let (Gesvd { vectors, a, u, .. }, [m, n, _]) = (*call, call.a.shape);
    // A small triangle then goes to the kernel that keeps its digits on graded matrices.
    let shortest_tall =
        if n <= small::LARGEST_ORDER { small::LARGEST_ORDER + 1 } else { (4 * n).max(1024) };
    if m < shortest_tall {
        // SAFETY: the call is valid.
        return unsafe { gesvd_directly(pool, call) };
    }
    let (_memory, [tau, r]) = room([(n, 1), (n, n)])?;
    // SAFETY: the call is valid, `r` is written before it is read, and a `u` that is wanted has at
    // least `n` columns.
    unsafe {
        geqrf(pool, &Geqrf { a, tau })?;
        apply_beta(T::zero(), r);
        (0..n).for_each(|j| copy(*a.block(0, j, j + 1, 1), *r.block(0, j, j + 1, 1)));
        if vectors == Vectors::None {
            return gesvd_directly(pool, &Gesvd { a: r, ..*call });
        }
        apply_beta(T::zero(), u);
        (n..u.cols()).for_each(|j| *u.at(j, j) = T::one());
        gesvd_directly(pool, &Gesvd { a: r, u: u.block(0, 0, n, n), ..*call })?;
        unmqr(pool, &Unmqr { side: Side::Left, op: Op::None, a, tau, c: u })
    }
}

/// faer's bidiagonal iteration can stall on a cluster, and loses digits on a small graded matrix. So
/// the kernel for batches takes small matrices, and those that faer gives up on.
unsafe fn gesvd_directly<T: Wide + Spectra>(pool: &Pool, call: &Gesvd<T>) -> Result<()> {
    let vectors = small::Vectors::widest();
    // SAFETY: the call is valid, and faer leaves `a` as it is.
    unsafe {
        if vectors.is_none() || call.a.rows() > small::LARGEST_ORDER {
            gesvd_by_faer(pool, call)?;
            if *call.info.ptr() == 0 {
                return Ok(());
            }
        }
        vectors.map_or(Ok(()), |vectors| small::gesvd(vectors, call))
    }
}

unsafe fn gesvd_by_faer<T: Scalar + Spectra>(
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

/// The vectors are of any length, and some may be poor: `lapack::geev` checks and mends them.
unsafe fn geev<T: Scalar + Spectra>(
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
        report(outcome, info)
    }
}
