//! pulp's vectors, by element type.

use mathmux_api::{Real, Scalar, c32, c64};
use pulp::Simd;

/// A scalar that fills vectors of any width.
pub(crate) trait Wide: Scalar<Real: WideReal> {
    type Vector<S: Simd>: Copy;

    fn splat<S: Simd>(simd: S, value: Self) -> Self::Vector<S>;
    fn plus<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    /// The sum of the lanes.
    fn total<S: Simd>(simd: S, a: Self::Vector<S>) -> Self;
    fn times<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    /// `a·b + c`, fused where that is quick.
    fn times_plus<S: Simd>(
        simd: S,
        factors: [Self::Vector<S>; 2],
        c: Self::Vector<S>,
    ) -> Self::Vector<S>;
}

/// What only vectors of reals have.
pub(crate) trait WideReal: Real {
    type Parts<S: Simd>: Copy;

    fn all<S: Simd>(simd: S, value: Self) -> Self::Parts<S>;
    fn sum<S: Simd>(simd: S, a: Self::Parts<S>, b: Self::Parts<S>) -> Self::Parts<S>;
    fn product<S: Simd>(simd: S, a: Self::Parts<S>, b: Self::Parts<S>) -> Self::Parts<S>;
    fn quotient<S: Simd>(simd: S, a: Self::Parts<S>, b: Self::Parts<S>) -> Self::Parts<S>;
    /// `c − a·b`, fused.
    fn less_product<S: Simd>(
        simd: S,
        c: Self::Parts<S>,
        factors: [Self::Parts<S>; 2],
    ) -> Self::Parts<S>;
    fn negative<S: Simd>(simd: S, a: Self::Parts<S>) -> Self::Parts<S>;
    fn absolute<S: Simd>(simd: S, a: Self::Parts<S>) -> Self::Parts<S>;
    fn root<S: Simd>(simd: S, a: Self::Parts<S>) -> Self::Parts<S>;
    /// `a` without its sign and its fraction.
    fn binade<S: Simd>(simd: S, a: Self::Parts<S>) -> Self::Parts<S>;
    /// Exchanges the lanes of a pair in which the first of `compared` is greater.
    fn exchange_if_greater<S: Simd>(
        simd: S,
        compared: [Self::Parts<S>; 2],
    ) -> impl Fn([Self::Parts<S>; 2]) -> [Self::Parts<S>; 2];
    /// The first choice in the lanes where `a > b`, and the second in the others.
    fn if_greater<S: Simd>(
        simd: S,
        compared: [Self::Parts<S>; 2],
        choices: [Self::Parts<S>; 2],
    ) -> Self::Parts<S>;
}

macro_rules! wide {
    ($($T:ty: $Vector:ident $splat:ident $add:ident $total:ident $mul:ident $mul_add:ident;)*) => {$(
        impl Wide for $T {
            type Vector<S: Simd> = S::$Vector;

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: $T) -> S::$Vector { simd.$splat(value) }
            #[inline(always)]
            fn plus<S: Simd>(simd: S, a: S::$Vector, b: S::$Vector) -> S::$Vector { simd.$add(a, b) }
            #[inline(always)]
            fn total<S: Simd>(simd: S, a: S::$Vector) -> $T { simd.$total(a) }
            #[inline(always)]
            fn times<S: Simd>(simd: S, a: S::$Vector, b: S::$Vector) -> S::$Vector { simd.$mul(a, b) }
            #[inline(always)]
            fn times_plus<S: Simd>(simd: S, [a, b]: [S::$Vector; 2], c: S::$Vector) -> S::$Vector {
                simd.$mul_add(a, b, c)
            }
        }
    )*};
}

