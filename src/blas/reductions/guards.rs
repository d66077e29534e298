//! Where CPU libraries' sums go wrong: on long vectors in single precision, and at the ends of the
//! range. mathmux's kernels need neither guard, and a GPU's library sums by a tree.

use crate::{Queue, Real, Result, Scalar, c64};
use mathmux_api::calls::Nrm2;
use mathmux_api::factors::{balancing_factor, is_single, narrow, widen};
use mathmux_api::{Call, Input, Key, Output, RawView, Routine, Size};
use num_traits::{Float, Zero};

/// The elements of a block. Even added one by one, its 2¹⁴ terms are off by less than 1e-3.
const fn block_len<T: Scalar>() -> usize {
    (1 << 14) / T::TYPE.parts()
}

/// Whether a vector is in single precision, and longer than a block.
#[inline]
pub(super) fn is_long<T: Scalar>(x: Input<T>) -> bool {
    is_single(T::TYPE) && x.rows() > block_len::<T>()
}

/// Whether a CPU library would run the call with this key and these operands, the first a vector.
pub(super) fn goes_to_a_cpu_library<const N: usize>(
    q: &Queue,
    key: Key,
    operands: [RawView; N],
) -> bool {
    let q = q.serving(operands.iter().all(|view| !view.on_device));
    q.accelerator().is_none() && !q.has_kernel(key, Size::of_one(operands[0].rows()))
}

/// Gives a library a sum block by block, and joins the results in double precision.
pub(super) fn sum_by_blocks<T: Scalar, R: Scalar>(
    q: &Queue,
    key: Key,
    [x, y]: [Input<T>; 2],
    result: Output<R>,
    run: impl Fn(Input<T>, Input<T>, Output<R>) -> Result<()>,
) -> Result<()> {
    let (is_norm, mut total) = (key.routine == Routine::Nrm2, c64::ZERO);
    for first in (0..x.rows()).step_by(block_len::<T>()) {
        let len = block_len::<T>().min(x.rows() - first);
        let part = widen(super::returning(|part| {
            run(x.subrows(first, len), y.subrows(first, len), part)
        })?);
        total += if is_norm { (part.re * part.re).into() } else { part };
    }
    q.fill(narrow(if is_norm { total.re.sqrt().into() } else { total }), result)
}

/// Finds the norm in `result` again if a CPU library has put it at an end of the range. MKL's
/// `dznrm2` overflows where `|re| + |im|` does, and the subnormal norms of blocks have lost their digits.
#[inline]
pub(super) fn check_norm<T: Scalar>(q: &Queue, x: Input<T>, result: Output<T::Real>) {
    let Some([norm]) = result.into_slice().filter(|_| !x.on_device) else { return };
    let is_tiny = !norm.is_zero() && *norm < T::Real::min_positive_value() / T::Real::epsilon();
    if (is_tiny || norm.is_infinite()) && goes_to_a_cpu_library(q, Nrm2::<T>::KEY, [*x]) {
        *norm = Real::nearest(scaled_norm(x, (*norm).into()));
    }
}

/// The norm of a host vector, given an estimate that may have overflowed.
#[cold]
fn scaled_norm<T: Scalar>(x: Input<T>, estimate: f64) -> f64 {
    let scale = balancing_factor(estimate.min(f64::MAX), 0, T::TYPE);
    let square = |i| (widen(x.get(i, 0)) * scale).norm_sqr();
    (0..x.rows()).map(square).sum::<f64>().sqrt() / scale
}
