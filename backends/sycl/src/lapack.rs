//! oneMKL's LAPACK, whose scratch memory the shim asks for.
//!
//! Its batches of `potrf` and `getrf` are not bound. They give their failures as one exception, for which
//! the host would have to wait, and in release 2025.2 without the pivots. mathmux's own serve instead.
//! Its batch of `potrs` refuses a factor that all problems share.

use crate::binder::Functions;
use crate::stream::Stream;
use mathmux_api::calls::raw::*;
use mathmux_api::factors::{Vectors, is_single};
use mathmux_api::for_types;
use mathmux_api::{Accelerator, Batched, ElementType, RawOperand, RawView, Result, Scalar, Side};
use mathmux_kernels::guards::dither;
use mathmux_kernels::survey::{can_balance, is_finite};
use mathmux_kernels::{Scratch, factorizations, map};
use mathmux_loader::{Plain, Stride, bind, mkl};

pub const WHY_NOT_USED: &str =
    "oneMKL's LAPACK is not used, because MKL_BLAS_COMPUTE_MODE could lower its precision";

/// Whether the environment lets products round. The shim overrules that in each call of BLAS, but it
/// cannot in the calls that LAPACK makes.
pub fn may_round() -> bool {
    !["", "STANDARD"].contains(&mkl::setting("MKL_BLAS_COMPUTE_MODE").trim())
}

pub fn bind(lapack: &mut Functions<'_>) {
    bind! { lapack;
        scalar Potrs { uplo, a, b } "?potrs" (uplo, a.rows(), b.cols(), a, a.ld(), b, b.ld());
        scalar Potri { uplo, a } "?potri" (uplo, a.rows(), a, a.ld());
        scalar Trtrs { uplo, op, diag, a, b } "?trtrs" (uplo, op, diag, a.rows(), b.cols(), a, a.ld(), b, b.ld());
        scalar Trtri { uplo, diag, a } "?trtri" (uplo, diag, a.rows(), a, a.ld());
        scalar Geqrf { a, tau } "?geqrf" (a.rows(), a.cols(), a, a.ld(), tau);
        scalar Gerqf { a, tau } "?gerqf" (a.rows(), a.cols(), a, a.ld(), tau);
        scalar Ungqr { a, tau } "?{or|un}gqr" (a.rows(), a.cols(), tau.rows(), a, a.ld(), tau);
        scalar Hetrd { uplo, a, d, e, tau } "?{sy|he}trd" (uplo, a.rows(), a, a.ld(), d, e, tau);
        scalar Ungtr { uplo, a, tau } "?{or|un}gtr" (uplo, a.rows(), a, a.ld(), tau);
        scalar Gebrd { a, d, e, tau_q, tau_p } "?gebrd" (a.rows(), a.cols(), a, a.ld(), d, e, tau_q, tau_p);
        scalar Ungbr { side, depth, a, tau } "?{or|un}gbr" (generate(side), a.rows(), a.cols(), depth, a, a.ld(), tau);
    }
    bind! { &mut lapack.batches(), Batched;
        scalar Geqrf { a, tau } "?geqrf" (a.rows(), a.cols(), a, a.ld(), Stride(*a), tau, Stride(*tau), a.count());
        scalar Ungqr { a, tau } "?{or|un}gqr" (a.rows(), a.cols(), tau.rows(), a, a.ld(), Stride(*a), tau, Stride(*tau), a.count());
    }
    for_types!(T in scalar => {
        with_info::<T>(lapack);
        making_pivots::<T>(lapack);
        with_copies::<T>(lapack);
    });
}

fn with_info<T: Scalar>(lapack: &mut Functions<'_>) {
    /// A line gives the name, the call, its `info`, and the arguments.
    macro_rules! lines {
        ($($name:literal $call:pat, $info:ident => $arguments:expr;)*) => {$(
            // SAFETY: the call is valid, and the line gives the function's arguments.
            lapack.bind_with($name, |_| true, |_, &$call, function| unsafe { function.run_for_info($arguments, $info) });
        )*};
    }
    lines! {
        "?potrf" Potrf::<T> { uplo, a, info }, info => (uplo, a.rows(), a, a.ld());
        "?gesvd" Gesvd::<T> { vectors, a, s, u, vh, info }, info
            => (jobsvd(vectors), jobsvd(vectors), a.rows(), a.cols(), a, a.ld(), s, u, u.ld(), vh, vh.ld());
    }
    // SAFETY: the call is valid, and these are the function's arguments.
    lapack.bind_with(
        "?{sy|he}evd",
        |_| true,
        |stream, &Heevd::<T> { uplo, vectors, a, w, info }, function| unsafe {
            // A subnormal square spoils values that are found alone, and in single precision a subnormal
            // block gives NaN.
            if !vectors || is_single(T::TYPE) {
                dither(stream, uplo, a)?;
            }
            function.run_for_info((job(vectors), uplo, a.rows(), a, a.ld(), w), info)
        },
    );
}

