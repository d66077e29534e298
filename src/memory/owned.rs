//! `Vector`, `Matrix` and `Batch`.

use super::{Buffer, read, set_all};
use crate::view::{Raw, checked_len};
use crate::{BatchRef, Element, MatRef, Queue, Result, Scalar, VecRef};
use mathmux_api::{Operand, View};
use std::fmt::{self, Debug};

macro_rules! owned_types {
    ($($(#[$doc:meta])* $Owned:ident($($size:ident),*) $shape:tt $Ref:ident, |$($index:ident),*| $position:tt;)*) => {$(
        $(#[$doc])*
        ///
        /// It belongs to its queue, on the CPU too, and keeps that queue alive. Its elements lie
        /// column by column with no gaps.
        pub struct $Owned<T> {
            pub(crate) raw: Raw<T>,
            buffer: Buffer,
            queue: Queue,
        }

        impl<T: Element> $Owned<T> {
            /// Memory that `initialize` has written.
            pub(crate) fn build(
                q: &Queue,
                shape: [usize; 3],
                initialize: impl FnOnce(&Buffer, Operand<T>) -> Result<()>,
            ) -> Result<Self> {
                checked_len::<T>(shape)?;
                let buffer = Buffer::new(q.accelerator(), T::TYPE, shape)?;
                let operand = Operand::new(buffer.view);
                initialize(&buffer, operand)?;
                Ok($Owned { raw: Raw { operand, owner: q.0.id }, buffer, queue: q.clone() })
            }

            /// A copy of a view that the queue has accepted.
            ///
            /// # Safety
            /// `source` is readable, and in host memory or the queue's.
            pub(crate) unsafe fn copy_of(q: &Queue, source: View) -> Result<Self> {
                // SAFETY: the caller vouches for the source, and the target is new.
                Self::build(q, source.shape, |_, target| unsafe { q.transfer(source, *target) })
            }

            /// All zeros.
            ///
            /// # Errors
            /// If the size overflows, or the memory cannot be had.
            pub fn zeros(q: &Queue, $($size: usize),*) -> Result<Self> {
                let name = concat!(stringify!($Owned), "::zeros");
                q.entry_point(name, || Self::build(q, $shape, |buffer, _| buffer.clear_new()))
            }

            /// All equal to `value`.
            ///
            /// # Errors
            /// As for [`zeros`](Self::zeros).
            pub fn full(q: &Queue, $($size: usize,)* value: T) -> Result<Self> {
                let name = concat!(stringify!($Owned), "::full");
                // SAFETY: the memory is new, and the queue's.
                q.entry_point(name, || Self::build(q, $shape, |_, all| unsafe { set_all(q, value, all) }))
            }

            #[doc = concat!("The values of `element(", stringify!($($index),*), ")`, which is called on the host, in the order of storage.")]
            ///
            /// # Errors
            /// As for [`zeros`](Self::zeros).
            pub fn from_fn(
                q: &Queue,
                $($size: usize,)*
                mut element: impl FnMut($(owned_types!(@usize $index)),*) -> T,
            ) -> Result<Self> {
                q.entry_point(concat!(stringify!($Owned), "::from_fn"), || {
                    // SAFETY: the memory is new, and the queue's.
                    Self::build(q, $shape, |_, all| unsafe { tabulate(q, all, |$position| element($($index),*)) })
                })
            }

            /// A copy of a view.
            ///
            /// # Errors
            /// If the view is another queue's memory, or the memory cannot be had.
            pub fn from_view<'a>(q: &Queue, view: impl Into<$Ref<'a, T>>) -> Result<Self> {
                let source = view.into().raw;
                q.entry_point(concat!(stringify!($Owned), "::from_view"), || {
                    // SAFETY: the queue has accepted the view.
                    unsafe { Self::copy_of(q, *q.accept("view", source)?) }
                })
            }

            /// A copy on the same queue.
            ///
            /// # Errors
            /// If the memory cannot be had.
            pub fn try_clone(&self) -> Result<Self> {
                Self::from_view(&self.queue, self)
            }

            /// The elements, column by column, once the work on them is done.
            ///
            /// # Errors
            /// If the host's memory cannot be had, or the device has failed.
            pub fn to_vec(&self) -> Result<Vec<T>> {
                // SAFETY: this is the queue's own memory.
                self.queue.entry_point("to_vec", || unsafe { read(&self.queue, self.raw.operand) })
            }

            /// The queue that it belongs to.
            pub fn queue(&self) -> &Queue {
                &self.queue
            }

            /// Hands the memory to another queue, whose later work waits for the work on it so far.
            ///
            /// Nothing is copied between queues of the CPU, or between queues of one GPU.
            ///
            /// # Errors
            /// If memory for a copy cannot be had, or a device has failed. It then stays where it was.
            pub fn move_to(&mut self, q: &Queue) -> Result<()> {
                if let Some(buffer) = relocate(&mut self.buffer, &self.queue, q)? {
                    self.buffer = buffer;
                }
                self.raw = Raw { operand: Operand::new(self.buffer.view), owner: q.0.id };
                self.queue = q.clone();
                Ok(())
            }
        }

        impl<T: Element> Debug for $Owned<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.raw.describe(stringify!($Owned), f)
            }
        }
    )*};
    (@usize $index:ident) => { usize };
}

