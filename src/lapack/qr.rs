//! The QR and RQ factorizations, and least squares.

use super::{RangeScan, check_diagonal, check_len, check_shape, min_dim, to_op};
use crate::blas::{self, Transform};
use crate::memory::set_all;
use crate::route::{as_input, as_output, placed, set_identity};
use crate::view::{Raw, Shape};
use crate::{Diag, MatMut, MatRef, Queue, Result, Scalar, Side, Uplo, VecMut, VecRef};
use mathmux_api::calls::{Geqrf, Gerqf, Ungqr, Unmqr, Unmrq};
use mathmux_api::{Access, Op, Operand, Part, View, ensure};

/// Factors an `m × n` matrix as `Q·R`, and overwrites it with `R` on and above the diagonal.
///
/// `Q` is the product of the `min(m, n)` reflectors `I − tau[j]·v·vᴴ`. Each `v` has zeros above
/// row `j` and a one there, and the rest is stored below the diagonal in column `j`.
///
/// ```
/// use mathmux::{Matrix, Queue, Vector, lapack};
///
/// let q = Queue::new()?;
/// let mut a = Matrix::from_fn(&q, 2, 1, |i, _| [3.0, 4.0][i])?;
/// let mut tau = Vector::zeros(&q, 1)?;
/// lapack::geqrf(&q, &mut a, &mut tau)?;
/// lapack::ungqr(&q, &mut a, &tau)?;
/// assert!(f64::abs(f64::abs(a.to_vec()?[0]) - 0.6) < 1e-15);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `tau` has `min(m, n)` elements.
pub fn geqrf<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<MatMut<'a, T>>,
    tau: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (a, tau) = (a.into().raw, tau.into().raw);
    // SAFETY: the call is checked.
    q.entry_point("geqrf", || factoring(q, a, tau)?.map_or(Ok(()), |call| unsafe { q.run(call) }))
}

/// Factors an `m × n` matrix as `R·Q`, and overwrites it with `R` on and above the diagonal that
/// ends in its last element.
///
/// With `k = min(m, n)`, `Q` is the product of the adjoints of the reflectors `I − tau[j]·v·vᴴ`.
/// Each `v` has a one at `n − k + j` and zeros after it, and the conjugate of the rest is stored in
/// row `m − k + j`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `tau` has `min(m, n)` elements.
pub fn gerqf<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<MatMut<'a, T>>,
    tau: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (a, tau) = (a.into().raw, tau.into().raw);
    q.entry_point("gerqf", || {
        // SAFETY: the call is checked, and the two routines take the same shapes.
        factoring(q, a, tau)?.map_or(Ok(()), |Geqrf { a, tau }| unsafe { q.run(Gerqf { a, tau }) })
    })
}

/// Overwrites `a` with the leading columns of the `Q` of the reflectors that [`geqrf`] left in its
/// first columns, one for each element of `tau`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if `a` has more columns than rows, or fewer than `tau` has
/// elements.
#[doc(alias = "orgqr")]
pub fn ungqr<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<MatMut<'a, T>>,
    tau: impl Into<VecRef<'a, T>>,
) -> Result<()> {
    let (a, tau) = (a.into().raw, tau.into().raw);
    // SAFETY: the call is checked.
    q.entry_point("ungqr", || unsafe { generate(q, generating(q, a, tau)?, |call| q.run(call)) })
}

/// `C = transform(Q)·C` or `C·transform(Q)`, for the `Q` that [`geqrf`] left in `a` and `tau`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` has as many rows as that side of `c`, and a
/// diagonal element for each of `tau`.
#[doc(alias = "ormqr")]
pub fn unmqr<'a, T: Scalar>(
    q: &Queue,
    side: Side,
    transform: Transform,
    a: impl Into<MatRef<'a, T>>,
    tau: impl Into<VecRef<'a, T>>,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, tau, c) = (a.into().raw, tau.into().raw, c.into().raw);
    q.entry_point("unmqr", || {
        let (a, tau, c) = (q.accept("a", a)?, q.accept("tau", tau)?, q.accept("c", c)?);
        check_reflectors(&a, &tau)?;
        let Some((side, op, c)) = applying(side, transform, &a, a.rows(), &tau, c)? else {
            return Ok(());
        };
        // SAFETY: the operands are accepted, and their shapes fit.
        unsafe { q.run(Unmqr { side, op, a: a.block(0, 0, a.rows(), tau.rows()), tau, c }) }
    })
}

/// `C = transform(Q)·C` or `C·transform(Q)`, for the `Q` that [`gerqf`] left in `a` and `tau`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` has as many columns as that side of `c`, and a
/// diagonal element for each of `tau`.
#[doc(alias = "ormrq")]
pub fn unmrq<'a, T: Scalar>(
    q: &Queue,
    side: Side,
    transform: Transform,
    a: impl Into<MatRef<'a, T>>,
    tau: impl Into<VecRef<'a, T>>,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, tau, c) = (a.into().raw, tau.into().raw, c.into().raw);
    q.entry_point("unmrq", || {
        let (a, tau, c) = (q.accept("a", a)?, q.accept("tau", tau)?, q.accept("c", c)?);
        check_reflectors(&a, &tau)?;
        let Some((side, op, c)) = applying(side, transform, &a, a.cols(), &tau, c)? else {
            return Ok(());
        };
        let a = a.block(a.rows() - tau.rows(), 0, tau.rows(), a.cols());
        // SAFETY: the operands are accepted, and their shapes fit.
        unsafe { q.run(Unmrq { side, op, a, tau, c }) }
    })
}

