//! cuSOLVER's eigenvalues and singular values.

use super::{Library, Step, ty, wide};
use crate::Stream;
use crate::kernels::{map, survey};
use mathmux_api::calls::{Geev, Gesvd, Heevd, Heevdx};
use mathmux_api::factors::Vectors;
use mathmux_api::{Accelerator, Batched, Op, Result, Scalar};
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
    l.add(wide! { l, "Xsyevd", |Heevd::<T> { uplo, vectors, a, w, info }, s|
        (s.params(), job(vectors), uplo, a.rows(), ty::<T>(), a, a.ld(), ty::<T::Real>(), w,
         ty::<T>()) (info)
    });

    let batch = wide! { l, "XsyevBatched", |Batched(Heevd::<T> { uplo, vectors, a, w, info }), s|
        (s.params(), job(vectors), uplo, a.rows(), ty::<T>(), a, a.ld(), ty::<T::Real>(), w,
         ty::<T>()) (info) + a.count()
    };
    l.add_with(batch, super::has_kernels::<T>, |step, stream, calls: &Batched<Heevd<T>>| {
        // Its workspace grows with the count, and its indices have 32 bits.
        let most = ((1 << 26) / calls.0.a.rows().pow(2)).clamp(1, 1 << 14);
        calls.chunks(most).try_for_each(|chunk| step.run(stream, &chunk))?;
        // It can leave values out of order.
        // SAFETY: the call is valid.
        unsafe { survey::sort_pairs(stream, &calls.0) }
    });

    let some = wide! { l, "Xsyevdx", |Reporting(Heevdx::<T> { uplo, first, a, w, z, info }, found), s|
        (s.params(), job(true), Plain(RANGE_OF_INDICES), uplo, a.rows(), ty::<T>(), a, a.ld(),
         Value(0.0_f64), Value(0.0_f64), first + 1, first + z.cols(), Plain::<*mut i64>(found),
         ty::<T::Real>(), w, ty::<T>()) (info)
    };
    l.add_with(
        some,
        |_| true,
        |step, stream, &call: &Heevdx<T>| {
            let mut found = 0;
            step.run(stream, &Reporting(call, &raw mut found)).and(stream.sync())?;
            // SAFETY: the call is valid, and `a` has more columns than `z`.
            unsafe { stream.copy_matrix(call.a.block(0, 0, call.z.rows(), call.z.cols()), call.z) }
        },
    );

    l.add(wide! { l, "Xgeev", |Geev::<T> { vectors, a, w, v, info }, s|
        (s.params(), job(false), job(vectors), a.rows(), ty::<T>(), a, a.ld(), ty::<T>(), w,
         ty::<T>(), Plain(std::ptr::null_mut::<c_void>()), 1_usize, ty::<T>(), v, v.ld(), ty::<T>())
         (info)
    });

    let by_qr = wide! { l, "Xgesvd", |Gesvd::<T> { vectors, a, s: values, u, vh, info }, s|
        (s.params(), letter(vectors), letter(vectors), a.rows(), a.cols(), ty::<T>(), a, a.ld(),
         ty::<T::Real>(), values, ty::<T>(), u, u.ld().max(a.rows()), ty::<T>(), vh,
         vh.ld().max(a.cols()), ty::<T>()) (info)
    };
    // Here `vh` gets V itself.
    let polar = wide! { l, "Xgesvdp", |Reporting(Gesvd::<T> { vectors, a, s: values, u, vh, info }, error), s|
        (s.params(), job(vectors != Vectors::None), Plain(c_int::from(vectors != Vectors::Full)),
         a.rows(), a.cols(), ty::<T>(), a, a.ld(), ty::<T::Real>(), values, ty::<T>(), u, u.ld(),
         ty::<T>(), vh, vh.ld(), ty::<T>()) (info, Plain::<*mut f64>(error))
    };
    l.add_with(
        by_qr,
        |_| true,
        move |by_qr, stream, call: &Gesvd<T>| {
            /// Below this many columns, the QR iteration is the quicker.
            const LARGE: usize = 48;
            let polar = polar
                .as_ref()
                .filter(|_| call.a.cols() >= LARGE && map::is_usable(stream, T::TYPE));
            // SAFETY: the call is valid.
            let is_done =
                polar.map_or(Ok(false), |polar| unsafe { by_polar(polar, stream, call) })?;
            if is_done { Ok(()) } else { by_qr.run(stream, call) }
        },
    );
}

/// Decomposes a copy through its polar form, and says whether the result is good. A matrix that is
/// nearly singular is perturbed first, by an amount that the function reports.
///
/// # Safety
/// The call is valid.
unsafe fn by_polar<T: Scalar>(
    polar: &Step<Reporting<Gesvd<T>, f64>>,
    stream: &Stream,
    call: &Gesvd<T>,
) -> Result<bool> {
    let ([m, n, _], has_vectors, mut error) = (call.a.shape, call.vectors != Vectors::None, 0.0);
    let (_v_memory, v) = stream.pool.matrices::<T>([n, n, 1])?;
    let (_u_memory, spare) = stream.pool.matrices::<T>([m, if has_vectors { 0 } else { n }, 1])?;
    // SAFETY: the caller vouches for the call, and the rest is new.
    unsafe {
        let (_a_memory, a) = stream.copy_of(call.a)?;
        let attempt = Gesvd { a, u: if has_vectors { call.u } else { spare }, vh: v, ..*call };
        polar.run(stream, &Reporting(attempt, &raw mut error)).and(stream.sync())?;
        // The matrix is balanced, so its norm is at least a quarter.
        let epsilon = if size_of::<T::Real>() == 4 { f32::EPSILON.into() } else { f64::EPSILON };
        let is_good = error <= epsilon && stream.read(call.info)? == 0;
        if is_good && has_vectors {
            map::assign(stream, *v.after(Op::Adjoint), *call.vh)?;
        }
        Ok(is_good)
    }
}
