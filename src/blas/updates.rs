//! Level 2: adding outer products to a matrix.

use super::checks::{check_shapes, is_square};
use crate::{MatMut, PackedMut, Queue, Result, Scalar, Uplo, VecRef};
use mathmux_api::calls::{Ger, Gerc, Her, Her2, Hpr, Hpr2};
use mathmux_api::{Call, Input, Output};

#[inline]
fn add_outer<T: Scalar>(q: &Queue, alpha: T, x: Input<T>, y: Input<T>, a: Output<T>) -> Result<()> {
    let (x, y, a) = (q.accept("x", x)?, q.accept("y", y)?, q.accept("a", a)?);
    let fit = a.rows() == x.rows() && a.cols() == y.rows();
    check_shapes(fit, [("x", x.shape), ("y", y.shape), ("a", a.shape)])?;
    let (x, y, a) = if a.prefers_transpose() { (y, x, a.t()) } else { (x, y, a) };
    match y.conj {
        _ if alpha.is_zero() => Ok(()),
        false => q.run(Ger { alpha, x, y, a }),
        true => q.run(Gerc { alpha, x, y: y.conjugate(), a }),
    }
}

/// One stored triangle of a Hermitian matrix of order `n`, or of its transpose.
struct Target<'a, T> {
    n: usize,
    uplo: Uplo,
    is_transposed: bool,
    a: Output<'a, T>,
}

impl<'a, T: Scalar> Target<'a, T> {
    #[inline]
    fn full(q: &Queue, uplo: Uplo, a: Output<'a, T>) -> Result<Self> {
        let a = q.accept("a", a)?;
        check_shapes(is_square(&a, a.rows()), [("a", a.shape)])?;
        let is_transposed = a.prefers_transpose();
        let (uplo, a) = if is_transposed { (uplo.opposite(), a.t()) } else { (uplo, a) };
        Ok(Target { n: a.rows(), uplo, is_transposed, a })
    }

    fn packed(q: &Queue, a: PackedMut<'a, T>) -> Result<Self> {
        let (n, uplo, is_transposed) = (a.order(), a.stored, a.is_transposed);
        Ok(Target { n, uplo, is_transposed, a: q.accept("a", a.data.output())? })
    }

    /// Runs the update that `call` makes from the stored triangle, `alpha` and the vectors.
    #[inline]
    fn update<C: Call, const N: usize>(
        self,
        q: &Queue,
        alpha: T,
        vectors: [Input<'a, T>; N],
        call: impl FnOnce(Uplo, T, [Input<'a, T>; N], Output<'a, T>) -> C,
    ) -> Result<()> {
        let Target { n, uplo, is_transposed, a } = self;
        for (name, vector) in ["x", "y"].into_iter().zip(vectors) {
            check_shapes(
                q.accept(name, vector)?.rows() == n,
                [(name, vector.shape), ("a", [n, n, 1])],
            )?;
        }
        if alpha.is_zero() {
            return Ok(());
        }
        // The transpose is the conjugate, which takes the conjugate update.
        let alpha = if is_transposed { alpha.conjugate() } else { alpha };
        q.run(call(uplo, alpha, vectors.map(|vector| vector.conjugate_if(is_transposed)), a))
    }
}

/// `A += alpha·x·yᵀ`, for `A` of `m × n`, `x` of `m` and `y` of `n`: BLAS's `ger` and `geru`.
///
/// ```
/// use mathmux::{MatMut, Queue, blas};
///
/// let mut a = [0.0; 4];
/// blas::ger(&Queue::new()?, 1.0, &[1.0, 2.0], &[10.0, 20.0], MatMut::row_major(&mut a, 2, 2)?)?;
/// assert_eq!(a, [10.0, 20.0, 20.0, 40.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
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
    let (x, y, a) = (x.into().input(), y.into().input(), a.into().output());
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
    let (x, y, a) = (x.into().input(), y.into().input(), a.into().output());
    q.entry_point("gerc", || add_outer(q, alpha, x, y.conjugate(), a))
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
    let (x, a) = (x.into().input(), a.into().output());
    q.entry_point("her", || {
        let call = |uplo, _, [x]: [_; 1], a| Her { uplo, alpha, x, a };
        Target::full(q, uplo, a)?.update(q, T::from_real(alpha), [x], call)
    })
}

/// [`her`] for a packed triangle. For real types this is `spr`.
///
/// ```
/// use mathmux::{PackedMut, Queue, Uplo, blas};
///
/// let mut lower = [0.0; 3];
/// blas::hpr(&Queue::new()?, 1.0, &[1.0, 2.0], PackedMut::row_major(&mut lower, 2, Uplo::Lower)?)?;
/// assert_eq!(lower, [1.0, 2.0, 4.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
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
    let (x, a) = (x.into().input(), a.into());
    q.entry_point("hpr", || {
        let call = |uplo, _, [x]: [_; 1], a| Hpr { uplo, alpha, x, a };
        Target::packed(q, a)?.update(q, T::from_real(alpha), [x], call)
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
    let (x, y, a) = (x.into().input(), y.into().input(), a.into().output());
    q.entry_point("her2", || {
        let call = |uplo, alpha, [x, y]: [_; 2], a| Her2 { uplo, alpha, x, y, a };
        Target::full(q, uplo, a)?.update(q, alpha, [x, y], call)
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
    let (x, y, a) = (x.into().input(), y.into().input(), a.into());
    q.entry_point("hpr2", || {
        let call = |uplo, alpha, [x, y]: [_; 2], a| Hpr2 { uplo, alpha, x, y, a };
        Target::packed(q, a)?.update(q, alpha, [x, y], call)
    })
}