macro_rules! wide_real {
    ($($R:ty: $V:ident $splat:ident $add:ident $mul:ident $div:ident $less:ident $abs:ident $sqrt:ident
       $greater:ident $select:ident $and:ident $xor:ident;)*) => {$(
        impl WideReal for $R {
            type Parts<S: Simd> = S::$V;

            #[inline(always)]
            fn all<S: Simd>(simd: S, value: $R) -> S::$V { simd.$splat(value) }
            #[inline(always)]
            fn sum<S: Simd>(simd: S, a: S::$V, b: S::$V) -> S::$V { simd.$add(a, b) }
            #[inline(always)]
            fn product<S: Simd>(simd: S, a: S::$V, b: S::$V) -> S::$V { simd.$mul(a, b) }
            #[inline(always)]
            fn quotient<S: Simd>(simd: S, a: S::$V, b: S::$V) -> S::$V { simd.$div(a, b) }
            #[inline(always)]
            fn less_product<S: Simd>(simd: S, c: S::$V, [a, b]: [S::$V; 2]) -> S::$V { simd.$less(a, b, c) }
            #[inline(always)]
            fn negative<S: Simd>(simd: S, a: S::$V) -> S::$V { simd.$mul(a, simd.$splat(-1.0)) }
            #[inline(always)]
            fn absolute<S: Simd>(simd: S, a: S::$V) -> S::$V { simd.$abs(a) }
            #[inline(always)]
            fn root<S: Simd>(simd: S, a: S::$V) -> S::$V { simd.$sqrt(a) }
            #[inline(always)]
            fn binade<S: Simd>(simd: S, a: S::$V) -> S::$V { simd.$and(a, simd.$splat(<$R>::INFINITY)) }
            #[inline(always)]
            fn exchange_if_greater<S: Simd>(simd: S, compared: [S::$V; 2]) -> impl Fn([S::$V; 2]) -> [S::$V; 2] {
                // The compiler would turn a mask that it sees into masked stores, which are slow on AMD's processors.
                let bits = [simd.$splat(<$R>::from_bits(!0)), simd.$splat(0.0)];
                let mask = std::hint::black_box(Self::if_greater(simd, compared, bits));
                #[inline(always)]
                move |[a, b]| {
                    let difference = simd.$and(simd.$xor(a, b), mask);
                    [simd.$xor(a, difference), simd.$xor(b, difference)]
                }
            }
            #[inline(always)]
            fn if_greater<S: Simd>(simd: S, [a, b]: [S::$V; 2], [yes, no]: [S::$V; 2]) -> S::$V {
                simd.$select(simd.$greater(a, b), yes, no)
            }
        }
    )*};
}

wide! {
    f32: f32s splat_f32s add_f32s reduce_sum_f32s mul_f32s mul_add_e_f32s;
    f64: f64s splat_f64s add_f64s reduce_sum_f64s mul_f64s mul_add_e_f64s;
    c32: c32s splat_c32s add_c32s reduce_sum_c32s mul_c32s mul_add_e_c32s;
    c64: c64s splat_c64s add_c64s reduce_sum_c64s mul_c64s mul_add_e_c64s;
}

wide_real! {
    f32: f32s splat_f32s add_f32s mul_f32s div_f32s negate_mul_add_f32s abs_f32s sqrt_f32s
        greater_than_f32s select_f32s and_f32s xor_f32s;
    f64: f64s splat_f64s add_f64s mul_f64s div_f64s negate_mul_add_f64s abs_f64s sqrt_f64s
        greater_than_f64s select_f64s and_f64s xor_f64s;
}

/// Runs `body` as a function of its own, compiled for these vectors.
#[inline(always)]
pub(crate) fn compiled_for<S: Simd, R>(simd: S, body: impl FnOnce() -> R) -> R {
    simd.vectorize(body)
}

/// A processor's vectors. All of these come with a fused multiply-add.
#[derive(Clone, Copy)]
pub(crate) enum Vectors {
    #[cfg(target_arch = "x86_64")]
    V3(pulp::x86::V3),
    #[cfg(target_arch = "x86_64")]
    V4(pulp::x86::V4),
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
}

impl Vectors {
    /// The widest that this processor has, if it has any.
    pub fn widest() -> Option<Vectors> {
        let all: [Option<Vectors>; _] = [
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V4::try_new().map(Vectors::V4),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::try_new().map(Vectors::V3),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::try_new().map(Vectors::Neon),
        ];
        all.into_iter().flatten().next()
    }

    /// The AVX2 that all of these include.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub fn avx2(self) -> pulp::x86::V3 {
        match self {
            Vectors::V3(simd) => simd,
            Vectors::V4(simd) => *simd,
        }
    }

    /// Runs scalar code, which needs only the multiply-add, and so is compiled once.
    #[inline(always)]
    pub fn with_fma(self, body: impl FnOnce()) {
        #[cfg(target_arch = "x86_64")]
        compiled_for(self.avx2(), body);
        #[cfg(not(target_arch = "x86_64"))]
        body()
    }
}

/// Runs `$body` with `$simd` as the widest of `$vectors`.
macro_rules! with_widest {
    ($vectors:expr, $simd:ident => $body:expr) => {
        match $vectors {
            #[cfg(target_arch = "x86_64")]
            $crate::small::Vectors::V4($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::small::Vectors::V3($simd) => $body,
            #[cfg(target_arch = "aarch64")]
            $crate::small::Vectors::Neon($simd) => $body,
        }
    };
}
pub(super) use with_widest;
