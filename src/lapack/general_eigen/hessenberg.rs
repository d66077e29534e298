//! The slow and sure way to eigenvalues and vectors, for when a backend's have failed their check.

use super::square::{Square, normalize};
use crate::{Queue, Result, Scalar, blas, c64};
use mathmux_api::factors::widen;
use mathmux_api::{error, memory};

/// `a = Q·H·Qᴴ`, where `H` is zero below its first subdiagonal.
pub(super) struct Hessenberg {
    /// The transpose of `H`, whose columns are the rows that an elimination works on.
    rows: Square<c64>,
    /// `Q` is the product of `I − 2·v·vᴴ` for these, each of which acts on as many last rows as it has.
    reflectors: Vec<Vec<c64>>,
}

impl Hessenberg {
    pub fn of<T: Scalar>(host: &Queue, a: &Square<T>) -> Result<Hessenberg> {
        let (n, mut reflectors) = (a.order(), Vec::new());
        let (mut h, mut sums) = (Square::from_fn(n, |i, j| widen(a[(i, j)]))?, vec![c64::ZERO; n]);
        let (one, zero, minus_two) = (c64::ONE, c64::ZERO, c64::from(-2.0));
        for k in 1..n.saturating_sub(1) {
            let mut v = memory::with_capacity(n - k)?;
            v.extend_from_slice(&h.column(k - 1)[k..]);
            if v[1..].iter().all(|&x| x == zero) {
                continue;
            }
            normalize(&mut v);
            let mut phase = [v[0]];
            normalize(&mut phase);
            v[0] += if phase[0] == zero { one } else { phase[0] };
            normalize(&mut v);

            let (mut below, row) = (h.corner_mut(k, k - 1)?, &mut sums[k - 1..]);
            blas::gemv(host, one, below.h(), &v, zero, &mut *row)?;
            blas::gerc(host, minus_two, &v, &*row, &mut below)?;
            let mut right = h.corner_mut(0, k)?;
            blas::gemv(host, one, &right, &v, zero, &mut sums)?;
            blas::gerc(host, minus_two, &sums, &v, &mut right)?;
            reflectors.push(v);
        }
        Ok(Hessenberg { rows: Square::from_fn(n, |i, j| h[(j, i)])?, reflectors })
    }

    /// The eigenvalues, by the QR iteration with single shifts.
    pub fn eigenvalues(&self) -> Result<Vec<c64>> {
        let n = self.rows.order();
        let mut h =
            Square::from_fn(n, |i, j| if i <= j + 1 { self.rows[(j, i)] } else { c64::ZERO })?;
        let (norm, mut last, mut steps) = (h.norm(), n - 1, 0);
        while last > 0 {
            // An element is judged by its neighbours, which spares small eigenvalues, for as long
            // as that makes progress.
            let floor =
                if steps < 30 { f64::MIN_POSITIVE / f64::EPSILON } else { f64::EPSILON * norm };
            let is_negligible = |&k: &usize| {
                let beside = h[(k - 1, k - 1)].l1_norm() + h[(k, k)].l1_norm();
                h[(k, k - 1)].l1_norm() <= floor.max(f64::EPSILON * beside)
            };
            let first = (1..=last).rev().find(is_negligible).unwrap_or(0);
            if first > 0 {
                h[(first, first - 1)] = c64::ZERO;
            }
            if first == last {
                (last, steps) = (last - 1, 0);
                continue;
            }
            steps += 1;
            if steps > 30 * n.max(10) {
                return Err(error::not_converged(last));
            }
            // An odd shift now and then breaks a cycle.
            let shift = match steps % 10 {
                0 => h[(last, last)] + 0.75 * h[(last, last - 1)].norm(),
                _ => wilkinson_shift(&h, last),
            };
            qr_step(&mut h, first, last, shift);
        }
        Ok((0..n).map(|i| h[(i, i)]).collect())
    }

    /// A vector that `a − value·I` nearly annihilates. Pivots are held to `least`, and the seed
    /// chooses among several such vectors.
    pub fn eigenvector(&self, value: c64, least: f64, seed: usize) -> Result<Vec<c64>> {
        let n = self.rows.order();
        let u = self.eliminated(value, least)?;
        let mut x: Vec<c64> =
            (0..n).map(|i| (((i + 1) * (seed + 1)) as f64).sin().into()).collect();
        let divide = |x: &mut [c64], k: usize, pivot: c64| {
            x[k] = x[k].fdiv(pivot);
            let size = x[k].l1_norm();
            if size > 1e50 {
                x.iter_mut().for_each(|x| *x /= size);
            }
        };
        // Solving with Uᴴ and then U makes the smallest singular vector grow the most.
        for (k, row) in u.iter().enumerate() {
            divide(&mut x, k, row[0].conj());
            let known = x[k];
            x[k + 1..].iter_mut().zip(&row[1..]).for_each(|(x, u)| *x -= u.conj() * known);
        }
        for (k, row) in u.iter().enumerate().rev() {
            let rest: c64 = x[k + 1..].iter().zip(&row[1..]).map(|(x, u)| u * x).sum();
            x[k] -= rest;
            divide(&mut x, k, row[0]);
        }
        for v in self.reflectors.iter().rev() {
            let x = &mut x[n - v.len()..];
            let along = 2.0 * v.iter().zip(&*x).map(|(v, x)| v.conj() * x).sum::<c64>();
            x.iter_mut().zip(v).for_each(|(x, v)| *x -= along * v);
        }
        Ok(x)
    }

