//! Solving by iteration.
//!
//! `driver.rs` measures true residuals and keeps the best iterate. Each method only improves on one residual, and never
//! needs a number on the host to take its next step.

mod bicgstab;
mod cg;
mod driver;
mod gmres;
mod lobpcg;
mod lsmr;
mod minres;

use super::Operator;
use crate::{MatMut, Queue, Result, Scalar, VecMut, VecRef};
use driver::Method;
use std::fmt::{self, Debug};
use std::ops::ControlFlow;

/// How far a solver has got.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The iterations so far.
    pub iterations: usize,
    /// The norm that is held to the tolerance. A solver returns the true one, and gives a callback its estimate.
    pub residual: f64,
}

/// Which end of the spectrum [`lobpcg`] finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Which {
    /// The most negative eigenvalues, rising.
    Smallest,
    /// The most positive ones, falling.
    Largest,
}

/// What [`lobpcg`] has found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Eigenvalues<R> {
    /// One for each column of `x`, the most extreme first.
    pub values: Vec<R>,
    /// The iterations, and the largest `‖A·x − λ·x‖`.
    pub progress: Progress,
}

type Callback<'a> = Box<dyn FnMut(Progress) -> ControlFlow<()> + 'a>;

/// The iterative solvers, with their options.
///
/// `x` holds the first guess, for which zeros will do, and gets the solution. `Ok` means that the residual, computed anew
/// from that `x`, has `‖b − A·x‖ ≤ max(rtol·‖b‖, atol)`.
///
/// A GPU is waited for after every eighth iteration, and a callback then hears of all eight.
///
/// ```
/// use mathmux::sparse::{Csr, Ilu0, Iterative};
/// use std::ops::ControlFlow;
///
/// let (q, mut x) = (mathmux::Queue::new()?, [0.0; 2]);
/// let a = Csr::from_triplets(&q, 2, 2, [(0, 0, 2.0), (0, 1, 1.0), (1, 1, 4.0)])?;
/// let outcome = Iterative::new()
///     .rtol(1e-12)
///     .preconditioner(&Ilu0::new(&q, &a)?)
///     .on_progress(|progress| ControlFlow::Continue(println!("{progress:?}")))
///     .gmres(&q, &a, &[3.0, 4.0], &mut x)?;
/// assert_eq!(outcome.iterations, 1);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
///
/// | kind | cause |
/// |---|---|
/// | [`NotConverged`](crate::ErrorKind::NotConverged) | the iterations ran out, the residual stopped falling, or the callback said so |
/// | [`NotPositiveDefinite`](crate::ErrorKind::NotPositiveDefinite) | the method needs a definite matrix or preconditioner, and has found that it is not |
/// | [`NotFinite`](crate::ErrorKind::NotFinite) | `b` or the first guess holds NaN or infinity, or the operator gives one for it |
/// | [`Shape`](crate::ErrorKind::Shape), [`InvalidArgument`](crate::ErrorKind::InvalidArgument) | the shapes do not fit, or a tolerance is negative or NaN |
///
/// After the first two, `x` is the best iterate that was kept: the last one, or one of every eighth before it.
#[must_use]
pub struct Iterative<'a, T> {
    rtol: f64,
    atol: f64,
    max_iterations: Option<usize>,
    restart: usize,
    preconditioner: Option<&'a dyn Operator<T>>,
    callback: Option<Callback<'a>>,
}

impl<T: Scalar> Default for Iterative<'_, T> {
    fn default() -> Self {
        let rtol = <T::Real as num_traits::Float>::epsilon().into().sqrt();
        Iterative {
            rtol,
            atol: 0.0,
            max_iterations: None,
            restart: 30,
            preconditioner: None,
            callback: None,
        }
    }
}

impl<'a, T: Scalar> Iterative<'a, T> {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// The relative tolerance. Without this it is √ε: 1.5·10⁻⁸ in double precision, and 3.5·10⁻⁴ in single.
    pub fn rtol(self, rtol: f64) -> Self {
        Iterative { rtol, ..self }
    }

    /// The absolute tolerance. Without this it is zero.
    pub fn atol(self, atol: f64) -> Self {
        Iterative { atol, ..self }
    }

    /// The most iterations. Without this it is ten times the unknowns, and at least 100.
    #[doc(alias = "maxiter")]
    pub fn max_iterations(self, count: usize) -> Self {
        Iterative { max_iterations: Some(count), ..self }
    }

    /// The iterations after which GMRES starts anew, each of which keeps a vector. Without this it is 30.
    pub fn restart(self, count: usize) -> Self {
        Iterative { restart: count, ..self }
    }

