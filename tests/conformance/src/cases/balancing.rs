//! Eigenproblems that have to be permuted or balanced first.

use super::extremes::{exponents, shifted};
use super::prelude::*;
use mathmux::{Matrix, Queue, linalg};
use num_complex::Complex;
use std::f64::consts::PI;

/// A matrix with known eigenvalues.
struct Known {
    label: String,
    a: Grid,
    values: Vec<c64>,
    /// The allowed error of each value, in units of its own modulus and of the type's epsilon.
    slack: f64,
}

fn size_of_largest(values: &[c64]) -> i32 {
    let largest = values.iter().map(|x| x.re.abs().max(x.im.abs())).fold(0.0, f64::max);
    if largest == 0.0 { 0 } else { largest.log2().floor() as i32 }
}

/// The values of `eigvals` and of `eig`, and the vectors, once their residuals have been checked.
fn decompose<T: Field>(q: &Queue, a: &Grid) -> Outcome<([Vec<c64>; 2], Grid)>
where
    Complex<T::Real>: Number,
{
    let (n, widen) =
        (a.rows, |all: Vec<Complex<T::Real>>| all.into_iter().map(Number::widen).collect());
    let given = Matrix::from_fn(q, n, n, |i, j| T::narrow(a[(i, j)]))?;
    let found = linalg::eig(q, &given)?;
    let values: Vec<c64> = widen(found.values.to_vec()?);
    let vectors = Grid { rows: n, cols: n, values: widen(found.vectors.to_vec()?) };
    let size = size_of_largest(&a.values);
    let a = a.map(|_, _, value| shifted(value, -size));
    // A subnormal eigenvalue is only as near as those numbers lie.
    let step = shifted(ONE, exponents::<T>()[0] - size).re;
    let bound = (16.0 + 2.0 * n as f64) * T::EPSILON * a.norm() + step;
    for (j, (x, &value)) in vectors.values.chunks(n).zip(&values).enumerate() {
        let x = Grid::column(x);
        require!(
            (x.norm() - 1.0).abs() <= 8.0 * T::EPSILON,
            "vector {j} has the norm {}",
            x.norm()
        );
        let residual =
            a.times(&x).map(|i, _, sum| sum - shifted(value, -size) * x.values[i]).norm();
        require!(residual <= bound, "vector {j} has the residual {residual:.1e}, over {bound:.1e}");
    }
    Ok(([widen(linalg::eigvals(q, &given)?.to_vec()?), values], vectors))
}

/// Pairs each wanted value with a found one of its own that is within `bound` of it.
fn same_values(found: &[c64], wanted: &[c64], bound: impl Fn(c64) -> f64) -> Outcome {
    let mut left = found.to_vec();
    for &want in wanted {
        let distance = |at: &usize| (left[*at] - want).norm();
        let nearest = (0..left.len()).min_by(|i, j| distance(i).total_cmp(&distance(j)));
        let got = left.swap_remove(nearest.expect("there are as many of each"));
        require!((got - want).norm() <= bound(want), "the nearest value to {want:e} is {got:e}");
    }
    Ok(())
}

/// 2 on the diagonal, `−ratio` below it and `−1/ratio` above.
fn tridiagonal(n: usize, ratio: f64) -> Known {
    let a = Grid::from_fn(n, n, |i, j| match i as isize - j as isize {
        0 => 2.0.into(),
        1 => (-ratio).into(),
        -1 => (-ratio.recip()).into(),
        _ => ZERO,
    });
    let value = |k: usize| (2.0 - 2.0 * (k as f64 * PI / (n + 1) as f64).cos()).into();
    let (label, slack) = (format!("a tridiagonal of {n}, {ratio}"), 8.0 * (n * n) as f64);
    Known { label, a, values: (1..=n).map(value).collect(), slack }
}

/// The companion matrix of the polynomial with these roots.
fn companion(label: &str, values: Vec<c64>, slack: f64) -> Known {
    let mut coefficients = vec![ONE];
    for root in &values {
        coefficients.push(ZERO);
        for k in (1..coefficients.len()).rev() {
            coefficients[k] = coefficients[k] - root * coefficients[k - 1];
        }
    }
    let element =
        |i, j: usize| if i == 0 { -coefficients[j + 1].re } else { f64::from(i == j + 1) };
    let a = Grid::from_fn(values.len(), values.len(), |i, j| element(i, j).into());
    Known { label: label.into(), a, values, slack }
}

