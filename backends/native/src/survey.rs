//! Looking matrices over, and scaling them, around LAPACK's routines.

use crate::arch::vectorized;
use crate::each::{Tile, run, share_tiles};
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{AbsSums, Balance, Largest, Ldexp, Logb, VetCholesky, VetPivots};
use mathmux_api::factors::{self, balancing_factor, widen};
use mathmux_api::{Part, RawOperand, RawView, Real, Scalar, for_types};
use num_traits::{Float, Zero};

pub(crate) fn register(kernels: &mut Kernels) {
    for_types!(T in scalar => {
        kernels.add(largest::<T>);
        kernels.add(balance::<T>);
        kernels.add(abs_sums::<T>);
        kernels.add(logb::<T>);
        kernels.add(ldexp::<T>);
        kernels.add(vet_cholesky::<T>);
    });
    kernels.add(vet_pivots);
}

fn matrix<T: mathmux_api::Element>(batch: RawOperand<T>, k: usize) -> RawOperand<T> {
    batch.map(|view| view.narrowed(2, k, 1))
}

unsafe fn largest<T: Scalar>(_: &Pool, &Largest { part, x, findings }: &Largest<T>) {
    // The bits of magnitudes are ordered as they are, with NaN and infinity above all.
    let bits = |part: T::Real| part.abs().into().to_bits();
    let size = |value: T| bits(value.real()).max(bits(value.imag()));
    let is_real = |i: usize, j: usize| i == j && matches!(part, Part::Hermitian(_));
    // SAFETY: the call is valid, and the indices lie within it.
    vectorized!(unsafe {
        for k in 0..x.count() {
            let (x, mut found) = (matrix(x, k), [0.0, 0.0]);
            let size_at =
                |i, j| if is_real(i, j) { bits((*x.at(i, j)).real()) } else { size(*x.at(i, j)) };
            for j in 0..x.cols() {
                let (rows, mut most) = (part.rows(j, x.rows()), 0);
                run([x.at(rows.start, j)], [x.inc()], rows.len(), |[x]| most = most.max(size(*x)));
                if rows.contains(&j) && is_real(j, j) && most == size(*x.at(j, j)) {
                    most = rows.clone().map(|i| size_at(i, j)).max().unwrap_or(0);
                }
                if !f64::from_bits(most).is_finite() {
                    let row =
                        rows.into_iter().find(|&i| !f64::from_bits(size_at(i, j)).is_finite());
                    found = [f64::NAN, (row.unwrap_or(0) + j * x.rows()) as f64];
                    break;
                }
                found[0] = found[0].max(f64::from_bits(most));
            }
            matrix(findings, k).ptr().cast::<[f64; 2]>().write(found);
        }
    })
}

unsafe fn balance<T: Scalar>(_: &Pool, &Balance { part, band, undoes, findings, y }: &Balance<T>) {
    // SAFETY: the call is valid, and the indices lie within it.
    vectorized!(unsafe {
        for k in 0..y.count() {
            let (y, largest) = (matrix(y, k), *matrix(findings, k).ptr());
            let factor = balancing_factor(largest, band, T::TYPE);
            let scale = T::Real::nearest(if undoes { factor.recip() } else { factor });
            for j in 0..y.cols() {
                let rows = part.rows(j, y.rows());
                let column = [y.at(rows.start, j)];
                if largest.is_nan() {
                    let blank = T::from_real(Real::nearest(if undoes { largest } else { 0.0 }));
                    run(column, [y.inc()], rows.len(), |[y]| *y = blank);
                } else if factor != 1.0 {
                    run(column, [y.inc()], rows.len(), |[y]| *y = crate::level1::scaled(scale, *y));
                }
                if matches!(part, Part::Hermitian(_)) {
                    *y.at(j, j) = T::from_real((*y.at(j, j)).real());
                }
            }
        }
    })
}

/// The modulus, with no care for a square that leaves the range.
#[inline(always)]
pub(crate) fn plain_modulus<T: Scalar>(x: T) -> T::Real {
    match T::TYPE.is_complex() {
        true => (x.real() * x.real() + x.imag() * x.imag()).sqrt(),
        false => x.real().abs(),
    }
}

/// `x·2^exponent`, rounded once.
#[inline(always)]
pub(crate) fn shifted<T: Scalar>(x: T, exponent: i32) -> T {
    let part = |part: T::Real| Real::nearest(factors::ldexp(part.into(), exponent));
    T::from_parts(part(x.real()), part(x.imag()))
}

