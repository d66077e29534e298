//! Fourier transforms along the axes of a view, and what stands beside them.

mod convolution;
mod cosines;
mod plans;
mod reference;

use super::prelude::*;
use crate::stored::{Operand, Stored};
use mathmux::elementwise::{Expression, InPlace};
use mathmux::{Complex, Matrix, Queue, Real, Vector, fft};
use reference::{Array, exact_dot, is_near, is_within, norm, root};

pub use convolution::convolve;
pub use cosines::dct;
pub use plans::{plan_limits, plans, shared_plans};

/// A precision, with its complex type.
pub trait Precision: Field<Real = Self> + Real {}
impl<R: Field<Real = R> + Real> Precision for R {}

/// Every small length, and beyond them powers, composites, and primes for Rader's and for Bluestein's method.
fn lengths() -> impl Iterator<Item = usize> {
    (0..=18).chain([30, 31, 47, 64, 105, 128, 167, 360, 1009, 1024])
}

fn random_array<T: Number>(t: &mut Trial<'_>, shape: &[usize]) -> Array {
    Array { shape: shape.to_vec(), values: t.random::<T>(shape.iter().product(), 1).values }
}

fn matrices(array: &Array) -> Vec<Grid> {
    let [rows, cols, count] = array.shape[..] else { unreachable!("a view has three axes") };
    let matrix = |k| Grid::from_fn(rows, cols, |i, j| array.values[i + rows * (j + cols * k)]);
    (0..count).map(matrix).collect()
}

fn given<T: Number>(array: &Array) -> Operand {
    inputs::<T>(array.shape[0], array.shape[1], &matrices(array))
}

fn unwritten<T: Number>(shape: &[usize]) -> Operand {
    outputs::<T>(shape[0], shape[1], &vec![Grid::full(shape[0], shape[1], POISON); shape[2]])
}

fn joined(matrices: &[Grid]) -> Vec<c64> {
    matrices.iter().flat_map(|grid| grid.values.clone()).collect()
}

fn widened<T: Number>(values: Vec<T>) -> Vec<c64> {
    values.into_iter().map(T::widen).collect()
}

/// The shapes of signals, each with the number of axes that are transformed, and whether to try many layouts.
fn problems() -> Vec<([usize; 3], usize, usize)> {
    let columns = lengths().map(|n| ([n, 1 + n % 3, 1 + usize::from(n % 5 == 2)], 1));
    let planes = [
        [0, 3, 2],
        [3, 0, 1],
        [1, 1, 1],
        [1, 5, 2],
        [6, 1, 1],
        [2, 2, 3],
        [4, 7, 1],
        [9, 6, 3],
        [40, 33, 2],
    ];
    let volumes = [[2, 3, 0], [1, 4, 3], [5, 1, 4], [3, 4, 5], [12, 7, 10]];
    let all =
        columns.chain([([5, 0, 1], 1), ([6, 700, 4], 1)]).chain(planes.map(|shape| (shape, 2)));
    let work =
        |shape: [usize; 3]| if [5, 6, 9].contains(&shape[0]) && shape[1] < 10 { 0 } else { 1000 };
    all.chain(volumes.map(|shape| (shape, 3)))
        .map(|(shape, rank)| (shape, rank, work(shape)))
        .collect()
}

