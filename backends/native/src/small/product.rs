//! gemm, with vectors down the columns.

use super::Vectors;
use super::pack::in_blocks;
use super::vectors::{Wide, compiled_for};
use crate::each::conjugate_if;
use mathmux_api::Op;
use mathmux_api::calls::raw::Gemm;
use pulp::Simd;
use std::mem::MaybeUninit;

/// Up to this order the operands stay in the nearest caches, so packing them does not pay.
pub(super) const LARGEST_ORDER: usize = 64;

/// `c = alpha·a·b + beta·c` for a column-major `a` and `c`.
struct Product<T> {
    alpha: T,
    beta: T,
    sizes: [usize; 3],
    a: (*const T, isize),
    b: (*const T, [isize; 2]),
    conjugates_b: bool,
    c: (*mut T, isize),
}

/// Multiplies each problem of a call.
///
/// # Safety
/// The call is valid, and no operand has more than [`LARGEST_ORDER`] rows or columns.
#[inline(always)]
pub(super) unsafe fn gemm<T: Wide>(vectors: Vectors, call: &Gemm<T>, count: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Vectors::V4(simd) = vectors
        && let Some(kernel) = super::masked::kernel_for(simd, call)
    {
        // SAFETY: it is the kernel for this call.
        return unsafe { kernel(call, count) };
    }
    let (Gemm { op_a, op_b, alpha, beta, .. }, a, b, c) = (*call, &call.a, &call.b, &call.c);
    let mut product = Product {
        alpha,
        beta,
        sizes: [c.rows(), c.cols(), a.shape_after(op_a).1],
        a: (a.ptr(), a.strides[1]),
        b: (b.ptr(), if op_b == Op::None { [1, b.strides[1]] } else { [b.strides[1], 1] }),
        conjugates_b: op_b == Op::Adjoint,
        c: (c.ptr(), c.strides[1]),
    };
    for _ in 0..count {
        // SAFETY: these are the matrices of one problem.
        unsafe {
            if op_a == Op::None {
                product.run(vectors)
            } else {
                product.run_transposed(vectors, op_a)
            }
        }
        product.a.0 = product.a.0.wrapping_offset(a.strides[2]);
        product.b.0 = product.b.0.wrapping_offset(b.strides[2]);
        product.c.0 = product.c.0.wrapping_offset(c.strides[2]);
    }
}

/// The methods are `unsafe` because they trust the matrices to be valid.
impl<T: Wide> Product<T> {
    /// Runs on a copy of `op(a)`.
    #[inline(never)]
    unsafe fn run_transposed(&self, vectors: Vectors, op: Op) {
        let (mut copy, [m, _, depth]) =
            ([MaybeUninit::<T>::uninit(); LARGEST_ORDER * LARGEST_ORDER], self.sizes);
        // SAFETY: the loops stay within `op(a)`, and the copy has room for it.
        unsafe {
            for i in 0..m {
                for j in 0..depth {
                    let value = *self.a.0.offset(j as isize + i as isize * self.a.1);
                    copy.get_unchecked_mut(i + j * m).write(conjugate_if(op == Op::Adjoint, value));
                }
            }
            Product { a: (copy.as_ptr().cast(), m as isize), ..*self }.run(vectors)
        }
    }

    /// Each width takes the rows that it can, and leaves the rest to the next.
    #[inline(always)]
    unsafe fn run(&self, vectors: Vectors) {
        // SAFETY: each width takes only rows that the product has.
        unsafe {
            let done = match vectors {
                #[cfg(target_arch = "x86_64")]
                Vectors::V4(simd) => {
                    self.rows(pulp::x86::V3_128b(*simd), self.rows(*simd, self.rows(simd, 0)))
                }
                #[cfg(target_arch = "x86_64")]
                Vectors::V3(simd) => self.rows(pulp::x86::V3_128b(simd), self.rows(simd, 0)),
                #[cfg(target_arch = "aarch64")]
                Vectors::Neon(simd) => self.rows(simd, 0),
            };
            self.rows(pulp::Scalar, done);
        }
    }

    /// Works from row `first` on, and gives the first that it leaves.
    #[inline(always)]
    unsafe fn rows<S: Simd>(&self, simd: S, mut first: usize) -> usize {
        let (m, width) = (self.sizes[0], size_of::<T::Vector<S>>() / size_of::<T>());
        // SAFETY: each vector lies within the rows. Two that overlap get the same values.
        unsafe {
            // Only the widest vectors come with enough registers for four.
            while const { size_of::<T::Vector<S>>() == 64 } && m - first >= 4 * width {
                self.panel(simd, [0, 1, 2, 3].map(|vector| first + vector * width));
                first += 4 * width;
            }
            while m - first > width {
                let second = (first + width).min(m - width);
                self.panel(simd, [first, second]);
                first = second + width;
            }
            if m - first == width {
                self.panel(simd, [first]);
                first = m;
            }
        }
        first
    }

    /// The vectors that start at these rows, in all columns.
    #[inline(always)]
    unsafe fn panel<S: Simd, const P: usize>(&self, simd: S, rows: [usize; P]) {
        compiled_for(
            simd,
            #[inline(always)]
            // SAFETY: the vectors lie within the rows, and the blocks within the columns.
            move || unsafe {
                in_blocks!(0..self.sizes[1], j, J => self.patch::<S, P, J>(simd, rows, j))
            },
        )
    }

    #[inline(always)]
    unsafe fn patch<S: Simd, const P: usize, const J: usize>(
        &self,
        simd: S,
        rows: [usize; P],
        first: usize,
    ) {
        let Product { alpha, beta, a: (mut a, a_ld), b: (b, [down, across]), c: (c, c_ld), .. } =
            *self;
        let zero = T::splat(simd, T::zero());
        let mut sums = [[zero; P]; J];
        // SAFETY: the patch lies within `c`, and so its rows within `a` and its columns within `b`.
        unsafe {
            let mut b = b.offset(first as isize * across);
            for _ in 0..self.sizes[2] {
                let column = rows.map(|i| a.add(i).cast::<T::Vector<S>>().read_unaligned());
                for (j, sums) in sums.iter_mut().enumerate() {
                    let value = *b.offset(j as isize * across);
                    let factor = T::splat(simd, conjugate_if(self.conjugates_b, value));
                    for p in 0..P {
                        sums[p] = T::times_plus(simd, [column[p], factor], sums[p]);
                    }
                }
                (a, b) = (a.wrapping_offset(a_ld), b.wrapping_offset(down));
            }
            for (j, mut sums) in sums.into_iter().enumerate() {
                let at = rows
                    .map(|i| c.offset((first + j) as isize * c_ld).add(i).cast::<T::Vector<S>>());
                for p in 0..P {
                    sums[p] = T::times(simd, sums[p], T::splat(simd, alpha));
                    if !beta.is_zero() {
                        sums[p] = T::times_plus(
                            simd,
                            [at[p].read_unaligned(), T::splat(simd, beta)],
                            sums[p],
                        );
                    }
                }
                for p in 0..P {
                    at[p].write_unaligned(sums[p]);
                }
            }
        }
    }
}
