//! Substitution, on packs.

use super::factor::any;
use super::pack::{Grid, Pack, in_blocks};
use super::vectors::Wide;
use mathmux_api::{Diag, Op, Uplo};
use num_traits::Float;
use pulp::Simd;

/// A solve with one stored triangle.
#[derive(Clone, Copy)]
pub(super) struct Sweep {
    pub uplo: Uplo,
    pub diag: Diag,
    pub is_transposed: bool,
    pub conj: bool,
}

impl Sweep {
    #[inline(always)]
    pub fn new(uplo: Uplo, diag: Diag, op: Op) -> Sweep {
        Sweep { uplo, diag, is_transposed: op != Op::None, conj: op == Op::Adjoint }
    }

    /// Solves for the first column of `x`. If `a` has one lane, it serves all those of `x`.
    ///
    /// # Safety
    /// `a` holds the triangle, of order `n`, and `x` has as many rows.
    #[inline(always)]
    pub unsafe fn run<A: Simd, S: Simd, T: Wide>(
        self,
        mut a: Grid<A, T>,
        mut x: Grid<S, T>,
        n: usize,
    ) {
        if self.is_transposed {
            a = a.t();
        }
        if (self.uplo == Uplo::Upper) != self.is_transposed {
            (a, x) = (a.upside_down(n).t().upside_down(n).t(), x.upside_down(n));
        }
        // SAFETY: passed on from the caller.
        unsafe { in_blocks!(0..n, first, LEN => self.rows::<A, S, T, LEN>(a, x, first)) }
    }

    /// `LEN` rows of a forward substitution.
    #[inline(always)]
    unsafe fn rows<A: Simd, S: Simd, T: Wide, const LEN: usize>(
        self,
        a: Grid<A, T>,
        x: Grid<S, T>,
        first: usize,
    ) {
        // conj(A)·x = b is A·conj(x) = conj(b).
        let (simd, conj) = (x.simd, self.conj);
        // SAFETY: passed on from the caller.
        unsafe {
            let mut sums: [Pack<S, T>; LEN] =
                std::array::from_fn(|i| x.get(first + i, 0).conjugate_if(conj));
            for k in 0..first {
                let known = x.get(k, 0).conjugate_if(conj);
                for (i, sum) in sums.iter_mut().enumerate() {
                    *sum = sum.less_product(a.get(first + i, k).widened(simd), known);
                }
            }
            for i in 0..LEN {
                for k in 0..i {
                    sums[i] =
                        sums[i].less_product(a.get(first + i, first + k).widened(simd), sums[k]);
                }
                if self.diag == Diag::NonUnit {
                    sums[i] = quotient(sums[i], a.get(first + i, first + i));
                }
                x.set(first + i, 0, sums[i].conjugate_if(conj));
            }
        }
    }
}

/// `x / divisor`, by a reciprocal, which does not have to wait for `x`.
#[inline(always)]
fn quotient<A: Simd, S: Simd, T: Wide>(mut x: Pack<S, T>, mut divisor: Pack<A, T>) -> Pack<S, T> {
    if any::<A, T>(divisor.magnitude(), |size| size < T::Real::min_positive_value()) {
        let lift = divisor.lift();
        x = x.scaled(Pack::<A, T>::real(divisor.simd, lift).widened(x.simd).re);
        divisor = divisor.scaled(lift);
    }
    x.times(divisor.reciprocal().widened(x.simd))
}
