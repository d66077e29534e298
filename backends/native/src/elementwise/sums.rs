//! Sums whose order is that of their terms: running ones, and those by index.

use super::chunks::GRAIN;
use super::indexing::each_target;
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{AddAt, Cumsum};
use mathmux_api::{Element, RawOperand, RawView, Result, for_types, memory};

pub(super) fn register(kernels: &mut Kernels) {
    // SAFETY: each call is valid, and so is one on the same part of each of its elements.
    unsafe {
        for_types!(T in numeric => {
            kernels.add(|pool, &Cumsum::<T> { x, y }| parts(x).zip(parts(y)).for_each(|(x, y)| cumsum(pool, x, y)));
            kernels.try_add(|_, &AddAt::<T> { indices, x, y, stray }| {
                parts(x).zip(parts(y)).try_for_each(|(x, y)| add_at(*indices, x, y, stray))
            });
        });
    }
}

/// The operand itself, or its real and its imaginary parts.
fn parts<T: Element>(x: RawOperand<T>) -> impl Iterator<Item = RawOperand<T::Part>> {
    let all = if T::TYPE.is_complex() { x.parts() } else { [RawOperand::new(*x); 2] };
    all.into_iter().take(T::TYPE.parts())
}

trait Summand: Element {
    /// The type that sums are carried in.
    type Sum: Summand + bytemuck::Zeroable;

    fn plus(self, other: Self) -> Self;
    fn widen(self) -> Self::Sum;
    fn narrow(sum: Self::Sum) -> Self;
}

macro_rules! summands {
    ($($($T:ty),* => $Sum:ty, $plus:expr;)*) => {$($(
        #[allow(clippy::unnecessary_cast, reason = "most types are their own sums'")]
        impl Summand for $T {
            type Sum = $Sum;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline(always)]
            fn widen(self) -> Self::Sum {
                self as Self::Sum
            }

            #[inline(always)]
            fn narrow(sum: Self::Sum) -> Self {
                sum as Self
            }
        }
    )*)*};
}

summands! {
    f32, f64 => f64, std::ops::Add::add;
    i8, i16, i32, i64, u8, u16, u32, u64 => Self, Self::wrapping_add;
}

/// # Safety
/// They are the operands of a valid call.
unsafe fn cumsum<T: Summand>(pool: &Pool, x: RawOperand<T>, y: RawOperand<T>) {
    /// The columns that advance together where their elements lie side by side.
    const WIDTH: usize = 512;
    let ([rows, cols, count], width) = (y.shape, if y.is_crossed() { WIDTH } else { 1 });
    let groups = cols.div_ceil(width);
    pool.split(groups * count, GRAIN / (rows * width.min(cols)), |tasks| {
        let mut sums = [T::Sum::default(); WIDTH];
        for (first, k) in tasks.map(|task| (task % groups * width, task / groups)) {
            let [x, y] = [x, y].map(|view| view.map(|view| view.narrowed(2, k, 1)));
            // SAFETY: the element is in this task's columns.
            let advance = |sum: T::Sum, i, j| unsafe {
                let sum = sum.plus((*x.at(i, j)).widen());
                *y.at(i, j) = T::narrow(sum);
                sum
            };
            if width == 1 {
                (0..rows).fold(T::Sum::default(), |sum, i| advance(sum, i, first));
                continue;
            }
            sums.fill(T::Sum::default());
            for i in 0..rows {
                sums.iter_mut().zip(first..cols).for_each(|(sum, j)| *sum = advance(*sum, i, j));
            }
        }
    })
}

/// # Safety
/// They are the operands of a valid call.
unsafe fn add_at<T: Summand>(
    indices: RawView,
    x: RawOperand<T>,
    y: RawOperand<T>,
    stray: RawOperand<u64>,
) -> Result<()> {
    if T::Sum::TYPE == T::TYPE {
        // SAFETY: it is shown an element of each.
        unsafe {
            each_target(indices, *x, *y, stray, |from: *mut T, to: *mut T| *to = (*to).plus(*from))
        };
        return Ok(());
    }
    // Pages of these that no index reaches cost nothing.
    let sums = bytemuck::try_zeroed_vec::<T::Sum>(y.len());
    let mut sums = sums.map_err(|()| memory::exhausted::<T::Sum>(y.len()))?;
    let turn = |view: RawView| if y.is_crossed() { view.transposed() } else { view };
    let wide = turn(RawView::dense(sums.as_mut_ptr().cast(), T::Sum::TYPE, turn(*y).shape, false));
    // SAFETY: the sums have the shape of `y`, and only its rows are followed.
    unsafe {
        each_target(indices, *x, wide, stray, |from: *mut T, to: *mut T::Sum| {
            *to = (*to).plus((*from).widen())
        });
        let settle = |sum: *mut T::Sum, to: *mut T| {
            if *sum != T::Sum::default() {
                *to = T::narrow((*to).widen().plus(sum.replace(T::Sum::default())));
            }
        };
        for (j, k) in (0..y.count()).flat_map(|k| (0..y.cols()).map(move |j| (j, k))) {
            let at = |i| settle(wide.address([i, j, k]).cast(), y.address([i, j, k]).cast());
            // Only the rows that were named, unless those are more than all.
            let named = (0..x.rows()).map(|i| *indices.address([i, j, k]).cast::<u64>());
            match x.rows() < y.rows() {
                true => {
                    named.filter(|&row| row < y.rows() as u64).map(|row| row as usize).for_each(at)
                }
                false => (0..y.rows()).for_each(at),
            }
        }
    }
    Ok(())
}
