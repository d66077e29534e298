//! Level 3: products of matrices.

use super::checks::{accept_input, check_shapes, is_square};
use super::folded::{Folded, apply_beta};
use super::layouts::{fold_mirrored, fold_triangle, scaled_by, to_col_major_op};
use crate::{Diag, Element, MatMut, MatRef, Queue, Result, Scalar, Side, Uplo};
use mathmux_api::calls::{Gemm, Gemmt, Hemm, Symm, Trmm, Trsm};
use mathmux_api::{Input, Op, Output, Part, RawView};

/// The operands of `c = a·b`, as operations on column-major matrices.
pub(super) struct Product<'a, T, U> {
    pub op_a: Op,
    pub op_b: Op,
    pub a: Input<'a, T>,
    pub b: Input<'a, T>,
    pub c: Output<'a, U>,
    /// Whether this is `cᵀ = bᵀ·aᵀ`.
    is_transposed: bool,
}

impl<'a, T: Element, U: Element> Product<'a, T, U> {
    #[inline]
    pub fn new(q: &Queue, a: Input<'a, T>, b: Input<'a, T>, c: Output<'a, U>) -> Result<Self> {
        let c = q.accept("c", c)?;
        let (a, b) = (accept_input(q, "a", a, c.count())?, accept_input(q, "b", b, c.count())?);
        Self::of_accepted(a, b, c)
    }

    #[inline(always)]
    fn of_accepted(a: Input<'a, T>, b: Input<'a, T>, c: Output<'a, U>) -> Result<Self> {
        let fit = a.cols() == b.rows() && a.rows() == c.rows() && b.cols() == c.cols();
        check_shapes(fit, [("a", a.shape), ("b", b.shape), ("c", c.shape)])?;
        let is_transposed = c.prefers_transpose();
        let (a, b, c) = if is_transposed { (b.t(), a.t(), c.t()) } else { (a, b, c) };
        let ((op_a, a), (op_b, b)) = (to_col_major_op(a), to_col_major_op(b));
        Ok(Product { op_a, op_b, a, b, c, is_transposed })
    }
}

#[inline]
pub(super) fn fold_gemm<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: Input<'a, T>,
    b: Input<'a, T>,
    beta: T,
    c: Output<'a, T>,
) -> Result<Folded<'a, Gemm<'a, T>, T>> {
    let Product { op_a, op_b, a, b, c, .. } = Product::new(q, a, b, c)?;
    Ok(match a.is_empty() || alpha.is_zero() {
        true => Folded::beta(beta, c),
        false => Folded::Call(Gemm { op_a, op_b, alpha, beta, a, b, c: scaled_by(beta, c) }),
    })
}

/// Checks that `a` is square, and can multiply `b` from this side.
#[inline]
fn check_side(side: Side, a: &RawView, b: &RawView) -> Result<()> {
    let order = if side == Side::Left { b.rows() } else { b.cols() };
    check_shapes(is_square(a, order), [("a", a.shape), ("b", b.shape)])
}

/// `symm` if the stored triangle is mirrored by the transpose, and `hemm` if by the adjoint.
#[inline]
fn mirrored<T: Scalar>(q: &Queue, mirror: Op, call: Symm<T>) -> Result<()> {
    let Symm { side, uplo, alpha, beta, a, b, c } = call;
    let (a, b, c) = (q.accept("a", a)?, q.accept("b", b)?, q.accept("c", c)?);
    check_shapes(b.shape == c.shape, [("b", b.shape), ("c", c.shape)])?;
    check_side(side, &a, &b)?;
    let (side, uplo, a, b, c) = match c.prefers_transpose() {
        true => (side.opposite(), uplo.opposite(), a.t(), b.t(), c.t()),
        false => (side, uplo, a, b, c),
    };
    let (uplo, a) = fold_mirrored(mirror, uplo, a);
    match mirror {
        _ if alpha.is_zero() => apply_beta(q, beta, c),
        Op::Adjoint => q.run(Hemm { side, uplo, alpha, beta, a, b, c: scaled_by(beta, c) }),
        _ => q.run(Symm { side, uplo, alpha, beta, a, b, c: scaled_by(beta, c) }),
    }
}

/// It serves `trmm` too, whose arguments fold in the same way.
#[inline]
pub(super) fn fold_trsm<'a, T: Scalar>(
    q: &Queue,
    side: Side,
    uplo: Uplo,
    diag: Diag,
    alpha: T,
    a: Input<'a, T>,
    b: Output<'a, T>,
) -> Result<Folded<'a, Trsm<'a, T>, T>> {
    let (a, b) = (accept_input(q, "a", a, b.count())?, q.accept("b", b)?);
    check_side(side, &a, &b)?;
    let (side, uplo, a, b) = match b.prefers_transpose() {
        true => (side.opposite(), uplo.opposite(), a.t(), b.t()),
        false => (side, uplo, a, b),
    };
    let (uplo, op, a) = fold_triangle(uplo, a);
    Ok(match alpha.is_zero() {
        true => Folded::beta(alpha, b),
        false => Folded::Call(Trsm { side, uplo, op, diag, alpha, a, b }),
    })
}

