//! Making faer's general eigenvectors good.
//!
//! Its back-substitution inverts 2×2 blocks by Cramer's rule and does not rescale, so it loses half
//! the digits on clustered values and overflows on long Jordan blocks. Each vector is therefore
//! held to its residual, and one that fails is found again by inverse iteration.

use super::reflectors::{Block, reflect};
use super::room;
use crate::Pool;
use crate::level1::norm;
use crate::level3::multiply;
use mathmux_api::factors::{narrow, widen};
use mathmux_api::{Operand, Result, Scalar, Side, c64};
use mathmux_faer::Faer;
use num_traits::Float;

fn length(x: &[c64]) -> f64 {
    x.iter().map(c64::norm_sqr).sum::<f64>().sqrt()
}

/// Gives each vector the norm 1 and a small residual.
///
/// # Safety
/// The operands are those of a valid `Geev` with vectors, and `a` is still the matrix.
pub(super) unsafe fn finish<T: Scalar + Faer>(
    pool: &Pool,
    a: Operand<T>,
    w: Operand<T>,
    v: Operand<T>,
) -> Result<()> {
    let n = a.rows();
    let (_memory, [products, tau]) = room([(n, n), (n, 1)])?;
    let (mut j, mut is_reduced) = (0, false);
    // SAFETY: every index lies within the operands or the room, which is written before it is read.
    unsafe {
        let unit = T::Real::epsilon().into() * (0..n).map(|j| norm(a.col(j))).fold(0.0, f64::hypot);
        multiply(pool, T::one(), a, v, T::zero(), products);
        while j < n {
            let is_pair = w.cols() == 2 && j + 1 < n && !(*w.at(j, 1)).is_zero();
            let joined = |of: Operand<T>, i, j| {
                widen(*of.at(i, j))
                    + if is_pair { widen(*of.at(i, j + 1)) * c64::I } else { c64::ZERO }
            };
            let (value, mut x) =
                (joined(w, j, 0), (0..n).map(|i| joined(v, i, j)).collect::<Vec<_>>());
            let residual =
                length(&(0..n).map(|i| joined(products, i, j) - value * x[i]).collect::<Vec<_>>());
            if !(length(&x).is_normal()
                && residual <= (2.0 + (n as f64).sqrt()) * unit * length(&x))
            {
                if !std::mem::replace(&mut is_reduced, true) {
                    reduce(pool, a, tau)?;
                }
                x = null_vector(a, value, unit, j)?;
                for k in (0..n - 1).rev() {
                    let vector = |i: usize| if i == k + 1 { c64::ONE } else { widen(*a.at(i, k)) };
                    let sum = widen(*tau.at(k, 0))
                        * (k + 1..n).map(|i| vector(i).conj() * x[i]).sum::<c64>();
                    (k + 1..n).for_each(|i| x[i] -= vector(i) * sum);
                }
            }
            let size = length(&x);
            for (i, x) in x.into_iter().enumerate() {
                *v.at(i, j) = narrow(x / size);
                if is_pair {
                    *v.at(i, j + 1) = narrow((x.im / size).into());
                }
            }
            j += 1 + usize::from(is_pair);
        }
    }
    Ok(())
}

/// Overwrites `a` with its Hessenberg form, and below that the reflectors.
///
/// # Safety
/// `a` is a writable, square host matrix, and `tau` is as long.
unsafe fn reduce<T: Scalar + Faer>(pool: &Pool, a: Operand<T>, tau: Operand<T>) -> Result<()> {
    let n = a.rows();
    let mut block = Block::new(pool, n, 1, n)?;
    for k in 0..n - 1 {
        let (column, rest) = (a.block(k + 1, k, n - k - 1, 1), n - k - 1);
        // SAFETY: the column is apart from the blocks that its reflector acts on.
        unsafe {
            *tau.at(k, 0) = reflect(column);
            block.load(column, tau.element(k));
            block.apply(Side::Left, true, a.block(k + 1, k + 1, rest, rest));
            block.apply(Side::Right, false, a.block(0, k + 1, n, rest));
        }
    }
    Ok(())
}

/// A vector that `H − value·I` nearly annihilates. Pivots are held to `least`, and the seed
/// chooses among several such vectors.
///
/// # Safety
/// `h` is a readable, square host matrix.
unsafe fn null_vector<T: Scalar>(
    h: Operand<T>,
    value: c64,
    least: f64,
    seed: usize,
) -> Result<Vec<c64>> {
    let n = h.rows();
    let (mut u, _) = room::<c64, 1>([(n, n)])?;
    // By rows, with only the Hessenberg part.
    let element = |i: usize, j: usize| match j + 1 >= i {
        // SAFETY: the indices lie within `h`.
        true => widen(unsafe { *h.at(i, j) }) - if i == j { value } else { c64::ZERO },
        false => c64::ZERO,
    };
    u.extend((0..n * n).map(|at| element(at / n, at % n)));
    for k in 0..n {
        let (row, below) = u[k * n..].split_at_mut(n);
        let next = below.get_mut(..n).unwrap_or_default();
        if next.get(k).is_some_and(|other| other.norm() > row[k].norm()) {
            row.swap_with_slice(next);
        }
        if row[k].norm() <= least {
            row[k] = least.max(f64::MIN_POSITIVE.sqrt()).into();
        }
        let factor = next.get(k).map_or(c64::ZERO, |other| other.fdiv(row[k]));
        next.iter_mut().zip(&*row).skip(k).for_each(|(next, row)| *next -= factor * row);
    }
    // Solving with Uᴴ and then U makes the smallest singular vector grow the most.
    let mut x: Vec<c64> = (0..n).map(|i| (((i + 1) * (seed + 1)) as f64).sin().into()).collect();
    let settle = |x: &mut [c64], k: usize, rest: c64, pivot: c64| {
        x[k] = (x[k] - rest).fdiv(pivot);
        let size = x[k].norm();
        if size > 1e50 {
            x.iter_mut().for_each(|x| *x /= size);
        }
    };
    for k in 0..n {
        let rest = (0..k).map(|i| u[i * n + k].conj() * x[i]).sum();
        settle(&mut x, k, rest, u[k * n + k].conj());
    }
    for k in (0..n).rev() {
        let rest = (k + 1..n).map(|j| u[k * n + j] * x[j]).sum();
        settle(&mut x, k, rest, u[k * n + k]);
    }
    Ok(x)
}
