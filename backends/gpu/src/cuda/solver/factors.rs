//! cuSOLVER's factorizations.

use super::limits::{LARGEST_ORDER, MOST_INDEFINITE_SIDES, MOST_SIDES, by_columns};
use super::{Library, SolverFn, api64, legacy_api, no_workspace, on_triangle, ty};
use crate::Stream;
use mathmux_api::calls::*;
use mathmux_api::{
    Accelerator, Diag, Direction, Op, Operand, Result, Scalar, Side, Transfer, Uplo,
};
use mathmux_kernels::guards::{flush_negligible, keeping_nan};
use mathmux_kernels::survey::{can_balance, without_overflow};
use mathmux_kernels::{Scratch, map};
use mathmux_loader::{Plain, Width};

pub(super) fn bind<T: Scalar>(library: &mut Library<'_>) {
    triangles::<T>(library);
    lu::<T>(library);
    indefinite::<T>(library);
    reflectors::<T>(library);
}

/// A large upper triangle takes twice as long as a lower one, so it is factored as a transposed copy.
fn cholesky_by_lower<T: Scalar>(
    function: &SolverFn<Potrf<T>>,
    stream: &Stream,
    call: &Potrf<T>,
) -> Result<()> {
    const LARGE: usize = 256;
    let gains =
        call.uplo == Uplo::Upper && call.a.rows() >= LARGE && map::is_usable(stream, T::TYPE);
    // If there is no room for the copy, the slower way still works.
    let Some(Ok((_memory, a))) = gains.then(|| Scratch::matrices(stream, call.a.shape)) else {
        return function.run(stream, call);
    };
    // SAFETY: the call is valid, and the copy is new.
    unsafe {
        map::assign_triangle(stream, Uplo::Lower, call.a.t(), a)?;
        function.run(stream, &Potrf { uplo: Uplo::Lower, a, ..*call })?;
        map::assign_triangle(stream, Uplo::Upper, a.t(), call.a)
    }
}

fn triangles<T: Scalar>(l: &mut Library<'_>) {
    let potrf = api64! { l, "Xpotrf", |Potrf::<T> { uplo, a, info }, s|
        (s.params(), uplo, a.rows(), ty::<T>(), a, a.ld(), ty::<T>()) (info)
    };
    l.add_with(potrf, |_| true, cholesky_by_lower);
    l.add(no_workspace!(l, Wide, "Xpotrs", |Potrs::<T> { uplo, a, b }, s| {
        (
            s.params(),
            uplo,
            a.rows(),
            b.cols(),
            ty::<T>(),
            a,
            a.ld(),
            ty::<T>(),
            b,
            b.ld(),
            s.no_info(),
        )
    }));
    l.add_on_triangle(
        legacy_api! { l, "!potri", |Potri::<T> { uplo, a }, s|
            (uplo, a.rows(), a, a.ld()) (s.no_info())
        },
        |call| (call.uplo, &mut call.a),
    );
    // Some releases of CUDA 12 answer this one query in elements, not in bytes.
    let invert = l.with_workspace(
        "Xtrtri",
        T::TYPE,
        Width::Wide,
        size_of::<T>(),
        |&Trtri::<T> { uplo, diag, a }, s| {
            (uplo, diag, a.rows(), ty::<T>(), a, a.ld(), Plain(s.answers.0), Plain(s.answers.1))
        },
        |&Trtri::<T> { uplo, diag, a }, s| {
            let (device, host) = (s.device, s.host);
            (
                uplo,
                diag,
                a.rows(),
                ty::<T>(),
                a,
                a.ld(),
                Plain(device.0),
                Plain(device.1 * size_of::<T>()),
                Plain(host.0),
                Plain(host.1),
                s.no_info(),
            )
        },
    );
    l.add_with(invert, super::has_kernels::<T>, |function, stream, &call: &Trtri<T>| {
        let (Trtri { uplo, diag, a }, n) = (call, call.a.rows());
        if diag == Diag::NonUnit {
            return function.run(stream, &call);
        }
        // It writes ones to a unit diagonal.
        let beside = |a: Operand<T>| {
            if uplo == Uplo::Lower {
                a.block(1, 0, n - 1, n - 1)
            } else {
                a.block(0, 1, n - 1, n - 1)
            }
        };
        // SAFETY: the call is valid, and the copy is new.
        unsafe {
            let (_memory, copy) = Scratch::copy_of(stream, a)?;
            function.run(stream, &Trtri { a: copy, ..call })?;
            if n == 1 {
                Ok(())
            } else {
                map::assign_triangle(stream, uplo, beside(copy), beside(a))
            }
        }
    });
}

