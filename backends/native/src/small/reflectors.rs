//! Householder's reflectors, and the factorizations made of them, on packs.
//!
//! A reflector is LAPACK's: `H = I − tau·v·vᴴ`, where `v` begins with a one that is not stored. Each
//! function trusts its grids to hold matrices of the shapes that it is given.

use super::lanes::{Lanes, Reals, least_safe_square, rescue_factor};
use super::pack::{Grid, Pack, in_blocks};
use super::steps;
use super::vectors::{Wide, compiled_for};
use num_traits::Float;
use pulp::Simd;

/// Finds the reflector whose adjoint makes a column of `len` elements a real multiple of the first
/// unit vector. The multiple overwrites the first element, and `v` the others. Gives `tau`.
#[inline(always)]
unsafe fn annihilate<S: Simd, T: Wide>(x: Grid<S, T>, len: usize) -> Pack<S, T> {
    let (zero, one) = (Pack::splat(x.simd, T::zero()), Lanes::of(x.simd, 1.0));
    if len == 1 && !T::TYPE.is_complex() {
        return zero;
    }
    // SAFETY: only the column's `len` elements are touched.
    unsafe {
        let ([mut square, mut excess], mut unit) = (measure(x, len), one);
        let least = Lanes::splat(x.simd, least_safe_square::<T::Real>());
        let most = Lanes::splat(x.simd, least_safe_square::<T::Real>().recip());
        let (is_small, is_large) = (least.exceeds(square), square.exceeds(most));
        if is_small.any() | is_large.any() {
            let lift = Lanes::splat(x.simd, rescue_factor::<T::Real>());
            let factor = is_small.select(lift, is_large.select(one / lift, one));
            for i in 0..len {
                x.set(i, 0, x.get(i, 0).times_reals(factor));
            }
            ([square, excess], unit) = (measure(x, len), one / factor);
        }
        // A column that is already as it should be gets the identity.
        let is_done = Lanes::splat(x.simd, T::Real::min_positive_value()).exceeds(excess);
        let alpha = x.get(0, 0);
        let minus_beta = square.sqrt().times_sign_of(alpha.real_part());
        let difference = Pack { re: (alpha.real_part() + minus_beta).parts, ..alpha };
        let inverse = is_done.select_pack(zero, difference.reciprocal());
        for i in 1..len {
            x.set(i, 0, x.get(i, 0).times(inverse));
        }
        x.set(0, 0, Pack::from_reals(is_done.select(alpha.real_part(), -minus_beta) * unit));
        let [re, im] =
            [difference.real_part() / minus_beta, difference.imaginary_part() / minus_beta];
        is_done.select_pack(zero, Pack { simd: x.simd, re: re.parts, im: im.parts })
    }
}

/// The square of a column's norm, and the magnitudes of all in it that a reflector has to clear.
#[inline(always)]
unsafe fn measure<S: Simd, T: Wide>(x: Grid<S, T>, len: usize) -> [Reals<S, T>; 2] {
    // SAFETY: only the column's `len` elements are read.
    unsafe {
        let first = x.get(0, 0);
        let mut square = first.square_added_to(Lanes::of(x.simd, 0.0));
        let mut excess = first.imaginary_part().abs();
        for i in 1..len {
            (square, excess) = (x.get(i, 0).square_added_to(square), excess + x.get(i, 0).size());
        }
        [square, excess]
    }
}

/// Applies the reflector in the first column of `a` to its other columns.
#[inline(always)]
unsafe fn reflect<S: Simd, T: Wide>(a: Grid<S, T>, [m, n]: [usize; 2], tau: Pack<S, T>) {
    // SAFETY: the blocks lie within the `n` columns.
    unsafe {
        in_blocks!(1..n, first, LEN => {
            let mut sums = [tau; LEN];
            for (j, sum) in sums.iter_mut().enumerate() {
                *sum = a.get(0, first + j);
            }
            for i in 1..m {
                let factor = a.get(i, 0).conjugate_if(true).negated();
                for (j, sum) in sums.iter_mut().enumerate() {
                    *sum = sum.less_product(factor, a.get(i, first + j));
                }
            }
            for (j, sum) in sums.iter_mut().enumerate() {
                a.set(0, first + j, a.get(0, first + j).less_product(*sum, tau));
                *sum = sum.times(tau);
            }
            for i in 1..m {
                let factor = a.get(i, 0);
                for (j, &sum) in sums.iter().enumerate() {
                    a.set(i, first + j, a.get(i, first + j).less_product(factor, sum));
                }
            }
        })
    }
}

