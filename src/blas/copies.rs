//! Extensions that scale, transpose and add matrices.
//!
//! Where BLAS has no form for an operand, copying it into one would double the work, so these go
//! element by element instead.

use super::checks::{accept_input, check_shapes};
use super::folded::{Elementwise, Folded};
use super::layouts::to_col_major_op;
use crate::{MatMut, MatRef, Queue, Result, Scalar, Side, VecRef};
use mathmux_api::calls::{Combine, Dgmm, Imatcopy, Omatadd, Omatcopy};
use mathmux_api::{Form, Input, Op, Output, RawView, Shape, Term, ensure};

/// What [`imatcopy`] does to a matrix, beside scaling it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transform {
    /// Nothing.
    Identity,
    /// Conjugates it.
    Conjugate,
    /// Transposes it.
    Transpose,
    /// Transposes and conjugates it.
    Adjoint,
}

impl Transform {
    fn transposes(self) -> bool {
        matches!(self, Transform::Transpose | Transform::Adjoint)
    }

    fn conjugates(self) -> bool {
        matches!(self, Transform::Conjugate | Transform::Adjoint)
    }
}

/// Whether BLAS takes these matrices as they are.
#[inline]
fn are_blas_matrices<const N: usize>(views: [&RawView; N]) -> bool {
    views.iter().all(|view| view.has_form(Form::Matrix, usize::MAX))
}

#[inline]
pub(super) fn fold_omatadd<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: Input<'a, T>,
    beta: T,
    b: Input<'a, T>,
    c: Output<'a, T>,
) -> Result<Folded<'a, Omatadd<'a, T>, T>> {
    let c = q.accept("c", c)?.write_only();
    let (a, b) = (accept_input(q, "a", a, c.count())?, accept_input(q, "b", b, c.count())?);
    let fit = a.shape == c.shape && b.shape == c.shape;
    check_shapes(fit, [("a", a.shape), ("b", b.shape), ("c", c.shape)])?;
    let (a, b, c) = if c.prefers_transpose() { (a.t(), b.t(), c.t()) } else { (a, b, c) };
    let ((op_a, stored_a), (op_b, stored_b)) = (to_col_major_op(a), to_col_major_op(b));
    Ok(match !alpha.is_zero() && !beta.is_zero() && are_blas_matrices([&stored_a, &stored_b, &c]) {
        true => Folded::Call(Omatadd { op_a, op_b, alpha, beta, a: stored_a, b: stored_b, c }),
        false => Folded::combine(Combine::sum(alpha, a.into(), beta, b.into(), c)),
    })
}

#[inline]
pub(super) fn fold_omatcopy<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: Input<'a, T>,
    b: Output<'a, T>,
) -> Result<Folded<'a, Omatcopy<'a, T>, T>> {
    let b = q.accept("b", b)?.write_only();
    let a = accept_input(q, "a", a, b.count())?;
    check_shapes(a.shape == b.shape, [("a", a.shape), ("b", b.shape)])?;
    let (a, b) = if b.prefers_transpose() { (a.t(), b.t()) } else { (a, b) };
    let (op, stored) = to_col_major_op(a);
    Ok(match () {
        _ if alpha.is_zero() => Folded::beta(alpha, b),
        _ if are_blas_matrices([&stored, &b]) => Folded::Call(Omatcopy { op, alpha, a: stored, b }),
        _ => Folded::combine(Combine::scaled(alpha, a.into(), b)),
    })
}

#[inline]
pub(super) fn fold_dgmm<'a, T: Scalar>(
    q: &Queue,
    side: Side,
    a: Input<'a, T>,
    x: Input<'a, T>,
    c: Output<'a, T>,
) -> Result<Folded<'a, Dgmm<'a, T>, T>> {
    let c = q.accept("c", c)?.write_only();
    let (a, x) = (accept_input(q, "a", a, c.count())?, accept_input(q, "x", x, c.count())?);
    let len = if side == Side::Left { c.rows() } else { c.cols() };
    let fit = a.shape == c.shape && x.rows() == len && x.cols() == 1;
    check_shapes(fit, [("a", a.shape), ("x", x.shape), ("c", c.shape)])?;
    let (side, a, c) =
        if c.prefers_transpose() { (side.opposite(), a.t(), c.t()) } else { (side, a, c) };
    Ok(match are_blas_matrices([&a, &c]) && x.has_form(Form::Forward, usize::MAX) {
        true => Folded::Call(Dgmm { side, a, x, c }),
        false => Folded::Instead(Elementwise::Multiply(Dgmm { side, a, x, c })),
    })
}

/// Whether a transform in place has to move elements. A single row or column only changes its view.
fn moves_elements(transform: Transform, a: &RawView) -> bool {
    transform.transposes() && a.min_dim() > 1 && !a.is_empty()
}

