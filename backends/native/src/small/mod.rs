//! Kernels for small matrices, on which a library's own overhead outweighs the arithmetic.

mod batches;
mod factor;
mod factoring;
mod iteration;
mod lanes;
#[cfg(target_arch = "x86_64")]
mod masked;
mod pack;
mod product;
mod reflectors;
mod solve;
mod solving;
mod spectra;
mod vectors;

use crate::Pool;
use batches::InLanes;
use mathmux_api::calls::raw::{
    Gemm, Geqrf, Gesvd, Getrf, Getri, Getrs, Heevd, Potrf, Potrs, Syrk, Trsm, Ungqr,
};
use mathmux_api::{Batched, ElementType, RawCall, Result, Route, Table, for_types};
use pack::{MOST_LANES, Pack};
use pulp::Simd;
use std::cell::Cell;
use std::sync::OnceLock;
use vectors::with_widest;
pub(crate) use vectors::{Vectors, Wide, compiled_for};

/// The most rows or columns of a matrix of packs.
pub(crate) const LARGEST_ORDER: usize = 32;

/// A routine on small matrices. Its methods trust the call to be valid, and small enough.
trait Small: RawCall {
    /// The order up to which it also outruns the libraries on one problem.
    fn largest_alone(_: Vectors) -> usize {
        LARGEST_ORDER
    }

    /// The largest order of a batch.
    const LARGEST_IN_BATCH: usize = LARGEST_ORDER;

    /// Runs one problem, or the first of a batch.
    unsafe fn one(&self, vectors: Vectors);

    /// Runs the first `count` problems of a batch.
    unsafe fn many(&self, vectors: Vectors, count: usize);
}

/// Runs `$body` with the constant `$ORDER` as `$n` if that is listed, and otherwise as zero. Complex
/// types would gain little by a constant, and take long to compile.
macro_rules! unrolled {
    ($T:ty, $n:ident as $ORDER:ident in [$($order:literal)*] => $body:expr) => {
        match $n {
            $($order if const { !<$T as mathmux_api::Element>::TYPE.is_complex() } => {
                const $ORDER: usize = $order;
                let $n = $ORDER;
                $body
            })*
            _ => {
                const $ORDER: usize = 0;
                $body
            }
        }
    };
}
use unrolled;

/// Runs `$body` for `$step` in `0..$len`. With an `$ORDER`, the loop is written out: the compiler
/// does not unroll a loop whose inner ones depend on it.
macro_rules! steps {
    ($ORDER:ident, $step:ident in $len:expr => $body:expr) => {
        steps!(@ $ORDER, $step, $len, $body, 0 1 2 3 4 5 6 7)
    };
    (@ $ORDER:ident, $step:ident, $len:expr, $body:expr, $($index:literal)*) => {{
        const { assert!($ORDER <= 8) };
        $(if const { $ORDER > $index } {
            let $step = $index;
            $body
        })*
        if const { $ORDER == 0 } {
            for $step in 0..$len {
                $body
            }
        }
    }};
}
use steps;

pub(crate) fn table(vectors: Vectors) -> Table<Pool> {
    let mut table = Table::default();
    for_types!(T in scalar => {
        add::<Gemm<T>>(&mut table, vectors);
        add::<Trsm<T>>(&mut table, vectors);
        add::<Potrf<T>>(&mut table, vectors);
        add::<Potrs<T>>(&mut table, vectors);
        add::<Getrf<T>>(&mut table, vectors);
        add::<Getrs<T>>(&mut table, vectors);
        add_batch::<Getri<T>>(&mut table, vectors);
        add_batch::<Syrk<T>>(&mut table, vectors);
        add_batch::<Geqrf<T>>(&mut table, vectors);
        add_batch::<Ungqr<T>>(&mut table, vectors);
        add_batch::<Heevd<T>>(&mut table, vectors);
        add_batch::<Gesvd<T>>(&mut table, vectors);
    });
    table
}

