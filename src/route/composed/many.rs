//! Batches and groups, from their single routines.

use super::Compositions;
use super::extensions::sum;
use crate::route::{Temporary, run_by};
use crate::{Queue, Result, Scalar};
use mathmux_api::calls::*;
use mathmux_api::{Batched, Call, Grouped, Key, Op, Operands, Part, Size, for_types};

pub(super) fn register(all: &mut Compositions) {
    macro_rules! one_by_one {
        ($routine:ident: $($Call:ident)*) => { $(all.add(|_| vec![$Call::<T>::KEY], $routine::<$Call<T>>);)* };
    }
    for_types!(T in scalar => {
        one_by_one!(batch: Gemv Gemm Trsm Potrf Getrf Getrs Geqrf Heevd Gesvd);
        one_by_one!(group: Axpy CopyVector Gemv Dgmm Gemm Syrk Trsm Omatcopy Imatcopy);
        let parts = |on_gpu| match on_gpu {
            true => vec![Batched::<Gemm<T>>::KEY, Combine::<T>::KEY],
            false => vec![Syrk::<T>::KEY],
        };
        all.add(parts, syrk_batch::<T>);
    });
}

/// # Safety
/// As for [`Queue::run`].
pub(crate) unsafe fn batch<C: Call>(q: &Queue, calls: &Batched<C>) -> Result<()> {
    let mut first = calls.problem(0);
    // SAFETY: each problem of a valid call is valid.
    unsafe {
        run_in_place(q, C::KEY, first.size(), &mut first, calls.count())
            .unwrap_or_else(|| (0..calls.count()).try_for_each(|k| q.step(calls.problem(k))))
    }
}

/// Runs `count` problems from this one on, unless they need copies. They differ only in their addresses.
///
/// # Safety
/// They are those of a valid batch, with this key and size.
#[inline(never)]
unsafe fn run_in_place(
    q: &Queue,
    key: Key,
    size: Size,
    problem: &mut dyn Operands,
    count: usize,
) -> Option<Result<()>> {
    let bound = q.ready_entry(key, size, problem)?;
    Some((0..count).try_for_each(|_| {
        // SAFETY: the entry takes this problem as it takes the first.
        unsafe { run_by(bound, key, size, problem)? };
        problem.for_each(&mut |view, _| view.origin = view.address([0, 0, 1]));
        Ok(())
    }))
}

unsafe fn group<C: Call>(q: &Queue, calls: &Grouped<C>) -> Result<()> {
    // SAFETY: each problem of a valid call is valid.
    calls.calls().iter().try_for_each(|&call| unsafe { q.step(call) })
}

/// On a GPU, twice the arithmetic in two launches beats a launch for each matrix.
unsafe fn syrk_batch<T: Scalar>(q: &Queue, calls: &Batched<Syrk<T>>) -> Result<()> {
    let Syrk { uplo, op, alpha, beta, a, c } = calls.0;
    // SAFETY: the call is valid, and the room is new.
    unsafe {
        if q.accelerator().is_none() {
            return batch(q, calls);
        }
        let whole = Temporary::new(q, c.shape)?;
        let whole = *whole;
        let op_b = if op == Op::None { Op::Transpose } else { Op::None };
        q.step(Batched(Gemm { op_a: op, op_b, alpha, beta: T::zero(), a, b: a, c: whole }))?;
        q.step(Combine { part: Part::Triangle(uplo), ..sum(T::one(), whole, beta, c, c) })
    }
}