/// `C = alpha·A·B + beta·C`, for `A` of `m × k`, `B` of `k × n` and `C` of `m × n`.
///
/// ```
/// use mathmux::{MatMut, MatRef, Queue, blas};
///
/// let q = Queue::new()?;
/// let a = MatRef::row_major(&[1.0, 2.0, 3.0, 4.0], 2, 2)?;
/// let mut c = [0.0; 4];
/// blas::gemm(&q, 1.0, a, a.t(), 0.0, MatMut::row_major(&mut c, 2, 2)?)?;
/// assert_eq!(c, [5.0, 11.0, 11.0, 25.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[inline]
pub fn gemm<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b, c) = (a.into().input(), b.into().input(), c.into().output());
    // Through `fold_gemm`, the copies of the operands would take longer than a tiny product.
    q.entry_point("gemm", || {
        let (c, a, b) = (q.accept("c", c)?, q.accept("a", a)?, q.accept("b", b)?);
        let Product { op_a, op_b, a, b, c, .. } = Product::of_accepted(a, b, c)?;
        match a.is_empty() || alpha.is_zero() {
            true => apply_beta(q, beta, c),
            false => q.run(Gemm { op_a, op_b, alpha, beta, a, b, c: scaled_by(beta, c) }),
        }
    })
}

/// [`gemm`] on the `uplo` triangle of a square `C`, for about half the work.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[doc(alias = "gemmtr")]
#[inline]
pub fn gemmt<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b, c) = (a.into().input(), b.into().input(), c.into().output());
    q.entry_point("gemmt", || {
        let Product { op_a, op_b, a, b, c, is_transposed } = Product::new(q, a, b, c)?;
        check_shapes(is_square(&c, c.rows()), [("c", c.shape)])?;
        let uplo = if is_transposed { uplo.opposite() } else { uplo };
        let folded = match a.is_empty() || alpha.is_zero() {
            true => Folded::beta_on(Part::Triangle(uplo), beta, c),
            false => Folded::Call(Gemmt { uplo, op_a, op_b, alpha, beta, a, b, c }),
        };
        folded.run(q)
    })
}

/// `C = alpha·A·B + beta·C` or `alpha·B·A + beta·C` for a symmetric `A`. `B` has the shape of `C`.
///
/// Only the `uplo` triangle of `A` is read.
///
/// ```
/// use mathmux::{MatRef, Queue, Side, Uplo, blas};
///
/// let upper = MatRef::row_major(&[1.0, 2.0, f64::NAN, 3.0], 2, 2)?;
/// let mut c = [0.0; 2];
/// blas::symm(&Queue::new()?, Side::Left, Uplo::Upper, 1.0, upper, &[1.0, 10.0], 0.0, &mut c)?;
/// assert_eq!(c, [21.0, 32.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[inline]
pub fn symm<'a, T: Scalar>(
    q: &Queue,
    side: Side,
    uplo: Uplo,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b, c) = (a.into().input(), b.into().input(), c.into().output());
    q.entry_point("symm", || mirrored(q, Op::Transpose, Symm { side, uplo, alpha, beta, a, b, c }))
}

/// [`symm`] for a Hermitian `A`, whose diagonal is taken as real.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[inline]
pub fn hemm<'a, T: Scalar>(
    q: &Queue,
    side: Side,
    uplo: Uplo,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b, c) = (a.into().input(), b.into().input(), c.into().output());
    q.entry_point("hemm", || mirrored(q, Op::Adjoint, Symm { side, uplo, alpha, beta, a, b, c }))
}

/// `B = alpha·A·B` or `alpha·B·A` for a triangular `A`.
///
/// Only the `uplo` triangle of `A`, as the view shows it, is read.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `A` is square and fits that side of `B`.
#[inline]
pub fn trmm<'a, T: Scalar>(
    q: &Queue,
    side: Side,
    uplo: Uplo,
    diag: Diag,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (a.into().input(), b.into().output());
    q.entry_point("trmm", || match fold_trsm(q, side, uplo, diag, alpha, a, b)? {
        Folded::Call(Trsm { side, uplo, op, diag, alpha, a, b }) => {
            q.run(Trmm { side, uplo, op, diag, alpha, a, b })
        }
        instead => instead.run(q),
    })
}

/// Solves `A·X = alpha·B` or `X·A = alpha·B` for a triangular `A`, and overwrites `B` with `X`.
///
/// Only the `uplo` triangle of `A`, as the view shows it, is read. As in BLAS, a zero on the
/// diagonal is not looked for, and gives infinities or NaN.
///
/// ```
/// use mathmux::{Diag, MatRef, Queue, Side, Uplo, blas};
///
/// let l = MatRef::row_major(&[2.0, 0.0, 1.0, 4.0], 2, 2)?;
/// let mut x = [2.0, 9.0];
/// blas::trsm(&Queue::new()?, Side::Left, Uplo::Lower, Diag::NonUnit, 1.0, l, &mut x)?;
/// assert_eq!(x, [1.0, 2.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `A` is square and fits that side of `B`.
#[inline]
pub fn trsm<'a, T: Scalar>(
    q: &Queue,
    side: Side,
    uplo: Uplo,
    diag: Diag,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (a.into().input(), b.into().output());
    q.entry_point("trsm", || fold_trsm(q, side, uplo, diag, alpha, a, b)?.run(q))
}
