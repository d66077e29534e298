//! What the interface and the backends have to agree on about factorizations.

use crate::{ElementType, Real, Scalar, Uplo, c64};
use std::ops::Range;

/// Which singular vectors a call wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vectors {
    /// None.
    None,
    /// One for each singular value.
    Thin,
    /// Whole bases.
    Full,
}

/// One step of a symmetric or Hermitian factorization.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PivotBlock {
    /// The one or two rows and columns of its block of `D`.
    pub rows: Range<usize>,
    /// The rows and columns that it first exchanged, within what was left of the matrix. The first
    /// is one of `rows`.
    pub exchanged: (usize, usize),
}

/// The steps that LAPACK's pivots stand for, in their order, unless the pivots are not valid.
pub fn pivot_blocks(uplo: Uplo, pivots: &[i32]) -> Option<Vec<PivotBlock>> {
    let n = pivots.len();
    // The upper form is the lower one, counted from the other end.
    let index = |step: usize| if uplo == Uplo::Lower { step } else { n - 1 - step };
    let (mut blocks, mut step) = (Vec::new(), 0);
    while step < n {
        let pivot = pivots[index(step)];
        let last = step + usize::from(pivot < 0);
        let other = (pivot.unsigned_abs() as usize).checked_sub(1).filter(|&other| other < n)?;
        if last >= n || pivots[index(last)] != pivot || index(other) < last {
            return None;
        }
        let first = index(step).min(index(last));
        blocks.push(PivotBlock {
            rows: first..first + last - step + 1,
            exchanged: (index(last), other),
        });
        step = last + 1;
    }
    Some(blocks)
}

/// The value as a `c64`.
pub fn widen<T: Scalar>(value: T) -> c64 {
    c64::new(value.real().into(), value.imag().into())
}

/// The value of type `T` nearest to this one.
pub fn narrow<T: Scalar>(value: c64) -> T {
    T::from_parts(Real::nearest(value.re), Real::nearest(value.im))
}

/// The inverse of a 2×2 pivot block, by rows. It squares no element, and so overflows late.
pub fn inverse_of_block<T: Scalar>(block: [[T; 2]; 2]) -> [[T; 2]; 2] {
    let [[first, above], [below, second]] = block.map(|row| row.map(widen));
    let (first, second) = (first.fdiv(above), second.fdiv(below));
    let excess = first * second - 1.0;
    let (left, right) = ((above * excess).finv(), (below * excess).finv());
    [[second * left, -right], [-left, first * right]].map(|row| row.map(narrow))
}

/// Whether a scalar type has single precision.
#[inline]
pub const fn is_single(ty: ElementType) -> bool {
    matches!(ty, ElementType::F32 | ElementType::C32)
}

/// Whether a type has double precision.
pub const fn is_double(ty: ElementType) -> bool {
    matches!(ty, ElementType::F64 | ElementType::C64)
}

/// The exponents of two beyond which [`balancing_factor`] or its reciprocal would leave a type.
pub fn balancing_limit(ty: ElementType) -> i32 {
    if is_single(ty) { 120 } else { 1000 }
}

/// The power of two that brings a matrix whose largest part is `largest` near to 1, or 1 if its
/// exponent is within `±band`.
pub fn balancing_factor(largest: f64, band: i32, ty: ElementType) -> f64 {
    let (exponent, limit) = ((largest.to_bits() >> 52) as i32 - 1023, balancing_limit(ty));
    if largest == 0.0 || exponent.abs() <= band {
        1.0
    } else {
        2_f64.powi(-exponent.clamp(-limit, limit))
    }
}

/// The exponent of two of a value's larger part, unless that is zero or infinite, or all is NaN.
#[inline(always)]
pub fn logb(value: c64) -> Option<i32> {
    let size = value.re.abs().max(value.im.abs());
    // The bits of a subnormal number do not show its exponent.
    let lift = if size < f64::MIN_POSITIVE { 64 } else { 0 };
    let exponent = ((size * power_of_two(lift)).to_bits() >> 52) as i32 - 1023 - lift;
    (size > 0.0 && size.is_finite()).then_some(exponent)
}

/// It stands in for the infinite exponent that would bring a line of zeros to 1.
pub const BEYOND_ANY_SHIFT: i32 = 8192;

/// `value·2^exponent`, for any exponent, rounded once.
#[inline(always)]
pub fn ldexp(value: f64, exponent: i32) -> f64 {
    // Three factors cross the whole range. The largest comes last, so that only it can round.
    let within = |exponent: i32| exponent.clamp(-1022, 1023);
    let last = within(exponent);
    let middle = within(exponent - last);
    value
        * power_of_two(within(exponent - last - middle))
        * power_of_two(middle)
        * power_of_two(last)
}

/// [`ldexp`] for both parts.
#[inline]
pub fn times_power_of_two(value: c64, exponent: i64) -> c64 {
    // Beyond this, every number overflows or vanishes.
    let exponent = exponent.clamp(-2200, 2200) as i32;
    c64::new(ldexp(value.re, exponent), ldexp(value.im, exponent))
}

#[inline(always)]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// A product of pivots as `mantissa·2^exponent`, which does not overflow on the way.
#[allow(missing_docs)]
pub struct Determinant {
    pub mantissa: c64,
    pub exponent: i64,
}

impl Determinant {
    /// The product with one more factor.
    pub fn times<T: Scalar>(mut self, factor: T) -> Determinant {
        let factor = self.take_exponent(widen(factor));
        self.mantissa = self.take_exponent(self.mantissa * factor);
        self
    }

    fn take_exponent(&mut self, value: c64) -> c64 {
        let exponent = logb(value).map_or(0, i64::from);
        self.exponent += exponent;
        times_power_of_two(value, -exponent)
    }

    /// The nearest number of type `T`.
    pub fn value<T: Scalar>(&self) -> T {
        narrow(times_power_of_two(self.mantissa, self.exponent))
    }
}

/// Element `i` of the vector with which a matrix is probed. Sizes lie between ½ and 1,
/// and signs follow no pattern that a matrix is likely to share.
#[inline]
pub fn probe(i: usize) -> f32 {
    let mixed = (i as u32 + 1).wrapping_mul(0x9E37_79B9);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x85EB_CA6B);
    f32::from_bits(mixed & 1 << 31 | 0.5_f32.to_bits() | mixed >> 8 & 0x7F_FFFF)
}

/// LAPACK's eigenvalue and SVD routines divide and conquer above this order.
pub const LARGEST_UNDIVIDED: usize = 25;

/// Whether an element of `Vᴴ·V·x − x` is too large for orthonormal columns of so many rows, if `x`
/// is the [`probe`].
pub fn has_drifted<T: Scalar>(defect: T, rows: usize) -> bool {
    let epsilon = if is_single(T::TYPE) { f32::EPSILON.into() } else { f64::EPSILON };
    let size = widen(defect).norm();
    size.is_nan() || size > (16 + 2 * rows) as f64 * epsilon
}