/// One step of a QR factorization, on the first column of an `m × n` matrix. Gives `tau`.
#[inline(always)]
unsafe fn eliminate<S: Simd, T: Wide>(a: Grid<S, T>, [m, n]: [usize; 2]) -> Pack<S, T> {
    // SAFETY: both work within the matrix.
    unsafe {
        let tau = annihilate(a, m);
        reflect(a, [m, n], tau.conjugate_if(true));
        tau
    }
}

/// `geqr2`: overwrites `a` with `R` and the reflectors, and a column of `tau` with their factors.
/// An `ORDER` that is not zero is the number of those.
#[inline(always)]
pub(super) unsafe fn qr<S: Simd, T: Wide, const ORDER: usize>(
    a: Grid<S, T>,
    [m, n]: [usize; 2],
    tau: Grid<S, T>,
) {
    // SAFETY: each step works on the rest of the matrix.
    unsafe {
        steps!(ORDER, k in m.min(n) => tau.set(k, 0, eliminate(a.corner(k, k), [m - k, n - k])))
    }
}

/// `ung2r`: overwrites `a` with the leading columns of the product of its first `count` reflectors.
#[inline(never)]
pub(super) unsafe fn generate<S: Simd, T: Wide>(
    a: Grid<S, T>,
    [m, n]: [usize; 2],
    tau: Grid<S, T>,
    count: usize,
) {
    compiled_for(
        a.simd,
        #[inline(always)]
        // SAFETY: both ask the same.
        move || unsafe { generate_inline::<S, T, 0>(a, [m, n], tau, count) },
    )
}

/// [`generate`] within code for these vectors. An `ORDER` that is not zero is `n`.
#[inline(always)]
pub(super) unsafe fn generate_inline<S: Simd, T: Wide, const ORDER: usize>(
    a: Grid<S, T>,
    [m, n]: [usize; 2],
    tau: Grid<S, T>,
    count: usize,
) {
    let (zero, one) = (Pack::splat(a.simd, T::zero()), Pack::splat(a.simd, T::one()));
    // SAFETY: `count ≤ n ≤ m`, so all lies within the matrix.
    unsafe {
        steps!(ORDER, step in n => {
            let k = n - 1 - step;
            for i in 0..if k < count { k } else { m } {
                a.set(i, k, zero);
            }
            if k < count {
                let tau = tau.get(k, 0);
                reflect(a.corner(k, k), [m - k, n - k], tau);
                a.set(k, k, one.less_product(tau, one));
                for i in k + 1..m {
                    a.set(i, k, a.get(i, k).times(tau.negated()));
                }
            } else {
                a.set(k, k, one);
            }
        })
    }
}

/// `ungtr`: makes `q` the product of the reflectors below the subdiagonal of `a`, which may be `q`.
#[inline(always)]
pub(super) unsafe fn generate_shifted<S: Simd, T: Wide>(
    a: Grid<S, T>,
    n: usize,
    tau: Grid<S, T>,
    q: Grid<S, T>,
) {
    let (zero, one) = (Pack::splat(a.simd, T::zero()), Pack::splat(a.simd, T::one()));
    // SAFETY: all lies within the two matrices. `generate` reads only what is copied here.
    unsafe {
        for j in (1..n).rev() {
            for i in j + 1..n {
                q.set(i, j, a.get(i, j - 1));
            }
        }
        for i in 1..n {
            q.set(i, 0, zero);
            q.set(0, i, zero);
        }
        q.set(0, 0, one);
        generate(q.corner(1, 1), [n - 1, n - 1], tau, n - 1)
    }
}

