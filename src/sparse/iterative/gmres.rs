//! GMRES, by Saad and Schultz. One cycle runs up to a restart.
//!
//! Arnoldi's process runs ahead on the device, by classical Gram–Schmidt done twice. The host then rotates those
//! columns of the Hessenberg matrix.

use super::driver::{Run, read_reals};
use crate::elementwise::{self as ew, Expression, InPlace};
use crate::{Matrix, Real, Result, Scalar, Vector, blas, c64, copy};

pub(super) fn cycle<T: Scalar>(
    run: &mut Run<T>,
    mut w: Vector<T>,
    x: &mut Vector<T>,
) -> Result<()> {
    let (q, n) = (run.q, w.len());
    let restart = run.counter.options.restart.min(n);
    let (mut basis, mut hessenberg) =
        (Matrix::zeros(q, n, restart + 1)?, Matrix::<T>::zeros(q, restart, restart)?);
    let (mut norms, mut overlaps) =
        (Vector::<T::Real>::zeros(q, restart)?, Vector::zeros(q, restart)?);
    let (mut room, mut fit) = (run.room_to_precondition()?, LeastSquares::new());
    copy(q, &w, basis.col_mut(0)?)?;

    'cycle: while let Some(steps) = run.next_steps().filter(|_| fit.columns.len() < restart) {
        let steps = fit.columns.len()..restart.min(fit.columns.len() + steps);
        for j in steps.clone() {
            run.apply(run.precondition(basis.col(j)?, &mut room)?, &mut w)?;
            for _ in 0..2 {
                let (earlier, mut overlaps) = (basis.block(.., ..=j)?, overlaps.slice_mut(..=j)?);
                blas::gemv(q, T::one(), earlier.h(), &w, T::zero(), &mut overlaps)?;
                blas::gemv(q, -T::one(), earlier, &overlaps, T::one(), &mut w)?;
                ew::add(q, InPlace, &overlaps, hessenberg.block_mut(..=j, j..=j)?)?;
            }
            blas::nrm2_into(q, &w, norms.slice_mut(j..=j)?)?;
            ew::div_or_zero(q, &w, norms.slice(j..=j)?.cast::<T>(), basis.col_mut(j + 1)?)?;
        }
        let (columns, norms) =
            (hessenberg.block(.., steps.clone())?.to_vec()?, read_reals(&norms)?);
        for (j, column) in steps.zip(columns.chunks(restart)) {
            let widened =
                column[..=j].iter().map(|value| c64::new(value.real().into(), value.imag().into()));
            if !fit.push(widened.collect(), norms[j]).is_some_and(|residual| run.record(residual)) {
                break 'cycle;
            }
        }
    }
    let narrowed = |value: c64| T::from_parts(Real::nearest(value.re), Real::nearest(value.im));
    let weights = Vector::from_view(q, &Vec::from_iter(fit.solution().into_iter().map(narrowed)))?;
    blas::gemv(q, T::one(), basis.block(.., ..weights.len())?, &weights, T::zero(), &mut w)?;
    copy(q, run.precondition((&w).into(), &mut room)?, x)
}

/// The problem `min ‖e₀ − H·y‖`, which Givens rotations keep triangular as `H` gains columns.
struct LeastSquares {
    columns: Vec<Vec<c64>>,
    /// A complex cosine and a real sine.
    rotations: Vec<(c64, f64)>,
    right_side: Vec<c64>,
}

impl LeastSquares {
    fn new() -> Self {
        LeastSquares { columns: Vec::new(), rotations: Vec::new(), right_side: vec![c64::ONE] }
    }

    /// Takes a column and the element below its diagonal. It gives the residual, unless the column adds nothing.
    fn push(&mut self, mut column: Vec<c64>, below: f64) -> Option<f64> {
        for (i, &(cos, sin)) in self.rotations.iter().enumerate() {
            (column[i], column[i + 1]) = (
                cos.conj() * column[i] + sin * column[i + 1],
                cos * column[i + 1] - sin * column[i],
            );
        }
        let j = self.columns.len();
        let pivot = Some(column[j].norm().hypot(below)).filter(|pivot| pivot.is_normal())?;
        let (cos, sin, rest) = (column[j] / pivot, below / pivot, self.right_side[j]);
        (column[j], self.right_side[j]) = (pivot.into(), cos.conj() * rest);
        self.right_side.push(-sin * rest);
        self.rotations.push((cos, sin));
        self.columns.push(column);
        Some(sin * rest.norm())
    }

    fn solution(mut self) -> Vec<c64> {
        self.right_side.pop();
        for (j, column) in self.columns.iter().enumerate().rev() {
            let weight = self.right_side[j] / column[j].re;
            self.right_side[j] = weight;
            self.right_side[..j]
                .iter_mut()
                .zip(column)
                .for_each(|(rest, above)| *rest -= above * weight);
        }
        self.right_side
    }
}
