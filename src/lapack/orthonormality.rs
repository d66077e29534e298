//! Mending vectors that divide and conquer has left short of orthonormal.
//!
//! Where it merges two nearly equal values, LAPACK can lose half the digits of the angle between
//! their vectors. Those belong to one invariant subspace, so turning them apart keeps their residuals.

use super::set_identity;
use crate::memory::{Buffer, read};
use crate::{BatchMut, BatchRef, Queue, Real, Result, Scalar, blas};
use mathmux_api::factors::{LARGEST_UNDIVIDED, has_drifted, probe};
use mathmux_api::{Input, Output};

/// Makes the columns of each matrix orthonormal, if they nearly are. That takes two products with
/// a vector and a wait, unless something has to change.
pub(super) fn restore<T: Scalar>(q: &Queue, mut vectors: Output<T>) -> Result<()> {
    let [rows, cols, count] = vectors.shape;
    if vectors.min_dim() <= LARGEST_UNDIVIDED {
        return Ok(());
    }
    let (all, one) = (vectors.as_input(), T::one());
    let element = |[i, _, _]: [usize; 3]| T::from_real(Real::nearest(probe(i).into()));
    let (mut x, mut y) =
        (Buffer::from_fn(q, [cols, 1, count], element)?, Buffer::new(q, [rows, 1, count])?);
    multiply(q, one, all, x.input(), T::zero(), y.output())?;
    multiply(q, one, all.h(), y.input(), -one, x.output())?;
    for (k, defects) in read(q, x.input())?.chunks(cols).enumerate() {
        if defects.iter().any(|&defect| has_drifted(defect, rows)) {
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
