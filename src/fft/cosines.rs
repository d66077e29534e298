//! Cosine and sine transforms, each as one Fourier transform between two rearrangements.
//!
//! Types II to IV reorder the signal as Makhoul does: its even elements, and then its odd ones backwards. A sine
//! transform of those types is the cosine's with one side reversed, and with alternating signs on the other.

use super::{Norm, fft, irfft, rfft};
use crate::elementwise::{self as ew, Expression, InPlace};
use crate::memory::Temporary;
use crate::{BatchMut, BatchRef, Element, Queue, Real, Result};
use mathmux_api::{Complex, Input, Output, Shape, ensure};
use std::f64::consts::{FRAC_1_SQRT_2, PI, SQRT_2};

/// Which of the four cosine or sine transforms, as SciPy numbers them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(clippy::upper_case_acronyms, reason = "they are numerals")]
pub enum Type {
    /// The signal is mirrored about a sample at each end.
    I,
    /// It is mirrored between samples. This is "the" DCT, as in JPEG.
    #[default]
    II,
    /// The transpose of type II.
    III,
    /// It is mirrored between samples, evenly at one end and oddly at the other.
    IV,
}

macro_rules! transforms {
    ($($(#[$doc:meta])* $name:ident $is_sine:literal $is_forward:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name<'a, R: Real>(
            q: &Queue,
            kind: Type,
            norm: Norm,
            x: impl Into<BatchRef<'a, R>>,
            y: impl Into<BatchMut<'a, R>>,
        ) -> Result<()> {
            let (x, y) = (x.into().input(), y.into().output());
            q.entry_point(stringify!($name), || transform(q, kind, norm, $is_sine, $is_forward, x, y))
        }
    )*};
}

transforms! {
    /// `y` = the discrete cosine transform of each column of `x`, as `scipy.fft.dct` defines it.
    ///
    /// Type II is `y[k] = 2·Σ x[j]·cos(π·k·(2j + 1)/2n)`. With [`Norm::Ortho`], each type's matrix is orthogonal.
    ///
    /// ```
    /// use mathmux::fft::{Norm, Type, dct};
    ///
    /// let mut y = [0.0_f64; 4];
    /// dct(&mathmux::Queue::new()?, Type::II, Norm::Ortho, &[1.0; 4], &mut y)?;
    /// assert!((y[0] - 2.0).abs() < 1e-15 && y[1].abs() < 1e-15);
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape) for type I of one row, which has no definition.
    dct false true;
    /// The inverse of [`dct`] of this type and norm.
    idct false false;
    /// `y` = the discrete sine transform of each column of `x`, as `scipy.fft.dst` defines it.
    ///
    /// Type II is `y[k] = 2·Σ x[j]·sin(π·(k + 1)·(2j + 1)/2n)`. With [`Norm::Ortho`], each type's matrix is orthogonal.
    dst true true;
    /// The inverse of [`dst`] of this type and norm.
    idst true false;
}

fn transform<R: Real>(
    q: &Queue,
    kind: Type,
    norm: Norm,
    is_sine: bool,
    is_forward: bool,
    x: Input<R>,
    y: Output<R>,
) -> Result<()> {
    let (x, y, n) = (q.accept("x", x)?, q.accept("y", y)?, x.rows());
    ensure!(x.shape == y.shape, Shape, "`x` is {} and `y` is {}", Shape(x.shape), Shape(y.shape));
    if y.is_empty() {
        return Ok(());
    }
    let period = match kind {
        Type::I if is_sine => 2 * (n + 1),
        Type::I => 2 * (n - 1),
        _ => 2 * n,
    };
    ensure!(period > 0, Shape, "`x` has one row, and type I needs two");
    let steps = Steps {
        q,
        uses_device: x.on_device || y.on_device,
        shape: x.shape,
        factor: norm.scaling(is_forward, period).factor(),
        is_orthogonal: norm == Norm::Ortho,
        odd_sign: if is_sine { -1.0 } else { 1.0 },
    };
    let x_backwards = if is_sine { x.reversed(0) } else { x };
    match (kind, is_forward) {
        (Type::I, _) if is_sine => steps.first_sine(x, y),
        (Type::I, _) => steps.first_cosine(x, y),
        (Type::II, true) | (Type::III, false) => {
            steps.second(x, if is_sine { y.reversed(0) } else { y })
        }
        (Type::III, true) | (Type::II, false) => steps.third(x_backwards, y),
        (Type::IV, _) => steps.fourth(x, if is_sine { y.reversed(0) } else { y }),
    }
}

