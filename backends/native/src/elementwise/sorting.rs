//! Sorting columns.

use super::keys::{Keyed, Sortable};
use crate::arch::vectorized;
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::Sort;
use mathmux_api::{Element, RawOperand, Result, Threads, for_types, memory};
use std::sync::{Mutex, PoisonError};

/// The elements that are worth a thread.
pub(super) const GRAIN: usize = 1 << 15;

pub(super) fn register(kernels: &mut Kernels) {
    for_types!(T in ordered => kernels.try_add(sort::<T>));
}

/// The column with this number, counting through all matrices.
pub(super) fn column<T: Element>(x: RawOperand<T>, number: usize) -> RawOperand<T> {
    x.map(|view| view.narrowed(2, number / x.cols(), 1)).col(number % x.cols())
}

/// Runs `work` on each column of `x`, with an empty list of this `capacity` and the threads that are left to it.
pub(super) fn each_column<T, I>(
    pool: &Pool,
    x: RawOperand<T>,
    capacity: usize,
    work: impl Fn(usize, &mut Vec<I>, &Pool) + Sync,
) -> Result<()> {
    let (columns, alone) = (x.cols() * x.count(), Pool::alone());
    let is_shared = x.rows() > 8 * GRAIN && 4 * columns <= pool.get().max(4);
    let (outer, inner) = if is_shared { (&alone, pool) } else { (pool, &alone) };
    outer.try_split(columns, GRAIN / x.rows(), &|numbers| {
        let mut list = memory::with_capacity(capacity)?;
        for number in numbers {
            list.clear();
            work(number, &mut list, inner);
        }
        Ok(())
    })
}

/// Sorts on several threads, by cutting at medians until each has a piece.
pub(super) fn sort_shared<I: Sortable>(pool: &Pool, items: &mut [I]) {
    let threads = pool.threads_for(items.len(), GRAIN);
    if threads == 1 {
        return I::sort(items);
    }
    let each = |pieces: &mut [Mutex<&mut [I]>], work: fn(&mut [I])| {
        let pieces = &*pieces;
        pool.split(pieces.len(), 1, |some| {
            pieces[some]
                .iter()
                .for_each(|piece| work(&mut piece.lock().unwrap_or_else(PoisonError::into_inner)))
        })
    };
    let mut pieces = vec![Mutex::new(items)];
    while pieces.len() < threads {
        each(&mut pieces, |piece| _ = piece.select_nth_unstable(piece.len() / 2));
        let whole = pieces
            .into_iter()
            .map(|piece| piece.into_inner().unwrap_or_else(PoisonError::into_inner));
        pieces = whole
            .flat_map(|piece| <[_; 2]>::from(piece.split_at_mut(piece.len() / 2)))
            .map(Mutex::new)
            .collect();
    }
    each(&mut pieces, I::sort);
}

unsafe fn sort<T: Keyed>(pool: &Pool, &Sort { x, values }: &Sort<T>) -> Result<()> {
    each_column(pool, x, x.rows(), |number, keys: &mut Vec<T::Key>, pool| {
        let (x, values) = (column(x, number), column(values, number));
        // SAFETY: the call is valid, and these are the elements of one of its columns.
        let elements = || (0..x.rows()).map(move |i| unsafe { *x.at(i, 0) });
        // SAFETY: the column of `values` is as long, and this task's own.
        let write = move |i: usize, value: T| unsafe { *values.at(i, 0) = value };
        vectorized!(keys.extend(elements().map(T::ascending_key)));
        sort_shared(pool, keys);
        vectorized!(keys.iter().enumerate().for_each(|(i, &key)| write(i, T::with_key(key))));
        // Zeros and NaNs differ in bits that their keys lack, so they are read again, in their order.
        for &shared in T::SHARED_KEYS {
            let first = keys.partition_point(|&key| key < shared);
            if keys.get(first) == Some(&shared) {
                let equals = elements().filter(|value| value.ascending_key() == shared);
                (first..).zip(equals).for_each(|(i, value)| write(i, value));
            }
        }
    })
}
