//! Asking the dispatcher without running anything.

use super::composed;
use super::route::Destination;
use crate::{Domain, Queue, Result, Route, Routine, Types};
use mathmux_api::{BoundEntry, Key, Origin, Size, ensure};
use std::path::PathBuf;

/// A call, described by all that its route depends on.
///
/// Strides and layouts do not change a route: they are folded into flags, or the operand is copied.
/// Two kinds of call never reach their routine, and run on mathmux's element-wise kernels: those
/// that a zero factor or an empty operand reduces to scaling, and copying routines such as
/// `omatcopy` on strides that BLAS cannot express. A LAPACK batch of a few large matrices, or of
/// LU factorizations that are not square, runs as its single routine. One long band system goes from a GPU to the
/// host, if the queue allows that. On a GPU, a convolution of two long signals is composed of transforms.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Query {
    key: Key,
    size: Size,
    only_host_operands: bool,
}

impl Query {
    /// One problem of size 1000 on the queue's own memory. An [`ElementType`](crate::ElementType)
    /// passes as `types`.
    pub fn new(routine: Routine, types: impl Into<Types>) -> Query {
        Query {
            key: Key { routine, types: types.into() },
            size: Size::of_one(1000),
            only_host_operands: false,
        }
    }

    /// The largest number of rows or columns among the operands.
    pub fn size(mut self, size: usize) -> Query {
        self.size.max_dim = size;
        self
    }

    /// The number of problems in a batch or a group.
    pub fn count(mut self, count: usize) -> Query {
        self.size.count = count;
        self
    }

    /// Whether all operands and results are in host memory.
    pub fn only_host_operands(mut self, only_host_operands: bool) -> Query {
        self.only_host_operands = only_host_operands;
        self
    }
}

/// How a queue would run a call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The route.
    pub route: Route,
    /// The selector of the device that computes.
    pub device: String,
    /// The file that holds the vendor's function, as the system's loader reports it.
    pub library: Option<PathBuf>,
}

impl Queue {
    /// How a call runs that the backend's own code takes, by this route.
    pub(crate) fn plan_of(&self, route: Route, origin: Option<Origin>) -> Plan {
        let library = origin.and_then(|origin| (origin.locate)(origin.address));
        Plan { route, device: self.device().selector.clone(), library }
    }

    /// How a call runs whose steps run in these ways.
    pub(crate) fn plan_of_steps(&self, steps: impl IntoIterator<Item = Plan>) -> Plan {
        let leaves = steps.into_iter().find(|plan| plan.route == Route::Host);
        leaves.unwrap_or_else(|| self.plan_of(Route::Composed, None))
    }

    /// How this queue would run a call. On a GPU, the first such question may compile a kernel.
    ///
    /// ```
    /// use mathmux::{ElementType, Query, Queue, Route, Routine};
    ///
    /// let q = Queue::open("native")?;
    /// let plan = q.route(Query::new(Routine::Gemm, ElementType::F64).size(4096))?;
    /// assert_eq!(plan.route, Route::Kernel);
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    ///
    /// # Errors
    /// The error that the call would give for lack of a route.
    pub fn route(&self, query: Query) -> Result<Plan> {
        self.entry_point("route", || self.plan(query))
    }

    fn plan(&self, query: Query) -> Result<Plan> {
        let Key { routine, types } = query.key;
        ensure!(routine.types().contains(&types), Unsupported, "{routine} does not take {types}");
        let q = self.serving(query.only_host_operands);
        let is_compiled = (routine.domain() != Domain::Fft || cfg!(feature = "fft"))
            && (routine.domain() != Domain::Sparse || cfg!(feature = "sparse"));
        ensure!(
            is_compiled,
            Unsupported,
            "{routine} needs mathmux's feature `{}`",
            routine.domain()
        );
        #[cfg(feature = "sparse")]
        if let Some(plan) = crate::sparse::route(self, routine, types.input)? {
            return Ok(plan);
        }
        #[cfg(feature = "fft")]
        if let Some(plan) = crate::fft::route(q, routine, types.input)? {
            return Ok(plan);
        }
        if let Some(parts) = composed::parts(routine) {
            let plans =
                parts.iter().map(|&routine| q.plan(Query { key: Key { routine, types }, ..query }));
            return Ok(q.plan_of_steps(plans.collect::<Result<Vec<_>>>()?));
        }
        Ok(match q.choose(query.key, query.size)? {
            Destination::Entry(BoundEntry { entry, .. }) => q.plan_of(entry.route, entry.origin),
            Destination::Host => Plan { route: Route::Host, ..q.host().plan(query)? },
        })
    }
}
