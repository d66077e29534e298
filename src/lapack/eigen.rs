//! Hermitian eigenproblems.

use super::{RangeScan, check_len, check_shape, check_system, cholesky, converging};
use crate::route::{Temporary, as_input, as_output, assign, placed};
use crate::view::Raw;
use crate::{Diag, MatMut, Queue, Result, Scalar, Side, Uplo, VecMut, blas};
use mathmux_api::calls::{Heevd, Heevdx};
use mathmux_api::{Access, Op, Operand, Part, ensure};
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
    let (a, values) = (a.into().raw, values.into().raw);
    q.entry_point("heevd", || {
        let (a, values, range) = accept(q, a, values, options)?;
        // SAFETY: the operands are accepted, their shapes fit, and the copy is new.
        unsafe {
            match options.values_only {
                _ if range.is_empty() => Ok(()),
                false => placed!(
                    q,
                    [a as Dense, values as Dense],
                    decompose(q, "a", uplo, a, values, range, true)
                ),
                true => {
                    let a = a.with_access(Access::Read);
                    placed!(
                        q,
                        [a as Any, values as Dense],
                        decompose(q, "a", uplo, *Temporary::copy_of(q, a)?, values, range, false)
                    )
                }
            }
        }
    })
}

/// [`heevd`] for a generalized problem, whose `B` is Hermitian and positive definite.
///
/// Only the `uplo` triangles are read, and that of `b` is overwritten by its Cholesky factor.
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
    let (a, b, values) = (a.into().raw, b.into().raw, values.into().raw);
    q.entry_point("hegvd", || {
        let ((a, values, range), b) = (accept(q, a, values, options)?, q.accept("b", b)?);
        check_shape("b", &b, a.shape, "a", &a)?;
        if a.is_empty() {
            return Ok(());
        }
        let (one, wants_vectors) = (T::one(), !options.values_only);
        // SAFETY: the operands are accepted, their shapes fit, and the copy is new.
        unsafe {
            placed!(q, [a as Any, b as Any, values as Dense], {
                RangeScan::of_finite(q, "a", Part::Hermitian(uplo), a)?;
                RangeScan::of_finite(q, "b", Part::Hermitian(uplo), b)?;
                let reduced = Temporary::copy_of(q, a.after(Op::Adjoint))?;
                cholesky::factor(q, uplo, b)?;
                if range.is_empty() {
                    return Ok(());
                }
                assign(q, Part::Hermitian(uplo), one, a, *reduced)?;
                let lower = as_input(if uplo == Uplo::Lower { b } else { b.after(Op::Adjoint) });
                let (lower, upper) = ((Uplo::Lower, lower), (Uplo::Upper, lower.h()));
                let apply = |inverts: bool, side, (uplo, factor), x| match inverts {
                    true => {
                        blas::trsm::<T>(q, side, uplo, Diag::NonUnit, one, factor, as_output(x))
                    }
                    false => {
                        blas::trmm::<T>(q, side, uplo, Diag::NonUnit, one, factor, as_output(x))
                    }
                };
                let inverts = pencil == Pencil::Quotient;
                let (left, right) = if inverts { (lower, upper) } else { (upper, lower) };
                apply(inverts, Side::Left, left, *reduced)?;
                apply(inverts, Side::Right, right, *reduced)?;
                let vectors = reduced.block(0, 0, a.rows(), range.len());
                decompose(
                    q,
                    "a, reduced by b,",
                    Uplo::Lower,
                    *reduced,
                    values,
                    range,
                    wants_vectors,
                )?;
                if wants_vectors {
                    let inverts = pencil != Pencil::ReversedProduct;
                    apply(inverts, Side::Left, if inverts { upper } else { lower }, vectors)?;
                    q.transfer(*vectors, *a.block(0, 0, a.rows(), vectors.cols()))?;
                }
                Ok(())
            })
        }
    })
}

/// The matrices, the room for their values, and the places that are wanted.
type Accepted<T> = (Operand<T>, Operand<<T as Scalar>::Real>, Range<usize>);

pub(super) fn accept<T: Scalar>(
    q: &Queue,
    a: Raw<T>,
    values: Raw<T::Real>,
    options: &EigenOptions,
) -> Result<Accepted<T>> {
    let (a, values) = (q.accept("a", a)?, q.accept("values", values)?.with_access(Access::Write));
    check_system("a", &a, None)?;
    let range = options.wanted(a.rows())?;
    check_len("values", &values, range.len(), &a)?;
    Ok((a, values, range))
}

/// # Safety
/// `a` is square and writable, `range` lies within it and is not empty, and `values` has room for
/// that. Both are in the queue's memory.
unsafe fn decompose<T: Scalar>(
    q: &Queue,
    name: &str,
    uplo: Uplo,
    a: Operand<T>,
    values: Operand<T::Real>,
    range: Range<usize>,
    vectors: bool,
) -> Result<()> {
    /// Up to this fraction of the pairs, finding them one by one beats finding all.
    const FEW: usize = 8;
    let (n, count) = (a.rows(), range.len());
    // SAFETY: the caller vouches for its operands, and the temporaries are new.
    unsafe {
        let scan = RangeScan::of_finite(q, name, Part::Hermitian(uplo), a)?;
        scan.balance(q, Part::Hermitian(uplo), a)?;
        if count == n {
            converging(|info| q.run(Heevd { uplo, vectors, a, w: values, info }))?;
        } else if vectors && count <= n / FEW && q.vendor_has::<Heevdx<T>>(n) {
            let (w, z) = (Temporary::new(q, [n, 1, 1])?, Temporary::new(q, [n, count, 1])?);
            converging(|info| q.run(Heevdx { uplo, first: range.start, a, w: *w, z: *z, info }))?;
            q.transfer(*w.block(0, 0, count, 1), *values)?;
            q.transfer(**z, *a.block(0, 0, n, count))?;
        } else {
            let w = Temporary::new(q, [n, 1, 1])?;
            converging(|info| q.run(Heevd { uplo, vectors, a, w: *w, info }))?;
            q.transfer(*w.block(range.start, 0, count, 1), *values)?;
            if vectors {
                move_to_front(q, a, range)?;
            }
        }
        scan.restore(q, Part::All, values)
    }
}

/// Makes some columns of each matrix its first.
///
/// # Safety
/// `a` is writable, has those columns, and is in the queue's memory.
pub(super) unsafe fn move_to_front<T: Scalar>(
    q: &Queue,
    a: Operand<T>,
    columns: Range<usize>,
) -> Result<()> {
    let from = |first| a.block(0, first, a.rows(), columns.len());
    match columns.start {
        0 => Ok(()),
        // SAFETY: passed on from the caller.
        first => unsafe { q.transfer(**Temporary::copy_of(q, from(first))?, *from(0)) },
    }
}
