//! Extensions that scale, transpose and add matrices.
//!
//! Where BLAS has no form for an operand, copying it into one would double the work, so these go
//! element by element instead.

use super::fold::{is_square, to_col_major_op};
use super::step::{Elementwise, Step, fits, input};
use crate::view::{Raw, Shape};
use crate::{MatMut, MatRef, Queue, Result, Scalar, Side, VecRef};
use mathmux_api::calls::{Dgmm, Imatcopy, Omatadd, Omatcopy};
use mathmux_api::{Access, Call, Op, Part, View, ensure};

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

#[inline(always)]
fn is_ready(call: &impl Call) -> bool {
    call.all(|view, form| view.has_form(form, usize::MAX))
}

#[inline(always)]
pub(super) fn omatadd_step<T: Scalar>(
    q: &Queue,
    alpha: T,
    a: Raw<T>,
    beta: T,
    b: Raw<T>,
    c: Raw<T>,
) -> Result<Step<Omatadd<T>, T>> {
    let c = q.accept("c", c)?.with_access(Access::Write);
    let (a, b) = (input(q, "a", a, c.count())?, input(q, "b", b, c.count())?);
    fits!(a.shape == c.shape && b.shape == c.shape; a, b, c);
    let (a, b, c) = if c.prefers_transpose() { (a.t(), b.t(), c.t()) } else { (a, b, c) };
    let ((op_a, stored_a), (op_b, stored_b)) = (to_col_major_op(a), to_col_major_op(b));
    let call = Omatadd { op_a, op_b, alpha, beta, a: stored_a, b: stored_b, c };
    let is_whole = !c.is_empty() && !alpha.is_zero() && !beta.is_zero();
    Ok(if is_whole && is_ready(&call) {
        Step::Run(call)
    } else {
        Step::combine(Part::All, alpha, a, beta, b, c)
    })
}

#[inline(always)]
pub(super) fn omatcopy_step<T: Scalar>(
    q: &Queue,
    alpha: T,
    a: Raw<T>,
    b: Raw<T>,
) -> Result<Step<Omatcopy<T>, T>> {
    let b = q.accept("b", b)?.with_access(Access::Write);
    let a = input(q, "a", a, b.count())?;
    fits!(a.shape == b.shape; a, b);
    let (a, b) = if b.prefers_transpose() { (a.t(), b.t()) } else { (a, b) };
    let (op, stored) = to_col_major_op(a);
    let call = Omatcopy { op, alpha, a: stored, b };
    Ok(match () {
        _ if b.is_empty() || alpha.is_zero() => Step::beta(alpha, b),
        _ if is_ready(&call) => Step::Run(call),
        _ => Step::combine(Part::All, alpha, a, T::zero(), a, b),
    })
}

#[inline(always)]
pub(super) fn dgmm_step<T: Scalar>(
    q: &Queue,
    side: Side,
    a: Raw<T>,
    x: Raw<T>,
    c: Raw<T>,
) -> Result<Step<Dgmm<T>, T>> {
    let c = q.accept("c", c)?.with_access(Access::Write);
    let (a, x) = (input(q, "a", a, c.count())?, input(q, "x", x, c.count())?);
    let len = if side == Side::Left { c.rows() } else { c.cols() };
    fits!(a.shape == c.shape && x.rows() == len && x.cols() == 1; a, x, c);
    let (side, a, c) =
        if c.prefers_transpose() { (side.opposite(), a.t(), c.t()) } else { (side, a, c) };
    let call = Dgmm { side, a, x, c };
    Ok(match () {
        _ if c.is_empty() => Step::NOTHING,
        _ if is_ready(&call) => Step::Run(call),
        _ => Step::Instead(Elementwise::Multiply(call.as_product())),
    })
}

/// The step, and the view in which it leaves the result.
pub(super) fn imatcopy_step<T: Scalar>(
    q: &Queue,
    transform: Transform,
    alpha: T,
    raw: Raw<T>,
) -> Result<(Step<Imatcopy<T>, T>, Raw<T>)> {
    let a = q.accept("a", raw)?;
    let conjugates =
        T::TYPE.is_complex() && matches!(transform, Transform::Conjugate | Transform::Adjoint);
    let each = || match conjugates && !alpha.is_zero() {
        true => Step::combine(Part::All, alpha, a.conjugate(), T::zero(), a, a),
        false => Step::beta(alpha, a),
    };
    if matches!(transform, Transform::Identity | Transform::Conjugate) {
        return Ok((each(), raw));
    } else if a.rows() <= 1 || a.cols() <= 1 || a.is_empty() {
        return Ok((each(), raw.map(View::transposed)));
    }
    let by_rows = a.prefers_transpose();
    let turn = |view: View| if by_rows { view.transposed() } else { view };
    let stored = a.map(turn);
    let result = match is_square(&a, a.rows()) {
        true => raw,
        false => {
            ensure!(
                stored.narrowed(2, 0, 1).is_dense(),
                Shape,
                "`a` is {} with gaps, and only a square or gapless matrix can be transposed in place",
                Shape(a.shape)
            );
            raw.map(|_| turn(stored.transposed_in_place()))
        }
    };
    let op = if conjugates { Op::Adjoint } else { Op::Transpose };
    Ok((
        if alpha.is_zero() { each() } else { Step::Run(Imatcopy { op, alpha, a: stored }) },
        result,
    ))
}

/// `B = alpha·A`, for views of one shape with any strides. Pass `a.t()` or `a.h()` to transpose.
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
    let (a, b) = (a.into().raw, b.into().raw);
    q.entry_point("omatcopy", || omatcopy_step(q, alpha, a, b)?.run(q))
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
    let (a, b, c) = (a.into().raw, b.into().raw, c.into().raw);
    q.entry_point("omatadd", || omatadd_step(q, alpha, a, beta, b, c)?.run(q))
}

/// `C = diag(x)·A` or `A·diag(x)`, which scales the rows or the columns of `A`.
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
    let (a, x, c) = (a.into().raw, x.into().raw, c.into().raw);
    q.entry_point("dgmm", || dgmm_step(q, side, a, x, c)?.run(q))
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
    let a = a.into().raw;
    q.entry_point("imatcopy", || {
        let (step, result) = imatcopy_step(q, transform, alpha, a)?;
        step.run(q).map(|()| MatMut::new(result))
    })
}
