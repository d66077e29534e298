//! Hermitian eigenproblems.

use super::{
    RangeScan, check_len, check_shape, check_system, cholesky, converging, orthonormality,
};
use crate::memory::Buffer;
use crate::{Diag, ErrorKind, MatMut, MatRef, Queue, Result, Scalar, Side, Uplo, VecMut, blas};
use mathmux_api::calls::{Combine, Heevd, Heevdx};
use mathmux_api::{Form, Input, Output, Part, ensure};
use std::ops::Range;

/// What [`heevd`] and [`hegvd`] compute. The default is every value, with its vector.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct EigenOptions {
    pub(crate) values_only: bool,
    range: Option<Range<usize>>,
}

impl EigenOptions {
    /// Every value, with its vector.
    pub fn new() -> Self {
        Self::default()
    }

    /// No vectors.
    pub fn values_only(mut self) -> Self {
        self.values_only = true;
        self
    }

    /// Only the values at these places of the ascending order: `0..20` are the lowest twenty.
    pub fn range(mut self, range: Range<usize>) -> Self {
        self.range = Some(range);
        self
    }

    /// The places that are wanted, of `n`.
    pub(crate) fn wanted(&self, n: usize) -> Result<Range<usize>> {
        let range = self.range.clone().unwrap_or(0..n);
        ensure!(
            range.start <= range.end && range.end <= n,
            Shape,
            "the range {range:?} is not within the {n} eigenvalues"
        );
        Ok(range)
    }
}

/// The form of a generalized eigenproblem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pencil {
    /// `A·x = λ·B·x`, with `Xᴴ·B·X = I`.
    Quotient,
    /// `A·B·x = λ·x`, with `Xᴴ·B·X = I`.
    Product,
    /// `B·A·x = λ·x`, with `Xᴴ·B⁻¹·X = I`.
    ReversedProduct,
}

/// The eigenvalues of a Hermitian matrix in ascending order, and its eigenvectors.
///
/// Only the `uplo` triangle is read. Orthonormal vectors overwrite the leading columns of `a`, and
/// the rest of it is then unspecified. With no vectors, `a` is as it was.
///
/// ```
/// use mathmux::lapack::{self, EigenOptions};
/// use mathmux::{MatMut, Queue, Uplo};
///
/// let mut data = [2.0, 1.0, 1.0, 2.0];
/// let (a, mut largest) = (MatMut::row_major(&mut data, 2, 2)?, [0.0]);
/// lapack::heevd(&Queue::new()?, Uplo::Lower, a, &mut largest, &EigenOptions::new().range(1..2))?;
/// assert!(f64::abs(largest[0] - 3.0) < 1e-14);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `a` is square, the range lies within its order, and
/// `values` has an element for each that is wanted. [`NotFinite`](crate::ErrorKind::NotFinite) if
/// the triangle is not. [`NotConverged`](crate::ErrorKind::NotConverged).
#[doc(alias = "syevd")]
pub fn heevd<'a, T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    a: impl Into<MatMut<'a, T>>,
    values: impl Into<VecMut<'a, T::Real>>,
    options: &EigenOptions,
) -> Result<()> {
    let (a, values) = (a.into().output(), values.into().output());
    q.entry_point("heevd", || {
        let (a, values, range) = accept(q, a, values, options)?;
        match options.values_only {
            _ if range.is_empty() => Ok(()),
            false => q.with_placed((a, values), [Form::Dense; 2], |q, (a, values)| {
                decompose(q, "a", uplo, a, values, range, true)
            }),
            true => {
                q.with_placed((a.as_input(), values), [Form::Any, Form::Dense], |q, (a, values)| {
                    decompose(q, "a", uplo, Buffer::copy_of(q, a)?.output(), values, range, false)
                })
            }
        }
    })
}