/// `hetd2`: reduces the lower triangle of a Hermitian matrix to a real tridiagonal one, with the
/// reflectors below that. `work` is a column for its own use.
#[inline(always)]
pub(super) unsafe fn tridiagonalize<S: Simd, T: Wide>(
    a: Grid<S, T>,
    n: usize,
    taus: Grid<S, T>,
    work: Grid<S, T>,
) {
    for k in 0..n - 1 {
        let (v, len) = (a.corner(k + 1, k), n - k - 1);
        // SAFETY: `v` and the matrix beside it have `len` rows.
        unsafe {
            let tau = annihilate(v, len);
            taus.set(k, 0, tau);
            // A reflector of one row only changes a phase, which a diagonal element does not see.
            if len > 1 {
                let beta = v.get(0, 0);
                v.set(0, 0, Pack::splat(a.simd, T::one()));
                reflect_both_sides(a.corner(k + 1, k + 1), len, v, tau, work);
                v.set(0, 0, beta);
            }
        }
    }
}

/// `a = Hᴴ·a·H` on the lower triangle, as `a − v·wᴴ − w·vᴴ`. Here `v` holds its one.
#[inline(always)]
unsafe fn reflect_both_sides<S: Simd, T: Wide>(
    a: Grid<S, T>,
    n: usize,
    v: Grid<S, T>,
    tau: Pack<S, T>,
    w: Grid<S, T>,
) {
    let zero = Pack::splat(a.simd, T::zero());
    // SAFETY: all lies within the triangle and the two columns, and `w` is first cleared.
    unsafe {
        for i in 0..n {
            w.set(i, 0, zero);
        }
        // `w` gathers −a·v, and then becomes tau·a·v.
        let mut overlap = zero;
        for j in 0..n {
            let factor = v.get(j, 0);
            let mut sum =
                w.get(j, 0).less_product(Pack::from_reals(a.get(j, j).real_part()), factor);
            for i in j + 1..n {
                let element = a.get(i, j);
                w.set(i, 0, w.get(i, 0).less_product(element, factor));
                sum = sum.less_product(element.conjugate_if(true), v.get(i, 0));
            }
            let product = sum.times(tau.negated());
            w.set(j, 0, product);
            overlap = overlap.less_product(product.conjugate_if(true), factor);
        }
        let correction = overlap.times(tau).times_reals(Lanes::of(a.simd, -0.5));
        for i in 0..n {
            w.set(i, 0, w.get(i, 0).less_product(correction, v.get(i, 0)));
        }
        for j in 0..n {
            let (v_j, w_j) = (v.get(j, 0).conjugate_if(true), w.get(j, 0).conjugate_if(true));
            for i in j..n {
                a.set(
                    i,
                    j,
                    a.get(i, j).less_product(v.get(i, 0), w_j).less_product(w.get(i, 0), v_j),
                );
            }
        }
    }
}

/// `gebd2`: reduces a matrix that is not wide to a real upper bidiagonal `B`, with `a = Q·B·Pᵀ`.
///
/// `Q`'s reflectors are left below `B` and `P`'s beside it, with their factors in the two columns of
/// `taus`. Unlike LAPACK's, those of `P` come from rows that are not conjugated.
#[inline(always)]
pub(super) unsafe fn bidiagonalize<S: Simd, T: Wide>(
    a: Grid<S, T>,
    [m, n]: [usize; 2],
    taus: Grid<S, T>,
) {
    // A column and a row take turns.
    for step in 0..2 * n - 1 {
        let (k, is_row) = (step / 2, step % 2 == 1);
        let (rest, shape) = match is_row {
            false => (a.corner(k, k), [m - k, n - k]),
            true => (a.corner(k, k + 1).t(), [n - k - 1, m - k]),
        };
        // SAFETY: this is the rest of the matrix.
        unsafe { taus.set(k, step % 2, eliminate(rest, shape)) }
    }
}
