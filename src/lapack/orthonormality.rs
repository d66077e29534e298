//! Mending vectors that divide and conquer has left short of orthonormal.
//!
//! Where it merges two nearly equal values, LAPACK can lose half the digits of the angle between
//! their vectors. Those belong to one invariant subspace, so turning them apart keeps their residuals.

use super::set_identity;
use crate::memory::{Buffer, read};
use crate::{BatchMut, BatchRef, Queue, Real, Result, Scalar, blas};
use mathmux_api::factors::{LARGEST_UNDIVIDED, has_drifted, probe};
use mathmux_api::{Input, Output};

/// The matrices whose columns are not orthonormal. This takes two products with a vector, and waits.
pub(super) fn drifted<T: Scalar>(q: &Queue, vectors: Input<T>) -> Result<Vec<usize>> {
    let ([rows, cols, count], one) = (vectors.shape, T::one());
    let element = |[i, _, _]: [usize; 3]| T::from_real(Real::nearest(probe(i).into()));
    let (mut x, mut y) =
        (Buffer::from_fn(q, [cols, 1, count], element)?, Buffer::new(q, [rows, 1, count])?);
    multiply(q, one, vectors, x.input(), T::zero(), y.output())?;
    multiply(q, one, vectors.h(), y.input(), -one, x.output())?;
    let defects = read(q, x.input())?;
    let is_off =
        |k: &usize| defects[k * cols..][..cols].iter().any(|&defect| has_drifted(defect, rows));
    Ok((0..count).filter(is_off).collect())
}

/// Makes the columns of each matrix orthonormal, if they nearly are.
pub(super) fn restore<T: Scalar>(q: &Queue, mut vectors: Output<T>) -> Result<()> {
    if vectors.min_dim() > LARGEST_UNDIVIDED {
        for k in drifted(q, vectors.as_input())? {
            newton_schulz_step(q, vectors.reborrow().narrowed(2, k, 1))?;
        }
    }
    Ok(())
}

/// [`restore`] for a batch that may not wait. On a device, every matrix then takes the step.
pub(super) fn restore_without_waiting<T: Scalar>(q: &Queue, vectors: Output<T>) -> Result<()> {
    match vectors.on_device && vectors.min_dim() > LARGEST_UNDIVIDED {
        true => newton_schulz_step(q, vectors),
        false => restore(q, vectors),
    }
}

/// `V ← V·(3·I − Vᴴ·V) / 2`, which squares the distance from orthonormal.
fn newton_schulz_step<T: Scalar>(q: &Queue, vectors: Output<T>) -> Result<()> {
    let number = |value| T::from_real(Real::nearest(value));
    let (old, [_, cols, count]) = (Buffer::copy_of(q, vectors.as_input())?, vectors.shape);
    let mut correction = Buffer::new(q, [cols, cols, count])?;
    set_identity(q, correction.output())?;
    multiply(q, number(-0.5), old.input().h(), old.input(), number(1.5), correction.output())?;
    multiply(q, T::one(), old.input(), correction.input(), T::zero(), vectors)
}

fn multiply<T: Scalar>(
    q: &Queue,
    alpha: T,
    a: Input<T>,
    b: Input<T>,
    beta: T,
    c: Output<T>,
) -> Result<()> {
    blas::gemm_batch(q, alpha, BatchRef::new(a), BatchRef::new(b), beta, BatchMut::new(c))
}
