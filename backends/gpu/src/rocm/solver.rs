//! rocSOLVER, which uses the rocBLAS handle and keeps its workspace there.
//!
//! These are never bound, and compositions run in their place:
//!
//! - `potri` multiplies by workspace that it has not cleared.
//! - `getri` takes too little workspace at orders 255, 383 and so on.
//! - `syevdx` writes `n` columns of vectors, however few were asked for.

use super::blas::version;
use crate::blas::binder::Functions;
use crate::generation::Loaded;
use mathmux_api::calls::raw::*;
use mathmux_api::factors::Vectors;
use mathmux_api::{Batched, Scalar, Side, for_types};
use mathmux_kernels::guards::{dither, flush_negligible, keeping_nan};
use mathmux_kernels::survey::{can_balance, without_overflow};
use mathmux_kernels::{Launcher, Scratch};
use mathmux_loader::{Plain, Renamed, Signature, Stride, Symbols, bind};
use std::borrow::Borrow;
use std::ffi::c_int;
use std::ops::Range;

const COLUMN_WISE: c_int = 181;
const ROW_WISE: c_int = 182;
const FULL_VECTORS: c_int = 191;
const THIN_VECTORS: c_int = 192;
const NO_SINGULAR_VECTORS: c_int = 194;
const OUT_OF_PLACE: c_int = 201;
const EIGENVECTORS: c_int = 211;
const NO_EIGENVECTORS: c_int = 213;

/// Routines whose kernels lack a barrier and now and then give wrong results, with the versions
/// that do so. Their batches do too. 3.26 is of ROCm 6.2, and 3.33 to 3.35 are of ROCm 7.12 to 7.14.
const RACES: [(&str, Range<[u32; 2]>); 4] = [
    ("potrf", [3, 26]..[3, 34]),
    ("getrf", [0, 0]..[3, 33]),
    ("sytrf", [0, 0]..[3, 34]),
    ("trtri", [0, 0]..[3, 35]),
];

/// The library's functions, but for those that race in its version.
struct WithoutRaces<'a> {
    symbols: &'a dyn Symbols,
    /// Major and minor. A library that does not say is taken to have every race.
    version: Option<[u32; 2]>,
}

impl Symbols for WithoutRaces<'_> {
    fn address(&self, name: &str, signature: Signature) -> Option<usize> {
        // Looked up first, so that the test against the headers sees every function.
        let address = self.symbols.address(name, signature)?;
        let races = RACES.iter().any(|(routine, versions)| {
            name.contains(routine) && self.version.is_none_or(|version| versions.contains(&version))
        });
        (!races).then_some(address)
    }
}

fn major_and_minor(version: &str) -> Option<[u32; 2]> {
    let mut numbers = version.split('.').map(|number| number.parse().ok());
    Some([numbers.next()??, numbers.next()??])
}

pub(super) fn constants() -> Vec<(&'static str, i64)> {
    let named = [
        ("rocblas_column_wise", COLUMN_WISE),
        ("rocblas_row_wise", ROW_WISE),
        ("rocblas_svect_all", FULL_VECTORS),
        ("rocblas_svect_singular", THIN_VECTORS),
        ("rocblas_svect_none", NO_SINGULAR_VECTORS),
        ("rocblas_outofplace", OUT_OF_PLACE),
        ("rocblas_evect_original", EIGENVECTORS),
        ("rocblas_evect_none", NO_EIGENVECTORS),
    ];
    named.map(|(name, value)| (name, value.into())).to_vec()
}

