//! Sparse factorizations, which only CPUs have.

use super::Pattern;
use crate::calls::raw::{SparseFactor, SparseSolve};
use crate::{Descriptor, Provider, Result, Route, Scalar, Table, ensure, error, for_types};
use std::any::Any;
use std::marker::PhantomData;
use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// How a matrix is factored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// LU of a square matrix. A backend that fixes the pivots before it sees the values, and then finds one too
    /// small, fails as `Unsupported`.
    Lu,
    /// LU with partial pivoting.
    PivotedLu,
    /// Cholesky's, of the matrix of which the pattern is the upper triangle, with all of its diagonal.
    Cholesky,
    /// QR of a matrix that is not wide.
    Qr,
}

/// Describes the object that runs [`SparseFactor`] and [`SparseSolve`] for a pattern, which has entries.
///
/// A backend that lacks the method fails as `Unsupported`, and the next one is asked.
#[derive(Clone)]
pub struct SparseFactors<T> {
    pattern: Arc<Pattern>,
    method: Method,
    element: PhantomData<T>,
}

impl<T: Scalar> Descriptor for SparseFactors<T> {}

impl<T: Scalar> SparseFactors<T> {
    /// The descriptor of a method.
    ///
    /// # Panics
    /// Unless the pattern suits it.
    pub fn new(pattern: Arc<Pattern>, method: Method) -> Self {
        let (rows, cols) = (pattern.rows(), pattern.cols());
        let starts_on_diagonal =
            |i: usize| pattern.row(i).next().is_some_and(|entry| pattern.column(entry) == i);
        assert!(pattern.nnz() > 0 && (rows == cols || rows > cols && method == Method::Qr));
        assert!(method != Method::Cholesky || (0..rows).all(starts_on_diagonal));
        SparseFactors { pattern, method, element: PhantomData }
    }

    /// The pattern.
    pub fn pattern(&self) -> &Arc<Pattern> {
        &self.pattern
    }

    /// The method.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The prepared object of a backend's factorization.
    pub fn prepared(&self, route: Route, factors: impl Factorization<T>) -> Provider {
        static VENDORS: LazyLock<Table<Planned>> = LazyLock::new(|| calls(Route::Vendor));
        static OURS: LazyLock<Table<Planned>> = LazyLock::new(|| calls(Route::Kernel));
        let table = if route == Route::Vendor { &VENDORS } else { &OURS };
        let state = State::<T> { factors: Box::new(factors), is_factored: false };
        table.provider(Arc::new(Planned {
            pattern: self.pattern.clone(),
            state: Mutex::new(Box::new(state)),
        }))
    }
}

/// A backend's factorization of one pattern. Its slices have the pattern's sizes.
pub trait Factorization<T>: Send + 'static {
    /// Factors the matrix with these values, which are finite.
    ///
    /// # Errors
    /// `Singular` or `NotPositiveDefinite`, with the step that failed. A singular matrix may also pass.
    fn factor(&mut self, values: &[T]) -> Result<()>;

    /// Solves for the columns of `b`, which is left with any values. It is only asked after a `factor` that succeeded.
    fn solve(&mut self, b: &mut [T], x: &mut [T]) -> Result<()>;
}

struct State<T> {
    factors: Box<dyn Factorization<T>>,
    is_factored: bool,
}

struct Planned {
    pattern: Arc<Pattern>,
    /// A [`State`].
    state: Mutex<Box<dyn Any + Send>>,
}

impl Planned {
    fn with_state<T: Scalar>(
        &self,
        fits: bool,
        body: impl FnOnce(&mut State<T>) -> Result<()>,
    ) -> Result<()> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let misfit = || {
            error!(Shape, "a bug in mathmux gave a factorization operands that it was not made for")
        };
        body(state.downcast_mut().filter(|_| fits).ok_or_else(misfit)?)
    }
}

fn calls(route: Route) -> Table<Planned> {
    let mut table = Table::<Planned>::default();
    for_types!(T in scalar => {
        table.add(route, |planned, &SparseFactor::<T> { values }| {
            planned.with_state(values.len() == planned.pattern.nnz() && !values.on_device, |state| {
                state.is_factored = false;
                // SAFETY: a valid call's operand is dense, and this one is on the host.
                state.factors.factor(unsafe { from_raw_parts(values.ptr(), values.len()) })?;
                state.is_factored = true;
                Ok(())
            })
        });
        table.add(route, |planned, &SparseSolve::<T> { b, x }| {
            let fits = [b.rows(), x.rows()] == [planned.pattern.rows(), planned.pattern.cols()] && !x.on_device;
            planned.with_state(fits, |state| {
                ensure!(state.is_factored, InvalidArgument, "the last factorization failed");
                // SAFETY: a valid call's outputs are dense and apart, and these are on the host.
                let [b, x] = [b, x].map(|z| unsafe { from_raw_parts_mut(z.ptr(), z.len()) });
                state.factors.solve(b, x)
            })
        });
    });
    table
}
