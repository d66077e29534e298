//! Fourier transforms and convolutions, with the conventions of NumPy and SciPy. This needs the feature `fft`.
//!
//! ```
//! use mathmux::{Queue, Vector, c64, fft};
//!
//! let q = Queue::new()?;
//! let signal = Vector::from_view(&q, &[1.0, 0.0, -1.0, 0.0])?;
//! let mut spectrum = Vector::<c64>::zeros(&q, 3)?;
//! fft::rfft(&q, &signal, &mut spectrum)?;
//! assert_eq!(spectrum.to_vec()?, [0.0, 2.0, 0.0].map(c64::from));
//! # Ok::<(), mathmux::Error>(())
//! ```
//!
//! | to transform | complex signals | real signals |
//! |---|---|---|
//! | each column | [`fft`], [`ifft`] | [`rfft`], [`irfft`]; [`dct`], [`idct`], [`dst`], [`idst`] |
//! | each matrix | [`fft2`], [`ifft2`] | [`rfft2`], [`irfft2`] |
//! | all three axes of a batch | [`fftn`], [`ifftn`] | [`rfftn`], [`irfftn`] |
//! | any axes of any rank, with any [`Norm`] | [`Plan`] | [`Plan`] |
//!
//! Beside them are [`convolve`] and [`correlate`], [`fftshift`], [`fftfreq`] and [`next_fast_len`].
//!
//! The forward transform is `y[k] = Σ x[j]·exp(−2πi·jk/n)`, and the inverse divides by `n`. A vector is one column,
//! and a row is a column of `t()`. Any length from 0 to 2³² works, and those with small prime factors are the quickest.
//! The error, relative to the norm of the result, grows like `ε·log n`.
//!
//! A transform's input is an [element-wise input](crate::elementwise::Input) of exactly its shape. So
//! `fft(&q, InPlace, &mut y)` works in place, `rfft(&q, &frames * &window, &mut y)` applies a window, and
//! `fft(&q, x.cast::<c64>(), &mut y)` gives the whole spectrum of a real signal.
//!
//! # Memory
//!
//! A queue keeps the plans that it used last, up to 512 MiB of their tables and 256 in number. A plan that is larger
//! is made for each call, unless a [`Plan`] holds it. Making a plan, and dropping one, may wait for a GPU.
//!
//! Arrays with no gaps are transformed where they lie, whatever the order of their axes, if a real signal's halved
//! axis is its fastest. Other views take a temporary copy, and so does the spectrum of a real inverse on a GPU or of
//! several axes. Vendors' work areas come from the queue's pool.
//!
//! # Errors
//!
//! Beside the [errors that every routine has](crate#errors), each function gives [`Shape`](crate::ErrorKind::Shape)
//! if its output does not fit its input.

mod arrays;
mod convolution;
mod cosines;
mod everyday;
mod frequencies;
mod layout;
mod plan;
mod schedule;
mod stages;

use crate::dispatch::Compositions;
use crate::{ElementType, Queue, Result, Route, Routine};
use mathmux_api::factors::is_double;
use mathmux_api::fft::{Dft, DftKind, Scaling};

pub use convolution::{Mode, convolve, correlate};
pub use cosines::{Type, dct, dst, idct, idst};
pub use everyday::*;
pub use frequencies::*;
pub use plan::{Plan, PlanBuilder};

/// Which direction of a transform of length `n` is divided by it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Norm {
    /// The inverse.
    #[default]
    Backward,
    /// Both, by `√n`, which keeps a signal's energy.
    Ortho,
    /// The forward transform.
    Forward,
}

impl Norm {
    fn scaling(self, is_forward: bool, len: usize) -> Scaling {
        match (self, is_forward) {
            (Norm::Ortho, _) => Scaling::DivideByRoot(len),
            (Norm::Forward, true) | (Norm::Backward, false) => Scaling::Divide(len),
            _ => Scaling::None,
        }
    }
}

/// Tells queries which routines each function runs.
pub(crate) fn register(all: &mut Compositions) {
    all.add_function(Routine::Dct, &[Routine::Rfft, Routine::Arithmetic]);
    all.add_function(Routine::Fftshift, &[Routine::Assign]);
}

/// Answers a query about a routine that runs on a prepared object.
pub(crate) fn route(q: &Queue, routine: Routine, ty: ElementType) -> Result<Option<crate::Plan>> {
    let sample = Dft {
        is_double: is_double(ty),
        ..stages::Transform::<f32>::describe(DftKind::Forward, &[2], 1)
    };
    let of_transforms =
        || q.prepare_by_any_route("a Fourier transform", &sample).map(|plan| plan.plan());
    Ok(Some(match routine {
        Routine::Fft | Routine::Rfft => of_transforms()?,
        Routine::Convolve if convolution::has_kernel(q, ty)? => q.plan_of(Route::Kernel, None),
        Routine::Convolve => q.plan_of_steps([of_transforms()?]),
        _ => return Ok(None),
    }))
}
