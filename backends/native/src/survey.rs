//! Looking matrices over, and scaling them, around LAPACK's routines.

use crate::arch::vectorized;
use crate::each::run;
use crate::{Kernels, Pool};
use mathmux_api::calls::{Balance, Largest, VetCholesky, VetPivots};
use mathmux_api::factors::balancing_factor;
use mathmux_api::{Operand, Part, Real, Scalar, for_types};
use num_traits::Float;

pub(crate) fn register(kernels: &mut Kernels) {
    for_types!(T in scalar => {
        kernels.add(largest::<T>);
        kernels.add(balance::<T>);

        kernels.add(vet_cholesky::<T>);
    });
    kernels.add(vet_pivots);
}

fn matrix<T: mathmux_api::Element>(batch: Operand<T>, k: usize) -> Operand<T> {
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
