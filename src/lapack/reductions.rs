//! Reductions to tridiagonal and bidiagonal form, and their unitary factors.

use super::qr::applying;
use super::{check_len, check_system, min_dim};
use crate::blas::Transform;
use crate::route::set_identity;
use crate::view::{Raw, Shape};
use crate::{Element, MatMut, MatRef, Queue, Result, Scalar, Side, Uplo, VecMut, VecRef};
use mathmux_api::calls::{Gebrd, Hetrd, Ungbr, Ungtr, Unmtr};
use mathmux_api::{Access, Op, Operand, View, ensure};

/// Accepts an output of `len` elements. Backends take no empty one, and get `spare` for that.
fn output<T: Element>(
    q: &Queue,
    name: &str,
    raw: Raw<T>,
    len: usize,
    a: &View,
    spare: &mut [T; 1],
) -> Result<Operand<T>> {
    let operand = q.accept(name, raw)?.with_access(Access::Write);
    check_len(name, &operand, len, a)?;
    Ok(if len == 0 { Operand::writing(spare) } else { operand })
}

/// Reduces a Hermitian matrix to the real tridiagonal `T = Qᴴ·A·Q`, whose diagonal goes to `d` and
/// whose off-diagonal goes to `e`.
///
/// Only the `uplo` triangle is read. The reflectors of `Q` overwrite it and fill `tau`, for
/// [`ungtr`] and [`unmtr`].
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` is `n × n`, `d` has `n` elements, and `e` and `tau`
/// have `n − 1`.
#[doc(alias = "sytrd")]
pub fn hetrd<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    a: impl Into<MatMut<'a, T>>,
    d: impl Into<VecMut<'a, T::Real>>,
    e: impl Into<VecMut<'a, T::Real>>,
    tau: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    q.entry_point("hetrd", || {
        let (a, [s1, s2], s3) =
            (q.accept("a", a.into().raw)?, &mut [Default::default(); 2], &mut Default::default());
        check_system("a", &a, None)?;
        let d = output(q, "d", d.into().raw, a.rows(), &a, s1)?;
        let e = output(q, "e", e.into().raw, a.rows().saturating_sub(1), &a, s2)?;
        let tau = output(q, "tau", tau.into().raw, a.rows().saturating_sub(1), &a, s3)?;
        // SAFETY: the operands are accepted, and their shapes fit.
        if a.is_empty() { Ok(()) } else { unsafe { q.run(Hetrd { uplo, a, d, e, tau }) } }
    })
}

/// Overwrites what [`hetrd`] left in `a`, and the other triangle too, with `Q`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` is `n × n`, and `tau` has `n − 1` elements.
#[doc(alias = "orgtr")]
pub fn ungtr<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    a: impl Into<MatMut<'a, T>>,
    tau: impl Into<VecRef<'a, T>>,
) -> Result<()> {
    let (a, tau) = (a.into().raw, tau.into().raw);
    q.entry_point("ungtr", || {
        let (a, tau) = (q.accept("a", a)?, q.accept("tau", tau)?);
        check_system("a", &a, None)?;
        check_len("tau", &tau, a.rows().saturating_sub(1), &a)?;
        // SAFETY: the operands are accepted, and their shapes fit.
        unsafe { if tau.is_empty() { set_identity(q, a) } else { q.run(Ungtr { uplo, a, tau }) } }
    })
}

/// `C = transform(Q)·C` or `C·transform(Q)`, for the `Q` that [`hetrd`] left in `a` and `tau`.
///
/// # Errors
/// As for [`ungtr`], and unless that side of `c` has `n` elements.
#[doc(alias = "ormtr")]
pub fn unmtr<'a, T: Scalar>(
    q: &Queue,
    side: Side,
    uplo: Uplo,
    transform: Transform,
    a: impl Into<MatRef<'a, T>>,
    tau: impl Into<VecRef<'a, T>>,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, tau, c) = (a.into().raw, tau.into().raw, c.into().raw);
    q.entry_point("unmtr", || {
        let (a, tau, c) = (q.accept("a", a)?, q.accept("tau", tau)?, q.accept("c", c)?);
        check_system("a", &a, None)?;
        check_len("tau", &tau, a.rows().saturating_sub(1), &a)?;
        let Some((side, op, c)) = applying(side, transform, &a, a.rows(), &tau, c)? else {
            return Ok(());
        };
        // SAFETY: the operands are accepted, and their shapes fit.
        unsafe { q.run(Unmtr { side, uplo, op, a, tau, c }) }
    })
}

