//! The eigenproblem of a general matrix.
//!
//! Backends differ in whether they balance, and none can once the matrix has been scaled into its
//! range. So that is done here, on the host, and so is all else that takes `O(n²)` operations.

mod balance;
mod graph;
mod hessenberg;
mod square;
mod vectors;

use super::{RangeScan, check_len, check_shape, check_system, converging};
use crate::memory::{Buffer, read};
use crate::{ErrorKind, MatMut, Queue, Result, Scalar, VecMut, c64};
use balance::Balancing;
use hessenberg::Hessenberg;
use mathmux_api::calls::Geev;
use mathmux_api::factors::{narrow, times_power_of_two, widen};
use mathmux_api::{Complex, Form, Input, Output, Part, error};
use square::Square;
use vectors::Eigenpairs;

/// The eigenvalues of a square matrix, in no particular order, and its right eigenvectors, each of
/// norm 1. `a` is overwritten.
///
/// Both are complex, also for a real matrix, whose conjugate pairs then stand side by side.
///
/// The matrix is first permuted to block triangular form and balanced by a diagonal similarity, so
/// the eigenvalues do not suffer from the units of its rows and columns.
///
/// ```
/// use mathmux::{MatMut, Queue, c64, lapack};
///
/// let (mut turn, mut values) = ([0.0, -1.0, 1.0, 0.0], [c64::default(); 2]);
/// lapack::geev_values(&Queue::new()?, MatMut::row_major(&mut turn, 2, 2)?, &mut values)?;
/// assert!((values[0] * values[1] - 1.0).norm() < 1e-14);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` and `vectors` are `n × n`, and `values` has `n`
/// elements. [`NotFinite`](crate::ErrorKind::NotFinite) if `a` is not.
/// [`NotConverged`](crate::ErrorKind::NotConverged).
pub fn geev<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<MatMut<'a, T>>,
    values: impl Into<VecMut<'a, Complex<T::Real>>>,
    vectors: impl Into<MatMut<'a, Complex<T::Real>>>,
) -> Result<()> {
    let (a, values, vectors) = (a.into().output(), values.into().output(), vectors.into().output());
    q.entry_point("geev", || decompose(q, a, values, Some(vectors)))
}

/// [`geev`] without the vectors.
///
/// # Errors
/// As there.
pub fn geev_values<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<MatMut<'a, T>>,
    values: impl Into<VecMut<'a, Complex<T::Real>>>,
) -> Result<()> {
    let (a, values) = (a.into().output(), values.into().output());
    q.entry_point("geev_values", || decompose(q, a, values, None))
}

fn decompose<T: Scalar>(
    q: &Queue,
    a: Output<T>,
    values: Output<Complex<T::Real>>,
    vectors: Option<Output<Complex<T::Real>>>,
) -> Result<()> {
    let (a, values) = (q.accept("a", a)?, q.accept("values", values)?.write_only());
    let vectors = vectors.map(|vectors| q.accept("vectors", vectors)).transpose()?;
    check_system("a", &a, None)?;
    check_len("values", &values, a.rows(), &a)?;
    vectors.as_ref().map_or(Ok(()), |vectors| check_shape("vectors", vectors, a.shape, "a", &a))?;
    if a.is_empty() {
        return Ok(());
    }
    let vectors = vectors.unwrap_or(Output::from_slice(&mut [])).write_only();
    q.with_placed((a.as_input(), values, vectors), [Form::Any; 3], |q, (a, values, vectors)| {
        RangeScan::of_finite(q, "a", Part::All, a)?;
        let a = Square::new(a.rows(), read(q, a)?);
        let found = if vectors.is_empty() {
            eigenvalues(q, &a)?
        } else {
            let pairs = eigenpairs(q, &a)?;
            q.copy(pairs.complex_vectors()?.input(), vectors)?;
            pairs.values
        };
        let found: Vec<Complex<T::Real>> = found.into_iter().map(narrow).collect();
        q.copy(Input::from_slice(&found), values)
    })
}

/// The eigenvalues are those of the diagonal blocks, each of which is scaled on its own.
fn eigenvalues<T: Scalar>(q: &Queue, a: &Square<T>) -> Result<Vec<c64>> {
    let (balancing, mut values) = (Balancing::of(a)?, Vec::new());
    for block in balancing.blocks() {
        if let Some(i) = balancing.lone_index(block) {
            values.push(widen(a[(i, i)]));
        } else {
            let found = solve(q, &balancing.diagonal_block(a, block)?, false)?.values;
            values.extend(found.into_iter().map(|value| times_power_of_two(value, block.size)));
        }
    }
    Ok(values)
}

