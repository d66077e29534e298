//! The BLAS routines that are made of others, for backends that lack them.

mod extensions;
mod rotmg;
mod widened;

use crate::dispatch::Compositions;
use crate::memory::Buffer;
use crate::{Queue, Result, Scalar};
use mathmux_api::calls::*;
use mathmux_api::{Batched, Call, Op, Part, Term, for_types};

pub(super) use widened::multiply_widened;

pub(crate) fn register(all: &mut Compositions) {
    for_types!(T in scalar => extensions::register::<T>(all));
    for_types!(T in scalar => register_many::<T>(all));
    for_types!(T in real => all.add::<Rotmg<T>>(&[], rotmg::rotmg));
    widened::register(all);
}

/// Batches and groups, from their single routines.
fn register_many<T: Scalar>(all: &mut Compositions) {
    all.add_batch_loop::<Gemv<T>>();
    all.add_batch_loop::<Gemm<T>>();
    all.add_batch_loop::<Trsm<T>>();
    let on_gpu = [Batched::<Gemm<T>>::KEY, Combine::<T>::KEY];
    all.add_per_device::<Batched<Syrk<T>>>(&[Syrk::<T>::KEY], &on_gpu, syrk_batch);

    all.add_group_loop::<Axpy<T>>();
    all.add_group_loop::<CopyVector<T>>();
    all.add_group_loop::<Gemv<T>>();
    all.add_group_loop::<Dgmm<T>>();
    all.add_group_loop::<Gemm<T>>();
    all.add_group_loop::<Syrk<T>>();
    all.add_group_loop::<Trsm<T>>();
    all.add_group_loop::<Omatcopy<T>>();
    all.add_group_loop::<Imatcopy<T>>();
}

/// On a GPU, twice the arithmetic in two launches beats a launch for each matrix.
fn syrk_batch<T: Scalar>(q: &Queue, calls: Batched<Syrk<T>>) -> Result<()> {
    if q.accelerator().is_none() {
        return q.run_each(calls);
    }
    let Syrk { uplo, op, alpha, beta, a, c } = calls.0;
    let mut whole = Buffer::new(q, c.shape)?;
    let op_b = if op == Op::None { Op::Transpose } else { Op::None };
    q.run(Batched(Gemm { op_a: op, op_b, alpha, beta: T::zero(), a, b: a, c: whole.output() }))?;
    let sum = Combine::sum(T::one(), whole.input().into(), beta, Term::Output, c);
    q.run(Combine { part: Part::Triangle(uplo), ..sum })
}
