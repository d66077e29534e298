//! The elements of each column that come first in an order, and their places.

use super::keys::{Key, Keyed};
use super::sorting::{GRAIN, column, each_column, sort_shared};
use crate::arch::vectorized;
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::TopK;
use mathmux_api::elementwise::Order;
use mathmux_api::{RawOperand, RawView, Result, for_types};
use num_traits::Bounded;

type Item<T> = <<T as Keyed>::Key as Key>::Item;

/// The elements of a column that are tested together.
const BLOCK: usize = 32;

pub(super) fn register(kernels: &mut Kernels) {
    for_types!(T in ordered => kernels.try_add(top_k::<T>));
}

unsafe fn top_k<T: Keyed>(pool: &Pool, call: &TopK<T>) -> Result<()> {
    let &TopK { order, x, values, indices } = call;
    let k = values.rows();
    if k == 1 && (x.rows() <= 8 * BLOCK || x.is_crossed() && x.cols() >= 8) {
        // SAFETY: the call is valid, and wants one element of each column.
        unsafe { find_first(pool, call) };
        return Ok(());
    }
    each_column(pool, x, x.rows().min(2 * (k + BLOCK)), |number, items, pool| {
        let (x, values, indices) =
            (column(x, number), column(values, number), column(indices, number));
        // SAFETY: the call is valid, these are its columns, and each place is one of the rows of `x`.
        unsafe {
            gather_first(x, order, k, items);
            sort_shared(pool, items);
            for (i, &item) in items.iter().enumerate() {
                let (key, place) = T::Key::unpack(item);
                let key = key ^ T::reversal(order);
                // The key saves a read from a far place.
                let is_known = order != Order::AscendingFromNan && !T::SHARED_KEYS.contains(&key);
                *values.at(i, 0) = if is_known { T::with_key(key) } else { *x.at(place, 0) };
                *indices.at(i, 0) = place as i64;
            }
        }
    })
}

/// [`top_k`] of one, for columns that are short or lie side by side.
///
/// # Safety
/// The call is valid, and its results have one row.
unsafe fn find_first<T: Keyed>(pool: &Pool, &TopK { order, x, values, indices }: &TopK<T>) {
    /// The columns of one task.
    const WIDTH: usize = 256;
    let [rows, cols, count] = x.shape;
    let groups = cols.div_ceil(WIDTH);
    pool.split(groups * count, 4 * GRAIN / (rows * WIDTH.min(cols)), |tasks| {
        for (first, k) in tasks.map(|task| (task % groups * WIDTH, task / groups)) {
            let width = WIDTH.min(cols - first);
            let part = |view: RawView| view.narrowed(2, k, 1).narrowed(1, first, width);
            let (x, values, indices) = (x.map(part), values.map(part), indices.map(part));
            let (mut least, mut places) = ([T::Key::max_value(); WIDTH], [0_u32; WIDTH]);
            // SAFETY: these are the rows and columns of this task.
            vectorized!(unsafe {
                if x.is_crossed() {
                    for i in 0..rows {
                        for (j, (least, place)) in
                            least.iter_mut().zip(&mut places[..width]).enumerate()
                        {
                            keep_least(least, place, (*x.at(i, j)).key(order), i);
                        }
                    }
                } else {
                    for (j, place) in places[..width].iter_mut().enumerate() {
                        let (mut least, mut found) = (T::Key::max_value(), 0);
                        for i in 0..rows {
                            keep_least(&mut least, &mut found, (*x.at(i, j)).key(order), i);
                        }
                        *place = found;
                    }
                }
            });
            for (j, &place) in places[..width].iter().enumerate() {
                // SAFETY: the place is a row of `x`, and these results are this task's own.
                unsafe {
                    (*values.at(0, j), *indices.at(0, j)) = (*x.at(place as usize, j), place.into())
                };
            }
        }
    })
}

#[inline(always)]
fn keep_least<K: Key>(least: &mut K, place: &mut u32, key: K, row: usize) {
    *place = std::hint::select_unpredictable(key < *least, row as u32, *place);
    *least = key.min(*least);
}

/// Adds the `k` elements of a column that come first to `items`, in any order. It holds up to `2·(k + BLOCK)` on the way.
///
/// # Safety
/// The column is readable.
unsafe fn gather_first<T: Keyed>(
    x: RawOperand<T>,
    order: Order,
    k: usize,
    items: &mut Vec<Item<T>>,
) {
    // SAFETY: it is only asked for the column's rows.
    let element = move |i: usize| unsafe { *x.at(i, 0) };
    let item = move |i: usize| element(i).key(order).with_place(i);
    let prune = |items: &mut Vec<Item<T>>| {
        let last = *items.select_nth_unstable(k - 1).1;
        items.truncate(k);
        (last, element(T::Key::unpack(last).1))
    };
    let (len, room) = (x.rows(), 2 * k + BLOCK / 2);
    items.extend((0..len.min(room)).map(item));
    if len == k {
        return;
    }
    let (mut last, mut bound) = prune(items);
    vectorized!(for start in (room..len).step_by(BLOCK) {
        // A bit for each element that may come before the last that is kept.
        let mut marks = u32::MAX >> (BLOCK - BLOCK.min(len - start));
        if x.inc() == 1 && start + BLOCK <= len {
            // SAFETY: the block lies within the column.
            let block = unsafe { &*x.at(start, 0).cast::<[T; BLOCK]>() };
            // NaN fails both tests.
            marks = match order {
                Order::Descending => !bits_of(block, |x| x <= bound),
                _ => !bits_of(block, |x| x >= bound),
            };
        }
        while marks != 0 {
            let next = item(start + marks.trailing_zeros() as usize);
            items.extend(Some(next).filter(|&next| next < last));
            marks &= marks - 1;
        }
        if items.len() >= 2 * k {
            (last, bound) = prune(items);
        }
    });
    if items.len() > k {
        prune(items);
    }
}

#[inline(always)]
fn bits_of<T: Copy>(block: &[T; BLOCK], test: impl Fn(T) -> bool) -> u32 {
    block.iter().enumerate().fold(0, |bits, (i, &x)| bits | u32::from(test(x)) << i)
}
