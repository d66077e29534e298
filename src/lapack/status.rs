//! What became of each matrix of a batch or a group.

use super::{Survey, reported_index};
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

#[derive(Clone)]
enum Outcomes {
    Known(Vec<Option<Error>>),
    /// LAPACK's `info` of each matrix, with the error that its index stands for.
    Pending {
        info: Arc<Vector<i32>>,
        failure: fn(usize) -> Error,
        survey: Option<Arc<Survey>>,
    },
}

impl BatchStatus {
    pub(super) fn pending(
        routine: &'static str,
        info: Arc<Vector<i32>>,
        failure: fn(usize) -> Error,
        survey: Option<Survey>,
    ) -> BatchStatus {
        let queue = info.queue().clone();
        BatchStatus {
            routine,
            queue,
            outcomes: Outcomes::Pending { info, failure, survey: survey.map(Arc::new) },
        }
    }

    pub(super) fn known(
        routine: &'static str,
        q: &Queue,
        outcomes: Vec<Option<Error>>,
    ) -> BatchStatus {
        BatchStatus { routine, queue: q.clone(), outcomes: Outcomes::Known(outcomes) }
    }

    /// Succeeds if every matrix did.
    ///
    /// # Errors
    /// The first matrix's that failed, or the device's.
    pub fn check(&self) -> Result<()> {
        self.first_failures(1)?.pop().map_or(Ok(()), |(_, error)| Err(error))
    }

    /// The index and the error of each matrix that failed, in order.
    ///
    /// # Errors
    /// If the device has failed.
    pub fn failures(&self) -> Result<Vec<(usize, Error)>> {
        self.first_failures(usize::MAX)
    }

    fn first_failures(&self, most: usize) -> Result<Vec<(usize, Error)>> {
        let q = &self.queue;
        let collect = |outcomes: &mut dyn Iterator<Item = Option<Error>>| {
            let name = |(k, cause)| {
                (k, q.blame(self.routine, error::within(format_args!("matrix {k}"), cause)))
            };
            outcomes
                .enumerate()
                .filter_map(|(k, outcome)| Some((k, outcome?)))
                .take(most)
                .map(name)
                .collect()
        };
        q.routine(self.routine, || match &self.outcomes {
            Outcomes::Known(outcomes) => Ok(collect(&mut outcomes.iter().cloned())),
            Outcomes::Pending { info, failure, survey } => {
                let mut refused =
                    survey.as_ref().map(|survey| survey.failures(q, "a")).transpose()?;
                Ok(collect(&mut info.to_vec()?.into_iter().map(|info| {
                    let reported = || {
                        reported_index(info, usize::MAX)
                            .map_or_else(Some, |index| index.map(failure))
                    };
                    refused.as_mut().and_then(|refused| refused.next().flatten()).or_else(reported)
                })))
            }
        })
    }
}

impl Debug for BatchStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BatchStatus({} on {})", self.routine, self.queue.device().selector)
    }
}
