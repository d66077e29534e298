//! Level 2: multiplying and solving with a triangle, in place.

use super::checks::{check_shapes, is_square};
use super::layouts::{band_triangle, fold_stored, fold_triangle};
use crate::{BandRef, Diag, MatRef, PackedRef, Queue, Result, Scalar, Uplo, VecMut};
use mathmux_api::calls::{Tbmv, Tbsv, Tpmv, Tpsv, Trmv, Trsv};
use mathmux_api::{Call, Input, Op, Output};

/// A triangle of order `n`, as an operation on what `a` stores.
struct Triangle<'a, T> {
    n: usize,
    uplo: Uplo,
    op: Op,
    a: Input<'a, T>,
}

impl<'a, T: Scalar> Triangle<'a, T> {
    #[inline]
    fn full(q: &Queue, uplo: Uplo, a: Input<'a, T>) -> Result<Self> {
        let a = q.accept("a", a)?;
        check_shapes(is_square(&a, a.rows()), [("a", a.shape)])?;
        let (uplo, op, a) = fold_triangle(uplo, a);
        Ok(Triangle { n: a.rows(), uplo, op, a })
    }

    fn band(q: &Queue, uplo: Uplo, band: BandRef<'a, T>) -> Result<Self> {
        let (uplo, stored) = band_triangle(q, uplo, band)?;
        let (op, a) = fold_stored(band.is_transposed, stored);
        Ok(Triangle { n: band.rows(), uplo, op, a })
    }

    fn packed(q: &Queue, packed: PackedRef<'a, T>) -> Result<Self> {
        let (op, a) = fold_stored(packed.is_transposed, q.accept("a", packed.data.input())?);
        Ok(Triangle { n: packed.order(), uplo: packed.stored, op, a })
    }

    /// Runs the call that `call` makes from the stored triangle and the vector.
    #[inline]
    fn apply<C: Call>(
        self,
        q: &Queue,
        x: Output<'a, T>,
        call: impl FnOnce(Uplo, Op, Input<'a, T>, Output<'a, T>) -> C,
    ) -> Result<()> {
        let (Triangle { n, uplo, op, a }, x) = (self, q.accept("x", x)?);
        check_shapes(x.rows() == n, [("a", [n, n, 1]), ("x", x.shape)])?;
        // BLAS cannot conjugate without transposing, and the vector is cheaper to copy.
        q.run(call(uplo, op, a.unconjugated(), x.conjugate_if(a.conj)))
    }
}

/// `x = A·x` for a triangular `A` of `n × n`.
///
/// Only the `uplo` triangle of `A`, as the view shows it, is read.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `A` is square and `x` fits it.
#[inline]
pub fn trmv<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    diag: Diag,
    a: impl Into<MatRef<'a, T>>,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (a, x) = (a.into().input(), x.into().output());
    q.entry_point("trmv", || {
        Triangle::full(q, uplo, a)?.apply(q, x, |uplo, op, a, x| Trmv { uplo, op, diag, a, x })
    })
}

/// [`trmv`] for a band matrix.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `A` is square and `x` fits it.
#[inline]
pub fn tbmv<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    diag: Diag,
    a: impl Into<BandRef<'a, T>>,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (x, a) = (x.into().output(), a.into());
    q.entry_point("tbmv", || {
        Triangle::band(q, uplo, a)?.apply(q, x, |uplo, op, a, x| Tbmv { uplo, op, diag, a, x })
    })
}

/// [`trmv`] for a packed triangle.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `A` is square and `x` fits it.
#[inline]
pub fn tpmv<'a, T: Scalar>(
    q: &Queue,
    diag: Diag,
    a: impl Into<PackedRef<'a, T>>,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (x, a) = (x.into().output(), a.into());
    q.entry_point("tpmv", || {
        Triangle::packed(q, a)?.apply(q, x, |uplo, op, a, x| Tpmv { uplo, op, diag, a, x })
    })
}

/// Solves `A·y = x` for a triangular `A` of `n × n`, and overwrites `x` with `y`.
///
/// Only the `uplo` triangle of `A`, as the view shows it, is read. As in BLAS, a zero on the
/// diagonal is not looked for, and gives infinities or NaN.
///
/// ```
/// use mathmux::{Diag, MatRef, Queue, Uplo, blas};
///
/// let (q, mut x) = (Queue::new()?, [2.0, 9.0]);
/// let l = MatRef::row_major(&[2.0, 0.0, 1.0, 4.0], 2, 2)?;
/// blas::trsv(&q, Uplo::Lower, Diag::NonUnit, l, &mut x)?;
/// assert_eq!(x, [1.0, 2.0]);
/// blas::trmv(&q, Uplo::Lower, Diag::NonUnit, l, &mut x)?;
/// assert_eq!(x, [2.0, 9.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `A` is square and `x` fits it.
#[inline]
pub fn trsv<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    diag: Diag,
    a: impl Into<MatRef<'a, T>>,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (a, x) = (a.into().input(), x.into().output());
    q.entry_point("trsv", || {
        Triangle::full(q, uplo, a)?.apply(q, x, |uplo, op, a, x| Trsv { uplo, op, diag, a, x })
    })
}

/// [`trsv`] for a band matrix.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `A` is square and `x` fits it.
#[inline]
pub fn tbsv<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    diag: Diag,
    a: impl Into<BandRef<'a, T>>,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (x, a) = (x.into().output(), a.into());
    q.entry_point("tbsv", || {
        Triangle::band(q, uplo, a)?.apply(q, x, |uplo, op, a, x| Tbsv { uplo, op, diag, a, x })
    })
}

/// [`trsv`] for a packed triangle.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `A` is square and `x` fits it.
#[inline]
pub fn tpsv<'a, T: Scalar>(
    q: &Queue,
    diag: Diag,
    a: impl Into<PackedRef<'a, T>>,
    x: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (x, a) = (x.into().output(), a.into());
    q.entry_point("tpsv", || {
        Triangle::packed(q, a)?.apply(q, x, |uplo, op, a, x| Tpsv { uplo, op, diag, a, x })
    })
}