/// Adds rocSOLVER's routines to the table, and gives its version.
pub(super) fn load(loaded: &mut Loaded, symbols: &dyn Symbols) -> Result<Option<String>, String> {
    let version = version(symbols, "rocsolver");
    let trusted = WithoutRaces { symbols, version: version.as_deref().and_then(major_and_minor) };
    let symbols = &Renamed(&trusted, |name: &str| format!("rocsolver_{name}"));
    let solver = &mut Functions::new(&mut loaded.table, symbols);
    bind! { solver;
        scalar Potrf { uplo, a, info } "?potrf" (uplo, a.rows(), a, a.ld(), info);
        scalar Potrs { uplo, a, b } "?potrs" (uplo, a.rows(), b.cols(), a, a.ld(), b, b.ld());
        scalar Getrs { op, a, pivots, b } "?getrs" (op, a.rows(), b.cols(), a, a.ld(), pivots, b, b.ld());
        scalar Sytrf { uplo, a, pivots, info } "?sytrf" (uplo, a.rows(), a, a.ld(), pivots, info);
        real Hetrf { uplo, a, pivots, info } "?sytrf" (uplo, a.rows(), a, a.ld(), pivots, info);
        scalar Ungqr { a, tau } "?{or|un}gqr" (a.rows(), a.cols(), tau.rows(), a, a.ld(), tau);
        scalar Ungtr { uplo, a, tau } "?{or|un}gtr" (uplo, a.rows(), a, a.ld(), tau);
        scalar Ungbr { side, depth, a, tau } "?{or|un}gbr"
            (Plain(if side == Side::Left { COLUMN_WISE } else { ROW_WISE }), a.rows(), a.cols(), depth, a, a.ld(), tau);
    }
    bind! { solver, Batched;
        scalar Potrf { uplo, a, info } "?potrf_strided_batched" (uplo, a.rows(), a, a.ld(), Stride(*a), info, a.count());
        scalar Potrs { uplo, a, b } "?potrs_strided_batched"
            (uplo, a.rows(), b.cols(), a, a.ld(), Stride(*a), b, b.ld(), Stride(*b), b.count());
        scalar Getrs { op, a, pivots, b } "?getrs_strided_batched"
            (op, a.rows(), b.cols(), a, a.ld(), Stride(*a), pivots, Stride(*pivots), b, b.ld(), Stride(*b), b.count());
    }
    for_types!(T in scalar => {
        lu::<T>(solver);
        eigen::<T>(solver);
        reductions::<T>(solver);
        with_spare_memory::<T>(solver);
    });
    Ok(version)
}

fn lu<T: Scalar>(solver: &mut Functions<'_>) {
    solver.bind_with(
        "?getrf",
        |_| true,
        |stream, &Getrf::<T> { a, pivots, info }, function| {
            let arguments = (a.rows(), a.cols(), a, a.ld(), pivots, info);
            // SAFETY: they are the function's, and a valid call's matrix is writable device memory.
            unsafe { keeping_nan(stream, a, &|| function.run(arguments)) }
        },
    );
    solver.bind_with(
        "?getrf_strided_batched",
        |_| true,
        |stream, &Batched(call), function| {
            let Getrf::<T> { a, pivots, info } = call;
            let (m, n, step) = (a.rows(), a.cols(), Stride(*pivots));
            let arguments = (m, n, a, a.ld(), Stride(*a), pivots, step, info, a.count());
            // SAFETY: they are the function's, and a valid call's matrices are writable device memory.
            unsafe { keeping_nan(stream, a, &|| function.run(arguments)) }
        },
    );
}

fn eigen<T: Scalar>(solver: &mut Functions<'_>) {
    /// Values alone come from `sterf`, which a subnormal square spoils even if it only arises on the way.
    ///
    /// # Safety
    /// The call is valid.
    unsafe fn guard<T: Scalar>(stream: &dyn Launcher, call: &Heevd<T>) -> mathmux_api::Result<()> {
        let guard = if call.vectors { flush_negligible } else { dither };
        // SAFETY: a valid call's matrices are writable device memory, and dense.
        unsafe { guard(stream, call.uplo, call.a) }
    }
    solver.bind_with(
        "?{sy|he}evd",
        |_| true,
        |stream, &call, function| {
            let Heevd::<T> { uplo, vectors, a, w, info } = call;
            let (_memory, e) = Scratch::matrices::<T::Real>(stream, w.shape)?;
            let arguments = (eigen_job(vectors), uplo, a.rows(), a, a.ld(), w, e, info);
            // SAFETY: they are the function's, the call is valid, and `e` is as long as `w`.
            unsafe { guard(stream, &call).and_then(|()| function.run(arguments)) }
        },
    );
    solver.bind_with(
        "?{sy|he}evd_strided_batched",
        |_| true,
        |stream, &Batched(call), function| {
            let Heevd::<T> { uplo, vectors, a, w, info } = call;
            let (_memory, e) = Scratch::matrices::<T::Real>(stream, w.shape)?;
            let (job, n, count) = (eigen_job(vectors), a.rows(), a.count());
            let arguments =
                (job, uplo, n, a, a.ld(), Stride(*a), w, Stride(*w), e, Stride(*e), info, count);
            // SAFETY: they are the function's, the call is valid, and `e` has the shape of `w`.
            unsafe { guard(stream, &call).and_then(|()| function.run(arguments)) }
        },
    );
}

