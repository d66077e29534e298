//! The eigenproblem of a general matrix.

use super::{Survey, check_len, check_shape, check_system, converging};
use crate::memory::{read, set_all};
use crate::route::{Temporary, assign, placed};
use crate::view::Raw;
use crate::{MatMut, Queue, Result, Scalar, VecMut};
use mathmux_api::calls::Geev;
use mathmux_api::{Access, Complex, Operand, Part};
use num_traits::{One, Zero};

/// The eigenvalues of a square matrix, in no particular order, and its right eigenvectors, each of
/// norm 1. `a` is overwritten.
///
/// Both are complex, also for a real matrix, whose conjugate pairs then stand side by side.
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
    let (a, values, vectors) = (a.into().raw, values.into().raw, vectors.into().raw);
    q.routine("geev", || decompose(q, a, values, Some(vectors)))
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
    let (a, values) = (a.into().raw, values.into().raw);
    q.routine("geev_values", || decompose(q, a, values, None))
}

fn decompose<T: Scalar>(
    q: &Queue,
    a: Raw<T>,
    values: Raw<Complex<T::Real>>,
    vectors: Option<Raw<Complex<T::Real>>>,
) -> Result<()> {
    let (a, values) = (q.accept("a", a)?, q.accept("values", values)?.with_access(Access::Write));
    let vectors = vectors.map(|vectors| q.accept("vectors", vectors)).transpose()?;
    check_system("a", &a, None)?;
    check_len("values", &values, a.rows(), &a)?;
    vectors.map_or(Ok(()), |vectors| check_shape("vectors", &vectors, a.shape, "a", &a))?;
    if a.is_empty() {
        return Ok(());
    }
    let (n, wants_vectors) = (a.rows(), vectors.is_some());
    let out = vectors.unwrap_or(Operand::writing(&mut [])).with_access(Access::Write);
    // SAFETY: the operands are accepted, their shapes fit, and the temporaries are new.
    unsafe {
        placed!(q, [a as Dense, values as Dense, out as Matrix], {
            let survey = Survey::of_finite(q, "a", Part::All, a)?;
            let order = if wants_vectors { n } else { 1 };
            let (w, v) = (
                Temporary::<T>::new(q, [n, 2 / T::TYPE.parts(), 1])?,
                Temporary::<T>::new(q, [order, order, 1])?,
            );
            survey.balance(q, Part::All, a)?;
            converging(|info| q.run(Geev { vectors: wants_vectors, a, w: *w, v: *v, info }))?;
            if T::TYPE.is_complex() {
                q.transfer(**w, *values)?;
                q.transfer(
                    *v.block(0, 0, out.rows(), out.rows()),
                    *out.block(0, 0, out.rows(), out.rows()),
                )?;
            } else {
                let (w, v) = (Operand::<T::Real>::new(**w), Operand::<T::Real>::new(**v));
                (0..2).try_for_each(|part| q.transfer(*w.col(part), *values.parts()[part]))?;
                if wants_vectors {
                    unpack(q, &read(q, w.col(1))?, v, out)?;
                }
            }
            survey.restore(q, Part::All, values)
        })
    }
}

/// Makes complex vectors of LAPACK's real ones, where a conjugate pair shares two columns.
///
/// # Safety
/// Both are square and in the queue's memory, and have a column for each imaginary part.
unsafe fn unpack<R: crate::Real>(
    q: &Queue,
    imaginary: &[R],
    packed: Operand<R>,
    out: Operand<Complex<R>>,
) -> Result<()> {
    let ([re, im], mut j) = (out.parts(), 0);
    // SAFETY: passed on from the caller.
    unsafe {
        set_all(q, Complex::zero(), out)?;
        q.transfer(*packed, *re)?;
        while j + 1 < imaginary.len() {
            if !imaginary[j].is_zero() {
                let one = <R as One>::one();
                assign(q, Part::All, one, packed.col(j), re.col(j + 1))?;
                assign(q, Part::All, one, packed.col(j + 1), im.col(j))?;
                assign(q, Part::All, -one, packed.col(j + 1), im.col(j + 1))?;
                j += 1;
            }
            j += 1;
        }
    }
    Ok(())
}