    /// The rows of the LU factor `U` of `H − value·I`, each from its diagonal on.
    fn eliminated(&self, value: c64, least: f64) -> Result<Vec<Vec<c64>>> {
        let shifted_row = |i: usize| {
            let first = i.saturating_sub(1);
            let mut row = memory::with_capacity(self.rows.order() - first)?;
            row.extend_from_slice(&self.rows.column(i)[first..]);
            row[i - first] -= value;
            Result::Ok(row)
        };
        let (mut u, mut row) = (Vec::new(), shifted_row(0)?);
        for below in 1..=self.rows.order() {
            let mut next = if below < self.rows.order() { shifted_row(below)? } else { Vec::new() };
            if next.first().is_some_and(|other| other.norm() > row[0].norm()) {
                std::mem::swap(&mut row, &mut next);
            }
            if row[0].norm() <= least {
                row[0] = least.max(f64::MIN_POSITIVE.sqrt()).into();
            }
            if !next.is_empty() {
                let factor = next.remove(0).fdiv(row[0]);
                next.iter_mut().zip(&row[1..]).for_each(|(next, row)| *next -= factor * row);
            }
            u.push(std::mem::replace(&mut row, next));
        }
        Ok(u)
    }
}

/// Of the eigenvalues of the 2×2 block that ends at `last`, the one nearer to its last element.
fn wilkinson_shift(h: &Square<c64>, last: usize) -> c64 {
    let half_gap = (h[(last - 1, last - 1)] - h[(last, last)]) / 2.0;
    let coupling = h[(last - 1, last)].sqrt() * h[(last, last - 1)].sqrt();
    let mut scaled = [half_gap, coupling];
    normalize(&mut scaled);
    let root = (scaled[0] * scaled[0] + scaled[1] * scaled[1]).sqrt();
    let larger = scaled[0] + if (scaled[0].conj() * root).re < 0.0 { -root } else { root };
    h[(last, last)] - if larger == c64::ZERO { larger } else { coupling * scaled[1] / larger }
}

/// One implicit step on the rows and columns from `first` to `last`.
fn qr_step(h: &mut Square<c64>, first: usize, last: usize, shift: c64) {
    for k in first..last {
        let mut rotation = match k == first {
            true => [h[(k, k)] - shift, h[(k + 1, k)]],
            false => [h[(k, k - 1)], h[(k + 1, k - 1)]],
        };
        if rotation[1] == c64::ZERO {
            return;
        }
        normalize(&mut rotation);
        let [c, s] = rotation;
        for j in k.saturating_sub(1).max(first)..=last {
            let (upper, lower) = (h[(k, j)], h[(k + 1, j)]);
            h[(k, j)] = c.conj() * upper + s.conj() * lower;
            h[(k + 1, j)] = if j < k { c64::ZERO } else { c * lower - s * upper };
        }
        for i in first..=last.min(k + 2) {
            let (left, right) = (h[(i, k)], h[(i, k + 1)]);
            (h[(i, k)], h[(i, k + 1)]) = (left * c + right * s, right * c.conj() - left * s.conj());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::in_conjugate_pairs;
    use super::*;

    /// No shift that the corner suggests moves a cycle, whose eigenvalues are the roots of unity.
    #[test]
    fn a_cycle_gives_the_roots_of_unity_in_pairs() -> Result<()> {
        let n = 12;
        let cycle = Square::from_fn(n, |i, j| f64::from((i + 5) % n == j))?;
        let values = Hessenberg::of(&Queue::open("cpu")?, &cycle)?.eigenvalues()?;
        let values = in_conjugate_pairs(values);
        for k in 0..n {
            let root = c64::cis(std::f64::consts::TAU * k as f64 / n as f64);
            assert!(values.iter().any(|value| (value - root).norm() < 1e-14), "{values:?}");
        }
        let (pairs, reals) = values.split_at(n - 2);
        assert!(pairs.chunks(2).all(|pair| pair[0].im > 0.0 && pair[1] == pair[0].conj()));
        assert!(reals.iter().all(|value| value.im == 0.0));
        Ok(())
    }
}
