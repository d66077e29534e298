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
    /// Whether the diagonal is stored as its reciprocals.
    pub has_reciprocals: bool,
}

impl Sweep {
    #[inline(always)]
    pub fn new(uplo: Uplo, diag: Diag, op: Op) -> Sweep {
        Sweep {
            uplo,
            diag,
            is_transposed: op != Op::None,
            conj: op == Op::Adjoint,
            has_reciprocals: false,
        }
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
        // SAFETY: the blocks cover the `n` rows of the triangle, and no more.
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
        // SAFETY: these rows, and those before them, lie within the triangle and `x`.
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
                if self.has_reciprocals {
                    sums[i] = sums[i].times(a.get(first + i, first + i).widened(simd));
                } else if self.diag == Diag::NonUnit {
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

/// Sets `x` to column `j` of the inverse of `L·U`.
///
/// # Safety
/// `lu` holds factors of order `n`, with the reciprocals of `U`'s diagonal. `x` has as many rows.
#[inline(always)]
pub(super) unsafe fn inverse_column<S: Simd, T: Wide>(
    lu: Grid<S, T>,
    n: usize,
    j: usize,
    x: Grid<S, T>,
) {
    let zero = Pack::splat(x.simd, T::zero());
    // SAFETY: all indices are under `n`, and the first pass writes all of `x` before it is read.
    unsafe {
        for i in 0..j {
            x.set(i, 0, zero);
        }
        x.set(j, 0, Pack::splat(x.simd, T::one()));
        for i in j + 1..n {
            x.set(i, 0, lu.get(i, j).negated());
        }
        Sweep::new(Uplo::Lower, Diag::Unit, Op::None).run(
            lu.corner(j + 1, j + 1),
            x.corner(j + 1, 0),
            n - j - 1,
        );
        Sweep { has_reciprocals: true, ..Sweep::new(Uplo::Upper, Diag::NonUnit, Op::None) }
            .run(lu, x, n);
    }
}
