//! RustFFT's planners behind functions that are not generic, so that its kernels are compiled once, and
//! optimized in every profile. Not a public interface.

use realfft::RealFftPlanner;
use rustfft::{FftDirection, FftNum, FftPlanner};
use std::sync::Arc;

pub use realfft::{ComplexToReal, RealToComplex};
pub use rustfft::Fft;

/// `f32` or `f64`. Each plan gets a planner of its own, because a planner keeps all that it has made.
pub trait Precision: FftNum {
    /// The transform of complex signals of this length, or its inverse.
    fn plan_complex(len: usize, is_forward: bool) -> Arc<dyn Fft<Self>>;

    /// The transform of real signals of this length.
    fn plan_real_forward(len: usize) -> Arc<dyn RealToComplex<Self>>;

    /// Its inverse.
    fn plan_real_inverse(len: usize) -> Arc<dyn ComplexToReal<Self>>;
}

macro_rules! precisions {
    ($($R:ty),*) => {$(
        impl Precision for $R {
            #[inline(never)]
            fn plan_complex(len: usize, is_forward: bool) -> Arc<dyn Fft<$R>> {
                let direction = if is_forward { FftDirection::Forward } else { FftDirection::Inverse };
                FftPlanner::new().plan_fft(len, direction)
            }

            #[inline(never)]
            fn plan_real_forward(len: usize) -> Arc<dyn RealToComplex<$R>> {
                RealFftPlanner::new().plan_fft_forward(len)
            }

            #[inline(never)]
            fn plan_real_inverse(len: usize) -> Arc<dyn ComplexToReal<$R>> {
                RealFftPlanner::new().plan_fft_inverse(len)
            }
        }
    )*};
}

precisions!(f32, f64);