fn reductions<T: Scalar>(solver: &mut Functions<'_>) {
    type Single<C> = C;
    /// A line gives the name, the form of the call, the call, and the arguments.
    macro_rules! lines {
        ($($name:literal $Form:ident [$Call:ident $fields:tt] $arguments:expr;)*) => {$(
            solver.bind_with($name, |stream| can_balance::<T>(stream), |stream, form: &$Form<$Call<T>>, function| {
                let call @ $Call $fields = *Borrow::<$Call<T>>::borrow(form);
                // SAFETY: the call is valid, and the line gives the function's arguments.
                unsafe { without_overflow(stream, &call, &|| function.run($arguments)) }
            });
        )*};
    }
    lines! {
        "?geqrf" Single [Geqrf { a, tau }] (a.rows(), a.cols(), a, a.ld(), tau);
        "?gerqf" Single [Gerqf { a, tau }] (a.rows(), a.cols(), a, a.ld(), tau);
        "?{sy|he}trd" Single [Hetrd { uplo, a, d, e, tau }] (uplo, a.rows(), a, a.ld(), d, e, tau);
        "?gebrd" Single [Gebrd { a, d, e, tau_q, tau_p }] (a.rows(), a.cols(), a, a.ld(), d, e, tau_q, tau_p);
        "?geqrf_strided_batched" Batched [Geqrf { a, tau }] (a.rows(), a.cols(), a, a.ld(), Stride(*a), tau, Stride(*tau), a.count());
    }
}

/// The functions that need an `info` or an off-diagonal `e` that the call lacks, or that write to
/// their reflectors and restore them.
fn with_spare_memory<T: Scalar>(solver: &mut Functions<'_>) {
    /// A line gives the name, the call, the memory to make, and the arguments.
    macro_rules! lines {
        ($stream:ident; $($name:literal $call:pat, $($memory:ident = $make:expr),+ => $arguments:expr;)*) => {$(
            solver.bind_with($name, |_| true, |$stream, &$call, function| {
                // SAFETY: the call is valid, and the line gives the function's arguments.
                unsafe {
                    $(let (_kept, $memory) = $make?;)+
                    function.run($arguments)
                }
            });
        )*};
    }
    lines! { stream;
        "?trtri" Trtri::<T> { uplo, diag, a }, info = Scratch::matrices::<i32>(stream, [1; 3]) => (uplo, diag, a.rows(), a, a.ld(), info);
        "?{or|un}mqr" Unmqr::<T> { side, op, a, tau, c }, a = Scratch::copy_of(stream, a), tau = Scratch::copy_of(stream, tau)
            => (side, op, c.rows(), c.cols(), tau.rows(), a, a.ld(), tau, c, c.ld());
        "?{or|un}mtr" Unmtr::<T> { side, uplo, op, a, tau, c }, a = Scratch::copy_of(stream, a), tau = Scratch::copy_of(stream, tau)
            => (side, uplo, op, c.rows(), c.cols(), a, a.ld(), tau, c, c.ld());
        "?gesvd" Gesvd::<T> { vectors, a, s, u, vh, info }, e = Scratch::matrices::<T::Real>(stream, s.shape)
            => (singular_job(vectors), singular_job(vectors), a.rows(), a.cols(), a, a.ld(), s, u, u.ld(), vh, vh.ld(), e, Plain(OUT_OF_PLACE), info);
    }
}

fn eigen_job(vectors: bool) -> Plain<c_int> {
    Plain(if vectors { EIGENVECTORS } else { NO_EIGENVECTORS })
}

fn singular_job(vectors: Vectors) -> Plain<c_int> {
    Plain(match vectors {
        Vectors::None => NO_SINGULAR_VECTORS,
        Vectors::Thin => THIN_VECTORS,
        Vectors::Full => FULL_VECTORS,
    })
}
