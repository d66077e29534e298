//! Test data. Every element type's values are held exactly, as `c64`.

use mathmux::{Diag, Element, Scalar, Uplo, bf16, c32, c64, f16};
use std::ops::Index;

/// What stands where nothing may be read or written.
pub const POISON: c64 = c64::new(f64::NAN, f64::NAN);
pub const ZERO: c64 = c64::new(0.0, 0.0);
pub const ONE: c64 = c64::new(1.0, 0.0);

/// An element type that the suite computes with.
pub trait Number: Element {
    /// The spacing of its numbers at 1, or zero for an integer.
    const EPSILON: f64;

    /// The nearest value. NaN becomes an arbitrary integer.
    fn narrow(value: c64) -> Self;

    fn widen(self) -> c64;
}

/// A [`Scalar`] that the suite computes with.
pub trait Field: Number + Scalar<Real: Number> {}
impl<T: Number + Scalar<Real: Number>> Field for T {}

macro_rules! numbers {
    ($($T:ty, $epsilon:expr, $narrow:expr, $widen:expr;)*) => {$(
        impl Number for $T {
            const EPSILON: f64 = $epsilon;

            fn narrow(value: c64) -> Self {
                $narrow(value)
            }

            fn widen(self) -> c64 {
                $widen(self)
            }
        }
    )*};
    ($($I:ty),*) => {
        numbers!($($I, 0.0, |v: c64| if v.is_nan() { 85 } else { v.re.round() as $I }, |v| c64::from(v as f64);)*);
    };
}

numbers!(i8, i16, i32, i64, u8, u16, u32, u64);
numbers! {
    f32, f32::EPSILON as f64, |v: c64| v.re as f32, |v| c64::from(f64::from(v));
    f64, f64::EPSILON, |v: c64| v.re, c64::from;
    c32, f32::EPSILON as f64, |v: c64| c32::new(v.re as f32, v.im as f32), |v: c32| c64::new(v.re.into(), v.im.into());
    c64, f64::EPSILON, |v| v, |v| v;
    f16, 1.0 / 1024.0, |v: c64| f16::from_f64(v.re), |v: f16| c64::from(v.to_f64());
    bf16, 1.0 / 128.0, |v: c64| bf16::from_f64(v.re), |v: bf16| c64::from(v.to_f64());
}

/// Whether two values have the same bits.
pub fn same(a: c64, b: c64) -> bool {
    (a.re.to_bits(), a.im.to_bits()) == (b.re.to_bits(), b.im.to_bits())
}

/// Whether `(i, j)` lies in a triangle.
pub fn in_triangle(uplo: Uplo, i: usize, j: usize) -> bool {
    if uplo == Uplo::Lower { i >= j } else { i <= j }
}

/// A matrix, stored by columns. A vector has one.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    pub rows: usize,
    pub cols: usize,
    pub values: Vec<c64>,
}

impl Index<(usize, usize)> for Grid {
    type Output = c64;

    fn index(&self, (i, j): (usize, usize)) -> &c64 {
        &self.values[i + j * self.rows]
    }
}

impl Grid {
    pub fn from_fn(rows: usize, cols: usize, mut element: impl FnMut(usize, usize) -> c64) -> Grid {
        Grid {
            rows,
            cols,
            values: (0..rows * cols).map(|at| element(at % rows, at / rows)).collect(),
        }
    }

    pub fn full(rows: usize, cols: usize, value: c64) -> Grid {
        Grid::from_fn(rows, cols, |_, _| value)
    }

    /// A matrix written by rows.
    pub fn of<V: Into<c64> + Copy, const N: usize>(rows: &[[V; N]]) -> Grid {
        Grid::from_fn(rows.len(), N, |i, j| rows[i][j].into())
    }

    pub fn column<V: Into<c64> + Copy>(values: &[V]) -> Grid {
        Grid::from_fn(values.len(), 1, |i, _| values[i].into())
    }

    pub fn map(&self, mut change: impl FnMut(usize, usize, c64) -> c64) -> Grid {
        Grid::from_fn(self.rows, self.cols, |i, j| change(i, j, self[(i, j)]))
    }