fn add<C: Small>(table: &mut Table<Pool>, vectors: Vectors) {
    /// The elements that make a thread worth waking.
    const GRAIN: usize = 1 << 16;
    let one = table.add(Route::Kernel, move |_, call: &C| {
        // SAFETY: the table's caller guarantees a valid call within the entry's order.
        unsafe { call.one(vectors) };
        Ok(())
    });
    // The libraries' vectors outrun scalar complex arithmetic sooner.
    let most = if C::KEY.types.input.is_complex() { 16 } else { usize::MAX };
    one.largest_order = C::largest_alone(vectors).min(most);
    let many = table.add(Route::Kernel, move |pool, calls: &Batched<C>| {
        // SAFETY: as above, and each thread has its own problems.
        share_out(pool, calls, GRAIN, &|first, count| unsafe { first.many(vectors, count) });
        Ok(())
    });
    many.largest_order = C::LARGEST_IN_BATCH;
}

fn add_batch<C: InLanes>(table: &mut Table<Pool>, vectors: Vectors) {
    let entry = table.add(Route::Kernel, move |pool, calls: &Batched<C>| {
        let failure = OnceLock::new();
        share_out(pool, calls, C::GRAIN, &|first, count| {
            // SAFETY: the table's caller guarantees a valid call within the entry's order, and each
            // thread has its own problems.
            if let Err(error) = unsafe { first.run_best(vectors, count) } {
                failure.get_or_init(|| error);
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    });
    entry.largest_order = C::LARGEST_ORDER;
}

/// Gives each thread's first problem and their number to `run`. A thread gets about `grain` elements
/// or more, and whole vectors, so that the number of threads does not change the results.
fn share_out<C: RawCall>(
    pool: &Pool,
    calls: &Batched<C>,
    grain: usize,
    run: &(dyn Fn(C, usize) + Sync),
) {
    let largest = Cell::new(1);
    calls.all(|view, _| {
        largest.set(largest.get().max(view.rows() * view.cols()));
        true
    });
    let (count, grain) = (calls.count(), grain / MOST_LANES / largest.get());
    pool.split(count.div_ceil(MOST_LANES), grain, |share| {
        let first = share.start * MOST_LANES;
        run(calls.problem(first), count.min(share.end * MOST_LANES) - first)
    });
}

/// The SVD of one matrix of any order, as a batch of one.
///
/// # Safety
/// The call is valid, but that its matrices may have gaps.
pub(crate) unsafe fn gesvd<T: Wide>(vectors: Vectors, call: &Gesvd<T>) -> Result<()> {
    // SAFETY: the kernel follows the operands' strides, and sizes its workspace by their shapes.
    unsafe { call.run_best(vectors, 1) }
}

/// A routine that can give each problem of a batch a lane.
trait Interleaved<T: Wide>: Small {
    /// Runs as many problems as fill `packs` vectors.
    unsafe fn packs<S: Simd>(&self, simd: S, packs: usize);

    /// Runs what fills whole vectors in that way, and the rest one by one.
    unsafe fn interleaved(&self, vectors: Vectors, count: usize) {
        fn lanes<S: Simd, T: Wide>(_: S) -> usize {
            Pack::<S, T>::LANES
        }
        // SAFETY: each range holds problems of the valid batch.
        unsafe {
            let done = with_widest!(vectors, simd => {
                let lanes = lanes::<_, T>(simd);
                self.packs(simd, count / lanes);
                count / lanes * lanes
            });
            (done..count).for_each(|k| Batched(*self).problem(k).one(vectors));
        }
    }
}

impl<T: Wide> Small for Gemm<T> {
    const LARGEST_IN_BATCH: usize = if T::TYPE.is_complex() { 16 } else { product::LARGEST_ORDER };

    fn largest_alone(vectors: Vectors) -> usize {
        match vectors {
            _ if T::TYPE == ElementType::C64 => 12,
            // The libraries have good small kernels of their own for AVX-512.
            #[cfg(target_arch = "x86_64")]
            Vectors::V4(_) => 16,
            _ => product::LARGEST_ORDER,
        }
    }

    #[inline(always)]
    unsafe fn one(&self, vectors: Vectors) {
        // SAFETY: the call is valid, and has a first problem.
        unsafe { product::gemm(vectors, self, 1) }
    }

    unsafe fn many(&self, vectors: Vectors, count: usize) {
        // SAFETY: the call is valid, and has so many problems.
        unsafe { product::gemm(vectors, self, count) }
    }
}
