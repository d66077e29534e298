//! cuSOLVER's routines that make or apply Householder reflectors.

use super::limits::{LARGEST_ORDER, by_columns};
use super::{Library, SolverFn, always, api64, legacy_api, on_triangle, ty};
use crate::Stream;
use mathmux_api::calls::raw::{Gebrd, Geqrf, Hetrd, Ungbr, Ungqr, Ungtr, Unmqr, Unmtr};
use mathmux_api::{Op, Result, Scalar, Side};
use mathmux_kernels::Scratch;
use mathmux_kernels::guards::dither;
use mathmux_kernels::survey::{can_balance, without_overflow};
use mathmux_loader::{Plain, Width};

pub(super) fn bind<T: Scalar>(library: &mut Library<'_>) {
    qr::<T>(library);
    tridiagonal::<T>(library);
    bidiagonal::<T>(library);
}

fn qr<T: Scalar>(l: &mut Library<'_>) {
    let factor = api64! { l, "Xgeqrf", |Geqrf::<T> { a, tau }, s|
        (s.params(), a.rows(), a.cols(), ty::<T>(), a, a.ld(), ty::<T>(), tau, ty::<T>()) (s.no_info())
    };
    l.add(legacy_api! { l, "!{or|un}gqr", |Ungqr::<T> { a, tau }, s|
        (a.rows(), a.cols(), tau.rows(), a, a.ld(), tau) (s.no_info())
    });
    let apply = legacy_api! { l, "!{or|un}mqr", |Unmqr::<T> { side, op, a, tau, c }, s|
        (side, op, c.rows(), c.cols(), tau.rows(), a, a.ld(), tau, c, c.ld()) (s.no_info())
    };
    l.add(apply.clone());
    // SAFETY: the call is valid.
    l.add_with(factor, always, move |factor, stream, call| unsafe {
        qr_by_leading_square(factor, apply.as_ref(), stream, call)
    });
}

/// `geqrf` wants 1024 elements of workspace for each column, so a very wide matrix is factored as
/// its leading square, whose reflectors are then applied to the rest.
///
/// # Safety
/// The call is valid.
unsafe fn qr_by_leading_square<T: Scalar>(
    factor: &SolverFn<Geqrf<T>>,
    apply: Option<&SolverFn<Unmqr<T>>>,
    stream: &Stream,
    call: &Geqrf<T>,
) -> Result<()> {
    let (Geqrf { a: whole, tau }, [m, n, _]) = (*call, call.a.shape);
    let is_wide = n > LARGEST_ORDER && m <= LARGEST_ORDER && whole.ld() <= Width::Narrow.limit();
    let Some(apply) = apply.filter(|_| is_wide) else {
        // SAFETY: this is the valid call itself.
        return unsafe { factor.run(stream, call) };
    };
    let (a, rest) = (whole.block(0, 0, m, m), whole.block(0, m, m, n - m));
    let (side, op) = (Side::Left, Op::adjoint(T::TYPE));
    // `unmqr` takes about `m + 512` elements for each column.
    let most = (1 << 27) / (m + 512);
    // SAFETY: the square and the rest are disjoint blocks of the call's matrix, and `tau` has `m` values.
    unsafe {
        factor.run(stream, &Geqrf { a, tau })?;
        by_columns(rest, most, |c| apply.run(stream, &Unmqr { side, op, a, tau, c }))
    }
}

fn tridiagonal<T: Scalar>(l: &mut Library<'_>) {
    let reduce = legacy_api! { l, "!{sy|he}trd", |Hetrd::<T> { uplo, a, d, e, tau }, s|
        (uplo, a.rows(), a, a.ld(), d, e, tau) (s.no_info())
    };
    let usable = |stream: &Stream| can_balance::<T>(stream);
    // SAFETY: the call is valid, and the copy has the shape of its matrix.
    l.add_with(reduce, usable, |function, stream, &call: &Hetrd<T>| unsafe {
        on_triangle(stream, call.uplo, call.a, &mut |a| {
            let call = Hetrd { a, ..call };
            without_overflow(stream, &call, &|| {
                dither(stream, call.uplo, a)?;
                function.run(stream, &call)
            })
        })
    });
    l.add(legacy_api! { l, "!{or|un}gtr", |Ungtr::<T> { uplo, a, tau }, s|
        (uplo, a.rows(), a, a.ld(), tau) (s.no_info())
    });
    // Unlike `unmqr`, this one does not take its reflectors as constant.
    let apply = legacy_api! { l, "!{or|un}mtr", |Unmtr::<T> { side, uplo, op, a, tau, c }, s|
        (side, uplo, op, c.rows(), c.cols(), a, a.ld(), tau, c, c.ld()) (s.no_info())
    };
    // SAFETY: the call is valid, and stays so with a copy of an input.
    l.add_with(apply, always, |function, stream, call: &Unmtr<T>| unsafe {
        let (_memory, a) = Scratch::copy_of(stream, call.a)?;
        function.run(stream, &Unmtr { a, ..*call })
    });
}

fn bidiagonal<T: Scalar>(l: &mut Library<'_>) {
    l.add(legacy_api! { l, "!gebrd", |Gebrd::<T> { a, d, e, tau_q, tau_p }, s|
        (a.rows(), a.cols(), a, a.ld(), d, e, tau_q, tau_p) (s.no_info()) query (a.rows(), a.cols())
    });
    l.add(legacy_api! { l, "!{or|un}gbr", |Ungbr::<T> { side, depth, a, tau }, s|
        (side, a.rows(), a.cols(), depth, a, a.ld(), tau) (s.no_info())
    });
}
