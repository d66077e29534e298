//! What a solution leaves of its right-hand side, on the host.

use super::host::HostCsr;
use super::scaling::size;
use crate::{Real, Scalar, c64};
use mathmux_api::factors::{narrow, widen};
use num_traits::Float;

impl<T: Scalar> HostCsr<T> {
    /// Sets `r = b − A·x` for each column. It gives the largest componentwise backward error, of those that are numbers.
    pub fn residual(&self, b: &[T], x: &[T], r: &mut [T]) -> f64 {
        let (rows, cols, mut worst) = (self.pattern.rows(), self.pattern.cols(), 0.0_f64);
        for ((b, x), r) in b.chunks(rows).zip(x.chunks(cols)).zip(r.chunks_mut(rows)) {
            for i in 0..rows {
                let terms = self.row(i).map(|(j, value)| value * x[j]);
                let (rest, sizes) = terms.fold((b[i], size(b[i])), |(rest, sizes), term| {
                    (rest - term, sizes + size(term))
                });
                (r[i], worst) = (rest, worst.max(size(rest) / sizes));
            }
        }
        worst
    }

    /// Sets `r = b − A·x` for one column, summed in twice `f64`'s precision.
    pub fn accurate_residual(&self, b: &[T], x: &[T], r: &mut [T]) {
        for (i, (&b, r)) in b.iter().zip(r).enumerate() {
            let [mut re, mut im] =
                [widen(b).re, widen(b).im].map(|sum| LongSum { sum, error: 0.0 });
            for (a, x) in self.row(i).map(|(j, value)| (widen(value), widen(x[j]))) {
                re.add_product(-a.re, x.re);
                if T::TYPE.is_complex() {
                    re.add_product(a.im, x.im);
                    im.add_product(-a.re, x.im);
                    im.add_product(-a.im, x.re);
                }
            }
            *r = narrow(c64::new(re.sum + re.error, im.sum + im.error));
        }
    }

    /// Adds `ε·|A|·|x|` times `noise` to one column `r`, which is what rounding the entries of `A` could change in it.
    pub fn add_rounding(&self, x: &[T], noise: &[T], r: &mut [T]) {
        for (i, (&noise, r)) in noise.iter().zip(r).enumerate() {
            let sizes: f64 = self.row(i).map(|(j, value)| size(value * x[j])).sum();
            *r += noise * T::from_real(Real::nearest(sizes * T::Real::epsilon().into()));
        }
    }
}

/// A sum of products with its rounding errors, as in Ogita, Rump and Oishi's `Dot2`.
struct LongSum {
    sum: f64,
    error: f64,
}

impl LongSum {
    fn add_product(&mut self, a: f64, b: f64) {
        let (before, product) = (self.sum, a * b);
        self.sum += product;
        let added = self.sum - before;
        self.error += (before - (self.sum - added)) + (product - added) + a.mul_add(b, -product);
    }
}
