//! `Vector`, `Matrix` and `Batch`.

use super::{Buffer, read};
use crate::view::describe;
use crate::{BatchRef, Element, MatRef, Queue, Result, Scalar, VecRef};
use mathmux_api::{Input, Output};
use std::fmt::{self, Debug};

macro_rules! owned_types {
    ($($(#[$doc:meta])* $Owned:ident($($size:ident),*) $shape:tt $Ref:ident, |$($index:ident),*| $position:tt;)*) => {$(
        $(#[$doc])*
        ///
        /// It belongs to its queue, on the CPU too, and keeps that queue alive. Its elements lie
        /// column by column with no gaps.
        pub struct $Owned<T> {
            buffer: Buffer<T>,
            queue: Queue,
        }

        impl<T: Element> $Owned<T> {
            /// Takes over a buffer of this queue's.
            pub(crate) fn from_buffer(q: &Queue, buffer: Buffer<T>) -> Self {
                $Owned { buffer, queue: q.clone() }
            }

            #[inline]
            pub(crate) fn input(&self) -> Input<'_, T> {
                self.buffer.input()
            }

            #[inline]
            pub(crate) fn output(&mut self) -> Output<'_, T> {
                self.buffer.output()
            }

            /// All zeros.
            ///
            /// # Errors
            /// If the size overflows, or the memory cannot be had.
            pub fn zeros(q: &Queue, $($size: usize),*) -> Result<Self> {
                let name = concat!(stringify!($Owned), "::zeros");
                q.entry_point(name, || Ok(Self::from_buffer(q, Buffer::zeros(q, $shape)?)))
            }

            /// All equal to `value`.
            ///
            /// # Errors
            /// As for [`zeros`](Self::zeros).
            pub fn full(q: &Queue, $($size: usize,)* value: T) -> Result<Self> {
                q.entry_point(concat!(stringify!($Owned), "::full"), || {
                    let mut buffer = Buffer::new(q, $shape)?;
                    q.fill(value, buffer.output()).map(|()| Self::from_buffer(q, buffer))
                })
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
                    let buffer = Buffer::from_fn(q, $shape, |$position| element($($index),*))?;
                    Ok(Self::from_buffer(q, buffer))
                })
            }

            /// A copy of a view.
            ///
            /// # Errors
            /// If the view is another queue's memory, or the memory cannot be had.
            pub fn from_view<'a>(q: &Queue, view: impl Into<$Ref<'a, T>>) -> Result<Self> {
                let source = view.into().input();
                q.entry_point(concat!(stringify!($Owned), "::from_view"), || {
                    Ok(Self::from_buffer(q, Buffer::copy_of(q, q.accept("view", source)?)?))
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
                self.queue.entry_point("to_vec", || read(&self.queue, self.input()))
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
                q.entry_point("move_to", || self.buffer.move_between(&self.queue, q))?;
                self.queue = q.clone();
                Ok(())
            }
        }

        impl<T: Element> Debug for $Owned<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                describe(stringify!($Owned), &self.input(), f)
            }
        }
    )*};
    (@usize $index:ident) => { usize };
}

owned_types! {
    /// A vector in a queue's memory.
    ///
    /// ```
    /// use mathmux::{Queue, Vector, blas};
    ///
    /// let q = Queue::new()?;
    /// let mut x = Vector::from_view(&q, &[1.0, 2.0, 3.0])?;
    /// blas::scal(&q, 10.0, x.slice_mut(1..)?)?;
    /// assert_eq!(x.to_vec()?, [1.0, 20.0, 30.0]);
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    Vector(len) [len, 1, 1] VecRef, |i| [i, _, _];

    /// A matrix in a queue's memory.
    ///
    /// ```
    /// use mathmux::{Matrix, Queue};
    ///
    /// let mut a = Matrix::from_fn(&Queue::new()?, 2, 2, |i, j| (10 * i + j) as f32)?;
    /// a.move_to(&Queue::open("cpu")?)?;
    /// assert_eq!(a.to_vec()?, [0.0, 10.0, 1.0, 11.0]);
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    Matrix(rows, cols) [rows, cols, 1] MatRef, |i, j| [i, j, _];

    /// Matrices of one shape in a queue's memory.
    ///
    /// ```
    /// use mathmux::{Batch, Matrix, Queue};
    ///
    /// let q = Queue::new()?;
    /// let batch = Batch::from_fn(&q, 100, 1, 2, |k, _, j| (k + j) as f64)?;
    /// assert_eq!(Matrix::from_view(&q, batch.matrix(7)?)?.to_vec()?, [7.0, 8.0]);
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    Batch(count, rows, cols) [rows, cols, count] BatchRef, |k, i, j| [i, j, k];
}

impl<T: Element> Matrix<T> {
    /// The same memory as a vector, column by column. A solution with one column thus becomes that column.
    pub fn into_vector(self) -> Vector<T> {
        Vector { buffer: self.buffer.flattened(), queue: self.queue }
    }
}

impl<T: Element> From<Vector<T>> for Matrix<T> {
    /// The same memory as a matrix of one column.
    fn from(Vector { buffer, queue }: Vector<T>) -> Self {
        Matrix { buffer, queue }
    }
}

impl<T: Scalar> Matrix<T> {
    /// The `n × n` identity.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros).
    pub fn identity(q: &Queue, n: usize) -> Result<Self> {
        q.entry_point("Matrix::identity", || {
            let mut buffer = Buffer::zeros(q, [n, n, 1])?;
            q.fill(T::one(), buffer.output().diagonal()).map(|()| Self::from_buffer(q, buffer))
        })
    }
}
