//! Where CPU libraries' sums go wrong: on long vectors in single precision, and at the ends of the
//! range. mathmux's kernels need neither guard, and a GPU's library sums by a tree.

use crate::{Queue, Real, Result, Scalar, c64};
use mathmux_api::calls::Nrm2;
use mathmux_api::factors::{balancing_factor, narrow, widen};
use mathmux_api::{Call, Operand, Routine, View};
use num_traits::{Float, Zero};

/// The elements of a block. Even added one by one, its 2¹⁴ terms are off by less than 1e-3.
const fn block_len<T: Scalar>() -> usize {
    (1 << 14) / T::TYPE.parts()
}

/// Whether a vector is in single precision, and longer than a block.
#[inline(always)]
pub(super) fn is_long<T: Scalar>(x: Operand<T>) -> bool {
    size_of::<T::Real>() == size_of::<f32>() && x.rows() > block_len::<T>()
}

/// Whether a CPU library would run the call.
fn goes_to_a_cpu_library<C: Call>(q: &Queue, call: &C) -> bool {
    let only_host_operands = call.all(|view, _| !view.on_device);
    let q = q.serving(only_host_operands);
    q.accelerator().is_none() && !q.runs_own_kernel(call)
}

/// Runs a sum. A CPU library gets it block by block, and their results join in double precision.
///
/// # Safety
/// The vectors are accepted, of one length and not empty, and `result` is one writable element.
#[inline(never)]
pub(super) unsafe fn long_sum<T: Scalar, R: Scalar, C: Call>(
    q: &Queue,
    [x, y]: [Operand<T>; 2],
    result: Operand<R>,
    call: impl Fn(Operand<T>, Operand<T>, Operand<R>) -> C,
) -> Result<()> {
    let is_norm = C::KEY.routine == Routine::Nrm2;
    // SAFETY: each block is a part of the vectors that is not empty, and has a result of its own.
    unsafe {
        if !goes_to_a_cpu_library(q, &call(x, y, result)) {
            return q.step(call(x, y, result));
        }
        let mut total = c64::ZERO;
        for first in (0..x.rows()).step_by(block_len::<T>()) {
            let (len, mut part) = (block_len::<T>().min(x.rows() - first), [R::zero()]);
            let [x, y] = [x, y].map(|vector| vector.block(first, 0, len, 1));
            q.step(call(x, y, Operand::writing(&mut part)))?;
            let part = widen(part[0]);
            total += if is_norm { (part.re * part.re).into() } else { part };
        }
        let total = [narrow::<R>(if is_norm { total.re.sqrt().into() } else { total })];
        let (from, to) = (*Operand::reading(&total), *result);
        q.transfer(View { conj: to.conj, ..from }, View { conj: false, ..to })
    }
}

/// Finds a norm again if a CPU library has put it at an end of the range. MKL's `dznrm2` overflows
/// where `|re| + |im|` does, and the subnormal norms of blocks have lost their digits.
///
/// # Safety
/// `x` is accepted, and `result` is one writable element, to which its norm has been sent.
#[inline(always)]
pub(super) unsafe fn check_norm<T: Scalar>(q: &Queue, x: Operand<T>, result: Operand<T::Real>) {
    if x.on_device || result.on_device {
        return;
    }
    // SAFETY: it is host memory, so the call that wrote it has ended.
    let norm = unsafe { &mut *result.ptr() };
    let is_tiny = !norm.is_zero() && *norm < T::Real::min_positive_value() / T::Real::epsilon();
    if (is_tiny || norm.is_infinite()) && goes_to_a_cpu_library(q, &Nrm2 { x, result }) {
        // SAFETY: `x` is accepted host memory.
        *norm = Real::nearest(unsafe { scaled_norm(x, (*norm).into()) });
    }
}

/// The norm of `x`, given an estimate that may have overflowed.
///
/// # Safety
/// `x` is a readable host vector.
#[cold]
unsafe fn scaled_norm<T: Scalar>(x: Operand<T>, estimate: f64) -> f64 {
    let scale = balancing_factor(estimate.min(f64::MAX), 0, T::TYPE);
    // SAFETY: the index is one of the vector's.
    let square = |i| (widen(unsafe { *x.at(i, 0) }) * scale).norm_sqr();
    (0..x.rows()).map(square).sum::<f64>().sqrt() / scale
}
