//! The dispatcher: from a call to the code that runs it. All work on a backend passes through here.
//!
//! This is where operands give up their lifetimes. A call is checked, turned into its raw twin, and
//! held until the backend has returned, so nothing else can use its operands meanwhile.

mod composed;
mod evaluation;
mod fast_path;
mod many;
mod pieces;
mod place;
#[cfg(feature = "fft")]
mod plans;
mod prepared;
mod query;
mod route;
mod stage;
mod transfer;

use crate::{Error, Queue, Result, Route};
use mathmux_api::{BoundEntry, Call, Key, Operands, RawCall, Shape, Size, error};

pub(crate) use composed::Compositions;
pub(crate) use evaluation::Evaluation;
pub(crate) use many::Group;
#[cfg(feature = "fft")]
pub(crate) use plans::{PlanCache, PlanKey};
pub(crate) use prepared::Prepared;
pub use query::{Plan, Query};
pub(crate) use transfer::copy_on_host;

impl Queue {
    /// Runs a call, after copying those operands that its route cannot take as they are. A call with
    /// an empty output does nothing.
    #[inline]
    pub(crate) fn run<C: Call>(&self, call: C) -> Result<()> {
        let mut raw = call.to_raw();
        if raw.is_empty() {
            return Ok(());
        } else if !(call.belongs_to(self.id()) && raw.is_valid()) {
            return Err(invalid(C::KEY, &mut raw));
        }
        // SAFETY: the call is valid, and `call` borrows its operands, which are this queue's to use.
        unsafe { self.submit(&mut raw) }
    }

    /// # Safety
    /// The call is valid and not empty. Its operands keep the invariants of
    /// [`Operand`](mathmux_api::Operand) until this returns, and are this queue's to use.
    #[inline]
    unsafe fn submit<C: RawCall>(&self, call: &mut C) -> Result<()> {
        let size = call.size();
        match self.direct_entry(call, size) {
            // SAFETY: the call is valid, and this entry takes its operands as they are.
            Some(entry) => unsafe { run_entry(entry, C::KEY, size, call) },
            // SAFETY: the key and the size are this valid call's.
            None => unsafe { self.route_and_run(C::KEY, size, call) },
        }
    }
}

/// # Safety
/// As for [`BoundEntry::run`].
#[inline]
unsafe fn run_entry(bound: BoundEntry, key: Key, size: Size, call: &dyn Operands) -> Result<()> {
    trace(key, size, bound.entry.route);
    // SAFETY: this function demands the same.
    unsafe { bound.run(call, size) }
}

#[inline]
fn trace(key: Key, size: Size, route: Route) {
    #[cold]
    fn emit(Key { routine, types }: Key, size: Size, route: Route) {
        tracing::trace!(%routine, %types, size = size.max_dim, count = size.count, %route, "call");
    }
    if tracing::level_filters::LevelFilter::current() >= tracing::Level::TRACE {
        emit(key, size, route);
    }
}

/// A routine checks its arguments before it makes a call, so users see this only if that has a bug.
#[cold]
fn invalid(key: Key, call: &mut dyn Operands) -> Error {
    let mut shapes = Vec::new();
    call.for_each(&mut |view, _| shapes.push(Shape(view.shape).to_string()));
    let (routine, shapes) = (key.routine, shapes.join(", "));
    error!(Shape, "a bug in mathmux gave {routine} operands that it cannot take: {shapes}")
}

#[cfg(test)]
mod tests {
    use crate::{ErrorKind, Queue, Vector};
    use mathmux_api::calls::{Axpy, Gemm, Getrs};
    use mathmux_api::{Batched, Input, Op, Output, RowSwaps};

    #[test]
    fn a_call_whose_shapes_do_not_fit_reaches_no_backend() {
        let (q, mut values) = (Queue::open("cpu").unwrap(), [1.0; 4]);
        let a = Input::from_slice(&[1.0; 4]).reshaped([2, 2, 1]);
        let mut c = Output::from_slice(&mut values);
        let (op_a, op_b, alpha, beta) = (Op::None, Op::None, 1.0, 0.0);
        let (x, pivots) = (Input::from_slice(&[1.0; 3]), RowSwaps::checked(&[1]).unwrap());
        let outcomes = [
            q.run(Axpy { alpha, x, y: c.reborrow() }),
            q.run(Gemm { op_a, op_b, alpha, beta, a, b: a, c: c.reborrow() }),
            q.run(Getrs { op: op_a, a, pivots, b: c.reborrow().reshaped([2, 2, 1]) }),
            q.run(Batched(Axpy { alpha, x: x.subrows(0, 2), y: c.reshaped([2, 1, 2]) })),
        ];
        assert!(
            outcomes.into_iter().all(|outcome| outcome.unwrap_err().kind() == ErrorKind::Shape)
        );
        assert_eq!(values, [1.0; 4]);
    }

    #[test]
    fn a_call_on_another_queues_memory_reaches_no_backend() {
        let [q, other] = [(); 2].map(|()| Queue::open("cpu").unwrap());
        let mut y = Vector::full(&other, 1, 1.0).unwrap();
        assert!(q.run(Axpy { alpha: 1.0, x: Input::from_slice(&[1.0]), y: y.output() }).is_err());
        assert_eq!(y.to_vec().unwrap(), [1.0]);
    }

    #[test]
    fn pivots_out_of_range_are_no_operand() {
        assert!(RowSwaps::checked(&[2, 2]).is_some());
        assert!([[0, 2], [3, 2], [-1, 2]].iter().all(|swaps| RowSwaps::checked(swaps).is_none()));
    }
}