fn eigenpairs<T: Scalar>(q: &Queue, a: &Square<T>) -> Result<Eigenpairs<T>> {
    let balancing = Balancing::of(a)?;
    let mut pairs = solve(q, &balancing.whole(a)?, true)?;
    let sizes = balancing.sizes_of_values(&pairs);
    pairs.change_vectors(|vector| balancing.restore(vector));
    // Undoing the similarity magnifies the error of a vector's small elements.
    if balancing.scales() {
        let size = a.size();
        let rescaled = |(&value, own)| times_power_of_two(value, own - size);
        let values = pairs.values.iter().zip(&sizes).map(rescaled).collect();
        let found = std::mem::replace(&mut pairs.values, values);
        pairs.mend(q.host(), &a.scaled(-size)?)?;
        pairs.values = found;
    }
    for (value, size) in pairs.values.iter_mut().zip(sizes) {
        *value = times_power_of_two(*value, size);
    }
    Ok(pairs)
}

/// The eigenvalues of a matrix whose largest element is near 1, and if wanted its vectors.
///
/// faer's are checked. Its back-substitution loses half the digits on clustered values, and
/// overflows on long Jordan blocks. Its complex QR iteration writes a 1 into the matrix where a
/// bulge underflows, as on a graded matrix, and only the vectors tell of that. MKL's iteration
/// gives up on some graded matrices.
fn solve<T: Scalar>(q: &Queue, a: &Square<T>, wants_vectors: bool) -> Result<Eigenpairs<T>> {
    let by_vendor = |q: &Queue| q.vendor_has::<Geev<T>>(a.order());
    let is_checked =
        (wants_vectors || T::TYPE.is_complex()) && !by_vendor(q) && !by_vendor(q.host());
    match run_geev(q, a, wants_vectors || is_checked) {
        Ok(mut pairs) => {
            if !is_checked || pairs.mend(q.host(), a)? {
                return Ok(pairs);
            }
        }
        Err(error) if matches!(error.kind(), ErrorKind::NotConverged { .. }) => {}
        Err(error) => return Err(error),
    }
    let values = Hessenberg::of(q.host(), a)?.eigenvalues()?;
    let values = if T::TYPE.is_complex() { values } else { in_conjugate_pairs(values) };
    let mut pairs = Eigenpairs::new(values, Square::from_fn(a.order(), |_, _| T::zero())?);
    if wants_vectors {
        pairs.mend(q.host(), a)?;
    }
    Ok(pairs)
}

/// Restores the symmetry of a real matrix's eigenvalues, which complex arithmetic has rounded away.
fn in_conjugate_pairs(mut left: Vec<c64>) -> Vec<c64> {
    let mut values = Vec::new();
    left.sort_by(|x, y| x.im.abs().total_cmp(&y.im.abs()));
    while let Some(value) = left.pop() {
        let distance = |at: &usize| (left[*at] - value.conj()).norm();
        let nearest = (0..left.len()).min_by(|i, j| distance(i).total_cmp(&distance(j)));
        match nearest.filter(|at| distance(at) < value.im.abs()) {
            Some(partner) => {
                left.remove(partner);
                values.extend([1.0, -1.0].map(|sign| c64::new(value.re, sign * value.im.abs())));
            }
            None => values.push(value.re.into()),
        }
    }
    values
}

/// The backend's answer.
fn run_geev<T: Scalar>(q: &Queue, a: &Square<T>, wants_vectors: bool) -> Result<Eigenpairs<T>> {
    let (n, order) = (a.order(), if wants_vectors { a.order() } else { 1 });
    let mut a = Buffer::copy_of(q, a.input())?;
    let (mut w, mut v) =
        (Buffer::new(q, [n, 2 / T::TYPE.parts(), 1])?, Buffer::new(q, [order, order, 1])?);
    converging(|info| {
        q.run(Geev { vectors: wants_vectors, a: a.output(), w: w.output(), v: v.output(), info })
    })?;
    drop(a);
    let (w, v) =
        (read(q, w.input())?, if wants_vectors { read(q, v.input())? } else { Vec::new() });
    let imaginary = |j: usize| w.get(n + j).map_or(c64::ZERO, |&part| widen(part) * c64::I);
    let values: Vec<c64> = (0..n).map(|j| widen(w[j]) + imaginary(j)).collect();
    match values.iter().position(|value| !value.is_finite()) {
        Some(index) => Err(error::not_converged(index)),
        None => Ok(Eigenpairs::new(values, Square::new(if wants_vectors { n } else { 0 }, v))),
    }
}
