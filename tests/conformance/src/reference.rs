//! Textbook loops in more than the precision of `f64`, and the bounds that results are held to.

use crate::grid::{Grid, Number, ONE, ZERO};
use crate::{Outcome, require};
use mathmux::{Uplo, c64};

/// One part of a matrix, real or imaginary, as `coarse + fine`.
///
/// The coarse values are multiples of one power of two, and have so few digits that their products
/// add up in `f64` with no rounding at all. What is left is that much smaller, and so is its
/// rounding error: the sums are right to more than 68 bits (Ozaki, Ogita, Oishi and Rump, 2012).
struct Split {
    coarse: Vec<f64>,
    fine: Vec<f64>,
}

impl Split {
    /// `None` if the part is all zeros.
    fn new(grid: &Grid, part: fn(&c64) -> f64, terms: usize) -> Option<Split> {
        let largest = grid.values.iter().map(|value| value.l1_norm()).fold(0.0, f64::max);
        let digits = (50 - terms.max(1).ilog2() as i32) / 2;
        let step = 2_f64.powi(largest.log2().ceil().max(-900.0) as i32 - digits);
        let shift = 1.5 * 2_f64.powi(52) * step;
        let coarse: Vec<f64> =
            grid.values.iter().map(|value| (part(value) + shift) - shift).collect();
        let fine =
            grid.values.iter().zip(&coarse).map(|(value, coarse)| part(value) - coarse).collect();
        grid.values.iter().any(|value| part(value) != 0.0).then_some(Split { coarse, fine })
    }
}

/// `sum += sign·a·b` for matrices stored by columns, where `a` has `rows`.
fn accumulate(sum: &mut [f64], sign: f64, a: &[f64], b: &[f64], rows: usize) {
    let terms = a.len() / rows;
    for (sum, b) in sum.chunks_mut(rows).zip(b.chunks(terms)) {
        for (a, &b) in a.chunks(rows).zip(b).filter(|(_, b)| **b != 0.0) {
            sum.iter_mut().zip(a).for_each(|(sum, a)| *sum += a * (sign * b));
        }
    }
}

/// `a·b`, as an exact part and a small correction.
fn wide_product(a: &Grid, b: &Grid) -> [Vec<c64>; 2] {
    let parts: [fn(&c64) -> f64; 2] = [|value| value.re, |value| value.im];
    let [a_parts, b_parts] = [a, b].map(|grid| parts.map(|part| Split::new(grid, part, a.cols)));
    let mut sums = [(); 2].map(|()| [(); 2].map(|()| vec![0.0; a.rows * b.cols]));
    for (i, j, sign) in [(0, 0, 1.0), (1, 1, -1.0), (0, 1, 1.0), (1, 0, 1.0)] {
        if let (Some(x), Some(y)) = (&a_parts[i], &b_parts[j]) {
            let whole: Vec<f64> = b.values.iter().map(parts[j]).collect();
            accumulate(&mut sums[0][i ^ j], sign, &x.coarse, &y.coarse, a.rows);
            accumulate(&mut sums[1][i ^ j], sign, &x.coarse, &y.fine, a.rows);
            accumulate(&mut sums[1][i ^ j], sign, &x.fine, &whole, a.rows);
        }
    }
    sums.map(|[re, im]| re.into_iter().zip(im).map(|(re, im)| c64::new(re, im)).collect())
}

/// A right answer, and how far from it a computed one may lie.
pub struct Expected {
    pub grid: Grid,
    /// The allowed error of any element, in units of the type's epsilon.
    pub slack: f64,
}

/// `alpha·a·b + beta·c`
///
/// With `k` terms a sum, any element may be off by `(8 + 2√k)·ε` of the largest sum of
/// magnitudes. Rounding errors add like a random walk, so that is wide for any order of
/// summation, yet far too narrow for a lower precision.
pub fn product(alpha: c64, a: &Grid, b: &Grid, beta: c64, c: &Grid) -> Expected {
    let [exact, correction] = wide_product(a, b);
    let grid = c
        .map(|i, j, old| alpha * (exact[i + j * c.rows] + correction[i + j * c.rows]) + beta * old);
    let magnitudes =
        |grid: &Grid| grid.values.iter().map(|value| value.l1_norm()).collect::<Vec<_>>();
    let mut sums = vec![0.0; c.values.len()];
    if !a.values.is_empty() {
        accumulate(&mut sums, alpha.norm(), &magnitudes(a), &magnitudes(b), a.rows);
    }
    let largest = sums
        .iter()
        .zip(&c.values)
        .map(|(sum, old)| sum + (beta * old).l1_norm())
        .fold(0.0, f64::max);
    Expected { grid, slack: (8.0 + 2.0 * (a.cols as f64).sqrt()) * largest }
}

/// `a·b`
pub fn times(a: &Grid, b: &Grid) -> Expected {
    product(ONE, a, b, ZERO, &Grid::full(a.rows, b.cols, ZERO))
}

/// `alpha·x + beta·y`
pub fn combination(alpha: c64, x: &Grid, beta: c64, y: &Grid) -> Expected {
    let flat = |grid: &Grid| Grid::column(&grid.values);
    let sum = product(alpha, &flat(x), &Grid::full(1, 1, ONE), beta, &flat(y));
    Expected { grid: Grid { values: sum.grid.values, ..*y }, ..sum }
}

impl Expected {
    /// These values, to within this many epsilons.
    pub fn within(grid: Grid, slack: f64) -> Expected {
        Expected { grid, slack }
    }

    pub fn exactly(grid: Grid) -> Expected {
        Expected::within(grid, 0.0)
    }

    /// The same on one triangle. The other holds what [`Grid::with_unnamed`] put there.
    pub fn on_triangle(self, uplo: Uplo) -> Expected {
        Expected { grid: self.grid.with_unnamed(uplo), ..self }
    }

    /// Holds a result of type `T` to the bound. Where poison is expected, it must still be there.
    pub fn check<T: Number>(&self, got: &Grid) -> Outcome {
        let bound = self.slack * T::EPSILON;
        for (at, (&want, &value)) in self.grid.values.iter().zip(&got.values).enumerate() {
            let is_right = value == want
                || ((value - want) / bound).norm_sqr() <= 1.0
                || want.is_nan() && value.is_nan();
            let (i, j) = (at % got.rows, at / got.rows);
            require!(is_right, "element ({i}, {j}) is {value:e}, not {want:e} within {bound:.1e}");
        }
        Ok(())
    }
}

/// Checks by backward error that `x` solves `a·x = b`.
pub fn check_solution<T: Number>(a: &Grid, x: &Grid, b: &Grid) -> Outcome {
    require!(x.values.iter().all(|value| value.is_finite()), "the solution is not finite");
    times(a, x).check::<T>(b)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_keep_what_f64_would_round_away() {
        let (x, y) = (1.0 + 2_f64.powi(-30), 1.0 - 2_f64.powi(-30));
        let sum = times(&Grid::of(&[[x, -1.0]]), &Grid::column(&[y, 1.0]));
        assert_eq!(sum.grid.values, [c64::from(-(2_f64.powi(-60)))]);
    }

    #[test]
    fn single_precision_does_not_pass_for_double() {
        let a = Grid::from_fn(50, 50, |i, j| ((i + 3 * j) as f64).sin().into());
        let want = times(&a, &a);
        assert!(want.check::<f64>(&want.grid).is_ok());
        assert!(want.check::<f64>(&want.grid.rounded::<f32>()).is_err());
        assert!(want.check::<f64>(&want.grid.poisoned_if(true)).is_err());
    }
}
