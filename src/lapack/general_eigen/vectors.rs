//! Eigenvectors: holding each to its residual, and finding one that fails again by inverse iteration.

use super::hessenberg::Hessenberg;
use super::square::{Square, length, normalize};
use crate::{Queue, Result, Scalar, blas, c64};
use mathmux_api::Complex;
use mathmux_api::factors::{narrow, widen};
use num_traits::Float;

/// Eigenvalues, and vectors as LAPACK keeps them: for a real matrix, the two columns of a conjugate
/// pair are the real and the imaginary part of its first vector.
pub(super) struct Eigenpairs<T> {
    pub values: Vec<c64>,
    vectors: Square<T>,
    roles: Vec<Role>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Alone,
    FirstOfPair,
    SecondOfPair,
}

impl<T: Scalar> Eigenpairs<T> {
    pub fn new(values: Vec<c64>, vectors: Square<T>) -> Self {
        let mut roles = vec![Role::Alone; values.len()];
        for j in 1..values.len() {
            if !T::TYPE.is_complex() && roles[j - 1] == Role::Alone && values[j - 1].im != 0.0 {
                (roles[j - 1], roles[j]) = (Role::FirstOfPair, Role::SecondOfPair);
            }
        }
        Eigenpairs { values, vectors, roles }
    }

    /// Element `(i, j)` of the complex matrix that `packed` stands for.
    fn unpacked(&self, packed: &Square<T>, i: usize, j: usize) -> c64 {
        let real = |j| packed[(i, j)].real().into();
        match self.roles[j] {
            Role::Alone => widen(packed[(i, j)]),
            Role::FirstOfPair => c64::new(real(j), real(j + 1)),
            Role::SecondOfPair => c64::new(real(j - 1), -real(j)),
        }
    }

    pub fn vector(&self, j: usize) -> Vec<c64> {
        (0..self.values.len()).map(|i| self.unpacked(&self.vectors, i, j)).collect()
    }

    pub fn complex_vectors(&self) -> Result<Square<Complex<T::Real>>> {
        Square::from_fn(self.values.len(), |i, j| narrow(self.unpacked(&self.vectors, i, j)))
    }

    /// The vectors that are not the conjugate of the one before.
    fn distinct(&self) -> Vec<usize> {
        (0..self.roles.len()).filter(|&j| self.roles[j] != Role::SecondOfPair).collect()
    }

    /// Makes one of the [`distinct`](Self::distinct) vectors `x`, with the norm 1.
    fn set_vector(&mut self, j: usize, mut x: Vec<c64>) {
        normalize(&mut x);
        for (i, x) in x.into_iter().enumerate() {
            self.vectors[(i, j)] = narrow(x);
            if self.roles[j] == Role::FirstOfPair {
                self.vectors[(i, j + 1)] = narrow(x.im.into());
            }
        }
    }

    /// Applies a real linear map to each vector, and gives it the norm 1.
    pub fn change_vectors(&mut self, change: impl Fn(&[c64]) -> Vec<c64>) {
        for j in self.distinct() {
            self.set_vector(j, change(&self.vector(j)));
        }
    }

    /// Gives each vector as small a residual for `a` as its value allows. The largest element of `a`
    /// is near 1. Tells whether all values have turned out to be eigenvalues.
    pub fn mend(&mut self, host: &Queue, a: &Square<T>) -> Result<bool> {
        let (n, rounding) = (a.order() as f64, T::Real::epsilon().into() * a.norm());
        let poor = self.exceeding(host, a, (2.0 + n.sqrt()) * rounding)?;
        if poor.is_empty() {
            return Ok(true);
        }
        let hessenberg = Hessenberg::of(host, a)?;
        for j in poor {
            self.set_vector(j, hessenberg.eigenvector(self.values[j], rounding, j)?);
        }
        Ok(self.exceeding(host, a, (8.0 + n) * rounding)?.is_empty())
    }

    /// The distinct vectors whose residual is over `allowed`, or which are no vectors at all.
    fn exceeding(&self, host: &Queue, a: &Square<T>, allowed: f64) -> Result<Vec<usize>> {
        let mut products = Square::from_fn(a.order(), |_, _| T::zero())?;
        let (all, out) = (self.vectors.view()?, products.corner_mut(0, 0)?);
        blas::gemm(host, T::one(), a.view()?, all, T::zero(), out)?;
        let is_good = |j: usize| {
            let x = self.vector(j);
            let errors =
                (0..x.len()).map(|i| self.unpacked(&products, i, j) - self.values[j] * x[i]);
            let size = length(x.iter().copied());
            size.is_normal() && length(errors) <= allowed * size
        };
        Ok(self.distinct().into_iter().filter(|&j| !is_good(j)).collect())
    }
}