/// Blocks `scale·[[3, −4], [4, 3]]` on the diagonal and `coupling` below them, in shuffled order.
fn reducible(label: &str, scales: &[f64], coupling: f64) -> Known {
    let n = 2 * scales.len();
    let ordered = Grid::from_fn(n, n, |i, j| match (i / 2).cmp(&(j / 2)) {
        std::cmp::Ordering::Equal => {
            (scales[i / 2] * [[3.0, -4.0], [4.0, 3.0]][i % 2][j % 2]).into()
        }
        std::cmp::Ordering::Greater => (coupling * (1 + (i + j) % 3) as f64).into(),
        std::cmp::Ordering::Less => ZERO,
    });
    let shuffled = |i: usize| (5 * i + 1) % n;
    let a = Grid::from_fn(n, n, |i, j| ordered[(shuffled(i), shuffled(j))]);
    let values = scales.iter().flat_map(|&scale| [4.0, -4.0].map(|im| c64::new(3.0, im) * scale));
    Known { label: label.into(), a, values: values.collect(), slack: 16.0 }
}

/// A lower bidiagonal or triangular matrix.
fn lower(label: &str, diagonal: &[f64], below: impl Fn(usize) -> f64) -> Known {
    let n = diagonal.len();
    let element = |i: usize, j| {
        if i == j {
            diagonal[i]
        } else if i > j {
            below(i - j)
        } else {
            0.0
        }
    };
    let (a, values) =
        (Grid::from_fn(n, n, |i, j| element(i, j).into()), Grid::column(diagonal).values);
    Known { label: label.into(), a, values, slack: 2.0 }
}

fn known<T: Field>() -> Vec<Known> {
    let [least, normal, most] = exponents::<T>().map(|exponent| shifted(ONE, exponent).re);
    let circle = |n: usize, radius: f64, first: f64, step: f64| {
        (0..n).map(|k| c64::from_polar(radius, first + step * k as f64)).collect::<Vec<_>>()
    };
    let mut comb = companion("a comb filter", circle(30, 0.125, 0.0, PI / 15.0), 200.0);
    // Its other coefficients are zeros, where the product of the roots leaves rounding errors.
    (0..29).for_each(|j| comb.a.values[j * 30] = ZERO);
    let butterworth = circle(6, 6000.0, PI / 2.0 + PI / 12.0, PI / 6.0);
    let graded = (0..6).map(|k| (-(8_f64.powi(k - 3))).into()).collect();
    vec![
        tridiagonal(6, 1e4),
        tridiagonal(40, 1024.0),
        tridiagonal(70, 2.0),
        tridiagonal(9, most / 4.0),
        comb,
        companion("a Butterworth filter", butterworth, 400.0),
        companion("poles over five decades", graded, 400.0),
        lower(
            "a bidiagonal",
            &[0.9, 0.9, 0.9, 0.9, 0.9, 1.0],
            |by| if by == 1 { 0.1 } else { 0.0 },
        ),
        lower("a triangle with a small diagonal", &[1.0, 2.0, 3.0, 3.0, 5.0], |_| most / 2.0),
        lower("a triangle over the whole range", &[most, 1.0, -normal, 3.0 * least, 0.0], |_| 1.0),
        lower("a nilpotent triangle", &[0.0; 5], |by| by as f64),
        lower("zeros", &[0.0; 3], |_| 0.0),
        reducible("equal blocks", &[1.0; 4], 1.0),
        reducible("strongly coupled blocks", &[1.0, 2.0, -1.0], most / 4.0),
        reducible("blocks over the whole range", &[normal, most / 16.0, 1.0], 1.0),
        reducible("the largest block", &[most / 4.0], 0.0),
        reducible("subnormal blocks", &[least, 2.0 * least], least),
    ]
}