/// [`heevd`] for a generalized problem, whose `B` is Hermitian and positive definite.
///
/// Only the `uplo` triangles are read, and that of `b` is overwritten by its Cholesky factor.
///
/// ```
/// use mathmux::lapack::{self, EigenOptions, Pencil};
/// use mathmux::{MatMut, Queue, Uplo};
///
/// let (mut a, mut b, mut values) = ([2.0, 0.0, 0.0, 12.0], [1.0, 0.0, 0.0, 4.0], [0.0; 2]);
/// let (a, b) = (MatMut::row_major(&mut a, 2, 2)?, MatMut::row_major(&mut b, 2, 2)?);
/// lapack::hegvd(&Queue::new()?, Pencil::Quotient, Uplo::Lower, a, b, &mut values, &EigenOptions::new())?;
/// assert!(f64::abs(values[0] - 2.0) + f64::abs(values[1] - 3.0) < 1e-14);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// As for [`heevd`], for both matrices, and
/// [`NotPositiveDefinite`](crate::ErrorKind::NotPositiveDefinite) if `B` is not.
#[doc(alias = "sygvd")]
pub fn hegvd<'a, T: Scalar>(
    q: &Queue,
    pencil: Pencil,
    uplo: Uplo,
    a: impl Into<MatMut<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
    values: impl Into<VecMut<'a, T::Real>>,
    options: &EigenOptions,
) -> Result<()> {
    let (a, b, values) = (a.into().output(), b.into().output(), values.into().output());
    q.entry_point("hegvd", || {
        let ((a, values, range), b) = (accept(q, a, values, options)?, q.accept("b", b)?);
        check_shape("b", &b, a.shape, "a", &a)?;
        if a.is_empty() {
            return Ok(());
        }
        let (part, wants_vectors) = (Part::Hermitian(uplo), !options.values_only);
        q.with_placed(
            (a, b, values),
            [Form::Any, Form::Any, Form::Dense],
            |q, (a, mut b, values)| {
                RangeScan::of_finite(q, "a", part, a.as_input())?;
                RangeScan::of_finite(q, "b", part, b.as_input())?;
                let mut reduced = Buffer::copy_of(q, a.as_input().h())?;
                cholesky::factor(q, uplo, b.reborrow())?;
                if range.is_empty() {
                    return Ok(());
                }
                q.run(Combine::copy(part, a.as_input(), reduced.output()))?;
                let lower =
                    MatRef::new(if uplo == Uplo::Lower { b.as_input() } else { b.as_input().h() });
                let (lower, upper) = ((Uplo::Lower, lower), (Uplo::Upper, lower.h()));

                let inverts = pencil == Pencil::Quotient;
                let (left, right) = if inverts { (lower, upper) } else { (upper, lower) };
                apply_triangle(q, inverts, Side::Left, left, reduced.output())?;
                apply_triangle(q, inverts, Side::Right, right, reduced.output())?;
                let (name, count) = ("a, reduced by b,", range.len());
                decompose(q, name, Uplo::Lower, reduced.output(), values, range, wants_vectors)?;
                if !wants_vectors {
                    return Ok(());
                }
                let (inverts, mut vectors) =
                    (pencil != Pencil::ReversedProduct, reduced.output().subcols(0, count));
                apply_triangle(
                    q,
                    inverts,
                    Side::Left,
                    if inverts { upper } else { lower },
                    vectors.reborrow(),
                )?;
                q.copy(vectors.as_input(), a.subcols(0, count))
            },
        )
    })
}

/// Multiplies `x` by a triangular factor, or by its inverse.
fn apply_triangle<T: Scalar>(
    q: &Queue,
    inverts: bool,
    side: Side,
    (uplo, factor): (Uplo, MatRef<T>),
    x: Output<T>,
) -> Result<()> {
    match inverts {
        true => blas::trsm(q, side, uplo, Diag::NonUnit, T::one(), factor, MatMut::new(x)),
        false => blas::trmm(q, side, uplo, Diag::NonUnit, T::one(), factor, MatMut::new(x)),
    }
}

