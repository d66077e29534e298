//! What every view type holds.

use crate::{Element, Result};
use mathmux_api::{Access, Operand, View, ensure};
use std::fmt::{self, Display};
use std::ops::{Bound, RangeBounds};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The queue that memory belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Owner(u64);

impl Owner {
    /// The user's own host memory, which any queue takes.
    pub const NONE: Owner = Owner(0);

    /// Memory that no queue takes, because its bytes cannot be counted in an `isize`.
    pub const OVERSIZED: Owner = Owner(u64::MAX);

    pub fn unique() -> Owner {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Owner(NEXT.fetch_add(1, Relaxed))
    }
}

/// Elements and their owner. They are in bounds, their bytes can be counted in an `isize` if a queue
/// accepts them, and those of a writable one are distinct.
#[derive(Clone, Copy)]
pub(crate) struct Raw<T> {
    pub operand: Operand<T>,
    pub owner: Owner,
}

const AXES: [&str; 3] = ["rows", "columns", "matrices"];

impl<T: Element> Raw<T> {
    /// Host elements that follow one another.
    #[inline]
    pub fn of_slice(first: *const T, len: usize) -> Self {
        let view = View::dense(first.cast_mut().cast(), T::TYPE, [len, 1, 1], false);
        Raw { operand: Operand::new(view), owner: Owner::NONE }
    }

    #[inline]
    pub fn map(self, change: impl FnOnce(View) -> View) -> Self {
        Raw { operand: self.operand.map(change), ..self }
    }

    #[inline]
    pub fn read_only(self) -> Self {
        Raw { operand: self.operand.with_access(Access::Read), ..self }
    }

    #[inline]
    pub fn writable(self) -> Self {
        self.map(|view| View { access: Access::ReadWrite, conj: false, ..view })
    }

    /// A range of one axis.
    #[inline]
    pub fn range(self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
        let extent = self.operand.shape[axis];
        // Wide enough for a bound one past `usize::MAX`.
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&start) => start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => extent as u128,
        };
        ensure!(
            start <= end && end <= extent as u128,
            Shape,
            "{} {start}..{end} are not within the view's {extent}",
            AXES[axis]
        );
        Ok(self.map(|view| view.narrowed(axis, start as usize, (end - start) as usize)))
    }

    /// One position of an axis.
    #[inline]
    pub fn index(self, axis: usize, index: usize) -> Result<Self> {
        self.range(axis, index..=index)
    }

    /// What lies before a position of an axis, and the rest.
    #[inline]
    pub fn split<V>(self, axis: usize, at: usize, wrap: fn(Self) -> V) -> Result<(V, V)> {
        Ok((wrap(self.range(axis, ..at)?), wrap(self.range(axis, at..)?)))
    }

    /// Prints all but the elements, which may be on a busy device.
    pub fn describe(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let view = &self.operand;
        let memory = if view.on_device { "device" } else { "host" };
        let conj = if view.conj { ", conjugated" } else { "" };
        write!(f, "{name}<{}>({}, in {memory} memory{conj})", T::TYPE, Shape(view.shape))
    }
}

/// A shape as messages spell it: `3×4`, or `10 of 3×4` for a batch.
pub(crate) struct Shape(pub [usize; 3]);

impl PartialEq for Shape {
    /// Arrays would be compared in memory, by loads too wide to take what was just stored.
    #[inline(always)]
    fn eq(&self, Shape([rows, cols, count]): &Shape) -> bool {
        self.0[0] == *rows && self.0[1] == *cols && self.0[2] == *count
    }
}

impl Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [rows, cols, 1] => write!(f, "{rows}×{cols}"),
            [rows, cols, count] => write!(f, "{count} of {rows}×{cols}"),
        }
    }
}
