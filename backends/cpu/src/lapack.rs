//! The table of LAPACK functions.

use crate::binder::Functions;
use crate::convention::{Fortran, Letter, callee};
use crate::integers::{Integers, NoInfo, widening};
use crate::workspace::{InputCopy, Needs, Workspace, WorkspaceLine};
use mathmux_api::calls::raw::{self, Geqrf, Getrs};
use mathmux_api::factors::Vectors;
use mathmux_api::{Batched, RawCall, RawOperand, Scalar, Side, downcast, for_types, memory};
use mathmux_loader::{Caller, Int, Plain, Stride, Value, bind};

/// Like [`bind!`], for functions with a workspace `$w`. A line also gives its least lengths, and
/// may name an input that the function writes to and restores.
macro_rules! bind_with_workspace {
    (
        $binder:expr, $w:ident;
        $($types:tt $Call:ident { $($field:ident),* } $(copying $input:ident)? $name:literal $needs:expr => ($($argument:expr),*);)*
    ) => {$(
        #[allow(unused_variables, reason = "`needs` uses only some of the fields")]
        {
            for_types!(T in $types => {
                let line = WorkspaceLine::<T> {
                    key: raw::$Call::<T>::KEY,
                    input_copy: bind_with_workspace!(@copy $Call $($input)?),
                    widening: widening::<raw::$Call<T>>(),
                    needs: |call| {
                        let raw::$Call::<T> { $($field,)* .. } = *downcast(call);
                        $needs
                    },
                    caller: Caller::new(|&raw::$Call::<T> { $($field,)* .. }, $w: &Workspace<T>| ($($argument,)*)),
                };
                // SAFETY: the line declares the function, and tests hold it against the vendors' headers.
                unsafe { $binder.add_with_workspace($name, line) }
            });
        }
    )*};
    (@copy $Call:ident) => { None };
    (@copy $Call:ident $input:ident) => {
        Some(Box::new(InputCopy(|call: &mut raw::$Call<T>| &mut call.$input)))
    };
}

fn scalars(len: usize) -> Needs {
    [len as u128, 0, 0]
}

/// For applying reflectors to `c`.
fn across<T>(side: Side, c: RawOperand<T>) -> Needs {
    scalars(if side == Side::Left { c.cols() } else { c.rows() })
}

pub(crate) fn hermitian_needs<T: Scalar>(n: usize, vectors: bool) -> Needs {
    let n = n as u128;
    match (T::TYPE.is_complex(), vectors) {
        (false, true) => [1 + 6 * n + 2 * n * n, 0, 3 + 5 * n],
        (false, false) => [1 + 2 * n, 0, 1],
        (true, true) => [2 * n + n * n, 1 + 5 * n + 2 * n * n, 3 + 5 * n],
        (true, false) => [1 + n, n, 1],
    }
}

/// Enough for every release of LAPACK 3.
fn singular_needs<T: Scalar>(a: RawOperand<T>, vectors: Vectors) -> Needs {
    let (m, n) = (a.rows() as u128, a.cols() as u128);
    match (T::TYPE.is_complex(), vectors) {
        (false, Vectors::None) => [10 * n + m, 0, 8 * n],
        (false, _) => [4 * n * n + 7 * n + m, 0, 8 * n],
        (true, Vectors::None) => [2 * n + m, 7 * n, 8 * n],
        (true, _) => [n * n + 3 * n + m, (5 * n * n + 7 * n).max(2 * m * n + 2 * n * n + n), 8 * n],
    }
}

fn job(vectors: bool) -> Letter {
    Letter(if vectors { b'V' } else { b'N' })
}

fn singular_job(vectors: Vectors) -> Letter {
    Letter(match vectors {
        Vectors::None => b'N',
        Vectors::Thin => b'S',
        Vectors::Full => b'A',
    })
}