/// Copies as much of each element as both types have: an integer's low half, or a real part.
///
/// # Safety
/// Both are dense device vectors of one length, and the target is writable.
pub(super) unsafe fn copy_leading_bytes<A: mathmux_api::Element, B: mathmux_api::Element>(
    stream: &Stream,
    source: Operand<A>,
    target: Operand<B>,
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
#[inline(never)]
unsafe fn with_wide_pivots(
    stream: &Stream,
    pivots: Operand<i32>,
    run: &dyn Fn(Operand<i64>) -> Result<()>,
) -> Result<()> {
    let (_memory, wide) = Scratch::matrices::<i64>(stream, pivots.shape)?;
    // SAFETY: the caller vouches for the pivots, and the wide ones are new.
    run(wide).and_then(|()| unsafe { copy_leading_bytes(stream, wide, pivots) })
}

fn lu<T: Scalar>(l: &mut Library<'_>) {
    let factor = l.with_workspace::<Wide<Getrf<T>>, _, _>(
        "Xgetrf",
        T::TYPE,
        Width::Wide,
        1,
        |&Wide(Getrf { a, .. }, _), s| {
            (
                s.params(),
                a.rows(),
                a.cols(),
                ty::<T>(),
                a,
                a.ld(),
                ty::<T>(),
                Plain(s.answers.0),
                Plain(s.answers.1),
            )
        },
        |&Wide(Getrf { a, info, .. }, pivots), s| {
            let (device, host) = (s.device, s.host);
            (
                s.params(),
                a.rows(),
                a.cols(),
                ty::<T>(),
                a,
                a.ld(),
                pivots,
                ty::<T>(),
                Plain(device.0),
                Plain(device.1),
                Plain(host.0),
                Plain(host.1),
                info,
            )
        },
    );
    // SAFETY: the call is valid.
    l.add_with(
        factor,
        |_| true,
        |function, stream, &call: &Getrf<T>| unsafe {
            with_wide_pivots(stream, call.pivots, &|wide| {
                keeping_nan(stream, call.a, &|| function.run(stream, &Wide(call, wide)))
            })
        },
    );

    let solve = no_workspace!(l, Wide, "Xgetrs", |Wide(Getrs::<T> { op, a, b, .. }, pivots), s| {
        (
            s.params(),
            op,
            a.rows(),
            b.cols(),
            ty::<T>(),
            a,
            a.ld(),
            pivots,
            ty::<T>(),
            b,
            b.ld(),
            s.no_info(),
        )
    });
    l.add_with(
        solve,
        |_| true,
        |function, stream, &call: &Getrs<T>| {
            let (_memory, wide) = Scratch::matrices::<i64>(stream, call.pivots.shape)?;
            // SAFETY: the call is valid, and the wide pivots are new.
            unsafe {
                stream.zero(wide.origin, wide.len() * size_of::<i64>())?;
                copy_leading_bytes(stream, call.pivots, wide)?;
            }
            by_columns(call.b, MOST_SIDES, |b| {
                function.run(stream, &Wide(Getrs { b, ..call }, wide))
            })
        },
    );
}

/// A call with its pivots in 64 bits on the device.
#[derive(Clone, Copy)]
struct Wide<C>(C, Operand<i64>);

/// Runs a solver whose pivots come from the host.
///
/// # Safety
/// `pivots` are a valid call's.
#[inline(never)]
unsafe fn with_uploaded_pivots(
    stream: &Stream,
    pivots: Operand<i32>,
    run: &dyn Fn(Operand<i64>) -> Result<()>,
) -> Result<()> {
    let (_memory, wide) = Scratch::matrices::<i64>(stream, pivots.shape)?;
    // SAFETY: the caller vouches for the pivots, and their copy outlives the wait.
    unsafe {
        let values: Vec<i64> = (0..pivots.rows()).map(|i| (*pivots.at(i, 0)).into()).collect();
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

fn indefinite<T: Scalar>(l: &mut Library<'_>) {
    macro_rules! symmetric {
        ($Factor:ident, $Solve:ident) => {
            l.add_on_triangle(
                legacy_api! { l, "!sytrf", |$Factor::<T> { uplo, a, pivots, info }, s|
                    (uplo, a.rows(), a, a.ld(), pivots) (info) query (a.rows(), a, a.ld())
                },
                |call| (call.uplo, &mut call.a),
            );
            let solve = api64! { l, "Xsytrs", |Wide($Solve::<T> { uplo, a, b, .. }, pivots), s|
                (uplo, a.rows(), b.cols(), ty::<T>(), a, a.ld(), pivots, ty::<T>(), b, b.ld())
                 (s.no_info())
            };
            l.add_with(
                solve,
                |_| true,
                // SAFETY: the call is valid.
                |function, stream, &call: &$Solve<T>| unsafe {
                    with_uploaded_pivots(stream, call.pivots, &|wide| {
                        by_columns(call.b, MOST_INDEFINITE_SIDES, |b| {
                            function.run(stream, &Wide($Solve { b, ..call }, wide))
                        })
                    })
                },
            );
        };
    }
    symmetric!(Sytrf, Sytrs);
    if !T::TYPE.is_complex() {
        symmetric!(Hetrf, Hetrs);
        return;
    }
    let factor = api64! { l, "Xhetrf", |Wide(Hetrf::<T> { uplo, a, info, .. }, pivots), s|
        (s.params(), uplo, a.rows(), ty::<T>(), a, a.ld(), pivots, ty::<T>()) (info)
    };
    // SAFETY: the call is valid.
    l.add_with(factor, super::has_kernels::<T>, |function, stream, &call: &Hetrf<T>| unsafe {
        on_triangle(stream, call.uplo, call.a, &mut |a| {
            with_wide_pivots(stream, call.pivots, &|wide| {
                function.run(stream, &Wide(Hetrf { a, ..call }, wide))
            })
        })
    });
    let solve = api64! { l, "Xhetrs", |Wide(Hetrs::<T> { uplo, a, b, .. }, pivots), s|
        (s.params(), uplo, a.rows(), b.cols(), ty::<T>(), a, a.ld(), pivots, ty::<T>(), b,
         b.ld()) (s.no_info())
    };
    // SAFETY: the call is valid.
    l.add_with(
        solve,
        |_| true,
        |function, stream, &call: &Hetrs<T>| unsafe {
            with_uploaded_pivots(stream, call.pivots, &|wide| {
                by_columns(call.b, MOST_INDEFINITE_SIDES, |b| {
                    function.run(stream, &Wide(Hetrs { b, ..call }, wide))
                })
            })
        },
    );
}

/// `geqrf` wants 1024 elements of workspace for each column, so a very wide matrix is factored as
/// its leading square, whose reflectors are then applied to the rest.
fn qr_by_leading_square<T: Scalar>(
    factor: &SolverFn<Geqrf<T>>,
    apply: Option<&SolverFn<Unmqr<T>>>,
    stream: &Stream,
    call: &Geqrf<T>,
) -> Result<()> {
    let (Geqrf { a: whole, tau }, [m, n, _]) = (*call, call.a.shape);
    let is_wide = n > LARGEST_ORDER && m <= LARGEST_ORDER && whole.ld() <= Width::Narrow.limit();
    let Some(apply) = apply.filter(|_| is_wide) else { return factor.run(stream, call) };
    let (a, side, op) = (whole.block(0, 0, m, m), Side::Left, Op::adjoint(T::TYPE));
    factor.run(stream, &Geqrf { a, tau })?;
    // `unmqr` takes about `m + 512` elements for each column.
    let most = (1 << 27) / (m + 512);
    by_columns(whole.block(0, m, m, n - m), most, |c| {
        apply.run(stream, &Unmqr { side, op, a, tau, c })
    })
}

fn reflectors<T: Scalar>(l: &mut Library<'_>) {
    let factor = api64! { l, "Xgeqrf", |Geqrf::<T> { a, tau }, s|
        (s.params(), a.rows(), a.cols(), ty::<T>(), a, a.ld(), ty::<T>(), tau, ty::<T>())
         (s.no_info())
    };
    l.add(legacy_api! { l, "!{or|un}gqr", |
        Ungqr::<T> { a, tau }, s| (a.rows(), a.cols(), tau.rows(), a, a.ld(), tau) (s.no_info())
    });
    let apply = legacy_api! { l, "!{or|un}mqr", |
        Unmqr::<T> { side, op, a, tau, c }, s| (side, op, c.rows(), c.cols(), tau.rows(), a, a.ld(),
         tau, c, c.ld()) (s.no_info())
    };
    l.add(apply.as_ref().map(SolverFn::copy));
    l.add_with(
        factor,
        |_| true,
        move |factor, stream, call| qr_by_leading_square(factor, apply.as_ref(), stream, call),
    );
    let reduce = legacy_api! { l, "!{sy|he}trd", |
        Hetrd::<T> { uplo, a, d, e, tau }, s| (uplo, a.rows(), a, a.ld(), d, e, tau)
         (s.no_info())
    };
    let usable = |stream: &Stream| can_balance::<T>(stream);
    // SAFETY: the call is valid.
    l.add_with(reduce, usable, |function, stream, &call: &Hetrd<T>| unsafe {
        on_triangle(stream, call.uplo, call.a, &mut |a| {
            let call = Hetrd { a, ..call };
            without_overflow(stream, &call, &|| {
                flush_negligible(stream, call.uplo, a)?;
                function.run(stream, &call)
            })
        })
    });
    l.add(legacy_api! { l, "!{or|un}gtr", |
        Ungtr::<T> { uplo, a, tau }, s| (uplo, a.rows(), a, a.ld(), tau) (s.no_info())
    });
    // Unlike `unmqr`, this one does not take its reflectors as constant.
    let apply = legacy_api! { l, "!{or|un}mtr", |
        Unmtr::<T> { side, uplo, op, a, tau, c }, s| (side, uplo, op, c.rows(), c.cols(), a, a.ld(),
         tau, c, c.ld()) (s.no_info())
    };
    l.add_with(
        apply,
        |_| true,
        |function, stream, call: &Unmtr<T>| {
            // SAFETY: the call is valid.
            let (_memory, a) = unsafe { Scratch::copy_of(stream, call.a)? };
            function.run(stream, &Unmtr { a, ..*call })
        },
    );
    l.add(legacy_api! { l, "!gebrd", |Gebrd::<T> { a, d, e, tau_q, tau_p }, s|
        (a.rows(), a.cols(), a, a.ld(), d, e, tau_q, tau_p) (s.no_info()) query (a.rows(), a.cols())
    });
    l.add(legacy_api! { l, "!{or|un}gbr", |
        Ungbr::<T> { side, depth, a, tau }, s| (side, a.rows(), a.cols(), depth, a, a.ld(), tau)
         (s.no_info())
    });
}
