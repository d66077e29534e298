//! Operands that carry the proof that a call may use them.

mod pivots;
mod subviews;
mod term;

use crate::{Access, Element, RawOperand, RawView};
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub use pivots::{BlockSwaps, RowSwaps};
pub use term::Term;

/// The queue that memory belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Owner(u64);

impl Owner {
    /// The user's own host memory, which any queue takes.
    pub const NONE: Owner = Owner(0);

    /// Memory that no queue takes, because its bytes cannot be counted in an `isize`.
    pub const OVERSIZED: Owner = Owner(u64::MAX);

    /// The identity of a new queue.
    pub fn unique() -> Owner {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Owner(NEXT.fetch_add(1, Relaxed))
    }
}

/// Elements that are borrowed as `B` is: an [`Input`] or an [`Output`].
///
/// Every method keeps these invariants, and panics rather than break one:
///
/// - Each element can be read while the borrow lasts, and an output's can be written.
/// - An output's elements are distinct, and nothing else reaches them meanwhile.
/// - They lie in host memory, or on the device of their [`Owner`].
/// - Their bytes can be counted in an `isize`, unless the owner is [`Owner::OVERSIZED`].
#[derive(Clone, Copy, Debug)]
pub struct Operand<T, B> {
    raw: RawOperand<T>,
    owner: Owner,
    borrow: PhantomData<B>,
}

/// Elements that a call may read. Like a shared reference, it is `Copy`.
///
/// It cannot outlive its memory:
///
/// ```compile_fail,E0597
/// let x;
/// {
///     let values = vec![1.0];
///     x = mathmux_api::Input::from_slice(&values);
/// }
/// x.get(0, 0);
/// ```
pub type Input<'a, T> = Operand<T, &'a ()>;

/// Elements that a call may read and write. Like a mutable reference, it is lent and not copied.
///
/// Two parts of it can be used at once, if it is split:
///
/// ```
/// use mathmux_api::{Output, calls::Axpy};
///
/// let mut values = [1.0, 2.0];
/// let (x, y) = Output::from_slice(&mut values).split(0, 1);
/// Axpy { alpha: 1.0, x: x.as_input(), y };
/// ```
///
/// It cannot be both an input and an output of one call, or two outputs:
///
/// ```compile_fail,E0505
/// # use mathmux_api::{Output, calls::Axpy};
/// # let mut values = [1.0, 2.0];
/// let y = Output::from_slice(&mut values);
/// Axpy { alpha: 1.0, x: y.as_input(), y };
/// ```
///
/// ```compile_fail,E0382
/// # use mathmux_api::{Output, calls::Swap};
/// # let mut values = [1.0, 2.0];
/// let y = Output::from_slice(&mut values);
/// Swap { x: y, y };
/// ```
///
/// Nor can an input take its place, or its shape be changed from outside:
///
/// ```compile_fail,E0308
/// # use mathmux_api::{Input, calls::Scal};
/// Scal { alpha: 2.0, x: Input::from_slice(&[1.0]) };
/// ```
///
/// ```compile_fail,E0594
/// # let mut values = [1.0];
/// let mut y = mathmux_api::Output::from_slice(&mut values);
/// y.shape = [2, 1, 1];
/// ```
pub type Output<'a, T> = Operand<T, &'a mut ()>;

/// The kind of an operand's borrow: shared or exclusive.
pub trait BorrowKind: sealed::Sealed {
    /// What a call may do through it.
    const ACCESS: Access;

    /// The same kind of borrow, for another lifetime.
    type For<'b>: BorrowKind;
}

impl BorrowKind for &() {
    const ACCESS: Access = Access::Read;
    type For<'b> = &'b ();
}

impl BorrowKind for &mut () {
    const ACCESS: Access = Access::ReadWrite;
    type For<'b> = &'b mut ();
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for &() {}
    impl Sealed for &mut () {}
}

impl<T: Element, B: BorrowKind> Operand<T, B> {
    /// Vouches for a raw operand.
    ///
    /// # Safety
    /// The [invariants](Self) hold for the lifetime that the caller chooses.
    #[inline]
    pub unsafe fn from_raw(raw: RawOperand<T>, owner: Owner) -> Self {
        Operand { raw: raw.with_access(B::ACCESS), owner, borrow: PhantomData }
    }

