//! cuSOLVER's eigenvalues and singular values.

use super::{Library, SolverFn, always, api64, has_kernels, ty};
use crate::Stream;
use mathmux_api::calls::raw::{Dgmm, Geev, Gemm, Gesvd, Heevd, Heevdx, Nrm2};
use mathmux_api::factors::Vectors;
use mathmux_api::{Accelerator, Batched, Op, RawOperand, RawView, Result, Scalar, Side};
use mathmux_kernels::guards::{dither, sort_pairs};
use mathmux_kernels::steps;
use mathmux_kernels::{Scratch, copy_matrix, map};
use mathmux_loader::{Plain, Value};
use std::ffi::{c_int, c_void};

const NO_VECTORS: c_int = 0;
const VECTORS: c_int = 1;
const RANGE_OF_INDICES: c_int = 1002;

pub(super) const CONSTANTS: &[(&str, c_int)] = &[
    ("CUSOLVER_EIG_MODE_NOVECTOR", NO_VECTORS),
    ("CUSOLVER_EIG_MODE_VECTOR", VECTORS),
    ("CUSOLVER_EIG_RANGE_I", RANGE_OF_INDICES),
];

fn job(vectors: bool) -> Plain<c_int> {
    Plain(if vectors { VECTORS } else { NO_VECTORS })
}

fn letter(vectors: Vectors) -> Plain<u8> {
    Plain(match vectors {
        Vectors::None => b'N',
        Vectors::Thin => b'S',
        Vectors::Full => b'A',
    })
}

/// A call, with a number on the host for the function to write.
#[derive(Clone, Copy)]
struct Reporting<C, V>(C, *mut V);

pub(super) fn bind<T: Scalar>(l: &mut Library<'_>) {
    // These three can leave close values out of order.
    let all = api64! { l, "Xsyevd", |Heevd::<T> { uplo, vectors, a, w, info }, s|
        (s.params(), job(vectors), uplo, a.rows(), ty::<T>(), a, a.ld(), ty::<T::Real>(), w,
         ty::<T>()) (info)
    };
    l.add_with(all, always, |function, stream, call: &Heevd<T>| {
        // SAFETY: the call is valid, so its matrix is writable device memory.
        unsafe {
            dither(stream, call.uplo, call.a)?;
            function.run(stream, call)?;
            sort_pairs(stream, call.w, call.vectors.then_some(call.a))
        }
    });

    let batch = api64! { l, "XsyevBatched", |Batched(Heevd::<T> { uplo, vectors, a, w, info }), s|
        (s.params(), job(vectors), uplo, a.rows(), ty::<T>(), a, a.ld(), ty::<T::Real>(), w,
         ty::<T>()) (info) + a.count()
    };
    l.add_with(batch, has_kernels::<T>, |function, stream, calls: &Batched<Heevd<T>>| {
        // Its workspace grows with the count, and its indices have 32 bits.
        let most = ((1 << 26) / calls.0.a.rows().pow(2)).clamp(1, 1 << 14);
        // SAFETY: the call is valid, and so is each part of it.
        unsafe {
            dither(stream, calls.0.uplo, calls.0.a)?;
            calls.chunks(most).try_for_each(|chunk| function.run(stream, &chunk))?;
            sort_pairs(stream, calls.0.w, calls.0.vectors.then_some(calls.0.a))
        }
    });

    let some = api64! { l, "Xsyevdx", |Reporting(Heevdx::<T> { uplo, first, a, w, z, info }, found), s|
        (s.params(), job(true), Plain(RANGE_OF_INDICES), uplo, a.rows(), ty::<T>(), a, a.ld(),
         Value(0.0_f64), Value(0.0_f64), first + 1, first + z.cols(), Plain::<*mut i64>(found),
         ty::<T::Real>(), w, ty::<T>()) (info)
    };
    l.add_with(some, always, |function, stream, &call: &Heevdx<T>| {
        let mut found = 0;
        // SAFETY: the call is valid, `found` outlives the wait, and `a` has more columns than `z`.
        unsafe {
            dither(stream, call.uplo, call.a)?;
            function.run(stream, &Reporting(call, &raw mut found)).and(stream.sync())?;
            copy_matrix(stream, call.a.block(0, 0, call.z.rows(), call.z.cols()), call.z)?;
            sort_pairs(stream, call.w.block(0, 0, call.z.cols(), 1), Some(call.z))
        }
    });

    l.add(api64! { l, "Xgeev", |Geev::<T> { vectors, a, w, v, info }, s|
        (s.params(), job(false), job(vectors), a.rows(), ty::<T>(), a, a.ld(), ty::<T>(), w,
         ty::<T>(), Plain(std::ptr::null_mut::<c_void>()), 1_usize, ty::<T>(), v, v.ld(), ty::<T>())
         (info)
    });

    let by_qr = api64! { l, "Xgesvd", |Gesvd::<T> { vectors, a, s: values, u, vh, info }, s|
        (s.params(), letter(vectors), letter(vectors), a.rows(), a.cols(), ty::<T>(), a, a.ld(),
         ty::<T::Real>(), values, ty::<T>(), u, u.ld().max(a.rows()), ty::<T>(), vh,
         vh.ld().max(a.cols()), ty::<T>()) (info)
    };
    // Here `vh` gets V itself.
    let polar = api64! { l, "Xgesvdp", |Reporting(Gesvd::<T> { vectors, a, s: values, u, vh, info }, error), s|
        (s.params(), job(vectors != Vectors::None), Plain(c_int::from(vectors != Vectors::Full)),
         a.rows(), a.cols(), ty::<T>(), a, a.ld(), ty::<T::Real>(), values, ty::<T>(), u, u.ld(),
         ty::<T>(), vh, vh.ld(), ty::<T>()) (info, Plain::<*mut f64>(error))
    };
    l.add_with(by_qr, always, move |by_qr, stream, call: &Gesvd<T>| {
        /// Below this many columns, the QR iteration is the quicker.
        const LARGE: usize = 48;
        let polar =
            polar.as_ref().filter(|_| call.a.cols() >= LARGE && map::is_usable(stream, T::TYPE));
        // SAFETY: the call is valid.
        match polar.map_or(Ok(false), |polar| unsafe { by_polar(polar, stream, call) }) {
            Ok(true) => Ok(()),
            Err(error) if error.is_device_lost() => Err(error),
            // The QR iteration takes less memory, and does not break down.
            // SAFETY: the call is valid, and `by_polar` has left its matrix as it was.
            _ => unsafe { by_qr.run(stream, call) },
        }
    });
}

