//! Reductions to real tridiagonal and bidiagonal form, a reflector at a time.
//!
//! faer's own leave complex numbers beside the diagonal, which LAPACK's format has no room for.

use super::reflectors::{Block, reflect};
use super::room;
use crate::level1::{add_multiple, inner_product};
use crate::level2::{add_hermitian, hermitian};
use crate::storage::Columns;
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Gebrd, Hetrd};
use mathmux_api::{RawOperand, Real, Result, Scalar, Side, Uplo};
use mathmux_faer::Faer;

pub(super) fn register<T: Scalar + Faer>(kernels: &mut Kernels) {
    kernels.try_add(hetrd::<T>);
    kernels.try_add(gebrd::<T>);
}

unsafe fn hetrd<T: Scalar>(_: &Pool, &Hetrd { uplo, a, d, e, tau }: &Hetrd<T>) -> Result<()> {
    let n = a.rows();
    let (_memory, [product]) = room::<T, 1>([(n, 1)])?;
    // SAFETY: the call is valid, and each step's column is apart from the block that it updates.
    unsafe {
        for len in (1..n).rev() {
            let (i, column, first) = if uplo == Uplo::Lower {
                (n - 1 - len, n - 1 - len, n - len)
            } else {
                (len - 1, len, 0)
            };
            let (v, w) = (a.block(first, column, len, 1), product.block(0, 0, len, 1));
            let from_pivot = if uplo == Uplo::Lower { v } else { v.map(|view| view.reversed(0)) };
            let factor = reflect(from_pivot);
            let beta = from_pivot.ptr().replace(T::one());
            let rest = Columns::triangle(uplo, len, a.block(first, first, len, len));
            hermitian(factor, rest, v, T::zero(), w);
            let half = T::from_real(Real::nearest(-0.5));
            add_multiple(half * factor * inner_product(w.conjugate(), v), v, w);
            add_hermitian(-T::one(), v, Some(w), rest);
            (*from_pivot.ptr(), *e.at(i, 0), *tau.at(i, 0)) = (beta, beta.real(), factor);
        }
        for i in 0..n {
            *d.at(i, 0) = (*a.at(i, i)).real();
            *a.at(i, i) = T::from_real(*d.at(i, 0));
        }
    }
    Ok(())
}

unsafe fn gebrd<T: Scalar + Faer>(
    pool: &Pool,
    &Gebrd { a, d, e, tau_q, tau_p }: &Gebrd<T>,
) -> Result<()> {
    let [m, n, _] = a.shape;
    let mut block = Block::new(pool, m, 1, m)?;
    // SAFETY: the call is valid, and each reflector is apart from the block that it acts on.
    unsafe {
        let conjugate =
            |x: RawOperand<T>| (0..x.rows()).for_each(|i| *x.at(i, 0) = (*x.at(i, 0)).conjugate());
        for i in 0..n {
            let (column, row) = (a.block(i, i, m - i, 1), a.block(i, i + 1, 1, n - i - 1).t());
            (*tau_q.at(i, 0), *tau_p.at(i, 0)) = (reflect(column), T::zero());
            *d.at(i, 0) = (*column.ptr()).real();
            if row.is_empty() {
                break;
            }
            block.load(column, tau_q.element(i));
            block.apply(Side::Left, true, a.block(i, i + 1, m - i, n - i - 1));
            conjugate(row);
            *tau_p.at(i, 0) = reflect(row);
            *e.at(i, 0) = (*row.ptr()).real();
            block.load(row, tau_p.element(i));
            block.apply(Side::Right, false, a.block(i + 1, i + 1, m - i - 1, n - i - 1));
            conjugate(row);
        }
    }
    Ok(())
}