owned_types! {
    /// A vector in a queue's memory.
    Vector(len) [len, 1, 1] VecRef, |i| [i, _, _];

    /// A matrix in a queue's memory.
    Matrix(rows, cols) [rows, cols, 1] MatRef, |i, j| [i, j, _];

    /// Matrices of one shape in a queue's memory.
    Batch(count, rows, cols) [rows, cols, count] BatchRef, |k, i, j| [i, j, k];
}

impl<T: Scalar> Matrix<T> {
    /// The `n × n` identity.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros).
    pub fn identity(q: &Queue, n: usize) -> Result<Self> {
        q.entry_point("Matrix::identity", || {
            Self::build(q, [n, n, 1], |buffer, all| {
                buffer.clear_new()?;
                // SAFETY: the memory is new, and the queue's.
                unsafe { set_all(q, T::one(), all.map(View::diagonal)) }
            })
        })
    }
}

/// Sets each element from its position.
///
/// # Safety
/// `target` is dense and writable, and in host memory or the queue's.
unsafe fn tabulate<T: Element>(
    q: &Queue,
    target: Operand<T>,
    mut element: impl FnMut([usize; 3]) -> T,
) -> Result<()> {
    if target.is_empty() {
        return Ok(());
    }
    let mut staged =
        mathmux_api::memory::with_capacity::<T>(if target.on_device { target.len() } else { 0 })?;
    let first = if target.on_device { staged.as_mut_ptr() } else { target.ptr() };
    let mut next = first;
    for k in 0..target.count() {
        for j in 0..target.cols() {
            for i in 0..target.rows() {
                // SAFETY: there is room for one value a position.
                unsafe { next.write(element([i, j, k])) };
                next = next.wrapping_add(1);
            }
        }
    }
    match target.on_device {
        // SAFETY: the staged values are all written, and the caller vouches for the target.
        true => unsafe {
            q.transfer(View::dense(first.cast(), T::TYPE, target.shape, false), *target)
        },
        false => Ok(()),
    }
}

/// Makes a buffer of one queue usable on another, or returns a copy that is.
fn relocate(buffer: &mut Buffer, from: &Queue, to: &Queue) -> Result<Option<Buffer>> {
    let source = buffer.view;
    match (from.accelerator(), to.accelerator()) {
        (None, None) => Ok(None),
        (Some(old), Some(new)) if new.shares_memory_with(&**old) => {
            to.entry_point("move_to", || {
                new.wait_for(&*old.fence()?)?;
                buffer.device = Some(new.clone());
                Ok(None)
            })
        }
        (old, new) => to.entry_point("move_to", || {
            let on_host = old.map(|_| Buffer::new(None, source.ty, source.shape)).transpose()?;
            let on_device = new.map(|_| Buffer::new(new, source.ty, source.shape)).transpose()?;
            // SAFETY: each step is between the host and the memory of the queue that takes it.
            unsafe {
                if let Some(on_host) = &on_host {
                    from.transfer(source, on_host.view)?;
                }
                if let Some(on_device) = &on_device {
                    to.transfer(on_host.as_ref().map_or(source, |b| b.view), on_device.view)?;
                }
            }
            Ok(on_device.or(on_host))
        }),
    }
}
