//! Triangles in packed storage.

use super::{VecMut, VecRef};
use crate::{Element, Result, Uplo};
use mathmux_api::ensure;

macro_rules! packed_types {
    ($($(#[$doc:meta])* $Packed:ident $Data:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $Packed<'a, T: Element> {
            /// One triangle, column by column, of this matrix or of its transpose.
            pub(crate) data: $Data<'a, T>,
            order: usize,
            pub(crate) stored: Uplo,
            pub(crate) is_transposed: bool,
        }

        impl<'a, T: Element> $Packed<'a, T> {
            /// The `uplo` triangle of an `n × n` matrix, stored column after column.
            ///
            /// # Errors
            /// Unless `data` has exactly `n·(n + 1)/2` elements.
            pub fn col_major(data: impl Into<$Data<'a, T>>, n: usize, uplo: Uplo) -> Result<Self> {
                let (data, needed) = (data.into(), n as u128 * (n as u128 + 1) / 2);
                let len = data.len();
                ensure!(len as u128 == needed, Shape, "a triangle of order {n} needs {needed} elements, and the data has {len}");
                Ok($Packed { data, order: n, stored: uplo, is_transposed: false })
            }

            /// The `uplo` triangle of an `n × n` matrix, stored row after row.
            ///
            /// # Errors
            /// Unless `data` has exactly `n·(n + 1)/2` elements.
            pub fn row_major(data: impl Into<$Data<'a, T>>, n: usize, uplo: Uplo) -> Result<Self> {
                Ok($Packed { is_transposed: true, ..Self::col_major(data, n, uplo.opposite())? })
            }

            /// The number of rows, and of columns.
            pub fn order(&self) -> usize {
                self.order
            }

            /// The triangle that it holds.
            pub fn uplo(&self) -> Uplo {
                if self.is_transposed { self.stored.opposite() } else { self.stored }
            }
        }
    )*};
}

packed_types! {
    /// A read-only view of one triangle of a square matrix, with nothing stored for the other.
    ///
    /// ```
    /// use mathmux::{PackedRef, Queue, Uplo, blas};
    ///
    /// // The lower triangle of [[1, 2], [2, 3]].
    /// let a = PackedRef::row_major(&[1.0, 2.0, 3.0], 2, Uplo::Lower)?;
    /// let mut y = [0.0; 2];
    /// blas::hpmv(&Queue::new()?, 1.0, a, &[1.0, 10.0], 0.0, &mut y)?;
    /// assert_eq!(y, [21.0, 32.0]);
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    #[derive(Clone, Copy)]
    PackedRef VecRef;

    /// A mutable view of one triangle of a square matrix, with nothing stored for the other.
    PackedMut VecMut;
}

impl<T: Element> PackedRef<'_, T> {
    /// The transpose, as a view.
    pub fn t(&self) -> Self {
        PackedRef { is_transposed: !self.is_transposed, ..*self }
    }

    /// The complex conjugate, as a view.
    pub fn conj(&self) -> Self {
        PackedRef { data: self.data.conj(), ..*self }
    }

    /// The conjugate transpose, as a view.
    pub fn h(&self) -> Self {
        self.t().conj()
    }
}

impl<T: Element> PackedMut<'_, T> {
    /// The same view for a shorter time, which leaves this one usable afterwards.
    pub fn reborrow(&mut self) -> PackedMut<'_, T> {
        PackedMut { data: self.data.reborrow(), ..*self }
    }
}

impl<'a, T: Element> From<&'a mut PackedMut<'_, T>> for PackedMut<'a, T> {
    fn from(view: &'a mut PackedMut<'_, T>) -> Self {
        view.reborrow()
    }
}

impl<'a, T: Element> From<&'a PackedMut<'_, T>> for PackedRef<'a, T> {
    fn from(&PackedMut { ref data, order, stored, is_transposed }: &'a PackedMut<'_, T>) -> Self {
        PackedRef { data: data.into(), order, stored, is_transposed }
    }
}

impl<'a, T: Element> From<&PackedRef<'a, T>> for PackedRef<'a, T> {
    fn from(view: &PackedRef<'a, T>) -> Self {
        *view
    }
}
