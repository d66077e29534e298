//! Level 1: from vectors to one number.

mod guards;

use super::level1::{forward, pair};
use super::step::fits;
use crate::memory::set_all;
use crate::route::quick_routine;
use crate::view::Raw;
use crate::{Element, Queue, Result, Scalar, VecMut, VecRef};
use mathmux_api::calls::{Asum, Dot, Dotc, Dsdot, Iamax, Iamin, Nrm2, Sdsdot};
use mathmux_api::{Access, Call, Operand, View};

/// The value that `reduction` writes.
#[inline(always)]
fn returning<R: Element>(reduction: impl FnOnce(Operand<R>) -> Result<()>) -> Result<R> {
    let mut value = [R::default()];
    reduction(Operand::writing(&mut value))?;
    Ok(value[0])
}

#[inline(always)]
fn one_element<R: Element>(q: &Queue, result: Raw<R>) -> Result<Operand<R>> {
    let result = q.accept("result", result)?;
    fits!(result.rows() == 1; result);
    Ok(result.with_access(Access::Write))
}

/// Runs a call on accepted operands of fitting shapes, or gives `result` the value for no elements.
#[inline(always)]
fn reduce<R: Element>(
    q: &Queue,
    is_empty: bool,
    (result, of_none): (Operand<R>, R),
    call: impl Call,
) -> Result<()> {
    // SAFETY: the operands are as said, and `result` is one accepted or local element.
    unsafe { if is_empty { set_all(q, of_none, result) } else { q.run(call) } }
}

/// [`reduce`] for a sum over one vector or two, which a vendor may have to take in blocks.
#[inline(always)]
fn sum<T: Scalar, R: Scalar, C: Call>(
    q: &Queue,
    [x, y]: [Operand<T>; 2],
    result: Operand<R>,
    call: impl Fn(Operand<T>, Operand<T>, Operand<R>) -> C,
) -> Result<()> {
    if guards::is_long(x) {
        // SAFETY: the vectors are accepted and of one length, and `result` is one element.
        return unsafe { guards::long_sum(q, [x, y], result, call) };
    }
    reduce(q, x.is_empty(), (result, R::zero()), call(x, y, result))
}

#[inline(always)]
fn sum_of_magnitudes<T: Scalar>(q: &Queue, x: Raw<T>, result: Operand<T::Real>) -> Result<()> {
    let x = forward(q.accept("x", x)?);
    sum(q, [x, x], result, |x, _, result| Asum { x, result })
}

#[inline(always)]
fn norm<T: Scalar>(q: &Queue, x: Raw<T>, result: Operand<T::Real>) -> Result<()> {
    let x = forward(q.accept("x", x)?);
    sum(q, [x, x], result, |x, _, result| Nrm2 { x, result })?;
    // SAFETY: `x` is accepted, and `result` has just been given its norm.
    unsafe { guards::check_norm(q, x, result) };
    Ok(())
}

#[inline(always)]
fn position<T: Scalar, C: Call>(
    q: &Queue,
    x: Raw<T>,
    result: Operand<i64>,
    call: impl FnOnce(Operand<T>) -> C,
) -> Result<()> {
    let x = q.accept("x", x)?.map(|view| View { conj: false, ..view });
    reduce(q, x.is_empty(), (result, -1), call(x))
}

#[inline(always)]
fn inner_product<T: Scalar>(q: &Queue, x: Raw<T>, y: Raw<T>, result: Operand<T>) -> Result<()> {
    let (x, y) = pair(q, x, y)?;
    let (dot, dotc) = (|x, y, result| Dot { x, y, result }, |x, y, result| Dotc { x, y, result });
    match (x.conj, y.conj) {
        (false, false) => sum(q, [x, y], result, dot),
        (true, false) => sum(q, [x.conjugate(), y], result, dotc),
        (false, true) => sum(q, [y.conjugate(), x], result, dotc),
        (true, true) => sum(q, [x.conjugate(), y.conjugate()], result.conjugate(), dot),
    }
}

#[inline(always)]
fn wide_product<R: Element, C: Call>(
    q: &Queue,
    (x, y): (Raw<f32>, Raw<f32>),
    out: (Operand<R>, R),
    call: impl FnOnce(Operand<f32>, Operand<f32>) -> C,
) -> Result<()> {
    let (x, y) = pair(q, x, y)?;
    reduce(q, x.is_empty(), out, call(x, y))
}

