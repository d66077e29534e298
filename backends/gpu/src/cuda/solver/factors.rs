//! cuSOLVER's Cholesky, LU and indefinite factorizations, and its triangular inverse.

use super::limits::{MOST_INDEFINITE_SIDES, MOST_SIDES, by_columns};
use super::{
    Library, SolverFn, always, api64, has_kernels, legacy_api, no_workspace, on_triangle, ty,
};
use crate::Stream;
use mathmux_api::calls::raw::*;
use mathmux_api::{
    Accelerator, Diag, Direction, RawOperand, Result, Scalar, Transfer, Uplo, memory,
};
use mathmux_kernels::guards::keeping_nan;
use mathmux_kernels::{Scratch, map};
use mathmux_loader::{Plain, Width};

pub(super) fn bind<T: Scalar>(library: &mut Library<'_>) {
    cholesky::<T>(library);
    triangular_inverse::<T>(library);
    lu::<T>(library);
    indefinite::<T>(library);
}

fn cholesky<T: Scalar>(l: &mut Library<'_>) {
    /// From this order on, an upper triangle takes twice as long as a lower one, and so is factored
    /// as a transposed copy.
    const LARGE: usize = 256;
    let factor = api64! { l, "Xpotrf", |Potrf::<T> { uplo, a, info }, s|
        (s.params(), uplo, a.rows(), ty::<T>(), a, a.ld(), ty::<T>()) (info)
    };
    l.add_with(factor, always, |function, stream, call: &Potrf<T>| {
        let gains = call.uplo == Uplo::Upper && call.a.rows() >= LARGE && has_kernels::<T>(stream);
        // If there is no room for the copy, the slower way still works.
        let copy = gains.then(|| Scratch::matrices(stream, call.a.shape));
        // SAFETY: the call is valid, and the copy is new and has the matrix's shape.
        unsafe {
            let Some(Ok((_memory, a))) = copy else { return function.run(stream, call) };
            map::assign_triangle(stream, Uplo::Lower, call.a.t(), a)?;
            function.run(stream, &Potrf { uplo: Uplo::Lower, a, ..*call })?;
            map::assign_triangle(stream, Uplo::Upper, a.t(), call.a)
        }
    });
    l.add(no_workspace! { l, Wide, "Xpotrs", |Potrs::<T> { uplo, a, b }, s|
        (s.params(), uplo, a.rows(), b.cols(), ty::<T>(), a, a.ld(), ty::<T>(), b, b.ld(), s.no_info())
    });
    let invert = legacy_api! { l, "!potri", |Potri::<T> { uplo, a }, s|
        (uplo, a.rows(), a, a.ld()) (s.no_info())
    };
    l.add_on_triangle(invert, |call| (call.uplo, &mut call.a));
}

fn triangular_inverse<T: Scalar>(l: &mut Library<'_>) {
    // Some releases of CUDA 12 answer this one query in elements, not in bytes.
    #[rustfmt::skip]
    let invert = l.with_workspace(
        "Xtrtri", T::TYPE, Width::Wide, size_of::<T>(),
        |&Trtri::<T> { uplo, diag, a }, s| (
            uplo, diag, a.rows(), ty::<T>(), a, a.ld(), Plain(s.answers.0), Plain(s.answers.1),
        ),
        |&Trtri::<T> { uplo, diag, a }, s| (
            uplo, diag, a.rows(), ty::<T>(), a, a.ld(), Plain(s.device.0),
            Plain(s.device.1 * size_of::<T>()), Plain(s.host.0), Plain(s.host.1), s.no_info(),
        ),
    );
    l.add_with(invert, has_kernels::<T>, |function, stream, &call: &Trtri<T>| {
        let (Trtri { uplo, diag, a }, n) = (call, call.a.rows());
        let off_diagonal = |a: RawOperand<T>| match uplo {
            Uplo::Lower => a.block(1, 0, n - 1, n - 1),
            Uplo::Upper => a.block(0, 1, n - 1, n - 1),
        };
        // SAFETY: the call is valid, and the copy is new.
        unsafe {
            if diag == Diag::NonUnit {
                return function.run(stream, &call);
            }
            // It writes ones to a unit diagonal.
            let (_memory, copy) = Scratch::copy_of(stream, a)?;
            function.run(stream, &Trtri { a: copy, ..call })?;
            if n > 1 {
                map::assign_triangle(stream, uplo, off_diagonal(copy), off_diagonal(a))?;
            }
        }
        Ok(())
    });
}

