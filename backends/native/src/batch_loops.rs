//! Batches that have no routine of their own, as loops that give each thread whole problems.
//!
//! A library runs a problem of moderate size on one thread or few, so a plain loop leaves cores idle.

use crate::Pool;
use mathmux_api::calls::raw::{Gemm, Gemv, Geqrf, Gesvd, Getrf, Getrs, Heevd};
use mathmux_api::calls::raw::{Potrf, Potrs, Syrk, Trsm, Ungqr};
use mathmux_api::{Batched, Condition, RawCall, Result, Route, Size, Table, Threads, for_types};
use std::sync::{LazyLock, OnceLock};

pub(crate) static TABLE: LazyLock<Table<Pool>> = LazyLock::new(|| {
    let mut table = Table::default();
    for_types!(T in scalar => {
        add::<Gemv<T>>(&mut table, 2);
        add::<Gemm<T>>(&mut table, 3);
        add::<Syrk<T>>(&mut table, 3);
        add::<Trsm<T>>(&mut table, 3);
        add::<Potrf<T>>(&mut table, 3);
        add::<Potrs<T>>(&mut table, 2);
        add::<Getrf<T>>(&mut table, 3);
        add::<Getrs<T>>(&mut table, 2);
        add::<Geqrf<T>>(&mut table, 3);
        add::<Ungqr<T>>(&mut table, 3);
        add::<Heevd<T>>(&mut table, 3);
        add::<Gesvd<T>>(&mut table, 3);
    });
    table
});

/// The multiply-adds that make a thread worth waking.
const GRAIN: usize = 1 << 19;

/// Adds the loop of a routine whose work grows by this power of the order, if this build has the routine.
fn add<C: RawCall>(table: &mut Table<Pool>, power: u32) {
    if crate::TABLE.find(&Pool::alone(), C::KEY, Size::of_one(1)).is_none() {
        return;
    }
    let grain = move |size: Size| GRAIN.div_ceil(size.max_dim.saturating_pow(power).max(1));
    let is_worthwhile = Condition::new(move |pool: &Pool, size| {
        let threads = pool.threads_for(size.count, grain(size));
        // Libraries share out a large problem by themselves, which is better than idle threads.
        threads > 1 && (size.max_dim <= 64 || threads == pool.get())
    });
    table.add_if(Route::Composed, is_worthwhile, move |pool, calls: &Batched<C>| {
        // SAFETY: an entry is only run with a valid call.
        unsafe { run_shared(pool, calls, grain(calls.size())) }
    });
}

/// # Safety
/// The batch is as [`BoundEntry::run`](mathmux_api::BoundEntry::run) demands.
unsafe fn run_shared<C: RawCall>(pool: &Pool, calls: &Batched<C>, grain: usize) -> Result<()> {
    let (size, failure) = (Size::of_one(calls.max_dim()), OnceLock::new());
    pool.split(calls.count(), grain, |mut share| {
        let alone = Pool::alone();
        let single = crate::TABLE.find(&alone, C::KEY, size).expect("the routine takes any size");
        // SAFETY: each problem of a valid batch is valid, and writes nothing that another uses.
        if let Err(error) = share.try_for_each(|k| unsafe { single.run(&calls.problem(k), size) }) {
            _ = failure.set(error);
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}