/// `Σ xᵢ·yᵢ`, without conjugation: BLAS's `dot` and `dotu`.
///
/// ```
/// let q = mathmux::Queue::new()?;
/// assert_eq!(mathmux::blas::dot(&q, &[1.0, 2.0], &[3.0, 4.0])?, 11.0);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the lengths differ.
#[doc(alias = "dotu")]
#[inline(always)]
pub fn dot<'a, T: Scalar>(
    q: &Queue,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
) -> Result<T> {
    let (x, y) = (x.into().raw, y.into().raw);
    quick_routine!(q, "dot", [x, y], {
        let mut value = [T::zero()];
        inner_product(q, x, y, Operand::writing(&mut value)).map(|()| value[0])
    })
}

/// [`dot`], written to a view of one element without waiting.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the lengths differ, or `result` is not one element.
#[inline]
pub fn dot_into<'a, T: Scalar>(
    q: &Queue,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
    result: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (x, y) = (x.into().raw, y.into().raw);
    q.entry_point("dot_into", || {
        let result = one_element(q, result.into().raw)?;
        inner_product(q, x, y, result)
    })
}

/// `Σ conj(xᵢ)·yᵢ`
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the lengths differ.
#[inline]
pub fn dotc<'a, T: Scalar>(
    q: &Queue,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
) -> Result<T> {
    let (x, y) = (x.into().raw, y.into().raw);
    q.entry_point("dotc", || {
        returning(|result| inner_product(q, x.map(View::conjugated), y, result))
    })
}

/// [`dotc`], written to a view of one element without waiting.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the lengths differ, or `result` is not one element.
#[inline]
pub fn dotc_into<'a, T: Scalar>(
    q: &Queue,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
    result: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (x, y) = (x.into().raw, y.into().raw);
    q.entry_point("dotc_into", || {
        let result = one_element(q, result.into().raw)?;
        inner_product(q, x.map(View::conjugated), y, result)
    })
}

/// `Σ xᵢ·yᵢ` of `f32` vectors, summed and returned in `f64`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the lengths differ.
#[inline]
pub fn dsdot<'a>(
    q: &Queue,
    x: impl Into<VecRef<'a, f32>>,
    y: impl Into<VecRef<'a, f32>>,
) -> Result<f64> {
    let (x, y) = (x.into().raw, y.into().raw);
    q.entry_point("dsdot", || {
        returning(|result| wide_product(q, (x, y), (result, 0.0), |x, y| Dsdot { x, y, result }))
    })
}

/// [`dsdot`], written to a view of one element without waiting.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the lengths differ, or `result` is not one element.
#[inline]
pub fn dsdot_into<'a>(
    q: &Queue,
    x: impl Into<VecRef<'a, f32>>,
    y: impl Into<VecRef<'a, f32>>,
    result: impl Into<VecMut<'a, f64>>,
) -> Result<()> {
    let (x, y) = (x.into().raw, y.into().raw);
    q.entry_point("dsdot_into", || {
        let result = one_element(q, result.into().raw)?;
        wide_product(q, (x, y), (result, 0.0), |x, y| Dsdot { x, y, result })
    })
}

/// `offset + Σ xᵢ·yᵢ`, summed in `f64` and then rounded to `f32`.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the lengths differ.
#[inline]
pub fn sdsdot<'a>(
    q: &Queue,
    offset: f32,
    x: impl Into<VecRef<'a, f32>>,
    y: impl Into<VecRef<'a, f32>>,
) -> Result<f32> {
    let (x, y) = (x.into().raw, y.into().raw);
    q.entry_point("sdsdot", || {
        returning(|result| {
            wide_product(q, (x, y), (result, offset), |x, y| Sdsdot { offset, x, y, result })
        })
    })
}

/// [`sdsdot`], written to a view of one element without waiting.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if the lengths differ, or `result` is not one element.
#[inline]
pub fn sdsdot_into<'a>(
    q: &Queue,
    offset: f32,
    x: impl Into<VecRef<'a, f32>>,
    y: impl Into<VecRef<'a, f32>>,
    result: impl Into<VecMut<'a, f32>>,
) -> Result<()> {
    let (x, y) = (x.into().raw, y.into().raw);
    q.entry_point("sdsdot_into", || {
        let result = one_element(q, result.into().raw)?;
        wide_product(q, (x, y), (result, offset), |x, y| Sdsdot { offset, x, y, result })
    })
}

