//! Level 1: from vectors to one number.

mod guards;

use super::checks::{accept_pair, check_shapes};
use super::layouts::forward;
use crate::{Element, Queue, Result, Scalar, VecMut, VecRef};
use mathmux_api::calls::{Asum, Dot, Dotc, Dsdot, Iamax, Iamin, Nrm2, Sdsdot};
use mathmux_api::{Call, Input, Key, Output};

/// The value that `reduction` writes.
#[inline]
fn returning<R: Element>(reduction: impl FnOnce(Output<R>) -> Result<()>) -> Result<R> {
    let mut value = [R::default()];
    reduction(Output::from_slice(&mut value).write_only())?;
    Ok(value[0])
}

#[inline]
fn accept_result<'a, R: Element>(q: &Queue, result: VecMut<'a, R>) -> Result<Output<'a, R>> {
    let result = q.accept("result", result.output())?;
    check_shapes(result.rows() == 1, [("result", result.shape)])?;
    Ok(result.write_only())
}

/// A sum over one vector or two, by the call with this key, which `run` makes and runs.
#[inline]
fn sum<T: Scalar, R: Scalar>(
    q: &Queue,
    key: Key,
    [x, y]: [Input<T>; 2],
    result: Output<R>,
    run: impl Fn(Input<T>, Input<T>, Output<R>) -> Result<()>,
) -> Result<()> {
    if x.is_empty() {
        q.fill(R::zero(), result)
    } else if guards::is_long(x) && guards::goes_to_a_cpu_library(q, key, [*x, *y, *result]) {
        guards::sum_by_blocks(q, key, [x, y], result, run)
    } else {
        run(x, y, result)
    }
}

#[inline]
fn sum_of_magnitudes<T: Scalar>(q: &Queue, x: Input<T>, result: Output<T::Real>) -> Result<()> {
    let x = forward(q.accept("x", x)?);
    sum(q, Asum::<T>::KEY, [x, x], result, |x, _, result| q.run(Asum { x, result }))
}

#[inline]
fn norm<T: Scalar>(q: &Queue, x: Input<T>, mut result: Output<T::Real>) -> Result<()> {
    let x = forward(q.accept("x", x)?);
    sum(q, Nrm2::<T>::KEY, [x, x], result.reborrow(), |x, _, result| q.run(Nrm2 { x, result }))?;
    guards::check_norm(q, x, result);
    Ok(())
}

#[inline]
fn index_of_largest<T: Scalar>(q: &Queue, x: Input<T>, result: Output<i64>) -> Result<()> {
    let x = q.accept("x", x)?.unconjugated();
    if x.is_empty() { q.fill(-1, result) } else { q.run(Iamax { x, result }) }
}

#[inline]
fn index_of_smallest<T: Scalar>(q: &Queue, x: Input<T>, result: Output<i64>) -> Result<()> {
    let x = q.accept("x", x)?.unconjugated();
    if x.is_empty() { q.fill(-1, result) } else { q.run(Iamin { x, result }) }
}

#[inline]
fn inner_product<T: Scalar>(q: &Queue, x: Input<T>, y: Input<T>, result: Output<T>) -> Result<()> {
    let (x, y) = accept_pair(q, x, y)?;
    let stored = [x.unconjugated(), y.unconjugated()];
    if x.conj == y.conj {
        let result = result.conjugate_if(x.conj);
        sum(q, Dot::<T>::KEY, stored, result, |x, y, result| q.run(Dot { x, y, result }))
    } else {
        let stored = if x.conj { stored } else { [stored[1], stored[0]] };
        sum(q, Dotc::<T>::KEY, stored, result, |x, y, result| q.run(Dotc { x, y, result }))
    }
}

#[inline]
fn wide_product(q: &Queue, x: Input<f32>, y: Input<f32>, result: Output<f64>) -> Result<()> {
    let (x, y) = accept_pair(q, x, y)?;
    if x.is_empty() { q.fill(0.0, result) } else { q.run(Dsdot { x, y, result }) }
}

