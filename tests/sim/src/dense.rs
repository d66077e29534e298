//! Plain matrix arithmetic, in double precision for every type.

use std::ops::{Index, IndexMut};

pub type C = num_complex::Complex<f64>;
pub const ZERO: C = C::new(0.0, 0.0);
pub const ONE: C = C::new(1.0, 0.0);

#[derive(Clone)]
pub struct Dense {
    pub rows: usize,
    pub cols: usize,
    pub values: Vec<C>,
}

impl Index<(usize, usize)> for Dense {
    type Output = C;

    fn index(&self, (i, j): (usize, usize)) -> &C {
        &self.values[i + j * self.rows]
    }
}

impl IndexMut<(usize, usize)> for Dense {
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut C {
        &mut self.values[i + j * self.rows]
    }
}

impl Dense {
    pub fn new(rows: usize, cols: usize, element: impl Fn(usize, usize) -> C) -> Dense {
        let positions = (0..cols).flat_map(|j| (0..rows).map(move |i| (i, j)));
        Dense { rows, cols, values: positions.map(|(i, j)| element(i, j)).collect() }
    }

    pub fn single(value: impl Into<C>) -> Dense {
        Dense { rows: 1, cols: 1, values: vec![value.into()] }
    }

    pub fn t(&self) -> Dense {
        Dense::new(self.cols, self.rows, |i, j| self[(j, i)])
    }

    pub fn h(&self) -> Dense {
        Dense::new(self.cols, self.rows, |i, j| self[(j, i)].conj())
    }

    pub fn times(&self, other: &Dense) -> Dense {
        let mut product = Dense::new(self.rows, other.cols, |_, _| ZERO);
        for (column, factors) in
            product.values.chunks_mut(self.rows).zip(other.values.chunks(other.rows))
        {
            for (terms, factor) in self.values.chunks(self.rows).zip(factors) {
                column.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term * factor);
            }
        }
        product
    }

    pub fn scaled(&self, factor: C) -> Dense {
        Dense::new(self.rows, self.cols, |i, j| factor * self[(i, j)])
    }

    pub fn plus(&self, other: &Dense) -> Dense {
        Dense::new(self.rows, self.cols, |i, j| self[(i, j)] + other[(i, j)])
    }

    /// The symmetric or Hermitian matrix of a triangle that has zeros opposite it.
    pub fn mirrored(&self, is_hermitian: bool) -> Dense {
        Dense::new(self.rows, self.cols, |i, j| match (i == j, is_hermitian) {
            (true, true) => self[(i, i)].re.into(),
            (true, false) => self[(i, i)],
            (false, true) => self[(i, j)] + self[(j, i)].conj(),
            (false, false) => self[(i, j)] + self[(j, i)],
        })
    }

    /// The triangular matrix that one triangle stands for.
    pub fn triangular(&self, lower: bool, unit: bool) -> Dense {
        Dense::new(self.rows, self.cols, |i, j| match i == j {
            true if unit => ONE,
            false if (i > j) != lower => ZERO,
            _ => self[(i, j)],
        })
    }

    /// `self⁻¹·b` for a triangular matrix.
    pub fn solve(&self, lower: bool, mut b: Dense) -> Dense {
        let n = self.rows;
        for x in b.values.chunks_mut(n) {
            for step in 0..n {
                let (k, rest) =
                    if lower { (step, step + 1..n) } else { (n - 1 - step, 0..n - 1 - step) };
                x[k] = x[k].fdiv(self[(k, k)]);
                for i in rest {
                    x[i] -= self[(i, k)] * x[k];
                }
            }
        }
        b
    }

    pub fn swap_rows(&mut self, first: usize, second: usize) {
        self.values.chunks_mut(self.rows).for_each(|column| column.swap(first, second));
    }
}
