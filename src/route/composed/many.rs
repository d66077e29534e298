//! Batches and groups, from their single routines.

use super::Compositions;
use super::extensions::sum;
use crate::route::Temporary;
use crate::{Queue, Result, Scalar};
use mathmux_api::calls::*;
use mathmux_api::{Batched, Call, Grouped, Op, Part, for_types};

pub(super) fn register(all: &mut Compositions) {
    macro_rules! one_by_one {
        ($routine:ident: $($Call:ident)*) => { $(all.add(|_| vec![$Call::<T>::KEY], $routine::<$Call<T>>);)* };
    }
    for_types!(T in scalar => {
        one_by_one!(batch: Gemv Gemm Trsm Potrf Getrf Getrs Geqrf Heevd);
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
    // SAFETY: each problem of a valid call is valid.
    (0..calls.count()).try_for_each(|k| unsafe { q.run(calls.problem(k)) })
}

unsafe fn group<C: Call>(q: &Queue, calls: &Grouped<C>) -> Result<()> {
    // SAFETY: each problem of a valid call is valid.
    calls.calls().iter().try_for_each(|&call| unsafe { q.run(call) })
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
        q.run(Batched(Gemm { op_a: op, op_b, alpha, beta: T::zero(), a, b: a, c: whole }))?;
        q.run(Combine { part: Part::Triangle(uplo), ..sum(T::one(), whole, beta, c, c) })
    }
}
