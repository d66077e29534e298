//! What became of each matrix of a batch or a group.

use super::{RangeScan, reported_index};
use crate::memory::list;
use crate::{Error, Queue, Result, Vector};
use mathmux_api::error;
use std::fmt::{self, Debug};
use std::sync::Arc;

/// Which matrices of a batch or a group have failed. That of a batch stays on the device until it
/// is asked, and asking waits for the work.
#[derive(Clone)]
#[must_use = "a matrix may have failed; `check` says"]
pub struct BatchStatus {
    routine: &'static str,
    queue: Queue,
    outcomes: Outcomes,
}

/// Waits for the work, and gives LAPACK's `info` of each matrix.
type ReadInfo = dyn Fn() -> Result<Vec<i32>> + Send + Sync;

/// Waits for the work, and gives the error of each matrix, if it has one.
type Judge = dyn Fn() -> Result<Box<dyn Iterator<Item = Option<Error>>>> + Send + Sync;

#[derive(Clone)]
enum Outcomes {
    Judged(Arc<Judge>),
    Known(Arc<Vec<Option<Error>>>),
    /// `failure` is the error that the index in an `info` stands for.
    Pending {
        info: Arc<ReadInfo>,
        failure: fn(usize) -> Error,
        screening: Option<Arc<Screening>>,
    },
}

/// How a batch's elements that are not finite have been looked for.
pub(super) enum Screening {
    /// By a pass before the routine.
    Scan(RangeScan),
    /// By the routine's kernel, on matrices of so many rows. A negative `info` gives the place.
    Kernel { rows: usize },
}

impl BatchStatus {
    pub(super) fn pending(
        routine: &'static str,
        info: impl Into<Arc<Vector<i32>>>,
        failure: fn(usize) -> Error,
        screening: Option<Screening>,
    ) -> BatchStatus {
        let info = info.into();
        let (queue, screening) = (info.queue().clone(), screening.map(Arc::new));
        let info = Arc::new(move || info.to_vec());
        BatchStatus { routine, queue, outcomes: Outcomes::Pending { info, failure, screening } }
    }

    /// [`pending`](Self::pending) for an `info` that is only worked out when it is asked for.
    pub(super) fn deferred(
        routine: &'static str,
        q: &Queue,
        info: impl Fn() -> Result<Vec<i32>> + Send + Sync + 'static,
        failure: fn(usize) -> Error,
    ) -> BatchStatus {
        let outcomes = Outcomes::Pending { info: Arc::new(info), failure, screening: None };
        BatchStatus { routine, queue: q.clone(), outcomes }
    }

    /// The status of a routine that judges its matrices by itself, when it is asked.
    pub(crate) fn judged<I: Iterator<Item = Option<Error>> + 'static>(
        routine: &'static str,
        q: &Queue,
        judge: impl Fn() -> Result<I> + Send + Sync + 'static,
    ) -> BatchStatus {
        let judge = move || judge().map(|all| Box::new(all) as Box<dyn Iterator<Item = _>>);
        BatchStatus { routine, queue: q.clone(), outcomes: Outcomes::Judged(Arc::new(judge)) }
    }

    /// The same status, under the name of a function that ran its routine.
    pub(crate) fn renamed(self, routine: &'static str) -> BatchStatus {
        BatchStatus { routine, ..self }
    }

    pub(super) fn known(
        routine: &'static str,
        q: &Queue,
        outcomes: Vec<Option<Error>>,
    ) -> BatchStatus {
        BatchStatus { routine, queue: q.clone(), outcomes: Outcomes::Known(Arc::new(outcomes)) }
    }

    /// Succeeds if every matrix did.
    ///
    /// # Errors
    /// The first matrix's that failed, or one of [`failures`](Self::failures).
    pub fn check(&self) -> Result<()> {
        self.first_failures(1)?.pop().map_or(Ok(()), |(_, error)| Err(error))
    }

    /// The index and the error of each matrix that failed, in order.
    ///
    /// # Errors
    /// If the host's memory cannot be had, or the device has failed.
    pub fn failures(&self) -> Result<Vec<(usize, Error)>> {
        self.first_failures(usize::MAX)
    }

    fn first_failures(&self, most: usize) -> Result<Vec<(usize, Error)>> {
        let q = &self.queue;
        let collect = |outcomes: &mut dyn Iterator<Item = Option<Error>>| {
            let name = |(k, cause)| {
                (k, q.with_routine(self.routine, error::within(format_args!("matrix {k}"), cause)))
            };
            let failures = outcomes.enumerate().filter_map(|(k, outcome)| Some((k, outcome?)));
            list::collect(failures.take(most).map(name).map(Ok))
        };
        q.entry_point(self.routine, || match &self.outcomes {
            Outcomes::Judged(judge) => collect(&mut judge()?),
            Outcomes::Known(outcomes) => collect(&mut outcomes.iter().cloned()),
            Outcomes::Pending { info, failure, screening } => {
                let screening = screening.as_deref();
                let mut refused = match screening {
                    Some(Screening::Scan(scan)) => Some(scan.failures(q, "a")?),
                    _ => None,
                };
                collect(&mut info()?.into_iter().map(|info| {
                    let reported = || match (screening, usize::try_from(-1 - info)) {
                        (Some(Screening::Kernel { rows }), Ok(at)) => {
                            Some(error::not_finite("a", at % rows, at / rows))
                        }
                        _ => reported_index(info, usize::MAX)
                            .map_or_else(Some, |index| index.map(failure)),
                    };
                    refused.as_mut().and_then(|refused| refused.next().flatten()).or_else(reported)
                }))
            }
        })
    }
}

impl Debug for BatchStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BatchStatus({} on {})", self.routine, self.queue.device().selector)
    }
}