/// The matrices, the room for their values, and the places that are wanted.
type Accepted<'a, T> = (Output<'a, T>, Output<'a, <T as Scalar>::Real>, Range<usize>);

pub(super) fn accept<'a, T: Scalar>(
    q: &Queue,
    a: Output<'a, T>,
    values: Output<'a, T::Real>,
    options: &EigenOptions,
) -> Result<Accepted<'a, T>> {
    let (a, values) = (q.accept("a", a)?, q.accept("values", values)?.write_only());
    check_system("a", &a, None)?;
    let range = options.wanted(a.rows())?;
    check_len("values", &values, range.len(), &a)?;
    Ok((a, values, range))
}

/// Finds a range of the eigenpairs that is not empty. `name` is what errors call the matrix.
fn decompose<T: Scalar>(
    q: &Queue,
    name: &str,
    uplo: Uplo,
    mut a: Output<T>,
    mut values: Output<T::Real>,
    range: Range<usize>,
    vectors: bool,
) -> Result<()> {
    /// Up to this fraction of the pairs, finding them one by one beats finding all.
    const FEW: usize = 8;
    let (n, count, first) = (a.rows(), range.len(), range.start);
    let scan = RangeScan::of_finite(q, name, Part::Hermitian(uplo), a.as_input())?;
    scan.balance(q, Part::Hermitian(uplo), a.reborrow())?;
    let find_all = |mut a: Output<T>, w: Output<T::Real>| {
        converging(|info| q.run(Heevd { uplo, vectors, a: a.reborrow(), w, info }))?;
        if vectors { orthonormality::restore(q, a) } else { Ok(()) }
    };
    let are_few = vectors && count <= n / FEW && q.vendor_has::<Heevdx<T>>(n);
    if count == n {
        find_all(a, values.reborrow())?;
    } else if are_few && let Some((w, z)) = find_few(q, uplo, a.as_input(), range.clone())? {
        q.copy(w.input().subrows(0, count), values.reborrow())?;
        q.copy(z.input(), a.subcols(0, count))?;
    } else {
        let mut w = Buffer::new(q, [n, 1, 1])?;
        find_all(a.reborrow(), w.output())?;
        q.copy(w.input().subrows(first, count), values.reborrow())?;
        if vectors {
            move_to_front(q, a, range)?;
        }
    }
    scan.restore(q, values)
}

/// Values, of which the leading ones count, and their vectors.
type Pairs<T> = (Buffer<<T as Scalar>::Real>, Buffer<T>);

/// Finds a range of the pairs one by one. In a tight cluster, that can fail, miss some, or give vectors
/// that are not orthogonal, and then there is no result.
fn find_few<T: Scalar>(
    q: &Queue,
    uplo: Uplo,
    a: Input<T>,
    range: Range<usize>,
) -> Result<Option<Pairs<T>>> {
    let (n, first, mut copy) = (a.rows(), range.start, Buffer::copy_of(q, a)?);
    let (mut w, mut z) = (Buffer::new(q, [n, 1, 1])?, Buffer::zeros(q, [n, range.len(), 1])?);
    let outcome = converging(|info| {
        q.run(Heevdx { uplo, first, a: copy.output(), w: w.output(), z: z.output(), info })
    });
    match outcome {
        Ok(()) => Ok(orthonormality::drifted(q, z.input())?.is_empty().then_some((w, z))),
        Err(error) if matches!(error.kind(), ErrorKind::NotConverged { .. }) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Makes some columns of each matrix its first.
pub(super) fn move_to_front<T: Scalar>(
    q: &Queue,
    a: Output<T>,
    columns: Range<usize>,
) -> Result<()> {
    if columns.start == 0 {
        return Ok(());
    }
    let wanted = Buffer::copy_of(q, a.as_input().subcols(columns.start, columns.len()))?;
    q.copy(wanted.input(), a.subcols(0, columns.len()))
}
