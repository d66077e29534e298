//! LAPACK's batches, of which cuSOLVER has Cholesky's and cuBLAS the others.
//!
//! They take lists of pointers, which a kernel writes so that nothing has to wait.

use super::{Library, no_workspace, on_triangle};
use crate::Stream;
use crate::blas::binder::Functions;
use mathmux_api::calls::raw::{Getrf, Getri, Getrs, Potrf};
use mathmux_api::{Batched, Element, RawOperand, Scalar};
use mathmux_kernels::guards::keeping_nan;
use mathmux_kernels::survey::{can_balance, without_overflow};
use mathmux_kernels::{Scratch, map};
use mathmux_loader::Plain;
use std::ffi::c_int;

/// Some of these functions fail on more matrices than one axis of a grid holds.
const MOST: usize = 65_535;

fn list<T>(addresses: &Scratch<'_>) -> Plain<*mut *mut T> {
    Plain(addresses.ptr().cast())
}

fn has_lists<T: Scalar>(stream: &Stream) -> bool {
    map::is_usable(stream, u64::TYPE) && map::is_usable(stream, T::TYPE)
}

#[derive(Clone, Copy)]
struct Listed<T: Scalar>(Potrf<T>, *mut *mut T);

pub(super) fn bind<T: Scalar>(l: &mut Library<'_>) {
    let factor = no_workspace! { l, Narrow, "!potrfBatched", |Listed::<T>(Potrf { uplo, a, info }, list), _s|
        (uplo, a.rows(), Plain(list), a.ld(), info, a.count())
    };
    // SAFETY: the call is valid, the copy has the shape of its matrices, and each list addresses a part's.
    l.add_with(factor, has_lists::<T>, |function, stream, &Batched::<Potrf<T>>(call)| unsafe {
        on_triangle(stream, call.uplo, call.a, &mut |a| {
            Batched(Potrf { a, ..call }).chunks(MOST).try_for_each(|Batched(chunk)| {
                let addresses = map::addresses(stream, *chunk.a)?;
                function.run(stream, &Listed(chunk, list(&addresses).0))
            })
        })
    });
}

pub(in crate::cuda) fn bind_cublas<T: Scalar>(cublas: &mut Functions<'_>) {
    cublas.bind_with(
        "cublas!getrfBatched",
        |stream| has_lists::<T>(stream) && (!T::TYPE.is_complex() || can_balance::<T>(stream)),
        |stream, &Batched(call @ Getrf::<T> { a, pivots, info }), function| {
            let addresses = map::addresses(stream, *a)?;
            let arguments = (a.rows(), list::<T>(&addresses), a.ld(), pivots, info, a.count());
            // SAFETY: they are the function's, and the list addresses a valid call's matrices.
            unsafe {
                let run = || function.run(arguments);
                match T::TYPE.is_complex() {
                    // This too leaves NaN on the diagonal of a matrix that held any.
                    true => without_overflow(stream, &call, &run),
                    false => keeping_nan(stream, a, &run),
                }
            }
        },
    );
    // In the next, `info` is on the host, and only reports wrong arguments.
    cublas.bind_with(
        "cublas!getrsBatched",
        has_lists::<T>,
        |stream, calls: &Batched<Getrs<T>>, function| {
            calls.chunks(MOST).try_for_each(|Batched(Getrs { op, a, pivots, b })| {
                let (a_list, b_list, mut info) =
                    (map::addresses(stream, *a)?, map::addresses(stream, *b)?, 0);
                let info = Plain::<*mut c_int>(&raw mut info);
                let (a_list, b_list) = (list::<T>(&a_list), list::<T>(&b_list));
                let arguments = (
                    op,
                    a.rows(),
                    b.cols(),
                    a_list,
                    a.ld(),
                    pivots,
                    b_list,
                    b.ld(),
                    info,
                    b.count(),
                );
                // SAFETY: they are the function's, and the lists address a valid call's matrices.
                unsafe { function.run(arguments) }
            })
        },
    );
    cublas.bind_with(
        "cublas!getriBatched",
        has_lists::<T>,
        |stream, calls: &Batched<Getri<T>>, function| {
            calls.chunks(MOST).try_for_each(|Batched(Getri { a, pivots })| {
                let (_memory, factors) = Scratch::matrices::<T>(stream, a.shape)?;
                let (_info_memory, info): (_, RawOperand<c_int>) =
                    Scratch::matrices(stream, [a.count(), 1, 1])?;
                // SAFETY: the call is valid, and the copy is new.
                unsafe { map::assign(stream, *a, *factors)? };
                let (from, to) = (map::addresses(stream, *factors)?, map::addresses(stream, *a)?);
                let (from, to) = (list::<T>(&from), list::<T>(&to));
                let arguments = (a.rows(), from, factors.ld(), pivots, to, a.ld(), info, a.count());
                // SAFETY: they are the function's, and the lists address the copies and the call's matrices.
                unsafe { function.run(arguments) }
            })
        },
    );
}
