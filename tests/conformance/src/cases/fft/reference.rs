//! The discrete Fourier transform by its definition, with roots that are right to an ulp and sums in twice `f64`'s
//! precision. The result's own error is thus about ε, whatever the length.

use crate::grid::Number;
use crate::{Outcome, require};
use mathmux::c64;
use std::f64::consts::TAU;

/// `exp(−2πi·k/n)`, from an angle of at most an eighth of a turn.
pub fn root(k: usize, n: usize) -> c64 {
    let (k, quarters) = (k % n, (8 * (k % n) + n) / (2 * n));
    let rest = (4 * k) as f64 - (quarters * n) as f64;
    c64::cis(-TAU * rest / (4 * n) as f64) * (-c64::I).powu(quarters as u32)
}

/// `Σ a·b`, with the rounding error of each product and each sum carried along.
pub fn exact_dot(pairs: impl Iterator<Item = (c64, c64)>) -> c64 {
    let add = |(sum, error): &mut (f64, f64), a: f64, b: f64| {
        let (product, before) = (a * b, *sum);
        *sum += product;
        let taken = *sum - before;
        *error += a.mul_add(b, -product) + (before - (*sum - taken)) + (product - taken);
    };
    let (mut re, mut im) = ((0.0, 0.0), (0.0, 0.0));
    for (a, b) in pairs {
        add(&mut re, a.re, b.re);
        add(&mut re, -a.im, b.im);
        add(&mut im, a.re, b.im);
        add(&mut im, a.im, b.re);
    }
    c64::new(re.0 + re.1, im.0 + im.1)
}

/// An array of any rank, whose first axis is the fastest.
#[derive(Clone)]
pub struct Array {
    pub shape: Vec<usize>,
    pub values: Vec<c64>,
}

impl Array {
    /// Replaces each line along an axis by `change` of it, which has this length.
    pub fn along(&self, axis: usize, len: usize, change: impl Fn(&[c64]) -> Vec<c64>) -> Array {
        let (inner, n): (usize, _) = (self.shape[..axis].iter().product(), self.shape[axis]);
        let mut shape = self.shape.clone();
        shape[axis] = len;
        let mut values = vec![c64::ZERO; shape.iter().product()];
        for line in 0..values.len() / len.max(1) {
            let place = |k: usize, len: usize| (line / inner * len + k) * inner + line % inner;
            let changed = change(&Vec::from_iter((0..n).map(|k| self.values[place(k, n)])));
            (0..len).for_each(|k| values[place(k, len)] = changed[k]);
        }
        Array { shape, values }
    }

    /// The unscaled transform along an axis, of which the first `len` frequencies are kept.
    pub fn transformed(&self, axis: usize, len: usize, is_forward: bool) -> Array {
        let n = self.shape[axis];
        let roots =
            Vec::from_iter((0..n).map(|k| if is_forward { root(k, n) } else { root(k, n).conj() }));
        let frequency = |x: &[c64], k: usize| exact_dot((0..n).map(|j| (x[j], roots[j * k % n])));
        self.along(axis, len, |x| (0..len).map(|k| frequency(x, k)).collect())
    }

    /// NumPy's transform along these axes, times a factor. A real signal has `halved` elements on the last of them.
    pub fn expected(
        &self,
        axes: &[usize],
        halved: Option<usize>,
        is_forward: bool,
        factor: f64,
    ) -> Array {
        let (mut result, whole) =
            (self.clone(), &axes[..axes.len() - usize::from(halved.is_some())]);
        for &axis in whole {
            result = result.transformed(axis, self.shape[axis], is_forward);
        }
        match halved.zip(axes.last()) {
            Some((n, &axis)) if is_forward => result = result.transformed(axis, n / 2 + 1, true),
            Some((n, &axis)) => {
                let mirrored = |x: &[c64], k: usize| match 2 * k {
                    twice if twice % n == 0 => x[k].re.into(),
                    twice if twice < n => x[k],
                    _ => x[n - k].conj(),
                };
                result = result
                    .along(axis, n, |x| (0..n).map(|k| mirrored(x, k)).collect())
                    .transformed(axis, n, false);
                result.values.iter_mut().for_each(|value| value.im = 0.0);
            }
            None => {}
        }
        result.values.iter_mut().for_each(|value| *value *= factor);
        result
    }
}

pub fn norm(values: &[c64]) -> f64 {
    values.iter().map(c64::norm_sqr).sum::<f64>().sqrt()
}

/// Holds the error to `2ε·log₂ 4n` of `scale`, where `n` is the size of the transform.
pub fn is_within<T: Number>(found: &[c64], wanted: &[c64], n: usize, scale: f64) -> Outcome {
    require!(
        found.len() == wanted.len(),
        "there are {} values, and not {}",
        found.len(),
        wanted.len()
    );
    let error =
        norm(&Vec::from_iter(found.iter().zip(wanted).map(|(found, wanted)| found - wanted)));
    let bound = 2.0 * (4.0 * n.max(1) as f64).log2();
    require!(
        error <= bound * T::EPSILON * scale,
        "the error is {:.1}ε, and the bound {bound:.1}ε",
        error / scale / T::EPSILON
    );
    Ok(())
}

/// [`is_within`] the norm of what is wanted.
pub fn is_near<T: Number>(found: &[c64], wanted: &[c64], n: usize) -> Outcome {
    is_within::<T>(found, wanted, n, norm(wanted))
}