/// A call with its pivots in 64 bits on the device.
#[derive(Clone, Copy)]
struct Wide<C>(C, RawOperand<i64>);

fn lu<T: Scalar>(l: &mut Library<'_>) {
    #[rustfmt::skip]
    let factor = l.with_workspace::<Wide<Getrf<T>>, _, _>(
        "Xgetrf", T::TYPE, Width::Wide, 1,
        |&Wide(Getrf { a, .. }, _), s| (
            s.params(), a.rows(), a.cols(), ty::<T>(), a, a.ld(), ty::<T>(),
            Plain(s.answers.0), Plain(s.answers.1),
        ),
        |&Wide(Getrf { a, info, .. }, pivots), s| (
            s.params(), a.rows(), a.cols(), ty::<T>(), a, a.ld(), pivots, ty::<T>(),
            Plain(s.device.0), Plain(s.device.1), Plain(s.host.0), Plain(s.host.1), info,
        ),
    );
    // SAFETY: the call is valid, and there are as many wide pivots as it has.
    l.add_with(factor, always, |function, stream, &call: &Getrf<T>| unsafe {
        with_wide_pivots(stream, call.pivots, &|wide| {
            keeping_nan(stream, call.a, &|| function.run(stream, &Wide(call, wide)))
        })
    });

    let solve = no_workspace! { l, Wide, "Xgetrs", |Wide(Getrs::<T> { op, a, b, .. }, pivots), s|
        (s.params(), op, a.rows(), b.cols(), ty::<T>(), a, a.ld(), pivots, ty::<T>(), b, b.ld(),
         s.no_info())
    };
    l.add_with(solve, always, |function, stream, &call: &Getrs<T>| {
        let (_memory, wide) = Scratch::matrices::<i64>(stream, call.pivots.shape)?;
        // SAFETY: the call is valid, and the wide pivots are new and get its values.
        unsafe {
            stream.zero(wide.origin, wide.len() * size_of::<i64>())?;
            copy_leading_bytes(stream, call.pivots, wide)?;
            by_columns(call.b, MOST_SIDES, |b| {
                function.run(stream, &Wide(Getrs { b, ..call }, wide))
            })
        }
    });
}

fn indefinite<T: Scalar>(l: &mut Library<'_>) {
    let factor = legacy_api! { l, "!sytrf", |Sytrf::<T> { uplo, a, pivots, info }, s|
        (uplo, a.rows(), a, a.ld(), pivots) (info) query (a.rows(), a, a.ld())
    };
    l.add_on_triangle(factor, |call| (call.uplo, &mut call.a));
    let symmetric = api64! { l, "Xsytrs", |Wide(Sytrs::<T> { uplo, a, b, .. }, pivots), s|
        (uplo, a.rows(), b.cols(), ty::<T>(), a, a.ld(), pivots, ty::<T>(), b, b.ld()) (s.no_info())
    };
    // SAFETY: the call is valid.
    l.add_with(symmetric.clone(), always, |function, stream, &call: &Sytrs<T>| unsafe {
        solve_indefinite(function, stream, call)
    });

    let hermitian = if T::TYPE.is_complex() {
        let factor = api64! { l, "Xhetrf", |Wide(Hetrf::<T> { uplo, a, info, .. }, pivots), s|
            (s.params(), uplo, a.rows(), ty::<T>(), a, a.ld(), pivots, ty::<T>()) (info)
        };
        // SAFETY: the call is valid, and the copies have the shapes of its matrix and its pivots.
        l.add_with(factor, has_kernels::<T>, |function, stream, &call: &Hetrf<T>| unsafe {
            on_triangle(stream, call.uplo, call.a, &mut |a| {
                with_wide_pivots(stream, call.pivots, &|wide| {
                    function.run(stream, &Wide(Hetrf { a, ..call }, wide))
                })
            })
        });
        api64! { l, "Xhetrs", |Wide(Sytrs::<T> { uplo, a, b, .. }, pivots), s|
            (s.params(), uplo, a.rows(), b.cols(), ty::<T>(), a, a.ld(), pivots, ty::<T>(), b, b.ld())
            (s.no_info())
        }
    } else {
        let factor = legacy_api! { l, "!sytrf", |Hetrf::<T> { uplo, a, pivots, info }, s|
            (uplo, a.rows(), a, a.ld(), pivots) (info) query (a.rows(), a, a.ld())
        };
        l.add_on_triangle(factor, |call| (call.uplo, &mut call.a));
        symmetric
    };
    // SAFETY: the call is valid, and the two routines have the same operands.
    l.add_with(hermitian, always, |function, stream, &Hetrs::<T> { uplo, a, pivots, b }| unsafe {
        solve_indefinite(function, stream, Sytrs { uplo, a, pivots, b })
    });
}

