//! gemm of a few real rows and columns with AVX-512, whose masks let one vector hold a whole column.
//! All of the result then stays in registers for a single pass.

use mathmux_api::calls::raw::Gemm;
use mathmux_api::{ElementType, Op, Scalar};
use pulp::x86::V4;
use std::arch::x86_64::*;
use std::mem::transmute_copy;

/// The most rows or columns of the result.
const LARGEST_ORDER: usize = 8;

/// A vector whose masked lanes are neither read nor written. Its methods need AVX-512.
trait Column: Copy {
    type Real;

    unsafe fn splat(value: Self::Real) -> Self;
    unsafe fn load(mask: u8, from: *const Self::Real) -> Self;
    unsafe fn store(self, mask: u8, to: *mut Self::Real);
    unsafe fn times(self, other: Self) -> Self;
    unsafe fn times_plus(self, other: Self, sum: Self) -> Self;
}

macro_rules! columns {
    ($($Vector:ty, $Real:ty: $splat:ident $load:ident $store:ident $mul:ident $fma:ident;)*) => {$(
        #[allow(unsafe_op_in_unsafe_fn, reason = "each method is one instruction, and asks what that does")]
        impl Column for $Vector {
            type Real = $Real;

            #[inline(always)]
            unsafe fn splat(value: $Real) -> Self { $splat(value) }
            #[inline(always)]
            unsafe fn load(mask: u8, from: *const $Real) -> Self { $load(mask, from) }
            #[inline(always)]
            unsafe fn store(self, mask: u8, to: *mut $Real) { $store(to, mask, self) }
            #[inline(always)]
            unsafe fn times(self, other: Self) -> Self { $mul(self, other) }
            #[inline(always)]
            unsafe fn times_plus(self, other: Self, sum: Self) -> Self { $fma(self, other, sum) }
        }
    )*};
}

columns! {
    __m256, f32: _mm256_set1_ps _mm256_maskz_loadu_ps _mm256_mask_storeu_ps _mm256_mul_ps _mm256_fmadd_ps;
    __m256d, f64: _mm256_set1_pd _mm256_maskz_loadu_pd _mm256_mask_storeu_pd _mm256_mul_pd _mm256_fmadd_pd;
    __m512d, f64: _mm512_set1_pd _mm512_maskz_loadu_pd _mm512_mask_storeu_pd _mm512_mul_pd _mm512_fmadd_pd;
}

/// Runs the first `count` problems of a valid call.
pub(super) type Kernel<T> = unsafe fn(&Gemm<T>, usize);

/// The kernel for a call, if there is one.
#[inline(always)]
pub(super) fn kernel_for<T: Scalar>(_: V4, call: &Gemm<T>) -> Option<Kernel<T>> {
    let [m, n, _] = call.c.shape;
    let kernels = match m {
        _ if call.op_a != Op::None || m > LARGEST_ORDER => return None,
        _ if const { matches!(T::TYPE, ElementType::F32) } => &const { kernels::<T, __m256>() },
        ..=4 if const { matches!(T::TYPE, ElementType::F64) } => &const { kernels::<T, __m256d>() },
        _ if const { matches!(T::TYPE, ElementType::F64) } => &const { kernels::<T, __m512d>() },
        _ => return None,
    };
    kernels.get(n.wrapping_sub(1)).copied()
}

/// One for each number of columns.
const fn kernels<T: Scalar, V: Column>() -> [Kernel<T>; LARGEST_ORDER] {
    [
        multiply::<T, V, 1>,
        multiply::<T, V, 2>,
        multiply::<T, V, 3>,
        multiply::<T, V, 4>,
        multiply::<T, V, 5>,
        multiply::<T, V, 6>,
        multiply::<T, V, 7>,
        multiply::<T, V, 8>,
    ]
}

/// # Safety
/// The processor has AVX-512, and `V` holds a column of `T`. The call is valid, does not transpose
/// `a`, and has `N` columns.
#[target_feature(enable = "avx512f,avx512vl,fma")]
unsafe fn multiply<T: Scalar, V: Column, const N: usize>(call: &Gemm<T>, count: usize) {
    let Gemm { op_b, alpha, beta, a, b, c, .. } = call;
    let (mask, reads_c) = (u8::MAX >> (8 - c.rows()), !beta.is_zero());
    let [down, across] = if *op_b == Op::None { [1, b.strides[1]] } else { [b.strides[1], 1] };
    let (a_ld, c_ld, depth) = (a.strides[1], c.strides[1], a.cols());
    // SAFETY: the lanes that the mask lets through are a column of one of the call's matrices.
    unsafe {
        let [zero, alpha, beta] =
            [T::zero(), *alpha, *beta].map(|value| V::splat(transmute_copy(&value)));
        for k in 0..count as isize {
            let mut column = a.ptr().offset(k * a.strides[2]).cast::<V::Real>();
            let mut row = b.ptr().offset(k * b.strides[2]).cast::<V::Real>();
            let mut sums = [zero; N];
            for _ in 0..depth {
                let terms = V::load(mask, column);
                for (j, sum) in sums.iter_mut().enumerate() {
                    *sum = terms.times_plus(V::splat(row.offset(j as isize * across).read()), *sum);
                }
                (column, row) = (column.wrapping_offset(a_ld), row.wrapping_offset(down));
            }
            let first = c.ptr().offset(k * c.strides[2]).cast::<V::Real>();
            for sum in &mut sums {
                *sum = sum.times(alpha);
            }
            // All loads go first: one would wait for a store whose masked lanes it overlaps.
            if reads_c {
                for (j, sum) in sums.iter_mut().enumerate() {
                    *sum = V::load(mask, first.offset(j as isize * c_ld)).times_plus(beta, *sum);
                }
            }
            for (j, sum) in sums.iter().enumerate() {
                sum.store(mask, first.offset(j as isize * c_ld));
            }
        }
    }
}
