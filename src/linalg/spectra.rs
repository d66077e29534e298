//! Eigenvalues and singular values.

use super::cholesky_qr::{self, CholeskyQr};
use super::equilibration::symmetric_scaling;
use super::powers::{Powers, peaks, scale};
use super::{cast, copy_of, diagonal_of, has_long_sums, triangle_of};
use crate::lapack::{self, EigenOptions, Pencil, check_shape, check_system};
use crate::{MatRef, Matrix, Queue, Real, Result, Scalar, Uplo, Vector, elementwise};
use mathmux_api::{Complex, Part};
use std::ops::Range;

/// What [`eigh`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Eigh<T: Scalar> {
    /// The eigenvalues, ascending.
    pub values: Vector<T::Real>,
    /// A column for each: orthonormal, or for a generalized problem with `Xᴴ·B·X = I`.
    pub vectors: Matrix<T>,
}

/// The eigenvalues and eigenvectors of the Hermitian matrix of which `a` has the `uplo` triangle.
/// [`Eigh::builder`] has more choices.
///
/// # Errors
/// As for [`heevd`](lapack::heevd).
pub fn eigh<'a, T: Scalar>(q: &Queue, uplo: Uplo, a: impl Into<MatRef<'a, T>>) -> Result<Eigh<T>> {
    Eigh::builder(uplo, a).solve(q)
}

/// A Hermitian eigenproblem that is being described.
///
/// ```
/// use mathmux::linalg::Eigh;
/// use mathmux::{MatRef, Queue, Uplo};
///
/// let stiffness = MatRef::row_major(&[2.0, 0.0, 0.0, 12.0], 2, 2)?;
/// let mass = MatRef::row_major(&[1.0, 0.0, 0.0, 4.0], 2, 2)?;
/// let lowest = Eigh::builder(Uplo::Lower, stiffness).generalized(mass).range(0..1).solve(&Queue::new()?)?;
/// assert!(f64::abs(lowest.values.to_vec()?[0] - 2.0) < 1e-14);
/// # Ok::<(), mathmux::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct EighBuilder<'a, T: Scalar> {
    uplo: Uplo,
    a: MatRef<'a, T>,
    b: Option<MatRef<'a, T>>,
    options: EigenOptions,
}

impl<T: Scalar> Eigh<T> {
    /// Starts the problem of the Hermitian matrix of which `a` has the `uplo` triangle.
    pub fn builder<'a>(uplo: Uplo, a: impl Into<MatRef<'a, T>>) -> EighBuilder<'a, T> {
        EighBuilder { uplo, a: a.into(), b: None, options: EigenOptions::new() }
    }
}

impl<'a, T: Scalar> EighBuilder<'a, T> {
    /// Makes it `A·x = λ·B·x`, for the positive definite matrix of which `b` has the same triangle.
    pub fn generalized(mut self, b: impl Into<MatRef<'a, T>>) -> Self {
        self.b = Some(b.into());
        self
    }

    /// Only the values at these places of the ascending order: `0..20` are the lowest twenty.
    pub fn range(mut self, range: Range<usize>) -> Self {
        self.options = self.options.range(range);
        self
    }

    /// The values and their vectors.
    ///
    /// # Errors
    /// As for [`heevd`](lapack::heevd) or [`hegvd`](lapack::hegvd).
    pub fn solve(self, q: &Queue) -> Result<Eigh<T>> {
        q.entry_point("eigh", || {
            let Eigh { values, vectors } = self.run(q)?;
            let vectors = match values.len() {
                all if all == vectors.cols() => vectors,
                some => copy_of(q, "a", vectors.block(.., ..some)?)?,
            };
            Ok(Eigh { values, vectors })
        })
    }

    /// The values alone, which is several times quicker.
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    #[doc(alias = "eigvalsh")]
    pub fn values(mut self, q: &Queue) -> Result<Vector<T::Real>> {
        self.options = self.options.values_only();
        q.entry_point("eigh", || Ok(self.run(q)?.values))
    }