    /// Each value as `T` would hold it.
    pub fn rounded<T: Number>(&self) -> Grid {
        self.map(|_, _, value| T::narrow(value).widen())
    }

    pub fn t(&self) -> Grid {
        Grid::from_fn(self.cols, self.rows, |i, j| self[(j, i)])
    }

    pub fn conj(&self) -> Grid {
        self.map(|_, _, value| value.conj())
    }

    pub fn h(&self) -> Grid {
        self.t().conj()
    }

    /// The leading `rows × cols` block.
    pub fn corner(&self, rows: usize, cols: usize) -> Grid {
        Grid::from_fn(rows, cols, |i, j| self[(i, j)])
    }

    /// Poison throughout if `unread`: what a routine is given when it must not look.
    pub fn poisoned_if(&self, unread: bool) -> Grid {
        self.map(|_, _, value| if unread { POISON } else { value })
    }

    /// One triangle, with `diagonal` on a unit diagonal and `rest` outside.
    pub fn triangle_with(&self, uplo: Uplo, diag: Diag, diagonal: c64, rest: c64) -> Grid {
        self.map(|i, j, value| match in_triangle(uplo, i, j) {
            true if i == j && diag == Diag::Unit => diagonal,
            true => value,
            false => rest,
        })
    }

    /// The triangular matrix that a routine should see.
    pub fn triangle(&self, uplo: Uplo, diag: Diag) -> Grid {
        self.triangle_with(uplo, diag, ONE, ZERO)
    }

    /// The triangle as a routine is given it, with poison in all that it must not read.
    pub fn stored_triangle(&self, uplo: Uplo, diag: Diag) -> Grid {
        self.triangle_with(uplo, diag, POISON, POISON)
    }

    /// One triangle of an output. The other holds numbers, not NaN, so that any write shows.
    pub fn with_unnamed(&self, uplo: Uplo) -> Grid {
        self.triangle_with(uplo, Diag::NonUnit, ONE, 77.0.into())
    }

    /// With an imaginary part on the diagonal, which a Hermitian routine has to ignore.
    pub fn with_stray_diagonal<T: Number>(&self) -> Grid {
        self.map(
            |i, j, value| {
                if i == j && T::TYPE.is_complex() { c64::new(value.re, 5.0) } else { value }
            },
        )
    }

    /// The columns of two matrices, side by side.
    pub fn beside(&self, other: &Grid) -> Grid {
        Grid {
            rows: self.rows,
            cols: self.cols + other.cols,
            values: [&self.values[..], &other.values].concat(),
        }
    }

    pub fn scaled(&self, factor: c64) -> Grid {
        self.map(|_, _, value| factor * value)
    }

    /// The plain product, for checks whose bounds are far above its rounding.
    pub fn times(&self, other: &Grid) -> Grid {
        let mut product = Grid::full(self.rows, other.cols, ZERO);
        for (j, column) in product.values.chunks_mut(self.rows.max(1)).enumerate() {
            for (terms, k) in
                self.values.chunks(self.rows).zip(0..).filter(|&(_, k)| other[(k, j)] != ZERO)
            {
                column.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term * other[(k, j)]);
            }
        }
        product
    }

    /// The Frobenius norm.
    pub fn norm(&self) -> f64 {
        self.values.iter().map(c64::norm_sqr).sum::<f64>().sqrt()
    }

    /// The symmetric matrix of the lower triangle.
    pub fn symmetric(&self) -> Grid {
        self.map(|i, j, _| self[(i.max(j), i.min(j))])
    }

    /// The Hermitian matrix of the lower triangle.
    pub fn hermitian(&self) -> Grid {
        self.map(|i, j, value| match i.cmp(&j) {
            std::cmp::Ordering::Greater => value,
            std::cmp::Ordering::Equal => value.re.into(),
            std::cmp::Ordering::Less => self[(j, i)].conj(),
        })
    }

    /// A square matrix whose triangles, unit or not, are all well conditioned, and whose
    /// Hermitian form is positive definite.
    pub fn dominant<T: Number>(&self) -> Grid {
        let n = self.rows as f64;
        self.map(|i, j, value| if i == j { value + 3.0 } else { value / n }).rounded::<T>()
    }
}