/// Reduces an `m × n` matrix to the real bidiagonal `B = Qᴴ·A·P`, which is upper unless `m < n`. Its
/// diagonal goes to `d`, and its off-diagonal to `e`.
///
/// The reflectors of `Q` and `P` overwrite `a`, and fill `tau_q` and `tau_p`, for [`ungbr`].
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `e` has `min(m, n) − 1` elements, and the other
/// vectors `min(m, n)`.
pub fn gebrd<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<MatMut<'a, T>>,
    d: impl Into<VecMut<'a, T::Real>>,
    e: impl Into<VecMut<'a, T::Real>>,
    tau_q: impl Into<VecMut<'a, T>>,
    tau_p: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    q.entry_point("gebrd", || {
        let (a, [s1, s2], [s3, s4]) = (
            q.accept("a", a.into().raw)?,
            &mut [Default::default(); 2],
            &mut [Default::default(); 2],
        );
        let d = output(q, "d", d.into().raw, min_dim(&a), &a, s1)?;
        let e = output(q, "e", e.into().raw, min_dim(&a).saturating_sub(1), &a, s2)?;
        let tau_q = output(q, "tau_q", tau_q.into().raw, min_dim(&a), &a, s3)?;
        let tau_p = output(q, "tau_p", tau_p.into().raw, min_dim(&a), &a, s4)?;
        // LAPACK's format for a wide matrix is the adjoint of that for its adjoint.
        let (a, tau_q, tau_p) = if a.rows() < a.cols() {
            (a.after(Op::Adjoint), tau_p, tau_q)
        } else {
            (a, tau_q, tau_p)
        };
        // SAFETY: the operands are accepted, and their shapes fit.
        if a.is_empty() { Ok(()) } else { unsafe { q.run(Gebrd { a, d, e, tau_q, tau_p }) } }
    })
}

/// Overwrites reflectors that [`gebrd`] left with a factor of `A = Q·B·Pᴴ`, where `A` had the
/// `original` rows and columns, and `k` is the smaller of those.
///
/// | `side` | `a` holds | and becomes | `tau` |
/// |---|---|---|---|
/// | `Left` | the first `k` columns, and room for any more | that many leading columns of `Q` | `tau_q` |
/// | `Right` | the first `k` rows, and room for any more | that many leading rows of `Pᴴ` | `tau_p` |
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` is such a part of its factor, and `tau` has `k`
/// elements.
#[doc(alias = "orgbr")]
pub fn ungbr<'a, T: Scalar>(
    q: &Queue,
    side: Side,
    original: (usize, usize),
    a: impl Into<MatMut<'a, T>>,
    tau: impl Into<VecRef<'a, T>>,
) -> Result<()> {
    let (a, tau) = (a.into().raw, tau.into().raw);
    q.entry_point("ungbr", || {
        let (a, tau, (m, n)) = (q.accept("a", a)?, q.accept("tau", tau)?, original);
        let (order, depth, by_columns, vectors) = match side {
            Side::Left => (m, n, a, "columns"),
            Side::Right => (n, m, a.t(), "rows"),
        };
        ensure!(
            by_columns.rows() == order && (m.min(n)..=order).contains(&by_columns.cols()),
            Shape,
            "`a` is {}, and for a {m}×{n} matrix must be {} to {order} {vectors} of {order} elements",
            Shape(a.shape),
            m.min(n)
        );
        check_len("tau", &tau, m.min(n), &a)?;
        // Any depth past the order means the same.
        let depth = depth.min(order.saturating_add(1));
        // SAFETY: the operands are accepted, and their shapes fit.
        unsafe { if tau.is_empty() { set_identity(q, a) } else { q.run(Ungbr { side, depth, a, tau }) } }
    })
}