    fn run(self, q: &Queue) -> Result<Eigh<T>> {
        let EighBuilder { uplo, a, b, options } = self;
        check_system("a", &a.input(), None)?;
        let mut values = Vector::zeros(q, options.wanted(a.rows())?.len())?;
        let Some(b) = b else {
            let mut vectors = copy_of(q, "a", a)?;
            lapack::heevd(q, uplo, &mut vectors, &mut values, &options)?;
            return Ok(Eigh { values, vectors });
        };
        check_shape("b", &*q.accept("b", b.input())?, a.input().shape, "a", &a.input())?;
        let part = Part::Hermitian(uplo);
        let (mut vectors, mut b) = (triangle_of(q, part, a)?, triangle_of(q, part, b)?);

        // D·A·D and D·B·D have the same values, and neither they nor the reduction leave the range.
        let d = symmetric_scaling(&diagonal_of(q, (&b).into())?)?;
        let sizes = peaks(q, &d, (&vectors).into())?.into_iter().enumerate();
        let largest = sizes.filter_map(|(j, size)| Some(size? + d.exponent(j))).max();
        let shift = Powers::moderating::<T>(largest.unwrap_or(0));
        scale(q, &d, &mut vectors, &d.times(&shift)?)?;
        scale(q, &d, &mut b, &d)?;
        lapack::hegvd(q, Pencil::Quotient, uplo, &mut vectors, &mut b, &mut values, &options)?;
        scale(q, &shift.inverse()?, &mut values, &Powers::IDENTITY)?;
        scale(q, &d, &mut vectors, &Powers::IDENTITY)?;
        Ok(Eigh { values, vectors })
    }
}

/// What [`eig`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Eig<T: Scalar> {
    /// The eigenvalues, in no particular order.
    pub values: Vector<Complex<T::Real>>,
    /// A right eigenvector of norm 1 for each.
    pub vectors: Matrix<Complex<T::Real>>,
}

/// The eigenvalues and eigenvectors of any square matrix.
///
/// ```
/// use mathmux::{MatRef, Queue, linalg};
///
/// let quarter_turn = MatRef::row_major(&[0.0, -1.0, 1.0, 0.0], 2, 2)?;
/// let values = linalg::eig(&Queue::new()?, quarter_turn)?.values.to_vec()?;
/// assert!(values.iter().all(|value| f64::abs(f64::abs(value.im) - 1.0) < 1e-14));
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// As for [`geev`](lapack::geev).
pub fn eig<'a, T: Scalar>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<Eig<T>> {
    let a = a.into();
    q.entry_point("eig", || {
        check_system("a", &a.input(), None)?;
        let (mut values, mut vectors) =
            (Vector::zeros(q, a.rows())?, Matrix::zeros(q, a.rows(), a.rows())?);
        lapack::geev(q, &mut copy_of(q, "a", a)?, &mut values, &mut vectors)
            .map(|()| Eig { values, vectors })
    })
}

/// [`eig`]'s values alone.
///
/// # Errors
/// As there.
pub fn eigvals<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<MatRef<'a, T>>,
) -> Result<Vector<Complex<T::Real>>> {
    let a = a.into();
    q.entry_point("eigvals", || {
        check_system("a", &a.input(), None)?;
        let mut values = Vector::zeros(q, a.rows())?;
        lapack::geev_values(q, &mut copy_of(q, "a", a)?, &mut values).map(|()| values)
    })
}

/// `A = U·diag(s)·Vᴴ`, for an `m × n` matrix and `k = min(m, n)`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Svd<T: Scalar> {
    /// The left vectors: `m × k`, with orthonormal columns.
    pub u: Matrix<T>,
    /// The singular values, descending.
    pub s: Vector<T::Real>,
    /// The adjoint of the right vectors: `k × n`, with orthonormal rows.
    pub vh: Matrix<T>,
}

/// The thin singular value decomposition. [`gesvd`](lapack::gesvd) also has the full one.
///
/// ```
/// use mathmux::{MatRef, Queue, linalg};
///
/// let a = MatRef::row_major(&[3.0, 0.0, 0.0, -4.0, 0.0, 0.0], 3, 2)?;
/// let svd = linalg::svd(&Queue::new()?, a)?;
/// assert_eq!((svd.u.rows(), svd.u.cols()), (3, 2));
/// assert!(f64::abs(svd.s.to_vec()?[0] - 4.0) < 1e-14);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`NotFinite`](crate::ErrorKind::NotFinite) if `a` is not.
/// [`NotConverged`](crate::ErrorKind::NotConverged).
pub fn svd<'a, T: Scalar>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<Svd<T>> {
    let a = a.into();
    q.entry_point("svd", || {
        let (m, n, k) = (a.rows(), a.cols(), a.rows().min(a.cols()));
        if let Some(qr) = tall_qr(q, a)? {
            let Svd { u, s, vh } = svd_of_core(qr.r.try_clone()?)?;
            return Ok(match m < n {
                // That was the adjoint, which has the adjoint factors, exchanged.
                true => Svd { u: copy_of(q, "a", vh.h())?, s, vh: qr.expand_rows(u.h())? },
                false => Svd { u: qr.expand((&u).into())?, s, vh },
            });
        } else if let Some(double) = in_double(q, a)? {
            let Svd { u, s, vh } = svd(q, &double)?;
            let (u, vh) = (cast(q, (&u).into())?, cast(q, (&vh).into())?);
            return Ok(Svd { u, s: narrowed(&s)?, vh });
        }
        let (mut u, mut s, mut vh) =
            (Matrix::zeros(q, m, k)?, Vector::zeros(q, k)?, Matrix::zeros(q, k, n)?);
        let mut copy = tall_copy(q, a)?;
        lapack::gesvd(q, as_given(&mut copy, a), &mut s, &mut u, &mut vh).map(|()| Svd { u, s, vh })
    })
}