pub fn fft<T: Field>(t: &mut Trial<'_>) -> Outcome
where
    Complex<T::Real>: Number,
{
    type Z<T> = Complex<<T as mathmux::Scalar>::Real>;
    for ((shape, rank, work), is_forward) in cross(problems(), [true, false]) {
        let (x, n) = (random_array::<T>(t, &shape), shape[..rank].iter().product::<usize>());
        let wanted = x.expected(
            &[0, 1, 2][..rank],
            None,
            is_forward,
            if is_forward { 1.0 } else { 1.0 / n as f64 },
        );
        macro_rules! transform {
            ($q:expr, $x:expr, $y:expr) => {
                match (rank, is_forward) {
                    (1, true) => fft::fft($q, $x, $y),
                    (1, false) => fft::ifft($q, $x, $y),
                    (2, true) => fft::fft2($q, $x, $y),
                    (2, false) => fft::ifft2($q, $x, $y),
                    (_, true) => fft::fftn($q, $x, $y),
                    (_, false) => fft::ifftn($q, $x, $y),
                }
            };
        }
        let label = format!("{rank} axes of {shape:?}, forward: {is_forward}");
        t.sweep_batches(
            label.clone(),
            work,
            [given::<T>(&x), unwritten::<T>(&shape)],
            |q, [x, y]| transform!(q, x.batch::<Z<T>>(), y.batch_mut()),
            |(), [_, y]| is_near::<T>(&joined(y), &wanted.values, n),
        )?;
        t.sweep_batches(
            label + ", in place",
            work,
            [outputs::<T>(shape[0], shape[1], &matrices(&x))],
            |q, [y]| transform!(q, InPlace, y.batch_mut::<Z<T>>()),
            |(), [y]| is_near::<T>(&joined(y), &wanted.values, n),
        )?;
    }
    Ok(())
}

/// The spectra are random, and so not Hermitian.
pub fn rfft<R: Precision>(t: &mut Trial<'_>) -> Outcome
where
    Complex<R>: Number,
{
    for (shape, rank, work) in problems() {
        for halved in 0..rank {
            let (mut half, n) = (shape, shape[..rank].iter().product::<usize>());
            half[halved] = shape[halved] / 2 + 1;
            let axes = Vec::from_iter((0..rank).filter(|&axis| axis != halved).chain([halved]));
            let (signal, spectrum) =
                (random_array::<R>(t, &shape), random_array::<Complex<R>>(t, &half));
            let label = format!("{rank} axes of {shape:?}, with axis {halved} halved");
            let forward = |q: &Queue, [x, y]: &mut [Stored; 2]| match rank {
                1 => fft::rfft(q, x.batch::<R>(), y.batch_mut()),
                2 => fft::rfft2(q, x.batch::<R>(), y.batch_mut()),
                _ => fft::rfftn(q, x.batch::<R>(), y.batch_mut()),
            };
            let wanted = signal.expected(&axes, Some(shape[halved]), true, 1.0).values;
            let operands = [given::<R>(&signal), unwritten::<Complex<R>>(&half)];
            t.sweep_batches(label.clone(), work, operands, forward, |(), [_, y]| {
                is_near::<R>(&joined(y), &wanted, n)
            })?;

            let inverse = |q: &Queue, [x, y]: &mut [Stored; 2]| match rank {
                1 => fft::irfft(q, x.batch::<Complex<R>>(), y.batch_mut()),
                2 => fft::irfft2(q, x.batch::<Complex<R>>(), y.batch_mut()),
                _ => fft::irfftn(q, x.batch::<Complex<R>>(), y.batch_mut()),
            };
            let wanted =
                spectrum.expected(&axes, Some(shape[halved]), false, 1.0 / n as f64).values;
            let operands = [given::<Complex<R>>(&spectrum), unwritten::<R>(&shape)];
            t.sweep_batches(label + ", inverse", work, operands, inverse, |(), [_, y]| {
                is_near::<R>(&joined(y), &wanted, n)
            })?;
        }
    }
    Ok(())
}

/// Long transforms, at a sample of their frequencies, and there and back. The ends of a real spectrum get imaginary
/// parts that would swamp it if they were read.
pub fn long_transforms<R: Precision>(t: &mut Trial<'_>) -> Outcome
where
    Complex<R>: Number,
{
    let full: &[usize] = if t.effort == Effort::Full { &[1 << 24, 3_000_017] } else { &[] };
    for &n in [4099, 8192, 30_030, 65_537, 1 << 17].iter().chain(full) {
        let (q, x) = (t.q, t.random::<R>(n, 1).values);
        t.context = format!("\n  at length {n}");
        let signal = Vector::from_fn(q, n, |j| R::narrow(x[j]))?;
        let (mut whole, mut half) =
            (Vector::<Complex<R>>::zeros(q, n)?, Vector::<Complex<R>>::zeros(q, n / 2 + 1)?);
        fft::fft(q, signal.cast::<Complex<R>>(), &mut whole)?;
        fft::rfft(q, &signal, &mut half)?;
        let sample = Vec::from_iter((0..=16).map(|at| at * (n / 2) / 16 - at % 16 % 3));
        let wanted = Vec::from_iter(
            sample.iter().map(|&k| exact_dot((0..n).map(|j| (x[j], root(j * k, n))))),
        );
        for spectrum in [widened(whole.to_vec()?), widened(half.to_vec()?)] {
            is_near::<R>(&Vec::from_iter(sample.iter().map(|&k| spectrum[k])), &wanted, n)?;
        }

        fft::ifft(q, InPlace, &mut whole)?;
        is_near::<R>(&widened(whole.to_vec()?), &x, n)?;
        let (mut spoiled, mut back) = (half.to_vec()?, Vector::<R>::zeros(q, n)?);
        spoiled[0].im = R::nan();
        spoiled[n / 2].im += R::nearest(if n % 2 == 0 { 1e30 } else { 0.0 });
        fft::irfft(q, &Vector::from_view(q, &spoiled)?, &mut back)?;
        is_near::<R>(&widened(back.to_vec()?), &x, n)?;
    }
    Ok(())
}

/// A column keeps its digits beside one in other units, or with a NaN.
pub fn separate_columns<R: Precision>(t: &mut Trial<'_>) -> Outcome
where
    Complex<R>: Number,
{
    for n in [7, 16, 100] {
        let (q, units) = (t.q, [1e-15, 1e15, f64::NAN, 1.0, 1e-15]);
        let x = t.random::<R>(n, units.len()).map(|_, j, value| value * units[j]).rounded::<R>();
        let signals = Matrix::from_fn(q, n, units.len(), |i, j| R::narrow(x[(i, j)]))?;
        let (mut spectra, mut back) =
            (Matrix::zeros(q, n / 2 + 1, units.len())?, signals.try_clone()?);
        let mut filtered = signals.try_clone()?;
        fft::rfft(q, &signals, &mut spectra)?;
        fft::irfft(q, &spectra, &mut back)?;
        fft::convolve(
            q,
            fft::Mode::Same,
            &signals,
            &[R::zero(), R::one(), R::zero()],
            &mut filtered,
        )?;
        for (result, j) in cross([&back, &filtered], 0..units.len()) {
            let (found, wanted) = (widened(result.col(j)?.to_vec()?), &x.values[j * n..][..n]);
            match units[j].is_nan() {
                true => {
                    require!(found.iter().all(|value| value.is_nan()), "a NaN is lost");
                }
                false => is_within::<R>(&found, wanted, n, norm(wanted))?,
            }
        }
    }
    Ok(())
}

pub fn fftshift<T: Number>(t: &mut Trial<'_>) -> Outcome {
    for (shape, (rank, is_inverse)) in
        cross([[0, 2, 1], [1, 1, 1], [4, 3, 2], [5, 6, 1]], cross([1, 2], [false, true]))
    {
        let x = random_array::<T>(t, &shape);
        let wanted = (0..rank).fold(x.clone(), |array, axis| {
            let (n, by) =
                (shape[axis], if is_inverse { shape[axis] / 2 } else { shape[axis].div_ceil(2) });
            array.along(axis, n, |line| (0..n).map(|k| line[(k + by) % n]).collect())
        });
        let shift = |q: &Queue, [x, y]: &mut [Stored; 2]| match (rank, is_inverse) {
            (1, false) => fft::fftshift(q, x.batch::<T>(), y.batch_mut()),
            (1, true) => fft::ifftshift(q, x.batch::<T>(), y.batch_mut()),
            (_, false) => fft::fftshift2(q, x.batch::<T>(), y.batch_mut()),
            (_, true) => fft::ifftshift2(q, x.batch::<T>(), y.batch_mut()),
        };
        t.sweep_batches(
            format!("{rank} axes of {shape:?}"),
            0,
            [given::<T>(&x), unwritten::<T>(&shape)],
            shift,
            |(), [_, y]| {
                require!(joined(y) == wanted.values, "the elements are in other places");
                Ok(())
            },
        )?;
    }
    Ok(())
}

/// The values are NumPy's and SciPy's.
pub fn frequencies<R: Precision>(t: &mut Trial<'_>) -> Outcome {
    let (q, spacing) = (t.q, R::nearest(0.1));
    for wanted in [&[][..], &[0.0], &[0.0, 2.5, -5.0, -2.5], &[0.0, 2.0, 4.0, -4.0, -2.0]] {
        let (n, mut y) = (wanted.len(), Vector::zeros(q, wanted.len())?);
        fft::fftfreq(q, spacing, &mut y)?;
        is_near::<R>(&widened(y.to_vec()?), &Grid::column(wanted).values, 1)?;
        if n > 0 {
            fft::rfftfreq(q, n, spacing, y.slice_mut(..=n / 2)?)?;
            let wanted =
                Vec::from_iter(wanted[..=n / 2].iter().map(|value| c64::from(value.abs())));
            is_near::<R>(&widened(y.slice(..=n / 2)?.to_vec()?), &wanted, 1)?;
        }
    }
    let is_fast = |n: &usize| {
        [2, 3, 5, 7, 11].iter().fold(*n, |mut rest, prime| {
            while rest % prime == 0 {
                rest /= prime
            }
            rest
        }) == 1
    };
    let wrong = (1..3000).find(|&n| Some(fft::next_fast_len(n)) != (n..).find(is_fast));
    require!(wrong.is_none(), "the next fast length of {wrong:?} is wrong");
    let large = [0, 10_000_019, usize::MAX].map(fft::next_fast_len);
    require!(large == [0, 10_001_880, usize::MAX], "the fast lengths are {large:?}");
    Ok(())
}
