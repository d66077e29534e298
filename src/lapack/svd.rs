//! The singular value decomposition.

use super::{RangeScan, check_len, check_shape, converging, min_dim};
use crate::route::{Temporary, placed, set_identity};
use crate::view::Raw;
use crate::{MatMut, Queue, Result, Scalar, VecMut};
use mathmux_api::calls::Gesvd;
use mathmux_api::factors::Vectors;
use mathmux_api::{Access, Operand, Part, View};

/// Decomposes an `m × n` matrix as `U·diag(s)·Vᴴ`, with `s` descending. `a` is overwritten.
///
/// With `k = min(m, n)`, the shapes choose the vectors: thin if `u` is `m × k` and `vh` is `k × n`,
/// and full if they are `m × m` and `n × n`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) for other shapes, or unless `s` has `k` elements.
/// [`NotFinite`](crate::ErrorKind::NotFinite) if `a` is not.
/// [`NotConverged`](crate::ErrorKind::NotConverged).
#[doc(alias = "gesdd")]
pub fn gesvd<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<MatMut<'a, T>>,
    s: impl Into<VecMut<'a, T::Real>>,
    u: impl Into<MatMut<'a, T>>,
    vh: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, s, u, vh) = (a.into().raw, s.into().raw, u.into().raw, vh.into().raw);
    q.entry_point("gesvd", || {
        let ((a, s), u, vh) = (accept(q, a, s)?, q.accept("u", u)?, q.accept("vh", vh)?);
        let vectors = wanted_vectors(&a, &u, &vh)?;
        // SAFETY: the operands are accepted, and their shapes fit.
        unsafe {
            match a.is_empty() {
                true => set_identity(q, u).and_then(|()| set_identity(q, vh)),
                false => decompose(q, vectors, a, s, u, vh),
            }
        }
    })
}

/// [`gesvd`] without the vectors.
///
/// ```
/// use mathmux::{MatMut, Queue, lapack};
///
/// let (mut data, mut s) = ([3.0, 4.0], [0.0]);
/// lapack::gesvd_values(&Queue::new()?, MatMut::row_major(&mut data, 1, 2)?, &mut s)?;
/// assert!(f64::abs(s[0] - 5.0) < 1e-14);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// As there.
pub fn gesvd_values<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<MatMut<'a, T>>,
    s: impl Into<VecMut<'a, T::Real>>,
) -> Result<()> {
    let (a, s) = (a.into().raw, s.into().raw);
    q.entry_point("gesvd_values", || {
        let ((a, s), none) = (accept(q, a, s)?, Operand::writing(&mut []));
        // SAFETY: the operands are accepted, and their shapes fit.
        if a.is_empty() { Ok(()) } else { unsafe { decompose(q, Vectors::None, a, s, none, none) } }
    })
}

pub(super) fn accept<T: Scalar>(
    q: &Queue,
    a: Raw<T>,
    s: Raw<T::Real>,
) -> Result<(Operand<T>, Operand<T::Real>)> {
    let (a, s) = (q.accept("a", a)?, q.accept("s", s)?.with_access(Access::Write));
    check_len("s", &s, min_dim(&a), &a).map(|()| (a, s))
}

/// The vectors that the shapes of `u` and `vh` ask for.
pub(super) fn wanted_vectors(a: &View, u: &View, vh: &View) -> Result<Vectors> {
    let ([m, n, count], k) = (a.shape, min_dim(a));
    let (vectors, left, right) =
        if u.cols() > k || vh.rows() > k { (Vectors::Full, m, n) } else { (Vectors::Thin, k, k) };
    check_shape("u", u, [m, left, count], "a", a)?;
    check_shape("vh", vh, [right, n, count], "a", a)?;
    Ok(vectors)
}

/// Whether to decompose the transpose, which has the transposed factors, exchanged.
pub(super) fn takes_transpose(a: &View) -> bool {
    a.rows() < a.cols() || a.rows() == a.cols() && a.prefers_transpose()
}

/// # Safety
/// The operands are writable, fit together, and lie in host memory or the queue's. `a` is not empty.
unsafe fn decompose<T: Scalar>(
    q: &Queue,
    vectors: Vectors,
    a: Operand<T>,
    s: Operand<T::Real>,
    u: Operand<T>,
    vh: Operand<T>,
) -> Result<()> {
    let turns = takes_transpose(&a);
    let (a, u, vh) = if turns { (a.t(), vh.t(), u.t()) } else { (a, u, vh) };
    let [u, vh] = [u, vh].map(|factor| factor.with_access(Access::Write));
    // SAFETY: the caller vouches for its operands, and the spare one is new.
    unsafe {
        placed!(q, [a as Dense, s as Dense, u as Dense, vh as Dense], {
            let scan = RangeScan::of_finite(q, "a", Part::All, if turns { a.t() } else { a })?;
            let spare = Temporary::new(q, [1, 2, 1])?;
            let (u, vh) =
                if vectors == Vectors::None { (spare.col(0), spare.col(1)) } else { (u, vh) };
            scan.balance(q, Part::All, a)?;
            converging(|info| q.run(Gesvd { vectors, a, s, u, vh, info }))?;
            scan.restore(q, Part::All, s)
        })
    }
}