    /// The operand as backends receive it.
    #[inline]
    pub fn to_raw(&self) -> RawOperand<T> {
        self.raw
    }

    /// The queue that it belongs to.
    #[inline]
    pub fn owner(&self) -> Owner {
        self.owner
    }

    /// Whether this queue may use it.
    #[inline]
    pub fn belongs_to(&self, queue: Owner) -> bool {
        self.owner == Owner::NONE || self.owner == queue
    }

    /// The operand for any queue, if it is in host memory.
    pub fn unowned_if_on_host(self) -> Self {
        let is_free = !self.on_device && self.owner != Owner::OVERSIZED;
        Operand { owner: if is_free { Owner::NONE } else { self.owner }, ..self }
    }

    /// The same elements, to be read for as long as this is not otherwise used.
    #[inline]
    pub fn as_input(&self) -> Input<'_, T> {
        // SAFETY: the result borrows `self`, so nothing writes through that meanwhile.
        unsafe { Input::from_raw(self.raw, self.owner) }
    }

    /// Whether the host can take the elements as a slice.
    #[inline]
    fn is_slice(&self) -> bool {
        !self.on_device && !self.conj && self.is_dense()
    }
}

impl<T: Element, B: BorrowKind> Operand<T, B> {
    /// Element `(i, j)` of the first matrix, which has to be in host memory.
    #[inline]
    pub fn get(&self, i: usize, j: usize) -> T {
        assert!(!self.on_device && i < self.rows() && j < self.cols() && self.count() > 0);
        // SAFETY: it is one of the operand's elements, and the host can reach it.
        let value = unsafe { *self.raw.at(i, j) };
        if self.conj { value.conjugated() } else { value }
    }
}

impl<'a, T: Element> Input<'a, T> {
    /// Host values as a vector.
    #[inline]
    pub fn from_slice(values: &'a [T]) -> Self {
        // SAFETY: the slice is borrowed for `'a`, and the size of a slice fits an `isize`.
        unsafe { Self::from_raw(RawOperand::reading(values), Owner::NONE) }
    }

    /// The elements, if they follow one another in host memory and are not conjugated.
    pub fn into_slice(self) -> Option<&'a [T]> {
        match self.is_slice() {
            true if self.is_empty() => Some(&[]),
            // SAFETY: the slice holds the operand's elements and nothing else.
            true => Some(unsafe { std::slice::from_raw_parts(self.raw.ptr(), self.len()) }),
            false => None,
        }
    }
}

impl<'a, T: Element> Output<'a, T> {
    /// Host values as a vector.
    #[inline]
    pub fn from_slice(values: &'a mut [T]) -> Self {
        // SAFETY: the slice is borrowed exclusively for `'a`, and its size fits an `isize`.
        unsafe { Self::from_raw(RawOperand::writing(values), Owner::NONE) }
    }

    /// The elements, if they follow one another in host memory and are not conjugated.
    pub fn into_slice(self) -> Option<&'a mut [T]> {
        match self.is_slice() {
            true if self.is_empty() => Some(&mut []),
            // SAFETY: the slice holds the operand's elements and nothing else, and takes its place.
            true => Some(unsafe { std::slice::from_raw_parts_mut(self.raw.ptr(), self.len()) }),
            false => None,
        }
    }

    /// The same operand for a shorter time, which leaves this one usable afterwards.
    #[inline]
    pub fn reborrow(&mut self) -> Output<'_, T> {
        Operand { raw: self.raw, owner: self.owner, borrow: PhantomData }
    }

    /// Gives up writing.
    #[inline]
    pub fn into_input(self) -> Input<'a, T> {
        // SAFETY: the output is gone, so nothing writes these elements during `'a`.
        unsafe { Input::from_raw(self.raw, self.owner) }
    }

    /// Declares that the call overwrites every element, so that staging need not copy them in.
    #[inline]
    pub fn write_only(self) -> Self {
        Operand { raw: self.raw.with_access(Access::Write), ..self }
    }
}

/// The shape and strides can be read, and not changed.
impl<T, B> Deref for Operand<T, B> {
    type Target = RawView;

    #[inline]
    fn deref(&self) -> &RawView {
        &self.raw
    }
}