/// What the steps of one call share.
struct Steps<'a> {
    q: &'a Queue,
    uses_device: bool,
    shape: [usize; 3],
    /// The normalization.
    factor: f64,
    /// Whether the samples on a mirror are weighted to make the matrix orthogonal.
    is_orthogonal: bool,
    /// The sign of every second element, which turns cosines into sines.
    odd_sign: f64,
}

fn read<T: Element>(x: Input<T>) -> BatchRef<T> {
    BatchRef::new(x)
}

fn write<T: Element>(y: Output<T>) -> BatchMut<T> {
    BatchMut::new(y)
}

impl Steps<'_> {
    /// Room for this many rows of each column.
    fn room<T: Element>(&self, rows: usize) -> Result<Temporary<T>> {
        Temporary::new(self.q, self.uses_device, [rows, self.shape[1], self.shape[2]])
    }

    /// `y = factor·x`
    fn scale<R: Real>(&self, factor: f64, x: Input<R>, y: Output<R>) -> Result<()> {
        ew::mul(self.q, read(x), &[R::nearest(factor)], write(y))
    }

    /// Multiplies a row that lies on a mirror, if the matrix is to be orthogonal.
    fn weigh<R: Real>(&self, weight: f64, y: Output<R>, row: usize) -> Result<()> {
        match self.is_orthogonal {
            true => ew::mul(self.q, InPlace, &[R::nearest(weight)], write(y.subrows(row, 1))),
            false => Ok(()),
        }
    }

    /// `factor·exp(i·(first + k·step))` for `k` below `len`.
    fn phases<R: Real>(
        &self,
        len: usize,
        factor: f64,
        first: f64,
        step: f64,
    ) -> Result<Temporary<Complex<R>>> {
        let mut angles = Temporary::<R>::new(self.q, self.uses_device, [len, 1, 1])?;
        let mut phases = Temporary::new(self.q, self.uses_device, [len, 1, 1])?;
        ew::arange(self.q, R::nearest(first), R::nearest(step), write(angles.output()))?;
        let turns = (read(angles.input()) * Complex::<R>::i()).exp();
        ew::eval(self.q, turns * &[R::nearest(factor)], write(phases.output())).map(|()| phases)
    }

    fn half_spectrum<R: Real>(&self, signal: Temporary<R>) -> Result<Temporary<Complex<R>>> {
        let mut spectrum = self.room(signal.input().rows() / 2 + 1)?;
        rfft(self.q, read(signal.input()), write(spectrum.output())).map(|()| spectrum)
    }

    /// The even rows, and then the odd ones backwards, times a sign.
    fn reordered<R: Real>(&self, x: Input<R>, odd_sign: f64) -> Result<Temporary<R>> {
        let mut copy = self.room(x.rows())?;
        let (front, back) = copy.output().split(0, x.rows().div_ceil(2));
        self.q.copy(x.even_rows(), front)?;
        self.scale(odd_sign, x.split(0, 1).1.even_rows(), back.reversed(0)).map(|()| copy)
    }

    fn first_cosine<R: Real>(&self, x: Input<R>, mut y: Output<R>) -> Result<()> {
        let n = x.rows();
        let mut mirrored = self.room(2 * (n - 1))?;
        let (mut front, back) = mirrored.output().split(0, n);
        self.q.copy(x, front.reborrow())?;
        self.q.copy(x.subrows(1, n - 2).reversed(0), back)?;
        [0, n - 1].into_iter().try_for_each(|end| self.weigh(SQRT_2, front.reborrow(), end))?;
        let spectrum = self.half_spectrum(mirrored)?;
        ew::eval(
            self.q,
            read(spectrum.input()).real() * &[R::nearest(self.factor)],
            write(y.reborrow()),
        )?;
        [0, n - 1].into_iter().try_for_each(|end| self.weigh(FRAC_1_SQRT_2, y.reborrow(), end))
    }

    fn first_sine<R: Real>(&self, x: Input<R>, y: Output<R>) -> Result<()> {
        let n = x.rows();
        let mut mirrored = self.room(2 * (n + 1))?;
        [0, n + 1]
            .into_iter()
            .try_for_each(|mirror| self.q.fill(R::zero(), mirrored.output().subrows(mirror, 1)))?;
        self.q.copy(x, mirrored.output().subrows(1, n))?;
        self.scale(-1.0, x.reversed(0), mirrored.output().subrows(n + 2, n))?;
        let spectrum = self.half_spectrum(mirrored)?;
        ew::eval(
            self.q,
            read(spectrum.input().subrows(1, n)).imag() * &[R::nearest(-self.factor)],
            write(y),
        )
    }

    fn second<R: Real>(&self, x: Input<R>, y: Output<R>) -> Result<()> {
        let (n, half) = (x.rows(), x.rows() / 2 + 1);
        let spectrum = self.half_spectrum(self.reordered(x, self.odd_sign)?)?;
        let phases = self.phases::<R>(half, 2.0 * self.factor, 0.0, -PI / (2 * n) as f64)?;
        let turned = |first, len| {
            read(spectrum.input().subrows(first, len)) * read(phases.input().subrows(first, len))
        };
        let (mut front, back) = y.split(0, half);
        ew::eval(self.q, turned(0, half).real(), write(front.reborrow()))?;
        ew::eval(self.q, -turned(1, n - half).imag(), write(back.reversed(0)))?;
        self.weigh(FRAC_1_SQRT_2, front, 0)
    }

    fn third<R: Real>(&self, x: Input<R>, mut y: Output<R>) -> Result<()> {
        let (n, half) = (x.rows(), x.rows() / 2);
        // The inverse transform divides by `n`.
        let factor = self.factor * n as f64;
        let phases = self.phases::<R>(half + 1, factor, 0.0, PI / (2 * n) as f64)?;
        let mut spectrum = self.room::<Complex<R>>(half + 1)?;
        let (first, rest) = spectrum.output().split(0, 1);
        let weight = R::nearest(if self.is_orthogonal { factor * SQRT_2 } else { factor });
        ew::eval(self.q, read(x.subrows(0, 1)) * Complex::from(weight), write(first))?;
        let pairs = read(x.subrows(1, half))
            - read(x.subrows(n - half, half).reversed(0)) * Complex::<R>::i();
        ew::eval(self.q, pairs * read(phases.input().subrows(1, half)), write(rest))?;

        let mut reordered = self.room::<R>(n)?;
        irfft(self.q, read(spectrum.input()), write(reordered.output()))?;
        let (front, back) = reordered.input().split(0, n - half);
        self.q.copy(front, y.reborrow().even_rows())?;
        self.scale(self.odd_sign, back.reversed(0), y.split(0, 1).1.even_rows())
    }

    fn fourth<R: Real>(&self, x: Input<R>, y: Output<R>) -> Result<()> {
        let (n, step) = (x.rows(), -PI / x.rows() as f64);
        let (reordered, mut spectrum) =
            (self.reordered(x, -self.odd_sign)?, self.room::<Complex<R>>(n)?);
        let before = self.phases::<R>(n, 1.0, 0.0, step)?;
        fft(self.q, read(reordered.input()) * read(before.input()), write(spectrum.output()))?;
        let after = self.phases::<R>(n, 2.0 * self.factor, step / 4.0, step / 2.0)?;
        ew::eval(self.q, (read(spectrum.input()) * read(after.input())).real(), write(y))
    }
}