unsafe fn abs_sums<T: Scalar>(_: &Pool, &AbsSums { a, sums }: &AbsSums<T>) {
    /// Enough separate sums to keep the vector units busy.
    const LANES: usize = 16;
    // SAFETY: the sums are dense, and this call's alone. They are written before they are lent.
    let (of_rows, of_cols) = unsafe {
        sums.ptr().write_bytes(0, sums.len());
        std::slice::from_raw_parts_mut(sums.ptr(), sums.len()).split_at_mut(a.rows())
    };
    vectorized!(for (j, of_col) in of_cols.iter_mut().enumerate() {
        // SAFETY: `a` is column-major, so a column's elements follow one another.
        let column = unsafe { std::slice::from_raw_parts(a.at(0, j), a.rows()) };
        let (runs, rest) = column.as_chunks::<LANES>();
        let (of_runs, of_rest) = of_rows.as_chunks_mut::<LANES>();
        let mut lanes = [T::Real::zero(); LANES];
        for (run, of_run) in runs.iter().zip(of_runs) {
            let moduli = run.map(plain_modulus);
            *of_run = std::array::from_fn(|i| of_run[i] + moduli[i]);
            lanes = std::array::from_fn(|i| lanes[i] + moduli[i]);
        }
        for (&x, of_row) in rest.iter().zip(of_rest) {
            *of_row += plain_modulus(x);
            *of_col += plain_modulus(x);
        }
        *of_col = lanes.into_iter().fold(*of_col, |sum, lane| sum + lane);
    })
}

/// Calls `visit` for each element of a part of each matrix, with its addresses in three views of one shape.
#[inline(always)]
fn each_in<A, B, C>(
    pool: &Pool,
    part: Part,
    views: [RawView; 3],
    visit: impl Fn(*mut A, *mut B, *mut C) + Sync,
) {
    share_tiles(pool, part, views, &|&Tile { starts, down, across, rows, cols }| {
        vectorized!(for j in 0..cols as isize {
            let column = |down: [isize; 3]| {
                for i in 0..rows as isize {
                    let offset = |view: usize| i * down[view] + j * across[view];
                    visit(
                        starts[0].cast::<A>().wrapping_offset(offset(0)),
                        starts[1].cast::<B>().wrapping_offset(offset(1)),
                        starts[2].cast::<C>().wrapping_offset(offset(2)),
                    );
                }
            };
            // The usual steps stand apart so that the compiler vectorizes them.
            match down {
                [1, 0, 0] => column([1, 0, 0]),
                [1, 1, 0] => column([1, 1, 0]),
                [1, 1, 1] => column([1, 1, 1]),
                _ => column(down),
            }
        })
    })
}

unsafe fn logb<T: Scalar>(pool: &Pool, &Logb { x, shifts, y }: &Logb<T>) {
    each_in(pool, Part::All, [*y, *x, *shifts], |y: *mut f32, x: *mut T, shift: *mut i32| {
        // SAFETY: these are corresponding elements of the call's operands, which have these types.
        unsafe {
            let exponent = factors::logb(widen(*x));
            *y = exponent.map_or(f32::NEG_INFINITY, |exponent| (exponent + *shift) as f32);
        }
    })
}

unsafe fn ldexp<T: Scalar>(pool: &Pool, &Ldexp { part, rows, cols, y }: &Ldexp<T>) {
    each_in(pool, part, [*y, *rows, *cols], |y: *mut T, row: *mut i32, col: *mut i32| {
        // SAFETY: these are corresponding elements of the call's operands, which have these types.
        unsafe { *y = shifted(*y, *row + *col) }
    })
}

unsafe fn vet_cholesky<T: Scalar>(_: &Pool, &VetCholesky { diagonal, info }: &VetCholesky<T>) {
    for k in 0..diagonal.count() {
        let (diagonal, info) = (matrix(diagonal, k), matrix(info, k).ptr());
        // SAFETY: the call is valid, and the indices lie within it.
        unsafe {
            let passed = diagonal.rows().min((*info as usize).wrapping_sub(1));
            if let Some(i) = (0..passed).find(|&i| !(*diagonal.at(i, 0)).real().is_finite()) {
                *info = i as i32 + 1;
            }
        }
    }
}

unsafe fn vet_pivots(_: &Pool, &VetPivots { rows, pivots }: &VetPivots<i32>) {
    // SAFETY: the call is valid, so its pivots are dense.
    let all = unsafe { std::slice::from_raw_parts_mut(pivots.ptr(), pivots.len()) };
    for (pivot, own) in all.chunks_mut(pivots.rows()).flat_map(|pivots| pivots.iter_mut().zip(1..))
    {
        if !(own..=rows).contains(pivot) {
            *pivot = own;
        }
    }
}