pub fn unbalanced_eig<T: Field>(t: &mut Trial<'_>) -> Outcome
where
    Complex<T::Real>: Number,
{
    // This queue may take the host route, as ROCm's has to.
    let q = t.sibling()?;
    for Known { label, a, values, slack } in known::<T>() {
        for (a, side) in [(a.rounded::<T>(), ""), (a.rounded::<T>().t(), ", transposed")] {
            t.context = format!("\n  in {label}{side}");
            for found in decompose::<T>(&q, &a)?.0 {
                same_values(&found, &values, |want| slack * T::EPSILON * want.norm())?;
            }
        }
    }
    // The steps of a QR iteration underflow on these. Their vectors' residuals prove the values.
    for (n, round) in cross([12, 30], 0..3) {
        t.context = format!("\n  in a graded matrix of order {n}");
        let step = exponents::<T>()[1] / 2 / n as i32;
        let a = t.random::<T>(n, n).map(|i, j, value| match round > 0 || i.abs_diff(j) <= 1 {
            true => shifted(value, step * (i + j) as i32),
            false => ZERO,
        });
        let ([alone, proven], _) = decompose::<T>(&q, &a.rounded::<T>())?;
        same_values(&alone, &proven, |_| 1000.0 * T::EPSILON * a.norm())?;
    }
    // Balancing would magnify these vectors' rounding errors, and gain nothing for it.
    for n in [2, 5, 24] {
        t.context = format!("\n  in a nearly triangular matrix of order {n}");
        let a = t.random::<T>(n, n).map(|i, j, value| match i.saturating_sub(j) {
            0 => value,
            1 => value * T::EPSILON * T::EPSILON,
            _ => ZERO,
        });
        let diagonal: Vec<c64> = (0..n).map(|i| a[(i, i)]).collect();
        for found in decompose::<T>(&q, &a.rounded::<T>())?.0 {
            same_values(&found, &diagonal, |_| T::EPSILON.sqrt())?;
        }
    }
    Ok(())
}

/// A diagonal similarity keeps the eigenvalues, and scales the rows of the vectors.
pub fn similar_eig<T: Field>(t: &mut Trial<'_>) -> Outcome
where
    Complex<T::Real>: Number,
{
    let (q, most) = (t.sibling()?, exponents::<T>()[2]);
    let patterns: [(&str, fn(usize, usize) -> bool); 4] = [
        ("dense", |_, _| true),
        ("tridiagonal", |i, j| i.abs_diff(j) <= 1),
        ("Hessenberg", |i, j| i <= j + 1),
        ("block triangular", |i, j| i / 3 >= j / 3),
    ];
    let rounds = if t.effort == Effort::Full { 20 } else { 1 };
    for (((name, is_kept), n), round) in cross(cross(patterns, [2, 5, 12, 33]), 0..2 * rounds) {
        // Gershgorin's discs lie apart, so the eigenvalues are well conditioned.
        let base = t.random::<T>(n, n).map(|i, j, value| match is_kept(i, j) {
            true if i == j => value / 4.0 + (2.0 * i as f64 - n as f64),
            true => (value + value.re.signum()) / 2.0 / n as f64,
            false => ZERO,
        });
        let (base, reach) = (base.rounded::<T>(), f64::from(most - 40) / 2.0);
        // Scattered exponents, and ones that climb steadily.
        let scattered = t.random::<f64>(n, 1);
        let place = |i: usize| {
            if round % 2 == 0 { scattered.values[i].re } else { 2.0 * i as f64 / n as f64 }
        };
        let d: Vec<i32> = (0..n).map(|i| (reach * place(i)) as i32).collect();
        t.context = format!("\n  in a {name} matrix with the exponents {d:?}");

        let ([wanted, _], _) = decompose::<T>(&q, &base)?;
        let (found, vectors) =
            decompose::<T>(&q, &base.map(|i, j, value| shifted(value, d[i] - d[j])))?;
        let bound = (16.0 + 2.0 * n as f64) * T::EPSILON * base.norm();
        found.iter().try_for_each(|found| same_values(found, &wanted, |_| bound))?;
        if name == "dense" {
            for (x, value) in vectors.values.chunks(n).zip(&found[1]) {
                let x: Vec<c64> = x.iter().zip(&d).map(|(&x, d)| shifted(x, -d)).collect();
                let x = Grid::column(&x).map(|_, _, part| shifted(part, -size_of_largest(&x)));
                let residual = base.times(&x).map(|i, _, sum| sum - value * x.values[i]).norm();
                // The diagonal's weight stops balancing while rows are still some times too large.
                let allowed = (n * n) as f64 * bound * x.norm();
                require!(residual <= allowed, "in the first units, a residual is {residual:.1e}");
            }
        }
    }
    Ok(())
}
