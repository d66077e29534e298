//! A real number of each of several problems, with the operators of one number.

use super::pack::{MOST_LANES, Pack, Parts};
use super::vectors::{Wide, WideReal};
use pulp::Simd;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A vector of reals. It is laid out as the real or the imaginary parts of a [`Pack`].
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Lanes<S: Simd, R: WideReal> {
    pub simd: S,
    pub parts: R::Parts<S>,
}

/// The real numbers that go with packs of `T`.
pub(super) type Reals<S, T> = Lanes<S, <T as mathmux_api::Scalar>::Real>;

impl<S: Simd, R: WideReal> Lanes<S, R> {
    pub const COUNT: usize = size_of::<R::Parts<S>>() / size_of::<R>();

    #[inline(always)]
    pub fn splat(simd: S, value: R) -> Self {
        Lanes { simd, parts: R::all(simd, value) }
    }

    /// A constant in every lane.
    #[inline(always)]
    pub fn of(simd: S, value: f64) -> Self {
        Self::splat(simd, R::nearest(value))
    }

    #[inline(always)]
    fn with(self, parts: R::Parts<S>) -> Self {
        Lanes { parts, ..self }
    }

    /// The number in each lane, and zeros after those.
    #[inline(always)]
    pub fn to_array(self) -> [R; MOST_LANES] {
        let mut lanes = [R::zero(); MOST_LANES];
        // SAFETY: a vector is its lanes, and has no more than these.
        unsafe { lanes.as_mut_ptr().cast::<R::Parts<S>>().write_unaligned(self.parts) };
        lanes
    }

    /// [`to_array`](Self::to_array) for small whole numbers.
    #[inline(always)]
    pub fn to_indices(self) -> [usize; MOST_LANES] {
        let mut indices = [0; MOST_LANES];
        for (index, number) in indices.iter_mut().zip(self.to_array()).take(Self::COUNT) {
            *index = Into::<f64>::into(number) as i32 as usize;
        }
        indices
    }

    /// `self + a·b`, fused.
    #[inline(always)]
    pub fn plus_product(self, a: Self, b: Self) -> Self {
        self.less_product(-a, b)
    }

    /// `self − a·b`, fused.
    #[inline(always)]
    pub fn less_product(self, a: Self, b: Self) -> Self {
        self.with(R::less_product(self.simd, self.parts, [a.parts, b.parts]))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.with(R::absolute(self.simd, self.parts))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.with(R::root(self.simd, self.parts))
    }

    /// The largest power of two that is not above the magnitude, or zero if that is subnormal.
    #[inline(always)]
    pub fn binade(self) -> Self {
        self.with(R::binade(self.simd, self.parts))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.exceeds(other).select(self, other)
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.exceeds(other).select(other, self)
    }

    /// This, negated in the lanes where `other` is negative.
    #[inline(always)]
    pub fn times_sign_of(self, other: Self) -> Self {
        Self::of(self.simd, 0.0).exceeds(other).select(-self, self)
    }

    /// The lanes where this is greater, which those with a NaN are not.
    #[inline(always)]
    pub fn exceeds(self, other: Self) -> Mask<S, R> {
        Mask([self, other])
    }
}

/// The lanes in which the first of two vectors is greater.
#[derive(Clone, Copy)]
pub(super) struct Mask<S: Simd, R: WideReal>([Lanes<S, R>; 2]);

impl<S: Simd, R: WideReal> Mask<S, R> {
    /// `yes` in these lanes, and `no` in the others.
    #[inline(always)]
    pub fn select(self, yes: Lanes<S, R>, no: Lanes<S, R>) -> Lanes<S, R> {
        let Mask([a, b]) = self;
        yes.with(R::if_greater(yes.simd, [a.parts, b.parts], [yes.parts, no.parts]))
    }

    /// [`select`](Self::select) for packs.
    #[inline(always)]
    pub fn select_pack<T: Wide<Real = R>>(self, yes: Pack<S, T>, no: Pack<S, T>) -> Pack<S, T> {
        yes.if_greater([self.0[0].parts, self.0[1].parts], no)
    }

    /// Whether there is such a lane.
    #[inline(always)]
    pub fn any(self) -> bool {
        let (a, b) = (self.0[0].to_array(), self.0[1].to_array());
        let mut any = false;
        for lane in 0..Lanes::<S, R>::COUNT {
            any |= a[lane] > b[lane];
        }
        any
    }
}

impl<S: Simd, R: WideReal> Neg for Lanes<S, R> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.with(R::negative(self.simd, self.parts))
    }
}

impl<S: Simd, R: WideReal> Add for Lanes<S, R> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.with(R::sum(self.simd, self.parts, other.parts))
    }
}

impl<S: Simd, R: WideReal> Sub for Lanes<S, R> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.add(other.neg())
    }
}

impl<S: Simd, R: WideReal> Mul for Lanes<S, R> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        self.with(R::product(self.simd, self.parts, other.parts))
    }
}

impl<S: Simd, R: WideReal> Div for Lanes<S, R> {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        self.with(R::quotient(self.simd, self.parts, other.parts))
    }
}

/// What packs have to do with real numbers.
impl<S: Simd, T: Wide> Pack<S, T> {
    #[inline(always)]
    fn lanes_of(self, parts: Parts<S, T>) -> Reals<S, T> {
        Lanes { simd: self.simd, parts }
    }

    #[inline(always)]
    pub fn from_reals(re: Reals<S, T>) -> Self {
        Pack::real(re.simd, re.parts)
    }

    #[inline(always)]
    pub fn real_part(self) -> Reals<S, T> {
        self.lanes_of(self.re)
    }

    #[inline(always)]
    pub fn imaginary_part(self) -> Reals<S, T> {
        if T::TYPE.is_complex() { self.lanes_of(self.im) } else { Lanes::of(self.simd, 0.0) }
    }

    /// `|re| + |im|`
    #[inline(always)]
    pub fn size(self) -> Reals<S, T> {
        self.lanes_of(self.magnitude())
    }

    /// `sum + |self|²`
    #[inline(always)]
    pub fn square_added_to(self, sum: Reals<S, T>) -> Reals<S, T> {
        let (re, im) = (self.real_part(), self.imaginary_part());
        let sum = sum.plus_product(re, re);
        if T::TYPE.is_complex() { sum.plus_product(im, im) } else { sum }
    }

    #[inline(always)]
    pub fn times_reals(self, factor: Reals<S, T>) -> Self {
        self.scaled(factor.parts)
    }
}

/// A sum of squares below this may have lost digits to underflow.
#[inline(always)]
pub(super) fn least_safe_square<R: WideReal>() -> R {
    R::min_positive_value() / R::epsilon()
}

/// The power of two that gives even the least subnormal number a normal square. Its reciprocal
/// gives the largest number a finite one.
#[inline(always)]
pub(super) fn rescue_factor<R: WideReal>() -> R {
    (R::min_positive_value().sqrt() * R::epsilon()).recip()
}
