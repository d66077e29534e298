//! Balancing, as LAPACK's `gebal` and `gebak` do it: a permutation, and a similarity by powers of two.
//!
//! The permutation finds every diagonal block of a reducible matrix, not only those of order 1.

use super::graph::{Graph, strong_components};
use super::square::{NO_SIZE, Square, size_of_number};
use super::vectors::Eigenpairs;
use crate::{Result, Scalar, c64};
use mathmux_api::factors::{balancing_limit, narrow, times_power_of_two, widen};
use std::ops::Range;

/// An irreducible block on the diagonal.
pub(super) struct Block {
    /// Its rows and columns in the balanced matrix.
    range: Range<usize>,
    /// The exponent of its largest element, once it is balanced.
    pub size: i64,
}

/// The way from a matrix `a` to the block upper triangular one whose element `(i, j)` is
/// `a[indices[i], indices[j]]·2^(exponents[j] − exponents[i])`.
pub(super) struct Balancing {
    indices: Vec<usize>,
    exponents: Vec<i64>,
    blocks: Vec<Block>,
    /// The exponent of the balanced matrix's largest element.
    size: i64,
    /// The least size that [`whole`](Self::whole) lets a block have.
    floor: i64,
}

impl Balancing {
    /// For a finite matrix.
    pub fn of<T: Scalar>(a: &Square<T>) -> Result<Balancing> {
        let (indices, exponents, blocks) = (Vec::new(), Vec::new(), Vec::new());
        let mut found = Balancing { indices, exponents, blocks, size: NO_SIZE, floor: NO_SIZE };
        for members in strong_components(a.order(), |j, i| !a[(i, j)].is_zero()) {
            let range = found.indices.len()..found.indices.len() + members.len();
            found.exponents.extend(match members.len() {
                1 => vec![0],
                n => Graph::new(n, |i, j| log2(widen(a[(members[i], members[j])])))?
                    .balancing_exponents(),
            });
            found.indices.extend(members);
            let size = found.size_within(a, range.clone(), range.clone());
            found.size = found.size.max(size);
            found.blocks.push(Block { range, size });
        }
        if found.size == NO_SIZE {
            found.size = a.size();
        }
        // What couples the blocks has no bearing on the eigenvalues, and must not dwarf them.
        for index in 1..found.blocks.len() {
            let range = found.blocks[index].range.clone();
            let excess = (found.size_within(a, 0..range.start, range.clone()) - found.size).max(0);
            found.exponents[range].iter_mut().for_each(|exponent| *exponent -= excess);
        }
        found.floor = found.size - i64::from(balancing_limit(T::TYPE)) / 3;
        Ok(found)
    }

    /// The exponent of the largest element in a part of the balanced matrix.
    fn size_within<T: Scalar>(&self, a: &Square<T>, rows: Range<usize>, cols: Range<usize>) -> i64 {
        let mut largest = NO_SIZE;
        for j in cols {
            let column = a.column(self.indices[j]);
            for i in rows.clone().filter(|&i| !column[self.indices[i]].is_zero()) {
                let size = size_of_number(widen(column[self.indices[i]]));
                largest = largest.max(size + self.exponents[j] - self.exponents[i]);
            }
        }
        largest
    }

    /// An element of the balanced matrix, divided by `2^size`.
    fn element<T: Scalar>(&self, a: &Square<T>, (i, j): (usize, usize), size: i64) -> T {
        let exponent = self.exponents[j] - self.exponents[i] - size;
        narrow(times_power_of_two(widen(a[(self.indices[i], self.indices[j])]), exponent))
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// Whether the similarity is more than a permutation.
    pub fn scales(&self) -> bool {
        self.exponents.iter().any(|&exponent| exponent != self.exponents[0])
    }

    /// The place of a block of order 1 on the diagonal of the given matrix.
    pub fn lone_index(&self, block: &Block) -> Option<usize> {
        (block.range.len() == 1).then(|| self.indices[block.range.start])
    }

    /// A balanced block, divided by two to the power of its size.
    pub fn diagonal_block<T: Scalar>(&self, a: &Square<T>, block: &Block) -> Result<Square<T>> {
        let first = block.range.start;
        Square::from_fn(block.range.len(), |i, j| {
            self.element(a, (first + i, first + j), block.size)
        })
    }

    /// The balanced matrix, with its largest element near 1.
    ///
    /// A block that might underflow is lifted to the floor, which is still far below the rounding
    /// error of the largest element.
    pub fn whole<T: Scalar>(&self, a: &Square<T>) -> Result<Square<T>> {
        let mut whole = Square::from_fn(a.order(), |i, j| self.element(a, (i, j), self.size))?;
        for block in self.blocks.iter().filter(|block| block.size < self.floor) {
            for j in block.range.clone() {
                for i in block.range.clone() {
                    whole[(i, j)] = self.element(a, (i, j), self.lifted_size(block));
                }
            }
        }
        Ok(whole)
    }

    /// The power of two that [`whole`](Self::whole) divides a block by.
    fn lifted_size(&self, block: &Block) -> i64 {
        self.size - (self.floor - block.size).max(0)
    }

    /// For each eigenvalue of [`whole`](Self::whole), the power of two that makes it one of `a`.
    pub fn sizes_of_values<T: Scalar>(&self, pairs: &Eigenpairs<T>) -> Vec<i64> {
        let size_of_value = |(j, &value): (usize, &c64)| {
            // No eigenvalue of a lifted block exceeds the sum of a row of it.
            let most = self.floor - self.size + i64::from(self.indices.len().ilog2()) + 3;
            if size_of_number(value) > most {
                return self.size;
            }
            // The vector of a block's eigenvalue is zero in the rows of all later blocks.
            let last = pairs.vector(j).iter().rposition(|&x| x != c64::ZERO).unwrap_or(0);
            self.lifted_size(&self.blocks[self.blocks.partition_point(|b| b.range.end <= last)])
        };
        pairs.values.iter().enumerate().map(size_of_value).collect()
    }

    /// The eigenvector of `a` for one of the balanced matrix, with its largest element near 1.
    pub fn restore(&self, vector: &[c64]) -> Vec<c64> {
        let sizes = vector.iter().zip(&self.exponents).map(|(&x, d)| size_of_number(x) + d);
        let (size, mut restored) = (sizes.max().unwrap_or(0), vec![c64::ZERO; vector.len()]);
        for ((&x, exponent), &index) in vector.iter().zip(&self.exponents).zip(&self.indices) {
            restored[index] = times_power_of_two(x, exponent - size);
        }
        restored
    }
}

/// The binary logarithm of `|x|`, unless that is zero.
fn log2(x: c64) -> Option<f32> {
    let size = size_of_number(x);
    let square = || times_power_of_two(x, -size).norm_sqr() as f32;
    (size != NO_SIZE).then(|| size as f32 + square().log2() / 2.0)
}