#[inline]
fn offset_product(
    q: &Queue,
    offset: f32,
    x: Input<f32>,
    y: Input<f32>,
    result: Output<f32>,
) -> Result<()> {
    let (x, y) = accept_pair(q, x, y)?;
    if x.is_empty() { q.fill(offset, result) } else { q.run(Sdsdot { offset, x, y, result }) }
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
#[inline]
pub fn dot<'a, T: Scalar>(
    q: &Queue,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
) -> Result<T> {
    let (x, y) = (x.into().input(), y.into().input());
    q.entry_point("dot", || returning(|result| inner_product(q, x, y, result)))
}

/// [`dot`], written to a view of one element without waiting.
///
/// ```
/// use mathmux::{Queue, Vector, blas};
///
/// let q = Queue::new()?;
/// let (x, mut results) = (Vector::full(&q, 4, 3.0)?, Vector::zeros(&q, 2)?);
/// blas::dot_into(&q, &x, &x, results.slice_mut(..1)?)?;
/// blas::nrm2_into(&q, &x, results.slice_mut(1..)?)?;
/// assert_eq!(results.to_vec()?, [36.0, 6.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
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
    let (x, y) = (x.into().input(), y.into().input());
    q.entry_point("dot_into", || {
        let result = accept_result(q, result.into())?;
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
    let (x, y) = (x.into().input(), y.into().input());
    q.entry_point("dotc", || returning(|result| inner_product(q, x.conjugate(), y, result)))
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
    let (x, y) = (x.into().input(), y.into().input());
    q.entry_point("dotc_into", || {
        let result = accept_result(q, result.into())?;
        inner_product(q, x.conjugate(), y, result)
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
    let (x, y) = (x.into().input(), y.into().input());
    q.entry_point("dsdot", || returning(|result| wide_product(q, x, y, result)))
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
    let (x, y) = (x.into().input(), y.into().input());
    q.entry_point("dsdot_into", || {
        let result = accept_result(q, result.into())?;
        wide_product(q, x, y, result)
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
    let (x, y) = (x.into().input(), y.into().input());
    q.entry_point("sdsdot", || returning(|result| offset_product(q, offset, x, y, result)))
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
    let (x, y) = (x.into().input(), y.into().input());
    q.entry_point("sdsdot_into", || {
        let result = accept_result(q, result.into())?;
        offset_product(q, offset, x, y, result)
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
    let x = x.into().input();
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
    let x = x.into().input();
    q.entry_point("nrm2_into", || {
        let result = accept_result(q, result.into())?;
        norm(q, x, result)
    })
}

/// `Σ |re xᵢ| + |im xᵢ|`
#[inline]
pub fn asum<'a, T: Scalar>(q: &Queue, x: impl Into<VecRef<'a, T>>) -> Result<T::Real> {
    let x = x.into().input();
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
    let x = x.into().input();
    q.entry_point("asum_into", || {
        let result = accept_result(q, result.into())?;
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
    let x = x.into().input();
    q.entry_point("iamax", || {
        returning(|result| index_of_largest(q, x, result)).map(|index| usize::try_from(index).ok())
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
    let x = x.into().input();
    q.entry_point("iamax_into", || {
        let result = accept_result(q, result.into())?;
        index_of_largest(q, x, result)
    })
}

/// The index of the first NaN, or else of the first element with the smallest `|re| + |im|`.
/// An empty vector has none.
#[inline]
pub fn iamin<'a, T: Scalar>(q: &Queue, x: impl Into<VecRef<'a, T>>) -> Result<Option<usize>> {
    let x = x.into().input();
    q.entry_point("iamin", || {
        returning(|result| index_of_smallest(q, x, result)).map(|index| usize::try_from(index).ok())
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
    let x = x.into().input();
    q.entry_point("iamin_into", || {
        let result = accept_result(q, result.into())?;
        index_of_smallest(q, x, result)
    })
}