/// The Euclidean norm `√(Σ |xᵢ|²)`, without undue overflow or underflow.
///
/// ```
/// let q = mathmux::Queue::new()?;
/// assert_eq!(mathmux::blas::nrm2(&q, &[3.0, 4.0])?, 5.0);
/// # Ok::<(), mathmux::Error>(())
/// ```
#[inline]
pub fn nrm2<'a, T: Scalar>(q: &Queue, x: impl Into<VecRef<'a, T>>) -> Result<T::Real> {
    let x = x.into().raw;
    q.entry_point("nrm2", || returning(|result| norm(q, x, result)))
}

/// [`nrm2`], written to a view of one element without waiting.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if `result` is not one element.
#[inline]
pub fn nrm2_into<'a, T: Scalar>(
    q: &Queue,
    x: impl Into<VecRef<'a, T>>,
    result: impl Into<VecMut<'a, T::Real>>,
) -> Result<()> {
    let x = x.into().raw;
    q.entry_point("nrm2_into", || {
        let result = one_element(q, result.into().raw)?;
        norm(q, x, result)
    })
}

/// `Σ |re xᵢ| + |im xᵢ|`
#[inline]
pub fn asum<'a, T: Scalar>(q: &Queue, x: impl Into<VecRef<'a, T>>) -> Result<T::Real> {
    let x = x.into().raw;
    q.entry_point("asum", || returning(|result| sum_of_magnitudes(q, x, result)))
}

/// [`asum`], written to a view of one element without waiting.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if `result` is not one element.
#[inline]
pub fn asum_into<'a, T: Scalar>(
    q: &Queue,
    x: impl Into<VecRef<'a, T>>,
    result: impl Into<VecMut<'a, T::Real>>,
) -> Result<()> {
    let x = x.into().raw;
    q.entry_point("asum_into", || {
        let result = one_element(q, result.into().raw)?;
        sum_of_magnitudes(q, x, result)
    })
}

/// The index of the first NaN, or else of the first element with the largest `|re| + |im|`.
/// An empty vector has none.
///
/// ```
/// let q = mathmux::Queue::new()?;
/// assert_eq!(mathmux::blas::iamax(&q, &[1.0, -7.0, 7.0])?, Some(1));
/// # Ok::<(), mathmux::Error>(())
/// ```
#[inline]
pub fn iamax<'a, T: Scalar>(q: &Queue, x: impl Into<VecRef<'a, T>>) -> Result<Option<usize>> {
    let x = x.into().raw;
    q.entry_point("iamax", || {
        returning(|result| position(q, x, result, |x| Iamax { x, result }))
            .map(|index| usize::try_from(index).ok())
    })
}

/// [`iamax`], written to a view of one element without waiting. An empty vector gives −1.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if `result` is not one element.
#[inline]
pub fn iamax_into<'a, T: Scalar>(
    q: &Queue,
    x: impl Into<VecRef<'a, T>>,
    result: impl Into<VecMut<'a, i64>>,
) -> Result<()> {
    let x = x.into().raw;
    q.entry_point("iamax_into", || {
        let result = one_element(q, result.into().raw)?;
        position(q, x, result, |x| Iamax { x, result })
    })
}

/// The index of the first NaN, or else of the first element with the smallest `|re| + |im|`.
/// An empty vector has none.
#[inline]
pub fn iamin<'a, T: Scalar>(q: &Queue, x: impl Into<VecRef<'a, T>>) -> Result<Option<usize>> {
    let x = x.into().raw;
    q.entry_point("iamin", || {
        returning(|result| position(q, x, result, |x| Iamin { x, result }))
            .map(|index| usize::try_from(index).ok())
    })
}

/// [`iamin`], written to a view of one element without waiting. An empty vector gives −1.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if `result` is not one element.
#[inline]
pub fn iamin_into<'a, T: Scalar>(
    q: &Queue,
    x: impl Into<VecRef<'a, T>>,
    result: impl Into<VecMut<'a, i64>>,
) -> Result<()> {
    let x = x.into().raw;
    q.entry_point("iamin_into", || {
        let result = one_element(q, result.into().raw)?;
        position(q, x, result, |x| Iamin { x, result })
    })
}
