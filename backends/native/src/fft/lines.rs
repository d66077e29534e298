//! One-dimensional transforms of contiguous lines, real and complex alike.

use mathmux_api::fft::DftKind;
use mathmux_api::{Complex, Real, Result, memory};
use mathmux_rustfft::{ComplexToReal, Fft, Precision, RealToComplex};
use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::Arc;

/// An unscaled transform of one length. Lines are given as their real and imaginary parts.
pub(super) enum Lines<R: Precision> {
    Complex(Arc<dyn Fft<R>>),
    RealForward(Arc<dyn RealToComplex<R>>),
    RealInverse(Arc<dyn ComplexToReal<R>>),
}

impl<R: Real + Precision> Lines<R> {
    pub fn new(kind: DftKind, len: usize) -> Self {
        match kind {
            DftKind::RealForward => Lines::RealForward(R::plan_real_forward(len)),
            DftKind::RealInverse => Lines::RealInverse(R::plan_real_inverse(len)),
            _ => Lines::Complex(R::plan_complex(len, kind.is_forward())),
        }
    }

    /// The parts of a line before and after the transform.
    pub fn parts(&self) -> [usize; 2] {
        match self {
            Lines::Complex(fft) => [2 * fft.len(); 2],
            Lines::RealForward(fft) => [fft.len(), 2 * fft.complex_len()],
            Lines::RealInverse(fft) => [2 * fft.complex_len(), fft.len()],
        }
    }

    /// What one thread needs for [`run`](Self::run), or only for [`run_in_place`](Self::run_in_place).
    pub fn scratch(&self, is_in_place: bool) -> Result<Vec<Complex<R>>> {
        let len = match self {
            Lines::Complex(fft) if is_in_place => fft.get_inplace_scratch_len(),
            Lines::Complex(fft) => fft.get_immutable_scratch_len(),
            // These overwrite their input, so they get a copy of each line.
            Lines::RealForward(fft) => fft.complex_len() + fft.get_scratch_len(),
            Lines::RealInverse(fft) => fft.complex_len() + fft.get_scratch_len(),
        };
        memory::filled(len, Complex::default())
    }

    /// Transforms each line of `x` into one of `y`.
    pub fn run(&self, x: &[R], y: &mut [R], scratch: &mut [Complex<R>]) {
        const FITS: &str = "the buffers have the plan's lengths, and the spectrum's ends are real";
        let [x_parts, y_parts] = self.parts();
        let lines = x.chunks_exact(x_parts).zip(y.chunks_exact_mut(y_parts));
        match self {
            Lines::Complex(fft) => {
                fft.process_immutable_with_scratch(complex(x), complex_mut(y), scratch)
            }
            Lines::RealForward(fft) => {
                let (copy, scratch) = scratch.split_at_mut(fft.complex_len());
                let copy = &mut parts_mut(copy)[..fft.len()];
                for (x, y) in lines {
                    copy.copy_from_slice(x);
                    fft.process_with_scratch(copy, complex_mut(y), scratch).expect(FITS);
                }
            }
            Lines::RealInverse(fft) => {
                let (copy, scratch) = scratch.split_at_mut(fft.complex_len());
                let nyquist = if fft.len().is_multiple_of(2) { fft.len() / 2 } else { 0 };
                for (x, y) in lines {
                    copy.copy_from_slice(complex(x));
                    (copy[0].im, copy[nyquist].im) = (R::zero(), R::zero());
                    fft.process_with_scratch(copy, y, scratch).expect(FITS);
                }
            }
        }
    }

    /// Transforms each complex line of `y`.
    pub fn run_in_place(&self, y: &mut [Complex<R>], scratch: &mut [Complex<R>]) {
        let Lines::Complex(fft) = self else { unreachable!("no real transform is in place") };
        fft.process_with_scratch(y, scratch)
    }
}

pub(super) fn complex<R: Real>(parts: &[R]) -> &[Complex<R>] {
    // SAFETY: a complex number is laid out, and aligned, as an array of its two parts.
    unsafe { from_raw_parts(parts.as_ptr().cast(), parts.len() / 2) }
}

pub(super) fn complex_mut<R: Real>(parts: &mut [R]) -> &mut [Complex<R>] {
    // SAFETY: as for `complex`.
    unsafe { from_raw_parts_mut(parts.as_mut_ptr().cast(), parts.len() / 2) }
}

pub(super) fn parts_mut<R: Real>(values: &mut [Complex<R>]) -> &mut [R] {
    // SAFETY: as for `complex`.
    unsafe { from_raw_parts_mut(values.as_mut_ptr().cast(), 2 * values.len()) }
}
