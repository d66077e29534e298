//! Level 2: multiplying and solving with a triangle, in place.

use super::fold::{band_triangle, fold_stored, fold_triangle, is_square};
use super::step::{Step, fits};
use crate::view::Raw;
use crate::{BandRef, Diag, MatRef, PackedRef, Queue, Result, Scalar, Uplo, VecMut};
use mathmux_api::calls::{Tbmv, Tbsv, Tpmv, Tpsv, Trmv, Trsv};
use mathmux_api::{Call, Op, Operand, View};

/// A triangle of order `n`, as an operation on what `a` stores.
struct Triangle<T> {
    n: usize,
    uplo: Uplo,
    op: Op,
    a: Operand<T>,
}

impl<T: Scalar> Triangle<T> {
    #[inline(always)]
    fn full(q: &Queue, uplo: Uplo, a: Raw<T>) -> Result<Self> {
        let a = q.accept("a", a)?;
        fits!(is_square(&a, a.rows()); a);
        let (uplo, op, a) = fold_triangle(uplo, a);
        Ok(Triangle { n: a.rows(), uplo, op, a })
    }

    fn band(q: &Queue, uplo: Uplo, band: BandRef<'_, T>) -> Result<Self> {
        let (uplo, stored) = band_triangle(q, uplo, band)?;
        let (op, a) = fold_stored(band.is_transposed, stored);
        Ok(Triangle { n: band.rows(), uplo, op, a })
    }

    fn packed(q: &Queue, packed: PackedRef<'_, T>) -> Result<Self> {
        let (op, a) = fold_stored(packed.is_transposed, q.accept("a", packed.data.raw)?);
        Ok(Triangle { n: packed.order(), uplo: packed.stored, op, a })
    }

    #[inline(always)]
    fn apply<C: Call>(
        self,
        q: &Queue,
        x: Raw<T>,
        call: impl FnOnce(Uplo, Op, Operand<T>, Operand<T>) -> C,
    ) -> Result<()> {
        let (a, x) = (View { shape: [self.n, self.n, 1], ..*self.a }, q.accept("x", x)?);
        fits!(x.rows() == self.n; a, x);
        // BLAS cannot conjugate without transposing, and the vector is cheaper to copy.
        let (a, x) = if a.conj { (self.a.conjugate(), x.conjugate()) } else { (self.a, x) };
        if x.is_empty() { Ok(()) } else { Step::<_, T>::Run(call(self.uplo, self.op, a, x)).run(q) }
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
    let (a, x) = (a.into().raw, x.into().raw);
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
    let (x, a) = (x.into().raw, a.into());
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
    let (x, a) = (x.into().raw, a.into());
    q.entry_point("tpmv", || {
        Triangle::packed(q, a)?.apply(q, x, |uplo, op, a, x| Tpmv { uplo, op, diag, a, x })
    })
}

/// Solves `A·y = x` for a triangular `A` of `n × n`, and overwrites `x` with `y`.
///
/// Only the `uplo` triangle of `A`, as the view shows it, is read. As in BLAS, a zero on the
/// diagonal is not looked for, and gives infinities or NaN.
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
    let (a, x) = (a.into().raw, x.into().raw);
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
    let (x, a) = (x.into().raw, a.into());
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
    let (x, a) = (x.into().raw, a.into());
    q.entry_point("tpsv", || {
        Triangle::packed(q, a)?.apply(q, x, |uplo, op, a, x| Tpsv { uplo, op, diag, a, x })
    })
}
