//! Products with a sparse matrix, and solves with a sparse triangle.

use super::Pattern;
use crate::calls::raw::SparseApply;
use crate::{
    Descriptor, Provider, Result, Route, Scalar, Table, Uplo, downcast, ensure, for_types,
};
use std::any::Any;
use std::marker::PhantomData;
use std::sync::{Arc, LazyLock};

/// Describes the object that runs [`SparseApply`] for a pattern, which has entries.
///
/// A backend that cannot take it fails as `Unsupported`, and the next one is asked.
#[derive(Clone)]
pub struct SparseOperator<T> {
    pattern: Arc<Pattern>,
    triangle: Option<Uplo>,
    element: PhantomData<T>,
}

impl<T: Scalar> Descriptor for SparseOperator<T> {}

impl<T: Scalar> SparseOperator<T> {
    /// The matrix itself. Its values may differ from call to call.
    pub fn product(pattern: Arc<Pattern>) -> Self {
        assert!(pattern.nnz() > 0);
        SparseOperator { pattern, triangle: None, element: PhantomData }
    }

    /// The inverse of a triangle. Its calls have an `alpha` of one and a `beta` of zero. A library may keep what it has
    /// learned of the values, so they have to be the same in each call.
    ///
    /// # Panics
    /// Unless the pattern is square, has all of its diagonal, and has nothing beyond that.
    pub fn inverse(pattern: Arc<Pattern>, uplo: Uplo) -> Self {
        let ends_on_diagonal = |i: usize| {
            let end =
                if uplo == Uplo::Lower { pattern.row(i).last() } else { pattern.row(i).next() };
            end.is_some_and(|entry| pattern.column(entry) == i)
        };
        assert!(pattern.rows() == pattern.cols() && (0..pattern.rows()).all(ends_on_diagonal));
        SparseOperator { triangle: Some(uplo), ..Self::product(pattern) }
    }

    /// The pattern.
    pub fn pattern(&self) -> &Arc<Pattern> {
        &self.pattern
    }

    /// The triangle, if it is an inverse.
    pub fn triangle(&self) -> Option<Uplo> {
        self.triangle
    }

    /// The prepared object of a backend's plan for this operator.
    pub fn prepared(&self, route: Route, plan: impl SparsePlan<T>) -> Provider {
        static VENDORS: LazyLock<Table<Planned>> = LazyLock::new(|| calls(Route::Vendor));
        static OURS: LazyLock<Table<Planned>> = LazyLock::new(|| calls(Route::Kernel));
        let table = if route == Route::Vendor { &VENDORS } else { &OURS };
        let plan: Box<dyn SparsePlan<T>> = Box::new(plan);
        table.provider(Arc::new(Planned { pattern: self.pattern.clone(), plan: Box::new(plan) }))
    }
}

/// A backend's plan for one [`SparseOperator`]. Several threads may run it at once, and it gives the same bits each time.
pub trait SparsePlan<T: Scalar>: Send + Sync + 'static {
    /// Runs a call.
    ///
    /// # Safety
    /// The call is valid, its operands are in the backend's memory, and their sizes are those of the pattern.
    unsafe fn run(&self, call: &SparseApply<T>) -> Result<()>;
}

struct Planned {
    pattern: Arc<Pattern>,
    /// A `Box<dyn SparsePlan<T>>`.
    plan: Box<dyn Any + Send + Sync>,
}

fn calls(route: Route) -> Table<Planned> {
    let mut table = Table::<Planned>::default();
    for_types!(T in scalar => table.add(route, |Planned { pattern, plan }, call: &SparseApply<T>| {
        let fits = [call.values.len(), call.x.rows(), call.y.rows()] == [pattern.nnz(), pattern.cols(), pattern.rows()];
        ensure!(fits, Shape, "a bug in mathmux gave a sparse matrix operands of other sizes");
        // SAFETY: an entry is only run with a valid call, which has just been held to the pattern.
        unsafe { downcast::<Box<dyn SparsePlan<T>>>(&**plan).run(call) }
    }));
    table
}