pub(super) fn fold_imatcopy<'a, T: Scalar>(
    q: &Queue,
    transform: Transform,
    alpha: T,
    a: Output<'a, T>,
) -> Result<Folded<'a, Imatcopy<'a, T>, T>> {
    let (a, conjugates) = (q.accept("a", a)?, T::TYPE.is_complex() && transform.conjugates());
    if !moves_elements(transform, &a) {
        return Ok(match conjugates && !alpha.is_zero() {
            true => Folded::combine(Combine::scaled(alpha, Term::ConjugatedOutput, a)),
            false => Folded::beta(alpha, a),
        });
    }
    let (shape, by_rows) = (a.shape, a.prefers_transpose());
    let a = a.t_if(by_rows);
    ensure!(
        a.rows() == a.cols() || a.as_input().narrowed(2, 0, 1).is_dense(),
        Shape,
        "`a` is {} with gaps, and only a square or gapless matrix can be transposed in place",
        Shape(shape)
    );
    let op = if conjugates { Op::Adjoint } else { Op::Transpose };
    Ok(if alpha.is_zero() {
        Folded::beta(alpha, a)
    } else {
        Folded::Call(Imatcopy { op, alpha, a })
    })
}

/// The view in which `imatcopy` has left its result.
pub(super) fn transformed<T: Scalar>(transform: Transform, a: Output<'_, T>) -> Output<'_, T> {
    let by_rows = a.prefers_transpose();
    match moves_elements(transform, &a) {
        true => a.t_if(by_rows).transposed_in_place().t_if(by_rows),
        false => a.t_if(transform.transposes()),
    }
}

/// `B = alpha·A`, for views of one shape with any strides. Pass `a.t()` or `a.h()` to transpose.
///
/// ```
/// use mathmux::{MatMut, MatRef, Queue, blas};
///
/// let (a, mut b) = (MatRef::row_major(&[1.0, 2.0, 3.0, 4.0], 2, 2)?, [0.0; 4]);
/// blas::omatcopy(&Queue::new()?, 10.0, a.t(), MatMut::row_major(&mut b, 2, 2)?)?;
/// assert_eq!(b, [10.0, 30.0, 20.0, 40.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes differ.
#[doc(alias = "omatcopy2")]
#[inline]
pub fn omatcopy<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (a.into().input(), b.into().output());
    q.entry_point("omatcopy", || fold_omatcopy(q, alpha, a, b)?.run(q))
}

/// `C = alpha·A + beta·B`, for views of one shape with any strides.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes differ.
#[doc(alias = "geam")]
#[inline]
pub fn omatadd<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    beta: T,
    b: impl Into<MatRef<'a, T>>,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b, c) = (a.into().input(), b.into().input(), c.into().output());
    q.entry_point("omatadd", || fold_omatadd(q, alpha, a, beta, b, c)?.run(q))
}

/// `C = diag(x)·A` or `A·diag(x)`, which scales the rows or the columns of `A`.
///
/// ```
/// use mathmux::{MatMut, MatRef, Queue, Side, blas};
///
/// let (a, mut c) = (MatRef::row_major(&[1.0, 2.0, 3.0, 4.0], 2, 2)?, [0.0; 4]);
/// blas::dgmm(&Queue::new()?, Side::Left, a, &[1.0, 10.0], MatMut::row_major(&mut c, 2, 2)?)?;
/// assert_eq!(c, [1.0, 2.0, 30.0, 40.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the shapes do not fit.
#[inline]
pub fn dgmm<'a, T: Scalar>(
    q: &Queue,
    side: Side,
    a: impl Into<MatRef<'a, T>>,
    x: impl Into<VecRef<'a, T>>,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, x, c) = (a.into().input(), x.into().input(), c.into().output());
    q.entry_point("dgmm", || fold_dgmm(q, side, a, x, c)?.run(q))
}

/// Overwrites `A` with `alpha·transform(A)`, and returns the view of the result.
///
/// A square matrix keeps its view. The transpose of any other lies in the same memory, by rows if
/// `A` was and otherwise by columns.
///
/// ```
/// use mathmux::{MatMut, Queue, blas};
///
/// let mut data = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
/// let a = MatMut::row_major(&mut data, 2, 3)?;
/// assert_eq!(blas::imatcopy(&Queue::new()?, blas::Transform::Transpose, 1.0, a)?.rows(), 3);
/// assert_eq!(data, [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if a matrix that is to be transposed is not square and has gaps.
#[inline]
pub fn imatcopy<'a, T: Scalar>(
    q: &Queue,
    transform: Transform,
    alpha: T,
    a: impl Into<MatMut<'a, T>>,
) -> Result<MatMut<'a, T>> {
    let mut a = a.into().output();
    q.entry_point("imatcopy", || fold_imatcopy(q, transform, alpha, a.reborrow())?.run(q))?;
    Ok(MatMut::new(transformed(transform, a)))
}