/// Decomposes a copy through its polar form, and says whether the result is good.
///
/// On an ill-conditioned matrix the function may fail, or perturb it and say so, or lose digits and
/// say nothing. The residual tells, so the vectors are computed also when they are not wanted.
///
/// # Safety
/// The call is valid.
unsafe fn by_polar<T: Scalar>(
    polar: &SolverFn<Reporting<Gesvd<T>, f64>>,
    stream: &Stream,
    call: &Gesvd<T>,
) -> Result<bool> {
    let ([m, n, _], has_vectors) = (call.a.shape, call.vectors != Vectors::None);
    let (_v_memory, v) = Scratch::matrices::<T>(stream, [n, n, 1])?;
    let (_u_memory, spare) =
        Scratch::matrices::<T>(stream, [m, if has_vectors { 0 } else { n }, 1])?;
    let (vectors, u) = if has_vectors { (call.vectors, call.u) } else { (Vectors::Thin, spare) };
    let epsilon = if size_of::<T::Real>() == 4 { f32::EPSILON.into() } else { f64::EPSILON };
    let (tolerance, mut perturbation) = ((16.0 + 4.0 * (m as f64).sqrt()) * epsilon, 0.0);
    // SAFETY: the call is valid, the rest is new, and `perturbation` outlives the wait.
    unsafe {
        let (_a_memory, a) = Scratch::copy_of(stream, call.a)?;
        let attempt = Gesvd { vectors, a, u, vh: v, ..*call };
        polar.run(stream, &Reporting(attempt, &raw mut perturbation)).and(stream.sync())?;
        // The matrix is balanced, so its norm is at least a quarter.
        if perturbation > epsilon || steps::read(stream, call.info)? != 0 {
            return Ok(false);
        }
        if has_vectors {
            map::assign(stream, *v.after(Op::Adjoint), *call.vh)?;
        }
        copy_matrix(stream, call.a, a)?;
        Ok(backward_error(stream, a, u.block(0, 0, m, n), call.s, v)? <= tolerance)
    }
}

/// `‖a − u·diag(s)·vᴴ‖ / ‖a‖` in the Frobenius norm. It overwrites `a` and `v`.
///
/// # Safety
/// The operands are dense device memory, and have the shapes of a thin SVD.
unsafe fn backward_error<T: Scalar>(
    stream: &Stream,
    a: RawOperand<T>,
    u: RawOperand<T>,
    s: RawOperand<T::Real>,
    v: RawOperand<T>,
) -> Result<f64> {
    let (_norm_memory, result) = Scratch::matrices::<T::Real>(stream, [1; 3])?;
    let (_x_memory, x) = Scratch::matrices::<T>(stream, s.shape)?;
    let elements = RawOperand::<T>::new(RawView::dense(a.origin, T::TYPE, [a.len(), 1, 1], true));
    let (op_b, one) = (Op::adjoint(T::TYPE), T::one());
    // SAFETY: the shapes agree, and `x` and `result` are new. `dgmm` may work in place.
    unsafe {
        let norm = || -> Result<f64> {
            steps::run(stream, Nrm2 { x: elements, result })?;
            Ok(steps::read(stream, result)?.into())
        };
        let size = norm()?;
        stream.zero(x.origin, x.len() * size_of::<T>())?;
        super::factors::copy_leading_bytes(stream, s, x)?;
        steps::run(stream, Dgmm { side: Side::Right, a: v, x, c: v })?;
        steps::run(
            stream,
            Gemm { op_a: Op::None, op_b, alpha: -one, beta: one, a: u, b: v, c: a },
        )?;
        Ok(norm()? / size)
    }
}