/// Solves `A·X = B` for an `m × n` matrix of full rank: by least squares if it is tall, and with the
/// least norm if it is wide. [`lstsq`](crate::linalg::lstsq) takes any rank.
///
/// `b` has `max(m, n)` rows. `B` is its first `m`, and `X` overwrites its first `n`. What is below
/// `X` has the norm of the residual, column by column. `a` is overwritten by its QR or LQ factors.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `b` has `max(m, n)` rows.
/// [`NotFinite`](crate::ErrorKind::NotFinite) if `A` or `B` is not.
/// [`Singular`](crate::ErrorKind::Singular) if the triangular factor has a zero on its diagonal.
pub fn gels<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<MatMut<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (a.into().raw, b.into().raw);
    q.entry_point("gels", || {
        let (a, b) = (q.accept("a", a)?, q.accept("b", b)?);
        let ([m, n, _], k) = (a.shape, min_dim(&a));
        check_shape("b", &b, [m.max(n), b.cols(), 1], "a", &a)?;
        let tall = if m < n { a.after(Op::Adjoint) } else { a };
        // SAFETY: the operands are accepted, their shapes fit, and `tau` is new.
        unsafe {
            placed!(q, [tall as Matrix, b as Matrix], {
                let (top, rest) =
                    (b.block(0, 0, k, b.cols()), b.block(k, 0, b.rows() - k, b.cols()));
                for (name, given) in
                    [("a", if m < n { tall.t() } else { tall }), ("b", b.block(0, 0, m, b.cols()))]
                {
                    if !given.is_empty() {
                        RangeScan::of_finite(q, name, Part::All, given)?;
                    }
                }
                let mut tau = crate::Vector::zeros(q, k)?;
                geqrf(q, as_output(tall), &mut tau)?;
                check_diagonal(q, tall)?;
                let (r, reflectors) = (as_input(tall.block(0, 0, k, k)), as_input(tall));
                if m < n {
                    blas::trsm(
                        q,
                        Side::Left,
                        Uplo::Lower,
                        Diag::NonUnit,
                        T::one(),
                        r.h(),
                        as_output(top),
                    )?;
                    set_all(q, T::zero(), rest)?;
                    unmqr(q, Side::Left, Transform::Identity, reflectors, &tau, as_output(b))
                } else {
                    unmqr(q, Side::Left, Transform::Adjoint, reflectors, &tau, as_output(b))?;
                    blas::trsm(
                        q,
                        Side::Left,
                        Uplo::Upper,
                        Diag::NonUnit,
                        T::one(),
                        r,
                        as_output(top),
                    )
                }
            })
        }
    })
}

/// The call that factors each matrix, unless they are empty.
pub(super) fn factoring<T: Scalar>(q: &Queue, a: Raw<T>, tau: Raw<T>) -> Result<Option<Geqrf<T>>> {
    let (a, tau) = (q.accept("a", a)?, q.accept("tau", tau)?.with_access(Access::Write));
    check_len("tau", &tau, min_dim(&a), &a)?;
    Ok((!a.is_empty()).then_some(Geqrf { a, tau }))
}

fn check_reflectors(a: &View, tau: &View) -> Result<()> {
    check_len("tau", tau, tau.rows().min(min_dim(a)), a)
}

/// The call that makes each `Q`. Its operands may be empty.
pub(super) fn generating<T: Scalar>(q: &Queue, a: Raw<T>, tau: Raw<T>) -> Result<Ungqr<T>> {
    let (a, tau) = (q.accept("a", a)?, q.accept("tau", tau)?);
    ensure!(
        a.rows() >= a.cols(),
        Shape,
        "`a` is {}, and may not have more columns than rows",
        Shape(a.shape)
    );
    check_reflectors(&a, &tau).map(|()| Ungqr { a, tau })
}

/// Runs a call that [`generating`] made, if it has any reflector.
///
/// # Safety
/// Its operands are still valid.
pub(super) unsafe fn generate<T: Scalar>(
    q: &Queue,
    call: Ungqr<T>,
    run: impl FnOnce(Ungqr<T>) -> Result<()>,
) -> Result<()> {
    // SAFETY: passed on from the caller.
    if call.tau.is_empty() { unsafe { set_identity(q, call.a) } } else { run(call) }
}

/// Checks and folds the product of `c` with a `Q` of this order, unless it changes nothing.
pub(super) fn applying<T: Scalar>(
    side: Side,
    transform: Transform,
    a: &View,
    order: usize,
    tau: &View,
    c: Operand<T>,
) -> Result<Option<(Side, Op, Operand<T>)>> {
    let shape = if side == Side::Left { [order, c.cols(), 1] } else { [c.rows(), order, 1] };
    check_shape("c", &c, shape, "a", a)?;
    let (op, c) = to_op(transform, c);
    // The adjoint of Q·C is Cᴴ·Qᴴ.
    let folded = match c.prefers_transpose() {
        true => (side.opposite(), op.inverse(T::TYPE), c.after(Op::Adjoint)),
        false => (side, op, c),
    };
    Ok((!c.is_empty() && !tau.is_empty()).then_some(folded))
}