    /// An approximate inverse of the matrix, such as [`Jacobi`](super::Jacobi), [`Ilu0`](super::Ilu0) or
    /// [`Ic0`](super::Ic0). For CG, MINRES and LOBPCG it has to be Hermitian and positive definite. The others apply it
    /// from the right.
    pub fn preconditioner(self, preconditioner: &'a dyn Operator<T>) -> Self {
        Iterative { preconditioner: Some(preconditioner), ..self }
    }

    /// A function that hears of each iteration, and may stop the solver.
    #[doc(alias = "callback")]
    pub fn on_progress(self, callback: impl FnMut(Progress) -> ControlFlow<()> + 'a) -> Self {
        Iterative { callback: Some(Box::new(callback)), ..self }
    }

    /// [`lobpcg`] with these options.
    pub fn lobpcg<'b>(
        &mut self,
        q: &Queue,
        which: Which,
        a: impl Operator<T>,
        x: impl Into<MatMut<'b, T>>,
    ) -> Result<Eigenvalues<T::Real>> {
        let x = x.into();
        q.entry_point("lobpcg", || lobpcg::run(self, q, which, &a, x))
    }
}

impl<T> Debug for Iterative<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut options = f.debug_struct("Iterative");
        options
            .field("rtol", &self.rtol)
            .field("atol", &self.atol)
            .field("max_iterations", &self.max_iterations);
        options.finish_non_exhaustive()
    }
}

macro_rules! solvers {
    ($($(#[$doc:meta])* $name:ident $is_least_squares:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// `x` holds the first guess. [`Iterative`] has the options and the errors.
        pub fn $name<'a, T: Scalar>(
            q: &Queue,
            a: impl Operator<T>,
            b: impl Into<VecRef<'a, T>>,
            x: impl Into<VecMut<'a, T>>,
        ) -> Result<Progress> {
            Iterative::new().$name(q, a, b, x)
        }

        impl<T: Scalar> Iterative<'_, T> {
            #[doc = concat!("[`", stringify!($name), "`] with these options.")]
            pub fn $name<'b>(
                &mut self,
                q: &Queue,
                a: impl Operator<T>,
                b: impl Into<VecRef<'b, T>>,
                x: impl Into<VecMut<'b, T>>,
            ) -> Result<Progress> {
                let (b, x, method) = (b.into(), x.into(), Method { cycle: $name::cycle, is_least_squares: $is_least_squares });
                q.entry_point(stringify!($name), || driver::solve(self, q, method, &a, b, x))
            }
        }
    )*};
}

solvers! {
    /// Solves `A·x = b` by conjugate gradients, for a Hermitian definite `A`.
    cg false;
    /// Solves `A·x = b` by MINRES, for a Hermitian `A` that may be indefinite.
    minres false;
    /// Solves `A·x = b` by restarted GMRES, for any square `A`.
    gmres false;
    /// Solves `A·x = b` by BiCGStab, for any square `A`. An iteration takes two products, and few vectors are kept.
    bicgstab false;
    /// Minimizes `‖b − A·x‖` by LSMR, for an `A` of any shape and rank. From a first guess of zeros and with no
    /// preconditioner, it finds the shortest such `x`.
    ///
    /// Its residual is that of the normal equations: `Ok` means `‖Aᴴ·(b − A·x)‖ ≤ max(rtol·‖Aᴴ·b‖, atol)`.
    lsmr true;
}

/// Finds the eigenvalues at one end of the spectrum of a Hermitian `A`, by LOBPCG: one for each column of `x`.
///
/// `x` holds first guesses, for which zeros will do, and gets orthonormal eigenvectors. `Ok` means that each has
/// `‖A·x − λ·x‖ ≤ max(rtol·‖A‖, atol)`, for an estimate of `‖A‖` from below. [`Iterative`] has the options and the errors.
///
/// ```
/// use mathmux::sparse::{self, Csr, Which};
/// use mathmux::{Matrix, Queue};
///
/// let q = Queue::new()?;
/// let a = Csr::from_triplets(&q, 50, 50, (0..50).map(|i| (i, i, i as f64)))?;
/// let found = sparse::lobpcg(&q, Which::Largest, &a, &mut Matrix::zeros(&q, 50, 2)?)?;
/// assert!((found.values[1] - 48.0).abs() < 1e-10);
/// # Ok::<(), mathmux::Error>(())
/// ```
#[doc(alias = "eigsh")]
pub fn lobpcg<'a, T: Scalar>(
    q: &Queue,
    which: Which,
    a: impl Operator<T>,
    x: impl Into<MatMut<'a, T>>,
) -> Result<Eigenvalues<T::Real>> {
    Iterative::new().lobpcg(q, which, a, x)
}