fn making_pivots<T: Scalar>(lapack: &mut Functions<'_>) {
    let usable = |stream: &Stream| moves_pivots(stream) && can_balance::<T>(stream);
    // SAFETY: the call is valid, and these are the function's arguments.
    lapack.bind_with(
        "?getrf",
        usable,
        |stream, call @ &Getrf::<T> { a, pivots, info }, function| unsafe {
            // On a GPU, oneMKL's search for a pivot can leave a matrix that holds NaN.
            if !is_finite(stream, a)? {
                return factorizations::getrf(stream, call);
            }
            narrowing(stream, pivots, |wide| {
                function.run_for_info((a.rows(), a.cols(), a, a.ld(), wide), info)
            })
        },
    );
    // SAFETY: the call is valid, and these are the function's arguments.
    lapack.bind_with(
        "?sytrf",
        moves_pivots,
        |stream, &Sytrf::<T> { uplo, a, pivots, info }, function| unsafe {
            narrowing(stream, pivots, |wide| {
                function.run_for_info((uplo, a.rows(), a, a.ld(), wide), info)
            })
        },
    );
    // SAFETY: the call is valid, and these are the function's arguments.
    lapack.bind_with(
        "?{sy|he}trf",
        moves_pivots,
        |stream, &Hetrf::<T> { uplo, a, pivots, info }, function| unsafe {
            narrowing(stream, pivots, |wide| {
                function.run_for_info((uplo, a.rows(), a, a.ld(), wide), info)
            })
        },
    );
}

/// The functions that take pivots of 64 bits, or that write to their reflectors and restore them.
fn with_copies<T: Scalar>(lapack: &mut Functions<'_>) {
    /// A line gives the name, the call, the operand that a copy stands in for, and the arguments.
    macro_rules! lines {
        ($usable:expr, $copy:path; $($name:literal $call:pat, $operand:ident => $arguments:expr;)*) => {$(
            // SAFETY: the call is valid, and the line gives the function's arguments.
            lapack.bind_with($name, $usable, |stream, &$call, function| unsafe {
                let (_memory, $operand) = $copy(stream, $operand)?;
                function.run($arguments)
            });
        )*};
    }
    lines! { moves_pivots, widened;
        "?getrs" Getrs::<T> { op, a, pivots, b }, pivots => (op, a.rows(), b.cols(), a, a.ld(), pivots, b, b.ld());
        "?getri" Getri::<T> { a, pivots }, pivots => (a.rows(), a, a.ld(), pivots);
        "?getrs_batch" Batched(Getrs::<T> { op, a, pivots, b }), pivots
            => (op, a.rows(), b.cols(), a, a.ld(), Stride(*a), pivots, Stride(*pivots), b, b.ld(), Stride(*b), b.count());
        "?getri_batch" Batched(Getri::<T> { a, pivots }), pivots
            => (a.rows(), a, a.ld(), Stride(*a), pivots, Stride(*pivots), a.count());
    }
    lines! { |stream| map::is_usable(stream, T::TYPE), dense_copy;
        "?{or|un}mqr" Unmqr::<T> { side, op, a, tau, c }, a => (side, op, c.rows(), c.cols(), tau.rows(), a, a.ld(), tau, c, c.ld());
        "?{or|un}mrq" Unmrq::<T> { side, op, a, tau, c }, a => (side, op, c.rows(), c.cols(), tau.rows(), a, a.ld(), tau, c, c.ld());
        "?{or|un}mtr" Unmtr::<T> { side, uplo, op, a, tau, c }, a => (side, uplo, op, c.rows(), c.cols(), a, a.ld(), tau, c, c.ld());
    }
}

/// # Safety
/// `a` is in the device's memory.
unsafe fn dense_copy<T: Scalar>(
    stream: &Stream,
    a: RawOperand<T>,
) -> Result<(Scratch<'_>, RawOperand<T>)> {
    let (memory, copy) = Scratch::matrices(stream, a.shape)?;
    // SAFETY: the copy is new, and of the same shape.
    unsafe { map::assign(stream, *a, *copy) }.map(|()| (memory, copy))
}

/// Whether pivots can change between our 32 bits and oneMKL's 64.
fn moves_pivots(stream: &Stream) -> bool {
    map::is_usable(stream, ElementType::I32)
}

/// The first half of each integer, which is its low one on every device of Intel's.
fn low_halves(wide: RawOperand<i64>) -> RawView {
    RawView { ty: ElementType::I32, strides: wide.strides.map(|stride| 2 * stride), ..*wide }
}

/// # Safety
/// The pivots are positive, and in the device's memory.
unsafe fn widened(
    stream: &Stream,
    pivots: RawOperand<i32>,
) -> Result<(Scratch<'_>, RawOperand<i64>)> {
    let (memory, wide) = Scratch::matrices::<i64>(stream, pivots.shape)?;
    // SAFETY: the wide ones are new and dense, and have the shape of the others.
    unsafe {
        stream.zero(wide.origin, wide.len() * size_of::<i64>())?;
        map::assign(stream, *pivots, low_halves(wide)).map(|()| (memory, wide))
    }
}

/// Lets `factor` write pivots of 64 bits, and copies them to ours.
///
/// # Safety
/// The pivots are writable, and in the device's memory.
unsafe fn narrowing(
    stream: &Stream,
    pivots: RawOperand<i32>,
    factor: impl FnOnce(RawOperand<i64>) -> Result<()>,
) -> Result<()> {
    let (_memory, wide) = Scratch::matrices::<i64>(stream, pivots.shape)?;
    factor(wide)?;
    // SAFETY: the wide ones are new, and have the shape of the others.
    unsafe { map::assign(stream, low_halves(wide), *pivots) }
}

// The values of oneMKL's enums of these names.

fn job(vectors: bool) -> Plain<i8> {
    Plain(vectors.into())
}

fn jobsvd(vectors: Vectors) -> Plain<i8> {
    Plain(match vectors {
        Vectors::None => 0,
        Vectors::Full => 1,
        Vectors::Thin => 3,
    })
}

fn generate(side: Side) -> Plain<i8> {
    Plain((side == Side::Right).into())
}