pub(crate) fn bind(lapack: &mut Functions<'_, Fortran>) {
    bind! { lapack;
        // The reference libraries keep this one BLAS routine in LAPACK.
        complex Rot { c, s, x, y } "?rot" (x.rows(), x, x.inc(), y, y.inc(), Value(c), Value(s));
        scalar Potrf { uplo, a, info } "?potrf" (uplo, a.rows(), a, a.ld(), Integers(info));
        scalar Potrs { uplo, a, b } "?potrs" (uplo, a.rows(), b.cols(), a, a.ld(), b, b.ld(), NoInfo);
        scalar Potri { uplo, a } "?potri" (uplo, a.rows(), a, a.ld(), NoInfo);
        scalar Getrf { a, pivots, info } "?getrf" (a.rows(), a.cols(), a, a.ld(), Integers(pivots), Integers(info));
        scalar Getrs { op, a, pivots, b } "?getrs" (op, a.rows(), b.cols(), a, a.ld(), Integers(pivots), b, b.ld(), NoInfo);
        scalar Sytrs { uplo, a, pivots, b } "?sytrs" (uplo, a.rows(), b.cols(), a, a.ld(), Integers(pivots), b, b.ld(), NoInfo);
        scalar Hetrs { uplo, a, pivots, b } "?{sy|he}trs" (uplo, a.rows(), b.cols(), a, a.ld(), Integers(pivots), b, b.ld(), NoInfo);
        scalar Trtrs { uplo, op, diag, a, b } "?trtrs" (uplo, op, diag, a.rows(), b.cols(), a, a.ld(), b, b.ld(), NoInfo);
        scalar Trtri { uplo, diag, a } "?trtri" (uplo, diag, a.rows(), a, a.ld(), NoInfo);
    }
    bind_with_workspace! { lapack, w;
        scalar Getri { a, pivots } "?getri" scalars(a.rows())
            => (a.rows(), a, a.ld(), Integers(pivots), w.scalars.all(), w.scalars.len, NoInfo);
        scalar Sytrf { uplo, a, pivots, info } "?sytrf" scalars(1)
            => (uplo, a.rows(), a, a.ld(), Integers(pivots), w.scalars.all(), w.scalars.len, Integers(info));
        scalar Hetrf { uplo, a, pivots, info } "?{sy|he}trf" scalars(1)
            => (uplo, a.rows(), a, a.ld(), Integers(pivots), w.scalars.all(), w.scalars.len, Integers(info));

        scalar Geqrf { a, tau } "?geqrf" scalars(a.cols())
            => (a.rows(), a.cols(), a, a.ld(), tau, w.scalars.all(), w.scalars.len, NoInfo);
        scalar Gerqf { a, tau } "?gerqf" scalars(a.rows())
            => (a.rows(), a.cols(), a, a.ld(), tau, w.scalars.all(), w.scalars.len, NoInfo);
        scalar Ungqr { a, tau } "?{or|un}gqr" scalars(a.cols())
            => (a.rows(), a.cols(), tau.rows(), a, a.ld(), tau, w.scalars.all(), w.scalars.len, NoInfo);
        scalar Unmqr { side, op, a, tau, c } copying a "?{or|un}mqr" across(side, c)
            => (side, op, c.rows(), c.cols(), tau.rows(), a, a.ld(), tau, c, c.ld(), w.scalars.all(), w.scalars.len, NoInfo);
        scalar Unmrq { side, op, a, tau, c } copying a "?{or|un}mrq" across(side, c)
            => (side, op, c.rows(), c.cols(), tau.rows(), a, a.ld(), tau, c, c.ld(), w.scalars.all(), w.scalars.len, NoInfo);
        scalar Hetrd { uplo, a, d, e, tau } "?{sy|he}trd" scalars(1)
            => (uplo, a.rows(), a, a.ld(), d, e, tau, w.scalars.all(), w.scalars.len, NoInfo);
        scalar Ungtr { uplo, a, tau } "?{or|un}gtr" scalars(a.rows())
            => (uplo, a.rows(), a, a.ld(), tau, w.scalars.all(), w.scalars.len, NoInfo);
        scalar Unmtr { side, uplo, op, a, tau, c } copying a "?{or|un}mtr" across(side, c)
            => (side, uplo, op, c.rows(), c.cols(), a, a.ld(), tau, c, c.ld(), w.scalars.all(), w.scalars.len, NoInfo);
        scalar Gebrd { a, d, e, tau_q, tau_p } "?gebrd" scalars(a.rows())
            => (a.rows(), a.cols(), a, a.ld(), d, e, tau_q, tau_p, w.scalars.all(), w.scalars.len, NoInfo);
        scalar Ungbr { side, depth, a, tau } "?{or|un}gbr" scalars(a.rows().min(a.cols()))
            => (Letter(if side == Side::Left { b'Q' } else { b'P' }), a.rows(), a.cols(), depth, a, a.ld(), tau,
                w.scalars.all(), w.scalars.len, NoInfo);
    }
    spectra(lapack);
}