/// [`svd`]'s singular values alone.
///
/// # Errors
/// As there.
pub fn svdvals<'a, T: Scalar>(q: &Queue, a: impl Into<MatRef<'a, T>>) -> Result<Vector<T::Real>> {
    let a = a.into();
    q.entry_point("svdvals", || {
        if let Some(qr) = tall_qr(q, a)? {
            return svdvals_of_core(qr.r);
        } else if let Some(double) = in_double(q, a)? {
            return narrowed(&svdvals(q, &double)?);
        }
        let (mut s, mut copy) = (Vector::zeros(q, a.rows().min(a.cols()))?, tall_copy(q, a)?);
        lapack::gesvd_values(q, as_given(&mut copy, a), &mut s).map(|()| s)
    })
}

/// The QR factors of a long matrix, or of its adjoint if it is wide, if they come quickly.
fn tall_qr<T: Scalar>(q: &Queue, a: MatRef<'_, T>) -> Result<Option<CholeskyQr<T>>> {
    match cholesky_qr::suits::<T>(q, a.rows().max(a.cols()), a.rows().min(a.cols())) {
        true => CholeskyQr::new(copy_of(q, "a", if a.rows() < a.cols() { a.h() } else { a })?),
        false => Ok(None),
    }
}

/// The queue that decomposes the small square core of a long matrix soonest. An iteration on a GPU
/// takes a launch for each step, and below some order the host is done before those are.
fn queue_for_core<T: Scalar>(core: &Matrix<T>) -> Queue {
    const LARGEST_ON_HOST: usize = 128;
    let q = core.queue();
    let may_leave = q.0.allows_host_route && !q.is_named_vendor();
    if may_leave && core.rows() <= LARGEST_ON_HOST { q.host() } else { q }.clone()
}

/// [`svd`] of such a core.
pub(super) fn svd_of_core<T: Scalar>(mut core: Matrix<T>) -> Result<Svd<T>> {
    let (q, soonest) = (core.queue().clone(), queue_for_core(&core));
    core.move_to(&soonest)?;
    let Svd { mut u, mut s, mut vh } = svd(&soonest, &core)?;
    u.move_to(&q)?;
    s.move_to(&q)?;
    vh.move_to(&q).map(|()| Svd { u, s, vh })
}

/// [`svdvals`] of such a core.
pub(super) fn svdvals_of_core<T: Scalar>(mut core: Matrix<T>) -> Result<Vector<T::Real>> {
    let (q, soonest) = (core.queue().clone(), queue_for_core(&core));
    core.move_to(&soonest)?;
    let mut values = svdvals(&soonest, &core)?;
    values.move_to(&q).map(|()| values)
}

/// A copy in double precision, if the matrix is too long for its own.
fn in_double<T: Scalar>(q: &Queue, a: MatRef<'_, T>) -> Result<Option<Matrix<T::Double>>> {
    let is_long = has_long_sums::<T>(a.rows().max(a.cols()), a.rows().min(a.cols()));
    is_long.then(|| q.accept("a", a.input()).and_then(|_| cast(q, a))).transpose()
}

fn narrowed<R: Real, S: Real>(values: &Vector<R>) -> Result<Vector<S>> {
    let mut narrow = Vector::zeros(values.queue(), values.len())?;
    elementwise::cast(values.queue(), values, &mut narrow).map(|()| narrow)
}

/// A copy in the layout that the decomposition works in, which saves it another.
fn tall_copy<T: Scalar>(q: &Queue, a: MatRef<'_, T>) -> Result<Matrix<T>> {
    copy_of(q, "a", if a.rows() < a.cols() { a.t() } else { a })
}

fn as_given<'a, T: Scalar>(copy: &'a mut Matrix<T>, a: MatRef<'_, T>) -> crate::MatMut<'a, T> {
    if a.rows() < a.cols() { copy.t_mut() } else { copy.into() }
}
