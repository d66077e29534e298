//! The singular value decomposition.

use super::{RangeScan, check_len, check_shape, converging, orthonormality, set_identity};
use crate::memory::Buffer;
use crate::{MatMut, Queue, Result, Scalar, VecMut};
use mathmux_api::calls::Gesvd;
use mathmux_api::factors::Vectors;
use mathmux_api::{Form, Output, Part, RawView};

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
    let (a, s, u, vh) =
        (a.into().output(), s.into().output(), u.into().output(), vh.into().output());
    q.entry_point("gesvd", || Problem::new(q, a, s)?.with_vectors(q, u, vh)?.solve(q))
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
    let (a, s) = (a.into().output(), s.into().output());
    q.entry_point("gesvd_values", || Problem::new(q, a, s)?.solve(q))
}

/// The checked arguments of a decomposition, or of a batch of them.
pub(super) struct Problem<'a, T: Scalar> {
    pub vectors: Vectors,
    pub a: Output<'a, T>,
    pub s: Output<'a, T::Real>,
    /// Empty if no vectors are wanted, as `vh` is.
    pub u: Output<'a, T>,
    pub vh: Output<'a, T>,
}

impl<'a, T: Scalar> Problem<'a, T> {
    /// The problem of the values alone.
    pub fn new(q: &Queue, a: Output<'a, T>, s: Output<'a, T::Real>) -> Result<Self> {
        let (a, s) = (q.accept("a", a)?, q.accept("s", s)?.write_only());
        check_len("s", &s, a.min_dim(), &a)?;
        let (u, vh) = (Output::from_slice(&mut []), Output::from_slice(&mut []));
        Ok(Problem { vectors: Vectors::None, a, s, u, vh })
    }

    /// Asks for the vectors that fit the shapes of `u` and `vh`.
    pub fn with_vectors(self, q: &Queue, u: Output<'a, T>, vh: Output<'a, T>) -> Result<Self> {
        let (u, vh) = (q.accept("u", u)?.write_only(), q.accept("vh", vh)?.write_only());
        let ([m, n, count], k) = (self.a.shape, self.a.min_dim());
        let (vectors, left, right) = if u.cols() > k || vh.rows() > k {
            (Vectors::Full, m, n)
        } else {
            (Vectors::Thin, k, k)
        };
        check_shape("u", &u, [m, left, count], "a", &self.a)?;
        check_shape("vh", &vh, [right, n, count], "a", &self.a)?;
        Ok(Problem { vectors, u, vh, ..self })
    }

    /// A problem that is not wide, and whether it is that of the transpose, which has the transposed
    /// factors, exchanged.
    pub fn upright(self) -> (Self, bool) {
        let Problem { vectors, a, s, u, vh } = self;
        match a.rows() < a.cols() || a.rows() == a.cols() && a.prefers_transpose() {
            true => (Problem { vectors, a: a.t(), s, u: vh.t(), vh: u.t() }, true),
            false => (Problem { vectors, a, s, u, vh }, false),
        }
    }

    /// Solves the problem of an empty matrix.
    pub fn set_identities(self, q: &Queue) -> Result<()> {
        set_identity(q, self.u)?;
        set_identity(q, self.vh)
    }

    fn solve(self, q: &Queue) -> Result<()> {
        if self.a.is_empty() {
            return self.set_identities(q);
        }
        let (Problem { vectors, a, s, u, vh }, is_transposed) = self.upright();
        q.with_placed((a, s, u, vh), [Form::Dense; 4], |q, (mut a, mut s, u, vh)| {
            let scan = RangeScan::of_finite(q, "a", Part::All, a.as_input().t_if(is_transposed))?;
            let (mut spare_u, mut spare_vh) = (None, None);
            let (mut u, mut vh) =
                (or_spare(q, u, &a, &mut spare_u)?, or_spare(q, vh, &a, &mut spare_vh)?);
            scan.balance(q, Part::All, a.reborrow())?;
            converging(|info| {
                let (s, u, vh) = (s.reborrow(), u.reborrow(), vh.reborrow());
                q.run(Gesvd { vectors, a, s, u, vh, info })
            })?;
            orthonormality::restore(q, u)?;
            orthonormality::restore(q, vh.h())?;
            scan.restore(q, s)
        })
    }
}

/// Backends take no empty operand, and get a spare element for each matrix of `a` instead.
pub(super) fn or_spare<'a, T: Scalar>(
    q: &Queue,
    vectors: Output<'a, T>,
    a: &RawView,
    spare: &'a mut Option<Buffer<T>>,
) -> Result<Output<'a, T>> {
    Ok(if vectors.is_empty() {
        spare.insert(Buffer::new(q, [1, 1, a.count()])?).output()
    } else {
        vectors
    })
}