fn spectra(lapack: &mut Functions<'_, Fortran>) {
    // The integers of `evr` hold its count, from 2 on its supports, and from `4·n` on its workspace.
    bind_with_workspace! { lapack, work;
        real Heevd { uplo, vectors, a, w, info } "?syevd" hermitian_needs::<T>(a.rows(), vectors)
            => (job(vectors), uplo, a.rows(), a, a.ld(), w, work.scalars.all(), work.scalars.len,
                work.integers.all(), work.integers.len, Integers(info));
        complex Heevd { uplo, vectors, a, w, info } "?heevd" hermitian_needs::<T>(a.rows(), vectors)
            => (job(vectors), uplo, a.rows(), a, a.ld(), w, work.scalars.all(), work.scalars.len,
                work.reals.all(), work.reals.len, work.integers.all(), work.integers.len, Integers(info));
        real Heevdx { uplo, first, a, w, z, info } "?syevr" [26, 0, 14].map(|each| each * a.rows() as u128)
            => (job(true), Letter(b'I'), uplo, a.rows(), a, a.ld(), Value(T::default()), Value(T::default()),
                first + 1, first + z.cols(), Value(T::MIN_POSITIVE), work.integers.all(), w, z, z.ld(),
                work.integers.from(2), work.scalars.all(), work.scalars.len,
                work.integers.from(4 * a.rows()), 10 * a.rows(), Integers(info));
        complex Heevdx { uplo, first, a, w, z, info } "?heevr" [2, 24, 14].map(|each| each * a.rows() as u128)
            => (job(true), Letter(b'I'), uplo, a.rows(), a, a.ld(), Value(T::default().re), Value(T::default().re),
                first + 1, first + z.cols(), Value(<T as Scalar>::Real::MIN_POSITIVE), work.integers.all(), w, z, z.ld(),
                work.integers.from(2), work.scalars.all(), work.scalars.len, work.reals.all(), work.reals.len,
                work.integers.from(4 * a.rows()), 10 * a.rows(), Integers(info));

        real Gesvd { vectors, a, s, u, vh, info } "?gesdd" singular_needs(a, vectors)
            => (singular_job(vectors), a.rows(), a.cols(), a, a.ld(), s, u, u.ld(), vh, vh.ld(),
                work.scalars.all(), work.scalars.len, work.integers.all(), Integers(info));
        complex Gesvd { vectors, a, s, u, vh, info } "?gesdd" singular_needs(a, vectors)
            => (singular_job(vectors), a.rows(), a.cols(), a, a.ld(), s, u, u.ld(), vh, vh.ld(),
                work.scalars.all(), work.scalars.len, work.reals.all(), work.integers.all(), Integers(info));

        real Geev { vectors, a, w, v, info } "?geev" scalars(4 * a.rows())
            => (job(false), job(vectors), a.rows(), a, a.ld(), w.col(0), w.col(1), v, 1_usize, v, v.ld(),
                work.scalars.all(), work.scalars.len, Integers(info));
        complex Geev { vectors, a, w, v, info } "?geev" [2, 2, 0].map(|each| each * a.rows() as u128)
            => (job(false), job(vectors), a.rows(), a, a.ld(), w, v, 1_usize, v, v.ld(),
                work.scalars.all(), work.scalars.len, work.reals.all(), Integers(info));
    }
}

/// MKL's kernel for small QR was seen up to order 20, and may go further on other processors.
pub(crate) const LARGEST_SMALL_QR: usize = 32;

/// Small problems go to the unblocked `geqr2`. MKL's complex `geqrf` has a kernel of its own for them,
/// which gives NaN if what is left of a column is subnormal, as in a matrix of ones.
pub(crate) fn bind_small_geqrf<T: Scalar>(lapack: &mut Functions<'_, Fortran>) {
    let caller = Caller::<Fortran, *mut T>::new(|&Geqrf::<T> { a, tau }, &work| {
        (a.rows(), a.cols(), a, a.ld(), tau, Plain(work), NoInfo)
    });
    let Some(function) = lapack.address("?geqr2", Geqrf::<T>::KEY, caller.signature) else {
        return;
    };
    let width = lapack.width;
    lapack.add(function, move |session, call: &Geqrf<T>, size| {
        // Some libraries read past the end of a vector.
        let mut room = [T::zero(); 2 * LARGEST_SMALL_QR];
        let work = room.as_mut_ptr();
        // SAFETY: the call is valid, these are the function's arguments, and the workspace has an
        // element for each column.
        session.run(size, || unsafe { caller.call(&callee(function, &width), call, &work) })
    });
    lapack.only_up_to_order(Geqrf::<T>::KEY, LARGEST_SMALL_QR);
}

/// MKL's strided batches, which take 64-bit integers throughout.
pub(crate) fn bind_batches(mkl: &mut Functions<'_, Fortran>) {
    bind! { mkl, Batched;
        scalar Getrf { a, pivots, info } "?getrf"
            (a.rows(), a.cols(), a, a.ld(), Stride(*a), Integers(pivots), Stride(*pivots), a.count(), Integers(info));
    }
    for_types!(T in scalar => getrs_batch::<T>(mkl));
}

/// It takes an `info` for each problem, which can only report a wrong argument.
fn getrs_batch<T: Scalar>(mkl: &mut Functions<'_, Fortran>) {
    #[rustfmt::skip]
    let caller = Caller::<Fortran, *mut Int>::new(|&Batched(Getrs::<T> { op, a, pivots, b }), &infos| (
        op, a.rows(), b.cols(), a, a.ld(), Stride(*a), Integers(pivots), Stride(*pivots),
        b, b.ld(), Stride(*b), b.count(), Plain(infos),
    ));
    let Some(function) = mkl.address("?getrs", Getrs::<T>::KEY, caller.signature) else { return };
    let width = mkl.width;
    mkl.add(function, move |session, call: &Batched<Getrs<T>>, size| {
        let mut room = memory::with_capacity(call.count())?;
        let infos = room.as_mut_ptr();
        // SAFETY: the call is valid, these are the function's arguments, and there is room for each
        // `info`.
        session.run(size, || unsafe { caller.call(&callee(function, &width), call, &infos) })
    });
}
