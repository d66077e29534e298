//! The flags of BLAS and LAPACK calls.

use crate::ElementType;
use std::ops::Range;

/// Which triangle of a matrix is meant, as the view shows the matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Uplo {
    /// The diagonal and what lies below it.
    Lower,
    /// The diagonal and what lies above it.
    Upper,
}

impl Uplo {
    /// The other triangle, where this one lies after a transposition.
    #[inline]
    #[must_use]
    pub fn opposite(self) -> Uplo {
        match self {
            Uplo::Lower => Uplo::Upper,
            Uplo::Upper => Uplo::Lower,
        }
    }
}

/// On which side of a product the structured matrix stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// `A · B`
    Left,
    /// `B · A`
    Right,
}

impl Side {
    /// The other side, where the matrix stands after the product is transposed.
    #[inline]
    #[must_use]
    pub fn opposite(self) -> Side {
        match self {
            Side::Left => Side::Right,
            Side::Right => Side::Left,
        }
    }
}

/// Whether a triangular matrix has ones on its diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Diag {
    /// The diagonal is the stored one.
    NonUnit,
    /// The diagonal is all ones, whatever is stored there.
    Unit,
}

/// How a column-major matrix enters a call. Real calls never carry [`Op::Adjoint`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// As stored.
    None,
    /// Transposed.
    Transpose,
    /// Transposed and conjugated.
    Adjoint,
}

impl Op {
    /// The conjugate transpose, as calls of this type carry it.
    #[inline]
    pub fn adjoint(ty: ElementType) -> Op {
        if ty.is_complex() { Op::Adjoint } else { Op::Transpose }
    }

    /// The operation that undoes this one on a unitary matrix.
    #[inline]
    pub fn inverse(self, ty: ElementType) -> Op {
        if self == Op::None { Op::adjoint(ty) } else { Op::None }
    }
}

/// The elements of a matrix that a call is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// All of them.
    All,
    /// One triangle.
    Triangle(Uplo),
    /// One triangle, with the diagonal made real.
    Hermitian(Uplo),
}

impl Part {
    /// Its rows in column `j` of a matrix with this many.
    #[inline]
    pub fn rows(self, j: usize, rows: usize) -> Range<usize> {
        match self {
            Part::All => 0..rows,
            Part::Triangle(Uplo::Lower) | Part::Hermitian(Uplo::Lower) => j.min(rows)..rows,
            _ => 0..rows.min(j + 1),
        }
    }
}
