//! Sorting, selecting and searching.
//!
//! An element is sorted as an unsigned *key* that has its order. With its place behind the key, no two
//! are equal, so the standard library's unstable sort gives the stable result.

use super::indexing::first_row;
use crate::arch::vectorized;
use crate::each::{Tile, share_tiles};
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Searchsorted, Sort, TopK};
use mathmux_api::elementwise::Order;
use mathmux_api::{Ordered, Part, RawOperand, Result, Threads, for_types, memory};
use std::sync::{Mutex, PoisonError};

/// The elements that are worth a thread.
const GRAIN: usize = 1 << 15;

pub(super) fn register(kernels: &mut Kernels) {
    for_types!(T in ordered => {
        kernels.try_add(sort::<T>);
        kernels.try_add(top_k::<T>);
        kernels.add(searchsorted::<T>);
    });
}

/// A key and a place, packed so that they compare in that order.
trait Item: Copy + Ord + Send + From<u64> + Into<u128> {
    fn new(key: u64, place: usize) -> Self;

    fn key(self) -> u64 {
        (self.into() >> 32) as u64
    }

    fn place(self) -> usize {
        self.into() as u32 as usize
    }
}

impl Item for u64 {
    fn new(key: u64, place: usize) -> u64 {
        key << 32 | place as u64
    }
}

impl Item for u128 {
    fn new(key: u64, place: usize) -> u128 {
        u128::from(key) << 32 | place as u128
    }
}

trait Keyed: Ordered {
    type Item: Item;

    /// The largest key.
    const LAST: u64 = u64::MAX >> (64 - 8 * size_of::<Self>());

    /// The key in ascending order, where NaN has the largest.
    fn ascending_key(self) -> u64;

    /// The element with such a key, unless several have it.
    fn with_key(key: u64) -> Option<Self>;

    #[inline(always)]
    fn key(self, order: Order) -> u64 {
        match order {
            Order::Descending => Self::LAST - self.ascending_key(),
            Order::AscendingFromNan if self.partial_cmp(&self).is_none() => 0,
            _ => self.ascending_key(),
        }
    }
}

macro_rules! integer_keys {
    ($($($T:ty),* => $Item:ty;)*) => {$($(
        #[allow(clippy::unnecessary_cast, reason = "one of the types is `u64`")]
        impl Keyed for $T {
            type Item = $Item;

            #[inline(always)]
            fn ascending_key(self) -> u64 {
                self.wrapping_sub(Self::MIN) as u64 & Self::LAST
            }

            #[inline(always)]
            fn with_key(key: u64) -> Option<Self> {
                Some((key as Self).wrapping_add(Self::MIN))
            }
        }
    )*)*};
}

integer_keys! {
    i8, i16, i32, u8, u16, u32 => u64;
    i64, u64 => u128;
}

macro_rules! float_keys {
    ($($T:ty => $Item:ty;)*) => {$(
        #[allow(clippy::useless_conversion, reason = "one of the types has 64 bits")]
        impl Keyed for $T {
            type Item = $Item;

            #[inline(always)]
            fn ascending_key(self) -> u64 {
                // Adding zero makes a negative zero positive.
                let (bits, sign) = (u64::from((self + 0.0).to_bits()), Self::LAST / 2 + 1);
                let key = bits ^ if bits < sign { sign } else { Self::LAST };
                if self.is_nan() { Self::LAST } else { key }
            }

            #[inline(always)]
            fn with_key(key: u64) -> Option<Self> {
                let sign = Self::LAST / 2 + 1;
                let bits = key ^ if key < sign { Self::LAST } else { sign };
                (key != sign && key != Self::LAST).then_some(Self::from_bits(bits as _))
            }
        }
    )*};
}

float_keys! {
    f32 => u64;
    f64 => u128;
}

/// The column with this number, counting through all matrices.
fn column<T: mathmux_api::Element>(x: RawOperand<T>, number: usize) -> RawOperand<T> {
    x.map(|view| view.narrowed(2, number / x.cols(), 1)).col(number % x.cols())
}

/// Runs `work` on each column of `x`, with a list for its own use and the threads that are left to it.
fn each_column<T, I>(
    pool: &Pool,
    x: RawOperand<T>,
    work: impl Fn(usize, &mut Vec<I>, &Pool) -> Result<()> + Sync,
) -> Result<()> {
    let (columns, alone) = (x.cols() * x.count(), Pool::alone());
    let is_shared = x.rows() > 8 * GRAIN && 4 * columns <= pool.get().max(4);
    let (outer, inner) = if is_shared { (&alone, pool) } else { (pool, &alone) };
    outer.try_split(columns, GRAIN / x.rows(), &|mut numbers| {
        let mut list = Vec::new();
        numbers.try_for_each(|number| work(number, &mut list, inner))
    })
}

