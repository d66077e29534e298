//! Square matrices and vectors on the host.

use crate::{MatMut, MatRef, Result, Scalar, c64};
use mathmux_api::factors::{logb, narrow, times_power_of_two, widen};
use mathmux_api::{Input, memory};
use std::ops::{Index, IndexMut};

/// The size of zero: far below that of any number, yet safe to add exponents to.
pub(super) const NO_SIZE: i64 = i64::MIN / 4;

/// The exponent of two of the larger part of `x`.
pub(super) fn size_of_number(x: c64) -> i64 {
    logb(x).map_or(NO_SIZE, i64::from)
}

/// A square matrix, stored by columns.
pub(super) struct Square<T> {
    order: usize,
    elements: Vec<T>,
}

impl<T: Scalar> Square<T> {
    pub fn new(order: usize, elements: Vec<T>) -> Self {
        assert_eq!(elements.len(), order * order);
        Square { order, elements }
    }

    pub fn from_fn(order: usize, element: impl Fn(usize, usize) -> T) -> Result<Self> {
        let mut elements = memory::with_capacity(order * order)?;
        for j in 0..order {
            elements.extend((0..order).map(|i| element(i, j)));
        }
        Ok(Square { order, elements })
    }

    pub fn order(&self) -> usize {
        self.order
    }

    pub fn column(&self, j: usize) -> &[T] {
        &self.elements[j * self.order..][..self.order]
    }

    pub fn view(&self) -> Result<MatRef<'_, T>> {
        MatRef::col_major(&self.elements[..], self.order, self.order)
    }

    /// The block from element `(i, j)` to the last one, for an `i` and a `j` below the order.
    pub fn corner_mut(&mut self, i: usize, j: usize) -> Result<MatMut<'_, T>> {
        let n = self.order;
        MatMut::strided(&mut self.elements[i + j * n..], n - i, n - j, 1, n as isize)
    }

    pub fn input(&self) -> Input<'_, T> {
        Input::from_slice(&self.elements).reshaped([self.order, self.order, 1])
    }

    /// The exponent of the largest element.
    pub fn size(&self) -> i64 {
        self.elements.iter().map(|&x| size_of_number(widen(x))).max().unwrap_or(NO_SIZE)
    }

    /// The matrix times `2^exponent`.
    pub fn scaled(&self, exponent: i64) -> Result<Self> {
        Square::from_fn(self.order, |i, j| {
            narrow(times_power_of_two(widen(self[(i, j)]), exponent))
        })
    }

    /// The Frobenius norm, for elements whose squares do not overflow.
    pub fn norm(&self) -> f64 {
        length(self.elements.iter().map(|&x| widen(x)))
    }
}

impl<T> Index<(usize, usize)> for Square<T> {
    type Output = T;

    fn index(&self, (i, j): (usize, usize)) -> &T {
        &self.elements[i + j * self.order]
    }
}

impl<T> IndexMut<(usize, usize)> for Square<T> {
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut T {
        &mut self.elements[i + j * self.order]
    }
}

/// The Euclidean norm, for elements whose squares do not overflow.
pub(super) fn length(x: impl Iterator<Item = c64>) -> f64 {
    x.map(|x| x.norm_sqr()).sum::<f64>().sqrt()
}

/// Gives a vector of any size the norm 1, unless it is zero.
pub(super) fn normalize(x: &mut [c64]) {
    let size = x.iter().map(|&x| size_of_number(x)).max().unwrap_or(0);
    x.iter_mut().for_each(|x| *x = times_power_of_two(*x, -size));
    let length = length(x.iter().copied()).max(1.0);
    x.iter_mut().for_each(|x| *x /= length);
}
