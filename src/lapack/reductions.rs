//! Reductions to tridiagonal and bidiagonal form, and their unitary factors.

use super::qr::fold_product;
use super::{check_len, check_system, set_identity};
use crate::blas::Transform;
use crate::{Element, MatMut, MatRef, Queue, Result, Scalar, Side, Uplo, VecMut, VecRef};
use mathmux_api::calls::{Gebrd, Hetrd, Ungbr, Ungtr, Unmtr};
use mathmux_api::{Output, RawView, Shape, ensure};

/// Accepts a result of `len` elements.
fn accept_result<'a, T: Element>(
    q: &Queue,
    name: &str,
    result: Output<'a, T>,
    len: usize,
    a: &RawView,
) -> Result<Output<'a, T>> {
    let result = q.accept(name, result)?.write_only();
    check_len(name, &result, len, a).map(|()| result)
}

/// Backends take no empty operand, and get a spare element instead.
fn or_spare<'a, T: Element>(result: Output<'a, T>, spare: &'a mut [T; 1]) -> Output<'a, T> {
    if result.is_empty() { Output::from_slice(spare).write_only() } else { result }
}

/// Reduces a Hermitian matrix to the real tridiagonal `T = Qᴴ·A·Q`, whose diagonal goes to `d` and
/// whose off-diagonal goes to `e`.
///
/// Only the `uplo` triangle is read. The reflectors of `Q` overwrite it and fill `tau`, for
/// [`ungtr`] and [`unmtr`].
///
/// ```
/// use mathmux::{Matrix, Queue, Uplo, lapack};
///
/// let q = Queue::new()?;
/// let mut a = Matrix::from_fn(&q, 3, 3, |i, j| (1 + i + j) as f64)?;
/// let (mut d, mut e, mut tau) = ([0.0; 3], [0.0; 2], [0.0; 2]);
/// lapack::hetrd(&q, Uplo::Lower, &mut a, &mut d, &mut e, &mut tau)?;
/// assert!(f64::abs(d.iter().sum::<f64>() - 9.0) < 1e-13); // The trace stays.
/// lapack::ungtr(&q, Uplo::Lower, &mut a, &tau)?; // Now `a` is Q.
/// # Ok::<(), mathmux::Error>(())
/// ```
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
        let a = q.accept("a", a.into().output())?;
        check_system("a", &a, None)?;
        let d = accept_result(q, "d", d.into().output(), a.rows(), &a)?;
        let e = accept_result(q, "e", e.into().output(), a.rows().saturating_sub(1), &a)?;
        let tau = accept_result(q, "tau", tau.into().output(), a.rows().saturating_sub(1), &a)?;
        let (mut spare_e, mut spare_tau) = Default::default();
        q.run(Hetrd {
            uplo,
            a,
            d,
            e: or_spare(e, &mut spare_e),
            tau: or_spare(tau, &mut spare_tau),
        })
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
    let (a, tau) = (a.into().output(), tau.into().input());
    q.entry_point("ungtr", || {
        let (a, tau) = (q.accept("a", a)?, q.accept("tau", tau)?);
        check_system("a", &a, None)?;
        check_len("tau", &tau, a.rows().saturating_sub(1), &a)?;
        if tau.is_empty() { set_identity(q, a) } else { q.run(Ungtr { uplo, a, tau }) }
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
    let (a, tau, c) = (a.into().input(), tau.into().input(), c.into().output());
    q.entry_point("unmtr", || {
        let (a, tau, c) = (q.accept("a", a)?, q.accept("tau", tau)?, q.accept("c", c)?);
        check_system("a", &a, None)?;
        check_len("tau", &tau, a.rows().saturating_sub(1), &a)?;
        let Some((side, op, c)) = fold_product(side, transform, &a, a.rows(), &tau, c)? else {
            return Ok(());
        };
        q.run(Unmtr { side, uplo, op, a, tau, c })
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
        let a = q.accept("a", a.into().output())?;
        let d = accept_result(q, "d", d.into().output(), a.min_dim(), &a)?;
        let e = accept_result(q, "e", e.into().output(), a.min_dim().saturating_sub(1), &a)?;
        let tau_q = accept_result(q, "tau_q", tau_q.into().output(), a.min_dim(), &a)?;
        let tau_p = accept_result(q, "tau_p", tau_p.into().output(), a.min_dim(), &a)?;
        // LAPACK's format for a wide matrix is the adjoint of that for its adjoint.
        let (a, tau_q, tau_p) =
            if a.rows() < a.cols() { (a.h(), tau_p, tau_q) } else { (a, tau_q, tau_p) };
        q.run(Gebrd { a, d, e: or_spare(e, &mut Default::default()), tau_q, tau_p })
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
    let (a, tau) = (a.into().output(), tau.into().input());
    q.entry_point("ungbr", || {
        let (a, tau, (m, n)) = (q.accept("a", a)?, q.accept("tau", tau)?, original);
        let (order, depth, by_columns, vectors) = match side {
            Side::Left => (m, n, a.as_input(), "columns"),
            Side::Right => (n, m, a.as_input().t(), "rows"),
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
        if tau.is_empty() { set_identity(q, a) } else { q.run(Ungbr { side, depth, a, tau }) }
    })
}