/// Sorts on several threads, by cutting at medians until each has a piece.
fn sort_shared<I: Ord + Send>(pool: &Pool, items: &mut [I]) {
    let threads = pool.threads_for(items.len(), GRAIN);
    if threads == 1 {
        return items.sort_unstable();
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
    each(&mut pieces, <[I]>::sort_unstable);
}

unsafe fn sort<T: Keyed>(pool: &Pool, &Sort { x, values }: &Sort<T>) -> Result<()> {
    each_column(pool, x, |number, keys: &mut Vec<u64>, pool| {
        let (x, values) = (column(x, number), column(values, number));
        // SAFETY: the call is valid, and these are the elements of one of its columns.
        let elements = || (0..x.rows()).map(|i| unsafe { *x.at(i, 0) });
        keys.clear();
        memory::reserve(keys, x.rows())?;
        keys.extend(elements().map(T::ascending_key));
        sort_shared(pool, keys);
        // Zeros and NaNs differ in bits that their keys lack, so they are read again, in their order.
        let mut rest = elements();
        for (i, &key) in keys.iter().enumerate() {
            let value = T::with_key(key).or_else(|| {
                if i > 0 && keys[i - 1] != key {
                    rest = elements();
                }
                rest.find(|value| value.ascending_key() == key)
            });
            // SAFETY: the column of `values` is as long, and this task's own.
            unsafe { *values.at(i, 0) = value.unwrap_or_default() };
        }
        Ok(())
    })
}

unsafe fn top_k<T: Keyed>(
    pool: &Pool,
    &TopK { order, x, values, indices }: &TopK<T>,
) -> Result<()> {
    each_column(pool, x, |number, items: &mut Vec<T::Item>, pool| {
        let (x, values, indices) =
            (column(x, number), column(values, number), column(indices, number));
        // SAFETY: the call is valid, these are its columns, and each place is one of the rows of `x`.
        unsafe {
            gather_first(x, order, values.rows(), items)?;
            sort_shared(pool, items);
            for (i, item) in items.iter().enumerate() {
                let key =
                    if order == Order::Descending { T::LAST - item.key() } else { item.key() };
                // That saves a read from a far place.
                let decoded = T::with_key(key).filter(|_| order != Order::AscendingFromNan);
                *values.at(i, 0) = decoded.unwrap_or_else(|| *x.at(item.place(), 0));
                *indices.at(i, 0) = item.place() as i64;
            }
        }
        Ok(())
    })
}

/// Makes `items` the `k` elements of a column that come first, in any order.
///
/// # Safety
/// The column is readable.
unsafe fn gather_first<T: Keyed>(
    x: RawOperand<T>,
    order: Order,
    k: usize,
    items: &mut Vec<T::Item>,
) -> Result<()> {
    /// The elements that are tested together.
    const BLOCK: usize = 32;
    // SAFETY: it is only asked for the column's rows.
    let element = |i: usize| unsafe { *x.at(i, 0) };
    let item = |i: usize| T::Item::new(element(i).key(order), i);
    let (len, room) = (x.rows(), 2 * k + BLOCK / 2);
    items.clear();
    memory::reserve(items, len.min(room + BLOCK))?;
    if k == 1 && len <= 4 * BLOCK {
        items.extend((0..len).map(item).min());
        return Ok(());
    }
    let prune = |items: &mut Vec<T::Item>| {
        let last = *items.select_nth_unstable(k - 1).1;
        items.truncate(k);
        (last, element(last.place()))
    };
    items.extend((0..len.min(room)).map(item));
    let (mut last, mut bound) = prune(items);
    vectorized!(for start in (room..len).step_by(BLOCK) {
        if x.inc() == 1 && start + BLOCK <= len {
            // SAFETY: the block lies within the column.
            let block = unsafe { &*x.at(start, 0).cast::<[T; BLOCK]>() };
            // Most blocks have nothing that comes before the last that is kept. NaN fails both tests.
            let is_behind = match order {
                Order::Descending => block.iter().fold(true, |all, x| all & (*x <= bound)),
                _ => block.iter().fold(true, |all, x| all & (*x >= bound)),
            };
            if is_behind {
                continue;
            }
        }
        items.extend((start..len.min(start + BLOCK)).map(item).filter(|&item| item < last));
        if items.len() >= 2 * k {
            (last, bound) = prune(items);
        }
    });
    if items.len() > k {
        prune(items);
    }
    Ok(())
}

unsafe fn searchsorted<T: Keyed>(
    pool: &Pool,
    &Searchsorted { counts_equal, sorted, x, indices }: &Searchsorted<T>,
) {
    /// The searches that advance together, so that their reads overlap.
    const TOGETHER: usize = 8;
    let (len, step) = (sorted.rows() as isize, sorted.inc());
    let visit = |&Tile { starts, down, across, rows, cols }: &Tile<3>| {
        for (j, first) in
            (0..cols).flat_map(|j| (0..rows).step_by(TOGETHER).map(move |first| (j, first)))
        {
            let offset = |view: usize, n: usize| {
                (first + n).min(rows - 1) as isize * down[view] + j as isize * across[view]
            };
            // SAFETY: these are elements of the tile, and each search stays within its column of `sorted`.
            unsafe {
                let searches: [_; TOGETHER] = std::array::from_fn(|n| {
                    (
                        (*starts[1].cast::<T>().offset(offset(1, n))).ascending_key(),
                        starts[2].cast::<T>().offset(offset(2, n)),
                    )
                });
                let is_counted = |n: usize, at: isize| {
                    let (key, other) =
                        (searches[n].0, (*searches[n].1.offset(at * step)).ascending_key());
                    isize::from((other < key) | counts_equal & (other == key))
                };
                let (mut found, mut left) = ([0; TOGETHER], len);
                while left > 1 {
                    let half = left / 2;
                    (0..TOGETHER).for_each(|n| found[n] += half * is_counted(n, found[n] + half));
                    left -= half;
                }
                for (n, &at) in found.iter().enumerate() {
                    *starts[0].cast::<i64>().offset(offset(0, n)) = (at + is_counted(n, at)) as i64;
                }
            }
        }
    };
    share_tiles(pool, Part::All, [*indices, *x, first_row(*sorted, x.shape)], &visit)
}
