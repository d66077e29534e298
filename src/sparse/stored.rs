//! A pattern and its values as a backend takes them, which is never transposed or conjugated.

use super::host::HostCsr;
use crate::dispatch::Prepared;
use crate::{Queue, Result, Scalar, Uplo, Vector};
use mathmux_api::calls::SparseApply;
use mathmux_api::sparse::SparseOperator;
use mathmux_api::{Input, Output, error};
use std::sync::OnceLock;

/// The value in a slot, which `make` gives the first time. Threads that race may each make one.
pub(super) fn cached<V>(slot: &OnceLock<V>, make: impl FnOnce() -> Result<V>) -> Result<&V> {
    match slot.get() {
        Some(value) => Ok(value),
        None => make().map(|value| slot.get_or_init(|| value)),
    }
}

pub(super) fn prepare<T: Scalar>(q: &Queue, operator: &SparseOperator<T>) -> Result<Prepared> {
    let what = if operator.triangle().is_some() {
        "a sparse triangular solve"
    } else {
        "a sparse product"
    };
    q.prepare_by_any_route(what, operator)
}

/// A triangle with all of its diagonal, ready to be solved with. Its values never change.
pub(super) struct Triangle<T> {
    plan: Option<Prepared>,
    values: Vector<T>,
}

impl<T: Scalar> Triangle<T> {
    /// `a` is such a triangle. It fails if that has a zero on its diagonal.
    pub fn new(q: &Queue, uplo: Uplo, a: &HostCsr<T>) -> Result<Self> {
        if let Some(index) = (0..a.pattern.rows()).find(|&i| a.get(i, i).is_zero()) {
            return Err(error::singular(index));
        }
        let plan = (a.pattern.rows() > 0)
            .then(|| prepare(q, &SparseOperator::<T>::inverse(a.pattern.clone(), uplo)));
        Ok(Triangle { plan: plan.transpose()?, values: Vector::from_view(q, &a.values)? })
    }

    /// `x = A⁻¹·b`
    pub fn solve(&self, b: Input<T>, x: Output<T>) -> Result<()> {
        let call = SparseApply {
            alpha: T::one(),
            beta: T::zero(),
            values: self.values.input(),
            x: b,
            y: x.write_only(),
        };
        self.plan.as_ref().map_or(Ok(()), |plan| plan.run(call))
    }
}
