//! Elements as signed integer *keys* that have their order.
//!
//! With its place behind the key, no two elements are equal, so an unstable sort gives the stable result.

use mathmux_api::Ordered;
use mathmux_api::elementwise::Order;
use num_traits::{Bounded, PrimInt};

/// An integer that can be sorted.
pub(super) trait Sortable: PrimInt + Send {
    fn sort(items: &mut [Self]) {
        items.sort_unstable()
    }
}

impl Sortable for i128 {}

/// `i32` or `i64`.
pub(super) trait Key: Sortable {
    /// A key and a place, packed so that they compare in that order.
    type Item: Sortable;

    fn with_place(self, place: usize) -> Self::Item;

    fn unpack(item: Self::Item) -> (Self, usize);
}

macro_rules! keys {
    ($($Key:ty => $Item:ty),*) => {$(
        impl Sortable for $Key {
            #[cfg(target_arch = "x86_64")]
            fn sort(keys: &mut [$Key]) {
                super::quicksort::sort(keys)
            }
        }

        impl Key for $Key {
            type Item = $Item;

            #[inline(always)]
            fn with_place(self, place: usize) -> $Item {
                <$Item>::from(self) << 32 | place as $Item
            }

            #[inline(always)]
            fn unpack(item: $Item) -> ($Key, usize) {
                ((item >> 32) as $Key, item as u32 as usize)
            }
        }
    )*};
}

keys!(i32 => i64, i64 => i128);

pub(super) trait Keyed: Ordered {
    type Key: Key;

    /// The keys that elements with different bits have in common.
    const SHARED_KEYS: &[Self::Key] = &[];

    /// The key in ascending order, where NaN has the largest.
    fn ascending_key(self) -> Self::Key;

    /// An element with such a key.
    fn with_key(key: Self::Key) -> Self;

    /// It has no branches, so that one loop serves every order.
    #[inline(always)]
    fn key(self, order: Order) -> Self::Key {
        let is_first = (order != Order::Ascending) & self.partial_cmp(&self).is_none();
        let key = self.ascending_key() ^ Self::reversal(order);
        if is_first { Self::Key::min_value() } else { key }
    }

    /// The bits that turn an ascending key into that of an order, and back.
    #[inline(always)]
    fn reversal(order: Order) -> Self::Key {
        let none = num_traits::zero::<Self::Key>();
        if order == Order::Descending { !none } else { none }
    }
}

macro_rules! integer_keys {
    ($($($T:ty),* => $Key:ty;)*) => {$($(
        #[allow(clippy::unnecessary_cast, reason = "two of the types are their own keys")]
        impl Keyed for $T {
            type Key = $Key;

            #[inline(always)]
            fn ascending_key(self) -> $Key {
                (self as $Key).wrapping_sub(Self::MIN as $Key) ^ <$Key>::MIN
            }

            #[inline(always)]
            fn with_key(key: $Key) -> Self {
                (key ^ <$Key>::MIN).wrapping_add(Self::MIN as $Key) as Self
            }
        }
    )*)*};
}

integer_keys! {
    i8, i16, i32, u8, u16, u32 => i32;
    i64, u64 => i64;
}

macro_rules! float_keys {
    ($($T:ty => $Key:ty),*) => {$(
        impl Keyed for $T {
            type Key = $Key;

            /// Those of zero and of NaN.
            const SHARED_KEYS: &[$Key] = &[0, <$Key>::MAX];

            #[inline(always)]
            fn ascending_key(self) -> $Key {
                // Adding zero makes a negative zero positive.
                let bits = (self + 0.0).to_bits().cast_signed();
                let key = if bits < 0 { bits ^ <$Key>::MAX } else { bits };
                if self.is_nan() { <$Key>::MAX } else { key }
            }

            #[inline(always)]
            fn with_key(key: $Key) -> Self {
                Self::from_bits(if key < 0 { key ^ <$Key>::MAX } else { key }.cast_unsigned())
            }
        }
    )*};
}

float_keys!(f32 => i32, f64 => i64);
