//! Level 2: adding outer products to a matrix.

use super::fold::is_square;
use super::step::{Step, fits};
use crate::view::Raw;
use crate::{MatMut, PackedMut, Queue, Result, Scalar, Uplo, VecRef};
use mathmux_api::calls::{Ger, Gerc, Her, Her2, Hpr, Hpr2};
use mathmux_api::{Call, Operand, View};

#[inline(always)]
fn add_outer<T: Scalar>(q: &Queue, alpha: T, x: Raw<T>, y: Raw<T>, a: Raw<T>) -> Result<()> {
    let (x, y, a) = (q.accept("x", x)?, q.accept("y", y)?, q.accept("a", a)?);
    fits!(a.rows() == x.rows() && a.cols() == y.rows(); x, y, a);
    let (x, y, a) = if a.prefers_transpose() { (y, x, a.t()) } else { (x, y, a) };
    match y.conj {
        _ if a.is_empty() || alpha.is_zero() => Ok(()),
        false => Step::<_, T>::Run(Ger { alpha, x, y, a }).run(q),
        true => Step::<_, T>::Run(Gerc { alpha, x, y: y.conjugate(), a }).run(q),
    }
}

/// One stored triangle of a Hermitian matrix of order `n`, or of its transpose.
struct Target<T> {
    n: usize,
    uplo: Uplo,
    is_transposed: bool,
    a: Operand<T>,
}

impl<T: Scalar> Target<T> {
    #[inline(always)]
    fn full(q: &Queue, uplo: Uplo, a: Raw<T>) -> Result<Self> {
        let a = q.accept("a", a)?;
        fits!(is_square(&a, a.rows()); a);
        let is_transposed = a.prefers_transpose();
        let (uplo, a) = if is_transposed { (uplo.opposite(), a.t()) } else { (uplo, a) };
        Ok(Target { n: a.rows(), uplo, is_transposed, a })
    }

    fn packed(q: &Queue, a: PackedMut<'_, T>) -> Result<Self> {
        Ok(Target {
            n: a.order(),
            uplo: a.stored,
            is_transposed: a.is_transposed,
            a: q.accept("a", a.data.raw)?,
        })
    }

    /// Runs the update that `call` makes from the stored triangle, `alpha` and the vectors.
    #[inline(always)]
    fn update<C: Call, const N: usize>(
        self,
        q: &Queue,
        alpha: T,
        vectors: [Raw<T>; N],
        call: impl FnOnce(Uplo, T, [Operand<T>; N], Operand<T>) -> C,
    ) -> Result<()> {
        let (x, y) = (q.accept("x", vectors[0])?, q.accept("y", vectors[N - 1])?);
        let a = View { shape: [self.n, self.n, 1], ..*self.a };
        fits!(x.rows() == self.n; x, a);
        fits!(y.rows() == self.n; y, a);
        if x.is_empty() || alpha.is_zero() {
            return Ok(());
        }
        // The transpose is the conjugate, which takes the conjugate update.
        let alpha = if self.is_transposed { alpha.conjugate() } else { alpha };
        let vectors = vectors
            .map(|raw| if self.is_transposed { raw.operand.conjugate() } else { raw.operand });
        Step::<_, T>::Run(call(self.uplo, alpha, vectors, self.a)).run(q)
    }
}

/// `A += alpha·x·yᵀ`, for `A` of `m × n`, `x` of `m` and `y` of `n`: BLAS's `ger` and `geru`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[doc(alias = "geru")]
#[inline]
pub fn ger<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
    a: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (x, y, a) = (x.into().raw, y.into().raw, a.into().raw);
    q.entry_point("ger", || add_outer(q, alpha, x, y, a))
}

/// `A += alpha·x·yᴴ`, with shapes as for [`ger`].
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[inline]
pub fn gerc<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
    a: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (x, y, a) = (x.into().raw, y.into().raw, a.into().raw);
    q.entry_point("gerc", || add_outer(q, alpha, x, y.map(View::conjugated), a))
}

/// `A += alpha·x·xᴴ` for a Hermitian `A` of `n × n`. For real types this is `syr`.
///
/// Only the `uplo` triangle of `A` is read and written, and its diagonal comes out real.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[doc(alias = "syr")]
#[inline]
pub fn her<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    alpha: T::Real,
    x: impl Into<VecRef<'a, T>>,
    a: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (x, a) = (x.into().raw, a.into().raw);
    q.entry_point("her", || {
        Target::full(q, uplo, a)?.update(q, T::from_real(alpha), [x], |uplo, _, [x], a| Her {
            uplo,
            alpha,
            x,
            a,
        })
    })
}

/// [`her`] for a packed triangle. For real types this is `spr`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[doc(alias = "spr")]
#[inline]
pub fn hpr<'a, T: Scalar>(
    q: &Queue,
    alpha: T::Real,
    x: impl Into<VecRef<'a, T>>,
    a: impl Into<PackedMut<'a, T>>,
) -> Result<()> {
    let (x, a) = (x.into().raw, a.into());
    q.entry_point("hpr", || {
        Target::packed(q, a)?.update(q, T::from_real(alpha), [x], |uplo, _, [x], a| Hpr {
            uplo,
            alpha,
            x,
            a,
        })
    })
}

/// `A += alpha·x·yᴴ + conj(alpha)·y·xᴴ` for a Hermitian `A` of `n × n`. For real types this is
/// `syr2`.
///
/// Only the `uplo` triangle of `A` is read and written, and its diagonal comes out real.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[doc(alias = "syr2")]
#[inline]
pub fn her2<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    alpha: T,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
    a: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (x, y, a) = (x.into().raw, y.into().raw, a.into().raw);
    q.entry_point("her2", || {
        Target::full(q, uplo, a)?.update(q, alpha, [x, y], |uplo, alpha, [x, y], a| Her2 {
            uplo,
            alpha,
            x,
            y,
            a,
        })
    })
}

/// [`her2`] for a packed triangle. For real types this is `spr2`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[doc(alias = "spr2")]
#[inline]
pub fn hpr2<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
    a: impl Into<PackedMut<'a, T>>,
) -> Result<()> {
    let (x, y, a) = (x.into().raw, y.into().raw, a.into());
    q.entry_point("hpr2", || {
        Target::packed(q, a)?.update(q, alpha, [x, y], |uplo, alpha, [x, y], a| Hpr2 {
            uplo,
            alpha,
            x,
            y,
            a,
        })
    })
}
