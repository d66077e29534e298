//! The QR and RQ factorizations, and least squares.

use super::{RangeScan, check_diagonal, check_len, check_shape, set_identity, to_op};
use crate::blas::{self, Transform};
use crate::memory::Buffer;
use crate::{Diag, MatMut, MatRef, Queue, Result, Scalar, Side, Uplo, VecMut, VecRef};
use mathmux_api::calls::{Geqrf, Gerqf, Ungqr, Unmqr, Unmrq};
use mathmux_api::{Form, Input, Op, Output, Part, RawView, Shape, ensure};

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
    let (a, tau) = (a.into().output(), tau.into().output());
    q.entry_point("geqrf", || q.run(accept_geqrf(q, a, tau)?))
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
    let (a, tau) = (a.into().output(), tau.into().output());
    q.entry_point("gerqf", || {
        let Geqrf { a, tau } = accept_geqrf(q, a, tau)?;
        q.run(Gerqf { a, tau })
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
    let (a, tau) = (a.into().output(), tau.into().input());
    q.entry_point("ungqr", || generate(q, accept_ungqr(q, a, tau)?))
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
    let (a, tau, c) = (a.into().input(), tau.into().input(), c.into().output());
    q.entry_point("unmqr", || {
        let (a, tau, c) = (q.accept("a", a)?, q.accept("tau", tau)?, q.accept("c", c)?);
        check_reflectors(&a, &tau)?;
        let Some((side, op, c)) = fold_product(side, transform, &a, a.rows(), &tau, c)? else {
            return Ok(());
        };
        q.run(Unmqr { side, op, a: a.subcols(0, tau.rows()), tau, c })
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
    let (a, tau, c) = (a.into().input(), tau.into().input(), c.into().output());
    q.entry_point("unmrq", || {
        let (a, tau, c) = (q.accept("a", a)?, q.accept("tau", tau)?, q.accept("c", c)?);
        check_reflectors(&a, &tau)?;
        let Some((side, op, c)) = fold_product(side, transform, &a, a.cols(), &tau, c)? else {
            return Ok(());
        };
        q.run(Unmrq { side, op, a: a.subrows(a.rows() - tau.rows(), tau.rows()), tau, c })
    })
}

/// Solves `A·X = B` for an `m × n` matrix of full rank: by least squares if it is tall, and with the
/// least norm if it is wide. [`lstsq`](crate::linalg::lstsq) takes any rank.
///
/// `b` has `max(m, n)` rows. `B` is its first `m`, and `X` overwrites its first `n`. What is below
/// `X` has the norm of the residual, column by column. `a` is overwritten by its QR or LQ factors.
///
/// ```
/// use mathmux::{MatMut, Queue, lapack};
///
/// // The line through three points.
/// let (mut a, mut b) = ([1.0, 0.0, 1.0, 1.0, 1.0, 2.0], [5.0, 7.0, 9.0]);
/// lapack::gels(&Queue::new()?, MatMut::row_major(&mut a, 3, 2)?, &mut b)?;
/// assert!(f64::abs(b[0] - 5.0) + f64::abs(b[1] - 2.0) < 1e-13);
/// # Ok::<(), mathmux::Error>(())
/// ```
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
    let (a, b) = (a.into().output(), b.into().output());
    q.entry_point("gels", || {
        let (a, b) = (q.accept("a", a)?, q.accept("b", b)?);
        let [m, n, _] = a.shape;
        check_shape("b", &b, [m.max(n), b.cols(), 1], "a", &a)?;
        let tall = if m < n { a.h() } else { a };
        q.with_placed((tall, b), [Form::Matrix; 2], |q, (tall, b)| least_squares(q, m < n, tall, b))
    })
}

/// [`gels`] by the QR factors of `tall`, which is the adjoint of a wide matrix.
fn least_squares<T: Scalar>(
    q: &Queue,
    is_wide: bool,
    mut tall: Output<T>,
    mut b: Output<T>,
) -> Result<()> {
    let (a, k) = (tall.as_input().t_if(is_wide), tall.cols());
    for (name, given) in [("a", a), ("b", b.as_input().subrows(0, a.rows()))] {
        if !given.is_empty() {
            RangeScan::of_finite(q, name, Part::All, given)?;
        }
    }
    let mut tau = Buffer::new(q, [k, 1, 1])?;
    q.run(Geqrf { a: tall.reborrow(), tau: tau.output() })?;
    check_diagonal(q, tall.as_input())?;

    let (factors, tau) = (MatRef::new(tall.as_input()), VecRef::new(tau.input()));
    let r = factors.block(..k, ..)?;
    let solve =
        |uplo, r, b| blas::trsm(q, Side::Left, uplo, Diag::NonUnit, T::one(), r, MatMut::new(b));
    if is_wide {
        let (top, rest) = b.reborrow().split(0, k);
        solve(Uplo::Lower, r.h(), top)?;
        q.fill(T::zero(), rest)?;
        unmqr(q, Side::Left, Transform::Identity, factors, tau, MatMut::new(b))
    } else {
        unmqr(q, Side::Left, Transform::Adjoint, factors, tau, MatMut::new(b.reborrow()))?;
        solve(Uplo::Upper, r, b.subrows(0, k))
    }
}

pub(super) fn accept_geqrf<'a, T: Scalar>(
    q: &Queue,
    a: Output<'a, T>,
    tau: Output<'a, T>,
) -> Result<Geqrf<'a, T>> {
    let (a, tau) = (q.accept("a", a)?, q.accept("tau", tau)?.write_only());
    check_len("tau", &tau, a.min_dim(), &a).map(|()| Geqrf { a, tau })
}

fn check_reflectors(a: &RawView, tau: &RawView) -> Result<()> {
    check_len("tau", tau, tau.rows().min(a.min_dim()), a)
}

/// The call may have no reflector, which [`generate`] sees to.
pub(super) fn accept_ungqr<'a, T: Scalar>(
    q: &Queue,
    a: Output<'a, T>,
    tau: Input<'a, T>,
) -> Result<Ungqr<'a, T>> {
    let (a, tau) = (q.accept("a", a)?, q.accept("tau", tau)?);
    ensure!(
        a.rows() >= a.cols(),
        Shape,
        "`a` is {}, and may not have more columns than rows",
        Shape(a.shape)
    );
    check_reflectors(&a, &tau).map(|()| Ungqr { a, tau })
}

pub(super) fn generate<T: Scalar>(q: &Queue, call: Ungqr<T>) -> Result<()> {
    if call.tau.is_empty() { set_identity(q, call.a) } else { q.run(call) }
}

/// Checks and folds the product of `c` with a `Q` of this order, unless that has no reflector.
pub(super) fn fold_product<'a, T: Scalar>(
    side: Side,
    transform: Transform,
    a: &RawView,
    order: usize,
    tau: &RawView,
    c: Output<'a, T>,
) -> Result<Option<(Side, Op, Output<'a, T>)>> {
    let shape = if side == Side::Left { [order, c.cols(), 1] } else { [c.rows(), order, 1] };
    check_shape("c", &c, shape, "a", a)?;
    let (op, c) = to_op(transform, c);
    // The adjoint of Q·C is Cᴴ·Qᴴ.
    let folded = match c.prefers_transpose() {
        true => (side.opposite(), op.inverse(T::TYPE), c.h()),
        false => (side, op, c),
    };
    Ok((!tau.is_empty()).then_some(folded))
}