/// Runs `sytrs` or `hetrs`, on as many columns at a time as they take.
///
/// # Safety
/// The operands are those of a valid call of that function.
unsafe fn solve_indefinite<T: Scalar>(
    function: &SolverFn<Wide<Sytrs<T>>>,
    stream: &Stream,
    call: Sytrs<T>,
) -> Result<()> {
    // SAFETY: the call stays valid with its pivots on the device, and with fewer columns.
    unsafe {
        with_uploaded_pivots(stream, call.pivots, &|wide| {
            by_columns(call.b, MOST_INDEFINITE_SIDES, |b| {
                function.run(stream, &Wide(Sytrs { b, ..call }, wide))
            })
        })
    }
}

/// Copies as much of each element as both types have: an integer's low half, or a real part.
///
/// # Safety
/// Both are dense device vectors of one length, and the target is writable.
pub(super) unsafe fn copy_leading_bytes<A: mathmux_api::Element, B: mathmux_api::Element>(
    stream: &Stream,
    source: RawOperand<A>,
    target: RawOperand<B>,
) -> Result<()> {
    let (source_pitch, target_pitch, height) = (size_of::<A>(), size_of::<B>(), source.rows());
    let width = source_pitch.min(target_pitch);
    let run = Transfer::run(Direction::Within, source.origin, target.origin, width);
    // SAFETY: each run is the start of one element of each vector.
    unsafe { stream.transfer(Transfer { source_pitch, target_pitch, height, ..run }) }
}

/// Runs a factorization that writes 64-bit pivots.
///
/// # Safety
/// `pivots` are a valid call's.
unsafe fn with_wide_pivots(
    stream: &Stream,
    pivots: RawOperand<i32>,
    run: &dyn Fn(RawOperand<i64>) -> Result<()>,
) -> Result<()> {
    let (_memory, wide) = Scratch::matrices::<i64>(stream, pivots.shape)?;
    // SAFETY: both are dense device vectors of one length, and the pivots are an output.
    run(wide).and_then(|()| unsafe { copy_leading_bytes(stream, wide, pivots) })
}

/// Runs a solver whose pivots come from the host.
///
/// # Safety
/// `pivots` are a valid call's.
unsafe fn with_uploaded_pivots(
    stream: &Stream,
    pivots: RawOperand<i32>,
    run: &dyn Fn(RawOperand<i64>) -> Result<()>,
) -> Result<()> {
    let (_memory, wide) = Scratch::matrices::<i64>(stream, pivots.shape)?;
    // SAFETY: a valid call's pivots are host memory, and their copy outlives the wait.
    unsafe {
        let values = memory::collect((0..pivots.rows()).map(|i| i64::from(*pivots.at(i, 0))))?;
        let upload = Transfer::run(
            Direction::Upload,
            values.as_ptr().cast(),
            wide.origin,
            size_of_val(&values[..]),
        );
        stream.transfer(upload).and(stream.sync())?;
    }
    run(wide)
}
